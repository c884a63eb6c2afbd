"""Train reinforcement-learning agents, and act with them.

>>> result = surefoot.train(MyEnv, algo="dqn", steps=200_000)
>>> surefoot.evaluate(result.run).mean_return
>>> action = surefoot.load(result.run).act(obs)
"""

from ._commands import check, evaluate, explain, export, imitate, record, replay, resume, tournament, train
from ._errors import Error, Fault, FindingWarning, Interrupted, Refusal
from ._policy import Policy, load
from ._results import (
    Evaluations,
    Exported,
    Finding,
    Games,
    GroupResult,
    HeldOut,
    Lesson,
    Note,
    Pair,
    Parameter,
    PastSelf,
    Player,
    Progress,
    Result,
    SelfPlay,
    Shipped,
    Tournament,
    Video,
)
from ._text import encode_text

__all__ = [
    "Error",
    "Evaluations",
    "Exported",
    "Fault",
    "Finding",
    "FindingWarning",
    "Games",
    "GroupResult",
    "HeldOut",
    "Interrupted",
    "Lesson",
    "Note",
    "Pair",
    "Parameter",
    "PastSelf",
    "Player",
    "Policy",
    "Progress",
    "Refusal",
    "Result",
    "SelfPlay",
    "Shipped",
    "Tournament",
    "Video",
    "check",
    "encode_text",
    "evaluate",
    "explain",
    "export",
    "imitate",
    "load",
    "record",
    "replay",
    "resume",
    "tournament",
    "train",
]
