"""Works out what the caller means by an environment."""

from __future__ import annotations

import copy
import inspect
import os
import re
import sys
from types import ModuleType
from typing import Any, NamedTuple

from ._errors import Refusal


class Source(NamedTuple):
    """How a worker makes the environment."""

    kind: str  # one that _unpack knows
    value: Any
    name: str


def local_source(environment: Any) -> Source | None:
    """The source of an environment that only this process knows. None is one that the trainer finds by name."""
    if isinstance(environment, (str, os.PathLike)):
        name = os.fspath(environment)
        return _rllib_source(name) or _gymnasium_source(name)
    if isinstance(environment, ModuleType):  # as PettingZoo's environments are
        factory = getattr(environment, "parallel_env", None) or getattr(environment, "env", None)
        if callable(factory):
            return Source("callable", factory, environment.__name__.rpartition(".")[2])
    if not callable(environment) or (hasattr(environment, "step") and not isinstance(environment, type)):
        raise Refusal(
            f"the environment is a {type(environment).__name__} object, not a name, a class or a function\n"
            "  Surefoot makes its own copies of the world, so give what makes one: MyEnv, or lambda: MyEnv(...)"
        )
    named = getattr(environment, "func", environment)  # a functools.partial has no name
    return Source("callable", environment, getattr(named, "__name__", type(named).__name__))


def named_source(environment: str) -> Source | None:
    """The source of a Python environment that is named as on the command line."""
    name = environment.rpartition(":")[2]
    if environment.startswith("gym:"):
        return Source("gym", environment[4:], name)
    if environment.startswith("py:"):
        return Source("module", environment[3:], name)
    if re.search(r"\.py:[\w.]+$", environment):
        return Source("file", (os.path.abspath(environment.rpartition(":")[0]), name), name)
    return None


def _rllib_source(name: str) -> Source | None:
    """Nothing is imported, and neither call starts Ray: until it runs, its registry is a dictionary."""
    ray = sys.modules.get("ray.tune.registry")
    if ray is None or not ray._global_registry.contains(ray.ENV_CREATOR, name):
        return None
    return Source("rllib", ray._global_registry.get(ray.ENV_CREATOR, name), name)


def _gymnasium_source(name: str) -> Source | None:
    """An id that the caller registered, or imported a package for, is not in a new process's registry."""
    gymnasium = sys.modules.get("gymnasium")
    spec = gymnasium.registry.get(name[4:]) if gymnasium and name.startswith("gym:") else None
    if spec is None or _is_gymnasiums_own(spec):
        return None
    if isinstance(spec.entry_point, str) and spec.entry_point.startswith("__main__:"):
        spec = copy.copy(spec)
        spec.entry_point = getattr(sys.modules["__main__"], spec.entry_point.partition(":")[2])
    return Source("gym", spec, name[4:])


def _is_gymnasiums_own(spec: Any) -> bool:
    """A caller may register one of Gymnasium's classes again, under another id."""
    try:
        return f'"{spec.id}"' in inspect.getsource(sys.modules["gymnasium.envs"])
    except OSError:
        return False
