"""Gives the trainer what Python pickled into this folder: an environment, its arguments, an opponent.

Surefoot copies this file into a run, where it must work without the surefoot package.
"""

from __future__ import annotations

import copy
import functools
import importlib
import linecache
import marshal
import os
import pathlib
import pickle
import runpy
import sys
from types import CodeType
from typing import Any, Callable

# An env.NAME setting that begins so names the pickle that holds its value.
MARK = "pickled:"


def _locate(pickle_path: str, relative: str | None, contents: list[str]) -> tuple[str, bool]:
    """Where a folder that the pickling process imported from is now, and whether it was found."""
    owners = {0, os.stat(pickle_path).st_uid}  # another user's file, in a shared folder such as /tmp, shows nothing

    def has_contents(place: str) -> bool:
        paths = [os.path.join(place, name) for name in contents]
        return any(os.path.exists(path) and os.lstat(path).st_uid in owners for path in paths)

    beside = os.path.abspath(os.path.join(os.path.dirname(pickle_path), relative or ""))
    if relative is not None and (beside in sys.path or has_contents(beside)):
        return beside, True
    # If only the run has moved, python.path still names the folder.
    return next(((place, True) for place in sys.path if has_contents(place)), (beside, False))


class _Unpickler(pickle.Unpickler):
    folders: list[str]

    def persistent_load(self, stored: Any) -> Any:
        kind, what, where = stored
        if kind == "code":
            return with_file_name(marshal.loads(what), where)
        path = os.sep.join([self.folders[what], *where])
        return path if kind == "text" else pathlib.Path(path)


def with_file_name(code: CodeType, name: str) -> CodeType:
    inner = (with_file_name(c, name) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=name, co_consts=tuple(inner))


@functools.cache
def _load(path: str) -> Any:
    with open(path, "rb") as file:
        version, stored, cells = pickle.load(file)
        if version != sys.version_info[:2]:  # it holds bytecode, which would crash another version
            raise RuntimeError("{} was written by Python {}.{}; name one: --python PATH".format(path, *version))
        # An earlier release's pickle has absolute folders.
        sys.path.extend(folder for folder in stored if isinstance(folder, str) and folder not in sys.path)
        folders = [_locate(path, *folder) for folder in stored if not isinstance(folder, str)]
        sys.path[:0] = [place for place, found in folders if found and place not in sys.path]
        linecache.cache.update({name: (0, None, lines, name) for name, lines in cells.items()})  # for tracebacks
        unpickler = _Unpickler(file)
        unpickler.folders = [place for place, _ in folders]
        return unpickler.load()


def _argument(name: str, path: str, objects: dict[str, Any]) -> Any:
    """The settings of a run or a recording may be a stranger's, so only a resume opens another pickle."""
    if name in objects["arguments"]:
        return objects["arguments"][name]
    if not objects["resumes"]:
        raise RuntimeError(f"env.{name} is an object that the run keeps in a pickle; give it again, in env={{...}}")
    return _load(path)["arguments"][name]


def _with_objects(factory: Callable[..., Any], objects: dict[str, Any]) -> Callable[..., Any]:
    @functools.wraps(factory, updated=())  # the signature tells the trainer how to pass arguments
    def make(*arguments: Any, **named: Any) -> Any:
        copies: dict[int, Any] = {}  # each world has its own, so that none sees another's changes
        for holder in (*arguments, *named.values(), named):
            for name, value in list(holder.items()) if isinstance(holder, dict) else ():
                if isinstance(value, str) and value.startswith(MARK):
                    holder[name] = copy.deepcopy(_argument(name, value[len(MARK) :], objects), copies)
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
        place, name = source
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
        environment = _with_objects(_factory(*_objects["environment"]), _objects)
