"""One game of two teams, in each shape that a world may have."""

import numpy as np
from gymnasium import spaces

TEAMS = {"red": ["red_0", "red_1"], "blue": ["blue_0", "blue_1"]}
IDS = [*TEAMS["red"], *TEAMS["blue"]]


class Raid:
    """Each team's first member may give its life on the first step. On the third, its team gets 1 for that, or 0.1."""

    possible_agents = IDS
    observation_space, action_space = spaces.Discrete(4), spaces.Discrete(2)

    def __init__(self, config=None):
        self.config = config or {}
        told = self.config.get("told")
        if told == "rosters":
            self.teams = TEAMS
        elif told == "by_id":
            self.teams = {id_: int(id_ in TEAMS["blue"]) for id_ in IDS}
        elif told == "scores":
            self.teams = {"red": 0.0, "blue": 0.0}

    def see(self):
        return {id_: self.t or int(id_[-1] == "1") * 3 for id_ in self.agents}

    def reset(self, *, seed=None, options=None):
        self.t, self.agents = 0, list(IDS)
        infos = {id_: {"team": id_[:-2]} for id_ in IDS} if self.config.get("told") == "info" else {}
        return self.see(), infos

    def step(self, actions):
        self.t += 1
        ended = {id_: True for id_ in actions if self.t == 3 or (self.t == 1 and id_[-1] == "0" and actions[id_])}
        pay = {team: 0.1 if ids[0] in self.agents else 1.0 for team, ids in TEAMS.items() if self.t == 3}
        if not self.config.get("as_one"):
            pay = {id_: reward for team, reward in pay.items() for id_ in TEAMS[team]}
        self.agents = [id_ for id_ in self.agents if id_ not in ended]
        return self.see(), pay, ended, {}, {}


class Parallel(Raid):
    def observation_space(self, agent):
        return Raid.observation_space

    def action_space(self, agent):
        return Raid.action_space


class Turns:
    """In turns, a leaves on its move and b then moves twice. The last move pays a 3 and b 1."""

    possible_agents = ["a", "b"]
    observation_space, action_space = spaces.Discrete(4), spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.t, self.agents, self.agent_selection = 0, ["a", "b"], "a"
        self.rewards = {"a": 0.0, "b": 0.0}

    def observe(self, agent):
        return self.t

    def last(self):
        id_ = self.agent_selection
        return self.t, self.rewards[id_], self.t == {"a": 1, "b": 3}[id_], False, {}

    def step(self, action):
        if action is None:
            self.agents.remove(self.agent_selection)
            del self.rewards[self.agent_selection]
            self.agent_selection = "b"
            return
        self.t += 1
        if self.t == 3:
            self.rewards = {"a": 3.0, "b": 1.0}


class Watched(Raid):
    """It has a state, of the kind that env.state names."""

    def __init__(self, config):
        super().__init__(config)
        kinds = {"huge": spaces.Box(0, 1, (100_000,)), "picture": spaces.Box(0, 255, (8, 8, 3), np.uint8)}
        self.state_space = kinds.get(config["state"], spaces.Box(-np.inf, np.inf, (2,)))

    def state(self):
        kind = self.config["state"]
        if kind == "absent":
            raise NotImplementedError
        if kind == "sound" and self.agents:
            return np.array([self.t, len(self.agents)])
        if kind == "long":
            return np.zeros(3)
        if kind == "sound":
            raise KeyError("nobody is left")
        return np.array([0, np.nan if self.t == 2 else 0])
