// Gives a C++17 game one set of events for training and for play. MIT licence. docs/games.md is the manual.
//
// A trainer chooses the actions while one is connected. Otherwise the policy does, if there is one.
// In one source file, define SUREFOOT_IMPLEMENTATION and include surefoot.h. One thread at a time may use a session.
#pragma once

#include <optional>

#include "clock.hpp"
#include "roster.hpp"
#include "settings.hpp"

namespace Surefoot {

// Who chooses the actions.
enum class Mode { Alone, Trainer, Policy };

// What the game is to do in this frame.
enum class Tick {
    Simulate,  // run the world
    Hold,      // the trainer is busy, so keep the world and its time still
    Quit       // the trainer that started this program is done with it
};

// A session calls these, and only from within its tick.
class Game {
public:
    virtual ~Game() = default;

    // Begin an episode: place every agent, and join it.
    virtual void onReset(uint64_t seed) = 0;
    // Reward, end and ask. It follows onReset at once, and onAct after a decision's time.
    virtual void onReport() = 0;
    // Apply each agent's action.
    virtual void onAct() = 0;

    // Every agent has gone. With a trainer, the game must now keep to the fixed time step that it declared.
    virtual void onModeChanged(Mode) {}
    // With neither a trainer nor a policy, a decision's time has passed.
    virtual void onDecideAlone() {}
    // Each text comes once, unless there are very many.
    virtual void onProblem(const std::string& text) { std::fprintf(stderr, "surefoot: %s\n", text.c_str()); }
};

// One world's agents. Until it is started, every call does nothing.
class Session {
public:
    Session() = default;
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() { stop(); }

    // Problems with the settings are told to the game at the next tick.
    void start(Settings settings) {
        stop();
        settings_ = std::move(settings);
        started_ = true;
        const Error error = detail::validate(settings_);
        usable_ = !error;
        if (error) note(error.message);
        if (settings_.looksForTrainer()) link_ = detail::openLink(settings_);  // a trainer is to hear of bad groups too
        toldInterval_ = settings_.interval();
    }

    // It may be called from an event.
    void stop() {
        closeLink();
        forgetEpisode();
        actors_.clear();
        mode_ = Mode::Alone;
        started_ = held_ = mustBlock_ = false;
    }

    // ---- Playing with no trainer ----

    // It may be changed at any time, and agents then begin with a new memory. Policy() is none.
    void setPolicy(const Policy& policy) {
        if (policy.sharesWeightsWith(policy_)) return;
        policy_ = policy;
        for (const int number : agents()) {
            detail::Agent& agent = *roster_.find(number);
            if (!agent.ownPolicy.loaded()) unbind(agent);
        }
    }

    // Gives one agent another policy than the session's, until it next joins. The name is of a group of that policy.
    void setAgentPolicy(int number, const Policy& policy, const std::string& policyGroup = {}) {
        detail::Agent* agent = mode_ == Mode::Policy ? findAgent(number) : nullptr;
        if (!agent || (policy.sharesWeightsWith(agent->ownPolicy) && policyGroup == agent->ownPolicyGroup)) return;
        agent->ownPolicy = policy;
        agent->ownPolicyGroup = policyGroup;
        unbind(*agent);
    }

    // As Actor::setNoise, for every agent. With no value, each policy has its own.
    void setNoise(std::optional<double> noise) {
        if (Error error = Actor().setNoise(noise.value_or(0))) return note(error.message);
        noise_ = noise;
    }

    // Makes the episodes' seeds and the policies' draws repeatable.
    void setSeed(uint64_t seed) { random_ = detail::Random(seed); }

    // ---- Time ----

    // Call it before each frame, with the seconds of game time that the world has run for.
    Tick tick(Game& game, double now) {
        if (!started_) return Tick::Simulate;
        if (held_ && now != heldAt_) worldRanOn(game);
        std::optional<Tick> next = followTrainer(game, now);
        if (!next) next = playWithoutTrainer(game, now);
        tellProblems(game);
        if (!started_ && *next == Tick::Hold) next = Tick::Simulate;  // an event stopped it, so no tick would let go
        held_ = *next == Tick::Hold;
        heldAt_ = now;
        return *next;
    }

    // Call it in place of tick while the game is paused, so that the trainer does not take that for a hang.
    void pause() { surefoot_pause(link_); }

    // With a trainer, ticks then last as long as their game time, so that a person can play or watch.
    void setRealTime(bool realTime) { realTime_ = realTime; }

    Mode mode() const { return mode_; }

