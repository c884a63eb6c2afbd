// What a tank sees, what its action means, and what the critic is shown of the whole battle.
#pragma once

#include <array>
#include <initializer_list>
#include <iterator>

#include "battle.hpp"

constexpr size_t kMatesSeen = 2, kEnemiesSeen = 3;
constexpr int kMateSize = 4, kEnemySize = 8, kTankStateSize = 7;

// Numbers, end to end.
struct Values : std::vector<float> {
    void add(std::initializer_list<int64_t> numbers) {
        for (int64_t number : numbers) push_back(float(number));
    }
    void add(Vector v) { add({v.x, v.y}); }
    void addZeros(int count) { resize(size() + size_t(count)); }

    void addOffset(Vector v) {
        add(v);
        push_back(float(v.length()));
    }

    int count() const { return int(size()); }
};

struct Sight {
    Values values;
    // One for each drive, one for holding fire, and one for each enemy that is seen.
    std::array<uint8_t, std::size(kDrives) + 1 + kEnemiesSeen> legal{};
};

// A tank sees the field as its team does, pushing toward greater x, and all else along its own axes.
// So one policy can play both sides.
inline Sight observe(Battle& battle, const Tank& tank) {
    Sight sight;
    Values& v = sight.values;
    const int64_t turn = ahead(tank.team);
    v.add(tank.position * turn);
    v.add(tank.heading * turn);
    v.add({tank.health, tank.reload});
    v.addOffset(tank.local(Vector{battle.cart, 0} - tank.position));
    v.add({battle.cart * turn, battle.stepsLeft, battle.pushers(tank.team), battle.pushers(1 - tank.team)});

    const auto addOther = [&](const Tank& other) {
        v.addOffset(tank.local(other.position - tank.position));
        v.push_back(float(other.health));
    };
    const std::vector<Tank*> mates = battle.nearest(tank, tank.team), enemies = battle.nearest(tank, 1 - tank.team);
    for (size_t n = 0; n < kMatesSeen; n++) {
        if (n < mates.size()) {
            addOther(*mates[n]);
        } else {
            v.addZeros(kMateSize);
        }
    }
    std::fill_n(sight.legal.begin(), std::size(kDrives) + 1, uint8_t{1});
    for (size_t n = 0; n < kEnemiesSeen; n++) {
        if (n >= enemies.size()) {
            v.addZeros(kEnemySize);
            continue;
        }
        const Tank& enemy = *enemies[n];
        addOther(enemy);
        v.add(tank.local(enemy.heading));
        v.add({enemy.damageFrom(tank.position), tank.damageFrom(enemy.position)});
        sight.legal[std::size(kDrives) + 1 + n] = battle.canHit(tank, enemy);
    }
    v.push_back(float(tank.team));  // for the critic alone
    return sight;
}

// The action is a drive, and then 0 to hold fire or else an enemy's place in the observation, from 1.
inline void order(Battle& battle, Tank& tank, const float* action) {
    tank.drive = kDrives[size_t(action[0])].turned(tank.heading);
    const size_t choice = size_t(action[1]);
    const std::vector<Tank*> enemies = battle.nearest(tank, 1 - tank.team);
    const bool fires = choice >= 1 && choice <= enemies.size() && battle.canHit(tank, *enemies[choice - 1]);
    tank.target = fires ? enemies[choice - 1] : nullptr;
}

inline Values state(const Battle& battle) {
    Values v;
    v.add({battle.cart, battle.stepsLeft});
    for (const Tank& tank : battle.tanks) {
        if (tank.alive()) {
            v.add(tank.position);
            v.add(tank.heading);
            v.add({tank.health, tank.reload});
        } else {
            v.addZeros(kTankStateSize - 1);
        }
        v.push_back(float(tank.wait));
    }
    return v;
}
