"""Settings in, and results, warnings and exceptions out."""

import datetime
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
import surefoot
from surefoot._results import parse_result
from worlds import TINY, Pays


def test_train_resume_and_evaluate(capsys):
    trained = surefoot.train("cartpole", **TINY)
    assert (trained.status, trained.steps, trained.run) == ("finished", 64, Path("runs/cartpole").absolute())
    assert "100%" in capsys.readouterr().err
    assert surefoot.resume(trained, steps=128, progress=False).steps == 128
    assert capsys.readouterr() == ("", "")
    group = surefoot.evaluate(trained.run, episodes=3, noise=1).groups["default"]
    assert group.episodes == 3
    assert group.min_return <= group.mean_return <= group.max_return


def test_every_way_of_giving_a_setting():
    first = surefoot.train("cartpole", out="-a #1", **TINY)
    second = surefoot.train(
        "cartpole",
        out=Path("b"),
        from_=first.run,
        steps=6.4e1,
        gamma=np.float64(0.5),
        seed=None,
        ppo={"batch": np.int64(32), "lambda_": 0.25},
        checkpoint={"every": datetime.timedelta(minutes=2)},
        settings={"ppo.epochs": 3, "gamma": 0.1, "reseed": False},
    )
    lines = (second.run / "config.toml").read_text().splitlines()
    assert {"gamma = 0.5", "batch = 32", "lambda = 0.25", "epochs = 3", "hidden = [8]", "reseed = false"} <= set(lines)
    assert any(line.startswith("every = ") and "2m" in line for line in lines)


@pytest.mark.parametrize("out", [None, "deep/down/run"])
def test_a_refusal_names_every_bad_setting_and_leaves_nothing(out):
    with pytest.raises(surefoot.Refusal, match=r"(?s)gamma = 7.*nearest is learning_rate"):
        surefoot.train(Pays, out=out, lr=0.1, gamma=7)
    with pytest.raises(surefoot.Refusal, match=r"nearest is env\.prize"):
        surefoot.train(Pays, out=out, env={"price": object()}, **TINY)
    assert not list(Path().iterdir())


def test_a_refusal_does_not_touch_a_run():
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in Path("run").rglob("*")}

    surefoot.train(Pays, out="run", **TINY)
    before = contents()
    with pytest.raises(surefoot.Refusal, match="never overwritten"):
        surefoot.train(lambda: Pays(2), out="run", **TINY)
    with pytest.raises(surefoot.Refusal, match="cannot change"):
        surefoot.resume("run", environment=lambda: Pays(2), net={"hidden": [3]})
    with pytest.raises(surefoot.Refusal, match="is not a run"):
        surefoot.resume("absent", environment=Pays)
    assert surefoot.evaluate("run", environment=lambda: Pays(2), episodes=2).mean_return == 2
    assert contents() == before
    assert not Path("absent").exists()


def test_a_fault_is_raised_with_its_finding():
    with pytest.raises(surefoot.Fault, match=r"reward\.nonfinite") as caught:
        surefoot.train(Pays, env={"prize": float("nan")}, guard={"on_fault": "stop"}, **TINY)
    fault = pickle.loads(pickle.dumps(caught.value))
    assert (fault.finding.code, fault.finding.step, fault.result.status) == ("reward.nonfinite", 1, "stopped")
    mended = surefoot.resume(fault.result, env={"prize": 4.0})
    assert (mended.mean_return, list(mended.findings)) == (4, [])


def test_a_fault_is_replayed():
    with pytest.raises(surefoot.Fault) as caught:
        surefoot.train(Pays, env={"prize": float("inf")}, guard={"on_fault": "stop"}, **TINY)
    report = Path(caught.value.result.run, caught.value.finding.report)
    with pytest.raises(surefoot.Fault, match=r"reward\.nonfinite"):
        surefoot.replay(report)
    assert not surefoot.replay(report, env={"prize": 1.0}).findings


def test_a_warning_is_given_once_at_the_callers_line():
    with pytest.warns(surefoot.FindingWarning) as caught:
        result = surefoot.train(Pays, env={"prize": np.ones(1)}, **TINY)
    assert [(w.message.finding.code, w.filename) for w in caught] == [("reward.shape", __file__)]
    assert [finding.code for finding in result.findings] == ["reward.shape"]


