"""Who is in which team: by the world's `teams`, or by "team" in an agent's first info."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .seeding import layers

NAMES = str, int, np.integer
COLLECTIONS = list, tuple, set, frozenset, range


class Teams:
    def __init__(self, env: Any, in_settings: list[str], known_ids: set[Any]) -> None:
        self.layers = list(layers(env))
        self.names = set(in_settings)  # all that are known
        self.by_id: dict[Any, str] = {}
        listed = self.read()
        # They decide the sides, so they must be seen to hold agents. The attribute might be the scores by team.
        self.declared = listed if known_ids & self.by_id.keys() else []

    def read(self) -> list[str]:
        """Look at the world's `teams` again, and list them. An attribute that means something else is left alone."""
        rosters = _rosters(self._attribute())
        self.by_id = {id_: team for team, ids in rosters.items() for id_ in ids}
        self.names.update(rosters)
        return list(rosters)

    def _attribute(self) -> Any:
        for layer in self.layers:
            if "teams" in getattr(layer, "__dict__", ()) or hasattr(type(layer), "teams"):
                try:
                    return layer.teams
                except Exception:  # a property that needs a reset
                    return None
        return None

    def of(self, id_: Any, info: Any) -> str:
        """The team of an agent that joins, or an empty name."""
        team = info.get("team") if isinstance(info, dict) else None
        if not isinstance(team, NAMES):
            return self.by_id.get(id_, "")
        self.names.add(str(team))
        return str(team)


def _rosters(teams: Any) -> dict[str, list[Any]]:
    """The ids in each team, from a dict of them by team, a list of them, or a dict of teams by id."""
    if isinstance(teams, (list, tuple)):
        teams = dict(enumerate(teams))
    elif isinstance(teams, Mapping) and all(isinstance(team, NAMES) for team in teams.values()):
        names = sorted({str(team) for team in teams.values()})
        teams = {name: [id_ for id_ in teams if str(teams[id_]) == name] for name in names}
    if not isinstance(teams, Mapping) or not all(isinstance(ids, COLLECTIONS) for ids in teams.values()):
        return {}
    if not all(isinstance(id_, NAMES) for ids in teams.values() for id_ in ids):
        return {}
    return {str(team): list(ids) for team, ids in teams.items() if str(team)}
