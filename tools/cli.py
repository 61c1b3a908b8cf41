"""`pullback`: runs, compiles, checks, profiles and draws the functions of an .mlir file."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp

from ..dialects.core.errors import BadValue, Error, describe, named, suggest
from ..dialects.core.verify import symbols_of
from ..lowering.stages import Pipeline
from ..passes.rewriting.call_graph import functions_of, is_public
from ..passes.upstream.importer import imported
from ..runtime import program
from . import draw
from .arrays import FORMS, draw_arguments, named_results, read_arguments, save_results, show_results
from .console import ArgumentParser, exit_status, read_input, read_module, report, write_outputs


def main(argv: Sequence[str] | None = None) -> int:
    options = _argument_parser().parse_args(_joined_inputs(sys.argv[1:] if argv is None else argv))

    def command() -> int:
        pipeline = Pipeline(options.passes)
        text, name = read_input(options.file)
        try:
            module = read_module(text, name)
            pipeline.run(module)
            if options.command is _compile:
                _compile(module, name, options)
            else:
                options.command(module, _chosen_function(module, options.function, name), options)
        except Error as error:
            report(error, name, text)
            return 1
        return 0

    return exit_status(command)


def _chosen_function(module: ModuleOp, name: str | None, file: str) -> func.FuncOp:
    functions = {op.sym_name.data: op for op in module.ops if isinstance(op, func.FuncOp) and op.body.blocks}
    candidates = [function for function in functions.values() if is_public(function)] or list(functions.values())
    if name is None and len(candidates) == 1:
        return candidates[0]
    name = (name or "main").removeprefix("@")
    if name not in functions:
        listed = ", ".join(f.sym_name.data for f in candidates[:10]) + ", ..." * (len(candidates) > 10)
        choice = f"; choose one with --function: {listed}" if functions else ""
        raise BadValue(f"there is no function @{name}{suggest(name, functions) or choice}", file)
    return functions[name]


def _run(module: ModuleOp, function: func.FuncOp, options: Namespace) -> None:
    arguments = read_arguments(options.input)
    make = program.interpret if options.interpret else program.compile
    results = named_results(make(module)[function.sym_name.data], arguments)
    if options.output is None:
        show_results(results)
    else:
        save_results(results, options.output)


def _compile(module: ModuleOp, file: str, options: Namespace) -> None:
    from ..lowering.export.interface import Interface
    from ..runtime import export  # only now, since it loads LLVM

    target, module = export.target_for(options.target, options.cpu, options.threads), imported(module)
    interface = Interface(export.default_prefix(options.output) if options.prefix is None else options.prefix)
    public = [f for f in functions_of(module).values() if is_public(f) and not f.is_declaration]
    for function in [_chosen_function(module, options.function, file)] if options.function or not public else public:
        interface.add(function)
    exported = export.export(module, interface, target, {})
    headers = [(options.header, exported.header)] if options.header else []
    write_outputs((options.output, exported.object_code), *headers)


def _check_grad(module: ModuleOp, function: func.FuncOp, options: Namespace) -> None:
    from ..frontend.transforms.checking import check_module_grad  # only now, since it loads the whole frontend

    module, name = imported(module), function.sym_name.data
    takes = functions_of(module)[name].function_type.inputs.data
    given = read_arguments(options.input) if options.input else draw_arguments(takes, symbols_of(module), options.seed)
    arguments = program.interpret(module)[name].signature.convert(given)
    try:
        outcome = check_module_grad(module, name, arguments, options.order, options.wrt, rtol=options.rtol)
    except Error as error:
        if not error.source.startswith(describe(function.location).partition(":")[0]):  # the frontend blames Python
            error.source = describe(named(function.location, f"@{name}"))
        raise
    print(f"@{name}: {outcome}")


def _profile(module: ModuleOp, function: func.FuncOp, options: Namespace) -> None:
    from ..runtime.profile import profile  # only now, since it loads LLVM

    print(profile(imported(module), function.sym_name.data, read_arguments(options.input)))


def _draw(module: ModuleOp, function: func.FuncOp, options: Namespace) -> None:
    suffix = Path(options.output).suffix.lower().lstrip(".")
    format = options.format or (suffix if suffix in ("svg", "png", "pdf") else "dot")
    dot = draw.to_dot(function)
    write_outputs((options.output, dot if format == "dot" else draw.render(dot, format)))


def positions(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(",")))


def _joined_inputs(argv: Sequence[str]) -> list[str]:
    """argparse would take the value of `--input -1e-3` for an option."""
    words: list[str] = []
    for word in argv:
        if words and words[-1] in ("--input", "-i"):
            words[-1] = f"--input={word}"
        else:
            words.append(word)
    return words


def _argument_parser() -> ArgumentParser:
    parser = ArgumentParser("pullback", description="Works on the functions of an .mlir file. See also pullback-opt.")
    parser.add_version()
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    def add(name: str, command: Callable[..., None], help: str, inputs: bool = True) -> ArgumentParser:
        sub = commands.add_parser(name, help=help, description=f"{help.capitalize()}.")
        sub.set_defaults(command=command)
        sub.add_argument("file", help="an .mlir or .onnx file, or - for standard input")
        default = "every public function" if command is _compile else "main, or the only public function"
        sub.add_argument("-f", "--function", help=f"default: {default}")
        sub.add_argument("-p", "--passes", action="append", default=[], help="a pipeline to run first")
        if inputs:
            sub.add_argument("-i", "--input", action="append", default=[], help=f"once for each argument: {FORMS}")
        return sub

    sub = add("run", _run, "compile a function and call it")
    sub.add_argument("-o", "--output", help="a .npz file, or .npy for one result (default: print the results)")
    sub.add_argument("--interpret", action="store_true", help="use the NumPy interpreter")

    sub = add("compile", _compile, "make an object file and its header", inputs=False)
    sub.add_argument("-o", "--output", required=True, help="the object file")
    sub.add_argument("--header", help="where to write the C header")
    sub.add_argument("--prefix", help="starts every name in C (default: the output's stem)")
    sub.add_argument("--target", help="x86_64-linux-gnu or aarch64-linux-gnu (default: this machine)")
    sub.add_argument("--cpu", help="such as haswell or neoverse-n1 (default: this machine's, or the target's oldest)")
    sub.add_argument("--threads", type=int, default=1, help="more than 1 needs pthreads (default: 1)")

    sub = add("check-grad", _check_grad, "compare a function's derivatives with finite differences")
    sub.add_argument("--order", type=int, default=1, help="check derivatives up to this order (default: 1)")
    sub.add_argument("--wrt", type=positions, help="the arguments to vary, such as 0,2 (default: all floats)")
    sub.add_argument("--seed", type=int, default=0, help="for the inputs that are drawn if none are given")
    sub.add_argument("--rtol", type=float, default=1e-5, help="the relative tolerance (default: 1e-5)")

    add("profile", _profile, "time each kernel of a function")

    sub = add("draw", _draw, "draw a function as a dataflow graph", inputs=False)
    sub.add_argument("-o", "--output", default="-", help="default: standard output")
    sub.add_argument("--format", choices=["dot", "svg", "png", "pdf"], help="default: the output's suffix, or dot")
    return parser


if __name__ == "__main__":
    sys.exit(main())
