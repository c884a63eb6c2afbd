"""Worlds that render in each of the ways that users' do."""

import io
import os

import gymnasium as gym
import numpy as np


class Blind(gym.Env):
    observation_space = gym.spaces.Box(0, 9, (1,))
    action_space = gym.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.age = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.age += 1
        return np.full(1, self.age, np.float32), 1.0, self.age == 5, False, {}


class Typed(Blind):
    metadata = {"render_modes": ["human", "ansi"], "render_fps": 2}

    def __init__(self, render_mode=None):
        assert render_mode in (None, "human", "ansi")
        self.render_mode = render_mode

    def render(self):
        return f"\x1b[41m{self.render_mode} {self.age}\x1b[0m"


def wrapped(**settings):
    return gym.wrappers.TimeLimit(Typed(**settings), 100)


class Printed(Blind):
    def render(self):
        print("age", self.age)


class Old(Blind):
    metadata = {"render.modes": ["ansi"], "video.frames_per_second": 2}

    def render(self, mode="human"):
        return io.StringIO(f"{mode} {self.age}")


class Grey(Blind):
    def render(self):
        return np.full((3, 5), self.age / 5) if self.render_mode == "rgb_array" else None


class Raises(Blind):
    def render(self):
        raise ValueError("no paint")


class Odd(Blind):
    def render(self):
        return {"not": "a picture"}


class Dies(Blind):
    def render(self):
        os._exit(7)


def vector(render_mode=None):
    return gym.make_vec("CartPole-v1", 2, vectorization_mode="sync", render_mode=render_mode)
