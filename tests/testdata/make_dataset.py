"""Writes a Minari dataset of a rule that balances CartPole, under MINARI_DATASETS_PATH."""

import gymnasium as gym
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer

world, episodes = gym.make("CartPole-v1", sutton_barto_reward=False), []
for seed in range(20):
    seen, actions = [world.reset(seed=seed)[0]], []
    for _ in range(100):
        actions.append(int(seen[-1] @ [0.1, 0.5, 10, 2] > 0))
        seen.append(world.step(actions[-1])[0])
    never, last = [False] * 100, [False] * 99 + [True]
    episodes.append(
        EpisodeBuffer(
            id=seed,
            observations=np.array(seen),
            actions=np.array(actions),
            rewards=[1.0] * 100,
            terminations=never,
            truncations=last,
        )
    )
minari.create_dataset_from_buffers("pole/rule-v0", episodes, env=world)
