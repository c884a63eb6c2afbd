"""Undoes what a stack of wrappers would otherwise keep from the policy.

A running normaliser's statistics live in one copy of the world, so no policy that was trained behind it works in
another. It is switched off, with the clips that were made for its output; the trainer's own is saved in the policy.
ClipAction declares infinite bounds, and gets those that it clips to.
"""

from __future__ import annotations

import contextlib
import copy
import importlib
import inspect
from typing import Any, Callable

import numpy as np

from . import spaces
from .problems import Refusal
from .seeding import layers

OBSERVATION, REWARD = "observation", "reward"
STATISTICS = {OBSERVATION: ("obs_rms",), REWARD: ("return_rms", "rewards_running_means", "ret_rms")}
# What a wrapper is tried on. A normaliser gives values near the middle ones.
LEVELS = -1e6, -1e5, -3.0, -0.25, 0.0, 0.25, 3.0, 1e5, 1e6
# A step that names one of these may be a clip.
CLIPPING = {"clip", "clamp", "tanh", "min", "max", "minimum", "maximum"}


class Stack:
    """One world's wrappers, after they have been put right."""

    def __init__(self, env: Any, scatter: bool = False, keep: bool = False) -> None:
        """With scatter, each of a vector's copies gets a process. With keep, the normalisers stay on."""
        self.keep = keep
        # The names of the wrappers that no longer change each of the two, innermost first.
        self.undone: dict[str, list[str]] = {OBSERVATION: [], REWARD: []}
        self.gathered = False  # whether a vector's copies were brought into this process
        *wrappers, innermost = layers(env)
        self.env = innermost
        self._mend_copies()
        if scatter:
            self.env = _scattered(self.env, has_normalizers=any(self.undone.values()))
        if wrappers and self.env is not innermost:
            wrappers[-1].env = self.env
        for wrapper in reversed(wrappers):
            self._mend(wrapper, self.env)
            self.env = wrapper

    def warnings(self) -> list[dict[str, Any]]:
        names = list(dict.fromkeys(self.undone[OBSERVATION] + self.undone[REWARD]))
        if not names:
            return []
        lines = [f"these wrappers were switched off: {', '.join(names)}"]
        lines += ["A normaliser's statistics would stay behind in the world, and a clip after it is for its output."]
        if self.undone[OBSERVATION]:
            lines += ["The policy takes raw observations. normalize.observations does that work, and is saved in it."]
        if self.undone[REWARD]:
            lines += ["Returns are in the world's own units. normalize.rewards scales what is learned from."]
        if self.gathered:
            lines += ["For that, the vector's copies run in one process. Use worlds and workers to spread the work."]
        lines += ["Leave those wrappers out wherever the policy runs. Leaving them out here ends this warning."]
        return [{"severity": "warning", "code": "env.normalized", "lines": lines}]

    def _mend_copies(self) -> None:
        """A vector's copies have stacks of their own."""
        vector = self.env
        if not hasattr(vector, "num_envs"):
            return
        if not self.keep and _has_remote_normalizer(vector):
            vector = self.env = _gathered(vector)
            self.gathered = True
        copies = getattr(vector, "envs", None)
        if not isinstance(copies, list):
            _bound_remote_actions(vector)
            return
        for each in copies:
            self.undone = Stack(each, keep=self.keep).undone
        prefix = "single_" if hasattr(vector, "single_action_space") else ""
        if self.undone[OBSERVATION]:
            _set_space(vector, "observation", copies[0].observation_space)
        if _is_unbounded(getattr(vector, prefix + "action_space", None)):
            _set_space(vector, "action", copies[0].action_space)

    def _mend(self, wrapper: Any, inner: Any) -> None:
        for part, undone in self.undone.items():
            if not self.keep and _is_normalizer(wrapper, part):
                _switch_off(wrapper, inner, part)
            elif undone and _is_clip(wrapper, inner, part):
                _bypass(wrapper, inner, part)
            else:
                if undone and part == OBSERVATION:
                    _drop_bounds(wrapper)
                continue
            undone.append(type(wrapper).__name__)
            if part == OBSERVATION:
                _copy_spaces(wrapper, inner, "observation")
        if _clips_actions(wrapper, inner):
            _copy_spaces(wrapper, inner, "action")


