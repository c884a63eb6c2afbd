"""Worlds of each shape, which pay their parameter `pay` and check the types of the others."""

import copy
import pickle

import gymnasium as gym
import numpy as np
from gymnasium import spaces

SEEN, DONE = spaces.Box(0, 1, (1,)), spaces.Discrete(2)
OBS = np.zeros(1, np.float32)


def read(options):
    got = [options["whole"], options.get("real"), options["text"], options["flag"]]
    assert [type(value) for value in got] == [int, float, str, bool] and got[2] == 'é"', got
    return options["pay"]


class One(gym.Env):
    observation_space, action_space = SEEN, DONE

    def __init__(self, copier=""):
        self.copier = copier

    def reset(self, *, seed=None, options=None):
        if self.copier:
            options = {**copy.deepcopy(pickle.loads(pickle.dumps(options)))} if self.copier == "deep" else {**options}
        self.pay = read(options)
        return OBS, {}

    def step(self, action):
        return OBS, float(self.pay), True, False, {}


class Old(One):
    def reset(self):
        return OBS


class Plain:
    """Only its first reset shows that it has many agents."""

    observation_space, action_space = SEEN, DONE

    def reset(self, *, seed=None, options=None):
        self.pay = read(options)
        return {"a": OBS, "b": OBS}, {}

    def step(self, actions):
        return dict.fromkeys(actions, OBS), dict.fromkeys(actions, self.pay), {"__all__": True}, {}, {}


class Parallel:
    possible_agents = ("a", "b")

    def observation_space(self, agent):
        return SEEN

    def action_space(self, agent):
        return DONE

    def reset(self, seed=None, options=None):
        self.pay, self.agents = read(options), list(self.possible_agents)
        return dict.fromkeys(self.agents, OBS), {}

    def step(self, actions):
        self.agents = []
        return tuple(dict.fromkeys(actions, value) for value in (OBS, self.pay, True, False, {}))


def vector(mode):
    return gym.vector.SyncVectorEnv([One] * 2, autoreset_mode=gym.vector.AutoresetMode(mode))
