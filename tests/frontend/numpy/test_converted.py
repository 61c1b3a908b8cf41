"""NumPy that is traced through as Python gives NumPy's values, and the gradients of central differences."""

import inspect
import math

import numpy as np
import pytest
from helpers.operators.harness import THOROUGH
from numpy import polynomial
from numpy.testing import assert_allclose
from scipy import integrate

import pullback as pb
from pullback.frontend.numpy.converted import SOURCES

rng = np.random.default_rng(0)
V, M, W = rng.normal(size=5), rng.normal(size=(3, 5)), rng.normal(size=40)
GRID = np.linspace(-1, 1, 40)
PROGRAMS = []
pytestmark = pytest.mark.filterwarnings("ignore:Arrays of 2-dimensional vectors")


def program(f):
    PROGRAMS.append(f)
    return f


@pytest.fixture(autouse=True)
def _interpreted_unless_thorough(monkeypatch):
    if not THOROUGH:
        monkeypatch.setenv("PULLBACK_INTERPRET", "1")


@program
def building(v, m, w):
    joined = np.r_[0, v, 1:4, 0 : v[0] : 3j], np.c_[m, m[:, 0]], np.resize(v, (3, 4)), np.diagflat(v[:2], 1)
    spaced = np.logspace(v[0], 2, 3), np.geomspace(w[0] ** 2, 8, 4), np.fromiter((x * x for x in v), float)
    grids = np.mgrid[0 : v[0] : 3j], np.ogrid[0 : v[0] : 3j], np.fromfunction(lambda i: v[0] * i, (3,))
    taken = np.dsplit(np.rollaxis(m[None], 2), [1]), np.require(np.from_dlpack(np.asarray_chkfinite(m)), float, "C")
    return joined, spaced, grids, taken, np.identity(v.argmax() + 2), np.tri(v.argmax() + 1)


@program
def editing(v, m, w):
    k, i = v.argmax(), v.argsort()
    deleted = np.delete(m, [0, -1], 1), np.delete(m.T, np.s_[::2]), np.delete(v, k), np.delete(v, np.where(v > 0))
    inserted = np.insert(m, [0, 2, 2], 7, 1), np.insert(m, 1, v, 0), np.insert(v, k, w[0]), np.insert(v, i, v)
    square = m[:, :3]
    places = np.diag_indices_from(square), np.triu_indices_from(square), np.tril_indices_from(square), np.ix_(i % 3, i)
    return deleted, inserted, np.extract(m > 0, m), [m[place] for place in places]


@program
def sets(v, m, w):
    x = np.rint(w)
    listed = np.unique_all(x), np.unique_counts(x), np.unique_inverse(m), np.sort(np.unique_values(x))
    compared = (
        np.array_equal(v[v > 0], v[v > -9]),
        np.array_equal(v[v > 0], v[v > 0]),
        np.array_equiv(m * 0, v * 0),
        np.broadcast(m, v).shape,
    )
    return listed, compared, np.union1d(v, x), np.intersect1d(x, [0, 1, 7], return_indices=True), np.setxor1d(x, [1, 9])


@program
def statistics(v, m, w):
    holes = np.where(m > 0.5, np.nan, m)
    skipping = np.nanprod(holes), np.nancumsum(holes), np.nancumprod(holes), np.nanargmax(holes), np.nanargmin(holes)
    weighted = np.average(m, 1, v**2, True), np.cov(m, aweights=v**2), np.corrcoef(m)
    bins = np.histogram2d(w, w**2, (3, 2), weights=w), np.histogramdd(m[:1].T, 2, density=True)
    return skipping, weighted, bins, np.apply_over_axes(np.sum, m, [0]), np.isposinf(v), np.isneginf(v), np.fix(v)


