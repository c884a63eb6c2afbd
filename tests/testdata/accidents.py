"""Worlds that go wrong now and then, in ways that follow from the seed."""

import ctypes
import os
import sys
import time
from pathlib import Path

import numpy as np
from gymnasium import spaces

sys.path.insert(0, str(Path(__file__).parents[2] / "examples"))
import beginner_bao


def sow_forever():
    while True:
        pass


def hold_the_interpreter():
    """Native code that never returns, keeps the lock, and ignores signals."""
    lock = ctypes.create_string_buffer(64)
    for _ in range(2):
        ctypes.PyDLL(None).pthread_mutex_lock(lock)


class Accident:
    """Repeat the cue five times. One episode in forty meets with the accident on step 3."""

    observation_space, action_space = spaces.Box(0, 1, (3,), np.float32), spaces.Discrete(3)

    def __init__(self, kind):
        self.kind = kind
        if kind == "start":
            sow_forever()

    def reset(self, seed=None, options=None):
        self.rng, self.t = np.random.default_rng(seed), 0
        self.doomed = self.rng.random() < 0.025
        if self.doomed and self.kind == "reset":
            sow_forever()
        return self.draw(), {}

    def draw(self):
        self.cue = self.rng.integers(3)
        return np.eye(3, dtype=np.float32)[self.cue]

    def step(self, action):
        self.t += 1
        if self.kind == "slow":
            time.sleep(0.02)
        elif self.doomed and self.t == 3:
            self.strike()
        reward = float(action == self.cue)
        return self.draw(), reward, self.t == 5, False, {}

    def strike(self):
        waypoint = "north gate"
        if self.kind == "raise":
            raise KeyError(waypoint)
        if self.kind == "exit":
            print("my last words")
            os._exit(7)
        {"loop": sow_forever, "native": hold_the_interpreter}.get(self.kind, lambda: None)()


class Squad:
    """Three agents. In some episodes, from step 2 on, one's data has the wrong shape."""

    possible_agents = ("a", "b", "c")
    observation_space, action_space = spaces.Box(0, 9, (2,), np.float32), spaces.Discrete(3)

    def __init__(self, config):
        self.part = config["part"]

    def reset(self, seed=None, options=None):
        self.doomed, self.t = seed % 20 == 0, 0
        return self.observe()

    def observe(self):
        obs = {a: [self.t, i] for i, a in enumerate(self.possible_agents)}
        return obs, {a: {"action_mask": [0, 1, 1]} for a in obs}

    def step(self, actions):
        assert set(actions) == set(self.possible_agents)
        assert all(actions.values())
        self.t += 1
        (obs, infos), rewards = self.observe(), dict.fromkeys(actions, 1.0)
        if self.doomed and self.t >= 2:
            {"obs": obs, "reward": rewards}[self.part]["b"] = [1, 2, 3]
        return obs, rewards, {"__all__": self.t == 4}, {}, infos


class Freezes(beginner_bao.Bao):
    """The example, with some games begun from the known positions that freeze."""

    def reset(self):
        super().reset()
        luck = np.random.random()
        if luck < 0.25:  # the only move is endless
            self.mine = [3] + [pit % 2 for pit in range(1, 24)]
        elif luck < 0.5:  # every move is forced, round a cycle
            self.mine = [int(pit == 20) for pit in range(24)]
            self.theirs = [2 * (pit == 7) + (pit in (1, 3, 5, 8, 10, 12, 19)) for pit in range(24)]
        return self.board()


def dawdles(obs, mask):
    """An opponent that sometimes never moves."""
    if np.random.random() < 0.003:
        sow_forever()
    return int(np.argmax(mask))
