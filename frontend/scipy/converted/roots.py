"""Finding where a function is zero. Nothing here is differentiated."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ....dialects.core.errors import NoConvergence
from ...numpy.common import require
from ...numpy.typing import Tensor

Equation = Callable[[Tensor], Tensor]


def brent(
    f: Equation, a: Tensor, b: Tensor, xtol: float, rtol: float, maxiter: int
) -> tuple[Tensor, np.int64, np.bool]:
    """The root, the number of steps, and whether they converged.

    `b` is the best guess and `a` the one before. The root lies between `b` and `c`.
    """
    fa, fb = f(a), f(b)
    require(np.sign(fa) * np.sign(fb) <= 0, "f(a) and f(b) must have different signs, and neither may be NaN")
    c, fc, step, earlier_step, count, is_done = a, fa, b - a, b - a, np.int64(0), np.False_
    while not is_done and count < maxiter:
        count = count + 1
        if np.sign(fb) * np.sign(fc) > 0:
            c, fc, step, earlier_step = a, fa, b - a, b - a
        if abs(fc) < abs(fb):
            a, fa, b, fb, c, fc = b, fb, c, fc, b, fb
        tolerance, half = (xtol + rtol * abs(b)) / 2, (c - b) / 2
        is_done = (fb == 0) | (abs(half) < tolerance)
        if not is_done:
            trial = _interpolated(a, fa, b, fb, c, fc)
            is_closing_in = abs(earlier_step) > tolerance and abs(fb) < abs(fa) and trial * half > 0
            if is_closing_in and 2 * abs(trial) < min(abs(earlier_step), 3 * abs(half) - tolerance):
                earlier_step, step = step, trial
            else:
                earlier_step, step = half, half
            a, fa = b, fb
            b = b + (step if abs(step) > tolerance else np.copysign(tolerance, half))
            fb = f(b)
            require(~np.isnan(fb), "the function is NaN between a and b, so the solver cannot go on")
    return b, count, is_done


def _interpolated(a: Tensor, fa: Tensor, b: Tensor, fb: Tensor, c: Tensor, fc: Tensor) -> Tensor:
    """From `b` to where the line, or the sideways parabola, through the known points is zero."""
    run = (a - b) / (fa - fb)
    bend = 0.0 if a == c else ((c - a) / (fc - fa) - run) / (fc - fb)
    return fb * (fa * bend - run)


def newton(f: Equation, jacobian: Equation, x: Tensor, xtol: float, maxiter: int) -> Tensor:
    """Newton's method on a vector. A step is halved until the residual shrinks."""
    residual, count, is_done = f(x), np.int64(0), np.False_
    while not is_done:
        step, count = np.linalg.solve(jacobian(x), residual), count + 1
        is_done = np.linalg.norm(step) <= xtol * (np.linalg.norm(x) + xtol)
        share, trial = np.float64(1), f(x - step)
        while not is_done and not np.linalg.norm(trial) < np.linalg.norm(residual) and share > 1e-10:
            share = share / 2
            trial = f(x - share * step)
        require(
            (share > 1e-10) & (count <= maxiter), "Newton's method makes no progress from this start", NoConvergence
        )
        x, residual = x - share * step, trial
    return x
