"""The global state of a world that has state() and state_space, as PettingZoo's may. Only critics see it."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from . import spaces, wire
from .observations import Observations
from .problems import Fault, summary
from .seeding import layers

# A state that would be more inputs than this costs a critic more than it gives.
MOST_INPUTS = 4096
TURN_OFF = "To leave state() alone: --set critic.state=false"


class State:
    """Nobody asked for the state, so trouble in fetching it costs the world nothing else."""

    def __init__(self, fetch: Callable[[], Any], layout: Observations) -> None:
        self.fetch, self.layout = fetch, layout
        self.implemented = True
        self.fields = layout.fields

    def add_to(self, frames: wire.Frames) -> None:
        """Add the state to the frame that has just been finished. Without that record, it stays as it was."""
        if not self.implemented:
            return
        ending, trouble = frames.reopen(), ""
        try:
            frames.state(self.layout.encode(self.fetch()))
        except NotImplementedError:
            self.implemented = False
        except Fault as fault:
            trouble = "state() does not fit state_space: " + fault.lines[0].replace("observation ", "", 1)
        except Exception as error:
            trouble = f"state() raised {summary(error)}"
        if trouble and ending == wire.RUNNING:  # a world that is over need not have a state
            frames.warn("state.unusable", "", trouble, "The critic got the state before it, or zeros.", TURN_OFF)
        frames.finish(ending)


def state_of(env: Any, settings: dict[str, Any]) -> State | None:
    """None unless the world has a state that a critic can read."""
    declared = _members(env, "state_space")
    methods = _members(env, "state") if declared else []
    if not methods or not callable(methods[0]):
        return None
    try:
        leaves = list(spaces.leaves(declared[0], "state"))
        if not 0 < sum(map(_inputs, leaves)) <= MOST_INPUTS or any(map(_is_picture, leaves)):
            return None
        layout = Observations(declared[0], {**settings, "categories": 0}, masked=False, role="state")
    except Exception:  # it is no space that Surefoot knows
        return None
    return State(methods[0], layout) if _is_implemented(methods[-1]) else None


def _members(env: Any, name: str) -> list[Any]:
    """Each layer's own, from the outermost in. Some wrappers print a warning if asked for what they lack."""
    found = []
    for layer in layers(env):
        if name in dir(layer):
            try:
                found.append(getattr(layer, name))
            except Exception:  # a property that needs a reset, or is not implemented
                continue
    return found


def _is_implemented(method: Any) -> bool:
    """PettingZoo's base classes give every world a state() that raises."""
    try:
        method()
    except NotImplementedError:
        return False
    except Exception:  # it needs a reset first
        return True
    return True


def _inputs(leaf: spaces.Leaf) -> float:
    if leaf.kind in ("Discrete", "MultiDiscrete"):
        return float((leaf.high - leaf.low + 1).sum())
    return float(np.prod(leaf.shape))


def _is_picture(leaf: spaces.Leaf) -> bool:
    return len(leaf.shape) > 1 and leaf.dtype == np.uint8 and bool(leaf.high.max() == 255)
