"""One world under the wrappers that people bring. Each must train as the bare world does."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.wrappers import vector
from single import Cue


class Dial(gym.Env):
    """Turn a dial to a mark. What it shows and pays lies far outside any clip."""

    observation_space, action_space = spaces.Box(100, 500, (1,)), spaces.Box(-2, 2, (1,))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.t, self.mark = 0, self.np_random.uniform(-2, 2)
        return self.look(), {}

    def look(self):
        return np.float32([300 + 90 * self.mark])

    def step(self, action):
        self.t += 1
        return self.look(), 100 - 20 * abs(float(action[0]) - self.mark), self.t == 5, False, {}


def clip(value):
    return np.clip(value, -10, 10)


def usual():
    env = wrappers.ClipAction(wrappers.RecordEpisodeStatistics(wrappers.FlattenObservation(Dial())))
    env = wrappers.TransformObservation(wrappers.NormalizeObservation(env), clip, spaces.Box(-10, 10, (1,)))
    return wrappers.TransformReward(wrappers.NormalizeReward(env), clip)


class Squash(gym.ObservationWrapper):
    def observation(self, obs):
        return np.tanh(obs)


class ClipInStep(gym.Wrapper):
    def reset(self, **kwargs):
        obs, info = self.env.reset(**kwargs)
        return np.clip(obs, -5, 5), info

    def step(self, action):
        obs, reward, *rest = self.env.step(action)
        return (np.clip(obs, -5, 5), min(max(reward, -5), 5), *rest)


def by_hand():
    return ClipInStep(Squash(wrappers.NormalizeReward(wrappers.NormalizeObservation(Dial()))))


def toll(env, amount):
    return wrappers.TransformReward(env, lambda reward: reward - amount)


class NormalizeObservation(gym.ObservationWrapper):
    """It has the name, but is a fixed function, and so a part of the world."""

    observation_space = spaces.Box(0, 1, (1,))

    def observation(self, obs):
        assert obs.item() >= 100
        return obs / 500


def clipped_and_reshaped():
    env = wrappers.NormalizeObservation(Dial())
    return wrappers.TransformObservation(env, lambda obs: clip(np.tile(obs, 2)), spaces.Box(-10, 10, (2,)))


def dials(kind="Sync", of="Dial"):
    return getattr(gym.vector, kind + "VectorEnv")([globals()[of]] * 2)


def clipped():
    return wrappers.ClipAction(Dial())


def usual_vector():
    env = vector.TransformObservation(vector.NormalizeObservation(vector.ClipAction(dials())), clip)
    return vector.DictInfoToList(vector.ClipReward(vector.NormalizeReward(env), -10, 10))


class Told(Cue):
    """Says in words which lamp is lit, beside a sentence that never changes."""

    observation_space = spaces.Dict(mission=spaces.Text(40), order=spaces.Text(40))
    orders = "take the red key to the blue door", "take the blue key to the red door", "开门"

    def look(self):
        super().look()
        return {"mission": "do as you are told", "order": self.orders[self.lit]}


class MissionSpace(spaces.Space):
    """MiniGrid's."""

    def __eq__(self, other):
        return isinstance(other, MissionSpace)


class OnMission(Told):
    observation_space = spaces.Dict(mission=MissionSpace(), order=MissionSpace())


def told_vector():
    return gym.vector.SyncVectorEnv([OnMission] * 2)


class Nothing(Cue):
    def __init__(self, a=1, b=1, c=1):
        super().__init__()
        assert (a, b, c) == (None, [1, None], {"d": None}), (a, b, c)


class Open(Cue):
    """Takes any setting, and reads one."""

    def __init__(self, **settings):
        super().__init__()
        self.steps, self.discount = 0, settings.get("gamma")
