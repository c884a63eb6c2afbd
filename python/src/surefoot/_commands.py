"""The trainer's commands, as functions."""

from __future__ import annotations

import contextlib
import numbers
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, Callable, Union

from . import _process
from ._errors import Refusal
from ._parcel import CONFIG, PLAYER, Parcel, new_folder
from ._process import Callback
from ._results import Exported, Result, parse_exports
from ._settings import flags, flatten
from ._view import View

Folder = Union[str, "os.PathLike[str]"]
Environment = Union[Folder, Callable[..., Any], ModuleType]


def train(
    environment: Environment,
    *,
    out: Folder | None = None,
    progress: bool = True,
    callback: Callback | None = None,
    callback_every: float | None = None,
    settings: Mapping[str, Any] | None = None,
    **named: Any,
) -> Result:
    """Train a new run, in `out` or in a new folder under runs.

    The environment is a name as on the command line, a name from RLlib's `register_env`, a class or a
    function. Settings have the command line's names: `steps=1e6`, `ppo={"batch": 1024}` or
    `settings={"ppo.batch": 1024}`. The environment's own arguments go in `env={...}`.

    The first argument may also be a file of settings: TOML, or Unity ML-Agents' YAML. To give that another
    environment, add `settings={"environment": "unity:./Build"}`.

    The `callback` gets a `Progress` every `callback_every` steps and at the end, while the run, just saved,
    waits. If it returns False, the run ends there as "interrupted". If it raises, the run ends there and the
    exception goes on to the caller. By default it comes with each evaluation, or else twenty times in all.

    Raises `Refusal` if no work was begun, and `Fault` or `Interrupted` once the run has been saved.
    """
    milestones = _milestones(callback, callback_every)
    file, chosen = _split_file(environment, settings)
    parcel = _parcel(chosen, settings, named)
    with _new_run(out, parcel) as run, parcel.delivered(_vacant(run)) as given:
        arguments = ["train", *([f"--out={run}"] if run else []), *milestones, *_flags_and_environment(given, file)]
        return _process.run(arguments, View(progress), callback)


def resume(
    run: Folder,
    *,
    progress: bool = True,
    callback: Callback | None = None,
    callback_every: float | None = None,
    settings: Mapping[str, Any] | None = None,
    **named: Any,
) -> Result:
    """Go on with a run from its newest checkpoint. Changed settings become the run's own: `steps` is the new total.

    The `callback` is as for `train`.
    """
    milestones = _milestones(callback, callback_every)
    home = Path(run) if Path(run, CONFIG).is_file() else None
    with _parcel(None, settings, named, resumes=True).delivered(home) as given:
        return _process.run(["resume", *milestones, *flags(given), "--", os.fspath(run)], View(progress), callback)


def evaluate(
    run: Folder,
    *,
    episodes: int = 100,
    noise: float | None = None,
    video: Folder | None = None,
    environment: Environment | None = None,
    settings: Mapping[str, Any] | None = None,
    **named: Any,
) -> Result:
    """Play whole episodes with the policy that a run ships, and change nothing in the run.

    The `noise` is the policy's own unless it is given: 0 takes the best actions, and 1 explores as in training.
    `video` names a file for the first episodes: a .gif, or with ffmpeg an .mp4 or .webm. With `environment`, the
    policy plays another one that has the same spaces, and no code of the run is run or unpickled.
    """
    with _parcel(environment, settings, named).delivered(None) as given:
        own = _own_flags(episodes=episodes, noise=noise, video=video)
        arguments = ["eval", *own, *flags(given), "--", os.fspath(run)]
        return _process.run(arguments, View(progress=False))


def tournament(
    *players: Folder | Callable[..., Any],
    games: int = 100,
    earlier: int | None = None,
    opening: int | None = None,
    noise: float | None = None,
    out: Folder | None = None,
    progress: bool = True,
    environment: Environment | None = None,
    settings: Mapping[str, Any] | None = None,
    **named: Any,
) -> Result:
    """Have every player meet every other for so many `games`, and rate them. The table is the result's `tournament`.

    A player is a run, "RUN@STEPS" for one of its past selves or checkpoints, "random", an opponent that the world
    offers, or a function as for the `opponent` setting. A run that is named alone meets seven of its `earlier`
    policies, the world's own opponents and "random". The first `opening` steps of each game are played at random:
    by default a few, if the world has no chance in it. The `noise` is as for `evaluate`.
    """
    functions = {f"{PLAYER}{place}": player for place, player in enumerate(players) if callable(player)}
    with _parcel(environment, settings, named | functions).delivered(None) as given:
        own = _own_flags(games=games, earlier=earlier, opening=opening, noise=noise, out=out)
        names = [
            given.pop(f"{PLAYER}{place}") if callable(player) else os.fspath(player)
            for place, player in enumerate(players)
        ]
        own += [f"--label={label}={name}" for name, label in zip(names, _labels(players)) if label]
        return _process.run(["tournament", *own, *flags(given), "--", *names], View(progress, unit="games"))


def _labels(players: tuple[object, ...]) -> list[str | None]:
    """Functions go by their own names, and by their places too if those are not enough."""
    names = [getattr(player, "__name__", type(player).__name__) if callable(player) else None for player in players]
    taken = [*names, *players, "random"]
    return [f"{name} {place}" if name and taken.count(name) > 1 else name for place, name in enumerate(names, 1)]


def check(environment: Environment, *, settings: Mapping[str, Any] | None = None, **named: Any) -> Result:
    """Look for faults without training. A fault raises `Fault`, and warnings are in the result's findings."""
    file, chosen = _split_file(environment, settings)
    with _parcel(chosen, settings, named).delivered(None) as given:
        return _process.run(["check", *_flags_and_environment(given, file)], View(progress=False))


