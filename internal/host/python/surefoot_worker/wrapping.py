"""Puts the wrappers that python.wrappers names around a world."""

from __future__ import annotations

import difflib
import importlib
import importlib.util
import inspect
from typing import Any, Callable

from . import literals
from .commands import ANOTHER_PYTHON, install, quote
from .loading import Loader, missing
from .problems import Refusal, show, summary, user_traceback


def wrap(env: Any, wrappers: list[dict[str, str]], loader: Loader) -> Any:
    """Each wrapper has a reference, and arguments in brackets."""
    for at, wrapper in enumerate(wrappers):
        written = wrapper["reference"] + wrapper["arguments"]
        try:
            positional, named = literals.arguments(wrapper["arguments"] or "()")
        except Exception as error:
            advice = "Its arguments are plain values. For anything else, write a function of the world, and name that."
            raise Refusal(f"the wrapper {written} cannot be read: {summary(error)}", advice) from None
        function = _find(env, wrappers, at, loader)
        try:
            wrapped = function(env, *positional, **named)
        except Exception as error:
            raise _failure(written, function, error) from None
        if not all(callable(getattr(wrapped, name, None)) for name in ("reset", "step")):
            advice = "It is called with the world and its arguments, and must return a world."
            raise Refusal(f"the wrapper {written} gave {show(wrapped)}, which is no environment", advice)
        env = wrapped
    return env


def setting(wrappers: list[str]) -> str:
    """The option that asks for these wrappers."""
    return "--set " + quote("python.wrappers=" + ",".join(wrappers))


def _find(env: Any, wrappers: list[dict[str, str]], at: int, loader: Loader) -> Callable[..., Any]:
    reference = wrappers[at]["reference"]
    if ":" in reference:
        found = loader.find(reference)
    elif "." in reference:
        found = loader.find("py:{}:{}".format(*reference.rsplit(".", 1)))
    else:
        found = _by_name(env, wrappers, at)
    if not callable(found):
        raise Refusal(f"the wrapper {reference} is a {type(found).__name__}, not a class or a function")
    return found  # type: ignore[no-any-return]


def _by_name(env: Any, wrappers: list[dict[str, str]], at: int) -> Any:
    name, libraries = wrappers[at]["reference"], _libraries(env)
    if not libraries:
        raise Refusal(
            f"the wrapper {name} cannot be found: the world inherits from none of Gymnasium's or PettingZoo's classes",
            "Have it inherit from gymnasium.Env, or name a wrapper of your own, as file.py:Name.",
        )
    installed = [library for library in libraries if importlib.util.find_spec(library.partition(".")[0])]
    known = {n: module for module in map(importlib.import_module, installed) for n in _wrappers_in(module)}
    if name in known:
        return getattr(known[name], name)
    if installed != libraries and name.rstrip("0123456789").endswith("_v"):
        raise Refusal(f"the wrapper {name} needs SuperSuit", install("supersuit"), ANOTHER_PYTHON)
    cause = f"there is no wrapper {name} in {' or '.join(installed)}"
    nearest = difflib.get_close_matches(name, known, 1, 0.5)
    if not nearest:
        raise Refusal(cause, "One of your own is written file.py:Name, and a package's package.module.Name.")
    mended = [(nearest[0] if i == at else w["reference"]) + w["arguments"] for i, w in enumerate(wrappers)]
    raise Refusal(cause, "Perhaps: " + setting(mended))


def _libraries(env: Any) -> list[str]:
    """The modules whose wrappers fit a world."""
    ancestors = {(cls.__module__.partition(".")[0], cls.__name__) for cls in type(env).__mro__}
    for ancestor, libraries in {
        ("gymnasium", "VectorEnv"): ["gymnasium.wrappers.vector"],
        ("gymnasium", "Env"): ["gymnasium.wrappers"],
        ("gym", "Env"): ["gym.wrappers"],
        ("pettingzoo", "AECEnv"): ["supersuit", "pettingzoo.utils.wrappers"],
        ("pettingzoo", "ParallelEnv"): ["supersuit", "pettingzoo.utils.wrappers"],
        ("stable_baselines3", "VecEnv"): ["stable_baselines3.common.vec_env"],
    }.items():
        if ancestor in ancestors:
            return libraries
    return []


def _wrappers_in(module: Any) -> list[str]:
    names = [name for name in vars(module) if not name.startswith("_")]
    return [name for name in names if callable(getattr(module, name))]


def _failure(written: str, function: Any, error: Exception) -> Refusal:
    lacking = error if isinstance(error, ImportError) else error.__cause__
    if isinstance(lacking, ImportError):
        return missing(lacking, f"the wrapper {written}")
    try:
        _, *parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # it is native code
        parameters = []
    takes = ", ".join(str(parameter.replace(annotation=parameter.empty)) for parameter in parameters)
    cause = f"the wrapper {written} raised {summary(error)}"
    return Refusal(cause, takes and f"Its arguments are: {takes}", user_traceback(error))
