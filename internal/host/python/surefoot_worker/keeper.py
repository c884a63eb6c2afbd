"""Makes sure that neither the worker nor any child of it outlives the trainer.

The process starts the worker, as a new program: on macOS a child that is only forked may not use the
system's frameworks. The keeper runs none of the user's code, so nothing can block it: it waits
for the worker to end or for the trainer's pipe to close, kills whatever is left, and ends as the
worker did. On Windows the trainer's job object does all this.
"""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import sys
import time

# Seconds that an abandoned worker gets to notice by itself, and then to close its worlds.
NOTICE, CLOSING = 0.2, 1.5


def keep(greeting: dict[str, object]) -> None:
    """Start the worker, and never return."""
    _adopt_orphans()
    # Before Python 3.10, the interpreter's own options are not kept.
    arguments = getattr(sys, "orig_argv", ["", "-c", greeting["launcher"]])[1:]
    read, write = os.pipe()
    worker = os.fork()
    if not worker:
        os.setpgid(0, 0)
        os.dup2(read, 0)
        os.execv(sys.executable, [sys.executable, *map(str, arguments)])
    os.close(read)
    with contextlib.suppress(OSError), open(write, "wb") as pipe:  # if it has died, waiting will tell
        pipe.write(json.dumps({**greeting, "kept": True}).encode())
    _end_as(_watch(worker))


def _adopt_orphans() -> None:
    """On Linux, even a child that starts a session of its own then stays within reach."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError):
            import ctypes

            set_child_subreaper = 36
            ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0)


def _watch(worker: int) -> int:
    """Wait for the worker, and clear up after it. Return its wait status."""
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    # A signal for every process is for the trainer to act on: it saves first.
    for number in signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        signal.signal(number, lambda *_: None)
    orders = [(NOTICE, signal.SIGUSR2), (CLOSING, signal.SIGKILL)]
    deadline = None
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == worker:
            _kill_descendants(worker)
            return status
        if pid:
            continue
        wait = None if deadline is None else max(0.0, deadline - time.monotonic())
        ready = select.select([woken] if deadline else [woken, 0], [], [], wait)[0]
        if woken in ready:
            os.read(woken, 512)
            continue
        if deadline:
            os.kill(worker, orders.pop(0)[1])
        deadline = time.monotonic() + (orders[0][0] if orders else 1e6)


def _kill_descendants(worker: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(worker, signal.SIGKILL)
    while True:  # each death hands over that process's own children
        children = _children()
        if not children:
            return
        for child in children:
            try:
                os.kill(child, signal.SIGKILL)
            except PermissionError:
                return
            os.waitpid(child, 0)


def _children() -> list[int]:
    children = []
    for name in os.listdir("/proc") if sys.platform == "linux" else []:
        with contextlib.suppress(OSError, ValueError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(name))
    return children


def _end_as(status: int) -> None:
    if os.WIFSIGNALED(status):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):
            signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        os.kill(os.getpid(), os.WTERMSIG(status))
    os._exit(os.WEXITSTATUS(status))
