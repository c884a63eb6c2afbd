"""Steps one world with no trainer: bare.py NAME prints its steps a second.

Actions are random, and drawn beforehand. Each episode has its own seed, as it has in training.
"""

from __future__ import annotations

import importlib
import itertools
import sys
import time
from collections.abc import Iterator
from typing import Any, Callable

import gymnasium as gym
import pettingzoo

SECONDS = 3

# It plays the episode of a seed, and gives the number of steps.
Player = Callable[[int], int]


def random_actions(space: Any) -> Iterator[Any]:
    space.seed(1)
    return itertools.cycle([space.sample() for _ in range(1009)])


def single(env: Any) -> Player:
    actions = random_actions(env.action_space)

    def play(seed: int) -> int:
        env.reset(seed=seed)
        steps, terminated, truncated = 0, False, False
        while not terminated and not truncated:
            _, _, terminated, truncated, _ = env.step(next(actions))
            steps += 1
        return steps

    return play


def parallel(env: Any) -> Player:
    actions = random_actions(env.action_space(env.possible_agents[0]))

    def play(seed: int) -> int:
        env.reset(seed=seed)
        steps = 0
        while env.agents:
            steps += len(env.agents)
            env.step(dict(zip(env.agents, actions)))
        return steps

    return play


def turns(env: Any) -> Player:
    actions = random_actions(env.action_space(env.possible_agents[0]))

    def play(seed: int) -> int:
        env.reset(seed=seed)
        steps = 0
        while env.agents:
            obs, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
                continue
            action = next(actions)
            while not obs["action_mask"][action]:
                action = next(actions)
            env.step(action)
            steps += 1
        return steps

    return play


def steps_per_second(play: Player) -> float:
    play(0)
    steps, seed, began = 0, 0, time.perf_counter()
    while time.perf_counter() - began < SECONDS:
        seed += 1
        steps += play(seed)
    return steps / (time.perf_counter() - began)


if __name__ == "__main__":
    players: dict[str, Callable[[], Player]] = {
        "lander": lambda: single(gym.make("LunarLander-v3", disable_env_checker=True)),
        "rally": lambda: turns(importlib.import_module("rally").Rally()),
        "connect-four": lambda: turns(pettingzoo.make("aec", "classic/connect_four-v3")),
        "spread": lambda: parallel(importlib.import_module("mpe2.simple_spread_v4").parallel_env()),
    }
    print(steps_per_second(players[sys.argv[1]]()))
