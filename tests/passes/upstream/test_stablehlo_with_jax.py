"""Programs as JAX prints them give JAX's values and gradients."""

import os
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.special
from helpers.jax_programs import PROGRAMS
from jax import lax
from jax.scipy import special
from numpy.testing import assert_allclose, assert_array_equal

import pullback as pb

SEEDS = range(20 if os.environ.get("PULLBACK_THOROUGH") == "1" else 3)
jax.config.update("jax_disable_most_optimizations", True)  # each program runs only a few times


@pytest.fixture(autouse=True)
def double_precision():
    with jax.enable_x64():
        yield


def imported(f, *arguments, debug_info=False):
    return pb.parse(jax.jit(f, keep_unused=True).lower(*arguments).as_text(debug_info=debug_info))


def assert_all_close(found, expected, tolerance=1e-9):
    for a, b in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        assert_allclose(a, b, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", PROGRAMS)
def test_values_and_gradients(name):
    f, shapes = PROGRAMS[name]
    examples = [np.ones(shape) for shape in shapes]
    rng = np.random.default_rng(0)
    weights = [rng.normal(size=y.shape) for y in jax.tree.leaves(jax.eval_shape(f, *examples))]

    def loss(*arguments):
        return sum(jnp.sum(y * w) for y, w in zip(jax.tree.leaves(f(*arguments)), weights))

    both = jax.value_and_grad(loss, range(len(shapes)))
    ours = pb.compile(pb.Pipeline("differentiate{func=main}")(imported(loss, *examples, debug_info=True)))["main_grad"]
    module = imported(both, *examples)
    text = pb.to_text(module)
    assert pb.to_text(pb.parse(text)) == text
    theirs, reference = pb.interpret(pb.parse(text))["main"], jax.jit(both)
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        arguments = [rng.normal(size=shape) for shape in shapes]
        assert_all_close(theirs(*arguments), reference(*arguments))
        assert_all_close(ours(*arguments), reference(*arguments))


def newton(a):
    return lax.while_loop(lambda x: jnp.abs(x * x - a) > 1e-13, lambda x: (x + a / x) / 2, a)


def test_a_loop_that_jax_cannot_differentiate():
    module = pb.Pipeline("differentiate{func=main}")(imported(newton, 2.0))
    assert_allclose(pb.compile(module)["main_grad"](2.0), [2**0.5, 0.5 / 2**0.5])


def test_a_loop_that_counts_to_an_argument():
    def f(x, n):
        return lax.fori_loop(2, n, lambda i, y: y * x + i, x)

    module = pb.Pipeline("import-upstream")(imported(f, 1.5, 0))
    assert "graph.for" in pb.to_text(module) and "graph.while" not in pb.to_text(module)
    compiled = pb.compile(module)["main"]
    assert [compiled(1.5, n) for n in (-1, 2, 5)] == [f(1.5, n) for n in (-1, 2, 5)]


EXTREMES = np.array([0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -2.5, 1e-30, -1e30, 3e9, np.inf, -np.inf, np.nan])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_extreme_values_bit_for_bit(dtype):
    def f(x):
        casts = [x.astype(kind) for kind in (jnp.int32, jnp.uint8, jnp.uint32, jnp.int64, bool)]
        bits = lax.bitcast_convert_type(x, f"int{8 * x.itemsize}")
        pairs = jnp.maximum(x, x[:, None]), jnp.minimum(x, x[:, None]), jnp.maximum(x, 0), jnp.minimum(x, 0)
        ordered = jnp.sort(x), jnp.argsort(x), jnp.argsort(x, descending=True), jnp.argmax(x), jnp.argmin(x[:-1])
        casts.append(jnp.nextafter(x + (x == 0), 0.7))
        return *casts, bits, lax.bitcast_convert_type(bits, dtype), *pairs, *ordered, jnp.sign(x), lax.div(bits, bits)

    x = EXTREMES.astype(dtype)
    for found, expected in zip(pb.compile(imported(f, x))["main"](x), f(jnp.asarray(x)), strict=True):
        assert_array_equal(found, expected)
        assert_array_equal(np.signbit(found) | np.isnan(found), np.signbit(expected) | np.isnan(expected))


@pytest.mark.parametrize("dtype, tolerance", [(np.float32, 2e-5), (np.float64, 1e-12)])
@pytest.mark.parametrize(
    "name, points",
    [
        ("erfc", [-np.inf, -3, 0, 0.5, 0.51, 1, 4, 9, 26, 40, np.inf, np.nan]),
        ("erfinv", [-1, -0.999999, -0.4, 0, 1e-20, 0.6, 1 - 2**-23, 1, 2]),
        ("gammaln", [-7.5, -2, -1e-9, 0, 1e-9, 0.5, 3, 10, 1e20, np.inf]),
        ("digamma", [-7.25, -2, 1e-9, 0.5, 3, 1e20]),
    ],
)
def test_special_functions(name, points, dtype, tolerance):
    x = np.array(points, dtype)
    found = pb.interpret(imported(getattr(special, name), x))["main"](x)
    assert_allclose(found, getattr(scipy.special, name)(x.astype(np.float64)).astype(dtype), rtol=tolerance)


def test_the_slope_of_digamma():
    """Against SciPy, since JAX's own is accurate to only seven digits."""

    def f(x):
        return special.digamma(x).sum()

    x = np.array([-3.3, 0.315, 1.0, 40.0])
    ours = pb.interpret(pb.Pipeline("differentiate{func=main}")(imported(f, x)))["main_grad"](x)[1]
    assert_all_close(
        [ours, pb.interpret(imported(jax.grad(f), x))["main"](x)], [scipy.special.polygamma(1, x)] * 2, 1e-12
    )


def test_ties_in_a_window_go_to_the_first():
    def f(x):
        return lax.reduce_window(x, -np.inf, lax.max, (2, 3), (1, 2), "SAME").sum()

    x = np.ones((3, 5))
    assert_array_equal(
        pb.interpret(pb.Pipeline("differentiate{func=main}")(imported(f, x)))["main_grad"](x)[1], jax.grad(f)(x)
    )


def test_narrow_types_keep_their_own():
    def f(x, n):
        y, wide = x.astype(jnp.bfloat16), n.astype(jnp.uint64) - 9
        halves = y * y, y @ y.T, jnp.nextafter(x, -x), lax.erfc(x), lax.bitcast_convert_type(y, jnp.float16)
        return *halves, (x * 99).astype(jnp.int8), n * n, lax.clz(n), wide // 7, wide.max(), wide.astype(jnp.float32)

    arguments = np.float16([[0.5, -2, 3], [1, 0, 0.25]]), np.uint8([0, 9, 200])
    results = pb.interpret(imported(f, *arguments))["main"](*arguments)
    for found, expected in zip(results, f(*map(jnp.asarray, arguments)), strict=True):
        assert_array_equal(found, np.asarray(expected), strict=True)


@pytest.mark.parametrize(
    "f, message",
    [
        (lambda x: x.astype(jnp.float8_e5m2) * 2, "f8E5M2"),
        (jnp.linalg.qr, "lapack_dgeqrf_ffi.*a routine of XLA"),
    ],
)
def test_what_cannot_be_imported_is_named(f, message):
    with pytest.raises(pb.Error, match=message):
        pb.interpret(imported(f, np.eye(2)))


def test_a_sort_by_one_key_is_the_routine():
    x = np.tile([*EXTREMES, -np.nan], 7)
    text = jax.jit(jnp.argsort).lower(x).as_text()
    a, b = re.search(r"bb0\((%\w+): tensor<f64>, (%\w+)", text).groups()
    total = re.sub(r"LT, +%\w+, +%\w+", f"LT, {a}, {b}", text)  # without JAX's own care for zeros and NaNs
    bits = x.view(np.int64)
    for module, key in (pb.parse(text), x), (pb.parse(total), np.where(bits < 0, bits ^ (2**63 - 1), bits)):
        assert "tsr.order" in pb.to_text(pb.Pipeline("import-upstream,expand")(module))
        assert_array_equal(pb.compile(module)["main"](x), np.argsort(key, stable=True))


@pytest.mark.parametrize("platform", ["cpu", "tpu"])
def test_linear_algebra(platform):
    """For a CPU, JAX writes calls of LAPACK, and for a TPU StableHLO's own operations."""

    def f(a, b):
        factor = jnp.linalg.cholesky(a @ a.T + jnp.eye(4))
        results = [lax.linalg.triangular_solve(factor, b.T, lower=True), jax.scipy.linalg.cho_solve((factor, True), b)]
        if platform == "cpu":
            results += [jnp.linalg.solve(a, b), jnp.linalg.det(a), *jnp.linalg.eigh(a), *jnp.linalg.svd(b, False)]
            results.append(jnp.linalg.svdvals(b))
        return sum(jnp.sum(jnp.cos(y)) for y in results)

    a, b = (np.random.default_rng(0).normal(size=shape) for shape in [(4, 4), (4, 2)])
    module = pb.parse(jax.jit(f).trace(a, b).lower(lowering_platforms=(platform,)).as_text())
    found = pb.interpret(pb.Pipeline("differentiate{func=main}")(module))["main_grad"](a, b)
    assert_all_close(found, jax.value_and_grad(f, (0, 1))(a, b))
