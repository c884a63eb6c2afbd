"""Writes commands that a user can type as they are. The doctor runs this file too, so it stands alone."""

from __future__ import annotations

import importlib.util
import os
import re
import shlex
import shutil
import sys
import sysconfig

ANOTHER_PYTHON = "Or choose another Python: activate its environment, or add --python PATH"


def quote(word: str) -> str:
    if sys.platform != "win32":
        return shlex.quote(word)
    if re.fullmatch(r"[\w./:=+\\-]+", word):
        return word
    if re.search('["$`%]', word):
        return "'" + word.replace("'", "''") + "'"
    return f'"{word}"'  # read alike by cmd and PowerShell


def install(*packages: str) -> str:
    """The lines that install packages for this interpreter."""
    python, names = quote(sys.executable), " ".join(map(quote, packages))
    is_managed = os.path.exists(os.path.join(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED"))
    if is_managed and sys.prefix == sys.base_prefix:
        return (
            f"This Python is the system's, so first: {python} -m venv --system-site-packages surefoot-venv\n"
            f"To install it: surefoot-venv/bin/python -m pip install {names}\n"
            "Then add --python surefoot-venv"
        )
    by_pip = f"To install it: {python} -m pip install {names}"
    if importlib.util.find_spec("pip"):
        return by_pip
    if shutil.which("uv"):
        return f"To install it: uv pip install --python {python} {names}"
    return f"It has no pip, so first: {python} -m ensurepip\n{by_pip}"
