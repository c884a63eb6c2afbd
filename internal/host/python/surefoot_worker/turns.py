"""PettingZoo's turn-based worlds (AEC)."""

from __future__ import annotations

from typing import Any

from . import wire
from .crowd import REMEMBERED_ENDINGS, Crowd
from .problems import Fault
from .values import read_done, read_ending


class Turns(Crowd):
    max_agents = 1
    yet_to_act: set[Any]
    # Those that have acted, ended, and been cleared from the world's tables. Whatever those show of them is new.
    gone: dict[Any, None]

    def start(self, result: Any) -> None:
        self.yet_to_act = set(self.env.agents)
        self.gone = {}
        self.find_mover()

    def advance(self, agents: list[int], values: list[float], at: int) -> None:
        agent = self.by_number[agents[0]]
        action = agent.group.actions.decode(values, at)
        self.action, self.current = {agent.id: action}, None
        if self.seeder.each_step:
            self.seeder.step()
        self.steps += 1
        self.env.step(action)
        if self.gone:
            for id_, reward in self.rewards().items():
                if id_ in self.gone and id_ not in self.env.agents:
                    self.late_reward(id_, reward)
        self.find_mover()

    def rewards(self) -> Any:
        return self.attribute("rewards") or {}

    def find_mover(self) -> None:
        """See off each agent that has ended, and ask the first that has not."""
        env, seen_off = self.env, set()
        while env.agents:
            id_ = self.current = env.agent_selection
            if id_ in seen_off:
                if self.alive:
                    headline = "the agent has ended and was stepped with None, but it is selected again"
                    raise Fault(
                        "env.protocol", headline, "In step, pass an ended agent to self._was_dead_step(action)."
                    )
                break
            # The reward from last() is all that followed this agent's previous action.
            last = env.last()
            if len(last) == 5:
                obs, reward, terminated, truncated, info = last
                ending = read_ending(terminated, truncated)
            else:
                obs, reward, done, info = last
                ending = read_done(done, info, self.worker.settings["done"])
            agent = self.alive.get(id_)
            if type(reward) is not float:
                if agent is None:
                    reward = self.early_reward(id_, reward)
                else:
                    reward = 0.0 if reward is None else self.reward_of(agent, reward)
            if not ending:
                if agent is None:
                    self.yet_to_act.discard(id_)
                    self.gone.pop(id_, None)
                    agent = self.join(id_, info)
                self.ask(agent.number, id_, agent.group, reward, obs, info)
                self.frames.finish(wire.RUNNING)
                return
            if agent:
                self.leave(agent, ending, reward, obs, info)
            elif id_ in self.gone:
                self.late_reward(id_, reward)
            elif id_ in self.yet_to_act:
                self.yet_to_act.discard(id_)
                self.leave_unplayed(id_, reward, info)
            seen_off.add(id_)
            env.step(None)
            had_acted = agent is not None or id_ in self.gone
            self.gone.pop(id_, None)
            if had_acted and id_ not in env.agents and id_ not in self.rewards():
                self.note_gone(id_)
        self.frames.finish(wire.TERMINATED)

    def note_gone(self, id_: Any) -> None:
        self.gone[id_] = None
        if len(self.gone) > REMEMBERED_ENDINGS:
            del self.gone[next(iter(self.gone))]
