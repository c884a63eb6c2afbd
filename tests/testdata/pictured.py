"""Worlds that show pictures and grids. In each, the agent is paid for naming the half that is lit."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

SHAPE = 11, 13, 3  # whose bytes are no whole number of floats


def picture(side, shape=SHAPE):
    """Four bytes of 255 are a NaN if they are mistaken for a float."""
    pixels = np.full(shape, 30, np.uint8)
    pixels[:, side * 7 : side * 7 + 6] = 255
    pixels[0, 0] = 1, 2, 3
    return pixels


class Lamp(gym.Env):
    observation_space = spaces.Box(0, 255, SHAPE, np.uint8)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.look(), {}

    def step(self, action):
        reward, self.steps = float(action == self.side), self.steps + 1
        return self.look(), reward, self.steps == 4, False, {}

    def look(self):
        self.side = int(self.np_random.integers(2))
        return self.shown(picture(self.side))

    def shown(self, pixels):
        return pixels


class ChannelsFirst(Lamp):
    observation_space = spaces.Box(0, 255, (3, 11, 13), np.uint8)

    def shown(self, pixels):
        return pixels.transpose(2, 0, 1)


class InFloats(Lamp):
    def shown(self, pixels):
        return pixels - 0.3


class Lazy(Lamp):
    """As old Gym's FrameStack gives its frames."""

    observation_space = spaces.Box(0, 255, (1, *SHAPE), np.uint8)

    class Frames(list):
        def __array__(self, dtype=None, copy=None):
            return np.stack(self)

    def shown(self, pixels):
        return self.Frames([pixels])


class InTuple(Lamp):
    observation_space = spaces.Tuple([Lamp.observation_space])

    def shown(self, pixels):
        return (pixels,)


class Beside(Lamp):
    observation_space = spaces.Dict(camera=Lamp.observation_space, sign=spaces.Discrete(2))

    def shown(self, pixels):
        return {"camera": pixels, "sign": self.steps % 2}


def knows(obs, mask):
    assert obs["camera"].dtype == np.uint8
    assert obs["sign"] in (0, 1)
    return next(side for side in (0, 1) if np.array_equal(obs["camera"], picture(side)))


class Even(Lamp):
    observation_space = spaces.Box(0, 255, (12, 13, 3), np.uint8)

    def shown(self, pixels):
        return picture(self.side, (12, 13, 3))


def vector():
    return gym.vector.SyncVectorEnv([Even] * 3)


def stacked():
    return gym.wrappers.FrameStackObservation(Even(), 2)


class Pair:
    """In RLlib's shape."""

    possible_agents = "a", "b"
    observation_space, action_space = Lamp.observation_space, Lamp.action_space

    def __init__(self):
        self.lamps = {agent: Lamp() for agent in self.possible_agents}

    def reset(self, *, seed=None, options=None):
        return {agent: lamp.reset(seed=seed + i)[0] for i, (agent, lamp) in enumerate(self.lamps.items())}, {}

    def step(self, actions):
        results = {agent: self.lamps[agent].step(action) for agent, action in actions.items()}
        obs, rewards, ends = ({agent: result[i] for agent, result in results.items()} for i in range(3))
        return obs, rewards, {**ends, "__all__": all(ends.values())}, {}, {}


class Spoiled(Lamp):
    def __init__(self, how):
        self.how = how

    def shown(self, pixels):
        if self.how in ("dim", "turned"):
            return pixels / 256 if self.how == "dim" else pixels.transpose(2, 0, 1)
        floats = pixels.astype(np.float32)
        floats[2, 3, 1] = {"undefined": np.nan, "glaring": 300}[self.how]
        return floats


class Cells(Lamp):
    """MiniGrid's fields, and others that are small."""

    observation_space = spaces.Dict(
        image=spaces.Box(0, 255, (7, 7, 3), np.uint8), direction=spaces.Discrete(4), mission=spaces.Text(20)
    )

    def shown(self, pixels):
        cells = np.ones((7, 7, 3), np.uint8)
        cells[3, 3] = 8 + self.side, 5, 3
        return {"image": cells, "direction": 0, "mission": "go"}


class Boards(Lamp):
    observation_space = spaces.Dict(
        board=spaces.Box(-1, 1, (6, 7), np.int8),
        counts=spaces.Box(0, 48, (6, 6), np.int64),
        flags=spaces.Box(0, 1, (10, 10, 4), bool),
        memory=spaces.Box(0, 255, (4, 128), np.uint8),
        tiny=spaces.Box(0, 255, (8, 8), np.uint8),
    )

    def shown(self, pixels):
        return {name: np.full(box.shape, self.side, box.dtype) for name, box in self.observation_space.items()}


class Gallery(gym.Env):
    """Every kind of field that is read as an image, beside others. The tests make up its observations."""

    observation_space = spaces.Dict(
        board=spaces.Box(-1, 1, (6, 7), np.int8),
        camera=spaces.Box(0, 255, (37, 23, 4), np.uint8),
        depth=spaces.Box(0, 1, (33, 32), np.float32),
        film=spaces.Box(0, 255, (2, 3, 11, 13), np.uint8),
        mode=spaces.Discrete(3),
        speed=spaces.Box(-1, 1, (2,), np.float32),
    )
    action_space = spaces.Tuple([spaces.Discrete(3), spaces.Box(-100, 100, (2,))])

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), float(action[0]), True, False, {}
