"""Whole programs, compiled and interpreted, in the hands of a careless user."""

import gc
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers.native_entries import python, resident_bytes
from numpy.testing import assert_array_equal

import pullback as pb
from pullback import Data

PATH = Path(__file__).with_name("programs.mlir")
THOROUGH = bool(os.environ.get("PULLBACK_THOROUGH"))
MB = 1 << 20


@pytest.fixture(scope="module")
def native():
    return pb.compile(pb.load(PATH))


@pytest.fixture(scope="module", params=["compile", "interpret"])
def either(request):
    return request.getfixturevalue("native") if request.param == "compile" else pb.interpret(pb.load(PATH))


def as_list(*numbers):
    value = Data("Nil")
    for number in reversed(numbers):
        value = Data("Cons", number, value)
    return value


def line_of(text):
    return next(i for i, line in enumerate(PATH.read_text().splitlines(), 1) if text in line)


def offset_by(n):
    return pb.parse(f"""
        func.func @main(%x: tensor<i64>) -> tensor<i64> {{
          %n = graph.constant dense<{n}> : tensor<i64>
          %y = graph.add %x, %n : (tensor<i64>, tensor<i64>) -> tensor<i64>
          func.return %y : tensor<i64>
        }}""")


def test_a_program_maps_its_public_functions(either):
    assert "climb" in either
    assert "repeated_squares" not in either
    assert either["climb"] is either["climb"]
    assert either['free " ../%s größer']() == ()
    with pytest.raises(KeyError, match="there is no public function @clim; the module has @climb, @grow"):
        either["clim"]
    with pytest.raises(pb.Error, match=r"programs.mlir:\d+:1: @apply: .* cannot pass to or from Python"):
        either["apply"]


@pytest.mark.parametrize("run", [pb.compile, pb.interpret])
def test_a_program_has_its_own_copy_of_the_module(run):
    module = offset_by(-1)
    text, program = pb.to_text(module), run(module)
    assert run(module)["main"](1) == 0
    assert pb.to_text(module) == text
    module.body.block.erase_op(module.body.block.first_op)
    assert program["main"](1) == 0
    with pytest.raises(TypeError, match="expected a module"):
        run(text)


def test_results_belong_to_the_caller(either):
    x = np.arange(3.0)
    for result in either["same"](x):
        result += 10
    assert [result.tolist() for result in either["same"](x)] == [[0, 1, 2], [0, 1, 2], [1, 2]]
    assert not np.shares_memory(either["grow"](x, 0), x)


def test_a_list_has_a_list_for_its_gradient(either):
    assert either["squares_gradient"](as_list(1, 2, 3)) == as_list(2, 4, 6)


def test_a_failure_names_its_line_and_leaves_the_function_working(either):
    pick, x = either["pick"], np.arange(1000.0) / 1e4
    for index in 1000, -1001, 2**63 - 1, -(2**63):
        with pytest.raises(IndexError, match=rf"programs.mlir:{line_of('graph.take')}:\d+: graph.take"):
            pick(x, index)
        value, items, grown = pick(x, 7)
        assert (value, items) == (4 * x[7], as_list(100, 100, 100))
        assert_array_equal(grown, 4 * x)


def test_failures_leak_nothing(native):
    pick, x = native["pick"], np.full(MB // 8, 1e-4)
    pick(x, 0)
    before = resident_bytes()
    for _ in range(100):
        with pytest.raises(IndexError):
            pick(x, MB)
    pick(x, 0)
    assert pick.statistics.live_blocks == 0 < pick.statistics.allocations
    assert resident_bytes() - before < 20 * MB


@pytest.mark.parametrize(
    "shape", [(2**22, 2**22), (2**32, 2**32), (2**61, 1), (2**63 - 1, 2**63 - 1), (2**61 + 1, 8), (-1, -1)]
)
def test_impossible_extents_are_errors(either, shape):
    with pytest.raises(pb.Error, match=r"programs\.mlir:\d+") as caught:
        either["fill"](1, np.array(shape))
    assert isinstance(caught.value, MemoryError | ValueError)
    assert_array_equal(either["fill"](1, [0, 3]), np.ones((0, 3)), strict=True)


def test_a_million_elements_are_built_differentiated_and_freed(native):
    assert native["long_list"](3, 1_000_000) == (9e6, 6e6)
    assert native["long_list"].statistics.live_blocks == 0


def test_deep_recursion_needs_nothing_of_the_threads_stack(native):
    climb, previous = native["climb"], threading.stack_size(128 << 10)
    try:
        with ThreadPoolExecutor(1) as thread:
            assert thread.submit(climb, 0.5, 1_000_000).result() == 1_000_000.5
    finally:
        threading.stack_size(previous)


def test_runaway_recursion_is_an_error_and_its_stack_is_given_back(native):
    climb = native["climb"]
    before = resident_bytes()
    with pytest.raises(RecursionError, match=r"programs.mlir:\d+.*too deep") as caught:
        climb(0, -1)
    assert isinstance(caught.value, pb.Error)
    assert resident_bytes() - before < 20 * MB
    assert climb(0, 3) == 3


def test_ctrl_c_a_fork_and_an_exit_during_a_call():
    script = f"""
        import os, signal, threading, time, warnings
        import numpy as np, pullback as pb

        signal.signal(signal.SIGINT, signal.default_int_handler)
        program = pb.compile(pb.load({str(PATH)!r}))
        grow, product, a = program["grow"], program["product"], np.ones((192, 192), np.float32)
        try:
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()  # which needs the GIL
            grow(np.zeros(5), 1)
        except KeyboardInterrupt:
            print("stopped", grow(np.ones(1), 5))

        threading.Thread(target=grow, args=(np.zeros(5), 1), daemon=True).start()
        product(a, a)
        warnings.simplefilter("ignore")
        if (child := os.fork()) == 0:
            os._exit(int(product(a, a).min() + program["same"](np.ones(3))[0][0]))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    assert python(script) == "stopped [8.]\n193\n"


def test_eight_threads_call_and_compile_at_once(native):
    def work(n):
        a, x = np.full((192, 192), n, np.float32), np.full(5000 + n, 2.0**-20)
        for i in range(30):
            assert (native["product"](a, a) == 192 * n * n).all()
            assert native["pick"](x, i)[0] == 2.0**-5
            with pytest.raises(IndexError, match=str(9000 + n)):
                native["pick"](x, 9000 + n)
            if i == 10:
                assert pb.compile(offset_by(n))["main"](1) == n + 1

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(work, range(8)))


def growth(action, times):
    for i in range(times // 10):
        action(times + i)
    gc.collect()
    before = resident_bytes()
    for i in range(times):
        action(i)
    gc.collect()
    return resident_bytes() - before


def test_memory_is_flat_over_many_calls(native):
    same, pick, x = native["same"], native["pick"], np.ones(3)
    assert growth(lambda _: same(x), 100_000) < MB
    assert growth(lambda _: pick(x, 0), 100_000 if THOROUGH else 10_000) < MB


def test_memory_is_flat_over_many_compilations():
    times = 1000 if THOROUGH else 100
    allowance = MB + times * 5000  # each of llvmlite's two pass builders keeps 1.5 kB for ever
    assert growth(lambda n: pb.compile(offset_by(100 + n))["main"](0), times) < allowance
