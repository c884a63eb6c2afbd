"""Worlds that speak in dictionaries by agent: RLlib's, new and old, and PettingZoo's parallel ones."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from . import wire
from .crowd import REMEMBERED_ENDINGS, Agent, Crowd
from .problems import Fault, show
from .seeding import layers
from .single import has_info
from .values import check_step_result, read_done, read_ending, read_reward
from .world import Worker

EVERYONE = "__all__"
# Steps that an agent may wait. Past that it is let go, so that memory follows those who are there.
LONGEST_WAIT = 10_000
# In a world where nobody has ever come back from a wait, one this long is worth a warning.
SUSPICIOUS_WAIT = 10
TABLES = dict, Mapping  # the test for a Mapping is slow


class RLlib(Crowd):
    """The keys of the observations say who acts next."""

    def __init__(self, env: Any, worker: Worker) -> None:
        super().__init__(env, worker)
        self.ended: OrderedDict[Any, bool] = OrderedDict()  # recent ids, oldest first, and whether each had acted
        self.possible: set[Any] = set()
        self.has_strangers = False  # whether an agent has ever joined that was not among the possible ones
        self.yet_to_end: set[Any] | None = None
        self.early: dict[Any, float] = {}  # what those who have yet to act were paid
        self.waits_end = False
        # Whether any key of the rewards has been a living agent in this episode, and one that was not.
        self.paid = False
        self.unclaimed: Any = None

    def start(self, result: Any) -> None:
        obs, infos = result if has_info(result) else (result, None)
        self.ended.clear()
        self.early.clear()
        self.possible = set(self.ids_in("possible_agents"))
        self.yet_to_end = set(self.possible) or None
        self.frames.bound(0 if self.has_strangers else len(self.possible))
        self.paid, self.unclaimed = False, None
        self.absorb(_table(obs, "the observation"), {}, {}, infos if isinstance(infos, TABLES) else {})

    def step(self, actions: dict[Any, Any]) -> None:
        result = self.env.step(actions)
        check_step_result(result)
        obs, rewards = _table(result[0], "the observation"), _table(result[1], "the reward", "reward.shape")
        infos = result[-1] if isinstance(result[-1], TABLES) else {}
        # Under the old APIs, both are the one table of done flags.
        terminated = result[2] if isinstance(result[2], TABLES) else {EVERYONE: result[2]}
        truncated = result[-2] if isinstance(result[-2], TABLES) else {EVERYONE: result[-2]}
        endings: dict[Any, int] = {}
        for key, flag in {**terminated, **truncated}.items():
            if flag is False and terminated.get(key, False) is False and (key in self.alive or key == EVERYONE):
                continue
            self.current = key if key in self.alive else None
            if len(result) == 5:
                ending = read_ending(terminated.get(key), truncated.get(key))
            else:
                ending = read_done(flag, _info_for(key, infos), self.worker.settings["done"])
            if key not in self.alive and key not in obs and key != EVERYONE:
                key = self.stray_key(key, ending)
            if ending:
                endings[key] = max(ending, endings.get(key, 0))
        self.absorb(obs, rewards, endings, infos)

    def stray_key(self, key: Any, ending: int) -> Any:
        """What a key of the end flags that is no living agent stands for."""
        if str(key).strip("_ ").lower() == "all":
            headline = f"the end flags have the key {key!r}, which is no agent"
            advice = f"It is read as {EVERYONE!r}, which ends the episode. Spell it so."
            self.frames.warn("done.key", "", headline, advice)
            return EVERYONE
        if ending and key not in self.ended and key not in self.ids_in("possible_agents"):
            headline = f"the end flags have the key {key!r}, which is no agent, so nothing was ended"
            self.frames.warn("done.key", "", headline, f"Use an agent's id, or {EVERYONE!r} for the whole episode.")
        return key

    def absorb(self, obs: Any, rewards: Any, endings: dict[Any, int], infos: Any) -> None:
        over, listed = endings.get(EVERYONE, wire.RUNNING), self.listed()
        newcomers = {id_: None for id_ in obs if id_ not in self.alive and self.may_act(id_, listed)}
        for id_, reward in rewards.items():
            if id_ in self.alive:
                self.paid = True
            elif id_ in newcomers and obs[id_] is not None and not over and id_ not in endings:
                self.paid |= id_ in (self.yet_to_end or ())
                self.early[id_] = self.early.get(id_, 0.0) + self.early_reward(id_, reward)
            else:
                self.pay_absent(id_, reward, id_ in obs)
        for agent in list(self.alive.values()):
            id_ = self.current = agent.id
            reward, seen = rewards.get(id_), obs.get(id_)
            if type(reward) is not float:
                reward = 0.0 if reward is None else self.reward_of(agent, reward)
            ending = endings.get(id_) or over or self.departure(agent, seen, listed)
            if ending:
                self.retire(agent, ending, reward, seen, infos.get(id_), by_itself=id_ in endings or not over)
            elif seen is not None:
                self.waits_end |= self.steps - agent.seen > 1
                agent.seen = self.steps
                self.ask(agent.number, id_, agent.group, reward, seen, infos.get(id_))
            elif reward:
                self.frames.agent(agent.number, 0, reward)
        for id_ in newcomers:
            self.current = id_
            if over or id_ in endings:  # it ends before it has acted
                self.note_early(id_, None)
                self.note_ending(id_, acted=self.ended.get(id_, False))
            elif obs[id_] is not None:
                agent = self.join(id_, infos.get(id_))
                if id_ not in self.possible and not self.has_strangers:
                    self.has_strangers = True
                    self.frames.bound(0)
                agent.listed = listed is not None and id_ in listed
                self.ask(agent.number, id_, agent.group, self.early.pop(id_, 0.0), obs[id_], infos.get(id_))
        for id_ in endings:
            if self.yet_to_end and id_ not in self.alive:
                self.yet_to_end.discard(id_)
        if not over and not self.alive and self.ends_when_empty():
            over = wire.TERMINATED
        if over and self.paid:  # or else the rewards' keys may be no agents
            for id_, reward in self.early.items():
                self.leave_unplayed(id_, reward, infos.get(id_))
        if over and not self.paid and self.unclaimed is not None:
            headline = f"the rewards have the key {self.unclaimed!r}, which is no agent; nobody was paid this episode"
            self.frames.warn("reward.key", "", headline, "Give the rewards under the keys that the observations have.")
        self.frames.finish(over)

    def pay_absent(self, key: Any, reward: Any, is_seen: bool) -> None:
        """Take a reward under a key that is no living agent, nor one that is being born."""
        if self.ended.get(key):
            self.paid = True
            self.late_reward(key, reward)
        elif key in (self.yet_to_end or ()):
            self.paid = True
            self.note_early(key, reward)
        elif is_seen or key in self.ended:
            self.note_early(key, reward)
        elif key in self.teams.names:
            self.paid, self.current = True, None
            self.frames.team_reward(key, 0.0 if reward is None else read_reward(reward, self.frames, ""))
        else:
            self.unclaimed = key
            self.note_early(key, reward)

    def note_early(self, id_: Any, reward: Any) -> None:
        """Remember an agent that has had no life in this episode, and what it is paid."""
        if id_ in self.alive or id_ in self.ended or id_ in (EVERYONE, "__common__"):
            return
        if id_ in self.early or len(self.early) < REMEMBERED_ENDINGS:
            self.early[id_] = self.early.get(id_, 0.0) + self.early_reward(id_, reward)

    def listed(self) -> set[Any] | None:
        """The ids that the world says are alive, if it keeps such a list."""
        agents = self.attribute("agents")
        try:
            return set(agents) if isinstance(agents, (list, tuple, set, dict)) else None
        except TypeError:  # it holds something else
            return None

    def may_act(self, id_: Any, listed: set[Any] | None) -> bool:
        return id_ not in (EVERYONE, "__common__")

    def ends_when_empty(self) -> bool:
        return self.yet_to_end is not None and not self.yet_to_end

    def departure(self, agent: Agent, obs: Any, listed: set[Any] | None) -> int:
        """The ending of an agent that no flag has ended."""
        if listed is not None and agent.id in listed:
            agent.listed = True
        elif listed is not None and agent.listed and (obs is None or not self.may_act(agent.id, listed)):
            if self.worker.settings["missing"] != "left":
                self.vanished(agent, "left the world's list of agents with no end flag", "It counts as terminated.")
            return wire.TERMINATED
        if obs is not None:
            return wire.RUNNING
        if self.worker.settings["missing"] == "left":
            return wire.TERMINATED
        if self.steps - agent.seen > LONGEST_WAIT:
            self.vanished(agent, f"has had no observation for {LONGEST_WAIT} steps", "Its life was cut short.")
            return wire.DROPPED
        return wire.RUNNING

    def retire(self, agent: Agent, ending: int, reward: float, obs: Any, info: Any, by_itself: bool) -> None:
        waited = self.steps - agent.seen
        if not by_itself and obs is None and waited > SUSPICIOUS_WAIT and not self.waits_end and not reward:
            self.vanished(agent, f"had no observation for the episode's last {waited} steps", "It counted as waiting.")
        self.note_ending(agent.id, acted=True)
        self.leave(agent, ending, reward, obs, info)

    def note_ending(self, id_: Any, acted: bool) -> None:
        if self.yet_to_end:
            self.yet_to_end.discard(id_)
        self.ended[id_] = acted
        self.ended.move_to_end(id_)
        if len(self.ended) > REMEMBERED_ENDINGS:
            self.ended.popitem(last=False)

    def vanished(self, agent: Agent, what: str, outcome: str) -> None:
        advice = "Set its terminated or truncated flag when it leaves."
        setting = "If a missing id always means that it has left, add --set python.missing=left"
        self.frames.warn("agent.vanished", str(agent.id), "the agent " + what, outcome, advice, setting)


class PettingZoo(RLlib):
    """The world's list of agents says who may act, and the episode is over when none is left."""

    def may_act(self, id_: Any, listed: set[Any] | None) -> bool:
        return listed is None or id_ in listed

    def ends_when_empty(self) -> bool:
        return True


