"""Acts with a trained policy. It needs NumPy alone."""

from __future__ import annotations

import os
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from . import _tensorfile
from ._distribution import VALUES
from ._group import Decision, Group, Origin, checked_noise
from ._tensorfile import Array

# DQN's chance of a random action in predict(deterministic=False), which is where Stable-Baselines3's ends.
DQN_EXPLORATION = 0.05


def load(run: str | os.PathLike[str], *, seed: int | None = None) -> Policy:
    """Read a run's folder, a policy file or "RUN@STEPS", and run no code of it. The seed makes draws repeatable."""
    folder, path = _tensorfile.locate(os.fspath(run))
    in_checkpoint = path.parent.name == _tensorfile.CHECKPOINTS and path.name.startswith("step-")
    try:
        file = _tensorfile.parse(_tensorfile.read(path), "checkpoint" if in_checkpoint else "policy")
        origin = _origin(folder / "config.toml")
        return Policy({design["name"]: Group(design, file, origin) for design in file.document("groups")}, seed)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{path}: its parts do not fit together: {error!r}") from None


class Policy:
    """The weights of every group of a run. Get one from `load`.

    Each method takes one observation or a batch. Input that cannot be acted on raises ValueError.
    """

    def __init__(self, groups: dict[str, Group], seed: int | None) -> None:
        self._groups = groups
        self._rng = np.random.default_rng(seed)
        self._states: dict[str, Array] = {}  # the latest that predict gave, by group

    @property
    def groups(self) -> tuple[str, ...]:
        """The names of the groups."""
        return tuple(self._groups)

    def needs_mask(self, group: str | None = None) -> bool:
        """Whether the group was trained with a mask, and so refuses to act without one."""
        return self._group(group).needs_mask

    def interval(self, group: str | None = None) -> float:
        """The seconds of game time between the observations that the group was trained on, or 0 if unknown."""
        return self._group(group).interval

    def noise(self, group: str | None = None) -> float:
        """The noise with which the group acts: 0, unless drawing its actions scored clearly better."""
        return self._group(group).noise

    def act(
        self,
        obs: Any,
        mask: Any = None,
        *,
        group: str | None = None,
        agent_id: Any = None,
        memory: Array | None = None,
        noise: float | None = None,
    ) -> Any:
        """Give the action for an observation, or a batch of actions for a batch, in the world's own form.

        With no mask, an observation's own "action_mask" is used. With neither, everything is allowed, unless
        training had a mask. The group may be left out if there is only one. One that was trained with `agent_ids`
        needs the agent's id. One that has `net.memory`, stacks frames or repeats actions needs the agent's `memory`,
        which is moved on in place.
        The `noise` is the policy's own unless it is given: 0 takes the best action, and 1 explores as training
        did. For DQN, it is the chance of a random legal action.
        """
        chosen = self._group(group)
        decision = chosen.decide(obs, mask, agent_id, memory)
        drawn, next_memory = self._advance(chosen, decision, noise)
        if memory is not None:
            memory[...] = next_memory
        return chosen.actions.choose(drawn, decision.legal, decision.is_batch)

    def new_memory(self, agents: int | None = None, *, group: str | None = None) -> Array:
        """The memory of an agent at its birth, which is all zeros, or a row of it for each of a batch."""
        size = self._group(group).memory.size
        return np.zeros(size if agents is None else (agents, size), np.float32)

    def value(
        self,
        obs: Any,
        mask: Any = None,
        *,
        action: Any = None,
        age: Any = None,
        group: str | None = None,
        agent_id: Any = None,
        memory: Array | None = None,
    ) -> Any:
        """The discounted return that the critic expects, in the world's units. The memory is not moved on.

        For DQN and SAC it is the Q-value of `action`, or of the best action. It asks for `age`, the actions that the
        agent has taken, only in a world whose lives are all of one length and whose every step pays nearly the same.
        """
        chosen = self._group(group)
        decision = chosen.decide(obs, mask, agent_id, memory, uses_mask=chosen.kind == VALUES)
        return decision.shaped(chosen.value(decision, action, age))

    def q_values(
        self, obs: Any, mask: Any = None, *, group: str | None = None, agent_id: Any = None, memory: Array | None = None
    ) -> Array:
        """DQN's value of each option, in the mask's order and the world's units. A forbidden one's is -inf."""
        chosen = self._group(group)
        if chosen.kind != VALUES:
            raise ValueError("only DQN and PQN value each option: use value(obs), or for SAC value(obs, action=...)")
        decision = chosen.decide(obs, mask, agent_id, memory)
        return np.asarray(decision.shaped(chosen.q_values(decision)))

    def probabilities(
        self,
        obs: Any,
        mask: Any = None,
        *,
        group: str | None = None,
        agent_id: Any = None,
        memory: Array | None = None,
        noise: float | None = None,
    ) -> Array:
        """The chance of each option, in the mask's order. The arguments are as for `log_prob`."""
        chosen = self._group(group)
        if not chosen.actions.mask_size:
            raise ValueError("the action has no discrete or binary part: use log_prob(obs, action)")
        decision = chosen.decide(obs, mask, agent_id, memory)
        logs = chosen.distribution.option_log_probs(decision.outputs, decision.legal, _learned_noise(chosen, noise))
        return np.asarray(decision.shaped(np.exp(logs)))

    def log_prob(
        self,
        obs: Any,
        action: Any,
        mask: Any = None,
        *,
        group: str | None = None,
        agent_id: Any = None,
        memory: Array | None = None,
        noise: float | None = None,
    ) -> Any:
        """The log-probability that `act` gives the action, or the log-density in the world's units.

        The `noise` is 1, as in training, unless it is given. For DQN it is the policy's own. The memory is the one
        before the action, and is not moved on.
        """
        chosen = self._group(group)
        decision = chosen.decide(obs, mask, agent_id, memory)
        return decision.shaped(chosen.log_prob(decision, action, _learned_noise(chosen, noise)))

    def predict(
        self,
        observation: Any,
        state: tuple[Array, ...] | None = None,
        episode_start: Any = None,
        deterministic: bool | None = None,
        action_masks: Any = None,
        *,
        group: str | None = None,
        agent_id: Any = None,
    ) -> tuple[Any, tuple[Array, ...] | None]:
        """Act as a model of Stable-Baselines3 does, so that its `evaluate_policy` takes this.

        It gives the action and the next `state`, which is None without memory. With `deterministic` it takes the
        best action, with False it draws one, and by default it acts as `act` does.
        """
        chosen = self._group(group)
        memory = self._memory_to_predict(chosen, observation, agent_id, state, episode_start)
        decision = chosen.decide(observation, action_masks, agent_id, memory)
        drawn, next_memory = self._advance(chosen, decision, _noise_to_predict(chosen, deterministic))
        if decision.is_batch and not chosen.actions.is_one_array:  # a vector takes action i from place i
            action: Any = [chosen.actions.choose(*rows, False) for rows in zip(drawn[:, None], decision.legal[:, None])]
        else:
            action = chosen.actions.choose(drawn, decision.legal, decision.is_batch)
        if memory is not None:
            self._states[chosen.name] = next_memory
        action = np.int64(action) if isinstance(action, int) else action
        return action, None if memory is None else (next_memory,)

    def _memory_to_predict(self, group: Group, obs: Any, agent_id: Any, state: Any, starts: Any) -> Array | None:
        if not group.memory.size:
            return None
        seen, is_batch = group.observations.read(obs, agent_id)
        fresh = self.new_memory(len(seen.floats) if is_batch else None, group=group.name)
        starts = np.asarray(state is None if starts is None else starts, bool)
        if starts.all():
            return fresh
        # MaskablePPO's evaluate_policy says which episodes go on, but never hands the state back.
        before = self._states.get(group.name, fresh) if state is None else state[0]
        if np.shape(before) != fresh.shape:
            raise ValueError(f"the state has shape {np.shape(before)}, and these observations need {fresh.shape}")
        return np.where(starts.reshape(-1, 1) if is_batch else False, fresh, before)

    def _advance(self, group: Group, decision: Decision, noise: float | None) -> tuple[Array, Array]:
        scale = group.noise if noise is None else checked_noise(noise)
        return group.advance(decision, lambda outputs: group.distribution.draw(outputs, scale, self._rng))

    def _group(self, group: str | None) -> Group:
        name = self.groups[0] if group is None and len(self._groups) == 1 else group
        if name not in self._groups:
            raise ValueError(f"group is {group!r}; it must be one of {', '.join(map(repr, self._groups))}")
        return self._groups[name]


def _learned_noise(group: Group, noise: float | None) -> float:
    if noise is not None:
        return checked_noise(noise)
    return group.noise if group.kind == VALUES else 1.0


def _noise_to_predict(group: Group, deterministic: bool | None) -> float:
    if deterministic is None:
        return group.noise
    if not deterministic:
        return group.noise or (DQN_EXPLORATION if group.kind == VALUES else 1.0)
    if group.noise:
        warning = "this policy scores clearly better when it draws its actions: pass deterministic=False"
        warnings.warn(warning, stacklevel=3)
    return 0.0


def _origin(config: Path) -> Origin:
    """Python 3.9 cannot read TOML, but the trainer writes each setting on a line of its own."""
    text = config.read_text(encoding="utf-8", errors="replace") if config.is_file() else ""
    is_python = re.search(r"^environment *= *.(gym:|pettingzoo:|py:|.*\.py:)", text, re.MULTILINE)
    categories = re.search(r"^\[python\]\n(?:[^[\n].*\n|\n)*?categories *= *(\d+)", text, re.MULTILINE)
    return Origin(bool(is_python), int(categories[1]) if categories else 0)
