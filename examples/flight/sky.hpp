// The game itself, which knows nothing of training: aircraft that fly to goals. Its rules are those
// of the built-in world flight, so a policy from either flies in the other.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <random>

#include "surefoot.h"

// Lengths are in world units, times in seconds and angles in radians. x is forward, y right and z up.
constexpr double kPi = 3.14159265358979323846;
constexpr double kTick = 0.1;
constexpr double kMapWidth = 30000, kMapHeight = 10000, kGoalRadius = 2000;
constexpr double kSlowest = 1000, kFastest = 4000, kTopTurn = 1, kTopClimb = 0.5, kSteepest = kPi / 4;
// In each tick, a rate or a velocity closes this share of its gap to what the controls ask for.
constexpr double kRateResponse = 0.3, kVelocityResponse = 0.15;
constexpr int kSpawnColumns = 10, kSpawnRows = 8;

using Observation = std::array<float, 13>;
using Controls = std::array<float, 3>;  // throttle, turn and climb, each from -1 to 1

class Dice {
public:
    explicit Dice(uint64_t seed) : source_(seed) {}
    double between(double low, double high) { return low + (high - low) * std::ldexp(double(source_() >> 11), -53); }

private:
    std::mt19937_64 source_;
};

class Aircraft {
public:
    Controls controls{};

    // Begins a life at any spawn point, in slow and level flight on any heading.
    explicit Aircraft(Dice& dice) {
        const double column = std::floor(dice.between(0, kSpawnColumns)), row = std::floor(dice.between(0, kSpawnRows));
        pose_.position = {(column + 0.5) * kMapWidth / kSpawnColumns, (row + 0.5) * kMapWidth / kSpawnRows, kMapHeight / 2};
        heading_ = dice.between(-kPi, kPi);
        orient();
        velocity_ = ahead(kSlowest);
        placeGoal(dice);
    }

    int age() const { return age_; }

    // Moves on by one tick, and says whether that reached the goal, which is then replaced.
    bool fly(Dice& dice) {
        turnRate_ += kRateResponse * (kTopTurn * double(controls[1]) - turnRate_);
        climbRate_ += kRateResponse * (kTopClimb * double(controls[2]) - climbRate_);
        heading_ += turnRate_ * kTick;
        if (std::abs(heading_) > kPi) heading_ -= std::copysign(2 * kPi, heading_);
        pitch_ = std::clamp(pitch_ + climbRate_ * kTick, -kSteepest, kSteepest);
        orient();
        const surefoot_vec3 wanted = ahead(kSlowest + (kFastest - kSlowest) * (double(controls[0]) + 1) / 2);
        slide(pose_.position.x, velocity_.x, wanted.x, kMapWidth);
        slide(pose_.position.y, velocity_.y, wanted.y, kMapWidth);
        slide(pose_.position.z, velocity_.z, wanted.z, kMapHeight);
        age_++;
        const bool arrived = goalDistance() <= kGoalRadius;
        if (arrived) placeGoal(dice);
        return arrived;
    }

    // Raw world units will do: the policy learns their scale.
    Observation observe() const {
        Observation seen{float(pose_.position.x), float(pose_.position.y), float(pose_.position.z)};
        float* next = surefoot_local_velocity(&seen[3], pose_, velocity_);
        next = surefoot_local_position(next, pose_, goal_);
        for (double value : {goalDistance(), pitch_, turnRate_, climbRate_}) *next++ = float(value);
        return seen;
    }

private:
    // An aircraft never rolls.
    void orient() {
        const double sinH = std::sin(heading_ / 2), cosH = std::cos(heading_ / 2), sinP = std::sin(pitch_ / 2), cosP = std::cos(pitch_ / 2);
        pose_.rotation = {sinH * sinP, -cosH * sinP, sinH * cosP, cosH * cosP};
    }

    surefoot_vec3 ahead(double speed) const {
        const float forward[3] = {float(speed), 0, 0};
        return surefoot_world_vector(pose_, forward);
    }

    // Moves along one axis, as far as the edge of the map.
    static void slide(double& place, double& speed, double wanted, double edge) {
        speed += kVelocityResponse * (wanted - speed);
        place += speed * kTick;
        if (place < 0 || place > edge) {
            place = std::clamp(place, 0.0, edge);
            speed = 0;
        }
    }

    double goalDistance() const {
        const double x = goal_.x - pose_.position.x, y = goal_.y - pose_.position.y, z = goal_.z - pose_.position.z;
        return std::sqrt(x * x + y * y + z * z);
    }

    // Chooses a goal that lies wholly within the map, and is not at hand.
    void placeGoal(Dice& dice) {
        const auto within = [&](double edge) { return dice.between(kGoalRadius, edge - kGoalRadius); };
        do {
            goal_ = {within(kMapWidth), within(kMapWidth), within(kMapHeight)};
        } while (goalDistance() < 2 * kGoalRadius);
    }

    surefoot_pose pose_{};
    surefoot_vec3 velocity_{}, goal_{};
    double heading_ = 0, pitch_ = 0, turnRate_ = 0, climbRate_ = 0;
    int age_ = 0;
};
