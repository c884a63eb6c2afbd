"""A world whose chance comes from its spaces' own generators."""

import gymnasium as gym


class Sampled(gym.Env):
    observation_space, action_space = gym.spaces.Box(0, 1, (2,)), gym.spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        return self.observation_space.sample(), {}

    def step(self, action):
        hit = action == self.action_space.sample()
        return self.observation_space.sample(), float(hit), hit, False, {}
