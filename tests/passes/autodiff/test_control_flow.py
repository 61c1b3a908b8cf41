"""Branches, loops and calls, at first and second order."""

import numpy as np
import pytest
from helpers.differences import check_derivatives, vector
from numpy.testing import assert_allclose

import pullback as pb


def written(x, i, value):
    x = x.copy()
    x[i] = value
    return x


def test_branches_with_small_and_large_residuals():
    def f(x, first, second):
        wide = np.outer(x, np.linspace(0, 1, 301))
        y = pb.cond(first, lambda: np.sin(x) * x[0], lambda: x)
        return pb.cond(second, lambda: np.sum(np.tanh(wide) * np.exp(wide) * y[:, None]), lambda: np.sum(y**3))

    check_derivatives(f, vector(3), (True, True), (True, False), (False, True), (False, False))


def test_an_arm_that_is_not_taken_cannot_spoil_the_gradient():
    slope = pb.jit(pb.grad(lambda x: pb.cond(x > 0, lambda: np.sqrt(x), lambda: 3 * x)))
    assert_allclose([slope(0.0), slope(-1.0), slope(4.0)], [3, 3, 0.25])


def test_counted_loop_with_any_bounds():
    def f(x, start, stop):
        return np.sum(pb.fori_loop(start, stop, lambda i, y: np.sin(y * x[i % 3]) + 0.1 * i * y[::-1], x) ** 2)

    check_derivatives(f, vector(3), (0, 5), (2, 3), (-3, 1), (4, 4), (5, 1))


@pytest.mark.parametrize(
    ("test", "step"),
    [(lambda i, n: i <= n, 3), (lambda i, n: i > -n, -2), (lambda i, n: i >= 2 - n, -1), (lambda i, n: i < n, 2)],
)
def test_counters_of_other_steps(test, step):
    def f(x, n):
        def body(state):
            i, y = state
            return i + step, np.cos(y * x[0] + i * x[1])

        return pb.while_loop(lambda state: test(state[0], n), body, (1, x[1]))[1] ** 2

    check_derivatives(f, vector(2), (7,), (8,), (1,), (-5,))


def test_a_tape_grows_when_the_exit_depends_on_data():
    def f(x, limit):
        def body(state):
            total, y = state
            return total + 0.1 + y[0] ** 2, np.sin(y + x)

        return pb.while_loop(lambda state: state[0] < limit, body, (x[0] ** 2, x))[0]

    check_derivatives(f, vector(2), (-1.0,), (3.0,), (90.0,))


def test_nested_loops_around_a_branch():
    def f(x, n):
        def inner(j, y):
            return pb.cond(j % 2 == 0, lambda: np.tanh(y * x[j % 4]), lambda: y + y * y * x[0])

        return pb.fori_loop(0, n, lambda i, y: pb.fori_loop(0, 2, inner, pb.fori_loop(0, i, inner, y)), x[1])

    check_derivatives(f, vector(4), (4,), (0,))


def test_loop_that_writes_an_array_of_any_length():
    def f(x):
        y = pb.fori_loop(1, x.shape[0], lambda i, y: written(y, i, np.sin(y[i - 1] * y[i]) + x[i]), x)
        return np.sum(y * y)

    check_derivatives(f, [vector(1), vector(7)], (), (), dynamic=True)


def test_loop_with_dynamic_residuals():
    def f(x, n):
        return np.sum(pb.fori_loop(0, n, lambda i, y: np.tanh(y * x) + np.mean(y) * np.exp(-y), x) ** 2)

    check_derivatives(f, [vector(5), vector(2), vector(3)], (3,), (0,), (1,), dynamic=True)


def test_scan_with_matrices_and_stacked_results():
    def f(x):
        w = np.outer(x, x[::-1])

        def step(h, row):
            h = np.tanh(w @ h + row)
            return h, h[0] * row

        last, ys = pb.scan(step, x, np.cos(w), reverse=True)
        return np.sum(last) + np.sum(ys**2)

    check_derivatives(f, vector(5))


def test_carries_that_swap_or_become_active_late():
    def f(x, n):
        a, _, _ = pb.fori_loop(0, n, lambda i, s: (s[1] * 2, s[2] * s[2], x[0] * x[1] + s[0]), (0.5, 0.25, 0.125))
        return a + x[0] ** 2

    check_derivatives(f, vector(2), (1,), (3,), (6,))


def test_recursion_and_mutual_recursion():
    def even(x, y, n):
        if n <= 0:
            return np.sum(y * y)
        return np.sin(odd(x, y * x, n - 1)) * x[n % 3] + even(x, x, n - 3)

    def odd(x, y, n):
        return x[0] if n <= 0 else y[1] * even(x, np.cos(y), n - 1)

    check_derivatives(lambda x, n: even(x, x, n), vector(3), (0,), (5,))


def test_third_derivative_through_a_loop():
    def power(x, n):
        return pb.while_loop(lambda s: s[0] * s[0] < n * n, lambda s: (s[0] + 1, s[1] * x), (0, 1.0))[1]

    assert_allclose(pb.jit(pb.grad(pb.grad(pb.grad(power))))(1.1, np.array(20)), 20 * 19 * 18 * 1.1**17)


def test_perturbations_stay_apart():
    def all_three(x):
        def in_loop(x):
            return pb.fori_loop(0, 2, lambda i, y: y * pb.grad(lambda z: z * y * x)(y), x)

        shifted = pb.grad(lambda x: x * pb.grad(lambda y: x + y)(x))(x)
        return shifted, pb.grad(lambda x: x * pb.grad(lambda y: x * y)(x))(x), pb.grad(in_loop)(x)

    assert_allclose(pb.jit(all_three)(3.0), [1, 6, 7 * 3.0**6])


def test_a_constant_argument_still_gets_its_gradient():
    def f(x):
        return x * pb.grad(lambda c: np.sum(np.pad(np.ones(2) * c, 2, constant_values=c)))(1.0)

    assert pb.jit(f)(1.0) == 6


def test_a_pullback_can_be_called_many_times_and_differentiated():
    def f(x, n):
        y, pullback = pb.vjp(lambda x: pb.fori_loop(0, n, lambda i, y: np.sin(y) * x, x), x)
        return np.sum(pb.fori_loop(0, n, lambda i, g: pullback(g)[0], pullback(y)[0]))

    check_derivatives(f, vector(3), (2,), (0,))


@pytest.mark.parametrize("count", [5, 100])
def test_among_duplicate_writes_only_the_last_gets_a_gradient(count):
    rows, columns = np.random.default_rng(0).integers(2, size=(2, count))
    weights = np.arange(1.0, 5).reshape(2, 2)
    slope = pb.grad(lambda v: np.sum(written(pb.asarray(np.zeros((2, 2))), (rows, columns), v) * weights))
    last = {point: turn for turn, point in enumerate(zip(rows, columns))}
    expected = [weights[point] * (last[point] == turn) for turn, point in enumerate(zip(rows, columns))]
    assert_allclose(slope(np.ones(count)), expected)
