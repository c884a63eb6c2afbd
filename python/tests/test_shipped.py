"""A loaded policy follows what its file records: its noise, its need of a mask, its clamps and its texts."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import surefoot
from gymnasium import spaces
from worlds import TINY, Mixed, Pays, play

COURIER = Path(__file__).parents[2] / "policy" / "testdata" / "version2.safetensors"
CASES = json.loads(COURIER.with_suffix(".json").read_text(encoding="utf-8"))
EVERY_MOVE = [1, 1, 1, 1]


def seen(case):
    *stock, door, count, first, second = case["obs"]
    return {"mission": case["text"], "stock": stock, "door": door, "boxes": [first, second][:count]}


def test_version_2_agrees_with_go_one_by_one_and_as_a_list():
    policy, want = surefoot.load(COURIER), [case["action"][0] for case in CASES]
    assert [policy.act(seen(case), case["mask"], noise=0) for case in CASES] == want
    assert policy.act([{**seen(case), "action_mask": case["mask"]} for case in CASES], noise=0).tolist() == want
    rows = [[*surefoot.encode_text(case["text"]), *case["obs"]] for case in CASES]
    assert policy.act(np.array(rows), [case["mask"] for case in CASES], noise=0).tolist() == want


def test_it_draws_unasked_and_no_two_alike():
    def draws(**options):
        return surefoot.load(COURIER).act([seen(CASES[0])] * 200, EVERY_MOVE, **options).tolist()

    assert surefoot.load(COURIER).noise() == 1
    assert len(set(draws())) > 1
    assert draws() != draws()
    assert len(set(draws(noise=0))) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [({"door": 2}, "door is 2"), ({"stock": [-1, 0]}, r"stock\[0\] is -1"), ({"mission": None}, "not a text")],
)
def test_only_what_training_took_is_taken(change, message):
    with pytest.raises(ValueError, match=message):
        surefoot.load(COURIER).act({**seen(CASES[0]), **change}, EVERY_MOVE)


class Cab(Pays):
    """As in Taxi, the mask is in the info. The forbidden action would pay most."""

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed)[0], {"action_mask": np.array([1, 1, 0], np.int8)}

    def pay(self, action):
        return float(action)


def test_a_mask_that_training_had_is_needed_and_the_cures_work():
    run = surefoot.train(Cab, **TINY)
    policy, (obs, info) = surefoot.load(run), Cab().reset(seed=1)
    assert policy.needs_mask()
    assert run.groups["default"].masked
    for refuses in policy.act, policy.predict, policy.probabilities:
        with pytest.raises(ValueError, match=r'(?s)mask=info\["action_mask"\].*python=\{"mask": "none"\}'):
            refuses(obs)
    assert policy.act(obs, mask=info["action_mask"]) in (0, 1)
    free = surefoot.train(Cab, python={"mask": "none"}, learning_rate=0.05, **{**TINY, "steps": 640})
    assert surefoot.load(free).act(obs) == 2


def test_a_mask_in_the_observation_is_not_obeyed_if_training_did_not_obey_it():
    run = surefoot.train(Mixed, python={"mask": "none"}, learning_rate=0.03, **TINY)
    assert play(Mixed(), surefoot.load(run)) == pytest.approx(surefoot.evaluate(run, episodes=1).mean_return, abs=1e-3)


def test_a_policy_knows_the_time_between_its_decisions():
    assert surefoot.load(surefoot.train("flight", steps=200, ppo={"batch": 200})).interval() > 0
    assert surefoot.load(surefoot.train("cartpole", steps=200)).interval() == 0


def test_the_file_alone_folds_categories():
    run = surefoot.train(Mixed, python={"categories": 4}, learning_rate=0.03, **TINY)
    alone = surefoot.load(shutil.copy(run.run / "policy.safetensors", "alone.safetensors"))
    assert play(Mixed(), alone) == pytest.approx(surefoot.evaluate(run, episodes=1).mean_return, abs=1e-3)


ORDERS = ["go left", "左へ", "öffne 🚪"]


@pytest.mark.parametrize("in_dict", [False, True])
def test_it_takes_the_texts_that_it_was_trained_on(in_dict):
    class Obeys(Pays):
        observation_space = spaces.Dict(order=spaces.Text(9)) if in_dict else spaces.Text(9)

        def reset(self, *, seed=None, options=None):
            self.order = seed % 3
            self.obs = {"order": ORDERS[self.order]} if in_dict else ORDERS[self.order]
            return self.obs, {}

        def pay(self, action):
            return float(action == self.order)

    policy = surefoot.load(surefoot.train(Obeys, learning_rate=0.03, **{**TINY, "steps": 640}))
    assert [policy.act(Obeys().reset(seed=i)[0]) for i in range(3)] == [0, 1, 2]
    for batch in tuple(ORDERS), np.array(ORDERS):
        assert policy.act({"order": batch} if in_dict else batch).tolist() == [0, 1, 2]


def test_agents_that_came_as_tuples():
    class Pair:
        observation_space = spaces.Tuple([spaces.Box(0, 2, (1,))] * 2)
        action_space = spaces.Tuple([spaces.Discrete(3)] * 2)

        def reset(self, *, seed=None, options=None):
            return (np.zeros(1), np.full(1, 2.0)), {}

        def step(self, actions):
            return self.reset()[0], [float(actions[0] == 0), float(actions[1] == 2)], True, False, {}

    policy = surefoot.load(surefoot.train(Pair, learning_rate=0.03, **{**TINY, "steps": 640}))
    obs, _ = Pair().reset()
    assert [policy.act(own) for own in obs] == policy.act(obs).tolist() == [0, 2]


class Corridor(Pays):
    """Its cells look alike, and the second has its actions swapped. No fixed action reaches the end."""

    observation_space = spaces.Discrete(2)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.at = self.steps = 0
        return 0, {}

    def step(self, action):
        self.at, self.steps = max(0, self.at + (1 if bool(action) != (self.at == 1) else -1)), self.steps + 1
        return 0, -1.0, self.at == 3, self.steps == 100, {}


def test_a_policy_that_must_draw_is_scored_and_loaded_so():
    run = surefoot.train(Corridor, **{**TINY, "steps": 20_000, "worlds": 8, "ppo": {"batch": 1024}})
    assert run.shipped.draws
    assert surefoot.evaluate(run, episodes=30).mean_return > -25
    assert surefoot.evaluate(run, episodes=2, noise=0).mean_return == -100
    policy = surefoot.load(run, seed=1)
    assert np.mean([play(Corridor(), policy) for _ in range(30)]) > -25
