"""Finds out whether two copies of a world disturb each other in one process.

One plays the same episodes alone, and between the other's steps. The trainer then replaces the process,
so the worlds that train have been through none of this.
"""

from __future__ import annotations

import contextlib
import functools
import random
import time
from typing import Any, Callable, Iterator

import numpy as np

from . import wire
from .seeding import layers, seed_globals
from .sharing import Survey, belongings
from .single import Single
from .vector import Vector
from .world import World

FEWEST_CALLS, MOST_CALLS, SECONDS = 8, 500, 0.3
# A difference must come back just when the copies play together (1), and never alone (0).
# Chance does that less than once in 100,000, and the order has no period that a world could share.
CONFIRMATIONS = 0, 1, 1, 0, 0, 0, 1, 0, 1, 1, 1, 0, 1, 0, 0, 1


def hold(connection: wire.Connection, factory: Any, worlds: list[World]) -> bool:
    """Hold a trial if the worlds' code leaves a doubt, and say whether one was held."""
    *_, innermost = layers(worlds[0].env)
    copies = getattr(innermost, "envs", None) if isinstance(worlds[0], Vector) else None
    within = isinstance(copies, list) and len(copies) > 1
    pair = copies[:2] if isinstance(copies, list) and within else [world.env for world in worlds[:2]]
    if len(pair) < 2:
        return False
    try:
        survey = Survey(factory, *pair)
        may_meet, shared = survey.may_meet(), survey.shared
    except Exception:  # an object of the user's resists being looked at
        may_meet, shared = True, []
    if not may_meet:
        return False
    go_on = functools.partial(connection.send_json, {"on_trial": True})
    go_on()
    first, second = [Single(copy, worlds[0].worker) for copy in pair] if within else worlds[:2]
    first.parameters = second.parameters = worlds[0].parameters
    connection.send_json({"disturbance": Trial(first, second, shared, go_on).evidence(), "within": within})
    return True


class Notes(wire.Frames):
    """Frames that remember who is to act. They leave out what may differ harmlessly, such as a time in info."""

    def __init__(self) -> None:
        super().__init__()
        self.groups: dict[int, str] = {}
        self.masks: dict[int, bytes] = {}  # of those who are asked
        self.running = False

    def join(self, number: int, name: str, group: str, team: str = "") -> None:
        self.groups[number] = group

    def agent(self, number: int, flags: int, reward: float, obs: bytes = b"", mask: bytes = b"") -> None:
        super().agent(number, flags, reward, obs, mask)
        if flags & wire.ASK:
            self.masks[number] = mask

    def lone_step(self, reward: float, obs: bytes) -> None:
        self.agent(0, wire.ASK, reward, obs)
        self.finish(wire.RUNNING)

    def finish(self, ending: int) -> None:
        super().finish(ending)
        self.running = ending == wire.RUNNING

    def _leave_out(self, *_: Any, **__: Any) -> None:
        pass

    bound = declare = exact = late_reward = measure = warn = spoil = _leave_out


class Player:
    """Plays a world at random."""

    def __init__(self, world: World, seed: int, after_call: Callable[[], None]) -> None:
        self.world, self.seed, self.after_call = world, seed, after_call
        self.notes = world.frames = Notes()
        world.worker = world.worker._replace(frames=self.notes)
        self.rewind()

    def rewind(self) -> None:
        self.rng = random.Random(self.seed)
        self.notes.running = False

    def call(self) -> bytes:
        """Reset or step, and give what the world said."""
        asked, self.notes.masks = self.notes.masks, {}
        running, self.notes.running = self.notes.running, False
        try:
            if running:
                self._step(asked)
            else:
                self.world.begin(self.rng.getrandbits(32), self.rng.getrandbits(32), reseed=True)
        except (Exception, SystemExit) as error:
            self.notes.parts.append(type(error).__name__.encode())
        self.after_call()
        return self.notes.take()

    def _step(self, asked: dict[int, bytes]) -> None:
        values: list[float] = []
        for number, mask in asked.items():
            values += self.world.worker.groups.named(self.notes.groups[number]).actions.draw(self.rng, mask)
        self.world.advance(list(asked), values, 0)


class Trial:
    def __init__(self, first: World, second: World, shared: list[Any], after_call: Callable[[], None]) -> None:
        self.player, self.neighbour = Player(first, 1, after_call), Player(second, 2, after_call)
        self.shared = shared
        self.before_call: Callable[[int], None] = lambda _: None

    def evidence(self) -> str:
        """How the copies disturb each other, or nothing."""
        call, repeats = self._disturbed_call()
        if call is None and not repeats:  # it heeds no seed, so its luck is fixed for it
            self.before_call = self._fix_luck
            call, _ = self._disturbed_call()
        if call is None:
            return ""
        return f"With the same seed and actions, a copy's call {call + 1} gave another result when a second one played."

    def _disturbed_call(self) -> tuple[int | None, bool]:
        """The first call that the neighbour changes, and whether the world repeats itself when it is alone."""
        alone: list[bytes] = []
        began = time.monotonic()
        for said in self._play(together=False):
            alone.append(said)
            if len(alone) == MOST_CALLS or (len(alone) >= FEWEST_CALLS and time.monotonic() - began > SECONDS):
                break
        steady = self._agreement(alone, together=False)
        call = self._agreement(alone[:steady], together=True)
        if call == steady:
            return None, steady == len(alone)
        expected = alone[: call + 1]
        holds = all((self._agreement(expected, bool(together)) <= call) == together for together in CONFIRMATIONS)
        return call if holds else None, False

    def _agreement(self, expected: list[bytes], together: bool) -> int:
        """For how many calls the world says what is expected."""
        differences = (i for i, (want, said) in enumerate(zip(expected, self._play(together))) if want != said)
        return next(differences, len(expected))

    def _play(self, together: bool) -> Iterator[bytes]:
        self.player.rewind()
        self.neighbour.rewind()
        for call in range(MOST_CALLS):
            self.before_call(call)
            yield self.player.call()
            if together:
                if call == FEWEST_CALLS // 2:  # some disturb only as they reset
                    self.neighbour.notes.running = False
                self.neighbour.call()

    def _fix_luck(self, call: int) -> None:
        """Seed every generator that the world may draw from, and any that it makes."""
        seed_globals(call)
        with contextlib.suppress(AttributeError):  # an old NumPy has no such source
            np.random.bit_generator.randbits = random.Random(call).getrandbits  # type: ignore[attr-defined]
        holders = [self.player.world.env, *self.shared]
        for thing in (thing for holder in holders for thing in belongings(holder)):
            if isinstance(thing, (random.Random, np.random.RandomState)):
                thing.seed(call)
            elif type(thing).__name__ == "Generator" and hasattr(thing, "bit_generator"):
                thing.bit_generator.state = type(thing.bit_generator)(call).state
