"""`scipy.special` on traced values, against SciPy itself and differences."""

import math
import subprocess
import sys

import numpy as np
import pytest
from helpers.differences import check_derivatives
from helpers.interpreted import check_elementwise, interpreted
from helpers.plain_programs import traced
from helpers.sweeps import THOROUGH
from numpy.testing import assert_allclose
from scipy import integrate, special

import pullback as pb
from pullback.dialects.special import SLOPES
from pullback.dialects.tensor import VECTORIZED
from pullback.frontend.scipy.special import formulas
from pullback.lowering.special import OURS

thorough = pytest.mark.skipif(not THOROUGH, reason="set PULLBACK_THOROUGH=1")
SIZES = np.concatenate([np.geomspace(1e-30, 1e30, 31), np.linspace(0.013, 37, 150), [0.5, 1, 2, 8, 10, np.inf]])
POINTS = np.concatenate([SIZES, -SIZES[31:], 1 - np.geomspace(0.01, 0.9, 20), [0.0, -0.0, np.nan]])
UNARY = sorted(VECTORIZED - {"zeta", "betaln"})


def test_what_is_said_to_be_vectorized_has_code():
    assert {*OURS, "zeta"} == VECTORIZED


def ours(x):
    binary = special.betaln(abs(x), x.dtype.type(0.25)), special.zeta(x.dtype.type(2.5), x)
    return [*(getattr(special, name)(x) for name in UNARY), *binary, special.polygamma(1, x), special.polygamma(3, x)]


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 2e-7)])
def test_our_code_in_the_tails_and_at_the_edges(dtype, tolerance):
    x = POINTS[(abs(POINTS) < 1e3) | (abs(POINTS) > 1e7) | np.isnan(POINTS)].astype(dtype)
    x = np.where(x == -np.inf, -3, x)  # where SciPy's zeta never ends
    with np.errstate(all="ignore"):
        for found, expected, exact in zip(pb.jit(ours)(x), ours(x), ours(x.astype(np.float64))):
            assert found.dtype == expected.dtype
            assert_allclose(found, exact.astype(found.dtype), rtol=tolerance, atol=np.finfo(dtype).tiny)


def test_next_to_one():
    """SciPy's own `gammaln` has few digits there."""
    x = 1 - np.geomspace(1e-15, 1e-9, 5)
    found = pb.jit(lambda x: (special.gammaln(x), special.ndtri(x), special.erfinv(x)))(x)
    series = (1 - x) * (np.euler_gamma + (1 - x) * np.pi**2 / 12)
    assert_allclose(found, [series, special.ndtri(x), special.erfinv(x)], rtol=1e-14)


@thorough
def test_scalars_and_plain_loop_nests():
    def f(x):
        return special.gammaln(x) + special.log_ndtr(x) + special.psi(x[0])

    module, (x,) = traced(f, np.array([-2.5, 0.3, 17.0]))
    assert_allclose(pb.compile(pb.Pipeline.parse("lower-to-scf")(module))["main"](x), f(x), rtol=1e-14)
    with pytest.raises(pb.Error, match="cannot call SciPy"):
        pb.Pipeline.parse("lower-to-scf")(traced(lambda x: special.j0(x), x)[0])


@thorough
def test_the_functions_of_math_and_numpy():
    def f(x):
        return math.gamma(x[0]) * math.lgamma(x[1]) + math.erfc(x[0]) + np.i0(x).sum()

    x = np.array([0.7, 3.1])
    assert_allclose(pb.jit(f)(x), f(x), rtol=1e-14)
    check_derivatives(f, x)


FUNCTIONS = [*SLOPES, *(name for name in formulas._FORMULAS if hasattr(special, name))]
FUNCTIONS += ["chdtr", "chdtrc", "chdtri", "gdtr", "gdtrc", "pdtr", "pdtrc", "fdtr", "fdtrc", "fdtri"]
SHIFTS = {"zeta": [1, 0], "zetac": [1], "ndtri_exp": [-1], "rgamma": [-1], "inv_boxcox": [0, -0.5]}
HELD = {"kn": [0], "yn": [0], "pdtr": [0], "pdtrc": [0]}
TWICE = {"gammaln", "psi", "erfcx", "log_ndtr", "ndtri", "i1e"}


@pytest.mark.parametrize(
    "name", FUNCTIONS if THOROUGH else sorted({*FUNCTIONS[::8], *TWICE, "gammaincinv", "pseudo_huber", "kv", "zeta"})
)
def test_slopes(name):
    count = len(SLOPES[name]) if name in SLOPES else getattr(special, name).nin
    held = HELD.get(name) or [i for i, slope in enumerate(SLOPES.get(name, ())) if slope is None]

    def f(*free):
        given = iter(free)
        return getattr(special, name)(*[i + 2 if i in held else next(given) for i in range(count)])

    x = np.random.default_rng(1).uniform(0.15, 0.85, (count - len(held), 5)) + np.c_[SHIFTS.get(name, [0])]
    check_elementwise(f, x, twice=THOROUGH or name in TWICE)


