"""Writes reference.json: the features and gradients of each network for images, by PyTorch's autograd in float64.

Run it in this folder, with PyTorch installed. The weights and images come from a hash that the Go test has too,
and each gradient is stored as its length and a few projections, so the file stays small.
"""

from __future__ import annotations

import json
import math
import zlib

import torch
from torch.nn import functional

torch.set_default_dtype(torch.float64)
ROWS, PROJECTIONS = 5, 4
# Network, channels, height, width. Only the 84 by 84 image suits its windows with nothing left over.
CASES = [
    ("small", 2, 50, 53),
    ("small", 3, 21, 24),
    ("small", 5, 10, 7),
    ("nature", 4, 84, 84),
    ("nature", 3, 45, 38),
    ("impala", 3, 17, 20),
]


def noise(name: str, *shape: int) -> torch.Tensor:
    """Gives numbers from -1 to 1 that float32 holds exactly."""
    x = torch.arange(math.prod(shape)) + zlib.crc32(name.encode()) & 0xFFFFFFFF
    for _ in range(2):
        x = (x ^ x >> 16) * 0x45D9F3B & 0xFFFFFFFF
    return ((x >> 8) / 2**23 - 1).reshape(shape)


class Network:
    """Makes each tensor as it is first used, in the policy file's layout."""

    def __init__(self, layer_norm: bool) -> None:
        self.layer_norm = layer_norm
        self.tensors: dict[str, torch.Tensor] = {}
        self.layer = -1

    def tensor(self, part: str, *shape: int) -> torch.Tensor:
        name = f"body.image.0.{self.layer}.{part}"
        values = noise(name, *shape) * (2 / math.sqrt(shape[0]) if part == "weight" else 0.25)
        self.tensors[name] = (values + (part == "norm.gain")).float().double().requires_grad_()
        return self.tensors[name]

    def conv(self, x: torch.Tensor, outputs: int, size: int, stride: int, padding: int = 0) -> torch.Tensor:
        self.layer += 1
        _, inputs, height, width = x.shape
        weight = self.tensor("weight", size * size * inputs, outputs).reshape(size, size, inputs, outputs)
        x = functional.pad(x, [0, (size - width) % stride, 0, (size - height) % stride])
        return functional.conv2d(x, weight.permute(3, 2, 0, 1), self.tensor("bias", outputs), stride, padding)

    def activate(self, x: torch.Tensor) -> torch.Tensor:
        if self.layer_norm:
            x = x.movedim(1, -1)
            gain, bias = (self.tensor(part, x[0].numel()).reshape(x.shape[1:]) for part in ("norm.gain", "norm.bias"))
            x = functional.layer_norm(x, x.shape[1:], gain, bias).movedim(-1, 1)
        return x.relu()

    def dense(self, x: torch.Tensor, outputs: int) -> torch.Tensor:
        self.layer += 1
        x = x.movedim(1, -1).flatten(1)
        return self.activate(x @ self.tensor("weight", x.shape[1], outputs) + self.tensor("bias", outputs))

    def plain(self, x: torch.Tensor, convolutions: list[tuple[int, int, int]], outputs: int) -> torch.Tensor:
        for convolution in convolutions:
            x = self.activate(self.conv(x, *convolution))
        return self.dense(x, outputs)

    def small(self, x: torch.Tensor) -> torch.Tensor:
        side = min(x.shape[2:])
        if side < 20:
            return self.plain(x, [(16, 3, 1)], 128)
        return self.plain(x, [(16, 8, 4) if side >= 48 else (16, 4, 2), (32, 4, 2)], 256)

    def nature(self, x: torch.Tensor) -> torch.Tensor:
        return self.plain(x, [(32, 8, 4), (64, 4, 2), (64, 3, 1)], 512)

    def impala(self, x: torch.Tensor) -> torch.Tensor:
        for channels in (16, 32, 32):
            x = functional.max_pool2d(self.conv(x, channels, 3, 1, 1), 3, 2, ceil_mode=True)
            for _ in range(2):
                x = x + self.conv(self.conv(x.relu(), channels, 3, 1, 1).relu(), channels, 3, 1, 1)
        return self.dense(x.relu(), 256)


def sketch(values: torch.Tensor) -> list[float]:
    flat = values.detach().flatten()
    figures = [flat.norm()] + [flat @ noise(f"projection {i}", len(flat)) for i in range(PROJECTIONS)]
    return [float(f"{figure:.7g}") for figure in figures]


def work_out(name: str, channels: int, height: int, width: int, layer_norm: bool) -> dict[str, object]:
    network = Network(layer_norm)
    pixels = (noise("pixels", ROWS, channels, height, width) * 128).floor() + 128
    features = getattr(network, name)(pixels / 255)
    (features * noise("loss", *features.shape)).sum(1).mean().backward()
    return {
        "network": name,
        "layerNorm": layer_norm,
        "image": {"channels": channels, "height": height, "width": width},
        "rows": ROWS,
        "features": sketch(features),
        "tensors": {key: {"shape": t.shape, "gradient": sketch(t.grad)} for key, t in network.tensors.items()},
    }


with open("reference.json", "w") as file:
    lines = [json.dumps(work_out(*case, norm), separators=(",", ":")) for case in CASES for norm in (False, True)]
    file.write("[\n" + ",\n".join(lines) + "\n]\n")
