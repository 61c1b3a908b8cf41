"""The machines that the native runtime is written for, and how much of this one the process may use."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

from ...dialects.core.errors import Unsupported

SYSTEMS = "linux", "darwin", "freebsd"
ARCHITECTURES = "x86_64", "aarch64"
ROOT = Path("/")


def require_support(architecture: str, way_out: str) -> None:
    """Elsewhere, LLVM or the runtime would end the process."""
    if not sys.platform.startswith(SYSTEMS):
        lack = f"needs Linux, macOS or FreeBSD, and this system is '{sys.platform}'"
    elif architecture not in ARCHITECTURES:
        lack = f"needs an x86-64 or AArch64 processor, and this one is '{architecture}'"
    else:
        return
    raise Unsupported(f"compiled code {lack}; {way_out}")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _control_groups("cpu"):
        match _numbers(group / "cpu.max") or _numbers(group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"):
            case [quota, period]:
                cores = min(cores, max(1, quota // period))
    return cores


@cache
def usable_memory() -> int:
    files = [group / name for group in _control_groups("memory") for name in ("memory.max", "memory.limit_in_bytes")]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_numbers(*files)])


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's cgroups, of either version, and of all above them: each one's limit holds."""
    memberships = (line.split(":", 2) for line in _read(ROOT / "proc/self/cgroup").splitlines())
    paths = {name: PurePosixPath(path) for _, names, path in memberships for name in names.split(",")}
    yield ROOT / "sys/fs/cgroup"  # a container's own, also where /proc does not tell
    for mount in _read(ROOT / "proc/self/mountinfo").splitlines():
        fields = [re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), field) for field in mount.split(" ")]
        (top, place), (kind, _, options) = fields[3:5], fields[-3:]
        if kind == "cgroup2" or (kind == "cgroup" and controller in options.split(",")):
            path = paths.get("" if kind == "cgroup2" else controller, PurePosixPath(top))
            inside = path.relative_to(top) if path.is_relative_to(top) and ".." not in path.parts else PurePosixPath()
            yield from (ROOT / place.lstrip("/") / group for group in (inside, *inside.parents))


def _numbers(*files: Path) -> list[int]:
    """No limit is written `max` or `-1`, and gives no number."""
    return [int(word) for file in files for word in _read(file).split() if word.isdecimal()]


def _read(file: Path) -> str:
    try:
        return file.read_text(errors="surrogateescape")
    except OSError:
        return ""
