"""Turns the environment that a dataset records into settings.

A dataset may be a stranger's. So the world is made from this machine's registry, never from the recorded entry
point, and only the wrappers of Gymnasium and of that world's own package are taken without asking.
"""

from __future__ import annotations

import inspect
import json
import math
import sys
from typing import Any

from . import registries, wrapping
from .problems import Refusal

# They only look on, and some would write to a folder that the dataset names.
ONLOOKERS = {"RecordVideo", "RecordVideoV0", "HumanRendering", "RenderCollection", "RecordEpisodeStatistics"}
ONLOOKERS |= {"AddWhiteNoise", "ObstructView", "OrderEnforcing", "PassiveEnvChecker"}


def settings(gym: Any, spec: Any, has_own_wrappers: bool) -> dict[str, Any]:
    id_ = spec.id.rpartition(":")[2]  # what comes before a colon would be imported
    registries.register(id_, gym.registry, "gymnasium")
    local = gym.registry.get(id_)
    arguments = {key: value for key, value in spec.kwargs.items() if not _goes_unsaid(key, value, local)}
    if spec.max_episode_steps != getattr(local, "max_episode_steps", None):
        arguments["max_episode_steps"] = spec.max_episode_steps or -1  # which is Gymnasium's word for no limit
    found = {"environment": "gym:" + id_, "env": _marked(arguments)}
    return found if has_own_wrappers else {**found, "wrappers": _wrappers(gym, spec, local)}


def _goes_unsaid(key: str, value: Any, local: Any) -> bool:
    """A list that the registry has is better taken from there, where it may be a tuple."""
    registered = getattr(local, "kwargs", {})
    is_registered = key in registered and json.dumps(registered[key], default=repr) == json.dumps(value)
    return key == "render_mode" or (is_registered and isinstance(value, (list, dict, type(None))))


def _marked(value: Any) -> Any:
    """JSON has no inf."""
    if isinstance(value, dict):
        return {key: _marked(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_marked, value))
    return {"$float": repr(value)} if isinstance(value, float) and not math.isfinite(value) else value


def _wrappers(gym: Any, spec: Any, local: Any) -> list[str]:
    added = spec.additional_wrappers[len(getattr(local, "additional_wrappers", ())) :]
    written, doubts = [], []
    for wrapper in added:
        module, _, name = str(wrapper.entry_point).partition(":")
        is_gymnasiums = module.startswith("gymnasium.")
        if is_gymnasiums and name in ONLOOKERS:
            continue
        if is_gymnasiums and name.startswith("NormalizeObservation"):
            raise Refusal(
                f"its observations went through {name}, whose statistics it does not hold",
                "No world would give the clone such observations. Record it again without that wrapper.",
            )
        cls = vars(gym.wrappers).get(name) if is_gymnasiums else _own_wrapper(module, name, local)
        if not (isinstance(cls, type) and issubclass(cls, gym.Wrapper)):
            doubts.append(f"{wrapper.entry_point} is not among Gymnasium's wrappers or the world's own")
        elif wrapper.kwargs is None and len(inspect.signature(cls).parameters) > 1:
            doubts.append(f"{name}'s arguments were not recorded")
        written.append((name if is_gymnasiums else f"py:{module}:{name}") + _arguments(wrapper.kwargs or {}))
    if doubts:
        advice = "If you trust that code, and these are its arguments: " + wrapping.setting(written)
        raise Refusal("it was made under a wrapper that is not used unasked: " + doubts[0], advice)
    return written


def _own_wrapper(module: str, name: str, local: Any) -> Any:
    """One that the world's own package has already imported."""
    entry = getattr(local, "entry_point", "")
    package = (entry if isinstance(entry, str) else entry.__module__).replace(":", ".").partition(".")[0]
    return vars(sys.modules[module]).get(name) if module in sys.modules and module.split(".")[0] == package else None


def _arguments(named: dict[str, Any]) -> str:
    """JSON has made lists of tuples, which Gymnasium insists on for a shape."""
    named = {key: tuple(value) if key == "shape" and isinstance(value, list) else value for key, value in named.items()}
    return "(" + ", ".join(f"{key}={value!r}" for key, value in named.items()) + ")"
