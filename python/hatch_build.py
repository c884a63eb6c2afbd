"""Builds the trainer with Go, and puts it among the wheel's scripts."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The binary is static, so one Linux wheel serves glibc and musl. Go itself needs macOS 12.
PLATFORMS = {
    "linux/amd64": "manylinux_2_17_x86_64.manylinux2014_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.manylinux2014_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class BuildTrainer(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        target = "/".join(self.go("env", "GOOS", "GOARCH").split())
        if target not in PLATFORMS:
            raise RuntimeError(f"there is no wheel for {target}; the platforms are {', '.join(PLATFORMS)}")
        self.scratch = tempfile.TemporaryDirectory(prefix="surefoot-wheel-")
        binary = Path(self.scratch.name, "surefoot.exe" if target.startswith("windows") else "surefoot")
        self.go("build", "-ldflags=-s -w", "-o", str(binary), "./cmd/surefoot")
        build_data["shared_scripts"] = {str(binary): binary.name}
        build_data["tag"] = "py3-none-" + PLATFORMS[target]
        build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

    def go(self, *arguments: str) -> str:
        clone, go = Path(self.root).parent, shutil.which("go")
        if not (clone / "go.mod").is_file():
            raise RuntimeError("the wheel is built within a clone of Surefoot: pip install ./python")
        if go is None:
            raise RuntimeError("building Surefoot needs Go on the PATH (https://go.dev/dl); a built wheel does not")
        return subprocess.check_output([go, *arguments], cwd=clone, env={**os.environ, "CGO_ENABLED": "0"}, text=True)
