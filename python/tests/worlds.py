"""Small worlds for the tests. A worker finds this module only through the caller's sys.path."""

import numpy as np
from gymnasium import spaces

TINY = {"steps": 64, "worlds": 2, "workers": 1, "threads": 1, "net": {"hidden": [8]}, "ppo": {"batch": 32}}


class Pays:
    """Each episode is one step, which pays `prize`."""

    observation_space = spaces.Box(-1, 1, (2,))
    action_space = spaces.Discrete(3)

    def __init__(self, prize=1.0):
        self.prize = prize

    def reset(self, *, seed=None, options=None):
        self.obs = np.random.default_rng(seed).uniform(-1, 1, 2).astype(np.float32)
        return self.obs, {}

    def step(self, action):
        return self.obs, self.pay(action), True, False, {}

    def pay(self, action):
        return self.prize


class Mixed:
    """Every episode shows the same observations, and the return is a fingerprint of the actions."""

    observation_space = spaces.Dict(
        board=spaces.Box(0, 50, (2, 2)),
        pair=spaces.Tuple([spaces.Discrete(4, start=-1), spaces.MultiBinary(2)]),
        action_mask=spaces.MultiBinary(12),
    )
    action_space = spaces.Dict(
        move=spaces.Discrete(3, start=5),
        hands=spaces.Tuple([spaces.Box(-3, 7, (2,)), spaces.MultiBinary(2), spaces.MultiDiscrete([2, 3])]),
    )

    def reset(self, *, seed=None, options=None):
        self.rng, self.steps = np.random.default_rng(0), 0
        return self.observe(), {}

    def observe(self):
        mask = np.ones(12, np.int8)
        mask[self.rng.integers(12)] = 0
        pair = int(self.rng.integers(-1, 3)), self.rng.integers(2, size=2)
        return {"board": self.rng.integers(9, size=(2, 2)).astype(np.float32), "pair": pair, "action_mask": mask}

    def step(self, action):
        assert self.action_space.contains(action), action
        values = np.concatenate([[action["move"]], *action["hands"]])
        self.steps += 1
        return self.observe(), float(values @ self.rng.uniform(size=7)), self.steps == 20, False, {}


class Harbour:
    """Like Mixed, with observations that vary in size."""

    ship = spaces.Dict(flag=spaces.Discrete(3), at=spaces.Box(-9, 9, (2,)))
    observation_space = spaces.Dict(
        ships=spaces.Sequence(ship),
        depths=spaces.Sequence(spaces.Box(0, 99, (1,)), stack=True),
        signal=spaces.OneOf([spaces.Discrete(4), spaces.Box(0, 1, (2,))]),
        tide=spaces.Box(0, 1, (1,)),
    )
    action_space = spaces.Box(-3, 7, (2,))

    def reset(self, *, seed=None, options=None):
        self.rng, self.steps = np.random.default_rng(0), 0
        return self.observe(), {}

    def observe(self):
        rng = self.rng
        ships = tuple({"flag": rng.integers(3), "at": rng.uniform(-9, 9, 2)} for _ in range(rng.integers(4)))
        signal = (0, rng.integers(4)) if rng.random() < 0.5 else (1, rng.random(2))
        return {
            "ships": ships,
            "depths": 99 * rng.random((rng.integers(3), 1)),
            "signal": signal,
            "tide": rng.random(1),
        }

    def step(self, action):
        self.steps += 1
        return self.observe(), float(action @ self.rng.normal(size=2)), self.steps == 20, False, {}


class Duel:
    """Each side plays 0, 1 or 2 at once, and the higher wins."""

    possible_agents = ["left", "right"]
    observation_space = spaces.Discrete(2)
    action_space = spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        return {"left": 0, "right": 1}, {}

    def step(self, actions):
        lead = float(np.sign(actions["left"] - actions["right"]))
        return {"left": 0, "right": 1}, {"left": lead, "right": -lead}, {"__all__": True}, {"__all__": False}, {}


def play(world, policy):
    """The return of one episode."""
    (obs, _), total, over = world.reset(), 0.0, False
    memory = policy.new_memory()
    while not over:
        obs, reward, terminated, truncated, _ = world.step(policy.act(obs, memory=memory))
        total, over = total + reward, terminated or truncated
    return total