    // For the calls of surefoot.h that only training needs, such as surefoot_reward_team, surefoot_took and
    // surefoot_parameter_number. With no trainer they do nothing. Join, ask and end through the session.
    surefoot* link() const { return link_; }

    // ---- Agents. Each call is as the one of its name in surefoot.h. ----

    // It gives -1 if there is no episode to join.
    int join(const std::string& name, const std::string& group = "default", const std::string& team = {}) {
        if (!inEpisode_ || !usable_) return -1;
        for (const Group& declared : settings_.groups) {
            if (declared.name != group) continue;
            const char* side = team.empty() ? nullptr : team.c_str();
            const int number =
                training() ? surefoot_join_team(link_, name.c_str(), group.c_str(), side) : roster_.numberFor(name);
            if (number >= 0) roster_.admit(number, name, declared);
            return number;
        }
        reportError(detail::joined({"agent ", name, " joined group ", group, ", which the game has not declared"}));
        return -1;
    }

    // The numbers of those that have joined and not left, in one group or in all.
    std::vector<int> agents(std::string_view group = {}) const {
        std::vector<int> numbers;
        for (int number = 0; number < roster_.limit(); number++) {
            const detail::Agent* agent = roster_.find(number);
            if (agent && (group.empty() || agent->group->name == group)) numbers.push_back(number);
        }
        return numbers;
    }

    // Adds to a set or an optional of the agent's next observation. Each observation begins with them empty.
    void addElement(int number, std::string_view set, Span<float> element) {
        if (detail::Agent* agent = findAgent(number)) accept(*agent, agent->builder.addElement(set, element));
    }

    // Each observation needs all of its images afresh. If the picture's width is given, that is checked too.
    void setImage(int number, std::string_view field, Span<uint8_t> pixels, size_t width = 0) {
        if (detail::Agent* agent = findAgent(number)) accept(*agent, agent->builder.setImage(field, pixels, width));
    }

    // The numbers are those of the group's floats and categories, end to end. An empty mask allows everything.
    void ask(int number, Span<float> numbers, Span<uint8_t> legal = {}) {
        detail::Agent* agent = findAgent(number);
        if (!agent) return;
        agent->leaving = false;
        const bool whole = accept(*agent, agent->builder.finish(numbers, agent->observation));
        if (!training()) {
            agent->asked = true;
            agent->legal.assign(legal.begin(), legal.end());
        } else if (whole) {
            surefoot_ask_masked(link_, number, agent->observation.data(), countOf(agent->observation), legal.data(),
                                countOf(legal));
        }
    }

    // It is empty until the agent's first ask has been answered. It is valid until the next tick or join.
    Span<float> action(int number) const {
        if (training())
            return {surefoot_action(link_, number), static_cast<size_t>(surefoot_action_count(link_, number))};
        const detail::Agent* agent = roster_.find(number);
        return agent ? Span<float>(agent->action) : Span<float>();
    }

    // The part of that for one head.
    Span<float> action(int number, std::string_view head) {
        const Span<float> all = action(number);
        const detail::Agent* agent = roster_.find(number);
        if (!agent || all.size() != sizeOf(agent->group->action)) return {};
        const float* values = all.data();
        for (const Part& part : agent->group->action) {
            if (part.name == head) return {values, part.size()};
            values += part.size();
        }
        reportError(detail::joined({"group ", agent->group->name, " has no action named ", head}));
        return {};
    }

    void reward(int number, double amount) { surefoot_reward(link_, number, amount); }

    // Only a truncation needs the final observation, with its elements and images. Other endings leave those for the
    // next ask.
    void end(int number, surefoot_ending why, Span<float> numbers = {}, Span<uint8_t> legal = {}) {
        detail::Agent* agent = findAgent(number);
        if (!agent) return;
        const bool truncated = why == SUREFOOT_TRUNCATED;
        const Error error = truncated ? agent->builder.finish(numbers, agent->observation) : Error();
        if (training() && accept(*agent, error)) {
            const bool whole = numbers.size() == sizeOf(agent->group->observation);
            const Span<float> last = truncated ? Span<float>(agent->observation) : whole ? numbers : Span<float>();
            surefoot_end_masked(link_, number, why, last.data(), countOf(last), legal.data(), countOf(legal));
        }
        agent->leaving = true;
        agent->asked = agent->mustRespawn = false;
        agent->memory = Memory();
    }

