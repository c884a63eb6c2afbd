"""A stand-in for ale-py's environment, with the parts of it that Surefoot reads."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

SCREEN = 42, 32
FRAMES = 64  # in an episode


class State:
    """As ALEState, whose bytes end with the words of a generator."""

    def __getstate__(self):
        return self.saved

    def __setstate__(self, saved):
        self.saved = saved


class Emulator:
    def __init__(self, stickiness):
        self.settings = {"repeat_action_probability": stickiness}
        self.getInt = self.getFloat = self.settings.get
        self.setInt = self.settings.__setitem__
        self.getScreenDims = lambda: SCREEN
        self.cloneState, self.restoreState = self.clone, self.restore
        self.held = 0

    def clone(self, include_rng):
        state = State()
        state.saved = b"\0" + b" ".join(b"%d" % word for word in self.words) + b" 624\0"
        return state

    def restore(self, state):
        self.words = [int(word) for word in state.saved[1:].split()[:-1]]

    def act(self, action):
        self.words.append(self.words.pop(0))
        if self.words[0] / 2**32 >= self.settings["repeat_action_probability"]:
            self.held = action


class AtariEnv(gym.Env):
    """Each frame pays `prize` while the button is held. A `free` one pays for nothing, and so counts the frames."""

    __module__ = "ale_py.env"
    observation_space = spaces.Box(0, 255, (*SCREEN, 3), np.uint8)
    action_space = spaces.Discrete(2)

    def __init__(self, frameskip=4, repeat_action_probability=0.25, prize=10.0, free=False):
        self.ale, self._frameskip, self.prize, self.free = Emulator(repeat_action_probability), frameskip, prize, free
        self.loads = 0

    def get_action_meanings(self):
        return ["NOOP", "FIRE"]

    def load_game(self):
        self.loads += 1
        self.ale.words = np.random.default_rng(self.ale.getInt("random_seed")).integers(2**32, size=624).tolist()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if seed is not None:
            self.ale.setInt("random_seed", seed)
            self.load_game()
        assert self.loads == 1, "loading the game again is slow"
        self.frame = 0
        return self.screen(), {}

    def step(self, action):
        reward = 0.0
        for _ in range(self._frameskip):
            self.ale.act(action)
            reward, self.frame = reward + self.prize * (self.free or self.ale.held), self.frame + 1
        return self.screen(), reward, self.frame >= FRAMES, False, {}

    def screen(self):
        pixels = np.full(self.observation_space.shape, 90, np.uint8)
        pixels[self.frame % SCREEN[0]] = 200 + 50 * self.ale.held
        return pixels


def skipping():
    return gym.wrappers.MaxAndSkipObservation(AtariEnv(frameskip=1), 4)


def cropped():
    space = spaces.Box(0, 255, (32, 32, 3), np.uint8)
    return gym.wrappers.TransformObservation(AtariEnv(), lambda screen: screen[:32], space)
