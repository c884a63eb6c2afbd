// The game, with a trainer at the controls. From the repository's root:
//
//     c++ -std=c++17 -O2 -Isdk examples/flight/train.cpp -o flight
//     surefoot train exec:./flight
//
// Or run ./flight by itself, before or after "surefoot train listen:". It outlasts any number of trainers.
#define SUREFOOT_IMPLEMENTATION
#include "surefoot.h"

#include <csignal>
#include <cstdio>
#include <string>
#include <vector>

#include "sky.hpp"

namespace {

volatile std::sig_atomic_t interrupted = 0;

class Game {
public:
    Game() {
        surefoot_config config{};
        config.name = "flight";
        config.endless = 1;
        sf_ = surefoot_open(&config);

        const surefoot_part fields[] = {
            surefoot_floats("position", 3), surefoot_floats("velocity", 3),  surefoot_floats("goal", 3),       surefoot_floats("goal_distance", 1),
            surefoot_floats("pitch", 1),    surefoot_floats("turn_rate", 1), surefoot_floats("climb_rate", 1),
        };
        const surefoot_part heads[] = {
            surefoot_continuous("throttle", -1, 1, 1), surefoot_continuous("turn", -1, 1, 1), surefoot_continuous("climb", -1, 1, 1),
        };
        surefoot_group(sf_, "default", fields, int(std::size(fields)), heads, int(std::size(heads)));
        surefoot_pace(sf_, kTick, 1);
        surefoot_declare_number(sf_, "agents");
        surefoot_declare_number(sf_, "life_steps");
    }
    ~Game() { surefoot_close(sf_); }
    Game(const Game&) = delete;
    Game& operator=(const Game&) = delete;

    int run() {
        for (bool offline = false; !interrupted;) {
            const surefoot_event event = surefoot_tick(sf_, 100);
            switch (event) {
            case SUREFOOT_RESET: reset(); break;
            case SUREFOOT_STEP: act(); break;
            case SUREFOOT_SIMULATE: simulate(); break;
            case SUREFOOT_REPORT: report(); break;
            case SUREFOOT_WAITING: break;
            case SUREFOOT_OFFLINE:
                if (!offline) std::fprintf(stderr, "Waiting for a trainer: %s\n", surefoot_message(sf_));
                break;
            case SUREFOOT_QUIT: return 0;
            case SUREFOOT_FAILED: std::fprintf(stderr, "%s\n", surefoot_message(sf_)); return 1;
            }
            offline = event == SUREFOOT_OFFLINE;
        }
        return 0;
    }

private:
    struct Agent {
        int number;
        Aircraft aircraft;
    };

    void reset() {
        const double count = surefoot_option_number(sf_, "agents", 200);
        lifeSteps_ = surefoot_option_number(sf_, "life_steps", 1000);
        if (surefoot_reseed(sf_)) dice_ = Dice(surefoot_seed(sf_));
        agents_.clear();
        if (count < 1 || count > 10000 || lifeSteps_ < 1) {
            surefoot_error(sf_, "env.agents must be from 1 to 10000, and env.life_steps at least 1");
            return;
        }
        for (int i = 1; i <= count; i++) {
            agents_.push_back({surefoot_join(sf_, ("aircraft_" + std::to_string(i)).c_str(), "default"), Aircraft(dice_)});
        }
    }

    void act() {
        for (auto& [number, aircraft] : agents_) std::copy_n(surefoot_action(sf_, number), aircraft.controls.size(), aircraft.controls.begin());
    }

    void simulate() {
        for (auto& [number, aircraft] : agents_) {
            if (aircraft.fly(dice_)) {
                surefoot_reward(sf_, number, 1);
                surefoot_count(sf_, "goals");
            }
        }
    }

    void report() {
        for (auto& [number, aircraft] : agents_) {
            Observation seen = aircraft.observe();
            const bool givenUp = surefoot_must_respawn(sf_, number);
            if (givenUp || aircraft.age() >= lifeSteps_) {
                surefoot_end(sf_, number, givenUp ? SUREFOOT_DROPPED : SUREFOOT_TRUNCATED, seen.data(), int(seen.size()));
                aircraft = Aircraft(dice_);
                seen = aircraft.observe();
            }
            surefoot_ask(sf_, number, seen.data(), int(seen.size()));
        }
        surefoot_send(sf_);
    }

    surefoot* sf_;
    Dice dice_{0};
    std::vector<Agent> agents_;
    double lifeSteps_ = 0;
};

}  // namespace

int main() {
    // Leaving by way of surefoot_close tells the trainer that this is no crash.
    for (int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = 1; });
    return Game().run();
}
