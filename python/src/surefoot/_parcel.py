"""Carries objects that exist only in this process to the trainer's workers."""

from __future__ import annotations

import contextlib
import itertools
import os
import pickle
import re
import shutil
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _unpack
from ._environments import local_source, named_source
from ._errors import Refusal
from ._settings import is_plain

if TYPE_CHECKING:
    from ._pickling import Pickled

STEM = "surefoot_objects"
CONFIG = "config.toml"
# With a number, it is the key of a function that plays in a tournament.
PLAYER = "player_"


class Parcel:
    """The settings of one command, of which some may have to be pickled."""

    def __init__(self, settings: dict[str, Any], resumes: bool = False) -> None:
        self.settings, self.resumes = settings, resumes
        self.functions = {k: v for k, v in settings.items() if _takes_function(k) and callable(v)}
        self.arguments = {k[4:]: v for k, v in settings.items() if k.startswith("env.") and not is_plain(v)}
        environment = settings.get("environment")
        self.source = None if environment is None else local_source(environment)
        if self.arguments and self.source is None and environment is not None:
            self.source = named_source(os.fspath(environment))
        if self.source is None:  # no Python will unpack them, so they go as text or not at all
            self.arguments = {}
        self.folders = import_path()
        if self.source and self.source.kind == "file":
            self.folders = list(dict.fromkeys([*self.folders, os.path.dirname(self.source.value[0])]))
        self.pickled = self._pickle() if self.source or self.functions else None

    def _pickle(self) -> Pickled:
        from . import _pickling  # here, so that acting needs NumPy alone

        objects = {
            "environment": self.source and (self.source.kind, self.source.value),
            "arguments": self.arguments,
            "resumes": self.resumes,
            "functions": {_identifier(key): function for key, function in self.functions.items()},
        }
        try:
            return _pickling.dumps(objects, self.folders)
        except Exception as error:
            parts = {f"env.{name}": value for name, value in self.arguments.items()} | self.functions
            culprit = next(
                (name for name, value in parts.items() if not _pickling.can_pickle(value)), "the environment"
            )
            raise Refusal(
                f"{culprit} cannot be sent to the processes that run the worlds: {error}\n"
                "  Open files, sockets and windows within the environment, not in a global that it uses."
            ) from error

    @contextlib.contextmanager
    def delivered(self, run: Path | None) -> Iterator[dict[str, Any]]:
        """Give the settings that name the objects. They stay in `run` if its settings come to name them."""
        if not self.pickled:
            yield self.settings
        elif run is None:
            with tempfile.TemporaryDirectory(prefix="surefoot-") as scratch:
                yield self._write(Path(scratch))
        else:
            folder = new_folder(run / "python").absolute()
            made = folder.stat()
            try:
                yield self._write(folder)
            finally:
                with contextlib.suppress(OSError):  # if the run was renamed, another may have its old name
                    if os.path.samestat(made, folder.stat()) and not _is_named(folder, folder.with_name(CONFIG)):
                        shutil.rmtree(folder)

    def _write(self, folder: Path) -> dict[str, Any]:
        module, data = folder / f"{STEM}.py", folder / f"{STEM}.pickle"
        assert self.pickled is not None
        folders = [(_relative(place, folder), names) for place, names in zip(self.folders, self.pickled.contents)]
        data.write_bytes(pickle.dumps((sys.version_info[:2], folders, self.pickled.cells)) + self.pickled.data)
        shutil.copyfile(_unpack.__file__, module)
        settings = self.settings | {f"env.{name}": f"{_unpack.MARK}{data}" for name in self.arguments}
        for key in [*self.functions, *["environment"] * bool(self.source)]:
            settings[key] = f"{module}:{_identifier(key)}"
        return settings


def new_folder(wanted: Path) -> Path:
    """Make a folder that nobody else has, with a number after its name if need be."""
    for n in itertools.count(1):
        folder = wanted if n == 1 else wanted.with_name(f"{wanted.name}-{n}")
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                folder.mkdir()
                break
        except OSError as error:
            raise Refusal(f"cannot make the run's folder: {error}") from error
    return folder


def import_path() -> list[str]:
    """sys.path, less the interpreter's own folders, which would break any other that is given the run."""
    library = Path(sysconfig.get_path("stdlib"))
    own = {library, library / "lib-dynload", Path(sys.base_prefix, "DLLs"), *map(Path, site.getsitepackages())}
    folders = dict.fromkeys(Path(os.path.abspath(entry)) for entry in sys.path)
    return [str(folder) for folder in folders if folder not in own and folder.exists()]


def _relative(place: str, start: Path) -> str | None:
    """It is None for a place on another drive."""
    try:
        return Path(os.path.relpath(place, start)).as_posix()
    except ValueError:
        return None


def _takes_function(key: str) -> bool:
    return key in ("opponent", "python.mask", "python.legal_actions") or key.startswith(PLAYER)


def _identifier(key: str) -> str:
    return key.rpartition(".")[2]


def _is_named(folder: Path, config: Path) -> bool:
    return config.is_file() and bool(re.search(rf"{folder.name}[\\/]+{STEM}".encode(), config.read_bytes()))
