"""Turns Python's ways of giving settings into the command line's."""

from __future__ import annotations

import datetime
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._errors import Refusal

# A longer argument is pickled, since Windows allows a whole command line only 32,767 characters.
LONGEST_PLAIN = 2000
# TOML has no null, so the trainer reads a table with this one key as None.
NONE_KEY = "$none"


def flatten(*sources: Mapping[str, Any] | None) -> dict[str, Any]:
    """Name nested settings with dots. Later sources override earlier ones."""
    return {key: value for source in sources for key, value in _walk("", source or {})}


def _walk(prefix: str, table: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        key = f"{prefix}{name}"
        if key.startswith("env."):  # it is the environment's, to the letter
            yield key, value
        elif key.startswith("parameters."):  # a table replaces the whole of a stored one
            yield key, "none" if value is None else value
        elif isinstance(value, Mapping):
            yield from _walk(key + ".", value)
        elif value is not None:
            yield key.removesuffix("_") if name in ("from_", "lambda_") else key, value


def flags(settings: Mapping[str, Any]) -> list[str]:
    return [f"--set={key}={_toml(key, value)}" for key, value in settings.items()]


def is_plain(value: Any) -> bool:
    """Whether an environment's argument would come through TOML as it went in."""
    return _has_plain_types(value, depth=8) and len(_toml("", value)) <= LONGEST_PLAIN


def _has_plain_types(value: Any, depth: int) -> bool:
    if type(value) is list:
        return depth > 0 and all(_has_plain_types(element, depth - 1) for element in value)
    if type(value) is dict:
        return all(type(key) is str and key != NONE_KEY for key in value) and _is_sorted_table(value, depth)
    return type(value) in (bool, float, str, type(None)) or (type(value) is int and abs(value) < 2**63)


def _is_sorted_table(table: dict[str, Any], depth: int) -> bool:
    """The trainer sorts a table's keys, and a world may depend on their order."""
    return list(table) == sorted(table) and _has_plain_types(list(table.values()), depth)


def _toml(key: str, value: Any) -> str:
    if isinstance(value, (np.generic, np.ndarray)):
        value = value.tolist()
    elif isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if value is None and (not key or key.startswith("env.")):
        value = {NONE_KEY: True}
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, (int, float)):
        return str(value)
    if isinstance(value, str):  # --set does not read text that holds a # as TOML
        return json.dumps(value, ensure_ascii=False).replace("#", r"\u0023").replace("\x7f", r"\u007f")
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(_toml(key, element) for element in value) + "]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key, str(k))} = {_toml(key, v)}" for k, v in value.items()) + "}"
    raise Refusal(f"bad setting {key}: it cannot hold a {type(value).__name__}")
