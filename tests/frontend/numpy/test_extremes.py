"""Infinities, NaN, signed zeros, ties, constant rows, and numbers at the ends of the range: NumPy is the judge."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pullback as pb
from pullback.frontend.tracing.tracer import UFUNCS

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
INF, NAN = np.inf, np.nan
FLOAT_UFUNCS = [
    u for u in UFUNCS if isinstance(u, np.ufunc) and not u.signature and any(t.startswith("d" * u.nin) for t in u.types)
]
TIES_OF_ZEROS = {np.maximum, np.minimum, np.fmax, np.fmin}
"""Which of 0.0 and -0.0 wins depends on the processor, in NumPy too."""


def extremes(dtype, *ordinary):
    info = np.finfo(dtype)
    sizes = np.array([0, info.smallest_subnormal, *ordinary, info.max * 0.9, INF], dtype)
    return np.concatenate([sizes, -sizes, [dtype(NAN)]])


def agree(functions, *arrays):
    """Compares each function, all in one compilation, and gives the pairs of results."""
    results = pb.jit(lambda *arrays: [f(*arrays) for f in functions.values()])(*arrays)
    info, pairs = np.finfo(arrays[0].dtype), []
    for (name, f), result in zip(functions.items(), results):
        for found, expected in zip(pb.tree.leaves(result), pb.tree.leaves(f(*arrays)), strict=True):
            assert_allclose(found, expected, 16 * info.eps, 4 * info.smallest_subnormal, strict=True, err_msg=str(name))
            pairs.append((name, found, expected))
    return pairs


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_ufunc(dtype):
    values = extremes(dtype, np.finfo(dtype).tiny, 1e-20, 0.1, 0.5, 1, 2, 2.5, 3, 8, 27, 1e20)
    functions = {u: lambda *operands, u=u: u(*operands[: u.nin]) for u in FLOAT_UFUNCS}
    for ufunc, found, expected in agree(functions, *map(np.ravel, np.meshgrid(values, values))):
        if found.dtype == dtype and ufunc not in TIES_OF_ZEROS:
            zero = (expected == 0) & (found == 0)
            assert_array_equal(np.signbit(found[zero]), np.signbit(expected[zero]), str(ufunc))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_whole_results_are_exact(dtype):
    n = np.arange(1, 50, dtype=dtype)
    cases = pb.jit(
        lambda n: [
            (np.cbrt(n**3), n),
            (np.hypot(2 * n, n * n - 1), n * n + 1),
            (np.logaddexp2(20 * n, 20 * n), 20 * n + 1),
            (np.std(np.stack([0 * n, 2 * n]), 0), n),
            (np.log2(np.exp2(n)), n),
        ]
    )
    for found, expected in cases(n):
        assert_array_equal(found, expected)


@pytest.mark.parametrize(("dtype", "length"), [(np.float32, 2), (np.float64, 3)])
def test_reductions_of_every_row(dtype, length):
    names = "sum prod max min mean var std ptp argmax argmin nansum nanmean nanmax nanmin median cumsum sort"
    functions = {name: lambda x, name=name: getattr(np, name)(x, axis=1) for name in names.split()}
    functions |= {f"norm {p}": lambda x, p=p: np.linalg.norm(x, p, 1) for p in (2, 1, 3, 0, -1, 0.5, INF, -INF)}
    functions |= {f"quantile {q}": lambda x, q=q: np.quantile(x, q, 1) for q in (0, 0.3, 0.5, 0.9, 1, 1.0)}
    agree(functions, np.array(list(itertools.product(extremes(dtype, 3), repeat=length))))


def test_reductions_of_nothing():
    functions = {f.__name__: f for f in (np.sum, np.prod, np.mean, np.std, np.median, np.linalg.norm)}
    agree(functions, np.zeros(0))
    assert pb.jit(lambda x: np.linalg.norm(x, INF))(np.zeros(0)) == 0


def test_interp_at_repeated_and_infinite_points():
    interp, x = pb.jit(np.interp), np.array([-INF, -3, 0, 0.5, 1, 1.5, 2, 3, INF, NAN])
    for xp in itertools.combinations_with_replacement([-INF, 0, 1, 2, INF], 3):
        for fp in itertools.product([-INF, 0.1, 5, INF, NAN], repeat=3):
            points = np.array(xp, float), np.array(fp, float)
            assert_allclose(interp(x, *points), np.interp(x, *points), 1e-15, err_msg=f"{xp}, {fp}")


SLOPES = [
    (np.std, [2, 2, 2], [0, 0, 0]),
    (lambda x: (x - x.mean()) / (x.std() + 0.1) @ np.array([1.0, 2, 6]), [1, 1, 1], [-20, -10, 30]),
    (lambda x: np.linalg.norm(x, 3), [0, 0], [0, 0]),
    (lambda x: np.linalg.norm(x, 0.5), [0, 4], [0, 1]),
    (lambda x: np.linalg.norm(x, -1), [0, 4], [0, 0]),
    (lambda x: np.arctan2(x[0], x[1]), [0, 0], [0, 0]),
    (lambda x: np.fmax(x[0], x[1]) + np.fmin(x[2], x[3]), [1, 1, NAN, 2], [1, 0, 0, 1]),
    (lambda x: x[0] % 2 + x[1] % -2 + np.modf(x[2])[0], [-4, 4, -3], [1, 1, 1]),
    (lambda x: np.logaddexp2(x[0], x[1]), [1000, 1000], [0.5, 0.5]),
    (lambda x: np.cbrt(x).sum(), [-8, 0], [1 / 12, INF]),
    (np.median, [INF, 1, -INF], [0, 1, 0]),
    (lambda x: np.quantile(x[:3], x[3]), [1, 2, 6, 0.5], [0, 1, 0, 8]),
    (lambda x: np.interp(x, [0, 1, 2], [0, 3, 4]).sum(), [0, 1, 2, INF], [3, 1, 1, 0]),
]


def test_slopes():
    points = [np.array(x, float) for _, x, _ in SLOPES]
    found = pb.jit(lambda points: [pb.grad(f)(x) for (f, _, _), x in zip(SLOPES, points)])(points)
    for i, (slope, (_, _, expected)) in enumerate(zip(found, SLOPES)):
        assert_allclose(slope, expected, atol=1e-15, err_msg=f"row {i}")


@pytest.mark.parametrize("length", [np.linalg.norm, np.std, lambda x: np.hypot(x[0], x[1])])
def test_a_smoothed_tip_has_no_false_zero_curvature(length):
    assert np.isnan(np.diag(pb.hessian(lambda x: length(x) ** 2)(np.zeros(2)))).all()


def test_the_zero_distance_of_a_point_from_itself_spoils_no_hessian():
    def energy(x):
        return np.sum(np.linalg.norm(x[:, None] - x, axis=-1) ** 2)

    expected = np.einsum("ij,kl->ikjl", 12 * np.eye(3) - 4, np.eye(2))
    assert_allclose(pb.hessian(energy)(np.array([[0.0, 1], [2, 0], [1, 3]])), expected, atol=1e-13)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_exponents_and_neighbours_are_exact(dtype):
    def f(x):
        powers = np.ldexp(x[:, None], np.array([-2100, -1074, -1030, -140, 3, 130, 1030, 2100]))
        return *np.frexp(x), powers, np.spacing(x), np.nextafter(x[:, None], x)

    info = np.finfo(dtype)
    x = np.array([np.nan, np.inf, 0, info.smallest_subnormal, info.tiny / 3, 0.3, 1, 1.5, info.max], dtype)
    for found, expected in zip(pb.jit(f)(x := np.r_[x, -x]), f(x), strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)
