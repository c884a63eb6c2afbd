"""crowds.py's Pair with its agents in tuples, worlds that only look so, and games in turns."""

import gymnasium as gym
import numpy as np
from crowds import Duel, Game, Pair
from gymnasium import spaces
from pettingzoo.utils import turn_based_aec_to_parallel
from single import Cue


class InTuples(Game, gym.Env):
    ids = 0, 1

    def __init__(self, **settings):
        super().__init__(**settings)
        self.observation_space = spaces.Tuple([self.sample.observation_space] * 2)
        self.action_space = spaces.Tuple([self.sample.action_space] * 2)
        if self.masks:  # a trial's forbidden action tells nothing
            self.n_agents = 2

    def info(self):
        return {"action_mask": [game.allowed for game in self.games.values()]} if self.masks else {}

    def reset(self, seed=None, options=None):
        return tuple(self.begin(seed)[0].values()), self.info()

    def step(self, actions):
        obs, rewards, terminated, truncated, _ = self.play(dict(enumerate(actions)))
        return tuple(obs.values()), list(rewards.values()), terminated[0], truncated[0], self.info()


class InLists:
    """Old Gym's shape, with a list of everything."""

    observation_space, action_space = [Cue.observation_space] * 2, [Cue.action_space] * 2

    def seed(self, seed):
        self.game, self.next_seed = InTuples(), seed

    def reset(self):
        return list(self.game.reset(self.next_seed)[0])

    def step(self, actions):
        obs, rewards, done, _, _ = self.game.step(actions)
        return list(obs), np.array(rewards), [done, done], {}


class TwoHands(InTuples):
    """One agent, whose spaces are Tuples."""

    def step(self, actions):
        obs, rewards, *rest = super().step(actions)
        return (obs, sum(rewards), *rest)


class Undeclared(InTuples):
    def __init__(self):
        super().__init__(masks="info")
        del self.n_agents

    def step(self, actions):
        assert self.is_real, "a forbidden action"
        return super().step(actions)

    def reset(self, seed=None, options=None):
        self.is_real = seed != 0
        return super().reset(seed=seed)


class AllDone(Pair):
    """As RLlib's make_multi_agent has it: terminateds["__all__"] is set even when everyone is truncated."""

    def step(self, actions):
        obs, rewards, terminated, truncated, infos = self.play(actions)
        over = terminated["p0"] or truncated["p0"]
        return obs, rewards, {**terminated, "__all__": over}, {**truncated, "__all__": truncated["p0"]}, infos


def duel_in_parallel():
    duel = Duel()
    duel.metadata, duel.render_mode = {}, None
    return turn_based_aec_to_parallel(duel)