@program
def signals(v, m, w):
    running = np.cumulative_sum(m, axis=1, include_initial=True), np.cumulative_prod(v), np.ediff1d(m, to_begin=v)
    padded = (
        np.pad(v, 2, "linear_ramp", end_values=1),
        np.pad(m, 1, "mean"),
        np.pad(v, 2, "reflect", reflect_type="odd"),
    )
    return (
        running,
        padded,
        np.unwrap(3 * w),
        np.cross(m.T, m.T**2, axisc=0),
        np.cross(v[:2], w[:2]),
        np.sort_complex(v).real,
    )


@program
def polynomials(v, m, w):
    p = np.poly1d(v)
    objects = (p * p + 1).deriv()(m), np.polyval(p, 0.5), p.integ().coeffs, np.poly1d([1, 2])(v), p(p)(0.1)
    arithmetic = np.polyadd(v, w), np.polysub(w, v), np.polymul(v, [1, w[0]]), np.polydiv(v, w[:3])
    return objects, arithmetic, np.poly(v), np.polyder([v[0], v[1], 1]), np.polyint(v, 2), np.vander(v)


@program
def series(v, m, w):
    p, c = polynomial.Polynomial(v), polynomial.Chebyshev(v, domain=[0, 2])
    objects = (p * p - 2 * p).coef, c.deriv()(m), polynomial.Legendre.basis(3)(v)
    return objects, polynomial.polynomial.polyval2d(v, v, m), polynomial.chebyshev.cheb2poly(v), np.common_type(v)(1)


@program
def fits(v, m, w):
    found = np.polyfit(GRID, w, 2), np.polyfit(w, np.sin(w), 2, w=w**2, cov=True), np.sort(np.roots(np.poly(v)).real)
    return found, polynomial.Polynomial.fit(w, np.sin(w), 3)(v), polynomial.chebyshev.chebfit(GRID, w, 2)


def ramp(x, slope=2.0):
    if x > 0:
        return slope * x * x
    return math.sin(x)


@program
def callbacks(v, m, w):
    each = np.vectorize(ramp)(m, slope=v), np.vectorize(lambda x: (ramp(x, v[0]), x > 0))(GRID)
    cores = np.vectorize(np.dot, signature="(n),(n)->()")(m, v), np.vectorize(np.polyval, excluded={0})(v, m[0])
    lines = np.apply_along_axis(np.diag, 0, m), np.apply_along_axis(lambda row: row @ v[:2], 1, GRID.reshape(20, 2))
    pieces = (
        np.piecewise(w, [w < -1, w > 1], [0, np.log, np.cos]),
        np.piecewise(GRID, [GRID < 0], [lambda x: v[0] * x, 1]),
    )
    return each, cores, lines, pieces


@program
def ufunc_methods(v, m, w):
    i, peaks = v.argsort() % 3, np.zeros(3)
    np.maximum.at(peaks, i, v)
    running = np.maximum.accumulate(w), np.logaddexp.accumulate(m, 1), np.logical_or.accumulate(m > 0)
    totals = np.subtract.reduce(m), np.hypot.reduce(m, None), np.fmin.reduce(m, where=m < 0, initial=1, keepdims=True)
    return peaks, running, totals, np.add.reduceat(w, [0, 4, 4, 9, 2]), np.gcd(6 * i, 9), np.lcm(i, -4)


@program
def flat_elements(v, m, w):
    x, total = m.copy(), 0.0
    x.flat = v[:2]
    for element in w.reshape(8, 5).flat:
        total += element * element
    total += sum(i * element for (i,), element in np.ndenumerate(v))
    return x, total, np.sum(m.flat), m.tolist(), m.T.ravel("K"), m.T.flags.c_contiguous, m.flags["C"]


@program
def integration_rules(v, m, w):
    uneven = np.cumsum(v**2)
    running = integrate.cumulative_trapezoid(m, uneven, initial=0), integrate.cumulative_simpson(v, x=uneven)
    totals = integrate.trapezoid(m, dx=w[0], axis=0), integrate.simpson(w, x=GRID), integrate.simpson(v, x=uneven)
    return running, totals, integrate.romb(v), integrate.fixed_quad(np.sin, 0, v[0])[0]


