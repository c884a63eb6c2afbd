// Runs a trained policy in a C++17 game, from the bytes of a run's policy.safetensors. MIT licence.
// It needs only the headers in this folder. docs/games.md is the manual.
//
//     Surefoot::Policy policy;
//     Surefoot::Actor actor;
//     if (auto error = policy.load(bytes, size)) puts(error.message.c_str());
//     if (auto error = actor.use(policy, "default")) puts(error.message.c_str());
//
//     Surefoot::Memory memory;  // one for each agent
//     if (auto error = actor.act(memory, observation)) puts(error.message.c_str());
//     steer(actor.action());
#pragma once

#include <memory>

#include "network.hpp"
#include "reader.hpp"
#include "sampling.hpp"

namespace Surefoot {

// The weights of every group of a run. Copies share them, and so may any number of actors and threads.
class Policy {
public:
    // It keeps no pointer to the bytes. If it fails, the policy is as it was.
    Error load(const void* bytes, size_t size) {
        auto models = std::make_shared<std::vector<detail::Model>>();
        const std::string_view file(static_cast<const char*>(bytes), bytes ? size : 0);
        if (Error error = detail::ModelReader().read(file, *models)) return error;
        models_ = std::move(models);
        return {};
    }

    bool loaded() const { return models_ != nullptr; }

    // What each group observes and does.
    std::vector<Group> groups() const {
        std::vector<Group> all;
        for (const detail::Model& model : models()) all.push_back(model.group);
        return all;
    }

    // The seconds of game time between the decisions that it was trained on, or 0 if the world did not say.
    double interval() const {
        double seconds = 0;
        for (const detail::Model& model : models()) seconds = detail::greater(seconds, model.interval);
        return seconds;
    }

    // A few lines for a person to read.
    std::string describe() const {
        std::string text =
            interval() > 0 ? detail::joined({"It decides every ", static_cast<float>(interval()), " s of game time.\n"})
                           : "";
        for (const detail::Model& model : models()) {
            text += detail::joined({"Group ", model.group.name, model.masked ? ", which needs a mask" : ""}) + "\n";
            for (const Part& field : model.group.observation)
                text += detail::joined({"  observation ", field.name, ": ", detail::describe(field)}) + "\n";
            for (const Part& head : model.group.action)
                text += detail::joined({"  action ", head.name, ": ", detail::describe(head)}) + "\n";
        }
        return text;
    }

    bool sharesWeightsWith(const Policy& other) const { return models_ == other.models_; }

private:
    friend class Actor;

    Span<detail::Model> models() const { return models_ ? Span<detail::Model>(*models_) : Span<detail::Model>(); }

    std::shared_ptr<const std::vector<detail::Model>> models_;
};

// What one agent carries from step to step. Give it a new one at its birth. It may be copied and stored.
struct Memory {
    std::vector<float> recurrent;
    std::vector<uint8_t> frames;  // what it has lately seen
    std::vector<float> action;    // the one that it repeats
    size_t repeatsLeft = 0;
};

// Chooses the actions of any number of agents in one group. It is for one thread at a time.
// It allocates only in an agent's first decision, and for an error.
class Actor {
public:
    // The group's name may be empty if the policy has only one. The noise becomes that group's own.
    Error use(const Policy& policy, std::string_view groupName = {}) {
        std::string names;
        for (const detail::Model& model : policy.models()) {
            names += (names.empty() ? "" : ", ") + model.group.name;
            if (model.group.name != groupName && !(groupName.empty() && policy.models().size() == 1)) continue;
            policy_ = policy;
            model_ = &model;
            noise_ = static_cast<double>(model.noise);
            action_.assign(model.actionSize, 0.0f);
            return {};
        }
        if (!policy.loaded()) return detail::failure({"no policy has been loaded"});
        return detail::failure({"the policy has no group \"", groupName, "\"; its groups are: ", names});
    }

    // These four are for an actor that has a group.
    const Group& group() const { return model_->group; }
    bool needsMask() const { return model_->masked; }
    // Whether training had a field of this name, and kept it from the policy, as critic.fields does.
    bool ignores(const std::string& field) const {
        return model_->ignored.count(field) > 0 &&
               detail::indexOf(group().observation, field) == group().observation.size();
    }
    // It is 0, unless the policy scored clearly better by drawing its actions.
    double ownNoise() const { return static_cast<double>(model_->noise); }

