"""Sound worlds with one agent. Most are one game in different dress, so they must train alike."""

import random
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
from gymnasium import spaces

LENGTH = 5


class Cue(gym.Env):
    """Name the one of three lamps that is lit, five times. Chance scores 5/3."""

    observation_space = spaces.Box(0, 1, (3,), np.float32)
    action_space = spaces.Discrete(3)

    def __init__(self, ending="terminated"):
        self.ending = ending

    def draw(self):
        return int(self.np_random.integers(3))

    def look(self):
        self.lit = self.draw()
        return np.eye(3, dtype=np.float32)[self.lit]

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.t = 0
        return self.look(), {}

    def step(self, action):
        reward = float(action == self.lit)
        self.t += 1
        over = self.t == LENGTH
        return self.look(), reward, over and self.ending != "truncated", over and self.ending != "terminated", {}


class Tensor:
    """What the worker may use of a torch tensor that needs gradients."""

    def __init__(self, value, attached=True):
        self.value, self.attached = np.asarray(value), attached

    def detach(self):
        return Tensor(self.value, attached=False)

    def cpu(self):
        return self

    def numpy(self):
        assert not self.attached
        return self.value


class Untidy(Cue):
    def __init__(self, form):
        super().__init__()
        self.form, self.buffer = form, np.zeros(3, np.float32)

    def look(self):
        self.buffer[:] = obs = super().look()
        return {
            "lists": obs.tolist(),
            "numpy": obs.astype(np.float64),
            "integers": obs.astype(np.int8),
            "column": obs.reshape(3, 1),
            "strided": np.repeat(obs, 2)[::2],
            "buffer": self.buffer,
            "tensors": Tensor(obs),
            "tensor_list": [Tensor(v) for v in obs],
        }.get(self.form, obs)

    def step(self, action):
        obs, reward, terminated, truncated, info = super().step(action)
        return {
            "lists": [obs, reward, terminated, truncated, None],
            "numpy": (obs, np.float32(reward), np.bool_(terminated), np.bool_(truncated), info),
            "integers": (obs, int(reward), int(terminated), int(truncated), info),
            "tensors": (obs, Tensor(reward), Tensor(terminated), Tensor([truncated]), info),
            "reward_array": (obs, np.array([reward]), terminated, truncated, info),
        }.get(self.form, (obs, reward, terminated, truncated, info))


class Bare:
    """Old Gym's shape, with no spaces and no ancestor."""

    def __init__(self, says=None):
        self.game, self.says = [Cue()], says

    def seed(self, seed):
        self.next_seed = seed

    def reset(self):
        return self.game[0].reset(seed=self.next_seed)[0]

    def step(self, action):
        obs, reward, done, _, info = self.game[0].step(action)
        return obs, reward, done, info if self.says is None else {"TimeLimit.truncated": self.says}


class Old(Bare):
    observation_space, action_space = Cue.observation_space, Cue.action_space


class Numbered(Cue):
    """The lamp's number. With more, the last lamp shows as some larger number."""

    def __init__(self, box=False, more=0):
        super().__init__()
        self.observation_space = spaces.Box(0, 99, ()) if box else spaces.Discrete(3)
        self.more = more

    def look(self):
        super().look()
        return self.lit + self.more * (self.lit == 2)


class EverySpace(Cue):
    """Pays a quarter for each of four parts of the action that follows the lamp."""

    observation_space = spaces.Dict(
        lamp=spaces.Discrete(3, start=-1),
        more=spaces.Tuple((spaces.MultiBinary((2, 2)), spaces.MultiDiscrete([[2, 3]], start=[[5, 5]]))),
        nested=spaces.Dict(image=spaces.Box(0, 255, (2, 2, 1), np.uint8), number=spaces.Box(-np.inf, np.inf, ())),
    )
    action_space = spaces.Dict(
        pick=spaces.Discrete(3, start=10),
        dials=spaces.MultiDiscrete([[3], [2]], start=[[-1], [4]]),
        rest=spaces.Tuple((spaces.MultiBinary(2), spaces.Box(100, 300, (1, 1)))),
        fine=spaces.Box(0.1, 0.3, (2,), np.float64),
        few=spaces.Box(-2, 2, (1,), np.int32),
        many=spaces.Box(0, 5000, (), np.int64),
    )

    def look(self):
        super().look()
        nested = {"number": 7.5, "image": np.full((2, 2, 1), 9, np.uint8)}
        return {"nested": nested, "more": ([[0, 1], [1, 0]], [[6, 7]]), "lamp": self.lit - 1}

    def step(self, action):
        assert self.action_space.contains(action), action
        buttons, lever = action["rest"]
        hits = [
            action["pick"] == 10 + self.lit,
            action["dials"][0, 0] == self.lit - 1,
            buttons[0] == (self.lit == 0),
            (lever[0, 0] > 200) == (self.lit == 1),
        ]
        obs, _, *rest = super().step(None)
        return (obs, np.mean(hits), *rest)


class Global(Cue):
    """Ignores its seed, and draws from a generator that its neighbours share."""

    def __init__(self, source):
        super().__init__()
        self.source, self.offset = source, random.randrange(3)

    def draw(self):
        drawn = random.randrange(3) if self.source == "random" else np.random.randint(3)
        return (drawn + self.offset) % 3


class Seedless(Global):
    def reset(self):
        return super().reset()[0]


class SeededOnce(Cue):
    episodes = 0

    def reset(self, seed=None, options=None):
        assert (seed is None) == (self.episodes > 0)
        self.episodes += 1
        return super().reset(seed=seed)


class Arguments(Cue):
    def __init__(self, name, rate, limit, sizes, count=1, flag=False):
        super().__init__()
        assert repr((name, rate, limit, sizes, count, flag)) == "('ab', 1.0, inf, [1, 2], 1000, True)"
        sizes.clear()  # the next world must get its own


class DefaultConfig(Cue):
    def __init__(self, config={"a": 1, "b": 2}):  # noqa: B006 - as beginners write it
        super().__init__()
        assert config == {"a": 1, "b": 3}


@dataclass(frozen=True)
class Options:
    ending: str = "terminated"


OPTIONS = Options()


def with_dataclass(config=OPTIONS):
    return Cue(config.ending)