@program
def array_api(v, m, w):
    xp = m.__array_namespace__(api_version="2023.12")
    scaled = xp.zeros(m.shape, dtype=m.dtype, device=m.device)
    scaled[...] = xp.asarray(m, copy=False) / xp.std(m, axis=0, correction=1)
    return xp.concat([scaled, m]), xp.astype(v, xp.int32), np.iterable(v[0]), np.may_share_memory(m, m.T)


@program
def in_a_loop(v, m, w):
    history = []
    for _ in range(20):
        v = np.r_[v[1:], np.poly1d(np.polyder(v))(0.1)] + np.r_[1.0, 0, 0, 0, 0] * np.poly1d([1, 2])(0.5)
        history.append(v[0])
    return v, np.polyder(history), np.r_[history, 1], np.maximum.accumulate(history)


@pytest.mark.parametrize("f", PROGRAMS)
def test_values(f):
    found, expected = (pb.tree.leaves(g(V, M, W)) for g in (pb.jit(f), f))
    for i, (a, b) in enumerate(zip(found, expected, strict=True)):
        assert_allclose(a, b, rtol=1e-9, atol=1e-12, strict=True, err_msg=f"result {i}")


@pytest.mark.parametrize("f", PROGRAMS if THOROUGH else [polynomials, ufunc_methods])
def test_gradients(f):
    expected = pb.tree.leaves(f(V, M, W))
    weights = [rng.normal(size=np.shape(y)) if np.asarray(y).dtype == float else None for y in expected]

    def loss(*arrays):
        return sum(np.sum(y * c) for y, c in zip(pb.tree.leaves(f(*arrays)), weights) if c is not None)

    gradients = pb.jit(pb.grad(loss, (0, 1, 2)))(V, M, W)
    steps = [1e-6 * rng.normal(size=x.shape) for x in (V, M, W)]
    ahead, behind = (loss(*(x + side * step for x, step in zip((V, M, W), steps))) for side in (1, -1))
    assert_allclose(sum(map(np.vdot, gradients, steps)), (ahead - behind) / 2, rtol=1e-5)


def test_every_function_is_tried():
    text = "".join(map(inspect.getsource, PROGRAMS))
    names = {f.__name__ for f in SOURCES if getattr(np, f.__name__, None) is f}
    assert {name for name in names if f"np.{name}(" not in text} == set()


def test_coefficients_that_are_zero_have_gradients():
    def f(c):
        p = polynomial.Polynomial(c[::-1])
        return np.poly1d(c)(2.0) + np.polyval(np.polymul(c, [1]), 2.0) + (p + p)(2.0)

    assert pb.grad(f)(np.zeros(3)).tolist() == [16, 8, 4]


def test_loops_stay_loops():
    def f(x):
        return np.vectorize(ramp)(x), np.apply_along_axis(np.cumsum, 1, x), sum(np.sin(y) for y in x.flat)

    assert len(pb.jit(f).lower(np.ones((500, 4))).as_text().splitlines()) < 400


@pytest.mark.parametrize(
    ("f", "error", "message"),
    [
        (lambda v: np.delete(v, v.argmax() + 9), IndexError, "out of bounds"),
        (lambda v: np.geomspace(v[0] * 0, 1), ValueError, "cannot include zero"),
        (lambda v: np.add.reduceat(v, [0, 7]), IndexError, "out of bounds"),
        (lambda v: np.vander(v[None]), ValueError, "one-dimensional"),
        (lambda v: np.gcd(v, 2), TypeError, "expected integers"),
        (lambda v: np.outer(v, v)[::2].flags.c_contiguous, NotImplementedError, "cannot tell"),
    ],
)
def test_errors_name_the_users_line(f, error, message):
    with pytest.raises(error, match=message) as caught:
        pb.jit(f)(V)
    assert isinstance(caught.value, pb.Error)
    assert str(caught.value).startswith(f"{__file__}:{f.__code__.co_firstlineno}: ")
