"""Two agents in the shape of RLlib's MultiAgentEnv. It needs Gymnasium, but not Ray.

    surefoot train examples/rllib_duet.py:Duet --algo a2c --steps 100000

The lead reads a note from the score and plays one. The second cannot see the score: it hears the
lead, and must play a third above the written note. Both earn 1 for each bar in which both are
right, so a perfect piece scores 16. Their spaces differ, so each gets a policy of its own.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces

NOTES, THIRD = 5, 2


class Duet:
    possible_agents = ["lead", "second"]
    observation_spaces = {"lead": spaces.Discrete(NOTES), "second": spaces.Box(0, 1, (NOTES,))}
    action_spaces = {"lead": spaces.Discrete(NOTES), "second": spaces.Discrete(NOTES)}

    def __init__(self, config: dict[str, Any]) -> None:
        self.bars = config.get("bars", 16)  # --set env.bars=32

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        self.score = np.random.default_rng(seed).integers(NOTES, size=self.bars).tolist()
        self.bar = self.played = 0
        return {"lead": self.score[0]}, {}

    def step(self, actions: dict[str, int]) -> tuple[dict[str, Any], ...]:
        # Whoever gets an observation acts next. A reward may go to an agent that is waiting.
        if "lead" in actions:
            self.played = actions["lead"]
            return {"second": np.eye(NOTES, dtype=np.float32)[self.played]}, {}, {}, {}, {}
        written = self.score[self.bar]
        harmony = float(self.played == written and actions["second"] == (written + THIRD) % NOTES)
        self.bar += 1
        over = self.bar == self.bars
        obs = {} if over else {"lead": self.score[self.bar]}
        return obs, {"lead": harmony, "second": harmony}, {"__all__": over}, {}, {}
