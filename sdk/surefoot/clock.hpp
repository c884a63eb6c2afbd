// Says when decisions are due in a game whose frames vary in length, and keeps fixed frames to real time.
#pragma once

#include <chrono>
#include <thread>

#include "basics.hpp"

namespace Surefoot {

// All its times are seconds of game time.
class DecisionClock {
public:
    // Notes a decision that was not on the clock, such as an episode's first.
    void restart(double now) {
        lastDecision_ = now;
        lastFrame_ = now;
    }

    // Call it once before each frame. A decision falls on the frame nearest to its time, and the difference is
    // carried over, so the mean interval is exact. Decisions that a long frame has missed are not made up for.
    bool due(double now, double interval) {
        const double frame = now - lastFrame_;
        if (frame < 0) restart(now);
        if (frame <= 0) return false;
        lastFrame_ = now;
        longFrames_ = frame > 1.5 * interval ? longFrames_ + 1 : 0;
        if (now + frame / 2 < lastDecision_ + interval) return false;
        const bool missed = now - lastDecision_ >= 2 * interval;
        lastDecision_ = missed ? now : detail::lesser(lastDecision_ + interval, now + interval / 2);
        return true;
    }

    // Whether frames have long been too slow for the interval to be kept.
    bool fallsBehind() const { return longFrames_ >= 30; }

private:
    double lastDecision_ = 0, lastFrame_ = 0;
    uint64_t longFrames_ = 0;
};

namespace detail {

// A frame that is late is not made up for.
class FrameLimiter {
public:
    void wait(double frameSeconds) {
        using Clock = std::chrono::steady_clock;
        const auto frame = std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(frameSeconds));
        last_ = greater(last_ + frame, Clock::now());
        std::this_thread::sleep_until(last_);
    }

private:
    std::chrono::steady_clock::time_point last_;
};

}  // namespace detail
}  // namespace Surefoot
