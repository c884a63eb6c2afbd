"""Readies an Atari game of ale-py. Its frames are prepared by the policy, so its steps stay as they are."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from .seeding import layers

MOST_NOOPS = 30  # frames
# What wrappers that repeat actions call their count.
SKIPS = "_skip", "skip", "frame_skip"
# The words of a Mersenne Twister, as C++ prints them.
GENERATOR = re.compile(rb"(?:\d{1,10} ){623}\d{1,10}")


def prepare(env: Any) -> int:
    """Give the emulator's frames in each step, or 0 unless the world is an Atari game that shows its whole screen."""
    *wrappers, game = layers(env)
    copies = getattr(game, "__dict__", {}).get("envs")
    if isinstance(copies, list) and copies:
        skips = [prepare(copy) for copy in copies]
        return skips[0] if _shows_screen(getattr(env, "single_observation_space", None), copies[0]) else 0
    if not any(cls.__name__ == "AtariEnv" and cls.__module__.startswith("ale_py.") for cls in type(game).__mro__):
        return 0
    QuickLoad.install(game)
    if not _shows_screen(env.observation_space, game):
        return 0
    skip = int(np.mean(game._frameskip))
    has_noops = any("noop_max" in vars(wrapper) for wrapper in wrappers)
    if not has_noops and not game.ale.getFloat("repeat_action_probability") and _has_noop(game):
        game.reset = NoopStart(game, MOST_NOOPS // skip).reset
    for wrapper in wrappers:
        skip *= next((vars(wrapper)[name] for name in SKIPS if type(vars(wrapper).get(name)) is int), 1)
    return skip


def _shows_screen(space: Any, env: Any) -> bool:
    *_, game = layers(env)
    shape = tuple(getattr(space, "shape", None) or ())
    return hasattr(game, "ale") and len(shape) <= 3 and shape[:2] == tuple(game.ale.getScreenDims())


def _has_noop(game: Any) -> bool:
    return hasattr(game.action_space, "n") and game.get_action_meanings()[0] == "NOOP"


class NoopStart:
    """Begins each episode after a random wait. Without sticky actions, every episode would otherwise be the same."""

    def __init__(self, game: Any, most: int) -> None:
        self.game, self.own_reset, self.most = game, game.reset, most

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        obs, info = self.own_reset(seed=seed, options=options)
        for _ in range(self.game.np_random.integers(self.most + 1)):
            obs, _, terminated, truncated, info = self.game.step(0)
            if terminated or truncated:
                return self.own_reset(options=options)
        return obs, info


class QuickLoad:
    """Seeds the emulator in a millisecond. It takes a seed only by loading its game again, which is 100 times slower.

    This goes back to the state in which the game was once loaded, with the words of the generator behind sticky
    actions in an order that the seed chooses.
    """

    def __init__(self, game: Any) -> None:
        self.ale = game.ale
        self.ale.setInt("random_seed", 0)
        game.load_game()
        self.loaded = self.ale.cloneState(include_rng=True)
        saved = self.loaded.__getstate__()
        *_, generator = GENERATOR.finditer(saved)
        first, *self.words = generator[0].split()  # the first may begin with a byte of the text's length
        self.head, self.tail = saved[: generator.start()] + first + b" ", saved[generator.end() :]
        stickiness = self.ale.getFloat("repeat_action_probability")
        self.frames_to_release = math.ceil(math.log(1e-12, stickiness)) if stickiness else 0

    @classmethod
    def install(cls, game: Any) -> None:
        """A version of ale-py that keeps its state in another form is left to load its game."""
        try:
            game.load_game = cls(game).load_game
        except (AttributeError, TypeError, ValueError, ZeroDivisionError):
            return

    def load_game(self) -> None:
        self.ale.restoreState(self.loaded)
        for _ in range(self.frames_to_release):  # the action that is held is no part of the state
            self.ale.act(0)
        order = np.random.RandomState(self.ale.getInt("random_seed") & 0xFFFFFFFF).permutation(len(self.words))
        kind: Any = type(self.loaded)
        state = kind.__new__(kind)
        state.__setstate__(self.head + b" ".join([self.words[i] for i in order]) + self.tail)
        self.ale.restoreState(state)
