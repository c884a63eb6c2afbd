"""Writes Minari datasets that were made with arguments, wrappers, text and a mask that is only advice."""

import json
import os
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import wrapped
from minari.data_collector import EpisodeBuffer


def stacked(values):
    if isinstance(values[0], dict):
        return {key: stacked([value[key] for value in values]) for key in values[0]}
    return values if isinstance(values[0], str) else np.array(values)


def record(name, world, act):
    episodes = []
    for seed in range(30):
        (obs, info), rows = world.reset(seed=seed), []
        seen, masks = [obs], [info.get("action_mask")]
        while not rows or not any(rows[-1][2:]):
            action = act(seen[-1])
            obs, *row, info = world.step(action)
            rows.append([action, *row])
            seen.append(obs)
            masks.append(info.get("action_mask"))
        columns = dict(zip(("actions", "rewards", "terminations", "truncations"), map(np.array, zip(*rows))))
        infos = {"action_mask": np.array(masks)} if "action_mask" in info else None
        episodes.append(EpisodeBuffer(id=seed, observations=stacked(seen), infos=infos, **columns))
    minari.create_dataset_from_buffers(f"odd/{name}-v0", episodes, env=world)
    return Path(os.environ["MINARI_DATASETS_PATH"], "odd", name + "-v0", "data", "metadata.json")


def forge(file, drop=(), **changes):
    metadata = {key: value for key, value in json.loads(file.read_text()).items() if key not in drop}
    file.write_text(json.dumps({**metadata, "env_spec": json.dumps({**json.loads(metadata["env_spec"]), **changes})}))


def lake():
    return gym.make("FrozenLake-v1", desc=["SFFG"], map_name=None, is_slippery=False, max_episode_steps=7)


record("lake", gym.wrappers.ClipReward(gym.wrappers.FlattenObservation(lake()), 0.25, 0.5), lambda obs: 2)
record("taxi", gym.make("Taxi-v4", max_episode_steps=7), lambda obs: 5)
gym.register("Told-v0", entry_point="wrapped:Told", disable_env_checker=True)
record("told", gym.make("Told-v0"), lambda obs: wrapped.Told.orders.index(obs["order"]))
record("normalised", gym.wrappers.NormalizeObservation(gym.make("CartPole-v1")), lambda obs: 0)

toll = {"name": "toll", "entry_point": "marks_its_import:toll", "kwargs": {"amount": 1}}
forge(record("foreign", lake(), lambda obs: 2), additional_wrappers=[toll])
forge(record("forged", lake(), lambda obs: 2), id="marks_its_import:FrozenLake-v1", entry_point="marks_its_import:X")
forge(record("spaceless", lake(), lambda obs: 2), drop=["action_space"], entry_point="marks_its_import:X")