def test_slopes_where_a_formula_has_a_special_case():
    def f(zero, x):
        kinks = special.xlogy(zero, x) + special.xlog1py(zero, x) + special.i0(zero) + special.i1(zero)
        return kinks + special.boxcox(x, zero) + special.log_ndtr(zero) + special.rgamma(zero - 2)

    check_elementwise(f, np.array([[0.0, 0.0], [0.4, 3.0]]), twice=True)


def test_slopes_in_the_tails():
    def slopes(x):
        return [pb.grad(f)(x) for f in (special.erfcx, special.log_ndtr, lambda x: special.log_ndtr(-x))]

    x = np.float64(1e7)
    assert_allclose(interpreted(slopes, x)(x), [-1 / math.sqrt(math.pi) / x**2, 0, -x - 1 / x], rtol=1e-13)


def test_slopes_by_parameters_against_quadrature():
    """Each is the integral over a tail of the density times its logarithm's slope. Batched, with a dynamic extent."""

    def by_gamma(a, x):
        def term(t):
            return (math.log(t) - special.psi(a)) * math.exp((a - 1) * math.log(t) - t - math.lgamma(a))

        return -integrate.quad(term, x, x + 60 + 15 * a**0.5, epsabs=0, epsrel=1e-11)[0]

    def by_beta(a, b, x):
        def term(t):
            density = math.exp((a - 1) * math.log(t) + (b - 1) * math.log1p(-t) - special.betaln(a, b))
            return (math.log(t) - special.psi(a) + special.psi(a + b)) * density

        return -integrate.quad(term, x, 1, epsabs=0, epsrel=1e-11)[0]

    def slopes(a, x):
        return pb.vmap(pb.grad(special.gammainc))(a, x), pb.grad(
            lambda a: special.betainc(a, 200, x / (x + 200)).sum()
        )(a)

    a, x = np.array([[0.01, 0.5], [0.3, 4], [2, 120], [7.5, 6], [900, 890], [900, 1300], [3, 0]]).T
    gamma, beta = pb.jit(slopes, dynamic_axes={"a": {0: "n"}, "x": {0: "n"}})(a, x)
    assert_allclose(gamma, [*map(by_gamma, a[:-1], x[:-1]), 0], rtol=1e-9)
    assert_allclose(beta, [*(by_beta(p, 200, t / (t + 200)) for p, t in zip(a[:-1], x[:-1])), 0], rtol=1e-9)


def test_functions_that_are_not_ufuncs():
    def f(a, b):
        return [
            special.logsumexp(a),
            special.logsumexp([a[0], a[1]], axis=(0, 2), keepdims=True),
            special.logsumexp(a, 1, abs(b)),
            *special.logsumexp(a, -1, b, return_sign=True),
            *special.logsumexp(a, 0, return_sign=True),
            special.softmax(a),
            special.softmax(a, (2, 0)),
            special.log_softmax(a, 1),
            special.multigammaln(abs(b) + 2, 3),
            special.polygamma([[0], [2], [1]], abs(b) + 1),
            special.factorial(3 * b),
            special.comb(4 * b, 2),
            special.comb(4 * b, 2, repetition=True),
            special.perm(4 * b, 2),
            special.zeta(3 * b),
            special.softplus(a),
            *(g(5, b) for g in formulas._STEPS),
            *(g(b, b[::-1]) for g in (special.rel_entr, special.kl_div, special.huber, special.xlogy)),
            special.entr(b),
        ]

    a, b = np.random.default_rng(0).normal(size=(2, 3, 4)) * 300, np.array([0.0, 1.3, -0.4, 0.8])
    a[0, 0, 1] = -np.inf
    with np.errstate(all="ignore"):
        for found, expected in zip(interpreted(f, a, b)(a, b), f(a, b), strict=True):
            assert_allclose(found, expected, rtol=1e-12, atol=1e-14, strict=True)


def test_a_weight_of_zero_has_a_slope():
    def f(a, b):
        return special.logsumexp(np.stack([a, 2 * a]), 0, np.stack([b, 1 + b]))

    check_elementwise(f, np.array([[0.3, -1.0], [0.0, 0.5]]))


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda v: special.jv(v, 2.0), "jv cannot be differentiated with respect to its argument 1"),
        (lambda x: special.hyp1f1(x, 2.0, np.ones(3)).sum(), "hyp1f1 cannot be differentiated"),
        (lambda x: special.struve(1, x), "struve is not supported"),
        (lambda x: special.gammaln(x * 1j).real, "not defined for complex"),
        (lambda x: special.factorial(x, exact=True), "scipy.special.factorial: exact=True is not supported"),
        (lambda x: special.softmax(x, dim=0), "scipy.special.softmax got an unexpected keyword argument 'dim'"),
    ],
)
def test_refusals(f, message):
    with pytest.raises(pb.Error, match=f"test_special.py:.*{message}"):
        pb.grad(f)(np.float64(1.5))


@thorough
def test_scipy_is_imported_only_by_those_who_use_it():
    code = "import sys, math, pullback as pb; pb.jit; assert 'scipy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
