"""Runs the graph of a policy's networks in NumPy."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable

import numpy as np

from ._observations import Seen
from ._tensorfile import Array
from ._version1 import Node, version1_graph

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {"tanh": np.tanh, "relu": lambda x: np.maximum(x, 0)}
LAYER_NORM_EPSILON = np.float32(1e-5)
MAX_NODES, MAX_WIDTH = 1 << 19, 1 << 26


class Network:
    """A group's graph, with its tensors."""

    def __init__(self, design: Mapping[str, Any], tensors: Mapping[str, Array]) -> None:
        graph = design.get("graph") or version1_graph(design, tensors)
        self.nodes: list[Node] = graph["nodes"]
        self.outputs: dict[str, int] = graph["outputs"]
        self.tensors = tensors
        self.limit, self.memory = np.float32(design["input_limit"]), int(design.get("memory", 0))
        try:
            self._check()
        except ValueError as error:
            raise ValueError(f"group {design['name']} {error}") from None

    def _check(self) -> None:
        if len(self.nodes) > MAX_NODES:
            raise ValueError(f"has {len(self.nodes)} nodes; the limit is {MAX_NODES}")
        for i, node in enumerate(self.nodes):
            if node["op"] not in OPS:
                raise ValueError("has a kind of network that needs a newer Surefoot")
            if not all(0 <= source < i for source in node.get("inputs", ())):
                raise ValueError(f"has a node, {i}, whose inputs are not all earlier nodes")
        if not all(0 <= node < len(self.nodes) for node in self.outputs.values()):
            raise ValueError("has an output that is no node")
        biases = [self.nodes[i]["name"] + ".bias" for i in self.needed("actor") if self.nodes[i]["op"] == "linear"]
        for name in "input.mean", "input.scale", *biases:
            if name not in self.tensors:
                raise ValueError(f"has no tensor {name}")

    def needed(self, output: str) -> list[int]:
        """The nodes that an output depends on, in order."""
        needed = {self.outputs[output]}
        for i in range(self.outputs[output], -1, -1):
            if i in needed:
                needed.update(self.nodes[i].get("inputs", ()))
        return sorted(needed)


class Pass:
    """A network applied to a row for each agent. Its outputs share the nodes that they have in common."""

    def __init__(self, network: Network, seen: Seen, memory: Array, action: Array | None = None) -> None:
        self.network, self.tensors = network, network.tensors
        self.seen, self.memory, self.action = seen, memory, action
        self.results: dict[int, Array] = {}

    def output(self, name: str) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            for i in self.network.needed(name):
                if i not in self.results:
                    node = self.network.nodes[i]
                    self.results[i] = OPS[node["op"]](self, node, *(self.results[j] for j in node.get("inputs", ())))
        result = self.results[self.network.outputs[name]]
        if not np.isfinite(result).all():
            raise ValueError("the observation is so large that the network overflowed")
        return result

    def normalize(self, prefix: str, floats: Array) -> Array:
        x = (floats - self.tensors[prefix + ".mean"]) * self.tensors[prefix + ".scale"]
        return np.asarray(np.clip(x, -self.network.limit, self.network.limit))

    def affine(self, name: str, floats: Array | None, seen: Seen) -> Array:
        """A tensor that would be empty is not stored."""
        weight, table = self.tensors.get(name + ".weight"), self.tensors.get(name + ".table")
        x = np.zeros((len(seen.floats), 1), np.float32) + self.tensors.get(name + ".bias", np.float32(0))
        if weight is not None:
            x = x + floats @ weight
        return x if table is None else x + table[seen.codes].sum(axis=1)


def _concat(_: Pass, __: Node, *parts: Array) -> Array:
    if sum(part.shape[1] for part in parts) > MAX_WIDTH:
        raise ValueError(f"the graph has a node that is wider than {MAX_WIDTH}")
    return np.hstack(parts)


def _layer_norm(p: Pass, node: Node, x: Array) -> Array:
    variance = x.var(axis=1, keepdims=True) + LAYER_NORM_EPSILON
    unit = (x - x.mean(axis=1, keepdims=True)) * (np.sqrt(variance) / variance)  # NaN, and not 0, after an overflow
    return np.asarray(unit * p.tensors[node["name"] + ".gain"] + p.tensors[node["name"] + ".bias"])


def _attention(p: Pass, node: Node, context: Array) -> Array:
    number, scorer = node.get("set", 0), p.tensors[node["name"] + ".scores"]
    owners, elements = p.seen.sets[number]
    own = p.affine(node["name"], p.normalize(f"input.set.{number}", elements.floats), elements)
    features = ACTIVATIONS[node["activation"]](own + context[owners])
    scores = features @ scorer.T
    highest = np.zeros((len(context), len(scorer)), np.float32)  # no element has a score of 0
    np.maximum.at(highest, owners, scores)
    weights, total = np.exp(scores - highest[owners]), np.exp(-highest)
    np.add.at(total, owners, weights)
    summary = np.zeros_like(context)
    np.add.at(summary, owners, features * np.repeat(weights / total[owners], len(scorer.T) // len(scorer), axis=1))
    return summary


def _gru(p: Pass, node: Node, sums: Array) -> Array:
    n, product = p.network.memory, p.memory @ p.tensors[node["name"] + ".recurrent"]
    gates = (1 + np.tanh((sums + product)[:, : 2 * n] / 2)) / 2
    candidate = np.tanh(sums[:, 2 * n :] + gates[:, :n] * product[:, 2 * n :])
    return np.asarray(candidate + gates[:, n:] * (p.memory - candidate))


# Each takes the pass, the node, and the results of its inputs.
OPS: dict[str, Callable[..., Array]] = {
    "floats": lambda p, _: p.normalize("input", p.seen.floats),
    "action": lambda p, _: p.action,
    "parameter": lambda p, node: np.tile(p.tensors[node["name"]], (len(p.seen.floats), 1)),
    "linear": lambda p, node, x=None: p.affine(node["name"], x, p.seen),
    "layer_norm": _layer_norm,
    "attention": _attention,
    "gru": _gru,
    "tanh": lambda _, __, x: ACTIVATIONS["tanh"](x),
    "relu": lambda _, __, x: ACTIVATIONS["relu"](x),
    "concat": _concat,
    "add": lambda _, __, x, y: x + y,
}
