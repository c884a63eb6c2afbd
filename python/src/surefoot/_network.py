"""A policy's network, in NumPy."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable

import numpy as np

from ._observations import Seen
from ._tensorfile import Array

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {"tanh": np.tanh, "relu": lambda x: np.maximum(x, 0)}


class Network:
    def __init__(self, design: Mapping[str, Any], tensors: Mapping[str, Array]) -> None:
        self.tensors, self.activation = tensors, ACTIVATIONS[design["activation"]]
        self.limit, self.memory = np.float32(design["input_limit"]), int(design.get("memory", 0))
        self.depth = len(design["hidden"] or ()) + 1
        for name in "input.mean", "input.scale", *(f"actor.{i}.bias" for i in range(self.depth)):
            if name not in tensors:
                raise ValueError(f"group {design['name']} has no tensor {name}")

    def body(self, prefix: str, seen: Seen, memory: Array) -> tuple[Array, Array]:
        """Give the floats that a first layer reads, and the next memory."""
        with np.errstate(over="ignore", invalid="ignore"):
            plain = self._normalise("input.", seen.floats)
            x = np.hstack([plain, *(self._attend(prefix, i, plain, seen) for i in range(len(seen.sets)))])
            if self.memory:
                memory = self._recur(self._affine("body.memory.", x, seen.codes), memory)
                x = np.hstack([x, memory])
        return x, memory

    def layers(self, prefix: str, features: Array, seen: Seen) -> Array:
        """The outputs of the actor, or of a critic."""
        with np.errstate(over="ignore", invalid="ignore"):
            x = self._affine(f"{prefix}0.", features, seen.codes)
            for i in range(1, self.depth):
                x = self._affine(f"{prefix}{i}.", self.activation(x), None)
        if not np.isfinite(x).all():
            raise ValueError("the observation is so large that the network overflowed")
        return x

    def _normalise(self, prefix: str, floats: Array) -> Array:
        x = (floats - self.tensors[prefix + "mean"]) * self.tensors[prefix + "scale"]
        return np.asarray(np.clip(x, -self.limit, self.limit))

    def _affine(self, prefix: str, floats: Array, codes: Array | None) -> Array:
        """An empty matrix is not stored."""
        weight, table = self.tensors.get(prefix + "weight"), self.tensors.get(prefix + "table")
        x = np.zeros((len(floats), 1), np.float32) + self.tensors.get(prefix + "bias", np.float32(0))
        if weight is not None:
            x = x + floats @ weight
        return x if table is None else x + table[codes].sum(axis=1)

    def _attend(self, body: str, i: int, plain: Array, seen: Seen) -> Array:
        owners, elements = seen.sets[i]
        prefix, scorer = f"{body}set.{i}.", self.tensors[f"{body}set.{i}.scores"]
        own = self._affine(prefix, self._normalise(f"input.set.{i}.", elements.floats), elements.codes)
        features = self.activation(own + self._affine(prefix + "context.", plain, seen.codes)[owners])
        scores = features @ scorer.T
        highest = np.zeros((len(plain), len(scorer)), np.float32)  # no element has a score of 0
        np.maximum.at(highest, owners, scores)
        weights, total = np.exp(scores - highest[owners]), np.exp(-highest)
        np.add.at(total, owners, weights)
        summary = np.zeros((len(plain), scorer.shape[1]), np.float32)
        np.add.at(summary, owners, features * np.repeat(weights / total[owners], len(scorer.T) // len(scorer), axis=1))
        return summary

    def _recur(self, given: Array, memory: Array) -> Array:
        n, product = self.memory, memory @ self.tensors["body.memory.recurrent"]
        gates = (1 + np.tanh((given + product)[:, : 2 * n] / 2)) / 2
        fresh = np.tanh(given[:, 2 * n :] + gates[:, :n] * product[:, 2 * n :])
        return np.asarray(fresh + gates[:, n:] * (memory - fresh))
