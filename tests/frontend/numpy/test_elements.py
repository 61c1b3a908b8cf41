"""Narrow and unsigned integers, f16 and bf16, against NumPy: compiled, interpreted and on the plain path."""

import itertools
import os

import numpy as np
import pytest
from helpers.plain_programs import as_tuple, plain, traced
from ml_dtypes import bfloat16

import pullback as pb
from pullback import nn

THOROUGH = os.environ.get("PULLBACK_THOROUGH") == "1"
INTEGERS = [np.dtype(name) for name in ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8")]
HALVES = [np.dtype(np.float16), np.dtype(bfloat16)]
EVERY = [*INTEGERS, *HALVES, *map(np.dtype, ("f4", "f8", "?"))]
RNG = np.random.default_rng(0)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def some(dtypes, *usual):
    """Compiling is slow, so only the `usual` types are tried unless the run is thorough."""
    return pytest.mark.parametrize("dtype", dtypes if THOROUGH else list(map(np.dtype, usual)), ids=str)


def edges(dtype):
    if dtype in INTEGERS:
        top, bits = int(np.iinfo(dtype).max), 8 * dtype.itemsize
        numbers = [0, 1, 2, 3, 7, bits - 1, bits, 100, top // 2, top // 2 + 1, top - 1, top]
        return np.array([*numbers, *([-1, -7, -top, -top - 1] if dtype.kind == "i" else [])], dtype)
    sizes = np.array([0, 6e-8, 3e-5, 0.1, 0.5, 1, 2.5, 3, 100.7, 255.5, 300, 65504, 7e4, 3e38, np.inf])
    return np.concatenate([sizes, -sizes, [np.nan]]).astype(dtype)


def pairs(dtype, other=None):
    return [x.ravel().copy() for x in np.meshgrid(edges(dtype), edges(other or dtype))]


def assert_equal(found, expected, rtol=0):
    for i, (a, b) in enumerate(zip(as_tuple(found), as_tuple(expected), strict=True)):
        a, b = np.asarray(a), np.asarray(b)
        assert (a.dtype, a.shape) == (b.dtype, b.shape), i
        if a.dtype in INTEGERS:
            np.testing.assert_array_equal(a, b, f"result {i}")
        else:
            scale = np.abs(b.astype("f8"), where=np.isfinite(b), out=np.zeros(b.shape)).max(initial=0)
            np.testing.assert_allclose(
                a.astype("f8"), b.astype("f8"), rtol, rtol * min(scale, 1), err_msg=f"result {i}"
            )


def check(f, *arguments, rtol=0, ways=(pb.interpret, pb.compile, plain), expected=None):
    """Through the text of the module."""
    module, expected = traced(f, *arguments)[0], f(*map(np.copy, arguments)) if expected is None else expected
    for way in ways:
        assert_equal(way(module)["main"](*arguments), expected, rtol)


@some(INTEGERS, "i1", "u8")
def test_integer_arithmetic(dtype):
    def f(a, b):
        exact = a + b, a - b, a * b, a // b, a % b, np.fmod(a, b), a << b, a >> b, a & b, a | ~b, a ^ b, a < b, a >= b
        by_constants = a // 7, a % 7, a // 4, a % 4, a >> 3, a << 3, a**3, a ** (b & 7), 100 - a, np.clip(a, -300, 100)
        return *exact, *by_constants, -a, abs(a), np.sign(a), np.maximum(a, b), np.minimum(a, b), a / 3

    check(f, *pairs(dtype))


@some(HALVES, "f2", bfloat16)
def test_each_operation_on_halves_rounds_as_in_numpy(dtype):
    def f(a, b):
        chained = (a * b + a) / b - 0.1, (a + b) - b, np.sqrt(abs(a)) * 3, np.where(a < b, -a, b)
        return *chained, np.maximum(a, b), np.floor(a), a == b, np.isnan(a), np.isinf(a), np.hypot(a, b), np.deg2rad(a)

    check(f, *pairs(dtype))


@pytest.mark.parametrize("cpu", ["", "x86-64"])
def test_conversions_of_halves_are_exact(cpu, monkeypatch):
    """Every value, every tie between two and the neighbours of each tie, with and without F16C."""
    if cpu and os.uname().machine != "x86_64":
        cpu = ""
    monkeypatch.setenv("PULLBACK_CPU", cpu)
    for dtype in HALVES:
        every = np.arange(2**16, dtype="u2").view(dtype)
        ties = (every[:-1].astype("f8") + every[1:].astype("f8")) / 2
        near = [np.stack([x, np.nextafter(x, np.inf), np.nextafter(x, -np.inf)]) for x in (ties.astype("f4"), ties)]

        def f(every, single, double, dtype=dtype):
            scalars = every[15000].astype("f4"), single[1, 15000].astype(dtype), double[1, 15000].astype(dtype)
            return every.astype("f4"), every.astype("f8"), single.astype(dtype), double.astype(dtype), *scalars

        expected = list(f(every, *near))
        # Some releases of ml_dtypes round a double twice.
        lower = abs(near[1]) < abs(ties)
        rounded = np.where(near[1] == ties, ties.astype(dtype), np.where(lower, every[:-1], every[1:]))
        expected[3] = np.where(np.isfinite(ties), rounded, expected[3])
        expected[6] = expected[3][1, 15000]
        check(f, every, *near, ways=[pb.compile], expected=tuple(expected))


@some(EVERY, "i1", "u8", "f2")
def test_casts(dtype):
    """Floats that an integer cannot hold are left to the machine by NumPy, so there the interpreter decides."""
    x = edges(dtype) if dtype != "?" else np.array([True, False])

    def f(x):
        return tuple(x.astype(to) for to in EVERY)

    check(f, x, ways=[pb.compile, plain], expected=pb.interpret(traced(f, x)[0])["main"](x))
    limit = {"bfloat16": 2**7, "float16": 2**31, "float32": 2**31, "float64": 2**31}.get(dtype.name)
    check(f, x if limit is None else x[(x >= 0) & (x.astype("f8") < limit)], ways=[pb.interpret])


def test_promotion_and_comparisons_of_every_two_types():
    def f(a, b):
        return a + b, a < b, a == b, np.where(b > 0, a, b)

    chosen = list(itertools.combinations(EVERY[:-1], 2))
    for first, second in chosen if THOROUGH else [*chosen[::4], INTEGERS[6:], INTEGERS[::-7]]:
        check(f, *pairs(first, second), ways=[pb.interpret])


def test_pythons_integers_meet_narrow_ones():
    def f(x, big, n):
        return x < 300, x > -1, x == n, big > n, big >= 2**63, big * 0x9E3779B97F4A7C15, x + np.uint8(n & 255)

    x, big = edges(np.dtype("u1")), edges(np.dtype("u8"))
    compiled, adding = pb.jit(f), pb.jit(lambda x, n: x + n)
    for n in (-1, 100, 356):
        assert_equal(compiled(x, big, n), f(x, big, n))
    assert_equal(adding(x, 255), x + 255)
    for attempt in (lambda: adding(x, 256), lambda: adding(x, -1), lambda: pb.jit(lambda x: x + 256)(x)):
        with pytest.raises(OverflowError, match="does not fit in uint8"):
            attempt()


@some([*INTEGERS, *HALVES], "u1")
def test_reductions_products_and_indexing(dtype):
    def f(x, w, i):
        y = x.copy()
        y[i, ::2] = x[0, ::2]
        np.add.at(y, i, x[1])
        totals = x.sum(), x.sum(1), x.max(0), x.min(), x.argmax(1), np.cumsum(x, 1), x[:3, :2].prod(0)
        return *totals, np.dot(x, w), np.dot(x, w[:, 0]), x.T.copy(), x[i], np.sort(x[0]), np.pad(x, 1), y

    x, w = (RNG.integers(0, 256 if dtype in INTEGERS else 3, shape).astype(dtype) for shape in ((7, 19), (19, 11)))
    check(f, x, w, np.uint8([6, 0, 6, 2]))


@some(HALVES, bfloat16)
def test_sums_of_halves_are_taken_in_f32(dtype):
    def f(x):
        return x.sum(0), (x * 100).mean(), np.dot(x.T, x), np.linalg.norm(x * 100), nn.softmax(x[:, 0], 0)

    x = np.ones((5001, 3), dtype)
    check(
        f,
        x,
        expected=tuple(np.asarray(y).astype(dtype) for y in pb.interpret(traced(f, x.astype("f4"))[0])["main"](x)),
        rtol=1e-3,
    )


@some(HALVES, "f2")
def test_gradients_of_halves(dtype):
    def loss(x, kernel, w, seed):
        h = nn.layer_norm(nn.gelu(nn.conv2d(x, kernel, padding=1)).reshape(2, -1), 60)
        return np.sum(nn.softmax(np.dot(h, w), -1) * seed)

    def f(x, kernel, w, seed):
        return *pb.grad(loss, (0, 1, 2))(x, kernel, w, seed), pb.jvp(np.tanh, (w,), (w,))[1]

    shapes = (2, 2, 5, 4), (3, 2, 3, 3), (60, 5), (2, 5)
    arguments = [(RNG.standard_normal(shape) / 4).astype(dtype) for shape in shapes]
    exact = pb.interpret(traced(f, *(x.astype("f8") for x in arguments))[0])["main"](*arguments)
    check(f, *arguments, expected=tuple(y.astype(dtype) for y in exact), rtol=4e-3 if dtype == "f2" else 3e-2)


def test_the_gradient_of_a_row_that_is_read_often_does_not_stall():
    def f(table, rows):
        return pb.grad(lambda table: table[rows].astype("f4").sum() + (table[0] + table[rows]).astype("f4").sum())(
            table
        )

    check(
        f,
        np.ones((2, 1), bfloat16),
        np.ones(1024, "u1"),
        ways=[pb.interpret],
        expected=np.array([[1024], [2048]], bfloat16),
    )


def test_loops_give_what_python_gives():
    def f(text, x):
        h, wide, total, counts = np.uint32(2166136261), np.uint64(1), x[0], np.zeros(4, np.uint8)
        for byte in text:
            h = (h ^ byte) * np.uint32(16777619)
            wide = np.uint64((int(wide) * 6364136223846793005 + int(byte)) & (2**64 - 1))
            counts[byte >> 6] += 3
        for item in x:
            total = total * 0.999 + item
        return h, wide, wide.item() % 1000, counts, total, bfloat16(total), sum(x), sum(text), sum(text, np.int16(1))

    arguments = RNG.integers(0, 256, 700, np.uint8), RNG.random(300).astype("f2")
    assert_equal(pb.jit(f)(*arguments), f(*arguments))


def test_views_of_bytes():
    def f(x, data):
        bits = x.view(np.uint32)
        bits[0] ^= 1 << 31
        words = data.view(np.uint16)
        words[:, 1] += 0x180
        return (
            x * 1,
            data * 1,
            x.view(np.uint8),
            data.view(np.float32),
            x[1].view(np.int32),
            x.byteswap(),
            words.view(np.float16),
        )

    arguments = np.float32([1.5, -2, 3]), np.arange(16, dtype="u1").reshape(2, 8)
    assert_equal(pb.jit(f)(*map(np.copy, arguments)), f(*arguments))
    with pytest.raises(pb.Error, match="3, is not a multiple of 2"):
        pb.jit(lambda x: x.view(np.float64))(arguments[0])


@some(HALVES, "f2", bfloat16)
def test_training_and_saving_halves(dtype, tmp_path):
    """In f16, Adam's `eps` and the square of a small gradient would be zero."""
    optimizer, target = pb.optim.adam(0.05), np.array([1, -1, 0], dtype)

    @pb.jit
    def step(w, state):
        updates, state = optimizer.update(pb.grad(lambda w: np.sum((w - target) ** 2) * 1e-4)(w), state)
        return pb.optim.apply_updates(w, updates), state

    w = np.zeros(3, dtype)
    state = optimizer.init(w)
    for _ in range(150):
        w, state = step(w, state)
    assert_equal(w, target, rtol=0.02)
    pb.optim.save(tmp_path / "w", {"w": w, "pixels": np.uint8([200])})
    assert_equal(tuple(map(pb.optim.load(tmp_path / "w").get, ("w", "pixels"))), (w, np.uint8([200])))
