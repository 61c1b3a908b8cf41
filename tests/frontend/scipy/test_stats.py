"""`scipy.stats` on traced values, against SciPy itself and differences."""

import numpy as np
import pytest
from helpers.interpreted import check_elementwise, interpreted
from helpers.sweeps import THOROUGH
from numpy.testing import assert_allclose
from scipy import special, stats
from scipy.stats import multivariate_normal, norm

import pullback as pb

CONTINUOUS = {"norm": [], "gamma": [2.3]}
DISCRETE = {"nbinom": [2.5, 0.4], "bernoulli": [0.3]}
if THOROUGH:
    CONTINUOUS |= {name: [] for name in ("cauchy", "expon", "gumbel_r", "halfcauchy", "laplace", "logistic", "uniform")}
    CONTINUOUS |= {name: [1.7] for name in ("chi2", "dgamma", "dweibull", "fisk", "genlogistic", "gennorm", "invgamma")}
    CONTINUOUS |= {name: [2.4] for name in ("erlang", "lognorm", "pareto", "t", "weibull_min")}
    CONTINUOUS |= {"beta": [2.3, 1.6], "f": [4.0, 9.0], "genextreme": [0.0], "genpareto": [0.0], "kappa4": [0.3, 0.0]}
    CONTINUOUS |= {"truncnorm": [-0.7, 1.9]}
    DISCRETE |= {"poisson": [2.6], "geom": [0.3], "planck": [0.4]}
METHODS = ["pdf", "logpdf", "logsf", "ppf", *(["cdf", "sf", "logcdf", "isf"] if THOROUGH else [])]
QUANTILES = np.array([0.02, 0.45, 0.93])
thorough = pytest.mark.skipif(not THOROUGH, reason="set PULLBACK_THOROUGH=1")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def columns(first, *constants):
    return np.array(np.broadcast_arrays(first, *constants), float)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", CONTINUOUS)
def test_slopes_by_every_argument(name, method):
    family, parameters = getattr(stats, name), [*CONTINUOUS[name], 0.3, 1.4]
    x = QUANTILES if method in ("ppf", "isf") else family.ppf(QUANTILES, *parameters)
    check_elementwise(getattr(family, method), columns(x, *parameters), twice=method == "logpdf")


@pytest.mark.parametrize("name", DISCRETE)
def test_slopes_of_masses(name):
    def f(*shapes):
        frozen = getattr(stats, name)(*shapes)
        return frozen.pmf(1) + frozen.logpmf(1) + frozen.cdf(1.5) + frozen.sf(0) + frozen.mean() + frozen.var()

    check_elementwise(f, np.outer(DISCRETE[name], [1, 0.5]))


@pytest.mark.parametrize("name", [*CONTINUOUS, *DISCRETE])
def test_values_outside_the_support_and_with_bad_parameters(name):
    family, shapes = getattr(stats, name), (CONTINUOUS | DISCRETE)[name]
    methods = [method.replace("pdf", "pmf") if name in DISCRETE else method for method in METHODS]

    def f(x, signs):
        options = {} if name in DISCRETE else {"scale": 2 * signs}
        return [getattr(family, method)(x, *[shape * signs for shape in shapes], **options) for method in methods]

    x, signs = np.array([-np.inf, -3, 0, 0.25, 0.9, 1, 2, 40, np.nan]), np.array([[1.0], [-1.0]])
    for found, expected in zip(interpreted(f, x, signs)(x, signs), f(x, signs), strict=True):
        if name == "bernoulli":  # SciPy's logcdf, unlike its cdf, overlooks bad parameters above the support
            expected[1] = np.nan
        assert_allclose(found, expected, rtol=1e-9, atol=1e-14, strict=True)


def test_slopes_where_scipy_has_a_special_case():
    def f(zero, x):
        at_the_centre = stats.cauchy.logpdf(zero) + stats.logistic.logpdf(zero) + stats.gennorm.logpdf(zero, 2)
        return at_the_centre + stats.skewnorm.logpdf(x, zero) + stats.gamma.logpdf(x, 1 + zero)

    check_elementwise(f, columns([0.0, 0.0], [0.4, 2.0]), twice=True)


def test_no_false_nan_and_no_false_zero():
    def slopes(p):
        def at_the_ends(p):
            kept = np.where([False, True], stats.lognorm.logpdf([-1.0, 1.0], p), 0).sum()
            return stats.gamma.pdf(0, p) + norm.cdf(np.inf, scale=p) + norm.pdf(-np.inf, scale=p) + kept

        flat = pb.grad(lambda p: stats.genextreme.mean(p - 2))(p)
        return pb.grad(at_the_ends)(p), pb.grad(lambda p: norm.logpdf(1, scale=-p))(p), flat

    assert_allclose(interpreted(slopes, np.float64(2))(2.0), [-0.5, np.nan, np.inf])


