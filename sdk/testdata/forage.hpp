// A game on the C++ session, with every kind of field. Foragers on a line are paid for stepping towards a coin.
#pragma once

#include "surefoot/session.hpp"

class Forage : public Surefoot::Game {
public:
    Surefoot::Session session;
    std::string quirk;
    std::vector<uint64_t> seeds;  // if there are any, episodes take these in turn
    size_t episodes = 0;
    double total = 0;
    int lives = 0, decisions = 0, respawns = 0;
    bool stopped = false;

    Surefoot::Settings settings() const {
        using namespace Surefoot;
        Group foragers = {"forager",
                          {floats("place"), forCritic(floats("secret", 2)),
                           setOf("coins", 3, {floats("offset"), categories("real", 2)}), image("map", 2, 3, 1),
                           optionalOf("wind", {floats("speed")}), categories("side", 2)},
                          {discrete("step", 3), continuous("lean", -2, 2)}};
        if (quirk == "changed") {
            foragers.observation[0].name = "spot";
            foragers.observation[2].element[1] = categories("real", 3);
            foragers.action[1] = continuous("lean", -3, 3);
        }
        Settings all;
        all.name = "forage";
        all.groups = {foragers, {"crow", {floats("hunger")}, {binary("caw")}}};
        all.teams = {"left", "right"};
        all.ticksPerSecond = 20;
        all.ticksPerDecision = 2;
        all.textOptions = {"seeds"};
        return all;
    }

    void onReset(uint64_t seed) override {
        if (!seeds.empty()) seed = seeds[episodes % seeds.size()];
        logSeed(seed);
        episodes++;
        random_ = Surefoot::detail::Random(seed);
        step_ = 0;
        for (int i = 0; i < 4; i++) {
            foragers_[i] = Forager();
            foragers_[i].number =
                session.join("forager_" + std::to_string(5 + 2 * i), "forager", i % 2 ? "left" : "right");
            respawn(foragers_[i]);
        }
        crow_ = session.join("crow", "crow", "left");
    }

    void onReport() override {
        for (Forager& forager : foragers_) report(forager);
        session.ask(crow_, {static_cast<float>(step_)});
        if (step_++ < kSteps) return;
        session.over(SUREFOOT_TRUNCATED);
        lives += 4;
    }

    void onAct() override {
        decisions++;
        for (Forager& forager : foragers_) {
            forager.speed = session.action(forager.number, "step")[0] - 1;
            forager.lean = session.action(forager.number)[1];
            const float byHand[] = {forager.coin > forager.place ? 2.0f : 1.0f, 0.5f};
            surefoot_took(session.link(), forager.number, byHand, 2);
        }
        const float caw = 1;
        surefoot_took(session.link(), crow_, &caw, 1);
    }

    void onModeChanged(Surefoot::Mode mode) override {
        const char* const names[] = {"alone", "trainer", "policy"};
        std::fprintf(stderr, "mode %s\n", names[static_cast<int>(mode)]);
        stopped = quirk == "stops";
        if (stopped) session.stop();
    }

    void simulate(float seconds) {
        for (Forager& forager : foragers_) {
            forager.place += 10 * seconds * forager.speed;
            forager.gained += 10 * seconds * (forager.coin > forager.home ? forager.speed : -forager.speed);
        }
    }

private:
    static constexpr int kSteps = 12;

    struct Forager {
        int number = -1, age = 0;
        float home = 0, place = 0, coin = 0, speed = 0, lean = 0, gained = 0;
    };

    float draw() { return static_cast<float>(2 * random_.uniform() - 1); }

    void respawn(Forager& forager) {
        forager.place = forager.home = draw();
        forager.coin = draw() > 0 ? 20.0f : -20.0f;
        forager.age = 0;
    }

    void report(Forager& forager) {
        if (step_ > 0) {
            // No lean is ever quite right, so the return shows any difference in what the policy saw.
            const double reward = static_cast<double>(forager.gained - std::abs(forager.lean - draw()) / 4);
            session.reward(forager.number, reward);
            total += reward;
        }
        forager.gained = 0;
        const bool givenUp = session.mustRespawn(forager.number);
        respawns += givenUp;
        if (givenUp || forager.age == 5) {
            const bool truncated = !givenUp && forager.number % 2 == 0;
            session.end(forager.number, truncated ? SUREFOOT_TRUNCATED : SUREFOOT_TERMINATED,
                        truncated ? observe(forager) : std::vector<float>());
            lives++;
            respawn(forager);
        }
        forager.age++;
        const uint8_t legal[] = {forager.coin < 0 || step_ % 2 == 0, 1, 1};
        session.ask(forager.number, observe(forager), quirk == "unmasked" ? Surefoot::Span<uint8_t>() : legal);
    }

    std::vector<float> observe(const Forager& forager) {
        session.addElement(forager.number, "coins", {forager.coin - forager.place, 1});
        if (draw() > 0) session.addElement(forager.number, "coins", {draw(), 0});
        if (draw() > 0) session.addElement(forager.number, "wind", {draw()});
        uint8_t map[6];
        for (uint8_t& shade : map) shade = static_cast<uint8_t>(random_.next());
        const bool odd = step_ == 2 && forager.number == 1 && !std::exchange(wasOdd_, true);
        if (!(odd && quirk == "blind")) session.setImage(forager.number, "map", map, 3);
        const float place = odd && quirk == "nan" ? std::nanf("") : forager.place;
        return {place, draw(), forager.coin, static_cast<float>(forager.number % 2)};
    }

    void logSeed(uint64_t seed) {
        const char* path = surefoot_option_text(session.link(), "seeds", nullptr);
        if (std::FILE* file = path ? std::fopen(path, "a") : nullptr) {
            std::fprintf(file, "%s\n", std::to_string(seed).c_str());
            std::fclose(file);
        }
    }

    Surefoot::detail::Random random_{0};
    Forager foragers_[4];
    int crow_ = -1, step_ = 0;
    bool wasOdd_ = false;
};
