"""CartPole as a slow simulator, which leaves the processor free while it waits."""

from __future__ import annotations

import time
from typing import Any

import gymnasium as gym


def make(delay: float = 0.005) -> Any:
    def wait(reward: Any) -> Any:
        time.sleep(delay)
        return reward

    return gym.wrappers.TransformReward(gym.make("CartPole-v1"), wait)
