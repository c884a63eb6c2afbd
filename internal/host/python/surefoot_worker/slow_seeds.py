"""Notices a world that spends much of its time on being seeded, such as by loading its level again.

It times only the resets that are made anyway, since one more could change what a world does next.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import linecache
import sys
import time
from types import FrameType
from typing import Any, Callable

from .wire import Frames

# Seeding is slow if it takes so many seconds, and such a share of the world's time, in each of so many resets.
SECONDS, SHARE, SAMPLES = 0.002, 0.1, 3
# After so many resets with none slow enough to sample, no more are timed.
QUICK_RESETS = 1000


class SeedTimer:
    """For all of a worker's worlds."""

    def __init__(self, frames: Frames, spent: Callable[[], float]) -> None:
        self.frames, self.spent = frames, spent
        self.samples: list[float] = []
        self.resets, self.latest = 0, 0.0
        self.began: float | None = None
        self.decided = False

    def time(self, reset: Callable[[], Any]) -> Any:
        """Make a seeded reset that is not its world's first, in which things may be loaded once."""
        if self.began is None:
            self.began = self.spent()
        self._judge()
        self.resets += 1
        is_sample = self.latest >= SECONDS and len(self.samples) < SAMPLES and sys.gettrace() is None
        began = time.perf_counter()
        result = self._sample(reset) if is_sample else reset()
        self.latest = time.perf_counter() - began
        if self.resets >= QUICK_RESETS and not self.samples:
            self.decided = True
        return result

    def _sample(self, reset: Callable[[], Any]) -> Any:
        tracer = Tracer()
        sys.settrace(tracer.on_call)
        try:
            return reset()
        finally:
            sys.settrace(None)
            self.samples.append(tracer.seconds)
            self.decided = tracer.seconds < SECONDS

    def _judge(self) -> None:
        if len(self.samples) < SAMPLES or self.began is None:
            return
        seconds = min(self.samples)
        share = min(1.0, seconds * self.resets / max(self.spent() - self.began, seconds))
        if share >= SHARE:
            self.decided = True
            self.frames.warn(
                "seed.slow",
                "",
                f"seeding an episode takes {seconds * 1000:.0f} ms, which is {share:.0%} of the world's time",
                "To seed only each world's first episode: --set reseed=false",
                "A fault in a later episode can then not be replayed.",
            )


class Tracer:
    """Adds up the time in functions named for seeding, and under each `if` that asks about the seed."""

    def __init__(self) -> None:
        self.seconds, self.since = 0.0, 0.0
        self.timed: FrameType | None = None

    def on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        if self.timed is not None or code.co_filename.startswith("<surefoot>"):
            return None
        if code.co_name.lstrip("_").startswith("seed") or code.co_name in ("set_seed", "reseed"):
            self._start(frame)
            return self.on_return
        return self.on_line if "seed" in code.co_varnames + code.co_cellvars else None

    def on_return(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "return":
            self._stop()
        return self.on_return

    def on_line(self, frame: FrameType, event: str, argument: Any) -> Any:
        if self.timed is frame:
            self._stop()
        if self.timed is None and event == "line" and frame.f_lineno in _seeding_lines(frame.f_code.co_filename):
            self._start(frame)
        return self.on_line

    def _start(self, frame: FrameType) -> None:
        self.timed, self.since = frame, time.perf_counter()

    def _stop(self) -> None:
        self.seconds += time.perf_counter() - self.since
        self.timed = None


@functools.lru_cache(maxsize=None)
def _seeding_lines(file: str) -> set[int]:
    """The lines of one branch of an `if` about the seed, but for a reset and for calls that both branches make."""
    lines: set[int] = set()
    with contextlib.suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse("".join(linecache.getlines(file)))):
            if isinstance(node, ast.If) and any(getattr(n, "id", "") == "seed" for n in ast.walk(node.test)):
                for branch, other in (node.body, node.orelse), (node.orelse, node.body):
                    own = [statement for statement in branch if not _calls([statement]) & {"reset", *_calls(other)}]
                    lines.update(getattr(n, "lineno", 0) for statement in own for n in ast.walk(statement))
    return lines


def _calls(statements: list[ast.stmt]) -> set[str]:
    """The names of the functions that they call."""
    called = [n.func for statement in statements for n in ast.walk(statement) if isinstance(n, ast.Call)]
    return {getattr(function, "attr", None) or getattr(function, "id", "") for function in called}
