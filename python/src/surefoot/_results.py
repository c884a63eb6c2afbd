"""What the trainer reports."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._advice import in_python


@dataclass(frozen=True)
class Finding:
    """One thing that went wrong, where it first did, and how often."""

    code: str
    severity: str
    """Either "fault" or "warning"."""
    message: str
    count: int = 1
    world: int | None = None
    agent: str | None = None
    step: int | None = None
    """It counts within the episode: 0 is the reset."""
    field: str | None = None
    report: str | None = None
    """The folder, within the run, that `replay` takes."""
    seconds_lost: float = 0.0
    node: str | None = None
    """The machine of a cluster on which it happened."""
    frame: str | None = None
    """The PNG file, within the run, of the images that the agent saw."""

    def __str__(self) -> str:
        return f"{self.severity} {self.code}: {self.message}"


@dataclass(frozen=True)
class HeldOut:
    """How like a recording a policy acts, on steps that it did not learn from."""

    steps: int
    loss: float
    agreement: float | None = None
    """The share of the recorded choices that it makes."""
    error: float | None = None
    """The root mean square of the continuous actions' errors, on a scale of -1 to 1."""


@dataclass(frozen=True)
class Games:
    """How some matches ended."""

    matches: int = 0
    wins: int = 0
    draws: int = 0
    losses: int = 0
    win_rate: float | None = None
    win_rate_interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class GroupResult:
    """How one group's lives went. Only evaluation gives the members from `std_return` to `win_rate_interval`."""

    episodes: int = 0
    mean_return: float | None = None
    mean_length: float | None = None
    std_return: float | None = None
    min_return: float | None = None
    max_return: float | None = None
    cut: int = 0
    """The lives that the step limit ended."""
    wins: int = 0
    draws: int = 0
    losses: int = 0
    win_rate: float | None = None
    win_rate_interval: tuple[float, float] | None = None
    held_out: HeldOut | None = None
    """Only imitation gives it."""
    matches: int = 0
    """The games that evaluation played."""
    many_lives: bool = False
    """Whether `episodes` counts lives of which an episode may hold several."""
    masked: bool = False
    """Whether a mask forbade some action in training, so that the policy needs one wherever it runs."""
    metrics: dict[str, float] = dataclasses.field(default_factory=dict)
    """The learner's latest figures, such as "value_loss", "policy_loss", "entropy" and "kl"."""
    against_random: Games | None = None
    """Training gives it, if it plays every side of a zero-sum game."""


@dataclass(frozen=True)
class Shipped:
    """Which policy a run ships."""

    steps: int
    """How long it had trained."""
    draws: bool = False
    """Whether it draws its actions, since that scored clearly better than taking the best ones."""


@dataclass(frozen=True)
class Video:
    """An animation of an evaluation's first episodes."""

    file: str
    episodes: int = 0
    seconds: float = 0.0
    cut: bool = False
    """Whether it ends before its last episode does."""


@dataclass(frozen=True)
class Evaluations:
    """Those made during training, under `eval.every`."""

    steps: int
    mean_return: float
    """The latest one's, which was made at `steps`."""
    best_steps: int
    best_return: float
    """That of the policy in best.safetensors."""
    reached_target: bool = False


@dataclass(frozen=True)
class Lesson:
    """One that a run has begun."""

    value: str
    steps: int
    """When it began."""
    name: str = ""


@dataclass(frozen=True)
class Note:
    """What has become of some keys in a file of ML-Agents' settings."""

    keys: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class Parameter:
    """What a parameter's values are drawn from."""

    value: str
    """It is for a person to read, as in "12" or "0 to 5"."""
    last: bool = True
    """Whether it has no harder lesson to come, and no wider range."""
    lesson: int = 0
    """It counts from 1, and is 0 if there are no lessons."""
    lessons: int = 0
    history: tuple[Lesson, ...] = ()
    """Training gives it: the lessons so far."""
    range: tuple[float, float] | None = None
    """The two ends of one that widens."""


