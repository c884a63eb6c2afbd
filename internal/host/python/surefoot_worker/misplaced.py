"""Refuses a setting of Surefoot's that was typed below [env], unless the world evidently takes it."""

from __future__ import annotations

import dis
import inspect
from types import CodeType
from typing import Any, Iterator

from .problems import Refusal
from .seeding import LIBRARIES, layers


def explain(job: dict[str, Any], refusal: Refusal) -> Refusal:
    """A better refusal, if this one is of such a setting."""
    for name, lines in job["misplaced"].items():
        if any(f"env.{name} is not" in line or f"argument '{name}'" in line for line in refusal.lines):
            return Refusal(*lines)
    return refusal


def refuse_unread(job: dict[str, Any], factory: Any, env: Any) -> None:
    if not job["misplaced"]:
        return
    read = set(_names_read(factory, env))
    if job["environment"].startswith("gym:"):
        read.add("max_episode_steps")
    for name, lines in job["misplaced"].items():
        if name not in read:
            raise Refusal(*lines)


def _names_read(factory: Any, env: Any) -> Iterator[str]:
    """The parameters of the factory and the constructors, and the strings and attributes in the user's code."""
    if inspect.isfunction(factory):
        yield from inspect.signature(factory).parameters
        yield from _names_in(factory.__code__)
    for cls in (cls for layer in layers(env) for cls in type(layer).__mro__):
        for name, member in vars(cls).items():
            if inspect.isfunction(member) and name == "__init__":
                yield from inspect.signature(member).parameters
            if inspect.isfunction(member) and cls.__module__.partition(".")[0] not in LIBRARIES:
                yield from _names_in(member.__code__)


def _names_in(code: CodeType) -> Iterator[str]:
    """The world's own attributes do not count: it may well count its own steps."""
    steps = list(dis.get_instructions(code))
    for before, step in zip(steps, steps[1:]):
        if step.opname == "LOAD_ATTR" and before.argval != "self" and not before.opname.startswith(("COPY", "DUP")):
            yield step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
        else:
            yield from (word for word in (constant if isinstance(constant, tuple) else [constant]) if type(word) is str)
