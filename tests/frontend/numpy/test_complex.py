"""Complex numbers in Python, against NumPy, `cmath` and central differences."""

import cmath

import numpy as np
import pytest
from helpers.operators.harness import THOROUGH
from numpy.testing import assert_allclose

import pullback as pb

rng = np.random.default_rng(0)


def normal(*shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def grid(*numbers, dtype=complex):
    parts = np.array([sign * x for x in numbers for sign in (1, -1)])
    z = np.empty((len(parts), len(parts)), dtype)
    z.real, z.imag = parts[:, None], parts
    return z.ravel()


def assert_same(found, expected, rtol=1e-12):
    for y, wanted in zip(pb.tree.leaves(found), pb.tree.leaves(expected), strict=True):
        assert_allclose(y, wanted, rtol=rtol, atol=rtol / 10, strict=True)


@pytest.fixture
def interpreted(monkeypatch):
    if not THOROUGH:
        monkeypatch.setenv("PULLBACK_INTERPRET", "1")


NAMES = "sqrt exp expm1 log log2 log10 log1p sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh exp2"
FUNCTIONS = [getattr(np, name) for name in [*NAMES.split(), "abs", "angle", "sign", "square", "reciprocal"]]
FUNCTIONS += [lambda z: z**0.3, lambda z: z**-11, lambda z: z ** z[::-1].conj(), lambda z: z / (z[::-1] - 3j)]


@pytest.mark.parametrize("dtype", [np.complex128, np.complex64][: 1 + THOROUGH])
def test_functions_on_both_sides_of_their_branch_cuts(dtype):
    z = grid(0.0, 0.01, 0.4, 1.0, 2.5, dtype=dtype)
    for f, found in zip(FUNCTIONS, pb.jit(lambda z: [g(z) for g in FUNCTIONS])(z)):
        with np.errstate(all="ignore"):
            expected = f(z)
        finite, tolerance = np.isfinite(expected), 100 * np.finfo(dtype).eps
        assert (np.isfinite(found) == finite).all(), f
        assert_allclose(found[finite], expected[finite], tolerance, tolerance, strict=True, err_msg=str(f))


def test_nothing_overflows_on_the_way():
    def f(z):
        return abs(z), z / (z * (2 - 1j)), np.sqrt(z), np.log(z), np.tanh(z.real + 1j), np.asinh(z), np.atanh(z)

    z = grid(1e-300, 1e-9, 1e300)
    for found, expected in zip(pb.jit(f)(z), f(z)):
        assert_allclose(found, expected, rtol=1e-14)


def test_a_real_operand_has_an_imaginary_part_of_plus_zero():
    def f(x, z):
        return np.sqrt(x - z), np.sqrt(-z + x), np.sqrt(-1 * z), np.sqrt(-z), np.sqrt(-x + 0j)

    arguments = np.ones(3), np.full(3, 4 + 0j)
    assert_same(pb.jit(f)(*arguments), f(*arguments))


def test_derivatives_of_functions(interpreted):
    def results(z):
        return np.concatenate([f(z) for f in FUNCTIONS])

    z, tangent, cotangent = normal(2), normal(2), normal(2 * len(FUNCTIONS))
    expected = (results(z + 1e-6 * tangent) - results(z - 1e-6 * tangent)) / 2e-6
    found, (gradient,) = pb.jit(lambda z: (pb.jvp(results, (z,), (tangent,))[1], pb.vjp(results, z)[1](cotangent)))(z)
    assert_allclose(found, expected, rtol=1e-6)
    assert_allclose((gradient @ tangent).real, (found @ cotangent).real)
    assert pb.check_grad(results if THOROUGH else np.angle, [z], order=2).passed


def arrays(z, m, x):
    w = np.zeros(5, complex)
    w[1:4] = z[:3] * x[:3]
    w.real[0], w[4] = x[1], 2j
    w.imag += x
    w[[0, 0, 2]] *= 1 - 1j
    np.add.at(w, [1, 1], z[:2])
    products = m @ z, x @ m, np.vdot(z, w), np.vecdot(m, z), np.outer(z, x), np.einsum("ij,ji", m, m.conj()), np.cov(m)
    totals = z.sum(), m.mean(0), z.prod(), np.cumsum(z), z.var(), m.std(1, ddof=2), np.linalg.norm(m), np.trace(m)
    moved = np.roll(z, 2), np.pad(z, 1), np.where(x > 0, z, 1j), np.concatenate([x, z]), np.diag(z), np.triu(m.T)
    filtered = np.convolve(z, w[:3]), np.correlate(z, w[:3], "same"), np.correlate(z[:2], w), np.polyval(z, w)
    others = np.linalg.norm(z, 1), np.interp(x, np.arange(5.0) - 2, z), np.linspace(z[0], 1j, 3), np.nan_to_num(z)
    tests = z == z[0], z < w, np.iscomplex(w), np.isreal(x), np.isfinite(z), np.isclose(z, w), z.astype(bool)
    others += np.sort(np.round(z)), z.view(float), x[:4].view(complex), np.emath.sqrt(x - 9)
    others += np.round(m).max(1), np.argmin(np.round(z)), np.maximum(z, w)
    return w, products, totals, moved, filtered, others, tests, np.round(z, 1), np.real_if_close(z * z.conj())


def test_arrays(interpreted):
    arguments = normal(5), normal(5, 5), rng.normal(size=5)
    assert_same(pb.jit(arrays)(*arguments), arrays(*arguments))
    assert not THOROUGH or pb.check_grad(arrays, arguments, samples=3).passed


def orbit(c, steps):
    z, total, trail = 0j, 0.0, []
    for k in range(steps):
        z = z * z + c if abs(z) < 0.5 else cmath.exp(-z) / (k + 1j)
        total += z.conjugate() * complex(c.imag, k)
        trail.append(z)
    while abs(total) > 1:
        total *= cmath.rect(0.5, cmath.phase(z))
    return total.real + np.array(trail).sum().imag


def test_pythons_own_numbers_in_loops_and_branches():
    value, gradient = pb.jit(pb.value_and_grad(orbit))(0.3 + 0.2j, 20)
    slopes = [(orbit(0.3 + 0.2j + h, 20) - orbit(0.3 + 0.2j - h, 20)) / 2e-6 for h in (1e-6, 1e-6j)]
    assert_allclose([value, gradient], [orbit(0.3 + 0.2j, 20), slopes[0] - 1j * slopes[1]], rtol=1e-6)


def test_pythons_numbers_are_weak(interpreted):
    def f(x, c):
        return x * 1j, x + c, cmath.sqrt(c) * x, x * c.real, np.complex128(c) * x, cmath.polar(c)[0] * x

    arguments = np.ones(2, np.float32), 1 - 2j
    assert_same(pb.jit(f)(*arguments), f(*arguments), rtol=1e-6)


def test_the_convention_is_jaxs(interpreted):
    z, x, g = normal(3), rng.normal(size=3), normal(3)
    assert_same(pb.grad(lambda z: abs(z) ** 2)(z[0]), np.asarray(2 * z[0].conj()))
    assert_same(pb.vmap(pb.grad(np.sin, holomorphic=True))(z), np.cos(z))
    assert_same(pb.vjp(lambda z: z * z.conj() + z, z)[1](g)[0], 2 * g.real * z.conj() + g)
    assert_same(pb.jvp(lambda z: z * z.conj() + z, (z,), (g,))[1], 2 * (g * z.conj()).real + g)
    assert_same(pb.jacobian(lambda x: np.exp(1j * x)[:1])(x), np.diag(1j * np.exp(1j * x))[:1])
    assert_same(pb.jacobian(np.imag)(z), -1j * np.eye(3))
    assert_same(pb.hessian(lambda z: np.sum(z**3), holomorphic=True)(z), np.diag(6 * z))
    assert_same(pb.hessian(lambda x: abs(x[0] + 1j * x[1]) ** 2)(np.zeros(2)), 2 * np.eye(2))


def test_what_is_not_chosen_gives_nothing_to_the_gradient(interpreted):
    def f(z):
        return np.where(z == 0, 0, np.log(z).real).sum() + np.where(z == 0, 0, 1 / z).imag[::-1].sum()

    assert_same(pb.grad(f)(np.array([0, 2j])), np.array([0, -0.75j]))


def stores_in_a_real_array(z):
    x = np.zeros(3)
    x[:] = z
    return x


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (stores_in_a_real_array, "would lose their imaginary parts"),
        (lambda z: float(z[0]), "cannot become a real one"),
        (lambda z: complex(z[0]) < 1, "have no order"),
        (pb.grad(np.sum), "needs a real result"),
        (pb.grad(lambda z: abs(z[0]), holomorphic=True), "must take and give complex numbers only"),
        (pb.jacfwd(np.real), "jacfwd needs real arguments"),
        (pb.jacobian(np.conj), "pass holomorphic=True"),
        (np.real_if_close, "not close to 0"),
        (np.floor, "not defined for complex128"),
    ],
)
def test_refusals(f, message, interpreted):
    with pytest.raises(pb.Error, match=message) as caught:
        pb.jit(f)(normal(3))
    assert "test_complex.py" in str(caught.value)
