"""A turn-based game whose episodes last two steps, so that resets and turns are nearly all that there is to it."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces

PLAYERS = "left", "right"
SIDES = 3


class Rally:
    """PettingZoo's AEC shape. Each player sees where the ball is, and scores by moving there."""

    def __init__(self) -> None:
        self.possible_agents = list(PLAYERS)

    def observation_space(self, agent: str) -> Any:
        ball, mask = spaces.Box(0, 1, (SIDES,), np.float32), spaces.Box(0, 1, (SIDES + 1,), np.int8)
        return spaces.Dict({"observation": ball, "action_mask": mask})

    def action_space(self, agent: str) -> Any:
        return spaces.Discrete(SIDES + 1)

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self.ball = np.random.default_rng(seed).integers(SIDES)
        self.agents = list(PLAYERS)
        self.agent_selection = PLAYERS[0]
        self.scores = dict.fromkeys(PLAYERS, 0.0)
        self.over = False

    def observe(self, agent: str) -> dict[str, Any]:
        ball = np.eye(SIDES, dtype=np.float32)[self.ball]
        return {"observation": ball, "action_mask": np.array([1] * SIDES + [0], np.int8)}

    def last(self) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        return self.observe(self.agent_selection), self.scores[self.agent_selection], self.over, False, {}

    def step(self, action: int | None) -> None:
        player = self.agent_selection
        if self.over:
            self.agents.remove(player)
        else:
            self.scores[player] = float(action == self.ball)
            self.over = player == PLAYERS[1]
        self.agent_selection = PLAYERS[1 - PLAYERS.index(player)]
