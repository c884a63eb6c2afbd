"""Acting with NumPy agrees with Go."""

import json
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
import surefoot
from gymnasium import spaces
from worlds import TINY, Duel, Harbour, Mixed, Pays, play

FIXTURE = Path(__file__).parents[2] / "policy" / "testdata" / "version1.safetensors"
CASES = json.loads(FIXTURE.with_suffix(".json").read_text())
PILOT = {"speed": [1, 2, 3], "radar": (np.eye(2), [0.5, 0.5]), "mode": -1}


@pytest.fixture
def policy():
    return surefoot.load(FIXTURE, seed=1)


def leaves(action):
    if isinstance(action, (dict, tuple)):
        return [leaf for part in (action.values() if isinstance(action, dict) else action) for leaf in leaves(part)]
    return [action]


@pytest.mark.parametrize("group", ["pilot", "player", "linear"])
def test_it_agrees_with_go_one_by_one_and_in_a_batch(policy, group):
    cases = [case for case in CASES if case["group"] == group]
    for case in cases:
        action = policy.act(np.array(case["obs"]), case["mask"], group=group)
        assert np.hstack(leaves(action)) == pytest.approx(case["action"], abs=1e-3)
    masked = [case for case in cases if case["mask"]]
    obs = np.array([case["obs"] for case in masked])
    batch = policy.act(obs.reshape(-1, 2, 3) if group == "player" else obs, [c["mask"] for c in masked], group=group)
    assert np.column_stack(leaves(batch)) == pytest.approx(np.array([case["action"] for case in masked]), abs=1e-3)


@pytest.mark.parametrize("categories", [0, 4])
def test_it_plays_a_python_world_as_the_trainer_does(categories):
    run = surefoot.train(Mixed, python={"categories": categories}, learning_rate=0.03, **TINY)
    assert play(Mixed(), surefoot.load(run)) == pytest.approx(surefoot.evaluate(run, episodes=1).mean_return, abs=1e-3)


@pytest.mark.parametrize(
    "settings",
    [
        {"net.memory": 5},
        {"algo": "sac", "sac.burn_in": 16, "sac.batch": 16},
        {"net.layer_norm": True},
    ],
)
def test_it_plays_with_sets_memory_and_sac_as_the_trainer_does(settings):
    run = surefoot.train(Harbour, settings=settings, python={"set_limit": 3}, learning_rate=0.02, **TINY)
    policy, obs = surefoot.load(run), Harbour().reset()[0]
    assert play(Harbour(), policy) == pytest.approx(surefoot.evaluate(run, episodes=1).mean_return, abs=1e-3)
    memory = policy.new_memory()
    with pytest.raises(ValueError, match=r"depths\.count is 4, but the set has room for 3"):
        policy.act({**obs, "depths": np.ones((4, 1))}, memory=memory)
    with pytest.raises(ValueError, match=r"ships\[0\]\.flag is 3, which is none"):
        policy.act({**obs, "ships": [{"flag": 3, "at": [0, 0]}]}, memory=memory)
    assert not memory.any()
    assert Harbour.action_space.contains(policy.act(obs, memory=memory, noise=100))


def test_a_batch_has_a_memory_for_each_agent():
    policy = surefoot.load(
        surefoot.train("flight", env={"obstacles": 9, "agents": 2}, settings={"net.memory": 4}, **TINY)
    )
    rows, together = np.random.default_rng(0).normal(size=(3, 46)), policy.new_memory(3)
    rows[:, 13] = 0, 8, 2
    actions = policy.act(rows, memory=together)
    for i, row in enumerate(rows):
        alone = policy.new_memory()
        assert policy.act(row, memory=alone)["turn"] == pytest.approx(actions["turn"][i], abs=1e-5)
        assert alone == pytest.approx(together[i], abs=1e-5)
    with pytest.raises(ValueError, match="get one from new_memory"):
        policy.act(rows)


def test_it_plays_as_dqn_does():
    class Counts(Pays):
        def reset(self, *, seed=None, options=None):
            self.rng, self.steps = np.random.default_rng(0), 0
            return np.zeros(2), {}

        def step(self, action):
            self.steps += 1
            return self.rng.uniform(-1, 1, 2), action * self.rng.normal(), self.steps == 20, False, {}

    run = surefoot.train(Counts, algo="dqn", dqn={"duelling": True, "burn_in": 16, "buffer": 100}, **TINY)
    assert play(Counts(), surefoot.load(run)) == pytest.approx(surefoot.evaluate(run, episodes=1).mean_return, abs=1e-3)


def test_a_lone_head_is_bare_unless_it_was_in_a_dict():
    class InDict(Pays):
        action_space = spaces.Dict(move=spaces.Discrete(3))

    assert surefoot.load(surefoot.train("cartpole", **TINY)).act(np.zeros(4), [0, 1]) == 1
    assert surefoot.load(surefoot.train(InDict, **TINY)).act(np.zeros(2), {"move": [0, 0, 1]}) == {"move": 2}


def test_a_mask_may_be_nested_as_the_action_is(policy):
    mask = {"gear": [0, 0, 0, 1], "weapons": ([1, 0], ([0, 1], [1, 0, 0]))}
    action = policy.act({**PILOT, "action_mask": mask}, group="pilot", noise=10)
    assert (action["gear"], *map(list, action["weapons"])) == (2, [1, 0], [1, 0])


