"""Worlds whose agents come as tuples, as in lbforaging and rware: a space, an observation and a reward for each."""

from __future__ import annotations

import random
from typing import Any

import numpy as np

from . import spaces, wire
from .actions import Actions
from .crowd import Crowd
from .problems import Fault, Refusal, show
from .seeding import Seeder, layers
from .values import check_step_result, read_done, read_ending
from .world import Worker


def holds_agents(env: Any) -> bool:
    """One agent may have Tuple spaces too. A step tells: it pays or ends many agents each by itself."""
    counts = {len(_spaces(env, role)) for role in ("observation", "action")}
    count = counts.pop()
    is_declared = any(getattr(layer, "__dict__", {}).get("n_agents") == count for layer in layers(env))
    is_declared = is_declared or getattr(type(env), "n_agents", None) == count
    if counts or count == 0 or (count == 1 and not is_declared):
        return False
    try:
        actions = [Actions(space) for space in _spaces(env, "action")]
        Seeder(env).reset(0, 0, reseed=True)
        _, reward, *flags, _ = env.step(tuple(a.decode(a.draw(random.Random(0), b""), 0) for a in actions))
    except Exception:  # training reports it, if it comes again
        return is_declared
    return any(_is_sequence(value) and len(value) == count for value in (reward, *flags))


def _spaces(env: Any, role: str) -> list[Any]:
    space = getattr(env, role + "_space", None)
    return [inner for _, inner in spaces.parts_of(space)] if spaces.kind_of(space) == "Tuple" else []


def _is_sequence(value: Any) -> bool:
    return isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) > 0


class Tuples(Crowd):
    """An agent's id is its place. One that has ended is sent its last action, until all have."""

    def __init__(self, env: Any, worker: Worker) -> None:
        self.count = self.max_agents = len(_spaces(env, "action"))
        if not self.count or len(_spaces(env, "observation")) != self.count:
            raise Refusal(
                "python.api is tuples, but the spaces are not Tuples with a space for each agent",
                "To have the world's shape tell its API: --set python.api=auto",
            )
        super().__init__(env, worker)
        self.latest: list[Any] = [None] * self.count

    def known_ids(self) -> list[Any]:
        return list(range(self.count))

    def space(self, role: str, agent: Any) -> Any:
        return self.worker.groups.given.get(role, _spaces(self.env, role)[agent or 0])

    def start(self, result: Any) -> None:
        obs, info = result if self.has_info(result) else (result, None)
        for i, seen in enumerate(self.observations(obs)):
            self.current = i
            agent = self.join(i, info[i] if isinstance(info, (list, tuple)) and i < len(info) else None)
            self.ask(agent.number, i, agent.group, 0.0, seen, self.info_of(info, i))
        self.frames.finish(wire.RUNNING)

    def has_info(self, result: Any) -> bool:
        """Old Gym's reset gives just the observations, of which there may be two."""
        if not isinstance(result, (tuple, list)) or len(result) != 2 or not _is_sequence(result[0]):
            return False
        last = result[1][-1] if isinstance(result[1], (tuple, list)) and result[1] else result[1]
        return last is None or isinstance(last, dict)

    def step(self, actions: dict[Any, Any]) -> None:
        for i, action in actions.items():
            self.latest[i] = action
        result = self.env.step(tuple(self.latest))
        check_step_result(result)
        obs, rewards, *flags, infos = result
        obs = self.observations(obs)
        rewards = self.each(rewards, "the reward", "reward.shape")
        flags = [self.each(flag, "an end flag", "env.protocol") for flag in flags]
        over = wire.RUNNING
        for i in range(self.count):
            if i not in self.alive:
                self.late_reward(i, rewards[i])
        for agent in list(self.alive.values()):
            i = self.current = agent.id
            info, own = self.info_of(infos, i), [flag[i] for flag in flags]
            ending = read_ending(*own) if len(own) == 2 else read_done(own[0], info, self.worker.settings["done"])
            reward = self.reward_of(agent, rewards[i])
            if ending:
                self.leave(agent, ending, reward, obs[i], info)
            else:
                self.ask(agent.number, i, agent.group, reward, obs[i], info)
            over = max(over, ending)
        self.frames.finish(wire.RUNNING if self.alive else over)

    def observations(self, obs: Any) -> Any:
        if not _is_sequence(obs) or len(obs) != self.count:
            raise Fault("obs.shape", f"the observation is {show(obs)}, not one for each of {self.count} agents")
        return obs

    def each(self, value: Any, what: str, code: str) -> Any:
        """A value for each agent. A lone one is everybody's."""
        if not _is_sequence(value):
            return [value] * self.count
        if len(value) != self.count:
            raise Fault(code, f"{what} is {show(value)}, not one for all or one for each of {self.count} agents")
        return value

    def info_of(self, infos: Any, i: int) -> Any:
        if isinstance(infos, (list, tuple)):
            return self.each(infos, "the info", "env.protocol")[i]
        return infos

    def own_mask(self, agent: Any, mask: Any) -> Any:
        has_rows = _is_sequence(mask) and len(mask) == self.count and np.ndim(mask[0]) > 0
        return mask[agent] if has_rows else super().own_mask(agent, mask)
