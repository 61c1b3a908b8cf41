"""What gradients cost, by the heap's own counters."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb

PROGRAMS = Path(__file__).parents[2] / "programs"


def native(f, *arguments, reorder_sums=True, **options):
    text = pb.jit(f, **options).lower(*arguments).as_text()
    (function,) = pb.compile(pb.parse(text), reorder_sums=reorder_sums).values()
    return function


def measured(function, *arguments):
    function(*arguments)
    assert function.statistics.live_blocks == 0
    return function.statistics


def test_a_loop_over_small_values_allocates_nothing_per_trip():
    def step(i, state):
        s, v, m = state
        s = pb.cond(s > 0.5, lambda: np.sin(s * v[0]), lambda: np.cos(s) * s + 0.5)
        return s, np.tanh(m @ v) * s, 0.5 * m + np.outer(v, v) / 8

    def counted(m, n):
        return pb.fori_loop(0, n, step, (m[0, 0], m[0], m))[0]

    def open_ended(m, n):
        return pb.while_loop(lambda c: c[0] * c[0] < n * n, lambda c: (c[0] + 1, step(*c)), (0, (m[0, 0], m[0], m)))[1][
            0
        ]

    m = np.full((3, 3), 0.4)
    for f, doublings in ((counted, 0), (open_ended, 4)):
        gradient = native(pb.grad(f), m, np.array(1))
        few, many = (measured(gradient, m, n).allocations for n in (1024, 16 * 1024))
        assert many - few <= doublings * 4  # one tape for each of four types


def written(x, i, value):
    x = x.copy()
    x[i] = value
    return x


def reads(x):
    return pb.fori_loop(0, x.shape[0], lambda i, s: pb.cond(i % 3 > 0, lambda: s + x[i, 0] * x[i, 1], lambda: s), 0.0)


def reads_indirectly(x):
    def term(i):
        return x.reshape(-1)[2 * i] * np.sum(np.sin(x[np.stack([i, i // 2])]))

    return pb.fori_loop(0, x.shape[0], lambda i, s: s + term(i), 0.0)


def writes(x):
    def step(i, y):
        return pb.cond(i % 3 > 0, lambda: written(y, i, np.tanh(np.outer(x[0], x[i]) @ y[i - 1]) * y[i]), lambda: y)

    return np.sum(pb.fori_loop(1, x.shape[0], step, x))


def curvature(x):
    return np.sum(pb.grad(writes)(x) ** 2)


@pytest.mark.parametrize("f", [reads, reads_indirectly, writes, curvature])
def test_indexing_in_a_loop_takes_linear_memory(f):
    gradient = native(pb.grad(f), np.ones((5, 2)), reorder_sums=False, dynamic_axes={"x": {0: "n"}})
    small, large = (measured(gradient, np.full((n, 2), 0.5)) for n in (1000, 10_000))
    assert large.allocations == small.allocations
    assert large.allocated_bytes < 13 * small.allocated_bytes


def test_a_raised_loop_needs_memory_for_one_strip():
    def pairs(x):
        return sum((x[i] - x[j]) ** 4 for i in range(len(x)) for j in range(len(x)))

    x = np.linspace(0, 1, 2000)
    assert measured(native(pb.grad(pairs), x), x).peak_bytes < len(x) ** 2 * x.itemsize / 16


def test_a_list_of_a_million_by_a_recursion_as_deep():
    gradient, n = pb.compile(pb.load(PROGRAMS / "data.mlir"))["through_a_list"], 1_000_000
    assert_allclose(gradient(0.5, n), (n - 1) * n * (2 * n - 1) / 6)
    assert gradient.statistics.allocations > n
    assert gradient.statistics.live_blocks == 0


def test_second_derivative_of_a_recursion_100_000_deep():
    main = pb.compile(pb.load(PROGRAMS / "higher_order.mlir"))["main"]
    assert_allclose(main(0.5, 100_000), [1, 4, 16])
    assert main.statistics.live_blocks == 0


def test_checkpoints_cut_the_peak_memory_of_a_chain():
    def segment(h, w):
        for _ in range(8):
            h = np.tanh(h @ w)
        return h

    def loss(run):
        def f(w, h):
            for _ in range(8):
                h = run(h, w)
            return np.sum(h)

        return f

    rng = np.random.default_rng(0)
    w, h = np.linalg.qr(rng.normal(size=(16, 16)))[0], rng.normal(size=(4096, 16))
    stored, recomputed = (native(pb.grad(loss(run)), w, h) for run in (segment, pb.checkpoint(segment)))
    assert_allclose(recomputed(w, h), stored(w, h), rtol=1e-9)
    assert stored.statistics.peak_bytes >= 3 * recomputed.statistics.peak_bytes > 3 * 8 * h.nbytes