def test_noise_draws_from_the_policy(policy):
    def draw(noise, policy=policy):
        return policy.act((np.zeros((20_000, 2)), np.zeros(20_000)), [1, 0, 1], group="linear", noise=noise)

    def log_odds(choices):
        return np.log((choices == 0).sum() / (choices == 2).sum())

    first = draw(1)[0]
    assert set(first) == {0, 2}
    assert (draw(1, surefoot.load(FIXTURE, seed=1))[0] == first).all()
    assert log_odds(draw(0.5)[0]) == pytest.approx(2 * log_odds(first), abs=0.15)
    assert draw(0.02)[1].std() == pytest.approx(2 * draw(0.01)[1].std(), rel=0.05)
    assert np.abs(draw(100)[1]).max() == 1


def test_noise_for_dqn_is_the_chance_of_a_random_legal_action(policy):
    obs, mask = np.zeros((20_000, 2, 3)), np.arange(40) < 4
    actions = policy.act(obs, mask, group="player", noise=0.4)
    assert set(actions) == {0, 1, 2, 3}
    assert (actions == policy.act(obs[0], mask, group="player")).mean() == pytest.approx(0.7, abs=0.02)


def test_agents_that_were_shown_their_ids():
    class Roles(Duel):
        def step(self, actions):
            pay = {"left": float(actions["left"] == 0), "right": float(actions["right"] == 2)}
            return {"left": 0, "right": 0}, pay, {"__all__": True}, {"__all__": False}, {}

        def reset(self, *, seed=None, options=None):
            return {"left": 0, "right": 0}, {}

    policy = surefoot.load(surefoot.train(Roles, agent_ids=2, learning_rate=0.03, **{**TINY, "steps": 1000}))
    assert [policy.act(0, agent_id=0), policy.act(0, agent_id=1)] == [0, 2]
    assert policy.act([0, 0], agent_id=["car_7", "car_10"]).tolist() == [2, 0]
    with pytest.raises(ValueError, match="needs agent_id"):
        policy.act(0)


@pytest.mark.parametrize(
    ("obs", "options", "message"),
    [
        ({**PILOT, "speed": [0, 0, np.nan]}, {}, r"speed\[2\] is nan"),
        ({**PILOT, "speed": [1e300, 0, 0]}, {}, r"speed\[0\] is inf"),
        ({**PILOT, "speed": [0, 0]}, {}, r"speed has shape \(2,\), not \(3,\)"),
        ({**PILOT, "speed": "fast"}, {}, "not numbers"),
        ({**PILOT, "mode": 2}, {}, "mode is 2, which is none of its categories"),
        ({"speed": [0, 0, 0]}, {}, r"has no radar\.0"),
        (None, {}, "must hold speed"),
        (PILOT, {"mask": np.arange(13) > 3}, "forbids every choice of gear"),
        (PILOT, {"mask": [1, 1]}, "each of 13 choices"),
        (PILOT, {"mask": {"gears": [1, 1, 1, 1]}}, "each of 13 choices"),
        (PILOT, {"mask": np.arange(13)}, "must be 1"),
        (PILOT, {"agent_id": 0}, "trained with the agent_ids setting"),
        (PILOT, {"noise": np.nan}, "from 0 to 100"),
        (PILOT, {"group": None}, "one of 'pilot', 'player', 'linear'"),
    ],
)
def test_bad_input_is_named(policy, obs, options, message):
    with pytest.raises(ValueError, match=message):
        policy.act(obs, **{"group": "pilot", **options})


def altered(old, new):
    """The fixture with a change, and a checksum that fits it."""
    raw = FIXTURE.read_bytes().replace(old, new)
    at = raw.index(b'"surefoot.crc32":"') + 18
    return raw[:at] + b"%08x" % zlib.crc32(raw[:at] + b"00000000" + raw[at + 8 :]) + raw[at + 8 :]


def test_no_damage_to_a_header_raises_anything_but_a_value_error():
    raw, rng, refused = FIXTURE.read_bytes(), np.random.default_rng(1), 0
    for at in rng.integers(8, int.from_bytes(raw[:8], "little") - 8, 400):
        piece = raw[at : at + 8]
        try:
            damaged = altered(piece, bytes([rng.choice(list(b'019-a"[]{},: '))]) + piece[1:])
        except ValueError:  # the checksum's own name was hit
            continue
        Path("policy.safetensors").write_bytes(damaged)
        try:
            surefoot.load(".")
        except ValueError:
            refused += 1
    assert 100 < refused < 400


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (b"", "damaged"),
        (FIXTURE.read_bytes()[:-1], "checksum"),
        (FIXTURE.read_bytes().replace(b"tanh", b"relu"), "checksum"),
        (altered(b'version":"1"', b'version":"9"'), "format version 9"),
        (altered(b'"policy"', b'"potato"'), "not a policy"),
        (altered(b"values", b"potato"), "newer Surefoot"),
    ],
    ids=["empty", "cut", "changed", "version", "kind", "network"],
)
def test_a_file_that_cannot_be_trusted_is_refused(raw, message):
    Path("policy.safetensors").write_bytes(raw)
    with pytest.raises(ValueError, match=message):
        surefoot.load(".")


def test_acting_imports_numpy_alone():
    script = f"""
import sys, numpy.random
before = set(sys.modules)
import surefoot
surefoot.load({str(FIXTURE)!r}).act([0, 0, 0], group="linear", noise=1)
new = {{name.partition(".")[0] for name in set(sys.modules) - before if "site-packages" in repr(sys.modules[name])}}
print(*new - {{"numpy", "surefoot"}})
"""
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""
