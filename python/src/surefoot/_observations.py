"""Turns observations, as a world gives them, into checked rows."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._parts import ABSENT, Part, numbers
from ._tensorfile import Array

# The field that the agent_ids setting adds after the world's own.
ID_FIELD = "agent_id"


class Observations:
    def __init__(self, fields: Sequence[Mapping[str, Any]], categories: int) -> None:
        """`categories` is the run's python.categories, under which larger numbers count as the last."""
        self.fields = [Part(field) for field in fields]
        self.owners = [(field, i) for field in self.fields for i in range(field.size)]
        is_category = np.array([field.kind == "categories" for field, _ in self.owners])
        self.floats, self.categories = np.flatnonzero(~is_category), np.flatnonzero(is_category)
        self.low = np.concatenate([field.low for field in self.fields])[self.categories]
        self.high = np.concatenate([field.high for field in self.fields])[self.categories]
        classes = (self.high - self.low).astype(np.int64) + 1
        self.first_rows = np.cumsum(classes) - classes
        self.ceiling = np.where(classes == categories, self.high, np.inf)

    def read(self, obs: Any, agent_id: Any) -> tuple[Array, Array, bool]:
        """Give the real inputs, each category's row in the first layer's table, and whether `obs` was a batch."""
        rows, is_batch = self._rows_with_id(obs, agent_id)
        self._require(np.isfinite(rows), rows, np.arange(len(self.owners)), is_batch, "")
        values = np.minimum(rows[:, self.categories], self.ceiling)
        known = (values >= self.low) & (values <= self.high) & (values == np.floor(values))
        self._require(known, rows, self.categories, is_batch, ", which is none of its categories")
        return rows[:, self.floats], (values - self.low).astype(np.int64) + self.first_rows, is_batch

    def _require(self, good: Array, rows: Array, columns: Array, is_batch: bool, why: str) -> None:
        if not good.all():
            row, column = np.argwhere(~good)[0]
            field, i = self.owners[columns[column]]
            where = f" in row {row}" if is_batch else ""
            raise ValueError(f"observation {field.element(i)}{where} is {rows[row, columns[column]]:g}{why}")

    def _rows_with_id(self, obs: Any, agent_id: Any) -> tuple[Array, bool]:
        *own, last = self.fields
        if agent_id is not None:
            if last.name != ID_FIELD or not own:
                raise ValueError("agent_id is for a group that was trained with the agent_ids setting")
            rows, is_batch = _rows(own, obs)
            ids = [_number_of(agent) % (int(last.high[0]) + 1) for agent in np.ravel(agent_id)]
            return np.column_stack([rows, np.broadcast_to(np.array(ids, np.float32), len(rows))]), is_batch
        try:
            return _rows(self.fields, obs)
        except ValueError as error:
            if last.name != ID_FIELD:
                raise
            raise ValueError(f"{error}\nIf the group was trained with agent_ids, act needs agent_id=N.") from None


def _number_of(agent: Any) -> int:
    digits = re.search(r"[0-9]+$", str(agent))
    if digits is None:
        raise ValueError(f"agent_id is {agent}, which ends in no number: give its place among the agents, from 0")
    return int(digits[0])


def _rows(fields: list[Part], obs: Any) -> tuple[Array, bool]:
    found = [field.find(obs, "obs") for field in fields]
    is_flat = isinstance(obs, (list, tuple)) and all(map(np.isscalar, obs))
    if is_flat or (not isinstance(obs, Mapping) and any(value is ABSENT for value in found)):
        return _flat_rows(fields, obs)
    arrays = [_array(field, value, obs) for field, value in zip(fields, found)]
    lengths = {a.shape[:1] if a.shape[1:] == f.shape else () for f, a in zip(fields, arrays)}
    if len(lengths) == 1 and () not in lengths:
        return np.concatenate([a.reshape(len(a), f.size) for f, a in zip(fields, arrays)], axis=1), True
    for field, array in zip(fields, arrays):
        if not _same_order(array.shape, field.shape) or array.size != field.size:
            raise ValueError(f"observation {field.name} has shape {array.shape}, not {field.shape}")
    return np.concatenate([array.ravel() for array in arrays])[None], False


def _flat_rows(fields: list[Part], obs: Any) -> tuple[Array, bool]:
    """The fields end to end, as a Go world has them."""
    array, size = numbers(obs), sum(field.size for field in fields)
    if array is not None and len(fields) == 1:
        return _rows(fields, {fields[0].name: array})
    if array is None or array.ndim not in (1, 2) or array.shape[-1] != size:
        wanted = ", ".join(f"{field.name} {field.shape}" for field in fields)
        raise ValueError(f"the observation must hold {wanted}, or their {size} values end to end; it is {obs!r:.200}")
    return array.reshape(-1, size), array.ndim == 2


def _array(field: Part, value: Any, obs: Any) -> Array:
    if value is ABSENT:
        raise ValueError(f"the observation has no {field.name}: it has {', '.join(map(repr, obs))}")
    array = numbers(value)
    if array is None:
        hint = "; if that is what reset returned, take its first part" if isinstance(value, tuple) else ""
        raise ValueError(f"observation {field.name} is {value!r:.200}, not numbers of shape {field.shape}{hint}")
    return array


def _same_order(*shapes: tuple[int, ...]) -> bool:
    """Whether the shapes differ only by axes of one, or by one of them being flat, as training allows."""
    given, declared = ([axis for axis in shape if axis != 1] for shape in shapes)
    return given == declared or min(len(given), len(declared)) <= 1
