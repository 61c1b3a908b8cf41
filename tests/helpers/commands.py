"""Runs `pullback-opt`, `pullback` and `filecheck` inside the test process, where each costs milliseconds."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from typing import NamedTuple
from unittest.mock import patch


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def _filecheck(arguments):
    from filecheck.matcher import Matcher
    from filecheck.options import parse_argv_options

    matcher = Matcher.from_opts(parse_argv_options(["filecheck", *arguments]))
    matcher.stderr = sys.stderr
    return matcher.run()


COMMANDS = {
    "pullback-opt": lambda arguments: import_module("pullback.tools.opt").main(arguments),
    "pullback": lambda arguments: import_module("pullback.tools.cli").main(arguments),
    "filecheck": _filecheck,
}


def run(command, *arguments, stdin=""):
    def stream(data=b""):
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", write_through=True)

    out, err = stream(), stream()
    source = stream(stdin.encode() if isinstance(stdin, str) else stdin)
    with patch.object(sys, "stdin", source), redirect_stdout(out), redirect_stderr(err):
        try:
            status = COMMANDS[command]([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return Outcome(status or 0, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