def record(
    environment: Environment,
    *,
    by: Folder,
    out: Folder,
    episodes: int = 100,
    noise: float | None = None,
    settings: Mapping[str, Any] | None = None,
    **named: Any,
) -> Result:
    """Add episodes to the recording `out`. They are played `by` a run, a controller's name or "file.py:function"."""
    file, chosen = _split_file(environment, settings)
    with _parcel(chosen, settings, named).delivered(None) as given:
        own = _own_flags(by=by, out=out, episodes=episodes, noise=noise)
        return _process.run(["record", *own, *_flags_and_environment(given, file)], View(progress=False))


def imitate(
    *recordings: Folder,
    environment: Environment | None = None,
    out: Folder | None = None,
    progress: bool = True,
    settings: Mapping[str, Any] | None = None,
    **named: Any,
) -> Result:
    """Make a run whose policy acts as recordings do: files, or "minari:ID".

    The `environment` is the first recording's, unless that was a class or a function: then give it again.
    """
    parcel = _parcel(environment, settings, named)
    with _new_run(out, parcel) as run, parcel.delivered(_vacant(run)) as given:
        arguments = ["imitate", *([f"--out={run}"] if run else []), *flags(given), "--", *map(str, recordings)]
        return _process.run(arguments, View(progress))


def replay(report: Folder, *, settings: Mapping[str, Any] | None = None, **named: Any) -> Result:
    """Play a report's episode again, such as that of `result.run / finding.report`.

    Raises `Fault` if a fault is met, and `Error` if the world does not repeat itself.
    """
    with _parcel(None, settings, named).delivered(None) as given:
        return _process.run(["replay", *flags(given), "--", os.fspath(report)], View(progress=False))


def export(
    run: Folder,
    *,
    out: Folder,
    format: str | None = None,
    group: str | None = None,
    noise: float | None = None,
    mask: str | None = None,
    plugin: Folder | None = None,
) -> tuple[Exported, ...]:
    """Write the policy that a run ships in a form that a game runs, and give the files: one for each group.

    The `format`, such as "c", "onnx", "gdscript" or "unity", is chosen from the extension of `out` unless given.
    The rest are as the command's flags.
    """
    own = _own_flags(out=out, format=format, group=group, noise=noise, mask=mask, plugin=plugin)
    return parse_exports(_process.report(["export", "--json", *own, "--", os.fspath(run)]))


def explain(code: str) -> None:
    """Print the causes and cures of a finding, such as "obs.scale". "settings" and "envs" print lists of those."""
    arguments = {"settings": ["help", "settings"], "envs": ["envs"]}.get(code, ["explain", "--", code])
    print(_process.text(arguments), end="")


def _own_flags(**values: object) -> list[str]:
    given = {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in values.items()}
    return [f"--{name}={value}" for name, value in given.items() if value is not None]


def _milestones(callback: object, every: object) -> list[str]:
    if callback is None and every is None:
        return []
    if not callable(callback):
        raise Refusal(f"callback is {callback!r}; it must be a function that takes a Progress")
    if every is None:
        return ["--milestones=0"]
    count = float(every) if isinstance(every, numbers.Real) and not isinstance(every, bool) else 0.0
    if not (1 <= count < 2**63 and count.is_integer()):
        raise Refusal(f"callback_every is {every!r}; it must be a whole number of steps, at least 1")
    return [f"--milestones={int(count)}"]


def _parcel(
    environment: Environment | None, settings: Mapping[str, Any] | None, named: dict[str, Any], resumes: bool = False
) -> Parcel:
    given = flatten({"python.executable": sys.executable}, settings, named, {"environment": environment})
    if "env" in given and "environment" not in given:  # as --env is short for it
        given["environment"] = given.pop("env")
    parcel = Parcel(given, resumes)
    # Otherwise the path is the run's own, or the file's.
    if "environment" in given and not _is_file(given["environment"]):
        more = given.get("python.path", [])
        given["python.path"] = [*([more] if isinstance(more, (str, os.PathLike)) else more), *parcel.folders]
    return parcel


def _is_file(environment: object) -> bool:
    return str(environment).lower().endswith((".toml", ".yaml", ".yml"))


def _split_file(environment: Environment, settings: Mapping[str, Any] | None) -> tuple[str | None, Environment]:
    """Give a file of settings apart, if the settings name an environment in place of its own."""
    if _is_file(environment) and settings and "environment" in settings:
        return str(environment), settings["environment"]
    return None, environment


def _flags_and_environment(settings: dict[str, Any], file: str | None) -> list[str]:
    if file:
        return [*flags(settings), "--", file]
    others = {key: value for key, value in settings.items() if key != "environment"}
    return [*flags(others), "--", os.fspath(settings.get("environment", ""))]


def _vacant(run: Path | None) -> Path | None:
    """The trainer refuses a folder that holds a run, so nothing is put in one."""
    return None if run is None or (run / CONFIG).exists() else run


@contextlib.contextmanager
def _new_run(out: Folder | None, parcel: Parcel) -> Iterator[Path | None]:
    """Choose the folder here if objects must go in it first. Folders that stay empty are removed."""
    if not parcel.pickled:
        yield None if out is None else Path(out)
        return
    name = parcel.source.name if parcel.source else os.fspath(parcel.settings["environment"]).rpartition(":")[2]
    run = Path("runs", re.sub(r"[^\w-]+", "-", name).strip("-").lower() or "run") if out is None else Path(out)
    made = [folder for folder in run.parents if not os.path.lexists(folder)]
    if out is None or not os.path.lexists(run):
        run = new_folder(run) if out is None else run
        made.insert(0, run)
    try:
        yield run
    finally:
        for folder in made:
            with contextlib.suppress(OSError):
                folder.rmdir()
