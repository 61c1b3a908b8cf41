"""Checks first and second derivatives against central differences, with one compilation for each function."""

import numpy as np
from numpy.testing import assert_allclose

import pullback as pb

STEP = 1e-5


def check_derivatives(f, x, *cases, **options):
    """`f(x, *rest)` gives a scalar. Each case is a `rest`, and `x` is a vector, or a list of one for each case."""

    def orders(x, direction, rest):
        def slope(x):
            value, gradient = pb.value_and_grad(f)(x, *rest)
            return np.sum(gradient * direction), (value, gradient)

        curvature, (value, gradient) = pb.grad(slope, has_aux=True)(x)
        return f(x, *rest), value, gradient, curvature

    if options.pop("dynamic", False):
        options["dynamic_axes"] = {"x": {0: "n"}, "direction": {0: "n"}}
    orders, rng = pb.jit(orders, **options), np.random.default_rng(0)
    cases = cases or [()]
    for point, rest in zip(x if isinstance(x, list) else [x] * len(cases), cases, strict=True):
        direction, rest = rng.normal(size=point.shape), tuple(map(np.asarray, rest))
        plain, value, gradient, curvature = orders(point, direction, rest)
        above, below = (orders(point + step * direction, direction, rest) for step in (STEP, -STEP))
        assert_allclose(value, plain, rtol=1e-12)
        assert_allclose(np.sum(gradient * direction), (above[0] - below[0]) / (2 * STEP), rtol=1e-6, atol=1e-8)
        assert_allclose(curvature, (above[2] - below[2]) / (2 * STEP), rtol=1e-6, atol=1e-7)
        assert np.any(gradient) and np.isfinite([gradient, curvature]).all()


def vector(n, seed=0):
    return np.random.default_rng(seed).uniform(0.2, 1.0, n)
