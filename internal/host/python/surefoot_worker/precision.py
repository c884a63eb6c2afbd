"""Sends the trainer a few observations as float64s too, so that it can see what float32s lose."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import wire
from .groups import Group
from .observations import Numbers, find
from .values import numbers

# The first BURST observations of every PERIOD are sent, without the fields of over WIDTH values.
BURST, PERIOD, WIDTH = 256, 32768, 4096


class Precision:
    """Counts a worker's observations."""

    def __init__(self) -> None:
        self.seen = 0

    def is_due(self) -> bool:
        """Count an observation, and say whether to send it."""
        seen = self.seen
        self.seen = seen + 1
        return seen % PERIOD < BURST

    def skips(self, count: int) -> bool:
        """Count a batch of observations, unless the first is due."""
        at = self.seen % PERIOD
        if at >= BURST:
            self.seen += min(count, PERIOD - at)
        return at >= BURST


def send_exact(frames: wire.Frames, number: int, group: Group, obs: Any) -> None:
    """The observation has been encoded, so it fits its space."""
    for index, part in enumerate(group.observations.parts):
        if isinstance(part, Numbers) and part.field["kind"] == "floats" and part.size <= WIDTH:
            array = numbers(find(part.leaf, obs))
            if array is not None and array.dtype.itemsize >= 4 and array.dtype != np.float32:
                frames.exact(number, group.name, index, array.astype("<f8").tobytes())
