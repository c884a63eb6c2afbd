"""Pickles code by value, so that a traceback from a worker still shows where it was written."""

from __future__ import annotations

import io
import linecache
import marshal
import os
from types import CodeType
from typing import Any

import cloudpickle


class _Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.cells: dict[str, list[str]] = {}

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, CodeType):
            return super().reducer_override(value)
        if not os.path.exists(value.co_filename):
            self.cells[value.co_filename] = linecache.getlines(value.co_filename)
        return marshal.loads, (marshal.dumps(value),)  # cloudpickle's own way drops the file's name


def dumps(value: Any) -> tuple[bytes, dict[str, list[str]]]:
    """Give the pickle, and the lines of the notebook cells that its code is from."""
    file = io.BytesIO()
    pickler = _Pickler(file)
    pickler.dump(value)
    return file.getvalue(), pickler.cells


def can_pickle(value: Any) -> bool:
    try:
        dumps(value)
    except Exception:
        return False
    return True
