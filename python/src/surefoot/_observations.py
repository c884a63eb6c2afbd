"""Turns observations, as a world gives them, into checked rows."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Callable, NamedTuple, NoReturn

import numpy as np

from ._images import read_images
from ._parts import ABSENT, MAX_VALUES, Part, numbers
from ._tensorfile import Array

# The field that the agent_ids setting adds after the world's own.
ID_FIELD = "agent_id"
MASK_KEY = "action_mask"


class Seen(NamedTuple):
    """The real inputs, each category's row in a layer's table, and each set's elements with the row of each."""

    floats: Array
    codes: Array
    sets: list[tuple[Array, Seen]]
    # Each image's planes, end to end. By the time that a network reads them, they are stacked and have their shape.
    images: Sequence[Array] = ()


class _Layout:
    """Where the values of some fields are."""

    def __init__(self, fields: list[Part], categories: int, images: Collection[Part] = ()) -> None:
        starts = np.cumsum([0, *(field.size for field in fields)])

        def gather(kind: str, values: Callable[[int, Part], Array], dtype: type) -> Array:
            own = [values(at, f) for at, f in zip(starts, fields) if f.kind == kind and f not in images]
            return np.concatenate([np.zeros(0, dtype), *own])

        self.floats = gather("floats", lambda at, f: at + np.arange(f.size), np.int64)
        self.categories = gather("categories", lambda at, f: at + np.arange(f.size), np.int64)
        self.low = gather("categories", lambda _, f: f.low, np.float32)
        self.high = gather("categories", lambda _, f: f.high, np.float32)
        classes = (self.high - self.low).astype(np.int64) + 1
        self.first_rows = np.cumsum(classes) - classes
        clamped = gather("categories", lambda _, f: np.full(f.size, f.clamp), bool)
        self.ceiling = np.where(clamped | (classes == categories), self.high, np.inf)
        self.sets = [(at, f, _Layout(f.parts, categories)) for at, f in zip(starts, fields) if f.parts]

    def read(self, rows: Array, refuse: Callable[[int, int, str], NoReturn]) -> Seen:
        values = np.minimum(rows[:, self.categories], self.ceiling)
        for row, column in np.argwhere((values < self.low) | (values > self.high) | (values != np.floor(values))):
            refuse(row, self.categories[column], ", which is none of its categories")
        sets = [_elements(rows, at, field, layout, refuse) for at, field, layout in self.sets]
        return Seen(rows[:, self.floats], (values - self.low).astype(np.int64) + self.first_rows, sets)


def _elements(
    rows: Array, at: int, field: Part, layout: _Layout, refuse: Callable[[int, int, str], NoReturn]
) -> tuple[Array, Seen]:
    counts, size = rows[:, at], field.element_size
    for row in np.flatnonzero((counts < 0) | (counts > field.most) | (counts != np.floor(counts))):
        refuse(int(row), at, f", but the {field.kind} has room for {field.most}")
    owners, places = np.nonzero(np.arange(field.most) < counts[:, None])
    present = rows[:, at + 1 : at + field.size].reshape(len(rows), field.most, size)[owners, places]
    return owners, layout.read(present, lambda i, j, why: refuse(owners[i], at + 1 + places[i] * size + j, why))


