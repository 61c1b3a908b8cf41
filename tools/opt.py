"""`pullback-opt`: reads MLIR text, runs passes on it and prints it, with the flags of `xdsl-opt` and `mlir-opt`."""

from __future__ import annotations

import argparse
import inspect
import re
import sys
import textwrap
from collections.abc import Sequence
from typing import Any

from xdsl.passes import get_pass_option_infos

from ..dialects.core.errors import Error
from ..dialects.syntax.text import our_dialects, to_text
from ..lowering.stages import LISTINGS, Pipeline, text_after
from ..passes.manager.pipeline import Instruments
from ..passes.manager.registry import XDSL_PASSES, is_xdsls, pass_named, pass_names
from ..passes.normalize.partial_evaluate import public_names
from .console import ArgumentParser, exit_status, read_input, read_module, report, write_outputs
from .expectations import mismatches

SEPARATOR = "// -----"


def main(argv: Sequence[str] | None = None) -> int:
    return exit_status(lambda: _run(sys.argv[1:] if argv is None else argv))


def _run(argv: Sequence[str]) -> int:
    options = _argument_parser().parse_args([_long_form(word) for word in argv])
    if options.show_dialects:
        print("Available Dialects:", ",".join(sorted(our_dialects())), "and those of xDSL")
        return 0
    pipeline = Pipeline(options.passes)
    for name in (*options.print_before, *options.print_after):
        pass_named(name)
    instruments = Instruments(
        verify_each=options.verify_each == "true",
        print_before=options.print_before_all or options.print_before,
        print_after=options.print_after_all or options.print_after,
        timing=options.timing,
        generic=options.generic,
        locations=options.locations,
    )
    text, name = read_input(options.input)
    outputs, failed = [], False
    for chunk in _split(text) if options.split_input_file else [text]:
        failure = None
        try:
            module = read_module(chunk, name)
            pipeline.run(module, instruments)
            if options.target in LISTINGS:
                outputs.append(text_after(module, public_names(module), options.target))
            else:
                outputs.append(to_text(module, options.generic, options.locations))
        except Error as error:
            failure = error
            outputs.append("")
        for fault in mismatches(failure, chunk, name) if options.verify_diagnostics else filter(None, [failure]):
            report(fault, name, text)
            failed = True
    if not failed or options.output == "-":
        write_outputs((options.output, f"{SEPARATOR}\n".join(outputs)))
    return int(failed)


def _split(text: str) -> list[str]:
    """The parts between separators, each padded so that its lines keep their numbers."""
    chunks, lines = [], 0
    for chunk in re.split(rf"(?m)^[ \t]*{SEPARATOR}[ \t]*$", text):
        chunks.append("\n" * lines + chunk)
        lines += chunk.count("\n")
    return chunks


def _long_form(word: str) -> str:
    """LLVM's tools take one dash as well as two. A pass as a flag, `--name="options"`, is `--passes=name{options}`."""
    flag, equals, value = word.partition("=")
    name = flag.lstrip("-")
    if not flag.startswith("-") or not re.fullmatch(r"[a-z][\w-]+", name):
        return word
    if name in pass_names():
        return f"--passes={name}{{{value}}}"
    return f"--verify-each={value or 'true'}" if name == "verify-each" else f"--{name}{equals}{value}"


def describe_passes() -> str:
    paragraphs = ["passes (as --name, --name='option=value ...', or in a pipeline as name{option=value ...}):"]
    for name in pass_names():
        cls = pass_named(name)
        summary = XDSL_PASSES[name] if name in XDSL_PASSES and is_xdsls(cls) else inspect.cleandoc(cls.__doc__ or "")
        lines = [f"  --{name}"]
        for paragraph in summary.split("\n\n"):
            lines += textwrap.wrap(paragraph, 100, initial_indent=" " * 6, subsequent_indent=" " * 6)
        for option, type, default in get_pass_option_infos(cls):  # pyright: ignore[reportArgumentType]
            if option != "name":
                lines.append(f"        {option.replace('_', '-')}: {type}" + (f" = {default}" if default else ""))
        paragraphs.append("\n".join(lines))
    return "\n".join(paragraphs)


class _OptParser(ArgumentParser):
    def format_help(self) -> str:
        return f"{super().format_help()}\n{describe_passes()}\n"


def _argument_parser() -> ArgumentParser:
    parser = _OptParser("pullback-opt", "%(prog)s [options] [passes] [input]", "Runs passes on MLIR text.")
    parser.allow_abbrev = False

    def flag(dest: str, help: str, *names: str) -> None:
        parser.add_argument(*names, dest=dest, action="store_true", help=help)

    def names(dest: str, help: str, *flags: str) -> None:
        many: dict[str, Any] = {"action": "extend", "type": lambda text: text.split(","), "default": []}
        parser.add_argument(*flags, dest=dest, metavar="PASSES", help=help, **many)

    parser.add_version()
    parser.add_argument("input", nargs="?", default="-", help="an .mlir or .onnx file (default: standard input)")
    parser.add_argument("-o", "--output-file", dest="output", default="-", help="written only if all goes well")
    parser.add_argument(
        *("-p", "--passes", "--pass-pipeline"),
        action="append",
        default=[],
        metavar="PIPELINE",
        help="such as 'differentiate{func=loss wrt=0,1},cse', or 'builtin.module(cse)'",
    )
    parser.add_argument(
        *("-t", "--target"),
        choices=["mlir", *LISTINGS],
        default="mlir",
        help="llvm and asm lower the rest of the way after the passes, for this machine",
    )
    flag("split_input_file", f"treat the parts between '{SEPARATOR}' lines separately", "--split-input-file")
    flag("verify_diagnostics", "check errors against the expected-error comments", "--verify-diagnostics")
    parser.add_argument("--verify-each", choices=["true", "false"], default="true", help="verify after each pass")
    flag("generic", "print the form that any MLIR tool reads", "--mlir-print-op-generic", "--print-op-generic")
    flag("locations", "print each operation's source", "--mlir-print-debuginfo", "--print-debuginfo")
    flag("print_before_all", "print the IR before each pass, to standard error", "--mlir-print-ir-before-all")
    flag("print_after_all", "and after each pass", "--mlir-print-ir-after-all", "--print-between-passes")
    names("print_before", "print the IR before these passes", "--mlir-print-ir-before")
    names("print_after", "print the IR after these passes", "--mlir-print-ir-after")
    flag("timing", "print how long each pass takes, to standard error", "--mlir-timing", "--time-passes")
    flag("show_dialects", "list the dialects", "--show-dialects")
    for name in pass_names():  # never matched, thanks to _long_form, but suggested
        parser.add_argument(f"--{name}", action="store_true", help=argparse.SUPPRESS)
    return parser


if __name__ == "__main__":
    sys.exit(main())
