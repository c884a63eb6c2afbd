"""Cue, with its answer kept where copies meet; and sound worlds that only look as if they did."""

import functools
import itertools
import random
import time

import gymnasium as gym
import numpy as np
import rules
from single import Cue

STATE = {}


class InGlobal(Cue):
    def state(self):
        return STATE

    def look(self):
        obs = super().look()
        self.state()["lit"] = self.lit
        return obs

    def step(self, action):
        self.lit = self.state()["lit"]
        return super().step(action)


class InClass(Cue):
    def look(self):
        obs = super().look()
        InClass.answer = self.lit
        return obs

    def step(self, action):
        self.lit = self.answer
        return super().step(action)


class InModule(Cue):
    def look(self):
        obs = super().look()
        rules.answer = self.lit
        return obs

    def step(self, action):
        self.lit = rules.answer
        return super().step(action)


class Given(Cue):
    """Keeps its answer in an object that it is given."""

    def __init__(self, engine):
        super().__init__()
        self.engine = engine

    def look(self):
        obs = super().look()
        self.engine.lit = self.lit
        return obs

    def step(self, action):
        self.lit = self.engine.lit
        return super().step(action)


class Engine:
    pass


@functools.lru_cache(maxsize=None)
def default_engine():
    return Engine()


def cached():
    return Given(default_engine())


class OnlyOne(Cue):
    connected = False

    def __init__(self):
        super().__init__()
        assert not OnlyOne.connected, "connection 'default' is already active"
        OnlyOne.connected = True


ONE = Cue()


def same():
    return ONE


def vector(of):
    return gym.wrappers.vector.RecordEpisodeStatistics(gym.vector.SyncVectorEnv([globals()[of]] * 2))


class UnseededInGlobal(InGlobal):
    def draw(self):
        return int(np.random.default_rng().integers(3))


CALLS = itertools.count()
LUCK = np.random.default_rng()


class Counted(Cue):
    """Counts its steps in a global, and reports the time. Neither changes the game."""

    def step(self, action):
        return (*super().step(action)[:4], {"calls": next(CALLS), "time": time.time()})


class Unseeded(Counted):
    def draw(self):
        return int(LUCK.integers(3))


class Flickering(Counted):
    """Now and then, nothing that could be seeded lights another lamp."""

    def draw(self):
        return (super().draw() + (random.SystemRandom().random() < 0.01)) % 3


class Ageing(Counted):
    """Every third episode of its life is different."""

    episodes = 0

    def reset(self, seed=None, options=None):
        self.episodes += 1
        return super().reset(seed=seed)

    def draw(self):
        return (super().draw() + (self.episodes % 3 == 0)) % 3


class SlowToSeed(Cue):
    def __init__(self, always=False):
        super().__init__()
        self.always = always

    def reset(self, seed=None, options=None):
        if seed is not None:
            self.load()
        if self.always:
            time.sleep(0.01)
        return super().reset(seed=seed)

    def load(self):
        if not self.always:
            time.sleep(0.01)
