"""Builds the trainer with Go, and puts it among the wheel's scripts."""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Go itself needs macOS 12.
PLATFORMS = {
    "linux/amd64": "manylinux_2_17_x86_64.manylinux2014_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.manylinux2014_aarch64",
    "linux/amd64/static": "musllinux_1_1_x86_64",
    "linux/arm64/static": "musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}
MODULE = "github.com/surefoot-rl/surefoot"
NOTICES = "THIRD-PARTY-NOTICES.txt"


class BuildTrainer(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.clone = Path(self.root).parent
        self.variables = {**os.environ, "CGO_ENABLED": "0"}
        target = self.target()
        if target not in PLATFORMS:
            raise RuntimeError(f"there is no wheel for {target}; the platforms are {', '.join(PLATFORMS)}")
        system, processor, *static = target.split("/")
        self.variables.update(GOOS=system, GOARCH=processor)
        program = ["-tags=novulkan", "./cmd/surefoot"] if static else ["./cmd/surefoot"]

        self.scratch = tempfile.TemporaryDirectory(prefix="surefoot-wheel-")
        binary = Path(self.scratch.name, "surefoot.exe" if system == "windows" else "surefoot")
        stamp = f"-X {MODULE}/cli.release=v{self.metadata.version}"
        self.go("build", "-trimpath", f"-ldflags=-s -w {stamp}", "-o", str(binary), *program)
        notices = Path(self.scratch.name, NOTICES)
        notices.write_bytes(self.notices(program).encode())

        build_data["shared_scripts"] = {str(binary): binary.name}
        build_data["extra_metadata"] = {str(notices): NOTICES, str(self.clone / "LICENSE"): "LICENSE"}
        build_data["tag"] = "py3-none-" + PLATFORMS[target]
        build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

    def target(self) -> str:
        """Loading Vulkan takes glibc, so a Linux that has another C library gets the static program."""
        if os.environ.get("SUREFOOT_TARGET"):
            return os.environ["SUREFOOT_TARGET"]
        target, host = (self.go("env", f"GO{of}OS", f"GO{of}ARCH").split() for of in ("", "HOST"))
        if target == host and host[0] == "linux" and platform.libc_ver()[0] != "glibc":
            target.append("static")
        return "/".join(target)

    def notices(self, program: list[str]) -> str:
        """The licences of the code that is linked into the program, which ask to travel with it."""
        listed = self.go(
            "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", *program
        )
        folders = {name: Path(folder) for name, folder in (line.split(" ", 1) for line in listed.splitlines() if line)}
        files = {name: _licences(folder) for name, folder in folders.items()}
        # Some systems' packages of Go move its licence away. golang.org/x/sys has the same one.
        files["Go"] = _licences(Path(self.go("env", "GOROOT").strip())) or files["golang.org/x/sys"]
        files.update({embedded.stem: [embedded] for embedded in (self.clone / "internal").rglob("*.LICENSE")})
        unlicensed = [name for name, found in files.items() if not found]
        if unlicensed:
            raise RuntimeError(f"no licence was found for {', '.join(unlicensed)}")
        return "".join(
            f"{'=' * 80}\n{name}\n\n{file.read_text(encoding='utf-8', errors='replace')}\n"
            for name in sorted(files)
            for file in files[name]
        )

    def go(self, *arguments: str) -> str:
        go = shutil.which("go")
        if not (self.clone / "go.mod").is_file():
            raise RuntimeError("the wheel is built within a clone of Surefoot: pip install ./python")
        if go is None:
            raise RuntimeError("building Surefoot needs Go on the PATH (https://go.dev/dl); a built wheel does not")
        return subprocess.check_output([go, *arguments], cwd=self.clone, env=self.variables, encoding="utf-8")


def _licences(folder: Path) -> list[Path]:
    named = re.compile(r"(LICEN[CS]E|COPYING|NOTICE)", re.IGNORECASE)
    return sorted(
        file for file in folder.iterdir() if named.match(file.name) and file.is_file() and file.suffix != ".go"
    )