@dataclass(frozen=True)
class PastSelf:
    """An earlier policy that the learner plays against. Its name is RUN@STEPS."""

    steps: int
    rating: float | None = None
    score: float = 0.5
    """The share of the points that the learner is thought to take from it now, with a draw as a half."""
    share: float = 0.0
    """Its part of the matches against past selves."""


@dataclass(frozen=True)
class SelfPlay:
    """How a run stands against its past selves."""

    rating: float | None = None
    """It is on Elo's scale, where the policy that self-play began with has 0."""
    matches: int = 0
    past_selves: tuple[PastSelf, ...] = ()


@dataclass(frozen=True)
class Player(Games):
    """A row of a tournament's table. A policy's may stand wherever a run's folder is asked for."""

    name: str = ""
    policy: bool = False
    """It is False for a script."""
    level: str | None = None
    """It is "easy", "medium" or "hard" for up to three of the policies."""
    rating: float = 0.0
    rating_interval: tuple[float, float] = (0.0, 0.0)

    def __fspath__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Pair(Games):
    """How a player's games against one opponent went."""

    player: str = ""
    opponent: str = ""


@dataclass(frozen=True)
class Tournament:
    """The table of a tournament."""

    players: tuple[Player, ...]
    """The best comes first."""
    pairs: tuple[Pair, ...]
    first_seat: Games
    """All the games, as the world's first side had them."""
    games: int = 0
    """How many each pair was to play."""
    seed: int = 0
    opening: int = 0
    """The steps at the start of each game that were played at random."""
    noise: float | None = None

    @property
    def levels(self) -> dict[str, Player]:
        """The players that have a level, by that."""
        return {player.level: player for player in reversed(self.players) if player.level}


@dataclass(frozen=True)
class Result:
    """The outcome of a command. That of a run may stand wherever its folder is asked for."""

    status: str
    """One of "finished", "interrupted" and "stopped"."""
    run: Path | None = None
    """The run's folder, if there is one."""
    steps: int = 0
    seconds: float = 0.0
    steps_per_second: float = 0.0
    mean_return: float | None = None
    """It is over agents' lives, recent ones in training, and is None before any has ended."""
    groups: dict[str, GroupResult] = dataclasses.field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    counts: dict[str, int] = dataclasses.field(default_factory=dict)
    """The events that the world counted."""
    world: dict[str, float] = dataclasses.field(default_factory=dict)
    """The means of the world's own numbers, recent ones in training."""
    evaluations: Evaluations | None = None
    """It is None until training has made one."""
    gpu: str | None = None
    """The name of the one that training learns on, if there is one."""
    acts_on_gpu: bool = False
    """Whether some group also chooses its actions there."""
    shipped: Shipped | None = None
    """Training gives it, unless the policy to ship is the newest one taking its best actions."""
    environment: str | None = None
    """The world that was used, if the command took it from a run."""
    opponent: str | None = None
    """Whom evaluation played against, if anyone."""
    episodes: int = 0
    """The whole episodes that evaluation played."""
    saved_steps: int | None = None
    """Where a resume goes on from, if training ended between two updates."""
    video: Video | None = None
    withheld: tuple[str, ...] = ()
    """The settings that a recording leaves out, as private."""
    parameters: dict[str, Parameter] = dataclasses.field(default_factory=dict)
    """They are as far as training has got, or as an evaluation played them."""
    too_short: bool = False
    """Training's return has not risen, but it has had too few steps for that to be a finding."""
    self_play: SelfPlay | None = None
    """Training gives it, with `opponent="self"`."""
    tournament: Tournament | None = None
    """A tournament gives it, and `run` is then the folder of its table."""
    translated: tuple[Note, ...] = ()
    """The keys in a file of ML-Agents' settings that do not apply as they are written."""

    def __fspath__(self) -> str:
        if self.run is None:
            raise ValueError("this result has no run")
        return str(self.run)


@dataclass(frozen=True)
class Progress(Result):
    """A run that has been saved, and waits for its callback to return. Its status is "running"."""

    milestone: int = 0
    """The multiple of `callback_every` that `steps` has reached, or the run's end. No batch size changes it."""
    total: int = 0
    """The steps at which the run ends."""


