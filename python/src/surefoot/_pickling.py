"""Pickles code by value, so that a traceback still shows where it was written, and paths as parts of their project."""

from __future__ import annotations

import io
import linecache
import marshal
import os
import pkgutil
import sys
from collections.abc import Sequence
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

import cloudpickle

from ._unpack import with_file_name


class Pickled(NamedTuple):
    data: bytes
    # The lines of the notebook cells that its code is from.
    cells: dict[str, list[str]]
    # For each folder, names within it, by which it can be known after a move.
    contents: list[list[str]]


class _Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    """_unpack reads its persistent ids."""

    def __init__(self, file: io.BytesIO, folders: Sequence[str]) -> None:
        super().__init__(file)
        self.cells: dict[str, list[str]] = {}
        self.named: list[set[str]] = [set() for _ in folders]
        not_roots = [(os.path.join(f, ""), i) for i, f in enumerate(folders) if f != os.path.dirname(f)]
        self.prefixes = sorted(not_roots, reverse=True)  # a folder comes before those that hold it

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle's own way drops the file's name
            if not os.path.exists(value.co_filename):
                self.cells[value.co_filename] = linecache.getlines(value.co_filename)
            return "code", marshal.dumps(with_file_name(value, "")), value.co_filename
        if type(value) not in (str, type(Path())) or value in self.cells:
            return None
        for prefix, i in self.prefixes:
            if (str(value) + os.sep).startswith(prefix):
                parts = str(value)[len(prefix) - 1 :].split(os.sep)[1:]
                self.named[i].update(filter(None, parts[:1]))
                return "text" if isinstance(value, str) else "path", i, parts
        return None


def dumps(value: Any, folders: Sequence[str] = ()) -> Pickled:
    """A path within one of the folders is stored as the folder's number, and the rest of the path."""
    file = io.BytesIO()
    pickler = _Pickler(file, folders)
    pickler.dump(value)
    contents = [sorted(named | _modules_in(folder)) for folder, named in zip(folders, pickler.named)]
    return Pickled(file.getvalue(), pickler.cells, contents)


def _modules_in(folder: str) -> set[str]:
    """Those that have been imported. If none has, the code may yet import any."""
    files = {found.name: found.name + ".py" * (not found.ispkg) for found in pkgutil.iter_modules([folder])}
    return {file for name, file in files.items() if name in sys.modules} or set(files.values())


def can_pickle(value: Any) -> bool:
    try:
        dumps(value)
    except Exception:
        return False
    return True
