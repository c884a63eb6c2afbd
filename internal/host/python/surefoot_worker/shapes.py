"""Makes the worlds, and tells each one's API from its shape."""

from __future__ import annotations

import functools
import sys
from typing import Any, Callable, NamedTuple

from . import atari, grids, misplaced
from .loading import construct
from .observations import MASK_KEY
from .parallel import PettingZoo, RLlib, TurnsInParallel, game_in_turns
from .pictures import make_visible
from .problems import Crowding, Fault, Refusal, show
from .seeding import layers, seed_globals
from .single import Single, has_info
from .stacks import Stack
from .tuples import Tuples, holds_agents
from .turns import Turns
from .vector import Vector
from .world import Worker, World

APIS: dict[str, type[World]] = {
    "gymnasium": Single,
    "vector": Vector,
    "parallel": PettingZoo,
    "aec": Turns,
    "rllib": RLlib,
    "tuples": Tuples,
}
RLLIB_MARKS = "possible_agents", "observation_spaces", "get_observation_space", "get_agent_ids", "_agent_ids"


class Opened(NamedTuple):
    worlds: list[World]
    factory: Callable[..., Any]
    warnings: list[dict[str, Any]]  # of what was changed in the worlds


def open_worlds(job: dict[str, Any], worker: Worker, envs: list[Any]) -> Opened:
    """Make this worker's worlds. Each environment is put in envs at once, so that it will be closed."""
    sys.path[:0] = worker.settings["path"]
    seed_globals(job["import_seed"])
    factory = worker.loader.factory(job["environment"], worker.settings["api"])
    worlds, warnings = [], []
    for i, seed in enumerate(job["seeds"]):
        seed_globals(seed)
        envs.append(_make(job, factory, job["first"] + i, envs))
        if not all(callable(getattr(envs[-1], name, None)) for name in ("reset", "step")):
            cause = f"{job['environment']} gave {show(envs[-1])}, which is no environment"
            raise Refusal(cause, "It needs reset and step methods.")
        misplaced.refuse_unread(job, factory, envs[-1])
        if job["wrappers"]:
            from .wrapping import wrap

            envs[-1] = wrap(envs[-1], job["wrappers"], worker.loader)
        stack = Stack(envs[-1], job["scatter"], keep=worker.settings["normalizers"] == "keep")
        env = envs[-1] = stack.env
        warnings = stack.warnings()
        worker.settings["classes"] = grids.ancestry(env)
        shape = APIS.get(worker.settings["api"]) or _shape_of(env)
        if shape is PettingZoo and game_in_turns(env) is not None:
            shape = TurnsInParallel
        frame_skip = atari.prepare(env) if worker.settings["grids"] else 0
        worlds.append(shape(env, worker))
        worlds[-1].atari_frame_skip = frame_skip
        if job["parameters"]:
            worlds[-1].expect_parameters(job["parameters"])
    return Opened(worlds, factory, warnings)


def _make(job: dict[str, Any], factory: Callable[..., Any], world: int, others: list[Any]) -> Any:
    make = functools.partial(construct, factory, world=world, worlds=job["worlds"])
    try:
        env = make_visible(make, factory, job["env"]) if job["pictures"] else make(job["env"])
    except Refusal as refusal:
        raise misplaced.explain(job, refusal) from None
    except Fault as fault:
        if others:
            raise Crowding(f"One could be made, but then {fault.lines[0]}", fault) from None
        raise
    if any(env is layer for other in others for layer in layers(other)):
        cause = "the factory returned the same object twice, but each world needs its own"
        advice = "Make a new one on each call, or give each a process: --set python.isolate=true"
        raise Crowding("The factory returns the same object on each call.", Refusal(cause, advice))
    return env


def _shape_of(env: Any) -> type[World]:
    def has(name: str) -> bool:
        return getattr(env, name, None) is not None

    ancestors = {cls.__name__ for cls in type(env).__mro__}
    if "MultiAgentEnv" in ancestors:
        return RLlib
    if any(getattr(layer, "__dict__", {}).get("is_vector_env") for layer in layers(env)) and has("num_envs"):
        return Vector  # old Gym puts a single world's wrappers around a vector too
    if ancestors & {"Env", "Wrapper"} and not any(name in dir(env) for name in (*RLLIB_MARKS, "num_envs")):
        return Tuples if holds_agents(env) else Single
    if has("num_envs") and (has("single_action_space") or has("step_wait")):
        return Vector
    if callable(getattr(env, "last", None)) and has("observe"):
        return Turns
    if "ParallelEnv" in ancestors or callable(getattr(env, "observation_space", None)):
        return PettingZoo
    if any(map(has, RLLIB_MARKS)):
        return RLlib
    return Tuples if holds_agents(env) else Undecided


class Undecided(Single):
    """A plain class with one pair of spaces. Its first observation tells whether it has one agent or many."""

    max_agents, alone = 0, False

    def __init__(self, env: Any, worker: Worker) -> None:
        super().__init__(env, worker)
        self.many: RLlib | None = None

    def start(self, result: Any) -> None:
        obs = result[0] if has_info(result) else result
        keys = {leaf.path[0] for leaf in self.group.observations.leaves if leaf.path}
        if self.many is None and isinstance(obs, dict) and not {MASK_KEY, *keys} & set(obs):
            self.many = RLlib(self.env, self.worker)
            self.many.seeder, self.many.parameters = self.seeder, self.parameters
            self.begin, self.advance = self.many.begin, self.many.advance  # type: ignore[method-assign]
            self.last_action, self.blamed = self.many.last_action, self.many.blamed  # type: ignore[method-assign]
        self.frames.bound(0 if self.many else 1)
        (self.many.start if self.many else super().start)(result)
