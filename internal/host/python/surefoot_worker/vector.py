"""Vector environments, Gymnasium's and Stable-Baselines3's. Each copy within is an agent that is born again."""

from __future__ import annotations

import contextlib
import sys
from typing import Any, Callable

import numpy as np

from . import masks, parameters, spaces, wire
from .crowd import Crowd
from .groups import Group
from .observations import FLOAT32, MASK_KEY
from .problems import Fault, show
from .seeding import layers
from .single import has_info
from .values import check_step_result, read_done, read_ending
from .world import Worker

FINAL_KEYS = "final_obs", "final_observation", "terminal_observation"


class Vector(Crowd):
    endless, names_agents = True, False

    def __init__(self, env: Any, worker: Worker) -> None:
        self.count = self.max_agents = int(env.num_envs)
        self.masks: Any = None
        super().__init__(env, worker)
        self.group = self.group_for(0)
        self.fixed_ids.update(range(self.count))
        mode = (getattr(env, "metadata", None) or {}).get("autoreset_mode", "")
        self.mode = str(getattr(mode, "value", mode)).replace("_", "").lower()
        self.latest: list[Any] = [None] * self.count  # a copy that is resetting is sent its last action again

    def expect_parameters(self, example: dict[str, Any]) -> None:
        if self.mode != "disabled":
            raise parameters.refusal(
                example,
                "it is a vector environment that resets its copies by itself, with no options",
                "Name one copy instead, and Surefoot makes as many as the worlds setting says.",
                "Or make it with autoreset_mode=gymnasium.vector.AutoresetMode.DISABLED.",
            )
        super().expect_parameters(example)

    def method(self, name: str) -> masks.Source | None:
        """One of the vector's own, which gives every copy's mask, or else each copy's."""
        own = super().method(name)
        if own:
            return self.by_copy(lambda: own(None))
        for layer in layers(self.env):
            copies = vars(layer).get("envs") if hasattr(layer, "__dict__") else None
            if isinstance(copies, list):
                methods: list[Any] = [masks.method(copy, name, by_agent=False) for copy in copies]
                return (lambda i: methods[i](None)) if all(methods) else None  # noqa: B023
            call = _remote_call(layer, name)
            if call:
                return self.by_copy(call)
        return None

    def named_mask(self, reference: str) -> masks.Source:
        found = self.method(reference)
        if found:
            return found
        whole = super().named_mask(reference)
        return self.by_copy(lambda: whole(None))

    def by_copy(self, every: Callable[[], Any]) -> masks.Source:
        """Fetch all the masks once in a step."""

        def mask(i: int) -> Any:
            if self.masks is None:
                self.masks = every()
            return self.item(self.masks, i) if isinstance(self.masks, tuple) else self.row(self.masks, i)

        return mask

    def known_ids(self) -> list[Any]:
        return [0]

    def group_for(self, agent: Any) -> Group:
        prefix = "single_" if hasattr(self.env, "single_action_space") else ""
        return self.group_of(self.attribute(prefix + "observation_space"), self.attribute(prefix + "action_space"))

    def start(self, result: Any) -> None:
        obs, infos = result if has_info(result) or _has_list_of_infos(result) else (result, {})
        self.bear(obs, infos, range(self.count))
        self.frames.finish(wire.RUNNING)

    def bear(self, obs: Any, infos: Any, copies: Any) -> None:
        self.masks = None
        if copies and not (infos and isinstance(infos, dict)):  # Stable-Baselines3's step gives the ended episode's
            *_, innermost = layers(self.env)
            infos = getattr(innermost, "reset_infos", infos)
        for i in copies:
            self.current = i
            agent = self.join(i)
            self.ask(
                agent.number, i, agent.group, 0.0, self.row(obs, i, agent.group.observations.space), _info(infos, i)
            )

    def step(self, actions: dict[Any, Any]) -> None:
        for i, action in actions.items():
            self.latest[i] = action
        result = self.env.step(_stack(self.latest))
        check_step_result(result)
        obs, rewards, *flags, infos = result
        self.masks = None
        reborn = [i for i in range(self.count) if i not in self.alive]  # this step was their reset
        ended = []
        rows, pay = self.plain_rows(obs, rewards, flags, infos)
        for agent in list(self.alive.values()):
            i = self.current = agent.id
            if rows[i]:
                self.frames.agent(agent.number, wire.ASK, pay[i], rows[i])
                continue
            info, own = _info(infos, i), [self.item(flag, i) for flag in flags]
            ending = read_ending(*own) if len(own) == 2 else read_done(own[0], info, self.worker.settings["done"])
            reward = self.reward_of(agent, self.item(rewards, i))
            final = next((info[key] for key in FINAL_KEYS if key in info), None)
            if not ending:
                self.ask(agent.number, i, agent.group, reward, self.row(obs, i, agent.group.observations.space), info)
            elif final is not None or self.mode == "samestep" or len(own) == 1:
                with self.masks_from_info_only():  # the copies have been reset already
                    self.leave(agent, ending, reward, final, info.get("final_info", info))
                reborn.append(i)
            else:
                self.leave(agent, ending, reward, self.row(obs, i, agent.group.observations.space), info)
                ended.append(i)
        self.bear(obs, infos, reborn)
        if ended and self.mode == "disabled":
            options = {**self.parameters, parameters.RESET_MASK: np.isin(np.arange(self.count), ended)}
            obs, infos = self.env.reset(options=options)
            self.bear(obs, infos, ended)
        self.frames.finish(wire.RUNNING)

    def plain_rows(self, obs: Any, rewards: Any, flags: list[Any], infos: Any) -> tuple[list[bytes], list[float]]:
        """Convert a whole batch at once, if it is only arrays. A copy whose row is empty must be read by itself."""
        shape, dtype = self.group.observations.quick_shape, self.group.observations.quick_type
        each = (self.count,)
        is_plain = (
            shape is not None
            and not (self.mask_setting or self.mask_method)
            and type(infos) is dict
            and not infos
            and _is_array(obs, each + shape, "biuf")
            and dtype in (FLOAT32, obs.dtype)
            and _is_array(rewards, each, "biuf")
            and all(_is_array(flag, each, "b") for flag in flags)
            and (obs.dtype is dtype or self.worker.precision.skips(self.count))
        )
        if not is_plain:
            return [b""] * self.count, []
        batch = obs.astype(dtype, copy=False).tobytes()
        size, ends = len(batch) // self.count, (flags[0] | flags[-1]).tolist()
        rows = [b"" if end else batch[i * size : (i + 1) * size] for i, end in enumerate(ends)]
        return rows, rewards.tolist()

    @contextlib.contextmanager
    def masks_from_info_only(self) -> Any:
        sources, self.mask_setting, self.mask_method = (self.mask_setting, self.mask_method), None, None
        try:
            yield
        finally:
            self.mask_setting, self.mask_method = sources

    def row(self, batch: Any, i: int, space: Any = None) -> Any:
        """A Dict or a Tuple holds a batch for each part. A Sequence or a OneOf is a tuple of the copies' values."""
        kind = spaces.kind_of(space)
        if kind in (*spaces.VARYING, "Text") or not isinstance(batch, (dict, tuple)):
            return self.item(batch, i)
        inner = dict(spaces.parts_of(space)) if kind in ("Dict", "Tuple") else {}
        if isinstance(batch, dict):
            return {key: self.row(value, i, inner.get(key)) for key, value in batch.items()}
        return tuple(self.row(value, i, inner.get(key)) for key, value in enumerate(batch))

    def item(self, batch: Any, i: int) -> Any:
        if not hasattr(batch, "__len__") or getattr(batch, "ndim", 1) == 0 or len(batch) != self.count:
            headline = f"the vector environment gave {show(batch)}, not a row for each of its {self.count} copies"
            raise Fault("env.protocol", headline)
        return batch[i]


