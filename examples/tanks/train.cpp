// The game, with a trainer at the controls of both teams. From the repository's root:
//
//     c++ -std=c++17 -O2 -Isdk examples/tanks/train.cpp -o tanks
//     surefoot train exec:./tanks --set opponent=self
//
// Its one argument, if it has one, is the size of a team: "exec:./tanks 5".
#define SUREFOOT_IMPLEMENTATION
#include "surefoot.h"

#include <cstdio>
#include <cstdlib>
#include <string>

#include "senses.hpp"

namespace {

constexpr const char* kTeams[] = {"blue", "red"};
constexpr int kMaxTeamSize = 8, kMaxGunRange = 3000;
constexpr double kWinReward = 1, kDamageReward = 0.01;

class Game final : Witness {
public:
    explicit Game(int teamSize) : teamSize_(teamSize) {
        surefoot_config config{};
        config.name = "tanks";
        config.max_agents = 2 * teamSize;
        sf_ = surefoot_open(&config);
        surefoot_pace(sf_, kStepSeconds, 1);
        for (const char* team : kTeams) {
            surefoot_team(sf_, team);
            for (int i = 1; i <= teamSize; i++) players_.push_back({team + ("_" + std::to_string(i)), -1});
        }
        declareGroup();
        declareState();
    }
    ~Game() { surefoot_close(sf_); }
    Game(const Game&) = delete;
    Game& operator=(const Game&) = delete;

    int run() {
        for (bool offline = false;;) {
            const surefoot_event event = surefoot_wait(sf_, 1000);
            switch (event) {
            case SUREFOOT_RESET: reset(); break;
            case SUREFOOT_STEP: step(); break;
            case SUREFOOT_OFFLINE:
                if (!offline) std::fprintf(stderr, "Waiting for a trainer: %s\n", surefoot_message(sf_));
                break;
            case SUREFOOT_QUIT: return 0;
            case SUREFOOT_FAILED: std::fprintf(stderr, "%s\n", surefoot_message(sf_)); return 1;
            default: break;
            }
            offline = event == SUREFOOT_OFFLINE;
        }
    }

private:
    struct Player {
        std::string name;
        int number;
    };

    void declareGroup() {
        const surefoot_part fields[] = {
            surefoot_floats("position", 2), surefoot_floats("heading", 2), surefoot_floats("health", 1), surefoot_floats("reload", 1),
            surefoot_floats("cart", 2), surefoot_floats("cart_distance", 1), surefoot_floats("progress", 1),
            surefoot_floats("steps_left", 1), surefoot_floats("pushers", 2),
            surefoot_floats("mate_1", kMateSize), surefoot_floats("mate_2", kMateSize),
            surefoot_floats("enemy_1", kEnemySize), surefoot_floats("enemy_2", kEnemySize), surefoot_floats("enemy_3", kEnemySize),
            // The state is not turned to either team's view, so a critic must be told whose side it is on.
            surefoot_for_critic(surefoot_categories("team", 2, 1)),
        };
        const surefoot_part heads[] = {
            surefoot_discrete("drive", int(std::size(kDrives)), 1), surefoot_discrete("fire", 1 + int(kEnemiesSeen), 1),
        };
        surefoot_group(sf_, "default", fields, int(std::size(fields)), heads, int(std::size(heads)));
    }

    void declareState() {
        std::vector<surefoot_part> fields = {surefoot_floats("cart", 1), surefoot_floats("steps_left", 1)};
        for (const Player& player : players_) fields.push_back(surefoot_floats(player.name.c_str(), kTankStateSize));
        surefoot_declare_state(sf_, fields.data(), int(fields.size()));
    }

    void reset() {
        Rules rules;
        const double respawnSteps = surefoot_parameter_number(sf_, "respawn_steps", rules.respawnSteps);
        const double gunRange = surefoot_parameter_number(sf_, "gun_range", rules.gunRange);
        if (respawnSteps < 1 || gunRange < 0 || gunRange > kMaxGunRange) {
            surefoot_error(sf_, "parameters.respawn_steps must be at least 1, and parameters.gun_range from 0 to 3000");
            surefoot_send(sf_);
            return;
        }
        if (surefoot_reseed(sf_)) battle_.seed(surefoot_seed(sf_));
        battle_.begin({teamSize_, int(std::min(respawnSteps, 1e9)), int(gunRange)});
        report();
    }

    void step() {
        for (Tank& tank : battle_.tanks) {
            if (tank.alive()) order(battle_, tank, surefoot_action(sf_, playerOf(tank).number));
        }
        battle_.step();
        if (battle_.over()) judge();
        report();
    }

    // The tanks that are waiting to come back are paid with the rest.
    void judge() {
        surefoot_over(sf_, SUREFOOT_TERMINATED);
        if (battle_.cart == 0) {
            surefoot_tie(sf_);
            return;
        }
        const int winner = battle_.cart > 0 ? 0 : 1;
        surefoot_win(sf_, kTeams[winner]);
        surefoot_reward_team(sf_, kTeams[winner], kWinReward);
        surefoot_reward_team(sf_, kTeams[1 - winner], -kWinReward);
    }

    void report() {
        for (const Tank& tank : battle_.tanks) {
            if (!tank.alive()) continue;
            const Sight sight = observe(battle_, tank);
            surefoot_ask_masked(sf_, playerOf(tank).number, sight.values.data(), sight.values.count(), sight.legal.data(),
                                int(sight.legal.size()));
        }
        if (surefoot_wants_state(sf_)) {
            const Values values = state(battle_);
            surefoot_state(sf_, values.data(), values.count());
        }
        surefoot_send(sf_);
    }

    void spawned(const Tank& tank) override {
        Player& player = playerOf(tank);
        player.number = surefoot_join_team(sf_, player.name.c_str(), "default", kTeams[tank.team]);
    }

    void hit(const Tank& shooter, const Tank& target, int damage) override {
        surefoot_reward(sf_, playerOf(shooter).number, kDamageReward * damage);
        surefoot_reward(sf_, playerOf(target).number, -kDamageReward * damage);
    }

    void destroyed(const Tank& tank) override {
        surefoot_end(sf_, playerOf(tank).number, SUREFOOT_TERMINATED, nullptr, 0);
        surefoot_count(sf_, "destroyed");
    }

    // From the centre to a goal is worth 1.
    void pushed(int64_t distance) override {
        for (int team : {0, 1}) surefoot_reward_team(sf_, kTeams[team], double(ahead(team) * distance) / double(kGoalLine));
    }

    Player& playerOf(const Tank& tank) { return players_[size_t(&tank - battle_.tanks.data())]; }

    int teamSize_;
    surefoot* sf_;
    std::vector<Player> players_;  // in the order of the tanks
    Battle battle_{*this};
};

}  // namespace

int main(int count, char** arguments) {
    const long teamSize = count > 1 ? std::strtol(arguments[1], nullptr, 10) : Rules().teamSize;
    if (teamSize < 1 || teamSize > kMaxTeamSize) {
        std::fprintf(stderr, "The argument is the size of a team, from 1 to %d.\n", kMaxTeamSize);
        return 2;
    }
    return Game(int(teamSize)).run();
}
