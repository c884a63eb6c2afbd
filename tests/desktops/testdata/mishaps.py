"""CartPole, with a mishap in one episode of twenty."""

import faulthandler
import os
import subprocess
import sys
from pathlib import Path

from gymnasium.envs.classic_control import CartPoleEnv


def spin_forever():
    while True:
        pass


class Pole(CartPoleEnv):
    def __init__(self, mishap="none", name="", child=False):
        super().__init__()
        self.mishap, self.name = mishap, name
        print("made", name)
        if child:
            subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])

    def reset(self, seed=None, options=None):
        self.doomed = seed % 20 == 0
        return super().reset(seed=seed)

    def step(self, action):
        if self.doomed:
            if self.mishap == "raise":
                raise ValueError(self.name)
            if self.mishap == "exit":
                os._exit(7)
            if self.mishap == "crash":
                faulthandler._read_null()
            if self.mishap == "spin":
                spin_forever()
            if self.mishap == "native":  # it holds the interpreter's lock
                sum(range(10**15))
        return super().step(action)

    def close(self):
        Path(__file__).with_name("closed " + self.name).touch()
