"""The fields of an observation and the heads of an action, and where each is within dicts and tuples."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._tensorfile import Array
from ._text import SIZE, encode_text

ABSENT: Any = object()
MAX_VALUES = 1 << 24


class Part:
    """A field or a head. Its bounds are flat. An image has a value for each byte."""

    def __init__(self, design: Mapping[str, Any]) -> None:
        self.name: str = design["name"]
        self.kind: str = design["kind"]
        self.shape: tuple[int, ...] = tuple(design.get("shape") or ())
        self.clamp, self.is_text = bool(design.get("clamp")), bool(design.get("text"))
        self.channels_first = bool(design.get("channels_first"))
        if min(self.shape, default=1) < 1 or math.prod(self.shape) > MAX_VALUES:
            raise ValueError(f"{self.name} has the shape {self.shape}; it must hold from 1 to {MAX_VALUES} values")
        if self.clamp and self.kind != "categories":
            raise ValueError(f"{self.name} is {self.kind}, and only categories can be clamped")
        if self.is_text and (self.kind, self.shape) != ("floats", (SIZE,)):
            raise ValueError(f"{self.name} is {self.kind} of shape {self.shape}, and a text is {SIZE} floats")
        # A set or an optional is a count, and then room for `most` elements.
        self.parts = [Part(inner) for inner in design.get("element", ())]
        self.most, self.element_size = math.prod(self.shape), sum(part.size for part in self.parts)
        self.size: int = 1 + self.most * self.element_size if self.parts else self.most
        low, high = (0, 1) if self.kind == "binary" else (design.get("low") or 0, design.get("high") or 0)
        self.low: Array = np.broadcast_to(np.asarray(low, np.float32), self.size)
        self.high: Array = np.broadcast_to(np.asarray(high, np.float32), self.size)

    def element(self, i: int) -> str:
        """Name one value, as in speed[2]."""
        if self.parts and i == 0:
            return f"{self.name}.count"
        if self.parts:
            place, at = divmod(i - 1, self.element_size)
            part, at = [(part, j) for part in self.parts for j in range(part.size)][at]
            return f"{self.name}{f'[{place}]' if self.shape else ''}.{part.element(at)}"
        return f"{self.name}[{','.join(map(str, np.unravel_index(i, self.shape)))}]" if self.shape else self.name

    def numbers(self, value: Any) -> Array | None:
        """A text's field takes a text or a batch of them, as well as numbers."""
        if not self.is_text:
            return numbers(value)
        if isinstance(value, (str, bytes)):
            return encode_text(value if isinstance(value, str) else value.decode("utf-8", "replace"))
        if isinstance(value, np.ndarray) and value.dtype.kind in "OSU":
            return self.numbers(value.tolist())
        if isinstance(value, (list, tuple)) and all(isinstance(text, (str, bytes)) for text in value):
            return numbers([self.numbers(text) for text in value])
        return numbers(value)

    def find(self, whole: Any, root: str) -> Any:
        """This part of a nested value. A name begins with `root` unless the outermost key is text."""
        found = _find(whole, self.name, root)
        case = re.fullmatch(r"(.*)\.case(\d+)", self.name) if self.kind == "optional" else None
        if found is ABSENT and case:  # Gymnasium's OneOf is a case's number and its value
            pair = _find(whole, case[1], root)
            if isinstance(pair, (tuple, list)) and len(pair) == 2 and np.ndim(pair[0]) == 0:
                return pair[1] if pair[0] == int(case[2]) else None
        return found


def _find(whole: Any, name: str, root: str) -> Any:
    found = _descend(whole, name)
    if found is ABSENT and name.partition(".")[0] == root:
        return _descend(whole, name.partition(".")[2])
    return found


def _descend(value: Any, path: str) -> Any:
    if not path:
        return value
    if isinstance(value, (Mapping, tuple, list)):
        for key, inner in value.items() if isinstance(value, Mapping) else enumerate(value):
            if f"{path}.".startswith(f"{key}."):  # a key may have dots of its own
                found = _descend(inner, path[len(f"{key}.") :])
                if found is not ABSENT:
                    return found
    return ABSENT


def nest(values: Mapping[str, Any], root: str) -> Any:
    """Put values back in the dicts and tuples that their names were made from."""
    tree: dict[str, Any] = {}
    for name, value in values.items():
        *parents, last = name.split(".")
        branch = tree
        for key in parents:
            branch = branch.setdefault(key, {})
        branch[last] = value
    return _with_tuples(tree[root] if list(tree) == [root] else tree)


def _with_tuples(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if list(tree) == [str(i) for i in range(len(tree))]:
        return tuple(map(_with_tuples, tree.values()))
    return {key: _with_tuples(value) for key, value in tree.items()}


def numbers(value: Any) -> Array | None:
    """The value as an array, or None if it is ragged or is not numbers."""
    try:
        with np.errstate(over="ignore"):  # the infinity is reported, by name
            return None if value is None or value is ABSENT else np.asarray(value, np.float32)
    except (TypeError, ValueError):
        return None
