"""pdb in one step of a world, for a person at the trainer's terminal."""

from __future__ import annotations

import contextlib
import json
import pdb
from typing import Any, Callable, Iterator

from . import wire
from .problems import summary
from .seeding import layers


class Terminal:
    """A text stream that is the trainer's terminal."""

    def __init__(self, connection: wire.Connection) -> None:
        self.connection = connection

    def write(self, text: str) -> int:
        self.connection.send_json({"show": text})
        return len(text)

    def flush(self) -> None:
        """Nothing is held back."""

    def readline(self) -> str:
        self.connection.send_json({"read": True})
        line: str = json.loads(self.connection.receive())
        return line


class Debugger:
    def __init__(self, connection: wire.Connection, step: int, post_mortem: bool) -> None:
        self.connection, self.step, self.post_mortem = connection, step, post_mortem
        self.terminal: Any = Terminal(connection)
        self.calls = 0

    @contextlib.contextmanager
    def around_call(self, env: Any) -> Iterator[None]:
        """Count a call to the world, and if it is the chosen one, stop in the user's own method."""
        self.calls += 1
        if self.calls != self.step + 1:
            yield
            return
        name = "step" if self.step else "reset"
        *_, innermost = (layer for layer in layers(env) if hasattr(layer, "__dict__"))
        method = getattr(innermost, name)

        def debugged(*args: Any, **kwargs: Any) -> Any:
            delattr(innermost, name)
            return self._run(method, args, kwargs)

        setattr(innermost, name, debugged)
        try:
            with contextlib.redirect_stdout(self.terminal):
                yield
        finally:
            self.connection.send_json({"done": True})

    def _run(self, method: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        session = pdb.Pdb(stdin=self.terminal, stdout=self.terminal, nosigint=True, readrc=False)
        session.set_quit = session.set_continue  # type: ignore[method-assign]  # quitting would break off the step
        if not self.post_mortem:
            return session.runcall(method, *args, **kwargs)
        try:
            return method(*args, **kwargs)
        except Exception as error:
            self.terminal.write(summary(error) + "\n")
            session.reset()
            session.interaction(None, error.__traceback__ and error.__traceback__.tb_next)
            raise
