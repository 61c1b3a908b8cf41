"""Derivatives, control flow and the other transformations, against closed forms and differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb
from pullback.frontend.transforms.checking import check_module_grad

RNG = np.random.default_rng(0)
A, X, U = RNG.normal(size=(3, 5)), RNG.normal(size=5), RNG.normal(size=3)


def layer(x, a=A):
    return np.tanh(a @ x)


JACOBIAN = (1 - layer(X) ** 2)[:, None] * A


def test_value_and_grad_with_auxiliary_data():
    def f(x, n, y):
        return np.sum(x["w"] ** n) * y, {"double": 2 * x["w"], "n": n, "name": "f"}

    (value, aux), (dx, dy) = pb.value_and_grad(f, (0, -1), has_aux=True)({"w": X}, 2, 3.0)
    assert_allclose([value, dy, aux["n"]], [3 * X @ X, X @ X, 2])
    assert_allclose([dx["w"], aux["double"]], [6 * X, 2 * X])
    assert aux["name"] == "f"


def test_auxiliary_data_has_a_gradient_further_out():
    inner = pb.grad(lambda x: (x**2, x**3), has_aux=True)
    assert_allclose(pb.grad(lambda x: sum(inner(x)))(2.0), 2 + 12)


@pytest.mark.parametrize("f", [lambda x: x, lambda x: (x[0], x[1]), lambda x: np.argmax(x)])
def test_grad_needs_a_float_scalar(f):
    with pytest.raises(TypeError, match=r"test_transformations.py:\d+: .*one float scalar"):
        pb.grad(f)(X)


def test_vjp_inside_and_outside_jit():
    def both(x, u):
        y, pullback, aux = pb.vjp(lambda x: (layer(x), 2 * x), x, has_aux=True)
        return y, aux, pullback(u)[0], pullback(2 * u)[0]

    for f in (both, pb.jit(both)):
        for actual, expected in zip(f(X, U), (layer(X), 2 * X, U @ JACOBIAN, 2 * U @ JACOBIAN)):
            assert_allclose(actual, expected)


def test_pullback_keeps_the_values_of_its_call():
    x, a = X.copy(), A.copy()
    pullback = pb.vjp(lambda x: layer(x, a), x)[1]
    x[:], a[:] = 0, 0
    assert_allclose(pullback(U)[0], U @ JACOBIAN)
    with pytest.raises(ValueError, match=r"cotangent must have the shape \[3\], not \[5\]"):
        pullback(X)


def test_jvp_jacobian_and_hessian():
    assert_allclose(pb.jvp(layer, (X,), (X[::-1],)), [layer(X), JACOBIAN @ X[::-1]])
    blocks = pb.jacobian(lambda x, s: {"y": s * layer(x), "z": s**2}, (0, 1))(X, 2.0)
    for actual, expected in zip(pb.tree.leaves(blocks), (2 * JACOBIAN, layer(X), np.zeros(5), 4.0)):
        assert_allclose(actual, expected, strict=True)
    assert_allclose(pb.hessian(lambda x: np.sum(np.exp(A @ x)))(X), A.T @ np.diag(np.exp(A @ X)) @ A)


def test_vmap_axes():
    xs, stack = RNG.normal(size=(5, 7)), RNG.normal(size=(7, 3, 5))
    first, second = pb.vmap(lambda x, p: (layer(x, p["a"]), p["s"]), (1, {"a": 0, "s": None}), (1, 0))(
        xs, {"a": stack, "s": 2.0}
    )
    assert_allclose(first, np.tanh(np.einsum("bij,jb->ib", stack, xs)))
    assert_allclose(second, np.full(7, 2.0), strict=True)
    with pytest.raises(ValueError, match="extents 5 and 3"):
        pb.vmap(np.add)(X, U)


def test_per_example_gradients_through_python_control_flow():
    def root(a):
        x = a
        while abs(x * x - a) > 1e-12:
            x = (x + a / x) / 2
        return x if a > 1 else -x

    a = np.array([0.25, 4, 100])
    assert_allclose(pb.vmap(pb.grad(root))(a), np.sign(a - 1) / (2 * np.sqrt(a)))


def test_weak_types_join_to_the_strong_one():
    def f(x):
        chosen = pb.cond(x[0] > 0, lambda x: (0, 1.5), lambda x: (x[0], 2), x)
        count, total = pb.while_loop(lambda c: c[0] < 3, lambda c: (c[0] + 1, c[1] + x[c[0]]), (0, 0))
        return chosen[0], chosen[1] * x[0], total, count

    results = pb.jit(f)(np.ones(3, np.float32))
    assert [y.dtype for y in results] == [np.float32] * 3 + [np.int64]
    assert_allclose(results, [0, 1.5, 3, 3])


def test_scan_and_assignment_into_the_carry():
    def step(carry, x):
        carry[0] += x["a"]
        return carry, {"seen": carry[0] * x["b"]}

    start = np.zeros(2)
    last, ys = pb.scan(step, start, {"a": X, "b": np.arange(5)}, reverse=True)
    assert_allclose([last, start], [[X.sum(), 0], [0, 0]])
    assert_allclose(ys["seen"], np.cumsum(X[::-1])[::-1] * np.arange(5))
    assert_allclose(pb.scan(lambda c, _: (2 * c, c), 1.0, length=3)[1], [1, 2, 4])


def test_loops_over_dynamic_extents():
    def f(x):
        y = pb.fori_loop(0, x.shape[0], lambda i, y: y + x * x[i], np.zeros_like(x))
        return pb.scan(lambda total, v: (total + v, None), 0.0, y)[0]

    slope = pb.jit(pb.grad(f), dynamic_axes={"x": [0]})
    for x in (X, U, X[:0]):
        assert_allclose(slope(x), np.full(len(x), 2 * x.sum()))


@pytest.mark.parametrize(
    ("f", "pattern"),
    [
        (lambda x: pb.cond(x[0] > 0, lambda: x, lambda: x[1:]), r"give f64\[5\] and f64\[4\]"),
        (lambda x: pb.cond(x > 0, lambda: 1, lambda: 2), "must be a scalar"),
        (lambda x: pb.fori_loop(0, 2, lambda i, y: y.astype(np.float32), x), r"f64\[5\] and f32\[5\]"),
        (lambda x: pb.while_loop(lambda y: True, lambda y: (y, y), x), "must carry one type"),
        (lambda x: pb.scan(lambda c, _: (c, None), 0, (x, x[1:])), "differ: 5 and 4"),
        (lambda x: pb.scan(lambda c, _: c, 0, x), "must return a pair"),
    ],
)
def test_ill_typed_control_flow(f, pattern):
    with pytest.raises(pb.Error, match=rf"test_transformations.py:\d+: .*{pattern}"):
        pb.jit(f).lower(X)


def test_checkpoint_and_stop_gradient():
    def f(x):
        return np.sum(pb.checkpoint(lambda y, power: layer(y * x) ** power)(pb.stop_gradient(x), 2))

    y = layer(X * X)
    assert_allclose(pb.grad(f)(X), 2 * y * (1 - y**2) @ A * X)


def sine_with_slope(factor):
    """A sine whose rule, which calls the function itself, is off by a factor."""
    sine = pb.custom_vjp(lambda n, x, unused: np.sin(n * x), nondiff_argnums=(0,))
    sine.defvjp(
        lambda n, x, unused: (sine(n, x, unused), x),
        lambda n, x, g: (factor * n * g * sine(1, n * x + np.pi / 2, 0.0), None),
    )
    return lambda x: sine(2, x, x)


def test_custom_rule_holds_at_every_order():
    sine = sine_with_slope(10)
    derivatives = sine(0.3), pb.grad(sine)(0.3), pb.grad(pb.grad(sine))(0.3)
    assert_allclose(derivatives, [np.sin(0.6), 20 * np.cos(0.6), -400 * np.sin(0.6)])


def test_check_grad():
    report = pb.check_grad(lambda x, i, y: (layer(x)[i] * y, i), (X.astype(np.float32), np.array([2, 0]), 2.0), order=2)
    assert report.passed

    def wrong_in_one_element(x, p):
        return x * np.sum(p["w"]) + sine_with_slope(1.01)(p["w"][3])

    assert pb.check_grad(wrong_in_one_element, (1.0, {"w": X}), argnums=0).passed
    with pytest.raises(AssertionError, match=r"argument 1\['w'\] at \[3\] at order 1"):
        pb.check_grad(wrong_in_one_element, (1.0, {"w": X}))


def test_check_grad_widens_a_module():
    def f(x, n):
        return pb.fori_loop(0, n, lambda i, y: np.sin(y * 1.1) + i, x)

    args = X.astype(np.float32), 3
    assert check_module_grad(pb.jit(f, dynamic_axes={"x": [0]}).lower(*args).module, "f", args, order=2).passed
    hidden = pb.jit(lambda x: x * pb.stop_gradient(x)).lower(args[0])
    assert not check_module_grad(hidden.module, hidden.name, args[:1], raise_on_failure=False).passed
