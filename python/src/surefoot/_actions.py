"""Turns a network's outputs and a mask into actions, as a world takes them."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._parts import ABSENT, Part, nest, numbers
from ._tensorfile import Array


class Actions:
    """A network's outputs are the options of each choice, and then the reals."""

    def __init__(self, heads: Sequence[Mapping[str, Any]], from_python: bool) -> None:
        self.heads = [Part(head) for head in heads]
        self.options = {h: (h.high - h.low).astype(np.int64) + 1 for h in self.heads if h.kind != "continuous"}
        self.mask_size = sum(int(options.sum()) for options in self.options.values())
        self.reals = sum(head.size for head in self.heads if head not in self.options)
        counts = [int(count) for options in self.options.values() for count in options]
        self.choices = [slice(end - count, end) for count, end in zip(counts, itertools.accumulate(counts))]
        continuous = [head for head in self.heads if head not in self.options]
        self.reach: Array = np.concatenate([np.zeros(0, np.float32), *(_reach(head) for head in continuous)])
        # A Go world names even a lone head. In Python, only a Dict does.
        self.is_bare = len(self.heads) == 1 and not from_python
        self.is_one_array = self.is_bare or [head.name for head in self.heads] == ["action"]

    def read_mask(self, mask: Any, rows: int) -> Array:
        """The mask is flat, or has a part for each head or each choice. A batch has a flat one for each row."""
        if mask is None:
            return np.ones((rows, self.mask_size), bool)
        flat = numbers(mask)
        if flat is None or flat.size not in (self.mask_size, rows * self.mask_size):
            flat = self._join_parts(mask)
        if not ((flat == 0) | (flat == 1)).all():
            raise ValueError("each entry of the mask must be 1 (allowed) or 0 (forbidden)")
        legal = np.broadcast_to(flat.reshape(-1, self.mask_size) != 0, (rows, self.mask_size))
        for i, choice in enumerate(self.choices):
            if not legal[:, choice].any(axis=1).all():
                head, at = [(head, at) for head in self.options for at in range(head.size)][i]
                raise ValueError(f"the mask forbids every choice of {head.element(at)}")
        return legal

    def _join_parts(self, mask: Any) -> Array:
        found = [mask if self.is_bare else head.find(mask, "action") for head in self.options]
        parts = [_head_mask(h, int(options.sum()), part) for (h, options), part in zip(self.options.items(), found)]
        fitting = [part for part in parts if part is not None]
        left_out = [part is ABSENT for part in found]  # a dict may leave out a head that is free
        if len(fitting) < len(parts) or (all if isinstance(mask, Mapping) else any)(left_out):
            raise ValueError(f"the mask is {mask!r:.200}, but it needs an entry for each of {self.mask_size} choices")
        return np.concatenate(fitting)

    def choose(self, outputs: Array, legal: Array, is_batch: bool) -> Any:
        """Take the largest legal output of each choice, and scale each real from -1..1 to its bounds."""
        scores = np.where(legal, outputs[:, : self.mask_size], -np.inf)
        option, real = 0, self.mask_size
        values = {}
        for head in self.heads:
            if head in self.options:
                value = np.empty((len(outputs), head.size), np.int8 if head.kind == "binary" else np.int64)
                for i, count in enumerate(self.options[head]):
                    value[:, i] = int(head.low[i]) + scores[:, option : option + count].argmax(axis=1)
                    option += count
            else:
                value = np.clip(_middle(head) + _reach(head) * outputs[:, real : real + head.size], head.low, head.high)
                real += head.size
            values[head.name] = _shaped(head, value, is_batch)
        return values[self.heads[0].name] if self.is_bare else nest(values, "action")

    def read(self, action: Any, rows: int) -> tuple[Array, Array]:
        """The reverse of choose: each choice's place among all the options, and the reals on a scale of -1 to 1."""
        options, reals = [np.zeros((rows, 0), np.int64)], [np.zeros((rows, 0), np.float32)]
        for head in self.heads:
            value = numbers(action if self.is_bare else head.find(action, "action"))
            if value is None or value.size != rows * head.size:
                raise ValueError(f"the action is {action!r:.200}; it needs {head.name} {head.shape} for each of {rows}")
            value = value.reshape(rows, head.size)
            is_whole = head not in self.options or (value == np.floor(value)).all()
            if not (is_whole and ((value >= head.low) & (value <= head.high)).all()):
                raise ValueError(f"action {head.name} is {value.squeeze().tolist()!r:.200}, outside its space")
            if head in self.options:
                options.append((value - head.low).astype(np.int64))
            else:
                reals.append((value - _middle(head)) / np.where(_reach(head) > 0, _reach(head), 1))
        firsts = np.array([choice.start for choice in self.choices], np.int64)
        return np.hstack(options) + firsts, np.hstack(reals)


def _middle(head: Part) -> Array:
    return head.low / 2 + head.high / 2


def _reach(head: Part) -> Array:
    return head.high / 2 - head.low / 2


def _shaped(head: Part, rows: Array, is_batch: bool) -> Any:
    if is_batch:
        return rows.reshape(len(rows), *head.shape)
    return rows.reshape(head.shape) if head.shape or head.kind == "continuous" else rows.item()


def _head_mask(head: Part, size: int, mask: Any) -> Array | None:
    if mask is None or mask is ABSENT:
        return np.ones(size, np.float32)
    flat = _flatten(mask)
    if flat is not None and head.kind == "binary" and flat.size == head.size:
        if np.asarray(mask).dtype == bool:  # true is a button that may be pressed
            return np.stack([np.ones_like(flat), flat], axis=1).ravel()
        return np.stack([flat != 1, flat != 0], axis=1).ravel()  # Gymnasium's: 0 and 1 force, 2 frees
    return flat if flat is not None and flat.size == size else None


def _flatten(mask: Any) -> Array | None:
    array = numbers(mask)
    if array is not None or not isinstance(mask, (list, tuple)):
        return array if array is None else array.ravel()
    parts = [part for part in map(_flatten, mask) if part is not None]  # of different lengths
    return np.concatenate(parts) if len(parts) == len(mask) else None
