"""Finds the method, attribute or function that gives a world's action mask."""

from __future__ import annotations

import difflib
import inspect
from typing import Any, Callable

from .loading import Loader
from .problems import Fault, Refusal
from .seeding import layers

# Given an agent's id, it gives the mask.
Source = Callable[[Any], Any]


def are_off(settings: dict[str, Any]) -> bool:
    return bool(settings["mask"].lower() == "none")


def method(env: Any, name: str, by_agent: bool) -> Source | None:
    """A method of the world, or of one that it wraps. With by_agent, it gets the id if it takes one."""
    for layer in layers(env):
        found = inspect.getattr_static(layer, name, None)  # a wrapper's __getattr__ may warn or raise
        if callable(found) or isinstance(found, (staticmethod, classmethod)):
            bound: Callable[..., Any] = getattr(layer, name)
            return bound if by_agent and _parameters(bound) > 0 else lambda _: bound()  # noqa: B023
    return None


def named(env: Any, reference: str, loader: Loader, by_agent: bool) -> Source:
    """What the python.mask or python.legal_actions setting refers to."""
    if ":" not in reference:
        return method(env, reference, by_agent) or _attribute(env, reference)
    function = loader.find(reference)
    if by_agent and _parameters(function) > 1:
        return lambda agent: function(env, agent)
    return lambda _: function(env)


def is_member(env: Any, name: str) -> bool:
    """Whether the world has a method or an attribute of this name, or may set one later."""
    members = [member for layer in layers(env) for cls in type(layer).__mro__ for member in vars(cls).values()]
    set_later = any(name in member.__code__.co_names for member in members if inspect.isfunction(member))
    return set_later or any(name in dir(layer) for layer in layers(env))


def _attribute(env: Any, name: str) -> Source:
    absent = f"the settings take the mask from {name}, but the environment has no such method or attribute"
    if not is_member(env, name):
        names = {n for layer in layers(env) for n in dir(layer)}
        raise Refusal(absent, *(f"The nearest is {n}" for n in difflib.get_close_matches(name, names, 1, 0.4)))

    def read(_: Any) -> Any:
        for layer in layers(env):
            if hasattr(layer, name):
                return getattr(layer, name)
        raise Fault("mask.shape", absent)

    return read


def _parameters(function: Any) -> int:
    try:
        return len(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # it is native code
        return 0
