"""Reads a world's code, to see whether two copies in one process have anything through which to meet.

It calls nothing, and errs towards yes: trial.py then tries them.
"""

from __future__ import annotations

import dis
import functools
import os
import sys
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Iterator

import numpy as np

from .seeding import LIBRARIES, layers

# Packages that keep nothing of a world's in a global. Python's own count too.
TRUSTED = LIBRARIES | {
    *("surefoot_worker", "numpy", "scipy", "torch", "pandas", "cv2", "PIL", "matplotlib", "pygame", "supersuit"),
    *("Box2D", "mujoco", "ale_py", "minigrid", "minatar", "mpe2", "lbforaging", "rware", "highway_env"),
}
CONSTANTS = (type(None), bool, int, float, complex, str, bytes, range, slice, np.generic, np.dtype)
CONSTANT_KINDS = {"Enum", "Logger", "PurePath", "Pattern", "Space", "EnvSpec", "ufunc", "_GenericAlias", "GenericAlias"}
CHANGING_METHODS = {"append", "extend", "insert", "pop", "popitem", "remove", "clear", "update", "setdefault", "add"}
CHANGING_METHODS |= {"discard", "sort", "reverse", "shuffle", "heappush", "heappop"}
# With these, code can reach a class's or a module's variables without naming them.
BACK_DOORS = {"globals", "setattr", "__class__", "type", "environ", "modules", "import_module", "CDLL", "cdll"}
# What follows the name of a class or a module, when that is changed or given another name.
KEEPING = "STORE_", "DUP_TOP", "COPY"
DEPTH, WIDTH = 3, 64


class Survey:
    """What the code of two copies can reach, apart from each one's own things."""

    def __init__(self, factory: Any, first: Any, second: Any) -> None:
        self.seen: dict[int, Any] = {}
        self.shared: list[Any] = []  # objects that both reach, and that may change
        self.has_table = self.changes_a_table = self.has_other_way = False
        self.visit(factory)
        others = {id(thing): thing for thing in belongings(second)}
        for thing in belongings(first):
            is_code = isinstance(thing, (FunctionType, type, ModuleType))
            self.visit(thing if is_code or id(thing) in others else type(thing))

    def may_meet(self) -> bool:
        return bool(self.has_other_way or self.shared or (self.has_table and self.changes_a_table))

    def visit(self, thing: Any) -> None:
        if id(thing) in self.seen or _is_constant(thing):
            return
        self.seen[id(thing)] = thing
        if isinstance(thing, ModuleType):
            self.has_other_way |= not _is_trusted(thing.__name__) and not _is_python(thing)
        elif isinstance(thing, FunctionType):
            self._visit_function(thing)
        elif isinstance(thing, type):
            self._visit_class(thing)
        elif isinstance(thing, (dict, list, set, tuple, frozenset)):
            self.has_table |= isinstance(thing, (dict, list, set))
            self._visit_all(islice(thing.values() if isinstance(thing, dict) else thing, WIDTH))
        elif isinstance(thing, functools.partial):
            self._visit_all([thing.func, *thing.args, *thing.keywords.values()])
        elif isinstance(thing, (MethodType, staticmethod, classmethod)):
            self._visit_all([thing.__func__, getattr(thing, "__self__", None)])
        elif isinstance(thing, property):
            self._visit_all([thing.fget, thing.fset])
        elif not _is_librarys_function(thing):
            self.shared.append(thing)

    def _visit_all(self, things: Any) -> None:
        for thing in things:
            self.visit(thing)

    def _visit_class(self, cls: type) -> None:
        for ancestor in cls.__mro__:
            if _is_trusted(ancestor.__module__):
                continue
            self.has_other_way |= not _is_python(sys.modules.get(ancestor.__module__))
            for name, member in list(vars(ancestor).items()):
                is_bookkeeping = name in ("metadata", "_abc_impl") or (name.startswith("__") and not callable(member))
                if not is_bookkeeping:
                    self.visit(member)

    def _visit_function(self, function: FunctionType) -> None:
        self.visit(getattr(function, "__wrapped__", None))
        if _is_trusted(function.__globals__.get("__name__")):
            return
        self._visit_all([*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()])
        scope = dict(function.__globals__)
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            scope[name] = _contents(cell)
        self._visit_code(function.__code__, scope, set(function.__code__.co_freevars))

    def _visit_code(self, code: CodeType, scope: dict[str, Any], outer: set[str]) -> None:
        """The outer names are those that the function has from one that it was made in."""
        self.has_other_way |= bool(BACK_DOORS & set(code.co_names))
        self.changes_a_table |= bool(CHANGING_METHODS & set(code.co_names))
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for step, following in zip(steps, steps[1:]):
            operation, name = step.opname, step.argval
            is_outer = operation.endswith("_GLOBAL") or (operation.endswith("_DEREF") and name in outer)
            if operation.endswith(("STORE_SUBSCR", "DELETE_SUBSCR", "STORE_SLICE")):
                self.changes_a_table = True
            elif operation == "IMPORT_NAME":
                self.has_other_way |= not _is_trusted(name)
            elif is_outer and not operation.startswith("LOAD"):
                self.has_other_way = True
            elif is_outer or (operation.startswith("LOAD_FAST") and name == "cls"):
                self._visit_named(scope.get(name) if is_outer else object, following, code)
        for inner in code.co_consts:
            if isinstance(inner, CodeType):
                self._visit_code(inner, scope, outer)

    def _visit_named(self, thing: Any, following: dis.Instruction, code: CodeType) -> None:
        self.visit(thing)
        if isinstance(thing, (type, ModuleType, FunctionType)) and following.opname.startswith(KEEPING):
            self.has_other_way = True
        if isinstance(thing, ModuleType):
            self._visit_members(thing, code.co_names)

    def _visit_members(self, module: ModuleType, names: tuple[str, ...]) -> None:
        if _is_trusted(module.__name__):
            return
        for member in [vars(module)[name] for name in names if name in vars(module)]:
            self.visit(member)
            if isinstance(member, ModuleType) and member.__name__.startswith(module.__name__ + "."):
                self._visit_members(member, names)


