"""Tells from a space whether it holds a picture, a grid of codes or plain numbers."""

from __future__ import annotations

import sys
from typing import Any, Iterable

import numpy as np

from . import spaces
from .seeding import layers

# The trainer reads a field as a grid if it has so many cells each way, and needs no more planes than these.
GRID_SIDE, PICTURE_SIDE, MOST_PLANES = 5, 32, 256
# Bytes in a smaller array are more often codes or counts than shades, and must not be divided by 255.
LEAST_IMAGE_SIDE = 10
# A board has at most so many kinds of cell. A wider range is more often one of counts.
MOST_CODES = 16
# Red, green, blue and alpha.
MOST_COLOURS = 4
# The objects, colours and states of MiniGrid's cells. The agent's state is its direction.
MINIGRID_CODES = 11, 6, 4


def channels_first(shape: tuple[int, ...]) -> bool:
    """The same guess as the trainer's preprocess.GuessChannelsFirst."""
    if len(shape) < 3 or 0 in shape:
        return False
    first, middle, last = shape[-3:]
    if (first <= MOST_COLOURS) != (last <= MOST_COLOURS):
        return first <= MOST_COLOURS
    return max(middle, last) / min(middle, last) < max(first, middle) / min(first, middle)


def ancestry(env: Any) -> set[str]:
    """The full names of the classes of a world, its wrappers and a vector's copies."""
    names: set[str] = set()
    for layer in layers(env):
        names.update(f"{cls.__module__}.{cls.__name__}" for cls in type(layer).__mro__)
        copies = getattr(layer, "__dict__", {}).get("envs")
        if isinstance(copies, list) and copies:
            names.update(ancestry(copies[0]))
    return names


def read(leaf: spaces.Leaf, siblings: list[spaces.Leaf], classes: Iterable[str]) -> tuple[str, spaces.Leaf]:
    """Give "image", "categories" or "floats", and the leaf with the bounds that go with that."""
    is_whole = leaf.kind in ("Box", "MultiBinary") and leaf.dtype.kind in "biu"
    if not is_whole or not 2 <= len(leaf.shape) <= 4:
        return "floats", leaf
    height, width = leaf.shape[-2:] if len(leaf.shape) == 2 or channels_first(leaf.shape) else leaf.shape[-3:-1]
    side, planes = min(height, width), leaf.low.size // (height * width)
    low, high = leaf.low.min(), leaf.high.max()
    is_bytes = (leaf.low == 0).all() and (leaf.high == 255).all()
    if side < GRID_SIDE:
        return "floats", leaf
    if _is_minigrid(siblings, classes, side):
        return _minigrid_cells(leaf, classes, planes) if is_bytes else ("floats", leaf)
    if is_bytes:
        is_image = side >= (LEAST_IMAGE_SIDE if leaf.dtype == np.uint8 else PICTURE_SIDE)
        return "image" if is_image else "floats", leaf
    is_flags = (low, high) == (0, 1) and (len(leaf.shape) > 2 or side >= PICTURE_SIDE)  # a grid as it is
    codes = high - low + 1
    return "categories" if not is_flags and codes <= MOST_CODES and codes * planes <= MOST_PLANES else "floats", leaf


def _is_minigrid(siblings: list[spaces.Leaf], classes: Iterable[str], side: int) -> bool:
    """Whether the cells are MiniGrid's, which it declares as if they were pixels."""
    has_its_fields = {"image", "direction", "mission"} <= {leaf.name for leaf in siblings}
    if not has_its_fields and not any(name.startswith(("minigrid.", "gym_minigrid.")) for name in classes):
        return False
    is_drawn = any("RGBImg" in name for name in classes)
    return not is_drawn and (side < PICTURE_SIDE or any("FullyObs" in name for name in classes))


def _minigrid_cells(leaf: spaces.Leaf, classes: Iterable[str], planes: int) -> tuple[str, spaces.Leaf]:
    if any("OneHot" in name for name in classes):
        return "floats", leaf._replace(high=np.ones_like(leaf.high))
    counts = np.array(MINIGRID_CODES)
    constants = sys.modules.get("minigrid.core.constants")
    for i, table in enumerate(("OBJECT_TO_IDX", "COLOR_TO_IDX", "STATE_TO_IDX")):  # to which people add their own
        counts[i] = max([counts[i], *(code + 1 for code in getattr(constants, table, {}).values())])
    axis = -3 if channels_first(leaf.shape) else -1
    if len(leaf.shape) == 2 or leaf.shape[axis] != len(counts):
        counts = counts.max(keepdims=True)
    if counts.mean() * planes > MOST_PLANES:
        return "floats", leaf
    high = np.broadcast_to(counts.reshape(-1, *[1] * (-1 - axis)) - 1.0, leaf.shape)
    return "categories", leaf._replace(high=high.ravel())
