"""A goal world: push a puck to a spot on a table. A step pays 0 if the puck is there, and -1 if not.

Chance seldom gets it there, so it takes hindsight replay, which SAC uses by itself in such a world:

surefoot train examples/push_puck.py:PushPuck --algo sac --steps 3e4
"""

from __future__ import annotations

from typing import Any

import gymnasium as gym
import numpy as np

STEPS = 40
SPEED = 0.1  # of the hand, in a step
TOUCH = 0.2  # the distance between the centres of the hand and the puck when they touch
TOLERANCE = 0.1


def box(size: int, bound: float = np.inf) -> gym.spaces.Box:
    return gym.spaces.Box(-bound, bound, (size,), np.float32)


class PushPuck(gym.Env[Any, Any]):
    observation_space = gym.spaces.Dict(observation=box(4), achieved_goal=box(2), desired_goal=box(2))
    action_space = box(2, 1.0)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.steps = 0
        self.puck = self.np_random.uniform(-0.2, 0.2, 2)
        self.hand = self.puck + self.offset(0.25, 0.3)
        self.goal = self.puck + self.offset(0.2, 0.5)
        return self.observe(), {}

    def offset(self, least: float, most: float) -> np.ndarray:
        angle = self.np_random.uniform(0, 2 * np.pi)
        distance = self.np_random.uniform(least, most)
        return np.array([distance * np.cos(angle), distance * np.sin(angle)])

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.steps += 1
        self.hand = np.clip(self.hand + SPEED * action, -1, 1)
        gap = self.puck - self.hand
        distance = np.hypot(*gap)
        if distance < TOUCH:
            self.puck = self.hand + gap * TOUCH / distance
        reward = float(self.compute_reward(self.puck, self.goal, {}))
        is_last = self.steps == STEPS
        return self.observe(), reward, False, is_last, {"success": reward == 0} if is_last else {}

    def observe(self) -> dict[str, np.ndarray]:
        parts = {
            "observation": np.concatenate([self.hand, self.puck - self.hand]),
            "achieved_goal": self.puck,
            "desired_goal": self.goal,
        }
        return {name: part.astype(np.float32) for name, part in parts.items()}

    def compute_reward(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Any) -> Any:
        """It takes one pair of goals, or a batch of them."""
        return (np.linalg.norm(achieved_goal - desired_goal, axis=-1) < TOLERANCE) - 1.0
