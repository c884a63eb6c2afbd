"""Shows a world to a person, through its own render."""

from __future__ import annotations

import contextlib
import inspect
import io
import math
import os
import re
from typing import Any, Callable

import numpy as np

from . import wire
from .commands import install
from .problems import Fault, Refusal, show, summary, user_traceback
from .seeding import layers

# The best first. A world that has only the last may still print.
MODES = "rgb_array", "ansi", "human"
LONGEST_SIDE, LONGEST_TEXT = 2048, 1 << 16
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
ADVICE = 'To watch it, have render() return an array of height x width x 3 when render_mode is "rgb_array".'


def make_visible(make: Callable[[dict[str, Any]], Any], factory: Any, settings: dict[str, Any]) -> Any:
    """Make a world in the best mode that it has. Often only a world that has been made says which those are."""
    for mode in _modes_of(factory) or MODES:
        _keep_off_screen(mode)
        try:
            env = make({**settings, "render_mode": mode})
        except Refusal:  # it takes no render_mode
            break
        except Fault:
            continue
        if mode in (_modes_of(env) or MODES):
            return env
        getattr(env, "close", lambda: None)()
    _keep_off_screen("human")
    env = make(settings)
    with contextlib.suppress(AttributeError):
        *_, innermost = layers(env)
        innermost.render_mode = _best_mode(env)
    return env


def _keep_off_screen(mode: str) -> None:
    os.environ.setdefault("MPLBACKEND", "Agg")
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    if mode == "human":  # in the others, a world may need the real driver for OpenGL
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")


def _metadata(env: Any, *names: str) -> Any:
    tables = [getattr(layer, "metadata", None) for layer in layers(env)]
    return next((table[n] for table in tables if isinstance(table, dict) for n in names if table.get(n)), None)


def _modes_of(env: Any) -> list[str]:
    return [mode for mode in MODES if mode in (_metadata(env, "render_modes", "render.modes") or ())]


def _best_mode(env: Any) -> str:
    return (_modes_of(env) or MODES)[0]


def take(env: Any) -> bytes:
    """The body of a PICTURE message."""
    try:
        picture = _render(env)
        rate = _metadata(env, "render_fps", "video.frames_per_second")
        seconds = 1 / float(rate) if isinstance(rate, (int, float)) and rate > 1e-9 else 0
        if isinstance(picture, str):
            return wire.picture({"text": ESCAPES.sub("", picture)[:LONGEST_TEXT], "seconds": seconds})
        pixels = _pixels(picture)
        return wire.picture({"width": pixels.shape[1], "height": pixels.shape[0], "seconds": seconds}, pixels.tobytes())
    except Refusal as refusal:
        return wire.picture({"refusal": refusal.lines})


def _render(env: Any) -> Any:
    """What render returns, or else what it prints."""
    printed = io.StringIO()
    try:
        if not hasattr(env, "render"):
            raise NotImplementedError
        with contextlib.redirect_stdout(printed):
            picture = env.render(mode=_best_mode(env)) if _takes_mode(env) else env.render()
    except NotImplementedError:
        raise Refusal("this world does not draw itself", ADVICE) from None
    except (Exception, SystemExit) as error:
        lacking = error if isinstance(error, ImportError) else error.__cause__
        advice = install("pygame-ce") if getattr(lacking, "name", None) == "pygame" else user_traceback(error)
        raise Refusal(f"render raised {summary(error)}", advice) from None
    if (
        picture is not None
        and hasattr(env, "num_envs")
        and (isinstance(picture, (tuple, list)) or np.ndim(picture) == 4)
    ):
        picture = picture[0]
    if isinstance(picture, io.StringIO):
        return picture.getvalue()
    if picture is None and not printed.getvalue():
        raise Refusal("the world's render neither returned a picture nor printed one", ADVICE)
    return printed.getvalue() if picture is None else picture


def _takes_mode(env: Any) -> bool:
    """Old Gym's render does. Its wrappers pass on whatever they are given."""
    for layer in layers(env):
        with contextlib.suppress(AttributeError, TypeError, ValueError):
            parameters = inspect.signature(layer.render).parameters
            if "mode" in parameters or not any(p.kind == p.VAR_KEYWORD for p in parameters.values()):
                return "mode" in parameters
    return False


def _pixels(picture: Any) -> Any:
    """Rows of red, green, blue and alpha bytes."""
    array: Any = np.empty(0)
    with contextlib.suppress(Exception):
        array = np.asarray(picture)
    array = array[..., None] if array.ndim == 2 else array
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4) or not array.size or array.dtype.kind not in "biuf":
        raise Refusal(f"render returned {show(picture)}, which is no picture", ADVICE)
    stride = math.ceil(max(array.shape[:2]) / LONGEST_SIDE)
    array = array[::stride, ::stride]
    if array.dtype != np.uint8:
        is_share = array.dtype.kind in "bf"
        array = np.nan_to_num(array.astype(float))
        array = np.clip(array * 255 if is_share and array.max() <= 1 else array, 0, 255).round()
    pixels = np.full((*array.shape[:2], 4), 255, np.uint8)
    pixels[..., : max(array.shape[2], 3)] = array
    return pixels
