"""Shows a command as it runs: a progress bar, and each finding as a warning."""

from __future__ import annotations

import inspect
import sys
import warnings
from typing import Any

from ._errors import FindingWarning
from ._results import Result


class View:
    def __init__(self, progress: bool, unit: str = "steps") -> None:
        self.progress, self.unit = progress, unit
        self.bar: Any = None
        self.shown: set[tuple[str, str, str | None]] = set()

    def show(self, result: Result, total: int = 0, waiting: str = "") -> None:
        if self.bar is None and self.progress and total:
            # It is imported here so that acting needs NumPy alone.
            from tqdm.auto import tqdm

            if result.translated:
                lines = [f"  {', '.join(note.keys)}: {note.text}" for note in result.translated]
                heading = "The file's settings apply as they are written, except for these:"
                print(heading, *lines, sep="\n", file=sys.stderr)
            name = result.run.name if result.run else None
            done = min(result.steps, total)
            self.bar = tqdm(desc=name, total=total, initial=done, unit=f" {self.unit}", unit_scale=True)
        if self.bar is not None and waiting:
            self.bar.set_postfix_str(waiting)
        elif self.bar is not None and result.steps:
            score = "" if result.mean_return is None else f"return {result.mean_return:.4g}"
            if result.self_play and result.self_play.rating is not None:
                score = f"rating {result.self_play.rating:.0f}"
            lessons = [f"{name} lesson {p.lesson} of {p.lessons}" for name, p in result.parameters.items() if p.lessons]
            self.bar.set_postfix_str(", ".join(filter(None, [score, *lessons[:3]])), refresh=False)
            self.bar.update(min(result.steps, self.bar.total) - self.bar.n)  # the last batch overshoots
        for finding in result.findings:
            key = finding.code, finding.severity, finding.field
            raised = finding.severity == "fault" and result.status == "stopped"
            if key not in self.shown and not raised:
                self.shown.add(key)
                if self.bar is not None:
                    self.bar.clear()
                warnings.warn(FindingWarning(finding), stacklevel=_caller_level())

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


def _caller_level() -> int:
    """The stack level of the user's own call."""
    frame, level = inspect.currentframe(), 0
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    return level