def _is_normalizer(wrapper: Any, part: str) -> bool:
    own = getattr(wrapper, "__dict__", {})
    if "norm_obs" in own and "norm_reward" in own:  # Stable-Baselines3's VecNormalize
        return bool(own["norm_obs" if part == OBSERVATION else "norm_reward"])
    is_named_so = any("normali" in cls.__name__.lower() for cls in type(wrapper).__mro__)
    return is_named_so and any(name in own for name in STATISTICS[part])


def _switch_off(wrapper: Any, inner: Any, part: str) -> None:
    if "norm_obs" in vars(wrapper):
        setattr(wrapper, "norm_obs" if part == OBSERVATION else "norm_reward", False)
    else:
        _bypass(wrapper, inner, part)


def _method(wrapper: Any, part: str) -> str:
    """The name of the method in which a wrapper changes one observation, reward or action, or a batch of them."""
    return next((name for name in (part + "s", part) if callable(inspect.getattr_static(wrapper, name, None))), "")


def _bypass(wrapper: Any, inner: Any, part: str) -> None:
    """Have a wrapper pass on that part as it gets it, and go on with whatever else it does."""
    if _method(wrapper, part):
        setattr(wrapper, _method(wrapper, part), lambda value: value)
        return
    _restore(wrapper, inner, "step", 0 if part == OBSERVATION else 1)
    if part == OBSERVATION:
        _restore(wrapper, inner, "reset", 0)


def _restore(wrapper: Any, inner: Any, name: str, index: int) -> None:
    """Have a wrapper's step or reset give, at an index, what the inner world's gave."""
    outer_call, inner_call = getattr(wrapper, name), getattr(inner, name)
    given: list[Any] = [None]

    def note(*args: Any, **kwargs: Any) -> Any:
        result = inner_call(*args, **kwargs)
        given[0] = copy.copy(result[index] if isinstance(result, tuple) else result)
        return result

    def restore(*args: Any, **kwargs: Any) -> Any:
        result = outer_call(*args, **kwargs)
        return (*result[:index], given[0], *result[index + 1 :]) if isinstance(result, tuple) else given[0]

    note.__wrapped__, restore.__wrapped__ = inner_call, outer_call  # type: ignore[attr-defined]  # for signature()
    setattr(inner, name, note)
    setattr(wrapper, name, restore)


def _is_clip(wrapper: Any, inner: Any, part: str) -> bool:
    """Whether a wrapper clips, squashes or scales each value by itself."""
    shape = getattr(getattr(inner, "observation_space", None), "shape", None)
    if part == REWARD:
        shape = (inner.num_envs,) if hasattr(type(inner), "num_envs") or "num_envs" in vars(inner) else ()
    change = _change(wrapper, inner, part)
    if change is None or shape is None:
        return False
    try:
        with np.errstate(all="ignore"):
            results = np.array([change(np.full(shape, level, np.float32)[()]) for level in LEVELS], float)
    except Exception:  # it needs a world that has begun, so it is more than a clip
        return False
    by_level = dict(zip(LEVELS, results))
    is_bounded = (by_level[1e5] == by_level[1e6]) | (by_level[-1e5] == by_level[-1e6])
    rises = by_level[-0.25] < by_level[0.25]
    if results.shape[1:] == tuple(shape):
        is_identity = all((result == level).all() for level, result in by_level.items())
        is_shift = not is_bounded.all() and by_level[0.0].any()  # a bonus or a cost, which belongs to the task
        return bool(not is_identity and not is_shift and rises.all() and (np.diff(results, axis=0) >= 0).all())
    if (is_bounded & rises).any():
        raise Refusal(
            f"the wrapper {type(wrapper).__name__} clips normalised values and reshapes them too",
            "No policy that is trained behind a running normaliser works in another copy of the world.",
            "Take the normaliser and the clip out of the world: Surefoot has its own, which is saved in the policy.",
        )
    return False


def _change(wrapper: Any, inner: Any, part: str) -> Callable[[Any], Any] | None:
    """What a wrapper does to that part, as a function."""
    if _method(wrapper, part):
        return getattr(wrapper, _method(wrapper, part))  # type: ignore[no-any-return]
    code = getattr(type(wrapper).step, "__code__", None)
    if code is None or not CLIPPING & set(code.co_names):
        return None

    def through_step(value: Any) -> Any:
        obs = value if part == OBSERVATION else np.zeros(inner.observation_space.shape, np.float32)
        twin, stand_in = copy.copy(wrapper), copy.copy(inner)
        stand_in.step = lambda _: (obs, value if part == REWARD else 0.0, False, False, {})
        twin.env = stand_in
        action = np.zeros(inner.action_space.shape, inner.action_space.dtype)[()]
        return type(wrapper).step(twin, action)[0 if part == OBSERVATION else 1]

    return through_step


