"""Runs the graph of a policy's networks in NumPy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Callable

import numpy as np

from ._observations import Seen
from ._tensorfile import Array
from ._version1 import Node, version1_graph
from ._windows import Window

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {"tanh": np.tanh, "relu": lambda x: np.maximum(x, 0)}
LAYER_NORM_EPSILON = np.float32(1e-5)
MAX_NODES, MAX_DEPTH, MAX_WIDTH = 1 << 19, 1 << 10, 1 << 26
HEAD_WIDTH = 16
SLIDING = "conv", "max_pool"


class Network:
    """A group's graph, with its tensors."""

    def __init__(self, design: Mapping[str, Any], tensors: Mapping[str, Array], images: Sequence[int] = ()) -> None:
        """`images` has the number of bytes in each of the group's images."""
        self.name: str = design["name"]
        self.tensors, self.images = tensors, images
        self.limit, self.memory = np.float32(design["input_limit"]), int(design.get("memory", 0))
        self._require("input.mean")
        self._require("input.scale")
        for number, size in enumerate(images):
            self._require(f"input.image.{number}.mean", (size,))
            self._require(f"input.image.{number}.scale", (1,))
        graph = design.get("graph") or version1_graph(design, tensors)
        self.nodes: list[Node] = graph["nodes"]
        self.outputs: dict[str, int] = graph["outputs"]
        self._needed: dict[str, list[int]] = {}
        self._check_structure()
        for output in ("actor", "memory") if self.memory else ("actor",):
            self.needed(output)

    def needed(self, output: str) -> list[int]:
        """The nodes that an output depends on, in order. They are checked only now: a file may lack its critics."""
        if output not in self._needed:
            if output not in self.outputs:
                raise self._error(f"has no output {output}")
            needed = {self.outputs[output]}
            for i in range(self.outputs[output], -1, -1):
                if i in needed:
                    needed.update(self.nodes[i].get("inputs", ()))
            self._check_sizes(sorted(needed))
            self._needed[output] = sorted(needed)
        return self._needed[output]

    def _check_structure(self) -> None:
        if len(self.nodes) > MAX_NODES:
            raise self._error(f"has {len(self.nodes)} nodes; the limit is {MAX_NODES}")
        depths: list[int] = []
        for i, node in enumerate(self.nodes):
            inputs = node.get("inputs", ())
            if node["op"] not in OPS:
                raise self._error("has a kind of network that needs a newer Surefoot")
            if not all(0 <= source < i for source in inputs):
                raise self._error(f"has a node, {i}, whose inputs are not all earlier nodes")
            depths.append(1 + max((depths[source] for source in inputs), default=0))
            if depths[i] > MAX_DEPTH:
                raise self._error(f"is more than {MAX_DEPTH} nodes deep")
        if not all(0 <= node < len(self.nodes) for node in self.outputs.values()):
            raise self._error("has an output that is no node")

    def _check_sizes(self, needed: list[int]) -> None:
        for i in needed:
            node = self.nodes[i]
            inputs = [self.nodes[source]["width"] for source in node.get("inputs", ())]
            if not _fits(node, inputs, self.tensors["input.mean"].size, self.images):
                raise self._error(f"has a node, {i}, whose width does not fit its inputs")
            for suffix, shape in _tensor_shapes(node, sum(inputs)).items():
                self._require(node["name"] + suffix, shape)
        # Each node's result takes memory, which a small file must not be able to ask for.
        values = sum(self.nodes[i]["width"] for i in needed)
        weights = sum(tensor.size for tensor in self.tensors.values())
        if values > 8 * weights + (1 << 14):
            raise self._error(f"has nodes that give {values} values, which is too many for {weights} weights")
        windows = [(node, Window(node["window"])) for node in (self.nodes[i] for i in needed) if node["op"] in SLIDING]
        room = sum(w.room() if node["op"] == "conv" else w.positions() * w.size**2 for node, w in windows)
        products = sum(node["width"] * w.taps for node, w in windows if node["op"] == "conv")
        if room > 32 * weights + (1 << 20) or products > 4096 * weights:
            raise self._error(f"has windows that take more room or work than is allowed for {weights} weights")

    def _require(self, name: str, shape: tuple[int, ...] | None = None) -> None:
        if name not in self.tensors:
            raise self._error(f"has no tensor {name}")
        if shape not in (None, self.tensors[name].shape):
            raise self._error(f"has a tensor {name} of shape {self.tensors[name].shape}, and needs {shape}")

    def _error(self, problem: str) -> ValueError:
        return ValueError(f"group {self.name} {problem}")


