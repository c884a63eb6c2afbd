"""Makes the worlds, and tells each one's API from its shape."""

from __future__ import annotations

import functools
import sys
from typing import Any, Callable, NoReturn

from . import wire
from .groups import Groups
from .loading import Loader, construct
from .observations import MASK_KEY
from .parallel import PettingZoo, RLlib, TurnsInParallel, game_in_turns
from .pictures import make_visible
from .problems import Refusal, show
from .seeding import seed_globals
from .single import Single, has_info
from .stacks import Stack
from .tuples import Tuples, holds_agents
from .turns import Turns
from .vector import Vector
from .world import Worker, World
from .wrapping import wrap

APIS: dict[str, type[World]] = {
    "gymnasium": Single,
    "vector": Vector,
    "parallel": PettingZoo,
    "aec": Turns,
    "rllib": RLlib,
    "tuples": Tuples,
}
RLLIB_MARKS = "possible_agents", "observation_spaces", "get_observation_space", "get_agent_ids", "_agent_ids"


def open_worlds(
    job: dict[str, Any], frames: wire.Frames, envs: list[Any], refuse_at_once: Callable[[Refusal], NoReturn]
) -> tuple[list[World], list[dict[str, Any]]]:
    """Make this worker's worlds, and say what was changed in them. Each environment is put in envs at once, so that it will be closed."""
    settings = job["python"]
    sys.path[:0] = settings["path"]
    worker = Worker(settings, frames, Groups(settings), Loader(refuse_at_once))
    seed_globals(job["import_seed"])
    factory = worker.loader.factory(job["environment"], settings["api"])
    worlds, warnings = [], []
    for i, seed in enumerate(job["seeds"]):
        seed_globals(seed)
        make = functools.partial(construct, factory, world=job["first"] + i, worlds=job["worlds"])
        env = make_visible(make, factory, job["env"]) if job["pictures"] else make(job["env"])
        if any(env is other for other in envs):
            advice = "Make a new one on each call, or give each a process: --set python.isolate=true"
            raise Refusal("the factory returned the same object twice, but each world needs its own", advice)
        envs.append(env)
        if not all(callable(getattr(env, name, None)) for name in ("reset", "step")):
            cause = f"{job['environment']} gave {show(env)}, which is no environment"
            raise Refusal(cause, "It needs reset and step methods.")
        stack = Stack(wrap(env, job["wrappers"], worker.loader))
        env = envs[-1] = stack.env
        warnings = stack.warnings()
        shape = APIS.get(settings["api"]) or _shape_of(env)
        if shape is PettingZoo and game_in_turns(env) is not None:
            shape = TurnsInParallel
        worlds.append(shape(env, worker))
    return worlds, warnings


def _shape_of(env: Any) -> type[World]:
    def has(name: str) -> bool:
        return getattr(env, name, None) is not None

    ancestors = {cls.__name__ for cls in type(env).__mro__}
    if "MultiAgentEnv" in ancestors:
        return RLlib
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
            self.many.seeder = self.seeder
            self.begin, self.advance = self.many.begin, self.many.advance  # type: ignore[method-assign]
            self.last_action = self.many.last_action  # type: ignore[method-assign]
        (self.many.start if self.many else super().start)(result)
