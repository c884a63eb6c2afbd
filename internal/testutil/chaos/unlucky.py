"""The soak's world. It pays for the key that fits its lamp, under a rule that the soak keeps changing."""

from __future__ import annotations

import ctypes
import math
import os
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

KEYS, LENGTH = 3, 10


class Unlucky(gym.Env[Any, Any]):
    """nan, error and hang are the mean number of lives between two such faults."""

    observation_space = gym.spaces.Box(0, 1, (KEYS,))
    action_space = gym.spaces.Discrete(KEYS)

    def __init__(self, folder: str, pause: float, nan: int, error: int, hang: int) -> None:
        self.folder, self.pause = Path(folder), pause
        self.chances = {
            "obs.nonfinite": 0.5 / nan,
            "reward.nonfinite": 0.5 / nan,
            "env.error": 1 / error,
            "env.hang": 1 / hang,
        }

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.rule, self.age = (self.folder / "era").stat().st_size, 0
        self.fault = next((code for code, chance in self.chances.items() if self.np_random.random() < chance), None)
        self.fault_at = self.np_random.integers(1, LENGTH)
        return self.light(), {}

    def light(self) -> Any:
        self.lamp = self.np_random.integers(KEYS)
        return np.eye(KEYS, dtype=np.float32)[self.lamp]

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        time.sleep(self.pause)
        self.age += 1
        reward, obs = float(action == (self.lamp + self.rule) % KEYS), self.light()
        if self.fault and self.age == self.fault_at:
            with open(self.folder / "injected", "a") as log:
                print(self.fault, file=log)
            if self.fault == "obs.nonfinite":
                obs[self.lamp] = math.nan
            elif self.fault == "reward.nonfinite":
                reward = math.nan
            elif self.fault == "env.error":
                raise RuntimeError("an injected error")
            elif os.name == "posix" and self.np_random.random() < 0.5:
                while True:
                    ctypes.PyDLL(None).sleep(3600)  # in native code, with the interpreter's lock held
            else:
                time.sleep(3600)
        return obs, reward, self.age == LENGTH, False, {}
