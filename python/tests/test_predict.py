"""`predict`, called as Stable-Baselines3's evaluate_policy calls it."""

import numpy as np
import pytest
import surefoot
from test_shipped import CASES, COURIER, EVERY_MOVE, seen
from worlds import TINY, Mixed


@pytest.mark.parametrize("hands_state_back", [True, False])
def test_each_copy_has_a_memory_that_its_episodes_reset(hands_state_back):
    policy = surefoot.load(surefoot.train("pendulum", settings={"net.memory": 4}, learning_rate=0.05, **TINY))
    rng, state, memories = np.random.default_rng(0), None, policy.new_memory(3)
    for starts in [1, 1, 1], [0, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 0]:
        obs, starts = rng.normal(size=(3, 3)), np.array(starts, bool)
        actions, state = policy.predict(obs, state if hands_state_back else None, starts, deterministic=True)
        memories[starts] = 0
        assert (actions == policy.act(obs, memory=memories)).all()
        assert (state[0] == memories).all()
    action, state = policy.predict(obs[0])
    assert action == pytest.approx(policy.act(obs[0], memory=policy.new_memory()))
    assert policy.predict(obs[0], state)[0] != action


def test_a_vector_gets_an_action_at_each_place():
    policy, obs = surefoot.load(surefoot.train(Mixed, **TINY)), Mixed().reset()[0]
    actions, state = policy.predict([obs, obs, obs], deterministic=False)
    assert (len(actions), state) == (3, None)
    assert all(map(Mixed.action_space.contains, actions))


def test_masks_and_noise():
    policy, obs = surefoot.load(COURIER), [seen(CASES[0])] * 200
    assert set(policy.predict(obs, action_masks=np.tile([True, False, True, False], (200, 1)))[0]) == {0, 2}
    with pytest.warns(UserWarning, match="deterministic=False"):
        assert len(set(policy.predict(obs, deterministic=True, action_masks=EVERY_MOVE)[0])) == 1
    assert policy.predict(obs[0], action_masks=[0, 1, 0, 0])[0].item() == 1
