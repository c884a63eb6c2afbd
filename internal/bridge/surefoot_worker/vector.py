"""Vector environments, Gymnasium's and Stable-Baselines3's. Each copy within is an agent that is born again."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from . import wire
from .crowd import Crowd
from .groups import Group
from .observations import MASK_KEY
from .problems import Fault, show
from .single import has_info
from .values import check_step_result, read_done, read_ending, read_reward
from .world import Worker

FINAL_KEYS = "final_obs", "final_observation", "terminal_observation"


class Vector(Crowd):
    endless, names_agents = True, False

    def __init__(self, env: Any, worker: Worker) -> None:
        self.count = self.max_agents = int(env.num_envs)
        super().__init__(env, worker)
        mode = (getattr(env, "metadata", None) or {}).get("autoreset_mode", "")
        self.mode = str(getattr(mode, "value", mode)).replace("_", "").lower()
        self.latest: list[Any] = [None] * self.count  # a copy that is resetting is sent its last action again
        self.all_masks = self.mask_setting or self.mask_method or self.masks_of_copies()
        self.masks: Any = None
        if self.all_masks:
            self.mask_setting = self.mask_of_copy

    def masks_of_copies(self) -> Any:
        for name in "call", "env_method":
            call = self.attribute(name)
            with contextlib.suppress(AttributeError):
                if callable(call) and self.env.envs[0].unwrapped.action_masks:
                    return lambda _: call("action_masks")  # noqa: B023
        return None

    def mask_of_copy(self, i: int) -> Any:
        if self.masks is None:
            self.masks = self.all_masks(None)
        return self.masks[i]

    def known_ids(self) -> list[Any]:
        return [0]

    def group_for(self, agent: Any) -> Group:
        prefix = "single_" if hasattr(self.env, "single_action_space") else ""
        return self.group_of(self.attribute(prefix + "observation_space"), self.attribute(prefix + "action_space"))

    def start(self, result: Any) -> None:
        obs, infos = result if has_info(result) else (result, {})
        self.bear(obs, infos, range(self.count))
        self.frames.finish(wire.RUNNING)

    def bear(self, obs: Any, infos: Any, copies: Any) -> None:
        self.masks = None
        for i in copies:
            self.current = i
            agent = self.join(i)
            self.ask(agent.number, i, agent.group, 0.0, self.row(obs, i), _info(infos, i))

    def step(self, actions: dict[Any, Any]) -> None:
        for i, action in actions.items():
            self.latest[i] = action
        result = self.env.step(_stack(self.latest))
        check_step_result(result)
        obs, rewards, *flags, infos = result
        self.masks = None
        reborn = [i for i in range(self.count) if i not in self.alive]  # this step was their reset
        ended = []
        for agent in list(self.alive.values()):
            i = self.current = agent.id
            info, own = _info(infos, i), [self.row(flag, i) for flag in flags]
            ending = read_ending(*own) if len(own) == 2 else read_done(own[0], info, self.worker.settings["done"])
            reward = read_reward(self.row(rewards, i), self.frames, str(i))
            final = next((info[key] for key in FINAL_KEYS if key in info), None)
            if not ending:
                self.ask(agent.number, i, agent.group, reward, self.row(obs, i), info)
            elif final is not None or self.mode == "samestep" or len(own) == 1:
                with self.masks_from_info_only():  # the copies have been reset already
                    self.leave(agent, ending, reward, final, info.get("final_info", info))
                reborn.append(i)
            else:
                self.leave(agent, ending, reward, self.row(obs, i), info)
                ended.append(i)
        self.bear(obs, infos, reborn)
        if ended and self.mode == "disabled":
            self.bear(*self.env.reset(options={"reset_mask": np.isin(np.arange(self.count), ended)}), ended)
        self.frames.finish(wire.RUNNING)

    @contextlib.contextmanager
    def masks_from_info_only(self) -> Any:
        sources, self.mask_setting, self.mask_method = (self.mask_setting, self.mask_method), None, None
        try:
            yield
        finally:
            self.mask_setting, self.mask_method = sources

    def row(self, batch: Any, i: int) -> Any:
        if isinstance(batch, dict):
            return {key: self.row(value, i) for key, value in batch.items()}
        if isinstance(batch, tuple):
            return tuple(self.row(value, i) for value in batch)
        if not hasattr(batch, "__len__") or len(batch) != self.count:
            raise Fault("env.protocol", f"the vector environment gave {show(batch)}, not a row for each of its {self.count} copies")
        return batch[i]


def _info(infos: Any, i: int) -> dict[str, Any]:
    """One copy's info. In Gymnasium's form, _key says which copies have key; the others hold zeros."""
    if not isinstance(infos, dict):
        return dict(infos[i]) if infos else {}
    wanted = MASK_KEY, "won", "lost", "TimeLimit.truncated", "final_info", *FINAL_KEYS
    present = [key for key in wanted if key in infos and infos.get("_" + key, {i: True})[i]]
    return {key: _info(infos[key], i) if key == "final_info" and isinstance(infos[key], dict) else _pick(infos[key], i) for key in present}


def _pick(batch: Any, i: int) -> Any:
    if isinstance(batch, dict):
        return {key: _pick(value, i) for key, value in batch.items() if not str(key).startswith("_")}
    return batch[i]


def _stack(actions: list[Any]) -> Any:
    first = actions[0]
    if isinstance(first, dict):
        return {key: _stack([action[key] for action in actions]) for key in first}
    if isinstance(first, tuple):
        return tuple(_stack([action[i] for action in actions]) for i in range(len(first)))
    return np.array(actions)