def _copy_spaces(wrapper: Any, inner: Any, role: str) -> None:
    for name in f"{role}_space", f"single_{role}_space":
        if name in dir(inner):
            with contextlib.suppress(AttributeError):  # it passes on the inner world's already
                setattr(wrapper, name, getattr(inner, name))


def _drop_bounds(wrapper: Any) -> None:
    """Those that a wrapper took from a clip do not hold for raw values."""
    for name, space in list(getattr(wrapper, "__dict__", {}).items()):
        if name.endswith("observation_space") and spaces.kind_of(space) == "Box" and space.dtype.kind == "f":
            setattr(wrapper, name, type(space)(-np.inf, np.inf, space.shape, space.dtype))


def _set_space(vector: Any, role: str, space: Any) -> None:
    """Give a vector the space that each of its copies has."""
    if not hasattr(vector, "single_action_space"):
        setattr(vector, role + "_space", space)
        return
    setattr(vector, f"single_{role}_space", space)
    for library in {"gymnasium", "gym"} & {type(space).__module__.partition(".")[0]}:
        batch = importlib.import_module(library + ".vector.utils").batch_space(space, vector.num_envs)
        setattr(vector, role + "_space", batch)


def _is_unbounded(space: Any) -> bool:
    return spaces.kind_of(space) == "Box" and not np.isfinite([space.low, space.high]).all()


def _clips_actions(wrapper: Any, inner: Any) -> bool:
    """Whether a wrapper with no bounds passes on every action within the inner world's."""
    if not _method(wrapper, "action"):
        return False
    own, space = getattr(wrapper, "action_space", None), getattr(inner, "action_space", None)
    if not _is_unbounded(own) or spaces.kind_of(space) != "Box" or _is_unbounded(space):
        return False
    bounds: Any = space
    change = getattr(wrapper, _method(wrapper, "action"))
    try:
        return all(np.array_equal(change(bound.copy()), bound) for bound in (bounds.low, bounds.high))
    except Exception:
        return False


def _has_remote_normalizer(vector: Any) -> bool:
    """It asks before it reads, since a failed call ends the copies' processes."""
    names = [name for names in STATISTICS.values() for name in names]
    if hasattr(vector, "remotes") and hasattr(vector, "has_attr"):  # Stable-Baselines3's
        return any(map(vector.has_attr, names))
    can_ask = hasattr(vector, "call_async") and hasattr(vector, "autoreset_mode")
    return can_ask and any(any(vector.call("has_wrapper_attr", name)) for name in names)


def _gathered(vector: Any) -> Any:
    """A vector like this one, whose copies are in this process."""
    vector.close()
    if not hasattr(vector, "env_fns"):
        raise Refusal(
            "the vector's copies have running normalisers, in processes that Surefoot cannot reach",
            "No policy that is trained behind one works in another copy of the world.",
            "Take the normalisers out of the world: Surefoot has its own, which is saved in the policy.",
        )
    gymnasium = importlib.import_module("gymnasium")
    return gymnasium.vector.SyncVectorEnv(vector.env_fns, autoreset_mode=vector.autoreset_mode)


def _scattered(vector: Any, has_normalizers: bool) -> Any:
    """A vector like this one, whose copies have a process each."""
    cause = "the vector's copies disturb each other, through a global or the like"
    if has_normalizers or not hasattr(vector, "env_fns") or not hasattr(vector, "autoreset_mode"):
        raise Refusal(cause, "Have the factory return a single world: Surefoot makes the copies, and keeps them apart.")
    vector.close()
    gymnasium = importlib.import_module("gymnasium")
    scattered = gymnasium.vector.AsyncVectorEnv(
        vector.env_fns, shared_memory=False, autoreset_mode=vector.autoreset_mode
    )
    _set_space(scattered, "action", vector.single_action_space)
    return scattered


def _bound_remote_actions(vector: Any) -> None:
    if hasattr(vector, "env_fns") and _is_unbounded(getattr(vector, "single_action_space", None)):
        spare = Stack(vector.env_fns[0]()).env
        _set_space(vector, "action", spare.action_space)
        spare.close()
