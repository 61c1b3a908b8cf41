"""Writing the user's files, so that a failure leaves each as it was."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from ..dialects.core.errors import BadFile, MissingFile

Contents: TypeAlias = bytes | Iterable[bytes | memoryview]
"""All of a file, or its pieces in order."""


def replace_files(*files: tuple[str | os.PathLike[str], Contents]) -> None:
    """Writes a draft beside each file. Only when all are on the disk do they take the files' places, in order."""
    drafts: dict[str, tuple[Path, Path]] = {}
    name = ""
    try:
        for path, contents in files:
            name, pieces = os.fspath(path), [contents] if isinstance(contents, bytes) else contents
            if os.path.exists(name) and not os.path.isfile(name):  # such as /dev/null or a pipe
                with open(name, "wb") as file:
                    file.writelines(pieces)
                continue
            if name in drafts:
                raise BadFile("cannot hold two outputs; give each a path of its own", name)
            target = Path(os.path.realpath(name))  # a symbolic link stays one
            draft = target.with_name(f".pullback-{uuid.uuid4().hex}.tmp")
            drafts[name] = draft, target
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
        for name in drafts:
            os.replace(*drafts[name])
    except BadFile:
        raise
    except OSError as error:
        kind = MissingFile if isinstance(error, FileNotFoundError) else BadFile
        raise kind(f"cannot be written: {error.strerror or error}", name) from None
    finally:
        for draft, _ in drafts.values():
            if os.path.exists(draft):
                draft.unlink()