class TurnsInParallel(PettingZoo):
    """Under turn_based_aec_to_parallel everyone gets an observation, but only one agent's action is used."""

    max_agents = 1

    def __init__(self, env: Any, worker: Worker) -> None:
        super().__init__(env, worker)
        self.game = game_in_turns(env)
        self.waits_end = True

    def absorb(self, obs: Any, rewards: Any, endings: dict[Any, int], infos: Any) -> None:
        mover = self.game.agent_selection
        wanted = {id_: seen for id_, seen in obs.items() if id_ == mover or id_ in endings}
        super().absorb(wanted, rewards, endings, infos)


def game_in_turns(env: Any) -> Any:
    """The AEC world within turn_based_aec_to_parallel, or None."""
    wrappers = (layer for layer in layers(env) if type(layer).__name__ == "turn_based_aec_to_parallel_wrapper")
    return next((wrapper.aec_env for wrapper in wrappers), None)


def _table(value: Any, what: str, code: str = "env.protocol") -> Any:
    if not isinstance(value, TABLES):
        advice = "If the world has just one agent, add --set python.api=gymnasium"
        raise Fault(code, f"{what} is {show(value)}, not a dict by agent", advice)
    return value


def _info_for(key: Any, infos: Any) -> Any:
    """The info that says whether a done flag was a time limit. For the episode's, any agent's will do."""
    if key != EVERYONE:
        return infos.get(key)
    holders = (infos, *infos.values())
    return next((info for info in holders if isinstance(info, dict) and info.get("TimeLimit.truncated")), None)
