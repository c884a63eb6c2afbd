"""Gives a policy file of version 1, which stores no graph, the one that its fields stand for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._tensorfile import Array

Node = dict[str, Any]


def version1_graph(design: Mapping[str, Any], tensors: Mapping[str, Array]) -> dict[str, Any]:
    nodes: list[Node] = []
    outputs: dict[str, int] = {}

    def add(op: str, *inputs: int, **attributes: Any) -> int:
        nodes.append({"op": op, "inputs": inputs, **attributes})
        return len(nodes) - 1

    parts = [add("floats")]
    while f"body.set.{len(parts) - 1}.scores" in tensors:
        number = len(parts) - 1
        context = add("linear", parts[0], name=f"body.set.{number}.context")
        parts.append(add("attention", context, name=f"body.set.{number}", set=number, activation=design["activation"]))
    x = add("concat", *parts)
    if design.get("memory"):
        outputs["memory"] = add("gru", add("linear", x, name="body.memory"), name="body.memory")
        x = add("concat", x, outputs["memory"])
    x = add("linear", x, name="actor.0")
    for i in range(len(design["hidden"] or ())):
        x = add("linear", add(design["activation"], x), name=f"actor.{i + 1}")
    return {"nodes": nodes, "outputs": {**outputs, "actor": x}}
