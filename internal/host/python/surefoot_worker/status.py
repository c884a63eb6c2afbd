"""What the trainer can learn of a worker that is stuck or dead, through a file that both have open.

It holds a uint32, 1 more than the index of the world or turn that is being called; a uint32 that
the trainer sets when it wants a stack; a float64, the seconds spent in calls; and then the stacks.
"""

from __future__ import annotations

import faulthandler
import mmap
import os
import signal
import sys
import threading
import time

CALL, WANT_STACK, SPENT = 0, 1, 1  # indices of words, and of seconds
SIZE = 16


class Status:
    def __init__(self, path: str) -> None:
        self.file = os.open(path, os.O_RDWR | os.O_APPEND | getattr(os, "O_BINARY", 0))
        view = memoryview(mmap.mmap(self.file, SIZE))
        self.words, self.seconds = view.cast("I"), view.cast("d")
        if sys.platform == "win32":
            threading.Thread(target=self._serve_stacks, daemon=True).start()
        else:  # the handler is native code, so it needs nothing of a stuck interpreter
            faulthandler.register(signal.SIGUSR1, self.file)

    def _serve_stacks(self) -> None:
        """Windows has no signal for it. If native code keeps this thread from running, the timer's dump serves."""
        while not self.words[WANT_STACK]:
            faulthandler.dump_traceback_later(1, file=self.file)
            time.sleep(0.2)
        os.write(self.file, b"Timeout (asked)\n")
        faulthandler.dump_traceback(self.file)
