"""Stable-Baselines3's PPO with its defaults: curve_peer.py TASK SEED SECONDS prints its returns against the clock."""

from __future__ import annotations

import json
import statistics
import sys
import time

import torch
from stable_baselines3 import PPO


def curve(task: str, seed: int, seconds: float) -> list[tuple[float, float]]:
    torch.set_num_threads(1)  # its fastest, with networks this small
    model, points = PPO("MlpPolicy", task, device="cpu", seed=seed), []
    began = time.perf_counter()
    while time.perf_counter() - began < seconds:
        model.learn(model.n_steps, reset_num_timesteps=False)
        points.append((time.perf_counter() - began, statistics.fmean(e["r"] for e in model.ep_info_buffer)))
    return points[:-1]


if __name__ == "__main__":
    print(json.dumps(curve(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))))
