"""Worlds of each shape that report the same numbers in info."""

import gymnasium as gym
import numpy as np


def info(age):
    return {"age": age, "fuel": np.float32(2.5), "safe": age == 4, "name": "x", "huge": 10**400, "lost_fix": np.nan}


class One(gym.Env):
    observation_space = gym.spaces.Box(0, 9, (1,))
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.age = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.age += 1
        return np.full(1, self.age, np.float32), 1.0, self.age == 4, False, self.info()

    def info(self):
        return {**info(self.age), "engine": {"heat": 7, "deeper": {"x": 1}}}


class Flat(One):
    def info(self):
        return {key: value for key, value in info(self.age).items() if key != "huge"}


def vector():
    return gym.vector.SyncVectorEnv([Flat, Flat])


class Two:
    possible_agents = ["a"]

    def __init__(self):
        self.one = One()

    def observation_space(self, agent):
        return One.observation_space

    def action_space(self, agent):
        return One.action_space

    def reset(self, seed=None, options=None):
        return tuple({"a": part} for part in self.one.reset())

    def step(self, actions):
        return tuple({"a": part} for part in self.one.step(actions["a"]))
