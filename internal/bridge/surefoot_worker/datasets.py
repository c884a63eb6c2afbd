"""Reads a Minari dataset, through Minari, as the trainer's rows."""

from __future__ import annotations

import base64
import json
import os
import sys
from typing import Any

import numpy as np

from . import wire
from .groups import Group
from .observations import MASK_KEY, find, unstack
from .problems import ANOTHER_PYTHON, Refusal, install, summary


def send(connection: wire.Connection, job: dict[str, Any]) -> None:
    dataset = _load(job["minari"])
    group = Group(dataset.observation_space, dataset.action_space, job["python"])
    connection.send_json({"group": group.describe(), "settings": _settings(dataset), "episodes": len(dataset)})
    for episode in dataset.iterate_episodes():
        connection.send_json(_rows(group, episode))


def _load(name: str) -> Any:
    try:
        import minari

        if os.path.isdir(name):
            within = os.path.join(name, "data")
            return minari.MinariDataset(within if os.path.isdir(within) else name)
        return minari.load_dataset(name, download=False)
    except ImportError as error:
        raise Refusal(
            f"{sys.executable} needs Minari: {error}", install("minari[hdf5,arrow]") + " pillow", ANOTHER_PYTHON
        ) from None
    except (OSError, ValueError) as error:
        raise Refusal(f"Minari cannot open it: {summary(error)}", "To fetch a dataset: minari download ID") from None


def _settings(dataset: Any) -> str:
    """The environment that it was made in, as TOML, if it says."""
    spec = dataset.env_spec
    if spec is None:
        return ""
    lines = [f"environment = {json.dumps('gym:' + spec.id)}"]
    for key, value in spec.kwargs.items():
        if isinstance(value, (bool, int, float, str)) and key != "render_mode":
            text = repr(value) if isinstance(value, float) else json.dumps(value)  # JSON has no inf
            lines.append(f"env.{json.dumps(key)} = {text}")
    return "\n".join(lines)


def _rows(group: Group, episode: Any) -> dict[str, Any]:
    steps = len(episode.rewards)
    observations = unstack(episode.observations)[:steps]
    heads = [np.asarray(find(leaf, episode.actions), np.float32).reshape(steps, -1) for leaf in group.actions.leaves]
    masks = (episode.infos or {}).get(MASK_KEY) if group.actions.mask_size else None
    if group.observations.holds_mask:
        masks = episode.observations[MASK_KEY]
    parts = {
        "obs": b"".join(map(group.observations.encode, observations)),
        "action": np.concatenate(heads, axis=1).tobytes(),
        "reward": np.asarray(episode.rewards, np.float32).tobytes(),
        "legal": b"" if masks is None else b"".join(map(group.actions.encode_mask, unstack(masks)[:steps])),
    }
    ending = wire.TERMINATED if episode.terminations[-1] else wire.TRUNCATED
    return {"ending": ending, **{name: base64.b64encode(part).decode() for name, part in parts.items()}}
