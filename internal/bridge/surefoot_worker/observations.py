"""Turns observations into the trainer's flat float32 rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import spaces
from .problems import Fault, show
from .values import numbers

MASK_KEY = "action_mask"
FLOAT32 = np.dtype(np.float32)


class Observations:
    """One observation space. A mask within it is no part of what the policy sees."""

    def __init__(self, space: Any, categories: int, masked: bool) -> None:
        self.leaves = list(spaces.leaves(space, "observation"))
        seen = [leaf for leaf in self.leaves if leaf.path[:1] != (MASK_KEY,)]
        self.holds_mask = masked and len(seen) < len(self.leaves)
        if self.holds_mask and seen:
            self.leaves = seen
        self.fields: list[dict[str, Any]] = []
        self.ceilings: list[Any] = []
        for leaf in self.leaves:
            kind, low, high, ceiling = "floats", leaf.low, leaf.high, None
            if leaf.kind in ("Discrete", "MultiDiscrete"):
                kind = "categories"
            elif leaf.kind == "Box" and categories:
                low = np.where(np.abs(low) < 1e6, np.ceil(low), 0)
                kind, high = "categories", low + categories - 1
                ceiling = high.astype(np.float32)
            self.fields.append(spaces.describe(leaf, kind, low, high))
            self.ceilings.append(ceiling)
        lone = len(self.leaves) == 1 and not self.leaves[0].path and self.ceilings[0] is None
        self.quick_shape = self.leaves[0].shape if lone else None

    def blank(self) -> bytes:
        return bytes(sum(leaf.low.size for leaf in self.leaves) * FLOAT32.itemsize)

    def encode(self, obs: Any) -> bytes:
        if type(obs) is np.ndarray and obs.shape == self.quick_shape and obs.dtype.kind in "biuf":
            return obs.astype(FLOAT32, copy=False).tobytes()
        return b"".join([_encode(leaf, obs, ceiling) for leaf, ceiling in zip(self.leaves, self.ceilings)])


def _encode(leaf: spaces.Leaf, obs: Any, ceiling: Any) -> bytes:
    value = obs
    for key in leaf.path:
        try:
            value = value[key]
        except (KeyError, IndexError, TypeError):
            has = f"it has {', '.join(map(repr, value))}" if isinstance(value, dict) else f"it is {show(value)}"
            raise Fault("obs.shape", f"the observation has no {leaf.name}: {has}", field=leaf.name) from None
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
