// Checks the geometry, the decision clock, and a session's rules for its agents.
#pragma once

#include <functional>

#include "surefoot/geometry.hpp"
#include "surefoot/session.hpp"

inline int failures = 0;

#define EXPECT(...) \
    static_cast<void>((__VA_ARGS__) || (failures++, std::fprintf(stderr, "line %d: %s\n", __LINE__, #__VA_ARGS__)))

inline bool about(double got, double want) { return std::abs(got - want) < 1e-3; }

inline bool about(Surefoot::Vec3 got, Surefoot::Vec3 want) {
    return about(got.x, want.x) && about(got.y, want.y) && about(got.z, want.z);
}

inline bool holds(Surefoot::Span<float> got, std::vector<double> want) {
    bool same = got.size() == want.size();
    for (size_t i = 0; same && i < want.size(); i++) same = about(static_cast<double>(got[i]), want[i]);
    return same;
}

inline void checkGeometry() {
    using namespace Surefoot;
    const double half = std::sqrt(0.5);
    const Pose agent = {{1e7, 20, 30}, {0, 0, half, half}};  // far from the origin, and facing along Y
    EXPECT(holds(localPosition(agent, {1e7 - 0.25, 25, 31}), {5, 0.25, 1}));
    EXPECT(holds(localDirection(agent, {3, 4, 0}), {0.8, -0.6, 0}));
    EXPECT(holds(localVelocity(agent, {3, 4, 0}), {4, -3, 0}));
    EXPECT(holds(localRotation(agent, agent.rotation), {1, 0, 0, 0, 1, 0}));
    EXPECT(holds(localRotation(agent, {half, 0, 0, half}), {0, -1, 0, 0, 0, 1}));
    EXPECT(holds(angle(10, 340), {0.5, std::sqrt(0.75)}));

    EXPECT(about(worldVector(agent, {4.0f, -3.0f, 1.0f}), {3, 4, 1}));
    EXPECT(about(worldVector(agent, {}), {0, 0, 0}));
    EXPECT(holds(localRotation(agent, worldRotation(agent, {90.0f, 0.0f, 0.0f})), {1, 0, 0, 0, 0, 1}));
    EXPECT(holds(localRotation(agent, worldRotation(agent, {})), {1, 0, 0, 0, 1, 0}));

    RayFan fan;
    fan.count = 3;
    fan.spread = 180;
    fan.length = 10;
    std::vector<Vec3> ends = rayEnds(agent, fan);
    EXPECT(ends.size() == 3 && about(ends[0], {1e7 + 10, 20, 30}) && about(ends[1], {1e7, 30, 30}) &&
           about(ends[2], {1e7 - 10, 20, 30}));
    fan.count = 4;
    fan.spread = 360;
    ends = rayEnds(agent, fan);
    EXPECT(about(ends[0], {1e7, 10, 30}) && about(ends[2], {1e7, 30, 30}) && about(ends[3], {1e7 - 10, 20, 30}));
    fan.count = 1;
    fan.spread = 90;
    fan.pitch = -30;
    EXPECT(about(rayEnds(agent, fan)[0], {1e7, 20 + 10 * std::sqrt(0.75), 25}));
    fan.count = -1;
    EXPECT(rayEnds(agent, fan).empty());
    EXPECT(nearness(true, 0.25) == 0.75f && nearness(false, 0) == 0.0f);

    const Track loop = {100, true}, road = {100, false};
    EXPECT(about(loop.place(-10), 90) && about(loop.place(230), 30) && about(road.place(-10), 0) &&
           about(road.place(230), 100));
    EXPECT(loop.placesAhead(80, 3, 15) == std::vector<double>{80, 95, 10});
    EXPECT(about(loop.progress(95, 5), 10) && about(loop.progress(5, 95), -10) && about(road.progress(95, 5), -90));
    EXPECT(holds(loop.proportion(125), {1, 0}) && holds(road.proportion(100), {0, -1}) &&
           holds(Track().proportion(5), {0, 1}));
    EXPECT(about(speedAlong({3, 4, 0}, {0, -2, 0}), -4) && about(speedAlong({3, 4, 0}, {0, 0, 0}), 0));
}

inline void checkClock() {
    for (const int rate : {11, 24, 30, 60, 144}) {
        Surefoot::DecisionClock clock;
        const double frame = static_cast<double>(1.0f / static_cast<float>(rate));  // as an engine rounds it
        int decisions = 0;
        for (int i = 1; i <= 100 * rate; i++) {
            const bool due = clock.due(i * frame, 0.1);
            decisions += due;
            EXPECT(!due || std::abs(i * frame - decisions * 0.1) <= frame / 2 + 1e-4);
        }
        EXPECT(decisions == 1000 && !clock.fallsBehind());
    }
    Surefoot::DecisionClock clock;
    EXPECT(clock.due(5, 0.1) && !clock.due(5, 0.1));  // a hitch, and then a pause
    EXPECT(!clock.due(5.02, 0.1) && !clock.due(5.04, 0.1) && clock.due(5.1, 0.1));
    EXPECT(!clock.due(1, 0.1) && clock.due(1.1, 0.1));  // the game's time began again
}

// Each report runs whatever the test has set.
struct Scripted : Surefoot::Game {
    Surefoot::Session session;
    std::function<void()> script;
    std::string events, problems;
    double now = 0;

    void onReset(uint64_t) override { events += "reset "; }
    void onAct() override { events += "act "; }
    void onDecideAlone() override { events += "alone "; }
    void onProblem(const std::string& text) override { problems += text + "\n"; }
    void onReport() override {
        events += "report ";
        script();
    }

    void decide(std::function<void()> next) {
        script = std::move(next);
        events = problems = "";
        now += 0.1;
        session.tick(*this, now);
    }

    bool said(const char* text) const { return problems.find(text) != std::string::npos; }
};

// The policy has forage.hpp's groups.
inline void checkSession(const Surefoot::Policy& policy) {
    using namespace Surefoot;
    EXPECT(policy.describe().find("It decides every 0.1 s of game time.\nGroup ") == 0);
    EXPECT(policy.describe().find("Group forager, which needs a mask\n  observation place: floats\n") !=
           std::string::npos);
    Settings settings;
    EXPECT(settings.looksForTrainer());
    settings.shipping = true;
    EXPECT(!settings.looksForTrainer());
    settings.search = Search::Always;
    EXPECT(settings.looksForTrainer());
    settings.search = Search::Never;
    settings.groups = {{"crow", {floats("hunger")}, {binary("caw")}},
                       {"rook", {floats("hunger")}, {binary("caw")}},
                       {"owl", {optionalOf("prey", {floats("at", 2)}), image("eye", 2, 1, 1)}, {binary("dive")}}};
    Scripted game;
    Session& session = game.session;
    session.start(settings);
    EXPECT(session.link() == nullptr);
    game.decide({});
    game.decide({});
    EXPECT(session.mode() == Mode::Alone && game.events == "alone " && session.join("a", "crow") == -1);

    session.setPolicy(policy);
    game.decide([&] {
        for (const char* name : {"a", "b", "c"}) session.ask(session.join(name, "crow"), {1.0f});
        EXPECT(session.action(0).empty());
    });
    EXPECT(session.mode() == Mode::Policy && game.events == "reset report act " && session.action(2).size() == 1);
    game.decide([&] {
        session.end(0, SUREFOOT_TERMINATED);
        session.end(2, SUREFOOT_TERMINATED);
        EXPECT(session.join("rook", "rook") == 3);  // a number is free only after the report
    });
    EXPECT(session.agents() == std::vector<int>{1, 3} && session.agents("rook") == std::vector<int>{3} &&
           game.problems.empty());
    game.decide([&] {
        EXPECT(session.join("c", "crow") == 2 && session.join("d", "owl") == 0);
        session.ask(3, {1.0f});
    });
    EXPECT(game.said("the policy has no group \"rook\"; its groups are: "));
    game.decide([&] {
        session.setAgentPolicy(3, policy, "crow");
        session.ask(3, {1.0f});
    });
    EXPECT(game.problems.empty() && !session.mustRespawn(3));

    game.decide([&] {
        session.ask(9, {1.0f});
        session.ask(1, {1.0f, 2.0f});
        session.join("e", "raven");
        session.addElement(0, "prey", {1.0f});
        session.addElement(0, "pray", {1.0f});
        session.setImage(0, "prey", {});
        session.setImage(0, "eye", {1, 2, 3});
        session.setImage(0, "eye", {1, 2}, 2);
        session.action(3, "croak");
        session.setNoise(-1.0);
    });
    for (const char* text :
         {"no agent has the number 9", "agent b: the observation has 2 values, and needs 1: hunger (1)",
          "agent e joined group raven", "an element of prey has 1 values, and needs 2: at (2)",
          "no set or optional named pray", "no image named prey", "eye has 3 bytes",
          "eye is 2 wide, and was declared 1", "no action named croak", "the noise is -1"}) {
        EXPECT(game.said(text));
    }
    EXPECT(session.mustRespawn(1) && holds(session.action(1), {0}));

    game.decide([&] { session.over(SUREFOOT_TERMINATED); });
    EXPECT(game.events == "report reset report " && session.agents().empty());
    game.decide([&] { session.stop(); });
    EXPECT(session.mode() == Mode::Alone && game.events == "reset report ");

    settings.groups[0].observation[0] = floats("hunger", 0);
    session.start(settings);
    game.decide({});
    EXPECT(session.mode() == Mode::Alone && game.said("group crow cannot be used: field hunger: every axis needs"));
}

inline int checkUnits(const Surefoot::Policy& policy) {
    checkGeometry();
    checkClock();
    checkSession(policy);
    return failures > 0;
}
