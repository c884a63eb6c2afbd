"""Turns observations into the trainer's flat float32 rows."""

from __future__ import annotations

import struct
from typing import Any, Callable

import numpy as np
from numpy import ndarray

from . import spaces, text
from .problems import Fault, show
from .values import numbers

MASK_KEY = "action_mask"
FLOAT32 = np.dtype(np.float32)
INTEGERS = int, np.int64
EXACT = 2**24  # a float32 holds every integer up to this

_float32 = struct.Struct("<f").pack


class Observations:
    """One observation space. A mask within it is no part of what the policy sees."""

    def __init__(self, space: Any, settings: dict[str, Any], masked: bool, role: str = "observation") -> None:
        self.space, self.leaves = space, list(spaces.leaves(space, role))
        seen = [leaf for leaf in self.leaves if leaf.path[:1] != (MASK_KEY,)]
        self.holds_mask = masked and len(seen) < len(self.leaves)
        if self.holds_mask and seen:
            self.leaves = seen
        self.parts = [_part(leaf, settings) for leaf in self.leaves]
        self.fields = [part.field for part in self.parts]
        self.size: int = sum(part.size for part in self.parts)
        lone = self.parts[0] if len(self.parts) == 1 and not self.leaves[0].path else None
        self.quick_shape = lone.quick_shape if isinstance(lone, Numbers) else None
        self.entries = [(part.leaf.path[0], part.encode) for part in self.parts if len(part.leaf.path) == 1]
        # It gives an observation's row.
        self.encode: Callable[[Any], bytes] = self._encode_parts
        if lone:
            self.encode = lone.encode
        elif len(self.entries) == len(self.parts):
            self.encode = self._encode_entries

    def blank(self) -> bytes:
        return bytes(self.size * FLOAT32.itemsize)

    def _encode_parts(self, obs: Any) -> bytes:
        return b"".join([part.encode(find(part.leaf, obs)) for part in self.parts])

    def _encode_entries(self, obs: Any) -> bytes:
        """The same, but sooner, for a Dict with no Dict or Tuple within it."""
        if type(obs) is not dict:
            return self._encode_parts(obs)
        row = b""
        for key, encode in self.entries:
            if key not in obs:
                return self._encode_parts(obs)
            row += encode(obs[key])
        return row


def _part(leaf: spaces.Leaf, settings: dict[str, Any]) -> Numbers | Words | Elements:
    if leaf.element is not None:
        return Elements(leaf, settings)
    return Words(leaf) if leaf.kind == "Text" else Numbers(leaf, settings["categories"])


class Numbers:
    """A field of floats or categories."""

    def __init__(self, leaf: spaces.Leaf, categories: int) -> None:
        self.leaf, self.size, self.ceiling = leaf, leaf.low.size, None
        kind, low, high = "floats", leaf.low, leaf.high
        if leaf.kind in ("Discrete", "MultiDiscrete"):
            kind = "categories"
        elif leaf.kind == "Box" and categories:
            low = np.where(np.abs(low) < 1e6, np.ceil(low), 0)
            kind, high = "categories", low + categories - 1
            self.ceiling = high.astype(np.float32)
        self.field = spaces.describe(leaf, kind, low, high)
        if self.ceiling is not None:
            self.field["clamp"] = True
        # The shape of an array that needs nothing but conversion.
        self.quick_shape = leaf.shape if self.ceiling is None else None

    def encode(self, value: Any) -> bytes:
        if type(value) is ndarray:
            if value.shape == self.quick_shape:
                if value.dtype is FLOAT32:
                    return value.tobytes()
                if value.dtype.kind in "biuf":
                    return value.astype(FLOAT32).tobytes()
        elif type(value) in INTEGERS and self.quick_shape == () and -EXACT <= value <= EXACT:
            return _float32(value)
        return _encode(self.leaf, value, self.ceiling)


class Words:
    """A field of text."""

    def __init__(self, leaf: spaces.Leaf) -> None:
        self.leaf, self.size = leaf, text.SIZE
        self.field: dict[str, Any] = {"name": leaf.name, "kind": "floats", "shape": leaf.shape, "text": True}

    def encode(self, value: Any) -> bytes:
        if isinstance(value, bytes):
            value = value.decode("utf-8", "replace")
        if not isinstance(value, str):
            raise Fault("obs.shape", f"observation {self.leaf.name} is {show(value)}, not text", field=self.leaf.name)
        return text.encode(value)


