"""Seeds a world, however it takes a seed, and the global generators that it may draw from."""

from __future__ import annotations

import ast
import functools
import inspect
import os
import random
import re
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, Callable, Iterator

import numpy as np

LIBRARIES = {"builtins", "typing", "abc", "gym", "gymnasium", "pettingzoo", "ray", "stable_baselines3"}
IMPORTS_RANDOM = r"(?m)^\s*(import (.*, *)?|from )random\b"
# Uses of NumPy's global generator, which SciPy's rvs draws from too.
NUMPY_GLOBAL = r"(np|numpy)\.random\b(?!\.(default_rng|Generator|RandomState|SeedSequence))|from numpy import|\.rvs\("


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
    _torch_hook.seed = seed
    if _torch_hook not in sys.meta_path:
        sys.meta_path.insert(0, _torch_hook)


class _TorchHook:
    """Seeds torch as soon as it has been imported, since the next line may draw a network's weights."""

    seed = 0

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "torch" else None
        loader: Any = spec and spec.loader
        if loader:
            load = loader.exec_module

            def load_and_seed(module: Any) -> None:
                load(module)
                _seed_torch(self.seed)

            loader.exec_module = load_and_seed
        return spec


_torch_hook = _TorchHook()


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
        self.takes_seed = reset_takes(env, "seed")
        self.seed_method = None if self.takes_seed else getattr(env, "seed", None)
        modules = {cls.__module__ for layer in layers(env) for cls in type(layer).__mro__}
        modules.update(_users_modules(len(sys.modules)))  # the rules of a game are often in a file of their own

        def mentions(pattern: str) -> bool:
            return any(_mentions(module, pattern) for module in modules)

        unseeded = not self.takes_seed and not callable(self.seed_method)
        self.each_step: list[Callable[[int], Any]] = []
        if unseeded or any(map(_uses_global_random, modules)):
            self.each_step.append(random.seed)
        if unseeded or mentions(NUMPY_GLOBAL):
            self.each_step.append(np.random.seed)
        if unseeded or mentions(r"\btorch\b"):
            self.each_step.append(_seed_torch)
        for name in "action_space", "observation_space":  # each has a generator that reset does not seed
            space: Any = getattr(env, name, None)
            if hasattr(space, "seed") and mentions(name + r"\.sample\("):
                self.each_step.append(space.seed)
        self.stream = 0

    def reset(self, low: int, high: int, reseed: bool, **arguments: Any) -> Any:
        self.stream = low
        if self.each_step:
            self.step()
        seed = high >> 1  # many simulators take only a signed 32-bit one
        if reseed and self.takes_seed:
            return self.env.reset(seed=seed, **arguments)
        if reseed and callable(self.seed_method):
            self.seed_method(seed)
        return self.env.reset(**arguments)

    def step(self) -> None:
        self.stream = (self.stream + 0x9E3779B9) & 0xFFFFFFFF
        for i, seed in enumerate(self.each_step):
            seed(self.stream ^ i)


def reset_takes(env: Any, argument: str) -> bool:
    """A wrapper's **kwargs are taken at the word of what it wraps."""
    takes = False
    for layer in layers(env):
        try:
            parameters = inspect.signature(layer.reset).parameters
        except (TypeError, ValueError):  # it is native code
            return takes
        takes = argument in parameters or any(p.kind == p.VAR_KEYWORD for p in parameters.values())
        if argument in parameters or not takes:
            break
    return takes


def is_users_file(path: str) -> bool:
    """Whether a file is neither Python's own nor an installed package's."""
    return os.path.isfile(path) and not path.startswith(os.path.dirname(os.__file__)) and "-packages" not in path


@functools.lru_cache(maxsize=1)
def _users_modules(imported: int) -> list[str]:
    """The count of imported modules is the key to the cache."""
    # getattr would wake a lazy module.
    files = {name: inspect.getattr_static(module, "__file__", None) for name, module in list(sys.modules.items())}
    return [
        name for name, file in files.items() if isinstance(file, str) and file.endswith(".py") and is_users_file(file)
    ]


@functools.lru_cache(maxsize=None)
def _mentions(module: str, pattern: str) -> bool:
    source = _source(module)
    return source is None or re.search(pattern, source) is not None


@functools.lru_cache(maxsize=None)
def _uses_global_random(module: str) -> bool:
    """Seeding it takes as long as a quick step, so a module that only makes generators of its own is spared."""
    source = _source(module)
    if source is None or not re.search(IMPORTS_RANDOM, source):
        return source is None
    if "Random" not in source:
        return True
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return True
    makers = {id(node.value) for node in nodes if isinstance(node, ast.Attribute) and node.attr == "Random"}
    return any(
        (isinstance(node, ast.Name) and node.id == "random" and id(node) not in makers)
        or (isinstance(node, ast.alias) and node.name == "random" and node.asname is not None)
        or (isinstance(node, ast.ImportFrom) and node.module == "random" and _names(node) != {"Random"})
        for node in nodes
    )


def _names(statement: ast.ImportFrom) -> set[str]:
    return {alias.name for alias in statement.names}


@functools.lru_cache(maxsize=None)
def _source(module: str) -> str | None:
    """The source of a user's module, or None if it cannot be had."""
    if module.partition(".")[0] in LIBRARIES and ".examples." not in module:
        return ""
    try:
        with open(inspect.getsourcefile(sys.modules[module]) or "", errors="replace") as file:
            return file.read()
    except (KeyError, OSError, TypeError):
        return None
