// Runs forage.hpp as an engine would.
//
//     forage train QUIRK                   for a trainer to start
//     forage play QUIRK POLICY [SEED...]   plays the seeds' episodes, or else 20 seconds
//     forage attend QUIRK POLICY           plays until a trainer has come and gone
//     forage units POLICY                  checks what needs no game
#define SUREFOOT_IMPLEMENTATION
#include "surefoot.h"

#include <thread>

#include "forage.hpp"
#include "units.hpp"

using Surefoot::Mode;
using Surefoot::Tick;

constexpr double kFrame = 0.05;

static Surefoot::Policy load(const char* path) {
    std::vector<char> bytes(1 << 20);
    std::FILE* file = std::fopen(path, "rb");
    const size_t size = std::fread(bytes.data(), 1, bytes.size(), file);
    std::fclose(file);
    Surefoot::Policy policy;
    if (const Surefoot::Error error = policy.load(bytes.data(), size))
        std::fprintf(stderr, "%s\n", error.message.c_str());
    return policy;
}

static int train(Forage& game) {
    Surefoot::Settings settings = game.settings();
    if (game.quirk == "never-holds" || game.quirk == "holds-once") settings.patience = 0;
    game.session.start(settings);
    game.session.setRealTime(game.quirk == "real-time");
    const double frame = game.quirk == "slow-motion" ? kFrame / 2 : kFrame;
    int holds = 0;
    for (double now = 0;;) {
        const Tick next = game.session.tick(game, now);
        if (next == Tick::Quit) return 0;
        if (game.stopped) return next == Tick::Hold;
        const bool cannotHold = game.quirk == "never-holds" || (game.quirk == "holds-once" && holds > 0);
        if (next == Tick::Hold && !cannotHold) {
            holds++;
            continue;
        }
        if (game.session.mode() == Mode::Alone) std::this_thread::sleep_for(std::chrono::milliseconds(1));
        game.simulate(static_cast<float>(frame));
        now += frame;
    }
}

static int play(Forage& game, const Surefoot::Policy& policy) {
    Surefoot::Settings settings = game.settings();
    settings.shipping = true;
    if (game.quirk == "hurried") settings.ticksPerDecision = 1;  // the policy's own interval must win
    game.session.start(settings);
    game.session.setPolicy(policy);
    game.session.setNoise(0.0);
    Surefoot::detail::Random jitter(1);
    for (double now = 0;;) {
        game.session.tick(game, now);
        if (game.seeds.empty() ? now >= 20 : game.episodes > game.seeds.size()) break;
        const double frame = game.quirk == "hurried"    ? 0.004 + 0.04 * jitter.uniform()
                             : game.quirk == "sluggish" ? 0.3
                                                        : kFrame;
        game.simulate(static_cast<float>(frame));
        now += frame;
    }
    std::printf("%.9g %d %d\n", game.total / game.lives, game.decisions, game.respawns);
    return 0;
}

static int attend(Forage& game, const Surefoot::Policy& policy) {
    game.session.setPolicy(policy);
    game.session.start(game.settings());
    bool trained = false;
    for (double now = 0; !trained || game.session.mode() != Mode::Policy;) {
        if (game.session.tick(game, now) == Tick::Hold) continue;
        trained = trained || game.session.mode() == Mode::Trainer;
        if (!trained) std::this_thread::sleep_for(std::chrono::milliseconds(5));
        game.simulate(static_cast<float>(kFrame));
        now += kFrame;
    }
    return 0;
}

int main(int argc, char** argv) {
    const std::string command = argv[1];
    if (command == "units") return checkUnits(load(argv[2]));
    Forage game;
    game.quirk = argv[2];
    if (command == "train") return train(game);
    for (int i = 4; i < argc; i++) game.seeds.push_back(std::stoull(argv[i]));
    return command == "play" ? play(game, load(argv[3])) : attend(game, load(argv[3]));
}
