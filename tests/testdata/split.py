"""A world that takes a seed, and whose chance is all in another file."""

import gymnasium as gym
import rules


class Split(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        return rules.roll(), {}

    def step(self, action):
        return rules.roll(), float(action == rules.roll()), rules.roll() == 0, False, {}
