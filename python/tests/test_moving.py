"""Runs and projects are moved, copied and passed on."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import surefoot
from worlds import TINY, Pays

# The return has a digit for each thing of the project's that the world finds.
SCRIPT = f"""
import os, sys
from pathlib import Path
sys.path.append({str(Path(__file__).parent)!r})
import surefoot, worlds, rules

LEVEL = Path(__file__).parent / "level.txt"

class Mine(worlds.Pays):
    def pay(self, action):
        beside = Path(os.path.dirname(__file__), "beside.txt")
        return 100 * rules.DIGIT + 10 * int(LEVEL.read_text()) + int(beside.read_text()) + self.prize[0]

surefoot.train(Mine, env={{"prize": (0,)}}, out="runs/mine", **worlds.TINY)
surefoot.train("games/named.py:World", env={{"prize": (0,)}}, out="runs/named", **worlds.TINY)
"""


def set_digits(project, digit):
    (project / "games").mkdir(parents=True, exist_ok=True)
    named = f"import worlds\nWorld = lambda prize: worlds.Pays({111 * digit})"
    for name, text in {
        "rules.py": f"DIGIT = {digit}",
        "level.txt": digit,
        "beside.txt": digit,
        "games/named.py": named,
    }.items():
        (project / name).write_text(str(text))


def scores(runs):
    return [surefoot.evaluate(runs / name, episodes=1).mean_return for name in ("mine", "named")]


def test_a_copied_or_moved_project_uses_its_own_files(tmp_path):
    first, copy, moved = tmp_path / "first", tmp_path / "copy", tmp_path / "deeper" / "moved"
    set_digits(first, 1)
    (first / "script.py").write_text(SCRIPT)
    subprocess.run([sys.executable, "script.py"], cwd=first, check=True)
    stored = list(first.glob("runs/*/python/*"))
    assert len(stored) == 4
    assert not [file for file in stored if str(tmp_path).encode() in file.read_bytes()]

    shutil.copytree(first, copy)
    set_digits(copy, 2)
    assert scores(copy / "runs") == [222, 222]

    assert scores(Path(shutil.copytree(first / "runs", tmp_path / "archive" / "runs"))) == [111, 111]

    shutil.move(first, moved)
    assert surefoot.resume(moved / "runs" / "mine", steps=128).mean_return == 111


@pytest.mark.filterwarnings("ignore::surefoot.FindingWarning")
@pytest.mark.parametrize("is_removed", [False, True])
def test_a_run_whose_folder_goes_as_it_trains_keeps_its_objects(is_removed):
    def replace(progress):
        if progress.steps == 32:
            shutil.rmtree("run") if is_removed else Path("run").rename("renamed")
            surefoot.train(lambda: Pays(9), out="run", **TINY)

    options = {"env": {"prize": np.float32(2)}, "callback": replace, "callback_every": 32}
    result = surefoot.train(lambda prize: Pays(prize), out="run", **options, **{**TINY, "steps": 128})
    assert is_removed or result.run.name == "renamed"
    assert [surefoot.evaluate(run, episodes=1).mean_return for run in (result, "run")] == [2, 9]


class Marks:
    """It leaves a file when it is unpickled."""

    def __reduce__(self):
        return open, (str(Path("unpickled").absolute()), "w")


def test_load_and_another_environment_unpickle_nothing_of_the_run():
    run = surefoot.train(Pays, env={"prize": np.float32(2)}, **TINY)
    (run.run / "python" / "surefoot_objects.pickle").write_bytes(pickle.dumps(Marks()))
    mark = Path("unpickled")
    surefoot.load(run).act([0, 0])
    for other in {"environment": Pays}, {"env": Pays}, {"environment": "py:worlds:Pays"}:
        with pytest.raises(surefoot.Error, match=r"env\.prize"):
            surefoot.evaluate(run, **other)
    assert surefoot.evaluate(run, environment=Pays, env={"prize": 3}, episodes=1).mean_return == 3
    assert not mark.exists()
    with pytest.raises(surefoot.Error):
        surefoot.evaluate(run)
    assert mark.exists()


def test_none_reaches_a_world_with_no_pickle():
    Path("game.py").write_text("import worlds\nWorld = lambda x: worlds.Pays(len(repr(x)))")
    run = surefoot.train("game.py:World", env={"x": None}, **TINY)
    assert (run.mean_return, (run.run / "python").exists()) == (4, False)
    for x in "None", ['a "', None, {"b": None}]:
        assert surefoot.evaluate(run, env={"x": x}, episodes=1).mean_return == len(repr(x))
