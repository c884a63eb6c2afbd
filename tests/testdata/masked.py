"""Worlds that raise an error at a forbidden action."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from single import Cue, Tensor


class Masked(Cue):
    """Two of six actions are legal, and the observation does not say which."""

    action_space = spaces.Discrete(6, start=1)

    def __init__(self, via="", ending="terminated"):
        super().__init__(ending)
        self.via = via
        if via == "observation":
            self.observation_space = spaces.Dict(action_mask=spaces.Box(0, 1, (6,)), obs=Cue.observation_space)

    def look(self):
        obs = super().look()
        self.allowed = self.np_random.permutation([True, True, False, False, False, False])
        return {"obs": obs, "action_mask": self.allowed.astype(np.float32)} if self.via == "observation" else obs

    def info(self):
        forms = {
            "info": self.allowed.astype(np.int8),
            "axes": self.allowed.reshape(2, 3),
            "tensor": Tensor(self.allowed),
        }
        return {"action_mask": forms[self.via]} if self.via in forms else {}

    def reset(self, seed=None, options=None):
        return super().reset(seed=seed)[0], self.info()

    def step(self, action):
        assert self.allowed[action - 1], "a forbidden action"
        return (*super().step(action % 3)[:4], self.info())

    def mask(self):
        return self.allowed.tolist()

    def moves(self):
        return {i + 1 for i in range(6) if self.allowed[i]}


class Method(Masked):
    def action_masks(self):
        return self.allowed


def wrapped():
    return gym.wrappers.TimeLimit(Method(), 100)


def mask_of(env):
    return env.allowed


class Heads(Cue):
    """Each head has one legal value, but for the second button."""

    def __init__(self, form):
        super().__init__()
        self.form = form
        self.action_space = spaces.Dict(
            a=spaces.MultiDiscrete([3, 4]), b=spaces.Box(-1, 1, (1,)), c=spaces.MultiBinary(2)
        )

    def action_masks(self):
        dials = np.arange(3) == self.lit, np.arange(4) == self.lit + 1
        if self.form == "nested":
            return {"a": dials, "b": None, "c": np.array([self.lit % 2, 2], np.int8)}
        return np.concatenate([*dials, [self.lit % 2 == 0, self.lit % 2 == 1, True, True]])

    def step(self, action):
        assert action["a"].tolist() == [self.lit, self.lit + 1] and action["c"][0] == self.lit % 2, action
        return super().step(action["c"][1])