    // It is true after an observation that could not be used, such as one with a NaN. The agent's actions are
    // then neutral, until the game ends it and asks again.
    bool mustRespawn(int number) const {
        const detail::Agent* agent = roster_.find(number);
        return training() ? surefoot_must_respawn(link_, number) != 0 : agent && agent->mustRespawn;
    }

    // A reset follows the next report, with a trainer or a policy.
    void over(surefoot_ending why) {
        surefoot_over(link_, why);
        over_ = true;
    }

    // It goes to onProblem. A trainer reports it too, and resets the world.
    void reportError(const std::string& text) {
        surefoot_error(link_, text.c_str());
        note(text);
    }

private:
    static constexpr size_t kMaxProblems = 100;

    template <class Values>
    static int countOf(const Values& values) {
        return static_cast<int>(values.size());
    }

    bool training() const { return mode_ == Mode::Trainer; }

    void closeLink() {
        surefoot_close(link_);
        link_ = nullptr;
    }

    void forgetEpisode() {
        roster_.clear();
        inEpisode_ = over_ = resetWaits_ = false;
        actedAt_.reset();
    }

    void changeMode(Game& game, Mode next, double now) {
        if (next == mode_) return;
        forgetEpisode();
        mode_ = next;
        clock_.restart(now);
        game.onModeChanged(next);
    }

    void reset(Game& game, uint64_t seed) {
        forgetEpisode();
        inEpisode_ = true;
        game.onReset(seed);
    }

    void report(Game& game) {
        if (inEpisode_) game.onReport();
        roster_.removeLeavers();
    }

    // ---- With a trainer ----

    // It gives nothing if there is none.
    std::optional<Tick> followTrainer(Game& game, double now) {
        if (resetWaits_) reset(game, surefoot_seed(link_));
        while (link_) {
            switch (surefoot_tick(link_, training() ? detail::greater(settings_.patience, mustBlock_ ? 100 : 0) : 0)) {
            case SUREFOOT_RESET:
                if (!training()) {  // this frame's length was chosen before the game fixed its time step
                    changeMode(game, Mode::Trainer, now);
                    resetWaits_ = started_;
                    return Tick::Hold;
                }
                reset(game, surefoot_seed(link_));
                break;
            case SUREFOOT_STEP:
                actedAt_ = now;
                game.onAct();
                break;
            case SUREFOOT_SIMULATE:
                if (realTime_) limiter_.wait(1 / settings_.ticksPerSecond);
                return Tick::Simulate;
            case SUREFOOT_REPORT:
                if (actedAt_) compareInterval(now - *actedAt_);
                report(game);
                surefoot_send(link_);
                break;
            case SUREFOOT_WAITING:
                if (!training()) return std::nullopt;
                if (!mustBlock_) return Tick::Hold;
                break;
            case SUREFOOT_OFFLINE:
                return std::nullopt;
            case SUREFOOT_QUIT:
                return Tick::Quit;
            case SUREFOOT_FAILED:
                note(surefoot_message(link_));
                if (surefoot_launched(link_)) return Tick::Quit;
                closeLink();
                break;
            }
        }
        return std::nullopt;
    }

    // The trainer warns of a decision that is not as long as was declared, as under time dilation.
    void compareInterval(double seconds) {
        if (seconds <= 0 || std::abs(seconds - toldInterval_) <= toldInterval_ / 50) return;
        toldInterval_ = seconds;
        surefoot_pace(link_, seconds / settings_.ticksPerDecision, settings_.ticksPerDecision);
    }

    // A game that cannot hold its world is kept still by not returning to it.
    void worldRanOn(Game& game) {
        mustBlock_ = true;
        const char* const text =
            "the world ran on while it was told to hold; from now on, each frame waits for the trainer";
        if (inEpisode_) {
            reportError(text);
        } else {
            note(text);
        }
        tellProblems(game);  // before any long wait
    }

    // ---- With none ----

    Tick playWithoutTrainer(Game& game, double now) {
        const bool plays = started_ && usable_ && policy_.loaded() && !surefoot_launched(link_);
        changeMode(game, plays ? Mode::Policy : Mode::Alone, now);
        if (mode_ == Mode::Policy) {
            playPolicy(game, now);
        } else if (started_ && clock_.due(now, settings_.interval())) {
            game.onDecideAlone();
        }
        return Tick::Simulate;
    }

    double policyInterval() const { return policy_.interval() > 0 ? policy_.interval() : settings_.interval(); }

