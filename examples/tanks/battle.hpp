// The game itself, which knows nothing of training: two teams of tanks fight to push a cart. Its rules are those
// of the built-in world tanks, to the last unit, so a policy from either plays in the other.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

// Lengths are in the field's own units, and times in steps. The field's centre is 0, 0, and the rail runs along x.
constexpr int kMatchSteps = 600;
constexpr double kStepSeconds = 0.2;
constexpr int64_t kHalfLength = 1400, kHalfWidth = 600, kGoalLine = 600, kSpawnDistance = 800, kSpawnWidth = 400;
constexpr int64_t kCartReach = 250, kCartSpeed = 2, kTankWidth = 80;
constexpr int kFullHealth = 9, kShieldedDamage = 1, kOpenDamage = 3, kReloadSteps = 4;
constexpr int64_t kUnit = 1000;  // the length of a direction

struct Vector {
    int64_t x = 0, y = 0;

    Vector operator+(Vector v) const { return {x + v.x, y + v.y}; }
    Vector operator-(Vector v) const { return {x - v.x, y - v.y}; }
    Vector operator*(int64_t k) const { return {k * x, k * y}; }
    int64_t dot(Vector v) const { return x * v.x + y * v.y; }
    int64_t squared() const { return dot(*this); }
    bool within(int64_t radius) const { return squared() <= radius * radius; }
    double length() const { return std::sqrt(double(squared())); }

    // The same way at the length kUnit, for a vector that is not zero.
    Vector direction() const {
        const int64_t size = int64_t((*this * kUnit).length());
        return {x * kUnit * kUnit / size, y * kUnit * kUnit / size};
    }

    // Turned as far as a direction is from the x axis.
    Vector turned(Vector by) const { return {(x * by.x - y * by.y) / kUnit, (x * by.y + y * by.x) / kUnit}; }
};

// Along a tank's own axes: stay, forward, and so on anticlockwise.
constexpr Vector kDrives[] = {{0, 0}, {40, 0}, {28, 28}, {0, 40}, {-28, 28}, {-40, 0}, {-28, -28}, {0, -40}, {28, -28}};

// The sign of x in which a team pushes. Multiplying by it turns the field to that team's view, or back.
constexpr int64_t ahead(int team) { return 1 - 2 * team; }

struct Tank {
    int team = 0;
    Vector position;
    Vector heading;  // the direction of its last shot
    int health = 0;
    int reload = 0;  // steps until it can fire
    int wait = 0;    // steps until it comes back, if it has no health

    // Its orders for the next step.
    Vector drive;  // on the field
    Tank* target = nullptr;

    bool alive() const { return health > 0; }

    // A vector along the tank's own axes: forward, and to its left.
    Vector local(Vector v) const { return v.turned({heading.x, -heading.y}); }

    // The shield covers 30 degrees to each side of the heading.
    int damageFrom(Vector place) const {
        const Vector way = place - position;
        const int64_t along = way.dot(heading);
        return along > 0 && 4 * along * along >= 3 * way.squared() * heading.squared() ? kShieldedDamage : kOpenDamage;
    }
};

// Whoever wants to know what happens in a battle.
class Witness {
public:
    virtual void spawned(const Tank& tank) = 0;
    virtual void hit(const Tank& shooter, const Tank& target, int damage) = 0;
    virtual void destroyed(const Tank& tank) = 0;
    virtual void pushed(int64_t distance) = 0;

protected:
    ~Witness() = default;
};

struct Rules {
    int teamSize = 3, respawnSteps = 15, gunRange = 450;
};

class Battle {
public:
    std::vector<Tank> tanks;  // the first team's, and then the second's
    int64_t cart = 0;         // along the rail
    int stepsLeft = 0;

    explicit Battle(Witness& witness) : witness_(witness) {}

    void seed(uint64_t seed) { dice_ = seed; }

    void begin(Rules rules) {
        rules_ = rules;
        cart = 0;
        stepsLeft = kMatchSteps;
        tanks.resize(size_t(2 * rules.teamSize));
        for (size_t i = 0; i < tanks.size(); i++) spawn(tanks[i], int(i) / rules.teamSize);
    }

