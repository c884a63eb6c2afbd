"""Worlds whose lamp is told by a number too large for a float32."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from single import Cue

EPOCH = 1_700_000_000


class Stamped(Cue):
    observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float64)

    def __init__(self, offset=0):
        super().__init__()
        self.offset = offset

    def look(self):
        super().look()
        return np.array([0.1 * self.t, EPOCH + self.lit - self.offset], np.float64)


class InDict(Cue):
    observation_space = spaces.Dict({"lamp": spaces.Discrete(3), "time": spaces.Box(0, 2**40, (1,), np.int64)})

    def look(self):
        super().look()
        return {"lamp": self.lit, "time": [EPOCH + self.t]}


def vector():
    return gym.vector.SyncVectorEnv([Stamped] * 3)