def _tensor_shapes(node: Node, input_width: int) -> dict[str, tuple[int, ...] | None]:
    """The tensors that a node needs, by the ends of their names. None stands for any shape."""
    width = node["width"]
    if node["op"] == "conv":
        window = Window(node["window"])
        channels = width // window.positions()
        return {".weight": (window.taps, channels), ".bias": (channels,)}
    by_op: dict[str, dict[str, tuple[int, ...] | None]] = {
        "parameter": {"": (width,)},
        "linear": {".bias": (width,)},
        "layer_norm": {".gain": (width,), ".bias": (width,)},
        "attention": {".scores": (width // HEAD_WIDTH, width)},
        "gru": {".recurrent": (width, 3 * width)},
    }
    if input_width:
        by_op["linear"][".weight"] = (input_width, width)
    if node.get("table"):
        by_op["linear"][".table"] = None
    return by_op.get(node["op"], {})


def _fits(node: Node, inputs: list[int], floats: int, images: Sequence[int]) -> bool:
    width: int = node["width"]
    if node["op"] in SLIDING:
        window = Window(node["window"])
        if not (0 < width <= MAX_WIDTH and window.fits(inputs, width)):
            return False
        return node["op"] == "conv" or (width == window.positions() * window.channels and not window.padding)
    image = node.get("image", 0)
    by_op = {
        "image": not inputs and 0 <= image < len(images) and width == images[image],
        "floats": not inputs and width == floats,
        "action": not inputs,
        "parameter": not inputs,
        "linear": len(inputs) <= 1,
        "gru": inputs == [3 * width],
        "concat": sum(inputs) == width,
        "add": inputs == [width, width],
    }
    return 0 <= width <= MAX_WIDTH and by_op.get(node["op"], inputs == [width])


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
    np.add.at(summary, owners, features * np.repeat(weights / total[owners], HEAD_WIDTH, axis=1))
    return summary


def _gru(p: Pass, node: Node, sums: Array) -> Array:
    n, product = p.network.memory, p.memory @ p.tensors[node["name"] + ".recurrent"]
    gates = (1 + np.tanh((sums + product)[:, : 2 * n] / 2)) / 2
    candidate = np.tanh(sums[:, 2 * n :] + gates[:, :n] * product[:, 2 * n :])
    return np.asarray(candidate + gates[:, n:] * (p.memory - candidate))


def _image(p: Pass, node: Node) -> Array:
    number = node.get("image", 0)
    planes, prefix = p.seen.images[number], f"input.image.{number}"
    x = (planes - p.tensors[prefix + ".mean"].reshape(planes.shape[1:])) * p.tensors[prefix + ".scale"]
    return np.asarray(np.moveaxis(x, 1, 3).reshape(len(planes), node["width"]))


def _conv(p: Pass, node: Node, x: Array) -> Array:
    return Window(node["window"]).convolve(x, p.tensors[node["name"] + ".weight"], p.tensors[node["name"] + ".bias"])


# Each takes the pass, the node, and the results of its inputs.
OPS: dict[str, Callable[..., Array]] = {
    "floats": lambda p, _: p.normalize("input", p.seen.floats),
    "action": lambda p, _: p.action,
    "parameter": lambda p, node: np.tile(p.tensors[node["name"]], (len(p.seen.floats), 1)),
    "linear": lambda p, node, x=None: p.affine(node["name"], x, p.seen),
    "image": _image,
    "conv": _conv,
    "max_pool": lambda _, node, x: Window(node["window"]).max_pool(x),
    "layer_norm": _layer_norm,
    "attention": _attention,
    "gru": _gru,
    "tanh": lambda _, __, x: ACTIVATIONS["tanh"](x),
    "relu": lambda _, __, x: ACTIVATIONS["relu"](x),
    "concat": lambda _, __, *parts: np.hstack(parts),
    "add": lambda _, __, x, y: x + y,
}
