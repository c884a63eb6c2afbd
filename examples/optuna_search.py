"""Search PPO's settings with Optuna, which prunes weak trials as they train.

pip install ./python optuna
python examples/optuna_search.py pendulum --trials 40
"""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

import optuna
import surefoot

REPORTS = 5


def objective(trial: optuna.Trial, environment: str, steps: int, out: Path) -> float:
    def report(progress: surefoot.Progress) -> None:
        # A pruner compares trials at equal steps. They share their milestones, whatever their batch sizes.
        if progress.evaluations is not None and progress.milestone < progress.total:
            trial.report(progress.evaluations.mean_return, progress.milestone)
            if trial.should_prune():
                raise optuna.TrialPruned

    run = out / str(trial.number)
    trial.set_user_attr("run", str(run))
    surefoot.train(
        environment,
        out=run,
        steps=steps,
        learning_rate=trial.suggest_float("learning_rate", 1e-5, 1e-2, log=True),
        ppo={"batch": trial.suggest_categorical("ppo.batch", [256, 512, 1024, 2048])},
        eval={"every": max(1, steps // REPORTS)},
        threads=1,
        progress=False,
        callback=report,
    )
    score = surefoot.evaluate(run).mean_return
    return float("nan") if score is None else score  # to Optuna, NaN is a failure


def search(environment: str, trials: int, steps: int, out: Path, jobs: int = 1) -> optuna.Study:
    study = optuna.create_study(
        direction="maximize", sampler=optuna.samplers.TPESampler(seed=1), pruner=optuna.pruners.MedianPruner()
    )
    # Each trial trains in a process of its own, so Optuna's threads fill the cores. A fault fails just its trial.
    study.optimize(lambda trial: objective(trial, environment, steps, out), trials, n_jobs=jobs, catch=surefoot.Fault)
    return study


def main() -> None:
    parser = argparse.ArgumentParser(description="Search PPO's settings with Optuna.")
    parser.add_argument("environment", nargs="?", default="pendulum")
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--steps", type=float, default=100_000)
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="trials at once")
    given = parser.parse_args()
    os.makedirs("runs", exist_ok=True)
    out = Path(tempfile.mkdtemp(prefix="optuna-", dir="runs"))
    best = search(given.environment, given.trials, int(given.steps), out, given.jobs).best_trial
    print(f"The best scored {best.value:.4g}, with {best.params}. It is in {best.user_attrs['run']}")


if __name__ == "__main__":
    main()
