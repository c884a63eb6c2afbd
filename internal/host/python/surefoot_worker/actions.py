"""Turns the trainer's flat actions into what a world expects, and its masks into flat ones."""

from __future__ import annotations

import functools
import random
from collections.abc import Iterable
from typing import Any, Callable, List

import numpy as np

from . import spaces, written_spaces
from .problems import Fault, Refusal, show
from .values import numbers

# A Box of integers with at most this many values is a choice. A wider one is a rounded real.
MOST_INTEGER_CHOICES = 256

Decoder = Callable[[List[float], int], Any]


class Actions:
    """One action space."""

    def __init__(self, space: Any) -> None:
        self.leaves = list(spaces.leaves(space, "action"))
        self.heads = [_describe(leaf, space) for leaf in self.leaves]
        self.size = sum(leaf.low.size for leaf in self.leaves)
        # The leaves that a mask covers, and each one's length in it.
        self.masked = [
            (leaf, int((leaf.high - leaf.low + 1).sum()))
            for leaf, head in zip(self.leaves, self.heads)
            if head["kind"] != "continuous"
        ]
        self.mask_size = sum(size for _, size in self.masked)
        self.mask_shape = (self.mask_size,)
        self.is_one_choice = sum(leaf.low.size for leaf, _ in self.masked) == 1
        self.decode = self._decoder(space, ())

    def _decoder(self, space: Any, path: tuple[Any, ...]) -> Decoder:
        kind = spaces.kind_of(space)
        if kind in ("Dict", "Tuple"):
            parts = [(key, self._decoder(inner, (*path, key))) for key, inner in spaces.parts_of(space)]
            if kind == "Dict":
                return lambda values, at: {key: decode(values, at) for key, decode in parts}
            return lambda values, at: tuple(decode(values, at) for _, decode in parts)
        first = 0
        for leaf in self.leaves:
            if leaf.path == path:
                return _leaf_decoder(leaf, first)
            first += leaf.low.size
        return lambda values, at: np.zeros(space.shape, space.dtype)  # it has no values

    def draw(self, rng: random.Random, mask: bytes) -> list[float]:
        """A flat action that a flat mask allows. An empty mask allows all."""
        values: list[float] = []
        for leaf, head in zip(self.leaves, self.heads):
            for low, high in zip(leaf.low.tolist(), leaf.high.tolist()):
                if head["kind"] == "continuous":
                    values.append(rng.uniform(low, high))
                    continue
                count = int(high - low) + 1
                allowed = [choice for choice, is_allowed in enumerate(mask[:count]) if is_allowed]
                values.append(low + rng.choice(allowed or range(count)))
                mask = mask[count:]
        return values

    def encode_mask(self, mask: Any) -> bytes:
        """One byte for each choice. The mask is flat, or has a part for each space or each choice."""
        array = mask if type(mask) is np.ndarray and mask.dtype.kind in "biuf" else numbers(mask)
        if array is not None and array.size == self.mask_size:
            return _bits(array)
        parts = [_leaf_mask(leaf, size, mask) for leaf, size in self.masked]
        if not all(parts):
            raise Fault(
                "mask.shape",
                f"the mask is {show(mask if array is None else array)}, but there are {self.mask_size} choices",
                "It needs one entry for each, true or 1 where allowed.",
            )
        return b"".join(parts)

    def mask_of_legal(self, actions: Any) -> bytes:
        """The mask that allows just the listed actions of a lone choice."""
        is_collection = isinstance(actions, Iterable) and not hasattr(actions, "shape")  # a set, say
        listed = numbers(list(actions) if is_collection else actions)
        first = self.masked[0][0].low[0]
        choices = None if listed is None else (listed - first).ravel().tolist()
        if choices is None or not all(0 <= choice < self.mask_size and choice % 1 == 0 for choice in choices):
            last = first + self.mask_size - 1
            raise Fault("mask.shape", f"the legal actions are {show(actions)}, not numbers from {first:g} to {last:g}")
        mask = bytearray(self.mask_size)
        for choice in choices:
            mask[int(choice)] = 1
        return bytes(mask)


def _describe(leaf: spaces.Leaf, whole: Any) -> dict[str, Any]:
    if leaf.kind == "MultiBinary":
        return spaces.describe(leaf, "binary", leaf.low, leaf.high)
    if leaf.kind != "Box" or (leaf.dtype.kind != "f" and (leaf.high - leaf.low).max() < MOST_INTEGER_CHOICES):
        return spaces.describe(leaf, "discrete", leaf.low, leaf.high)
    if not spaces.is_finite(np.array([leaf.low, leaf.high]), leaf.dtype).all():
        raise Refusal(
            f"the action space {leaf.name} has no finite bounds, so there is no telling how large an action should be",
            "Give the Box bounds in the class, or in a setting. For example:",
            spaces.setting_line("action", written_spaces.write(whole, bounded=True)),
        )
    return spaces.describe(leaf, "continuous", leaf.low, leaf.high)


def _leaf_decoder(leaf: spaces.Leaf, first: int) -> Decoder:
    shape, dtype, end = leaf.shape, leaf.dtype, first + leaf.low.size
    if leaf.kind == "Discrete":
        scalar = functools.lru_cache(maxsize=None)(dtype.type)  # NumPy is slow to make one
        return lambda values, at: scalar(values[at + first])
    if leaf.kind != "Box" or dtype == np.float32:
        if len(shape) == 1:
            return lambda values, at: np.array(values[at + first : at + end], dtype)
        return lambda values, at: np.array(values[at + first : at + end], dtype).reshape(shape)

    def decode(values: list[float], at: int) -> np.ndarray:
        """A bound that float32 rounded outward must not let the action out of the space."""
        action = np.minimum(np.maximum(values[at + first : at + end], leaf.low), leaf.high)  # quicker than np.clip
        return np.asarray(action if dtype.kind == "f" else np.rint(action), dtype).reshape(shape)

    return decode


def _bits(array: np.ndarray) -> bytes:
    allowed = array.astype(bool, copy=False)
    if allowed is not array and np.count_nonzero(allowed != array):
        raise Fault(
            "mask.shape",
            f"the mask holds {array[allowed != array].flat[0]}, but each entry must be 1 (allowed) or 0 (forbidden)",
        )
    return allowed.tobytes()


def _leaf_mask(leaf: spaces.Leaf, size: int, mask: Any) -> bytes:
    """One space's part of a mask that is nested as the action is, or nothing if it does not fit."""
    try:
        for key in leaf.path:
            mask = mask.get(key) if isinstance(mask, dict) else mask[key]
    except (IndexError, TypeError, KeyError):
        return b""
    if mask is None:
        return b"\1" * size
    array = _flatten(mask)
    if array is not None and array.size == size:
        return _bits(array)
    if array is not None and leaf.kind == "MultiBinary" and 2 * array.size == size:
        if array.dtype.kind == "b":  # true is a button that may be pressed
            return np.stack([np.ones_like(array), array], axis=1).tobytes()
        return np.stack([array != 1, array != 0], axis=1).tobytes()  # Gymnasium's: 0 and 1 force, 2 frees
    return b""


def _flatten(mask: Any) -> np.ndarray | None:
    array = numbers(mask)
    if array is not None or not isinstance(mask, (list, tuple)):
        return array if array is None else array.ravel()
    parts = [part for part in map(_flatten, mask) if part is not None]  # of different lengths
    return np.concatenate(parts) if len(parts) == len(mask) else None
