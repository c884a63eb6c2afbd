"""Finds the user's class or factory, and calls it."""

from __future__ import annotations

import contextlib
import copy
import difflib
import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import pkgutil
import sys
import time
from types import FrameType, ModuleType
from typing import Any, Callable, Iterator, NoReturn

from .commands import ANOTHER_PYTHON, install, quote
from .problems import Refusal, raised, summary, user_traceback
from .registries import gym_factory, pettingzoo_factory
from .seeding import is_users_file

# The packages that are not named as their modules are.
PACKAGES = {
    "Box2D": "gymnasium[box2d]",
    "cv2": "opencv-python",
    "PIL": "pillow",
    "pygame": "pygame-ce",
    "ray": "ray[rllib]",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
CONFIG_NAMES = "config", "env_config", "cfg", "conf", "env_context", "_"
# A module that steps this often, or for this many seconds, while it is imported is no longer just checking itself.
MOST_STEPS_ON_IMPORT, MOST_SECONDS_OF_STEPS = 200, 3


class Config(dict):  # type: ignore[type-arg]
    """RLlib's one argument. Each world counts as a worker, so that `workers` changes nothing for it."""

    def __init__(self, settings: dict[str, Any], world: int, worlds: int) -> None:
        super().__init__(settings)
        self.worker_index, self.vector_index, self.num_workers, self.remote = world + 1, 0, worlds, False

    def __missing__(self, key: str) -> Any:
        return vars(self)[key]


def cache_only_installed_code() -> None:
    """Leave no __pycache__ in a project. It names the folder, and hides an edit that keeps a file's size and time."""
    loader: Any = importlib.machinery.SourceFileLoader
    write = loader.set_data

    def set_data(self: Any, *args: Any, **kwargs: Any) -> None:
        if not is_users_file(self.path):
            write(self, *args, **kwargs)

    loader.set_data = set_data


class Loader:
    """Imports what a setting refers to."""

    def __init__(self, refuse_at_once: Callable[[Refusal], NoReturn]) -> None:
        self.refuse_at_once = refuse_at_once
        cache_only_installed_code()

    def factory(self, environment: str, api: str) -> Callable[..., Any]:
        form, _, name = environment.partition(":")
        if form in ("gym", "pettingzoo"):
            try:
                return gym_factory(name) if form == "gym" else pettingzoo_factory(name, api)
            except ImportError as error:
                raise missing(error, f"registering {name}") from None
        found = self.find(environment)
        if isinstance(found, ModuleType):  # as PettingZoo's environments are
            found = getattr(found, "parallel_env", None) or getattr(found, "env", found)
        if not callable(found):
            raise Refusal(
                f"{environment} is a {type(found).__name__}, not a class or a function",
                "Surefoot makes its own copies of the world, so name what makes one.",
            )
        return found  # type: ignore[no-any-return]

    def find(self, reference: str) -> Any:
        """What file.py:Name or py:module:Name refers to."""
        is_module = reference.startswith("py:")
        place, _, name = (reference[3:] if is_module else reference).rpartition(":")
        if not place:
            place, name = name, ""
        found = self._module(place, is_module, name)
        if not name and is_module and (hasattr(found, "parallel_env") or callable(getattr(found, "env", None))):
            return found
        for part in name.split("."):
            if not hasattr(found, part) and _is_submodule(found, part):
                self._module(f"{found.__name__}.{part}", is_module=True)
            if not hasattr(found, part):
                raise _no_such_name(found, "py:" * is_module + place, part)
            found = getattr(found, part)
        return found

    def _module(self, place: str, is_module: bool, name: str = "") -> ModuleType:
        if not is_module and not os.path.isfile(place):
            advice = "A Python world is written path/file.py:Name, from the current folder."
            raise Refusal(f"there is no file {place}", advice)
        try:
            with self._watch_for_training(place):
                return importlib.import_module(place) if is_module else self._file(place)
        except ImportError as error:
            refusal = missing(error, f"importing {place}")
            if not is_module and "relative import" in str(error):
                refusal.lines.append(_as_module(place, name))
            raise refusal from None
        except (Exception, SystemExit) as error:
            advice = _MAIN_GUARD if isinstance(error, (SystemExit, EOFError)) else ""
            raise Refusal(f"importing {place} raised {summary(error)}", user_traceback(error), advice) from None

    def _file(self, path: str) -> ModuleType:
        name = os.path.splitext(os.path.basename(path))[0]
        while name in sys.modules:  # it has been imported already, or another module has its name
            if getattr(sys.modules[name], "__file__", None) == path:
                return sys.modules[name]
            name = "user_" + name
        sys.path.insert(0, os.path.dirname(path))
        sys.argv[:] = [path]
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        assert spec.loader is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    @contextlib.contextmanager
    def _watch_for_training(self, place: str) -> Iterator[None]:
        steps: list[float] = []

        def on_call(frame: FrameType, event: str, argument: Any) -> None:
            name = frame.f_code.co_name
            if name == "step":
                steps.append(time.monotonic())
                if len(steps) > MOST_STEPS_ON_IMPORT or steps[-1] - steps[0] > MOST_SECONDS_OF_STEPS:
                    self.refuse_at_once(_trains_on_import(place, frame))
            elif name in ("learn", "train") and _is_script_training(frame):
                self.refuse_at_once(_trains_on_import(place, frame))

        before = sys.gettrace()
        sys.settrace(on_call)
        try:
            yield
        finally:
            sys.settrace(before)


_MAIN_GUARD = """Put the script's own work under this line, so that importing it only defines the class:
  if __name__ == "__main__":"""


def _is_submodule(package: Any, name: str) -> bool:
    return bool(name and hasattr(package, "__path__") and importlib.util.find_spec(f"{package.__name__}.{name}"))


def _is_script_training(frame: FrameType) -> bool:
    """Whether this call to learn or train is made by the top level of one of the user's own files."""
    caller = frame.f_back
    if not caller or caller.f_code.co_name != "<module>" or not is_users_file(caller.f_code.co_filename):
        return False
    return not frame.f_globals.get("__name__", "").startswith("torch.")  # where train() sets a mode


def _trains_on_import(place: str, frame: FrameType) -> Refusal:
    while frame.f_back and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    at = inspect.getframeinfo(frame)
    line = "".join(at.code_context or []).strip()
    return Refusal(
        f"{place} starts its own training when it is imported", f"{at.filename}, line {at.lineno}: {line}", _MAIN_GUARD
    )


def _no_such_name(holder: Any, place: str, name: str) -> Refusal:
    names = [n for n, v in vars(holder).items() if callable(v) and not n.startswith("_")]
    own = [n for n in names if getattr(vars(holder)[n], "__module__", None) == getattr(holder, "__name__", "")]
    worlds = [n for n in own if hasattr(vars(holder)[n], "step")]
    nearest = difflib.get_close_matches(name, names, 1) or worlds
    return Refusal(
        f"{place} has no {name}" if name else f"name the class or function in {place} that makes the world",
        f"Its environments are: {', '.join(worlds)}" if worlds else "",
        f"Perhaps: {quote(place + ':' + nearest[0])}" if nearest else "",
    )


def missing(error: ImportError, doing: str) -> Refusal:
    """The refusal for a package that this Python lacks."""
    module = (error.name or "").partition(".")[0]
    if isinstance(error, ModuleNotFoundError) and module and module not in sys.modules:
        cause = f"{doing} needs {module}, which {sys.executable} does not have"
        own = "" if module in PACKAGES else "If it is your own, name the folder that holds it: --set python.path=FOLDER"
        return Refusal(cause, install(PACKAGES.get(module, module)), own, ANOTHER_PYTHON)
    package, _, last = (error.name or "").rpartition(".")
    if isinstance(error, ModuleNotFoundError) and hasattr(sys.modules.get(package), "__path__"):
        there = [found.name for found in pkgutil.iter_modules(sys.modules[package].__path__)]
        nearest = [f"The nearest is {package}.{name}" for name in difflib.get_close_matches(last, there, 1)]
        return Refusal(f"{doing} failed: {package} has no module {last}", *nearest, user_traceback(error))
    return Refusal(f"{doing} raised {summary(error)}", user_traceback(error))


def _as_module(path: str, name: str) -> str:
    """The advice for a file that imports its neighbours as a package's."""
    root, file = os.path.split(os.path.splitext(os.path.abspath(path))[0])
    parts = [file]
    while len(parts) == 1 or os.path.isfile(os.path.join(root, "__init__.py")):
        root, package = os.path.split(root)
        parts.insert(0, package)
    reference = f"py:{'.'.join(parts)}:{name}"
    return f"It is within a package. Perhaps: {quote(reference)} --set {quote('python.path=' + root)}"


def construct(factory: Callable[..., Any], settings: dict[str, Any], world: int, worlds: int) -> Any:
    """Make one world, passing the env.NAME settings as the factory takes them."""
    arguments, named = _arguments(factory, copy.deepcopy(settings), world, worlds)  # a world may change them
    try:
        return factory(*arguments, **named)
    except Refusal:
        raise
    except ImportError as error:
        raise missing(error, "making the environment") from None
    except (Exception, SystemExit) as error:
        if isinstance(error, TypeError) and any(f"keyword argument '{name}'" in str(error) for name in named):
            raise Refusal(f"the environment does not take one of the env.NAME settings: {summary(error)}") from None
        raise raised(f"making world {world}", error) from None


def _arguments(factory: Any, settings: dict[str, Any], world: int, worlds: int) -> tuple[list[Any], dict[str, Any]]:
    try:
        every = inspect.signature(factory).parameters
    except (TypeError, ValueError):  # it is native code
        return [], settings
    taken = {name: p for name, p in every.items() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    first = next(iter(taken), None)
    arguments = []
    if first in CONFIG_NAMES and isinstance(settings.get(first, {}), dict) and _takes_dict(taken[first]):
        others = {name: settings.pop(name) for name in list(settings) if name not in taken}
        defaults = copy.deepcopy(taken[first].default) if isinstance(taken[first].default, dict) else {}
        config = Config({**defaults, **settings.pop(first, {}), **others}, world, worlds)
        if taken[first].kind == taken[first].KEYWORD_ONLY:
            settings[first] = config
        else:
            arguments.append(config)
            del taken[first]
    problems = []
    for name, value in settings.items():
        if name not in taken and not any(p.kind == p.VAR_KEYWORD for p in every.values()):
            nearest = difflib.get_close_matches(name, taken, 1, 0)
            hint = f"; the nearest is env.{nearest[0]}" if nearest else ": it takes none"
            problems.append(f"env.{name} is not one of its arguments{hint}")
        elif name in taken and type(taken[name].default) is int and isinstance(value, float) and value.is_integer():
            settings[name] = int(value)  # a count written as 1e6
    for name, parameter in taken.items():
        if parameter.default is parameter.empty and name not in settings:
            problems.append(f"it needs the argument {name}: add --set env.{name}=VALUE")
    if problems:
        raise Refusal(f"cannot call {getattr(factory, '__name__', 'the environment')}", *problems)
    return arguments, settings


def _takes_dict(parameter: inspect.Parameter) -> bool:
    """Not if its default is of another type, such as the user's own dataclass."""
    return parameter.default is parameter.empty or parameter.default is None or isinstance(parameter.default, dict)
