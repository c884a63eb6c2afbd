"""Gives a policy file of version 1, which stores no graph, the one that its fields stand for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._tensorfile import Array

Node = dict[str, Any]


def version1_graph(design: Mapping[str, Any], tensors: Mapping[str, Array]) -> dict[str, Any]:
    nodes: list[Node] = []
    outputs: dict[str, int] = {}

    def add(op: str, width: int, *inputs: int, **attributes: Any) -> int:
        nodes.append({"op": op, "width": width, "inputs": inputs, **attributes})
        return len(nodes) - 1

    def width(node: int) -> int:
        return int(nodes[node]["width"])

    def linear(name: str, x: int) -> int:
        return add("linear", len(tensors.get(name + ".bias", ())), x, name=name)

    def concat(*parts: int) -> int:
        return add("concat", sum(map(width, parts)), *parts)

    activation = design["activation"]
    parts = [add("floats", tensors["input.mean"].size)]
    while f"body.set.{len(parts) - 1}.scores" in tensors:
        number = len(parts) - 1
        name = f"body.set.{number}"
        context = linear(name + ".context", parts[0])
        parts.append(add("attention", width(context), context, name=name, set=number, activation=activation))
    x = concat(*parts)
    if design.get("memory"):
        outputs["memory"] = add("gru", design["memory"], linear("body.memory", x), name="body.memory")
        x = concat(x, outputs["memory"])
    x = linear("actor.0", x)
    for i in range(len(design["hidden"] or ())):
        x = linear(f"actor.{i + 1}", add(activation, width(x), x))
    return {"nodes": nodes, "outputs": {**outputs, "actor": x}}
