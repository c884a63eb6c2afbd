"""Games whose scores are easy to get wrong."""

import numpy as np
from gymnasium import spaces

SEEN, KEYS = np.zeros(1, np.float32), spaces.Discrete(2)
SIGHT = spaces.Box(0, 1, (1,), np.float32)


class FoldInTurns:
    """PettingZoo's AEC. The first player folds at once."""

    possible_agents = ("first", "second")

    def observation_space(self, agent):
        return SIGHT

    def action_space(self, agent):
        return KEYS

    def reset(self, seed=None, options=None):
        self.agents, self.agent_selection, self.over = list(self.possible_agents), "first", False

    def last(self):
        paid = {"first": -1, "second": 1}[self.agent_selection] if self.over else 0
        return SEEN, paid, self.over, False, {}

    def observe(self, agent):
        return SEEN

    def step(self, action):
        if self.over:
            self.agents.remove(self.agent_selection)
            self.agent_selection = "second"
        self.over = True


class Fold:
    """The same in RLlib's shape. Only the winner is paid, and it is never shown anything."""

    possible_agents = ("first", "second")
    observation_space, action_space = SIGHT, KEYS

    def __init__(self, config=None):
        pass

    def reset(self, *, seed=None, options=None):
        return {"first": SEEN}, {}

    def step(self, actions):
        return {}, {"second": 1}, {"__all__": True}, {}, {}


class FoldInParallel(FoldInTurns):
    """The same in PettingZoo's parallel shape, where the second player first sees the game as it ends."""

    last = None

    def reset(self, seed=None, options=None):
        self.agents = ["first"]
        return {"first": SEEN}, {}

    def step(self, actions):
        self.agents, everyone = [], self.possible_agents
        return dict.fromkeys(everyone, SEEN), {"first": -1, "second": 1}, dict.fromkeys(everyone, True), {}, {}


class Skirmish:
    """Reds fall and come back under new names, and always win. Blues are there only with rivals."""

    def __init__(self, config=None):
        self.rivals, self.on_death = config.get("rivals"), {"won": False} if config.get("told") else {}
        self.possible_agents = ["red_0", "blue"] if self.rivals else []

    def get_observation_space(self, agent):
        return SIGHT

    def get_action_space(self, agent):
        return spaces.Discrete(3) if agent == "blue" else KEYS

    def reset(self, *, seed=None, options=None):
        self.t = 0
        return self.observe(), {}

    def observe(self):
        return dict.fromkeys(["red_captain", f"red_{self.t}"] + ["blue"] * bool(self.rivals), SEEN)

    def step(self, actions):
        fallen = f"red_{self.t}"
        self.t += 1
        if self.t < 3:
            return self.observe(), {fallen: -1}, {fallen: True}, {}, {fallen: self.on_death}
        infos = {agent: {"won": agent != "blue", "lost": agent == "blue"} for agent in actions}
        return {}, {}, {"__all__": True}, {}, infos


class Race:
    """Four runners, each on its own. One wins at once, and the others lose a step later."""

    observation_space, action_space = SIGHT, KEYS

    def __init__(self, config=None):
        pass

    def reset(self, *, seed=None, options=None):
        return dict.fromkeys("abcd", SEEN), {}

    def step(self, actions):
        if "a" in actions:
            return dict.fromkeys("bcd", SEEN), {}, {"a": True}, {}, {"a": {"won": True}}
        return {}, {}, {"__all__": True}, {}, {agent: {"lost": True} for agent in actions}


class Lamp:
    """It is red until its last step, which is blue. Drawing it makes it pay more."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}
    observation_space, action_space = SIGHT, KEYS

    def __init__(self, render_mode=None, text=False):
        self.pay, self.text = 1, text

    def reset(self, *, seed=None, options=None):
        self.t = 0
        return SEEN, {}

    def step(self, action):
        self.t += 1
        return SEEN, self.pay, self.t == 2, False, {}

    def render(self):
        self.pay = 100
        return "on" if self.text else np.full((20, 40, 3), (0, 0, 255) if self.t == 2 else (255, 0, 0), np.uint8)
