"""Train reinforcement-learning agents, and act with them.

>>> result = surefoot.train(MyEnv, algo="dqn", steps=200_000)
>>> surefoot.evaluate(result.run).mean_return
>>> action = surefoot.load(result.run).act(obs)
"""

from ._commands import check, evaluate, imitate, record, replay, resume, train
from ._errors import Error, Fault, FindingWarning, Interrupted, Refusal
from ._policy import Policy, load
from ._results import Evaluations, Finding, GroupResult, HeldOut, Progress, Result

__all__ = [
    "Error",
    "Evaluations",
    "Fault",
    "Finding",
    "FindingWarning",
    "GroupResult",
    "HeldOut",
    "Interrupted",
    "Policy",
    "Progress",
    "Refusal",
    "Result",
    "check",
    "evaluate",
    "imitate",
    "load",
    "record",
    "replay",
    "resume",
    "train",
]
