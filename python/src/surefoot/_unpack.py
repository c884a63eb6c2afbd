"""Gives the trainer what Python pickled into this folder: an environment, its arguments, an opponent.

Surefoot copies this file into a run, where it must work without the surefoot package.
"""

from __future__ import annotations

import copy
import functools
import importlib
import linecache
import os
import pickle
import runpy
import sys
from typing import Any, Callable

# An env.NAME setting that begins so names the pickle that holds its value.
MARK = "pickled:"


@functools.cache
def _load(path: str) -> Any:
    with open(path, "rb") as file:
        version, folders, cells = pickle.load(file)
        if version != sys.version_info[:2]:  # it holds bytecode, which would crash another version
            raise RuntimeError("{} was written by Python {}.{}; name one with --python".format(path, *version))
        sys.path.extend(folder for folder in folders if folder not in sys.path)
        linecache.cache.update({name: (0, None, lines, name) for name, lines in cells.items()})  # for tracebacks
        return pickle.load(file)


def _with_objects(factory: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(factory, updated=())  # the signature tells the trainer how to pass arguments
    def make(*arguments: Any, **named: Any) -> Any:
        copies: dict[int, Any] = {}  # each world has its own, so that none sees another's changes
        for holder in (*arguments, *named.values(), named):
            for name, value in list(holder.items()) if isinstance(holder, dict) else ():
                if isinstance(value, str) and value.startswith(MARK):
                    holder[name] = copy.deepcopy(_load(value[len(MARK) :])["arguments"][name], copies)
        return factory(*arguments, **named)

    return make


def _factory(kind: str, source: Any) -> Any:
    if kind == "rllib":  # a creator takes the config, whatever it calls it
        return lambda config: source(config)
    if kind == "gym":
        make = importlib.import_module("gymnasium").make
        return lambda **named: make(source, **{"disable_env_checker": True, **named})
    if kind == "module":
        place, _, name = source.rpartition(":")
        return _member(vars(importlib.import_module(place)), name)
    if kind == "file":
        place, _, name = source.rpartition(":")
        sys.path.insert(0, os.path.dirname(place))
        return _member(runpy.run_path(place), name)
    return source


def _member(names: dict[str, Any], dotted: str) -> Any:
    first, *rest = dotted.split(".")
    return functools.reduce(getattr, rest, names[first])


if __name__ != "surefoot._unpack":
    _objects = _load(os.path.splitext(__file__)[0] + ".pickle")
    globals().update(_objects["functions"])
    if _objects["environment"]:
        environment = _with_objects(_factory(*_objects["environment"]))
