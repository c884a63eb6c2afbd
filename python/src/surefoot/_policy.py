"""Acts with a trained policy. It needs NumPy alone."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Callable, NamedTuple

import numpy as np

from . import _tensorfile
from ._actions import Actions
from ._observations import Observations
from ._tensorfile import Array

MASK_KEY = "action_mask"
ACTIVATIONS: dict[str, Callable[[Array], Array]] = {"tanh": np.tanh, "relu": lambda x: np.maximum(x, 0)}


def load(run: str | os.PathLike[str], *, seed: int | None = None) -> Policy:
    """Read a run's folder, or its policy.safetensors. The seed makes noisy actions repeatable."""
    path = Path(run, "policy.safetensors") if os.path.isdir(run) else Path(run)
    try:
        designs, tensors = _tensorfile.parse(path.read_bytes())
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
        self, obs: Any, mask: Any = None, *, group: str | None = None, agent_id: Any = None, noise: float = 0.0
    ) -> Any:
        """Give the action for an observation, or a batch of actions for a batch, in the world's own form.

        With no mask, an observation's own "action_mask" is used, or else everything is allowed. The group may
        be left out if there is only one. One that was trained with `agent_ids` needs the agent's id.
        A `noise` of 0 takes the best action, and 1 explores as training did; for DQN, it is the chance of a
        random legal action. Input that cannot be acted on raises ValueError.
        """
        name = self.groups[0] if group is None and len(self._groups) == 1 else group
        if name not in self._groups:
            raise ValueError(f"group is {group!r}; it must be one of {', '.join(map(repr, self._groups))}")
        if not 0 <= noise <= 100:
            raise ValueError(f"the noise is {noise}; it must be from 0 to 100")
        return self._groups[name].act(obs, mask, agent_id, noise, self._rng)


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
        kind = design.get("kind")
        if kind not in (None, "values") or design["activation"] not in ACTIVATIONS:
            raise ValueError(f"group {design['name']} has a kind of network that needs a newer Surefoot")
        self.observations = Observations(design["observation"], origin.categories)
        self.actions = Actions(design["action"], origin.is_python)
        self.gives_values = kind == "values"
        self.activation = ACTIVATIONS[design["activation"]]
        self.mean, self.scale, self.limit = own["input.mean"], own["input.scale"], np.float32(design["input_limit"])
        # An empty matrix is not stored.
        biases = [own[f"actor.{i}.bias"] for i in range(len(design["hidden"] or ()) + 1)]
        empty = np.zeros((0, len(biases[0])), np.float32)
        self.layers = [(own.get(f"actor.{i}.weight", empty), bias) for i, bias in enumerate(biases)]
        self.table = own.get("actor.0.table", empty)
        self.spread = np.exp(own.get("log_std", np.zeros(0, np.float32)))

    def act(self, obs: Any, mask: Any, agent_id: Any, noise: float, rng: np.random.Generator) -> Any:
        floats, codes, is_batch = self.observations.read(obs, agent_id)
        options, rows = self.actions.mask_size, len(floats)
        if mask is None and options and isinstance(obs, Mapping):
            mask = obs.get(MASK_KEY)
        if mask is not None and not options:
            raise ValueError("there is a mask, but the action has no discrete or binary part")
        legal = self.actions.read_mask(mask, rows)
        outputs = self._forward(floats, codes)
        if noise and self.gives_values:
            counts = np.concatenate(list(self.actions.options.values()))
            at_random = np.repeat(rng.random((rows, len(counts))) < noise, counts, axis=1)
            outputs = np.where(at_random, rng.random((rows, options)), outputs[:, :options])
        elif noise:  # the largest of these sums is a draw from the softmax of outputs / noise
            outputs[:, :options] += noise * rng.gumbel(size=(rows, options))
            outputs[:, options:] += noise * self.spread * rng.standard_normal((rows, self.actions.reals))
        return self.actions.choose(outputs, legal, is_batch)

    def _forward(self, floats: Array, codes: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            weight, bias = self.layers[0]
            x: Array = np.clip((floats - self.mean) * self.scale, -self.limit, self.limit) @ weight + bias
            x += self.table[codes].sum(axis=1)
            for weight, bias in self.layers[1:]:
                x = self.activation(x) @ weight + bias
        if not np.isfinite(x).all():
            raise ValueError("the observation is so large that the network overflowed")
        return x
