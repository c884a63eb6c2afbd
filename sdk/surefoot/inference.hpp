// Lets a policy act for a group as the game declares it.
#pragma once

#include "policy.hpp"

namespace Surefoot::detail {

// An actor that takes a game's observations. As the trainer does, it leaves out the fields that are for the
// critic alone, and adds the field agent_id if the policy has it. The group must outlast it.
class FittedActor {
public:
    // With no name, the policy's group is its only one, or else the one named as the game's is.
    FittedActor(const Policy& policy, const std::string& policyGroup, const Group& group)
        : policy_(policy), policyGroup_(policyGroup), group_(&group) {
        const bool byName = policyGroup.empty() && policy.groups().size() > 1;
        refusal_ = actor_.use(policy, byName ? group.name : policyGroup);
        if (!refusal_) refusal_ = fit();
    }

    bool serves(const Policy& policy, const std::string& policyGroup, const Group& group) const {
        return policy_.sharesWeightsWith(policy) && policyGroup_ == policyGroup && group_ == &group;
    }

    // Why the policy cannot act for the group, if it cannot.
    const Error& refusal() const { return refusal_; }

    const Policy& policy() const { return policy_; }
    Actor& actor() { return actor_; }

    Error act(Memory& memory, const std::vector<float>& observation, Span<uint8_t> legal, uint64_t id) {
        seen_.resize(sizeOf(actor_.group().observation));
        const float* from = observation.data();
        float* to = seen_.data();
        for (const Part& field : group_->observation) {
            if (sees(field)) {
                copyFloats(to, from, field.size());
                to += field.size();
            }
            from += field.size();
        }
        if (ids_ > 0) *to = static_cast<float>(id % ids_);
        return actor_.act(memory, seen_, legal);
    }

private:
    bool sees(const Part& field) const { return !field.criticOnly && !actor_.ignores(field.name); }

    Error fit() {
        const Group& trained = actor_.group();
        std::vector<Part> fields;
        for (const Part& field : group_->observation) {
            if (sees(field)) fields.push_back(field);
        }
        const Part& last = trained.observation.back();
        if (last.name == "agent_id" && last.kind == Kind::Categories && last.count() == 1 &&
            indexOf(fields, last.name) == fields.size()) {
            ids_ = last.optionsAt(0);
            fields.push_back(last);
        }
        std::string lines;
        for (const std::string& line : differences("observation", trained.observation, fields)) lines += "\n  " + line;
        for (const std::string& line : differences("action", trained.action, group_->action)) lines += "\n  " + line;
        if (lines.empty()) return {};
        return Error{joined({"the policy does not fit group ", group_->name, " of this game"}) + lines};
    }

    Policy policy_;
    std::string policyGroup_;
    const Group* group_;
    Actor actor_;
    Error refusal_;
    uint64_t ids_ = 0;
    std::vector<float> seen_;
};

// The number at the end of an agent's name, or else its own number.
inline uint64_t idOf(std::string_view name, int number) {
    const std::string_view digits = name.substr(name.find_last_not_of("0123456789") + 1);
    uint64_t id = 0;
    for (const char digit : digits) {
        const uint64_t value = static_cast<uint64_t>(digit - '0');
        if (id > (uint64_t{INT64_MAX} - value) / 10) return static_cast<uint64_t>(number);
        id = id * 10 + value;
    }
    return digits.empty() ? static_cast<uint64_t>(number) : id;
}

// The action that does as little as can be told from the heads: each choice's first legal option, and each real's
// middle.
inline std::vector<float> neutralAction(const Group& group, Span<uint8_t> legal) {
    std::vector<float> action;
    const bool masked = !legal.empty() && !checkMask(group, legal);
    size_t option = 0;
    for (const Part& head : group.action) {
        for (size_t i = 0; i < head.count(); i++) {
            if (head.kind == Kind::Continuous) {
                action.push_back(head.lowAt(i) / 2 + head.highAt(i) / 2);
                continue;
            }
            size_t first = 0;
            while (masked && !legal[option + first]) first++;
            action.push_back(head.lowAt(i) + static_cast<float>(first));
            option += head.optionsAt(i);
        }
    }
    return action;
}

}  // namespace Surefoot::detail
