"""Worlds with several agents. Those up to Mixed are one game in different APIs."""

from typing import Any

import numpy as np
from gymnasium import spaces
from masked import Masked
from pettingzoo import AECEnv, ParallelEnv
from single import Cue


class Game:
    """Each agent plays a game of its own."""

    ids: Any = "p0", "p1"

    def __init__(self, ending="terminated", masks=""):
        self.games = {id_: Masked("info", ending) if masks else Cue(ending) for id_ in self.ids}
        self.masks, self.sample = masks, self.games[self.ids[0]]

    def begin(self, seed):
        return self.by_part({id_: game.reset(seed=seed + i) for i, (id_, game) in enumerate(self.games.items())})

    def play(self, actions):
        assert set(actions) == set(self.ids), actions
        return self.by_part({id_: self.games[id_].step(action) for id_, action in actions.items()})

    def by_part(self, results):
        *parts, infos = (dict(zip(results, part)) for part in zip(*results.values()))
        return (*parts, infos if self.masks == "info" else {})


class Pair(Game):
    """RLlib's new API."""

    def __init__(self, config):
        super().__init__(**config)
        self.possible_agents = self.agents = list(self.ids)
        self.observation_spaces = dict.fromkeys(self.ids, self.sample.observation_space)
        self.action_spaces = dict.fromkeys(self.ids, self.sample.action_space)

    def reset(self, *, seed=None, options=None):
        return self.begin(seed)

    def step(self, actions):
        obs, rewards, terminated, truncated, infos = self.play(actions)
        return obs, rewards, {"__all__": terminated["p0"]}, {"__all__": truncated["p0"]}, infos

    def allowed(self, agent):
        return self.games[agent].allowed

    def all_allowed(self):
        return {id_: game.allowed for id_, game in self.games.items()}


class ArrayReward(Pair):
    def step(self, actions):
        obs, rewards, *rest = super().step(actions)
        return (obs, {**rewards, "p1": np.array([rewards["p1"]])}, *rest)


class OldPair(Game):
    """RLlib's old API, with whole numbers for ids, and something else in agents."""

    ids = 0, 1

    def __init__(self, env_config):
        keyed = env_config.pop("keyed", "")
        super().__init__(**env_config)
        self.agents = list(self.games.values())
        for role in "observation", "action":
            space = getattr(self.sample, role + "_space")
            by_id = keyed in (role, "both")
            setattr(self, role + "_space", spaces.Dict(dict.fromkeys(self.ids, space)) if by_id else space)
        if keyed:
            self.get_agent_ids = lambda: set(self.ids)

    def seed(self, seed):
        self.next_seed = seed

    def reset(self):
        return self.begin(self.next_seed)[0]

    def step(self, actions):
        obs, rewards, terminated, truncated, _ = self.play(actions)
        infos = {id_: {"TimeLimit.truncated": truncated[id_]} for id_ in obs}
        return obs, rewards, {"__all__": terminated[0] or truncated[0]}, infos


class Spaces:
    def observation_space(self, agent):
        return self.sample.observation_space

    def action_space(self, agent):
        return self.sample.action_space


class Parallel(Game, Spaces, ParallelEnv):
    """PettingZoo's, with a key that is no agent."""

    possible_agents = Game.ids

    def reset(self, seed=None, options=None):
        self.agents = list(self.ids)
        obs, infos = self.begin(seed)
        return {**obs, "common": "news"}, infos

    def step(self, actions):
        obs, rewards, terminated, truncated, infos = self.play(actions)
        self.agents = [id_ for id_ in self.agents if not terminated[id_] and not truncated[id_]]
        return {**obs, "common": "news"}, rewards, terminated, truncated, infos


class Unannounced(Parallel):
    possible_agents = None


class Mixed(Pair):
    """A kind of agent that no declaration mentions joins on the second step."""

    def __init__(self, config):
        super().__init__(config)
        self.observation_spaces["drone"], self.action_spaces["drone"] = spaces.Discrete(2), spaces.Box(3, 4, (1,))

    def step(self, actions):
        lift = actions.pop("drone", None)
        obs, rewards, *rest = super().step(actions)
        return ({**obs, "drone": 1}, rewards if lift is None else {**rewards, "drone": lift[0]}, *rest)


class Road:
    """It never ends. Cars with new ids enter on any step, and each leaves after three actions."""

    observation_space, action_space = spaces.Discrete(3), spaces.Discrete(3)

    def reset(self, seed=None):
        self.rng, self.cars, self.made = np.random.default_rng(seed), {}, 0
        return {}, {}

    def step(self, actions):
        assert set(actions) == set(self.cars), actions
        rewards = {car: float(action == self.cars[car]) for car, action in actions.items()}
        gone = {car: age == 2 for car, age in self.cars.items()}
        self.cars = {car: age + 1 for car, age in self.cars.items() if age < 2}
        for _ in range(self.rng.integers(3)):
            self.made += 1
            self.cars[f"car_{self.made}"] = 0
        return dict(self.cars), rewards, gone, {}, {}


class Indexed(Pair):
    """Pays its worker_index, once."""

    def __init__(self, config):
        assert (config.vector_index, config.num_workers, config.pop("level")) == (0, 4, 7)
        super().__init__(config)
        self.index = config.worker_index

    def step(self, actions):
        return {}, dict.fromkeys(actions, self.index), {"__all__": True}, {}, {}


class Duel(Spaces, AECEnv):
    """North moves twice and south once. Then north wins, and the referee ends without a move."""

    possible_agents = "north", "south", "referee"
    order = "north", "north", "south"

    def __init__(self, careless=False):
        self.sample, self.careless = Masked(), careless

    def reset(self, seed=None, options=None):
        self.agents, self.t, self.agent_selection = list(self.possible_agents), 0, "north"
        self.rewards, self._cumulative_rewards, self.terminations, self.truncations = (
            dict.fromkeys(self.agents, 0) for _ in range(4)
        )
        self.infos = {id_: {"action_mask": np.arange(6) == 0} for id_ in self.agents}

    def observe(self, agent):
        return np.eye(3, dtype=np.float32)[self.t % 3]

    def step(self, action):
        mover = self.agent_selection
        if self.terminations[mover]:
            return None if self.careless else self._was_dead_step(action)
        assert action == self.t + 1, "a forbidden action"
        self.t += 1
        self._cumulative_rewards[mover] = 0
        over = self.t == 3
        self.rewards = {"north": 10 if over else 1, "south": -4 if over else 100, "referee": 100}
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(self.agents, over)
        self.infos = {id_: {"action_mask": np.arange(6) == (-1 if over else self.t)} for id_ in self.agents}
        self.agent_selection = self.order[self.t % 3]
