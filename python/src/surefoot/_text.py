"""Turns a text into numbers, exactly as EncodeText in Go's env package does."""

from __future__ import annotations

import re

import numpy as np

from ._tensorfile import Array

SIZE = 128
_WORD = re.compile(r"[A-Za-z0-9]+|[^ \t\r\n]")


def encode_text(text: str) -> Array:
    """The 128 values that stand for a text: counts of its words, and of its pairs of neighbouring words.

    `Policy.act` takes the text itself. This is for feeding an ONNX export.
    """
    words, counts = _WORD.findall(text), np.zeros(SIZE, np.float32)
    for token in (*words, *map(" ".join, zip(words, words[1:]))):
        hashed = 0x811C9DC5  # FNV-1a
        for byte in token.encode("utf-8", "replace"):
            hashed = (hashed ^ byte) * 0x01000193 & 0xFFFFFFFF
        counts[hashed % SIZE] += 1
        counts[(hashed >> 16) % SIZE] += 1
    return counts
