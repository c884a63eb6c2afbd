"""Worlds that a printed cure mends."""

import gymnasium as gym
import numpy as np
from crowds import Pair
from gymnasium import spaces
from masked import Masked
from single import Bare, Cue


class Listed(Masked):
    """Its action_mask is a list of the legal actions."""

    def info(self):
        return {"action_mask": sorted(self.moves())}


class ListedByMethod(Masked):
    def action_masks(self):
        return sorted(self.moves())


class WithGraph(Cue):
    observation_space = spaces.Dict(
        lamps=Cue.observation_space, net=spaces.Graph(spaces.Discrete(2), None), day=spaces.Discrete(7, start=1)
    )

    def look(self):
        return {"lamps": super().look(), "net": None, "day": 7}


class Boundless(Cue):
    action_space = spaces.Dict(pick=spaces.Discrete(3), push=spaces.Box(np.float32([5, -np.inf]), np.inf))

    def step(self, action):
        assert self.action_space.contains(action), action
        return super().step(action["pick"])


class Spaceless(Bare):
    action_space = Cue.action_space

    def __init__(self):
        super().__init__()
        self.next_seed = 0

    def reset(self):
        return {"lamps": super().reset(), "word": "go"}

    def step(self, action):
        obs, *rest = super().step(action)
        return ({"lamps": obs, "word": "go"}, *rest)


class ManyAsOne(gym.Env):
    """It inherits from Env, but its dictionaries are by agent."""

    observation_space, action_space = Cue.observation_space, Cue.action_space

    def reset(self, seed=None, options=None):
        self.pair = [Pair({})]
        return self.pair[0].reset(seed=seed)

    def step(self, actions):
        return self.pair[0].step(actions)


class Leaver:
    """One agent stops being observed, with no flag."""

    observation_space = action_space = spaces.Discrete(2)

    def reset(self, seed=None):
        self.t = 0
        return {"stays": 0, "goes": 0}, {}

    def step(self, actions):
        self.t += 1
        return {"stays": 1}, {"stays": 1.0}, {"__all__": self.t == 20}, {}, {}


gym.register("Lamps-v0", entry_point=Cue)
