"""Turns a text into numbers, exactly as EncodeText in the trainer's env package does."""

from __future__ import annotations

import functools
import re

import numpy as np

SIZE = 128
_WORD = re.compile(r"[A-Za-z0-9]+|[^ \t\r\n]")


@functools.lru_cache(maxsize=4096)
def encode(text: str) -> bytes:
    """Counts of the words and of the pairs of neighbouring words, as float32s."""
    words = _WORD.findall(text)
    counts = [0] * SIZE
    for token in (*words, *map(" ".join, zip(words, words[1:]))):
        for place in _places(token):
            counts[place] += 1
    return np.array(counts, np.float32).tobytes()


@functools.lru_cache(maxsize=65536)
def _places(token: str) -> tuple[int, int]:
    """Two places, from the token's FNV-1a hash."""
    hashed = 0x811C9DC5
    for byte in token.encode("utf-8", "replace"):
        hashed = (hashed ^ byte) * 0x01000193 & 0xFFFFFFFF
    return hashed % SIZE, (hashed >> 16) % SIZE