    void playPolicy(Game& game, double now) {
        if (inEpisode_ && !clock_.due(now, policyInterval())) return;
        if (clock_.fallsBehind()) {
            note(detail::joined({"frames take far more game time than the ", static_cast<float>(policyInterval()),
                                 " s between the policy's decisions, so it may play badly"}));
        }
        report(game);
        if (mode_ == Mode::Policy && (over_ || !inEpisode_)) {
            clock_.restart(now);
            reset(game, random_.next());
            report(game);
        }
        if (over_) forgetEpisode();  // one that is over as it begins waits for the next tick, or this would never end
        if (!inEpisode_) return;
        for (int number = 0; number < roster_.limit(); number++) {
            detail::Agent* agent = roster_.find(number);
            if (agent && agent->asked) decide(*agent, number);
        }
        game.onAct();
    }

    void decide(detail::Agent& agent, int number) {
        agent.asked = false;
        if (!agent.actor) bind(agent);
        if (!agent.actor->refusal() && !agent.mustRespawn) {
            Actor& actor = agent.actor->actor();
            actor.setSeed(random_.next());
            Error error = actor.setNoise(noise_.value_or(actor.ownNoise()));
            if (!error)
                error =
                    agent.actor->act(agent.memory, agent.observation, agent.legal, detail::idOf(agent.name, number));
            if (accept(agent, error)) {
                agent.action = actor.action();
                return;
            }
        }
        agent.action = detail::neutralAction(*agent.group, agent.legal);
    }

    // Agents of one group and one policy share an actor.
    void bind(detail::Agent& agent) {
        const Policy& policy = agent.ownPolicy.loaded() ? agent.ownPolicy : policy_;
        std::vector<std::shared_ptr<detail::FittedActor>> kept;
        for (std::shared_ptr<detail::FittedActor>& fitted : actors_) {
            if (fitted->serves(policy, agent.ownPolicyGroup, *agent.group)) agent.actor = fitted;
            if (fitted.use_count() > 1 || fitted->policy().sharesWeightsWith(policy_))
                kept.push_back(std::move(fitted));
        }
        actors_.swap(kept);
        if (agent.actor) return;
        agent.actor =
            actors_.emplace_back(std::make_shared<detail::FittedActor>(policy, agent.ownPolicyGroup, *agent.group));
        if (agent.actor->refusal()) note(agent.actor->refusal().message);
        if (policy.interval() > 0 && std::abs(policy.interval() - policyInterval()) > policyInterval() / 100) {
            note(detail::joined({"an agent's own policy was trained to decide every ",
                                 static_cast<float>(policy.interval()), " s, and the others decide every ",
                                 static_cast<float>(policyInterval()), " s, so it may play badly"}));
        }
    }

    static void unbind(detail::Agent& agent) {
        agent.actor.reset();
        agent.memory = Memory();
    }

    // ---- Problems ----

    detail::Agent* findAgent(int number) {
        detail::Agent* agent = roster_.find(number);
        if (!agent && inEpisode_) {
            reportError(detail::joined({"no agent has the number ", number,
                                        "; an agent must join after every reset, and again after it has left"}));
        }
        return agent;
    }

    // It is true if there was no error.
    bool accept(detail::Agent& agent, const Error& error) {
        if (!error) return true;
        agent.mustRespawn = true;
        reportError(detail::joined({"agent ", agent.name, ": ", error}));
        return false;
    }

    void note(const std::string& text) {
        if (told_.size() == kMaxProblems) told_.clear();
        if (told_.insert(text).second && untold_.size() < kMaxProblems) untold_.push_back(text);
    }

    // They wait for the end of the tick, so that the game's handler cannot change an agent in mid-call.
    void tellProblems(Game& game) {
        std::vector<std::string> texts;
        texts.swap(untold_);
        for (const std::string& text : texts) game.onProblem(text);
    }

    Settings settings_;
    bool started_ = false, usable_ = false;
    Mode mode_ = Mode::Alone;
    detail::Roster roster_;
    bool inEpisode_ = false, over_ = false;

    surefoot* link_ = nullptr;
    bool resetWaits_ = false, held_ = false, mustBlock_ = false;
    double heldAt_ = 0, toldInterval_ = 0;
    std::optional<double> actedAt_;
    bool realTime_ = false;
    detail::FrameLimiter limiter_;

    Policy policy_;
    std::vector<std::shared_ptr<detail::FittedActor>> actors_;
    std::optional<double> noise_;
    detail::Random random_ = detail::Random::unseeded();
    DecisionClock clock_;

    std::set<std::string> told_;
    std::vector<std::string> untold_;
};

}  // namespace Surefoot
