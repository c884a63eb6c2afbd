"""Reads the values that people's worlds return: arrays, lists, tensors and scalars of any type."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import wire
from .problems import Fault, show

NUMBERS = float, int, np.floating, np.integer, np.bool_
FLAGS = bool, np.bool_, type(None)


def numbers(value: Any) -> np.ndarray | None:
    """The value as an array of real numbers, or None if it is not one."""
    try:
        array = np.asarray(_without_tensors(value))
        if array.dtype.kind == "O":  # such as fractions; float() turns down None, which astype would not
            array = np.array([float(v) for v in array.flat]).reshape(array.shape)
    except (TypeError, ValueError, OverflowError):
        return None
    return array if array.dtype.kind in "biuf" else None


def _without_tensors(value: Any) -> Any:
    if hasattr(value, "detach"):
        tensor = value.detach().cpu()
        return (tensor.double() if "bfloat16" in str(getattr(tensor, "dtype", "")) else tensor).numpy()
    if isinstance(value, (list, tuple)):
        return [v if type(v) is float or type(v) is int else _without_tensors(v) for v in value]
    return value


def read_reward(value: Any, frames: wire.Frames, agent: str) -> float:
    if isinstance(value, NUMBERS):
        return float(value)
    array = numbers(value)
    if array is None or array.size != 1:
        advice = "Add the parts up, or choose one." if array is not None else "Return 0.0 where there is no reward."
        if isinstance(value, dict):
            advice = "Add the parts up." + ("" if agent else " If its keys are agents, add --set python.api=rllib")
        elif array is not None and not agent:
            advice += " If each is an agent's, and the spaces are Tuples, add --set python.api=tuples"
        raise Fault("reward.shape", f"the reward is {show(value)}, not one number", advice)
    if array.ndim:
        frames.warn(
            "reward.shape",
            agent,
            f"the reward is one number in an array of shape {array.shape}",
            "It is trained on exactly as that number would be. To be rid of this warning, return reward.item().",
        )
    return float(array.item())


def read_flag(value: Any, name: str) -> bool:
    if isinstance(value, FLAGS):
        return bool(value)
    array = numbers(value)
    if array is None or array.size != 1 or array.item() not in (0, 1):
        raise Fault(
            "env.protocol",
            f"{name} is {show(value)}, not true or false",
            "step returns observation, reward, terminated, truncated, info; or observation, reward, done, info.",
        )
    return bool(array.item())


def read_ending(terminated: Any, truncated: Any) -> int:
    if terminated is False and truncated is False:
        return wire.RUNNING
    if terminated is True:
        return wire.TERMINATED
    if read_flag(terminated, "terminated"):
        return wire.TERMINATED
    return wire.TRUNCATED if read_flag(truncated, "truncated") else wire.RUNNING


def read_done(done: Any, info: Any, meaning: str) -> int:
    """The ending that an old-style done flag stands for."""
    if not read_flag(done, "done"):
        return wire.RUNNING
    cut = info.get("TimeLimit.truncated") if isinstance(info, dict) else None
    if cut is None:
        cut = meaning == "truncated"
    return wire.TRUNCATED if cut else wire.TERMINATED


def read_outcome(info: dict[Any, Any]) -> int:
    """Whether the agent won a game whose opponent is inside the world."""
    if "won" not in info and "lost" not in info:
        return 0
    won, lost = bool(info.get("won")), bool(info.get("lost"))
    return wire.DREW if won == lost else wire.WON if won else wire.LOST


def check_step_result(result: Any) -> None:
    if not isinstance(result, (tuple, list)) or len(result) not in (4, 5):
        what = f"{len(result)} values" if isinstance(result, tuple) else show(result)
        raise Fault(
            "env.protocol",
            f"step returned {what}",
            "It must return observation, reward, terminated, truncated, info; or observation, reward, done, info.",
        )
