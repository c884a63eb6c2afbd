"""Prepares pictures and grids as the trainer does, byte for byte. Its package `preprocess` states the arithmetic."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._parts import Part
from ._tensorfile import Array

MAX_SIDE, MAX_STACK, MAX_BYTES = 4096, 64, 1 << 24


class Image:
    """How a policy reads one field as an image."""

    def __init__(self, design: Mapping[str, Any], field: Part) -> None:
        self.field, self.number = field, int(design["field"])
        self.height, self.width, self.stack = (int(design[key]) for key in ("height", "width", "stack"))
        self.channels_first, self.grey = bool(design.get("channels_first")), bool(design.get("grey"))
        self.deflicker = bool(design.get("deflicker"))
        if not self._suits():
            raise ValueError(f"field {field.name}, of kind {field.kind} and shape {field.shape}, cannot be that image")
        low, high = self._by_channel(field.low[None])[0], self._by_channel(field.high[None])[0]
        frames, channels = low.shape[:2]
        self.planes = frames * (1 if self.grey else channels)
        if field.kind == "categories":
            lows, highs = low.min(axis=(2, 3)).ravel(), high.max(axis=(2, 3)).ravel()
            self.classes = [range(int(least), int(greatest) + 1) for least, greatest in zip(lows, highs)]
            self.planes = sum(map(len, self.classes))
        self.frame_size = self.planes * self.height * self.width

    def _suits(self) -> bool:
        field, sides = self.field, (self.height, self.width)
        if not (2 <= len(field.shape) <= 4 and 1 <= min(sides) <= max(sides) <= MAX_SIDE):
            return False
        channels = self._by_channel(field.low[None]).shape[2]
        has_colour = channels == 3 or (channels == 4 and not self.channels_first)
        low, high = float(field.low.flat[0]), float(field.high.flat[0])
        by_kind = {
            "image": self.channels_first == field.channels_first,
            "floats": (field.low == low).all() and (field.high == high).all() and 1e-9 <= high - low <= 1e9,
            "categories": not self.grey,
        }
        return bool(1 <= self.stack <= MAX_STACK and (has_colour or not self.grey) and by_kind.get(field.kind))

    def cost(self) -> int:
        """The values that are worked through to prepare it, but for a pass over an image's own bytes."""
        old_height, old_width = self._by_channel(self.field.low[None]).shape[3:]
        cost = self.frame_size * self.stack + old_height + self.planes * self.height * old_width
        if self.field.kind != "image":
            cost += max(self.field.size, self.planes * old_height * old_width)
        return int(cost)

    def _by_channel(self, rows: Array) -> Array:
        """The field's values by row, frame, channel, height and width."""
        shape = self.field.shape
        if len(shape) == 2:
            return rows.reshape(len(rows), 1, 1, *shape)
        values = rows.reshape(len(rows), shape[0] if len(shape) == 4 else 1, *shape[-3:])
        return values if self.channels_first else np.moveaxis(values, 4, 2)

    def prepare(self, rows: Array) -> Array:
        """Give the planes of each row, end to end, from the field's values. Those must be usable."""
        values = self._by_channel(rows if self.field.kind == "categories" else self._shades(rows))
        if self.grey:
            red, green, blue = (values[:, :, channel].astype(np.uint16) for channel in range(3))
            values = ((77 * red + 150 * green + 29 * blue + 128) >> 8)[:, :, None]
        frames, channels, *sides = values.shape[1:]
        planes = values.reshape(len(rows), frames * channels, *sides)
        if self.field.kind == "categories":
            marks = [planes[:, [i]] == np.reshape(classes, (-1, 1, 1)) for i, classes in enumerate(self.classes)]
            planes = np.concatenate(marks, axis=1) * np.uint8(255)
        return _resize(planes, self.height, self.width).reshape(len(rows), self.frame_size)

    def _shades(self, rows: Array) -> Array:
        if self.field.kind == "floats":
            low, high = self.field.low[0], self.field.high[0]
            with np.errstate(over="ignore"):
                rows = (rows - low) * (np.float32(255) / (high - low))
        return np.asarray((np.clip(rows, 0, 255) + np.float32(0.5)).astype(np.uint8))


def read_images(designs: Sequence[Mapping[str, Any]], fields: Sequence[Part]) -> list[Image]:
    """Refuse images that do not suit the fields, or are past a limit."""
    numbers = [design["field"] for design in designs]
    if numbers != sorted(set(numbers) & set(range(len(fields)))):
        raise ValueError(f"its images are of the fields {numbers!r:.200}, which do not exist or are out of order")
    for number, field in enumerate(fields):
        if field.kind == "image" and number not in numbers:
            raise ValueError(f"it does not say how to read the image {field.name}")
    images = [Image(design, fields[design["field"]]) for design in designs]
    size = sum(image.frame_size * image.stack for image in images)
    if size > MAX_BYTES:
        raise ValueError(f"its images would take {size} bytes for each observation; the limit is {MAX_BYTES}")
    return images


def _resize(planes: Array, height: int, width: int) -> Array:
    """Each new pixel is the mean of the area that it covers, with halves rounded up."""
    old_height, old_width = planes.shape[2:]
    if (old_height, old_width) == (height, width):
        return planes
    sums = _cover(_cover(planes.swapaxes(2, 3), height).swapaxes(2, 3), width)
    area = old_height * old_width
    return np.asarray((sums + area // 2) // area)


def _cover(values: Array, length: int) -> Array:
    """Add up what each new pixel covers along the last axis. A whole old pixel counts as the new length."""
    old_length = values.shape[-1]
    ends = np.arange(1, length + 1) * old_length
    last = (ends - 1) // length
    beyond = (last + 1) * length - ends
    up_to_end = np.cumsum(values, axis=-1, dtype=np.int64)[..., last] * length - values[..., last] * beyond
    return np.asarray(np.diff(up_to_end, axis=-1, prepend=0))
