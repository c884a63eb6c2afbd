"""A world that imports random only to make a generator of its own."""

import random
import sys

import gymnasium as gym


class Own(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        self.rng, self.shared = random.Random(seed), sys.modules["random"].getstate()
        return self.rng.randrange(3), {}

    def step(self, action):
        assert sys.modules["random"].getstate() == self.shared, "the global generator was seeded again"
        return self.rng.randrange(3), 1.0, self.rng.random() < 0.2, False, {}