class Elements:
    """A Sequence, as a set, or one case of a OneOf, as an optional."""

    def __init__(self, leaf: spaces.Leaf, settings: dict[str, Any]) -> None:
        self.leaf, self.element = leaf, Observations(leaf.element, settings, False, "element")
        shape = () if leaf.case >= 0 else leaf.shape or (settings["set_limit"],)
        self.most = shape[0] if shape else 1
        self.size: int = 1 + self.most * self.element.size
        kind = "set" if shape else "optional"
        self.field: dict[str, Any] = {"name": leaf.name, "kind": kind, "shape": shape, "element": self.element.fields}

    def encode(self, value: Any) -> bytes:
        """The count is the true one even if there is no room, so that the trainer reports it."""
        present = self._present(value)
        try:
            rows = [self.element.encode(element) for element in present[: self.most]]
        except Fault as fault:
            fault.lines.insert(1, f"That is an element of {self.leaf.name}.")
            raise
        return (np.float32(len(present)).tobytes() + b"".join(rows)).ljust(self.size * FLOAT32.itemsize, b"\0")

    def _present(self, value: Any) -> list[Any]:
        leaf = self.leaf
        try:
            if leaf.case < 0:
                return unstack(value) if getattr(leaf.space, "stack", False) or type(value) is dict else list(value)
            case, inner = value
            if 0 <= int(case) < len(leaf.space.spaces):
                return [inner] if int(case) == leaf.case else []
        except (TypeError, ValueError):
            pass
        name = leaf.name if leaf.case < 0 else leaf.name.rpartition(".")[0]
        wanted = "a sequence of elements" if leaf.case < 0 else "the number of one of its cases, and a value"
        raise Fault("obs.shape", f"observation {name} is {show(value)}, not {wanted}", field=name)


def unstack(stacked: Any) -> list[Any]:
    """The elements of arrays, or of dicts and tuples of arrays, whose first axis counts them."""
    if not isinstance(stacked, (dict, tuple)):
        return list(stacked)
    columns = [unstack(part) for part in (stacked.values() if isinstance(stacked, dict) else stacked)]
    if len({len(column) for column in columns}) > 1:
        raise ValueError("its parts differ in length")
    return [dict(zip(stacked, row)) if isinstance(stacked, dict) else row for row in zip(*columns)]


def find(leaf: spaces.Leaf, value: Any) -> Any:
    for key in leaf.path:
        try:
            value = value[key]
        except (KeyError, IndexError, TypeError):
            has = f"it has {', '.join(map(repr, value))}" if isinstance(value, dict) else f"it is {show(value)}"
            raise Fault("obs.shape", f"the observation has no {leaf.name}: {has}", field=leaf.name) from None
    return value


def _encode(leaf: spaces.Leaf, value: Any, ceiling: Any) -> bytes:
    array = value if type(value) is np.ndarray and value.dtype.kind != "O" else numbers(value)
    if array is None or array.dtype.kind not in "biuf":
        hint = "If its keys are agents, add --set python.api=rllib" if isinstance(value, dict) else ""
        headline = f"observation {leaf.name} is {show(value)}, not numbers of shape {leaf.shape}"
        raise Fault("obs.shape", headline, hint, field=leaf.name)
    if array.shape != leaf.shape and not _same_order(array, leaf):
        headline = f"observation {leaf.name} has shape {array.shape}, but its space has shape {leaf.shape}"
        advice = "Make the two agree: the shape may not change from step to step."
        raise Fault("obs.shape", headline, advice, field=leaf.name)
    array = array.astype(np.float32, copy=False)
    if ceiling is not None:
        array = array.ravel()
        array = np.where(np.isfinite(array), np.minimum(array, ceiling), array)
    return array.tobytes()


def _same_order(array: np.ndarray, leaf: spaces.Leaf) -> bool:
    """Whether the shapes differ only by axes of one, or by one of them being flat."""
    given, declared = ([axis for axis in shape if axis != 1] for shape in (array.shape, leaf.shape))
    return array.size == leaf.low.size and (given == declared or min(len(given), len(declared)) <= 1)
