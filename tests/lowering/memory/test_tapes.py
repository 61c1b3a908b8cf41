"""The records of derivatives lie on one tape, which is wound back when they are no longer needed."""

import numpy as np
import pytest
from helpers.scalar_loops import measured, native
from numpy.testing import assert_allclose

import pullback as pb

rng = np.random.default_rng(0)


def branching(a, depth):
    if depth == 0:
        return a[0, 0]
    total = 0.0
    for i in range(depth % 2 + 2):
        total += a[depth, i] * branching(a, depth - 1)
    return total


def triangle(a, n):
    x = 1.0
    for i in range(n * n * n):
        for j in range(i % 7):
            x = np.cos(x * a[j, i % 3])
    return x


def roots(a, n):
    total = 0.0
    for i in range(n * n * n):
        x, c = 1.0, a[i % 9, 1] * (1 + i % 5 * 1e40 * (i == 4))  # one needs more trips than the stack has room for
        while abs(x * x * x / c - 1) > 1e-13:
            x -= (x * x * x - c) / (3 * x * x)
        total += np.log(x)
    return total


@pytest.mark.parametrize("f", [branching, triangle, roots])
def test_recursions_and_nests_allocate_a_few_chunks_and_tape_no_array(f):
    a, direction = rng.uniform(0.5, 1, (2, 20, 20))
    gradient = native(pb.grad(f), a, np.int64(1))
    for n in (0, 2, 10):
        slope = (f(a + 1e-6 * direction, n) - f(a - 1e-6 * direction, n)) / 2e-6
        assert_allclose(np.sum(gradient(a, n) * direction), slope, rtol=1e-5, atol=1e-8)
    statistics = measured(gradient, a, 10)  # thousands of calls or trips
    assert statistics.allocations < 16
    assert statistics.peak_bytes < 500 * a.nbytes


def test_the_tape_of_each_gradient_in_a_loop_takes_the_place_of_the_last():
    def descend(a, steps):
        for step in range(steps):
            a = a - 1e-3 * pb.grad(branching)(a, step % 2 + 4)
        return a

    a = rng.random((6, 6))
    function = native(descend, a, np.int64(1))
    few, many = (measured(function, a, steps) for steps in (2, 200))
    assert few.peak_bytes == many.peak_bytes
    assert_allclose(function(a, 2), pb.interpret(pb.jit(descend).lower(a, np.int64(1)).module)["descend"](a, 2))


def test_a_small_array_is_not_saved_whole_for_the_few_elements_that_a_trip_reads():
    def f(x, steps):
        y = x.copy()
        for t in range(steps):
            total = 0.0
            for k in range(t % 3 + 1):
                total += y[(t + k) % 500] * x[k]
            y[t % 500] = np.tanh(total)
        return y.sum()

    x = rng.random(500)
    assert measured(native(pb.grad(f), x, np.int64(1)), x, 1000).peak_bytes < 100 * x.nbytes


def test_a_tape_that_leaves_the_program_is_an_object():
    (function,) = pb.compile(
        pb.parse("""
        !real = tensor<f64>
        graph.data @Saved tape { Nothing(), Some(!real) }
        func.func @main(%x: !real) -> !graph.adt<@Saved> {
          %saved = graph.construct @Saved::@Some(%x) : (!real) -> !graph.adt<@Saved>
          func.return %saved : !graph.adt<@Saved>
        }""")
    ).values()
    assert function(2.0) == pb.Data("Some", 2.0)
