"""What both commands share: reading input, writing output whole or not at all, and reporting errors."""

from __future__ import annotations

import argparse
import atexit
import gc
import os
import re
import sys
from collections.abc import Callable
from importlib.metadata import entry_points, version
from typing import Any, NoReturn

from xdsl.dialects.builtin import ModuleOp

from ..dialects.core.errors import BadValue, Error, suggest
from ..dialects.syntax.text import decode, parse, read_text
from ..runtime.files import replace_files

STDIN = "<stdin>"


class ArgumentParser(argparse.ArgumentParser):
    """Answers a mistake with one line, and a suggestion."""

    def add_version(self) -> None:
        self.add_argument("--version", action="version", version=f"pullback {version('pullback')}")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:  # pyright: ignore
        options, unknown = super().parse_known_args(args, namespace)
        for flag in (word.partition("=")[0] for word in unknown if word.startswith("-")):
            self.error(f"there is no option '{flag}'{suggest(flag, self._option_string_actions)}")
        return options, unknown

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def load_plugins() -> None:
    """Imports the modules that installed packages list under the entry point `pullback.plugins`."""
    for plugin in entry_points(group="pullback.plugins"):
        try:
            plugin.load()
        except Exception as error:
            raise BadValue(f"the plugin '{plugin.name}' ({plugin.value}) does not load: {error}") from None


def read_input(path: str) -> tuple[str, str]:
    """The text of a file, or of standard input for `-`, and the name that errors call it."""
    if _is_onnx(path):
        return "", path
    return (decode(sys.stdin.buffer.read(), STDIN), STDIN) if path == "-" else (read_text(path), path)


def _is_onnx(path: str) -> bool:
    return path.lower().endswith(".onnx")


def read_module(text: str, name: str) -> ModuleOp:
    """The module in what `read_input` gave. An ONNX model has no text, and is imported from its file."""
    if not _is_onnx(name):
        return parse(text, name)
    from ..frontend.importers.onnx import load_module  # only now, since it loads the whole frontend

    return load_module(name)


def write_outputs(*outputs: tuple[str, str | bytes]) -> None:
    """Each is a path, or "-" for the standard output, and its contents. A failure leaves all files as they were."""
    encoded = [(path, data.encode() if isinstance(data, str) else data) for path, data in outputs]
    replace_files(*(output for output in encoded if output[0] != "-"))
    sys.stdout.flush()
    sys.stdout.buffer.writelines(data for path, data in encoded if path == "-")
    sys.stdout.buffer.flush()


def place_of(error: Error, name: str) -> tuple[int, int] | None:
    """The line and column of the error, if it lies in the file with this name."""
    found = re.match(rf"{re.escape(name)}:(\d+)(?::(\d+))?", error.source)
    return (int(found[1]), int(found[2] or 1)) if found else None


def report(error: Error, name: str = "", text: str = "") -> None:
    """Prints the error, and under it the line of `text` that it is about."""
    print(f"error: {_printable(str(error))}", file=sys.stderr)
    lines = text.split("\n")
    if (place := place_of(error, name)) and 0 < place[0] <= len(lines) and lines[place[0] - 1].strip():
        start = max(0, place[1] - 80)
        excerpt = _printable(lines[place[0] - 1][start : start + 160].replace("\t", " "))
        print(excerpt, " " * (place[1] - 1 - start) + "^", sep="\n", file=sys.stderr)


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def exit_status(command: Callable[[], int]) -> int:
    """Runs a command, whose foreseeable failures end in a message and not in a traceback."""
    atexit.register(gc.freeze)  # Python's last collections would take a fifth of a short command's time
    try:
        load_plugins()
        return command()
    except Error as error:
        report(error)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # `| head` has seen enough; Python must not flush again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
