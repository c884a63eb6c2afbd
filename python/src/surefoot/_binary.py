"""Finds the trainer."""

from __future__ import annotations

import contextlib
import os
import shutil
from importlib import metadata
from pathlib import Path

from ._errors import Error

NAME = "surefoot.exe" if os.name == "nt" else "surefoot"


def find_binary() -> str:
    """The one that came with this package is preferred to the PATH's, since its folder may not be on the PATH."""
    chosen = os.environ.get("SUREFOOT_BINARY")
    if chosen:
        if not shutil.which(chosen):
            raise Error(f"SUREFOOT_BINARY is {chosen}, which is not a program")
        return chosen
    places = [Path(__file__).parent.parent / "bin" / NAME]  # where pip install --target puts it
    with contextlib.suppress(metadata.PackageNotFoundError):
        places += [Path(file.locate()).resolve() for file in metadata.files("surefoot") or () if file.name == NAME]
    found = next((str(place) for place in places if place.is_file()), None) or shutil.which(NAME)
    if found is None:
        raise Error("the surefoot program is missing; install the package again, or name it in SUREFOOT_BINARY")
    return found
