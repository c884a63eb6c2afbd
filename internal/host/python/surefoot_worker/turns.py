"""PettingZoo's turn-based worlds (AEC)."""

from __future__ import annotations

from typing import Any

from . import wire
from .crowd import Crowd
from .problems import Fault
from .values import read_done, read_ending


class Turns(Crowd):
    max_agents = 1
    yet_to_act: set[Any]

    def start(self, result: Any) -> None:
        self.yet_to_act = set(self.env.agents)
        self.find_mover()

    def step(self, actions: dict[Any, Any]) -> None:
        (action,) = actions.values()
        self.env.step(action)
        self.find_mover()

    def find_mover(self) -> None:
        """See off each agent that has ended, and ask the first that has not."""
        seen_off = set()
        while self.env.agents:
            id_ = self.current = self.env.agent_selection
            if id_ in seen_off:
                if self.alive:
                    headline = "the agent has ended and was stepped with None, but it is selected again"
                    raise Fault(
                        "env.protocol", headline, "In step, pass an ended agent to self._was_dead_step(action)."
                    )
                break
            # The reward from last() is all that followed this agent's previous action.
            obs, reward, *flags, info = self.env.last()
            ending = read_ending(*flags) if len(flags) == 2 else read_done(flags[0], info, self.worker.settings["done"])
            agent = self.alive.get(id_)
            if agent is None:
                reward = self.early_reward(id_, reward)
            else:
                reward = 0.0 if reward is None else self.reward_of(agent, reward)
            unplayed = id_ in self.yet_to_act
            self.yet_to_act.discard(id_)
            if not ending:
                agent = agent or self.join(id_)
                self.ask(agent.number, id_, agent.group, reward, obs, info)
                self.frames.finish(wire.RUNNING)
                return
            if agent:
                self.leave(agent, ending, reward, obs, info)
            elif unplayed:
                self.leave_unplayed(id_, reward, info)
            seen_off.add(id_)
            self.env.step(None)
        self.frames.finish(wire.TERMINATED)