def test_play_is_recorded_and_cloned():
    world = lambda: Pays(2)  # noqa: E731
    teacher = surefoot.train(world, **TINY)
    assert surefoot.record(world, by=teacher, out="play.sfrec", episodes=40, workers=1).mean_return == 2
    clone = surefoot.imitate("play.sfrec", environment=world, settings={"imitate.epochs": 50}, workers=1)
    assert clone.groups["default"].held_out.steps == 4
    assert surefoot.evaluate(clone, episodes=2).mean_return == 2


def test_check():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", surefoot.FindingWarning)
        assert "reward.shape" in [f.code for f in surefoot.check(Pays, env={"prize": [1.0]}, workers=1).findings]
    with pytest.raises(surefoot.Fault, match="ZeroDivisionError"):
        surefoot.check(lambda: 1 / 0, workers=1)
    assert not list(Path().iterdir())


def test_a_result_may_have_keys_from_a_newer_trainer():
    finding = {"code": "a.b", "severity": "warning", "message": "m", "new": 1}
    groups = {"g": {"wins": 2, "win_rate_interval": [0.1, 0.9], "mean_return": None, "new": 1}}
    result = parse_result({"status": "finished", "new": 1, "groups": groups, "findings": [finding], "counts": {"c": 3}})
    assert result.groups == {"g": surefoot.GroupResult(wins=2, win_rate_interval=(0.1, 0.9))}
    assert (str(result.findings[0]), result.counts) == ("warning a.b: m", {"c": 3})


def test_a_missing_program_is_named(monkeypatch):
    monkeypatch.setenv("SUREFOOT_BINARY", "absent")
    with pytest.raises(surefoot.Error, match="SUREFOOT_BINARY is absent"):
        surefoot.train(Pays)
    assert not list(Path().iterdir())


def test_an_evaluation_names_its_world_and_makes_a_video():
    result = surefoot.evaluate(surefoot.train("cartpole", **TINY), episodes=2, video=Path("pole.gif"))
    assert (result.environment, result.episodes, Path(result.video.file).name) == ("cartpole", 2, "pole.gif")
    assert Path("pole.gif").read_bytes().startswith(b"GIF89a")


def test_a_recording_says_what_it_leaves_out():
    result = surefoot.record(lambda api_key: Pays(), env={"api_key": "x"}, by="random", out="a.sfrec", episodes=1)
    assert "env.api_key" in result.withheld


def test_parameters():
    given = {"force": {"lessons": [20, {"uniform": (9, 11)}], "measure": "progress", "advance_at": 0.01}, "gravity": 5}
    trained = surefoot.train("cartpole", parameters=given, progress=False, **{**TINY, "steps": 256})
    force = trained.parameters["force"]
    assert (force.lesson, force.last, force.history[0]) == (2, True, surefoot.Lesson("20", 0))
    scored = surefoot.evaluate(trained, episodes=1, parameters={"force": {"choice": [8, 9]}, "gravity": None})
    assert scored.parameters == {"force": surefoot.Parameter("8 or 9")}


def test_a_file_of_ml_agents_takes_another_environment(capsys):
    Path("pole.yaml").write_text("behaviors:\n  Pole:\n    max_steps: 64\n    summary_freq: 5\n")
    trained = surefoot.train(Path("pole.yaml"), settings={"environment": "cartpole"}, ppo={"batch": 64})
    assert trained.steps == 64
    assert ("summary_freq",) in [note.keys for note in trained.translated]
    assert capsys.readouterr().err.count("summary_freq: Not used") == 1


def test_export():
    trained = surefoot.train("cartpole", **TINY)
    (file,) = surefoot.export(trained, out="Assets/Pole.onnx", format="unity", noise=1)
    assert (file.group, file.path, file.noise) == ("default", Path("Assets/Pole.onnx").absolute(), 1.0)
    assert b"deterministic_discrete_actions" in Path(file).read_bytes()
    with pytest.raises(surefoot.Refusal, match="format"):
        surefoot.export(trained, out="pole.txt")
