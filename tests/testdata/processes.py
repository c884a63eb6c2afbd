"""A world that starts children, and leaves a note in a folder of each thing that happens to it."""

import os
import subprocess
import sys
import time
from pathlib import Path

from single import Cue


class Parent(Cue):
    def __init__(self, config):
        super().__init__()
        self.folder, self.name, self.steps = Path(config["folder"]), config.worker_index, 0
        self.stuck = config.get("stuck")
        self.note(f"pid-{os.getpid()}")
        if config.get("children"):
            for apart in False, sys.platform == "linux":  # elsewhere, one that leaves the session is out of reach
                self.note(f"pid-{subprocess.Popen(['sleep', '300'], start_new_session=apart).pid}")
        print("a world is made")
        if self.stuck == "making":
            self.note(f"ready-{self.name}")
            time.sleep(300)

    def note(self, name):
        (self.folder / name).touch()

    def step(self, action):
        self.steps += 1
        if self.steps == 250:
            self.note(f"ready-{self.name}")
            if self.stuck == "python":
                time.sleep(300)
            if self.stuck == "native":  # it holds the interpreter's lock, and no handler runs
                sum(range(10**15))
        return super().step(action)

    def close(self):
        print("closing")
        self.note(f"closed-{self.name}")
