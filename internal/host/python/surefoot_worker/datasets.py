"""Reads a Minari dataset, through Minari, as the trainer's rows."""

from __future__ import annotations

import base64
import os
import shutil
import sys
import sysconfig
from typing import Any, NoReturn

import numpy as np

from . import masks, origins, wire
from .commands import ANOTHER_PYTHON, install, quote
from .groups import Group
from .observations import MASK_KEY, find, unstack
from .problems import Refusal, summary


def send(connection: wire.Connection, job: dict[str, Any]) -> None:
    dataset = _load(job["minari"])
    job["python"]["classes"] = _classes(dataset.env_spec)
    group = Group(dataset.observation_space, dataset.action_space, job["python"])
    origin = None
    if dataset.env_spec is not None and not job["environment"]:
        origin = origins.settings(sys.modules["gymnasium"], dataset.env_spec, bool(job["wrappers"]))
    connection.send_json({"group": group.describe(), "origin": origin, "episodes": len(dataset)})
    for episode in dataset.iterate_episodes():
        connection.send_json(_rows(group, episode, masks.are_off(job["python"])))


def _classes(spec: Any) -> set[str]:
    """What grids.ancestry gives for the dataset's environment, as far as that shows without making it."""
    parts = [spec, *getattr(spec, "additional_wrappers", ())] if spec else []
    return {str(part.entry_point).replace(":", ".") for part in parts}


def _load(name: str) -> Any:
    try:
        import gymnasium
        import minari

        gymnasium.make = _refuse_to_make
        if os.path.isdir(name):
            within = os.path.join(name, "data")
            return minari.MinariDataset(within if os.path.isdir(within) else name)
        return minari.load_dataset(name, download=False)
    except ImportError as error:
        raise Refusal(
            f"{sys.executable} needs Minari: {error}", install("minari[hdf5,arrow]", "pillow"), ANOTHER_PYTHON
        ) from None
    except (OSError, ValueError) as error:
        program = shutil.which("minari", path=sysconfig.get_path("scripts")) or "minari"
        is_absent = isinstance(error, FileNotFoundError) and not os.path.isdir(name)
        advice = f"To fetch it: {quote(program)} download {quote(name)}" if is_absent else ""
        raise Refusal(f"Minari cannot open it: {summary(error)}", advice) from None


def _refuse_to_make(*_: Any, **__: Any) -> NoReturn:
    raise Refusal(
        "it does not record its spaces, and Minari would run code that it names to find them",
        "If you trust it, load it in Python, and save it again with minari.create_dataset_from_buffers.",
    )


def _rows(group: Group, episode: Any, unmasked: bool) -> dict[str, Any]:
    steps = len(episode.rewards)
    observations = unstack(episode.observations)[:steps]
    heads = [np.asarray(find(leaf, episode.actions), np.float32).reshape(steps, -1) for leaf in group.actions.leaves]
    legal = (episode.infos or {}).get(MASK_KEY) if group.actions.mask_size else None
    if group.observations.holds_mask:
        legal = episode.observations[MASK_KEY]
    if unmasked:
        legal = None
    parts = {
        "obs": b"".join(map(group.observations.encode, observations)),
        "action": np.concatenate(heads, axis=1).tobytes(),
        "reward": np.asarray(episode.rewards, np.float32).tobytes(),
        "legal": b"" if legal is None else b"".join(map(group.actions.encode_mask, unstack(legal)[:steps])),
    }
    ending = wire.TERMINATED if episode.terminations[-1] else wire.TRUNCATED
    return {"ending": ending, **{name: base64.b64encode(part).decode() for name, part in parts.items()}}
