"""PyTorch's side of the GPU benchmark: torch_peer.py DEVICE SECONDS WIDTH,DEPTH,ROWS...

It times a step of PPO on each shape in each way, for about so many seconds, and prints each time as a line of JSON.
A depth of 0 is the Nature network.
"""

from __future__ import annotations

import json
import math
import os
import statistics
import sys
import threading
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

    def __init__(self, device: Any, width: int, depth: int, rows: int, capturable: bool, half: bool) -> None:
        self.device, self.half, size = device, half, MINIBATCHES * rows
        if depth == 0:
            parts = nature(), nn.Linear(FEATURES, ACTIONS), nn.Linear(FEATURES, 1)
            self.obs = torch.randint(256, (size, *SCREEN), dtype=torch.uint8, device=device)
            if half:  # which is the layout that tensor cores want
                parts[0].to(memory_format=torch.channels_last)
                self.obs = self.obs.contiguous(memory_format=torch.channels_last)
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
        # In half precision it is spared the scaling of the loss, which real training would pay for.
        with torch.autocast(self.device.type, torch.float16, enabled=self.half, cache_enabled=False):
            features = self.trunk(obs if obs.is_floating_point() else obs / 255)
            logits, values = self.actor(features), self.critic(features)
        log_probs = logits.float().log_softmax(1)
        ratio = (log_probs.gather(1, self.action[picked]).squeeze(1) - self.log_prob[picked]).exp()
        gain = torch.minimum(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage).mean()
        entropy = -(log_probs.exp() * log_probs).sum(1).mean()
        miss = nn.functional.mse_loss(values.float().squeeze(1), self.target[picked])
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

    def time_epochs(self, step: Callable[[Any], None], epochs: int) -> float:
        before = self.weights[0].detach().clone()
        before.sum().item()  # which waits for the device
        began = time.perf_counter()
        for _ in range(epochs):
            for picked in torch.randperm(len(self.obs), device=self.device).chunk(MINIBATCHES):
                step(picked)
        moved = (self.weights[0] - before).abs().sum().item()
        spent = time.perf_counter() - began
        if not 0 < moved < math.inf:
            raise ArithmeticError("its steps did not move the weights")
        return spent

    def seconds(self, step: Callable[[Any], None], allowed: float) -> float:
        """The median time of a step, in three timings that take about as long as is allowed."""
        self.time_epochs(step, 1)  # which warms up
        epochs = math.ceil(allowed / 3 / self.time_epochs(step, 1))
        return statistics.median(self.time_epochs(step, epochs) for _ in range(3)) / (epochs * MINIBATCHES)


def report(name: str, value: float = 0, text: str = "") -> None:
    print(json.dumps({"name": name, "value": value, "text": text}), flush=True)


def time_shape(device: Any, shape: str, graphed: bool, half: bool, allowed: float) -> None:
    name = f"{shape} {'graph' if graphed else 'eager'} {'float16' if half else 'float32'}"
    width, depth, rows = map(int, shape.split(","))
    try:
        learner = Learner(device, width, depth, rows, capturable=graphed, half=half)
        report(name, learner.seconds(learner.captured() if graphed else learner.step, allowed))
    except (RuntimeError, ArithmeticError) as error:  # the other ways may still work
        report(name, text=str(error) or type(error).__name__)


def end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def main(name: str, allowed: float, shapes: list[str]) -> None:
    threading.Thread(target=end_with_parent, daemon=True).start()
    device = torch.device(name)
    on_gpu = device.type == "cuda"
    if on_gpu and not torch.cuda.is_available():
        report("peer", text=f"PyTorch {torch.__version__} finds no CUDA or ROCm device, so it is left out")
        return
    if on_gpu:
        torch.cuda.set_device(device.index or 0)
    where = torch.cuda.get_device_name() if on_gpu else "the CPU, which is no GPU"
    report("peer", float(on_gpu), f"PyTorch {torch.__version__} ran on {where}")
    torch.set_float32_matmul_precision("highest")  # not TF32
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True  # which finds its fastest convolutions
    for graphed in [False, True] if on_gpu else [False]:  # graphs come last, since one that fails may spoil the rest
        for half in False, True:
            for shape in shapes:
                time_shape(device, shape, graphed, half, allowed)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), sys.argv[3:])