def _is_array(value: Any, shape: tuple[int, ...], kinds: str) -> bool:
    return type(value) is np.ndarray and value.shape == shape and value.dtype.kind in kinds


def _has_list_of_infos(result: Any) -> bool:
    """Whether reset returned an observation and an info for each copy, as it does under DictInfoToList."""
    is_pair = isinstance(result, tuple) and len(result) == 2
    return is_pair and isinstance(result[1], list) and all(isinstance(info, dict) for info in result[1])


def _remote_call(env: Any, name: str) -> Callable[[], Any] | None:
    """Calls a method of copies that are in other processes. It asks first, since a failed call ends them."""
    kind = type(env)
    if hasattr(kind, "has_attr") and hasattr(kind, "env_method"):  # Stable-Baselines3's
        return (lambda: env.env_method(name)) if env.has_attr(name) else None
    can_ask = hasattr(getattr(sys.modules.get("gymnasium"), "Env", None), "has_wrapper_attr")
    if can_ask and hasattr(kind, "call_async") and all(env.call("has_wrapper_attr", name)):
        return lambda: env.call(name)
    return None


def _info(infos: Any, i: int) -> dict[str, Any]:
    """One copy's info. In Gymnasium's form, _key says which copies have key; the others hold zeros."""
    if not isinstance(infos, dict):
        return dict(infos[i] or {}) if infos is not None and len(infos) else {}
    wanted = MASK_KEY, "won", "lost", "TimeLimit.truncated", "final_info", *FINAL_KEYS
    keys = [key for key, value in infos.items() if key in wanted or _is_number_for_each(key, value, i)]
    present = [key for key in keys if infos.get("_" + key, {i: True})[i]]
    info = {key: _pick(infos[key], i) for key in present if key != "final_info"}
    if "final_info" in present:  # before Gymnasium 1.0 it was an array of dicts
        info["final_info"] = _info(infos["final_info"], i)
    return info


def _is_number_for_each(key: Any, batch: Any, i: int) -> bool:
    is_numbers = isinstance(batch, np.ndarray) and batch.ndim == 1 and i < len(batch) and batch.dtype.kind in "biuf"
    return is_numbers and isinstance(key, str) and not key.startswith("_")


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
