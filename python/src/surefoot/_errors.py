"""The ways in which a command does not finish. Each survives pickling, as a pool of processes needs."""

from __future__ import annotations

from ._results import Finding, Result


class Error(Exception):
    """The trainer failed."""


class Refusal(Error):
    """A request was turned down before any work: a wrong setting, say, or a missing package."""


class Fault(Error):
    """A fault stopped the command. What had been learned is saved in `result.run`."""

    def __init__(self, finding: Finding, result: Result) -> None:
        super().__init__(finding, result)
        self.finding, self.result = finding, result

    def __str__(self) -> str:
        return str(self.finding) + _saved(self.result)


class Interrupted(KeyboardInterrupt):
    """The command was interrupted. What had been learned is saved in `result.run`."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return f"interrupted after {self.result.steps:,} steps" + _saved(self.result)


class FindingWarning(UserWarning):
    """A finding that did not stop the command."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding


def _saved(result: Result) -> str:
    return f"\nThe run is in {result.run}" if result.run else ""
