"""What the result does not use gives nothing to the gradient, whatever its slope."""

import numpy as np
import pytest
from helpers.differences import check_derivatives, vector
from numpy.testing import assert_allclose, assert_array_equal

import pullback as pb
from pullback import nn

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
DATA = np.array([1.0, np.nan, 3.0])


def singular(x):
    """Zero, with an infinite slope."""
    return np.sqrt(x - x)


def energy(x, n):
    p, e = np.outer(np.arange(n), x) ** 2, 0.0
    for i in range(1, n):
        for j in range(1, n):
            r = np.sqrt(np.sum((p[i] - p[j]) ** 2))
            if i != j:
                e += 1 / r
    return e


def last_trip(x, n):
    def step(k, state):
        total, height = state
        return total + np.sum(height * x), np.sqrt(x * x * (1 - k / n))

    return pb.fori_loop(1, n + 1, step, (0.0, x))[0]


def loop_that_may_not_run(x, n):
    unused = singular(x)
    return np.sum(pb.while_loop(lambda s: s[0] < n - 100, lambda s: (s[0] + 1, s[1] * unused), (0, x**3))[1])


def overwritten_carry(x, n):
    return np.sum(pb.fori_loop(0, n, lambda i, y: x**3 * i, singular(x)))


def unread_rows(x, n):
    _, heights = pb.scan(lambda c, k: (c, np.ones((2, 3)) @ np.sqrt(x * (5 - k))), 0, np.arange(6.0))
    return np.sum(heights[:-1] ** 3) + pb.fori_loop(0, n - 15, lambda i, s: s + heights[i, 0] ** 3, 0.0)


def unread_items(x, n):
    items = np.stack([x[0] ** 3, singular(x[1]), x[2] * x[1]])
    return np.sum(items[::2] ** 2)


def product_in_the_other_arm(x, n):
    y = np.outer(singular(x), x) @ np.log(x - x)
    return pb.cond(n < 0, lambda: np.sum(y), lambda: np.sum(x**3))


def unused_by_a_recursion(x, n):
    def power(k, y, spare):
        if k < 0:
            return spare
        return y if k == 0 else np.sin(power(k - 1, y, spare)) * y

    return np.sum(power(n, x, singular(x)))


def custom_rule_in_the_other_arm(x, n):
    root = pb.custom_vjp(lambda x: np.sqrt(x))
    root.defvjp(lambda x: (np.sqrt(x), np.sqrt(x)), lambda y, g: (g / (2 * y),))
    y = root(x - x)
    return pb.cond(n < 0, lambda: np.sum(y), lambda: np.sum(x**3))


def chain_under_where(x, n):
    return np.sum(np.where(x > 0.3, nn.sigmoid(np.log(x - 0.3)) * np.sqrt(x - 0.3) * x[0], x**3))


def broadcast_under_where(x, n):
    distances = np.sqrt((x[:, None] - x) ** 2)
    return np.sum(np.where(np.eye(3)[..., None], 0, x / distances[..., None]))


def scalar_under_where(x, n):
    return np.sum(np.where(x > 5, x * singular(x[0]), x**3))


def missing_data(x, n):
    return np.nansum((x[0] * x - DATA) ** 2) + np.nanmean(x**2 * DATA) + np.nanmax(x**3 * DATA)


def missing_data_in_a_loop(x, n):
    return np.nansum(pb.fori_loop(0, n, lambda i, y: y + 0.1 * x * (DATA - y), x))


def where_after_a_branch(x, n):
    y = pb.cond(n > 0, lambda: np.sqrt(x - 0.3), lambda: x)
    return np.sum(np.where(x > 0.3, y, x**3))


def mapped_branch(x, n):
    return np.sum(pb.vmap(lambda y: pb.cond(y > 0.3, lambda: np.sqrt(y - 0.3), lambda: y**3))(x))


@pytest.mark.parametrize(
    "f",
    [
        last_trip, loop_that_may_not_run, overwritten_carry, unread_rows, unread_items, product_in_the_other_arm,
        unused_by_a_recursion, custom_rule_in_the_other_arm, chain_under_where, broadcast_under_where,
        scalar_under_where, missing_data, missing_data_in_a_loop, where_after_a_branch, mapped_branch,
    ],
)  # fmt: skip
def test_first_and_second_derivatives(f):
    check_derivatives(f, vector(3), (17,))


@pytest.mark.parametrize("n", [4, 18])
def test_bodies_do_not_attract_themselves(n):
    x, steps = vector(2), 1e-6 * np.eye(2)
    assert_allclose(pb.grad(energy)(x, n), [(energy(x + h, n) - energy(x - h, n)) / 2e-6 for h in steps], rtol=1e-6)


@pytest.mark.parametrize("f", [last_trip, chain_under_where, missing_data_in_a_loop])
def test_dynamic_extents(f):
    check_derivatives(f, vector(3), (17,), dynamic=True)


def test_each_element_of_a_jacobian_stands_alone():
    x = np.array([0.0, 4.0])
    assert_array_equal(pb.jacobian(np.sqrt)(x), [[np.inf, 0], [0, 0.25]])
    squares, _, joined = pb.jacobian(lambda x: (x * x, np.ones((2, 2)) @ np.sqrt(-x), np.stack([x[1], np.sqrt(x[0])])))(
        x
    )
    assert_array_equal(squares, np.diag(2 * x))
    assert_array_equal(joined[0], [0, 1])


def test_a_zero_that_was_computed_hides_no_singularity():
    assert np.isnan(pb.grad(lambda x: np.sqrt(x) * np.sqrt(x))(0.0))
    assert np.isnan(pb.grad(lambda x: np.where(x < 1, np.sqrt(x) * np.sqrt(x), 0.0))(0.0))
    assert_allclose(pb.hessian(lambda x: np.where(x < 1, x * x, 0.0))(0.0), 2)


@pytest.mark.parametrize("n", [3, 30])
def test_a_raise_stays_though_the_value_is_unused(n):
    def total(x):
        s = 0.0
        for i in range(len(x)):
            assert x[i] < 0, "bad input"
            s += x[i]
        return s

    with pytest.raises(pb.Error, match="bad input"):
        pb.grad(total)(np.arange(n) + 1.5 - n)
