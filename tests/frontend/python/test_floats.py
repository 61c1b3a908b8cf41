"""Python's functions of floats give Python's results, also where NumPy's differ."""

import math
import statistics

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pullback as pb

INF, NAN = math.inf, math.nan


def test_hypot_of_any_number_of_sides():
    def lengths(x, y, z):
        return math.hypot(x), math.hypot(x, y), math.hypot(x, y, z), math.hypot(x, 0, y, z), math.dist((x, 0), (0, y))

    compiled = pb.jit(lengths)
    for sides in (3.0, 4.0, 12.0), (0.0, 0.0, 0.0), (-INF, NAN, 1.0), (NAN, 1.0, 1.0):
        assert_array_equal(compiled(*sides), lengths(*sides))
    for sides in (1e300, -1e300, 1e300), (1e-300, 2e-300, 0.0):
        assert_allclose(compiled(*sides), lengths(*sides), 1e-15)
    assert_allclose(pb.grad(lambda v: math.hypot(*v))(np.array([3.0, 4, 12])), np.array([3, 4, 12]) / 13)


@pytest.mark.parametrize("name", ["sin", "isnan", "atan2", "pow", "copysign", "log", "floor", "erf"])
def test_a_surplus_argument_is_a_type_error(name):
    arity = 2 if name in ("atan2", "pow", "copysign", "log") else 1
    with pytest.raises(TypeError):
        pb.jit(lambda x: getattr(math, name)(*[x] * (arity + 1)))(0.5)


def test_round_sees_which_side_of_a_tie_a_float_is_on():
    def roundings(x):
        return round(x, 2), round(x, 0), round(x, 9), round(x, -1)

    compiled = pb.jit(roundings)
    for x in [*(n / 200 for n in range(-400, 400)), 15.0, 25.0, 25.000000000000004, 1e308, INF]:
        assert compiled(x) == roundings(x), x


def test_min_and_max_of_an_array_pass_over_a_later_nan():
    def extremes(x):
        return min(x), max(x), np.nansum([x[0], x[1]]), np.nanmax((x[0], x[1]))

    compiled = pb.jit(extremes)
    for x in np.array([[3, NAN, 1], [NAN, 3, 1]]):
        assert_array_equal(compiled(x), extremes(x))


@pytest.mark.parametrize("name", ["mean", "fmean", "median", "variance", "stdev", "pvariance", "pstdev"])
def test_the_standard_librarys_statistics(name):
    statistic, fixed = getattr(statistics, name), np.arange(5.0) ** 2

    def f(x):
        return statistic(x), statistic(v * v for v in x[1:]), statistic([1, x[0].item(), 2.5]), x[0] * statistic(fixed)

    x = np.random.default_rng(0).normal(size=7)
    assert_allclose(pb.jit(f)(x), f(x), rtol=1e-14)
    assert pb.jit(statistic)(single := x.astype("f")).dtype == np.result_type(statistic(single))
    pb.check_grad(lambda x: sum(f(x)), (x,))
    with pytest.raises(statistics.StatisticsError):
        pb.jit(lambda x: statistic(x[:0]))(x)
