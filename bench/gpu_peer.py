"""PyTorch's side of the GPU benchmark: gpu_peer.py DEVICE WIDTH DEPTH ROWS EPOCHS REPEATS prints seconds a step.

A depth of 0 is the Nature network.
"""

from __future__ import annotations

import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

INPUTS, ACTIONS, MINIBATCHES = 128, 8, 4
SCREEN, FEATURES = (4, 84, 84), 512


def network(width: int, depth: int, outputs: int) -> Any:
    layers: list[Any] = []
    for below in [INPUTS] + [width] * (depth - 1):
        layers += [nn.Linear(below, width), nn.Tanh()]
    return nn.Sequential(*layers, nn.Linear(width, outputs))


def nature() -> Any:
    """The trunk of Mnih et al. (2015)."""
    layers: list[Any] = []
    for below, channels, size, stride in (SCREEN[0], 32, 8, 4), (32, 64, 4, 2), (64, 64, 3, 1):
        layers += [nn.Conv2d(below, channels, size, stride), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(64 * 7 * 7, FEATURES), nn.ReLU())


class Learner:
    """PPO on a batch that is already on the device. Nothing in a step waits for that."""

    def __init__(self, device: Any, width: int, depth: int, rows: int, capturable: bool) -> None:
        self.device, size = device, MINIBATCHES * rows
        if depth == 0:
            parts = nature(), nn.Linear(FEATURES, ACTIONS), nn.Linear(FEATURES, 1)
            self.obs = torch.randint(256, (size, *SCREEN), dtype=torch.uint8, device=device)
        else:
            parts = nn.Identity(), network(width, depth, ACTIONS), network(width, depth, 1)
            self.obs = torch.randn(size, INPUTS, device=device)
        self.trunk, self.actor, self.critic = (part.to(device) for part in parts)
        self.weights = [weight for part in parts for weight in part.parameters()]
        self.optimizer = torch.optim.Adam(self.weights, lr=1e-5, fused=True, capturable=capturable)
        self.action = torch.randint(ACTIONS, (size, 1), device=device)
        self.log_prob = torch.full((size,), -math.log(ACTIONS), device=device)
        self.advantage, self.target = torch.randn(2, size, device=device)
        self.picked = torch.arange(rows, device=device)

    def step(self, picked: Any) -> None:
        obs, advantage = self.obs[picked], self.advantage[picked]
        features = self.trunk(obs if obs.is_floating_point() else obs / 255)
        log_probs = self.actor(features).log_softmax(1)
        ratio = (log_probs.gather(1, self.action[picked]).squeeze(1) - self.log_prob[picked]).exp()
        gain = torch.minimum(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage).mean()
        entropy = -(log_probs.exp() * log_probs).sum(1).mean()
        miss = nn.functional.mse_loss(self.critic(features).squeeze(1), self.target[picked])
        self.optimizer.zero_grad(set_to_none=True)
        (0.5 * miss - gain - 0.003 * entropy).backward()
        nn.utils.clip_grad_norm_(self.weights, 0.5)
        self.optimizer.step()

    def captured(self) -> Callable[[Any], None]:
        """The same step as a CUDA graph, which is warmed up on a stream of its own."""
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(3):
                self.step(self.picked)
        torch.cuda.current_stream().wait_stream(stream)
        self.optimizer.zero_grad(set_to_none=True)
        with torch.cuda.graph(graph):
            self.step(self.picked)

        def replay(picked: Any) -> None:
            self.picked.copy_(picked)
            graph.replay()

        return replay

    def seconds(self, step: Callable[[Any], None], epochs: int, repeats: int) -> float:
        times = []
        for _ in range(1 + repeats):  # the first warms up
            before, began = self.weights[0].sum().item(), time.perf_counter()
            for _ in range(epochs):
                for picked in torch.randperm(len(self.obs), device=self.device).chunk(MINIBATCHES):
                    step(picked)
            after = self.weights[0].sum().item()  # which waits for the device
            times.append((time.perf_counter() - began) / (epochs * MINIBATCHES))
            if not 0 < abs(after - before) < math.inf:
                sys.exit("PyTorch's steps did not move the weights")
        return statistics.median(times[1:])


def main(name: str, width: int, depth: int, rows: int, epochs: int, repeats: int) -> dict[str, float]:
    device = torch.device(name)
    if device.type == "cuda":
        if not torch.cuda.is_available():
            sys.exit("this PyTorch finds no CUDA or ROCm device; give -torch cpu, or -torch none")
        torch.cuda.set_device(device.index or 0)
    torch.set_float32_matmul_precision("highest")  # not TF32
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True  # which finds its fastest convolutions
    eager = Learner(device, width, depth, rows, capturable=False)
    times = {"eager": eager.seconds(eager.step, epochs, repeats)}
    if device.type == "cuda":
        graphed = Learner(device, width, depth, rows, capturable=True)
        times["graph"] = graphed.seconds(graphed.captured(), epochs, repeats)
    return times


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1], *map(int, sys.argv[2:]))))
