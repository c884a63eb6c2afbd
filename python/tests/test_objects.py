"""Environments, arguments and functions that exist only in the caller's process."""

import json
import linecache
import subprocess
import sys
import threading
import types
from fractions import Fraction
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import surefoot
import worlds
from surefoot._binary import find_binary
from worlds import TINY, Duel, Pays

SCRIPT = f"""
import sys
sys.path.append({str(Path(__file__).parent)!r})
import surefoot, worlds

open("ran", "x")
BONUS = 3

class Mine(worlds.Pays):
    def pay(self, action):
        return self.prize.value + BONUS

class Prize:
    value = 4

surefoot.train(Mine, env={{"prize": Prize()}}, **worlds.TINY)
"""


def test_a_script_needs_no_main_guard_and_its_run_outlives_it():
    script = Path("script.py")
    script.write_text(SCRIPT)
    subprocess.run([sys.executable, script], check=True)
    script.unlink()
    for command in ["resume", "mine", "--steps=128"], ["eval", "mine", "--episodes=2"]:
        output = subprocess.check_output([find_binary(), *command, "--json"], cwd="runs")
        assert json.loads(output)["mean_return"] == 7


def test_a_fault_shows_the_line_in_a_notebooks_cell(monkeypatch):
    cell, names = "class Mine(Pays):\n    def pay(self, action):\n        return {}['pit']\n", {"Pays": Pays}
    monkeypatch.setitem(linecache.cache, "<cell-3>", (0, None, cell.splitlines(keepends=True), "<cell-3>"))
    exec(compile(cell, "<cell-3>", "exec"), names)
    with pytest.raises(surefoot.Fault, match=r"<cell-3>., line 3, in pay\s+return {}\['pit'\]"):
        surefoot.train(names["Mine"], guard={"on_fault": "stop"}, **TINY)


def test_arguments_arrive_as_they_were_given():
    given = {
        "text": 'a "#1" \\ é\n🙂',
        "digits": "12",
        "whole": 2.0,
        "far": float("inf"),
        "nothing": None,
        "pair": (1, 2),
        "table": {"a": [1, "x", True], "b.c": {}},
        "unsorted": {"b": 1, "a": 2},
        "huge": 2**70,
        "long": list(range(50_000)),
        "third": Fraction(1, 3),
    }

    def make(**arrived):
        wrong = [name for name in given if repr(arrived[name]) != repr(given[name])]
        assert not wrong, wrong
        return Pays(len(arrived))

    assert surefoot.train(make, env=given, **TINY).mean_return == len(given)


def test_each_world_has_its_own_copy_of_an_object():
    def make(config):
        config["seen"].add(config.worker_index)
        return Pays(len(config["seen"]))

    assert surefoot.train(make, env={"seen": set()}, **TINY).mean_return == 1


@pytest.mark.parametrize("name", ["py:worlds:Pays", f"{worlds.__file__}:Pays"])
def test_an_object_reaches_an_environment_that_is_named(name):
    assert surefoot.train(name, env={"prize": np.float32(2.5)}, **TINY).mean_return == 2.5


def test_a_resume_may_bring_a_new_environment():
    run = surefoot.train(Pays, env={"prize": np.float32(2)}, **TINY)
    with pytest.raises(surefoot.Refusal, match=r"env\.prize is an object in a pickle"):
        surefoot.resume(run, environment=lambda prize: Pays(10 * prize), steps=128)
    surefoot.resume(run, environment=lambda prize: Pays(10 * prize), env={"prize": np.float32(2)}, steps=128)
    assert surefoot.evaluate(run, episodes=2).mean_return == 20
    assert surefoot.train(Pays, **TINY).run.name == "pays-2"


def test_a_name_from_gymnasiums_register(monkeypatch):
    class Local(Pays, gymnasium.Env):
        pass

    monkeypatch.setattr(sys.modules["__main__"], "Local", Local, raising=False)
    spec = gymnasium.envs.registration.EnvSpec("Local-v0", "__main__:Local", kwargs={"prize": 6})
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    assert surefoot.train("gym:Local-v0", **TINY).mean_return == 6
    assert not (surefoot.train("gym:CartPole-v1", **TINY).run / "python").exists()


def test_a_name_from_rllibs_register_env(monkeypatch):
    entries = {("env_creator", "junction"): lambda context: Pays(context["prize"] * context.num_workers)}
    registry = types.SimpleNamespace(contains=lambda *key: key in entries, get=lambda *key: entries[key])
    stand_in = types.SimpleNamespace(ENV_CREATOR="env_creator", _global_registry=registry)
    monkeypatch.setitem(sys.modules, "ray.tune.registry", stand_in)
    assert surefoot.train("junction", env={"prize": 4}, **TINY).mean_return == 8
    with pytest.raises(surefoot.Refusal, match="no environment named"):
        surefoot.train("roundabout")


def test_a_function_as_the_mask():
    class PaysItsAction(Pays):
        def pay(self, action):
            return float(action)

    assert surefoot.train(PaysItsAction, python={"mask": lambda world: [0, 0, 1]}, **TINY).mean_return == 2


def test_a_function_as_the_opponent():
    run = surefoot.train(Duel, opponent=lambda obs, mask: 2, **TINY)
    (group,) = surefoot.evaluate(run, episodes=10).groups.values()
    assert (group.wins, group.draws + group.losses, group.win_rate) == (0, 10, 0)
    assert group.win_rate_interval[1] > 0


def test_what_cannot_be_sent_is_named():
    with pytest.raises(surefoot.Refusal, match=r"env\.prize cannot be sent"):
        surefoot.train(Pays, env={"prize": threading.Lock()})
    with pytest.raises(surefoot.Refusal, match="give what makes one"):
        surefoot.train(Pays())
    with pytest.raises(surefoot.Refusal, match=r"env\.x: it cannot hold a set"):
        surefoot.train("cartpole", env={"x": set()})
    assert not list(Path().iterdir())
