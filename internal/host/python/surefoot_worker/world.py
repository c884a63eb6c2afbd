"""What every shape of world has in common."""

from __future__ import annotations

import contextlib
import functools
from typing import Any, NamedTuple

from numpy import dtype, ndarray

from . import masks, parameters, spaces, wire
from .commands import quote
from .groups import Group, Groups
from .loading import Loader
from .measures import measure
from .observations import MASK_KEY
from .precision import Precision, send_exact
from .problems import Fault, Refusal, plain, show
from .seeding import Seeder, reset_takes
from .slow_seeds import SeedTimer
from .state import state_of
from .values import read_outcome

BYTE_TYPES = dtype("int8"), dtype("bool"), dtype("uint8")


class Worker(NamedTuple):
    """What a worker's worlds share."""

    settings: dict[str, Any]  # python.*, "teams" and "state"; and "grids" and "classes", which say what is a picture
    frames: wire.Frames
    groups: Groups
    loader: Loader
    seed_timer: SeedTimer
    precision: Precision


def action_line(action: Any) -> str:
    text = " ".join(repr(plain(action)).split())
    return "It came from the environment's step. The action before it was: " + text[:300]


class World:
    """The user's environment, behind the trainer's contract."""

    max_agents, alone, endless = 0, False, False
    atari_frame_skip = 0
    # Whether mask methods may take an agent's id.
    names_agents = False

    def __init__(self, env: Any, worker: Worker) -> None:
        self.env, self.worker, self.frames = env, worker, worker.frames
        self.seeder = Seeder(env)
        self.has_begun = False
        self.parameters: dict[str, Any] = {}  # of the episode
        self.action: Any = None
        self.unmasked = masks.are_off(worker.settings)
        self.lists_legal = bool(worker.settings["legal_actions"]) and not self.unmasked
        self.mask_reference = "" if self.unmasked else worker.settings["mask"] or worker.settings["legal_actions"]
        is_key = self.mask_reference == MASK_KEY and not masks.is_member(env, MASK_KEY)
        self.mask_setting = self.named_mask(self.mask_reference) if self.mask_reference and not is_key else None
        self.mask_method = None if self.unmasked else self.method("action_masks")
        self.state = state_of(env, worker.settings) if worker.settings["state"] and not self.endless else None

    def method(self, name: str) -> masks.Source | None:
        return masks.method(self.env, name, self.names_agents)

    def named_mask(self, reference: str) -> masks.Source:
        return masks.named(self.env, reference, self.worker.loader, self.names_agents)

    def spec(self) -> dict[str, Any]:
        groups = [group.describe() for group in self.worker.groups.known]
        traits = "max_agents", "alone", "endless", "atari_frame_skip"
        state = self.state.fields if self.state else None
        return {"groups": groups, "state": state, **{name: getattr(self, name) for name in traits}}

    def expect_parameters(self, example: dict[str, Any]) -> None:
        """Refuse them if the world cannot take them. The example serves until the trainer sends some."""
        if not reset_takes(self.env, "options"):
            raise parameters.refusal(
                example,
                "its reset takes no options",
                "Write it as: def reset(self, *, seed=None, options=None)",
                f"Then read options[{min(example)!r}] in it.",
            )
        self.parameters = dict(example)

    def begin(self, low: int, high: int, reseed: bool) -> None:
        """Reset, with the two halves of the episode's seed, and write the frame."""
        timer = self.worker.seed_timer
        reset = functools.partial(self.seeder.reset, low, high, reseed)
        if self.parameters:
            reset = functools.partial(reset, options=parameters.Options(self.parameters))
        if timer.decided or not reseed or not self.has_begun:
            self.has_begun = True
            self.start(reset())
        else:
            self.start(timer.time(reset))

    def start(self, result: Any) -> None:
        """Write the frame for what reset returned."""
        raise NotImplementedError

    def advance(self, agents: list[int], values: list[float], at: int) -> None:
        """Step with the agents' actions, which begin at values[at]."""
        raise NotImplementedError

    def blamed(self, fault: Fault) -> Fault:
        """The fault, with the agent whose data was being read."""
        return fault

    def last_action(self) -> str:
        return action_line(self.action)

    def group_of(self, observation_space: Any, action_space: Any, whose: str = "the environment") -> Group:
        given = self.worker.groups.given
        found = {
            "observation": given.get("observation", observation_space),
            "action": given.get("action", action_space),
        }
        absent = [role for role, space in found.items() if space is None]
        if absent:
            raise Refusal(
                f"{whose} has no {' and no '.join(role + '_space' for role in absent)}",
                "Declare it in the class, or in a setting. For example:",
                *(spaces.setting_line(role, self.guess_space(role)) for role in absent),
            )
        group = self.worker.groups.of(found["observation"], found["action"])
        if self.mask_reference and not group.actions.mask_size:
            raise Refusal(
                "a mask is set, but the action space has no discrete or binary part to mask",
                f"Leave out that setting, or add --set python.{'legal_actions' if self.lists_legal else 'mask'}=",
            )
        if self.lists_legal and not group.actions.is_one_choice:
            raise Refusal("python.legal_actions is for a single Discrete action; for this space, use python.mask")
        return group

    def guess_space(self, role: str) -> str:
        return "Box(-inf, inf, (4,))" if role == "observation" else "Discrete(4)"

    def unreadable(self, number: int, group: Group, fault: Fault) -> bytes:
        """The row to send in place of an observation that was to be trained on, if the episode can go on."""
        raise fault

    def ask(self, number: int, agent: Any, group: Group, reward: float, obs: Any, info: Any) -> None:
        try:
            row = group.observations.encode(obs)  # first, since a mask's method may change the world's arrays
        except Fault as fault:
            row = self.unreadable(number, group, fault)
        else:
            if self.worker.precision.is_due():
                send_exact(self.frames, number, group, obs)
        self.frames.agent(number, wire.ASK, reward, row, self.mask(agent, group, obs, info))
        if isinstance(info, dict) and info:
            measure(info, self.frames)

    def end(self, number: int, agent: Any, group: Group, ending: int, reward: float, obs: Any, info: Any) -> None:
        row = mask = b""
        if obs is not None:
            try:
                row = group.observations.encode(obs)
            except Fault as fault:
                if ending == wire.TRUNCATED:  # any other last one is not trained on, and is often a placeholder
                    row = self.unreadable(number, group, fault)
            if ending == wire.TRUNCATED:
                with contextlib.suppress(Exception):  # no action follows, so a world need not have a mask
                    mask = self.mask(agent, group, obs, info)
        elif ending == wire.TRUNCATED:
            ending = wire.DROPPED
        if isinstance(info, dict) and info:
            ending |= read_outcome(info)
            measure(info, self.frames)
        self.frames.agent(number, ending, reward, row, mask)

    def mask(self, agent: Any, group: Group, obs: Any, info: Any) -> bytes:
        """The flat mask, or nothing if everything is legal."""
        actions = group.actions
        if self.mask_setting:
            source, mask = self.mask_reference, self.mask_setting(agent)
        elif self.unmasked or not actions.mask_size:
            return b""
        elif isinstance(obs, dict) and MASK_KEY in obs:
            source, mask = MASK_KEY, obs[MASK_KEY]
        elif isinstance(info, dict) and MASK_KEY in info:
            source, mask = MASK_KEY, info[MASK_KEY]
        elif self.mask_method:
            source, mask = "action_masks", self.mask_method(agent)
        elif group.observations.holds_mask:
            raise Fault("mask.shape", f"the observation has no {MASK_KEY}, though its space has: it is {show(obs)}")
        else:
            return b""
        if type(mask) is ndarray and mask.shape == actions.mask_shape and not self.lists_legal:
            flat = mask.tobytes()
            if mask.dtype in BYTE_TYPES and not flat.strip(b"\0\1"):  # as most masks are
                return flat
        mask = self.own_mask(agent, mask)
        if mask is None:
            return b""
        if self.lists_legal and source == self.mask_reference:
            return actions.mask_of_legal(mask)
        try:
            return actions.encode_mask(mask)
        except Fault as fault:
            if actions.is_one_choice:
                unset = "--set python.mask= " if self.worker.settings["mask"] else ""
                setting = quote("python.legal_actions=" + source)
                fault.lines.append(f"If it lists the legal actions: {unset}--set {setting}")
            raise

    def own_mask(self, agent: Any, mask: Any) -> Any:
        """An agent's mask, from what may be everybody's."""
        return mask[agent] if self.names_agents and isinstance(mask, dict) and agent in mask else mask
