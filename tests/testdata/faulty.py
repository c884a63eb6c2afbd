"""Worlds that go wrong, and ones that cannot be used at all."""

import os
import signal
import sys

import numpy as np
from gymnasium import spaces
from single import Cue


class Faulty(Cue):
    """World 1 goes wrong on step 3 of an episode that comes after the first update."""

    def __init__(self, config):
        super().__init__()
        self.fault, self.chosen, self.steps = config["fault"], config.worker_index == 2, 0

    def reset(self, seed=None, options=None):
        if self.chosen and self.steps == 150 and self.fault.startswith("reset"):
            return None if self.fault == "reset_none" else 1 / 0
        return super().reset(seed=seed)

    def step(self, action):
        obs, reward, terminated, truncated, info = super().step(action)
        self.steps += 1
        if not self.chosen or self.steps != 153:
            return obs, reward, terminated, truncated, info
        if self.fault == "raise":
            raise ValueError("the gearbox jammed")
        if self.fault == "sys_exit":
            sys.exit(4)
        if self.fault == "exit":
            print("my last words")
            os._exit(7)
        if self.fault.startswith("SIG"):
            os.kill(os.getpid(), getattr(signal, self.fault))
        return {
            "obs_nan": (np.array([0, np.nan, 0], np.float32), reward, False, False, {}),
            "obs_long": (np.zeros(4, np.float32), reward, False, False, {}),
            "obs_none": (None, reward, False, False, {}),
            "obs_text": ("abc", reward, False, False, {}),
            "reward_inf": (obs, -np.inf, False, False, {}),
            "reward_pair": (obs, [1.0, 2.0], False, False, {}),
            "reward_none": (obs, None, False, False, {}),
            "mask_empty": (obs, reward, False, False, {"action_mask": [0, 0, 0]}),
            "mask_short": (obs, reward, False, False, {"action_mask": [1, 0]}),
            "mask_bytes": (obs, reward, False, False, {"action_mask": np.array([1, 2, 0], np.int8)}),
            "mask_indices": (obs, reward, False, False, {"action_mask": [0, 1, 2]}),
            "three": (obs, reward, False),
            "swapped": (obs, False, 0.5, False, {}),
        }[self.fault]

    def close(self):
        if self.fault == "close":
            raise OSError("the door is stuck")


class BadMoves(Cue):
    def beyond(self):
        return [0, 3]

    def nothing(self):
        return []

    def word(self):
        return "left"


class Unmakeable(Cue):
    def __init__(self):
        raise RuntimeError("no licence")


class NeedsPackage(Cue):
    def __init__(self):
        super().__init__()
        import no_such_simulator  # noqa: F401


class Graph(Cue):
    observation_space = spaces.Dict(net=spaces.Graph(spaces.Discrete(2), None))


class Unbounded(Cue):
    action_space = spaces.Box(-np.inf, np.inf, (2,))


class Steered(Cue):
    action_space = spaces.Box(-1, 1, (2,))


class Uneven(Cue):
    def __init__(self, config):
        self.action_space = spaces.Discrete(1 + config.worker_index)


instance = Cue()


def number():
    return 3
