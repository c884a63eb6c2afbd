"""Reads the safetensors file in which a policy is kept."""

from __future__ import annotations

import json
import os
import re
import time
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

NEWEST_VERSION = 2
CHECKSUM = "surefoot.crc32"
# The folders in which a run keeps its earlier policies.
EARLIER = PAST_SELVES, CHECKPOINTS = "past-selves", "checkpoints"


class PolicyFile(NamedTuple):
    version: int
    metadata: dict[str, str]
    tensors: dict[str, Array]

    def document(self, name: str) -> Any:
        """It is None if the file has none of that name."""
        return json.loads(self.metadata.get(name, "null"))


def read(path: Path) -> bytes:
    """On Windows a file cannot be opened just as a run is replacing it, so this tries for a second."""
    for _ in range(50 if os.name == "nt" else 0):
        try:
            return path.read_bytes()
        except PermissionError:
            time.sleep(0.02)
    return path.read_bytes()


def locate(name: str) -> tuple[Path, Path]:
    """The run and the file that a name means: a run's folder, a file in a run, or RUN@STEPS."""
    if os.path.isdir(name):
        return Path(name), Path(name, "policy.safetensors")
    earlier = None if os.path.lexists(name) else re.fullmatch(r"(.+)@([0-9]{1,18})", name)
    if earlier:
        past, checkpoint = (Path(earlier[1], folder, f"step-{int(earlier[2]):019}.safetensors") for folder in EARLIER)
        return Path(earlier[1]), past if past.exists() else checkpoint
    folder = Path(name).parent
    return folder.parent if folder.name in EARLIER else folder, Path(name)


def parse(raw: bytes, wanted: str = "policy") -> PolicyFile:
    split = 8 + int.from_bytes(raw[:8], "little")
    try:
        header = json.loads(raw[8:split])
        metadata = header.pop("__metadata__")
        claimed = metadata[CHECKSUM]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ValueError("the file is damaged, or was not written by Surefoot") from None
    blanked = raw[:split].replace(f'"{CHECKSUM}":"{claimed}'.encode(), f'"{CHECKSUM}":"00000000'.encode(), 1)
    data = memoryview(raw)[split:]
    if f"{zlib.crc32(data, zlib.crc32(blanked)):08x}" != claimed:
        raise ValueError("the file is damaged: its checksum does not match")
    kind, version = metadata.get("surefoot.kind"), metadata.get("surefoot.version")
    if kind != wanted:
        raise ValueError(f"the file holds a {kind}, not a {wanted}")
    if version not in map(str, range(1, NEWEST_VERSION + 1)):
        raise ValueError(
            f"the file has format version {version}, and this Surefoot reads up to {NEWEST_VERSION}: use a newer one"
        )
    tensors = {}
    for name, entry in header.items():
        first, end = entry["data_offsets"]
        if entry["dtype"] == "F32":  # a checkpoint has others too
            tensors[name] = np.frombuffer(data[first:end], "<f4").reshape(entry["shape"])
    return PolicyFile(int(version), metadata, tensors)
