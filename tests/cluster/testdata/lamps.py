import time

import gymnasium as gym
import numpy as np
from rules import prize


class Lamps(gym.Env):
    observation_space, action_space = gym.spaces.Box(0, 1, (3,)), gym.spaces.Discrete(3)

    def __init__(self, delay=0.0, fails=False):
        self.delay, self.fails = delay, fails

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.age, self.doomed = 0, self.fails and seed % 150 == 0
        return self.light(), {}

    def light(self):
        self.lit = self.np_random.integers(3)
        return np.eye(3, dtype=np.float32)[self.lit]

    def step(self, action):
        time.sleep(self.delay)
        self.age += 1
        if self.doomed and self.age == 4:
            raise RuntimeError("the fuse blew")
        reward = prize(action, self.lit)
        return self.light(), reward, self.age == 10, False, {}
