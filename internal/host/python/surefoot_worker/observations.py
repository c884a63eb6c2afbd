"""Turns observations into the trainer's flat rows: float32s, with the bytes of an image in the room of some."""

from __future__ import annotations

import struct
from typing import Any, Callable

import numpy as np
from numpy import ndarray

from . import grids, spaces, text
from .problems import Fault, show
from .values import numbers

MASK_KEY = "action_mask"
FLOAT32, UINT8 = np.dtype(np.float32), np.dtype(np.uint8)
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
        siblings = self.leaves if role == "observation" and settings["grids"] else None
        self.parts = [_part(leaf, settings, siblings) for leaf in self.leaves]
        self.fields = [part.field for part in self.parts]
        self.size: int = sum(part.size for part in self.parts)
        lone = self.parts[0] if len(self.parts) == 1 and not self.leaves[0].path else None
        # An array of this shape and type is its own row.
        self.quick_shape = lone.quick_shape if isinstance(lone, (Numbers, Pixels)) else None
        self.quick_type = UINT8 if isinstance(lone, Pixels) else FLOAT32
        self.entries = [(part.leaf.path[0], part.encode) for part in self.parts if len(part.leaf.path) == 1]
        # It gives an observation's row.
        self.encode: Callable[[Any], bytes] = self._encode_parts
        if lone:
            self.encode = lone.encode
        elif len(self.entries) == len(self.parts) and not any(isinstance(part, Pixels) for part in self.parts):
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


def _part(
    leaf: spaces.Leaf, settings: dict[str, Any], siblings: list[spaces.Leaf] | None
) -> Numbers | Pixels | Words | Elements:
    """Without siblings, no field is read as a picture or a grid."""
    if leaf.element is not None:
        return Elements(leaf, settings)
    if leaf.kind == "Text":
        return Words(leaf)
    kind = "floats"
    if siblings and not settings["categories"]:
        kind, leaf = grids.read(leaf, siblings, settings["classes"])
    return Pixels(leaf) if kind == "image" else Numbers(leaf, kind, settings["categories"])


class Numbers:
    """A field of floats or categories."""

    def __init__(self, leaf: spaces.Leaf, kind: str, categories: int) -> None:
        self.leaf, self.size, self.ceiling = leaf, leaf.low.size, None
        low, high = leaf.low, leaf.high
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


class Pixels:
    """An image. Its bytes are padded to a whole number of float32s."""

    def __init__(self, leaf: spaces.Leaf) -> None:
        self.leaf, self.size = leaf, (leaf.low.size + 3) // 4
        self.padding = bytes(4 * self.size - leaf.low.size)
        self.quick_shape = None if self.padding else leaf.shape
        self.field: dict[str, Any] = {"name": leaf.name, "kind": "image", "shape": leaf.shape}
        if grids.channels_first(leaf.shape):
            self.field["channels_first"] = True
        self.was_bright = False  # after which a picture of floats up to 1 is only dark

    def encode(self, value: Any) -> bytes:
        if type(value) is not ndarray or value.dtype is not UINT8 or value.shape != self.leaf.shape:
            value = self._bytes(_array(self.leaf, value))
        return value.tobytes() + self.padding  # type: ignore[no-any-return]

    def _bytes(self, array: np.ndarray) -> np.ndarray:
        if array.dtype == UINT8:
            return array
        name, least, most = self.leaf.name, float(array.min()), float(array.max())
        if not (least >= -0.5 and most < 255.5):
            raise self._not_a_shade(array.reshape(self.leaf.shape))
        self.was_bright = self.was_bright or most > 1
        if array.dtype.kind != "f":
            return array.astype(UINT8)
        if not self.was_bright and (array != np.floor(array)).any():
            raise Fault(
                "image.scale",
                f"observation {name} holds floats from {least:.3g} to {most:.3g}, but its space is of bytes, 0 to 255",
                "As bytes, the picture would be black.",
                f"Multiply it by 255, or declare it as Box(0, 1, {self.leaf.shape}, np.float32).",
                field=name,
            )
        return np.asarray(np.minimum(array.astype(FLOAT32) + np.float32(0.5), 255), UINT8)

    def _not_a_shade(self, array: np.ndarray) -> Fault:
        is_finite = np.isfinite(array)
        at = tuple(np.argwhere((array < -0.5) | (array >= 255.5) if is_finite.all() else ~is_finite)[0])
        place, value = f"{self.leaf.name}[{','.join(map(str, at))}]", float(array[at])
        if not is_finite.all():
            word = "NaN" if np.isnan(value) else f"{value:+}".replace("inf", "Inf")
            return Fault("obs.nonfinite", f"observation {place} is {word}", field=place)
        headline = f"observation {place} is {value:g}, but an image holds bytes, from 0 to 255"
        advice = "Clip the picture to that range, or declare a Box of floats with its true bounds."
        return Fault("obs.range", headline, advice, field=self.leaf.name)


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


def _array(leaf: spaces.Leaf, value: Any) -> np.ndarray:
    """The value as the leaf's numbers, in their order."""
    array = value if type(value) is np.ndarray and value.dtype.kind != "O" else numbers(value)
    if array is None or array.dtype.kind not in "biuf":
        hint = "If its keys are agents, add --set python.api=rllib" if isinstance(value, dict) else ""
        headline = f"observation {leaf.name} is {show(value)}, not numbers of shape {leaf.shape}"
        raise Fault("obs.shape", headline, hint, field=leaf.name)
    if array.shape != leaf.shape and not _same_order(array, leaf):
        headline = f"observation {leaf.name} has shape {array.shape}, but its space has shape {leaf.shape}"
        advice = "Make the two agree: the shape may not change from step to step."
        raise Fault("obs.shape", headline, advice, field=leaf.name)
    return array


def _encode(leaf: spaces.Leaf, value: Any, ceiling: Any) -> bytes:
    array = _array(leaf, value).astype(np.float32, copy=False)
    if ceiling is not None:
        array = array.ravel()
        array = np.where(np.isfinite(array), np.minimum(array, ceiling), array)
    return array.tobytes()


def _same_order(array: np.ndarray, leaf: spaces.Leaf) -> bool:
    """Whether the shapes differ only by axes of one, or by one of them being flat."""
    given, declared = ([axis for axis in shape if axis != 1] for shape in (array.shape, leaf.shape))
    return array.size == leaf.low.size and (given == declared or min(len(given), len(declared)) <= 1)
