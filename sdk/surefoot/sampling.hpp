// Turns a network's outputs into an action in the world's units.
#pragma once

#include <atomic>
#include <chrono>
#include <cmath>

#include "model.hpp"

namespace Surefoot::detail {

// SplitMix64.
class Random {
public:
    explicit Random(uint64_t seed) : state_(seed) {}

    // No two of these draw alike, in one run of a game or in two.
    static Random unseeded() {
        static std::atomic<uint64_t> made{0};
        const uint64_t now = static_cast<uint64_t>(std::chrono::system_clock::now().time_since_epoch().count());
        return Random(Random(now).next() + Random(made.fetch_add(1)).next());
    }

    uint64_t next() {
        state_ += 0x9e3779b97f4a7c15u;
        uint64_t z = (state_ ^ state_ >> 30) * 0xbf58476d1ce4e5b9u;
        z = (z ^ z >> 27) * 0x94d049bb133111ebu;
        return z ^ z >> 31;
    }

    // It is never 0 or 1.
    double uniform() { return (static_cast<double>(next() >> 24) + 0.5) / 1099511627776.0; }

    double normal() {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        return radius * std::cos(2 * kPi * uniform());
    }

    double gumbel() { return -std::log(-std::log(uniform())); }

private:
    uint64_t state_;
};

// Gumbel noise on the scores draws from their softmax. A random choice has random scores.
inline size_t chooseOption(const Model& model, const float* scores, const uint8_t* legal, size_t options, double noise,
                           Random& random) {
    const bool draws = model.output == Output::Logits && noise > 0;
    const bool explores = model.output == Output::Values && noise > 0 && random.uniform() < noise;
    size_t best = options;
    double highest = 0;
    for (size_t i = 0; i < options; i++) {
        if (legal && !legal[i]) continue;
        double score = explores ? random.uniform() : static_cast<double>(scores[i]);
        if (draws) score += noise * random.gumbel();
        if (best == options || score > highest) {
            best = i;
            highest = score;
        }
    }
    return best;
}

// It gives a value from -1 to 1.
inline float chooseReal(const Model& model, float mean, float logStd, double noise, Random& random) {
    const bool squashed = model.output == Output::Squashed;
    double value = static_cast<double>(mean);
    if (noise > 0) {
        const float spread = std::exp(lesser(logStd, 80.0f));
        const float held = squashed ? clamped(spread, model.leastSpread, model.greatestSpread) : spread;
        value += noise * static_cast<double>(held) * random.normal();
    }
    return static_cast<float>(squashed ? std::tanh(value) : clamped(value, -1.0, 1.0));
}

// The mask must have been checked. If it is null, everything is legal.
inline void chooseAction(const Model& model, const float* outputs, const float* logStds, const uint8_t* legal,
                         double noise, Random& random, float* action) {
    size_t option = 0, real = 0;
    for (const Part& head : model.group.action) {
        for (size_t i = 0, count = head.count(); i < count; i++, action++) {
            const float low = head.lowAt(i), high = head.highAt(i);
            if (head.kind == Kind::Continuous) {
                const float unit = chooseReal(model, outputs[model.maskSize + real], logStds[real], noise, random);
                *action = clamped(low / 2 + high / 2 + (high / 2 - low / 2) * unit, low, high);
                real++;
            } else {
                const uint8_t* allowed = legal ? legal + option : nullptr;
                *action = low + static_cast<float>(
                                    chooseOption(model, outputs + option, allowed, head.optionsAt(i), noise, random));
                option += head.optionsAt(i);
            }
        }
    }
}

// Whether a mask that has been checked allows each choice of an action.
inline bool allows(const Group& group, const uint8_t* legal, const float* action) {
    for (const Part& head : group.action) {
        for (size_t i = 0; head.kind != Kind::Continuous && i < head.count(); i++) {
            if (!isWholeWithin(action[i], head.lowAt(i), head.highAt(i))) return false;
            if (!legal) continue;
            if (!legal[static_cast<size_t>(action[i] - head.lowAt(i))]) return false;
            legal += head.optionsAt(i);
        }
        action += head.count();
    }
    return true;
}

}  // namespace Surefoot::detail
