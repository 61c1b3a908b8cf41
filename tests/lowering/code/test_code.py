"""Control flow, memory and calls, each printed, parsed and verified on its way to being run."""

import numpy as np
import pytest
from helpers.loop_code import HOST, TARGETS, run
from numpy.testing import assert_array_equal

from pullback.lowering.code import BOOL, BYTE, F32, F64, I32, I64, Unit, buffer, scalar, vector

both_ways = pytest.mark.parametrize("optimize", [True, False])
every_target = pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.cpu)


def zeros(count, dtype=I64):
    return np.zeros(count, dtype)


def store_all(code, values, out):
    for i, value in enumerate(values):
        code.store(value, out, i)


@both_ways
def test_loops_and_branches(optimize):
    def body(code, given, out):
        n = code.load(given, 0)

        def digits(start, stop, step):
            return code.for_(start, stop, step, lambda i, total: total * 100 + i, [0])[0]

        def collatz(x, steps):
            return *code.if_((x & 1).eq(0), lambda: x // 2, lambda: 3 * x + 1), steps + 1

        swapped = code.for_(0, n, 1, lambda i, a, b: (b, a), [1, 2])
        steps = code.while_(lambda x, steps: x.ne(1), collatz, [n, 0])[1]
        ranges = [(1, n, 2), (n, 3, 1), (n, 0, -3), (4, 5, 1), (5, 5, 1), (1, 4, 1)]
        store_all(code, [*(digits(*bounds) for bounds in ranges), *swapped, steps], out)

    _, out = run(body, [7], zeros(9), optimize=optimize)
    assert list(out) == [10305, 0, 70401, 4, 0, 10203, 2, 1, 16]


@both_ways
def test_a_value_from_one_branch_is_not_reused_outside_it(optimize):
    def body(code, x):
        n = code.load(x, 0)
        code.if_(n < 0, lambda: code.store(n * n, x, 1), unlikely=True)
        assert n * n is n * n
        code.store(n * n, x, 2)

    assert list(run(body, [3, 0, 0], optimize=optimize)[0]) == [3, 0, 9]


def test_integer_arithmetic_folds():
    with Unit(HOST).function("f", [scalar(I64)]) as (code, (n,)):
        assert n + 0 is n and 1 * n is n and n // 1 is n and (n * 0).known == 0
        assert (code.const(-7, I64) // 2).known == -3 and (code.const(-7, I64) % 2).known == -1
        assert (code.const(2**31 - 1, I32) + 1).known == -(2**31)
        assert code.min(3, 4) == 3 and code.const(0.0, F32) is not code.const(-0.0, F32)
        with pytest.raises(TypeError, match="expected index, found f32"):
            n + code.const(1, F32)
        with pytest.raises(TypeError, match="no truth value"):
            bool(n < 1)


@both_ways
def test_calls_and_early_returns(optimize):
    def body(code, out):
        kinds = [scalar(I64), vector(F32, 4), buffer(I64)]
        with code.unit.function("several", [scalar(I64), buffer(I64)], kinds, optimize=not optimize) as (inner, (n, p)):
            inner.for_(0, 10, 1, lambda i: inner.return_if(i.eq(n)))
            inner.ret(n, 2.5, p)
        for at, n in ((0, 3), (3, 30)):
            count, floats, pointer = code.call("several", [n, out], kinds)
            results = [count, code.cast(code.reduce_lanes("add", floats), I64), code.cast(pointer.eq(out), I64)]
            store_all(code, results, code.offset(out, at))
        code.store(code.call("factorial", [5], kinds[:1])[0], out, 6)
        code.store(code.call_indirect(code.function_address("factorial"), [6], kinds[:1])[0], out, 7)
        code.store(code.call("labs", [-4], kinds[:1])[0], out, 8)
        with code.unit.function("factorial", kinds[:1], kinds[:1], cold=True) as (inner, (n,)):
            inner.if_(n < 2, lambda: inner.ret(1))
            inner.ret(n * inner.call("factorial", [n - 1], kinds[:1])[0])

    assert list(run(body, zeros(9) - 1, optimize=optimize)[0]) == [0, 0, 0, 30, 10, 1, 120, 720, 4]


@both_ways
def test_parallel_tasks_capture_values_and_have_their_own_stack(optimize):
    def body(code, x, out):
        row, scale = code.load(x, 0, 32), code.load(x, 1)
        keep = row > 2

        def outer(i):
            own = code.stack(F32, 1)
            code.store(code.cast(i, F32), own, 0)

            def inner(j):
                code.return_if(j.eq(1))
                code.store(row * scale + code.load(own, 0), out, (i * 3 + j) * 32, keep)

            code.parallel(3, inner)

        code.parallel(2, outer)

    x = np.arange(32, dtype=F32) + 1
    expected = np.where(x > 2, x * 2 + np.arange(2)[:, None, None], 0) * np.array([1, 0, 1])[:, None]
    assert_array_equal(run(body, x, zeros((2, 3, 32), F32), optimize=optimize)[1], expected)


@both_ways
@every_target
@pytest.mark.parametrize("dtype", [F32, I64, BOOL])
def test_masks_gathers_and_scatters(dtype, target, optimize):
    lanes, rng = 16, np.random.default_rng(0)
    x, order = rng.integers(0, 3, lanes + 1).astype(dtype), rng.permutation(lanes)
    counts = np.array([-(2**40), 0, 1, 5, 11, lanes, 2**32])

    def body(code, x, order, given, out):
        masks = [code.first_lanes(n, lanes) for i, known in enumerate(counts) for n in (known, code.load(given, i))]
        offsets, whole = code.load(order, 0, lanes), code.load(x, 1, lanes)
        for i, mask in enumerate(masks):
            row = code.offset(out, i * 4 * lanes)
            code.store(code.load(x, 1, lanes, mask), row, 0)
            code.store(whole, row, lanes, mask)
            code.store(code.gather(x, code.cast(offsets, I32), mask), row, 2 * lanes)
            code.scatter(whole, row, offsets + 3 * lanes, mask)

    out = run(body, x, order, counts, np.ones((2 * len(counts), 4, lanes), dtype), target=target, optimize=optimize)[3]
    for rows, count in zip(out, counts.repeat(2)):
        mask = np.arange(lanes) < count
        assert_array_equal(rows[:3], [np.where(mask, x[1:], 0), np.where(mask, x[1:], 1), np.where(mask, x[order], 0)])
        assert_array_equal(rows[3][order], np.where(mask, x[1:], 1))


@both_ways
def test_lanes(optimize):
    def body(code, x, out):
        v, n = code.load(x, 0, 8), code.load(x, 0)
        code.store(code.shuffle(v, code.iota(8), [7, 9, 0, 15]), out, 0)
        code.store(code.insert(code.insert(code.splat(n, 4), 0, 9), n, -9), out, 4)
        reduced = [code.reduce_lanes(name, v) for name in ("add", "maximum", "minimum")]
        flags = [code.cast(code.reduce_lanes(name, v > 3), I64) for name in ("maximum", "minimum")]
        masked = [code.load(x, 1, mask=n > limit) for limit in (0, 5)]
        store_all(code, [code.extract(v, 5), code.extract(v, n), *reduced, *flags, *masked], code.offset(out, 8))

    out = run(body, [2, 7, 1, 8, -2, 8, 1, 4], zeros(17), optimize=optimize)[1]
    assert list(out) == [4, 1, 2, 7, 9, 2, -9, 2, 8, 1, 29, 8, -2, 1, 0, 7, 0]


@every_target
def test_vectors_of_every_length(target):
    lengths = [1, 2, 4, 8, 16, 32, 64, 128]

    def body(code, x):
        for lanes in lengths:
            v = code.load(x, lanes, lanes)
            code.store(code.primitive("maximum", code.primitive("tanh", v), 0), x, lanes)
        code.store(code.reduce_lanes("maximum", v), x, 0)

    x = np.random.default_rng(0).normal(size=256).astype(F32)
    (out,) = run(body, x, target=target, optimize=False)
    assert out[0] == x[128:].max()
    np.testing.assert_allclose(out[1:], np.tanh(x[1:].astype(F64)).clip(0), rtol=2**-22)


@both_ways
def test_pointers_and_atomics(optimize):
    def body(code, out):
        cell = code.stack(BYTE, 24)
        code.store_pointer(code.view(out, 8, I32), cell, 16)
        code.store(7, code.load_pointer(cell, 16, I64), 0)
        code.store(code.address(cell) % 64 + code.address(code.null(F32)), code.pointer(code.address(out), I64), 0)
        code.copy(code.offset(out, 1), out, 16)
        code.fill(code.offset(out, 3), 255, 8)
        code.prefetch(out, 1000)
        code.intrinsic("stackrestore", code.intrinsic("stacksave", [], [buffer(BYTE)]))
        code.intrinsic("pause")
        counter = code.global_(code.unit.variable("counter", 8), I64)
        old = [code.atomic("add", counter, 0, 5), *(code.compare_exchange(counter, 0, n, 8, "acq_rel") for n in (4, 5))]
        code.fence()
        code.atomic_store(code.atomic_load(counter, 0, "acquire"), out, 4, "release")
        store_all(code, old, code.offset(out, 5))

    assert list(run(body, zeros(8) + 1, optimize=optimize)[0]) == [0, 0, 7, -1, 8, 0, 5, 5]


def test_a_call_on_another_stack():
    def body(code, stack, out):
        with code.unit.function("where", [], [scalar(I64)], optimize=False) as (inner, _):
            inner.ret(inner.address(inner.stack(I64, 1)))
        with code.unit.function("switch", [buffer(BYTE), buffer(I64)], optimize=False) as (inner, (top, result)):
            outer = inner.intrinsic("stacksave", [], [buffer(BYTE)])
            inner.intrinsic("stackrestore", [top])
            inner.store(inner.address(top) - inner.call("where", [], [scalar(I64)])[0], result, 0)
            inner.intrinsic("stackrestore", outer)
        code.call("switch", [code.pointer(code.address(stack) + 2**16 & -64), out])

    assert 0 < run(body, zeros(2**16, BYTE), zeros(1))[1][0] < 1024


@pytest.mark.parametrize("dtype", [F32, F64])
def test_constants_survive_text_bit_for_bit(dtype):
    info = np.finfo(dtype)
    values = np.array(
        [0.0, -0.0, np.inf, -np.inf, np.nan, 0.1, 1 / 3, 2**24, 123456789, info.max, info.smallest_subnormal], dtype
    )

    def body(code, scalars, vectors, table):
        for i, value in enumerate(values.tolist()):
            code.store(value, scalars, i)
            code.store(code.const(value, dtype, 2), vectors, 2 * i)
        code.copy(table, code.global_(code.unit.constant_data(values), dtype), values.nbytes)

    scalars, vectors, table = run(body, *(zeros((len(values), n), dtype) for n in (1, 2, 1)))
    assert {x.tobytes() for x in (scalars, vectors[:, 1], table)} == {values.tobytes()}


@pytest.mark.parametrize("data", [b'a "line"\n\\\0', "größe".encode(), b"", np.array([True, False, True])])
def test_data_is_shared_by_kernels_and_their_callers(data):
    content = bytes(data) + bytes(64)

    def body(code, first, second):
        with code.unit.function("kernel", [buffer(BYTE)], optimize=False) as (inner, (out,)):
            inner.copy(out, inner.global_(code.unit.constant_data(data)), len(content))
        code.call("kernel", [first])
        code.copy(second, code.global_(code.unit.constant_data(data)), len(content))

    assert [x.tobytes() for x in run(body, *np.ones((2, len(content)), BYTE))] == [content] * 2
