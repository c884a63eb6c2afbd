"""Worlds whose observations vary in size. All but the last two are one game in different dress."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

GUEST = spaces.Dict(colour=spaces.Discrete(3), flag=spaces.Box(0, 1, (1,)))


class Party(gym.Env):
    """Name the colour of the flagged guest, or 0 if there is nobody. Chance scores 1/3."""

    observation_space = spaces.Dict(guests=spaces.Sequence(GUEST), noise=spaces.Box(0, 1, (1,)))
    action_space = spaces.Discrete(3)

    def __init__(self, most=4):
        self.most = most

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        count = self.np_random.integers(self.most + 1)
        colours, flags = self.np_random.integers(3, size=count), self.np_random.permutation(count) == 0
        self.answer = colours[flags].sum()
        self.obs = {"guests": self.dress(colours, flags[:, None].astype(np.float32)), "noise": np.ones(1, np.float32)}
        return self.obs, {}

    def dress(self, colours, flags):
        return tuple({"colour": colour, "flag": flag} for colour, flag in zip(colours, flags))

    def step(self, action):
        return self.obs, float(action == self.answer), True, False, {}


class Stacked(Party):
    observation_space = spaces.Dict(guests=spaces.Sequence(GUEST, stack=True), noise=spaces.Box(0, 1, (1,)))

    def dress(self, colours, flags):
        return {"colour": colours, "flag": flags}


def vector():
    return gym.vector.SyncVectorEnv([Party] * 3, autoreset_mode="SameStep")


def knows(obs, mask):
    return sum(guest["colour"] * int(guest["flag"][0]) for guest in obs["guests"])


class Either(Party):
    """The colour comes as a number or as lamps."""

    observation_space = spaces.OneOf([spaces.Discrete(3), spaces.Box(0, 1, (3,))])

    def reset(self, seed=None, options=None):
        gym.Env.reset(self, seed=seed)
        self.answer, case = self.np_random.integers(3), self.np_random.integers(2)
        self.obs = case, np.eye(3, dtype=np.float32)[2 - self.answer] if case else self.answer
        return self.obs, {}


class Nested(Party):
    observation_space = spaces.Sequence(spaces.Sequence(spaces.Discrete(2)))
