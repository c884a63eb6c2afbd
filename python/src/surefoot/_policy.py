"""Acts with a trained policy. It needs NumPy alone."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from . import _tensorfile
from ._actions import Actions
from ._network import ACTIVATIONS, Network
from ._observations import Observations
from ._tensorfile import Array

MASK_KEY = "action_mask"


def load(run: str | os.PathLike[str], *, seed: int | None = None) -> Policy:
    """Read a run's folder, or its policy.safetensors. The seed makes noisy actions repeatable."""
    path = Path(run, "policy.safetensors") if os.path.isdir(run) else Path(run)
    try:
        designs, tensors = _tensorfile.parse(_tensorfile.read(path))
        origin = _origin(path.with_name("config.toml"))
        return Policy({design["name"]: _Group(design, tensors, origin) for design in designs}, seed)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{path}: its parts do not fit together: {error!r}") from None


class Policy:
    """The weights of every group of a run. Get one from `load`."""

    def __init__(self, groups: dict[str, _Group], seed: int | None) -> None:
        self._groups = groups
        self._rng = np.random.default_rng(seed)

    @property
    def groups(self) -> tuple[str, ...]:
        """The names of the groups."""
        return tuple(self._groups)

    def act(
        self,
        obs: Any,
        mask: Any = None,
        *,
        group: str | None = None,
        agent_id: Any = None,
        memory: Array | None = None,
        noise: float = 0.0,
    ) -> Any:
        """Give the action for an observation, or a batch of actions for a batch, in the world's own form.

        With no mask, an observation's own "action_mask" is used, or else everything is allowed. The group may
        be left out if there is only one. One that was trained with `agent_ids` needs the agent's id.
        One with `net.memory` needs the agent's `memory`, which is moved on in place.
        A `noise` of 0 takes the best action, and 1 explores as training did; for DQN, it is the chance of a
        random legal action. Input that cannot be acted on raises ValueError.
        """
        chosen = self._group(group)
        if not 0 <= noise <= 100:
            raise ValueError(f"the noise is {noise}; it must be from 0 to 100")
        return chosen.act(obs, mask, agent_id, memory, noise, self._rng)

    def new_memory(self, agents: int | None = None, *, group: str | None = None) -> Array:
        """The memory of an agent at its birth, which is all zeros, or a row of it for each of a batch."""
        size = self._group(group).network.memory
        return np.zeros(size if agents is None else (agents, size), np.float32)

    def _group(self, group: str | None) -> _Group:
        name = self.groups[0] if group is None and len(self._groups) == 1 else group
        if name not in self._groups:
            raise ValueError(f"group is {group!r}; it must be one of {', '.join(map(repr, self._groups))}")
        return self._groups[name]


class _Origin(NamedTuple):
    """What the run's settings add to the policy file."""

    is_python: bool = False
    categories: int = 0


def _origin(config: Path) -> _Origin:
    """Python 3.9 cannot read TOML, but the trainer writes each setting on a line of its own."""
    text = config.read_text(encoding="utf-8", errors="replace") if config.is_file() else ""
    is_python = re.search(r"^environment *= *.(gym:|py:|.*\.py:)", text, re.MULTILINE)
    categories = re.search(r"^\[python\]\n(?:[^[\n].*\n|\n)*?categories *= *(\d+)", text, re.MULTILINE)
    return _Origin(bool(is_python), int(categories[1]) if categories else 0)


class _Group:
    def __init__(self, design: Mapping[str, Any], tensors: Mapping[str, Array], origin: _Origin) -> None:
        prefix = design["name"] + "/"
        own = {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
        self.kind = design.get("kind")
        if self.kind not in (None, "values", "squashed") or design["activation"] not in ACTIVATIONS:
            raise ValueError(f"group {design['name']} has a kind of network that needs a newer Surefoot")
        self.observations = Observations(design["observation"], origin.categories, origin.is_python)
        self.actions = Actions(design["action"], origin.is_python)
        self.network = Network(design, own)
        self.spread = np.exp(own.get("log_std", np.zeros(0, np.float32)))
        self.spread_bounds = np.asarray(design.get("spread", ()), np.float32)

    def act(self, obs: Any, mask: Any, agent_id: Any, memory: Array | None, noise: float, rng: Generator) -> Any:
        seen, is_batch = self.observations.read(obs, agent_id)
        options, rows = self.actions.mask_size, len(seen.floats)
        if mask is None and options and isinstance(obs, Mapping):
            mask = obs.get(MASK_KEY)
        if mask is not None and not options:
            raise ValueError("there is a mask, but the action has no discrete or binary part")
        legal, size = self.actions.read_mask(mask, rows), self.network.memory
        shape = (rows, size) if is_batch else (size,)
        if memory is None and not size:
            memory = np.zeros(shape, np.float32)
        if not isinstance(memory, np.ndarray) or memory.shape != shape or memory.dtype.kind != "f":
            raise ValueError(f"act needs a memory of shape {shape}: at each agent's birth, get one from new_memory")
        outputs, after = self.network.forward(seen, memory.reshape(rows, size))
        action = self.actions.choose(self._explore(outputs, noise, rng), legal, is_batch)
        memory[...] = after.reshape(shape)
        return action

    def _explore(self, outputs: Array, noise: float, rng: Generator) -> Array:
        rows, options, reals = len(outputs), self.actions.mask_size, self.actions.reals
        if self.kind == "squashed":
            spread = np.exp(np.clip(outputs[:, reals:], *np.log(self.spread_bounds)))
            return np.asarray(np.tanh(outputs[:, :reals] + noise * spread * rng.standard_normal((rows, reals))), "f4")
        if noise and self.kind == "values":
            counts = np.concatenate(list(self.actions.options.values()))
            at_random = np.repeat(rng.random((rows, len(counts))) < noise, counts, axis=1)
            return np.where(at_random, rng.random((rows, options)), outputs[:, :options])
        if noise:  # the largest of these sums is a draw from the softmax of outputs / noise
            outputs[:, :options] += noise * rng.gumbel(size=(rows, options))
            outputs[:, options:] += noise * self.spread * rng.standard_normal((rows, reals))
        return outputs
