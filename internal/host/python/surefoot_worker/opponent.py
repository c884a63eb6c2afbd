"""Serves an opponent that is a Python function: function(obs, mask) returns an action."""

from __future__ import annotations

import base64
import json
import sys
from typing import Any, Callable, NoReturn

import numpy as np

from . import wire
from .loading import Loader
from .problems import Refusal, show, summary, user_traceback
from .seeding import seed_globals
from .status import CALL, Status
from .values import numbers


def serve(
    connection: wire.Connection, job: dict[str, Any], status: Status, refuse_at_once: Callable[[Refusal], NoReturn]
) -> NoReturn:
    sys.path[:0] = job["path"]
    seed_globals(0)
    function = Loader(refuse_at_once).find(job["opponent"])
    if not callable(function):
        raise Refusal(f"{job['opponent']} is not a function", "It is called as function(obs, mask).")
    connection.send_json({})
    while True:
        answer = _play(function, json.loads(connection.receive()), status.words)
        status.words[CALL] = 0
        connection.send_json(answer)


def _play(function: Callable[[Any, Any], Any], turns: dict[str, Any], status: memoryview) -> dict[str, Any]:
    fields, heads, count = turns["group"]["observation"], turns["group"]["action"], len(turns["seeds"])
    rows = np.frombuffer(base64.b64decode(turns["obs"]), np.float32).reshape(count, -1)
    masks = np.frombuffer(base64.b64decode(turns["legal"]), bool)
    actions: list[list[float]] = []
    for row, mask, seed in zip(rows, np.split(masks, count), turns["seeds"]):
        status[CALL] = len(actions) + 1
        seed_globals(seed)
        try:
            action = function(_structured(fields, row), mask.copy() if mask.size else None)
        except (Exception, SystemExit) as error:
            return {"actions": actions, "error": [f"it raised {summary(error)}", user_traceback(error)]}
        flat = _flat(heads, action)
        if flat is None:
            names = ", ".join(head["name"] for head in heads)
            return {"actions": actions, "error": [f"it returned {show(action)}, which is no value for {names}"]}
        actions.append(flat)
    return {"actions": actions}


def _structured(fields: list[dict[str, Any]], row: np.ndarray) -> Any:
    """A lone field's value, or a dict of them by name. A set is a tuple, and an optional that is absent is None."""
    parts: dict[str, Any] = {}
    for field in fields:
        own, row = row[: _size(field)], row[_size(field) :]
        if "element" in field:
            rows = own[1:].reshape(-1, sum(map(_size, field["element"])))[: int(own[0])]
            present = tuple(_structured(field["element"], element) for element in rows)
            parts[field["name"]] = present if field["kind"] == "set" else (*present, None)[0]
        elif field["kind"] == "image":
            parts[field["name"]] = own.view(np.uint8)[: np.prod(field["shape"])].reshape(field["shape"]).copy()
        else:
            dtype = np.float32 if field["kind"] == "floats" else np.int64
            parts[field["name"]] = own.astype(dtype).reshape(field.get("shape", ()))[()]
    return parts if len(fields) > 1 else parts[fields[0]["name"]]


def _size(field: dict[str, Any]) -> int:
    count = int(np.prod(field.get("shape", ())))
    if field["kind"] == "image":
        return (count + 3) // 4
    return 1 + count * sum(map(_size, field["element"])) if "element" in field else count


def _flat(heads: list[dict[str, Any]], action: Any) -> list[float] | None:
    """The values of an action that is one head's, or a dict or a tuple of several."""
    if isinstance(action, dict):
        parts = [action.get(head["name"]) for head in heads]
    else:
        parts = list(action) if len(heads) > 1 and isinstance(action, (list, tuple)) else [action]
    values: list[float] = []
    for head, array in zip(heads, map(numbers, parts)):
        if array is None or array.size != np.prod(head.get("shape", ())) or not (np.abs(array * 1.0) < 1e38).all():
            return None
        values += array.astype(float).ravel().tolist()
    return values if len(parts) == len(heads) else None
