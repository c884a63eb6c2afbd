"""Serves a goal world's compute_reward and compute_terminated, for hindsight replay.

Worlds differ in how those take a batch, and some give a wrong answer for one without any error. So the world is first
played at random, and each way of calling is tried against calls for one pair of goals at a time.
"""

from __future__ import annotations

import contextlib
import copy
import functools
import inspect
import time
from types import SimpleNamespace
from typing import Any, Callable, NamedTuple, NoReturn

import numpy as np

from . import wire
from .problems import Fault, Refusal, raised, show
from .seeding import layers
from .single import Single
from .trial import Player
from .values import numbers
from .world import World

ACHIEVED, DESIRED = "achieved_goal", "desired_goal"
FEWEST_STEPS, MOST_STEPS, SECONDS = 8, 100, 5.0
# A step may pay this much besides what compute_reward gives, as a share of what reaching the goal is worth.
LARGEST_EXTRA = 0.25

Batched = Callable[[np.ndarray, np.ndarray], np.ndarray]


def serve(connection: wire.Connection, world: World) -> NoReturn:
    goals = Goals(world)
    connection.send_json({})
    while True:
        message = connection.receive()
        try:
            answer = wire.goal_rewards(goals.answer(message))
        except Fault as fault:
            answer = wire.goal_rewards(fault=fault.finding())
        connection.send(wire.FRAMES, answer)


class Steps(NamedTuple):
    """What a world gave in some steps."""

    achieved: np.ndarray
    desired: np.ndarray
    rewards: np.ndarray
    infos: list[Any]

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Each achieved goal with the world's goal, with itself, and with one that was achieved soon after."""
        desired = self.desired, self.achieved, np.roll(self.achieved, -2, axis=0)
        return np.concatenate([self.achieved] * len(desired)), np.concatenate(desired)


class Goals:
    def __init__(self, world: World) -> None:
        if not isinstance(world, Single):
            raise Refusal(
                "it is a vector environment, or has several agents",
                "Give one Gymnasium world. The worlds setting makes copies of it.",
            )
        leaves = {leaf.name: leaf for leaf in world.group.observations.leaves}
        self.leaves = leaves[ACHIEVED], leaves[DESIRED]
        stack = list(layers(world.env))
        owner = _owner(stack, "compute_reward")
        if owner is None:
            raise Refusal("it has no compute_reward method", "Add compute_reward(achieved_goal, desired_goal, info).")
        outside = stack[: [id(layer) for layer in stack].index(id(owner))]
        self.wrappers = [layer for layer in reversed(outside) if _is_reward_wrapper(layer)]

        steps = _play(world, owner)
        reward = Method(owner, "compute_reward")
        self._check(reward, steps)
        self.rewards = reward.batched(steps)
        self.endings: Batched | None = None
        ender = _owner(stack, "compute_terminated")
        if ender is not None:
            endings = Method(ender, "compute_terminated").batched(steps)
            if endings(*steps.pairs()).any():  # many worlds have one that only says no
                self.endings = endings

    def _check(self, reward: Method, steps: Steps) -> None:
        """Refuse a function from which the rewards for other goals cannot be had."""

        def worth_of_goal(infos: list[Any]) -> np.ndarray:
            reached = self._wrapped(reward.each(steps.achieved, steps.achieved, infos))
            return np.asarray(reached - self._wrapped(reward.each(steps.achieved, steps.desired, infos)))

        worth = worth_of_goal(steps.infos)
        if not worth.any():
            raise Refusal(
                "compute_reward gives the same whether or not the desired goal is the achieved one",
                "It must work from the two goals that it is given, and not from the world's state or from info.",
            )
        if not _agree(worth, worth_of_goal([steps.infos[0]] * len(worth))):
            raise Refusal(
                "what compute_reward pays for reaching a goal depends on info, which the replay buffer does not keep",
                "It may add a term from info, such as a cost of effort. Put anything else that it needs in the goals.",
            )
        own = self._wrapped(reward.each(steps.achieved, steps.desired, steps.infos))
        extra = np.abs(steps.rewards - own)
        if np.median(extra) > LARGEST_EXTRA * np.abs(worth).max():
            at = int(extra.argmax())
            raise Refusal(
                f"a step paid {steps.rewards[at]:g}, but compute_reward gives {own[at]:g} for its goals",
                "Have step return what compute_reward gives. A wrapper that changes rewards must be a RewardWrapper.",
            )

    def _wrapped(self, rewards: np.ndarray) -> np.ndarray:
        """What the wrappers make of them. A sparse reward has few values."""
        if not self.wrappers:
            return rewards
        values, places = np.unique(rewards, return_inverse=True)
        changed = values.tolist()
        for wrapper in self.wrappers:
            try:
                changed = [float(wrapper.reward(value)) for value in changed]
            except Exception as error:
                raise raised(f"{type(wrapper).__name__}.reward", error) from None
        return np.asarray(np.array(changed)[places])

    def answer(self, message: bytes) -> bytes:
        halves = np.frombuffer(message, np.float32).reshape(2, -1)
        achieved, desired = (
            half.astype(leaf.dtype).reshape(-1, *leaf.shape) for half, leaf in zip(halves, self.leaves)
        )
        rewards = self._wrapped(self.rewards(achieved, desired)).astype(np.float32)
        if not np.isfinite(rewards).all():
            at = int(np.isfinite(rewards).argmin())
            raise Fault(
                "reward.nonfinite",
                f"compute_reward gave {rewards[at]}, in hindsight replay",
                f"The achieved goal was {achieved[at].tolist()}, and the desired one {desired[at].tolist()}.",
                kind="goals",
            )
        endings = self.endings(achieved, desired).astype(bool).tobytes() if self.endings else bytes(len(rewards))
        return rewards.tobytes() + endings


