"""Makes worlds by their ids in Gymnasium's and PettingZoo's registries, and finds the package that registers one."""

from __future__ import annotations

import contextlib
import difflib
import importlib
import importlib.util
import inspect
import re
import sys
from typing import Any, Callable, Iterable, Iterator, NamedTuple

from .commands import ANOTHER_PYTHON, install, quote
from .problems import Refusal


class Provider(NamedTuple):
    """A package that registers ids when it is imported, or when a function of its module is called."""

    ids: str  # a pattern
    module: str
    package: str
    function: str = ""


# Those that compute their ids, so that no search finds them, and those that people most often lack.
PROVIDERS = (
    Provider(r"ALE/|\w+NoFrameskip-v[04]$", "ale_py", "ale-py"),
    Provider(r"MiniGrid-|BabyAI-", "minigrid", "minigrid"),
    Provider(r"MinAtar/", "minatar.gym", "minatar", "register_envs"),
    Provider(r"Vizdoom[A-Z]", "vizdoom.gymnasium_wrapper", "vizdoom"),
    Provider(r"Foraging-", "lbforaging", "lbforaging"),
    Provider(r"rware-", "rware", "rware"),
    Provider(r"(highway|merge|roundabout|parking|intersection|racetrack)-", "highway_env", "highway-env"),
    Provider(r"Fetch|(Point|Ant)Maze_|AdroitHand|Hand[A-Z]|FrankaKitchen", "gymnasium_robotics", "gymnasium-robotics"),
    Provider(r"Panda[A-Z]", "panda_gym", "panda-gym"),
    Provider(r"dm_control/|bsuite/", "shimmy", "shimmy[dm-control,bsuite]"),
    Provider(r"mpe/", "mpe2", "mpe2"),
)
# Gymnasium's tasks of these versions are Atari's older names, such as Pong-v4.
OLD_ATARI = Provider(r"[A-Z]\w+-v[04]$", "ale_py", "ale-py")


def gym_ids(gym: Any) -> Any:
    return getattr(gym.envs.registry, "env_specs", gym.envs.registry)


def register(name: str, ids: Any, library: str) -> None:
    """Import the installed package that puts an id among these. The id never chooses a module to import."""

    def is_known() -> bool:
        return name in ids or any(known.startswith(name + "-v") for known in ids)

    if ":" in name or is_known():
        return
    for provider in (*PROVIDERS, OLD_ATARI):
        if re.match(provider.ids, name) and _is_installed(provider.module):
            module = importlib.import_module(provider.module)
            if provider.function and not is_known():
                getattr(module, provider.function)()
    if is_known():
        return
    for package in _packages_that_name(name, library):
        importlib.import_module(package)
        if is_known():
            return


def _is_installed(module: str) -> bool:
    return importlib.util.find_spec(module.partition(".")[0]) is not None


def _packages_that_name(name: str, library: str) -> Iterator[str]:
    """The installed packages that depend on the library, and whose source registers something and has the id."""
    if sys.version_info < (3, 8):
        return
    from importlib import metadata

    quoted = re.compile(rf"""["']{re.escape(re.sub(r"-v[0-9]+$", "", name))}-v""".encode())
    for distribution in metadata.distributions():
        needs = [need for need in distribution.requires or () if "extra ==" not in need]
        if not any(re.match(library + r"(?![\w-])", need, re.IGNORECASE) for need in needs):
            continue
        for file in distribution.files or ():
            package = file.parts[0][: -len(".py")] if len(file.parts) == 1 else file.parts[0]
            if file.suffix == ".py" and package.isidentifier() and package not in ("tests", "test", "examples"):
                with contextlib.suppress(OSError):
                    source = file.read_binary()
                    if b"register(" in source and quoted.search(source):
                        yield package


