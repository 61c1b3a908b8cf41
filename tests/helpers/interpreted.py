"""Runs traced functions in the interpreter, which for a sweep is much cheaper than compiling them."""

import numpy as np
from numpy.testing import assert_allclose

import pullback as pb


def interpreted(f, *examples):
    """It takes only arrays, and gives the leaves of its result."""
    staged = pb.jit(f).stage(*examples)
    run = pb.interpret(staged.shown())[staged.name]
    return lambda *arrays: run(*arrays, *staged.captured)


def check_elementwise(f, x, twice=False, step=1e-5):
    """`f` gives an element for each column of `x`. Checks values, slopes, and perhaps forward mode over reverse."""
    rng = np.random.default_rng(0)
    weights, direction = rng.normal(size=x.shape[1]), rng.normal(size=x.shape)

    def orders(x, weights, direction):
        gradient = pb.grad(lambda x: np.sum(weights * f(*x)))
        return f(*x), *(pb.jvp(gradient, (x,), (direction,)) if twice else [gradient(x)])

    run = interpreted(orders, x, weights, direction)
    y, gradient, *curvature = run(x, weights, direction)
    assert_allclose(y, f(*x), rtol=1e-10, atol=1e-14)
    slopes = [(f(*(x + unit)) - f(*(x - unit))) / (2 * step) for unit in step * np.eye(len(x))[..., None]]
    assert np.isfinite(gradient).all()
    assert_allclose(gradient, weights * slopes, rtol=1e-5, atol=1e-8)
    if twice:
        above, below = (run(x + h * direction, weights, direction)[1] for h in (step, -step))
        assert_allclose(curvature[0], (above - below) / (2 * step), rtol=1e-5, atol=1e-7)