@dataclass(frozen=True)
class Exported:
    """One file that `export` wrote. It may stand wherever its path is asked for."""

    group: str
    path: Path
    noise: float = 0.0
    """How randomly it acts."""
    interval: float | None = None
    """The seconds of game time between its decisions, if that is known."""
    fingerprint: str | None = None
    """It is the same for a C file and for all weights that it can load."""

    def __fspath__(self) -> str:
        return str(self.path)


def parse_exports(report: Mapping[str, Any]) -> tuple[Exported, ...]:
    return tuple(
        Exported(**_known(Exported, {**file, "path": Path(file["path"]).absolute()})) for file in report["files"]
    )


def parse_result(report: Mapping[str, Any]) -> Result:
    return Result(**_members(Result, report))


def parse_progress(report: Mapping[str, Any]) -> Progress:
    return Progress(**_members(Progress, report))


def _members(kind: type[Result], report: Mapping[str, Any]) -> dict[str, Any]:
    members = _known(kind, report)
    members["run"] = Path(report["run"]).absolute() if report.get("run") else None
    members["groups"] = {name: _parse_group(group) for name, group in members.get("groups", {}).items()}
    members["findings"] = tuple(map(_parse_finding, members.get("findings", ())))
    members["parameters"] = {name: _parse_parameter(p) for name, p in members.get("parameters", {}).items()}
    members["translated"] = tuple(Note(tuple(n["keys"]), in_python(n["text"])) for n in members.get("translated", ()))
    members["withheld"] = tuple(members.get("withheld", ()))
    members["world"] = {name: float(mean) for name, mean in members.get("world", {}).items()}
    for name, part in ("evaluations", Evaluations), ("shipped", Shipped), ("video", Video):
        if name in members:
            members[name] = part(**_known(part, members[name]))
    for name, parse in ("self_play", _parse_self_play), ("tournament", _parse_tournament):
        if name in members:
            members[name] = parse(members[name])
    return members


def _parse_self_play(report: Mapping[str, Any]) -> SelfPlay:
    past_selves = tuple(PastSelf(**_known(PastSelf, past)) for past in report["past_selves"])
    return SelfPlay(**{**_known(SelfPlay, report), "past_selves": past_selves})


def _parse_tournament(report: Mapping[str, Any]) -> Tournament:
    members = _known(Tournament, report)
    members["players"] = tuple(Player(**_known(Player, player)) for player in report["players"])
    members["pairs"] = tuple(Pair(**_known(Pair, pair)) for pair in report["pairs"])
    members["first_seat"] = Games(**_known(Games, report["first_seat"]))
    return Tournament(**members)


def _parse_finding(report: Mapping[str, Any]) -> Finding:
    return Finding(**_known(Finding, {**report, "message": in_python(report["message"])}))


def _parse_parameter(report: Mapping[str, Any]) -> Parameter:
    history = tuple(Lesson(**_known(Lesson, lesson)) for lesson in report.get("history", ()))
    return Parameter(**{**_known(Parameter, report), "history": history})


def _parse_group(report: Mapping[str, Any]) -> GroupResult:
    members = _known(GroupResult, report)
    members["metrics"] = {name: float(figure) for name, figure in members.get("metrics", {}).items()}
    for name, part in ("held_out", HeldOut), ("against_random", Games):
        if name in members:
            members[name] = part(**_known(part, members[name]))
    return GroupResult(**members)


def _known(kind: Any, report: Mapping[str, Any]) -> dict[str, Any]:
    """A newer trainer may report more. JSON writes a whole float as an integer."""
    given = [(f, report[f.name]) for f in dataclasses.fields(kind) if report.get(f.name) is not None]
    return {f.name: _typed(str(f.type), value) for f, value in given}


def _typed(annotation: str, value: Any) -> Any:
    if annotation.startswith("tuple[float"):
        return tuple(map(float, value))
    return float(value) if annotation.startswith("float") else value
