"""The example of a search with Optuna."""

import json
import runpy
import sys
from pathlib import Path

import optuna
import surefoot

EXAMPLE = str(Path(__file__).parents[2] / "examples" / "optuna_search.py")


def test_weak_trials_are_pruned_at_the_step_that_they_reported():
    study = runpy.run_path(EXAMPLE)["search"]("cartpole", trials=12, steps=10_240, out=Path("runs"))
    pruned = study.get_trials(states=[optuna.trial.TrialState.PRUNED])
    complete = study.get_trials(states=[optuna.trial.TrialState.COMPLETE])
    assert pruned
    assert len(pruned) + len(complete) == 12
    for trial in complete:
        assert list(trial.intermediate_values) == [2048, 4096, 6144, 8192]
    for trial in pruned:
        last = json.loads(Path(trial.user_attrs["run"], "metrics.jsonl").read_text().splitlines()[-1])
        assert trial.last_step <= last["steps"] < trial.last_step + trial.params["ppo.batch"]
        assert surefoot.evaluate(trial.user_attrs["run"], episodes=20).mean_return == trial.value


def test_it_runs_as_a_script_with_trials_at_once(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [EXAMPLE, "cartpole", "--trials", "3", "--steps", "2e3", "--jobs", "2"])
    runpy.run_path(EXAMPLE, run_name="__main__")
    assert Path(capsys.readouterr().out.split("It is in ")[1].strip(), "policy.safetensors").exists()
