"""Roots, differential equations and sparse products: values as SciPy's, and derivatives by differences."""

import numpy as np
import pytest
from helpers.differences import check_derivatives
from numpy.testing import assert_allclose
from scipy import integrate, optimize, sparse

import pullback as pb

rng = np.random.default_rng(0)


def kepler(p):
    return optimize.brentq(lambda x, mean: x - p[0] * np.sin(x) - mean, 0, np.pi, args=(p[1],), xtol=1e-15)


def crossing(p):
    return optimize.fsolve(
        lambda x: [x[0] ** 2 + x[1] ** 2 - 4, np.exp(p[0] * x[0]) - p[1] * x[1]], [1, 1], xtol=1e-13
    )[0]


def cube_root(p):
    def bisect(f, x):
        low, high = 0.0, 4.0
        while high - low > 1e-15:
            x = (low + high) / 2
            low, high = (low, x) if f(x) > 0 else (x, high)
        return x

    return pb.custom_root(lambda x: p[0] * x**3 - p[1], 1.0, bisect, lambda g, y: y / g(1.0))


@pytest.mark.parametrize("f", [kepler, crossing, cube_root])
def test_roots_have_implicit_derivatives(f):
    p = np.array([0.3, 1.2])
    assert_allclose(pb.jit(f)(p), 4 ** (1 / 3) if f is cube_root else f(p), rtol=1e-12)
    check_derivatives(f, p)


def test_brent_is_as_quick_and_as_strict_as_scipys():
    def solve(c, maxiter=100):
        root, report = optimize.brentq(lambda x: np.exp(x) - c * x**3 - 2, -1, 2, full_output=True, maxiter=maxiter)
        return root, report.iterations

    compiled = pb.jit(solve)
    for c in np.linspace(-0.5, 0.6, 12):
        (root, steps), (expected, expected_steps) = compiled(c), solve(c)
        assert_allclose(root, expected, atol=4e-12)
        assert steps <= expected_steps + 2
    with pytest.raises(ValueError, match=r"test_solvers.py:\d+.*different signs"):
        compiled(np.float64(1))
    with pytest.raises(RuntimeError, match="failed to converge"):
        pb.jit(lambda c: solve(c, maxiter=2))(np.float64(0.1))


def test_a_root_refuses_an_order_that_it_was_not_traced_for():
    lowered = pb.jit(kepler).lower(np.array([0.3, 1.2]))
    with pytest.raises(pb.Error, match="traced for fewer derivatives"):
        pb.Pipeline("differentiate{func=kepler}")(lowered.module)


def predation(t, y, p):
    return [p[0] * y[0] - y[0] * y[1] + np.sin(t), p[1] * y[0] * y[1] - y[1]]


@pytest.mark.parametrize(("method", "end"), [("RK45", 6.0), ("RK23", -1.5)])
def test_the_steps_are_scipys(method, end):
    def path(p):
        found = integrate.solve_ivp(predation, (0, end), [3, 2], method, dense_output=True, args=(p,))
        return found.t, found.y, found.sol(end / 3), found.nfev

    p = np.array([1.1, 0.4])
    for found, expected in zip(pb.jit(path)(p), path(p), strict=True):
        assert_allclose(found, expected, rtol=1e-8)


def test_derivatives_in_parameters_start_and_times():
    def loss(p):
        times = p[2] * np.array([0.2, 0.5, 1])
        path = integrate.solve_ivp(predation, (0, p[2]), p[:2] + 1, t_eval=times, args=(p,), rtol=1e-10, atol=1e-12)
        return np.sum(path.y**2)

    p, direction = np.array([1.1, 0.4, 2.0]), rng.normal(size=3)
    value, gradient = pb.jit(pb.value_and_grad(loss))(p)
    assert_allclose(value, loss(p), rtol=1e-9)
    assert_allclose(gradient @ direction, (loss(p + 1e-5 * direction) - loss(p - 1e-5 * direction)) / 2e-5, rtol=1e-6)


def test_odeint_and_a_solution_that_blows_up():
    def growth(k):
        return integrate.odeint(lambda y, t: k * y**2, 1.0, [0, 0.5, 0.5, 1])

    compiled = pb.jit(growth)
    assert_allclose(compiled(np.float64(0.5)), growth(0.5), rtol=1e-6)
    with pytest.raises(RuntimeError, match="spacing of numbers"):
        compiled(np.float64(2))


def test_sparse_products_follow_their_matrix():
    a = sparse.random_array((7, 5), density=0.4, rng=rng, format="csr")
    b, c = sparse.csc_matrix(a), sparse.coo_array(([1, 2, 3], ([0, 0, 4], [1, 1, 2])), shape=(5, 5))

    def loss(x):
        return np.sum((a @ x) ** 2) + np.sum(np.sin(x[:, 0] @ a.T)) + np.sum(b * x[:, 1]) + x[:, 0] @ c.dot(x[:, 1])

    x, compiled = rng.normal(size=(5, 2)), pb.jit(loss)
    check_derivatives(loss, x)
    assert_allclose(compiled(x), loss(x))
    a.data *= 2
    assert_allclose(compiled(x), loss(x))
    with pytest.raises(ValueError, match="cannot multiply"):
        compiled(np.ones((4, 2)))
