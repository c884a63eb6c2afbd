"""Stable-Baselines3's side of the benchmark: peer.py TASK STEPS_OR_SEED THREADS prints one figure."""

from __future__ import annotations

import sys
import time
from typing import Any

BEGAN = time.perf_counter()  # before the imports, which a user waits for too

import gymnasium  # noqa: E402
import numpy as np  # noqa: E402
import torch  # noqa: E402
from stable_baselines3 import DQN, PPO, SAC  # noqa: E402
from stable_baselines3.common.callbacks import BaseCallback  # noqa: E402
from stable_baselines3.common.env_util import make_vec_env  # noqa: E402
from stable_baselines3.common.evaluation import evaluate_policy  # noqa: E402


def ppo(width: int) -> Any:
    worlds = make_vec_env("CartPole-v1", 64, seed=1)
    networks = {"net_arch": [width, width]}
    return PPO(
        "MlpPolicy", worlds, n_steps=128, batch_size=2048, n_epochs=4, policy_kwargs=networks, device="cpu", seed=1
    )


class Static(gymnasium.Env[Any, Any]):
    """The twin of the world in trainer/main.go."""

    observation_space = gymnasium.spaces.Box(0, 255, (4, 84, 84), np.uint8)
    action_space = gymnasium.spaces.Discrete(6)
    noise = np.random.default_rng(0).integers(256, size=1 << 16, dtype=np.uint8)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        self.steps = 0
        return self.picture(), {}

    def step(self, action: Any) -> Any:
        self.steps += 1
        return self.picture(), self.np_random.random(), self.steps == 500, False, {}

    def picture(self) -> Any:
        first = self.np_random.integers(1 << 15)
        return self.noise[first : first + 4 * 84 * 84].reshape(4, 84, 84)


def cnn() -> Any:
    settings = {"n_steps": 128, "batch_size": 256, "n_epochs": 4, "learning_rate": 2.5e-4}
    return PPO("CnnPolicy", make_vec_env(Static, 8, seed=1), device="cpu", seed=1, **settings)


def dqn() -> Any:
    settings = {"batch_size": 128, "train_freq": 4, "learning_starts": 128, "target_update_interval": 500}
    return DQN("MlpPolicy", "CartPole-v1", policy_kwargs={"net_arch": [256, 256]}, device="cpu", seed=1, **settings)


def sac() -> Any:
    return SAC("MlpPolicy", "Pendulum-v1", learning_starts=256, device="cpu", seed=1)


def recurrent() -> Any:
    """As in Surefoot, one memory feeds both networks."""
    from sb3_contrib import RecurrentPPO

    worlds = make_vec_env("CartPole-v1", 64, seed=1)
    networks = {"net_arch": [64, 64], "lstm_hidden_size": 64, "shared_lstm": True, "enable_critic_lstm": False}
    settings = {"n_steps": 128, "batch_size": 2048, "n_epochs": 4, "policy_kwargs": networks}
    return RecurrentPPO("MlpLstmPolicy", worlds, device="cpu", seed=1, **settings)


def steps_per_second(model: Any, steps: int) -> float:
    """The rate of training alone, after a warm-up."""
    model.learn(max(steps // 8, 300))
    before, began = model.num_timesteps, time.perf_counter()
    model.learn(steps, reset_num_timesteps=False)
    return float(model.num_timesteps - before) / (time.perf_counter() - began)


class StopAt475(BaseCallback):  # type: ignore[misc]
    """Scores the policy every 1,024 steps. The time that takes is not charged."""

    def __init__(self) -> None:
        super().__init__()
        self.worlds, self.scoring, self.reached = make_vec_env("CartPole-v1", 20, seed=99), 0.0, False

    def _on_step(self) -> bool:
        if self.num_timesteps % 1024 == 0:
            began = time.perf_counter()
            self.reached = evaluate_policy(self.model, self.worlds, 20)[0] >= 475
            self.scoring += time.perf_counter() - began
        return not self.reached


def first_agent(seed: int) -> float:
    """Seconds from the start of this process to a return of 475, with the zoo's settings."""
    model = PPO(
        "MlpPolicy",
        make_vec_env("CartPole-v1", 8, seed=seed),
        learning_rate=lambda left: 1e-3 * left,
        clip_range=lambda left: 0.2 * left,
        n_steps=32,
        batch_size=256,
        n_epochs=20,
        gamma=0.98,
        gae_lambda=0.8,
        device="cpu",
        seed=seed,
    )
    stop = StopAt475()
    model.learn(100_000, callback=stop)
    return time.perf_counter() - BEGAN - stop.scoring


if __name__ == "__main__":
    task, number, threads = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    torch.set_num_threads(threads)
    models = {
        "ppo-small": lambda: ppo(64),
        "ppo-wide": lambda: ppo(256),
        "dqn": dqn,
        "sac": sac,
        "gru": recurrent,
        "cnn": cnn,
    }
    print(first_agent(number) if task == "first-agent" else steps_per_second(models[task](), number))