    // All fire at once, from where they stood when they got their orders. Then those that are left drive, all at once.
    void step() {
        stepsLeft--;
        fire();
        drive();
        push();
        if (!over()) respawn();
    }

    bool over() const { return stepsLeft == 0 || cart == kGoalLine || cart == -kGoalLine; }

    bool canHit(const Tank& shooter, const Tank& target) const {
        return shooter.reload == 0 && (target.position - shooter.position).within(rules_.gunRange);
    }

    int pushers(int team) const {
        return int(std::count_if(tanks.begin(), tanks.end(), [&](const Tank& tank) {
            return tank.team == team && tank.alive() && (tank.position - Vector{cart, 0}).within(kCartReach);
        }));
    }

    // A team's other living tanks, nearest first.
    std::vector<Tank*> nearest(const Tank& to, int team) {
        std::vector<Tank*> found;
        const auto nearer = [&](const Tank* a, const Tank* b) {
            return (a->position - to.position).squared() < (b->position - to.position).squared();
        };
        for (Tank& tank : tanks) {
            if (tank.team != team || !tank.alive() || &tank == &to) continue;
            found.insert(std::upper_bound(found.begin(), found.end(), &tank, nearer), &tank);
        }
        return found;
    }

private:
    // SplitMix64.
    int64_t between(int64_t low, int64_t high) {
        uint64_t z = dice_ += 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        return low + int64_t((z ^ z >> 31) % uint64_t(high - low + 1));
    }

    void spawn(Tank& tank, int team) {
        tank = Tank();
        tank.team = team;
        tank.position = Vector{ahead(team) * cart - kSpawnDistance, between(-kSpawnWidth, kSpawnWidth)} * ahead(team);
        tank.heading = {kUnit * ahead(team), 0};
        tank.health = kFullHealth;
        witness_.spawned(tank);
    }

    void fire() {
        std::vector<int> damage(tanks.size());
        for (const Tank& tank : tanks) {
            if (!tank.alive() || !tank.target) continue;
            const int cost = tank.target->damageFrom(tank.position);
            damage[size_t(tank.target - tanks.data())] += cost;
            witness_.hit(tank, *tank.target, cost);
        }
        for (size_t i = 0; i < tanks.size(); i++) {
            Tank& tank = tanks[i];
            if (!tank.alive()) continue;
            if (tank.target) {
                const Vector way = tank.target->position - tank.position;
                if (way.squared() > 0) tank.heading = way.direction();
                tank.reload = kReloadSteps;
            }
            tank.reload = std::max(tank.reload - 1, 0);
            tank.health = std::max(tank.health - damage[i], 0);
            if (!tank.alive()) {
                tank.wait = rules_.respawnSteps;
                witness_.destroyed(tank);
            }
        }
    }

    // A tank stays where it is if another is in its way.
    void drive() {
        const std::vector<Tank> before = tanks;
        for (Tank& tank : tanks) {
            Vector next = tank.position + tank.drive;
            next = {std::clamp(next.x, -kHalfLength, kHalfLength), std::clamp(next.y, -kHalfWidth, kHalfWidth)};
            const auto blocks = [&](const Tank& other) {
                const Vector gap = other.position - next;
                return other.alive() && gap.within(kTankWidth) && gap.squared() < (other.position - tank.position).squared();
            };
            if (tank.alive() && std::none_of(before.begin(), before.end(), blocks)) tank.position = next;
        }
    }

    void push() {
        const int64_t from = cart;
        cart = std::clamp(cart + kCartSpeed * (pushers(0) - pushers(1)), -kGoalLine, kGoalLine);
        witness_.pushed(cart - from);
    }

    void respawn() {
        for (Tank& tank : tanks) {
            if (tank.wait > 0) {
                tank.wait--;
            } else if (!tank.alive()) {
                spawn(tank, tank.team);
            }
        }
    }

    Witness& witness_;
    Rules rules_;
    uint64_t dice_ = 0;
};
