"""The messages between a worker and the trainer. wire.go describes them."""

from __future__ import annotations

import functools
import json
import socket
import struct
from typing import Any

# Kinds of message.
JSON, CALLS, FRAMES, PICTURE = 1, 2, 3, 4
# Kinds of record in a FRAMES message.
AGENT, JOIN, GROUP, FINDING, FINISH, SPOIL, MEASURE, BOUND, ASKED, LATE, TEAM, STATE, EXACT = range(1, 14)
# Endings.
RUNNING, DROPPED, TRUNCATED, TERMINATED = 0, 1, 2, 3
# An agent's flags hold its ending, and these.
ASK, HAS_OBS, HAS_MASK, WON, LOST = 4, 8, 16, 32, 64
DREW = WON | LOST

RESET = 0xFFFFFFFF

CHUNK = 1 << 16  # bytes to ask the socket for
LARGE = 1 << 18  # bytes that take longer to copy than a second call to the socket takes

_header = struct.Struct("<IB")
HEADER_SIZE = _header.size
_agent = struct.Struct("<BBId").pack
_numbered = struct.Struct("<BI").pack
_valued = struct.Struct("<Bd").pack
_finishes = [bytes([FINISH, ending]) for ending in range(4)]
_lone_agent = struct.Struct("<6sd").pack
_LONE_ASK, _GOES_ON = struct.pack("<BBI", AGENT, ASK | HAS_OBS, 0), _finishes[RUNNING]
_STATE = bytes([STATE])


class Connection:
    """A socket that carries whole messages."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.settimeout(None)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.unread = b""

    def send(self, kind: int, body: bytes) -> None:
        header = _header.pack(len(body), kind)
        if len(body) > LARGE:
            self.socket.sendall(header)
            self.socket.sendall(body)
        else:
            self.socket.sendall(header + body)

    def send_json(self, value: Any) -> None:
        self.send(JSON, json.dumps(value).encode())

    def receive(self) -> bytes:
        """The body of the next message. Raises EOFError once the trainer has no more."""
        data = self.unread or self.socket.recv(CHUNK)
        if len(data) < HEADER_SIZE:
            data = self._fill(data, HEADER_SIZE)
        end = HEADER_SIZE + _header.unpack_from(data)[0]
        if len(data) < end:
            data = self._fill(data, end)
        self.unread = data[end:]
        return data[HEADER_SIZE:end]

    def _fill(self, data: bytes, size: int) -> bytes:
        """Read until there are at least so many bytes."""
        filled = bytearray(data)
        while len(filled) < size:
            more = self.socket.recv(CHUNK)
            if not more:
                raise EOFError
            filled += more
        return bytes(filled)


def _text(text: str) -> bytes:
    data = text.encode("utf-8", "backslashreplace")
    return struct.pack("<I", len(data)) + data


# The text of a name that is likely to come again.
_name = functools.lru_cache(maxsize=1024)(_text)


def picture(head: dict[str, Any], pixels: bytes = b"") -> bytes:
    return _text(json.dumps(head)) + pixels


def goal_rewards(body: bytes = b"", fault: dict[str, Any] | None = None) -> bytes:
    return _text(json.dumps(fault) if fault else "") + body


class Frames:
    """The records of one FRAMES message, as they are written."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []
        self.repeats: dict[tuple[str, str], int] = {}

    def join(self, number: int, name: str, group: str, team: str = "") -> None:
        self.parts += (_numbered(JOIN, number), _name(name), _name(group), _name(team))

    def declare(self, group: dict[str, Any]) -> None:
        self.parts.append(bytes([GROUP]) + _text(json.dumps(group)))

    def agent(self, number: int, flags: int, reward: float, obs: bytes = b"", mask: bytes = b"") -> None:
        if obs:
            flags |= HAS_OBS | HAS_MASK if mask else HAS_OBS
        self.parts += (_agent(AGENT, flags, number, reward), obs, mask)

    def lone_step(self, reward: float, obs: bytes) -> None:
        """The whole frame of a world whose one agent is asked again, with no mask."""
        self.parts += (_lone_agent(_LONE_ASK, reward), obs, _GOES_ON)

    def measure(self, name: str, value: float) -> None:
        self.parts += (_valued(MEASURE, value), _name(name))

    def late_reward(self, name: str, reward: float) -> None:
        self.parts += (_valued(LATE, reward), _name(name))

    def team_reward(self, team: str, reward: float) -> None:
        self.parts += (_valued(TEAM, reward), _name(team))

    def reopen(self) -> int:
        """Take back the record that has just finished a frame, and give its ending."""
        return self.parts.pop()[1]

    def state(self, row: bytes) -> None:
        self.parts += (_STATE, row)

    def asked(self, parameter: str) -> None:
        self.parts.append(bytes([ASKED]) + _text(parameter))

    def bound(self, agents: int) -> None:
        """The most agents that the world is expected to ask in one call. With 0, there is no telling."""
        self.parts.append(_numbered(BOUND, agents))

    def exact(self, number: int, group: str, field: int, values: bytes) -> None:
        """A field of an agent's observation, as float64s."""
        self.parts += (struct.pack("<BII", EXACT, number, field), _name(group), struct.pack("<I", len(values)), values)

    def finish(self, ending: int) -> None:
        self.parts.append(_finishes[ending])

    def finding(self, finding: dict[str, Any]) -> None:
        self.parts.append(bytes([FINDING]) + _text(json.dumps(finding)))

    def spoil(self, number: int, finding: dict[str, Any]) -> None:
        self.parts.append(_numbered(SPOIL, number) + _text(json.dumps(finding)))

    def warn(self, code: str, agent: str, *lines: str, field: str = "") -> None:
        """Send a warning whole the first time. After that it is only counted."""
        if (code, field) in self.repeats:
            self.repeats[code, field] += 1
        else:
            self.repeats[code, field] = 0
            self.finding({"severity": "warning", "code": code, "agent": agent, "lines": lines, "field": field})

    def take(self) -> bytes:
        for (code, field), count in self.repeats.items():
            if count:
                self.finding({"severity": "warning", "code": code, "field": field, "lines": [""], "count": count})
                self.repeats[code, field] = 0
        body = b"".join(self.parts)
        self.parts.clear()
        return body
