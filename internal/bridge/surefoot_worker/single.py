"""A world with one agent, in Gymnasium's shape or old Gym's."""

from __future__ import annotations

import contextlib
from typing import Any

from . import wire
from .problems import Fault
from .values import check_step_result, numbers, read_done, read_ending, read_reward
from .world import Worker, World


class Single(World):
    max_agents = 1

    def __init__(self, env: Any, worker: Worker) -> None:
        super().__init__(env, worker)
        self.group = self.group_of(getattr(env, "observation_space", None), getattr(env, "action_space", None))
        worker.groups.expect([("", self.group)])
        self.decode, self.size = self.group.actions.decode, self.group.actions.size

    def guess_space(self, role: str) -> str:
        with contextlib.suppress(Exception):
            result = self.env.reset()
            array = numbers(result[0] if has_info(result) else result)
            if role == "observation" and array is not None:
                return f"Box(-inf, inf, {array.shape})"
        return super().guess_space(role)

    def start(self, result: Any) -> None:
        if result is None:
            raise Fault("env.protocol", "reset returned None", "It must return the first observation, and an info dict.")
        obs, info = result if has_info(result) and not self._is_observation(result) else (result, None)
        self.frames.join(0, "", self.group.name)
        self.ask(0, "", self.group, 0.0, obs, info)
        self.frames.finish(wire.RUNNING)

    def _is_observation(self, pair: Any) -> bool:
        """Old Gym's reset returns just the observation, which may itself be a pair that ends in a dict."""
        leaves = self.group.observations.leaves
        return any(len(leaf.path) > 1 and leaf.path[0] == 1 and leaf.path[1] in (pair[1] or ()) for leaf in leaves)

    def advance(self, agents: list[int], values: list[float], at: int) -> int:
        self.action = self.decode(values, at)
        if self.seeder.each_step:
            self.seeder.step()
        result = self.env.step(self.action)
        if type(result) is not tuple or len(result) != 5:
            check_step_result(result)
        if len(result) == 5:
            obs, reward, terminated, truncated, info = result
            ending = wire.RUNNING if terminated is False and truncated is False else read_ending(terminated, truncated)
        else:
            obs, reward, done, info = result
            ending = read_done(done, info, self.worker.settings["done"])
        if type(reward) is not float:
            reward = read_reward(reward, self.frames, "")
        if ending:
            self.end(0, "", self.group, ending, reward, obs, info)
        else:
            self.ask(0, "", self.group, reward, obs, info)
        self.frames.finish(ending)
        return at + self.size


def has_info(result: Any) -> bool:
    """Whether reset returned an observation and an info, as it has since Gym 0.26."""
    return isinstance(result, (tuple, list)) and len(result) == 2 and (result[1] is None or isinstance(result[1], dict))