def _unknown(form: str, name: str, ids: Iterable[str], cause: str) -> Refusal:
    provider = next((p for p in PROVIDERS if re.match(p.ids, name) and not _is_installed(p.module)), None)
    if provider:
        cause = f"{form}{name} needs {provider.package}, which {sys.executable} does not have"
        return Refusal(cause, install(provider.package), ANOTHER_PYTHON)
    stem = re.sub(r"[-_]v[0-9]+$", "", name)
    known = sorted(ids, reverse=True)
    versions = [n for n in known if n.startswith(stem + "-v")] or [n for n in known if f"/{stem}-v" in n]
    nearest = versions or difflib.get_close_matches(name, known, 1)
    perhaps = f"Perhaps: {quote(form + nearest[0])}" if nearest else ""
    return Refusal(cause, perhaps, f"For one that a module of yours registers: {quote(f'{form}MODULE:{name}')}")


def gym_factory(name: str) -> Callable[..., Any]:
    library = next((n for n in ("gymnasium", "gym") if importlib.util.find_spec(n)), None)
    if library is None:
        package = "gymnasium[box2d]" if name.startswith(("LunarLander", "BipedalWalker", "CarRacing")) else "gymnasium"
        cause = f"gym:{name} needs Gymnasium, which {sys.executable} does not have"
        raise Refusal(cause, install(package), ANOTHER_PYTHON)
    gym = importlib.import_module(library)
    register(name, gym_ids(gym), library)
    # Its checker would speak first, and less exactly.
    unchecked = {"disable_env_checker": True} if "disable_env_checker" in inspect.signature(gym.make).parameters else {}

    def make(**settings: Any) -> Any:
        try:
            return gym.make(name, **{**unchecked, **settings})
        except gym.error.DependencyNotInstalled as error:
            extra = next((e for e in ("box2d", "mujoco", "atari") if e in str(error).lower()), None)
            advice = install(f"{library}[{extra}]") if extra else str(error)
            cause = f"gym:{name} needs a package that {sys.executable} does not have"
            raise Refusal(cause, advice, ANOTHER_PYTHON) from None
        except gym.error.Error as error:
            module, colon, id_ = name.rpartition(":")
            cause = f"Gymnasium cannot make {name}: {error}"
            if _is_installed("pettingzoo") and id_ in getattr(
                importlib.import_module("pettingzoo"), "aec_registry", ()
            ):
                raise Refusal(f"{name} is PettingZoo's", f"Perhaps: {quote('pettingzoo:' + name)}") from None
            raise _unknown("gym:" + module + colon, id_, gym_ids(gym), cause) from None

    return make


def pettingzoo_factory(name: str, api: str) -> Callable[..., Any]:
    """It makes the parallel form of a world that has one, unless the api is aec."""
    if not _is_installed("pettingzoo"):
        cause = f"pettingzoo:{name} needs PettingZoo, which {sys.executable} does not have"
        raise Refusal(cause, install("pettingzoo"), ANOTHER_PYTHON)
    zoo = importlib.import_module("pettingzoo")
    if not hasattr(zoo, "make"):
        module = "py:pettingzoo." + name.replace("/", ".").replace("-", "_")
        raise Refusal(f"PettingZoo {zoo.__version__} has no registry", f"Perhaps: {quote(module)}")
    module, colon, id_ = name.rpartition(":")
    if module:
        importlib.import_module(module)
    if id_ not in zoo.parallel_registry:
        register(id_, zoo.aec_registry, "pettingzoo")
    is_parallel = api != "aec" and any(known == id_ or known.startswith(id_ + "-v") for known in zoo.parallel_registry)

    def make(**settings: Any) -> Any:
        try:
            return zoo.make("parallel" if is_parallel else "aec", id_, **settings)
        except Exception as error:
            if "PettingZooRegistryError" not in (cls.__name__ for cls in type(error).__mro__):
                raise
            if isinstance(error.__cause__, ImportError):
                extra = f"pettingzoo[{id_.partition('/')[0]}]"
                cause = f"pettingzoo:{name} needs a package that {sys.executable} does not have: {error.__cause__}"
                raise Refusal(cause, install(extra), ANOTHER_PYTHON) from None
            ids = {*zoo.aec_registry, *zoo.parallel_registry}
            raise _unknown(
                "pettingzoo:" + module + colon, id_, ids, f"PettingZoo cannot make {name}: {error}"
            ) from None

    return make
