"""Cures are written as Python, and work when they are typed."""

import os
import re

import numpy as np
import pytest
import surefoot
from gymnasium import spaces
from surefoot._advice import in_python
from worlds import TINY, Pays


def said(command, *arguments, **named):
    with pytest.raises(surefoot.Error) as raised:
        command(*arguments, **named)
    assert not re.search(r"--[a-z]|surefoot [a-z]+ ", str(raised.value))
    return str(raised.value)


def typed(message, pattern):
    """The value of the Python that a message advises."""
    return eval(re.search(pattern, message, re.MULTILINE)[0], {"surefoot": surefoot})


def keywords(message, name):
    return eval(f"dict({re.search(f' ({name}=.*)$', message, re.MULTILINE)[1]})", {"VALUE": 3})


def test_the_calls_that_are_advised_work():
    run = surefoot.train("cartpole", out="it's #1", **TINY)
    message = said(surefoot.train, "cartpole", out=run)
    assert typed(message, r"surefoot\.resume\(.*").steps == run.steps
    assert surefoot.train("cartpole", **keywords(message, "out"), **TINY).run != run.run

    class Breaks(Pays):
        def pay(self, action):
            return np.nan

    message = said(surefoot.train, Breaks, guard={"on_fault": "stop"}, **TINY)
    with pytest.raises(surefoot.Fault, match=r"reward\.nonfinite"):
        typed(message, r"surefoot\.replay\(.*")


def test_the_keywords_that_are_advised_work():
    class Unbounded(Pays):
        action_space = spaces.Box(-np.inf, np.inf, (2,))

    surefoot.train(Unbounded, **keywords(said(surefoot.train, Unbounded), "python"), **TINY)
    surefoot.train("pendulum", **keywords(said(surefoot.train, "pendulum", algo="dqn"), "algo"), **TINY)
    message = said(surefoot.train, lambda prize: Pays(prize))
    assert surefoot.train(lambda prize: Pays(prize), **keywords(message, "env"), **TINY).mean_return == 3


def test_explain(capsys):
    surefoot.explain("episode.endless")
    surefoot.explain("settings")
    printed = capsys.readouterr().out
    assert "ppo.batch" in printed
    assert "max_episode_steps" in printed
    assert "--set" not in printed
    typed(said(surefoot.train, "cartpol"), r"surefoot\.explain\(.*")
    assert "mountaincar" in capsys.readouterr().out
    with pytest.raises(surefoot.Refusal, match=r"obs\.scale"):
        surefoot.explain("obs.scal")


@pytest.mark.parametrize(
    ("advice", "python"),
    [
        (
            "To cut: --set max_episode_steps=1000. Or: --set endless=true",
            "To cut: max_episode_steps=1000. Or: endless=True",
        ),
        ("--set ppo.lambda=0.9 --set ppo.batch=8 learns", 'ppo={"lambda": 0.9, "batch": 8} learns'),
        ("add --set net.hidden=[8,8], or --python PATH", 'add net={"hidden": [8, 8]}, or python={"executable": PATH}'),
        ("Go on: surefoot train gym:A-v0 --from 12", 'Go on: surefoot.train("gym:A-v0", from_="12")'),
        (
            "To clone: surefoot imitate RECORDING. Then: --from RUN",
            "To clone: surefoot.imitate(RECORDING). Then: from_=RUN",
        ),
        ("See it: surefoot eval . --env godot:", 'See it: surefoot.evaluate(".", environment="godot:")'),
        ("a new run, with --from if the networks agree", "a new run, with from_ if the networks agree"),
        ("whose episodes surefoot eval plays again.", "whose episodes surefoot.evaluate plays again."),
        ("--episodes 0: it must be", "episodes=0: it must be"),
        ("To do without it: --set opponent=", 'To do without it: opponent=""'),
        ("add --port=PORT; pip install --upgrade x", "add --port=PORT; pip install --upgrade x"),
        ("`surefoot replay REPORT`, once more", "`surefoot.replay(REPORT)`, once more"),
        ("`surefoot replay REPORT --debug` stops", "`surefoot replay REPORT --debug` stops"),
        ("""--set 'python.wrappers=['"'"'A(1, 2)'"'"']'""", """python={"wrappers": ['A(1, 2)']}"""),
        ("Ship it: surefoot export r --out p.h", 'Ship it: surefoot.export("r", out="p.h")'),
        ("See it: surefoot play r --seed 2", "See it: surefoot play r --seed 2"),
    ],
)
def test_each_form_of_advice(advice, python):
    assert in_python(advice) == python


def test_windows_quoting(monkeypatch):
    monkeypatch.setattr(os, "name", "nt")
    written = in_python(r"""Go on: surefoot resume "C:\my runs\a" --out 'it''s $1'""")
    monkeypatch.undo()
    assert written == r"""Go on: surefoot.resume("C:\\my runs\\a", out="it's $1")"""
