"""Runs functions written with `lowering.code`."""

import ctypes

import numpy as np

from pullback.dialects.syntax.text import parse, to_text
from pullback.lowering.code import Unit, buffer
from pullback.lowering.code.target import CPUS, Target
from pullback.runtime.jit import Library, object_code

HOST = Target.host()
TARGETS = [HOST] + [
    Target.named(cpu)
    for cpu in ("x86-64", "haswell")
    if CPUS[cpu].architecture == HOST.architecture and CPUS[cpu].has_fma <= HOST.has_fma
]


@ctypes.CFUNCTYPE(None, ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64), ctypes.c_void_p, ctypes.c_int64)
def run_tasks_backwards(task, environment, count):
    for i in reversed(range(count)):
        task(environment, i)


def load(module, target=HOST):
    fork = ctypes.cast(run_tasks_backwards, ctypes.c_void_p).value
    return Library(object_code(module, target), {"pullback_parallel": fork})


def call(library, name, *arrays):
    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(arrays))(library.address(name))(*(x.ctypes.data for x in arrays))


def reread(module):
    copy = parse(text := to_text(module))
    copy.verify()
    assert to_text(copy) == text
    return copy


def run(body, *arrays, target=HOST, optimize=True, through_text=True):
    """Compiles `body(code, *buffers)` and runs it on copies of the arrays, which it returns."""
    unit, arrays = Unit(target), [np.array(x) for x in arrays]
    with unit.function("f", [buffer(x.dtype) for x in arrays], [], True, optimize) as (code, buffers):
        body(code, *buffers)
    call(load(reread(unit.module) if through_text else unit.module, target), "f", *arrays)
    return arrays
