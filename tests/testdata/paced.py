"""Worlds that show when the trainer calls them, and how often."""

import time
from pathlib import Path

import numpy as np
from gymnasium import spaces

SEEN, CHOICE = spaces.Box(0, 1, (1,), np.float32), spaces.Discrete(2)
OBS = np.zeros(1, np.float32)


class Race:
    """World 0 stops in its third step until world 1 has made ten."""

    def __init__(self, config):
        self.world, self.mark, self.steps = config.worker_index - 1, Path(config["mark"]), 0

    def run(self):
        self.steps += 1
        if (self.world, self.steps) == (1, 10):
            self.mark.touch()
        deadline = time.monotonic() + 30
        while (self.world, self.steps) == (0, 3) and not self.mark.exists():
            assert time.monotonic() < deadline, "world 1 is waiting for world 0"
            time.sleep(0.01)
        return self.steps % 4 == 0


class PlainRace(Race):
    """Nothing but its first observation says that it has one agent."""

    observation_space, action_space = SEEN, CHOICE

    def reset(self, seed=None):
        return OBS, {}

    def step(self, action):
        return OBS, 1.0, self.run(), False, {}


class ParallelRace(Race):
    """PettingZoo's. Its spaces may not be asked for once it has played an episode."""

    possible_agents = "a", "b"

    def observation_space(self, agent):
        assert self.steps == 0, "the space was asked for again"
        return SEEN

    def action_space(self, agent):
        return CHOICE

    def observe(self):
        return {agent: OBS + i / 100 for i, agent in enumerate(self.agents)}

    def reset(self, seed=None):
        self.agents = list(self.possible_agents)
        return self.observe(), {}

    def step(self, actions):
        obs, over = self.observe(), self.run()
        if over:
            self.agents = []
        return obs, dict.fromkeys(obs, 1.0), dict.fromkeys(obs, over), dict.fromkeys(obs, False), {}


class Strangers:
    """RLlib's. It declares one agent, and has five."""

    possible_agents = (0,)
    observation_space, action_space = SEEN, CHOICE

    def observe(self):
        return {agent: self.rng.random(1, np.float32) for agent in range(5)}

    def reset(self, seed=None):
        self.rng, self.steps = np.random.default_rng(seed), 0
        return self.observe(), {}

    def step(self, actions):
        self.steps += 1
        rewards = {agent: float(action) for agent, action in actions.items()}
        return self.observe(), rewards, {"__all__": self.steps == 4}, {}, {}
