"""What can go wrong, in words for the user."""

from __future__ import annotations

import importlib
import reprlib
import traceback
from typing import Any


class Refusal(Exception):
    """The environment cannot be used as it was asked for. The first line is the cause."""

    def __init__(self, *lines: str) -> None:
        super().__init__(*lines)
        self.lines = [line for line in lines if line]


class Fault(Exception):
    """A world gave something that cannot be trained on."""

    def __init__(self, code: str, *lines: str, field: str = "", kind: str = "") -> None:
        super().__init__(code, *lines)
        self.code, self.lines, self.field, self.agent = code, list(lines), field, ""
        self.kind = kind  # faults of different kinds are not merged

    def finding(self) -> dict[str, Any]:
        place = {"field": self.field, "agent": self.agent, "kind": self.kind}
        return {"severity": "fault", "code": self.code, "lines": self.lines, **place}


class Crowding(Exception):
    """A process could make one world, but not another."""

    def __init__(self, evidence: str, cause: Refusal | Fault) -> None:
        super().__init__(evidence)
        self.evidence, self.cause = evidence, cause


def raised(what: str, error: BaseException) -> Fault:
    """The fault of the user's code raising an exception."""
    places = [f"{frame.f_code.co_filename}:{line}" for frame, line in traceback.walk_tb(error.__traceback__)]
    kind = " ".join([type(error).__name__, *places[-1:]])
    return Fault("env.error", f"{what} raised {summary(error)}", user_traceback(error), kind=kind)


def summary(error: BaseException) -> str:
    """The error's type and first line. A SyntaxError's place comes before that, indented, and notes after."""
    parts = traceback.format_exception_only(type(error), error)
    return next(part for part in parts if not part.startswith(" ")).splitlines()[0][:300]


def user_traceback(error: BaseException) -> str:
    """The traceback, without the worker's own calls or the import system's."""
    parts = traceback.format_exception(type(error), error, error.__traceback__)
    hidden = 'File "<surefoot>', 'File "<frozen importlib', f'File "{importlib.__file__}"'
    parts = [part for part in parts if not part.lstrip().startswith(hidden)]
    text = "".join(parts) if any(part.startswith(" ") for part in parts) else ""  # no call is the user's
    return text if len(text) <= 16000 else text[:4000] + "\n  ...\n" + text[-12000:]


def show(value: Any) -> str:
    """A short description of a value that the user's code gave."""
    shape = getattr(value, "shape", None)
    if isinstance(shape, tuple) and shape:
        return f"an array of shape {tuple(shape)}"
    return reprlib.repr(plain(value))


def plain(value: Any) -> Any:
    """The value with Python's numbers and lists in place of NumPy's, which print their types."""
    if isinstance(value, dict):
        return {key: plain(inner) for key, inner in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value
