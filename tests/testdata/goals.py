"""Goal worlds. Each is bit flipping: flip one bit in each step, until they are those that are wanted."""

import os

import gymnasium as gym
import numpy as np


class Bits(gym.Env):
    """Chance finds the goal in about one life of 400. The mask forbids the last action, which would be an error."""

    size = 12

    def __init__(self):
        bits = gym.spaces.MultiDiscrete([2] * self.size)
        self.observation_space = gym.spaces.Dict(achieved_goal=bits, desired_goal=bits)
        self.action_space = gym.spaces.Discrete(self.size + 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        self.bits, self.goal = self.np_random.integers(2, size=(2, self.size))
        return self.observe(), {}

    def action_masks(self):
        return np.arange(self.size + 1) < self.size

    def observe(self):
        return {"achieved_goal": self.bits.copy(), "desired_goal": self.goal}

    def step(self, action):
        self.steps += 1
        self.bits[action] ^= 1
        info = {"effort": action / 64}
        reward = float(self.compute_reward(self.bits, self.goal, info))
        return self.observe(), reward, bool((self.bits == self.goal).all()), self.steps == self.size, info

    def compute_reward(self, achieved, desired, info):
        return (achieved == desired).all(axis=-1) - 1.0

    def compute_terminated(self, achieved, desired, info):
        return (achieved == desired).all(axis=-1)


# These must train exactly as Bits does.


class OneAtATime(Bits):
    """For a batch, one gives a wrong answer and the other an error."""

    def compute_reward(self, achieved, desired, info):
        return np.full(achieved.shape[:-1], np.array_equal(achieved, desired) - 1.0)

    def compute_terminated(self, achieved, desired, info):
        return list(achieved) == list(desired)


class Doubled(Bits):
    def compute_reward(self, achieved, desired, info):
        return 2 * super().compute_reward(achieved, desired, info)


def halved():
    return gym.wrappers.TransformReward(gym.wrappers.RecordEpisodeStatistics(Doubled()), lambda reward: reward / 2)


# And these as each other.


class EffortInStep(Bits):
    def step(self, action):
        obs, reward, terminated, truncated, info = super().step(action)
        return obs, reward - info["effort"], terminated, truncated, info


class EffortFromInfo(Bits):
    def compute_reward(self, achieved, desired, info):
        effort = info["effort"] if isinstance(info, dict) else np.array([each["effort"] for each in info])
        return super().compute_reward(achieved, desired, info) - effort


# These rule hindsight out.


class Mute(Bits):
    compute_reward = None

    def step(self, action):
        return self.observe(), -1.0, False, True, {}


class FromState(Bits):
    def compute_reward(self, achieved, desired, info):
        return super().compute_reward(self.bits, self.goal, info)


class ScaledByInfo(Bits):
    def compute_reward(self, achieved, desired, info):
        return super().compute_reward(achieved, desired, info) * (1 + info["effort"])


class Tenfold(Bits):
    def step(self, action):
        obs, reward, *rest = super().step(action)
        return (obs, 10 * reward, *rest)


def inverted():
    world = Bits()
    return gym.wrappers.TransformObservation(
        world, lambda obs: {name: 1 - bits for name, bits in obs.items()}, world.observation_space
    )


def vector():
    return gym.vector.SyncVectorEnv([Bits, Bits])


class Ailing(Bits):
    """Its reward function fails in one batch, or with forever in every later one too."""

    def __init__(self, how, forever=False):
        super().__init__()
        self.how, self.forever, self.batches = how, forever, 0

    def compute_reward(self, achieved, desired, info):
        self.batches += achieved.ndim == 2
        rewards = super().compute_reward(achieved, desired, info)
        if achieved.ndim == 1 or self.batches < 140 or (self.batches > 140 and not self.forever):
            return rewards
        if self.how == "exit":
            os._exit(7)
        if self.how == "raise":
            raise ValueError("out of order")
        return rewards * np.nan
