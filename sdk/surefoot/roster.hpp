// The agents of an episode, by number.
#pragma once

#include "inference.hpp"
#include "observation.hpp"

namespace Surefoot::detail {

struct Agent {
    std::string name;
    const Group* group = nullptr;
    // One that is leaving has ended, and has not asked again.
    bool present = false, leaving = false;
    ObservationBuilder builder;
    std::vector<float> observation;

    // The rest are for when a policy acts.
    bool asked = false, mustRespawn = false;
    std::vector<uint8_t> legal;
    std::vector<float> action;
    Memory memory;
    Policy ownPolicy;
    std::string ownPolicyGroup;
    std::shared_ptr<FittedActor> actor;
};

// It numbers agents by the rules of surefoot_join, so that a game sees the same with a trainer and without.
class Roster {
public:
    int numberFor(std::string_view name) const {
        size_t firstFree = agents_.size();
        for (size_t i = 0; i < agents_.size(); i++) {
            if (agents_[i].present) continue;
            if (agents_[i].name == name) return static_cast<int>(i);
            firstFree = lesser(firstFree, i);
        }
        return static_cast<int>(firstFree);
    }

    void admit(int number, const std::string& name, const Group& group) {
        agents_.resize(greater(agents_.size(), static_cast<size_t>(number) + 1));
        Agent& agent = agents_[static_cast<size_t>(number)];
        agent = Agent();
        agent.name = name;
        agent.group = &group;
        agent.present = true;
        agent.builder = ObservationBuilder(group);
    }

    // It is null if nobody has that number, and is valid until the next agent is admitted.
    Agent* find(int number) { return has(number) ? &agents_[static_cast<size_t>(number)] : nullptr; }
    const Agent* find(int number) const { return has(number) ? &agents_[static_cast<size_t>(number)] : nullptr; }

    // Every number is below this.
    int limit() const { return static_cast<int>(agents_.size()); }

    void removeLeavers() {
        for (Agent& agent : agents_) agent.present = agent.present && !agent.leaving;
    }

    void clear() { agents_.clear(); }

private:
    bool has(int number) const {
        return number >= 0 && number < limit() && agents_[static_cast<size_t>(number)].present;
    }

    std::vector<Agent> agents_;
};

}  // namespace Surefoot::detail
