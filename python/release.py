"""Builds a wheel and an archive for every desktop, and their checksums. It needs Go and pip."""

from __future__ import annotations

import argparse
import gzip
import hashlib
import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from pathlib import Path

CLONE = Path(__file__).resolve().parent.parent
TARGETS = [
    f"{system}/{processor}{kind}"
    for system, kind in [("linux", ""), ("linux", "/static"), ("windows", ""), ("darwin", "")]
    for processor in ("amd64", "arm64")
]
# What a user of the program may need beside it.
COMPANIONS = ["README.md", "LICENSE", "docs", "examples", "sdk/surefoot.h", "sdk/surefoot", "sdk/godot", "sdk/unreal"]
# Every file gets the date that hatchling gives a wheel's, so that one commit always gives the same bytes.
DATE = int(os.environ.get("SOURCE_DATE_EPOCH", 1580601600))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"all by default: {', '.join(TARGETS)}")
    parser.add_argument("--out", type=Path, default=CLONE / "dist", help="where the files go (default: dist)")
    options = parser.parse_args()
    for target in options.targets:
        if target not in TARGETS:
            parser.error(f"there is no target {target}; the targets are {', '.join(TARGETS)}")
    for program in "go", "git":
        if not shutil.which(program):
            parser.error(f"{program} is not on the PATH")

    companions, made = read_companions(), []
    options.out.mkdir(parents=True, exist_ok=True)
    for target in options.targets or TARGETS:
        wheel = build_wheel(target, options.out)
        made += [wheel, build_archive(target, wheel, companions)]
        print(*made[-2:], sep="\n", flush=True)
    sums = "".join(f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in sorted(made))
    (options.out / "SHA256SUMS").write_bytes(sums.encode())


def read_companions() -> dict[str, bytes]:
    """Git names them, so that nothing which merely lies in their folders is published."""
    names = subprocess.check_output(["git", "ls-files", "-z", "--", *COMPANIONS], cwd=CLONE, encoding="utf-8")
    return {name: (CLONE / name).read_bytes() for name in names.split("\0") if name and not name.endswith("_test.go")}


def build_wheel(target: str, out: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch]
        if subprocess.call([*pip, str(CLONE / "python")], env={**os.environ, "SUREFOOT_TARGET": target}):
            sys.exit(f"the wheel for {target} could not be built")
        (wheel,) = Path(scratch).iterdir()
        return Path(shutil.copyfile(wheel, out / wheel.name))


def build_archive(target: str, wheel: Path, companions: dict[str, bytes]) -> Path:
    """The archive has the wheel's very program."""
    stem = "-".join([*wheel.name.split("-")[:2], *target.replace("darwin", "macos").split("/")])
    files = {f"{stem}/{name}": (contents, 0o644) for name, contents in companions.items()}
    with zipfile.ZipFile(wheel) as packed:
        for name in packed.namelist():
            if ".data/scripts/" in name or name.endswith("/THIRD-PARTY-NOTICES.txt"):
                files[f"{stem}/{Path(name).name}"] = packed.read(name), 0o755 if "/scripts/" in name else 0o644
    write, ending = (write_zip, ".zip") if target.startswith("windows") else (write_tar, ".tar.gz")
    write(wheel.with_name(stem + ending), dict(sorted(files.items())))
    return wheel.with_name(stem + ending)


def write_zip(path: Path, files: dict[str, tuple[bytes, int]]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, (contents, mode) in files.items():
            entry = zipfile.ZipInfo(name, time.gmtime(DATE)[:6])
            entry.create_system, entry.external_attr = 3, mode << 16  # as Unix writes it, wherever this runs
            archive.writestr(entry, contents, zipfile.ZIP_DEFLATED)


def write_tar(path: Path, files: dict[str, tuple[bytes, int]]) -> None:
    with gzip.GzipFile(path, "wb", mtime=DATE) as packed, tarfile.open(fileobj=packed, mode="w") as archive:
        for name, (contents, mode) in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode, entry.mtime = len(contents), mode, DATE
            archive.addfile(entry, io.BytesIO(contents))


if __name__ == "__main__":
    main()
