"""One group's policy: from what a world gives to actions, values and probabilities."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Callable, NamedTuple

import numpy as np

from ._actions import Actions
from ._distribution import SQUASHED, VALUES, Distribution
from ._memory import Memory
from ._network import Network, Pass
from ._observations import MASK_KEY, Observations
from ._tensorfile import Array, PolicyFile

MAX_NOISE = 100


class Origin(NamedTuple):
    """What the run's settings add to the policy file."""

    is_python: bool = False
    # A file of version 1 does not record the fold of python.categories.
    categories: int = 0


class Decision(NamedTuple):
    """The network's reading of a row for each agent."""

    network: Pass
    is_batch: bool
    legal: Array
    memory: Array
    frames: Sequence[Array]  # of this observation alone

    @property
    def outputs(self) -> Array:
        """The network runs only when they are first asked for."""
        return self.network.output("actor")

    def shaped(self, rows: Array) -> Any:
        """The rows of a batch, or else the only one."""
        if self.is_batch:
            return rows
        return rows[0] if rows.ndim > 1 else float(rows[0])


class Group:
    def __init__(self, design: Mapping[str, Any], file: PolicyFile, origin: Origin) -> None:
        self.name, self.kind, self.duelling = design["name"], design.get("kind"), design.get("duelling")
        prefix = self.name + "/"
        own = {name.removeprefix(prefix): tensor for name, tensor in file.tensors.items() if name.startswith(prefix)}
        if self.kind not in (None, VALUES, SQUASHED):
            raise ValueError(f"group {self.name} has a kind of network that needs a newer Surefoot")
        categories = origin.categories if file.version == 1 else 0
        weights = sum(tensor.size for tensor in file.tensors.values())
        self.observations = Observations(design, categories, origin.is_python, weights)
        self.actions = Actions(design["action"], origin.is_python)
        images = self.observations.images
        self.network = Network(design, own, [image.frame_size * image.stack for image in images])
        self.memory = Memory(self.network.memory, int(design.get("repeat", 0)), self.actions, images)
        self.distribution = Distribution(design, own, self.actions)
        self.noise, self.needs_mask = checked_noise(design.get("noise", 0)), bool(design.get("masked"))
        self.interval = float(design.get("interval", 0))
        if self.needs_mask and not self.actions.mask_size:
            raise ValueError(f"group {self.name} needs a mask, but has no discrete or binary action")
        self.obeys_own_mask = self.needs_mask or MASK_KEY not in design.get("ignored", ())  # as under python.mask=none
        self.units: dict[str, float] | None = file.document(prefix + "critic")

    def decide(self, obs: Any, mask: Any, agent_id: Any, memory: Any, *, uses_mask: bool = True) -> Decision:
        seen, is_batch = self.observations.read(obs, agent_id)
        rows, size = len(seen.floats), self.memory.size
        legal = self.actions.read_mask(self._mask(obs, mask) if uses_mask else None, rows)
        shape = (rows, size) if is_batch else (size,)
        if memory is None and not size:
            memory = np.zeros(shape, np.float32)
        if not isinstance(memory, np.ndarray) or memory.shape != shape or memory.dtype.kind != "f":
            raise ValueError(f"the policy needs a memory of shape {shape}: at each birth, get one from new_memory")
        memory = memory.reshape(rows, size)
        stacked = seen._replace(images=self.memory.stacks(memory, seen.images))
        network = Pass(self.network, stacked, memory[:, self.memory.recurrent])
        return Decision(network, is_batch, legal, memory, seen.images)

    def advance(self, decision: Decision, draw: Callable[[Array], Array]) -> tuple[Array, Array]:
        """Give each agent's action as `draw` does from the network's outputs, or else its last, and its next memory."""
        parts, repeats = self.memory, self.memory.repeats(decision.memory, decision.legal)
        after = parts.after_repeating(decision.memory, decision.frames)
        repeated = after[repeats]
        drawn = np.zeros((len(after), self.actions.mask_size + self.actions.reals), np.float32)
        if not repeats.all():
            drawn = draw(decision.outputs)
            parts.note_decision(after, decision.network.seen.images, drawn, decision.legal)
            if self.network.memory:
                after[:, parts.recurrent] = decision.network.output("memory")
        if repeats.any():
            after[repeats], drawn[repeats] = repeated, repeated[:, parts.action]
        return drawn, after if decision.is_batch else after[0]

    def _mask(self, obs: Any, mask: Any) -> Any:
        if mask is not None and not self.actions.mask_size:
            raise ValueError("there is a mask, but the action has no discrete or binary part")
        if mask is None and self.actions.mask_size and self.obeys_own_mask:
            mask = self.observations.mask_within(obs)
        if mask is None and self.needs_mask:
            raise ValueError(
                f"group {self.name} was trained with a mask, and never learned to avoid what that forbade\n"
                '  Give the world\'s, as in act(obs, mask=info["action_mask"]), or to predict as action_masks.\n'
                '  To train a Python world without it: python={"mask": "none"}'
            )
        return mask

    def log_prob(self, decision: Decision, action: Any, noise: float) -> Array:
        options, continuous = self.actions.read(action, len(decision.outputs))
        logs = self.distribution.option_log_probs(decision.outputs, decision.legal, noise)
        chosen = np.take_along_axis(logs, options, axis=1).sum(axis=1)
        return np.asarray(chosen + self.distribution.log_density(decision.outputs, continuous, noise))

    def q_values(self, decision: Decision) -> Array:
        """DQN's, with minus infinity for a forbidden option."""
        values, legal = decision.outputs[:, : self.actions.mask_size].astype(np.float64), decision.legal
        for choice in self.actions.choices if self.duelling else ():
            mean = values[:, choice].mean(axis=1, where=legal[:, choice])
            values[:, choice] += (decision.outputs[:, -1] - mean)[:, None]
        return np.where(legal, self._in_world_units(values), -np.inf)

    def value(self, decision: Decision, action: Any, age: Any) -> Array:
        """That of the action, or with none, of the state."""
        return np.asarray(self._learned_value(decision, action) + self._offsets_to_come(age))

    def _learned_value(self, decision: Decision, action: Any) -> Array:
        rows = len(decision.outputs)
        if self.kind == VALUES:
            values = self.q_values(decision)
            if action is None:
                return np.asarray(np.mean([values[:, choice].max(axis=1) for choice in self.actions.choices], axis=0))
            return np.asarray(np.take_along_axis(values, self.actions.read(action, rows)[0], axis=1).mean(axis=1))
        self._critic_units()
        if self.kind == SQUASHED:
            best = np.tanh(decision.outputs[:, : self.actions.reals])
            continuous = best if action is None else self.actions.read(action, rows)[1]
            critics = Pass(self.network, decision.network.seen, decision.network.memory, continuous)
            return self._in_world_units(np.minimum(critics.output("critic1"), critics.output("critic2"))[:, 0])
        if action is not None:
            raise ValueError("PPO and A2C learn the values of states, not of actions: leave out the action")
        return self._in_world_units(decision.network.output("critic")[:, 0])

    def _critic_units(self) -> dict[str, float]:
        if self.units is None:
            raise ValueError(
                f"the file has no critic for group {self.name}: it has not learned from rewards yet, "
                "or an earlier Surefoot wrote it\n  Train it further, with surefoot.resume or from_="
            )
        return self.units

    def _in_world_units(self, outputs: Array) -> Array:
        units = self._critic_units()
        return np.asarray(units.get("shift", 0) + units["scale"] * outputs.astype(np.float64))

    def _offsets_to_come(self, age: Any) -> Any:
        """Values are learned from rewards less a constant, if that dwarfs their differences."""
        units = self._critic_units()
        offset, gamma, lifetime = units.get("offset", 0), units.get("gamma", 0), units.get("lifetime", np.inf)
        if not offset:
            return 0
        if age is None and 1 < lifetime < np.inf:
            raise ValueError(
                f"each of this world's {lifetime} steps pays about {offset:g}, so a value depends on how many are "
                "left: give age=N, the actions that the agent has taken"
            )
        left = np.maximum(lifetime - np.asarray(0 if age is None else age), 0)
        return offset * (left if gamma == 1 else (1 - gamma**left) / (1 - gamma))


def checked_noise(noise: float) -> float:
    if not 0 <= noise <= MAX_NOISE:
        raise ValueError(f"the noise is {noise}; it must be from 0 to {MAX_NOISE}")
    return float(noise)
