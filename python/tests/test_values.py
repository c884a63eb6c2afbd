"""Values and probabilities, against worlds whose true ones are known and against the policy's own draws."""

from pathlib import Path

import numpy as np
import pytest
import surefoot
from gymnasium import spaces
from worlds import TINY, Harbour, Pays

FIXTURE = Path(__file__).parents[2] / "policy" / "testdata" / "version1.safetensors"
LONGER = {**TINY, "steps": 2000, "learning_rate": 0.01, "net": {"hidden": [16]}}


class Corridor:
    """Three steps. The last pays `prize` times one more than the action, and each pays `wage`."""

    observation_space = spaces.Discrete(4)
    action_space = spaces.Discrete(3)

    def __init__(self, prize, wage=0):
        self.prize, self.wage = prize, wage

    def reset(self, *, seed=None, options=None):
        self.at = 0
        return 0, {}

    def action_masks(self):
        return [1, 1, 0]

    def step(self, action):
        self.at += 1
        return self.at, self.wage + (self.at == 3) * self.prize * (1 + action), self.at == 3, False, {}


def test_ppos_values_are_in_the_worlds_units():
    policy = surefoot.load(surefoot.train(Corridor, env={"prize": 500}, gamma=0.5, **LONGER))
    assert policy.value([0, 1, 2]) == pytest.approx([250, 500, 1000], rel=0.05)
    assert isinstance(policy.value(0), float)
    with pytest.raises(ValueError, match="only DQN"):
        policy.q_values(0)


def test_a_constant_that_ppo_took_from_the_rewards_is_in_its_values():
    policy = surefoot.load(surefoot.train(Corridor, env={"prize": 1, "wage": 100}, gamma=0.5, **LONGER))
    assert policy.value([0, 1, 2], age=[0, 1, 2]) == pytest.approx([175.5, 151, 102], abs=0.2)
    with pytest.raises(ValueError, match="give age=N"):
        policy.value(0)


@pytest.mark.parametrize("duelling", [False, True])
def test_dqns_q_values(duelling):
    dqn = {"duelling": duelling, "burn_in": 64, "n_step": 1, "learn_every": 2, "sync_every": 50, "batch": 32}
    policy = surefoot.load(surefoot.train(Corridor, env={"prize": 500}, algo="dqn", gamma=0.5, dqn=dqn, **LONGER))
    want = np.array([[250, 250, -np.inf], [500, 500, -np.inf], [500, 1000, -np.inf]])
    assert policy.q_values([0, 1, 2], [1, 1, 0]) == pytest.approx(want, rel=0.05)
    assert policy.value(2, [1, 1, 0]) == pytest.approx(1000, rel=0.05)
    assert policy.value(2, [1, 1, 0], action=0) == pytest.approx(500, rel=0.05)


SAC = {"algo": "sac", "sac": {"burn_in": 32, "batch": 32}}


def test_sacs_values_and_densities():
    class Dial(Pays):
        action_space = spaces.Box(0, 4, (1,))

        def pay(self, action):
            return 50 - 10 * abs(float(action[0]) - 2.5)

    policy, obs = surefoot.load(surefoot.train(Dial, **SAC, **LONGER), seed=1), np.zeros((20_000, 2))
    assert policy.value(obs[:3], action=[[1.5], [2], [3]]) == pytest.approx([40, 45, 45], abs=1.5)
    assert policy.value(obs[0]) == pytest.approx(50, abs=3)
    grid = np.linspace(0, 4, len(obs))
    chances = np.exp(policy.log_prob(obs, grid)) * grid[1]
    assert chances[grid < 2.6].sum() == pytest.approx((policy.act(obs, noise=1) < 2.6).mean(), abs=0.015)


@pytest.mark.parametrize("settings", [SAC, {"settings": {"net.memory": 4}}])
def test_a_critic_reads_sets_and_moves_no_memory(settings):
    policy = surefoot.load(surefoot.train(Harbour, python={"set_limit": 3}, **settings, **TINY))
    obs, memory = Harbour().reset()[0], policy.new_memory()
    assert policy.value(obs, memory=memory) != policy.value({**obs, "ships": ()}, memory=memory)
    assert not memory.any()


@pytest.mark.parametrize("noise", [0.05, 0.1])
def test_log_probabilities_are_those_of_the_draws(noise):
    policy, rows = surefoot.load(FIXTURE, seed=1), 20_000
    obs, options = (np.zeros((rows, 2)), np.zeros(rows)), {"mask": [1, 0, 1], "group": "linear", "noise": noise}
    choices, reals = policy.act(obs, **options)
    chances = policy.probabilities(obs, **options)[0]
    assert chances == pytest.approx(np.bincount(choices, minlength=3) / rows, abs=0.015)
    standard = ((reals - reals.mean()) / reals.std()).ravel()
    want = np.log(chances[choices]) - standard**2 / 2 - np.log(reals.std() * np.sqrt(2 * np.pi))
    assert np.abs(policy.log_prob(obs, (choices, reals), **options) - want).mean() < 0.03


def test_dqns_probabilities_follow_its_chance_of_a_random_action():
    policy, obs, mask = surefoot.load(FIXTURE), np.zeros((2, 3)), np.arange(40) < 4
    best = policy.act(obs, mask, group="player")
    assert policy.log_prob(obs, best, mask, group="player") == 0
    assert policy.log_prob(obs, best, mask, group="player", noise=0.4) == pytest.approx(np.log(0.7))
    assert policy.log_prob(obs, 5, mask, group="player", noise=0.4) == -np.inf
    with pytest.raises(ValueError, match="outside its space"):
        policy.log_prob(obs, 40, mask, group="player")
    with pytest.raises(ValueError, match="has no critic"):
        policy.q_values(obs, group="player")