def belongings(env: Any) -> Iterator[Any]:
    """A world's layers, and what they hold a few attributes deep."""
    seen: set[int] = set()
    level = list(layers(env))
    for _ in range(DEPTH + 1):
        level = [thing for thing in level if id(thing) not in seen and not _is_constant(thing)]
        seen.update(map(id, level))
        yield from level
        level = [part for thing in level for part in _parts(thing)]


def _parts(thing: Any) -> list[Any]:
    if isinstance(thing, (dict, list, tuple)):
        return list(islice(thing.values() if isinstance(thing, dict) else thing, WIDTH))
    own = getattr(thing, "__dict__", None)
    if not isinstance(own, dict) or isinstance(thing, (type, ModuleType, FunctionType)):
        return []
    if not _is_trusted(type(thing).__module__) or type(thing).__name__ == "SimpleNamespace":
        return [value for name, value in own.items() if name != "metadata"]
    copies = [layer for copy in own.get("envs") or () for layer in layers(copy)] if "num_envs" in own else []
    return copies + [value for value in own.values() if isinstance(value, FunctionType)]


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # it is empty
        return None


def _is_constant(thing: Any) -> bool:
    kinds = {cls.__name__ for cls in type(thing).__mro__}
    is_frozen = getattr(getattr(type(thing), "__dataclass_params__", None), "frozen", False)
    is_frozen = is_frozen and all(map(_is_constant, getattr(thing, "__dict__", {}).values()))
    return bool(isinstance(thing, CONSTANTS) or kinds & CONSTANT_KINDS or is_frozen)


def _is_librarys_function(thing: Any) -> bool:
    """Native ones, and what stands for a slot in a class."""
    kind = type(thing).__name__
    if kind.endswith(("_descriptor", "_tuplegetter", "Dispatcher")):
        return True
    owner = getattr(thing, "__self__", None)
    is_free = kind == "builtin_function_or_method" and (owner is None or isinstance(owner, (type, ModuleType)))
    return is_free and _is_trusted(thing.__module__ or "builtins")


def _is_python(module: Any) -> bool:
    """Whether a module's code can be read, unlike an extension's."""
    return str(getattr(module, "__dict__", {}).get("__file__") or ".py").endswith(".py")


@functools.lru_cache(maxsize=None)
def _is_trusted(module: str | None) -> bool:
    package = (module or "").partition(".")[0]
    file = getattr(sys.modules.get(package), "__dict__", {}).get("__file__") or ""
    is_pythons = file.startswith(os.path.dirname(os.__file__)) and "-packages" not in file
    return package in TRUSTED or package in sys.builtin_module_names or is_pythons
