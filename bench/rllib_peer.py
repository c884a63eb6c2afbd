"""RLlib's side of the cluster's benchmark: rllib_peer.py UPDATES prints its steps a second on ppo-small.

It joins the cluster that bench/cluster has started.
"""

from __future__ import annotations

import contextlib
import sys
import time

import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

BATCH = 8192


def steps_per_second(updates: int) -> float:
    """The rate of training alone, after a warm-up."""
    ray.init("auto", log_to_driver=False)
    networks = DefaultModelConfig(fcnet_hiddens=[64, 64], fcnet_activation="tanh", vf_share_layers=False)
    algorithm = (
        PPOConfig()
        .environment("CartPole-v1")
        .env_runners(num_env_runners=2, num_envs_per_env_runner=32)
        .training(train_batch_size_per_learner=BATCH, minibatch_size=2048, num_epochs=4, lr=3e-4, use_kl_loss=False)
        .rl_module(model_config=networks)
        .build_algo()
    )
    before, began = algorithm.train()["num_env_steps_sampled_lifetime"], time.perf_counter()
    for _ in range(updates):
        after = algorithm.train()["num_env_steps_sampled_lifetime"]
    rate = float(after - before) / (time.perf_counter() - began)
    algorithm.stop()
    return rate


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        measured = steps_per_second(int(sys.argv[1]))
    print(measured)
