"""The world's own numbers, which it reports in info."""

from __future__ import annotations

from itertools import islice
from typing import Any

from .values import NUMBERS
from .wire import Frames

# So that a large info costs a step little.
MOST_ENTRIES = 64


def measure(info: dict[Any, Any], frames: Frames, prefix: str = "") -> None:
    """Report each number and flag in info, and in the dicts directly within it."""
    for key, value in islice(info.items(), MOST_ENTRIES):
        if not isinstance(key, str) or key == "TimeLimit.truncated":
            continue
        if isinstance(value, NUMBERS):
            if not isinstance(value, int) or value.bit_length() < 1000:
                frames.measure(prefix + key, float(value))
        elif (
            not prefix
            and isinstance(value, dict)
            and key not in ("final_obs", "final_observation", "terminal_observation")
        ):
            measure(value, frames, key + ".")
