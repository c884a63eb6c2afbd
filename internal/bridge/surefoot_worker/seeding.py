"""Seeds a world, however it takes a seed, and the global generators that it may draw from."""

from __future__ import annotations

import functools
import inspect
import random
import re
import sys
from typing import Any, Callable, Iterator

import numpy as np

LIBRARIES = {"builtins", "typing", "abc", "gym", "gymnasium", "pettingzoo", "ray"}


def layers(env: Any) -> Iterator[Any]:
    """The world, then each one that it wraps."""
    seen = set()
    while env is not None and id(env) not in seen:
        seen.add(id(env))
        yield env
        inner = getattr(env, "__dict__", {})
        env = next((inner[n] for n in ("env", "aec_env", "venv") if hasattr(inner.get(n), "reset")), None)


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    _seed_torch(seed)


def _seed_torch(seed: int) -> None:
    torch = sys.modules.get("torch")
    if torch is not None:
        getattr(torch, "default_generator", torch).manual_seed(seed)


class Seeder:
    """Resets one world.

    A worker's worlds share the global generators. Any that a world may draw from is therefore
    seeded again before each of its steps, so that its neighbours cannot change what it gets.
    """

    def __init__(self, env: Any) -> None:
        self.env = env
        self.takes_seed = _takes_seed(env)
        self.seed_method = None if self.takes_seed else getattr(env, "seed", None)
        sources = [_source(cls.__module__) for layer in layers(env) for cls in type(layer).__mro__]

        def mentions(pattern: str) -> bool:
            return any(source is None or re.search(pattern, source) for source in sources)

        unseeded = not self.takes_seed and not callable(self.seed_method)
        self.each_step: list[Callable[[int], Any]] = []
        if unseeded or mentions(r"(?m)^\s*(import (.*, *)?|from )random\b"):
            self.each_step.append(random.seed)
        if unseeded or mentions(r"(np|numpy)\.random\b(?!\.(default_rng|Generator|RandomState))|from numpy import"):
            self.each_step.append(np.random.seed)
        if unseeded or mentions(r"\btorch\b"):
            self.each_step.append(_seed_torch)
        space = getattr(env, "action_space", None)
        if space is not None and hasattr(space, "seed") and mentions(r"action_space\.sample\("):
            self.each_step.append(space.seed)
        self.stream = 0

    def reset(self, low: int, high: int, reseed: bool) -> Any:
        self.stream = low
        if self.each_step:
            self.step()
        if not reseed:
            return self.env.reset()
        seed = high >> 1  # many simulators take only a signed 32-bit one
        if self.takes_seed:
            return self.env.reset(seed=seed)
        if callable(self.seed_method):
            self.seed_method(seed)
        return self.env.reset()

    def step(self) -> None:
        self.stream = (self.stream + 0x9E3779B9) & 0xFFFFFFFF
        for i, seed in enumerate(self.each_step):
            seed(self.stream ^ i)


def _takes_seed(env: Any) -> bool:
    """A wrapper's **kwargs are taken at the word of what it wraps."""
    takes = False
    for layer in layers(env):
        try:
            parameters = inspect.signature(layer.reset).parameters
        except (TypeError, ValueError):  # it is native code
            return takes
        takes = "seed" in parameters or any(p.kind == p.VAR_KEYWORD for p in parameters.values())
        if "seed" in parameters or not takes:
            break
    return takes


@functools.lru_cache(maxsize=None)
def _source(module: str) -> str | None:
    """The source of a user's module, or None if it cannot be had."""
    if module.partition(".")[0] in LIBRARIES and ".examples." not in module:
        return ""
    try:
        return inspect.getsource(sys.modules[module])
    except (KeyError, OSError, TypeError):
        return None
