"""Targets, the instructions that they get, and loading."""

import ctypes
import gc
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers.loop_code import HOST, call, load

from pullback.dialects.core.errors import BadValue, Unsupported
from pullback.dialects.syntax.text import parse
from pullback.lowering.code import BOOL, F32, F64, I64, Unit, buffer, scalar
from pullback.lowering.code.target import CPUS, Target
from pullback.lowering.elementary import INLINED
from pullback.lowering.emit import emit
from pullback.runtime.jit import Library, object_code


def module_of(body, target=HOST, dtype=F32, optimize=False):
    unit = Unit(target)
    with unit.function("f", [buffer(dtype)], [], True, optimize) as (code, (x,)):
        body(code, x)
    return unit.module


def assembly(body, cpu, **options):
    target = Target.named(cpu)
    return target.machine().emit_assembly(emit(module_of(body, target, **options), target))


def relu(code, x, offset=0):
    code.store(code.primitive("maximum", code.load(x, 0, code.target.vector_bytes // 4), 0), x, offset)


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("cpu, register", [("x86-64", "xmm"), ("haswell", "ymm"), ("skylake-avx512", "zmm")])
def test_relu_is_one_instruction_on_a_whole_register(cpu, register, optimize):
    text = assembly(lambda code, x: relu(code, x, 64 if optimize else 0), cpu, optimize=optimize)
    assert re.findall(r"maxps.*%(.mm)", text) == [register] and "cmp" not in text


def test_kernels_are_left_as_written_and_stay_out_of_their_callers():
    def body(code, x):
        for name, optimize in (("kernel", False), ("small", True)):
            with code.unit.function(name, [x.kind], optimize=optimize) as (inner, (y,)):
                inner.store(1, y, int(optimize))
                inner.store(2, y, int(optimize))
            code.call(name, [x])

    module = emit(module_of(body, optimize=True), HOST)
    functions = {it.name: it for it in module.functions}
    assert sorted(functions) == ["pullback.f", "pullback.kernel"]
    assert [str(functions[name]).count("store") for name in sorted(functions)] == [1, 2]
    assert functions["pullback.kernel"].linkage.name == "internal"


def test_failure_is_laid_out_after_success():
    def body(code, x):
        code.if_(code.load(x, 0) > 0, lambda: (code.call_c("report", []), code.return_if(True)))
        code.store(1, x, 0)

    text = assembly(body, "haswell")
    assert text.index("retq") < text.index("report")


def everything(code, x):
    v = code.load(x, 0, 8, code.first_lanes(code.cast(code.load(x, 0), I64), 8))
    for name in (*INLINED, "atan", "floor"):
        v = code.primitive(name, *[v] * (2 if name.startswith("pow") else 1))
    code.parallel(2, lambda i: code.scatter(v, x, code.iota(8) + i, code.cast(v, BOOL)))
    code.atomic("add", code.view(x, 0, I64), 0, 1)
    code.intrinsic("pause")


def test_code_for_aarch64():
    target = replace(Target.named("neoverse-n1"), triple="aarch64-unknown-linux-gnu")
    data = object_code(module_of(everything, target), target)
    assert data[:4] == b"\x7fELF" and int.from_bytes(data[18:20], "little") == 183


def test_llvm_knows_every_listed_cpu(capfd):
    for cpu in CPUS:
        text = assembly(lambda code, x: code.store(code.fma(v := code.load(x, 0, 4), v, v), x, 0), cpu)
        assert bool(re.search("fmadd|fmla", text)) == Target.named(cpu).has_fma
    assert capfd.readouterr().err == ""


def test_the_environment_chooses_the_target(monkeypatch):
    own, foreign = ("x86-64", "neoverse-n1")[:: 1 if HOST.architecture == "x86_64" else -1]
    monkeypatch.setenv("PULLBACK_CPU", own)
    monkeypatch.setenv("PULLBACK_NUM_THREADS", "3")
    assert (Target.host().cpu, Target.host().vector_bytes, Target.host().threads) == (own, 16, 3)
    for variable, value, message in [
        ("PULLBACK_NUM_THREADS", "0", "positive integer"),
        ("PULLBACK_CPU", "pentium9", "unknown CPU 'pentium9'"),
        ("PULLBACK_CPU", foreign, "cannot run"),
    ]:
        monkeypatch.setenv(variable, value)
        with pytest.raises(BadValue, match=message):
            Target.host()
    with pytest.raises(BadValue, match="unknown CPU"):
        replace(HOST, cpu="pentium9").machine()


def test_functions_may_have_any_name():
    names = ["atan", "labs", "main", "llvm.fma.f64", "math.exp.0xfloat64", 'a "b" \\41 ü\n', "0", "task.pullback.0.1"]
    unit = Unit(HOST)
    for name in names:
        with unit.function(name, [buffer(F64)], public=True) as (code, (x,)):
            code.store(code.primitive("atan", code.primitive("exp", code.load(x, 0))), x, 0)
            code.parallel(1, lambda i: code.store(code.cast(code.call_c("labs", [i - 3], [i.kind])[0], F64), x, 1))
    library = load(unit.module)
    for name in names:
        call(library, name, x := np.zeros(2))
        assert list(x) == [np.pi / 4, 3]


def test_linking_errors():
    library = Library(object_code(module_of(lambda code, x: code.call("nowhere_to_be_found", [])), HOST))
    for name in ("f", "g"):
        with pytest.raises(BadValue, match=f"cannot link @{name}"):
            library.address(name)
    with pytest.raises(BadValue, match="cannot load"):
        Library(b"not an object file")


def test_what_is_not_loop_code_is_refused_with_its_line():
    module = parse("func.func @f(%x: i32) -> i32 {\n  %y = math.ctpop %x : i32\n  func.return %y : i32\n}", "f.mlir")
    with pytest.raises(Unsupported, match=r"f.mlir:2:3: math.ctpop"):
        emit(module, HOST)


def test_the_verifier_checks_low_operations():
    with pytest.raises(TypeError, match=r"low\.address: expected buffer -> index"):
        parse("func.func @f(%x: i32) {\n  %y = low.address %x : (i32) -> index\n  func.return\n}")


def constant_function(value):
    unit = Unit(HOST)
    with unit.function("f", [], [scalar(I64)], public=True) as (code, _):
        code.ret(value)
    return load(unit.module)


def test_threads_compile_and_drop_libraries_together():
    def compile_and_run(value):
        library = constant_function(value)
        return ctypes.CFUNCTYPE(ctypes.c_int64)(library.address("f"))()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(compile_and_run, range(40))) == list(range(40))


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="reads Linux's list of mappings")
def test_a_dropped_library_is_unmapped():
    def is_executable(address):
        spans = re.findall(r"^(\w+)-(\w+) ..x", Path("/proc/self/maps").read_text(), re.MULTILINE)
        return any(int(start, 16) <= address < int(stop, 16) for start, stop in spans)

    library = constant_function(1)
    assert is_executable(address := library.address("f"))
    del library
    gc.collect()
    assert not is_executable(address)


def test_an_emitted_module_may_die_in_a_cycle():
    """LLVM crashes if a context is freed before its module."""
    cycle = [emit(module_of(relu), HOST)]
    cycle.append(cycle)
    del cycle
    gc.collect()
