"""Writes a Minari dataset of good play in pictured.Beside, under MINARI_DATASETS_PATH."""

import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from pictured import Beside, knows

world, episodes = Beside(), []
for seed in range(20):
    seen, actions = [world.reset(seed=seed)[0]], []
    for _ in range(4):
        actions.append(knows(seen[-1], None))
        seen.append(world.step(actions[-1])[0])
    episodes.append(
        EpisodeBuffer(
            id=seed,
            observations={key: np.array([obs[key] for obs in seen]) for key in seen[0]},
            actions=np.array(actions),
            rewards=[1.0] * 4,
            terminations=[False, False, False, True],
            truncations=[False] * 4,
        )
    )
minari.create_dataset_from_buffers(
    "lamp/rule-v0", episodes, observation_space=world.observation_space, action_space=world.action_space
)
