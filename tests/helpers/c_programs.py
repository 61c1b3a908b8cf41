"""Builds and runs C programs that link with exported objects."""

import runpy
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import pullback as pb

EXAMPLE = Path(__file__).parents[2] / "examples" / "c"
C_TYPES = {"float32": "float", "float64": "double", "bool": "bool", "float16": "uint16_t", "bfloat16": "uint16_t"}
C_TYPES |= {f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)}
C_TYPES |= {"complex64": "float", "complex128": "double"}
PRELUDE = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define CHECK(x) do { if (!(x)) { printf("line %d: %s\\n", __LINE__, #x); exit(1); } } while (0)
"""


class Machine(NamedTuple):
    target: str | None = None
    compiler: tuple[str, ...] = ("cc", "-std=c99")
    emulator: tuple[str, ...] = ()

    def run(self, folder, *inputs, arguments=()):
        """Links with no library but libc, and those among `inputs`."""
        strict = "-Wall", "-Wextra", "-pedantic", "-Werror", "-Wl,--fatal-warnings"
        shell(folder, *self.compiler, *strict, "-I.", *inputs, "-lm", "-o", "program")
        return shell(folder, *self.emulator, "./program", *arguments)

    def main(self, folder, prefixes, body, *flags, before=""):
        includes = "".join(f'#include "{prefix}.h"\n' for prefix in prefixes)
        (folder / "main.c").write_text(f"{PRELUDE}{includes}{before}\nint main(void) {{\n{body}\nreturn 0;\n}}\n")
        return self.run(folder, "main.c", *(f"{prefix}.o" for prefix in prefixes), *flags)

    def call(self, folder, f, args, like, **options):
        """What the exported `f` gives for these arrays. `like` has the shapes and element types of that."""
        pb.export(f, args, folder / "it.o", folder / "it.h", target=self.target, **options)
        (folder / "in").write_bytes(b"".join(x.tobytes() for x in args))
        lines = ['FILE *in = fopen("in", "rb"), *out = fopen("out", "wb");']
        lines += [f"{C_TYPES[x.dtype.name]} *x{i} = malloc({x.nbytes});" for i, x in enumerate([*args, *like])]
        lines += [f"CHECK(fread(x{i}, {x.nbytes}, 1, in));" for i, x in enumerate(args)]
        passed = [
            f"x{i}" if x.ndim or np.iscomplexobj(x) or i >= len(args) else f"*x{i}"
            for i, x in enumerate([*args, *like])
        ]
        lines += [f"CHECK(it_{f.__name__}(it_context_create(), {', '.join(passed)}) == PULLBACK_OK);"]
        lines += [f"fwrite(x{i}, {x.nbytes}, 1, out);" for i, x in enumerate(like, len(args))]
        self.main(folder, ["it"], "\n".join(lines), "-pthread")
        with open(folder / "out", "rb") as out:
            return [np.frombuffer(out.read(x.nbytes), x.dtype).reshape(x.shape) for x in like]

    def train(self, folder, steps, *options):
        """The example's losses."""
        example()["main"]([str(folder), *options, *(["--target", self.target] if self.target else [])])
        printed = self.run(folder, EXAMPLE / "train.c", "digits.o", "-pthread", arguments=["digits.bin", str(steps)])
        return [float(line.split()[-1]) for line in printed.splitlines()]


HERE = Machine()


@cache
def example():
    return runpy.run_path(str(EXAMPLE / "export_digits.py"))


def shell(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, f"{command}: {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout
