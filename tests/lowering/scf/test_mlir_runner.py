"""The plain loop nests, lowered and run by MLIR's own tools, against our fast path."""

import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from helpers.plain_programs import as_tuple, network, normal, traced, while_loop

import pullback as pb

TO_LLVM = "convert-scf-to-cf", "convert-math-to-llvm", "convert-math-to-libm", "convert-to-llvm"


def with_caller(module, arguments):
    """Adds `@run`, which calls `@main` on constants and prints the bits of every result."""
    main = next(op for op in module.ops if op.name == "func.func" and op.sym_name.data == "main")
    declarations, lines = ["func.func private @printI64(i64)", "func.func private @printNewline()"], []
    for i, (type, x) in enumerate(zip(main.function_type.inputs, arguments, strict=True)):
        declarations.append(f'memref.global constant @x{i} : {type} = dense<"0x{x.tobytes().hex()}">')
        lines.append(f"%x{i} = memref.get_global @x{i} : {type}")
    results = [f"%y{i}" for i in range(len(main.function_type.outputs))]
    operands = ", ".join(f"%x{i}" for i in range(len(arguments)))
    lines.append(f"{', '.join(results)} = func.call @main({operands}) : {main.function_type}")
    lines.append("%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index")
    for y, type in zip(results, main.function_type.outputs):
        shape = type.get_shape() if type.name == "memref" else ()
        point = [f"%i{axis}" for axis in range(len(shape))]
        lines += (f"{y}_{axis} = arith.constant {n} : index" for axis, n in enumerate(shape))
        lines += (f"scf.for {i} = %c0 to {y}_{axis} step %c1 {{" for axis, i in enumerate(point))
        lines += [f"%element = memref.load {y}[{', '.join(point)}] : {type}"] * bool(shape)
        lines.append(f"{y}_bits = arith.bitcast {'%element' if shape else y} : f64 to i64")
        lines.append(f"func.call @printI64({y}_bits) : (i64) -> ()\nfunc.call @printNewline() : () -> ()")
        lines.append("}" * len(shape) + f"\nmemref.dealloc {y} : {type}" * bool(shape))
    caller = "\n".join([*declarations, "func.func @run() {", *lines, "func.return", "}"])
    return f"{pb.to_text(module).rstrip().removesuffix('}')}{caller}\n}}"


def run(*command, text):
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def other_functions():
    def f(x, y):
        x = np.sort(np.concatenate([x, y]))
        return np.fmod(x, 0.3) + np.copysign(np.cbrt(x), x[::-1]) + np.arcsinh(x) + np.rint(x) + np.argmax(y) // 2

    return traced(f, *normal(7, 4))


@pytest.mark.parametrize(
    ("program", "passes"),
    [
        (network, ""),
        (network, "tile-loops{sizes=2,3},unroll-loops{factor=2},licm,cse"),
        (while_loop, ""),
        (partial(while_loop, 600), ""),
        (other_functions, ""),
    ],
)
def test_mlir_runner_gives_the_same_numbers(program, passes):
    runner = shutil.which("mlir-runner")
    assert runner, "install MLIR as docs/loops.md says"
    library = next((Path(runner).resolve().parents[1] / "lib").glob("libmlir_c_runner_utils.*"))
    module, arguments = program()
    text = with_caller(pb.Pipeline(["lower-to-scf", passes])(module), arguments)
    lowered = run("mlir-opt", *(f"--{name}" for name in TO_LLVM), "--reconcile-unrealized-casts", text=text)
    printed = run(runner, "-e", "run", "--entry-point-result=void", f"--shared-libs={library}", text=lowered)
    expected = np.concatenate([y.ravel() for y in as_tuple(pb.compile(module)["main"](*arguments))])
    assert np.count_nonzero(expected) > len(expected) / 2
    np.testing.assert_allclose(np.array(printed.split(), np.int64).view(np.float64), expected, rtol=1e-9, atol=1e-11)
