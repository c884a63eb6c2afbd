"""Ray Tune searches the batch size, and ASHA stops the weak trials: python tune_search.py [STORAGE [STEPS]]

It joins a Ray cluster that is running. Every node needs the surefoot package, and must see the STORAGE folder.
"""

from __future__ import annotations

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import ray
import surefoot
from ray import tune
from ray.tune.schedulers import ASHAScheduler

REPORTS = 8


def trainable(config: dict[str, Any]) -> None:
    def report(progress: surefoot.Progress) -> None:
        # The run has just saved, and waits. Every batch size has the same milestones, so ASHA compares fairly.
        score = surefoot.evaluate(run, episodes=20).mean_return
        tune.report({"milestone": progress.milestone, "score": score}, checkpoint=tune.Checkpoint.from_directory(run))

    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch, "run")
        following = {"callback": report, "callback_every": config["steps"] // REPORTS, "progress": False}
        checkpoint = tune.get_checkpoint()
        if checkpoint:
            with checkpoint.as_directory() as saved:
                shutil.copytree(saved, run)
            surefoot.resume(run, **following)
        else:
            settings = {"steps": config["steps"], "ppo.batch": config["batch"], "threads": 1}
            surefoot.train("traffic", out=run, settings=settings, **following)


def main(storage: str = "runs/tune", total: str = "800000") -> None:
    ray.init("auto")
    steps = int(float(total))
    results = tune.Tuner(
        tune.with_resources(trainable, {"cpu": 1}),
        param_space={"steps": steps, "batch": tune.grid_search([1000, 2000, 4000, 16000])},
        tune_config=tune.TuneConfig(
            metric="score",
            mode="max",
            scheduler=ASHAScheduler(time_attr="milestone", max_t=steps, grace_period=steps // 4, reduction_factor=2),
        ),
        run_config=tune.RunConfig(
            storage_path=str(Path(storage).absolute()),
            failure_config=tune.FailureConfig(max_failures=2),
            checkpoint_config=tune.CheckpointConfig(num_to_keep=2),
        ),
    ).fit()
    best = results.get_best_result()
    print(f"The best batch is {best.config['batch']}, which scores {best.metrics['score']:.1f}.")
    print(f"Its run is {best.checkpoint.path}")


if __name__ == "__main__":
    main(*sys.argv[1:])
