"""Entries written in loop code, to test the runtime without the compiler above it."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

from xdsl.dialects import func
from xdsl.parser import Parser

from pullback.dialects.core.errors import position
from pullback.dialects.syntax.text import new_context
from pullback.lowering.code import BYTE, I64, Unit, buffer
from pullback.lowering.code.target import Target
from pullback.lowering.native.context import Words
from pullback.runtime import jit
from pullback.runtime.cache import Artifact
from pullback.runtime.executable import Executable
from pullback.runtime.library import runtime_for
from pullback.runtime.native import NativeFunction
from pullback.runtime.positions import Positions
from pullback.runtime.signature import PlainSignature

HERE = position("entry.mlir", 7)


def entry(signature, declarations="", **attributes):
    """Makes a function of `body(code, ctx, slots)`, where `slots.at(i)[j]` is word j of what slot i points to."""

    def build(body):
        module, target = (
            Parser(new_context(), f"{declarations}\nfunc.func private @f{signature}").parse_module(),
            Target.host(),
        )
        unit = Unit(target)
        with unit.function("f", [buffer(BYTE), buffer(I64)], public=True, location=HERE) as (code, (ctx, slots)):
            body(code, ctx, Words(code, slots))
        noted = {f"low.{name}": value for name, value in attributes.items()}
        artifact = Artifact(jit.object_code(unit.module, target), noted)
        (declared,) = (op for op in module.ops if isinstance(op, func.FuncOp))
        return NativeFunction(
            Executable(PlainSignature(module, declared), artifact, runtime_for(target)), Positions(module)
        )

    return build


def python(script, status=0, **environment):
    """Runs a script in a process of its own, for what could kill or hang one. Gives what it printed."""
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parent), **environment}
    command = [sys.executable, "-P", "-c", textwrap.dedent(script)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
