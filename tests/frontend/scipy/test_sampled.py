"""Splines, image filters, rotations, integrals and sparse systems, as SciPy has them."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, interpolate, ndimage, sparse
from scipy.sparse.linalg import splu, spsolve
from scipy.spatial.transform import Rotation

import pullback as pb

rng = np.random.default_rng(0)
KNOTS, POINTS = np.array([0, 0.4, 1.1, 1.5, 2.2, 3]), np.array([-0.3, 0.2, 1.3, 2.9, 3.4])
TABLE = interpolate.CubicSpline(KNOTS, np.sin(KNOTS))
SYSTEM = sparse.csr_array(sparse.random(6, 6, density=0.3, random_state=0) + 2 * sparse.eye(6))
MODES = "reflect", "mirror", "nearest", "wrap", "constant"
TURNS = hasattr(Rotation.identity(), "_backend")


def cubic(x):
    s = interpolate.CubicSpline(KNOTS + 0.05 * x[1], x[0], bc_type="natural")
    return s(POINTS), s(x[2], 2), s.derivative()(0.7), s.antiderivative(2)(POINTS), s.integrate(0.1, 2.5), TABLE(x[3])


def basis(x):
    s = interpolate.make_interp_spline(KNOTS, x, axis=1)
    return s(POINTS), s(x[0, :2], 2), s(POINTS, 4), np.nan_to_num(s(POINTS, extrapolate=False))


def filters(x):
    return ndimage.gaussian_filter(x, 0.8), ndimage.convolve(x, x[:2, :3], origin=(0, 1)), ndimage.median_filter(x, 2)


def rotations(x):
    r = Rotation.from_rotvec(x[0, :3]) * Rotation.from_euler("zx", [0.3, 0.4])
    return r.apply(x[:, 3:]), r.inv().as_quat()


def integrals(x):
    return [integrate.quad(lambda t, k: np.exp(-k * t) / np.sqrt(t), x[0, 0] ** 2, np.inf, (1 + x[0, 1] ** 2,))[0]]


def systems(x):
    return spsolve(SYSTEM, x[0]), spsolve(SYSTEM.tocsc(), x.T)


def other_splines(x):
    return (
        interpolate.PchipInterpolator(KNOTS, x, axis=1)(POINTS),
        interpolate.CubicSpline(KNOTS, x[0])(POINTS),
        interpolate.PPoly(x[:, :5], KNOTS[::-1])(POINTS),
        interpolate.interp1d(KNOTS, x[0])(POINTS[1:4]),
        interpolate.BSpline(np.arange(9.0) + 0.1 * x[1, 0], x[0], 2, "periodic")(POINTS),
    )


def borders(x):
    along = [ndimage.correlate1d(x, x[0, :4], 0, mode=mode, cval=0.3, origin=-1) for mode in MODES]
    return *along, *(ndimage.convolve1d(x[:, :2], x[0], mode=mode, origin=1) for mode in MODES)


def other_filters(x):
    edges = ndimage.sobel(x), ndimage.laplace(x), ndimage.gaussian_gradient_magnitude(x, 0.5)
    extremes = ndimage.maximum_filter(x, footprint=[[1, 0], [1, 1]]), ndimage.minimum_filter1d(x, 4)
    image = (abs(x) * 80).astype(np.uint8)
    whole = ndimage.uniform_filter(image, (2, 3)), ndimage.sobel(image)
    return *edges, *extremes, *whole, ndimage.correlate(x, 1j * x[:2, :2]).imag


def other_rotations(x):
    r = Rotation.from_quat(x[:, :4])
    at_rest = Rotation.from_rotvec(x[0, :3] - START[0, :3])
    return r.as_rotvec(), r.magnitude(), Rotation.from_euler("ZYX", x[0, :3]).as_matrix(), at_rest.apply([1, 2, 3])


def other_integrals(x):
    a, b = x[0, :2]
    return (
        integrate.quad(lambda t: np.exp(-((t - a) ** 2)), -np.inf, np.inf)[0],
        integrate.quad(lambda t: np.exp(t), b, -np.inf)[0],
        integrate.quad(lambda t: a * np.log(t), 0, 2, epsabs=1e-11, epsrel=1e-11)[0],
        integrate.quad(lambda t: b * t if t < a else 1.0, 3, -3, points=[a])[0],
    )


START = rng.normal(size=(4, 6))
CASES = [basis, filters, integrals, systems, *[rotations] * TURNS]
if os.environ.get("PULLBACK_THOROUGH"):
    CASES += [cubic, other_splines, borders, other_filters, other_integrals, *[other_rotations] * TURNS]


@pytest.mark.parametrize("f", CASES)
def test_values_and_gradients(f):
    expected = f(START)
    weights, direction = [rng.normal(size=np.shape(y)) for y in expected], rng.normal(size=START.shape)

    def loss(x):
        found = f(x)
        return sum(np.sum(w * y) for w, y in zip(weights, found)), found

    (_, found), gradient = pb.jit(pb.value_and_grad(loss, has_aux=True))(START)
    for y, wanted in zip(found, expected, strict=True):
        assert np.shape(y) == np.shape(wanted) and np.result_type(y) == np.result_type(wanted)
        assert_allclose(y, wanted, rtol=1e-8, atol=1e-12)
    above, below = (loss(START + step * direction)[0] for step in (1e-6, -1e-6))
    assert_allclose(np.sum(gradient * direction), (above - below) / 2e-6, rtol=1e-6)


def test_an_integral_that_diverges():
    with pytest.raises(RuntimeError, match=r"test_sampled.py:\d+.*does not converge"):
        pb.jit(lambda k: integrate.quad(lambda t: k / t, 0, 1)[0])(np.float64(1))


def test_what_has_no_version_is_named_with_the_way_out():
    with pytest.raises(pb.Error, match=r"test_sampled.py:\d+: scipy.ndimage.zoom .*pb.pure_callback"):
        pb.jit(lambda x: ndimage.zoom(x, 2))(START)
    factors = splu(SYSTEM.tocsc())
    with pytest.raises(pb.Error, match=r"test_sampled.py:\d+: SuperLU.solve.*pb.pure_callback"):
        pb.jit(lambda x: factors.solve(x))(START[0])
