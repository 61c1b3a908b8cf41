"""Checkpoints, custom rules and `stop_gradient`."""

import numpy as np
import pytest
from helpers.differences import check_derivatives, vector
from numpy.testing import assert_allclose

import pullback as pb
from pullback.dialects.core.operators import Operator
from pullback.dialects.tensor import MulOp


def test_checkpoints_nest_capture_and_stand_in_loops():
    def f(x, n):
        inner = pb.checkpoint(lambda y, z: np.tanh(y * x) * z[0])
        outer = pb.checkpoint(lambda y: pb.fori_loop(0, n, lambda i, y: inner(y, y) + x[i % 2], np.exp(-y)))
        return np.sum(pb.fori_loop(0, n, lambda i, y: outer(y), outer(x)) ** 2)

    check_derivatives(f, [vector(3), vector(2)], (2,), (0,), dynamic=True)


@pb.custom_vjp
def skewed(x, y):
    """Its rule is wrong on purpose, to show where it is used."""
    return x * y


skewed.defvjp(lambda x, y: (x * y, (x, y)), lambda saved, g: (g * saved[0] ** 2, g * 7))


def test_custom_rule_in_a_loop_and_at_second_order():
    def f(x, y):
        looped = pb.grad(lambda y: pb.fori_loop(0, 3, lambda i, total: total + skewed(x, y), 0.0))(y)
        return *pb.grad(skewed, (0, 1))(x, y), pb.grad(pb.grad(skewed))(x, y), looped

    assert_allclose(pb.jit(f)(3.0, 5.0), [9, 7, 6, 21])


def test_custom_rule_whose_forward_half_calls_the_function():
    @pb.custom_vjp
    def growth(x):
        return np.exp(x)

    growth.defvjp(lambda x: (growth(x),) * 2, lambda y, g: (2 * g * y,))
    assert_allclose(pb.grad(pb.grad(growth))(0.0), 4)


def test_custom_rule_refuses_an_active_capture():
    def f(x):
        @pb.custom_vjp
        def scaled(y):
            return x * y

        scaled.defvjp(lambda y: (x * y, None), lambda _, g: (g * x,))
        return scaled(x)

    with pytest.raises(pb.Error, match=r"test_directives.py:\d+.*pass it as an argument"):
        pb.grad(f)(2.0)


def test_stop_gradient_holds_at_every_order():
    def f(x):
        return pb.fori_loop(0, 2, lambda i, y: y * x * pb.stop_gradient(x), 1.0)

    assert_allclose(pb.jit(lambda x: (pb.grad(f)(x), pb.grad(pb.grad(f))(x)))(3.0), [54, 18])


@pytest.mark.parametrize(
    ("rule", "message"),
    [(Operator.vjp, "has no gradient rule"), (lambda self, g, y, a, b: g * b, "gives nothing for operand 1")],
)
def test_a_missing_rule_is_an_error_and_not_a_zero(monkeypatch, rule, message):
    monkeypatch.setattr(MulOp, "vjp", rule)
    with pytest.raises(pb.Error, match=rf"test_directives.py:\d+.*{message}"):
        pb.jit(pb.grad(lambda x: x * np.exp(x))).lower(1.0).as_text("differentiate")
