"""The worker's life: greet the trainer, make the worlds, answer its calls, close the worlds."""

from __future__ import annotations

import contextlib
import faulthandler
import io
import json
import os
import select
import signal
import sys
import time
from typing import TYPE_CHECKING, Any, Callable, ContextManager, NoReturn

from . import wire
from .commands import ANOTHER_PYTHON, install
from .parameters import send_asked
from .problems import Crowding, Fault, Refusal, raised
from .status import CALL, SPENT, Status

if TYPE_CHECKING:
    from .world import World


class Abandoned(BaseException):
    """The trainer has gone while a world was in mid-call."""


def main(port: int, token: str, status_file: str) -> None:
    _prepare_process()
    status = Status(status_file)
    connection = wire.Connection(port)
    connection.send_json({"token": token, "pid": os.getpid()})
    envs: list[Any] = []
    try:
        job = json.loads(connection.receive(), object_hook=lambda o: float(o["$float"]) if "$float" in o else o)
        _work(connection, job, envs, status)
    except (EOFError, ConnectionError, Abandoned):
        pass
    finally:
        _close(connection, envs)


def _prepare_process() -> None:
    faulthandler.enable()
    for stream in sys.stdout, sys.stderr:  # a crash must not take the last words with it
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(line_buffering=True, encoding="utf-8", errors="backslashreplace")
    # The trainer saves first, and then ends its workers. Handlers, unlike SIG_IGN, are not inherited
    # by the programs that a world starts; a process that it forks gets the default back.
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: None)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
        signal.signal(signal.SIGUSR2, _abandon)


def _abandon(*_: object) -> NoReturn:
    raise Abandoned


def _work(connection: wire.Connection, job: dict[str, Any], envs: list[Any], status: Status) -> None:
    def refuse_at_once(refusal: Refusal) -> NoReturn:
        connection.send_json({"refusal": refusal.lines})
        os._exit(0)

    frames = wire.Frames()
    try:
        try:
            import numpy
        except ImportError as error:
            raise Refusal(f"{sys.executable} has no NumPy", install("numpy"), ANOTHER_PYTHON) from error
        # After one large block has been freed, glibc keeps freed memory. It would otherwise give back that of each
        # step's pictures, and fetching it again takes half as long as an Atari game's step.
        numpy.empty(1 << 24, numpy.uint8)
        from . import pictures
        from .groups import Groups
        from .loading import Loader
        from .precision import Precision
        from .shapes import open_worlds
        from .slow_seeds import SeedTimer
        from .world import Worker

        if "minari" in job:
            from . import datasets

            datasets.send(connection, job)
            return
        if "opponent" in job:
            from . import opponent

            opponent.serve(connection, job, status, refuse_at_once)
        timer = SeedTimer(frames, lambda: status.seconds[SPENT])
        worker = Worker(job["python"], frames, Groups(job["python"]), Loader(refuse_at_once), timer, Precision())
        worlds, factory, warnings = open_worlds(job, worker, envs)
        if job["goals"]:
            from . import goals

            goals.serve(connection, worlds[0])
        if job["trial"]:
            from . import trial

            if trial.hold(connection, factory, worlds):
                return
        connection.send_json({"spec": worlds[0].spec(), "warnings": warnings})
    except Crowding as crowding:
        cause = crowding.cause
        problem = {"refusal": cause.lines} if isinstance(cause, Refusal) else {"fault": cause.finding()}
        connection.send_json({"disturbance": crowding.evidence, **problem})
    except Refusal as refusal:
        connection.send_json({"refusal": refusal.lines})
    except Fault as fault:
        connection.send_json({"fault": fault.finding()})
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        connection.send_json({"fault": raised("setting up the environment", error).finding()})
    else:
        around_call: Callable[[Any], ContextManager[Any]] = contextlib.nullcontext
        if job["debugger"]:
            from .debugger import Debugger

            around_call = Debugger(connection, **job["debugger"]).around_call
        while True:
            message, began = connection.receive(), time.perf_counter()
            with around_call(worlds[0].env):
                _answer(message, worlds, frames, status.words)
            status.seconds[SPENT] += time.perf_counter() - began
            connection.send(wire.FRAMES, frames.take())
            if job["pictures"]:
                status.words[CALL] = 1
                picture = pictures.take(worlds[0].env)
                status.words[CALL] = 0
                connection.send(wire.PICTURE, picture)


def _answer(message: bytes, worlds: list[World], frames: wire.Frames, status: memoryview) -> None:
    """Make each call in a CALLS message. A fault ends its own world's frame."""
    words = memoryview(message).cast("I")
    calls = words[1 : 1 + words[0]].tolist()
    values: Any = memoryview(message).cast("f")[1 + words[0] :].tolist()
    send_asked(frames)
    at = 0
    while at < len(calls):
        world, count = worlds[calls[at]], calls[at + 1]
        status[CALL] = calls[at] + 1
        end = at + 5 + (calls[at + 4] >> 1) if count == wire.RESET else at + 3 + count
        try:
            if count == wire.RESET:
                if world.parameters:
                    world.parameters.update(json.loads(words[at + 6 : end + 1].tobytes()))
                world.begin(calls[at + 2], calls[at + 3], bool(calls[at + 4] & 1))
            else:
                world.advance(calls[at + 3 : end], values, calls[at + 2])
            if world.state is not None:
                world.state.add_to(frames)
        except Abandoned:
            raise
        except BaseException as error:
            call = "reset" if count == wire.RESET else "step"
            fault = world.blamed(error) if isinstance(error, Fault) else raised(call, error)
            fault.lines.insert(1, world.last_action() if count != wire.RESET else "")
            frames.finding(fault.finding())
        at = end
    status[CALL] = 0


def _close(connection: wire.Connection, envs: list[Any]) -> None:
    if sys.platform != "win32":
        signal.signal(signal.SIGUSR2, signal.SIG_IGN)
        _mute_if_unheard()
    farewell: dict[str, Any] = {}
    for env in envs:
        try:
            getattr(env, "close", lambda: None)()
        except (Exception, SystemExit) as error:
            farewell.setdefault("fault", raised("close", error).finding())
    with contextlib.suppress(OSError):
        connection.send_json({"closed": True, **farewell})


def _mute_if_unheard() -> None:
    """Once the trainer has died a print raises an error, which would cut close() short."""
    if sys.platform != "win32":
        output = select.poll()
        output.register(1, select.POLLOUT)
        if any(events & (select.POLLERR | select.POLLHUP) for _, events in output.poll(0)):
            for stream in 1, 2:
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
