"""Trains a world through the package, with nothing installed but what the package asks for."""

import numpy as np
import surefoot


class Discrete:
    def __init__(self, n):
        self.n = n


class Lamps:
    """Name the one of three lamps that is lit, five times. Chance scores 5/3."""

    observation_space = action_space = Discrete(3)

    def reset(self, seed=None, options=None):
        self.rng, self.t = np.random.default_rng(seed), 0
        return self.look(), {}

    def look(self):
        self.lit = int(self.rng.integers(3))
        return self.lit

    def step(self, action):
        reward, self.t = float(action == self.lit), self.t + 1
        return self.look(), reward, self.t == 5, False, {}


if __name__ == "__main__":
    run = surefoot.train(Lamps, steps=4000, workers=1, threads=1, learning_rate=0.01, ppo={"batch": 400})
    policy = surefoot.load(run)
    assert [policy.act(lamp) for lamp in range(3)] == [0, 1, 2]
    print("it has learnt")
