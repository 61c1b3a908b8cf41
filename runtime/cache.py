"""The cache of object code on disk. Its files may be damaged, deleted or shared at any time: that only costs a miss."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import llvmlite
import numpy as np
import xdsl

MOST_BYTES = 512 << 20
SWEEP_ONE_IN = 32  # writes, since a sweep reads the whole folder
_CHECKSUM_BYTES = 32
_OURS = re.compile(r"[0-9a-f]{64}\.pullback.*")


@dataclass(frozen=True)
class Artifact:
    code: bytes
    attributes: dict[str, Any]
    """What the caller must know about the code, as JSON."""


def key_of(*parts: object) -> str:
    """Names what this very compiler makes from `parts`, which must have faithful `repr`s."""
    return hashlib.sha256(repr((_COMPILER, parts)).encode()).hexdigest()


def _sources(folder: str) -> Iterator[str]:
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        if entry.name.endswith(".py"):
            yield entry.path
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _sources(entry.path)


def _identify_compiler() -> str:
    digest, root = hashlib.sha256(), Path(__file__).parent.parent
    for layer in "dialects", "passes", "lowering", "runtime", "frontend":
        for path in sorted(_sources(os.path.join(root, layer))):
            with contextlib.suppress(OSError), open(path, "rb", buffering=0) as file:
                digest.update(file.read())
    # Asking xDSL for its version takes longer than a whole hit. Installing any version changes this file's time.
    installed = Path(xdsl.__file__).stat().st_mtime_ns
    return f"{digest.hexdigest()} {installed} {llvmlite.__version__} {np.__version__} {sys.version}"


_COMPILER = _identify_compiler()


def folder() -> Path | None:
    if os.environ.get("PULLBACK_CACHE") == "0":
        return None
    if chosen := os.environ.get("PULLBACK_CACHE_DIR"):
        return Path(chosen)
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(base, "pullback") if os.path.isabs(base) else None


def get(key: str) -> Artifact | None:
    if (home := folder()) is None:
        return None
    path = home / f"{key}.pullback"
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, body = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    if checksum != _checksum(key, body):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)  # a sweep takes the least recently used
    attributes, _, code = body.partition(b"\n")
    return Artifact(code, json.loads(attributes))


def put(key: str, artifact: Artifact) -> None:
    if (home := folder()) is None:
        return
    body = json.dumps(artifact.attributes).encode() + b"\n" + artifact.code
    with contextlib.suppress(OSError):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(prefix=f"{key}.pullback.", dir=home)
        try:
            with open(descriptor, "wb") as file:
                file.write(_checksum(key, body) + body)
            os.replace(temporary, home / f"{key}.pullback")
        finally:
            Path(temporary).unlink(missing_ok=True)
        if int(key, 16) % SWEEP_ONE_IN == 0 or len(body) > MOST_BYTES // 1024:
            _sweep(home)


def _sweep(home: Path) -> None:
    """Deletes the oldest of our files until the rest fit. The folder may hold other files too."""
    files: list[tuple[int, int, str]] = []
    for entry in os.scandir(home):
        if _OURS.fullmatch(entry.name):
            with contextlib.suppress(OSError):
                files.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    kept = 0
    for _, size, path in sorted(files, reverse=True):
        kept += size
        if kept > MOST_BYTES:
            with contextlib.suppress(OSError):
                os.unlink(path)


def _checksum(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).digest()
