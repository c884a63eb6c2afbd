"""However Python stops, the run is saved and the trainer ends."""

import _thread
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import surefoot

ENDLESS = {"steps": 10**12, "threads": 1, "out": "run", "ppo": {"batch": 64}, "checkpoint": {"every": "1h"}}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_begun():
    return Path("run/metrics.jsonl").exists()


def saved_steps():
    return max((int(path.stem[5:]) for path in Path("run/checkpoints").glob("step-*")), default=0)


def test_an_interrupt_that_only_python_gets_saves_the_run():
    def interrupt_as_a_notebook_does():
        wait_for(has_begun)
        time.sleep(0.5)
        _thread.interrupt_main()

    threading.Thread(target=interrupt_as_a_notebook_does, daemon=True).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        surefoot.train("cartpole", **ENDLESS)
    assert isinstance(caught.value, surefoot.Interrupted)
    assert caught.value.result.status == "interrupted"
    assert caught.value.result.steps == saved_steps() > 0


def test_the_trainer_saves_and_ends_when_python_is_killed():
    def run_is_free():
        try:
            return surefoot.resume("run", steps=saved_steps(), progress=False).status == "finished"
        except surefoot.Refusal:  # the trainer still holds it
            return False

    with subprocess.Popen(
        [sys.executable, "-c", f"import surefoot; surefoot.train('cartpole', **{ENDLESS})"]
    ) as python:
        try:
            wait_for(has_begun)
            time.sleep(0.5)
        finally:
            python.kill()
    wait_for(saved_steps)
    wait_for(run_is_free)
