"""Recognises spaces by their shape, whether Gymnasium's, old Gym's or those written in settings."""

from __future__ import annotations

import functools
from typing import Any, Iterator, NamedTuple

import numpy as np

from . import text
from .commands import quote
from .problems import Refusal, show

SUPPORTED = "Box", "Discrete", "MultiDiscrete", "MultiBinary", "Dict", "Tuple"
# An observation may also hold these. RLlib calls a Sequence Repeated.
VARYING = "Sequence", "Repeated", "OneOf"
MAX_DEPTH = 32


class Leaf(NamedTuple):
    """A space that holds numbers, and where it is within Dicts and Tuples."""

    name: str
    path: tuple[Any, ...]
    kind: str
    shape: tuple[int, ...]
    dtype: np.dtype
    low: np.ndarray  # flat, float64
    high: np.ndarray
    # For a set or an optional: the space itself, its elements', and its place in a OneOf.
    space: Any = None
    element: Any = None
    case: int = -1


def kind_of(space: Any) -> str:
    cls: type = type(space)
    kind = _kind_of_class(cls)
    if kind or space is None:
        return kind
    for attribute, name in ("nvec", "MultiDiscrete"), ("low", "Box"), ("n", "Discrete"):
        if hasattr(space, attribute):
            return name
    return ""


@functools.lru_cache(maxsize=256)
def _kind_of_class(cls: type) -> str:
    names = [ancestor.__name__ for ancestor in cls.__mro__]
    for name in SUPPORTED + VARYING:
        if name in names:
            return name
    if "Text" in names or "MissionSpace" in names:  # the second is MiniGrid's
        return "Text"
    if issubclass(cls, dict):
        return "Dict"
    return "Tuple" if issubclass(cls, (list, tuple)) else ""


def parts_of(space: Any) -> list[tuple[Any, Any]]:
    """The keys and spaces within a Dict or a Tuple, in the space's own order."""
    inner = getattr(space, "spaces", space)
    return list(inner.items() if kind_of(space) == "Dict" else enumerate(inner))


def leaves(space: Any, role: str, path: tuple[Any, ...] = ()) -> Iterator[Leaf]:
    """Each space of numbers within an "observation", "element", "state" or "action" space."""
    kind = kind_of(space)
    if kind in ("Dict", "Tuple"):
        if len(path) == MAX_DEPTH:
            raise Refusal(f"the {role} space has more than {MAX_DEPTH} levels of Dicts and Tuples, which is the limit")
        for key, inner in parts_of(space):
            yield from leaves(inner, role, (*path, key))
        return
    lone = {"observation": "obs", "element": "item"}.get(role, role)
    name = ".".join(map(str, path if path and isinstance(path[0], str) else (lone, *path)))
    if kind in VARYING and role == "observation":
        yield from _varying(space, Leaf(name, path, kind, (), np.dtype(np.float32), np.zeros(0), np.zeros(0), space))
        return
    if kind == "Text" and role != "action":
        yield Leaf(name, path, kind, (text.SIZE,), np.dtype(np.float32), np.zeros(0), np.zeros(0))
        return
    if kind in VARYING and role == "element":
        raise Refusal(f"the observation space has a {kind} within another, which Surefoot cannot use")
    if kind not in SUPPORTED:
        raise Refusal(
            f"the {role} space{' ' + name if path else ''} is {show(space)}, which Surefoot cannot use",
            f"It takes {', '.join(SUPPORTED)}, and in an observation Text, Sequence and OneOf.",
            "Change the class, or convert its values in a wrapper of your own, which python.wrappers can name.",
        )
    low: Any = getattr(space, "start", 0)
    if kind == "Box":
        shape, low, high = tuple(space.shape), space.low, space.high
    elif kind == "MultiBinary":
        shape, high = tuple(np.atleast_1d(space.n)), 1
    else:
        count = np.asarray(space.nvec if kind == "MultiDiscrete" else space.n)
        shape, high = count.shape, low + count - 1
    dtype = np.dtype(getattr(space, "dtype", None) or {"Box": np.float32, "MultiBinary": np.int8}.get(kind, np.int64))
    low, high = (np.broadcast_to(np.asarray(b, np.float64), shape).ravel() for b in (low, high))
    if low.size:
        yield Leaf(name, path, kind, tuple(map(int, shape)), dtype, low, high)


def _varying(space: Any, leaf: Leaf) -> Iterator[Leaf]:
    if leaf.kind == "OneOf":
        for case, inner in enumerate(space.spaces):
            yield leaf._replace(name=f"{leaf.name}.case{case}", element=inner, case=case)
    elif leaf.kind == "Repeated":
        yield leaf._replace(element=space.child_space, shape=(int(space.max_len),))
    else:
        yield leaf._replace(element=space.feature_space)


def describe(leaf: Leaf, kind: str, low: np.ndarray, high: np.ndarray) -> dict[str, Any]:
    """A field or a head, as the trainer's env package has them."""
    most = float(np.finfo(np.float32).max)
    bounds = [np.clip(b, -most, most).tolist()[: 1 if (b == b[0]).all() else None] for b in (low, high)]
    return {"name": leaf.name, "kind": kind, "shape": leaf.shape, "low": bounds[0], "high": bounds[1]}


def is_finite(bounds: np.ndarray, dtype: np.dtype) -> Any:
    """Gymnasium gives integers their type's limit for inf, and people give floats theirs."""
    return np.abs(bounds) < (1e30 if dtype.kind == "f" else 2**31 - 1)


def setting_line(role: str, space: str) -> str:
    return "  --set " + quote(f"python.{role}_space={space}")