@thorough
def test_moments_and_entropy():
    def f(a, b):
        frozen = stats.lognorm(a, scale=b)
        moments = frozen.mean() + frozen.std() + frozen.median() + frozen.interval(0.9)[0] + frozen.support()[0]
        moments += sum(stats.truncnorm.stats(-a, b, moments="mvsk")) + sum(stats.weibull_min.stats(1 + a, moments="sk"))
        return moments + stats.gamma.moment(3, a, loc=b) + stats.gamma.entropy(a, scale=b)

    check_elementwise(f, columns([0.4, 0.9], [1.2, 0.7]))


@thorough
def test_sums_and_searches_for_discrete_distributions():
    def f(q):
        return stats.betabinom.cdf(6 * q, 7, 2.5, 1.5), stats.binom.isf(q, 3000, 0.3), stats.poisson.ppf(q, 1e4)

    assert_allclose(pb.jit(f)(QUANTILES), f(QUANTILES), rtol=1e-12)


def test_distributions_in_a_traced_loop():
    """Some calls there involve nothing traced, and are still known to have no effects."""
    prior = stats.gamma(2, scale=3)

    def f(x):
        total = 0.0
        while total < 3:
            total += norm(x[0], x[1]).pdf(total) * norm.ppf(0.975) + prior.pdf(x[1]) + norm(0, 1).cdf(x[0])
        return total

    x = np.array([0.4, 1.5])
    value, slope = pb.jit(lambda x: pb.jvp(f, (x,), (x,)))(x)
    assert_allclose(value, f(x), rtol=1e-13)
    assert_allclose(slope, (f(x * (1 + 1e-6)) - f(x * (1 - 1e-6))) / 2e-6, rtol=1e-7)


class Rate(stats.rv_continuous):
    def _pdf(self, x, rate):
        return rate * np.exp(-rate * x)


def test_a_family_of_the_users():
    family = Rate(a=0, name="rate")
    check_elementwise(lambda x, rate: family.logpdf(x, rate=rate, scale=2), columns([0.5, 2], 0.7))
    with pytest.raises(pb.Error, match=r"test_stats.py:.*no formula for the distribution function of rate"):
        pb.jit(lambda x: family.cdf(x, 1.0))(np.ones(2))


def test_a_missing_parameter():
    with pytest.raises(pb.Error, match=r"test_stats.py:.*gamma missing 1 required positional argument: 'a'"):
        pb.jit(lambda x: stats.gamma.logpdf(x))(np.ones(2))


def test_draws_move_with_their_location_and_scale():
    def f(p):
        return stats.t.rvs(4, p[0], p[1], size=5, random_state=1)

    assert_allclose(pb.jit(f)(np.array([0.5, 2])), f([0.5, 2]))
    with pytest.raises(pb.Error, match="only loc and scale"):
        pb.jit(lambda df: stats.t.rvs(df, random_state=1))(np.float64(4))


def test_several_variables():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(7, 3))
    prior, kde = multivariate_normal(np.ones(3), 2), stats.gaussian_kde(data.T)

    def f(x):
        mean, cov, shares = x[:3], np.outer(x[3:], x[3:]) + np.eye(3), special.softmax(x[:3])
        total = multivariate_normal(mean, cov).logpdf(data).sum() + multivariate_normal.pdf(x[0], cov=x[3] ** 2)
        total += stats.invwishart.logpdf(cov, 4 + x[1], cov @ cov) + stats.wishart.logpdf(cov, 5, np.eye(3))
        total += prior.logpdf(mean) + kde.logpdf(mean)[0] + stats.multivariate_t(mean, cov, 4 + x[0]).logpdf(data).sum()
        return total + stats.dirichlet(x[3:]).logpdf(shares) + stats.multinomial.logpmf([1, 0, 4], 5, shares)

    x, direction = rng.uniform(0.5, 1.5, 6), rng.normal(size=6)
    value, gradient = pb.jit(pb.value_and_grad(f))(x)
    assert_allclose(value, f(x), rtol=1e-12)
    assert_allclose(gradient @ direction, (f(x + 1e-6 * direction) - f(x - 1e-6 * direction)) / 2e-6, rtol=1e-6)


def test_summaries():
    def f(a, gaps):
        return [
            stats.zscore(a, axis=1, ddof=1),
            stats.zmap(a[0], gaps, nan_policy="omit"),
            stats.sem(a, None),
            stats.sem(gaps, nan_policy="omit"),
            stats.skew(a, bias=False),
            stats.kurtosis(a, 1, fisher=False, bias=False, keepdims=True),
            stats.moment(a, [2, 3]),
            stats.variation(gaps),
            stats.gmean(a),
            stats.hmean(a[0], weights=a[1]),
            stats.entropy(a[0]),
            stats.entropy(a, a[::-1], 2, 1),
            *stats.pearsonr(a[0], a[1]),
            stats.rankdata(gaps, axis=0, nan_policy="omit"),
            *(stats.rankdata(a, method, axis=1) for method in ("average", "min", "max", "dense", "ordinal")),
        ]

    a = np.random.default_rng(0).integers(1, 6, (5, 6)) / 2
    gaps = np.where(np.eye(5, 6), np.nan, a)
    for found, expected in zip(interpreted(f, a, gaps)(a, gaps), f(a, gaps), strict=True):
        assert_allclose(found, expected, rtol=1e-12, atol=1e-14, strict=True)
