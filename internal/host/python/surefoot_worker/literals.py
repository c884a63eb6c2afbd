"""Reads values that settings write as in Python. The text may be a stranger's, so it is parsed and never run."""

from __future__ import annotations

import ast
import math
import operator
from typing import Any, Callable

import numpy as np

_FUNCTIONS = "array", "asarray", "zeros", "ones", "full", "arange", "repeat", "tile", "concatenate", "dtype"
_TYPES = "bool_", "float16", "float32", "float64", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))
_NAMES: dict[str, Any] = {
    **{f"{package}.{name}": getattr(np, name) for package in ("np", "numpy") for name in _FUNCTIONS + _TYPES},
    **{package + "inf": math.inf for package in ("", "np.", "numpy.", "math.")},
    **{package + "pi": math.pi for package in ("", "np.", "numpy.", "math.")},
    **{kind.__name__: kind for kind in (bool, int, float, list, tuple, dict, range)},
    "nan": math.nan,
}


def _power(base: float, exponent: float) -> float:
    result = math.pow(base, exponent)  # it overflows at once, where integers would take for ever
    return int(base**exponent) if isinstance(base, int) and isinstance(exponent, int) and exponent >= 0 else result


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: _power,
}


def value(text: str, names: dict[str, Any]) -> Any:
    """Read literals, arithmetic, and calls of NumPy's makers of arrays and of these names."""
    return _read(ast.parse(text.strip(), mode="eval").body, {**_NAMES, **names})


def arguments(text: str) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Read a call's arguments, with their brackets."""
    call = ast.parse("call" + text.strip(), mode="eval").body
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        raise ValueError("something follows the closing bracket")
    return _arguments(call, _NAMES)


def _read(node: Any, names: dict[str, Any]) -> Any:
    if isinstance(node, (ast.List, ast.Tuple)):
        return (list if isinstance(node, ast.List) else tuple)(_read(part, names) for part in node.elts)
    if isinstance(node, ast.Dict):
        return {_read(key, names): _read(inner, names) for key, inner in zip(node.keys, node.values)}
    if isinstance(node, ast.UnaryOp) and type(node.op) in _OPERATORS:
        return _OPERATORS[type(node.op)](_read(node.operand, names))
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        return _OPERATORS[type(node.op)](_read(node.left, names), _read(node.right, names))
    if isinstance(node, ast.Call):
        function = _look_up(node.func, names)
        positional, named = _arguments(node, names)
        return function(*positional, **named)
    if isinstance(node, (ast.Name, ast.Attribute)):
        return _look_up(node, names)
    try:
        return ast.literal_eval(node)
    except ValueError:
        raise ValueError(f"it holds code ({type(node).__name__}), and only plain values are read") from None


def _arguments(call: ast.Call, names: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    named: dict[str, Any] = {}
    for keyword in call.keywords:
        given = _read(keyword.value, names)
        named.update({keyword.arg: given} if keyword.arg else given)
    return tuple(_read(argument, names) for argument in call.args), named


def _look_up(node: Any, names: dict[str, Any]) -> Any:
    name = _dotted(node)
    if name not in names:
        raise ValueError(f"{name} is not a name that it may use")
    return names[name]


def _dotted(node: Any) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else "(...)"
