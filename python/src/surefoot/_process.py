"""Runs the trainer, and turns how it ended into a result or an exception."""

from __future__ import annotations

import collections
import contextlib
import json
import os
import queue
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from typing import IO, Any, Callable

import numpy as np

from ._advice import in_python
from ._binary import find_binary
from ._errors import Error, Fault, Interrupted, Refusal
from ._results import Progress, Result, parse_progress, parse_result
from ._view import View

DONE, REFUSED, FAULT, INTERRUPTED = 0, 2, 3, 130
# On Windows, a wait with no time limit is deaf to Ctrl-C.
POLL_SECONDS = 0.1

Callback = Callable[[Progress], object]


def run(arguments: Sequence[str], view: View, callback: Callback | None = None) -> Result:
    """Run one command. It reports its progress, and stops when its standard input closes."""
    command = [find_binary(), arguments[0], "--json", "--progress-json", *arguments[1:]]
    with tempfile.TemporaryFile() as output, contextlib.closing(view):
        trainer = _Trainer(command, output)
        interrupted = called_off = False
        try:
            called_off = not trainer.follow(view, callback)
        except KeyboardInterrupt:
            interrupted = True
        finally:
            trainer.stop()
        output.seek(0)
        report = _json_object(output.read())
        if "status" not in report:
            if interrupted:
                raise Interrupted(Result("interrupted"))
            last_words = b"".join(trainer.last_words).decode(errors="replace")
            raise Error(f"the trainer ended with status {trainer.process.returncode} and no result\n{last_words}")
        status, result = trainer.process.returncode, parse_result(report)
        view.show(result)
    faults = [finding for finding in result.findings if finding.severity == "fault" and finding.code != "faults.many"]
    if status == INTERRUPTED and called_off:
        return result
    if status == INTERRUPTED or (interrupted and status == DONE):
        raise Interrupted(result)
    if status == FAULT and faults:
        raise Fault(faults[-1], result)
    if status != DONE:
        raise _failure(status, report.get("error", f"the trainer ended with status {status}"))
    return result


def text(arguments: Sequence[str]) -> str:
    """Run a command that only prints."""
    # Under this name, the commands that it advises are those that in_python knows.
    done = subprocess.run(["surefoot", *arguments], executable=find_binary(), capture_output=True, encoding="utf-8")
    if done.returncode != DONE:
        raise _failure(done.returncode, done.stderr.strip())
    return in_python(done.stdout)


def report(arguments: Sequence[str]) -> dict[str, Any]:
    """Run a command that has no progress, and prints one JSON object."""
    done = subprocess.run(["surefoot", *arguments], executable=find_binary(), capture_output=True)
    printed = _json_object(done.stdout)
    if done.returncode != DONE:
        raise _failure(done.returncode, printed.get("error", done.stderr.decode(errors="replace")))
    return printed


def _failure(status: int, message: str) -> Error:
    return (Refusal if status == REFUSED else Error)(in_python(message))


class _Trainer:
    """The process. Its standard input also closes if Python is killed, so that a run never outlives its caller."""

    def __init__(self, command: list[str], output: IO[bytes]) -> None:
        self.last_words: collections.deque[bytes] = collections.deque(maxlen=40)
        self.reports: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        try:
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=subprocess.PIPE)
        except OSError as error:
            raise Error(f"cannot start {command[0]}: {error}") from error
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stderr is not None
        with self.process.stderr as lines:
            for line in lines:
                report = _json_object(line)
                if "total" in report and "status" in report:
                    self.reports.put(report)
                else:
                    self.last_words.append(line)
        self.process.wait()
        self.reports.put(None)

    def follow(self, view: View, callback: Callback | None) -> bool:
        """Show the progress until the process has ended, or give False once the callback has."""
        assert self.process.stdin is not None
        while True:
            try:
                report = self.reports.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            if report is None:
                return True
            view.show(parse_result(report), report["total"], report.get("waiting", ""))
            if callback is not None and "milestone" in report:
                verdict = callback(parse_progress(report))
                if isinstance(verdict, (bool, np.bool_)) and not verdict:
                    return False
                with contextlib.suppress(OSError):  # if it has ended, its status says why
                    os.write(self.process.stdin.fileno(), b"\n")

    def stop(self) -> None:
        """Have the process save and end, unless it has ended. Another interruption kills it."""
        assert self.process.stdin is not None
        try:
            self.process.stdin.close()
            while self.process.returncode is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self.process.wait(POLL_SECONDS)
        except BaseException:
            self.process.kill()
            self.process.wait()
            raise


def _json_object(text: bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
