// A whole game on Surefoot's C++ session: dogs learn to fetch balls. The same program trains and ships.
//
//     c++ -std=c++17 -O2 -Isdk examples/chase/chase.cpp -o chase
//     surefoot train exec:./chase --steps 3e5 --out runs/dog
//     ./chase runs/dog/policy.safetensors
#define SUREFOOT_IMPLEMENTATION  // in only one source file
#include "surefoot.h"

#include <cmath>
#include <fstream>
#include <random>
#include <sstream>

#include "surefoot/session.hpp"

constexpr double kFrame = 1.0 / 60;

struct Dog {
    int number = -1;
    float x = 0, y = 0, speedX = 0, speedY = 0, ballX = 0, ballY = 0;
    float gained = 0;  // since the last report

    float distance() const { return std::hypot(ballX - x, ballY - y); }
};

class Park : public Surefoot::Game {
public:
    Surefoot::Session session;
    int fetched = 0;

    void onReset(uint64_t seed) override {
        random_.seed(seed);
        decisions_ = 0;
        dogs_.assign(20, Dog());
        for (size_t i = 0; i < dogs_.size(); i++) {
            dogs_[i].number = session.join("dog_" + std::to_string(i));
            throwBall(dogs_[i]);
        }
    }

    void onReport() override {
        for (Dog& dog : dogs_) {
            session.reward(dog.number, static_cast<double>(dog.gained));
            dog.gained = 0;
            session.ask(dog.number, {dog.ballX - dog.x, dog.ballY - dog.y});
        }
        if (decisions_++ == 100) session.over(SUREFOOT_TRUNCATED);
    }

    void onAct() override {
        for (Dog& dog : dogs_) {
            const Surefoot::Span<float> run = session.action(dog.number, "run");
            dog.speedX = run[0];
            dog.speedY = run[1];
        }
    }

    void simulate(float seconds) {
        for (Dog& dog : dogs_) {
            const float before = dog.distance();
            dog.x += dog.speedX * seconds;
            dog.y += dog.speedY * seconds;
            dog.gained += before - dog.distance();
            if (dog.distance() < 1) {
                fetched++;
                dog.gained += 2;
                throwBall(dog);
            }
        }
    }

private:
    void throwBall(Dog& dog) {
        const float heading = std::uniform_real_distribution<float>(0, 6.2832f)(random_);
        dog.ballX = dog.x + 10 * std::cos(heading);
        dog.ballY = dog.y + 10 * std::sin(heading);
    }

    std::mt19937_64 random_;
    std::vector<Dog> dogs_;
    int decisions_ = 0;
};

static Surefoot::Error loadPolicy(const char* path, Surefoot::Policy& policy) {
    std::ostringstream contents;
    if (!(contents << std::ifstream(path, std::ios::binary).rdbuf())) return {"it is not a file that can be read"};
    const std::string bytes = contents.str();
    return policy.load(bytes.data(), bytes.size());
}

int main(int argc, char** argv) {
    Surefoot::Settings settings;
    settings.name = "chase";
    settings.groups = {{"default", {Surefoot::floats("ball", 2)}, {Surefoot::continuous("run", -5, 5, 2)}}};
    settings.ticksPerSecond = 1 / kFrame;
    settings.ticksPerDecision = 6;
    settings.shipping = argc > 1;

    Park park;
    park.session.start(settings);
    if (settings.shipping) {
        Surefoot::Policy policy;
        if (const Surefoot::Error error = loadPolicy(argv[1], policy)) {
            std::fprintf(stderr, "%s: %s\n", argv[1], error.message.c_str());
            return 1;
        }
        park.session.setPolicy(policy);
    } else if (!surefoot_launched(park.session.link())) {
        std::fprintf(stderr, "Give it a policy.safetensors to play, or train it with: surefoot train exec:%s\n",
                     argv[0]);
        return 2;
    }

    for (double now = 0; !settings.shipping || now < 60;) {
        const Surefoot::Tick next = park.session.tick(park, now);
        if (next == Surefoot::Tick::Quit) return 0;
        if (next == Surefoot::Tick::Hold) continue;
        park.simulate(static_cast<float>(kFrame));
        now += kFrame;
    }
    std::printf("The dogs fetched %d balls in a minute.\n", park.fetched);
}
