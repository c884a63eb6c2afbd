// Turns places, rotations, rays and splines into observations, as an agent sees them, and actions back. MIT licence.
// A pose and its rotation are as in surefoot.h, so these hold for any handedness and any up axis. Angles are in
// degrees.
#pragma once

#include <array>
#include <cmath>

#include "../surefoot.h"
#include "basics.hpp"

namespace Surefoot {

using Vec3 = surefoot_vec3;
using Quat = surefoot_quat;
using Pose = surefoot_pose;

namespace detail {

inline double radians(double degrees) { return degrees * kPi / 180; }

inline double dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

inline Vec3 scaled(Vec3 v, double factor) { return {v.x * factor, v.y * factor, v.z * factor}; }

inline Vec3 unit(Vec3 v) {
    const double length = std::sqrt(dot(v, v));
    return scaled(v, length > 0 ? 1 / length : 0);
}

// The rotation b, and then a.
inline Quat composed(Quat a, Quat b) {
    return {a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y, a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
            a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w, a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

inline Quat about(Vec3 axis, double degrees) {
    const Vec3 v = scaled(unit(axis), std::sin(radians(degrees) / 2));
    return {v.x, v.y, v.z, std::cos(radians(degrees) / 2)};
}

inline Vec3 rotated(Quat rotation, Vec3 v) {
    const float values[] = {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
    return surefoot_world_vector({{0, 0, 0}, rotation}, values);
}

}  // namespace detail

// ---- Observations ----

// Where a point of the world is.
inline std::array<float, 3> localPosition(Pose agent, Vec3 point) {
    std::array<float, 3> values;
    surefoot_local_position(values.data(), agent, point);
    return values;
}

// Which way a vector of the world points, at length 1.
inline std::array<float, 3> localDirection(Pose agent, Vec3 vector) {
    std::array<float, 3> values;
    surefoot_local_direction(values.data(), agent, vector);
    return values;
}

// A velocity, or an angular velocity, along the agent's axes.
inline std::array<float, 3> localVelocity(Pose agent, Vec3 velocity) {
    std::array<float, 3> values;
    surefoot_local_velocity(values.data(), agent, velocity);
    return values;
}

// Which way a rotation's X and Y axes point. Unlike angles or a quaternion, these never jump as it turns.
inline std::array<float, 6> localRotation(Pose agent, Quat rotation) {
    std::array<float, 6> values;
    surefoot_local_direction(values.data(), agent, detail::rotated(rotation, {1, 0, 0}));
    surefoot_local_direction(values.data() + 3, agent, detail::rotated(rotation, {0, 1, 0}));
    return values;
}

// The sine and the cosine of an angle less another, so that 359 degrees is near to 1.
inline std::array<float, 2> angle(double degrees, double relativeTo = 0) {
    const double difference = detail::radians(degrees - relativeTo);
    return {static_cast<float>(std::sin(difference)), static_cast<float>(std::cos(difference))};
}

// ---- Rays ----

struct RayFan {
    int count = 5;
    double spread = 90;  // from the first ray to the last. At 360 or more, they are spaced evenly around the agent
    double length = 1000;
    double pitch = 0;                          // towards up
    Vec3 forward = {1, 0, 0}, up = {0, 0, 1};  // the agent's own axes, which are Unreal's unless you change them
};

// Where each ray ends, in the world. All begin at the agent. In Unreal they run from its left to its right.
inline std::vector<Vec3> rayEnds(Pose agent, const RayFan& fan) {
    const double gap =
        fan.spread >= 360 ? 360.0 / detail::greater(fan.count, 1) : fan.spread / detail::greater(fan.count - 1, 1);
    const Vec3 level = detail::scaled(detail::unit(fan.forward), std::cos(detail::radians(fan.pitch)));
    const Vec3 rise = detail::scaled(detail::unit(fan.up), std::sin(detail::radians(fan.pitch)));
    const Vec3 middle = {level.x + rise.x, level.y + rise.y, level.z + rise.z};
    const double middleRay =
        fan.spread >= 360 ? fan.count / 2 : (fan.count - 1) / 2.0;  // in a circle, one points ahead
    std::vector<Vec3> ends;
    for (int i = 0; i < fan.count; i++) {
        const Quat turn = detail::composed(agent.rotation, detail::about(fan.up, (i - middleRay) * gap));
        const Vec3 ray = detail::scaled(detail::rotated(turn, middle), fan.length);
        ends.push_back({agent.position.x + ray.x, agent.position.y + ray.y, agent.position.z + ray.z});
    }
    return ends;
}

// What a ray sees, given how far along it a hit was, from 0 to 1. It is 1 at the agent, and falls to 0, as for no hit.
inline float nearness(bool hit, double fraction) {
    return hit ? static_cast<float>(1 - detail::clamped(fraction, 0.0, 1.0)) : 0.0f;
}

// ---- Splines. A place on one is its distance from the start. ----

struct Track {
    double length = 0;
    bool closed = false;

    // A distance past an end goes round a closed track, and stops at the end of an open one.
    double place(double distance) const {
        if (length <= 0) return 0;
        return closed ? distance - length * std::floor(distance / length) : detail::clamped(distance, 0.0, length);
    }

    // The places of some points ahead, the first of which is the place itself.
    std::vector<double> placesAhead(double distance, int count, double spacing) const {
        std::vector<double> places;
        for (int i = 0; i < count; i++) places.push_back(place(distance + i * spacing));
        return places;
    }

    // How far along a place is, as an angle: a whole turn for a closed track, and half a turn for an open one.
    std::array<float, 2> proportion(double distance) const {
        return angle(length > 0 ? place(distance) / length * (closed ? 360 : 180) : 0);
    }

    // The distance gained between two places, for a reward. Across the start of a closed track it takes the short way.
    double progress(double from, double to) const {
        return closed ? place(to - from + length / 2) - length / 2 : place(to) - place(from);
    }
};

// The part of a velocity that is along a direction, such as a track's.
inline double speedAlong(Vec3 velocity, Vec3 direction) { return detail::dot(velocity, detail::unit(direction)); }

// ---- Actions. Values that are missing count as 0, as they are before an agent's first action. ----

// Three values along the agent's axes, as a vector of the world.
inline Vec3 worldVector(Pose agent, Span<float> values) {
    float local[3] = {};
    for (size_t i = 0; i < 3 && i < values.size(); i++) local[i] = values[i];
    return surefoot_world_vector(agent, local);
}

// The agent's rotation after it turns by three values: a vector on its own axes, whose length is the angle about it.
inline Quat worldRotation(Pose agent, Span<float> values) {
    const Vec3 turn = worldVector(agent, values);
    return detail::composed(detail::about(turn, std::sqrt(detail::dot(turn, turn))), agent.rotation);
}

}  // namespace Surefoot
