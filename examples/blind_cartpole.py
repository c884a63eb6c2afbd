"""CartPole with its velocities hidden, which takes memory to balance.

surefoot train examples/blind_cartpole.py:make --steps 3e5 --set net.memory=32
"""

from __future__ import annotations

from typing import Any

import gymnasium as gym


def make() -> Any:
    world = gym.make("CartPole-v1")
    whole: Any = world.observation_space
    seen = gym.spaces.Box(whole.low[::2], whole.high[::2])
    return gym.wrappers.TransformObservation(world, lambda obs: obs[::2], seen)
