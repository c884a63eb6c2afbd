// The game as it ships: an exported policy is at the controls, and no trainer runs.
//
//     surefoot export runs/flight --format c --out policy.h
//     c++ -std=c++17 -O2 -Isdk -I. examples/flight/fly.cpp -o fly
//     ./fly
#define SUREFOOT_IMPLEMENTATION  // for its geometry; nothing connects
#include "surefoot.h"

#include <cstdio>
#include <vector>

#include "policy.h"
#include "sky.hpp"

static_assert(POLICY_OBS_SIZE == Observation().size() && POLICY_ACTION_SIZE == Controls().size(), "policy.h is another game's");

int main() {
    constexpr int kAircraft = 200, kSteps = 1000;
    Dice dice(1);
    std::vector<Aircraft> sky;
    while (sky.size() < kAircraft) sky.emplace_back(dice);

    int goals = 0;
    for (int step = 0; step < kSteps; step++) {
        for (Aircraft& aircraft : sky) {
            const policy_status status = policy_act(nullptr, aircraft.observe().data(), nullptr, aircraft.controls.data());
            if (status != POLICY_OK) {
                std::fprintf(stderr, "%s\n", policy_explain(status));
                return 1;
            }
            goals += aircraft.fly(dice);
        }
    }
    std::printf("%.2f goals per thousand steps\n", 1000.0 * goals / (kAircraft * kSteps));
}
