"""A callback sees a run at fixed steps, and can end it there."""

import dataclasses
import shutil

import numpy as np
import pytest
import surefoot
from surefoot._results import parse_result
from worlds import TINY, Pays

SHORT = TINY | {"steps": 320, "progress": False}


def weights(run):
    raw = (run / "policy.safetensors").read_bytes()
    return raw[8 + int.from_bytes(raw[:8], "little") :]


def saved_steps(run):
    return max(int(path.stem[5:]) for path in (run / "checkpoints").glob("step-*"))


class Tells(Pays):
    def step(self, action):
        return *super().step(action)[:4], {"height": 2}


def test_it_comes_at_milestones_with_the_run_saved_and_changes_nothing():
    seen = []

    def callback(progress):
        assert (progress.status, progress.total, saved_steps(progress.run)) == ("running", 320, progress.steps)
        seen.append((progress.milestone, progress.steps))

    watched = surefoot.train(Tells, callback=callback, callback_every=1e2, **SHORT)
    assert seen == [(100, 128), (200, 224), (320, 320)]
    assert (watched.status, watched.world, watched.evaluations) == ("finished", {"height": 2.0}, None)
    assert weights(watched.run) == weights(surefoot.train(Tells, **SHORT).run)


def test_it_gets_the_losses():
    seen = []
    surefoot.train("cartpole", callback=seen.append, callback_every=100, **SHORT)
    losses = [progress.groups["default"].metrics["value_loss"] for progress in seen]
    assert len(set(losses)) == 3


def test_by_default_it_comes_with_each_evaluation_or_twenty_times():
    seen = []

    def callback(progress):
        assert progress.evaluations.steps == progress.steps
        assert progress.evaluations.mean_return == surefoot.evaluate(progress, episodes=3).mean_return
        seen.append(progress)

    result = surefoot.train("cartpole", callback=callback, eval={"every": 160, "episodes": 3}, **SHORT)
    assert [progress.milestone for progress in seen] == [160, 320]
    assert result.evaluations.best_return == max(progress.evaluations.mean_return for progress in seen)
    seen.clear()
    surefoot.train("cartpole", callback=seen.append, **SHORT | {"steps": 1280})
    assert [progress.milestone for progress in seen] == list(range(64, 1281, 64))


def test_a_run_that_reaches_its_target_reports_that():
    seen = []
    settings = {"eval.every": 64, "eval.target": 1}
    surefoot.train("cartpole", callback=seen.append, callback_every=1000, settings=settings, **SHORT)
    assert [(p.milestone, p.evaluations.reached_target) for p in seen] == [(64, True)]


@pytest.mark.parametrize("no", [False, np.False_])
def test_false_ends_the_run_there_and_a_resume_goes_on_exactly(no):
    stopped = surefoot.train("cartpole", callback=lambda p: 0 if p.steps < 128 else no, callback_every=64, **SHORT)
    assert (stopped.status, stopped.steps, saved_steps(stopped.run)) == ("interrupted", 128, 128)
    seen = []
    resumed = surefoot.resume(stopped, callback=seen.append, callback_every=64, progress=False)
    assert [progress.milestone for progress in seen] == [192, 256, 320]
    assert weights(resumed.run) == weights(surefoot.train("cartpole", **SHORT).run)
    longer = surefoot.resume(resumed, steps=384, callback=lambda p: False, callback_every=1000, progress=False)
    assert (longer.status, longer.steps) == ("finished", 384)


@pytest.mark.parametrize("error", [LookupError("mine"), SystemExit(0)])
def test_an_exception_reaches_the_caller_once_the_run_is_saved_and_free(error, tmp_path):
    def callback(progress):
        raise error

    with pytest.raises(type(error)) as caught:
        surefoot.train(Pays, out="run", callback=callback, callback_every=64, **SHORT)
    assert caught.value is error
    assert saved_steps(tmp_path / "run") == 64
    assert surefoot.resume("run", progress=False).steps == 320


def test_a_copy_made_in_the_callback_is_a_whole_run():
    def callback(progress):
        shutil.copytree(progress, f"at{progress.milestone}")

    whole = surefoot.train("cartpole", callback=callback, callback_every=160, **SHORT)
    assert weights(surefoot.resume("at160", progress=False).run) == weights(whole.run)


@pytest.mark.parametrize("every", [0, -1, 1.5, float("nan"), float("inf"), "10", True])
def test_a_bad_interval_is_refused(every):
    with pytest.raises(surefoot.Refusal, match="callback_every is"):
        surefoot.train("cartpole", callback=print, callback_every=every)


@pytest.mark.parametrize("given", [{"callback": "print"}, {"callback_every": 10}])
def test_a_callback_must_be_a_function(given):
    with pytest.raises(surefoot.Refusal, match="must be a function"):
        surefoot.resume("run", **given)


def test_a_finding_may_name_its_node():
    finding = {"code": "a.b", "severity": "fault", "message": "m"}
    far, near = parse_result({"status": "stopped", "findings": [finding | {"node": "10.0.0.2"}, finding]}).findings
    assert (far, near.node) == (dataclasses.replace(near, node="10.0.0.2"), None)
