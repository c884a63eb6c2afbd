"""Spaces as settings have them: written as in Python, with no need of Gymnasium."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from . import literals
from .problems import Refusal, summary
from .spaces import SUPPORTED, is_finite, kind_of, leaves, parts_of, setting_line


def write(space: Any, bounded: bool = False) -> str:
    """A space that Surefoot can use, as parse reads it. With bounded, a Box gets the bounds that it lacks."""
    kind = kind_of(space)
    if kind == "Dict":
        return "Dict({" + ", ".join(f"{key!r}: {write(inner, bounded)}" for key, inner in parts_of(space)) + "})"
    if kind in ("Tuple", "OneOf"):
        return f"{kind}([{', '.join(write(inner, bounded) for _, inner in parts_of(space))}])"
    if kind in ("Sequence", "Repeated"):
        element = space.feature_space if kind == "Sequence" else space.child_space
        return f"Sequence({write(element)}, {bool(getattr(space, 'stack', False))})"
    if kind == "Box":
        return _write_box(space, bounded)
    if kind in ("Text", "MultiBinary"):
        return f"{kind}({np.asarray(getattr(space, 'n', 0)).tolist()})"
    count, start = np.asarray(getattr(space, "nvec" if kind == "MultiDiscrete" else "n")), getattr(space, "start", 0)
    return f"{kind}({count.tolist()}" + (f", {np.asarray(start).tolist()})" if np.any(start) else ")")


def _write_box(box: Any, bounded: bool) -> str:
    dtype = np.dtype(getattr(box, "dtype", None) or np.float32)
    low, high = np.asarray(box.low, float), np.asarray(box.high, float)
    if bounded:
        low = np.where(is_finite(low, dtype), low, np.where(is_finite(high, dtype), np.minimum(high - 1, -1), -1))
        high = np.where(is_finite(high, dtype), high, np.maximum(low + 1, 1))
    bounds = [f"{b.flat[0]:.9g}" if b.size and (b == b.flat[0]).all() else str(b.tolist()) for b in (low, high)]
    return f"Box({', '.join(bounds)}, {tuple(box.shape)}" + (")" if dtype == np.float32 else f", {dtype.name!r})")


def usable_part(space: Any) -> str:
    """An observation's Dict without the fields that cannot be used, or nothing if that leaves none."""
    usable = {}
    for key, inner in parts_of(space) if kind_of(space) == "Dict" else ():
        with contextlib.suppress(Refusal):
            for leaf in leaves(inner, "observation"):
                list(leaves(() if leaf.element is None else leaf.element, "element"))
            usable[key] = inner
    return write(usable) if usable else ""


def parse(written: str, role: str) -> Any:
    """Read a space written as in Python. It needs no Gymnasium, and a bare number is a Discrete."""
    try:
        space = literals.value(written, _WRITTEN)
    except Exception as error:
        raise Refusal(
            f"python.{role}_space cannot be read: {summary(error)}",
            f"Write it as in Python, with {', '.join(SUPPORTED)}:",
            setting_line(role, "Box(0, 1, (4, 12))" if role == "observation" else "Discrete(24)"),
        ) from None
    return Discrete(space) if isinstance(space, int) else space


class Box:
    def __init__(self, low: Any, high: Any, shape: Any = None, dtype: Any = np.float32) -> None:
        self.low, self.high, self.dtype = low, high, np.dtype(dtype)
        self.shape = tuple(np.atleast_1d(shape)) if shape is not None else np.broadcast(low, high).shape or (1,)


class Discrete:
    def __init__(self, n: int, start: int = 0) -> None:
        self.n, self.start = int(n), int(start)


class MultiDiscrete:
    def __init__(self, nvec: Any, start: Any = 0) -> None:
        self.nvec, self.start = np.asarray(nvec, np.int64), np.asarray(start, np.int64)


class MultiBinary:
    def __init__(self, n: Any) -> None:
        self.n = np.asarray(n, np.int64)


class Dict:
    def __init__(self, spaces: Any = (), **named: Any) -> None:
        self.spaces = dict(spaces, **named)


class Tuple:
    def __init__(self, spaces: Any) -> None:
        self.spaces = tuple(spaces)


class Sequence:
    def __init__(self, space: Any, stack: bool = False) -> None:
        self.feature_space, self.stack = space, stack


class OneOf:
    def __init__(self, spaces: Any) -> None:
        self.spaces = tuple(spaces)


class Text:
    def __init__(self, max_length: int = 0, **_: Any) -> None:
        """A text of any length is taken."""


_WRITTEN = {
    package + cls.__name__: cls
    for package in ("", "spaces.", "gym.spaces.", "gymnasium.spaces.")
    for cls in (Box, Discrete, MultiDiscrete, MultiBinary, Dict, Tuple, Sequence, OneOf, Text)
}
