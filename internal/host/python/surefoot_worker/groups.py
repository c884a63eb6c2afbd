"""Sorts agents into groups: those with equal spaces share one."""

from __future__ import annotations

import json
import zlib
from typing import Any, Iterable

from . import masks, spaces, written_spaces
from .actions import Actions
from .observations import MASK_KEY, Observations
from .problems import Refusal

DEFAULT = "default"


class Group:
    """An observation space and an action space."""

    def __init__(self, observation_space: Any, action_space: Any, settings: dict[str, Any]) -> None:
        self.actions = Actions(action_space)
        try:
            self.observations = Observations(observation_space, settings, masked=self.actions.mask_size > 0)
        except Refusal as refusal:
            usable = written_spaces.usable_part(observation_space)
            if usable:
                refusal.lines += ["Or, to train without it:", spaces.setting_line("observation", usable)]
            raise
        self.key = json.dumps([self.observations.fields, self.actions.heads])
        self.name = DEFAULT
        # The policy records it, so that whatever runs the policy leaves that mask alone too.
        self.ignored = [MASK_KEY] if self.observations.holds_mask and masks.are_off(settings) else []

    def describe(self) -> dict[str, Any]:
        group = {"name": self.name, "observation": self.observations.fields, "action": self.actions.heads}
        return {**group, "ignored": self.ignored} if self.ignored else group


class Groups:
    """A worker's groups. Every worker gives a group the same name, whichever agents it has met."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.given = {
            role: written_spaces.parse(settings[role + "_space"], role)
            for role in ("observation", "action")
            if settings[role + "_space"]
        }
        self.names: dict[str, str] = {}
        self.known: list[Group] = []
        # It holds the spaces too, so that their ids are not given to others.
        self.cache: dict[tuple[int, int], tuple[Group, Any, Any]] = {}

    def of(self, observation_space: Any, action_space: Any) -> Group:
        ids = id(observation_space), id(action_space)
        if ids not in self.cache:
            if len(self.cache) > 1000:  # the world makes new spaces on every call
                self.cache.clear()
            group = Group(observation_space, action_space, self.settings)
            group.name = self.names.get(group.key) or f"spaces-{zlib.crc32(group.key.encode()) & 0xFFFFFF:06x}"
            self.cache[ids] = group, observation_space, action_space
        return self.cache[ids][0]

    def named(self, name: str) -> Group:
        return next(g for g in [*self.known, *(cached[0] for cached in self.cache.values())] if g.name == name)

    def expect(self, agents: Iterable[tuple[Any, Group]]) -> None:
        """Name the groups of the agents that are known from the start. Only the first world's count."""
        if self.known:
            return
        members: dict[str, list[str]] = {}
        for agent, group in agents:
            if group.key not in members:
                self.known.append(group)
            members.setdefault(group.key, []).append(str(agent))
        stems = {key: {name.rstrip("0123456789").rstrip("_- ") for name in names} for key, names in members.items()}
        for key, names in members.items():
            stem = min(stems[key])
            own = stem and stems[key] == {stem} and sum(stem in others for others in stems.values()) == 1
            self.names[key] = DEFAULT if len(members) == 1 else stem if own else min(names)
        for group in [*self.known, *(cached[0] for cached in self.cache.values())]:
            group.name = self.names.get(group.key, group.name)
