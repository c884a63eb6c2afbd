"""Gives a world its episode's parameters, as the options of its reset, and notes which of them it reads."""

from __future__ import annotations

from typing import Any, Callable

from .problems import Refusal
from .wire import Frames

# A careless world may make up names without end.
MOST_NAMES = 1024
# This option is a vector environment's own.
RESET_MASK = "reset_mask"

_asked: set[str] = {RESET_MASK}
_unsent: list[str] = []


def _note(name: Any) -> None:
    if isinstance(name, str) and name not in _asked and len(_asked) < MOST_NAMES:
        _asked.add(name)
        _unsent.append(name)


def send_asked(frames: Frames) -> None:
    """Tell the trainer of the names that the worlds have asked for since the last call."""
    while _unsent:
        frames.asked(_unsent.pop())


def _reads_one(method: Callable[..., Any]) -> Any:
    def read(self: Options, name: Any, *rest: Any) -> Any:
        _note(name)
        return method(self, name, *rest)

    return read


def _reads_all(method: Callable[..., Any]) -> Any:
    def read(self: Options, *arguments: Any) -> Any:
        for name in dict.keys(self):
            _note(name)
        return method(self, *arguments)

    return read


class Options(dict):  # type: ignore[type-arg]
    """A dictionary that notes what is read from it. Whatever copies it, or goes through it, reads it all."""

    __getitem__ = _reads_one(dict.__getitem__)
    __contains__ = _reads_one(dict.__contains__)
    get = _reads_one(dict.get)
    pop = _reads_one(dict.pop)
    setdefault = _reads_one(dict.setdefault)

    __iter__ = _reads_all(dict.__iter__)
    __eq__ = _reads_all(dict.__eq__)
    keys = _reads_all(dict.keys)
    values = _reads_all(dict.values)
    items = _reads_all(dict.items)
    copy = _reads_all(dict.copy)
    popitem = _reads_all(dict.popitem)

    def __reduce__(self) -> Any:
        """Another process may not have this class."""
        return dict, (dict(self.items()),)


def refusal(parameters: dict[str, Any], cause: str, *advice: str) -> Refusal:
    name = min(parameters)
    return Refusal(
        f"parameters.{name} cannot reach the environment, since {cause}",
        *advice,
        f"If the environment takes this value as it is made, the setting is env.{name}",
    )
