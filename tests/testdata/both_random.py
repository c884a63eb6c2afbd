"""A world that has a generator of its own, and draws from the global one too."""

import random

import gymnasium as gym


class Both(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        self.rng = random.Random(seed)
        return self.rng.randrange(3), {}

    def step(self, action):
        return random.randrange(3), float(action), self.rng.random() < 0.2, False, {}
