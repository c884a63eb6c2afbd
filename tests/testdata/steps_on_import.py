"""A script with no main guard, whose loop never ends."""

from single import Cue

env = Cue()
env.reset()
while True:
    env.step(0)
