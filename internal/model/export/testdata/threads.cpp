// Has more threads than workspaces play the same life, twice each, and fails if any plays it differently.
#include <atomic>
#include <thread>
#include <vector>

#define BRAIN_WORKSPACES 2
#include "brain.h"

static std::vector<float> play(brain_actor &actor) {
    std::vector<float> obs(BRAIN_OBS_SIZE), actions(30 * BRAIN_ACTION_SIZE);
    std::vector<unsigned char> pixels(BRAIN_OBS_BYTES_SCREEN);
    unsigned seed = 1;
    brain_forget(&actor);
    for (size_t at = 0; at < actions.size(); at += BRAIN_ACTION_SIZE) {
        for (auto &shade : pixels) shade = static_cast<unsigned char>((seed = seed * 1664525u + 1013904223u) >> 24);
        memcpy(obs.data() + BRAIN_OBS_AT_SCREEN, pixels.data(), BRAIN_OBS_BYTES_SCREEN);
        if (brain_act(&actor, obs.data(), nullptr, &actions[at]) != BRAIN_OK) return {};
    }
    return actions;
}

int main() {
    static brain_actor actors[4];
    const std::vector<float> alone = play(actors[0]);
    std::atomic<int> wrong{alone.empty()};
    std::vector<std::thread> threads;
    for (auto &actor : actors) {
        threads.emplace_back([&] {
            for (int life = 0; life < 2; life++) wrong += play(actor) != alone;
        });
    }
    for (auto &thread : threads) thread.join();
    return wrong;
}