    // With 0 it takes the best action, and with 1 it explores as in training. For DQN and PQN it is the chance of a
    // random action.
    Error setNoise(double noise) {
        const float narrow = static_cast<float>(noise);
        if (!detail::isFinite(narrow) || noise < 0 || narrow > detail::kMaxNoise) {
            return detail::failure({"the noise is ", noise, "; it must be from 0 to ", detail::kMaxNoise});
        }
        noise_ = noise;
        return {};
    }

    // Makes its draws repeatable. Otherwise each actor draws differently.
    void setSeed(uint64_t seed) { random_ = detail::Random(seed); }

    // Takes a raw observation, the fields end to end, and a mask in which 0 forbids an option. An empty mask allows
    // everything, but is an error if needsMask(). If it fails, the action and the memory are as they were.
    Error act(Memory& memory, Span<float> observation, Span<uint8_t> legal = {}) {
        if (!model_) return detail::failure({"the actor has no policy; call use first"});
        if (model_->masked && legal.empty()) {
            return detail::failure({"group ", group().name,
                                    " was trained with a mask, and never learned to avoid what that forbade; ",
                                    "give one of ", model_->maskSize, " entries with every observation"});
        }
        if (Error error = detail::checkObservation(group(), observation)) return error;
        if (Error error = detail::checkMask(group(), legal)) return error;
        if (Error error = prepareMemory(memory)) return error;
        const uint8_t* mask = legal.empty() ? nullptr : legal.data();
        if (memory.repeatsLeft > 0 && !memory.action.empty() && detail::allows(group(), mask, memory.action.data())) {
            repeat(memory, observation.data());
            return {};
        }
        return decide(memory, observation.data(), mask);
    }

    // The latest action: the heads' values end to end, in the world's units.
    const std::vector<float>& action() const { return action_; }

private:
    Error prepareMemory(Memory& memory) const {
        const size_t repeated = model_->repeat > 1 ? model_->actionSize : 0;
        if (memory.recurrent.empty() && memory.frames.empty() && memory.action.empty()) {
            memory.recurrent.resize(model_->memorySize);
            memory.frames.resize(model_->frameBytes);
            memory.action.resize(repeated);
            memory.repeatsLeft = 0;
        }
        if (memory.recurrent.size() != model_->memorySize || memory.frames.size() != model_->frameBytes ||
            memory.action.size() != repeated) {
            return detail::failure({"the memory is of another policy than that of group ", group().name});
        }
        return {};
    }

    void repeat(Memory& memory, const float* observation) {
        for (const detail::Picture& picture : model_->pictures) {
            images_.skip(picture, group().observation[picture.field], observation, memory.frames.data());
        }
        memory.repeatsLeft--;
        action_ = memory.action;
    }

    Error decide(Memory& memory, const float* observation, const uint8_t* mask) {
        const detail::Model& model = *model_;
        frames_ = memory.frames;
        for (const detail::Picture& picture : model.pictures) {
            images_.push(picture, group().observation[picture.field], observation, frames_.data());
        }
        if (!network_.run(model, observation, frames_.data(), memory.recurrent.data())) {
            return detail::failure({"the observation is so large that group ", group().name, "'s network overflowed"});
        }
        const float* outputs = network_.result(model, model.actorNode);
        const bool learnedSpread = model.logStdNode != detail::kNoNode;
        const float* logStds =
            learnedSpread ? network_.result(model, model.logStdNode) : outputs + model.continuousCount;
        detail::chooseAction(model, outputs, logStds, mask, noise_, random_, action_.data());

        memory.frames.swap(frames_);
        if (model.memorySize > 0)
            detail::copyFloats(memory.recurrent.data(), network_.result(model, model.memoryNode), model.memorySize);
        if (model.repeat > 1) {
            memory.action = action_;
            memory.repeatsLeft = model.repeat - 1;
        }
        return {};
    }

    Policy policy_;
    const detail::Model* model_ = nullptr;
    double noise_ = 0;
    detail::Random random_ = detail::Random::unseeded();
    detail::Network network_;
    detail::ImagePreparer images_;
    std::vector<uint8_t> frames_;  // a copy of an agent's, which replaces them once the decision is made
    std::vector<float> action_;
};

}  // namespace Surefoot
