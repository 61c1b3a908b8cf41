"""Loops that look as if they could be raised in some way that would change them."""

import math
import sys

import numpy as np
import pytest
from helpers.random_loops import eager_to_raise, watching_strips
from numpy.testing import assert_allclose

import pullback as pb
from pullback.passes.raising.cost import CACHED

x = np.random.default_rng(0).normal(size=41)
points = np.maximum(x, 0)[:, None] * [1.0, 2.0, 3.0]


@pytest.fixture(autouse=True)
def _eager():
    with eager_to_raise(CACHED):
        yield


def indexes_a_recurrence_by_an_earlier_write(x):
    picks, state, total = np.zeros(len(x), np.int64), np.zeros(3), 0.0
    for i in range(1, len(x)):
        picks[i] = i % 3
        total += math.exp(state[picks[i - 1]])
        state = 0.5 * state + x[i] * np.arange(3)
    return total + picks.sum()


def lists_empty_rows(x):
    return np.array([np.sin(x[i] * x[:0]) for i in range(len(x))])


def root_of_positive(v):
    assert np.all(v > 0)
    return np.sqrt(v)


def guards_a_callback(x):
    count = 0
    for i in range(len(x)):
        if x[i] > 0:
            count += pb.pure_callback(root_of_positive, x[i], x[i], vmap_method="expand_dims") > 0.5
    return count


def starts_from_an_integer_that_no_float_holds(x):
    state = 2**60 + 1
    for i in range(len(x)):
        state = state % 7 + x[i]
    return state


@pytest.mark.parametrize(
    "f",
    [
        indexes_a_recurrence_by_an_earlier_write,
        lists_empty_rows,
        guards_a_callback,
        starts_from_an_integer_that_no_float_holds,
    ],
)
def test_it_gives_what_python_gives(f):
    assert_allclose(pb.jit(f)(x), f(x), rtol=1e-12)


def steep(point):
    """Its slope at 0 is infinite, and `prod` is a loop that captures an array."""
    return np.prod(np.sqrt(np.abs(point)))


def guarded_in_a_checkpoint(point, _):
    def guarded(point):
        value = steep(point)
        return value if point[0] != 0 else point[1]

    return pb.checkpoint(guarded)(point)


def replaced_in_a_loop(point, _):
    value = steep(point)
    for j in range(20):
        value = 0.5 * value + j if point[0] != 0 else point[1]
    return value


def guarded_in_the_next_trip(point, _):
    total = value = 0.0
    for j in range(20):
        if point[0] != 0:
            total += value
        value = steep(point * (j + 1))
    return total


def also_used_under_a_flag(point, flag):
    value = steep(point)
    return (value if flag else 0.0) + (value if point[0] != 0 else 0.0)


def spread_in_a_loop(point, _):
    root, state = np.sqrt(point[0]), point[1]
    for _ in range(20):
        state = np.sqrt(state * point + root * point).sum()
    return state if point[0] != 0 else 0.0


def chosen_by_a_flag(point, flag):
    values = np.sin(point) if flag else np.sqrt(point)
    return values.sum() if point[0] != 0 else 0.0


@pytest.mark.parametrize(
    "term",
    [
        guarded_in_a_checkpoint,
        replaced_in_a_loop,
        guarded_in_the_next_trip,
        also_used_under_a_flag,
        spread_in_a_loop,
        chosen_by_a_flag,
    ],
)
def test_an_unused_value_gives_nothing_to_the_gradient(term):
    def total(points, flag):
        return sum(term(point, flag) for point in points)

    raised, looped = (pb.jit(pb.grad(total), reorder_sums=order)(points, np.False_) for order in (True, False))
    assert_allclose(raised, looped, rtol=1e-10, equal_nan=False)


def test_a_total_gives_nothing_to_the_gradient_outside_its_arm():
    weights = np.resize(x, (3, 200))

    def total(points):
        found = 0.0
        for point in points:
            if point[0] != 0:
                found += np.sum(np.sqrt(point) @ weights)
        return found

    slopes = np.divide(weights.sum(1) / 2, np.sqrt(points), out=np.zeros_like(points), where=points != 0)
    assert_allclose(pb.jit(pb.grad(total))(points), slopes)


def test_an_overwritten_value_may_still_fail():
    def last_root(x):
        root = 0.0
        for i in range(len(x)):
            root = pb.pure_callback(root_of_positive, x[i], x[i])
        return root

    with pytest.raises(AssertionError):
        pb.jit(last_root)(np.sort(x))


def test_a_custom_rule_gets_the_cotangent_of_each_trip():
    clipping = pb.custom_vjp(lambda w: w)
    clipping.defvjp(lambda w: (w, None), lambda _, g: (np.clip(g, -0.5, 0.5),))

    def total(w, x):
        return sum(clipping(w) * x[i] for i in range(len(x)))

    assert_allclose(pb.jit(pb.grad(total))(np.float64(2), x), np.clip(x, -0.5, 0.5).sum())


def test_the_longest_loop_runs_until_it_fails():
    def total(rate, n):
        found = 0.0
        for i in range(n):
            term = math.exp(-i * rate)
            assert term > 1e-9
            found += term
        return found

    with pytest.raises(pb.Error, match="AssertionError"):
        pb.jit(total)(np.float64(0.1), np.int64(sys.maxsize))


def test_a_long_arm_runs_only_in_its_own_trips():
    def total(x):
        found = 0.0
        for i in range(len(x)):
            for j in range(len(x)):
                if x[i] * x[j] > 5:
                    state = x[i]
                    for _ in range(5000):
                        state = math.sin(state) + x[j]
                    found += state
        return found

    with watching_strips() as raising:
        pb.jit(total).lower(x).as_text(stage="raise-loops")
    assert not raising.called


def test_a_product_of_broadcast_factors_may_be_empty():
    product = pb.jit(lambda a, b: (a[:, :, None] * b).sum(1), dynamic_axes={"a": {0: "n"}, "b": {1: "m"}})
    for n, m in (3, 2), (0, 2), (3, 0):
        a, b = np.resize(x, (n, 16)), np.resize(x, (16, m))
        assert_allclose(product(a, b), a @ b)
    assert "tsr.contract" in product.lower(a, b).as_text(stage="find-products")
