"""Prints this Python's version and packages as JSON. It imports none of them but NumPy.

It is appended to the worker's commands.py. That defines install(), and lets these annotations run on Python 3.7.
"""

import json
import platform
import re
import sys
from pathlib import Path

KNOWN = (
    "numpy|gymnasium|gym|pettingzoo|mpe2|ray|torch|stable_baselines3|box2d|box2d_py|mujoco|cloudpickle"
    "|onnxruntime|surefoot"
)


def packages() -> dict[str, str]:
    """Python 3.7 has no importlib.metadata, so the versions are read from the folders' names."""
    found: dict[str, str] = {}
    for folder in sys.path:
        for info in sorted(Path(folder).glob("*-info")):
            match = re.fullmatch(rf"({KNOWN})-([^-]+).*\.(dist|egg)-info", info.name.lower())
            if match:
                found.setdefault(match[1].replace("_", "-"), match[2])
    return found


def numpy_error() -> str:
    try:
        __import__("numpy")
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return ""


report = {"version": platform.python_version(), "packages": packages(), "numpy_error": numpy_error()}
print(json.dumps({**report, "install": globals()["install"]("numpy").replace("\n", "\n  ")}))