class Method:
    """One that takes an achieved goal, a desired goal and an info, and gives a number."""

    def __init__(self, owner: Any, name: str) -> None:
        self.function, self.name = getattr(owner, name), name

    def each(self, achieved: np.ndarray, desired: np.ndarray, infos: list[Any]) -> np.ndarray:
        """Call it for one pair at a time."""
        try:
            results = [self.function(*arguments) for arguments in zip(achieved, desired, infos)]
        except Exception as error:
            raise raised(self.name, error) from None
        return self._read(results, len(achieved))

    def _at_once(self, spread: Callable[[int], Any], achieved: np.ndarray, desired: np.ndarray) -> np.ndarray:
        try:
            results = self.function(achieved, desired, spread(len(achieved)))
        except Exception as error:
            raise raised(self.name, error) from None
        return self._read(results, len(achieved))

    def _read(self, results: Any, pairs: int) -> np.ndarray:
        array = numbers(results)
        if array is None or array.size != pairs:
            headline = f"{self.name} gave {show(results)}, not one number for each of {pairs} pairs of goals"
            raise Fault("reward.shape", headline, kind="goals")
        return array.astype(np.float64).ravel()

    def batched(self, steps: Steps) -> Batched:
        """The quickest way to call it that gives the right answers."""
        info = steps.infos[0]
        achieved, desired = steps.pairs()
        expected = self.each(achieved, desired, [info] * len(achieved))
        # Gymnasium's worlds take one info, and Stable-Baselines3 gives an array of them.
        for spread in (lambda _: info), (lambda pairs: np.full(pairs, info, object)):
            at_once = functools.partial(self._at_once, spread)
            with contextlib.suppress(Fault):
                if _agree(at_once(achieved, desired), expected):
                    return at_once
        return lambda achieved, desired: self.each(achieved, desired, [info] * len(achieved))


def _agree(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.allclose(first, second, rtol=1e-4, atol=1e-5, equal_nan=True))


def _owner(stack: list[Any], name: str) -> Any:
    """The outermost layer that has a method of its own. Old Gym's wrappers only pass the call on."""
    for layer in stack:
        method = inspect.getattr_static(layer, name, None)
        if method is not None and getattr(method, "__module__", "") != "gym.core":
            return layer
    return None


def _is_reward_wrapper(layer: Any) -> bool:
    return any(cls.__name__ == "RewardWrapper" for cls in type(layer).__mro__)


def _play(world: World, owner: Any) -> Steps:
    """Take some random steps. The owner is the layer that has compute_reward."""
    outer: list[Any] = []
    inner: list[Any] = []
    if owner is not world.env:
        owner.step = _noting(owner.step, inner)
    world.env = SimpleNamespace(step=_noting(world.env.step, outer))
    player, began = Player(world, 1, lambda: None), time.monotonic()
    for _ in range(2 * MOST_STEPS):  # every second call may be a reset
        player.call()
        if len(outer) == MOST_STEPS or (len(outer) >= FEWEST_STEPS and time.monotonic() - began > SECONDS):
            break
    if not outer:
        raise Refusal("one more copy of the world could not take a step")
    achieved, desired, rewards, infos = zip(*outer)
    if len(inner) == len(outer) and not _agree(np.array(achieved), np.array([step[0] for step in inner])):
        raise Refusal(
            "a wrapper changes the goals, so they are not those that compute_reward takes",
            "Leave the goals as they are, or give that wrapper a compute_reward of its own.",
        )
    return Steps(np.array(achieved), np.array(desired), np.array(rewards), list(infos))


def _noting(step: Callable[[Any], Any], notes: list[Any]) -> Callable[[Any], Any]:
    def noted(action: Any) -> Any:
        result = step(action)
        obs, reward, *_, info = result
        with contextlib.suppress(Exception):  # training reports whatever is wrong with a step
            notes.append((np.array(obs[ACHIEVED]), np.array(obs[DESIRED]), np.asarray(reward).item(), copy.copy(info)))
        return result

    return noted
