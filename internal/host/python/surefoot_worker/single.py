"""A world with one agent, in Gymnasium's shape or old Gym's."""

from __future__ import annotations

import contextlib
from typing import Any

from numpy import False_, ndarray

from . import wire
from .measures import measure
from .observations import MASK_KEY
from .precision import send_exact
from .problems import Fault, Refusal
from .values import check_step_result, numbers, read_done, read_ending, read_reward
from .world import Worker, World

SAME_SPACES = "One policy serves them all, so the spaces may not depend on chance or on worker_index."


class Single(World):
    max_agents, alone = 1, True

    def __init__(self, env: Any, worker: Worker) -> None:
        super().__init__(env, worker)
        self.group = self.group_of(getattr(env, "observation_space", None), getattr(env, "action_space", None))
        worker.groups.expect([("", self.group)])
        if self.group.key != worker.groups.known[0].key:
            raise Refusal("the copies of the environment do not all have the same spaces", SAME_SPACES)
        self.decode, self.size = self.group.actions.decode, self.group.actions.size
        self.unmasked_shape = None if self.mask_setting or self.mask_method else self.group.observations.quick_shape
        self.quick_type = self.group.observations.quick_type

    def guess_space(self, role: str) -> str:
        if role == "observation":
            with contextlib.suppress(Exception):
                result = self.env.reset()
                return _space_of(result[0] if has_info(result) else result)
        return super().guess_space(role)

    def start(self, result: Any) -> None:
        if result is None:
            advice = "It must return the first observation, and an info dict."
            raise Fault("env.protocol", "reset returned None", advice)
        obs, info = result if has_info(result) and not self._is_observation(result) else (result, None)
        self.frames.join(0, "", self.group.name)
        self.ask(0, "", self.group, 0.0, obs, info)
        self.frames.finish(wire.RUNNING)

    def _is_observation(self, pair: Any) -> bool:
        """Old Gym's reset returns just the observation, which may itself be a pair that ends in a dict."""
        if not pair[1]:
            return False
        leaves = self.group.observations.leaves
        return any(len(leaf.path) > 1 and leaf.path[0] == 1 and leaf.path[1] in pair[1] for leaf in leaves)

    def advance(self, agents: list[int], values: list[float], at: int) -> None:
        self.action = action = self.decode(values, at)
        if self.seeder.each_step:
            self.seeder.step()
        result = self.env.step(action)
        # Nearly every step is of this kind, and for a quick world each call that it saves counts.
        if type(result) is tuple and len(result) == 5:
            obs, reward, terminated, truncated, info = result
            if (
                (terminated is False or terminated is False_)
                and (truncated is False or truncated is False_)
                and type(obs) is ndarray
                and obs.shape == self.unmasked_shape
                and isinstance(reward, float)
                and type(info) is dict
                and MASK_KEY not in info
            ):
                if obs.dtype is self.quick_type:
                    row = obs.tobytes()
                else:
                    row = self.group.observations.encode(obs)
                    if self.worker.precision.is_due():
                        send_exact(self.frames, 0, self.group, obs)
                if info:
                    measure(info, self.frames)
                self.frames.lone_step(reward, row)
                return
        self.absorb(result)

    def absorb(self, result: Any) -> None:
        """Write the frame for whatever step returned."""
        check_step_result(result)
        if len(result) == 5:
            obs, reward, terminated, truncated, info = result
            ending = read_ending(terminated, truncated)
        else:
            obs, reward, done, info = result
            ending = read_done(done, info, self.worker.settings["done"])
        reward = read_reward(reward, self.frames, "")
        if ending:
            self.end(0, "", self.group, ending, reward, obs, info)
        else:
            self.ask(0, "", self.group, reward, obs, info)
        self.frames.finish(ending)


def _space_of(obs: Any) -> str:
    """A space that holds this observation, as a setting writes it."""
    if isinstance(obs, dict):
        return "Dict({" + ", ".join(f"{key!r}: {_space_of(value)}" for key, value in obs.items()) + "})"
    if isinstance(obs, str):
        return "Text()"
    array = numbers(obs)
    return f"Tuple([{', '.join(map(_space_of, obs))}])" if array is None else f"Box(-inf, inf, {array.shape})"


def has_info(result: Any) -> bool:
    """Whether reset returned an observation and an info, as it has since Gym 0.26."""
    return isinstance(result, (tuple, list)) and len(result) == 2 and (result[1] is None or isinstance(result[1], dict))
