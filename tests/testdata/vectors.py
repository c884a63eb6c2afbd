"""Vector environments, whose copies pay only for an action that answers what they last showed."""

import gymnasium as gym
import numpy as np
from masked import Masked, Method
from single import Cue, EverySpace

KINDS = {
    "plain": Cue,
    "cut": lambda: Cue("truncated"),
    "info": lambda: Masked("info", "truncated"),
    "observation": lambda: Masked("observation"),
    "method": lambda: Method(ending="truncated"),
    "unmasked": Masked,
    "nested": EverySpace,
}


def make(mode="NextStep", kind="plain", apart=False, wrapped=False):
    """The third copy's episodes are shorter, so that the copies end on different steps."""
    copies = [KINDS[kind], KINDS[kind], lambda: gym.wrappers.TimeLimit(KINDS[kind](), 3)]
    vector = gym.vector.AsyncVectorEnv if apart else gym.vector.SyncVectorEnv
    env = vector(copies, autoreset_mode=mode, copy=False)
    return gym.wrappers.vector.RecordEpisodeStatistics(env) if wrapped else env


def listed():
    """Its infos are a list, so it is read a copy at a time."""
    return gym.wrappers.vector.DictInfoToList(make(kind="cut"))


class Baselines:
    """Stable-Baselines3's shape: four values, a list of infos, and the reset's infos kept apart."""

    num_envs, observation_space, action_space = 2, Masked.observation_space, Masked.action_space

    def __init__(self):
        self.envs = [Masked("info", "truncated") for _ in range(self.num_envs)]

    def seed(self, seed):
        self.next_seed = seed

    def reset(self):
        obs, infos = zip(*(env.reset(seed=self.next_seed + i) for i, env in enumerate(self.envs)))
        self.reset_infos = list(infos)
        return np.array(obs)

    def step_wait(self):
        raise NotImplementedError

    def step(self, actions):
        rows = []
        for i, env in enumerate(self.envs):
            obs, reward, _, done, info = env.step(actions[i])
            if done:
                info.update({"terminal_observation": obs, "TimeLimit.truncated": True})
                obs, self.reset_infos[i] = env.reset()
            rows.append((obs, reward, done, info))
        obs, rewards, dones, infos = zip(*rows)
        return np.array(obs), rewards, dones, infos
