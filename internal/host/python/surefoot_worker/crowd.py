"""What worlds with named agents have in common: who is alive, and in which group."""

from __future__ import annotations

import contextlib
from typing import Any

from . import spaces, wire
from .groups import Group
from .problems import Fault, Refusal, show
from .teams import Teams
from .values import NUMBERS, read_reward
from .world import Worker, World, action_line

REMEMBERED_ENDINGS = 5000  # more than the trainer, which warns of a reward for one that it has forgotten


class Agent:
    """One life. The trainer knows it by its number."""

    __slots__ = ("group", "id", "listed", "number", "seen")

    def __init__(self, id_: Any, number: int, group: Group, step: int) -> None:
        self.id, self.number, self.group = id_, number, group
        self.seen = step  # when it last had an observation
        self.listed = False  # whether the world's own list of agents has held it


class Crowd(World):
    names_agents = True

    def __init__(self, env: Any, worker: Worker) -> None:
        super().__init__(env, worker)
        self.alive: dict[Any, Agent] = {}
        self.by_number: dict[int, Agent] = {}
        self.joins = self.steps = 0
        self.current: Any = None  # whose data is being read
        known = self.known_ids()
        # An agent that is named from the start keeps its spaces. Asking for them may take longer than a step.
        self.fixed_ids = set(known)
        self.teams = Teams(env, worker.settings["teams"], self.fixed_ids)
        self.teams_read = -1  # the step on which they last were
        self.group_by_id: dict[Any, Group] = {}
        shared = self.space("observation", None), self.space("action", None)
        if known:
            worker.groups.expect((agent, self.group_for(agent)) for agent in known)
        elif None not in shared or not self.has_spaces_by_agent():
            worker.groups.expect([("", self.group_of(*shared))])
        self.declared = {group.name for group in worker.groups.known}

    def spec(self) -> dict[str, Any]:
        return {**super().spec(), "teams": self.teams.declared}

    def known_ids(self) -> list[Any]:
        """The ids that the world names before it has begun, in an order that every worker agrees on."""
        ids: Any = self.ids_in("possible_agents") or self.ids_in("_agent_ids") or self.ids_in("get_agent_ids")
        by_agent = self.attribute("observation_spaces")
        if not ids and spaces.kind_of(by_agent) == "Dict":
            ids = dict(spaces.parts_of(by_agent))
        pair = [self.attribute(role + "_space") for role in ("observation", "action")]
        if not ids and all(spaces.kind_of(space) == "Dict" for space in pair):  # RLlib's older way
            keys = [set(dict(spaces.parts_of(space))) for space in pair]
            ids = keys[0] == keys[1] and keys[0]
        return sorted(ids or (), key=str)

    def ids_in(self, name: str) -> list[Any]:
        """The ids that an attribute holds or a method gives, in any kind of collection."""
        ids = self.attribute(name)
        ids = ids() if callable(ids) else ids
        return [] if ids is None else list(ids)

    def has_spaces_by_agent(self) -> bool:
        methods = self.attribute("observation_space"), self.attribute("get_observation_space")
        return any(map(callable, methods)) or self.attribute("observation_spaces") is not None

    def attribute(self, name: str) -> Any:
        return getattr(self.env, name, None)

    def space(self, role: str, agent: Any) -> Any:
        """An agent's space, or for None the one that all share."""
        if role in self.worker.groups.given:
            return self.worker.groups.given[role]
        shared = self.attribute(role + "_space")
        if agent is None:
            return None if callable(shared) else shared
        if callable(shared):
            return shared(agent)
        getter = self.attribute(f"get_{role}_space")
        found = getter(agent) if callable(getter) else None
        for table in self.attribute(role + "_spaces"), shared:
            if found is None and spaces.kind_of(table) == "Dict":
                found = getattr(table, "spaces", table).get(agent)
        return shared if found is None else found

    def group_for(self, agent: Any) -> Group:
        return self.group_of(self.space("observation", agent), self.space("action", agent), f"agent {agent}")

    def begin(self, low: int, high: int, reseed: bool) -> None:
        self.alive.clear()
        self.by_number.clear()
        self.joins, self.steps, self.current = 0, 0, None
        self.teams_read = -1
        super().begin(low, high, reseed)

    def advance(self, agents: list[int], values: list[float], at: int) -> None:
        self.action, self.current = {}, None
        for number in agents:
            agent = self.by_number[number]
            self.action[agent.id] = agent.group.actions.decode(values, at)
            at += agent.group.actions.size
        if self.seeder.each_step:
            self.seeder.step()
        self.steps += 1
        self.step(self.action.copy())

    def step(self, actions: dict[Any, Any]) -> None:
        """Step the world, and write the frame."""
        raise NotImplementedError

    def blamed(self, fault: Fault) -> Fault:
        fault.agent = "" if self.current is None else str(self.current)
        return fault

    def last_action(self) -> str:
        if self.current is not None and self.current not in self.action:
            return "It came from the environment's step, in which this agent had no action."
        return action_line(self.action.get(self.current, self.action))

    def unreadable(self, number: int, group: Group, fault: Fault) -> bytes:
        self.spoil(number, fault)
        return group.observations.blank()  # the mask follows it, and a legal action is still needed

    def reward_of(self, agent: Agent, reward: Any) -> float:
        if isinstance(reward, NUMBERS):
            return float(reward)
        try:
            return read_reward(reward, self.frames, str(agent.id))
        except Fault as fault:
            self.spoil(agent.number, fault)
            return 0.0

    def spoil(self, number: int, fault: Fault) -> None:
        """Report a fault that ends one agent's life, and leaves the others' data sound."""
        fault.lines.insert(1, self.last_action() if self.steps else "")
        self.frames.spoil(number, self.blamed(fault).finding())

    def join(self, id_: Any, info: Any = None) -> Agent:
        if self.teams_read != self.steps:
            self.teams.read()
            self.teams_read = self.steps
        group = self.group_by_id.get(id_) or self.find_group(id_)
        number = self.joins = (self.joins + 1) & 0x7FFFFFFF
        agent = self.alive[id_] = self.by_number[number] = Agent(id_, number, group, self.steps)
        self.frames.join(number, str(id_), group.name, self.teams.of(id_, info))
        return agent

    def find_group(self, id_: Any) -> Group:
        try:
            group = self.group_for(id_)
        except Refusal as refusal:
            raise Fault("env.protocol", *refusal.lines) from None
        except KeyError:
            raise Fault("env.protocol", f"there is an observation for {show(id_)}, but no space for it") from None
        if group.name not in self.declared:
            self.declared.add(group.name)
            self.frames.declare(group.describe())
        if id_ in self.fixed_ids:
            self.group_by_id[id_] = group
        return group

    def leave(self, agent: Agent, ending: int, reward: float, obs: Any, info: Any) -> None:
        del self.alive[agent.id], self.by_number[agent.number]
        self.end(agent.number, agent.id, agent.group, ending, reward, obs, info)

    def early_reward(self, id_: Any, reward: Any) -> float:
        """A reward from before an agent's first action. Only a game's score has a use for it."""
        if isinstance(reward, NUMBERS):
            return float(reward)
        with contextlib.suppress(Fault):
            return 0.0 if reward is None else read_reward(reward, self.frames, str(id_))
        return 0.0

    def late_reward(self, id_: Any, reward: Any) -> None:
        """Pay an agent that has acted and ended."""
        self.current = id_
        value = 0.0 if reward is None else read_reward(reward, self.frames, str(id_))
        if value:
            self.frames.late_reward(str(id_), value)

    def leave_unplayed(self, id_: Any, reward: float, info: Any) -> None:
        """Report an agent that has ended before it acted, since its game is still scored."""
        with contextlib.suppress(Fault):  # it has no spaces, so it is no player
            self.leave(self.join(id_, info), wire.TERMINATED, reward, None, info)