class Observations:
    def __init__(self, design: Mapping[str, Any], categories: int, from_python: bool, weights: int) -> None:
        """`categories` is the run's python.categories, under which larger numbers count as the last.

        The file's count of `weights` bounds the work that an observation may ask for.
        """
        self.fields, self.from_python = [Part(field) for field in design["observation"]], from_python
        self.starts = np.cumsum([0, *(field.size for field in self.fields)])
        if self.starts[-1] > MAX_VALUES:
            raise ValueError(f"its observation has {self.starts[-1]} values; the limit is {MAX_VALUES}")
        self.images = read_images(design.get("images") or (), self.fields)
        if sum(image.cost() for image in self.images) > 16 * weights + (1 << 21):
            raise ValueError("its observation is too large for a file with so few weights")
        self.layout = _Layout(self.fields, categories, {image.field for image in self.images})
        self.grids = {im.field: _Layout([im.field], categories) for im in self.images if im.field.kind == "categories"}
        self.were_bright: set[Part] = set()  # after which a picture of floats up to 1 is only dark

    def mask_within(self, obs: Any) -> Any:
        """An observation's own mask, or None."""
        if not self._is_list(obs):
            return obs.get(MASK_KEY) if isinstance(obs, Mapping) else None
        masks = [one.get(MASK_KEY) for one in obs]
        return None if any(mask is None for mask in masks) else masks

    def _is_list(self, obs: Any) -> bool:
        """Whether it is a dict for each of several agents, and not one agent's tuple or set of dicts."""
        are_dicts = isinstance(obs, (list, tuple)) and len(obs) > 0 and all(isinstance(one, Mapping) for one in obs)
        return are_dicts and self.fields[0].find(obs, "obs") is ABSENT

    def read(self, obs: Any, agent_id: Any) -> tuple[Seen, bool]:
        """Give the inputs, and whether `obs` was a batch."""
        rows, is_batch = self._rows_with_id(obs, agent_id)

        def refuse(row: int, column: int, why: str) -> NoReturn:
            number = int(np.searchsorted(self.starts, column, "right")) - 1
            field, i = self.fields[number], column - self.starts[number]
            where = f" in row {row}" if is_batch else ""
            raise ValueError(f"observation {field.element(i)}{where} is {rows[row, column]:g}{why}")

        if not np.isfinite(rows).all():
            row, column = np.argwhere(~np.isfinite(rows))[0]
            refuse(row, column, "")
        frames = [image.prepare(self._usable(rows, image.number, refuse)) for image in self.images]
        return self.layout.read(rows, refuse)._replace(images=frames), is_batch

    def _usable(self, rows: Array, number: int, refuse: Callable[[int, int, str], NoReturn]) -> Array:
        """The values of a field that is read as an image, checked and clamped."""
        field, at = self.fields[number], self.starts[number]
        values = rows[:, at : at + field.size]
        if field.kind == "categories":
            self.grids[field].read(values, lambda row, column, why: refuse(row, at + column, why))
            return np.asarray(np.minimum(values, field.high))
        if field.kind == "floats":
            return values
        most = values.max(initial=0)
        if values.min(initial=0) < -0.5 or most >= 255.5:
            row, column = np.argwhere((values < -0.5) | (values >= 255.5))[0]
            refuse(row, at + column, ", but an image holds bytes, from 0 to 255")
        if most > 1:
            self.were_bright.add(field)
        if field not in self.were_bright and (values != np.floor(values)).any():
            raise ValueError(f"observation {field.name} holds floats up to {most:.3g}, not bytes: multiply it by 255")
        return values

    def _rows(self, fields: list[Part], obs: Any) -> tuple[Array, bool]:
        """With a set, only a list of dicts, or a Go world's or a game's flat rows, can be a batch."""
        if self._is_list(obs):
            return np.stack([_row(fields, one, "obs") for one in obs]), True
        if not any(field.parts for field in fields):
            return _rows(fields, obs)
        flat, size = None if self.from_python else numbers(obs), sum(field.size for field in fields)
        if flat is not None and flat.ndim in (1, 2) and flat.shape[-1] == size:
            return flat.reshape(-1, size), flat.ndim == 2
        return _row(fields, obs, "obs")[None], False

    def _rows_with_id(self, obs: Any, agent_id: Any) -> tuple[Array, bool]:
        *own, last = self.fields
        if agent_id is not None:
            if last.name != ID_FIELD or not own:
                raise ValueError("agent_id is for a group that was trained with the agent_ids setting")
            rows, is_batch = self._rows(own, obs)
            ids = [_number_of(agent) % (int(last.high[0]) + 1) for agent in np.ravel(agent_id)]
            return np.column_stack([rows, np.broadcast_to(np.array(ids, np.float32), len(rows))]), is_batch
        try:
            return self._rows(self.fields, obs)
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
    is_flat = isinstance(obs, (list, tuple)) and all(np.isscalar(v) and not isinstance(v, (str, bytes)) for v in obs)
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


def _row(fields: list[Part], whole: Any, root: str) -> Array:
    """One observation or element. A lone field need not be named."""
    parts = []
    for field in fields:
        value = field.find(whole, root)
        if value is ABSENT and len(fields) == 1:
            value = whole
        if field.parts and value is not ABSENT:
            parts.append(_set_values(field, value))
            continue
        parts.append(_array(field, value, whole).ravel())
        if len(parts[-1]) != field.size:
            raise ValueError(f"observation {field.name} has {len(parts[-1])} values, and its shape is {field.shape}")
    return np.concatenate(parts)


def _set_values(field: Part, value: Any) -> Array:
    """A set is a sequence, or a dict of stacked arrays. An optional is None if it is absent."""
    try:
        if field.kind == "optional":
            present = [] if value is None else [value]
        else:
            present = _unstack(value) if isinstance(value, Mapping) else list(value)
    except TypeError:
        raise ValueError(f"observation {field.name} is {value!r:.200}, not a sequence of elements") from None
    values = np.concatenate([[len(present)], *(_row(field.parts, item, "item") for item in present[: field.most])])
    return np.pad(values.astype(np.float32), (0, field.size - len(values)))


def _unstack(stacked: Mapping[Any, Any]) -> list[Any]:
    columns = [_unstack(part) if isinstance(part, Mapping) else part for part in stacked.values()]
    return [dict(zip(stacked, row)) for row in zip(*columns)]


def _flat_rows(fields: list[Part], obs: Any) -> tuple[Array, bool]:
    """The fields end to end, as a Go world has them."""
    array, size = fields[0].numbers(obs) if len(fields) == 1 else numbers(obs), sum(field.size for field in fields)
    if array is not None and len(fields) == 1:
        return _rows(fields, {fields[0].name: array})
    if array is None or array.ndim not in (1, 2) or array.shape[-1] != size:
        wanted = ", ".join(f"{field.name} {field.shape}" for field in fields)
        raise ValueError(f"the observation must hold {wanted}, or their {size} values end to end; it is {obs!r:.200}")
    return array.reshape(-1, size), array.ndim == 2


def _array(field: Part, value: Any, obs: Any) -> Array:
    if value is ABSENT:
        has = f"has {', '.join(map(repr, obs))}" if isinstance(obs, Mapping) else f"is {obs!r:.200}"
        raise ValueError(f"the observation has no {field.name}: it {has}")
    array = field.numbers(value)
    if array is None:
        hint = "; if that is what reset returned, take its first part" if isinstance(value, tuple) else ""
        wanted = "a text" if field.is_text else f"numbers of shape {field.shape}"
        raise ValueError(f"observation {field.name} is {value!r:.200}, not {wanted}{hint}")
    return array


def _same_order(*shapes: tuple[int, ...]) -> bool:
    """Whether the shapes differ only by axes of one, or by one of them being flat, as training allows."""
    given, declared = ([axis for axis in shape if axis != 1] for shape in shapes)
    return given == declared or min(len(given), len(declared)) <= 1
