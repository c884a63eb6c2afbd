"""Convolution and pooling. A feature map is rows from the top, with each position's channels side by side."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ._tensorfile import Array

MAX_SIZE = 16
BLOCK = 16  # a feature map that a window gives has a multiple of so many channels


class Window:
    """A square that slides over a feature map. Its last place may reach past the map, so that no part is unseen."""

    def __init__(self, design: Mapping[str, int]) -> None:
        self.height, self.width, self.channels = design["height"], design["width"], design["channels"]
        self.size, self.stride, self.padding = design["size"], design["stride"], design.get("padding", 0)
        self.taps = self.size * self.size * self.channels

    def fits(self, inputs: list[int], width: int) -> bool:
        """Whether it can slide over its node's input, and give so many values."""
        return (
            min(self.height, self.width, self.channels, self.stride, self.padding + 1) >= 1
            and self.stride <= self.size <= MAX_SIZE
            and self.padding <= self.size // 2
            and inputs == [self.height * self.width * self.channels]
            and width % (self.positions() * BLOCK) == 0
        )

    def positions(self) -> int:
        return self._places(self.height) * self._places(self.width)

    def room(self) -> int:
        """The values of the map, with the border that the window reaches."""
        return self._reach(self.height) * self._reach(self.width) * self.channels

    def _reach(self, length: int) -> int:
        return (self._places(length) - 1) * self.stride + self.size

    def _places(self, length: int) -> int:
        return (max(length + 2 * self.padding - self.size, 0) + self.stride - 1) // self.stride + 1

    def _patches(self, x: Array, outside: float) -> Array:
        """A view of what is under it: by row of the batch, place down, place across, y, x and channel."""
        maps: Array = x.reshape(len(x), self.height, self.width, self.channels)
        first, reach = self.padding, [self._reach(self.height), self._reach(self.width)]
        if reach != [self.height, self.width]:
            padded = np.full((len(x), *reach, self.channels), outside, np.float32)
            padded[:, first : first + self.height, first : first + self.width] = maps
            maps = padded
        patches = sliding_window_view(maps, (self.size, self.size, self.channels), axis=(1, 2, 3))
        return np.asarray(patches[:, :: self.stride, :: self.stride, 0])

    def convolve(self, x: Array, weight: Array, bias: Array) -> Array:
        sums = self._patches(x, 0).reshape(-1, self.taps) @ weight + bias
        return np.asarray(sums.reshape(len(x), self.positions() * len(bias)))

    def max_pool(self, x: Array) -> Array:
        largest = self._patches(x, -np.inf).max(axis=(3, 4))
        return np.asarray(largest.reshape(len(x), self.positions() * self.channels))
