"""`scipy.integrate`: initial value problems and `quad`. Its rules for sampled values are traced through as they are."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import integrate, optimize

from ...dialects import tensor as tsr
from ...dialects.core.errors import Unsupported
from ..numpy.common import require
from ..numpy.typing import ArrayLike, Scalar, Tensor
from ..python.calling.calls import converted
from ..tracing.arrays.plain import concrete
from ..tracing.compiling.staging import traced_once
from ..tracing.tracer import Tracer, as_tracer
from ..transforms.functions import vmap
from . import implements
from .converted import quadrature, runge_kutta
from .converted.runge_kutta import Control, Method, Steps

SOLVERS = {"RK45": integrate.RK45, "RK23": integrate.RK23}
METHODS = {
    name: Method(
        A=tuple(map(tuple, x.A.tolist())),
        B=tuple(x.B.tolist()),
        C=tuple(x.C.tolist()),
        E=tuple(x.E.tolist()),
        P=tuple(map(tuple, x.P.T.tolist())),
        order=x.error_estimator_order + 1,
    )
    for name, x in SOLVERS.items()
}
PANELS_PER_LIMIT = 10
"""SciPy extrapolates towards a singularity, and so needs fewer panels."""


def _solve(method: Method, slope: Callable[..., Any], span: Sequence[Any], y0: ArrayLike, control: Control) -> Steps:
    (start, end), y = (as_tracer(t, np.float64) for t in span), as_tracer(y0)
    y = y.astype(np.result_type(y.dtype, np.float64))
    tsr.require(y.ndim == 1, "y0 must be a vector, not of the shape {}", y.value.shape)

    def rate(t: Tensor, state: Tensor) -> Tensor:
        return np.broadcast_to(as_tracer(slope(t, state.copy()), y.dtype), y.shape)

    once = traced_once(rate, (start, y), "the right-hand side of a differential equation")
    return converted(runge_kutta.integrate)(method, once, start, end, y, control)


@implements(integrate.solve_ivp)
def solve_ivp(
    fun: Callable[..., Any],
    t_span: Sequence[Any],
    y0: ArrayLike,
    method: object = "RK45",
    t_eval: ArrayLike | None = None,
    dense_output: bool = False,
    events: object = None,
    vectorized: bool = False,
    args: Sequence[object] | None = None,
    *,
    rtol: ArrayLike = 1e-3,
    atol: ArrayLike = 1e-6,
    max_step: float = math.inf,
    first_step: float | None = None,
) -> optimize.OptimizeResult:
    name = next((name for name, solver in SOLVERS.items() if method in (name, solver)), None)
    if name is None or events is not None:
        raise Unsupported(f"on traced values the method is {' or '.join(SOLVERS)}, and there are no events")

    def slope(t: Tensor, y: Tensor) -> Any:
        found = converted(fun)(t, y[:, None] if vectorized else y, *(args or ()))
        return as_tracer(found).reshape(-1) if vectorized else found

    least_rtol = np.maximum(as_tracer(rtol, np.float64), 100 * np.finfo(float).eps)
    steps = _solve(METHODS[name], slope, t_span, y0, Control(least_rtol, as_tracer(atol), max_step, first_step))

    def states_at(t: ArrayLike) -> Tensor:
        times = as_tracer(t, np.float64)
        return steps.at(times).T if times.ndim else steps.at(times[None])[0]

    times = steps.times if t_eval is None else _in_order(as_tracer(t_eval, np.float64), *t_span)
    return optimize.OptimizeResult(
        t=times,
        y=steps.states.T if t_eval is None else states_at(times),
        sol=states_at if dense_output else None,
        t_events=None,
        y_events=None,
        nfev=1 + (first_step is None) + len(METHODS[name].B) * steps.attempts,
        njev=0,
        nlu=0,
        status=0,
        message="The solver successfully reached the end of the integration interval.",
        success=True,
    )


def _in_order(times: Tensor, start: Tensor, end: Tensor) -> Tensor:
    tsr.require(times.ndim == 1, "t_eval must be a vector")
    gaps = np.diff(times, prepend=start, append=end) * np.where(end < start, -1, 1)
    require(np.all(gaps >= 0), "the values in t_eval must lie within t_span, in order")
    return times


@implements(integrate.odeint)
def odeint(
    func: Callable[..., Any],
    y0: ArrayLike,
    t: ArrayLike,
    args: Sequence[object] = (),
    *,
    rtol: ArrayLike | None = None,
    atol: ArrayLike | None = None,
    hmax: float = 0.0,
    tfirst: bool = False,
) -> Tensor:
    """By RK45, in place of LSODA. So it agrees within the tolerances, and is slow on a stiff problem."""

    def slope(time: Tensor, y: Tensor) -> Any:
        return converted(func)(*((time, y) if tfirst else (y, time)), *args)

    times = as_tracer(t, np.float64)
    relative, absolute = (as_tracer(1.49012e-8 if x is None else x) for x in (rtol, atol))
    control = Control(relative, absolute, hmax or math.inf, None)
    steps = _solve(METHODS["RK45"], slope, (times[0], times[-1]), np.atleast_1d(as_tracer(y0)), control)
    return steps.at(_in_order(times, times[0], times[-1]))


def _stretched(u: Tensor, a: Scalar, b: Scalar) -> tuple[Tensor, Tensor]:
    """From the unit interval to that between `a` and `b`, and the slope of that map.

    It is flat at finite ends, which makes a singularity like that of `x ** -0.5` smooth.
    """
    share, rest, slope = u * u * (3 - 2 * u), (1 - u) ** 2 * (1 + 2 * u), 6 * u * (1 - u)
    low, high = (0 if isinstance(end, Tracer) or math.isfinite(end) else math.copysign(1, end) for end in (a, b))
    if not (low or high):
        return a + (b - a) * share, (b - a) * slope
    start = 0.0 if low and high else b if low else a
    return start + low * rest / share + high * share / rest, (high / rest**2 - low / share**2) * slope


def _integral(f: Callable[[Tensor], Tensor], a: Scalar, b: Scalar, *control: Any) -> tuple[Tensor, Tensor]:
    """By Gauss's rule of 21 points, checked by that of 10."""
    (nodes, weights), (fewer, their_weights) = map(np.polynomial.legendre.leggauss, (21, 10))
    for end in (a, b):
        if isinstance(end, Tracer):
            require(np.isfinite(end), "a limit of integration that is traced must be finite")

    def panel(start: Tensor, width: Tensor) -> Tensor:
        x, slope = _stretched(start + width * (np.r_[nodes, fewer] + 1) / 2, a, b)
        y = vmap(f)(x) * slope * (width / 2)
        fine, coarse = y[: len(nodes)] @ weights, y[len(nodes) :] @ their_weights
        return np.stack([fine, abs(fine - coarse)])

    once = traced_once(panel, [as_tracer(0, np.float64)] * 2, "the function that is integrated")
    return converted(quadrature.integrate)(once, *control)


@implements(integrate.quad)
def quad(
    func: Callable[..., Any],
    a: Scalar,
    b: Scalar,
    args: object = (),
    full_output: bool = False,
    epsabs: float = 1.49e-8,
    epsrel: float = 1.49e-8,
    limit: int = 50,
    points: ArrayLike | None = None,
) -> tuple[Tensor, Tensor]:
    if full_output:
        raise Unsupported("on traced values there is no full_output")

    def integrand(x: Tensor) -> Tensor:
        found = as_tracer(converted(func)(x, *(args if isinstance(args, tuple) else (args,))))
        tsr.require(not np.iscomplexobj(found), "the function must be real")
        return found.astype(np.float64).reshape(())

    ends = [concrete(a), concrete(b)]
    if points is not None:
        inner = np.sort(np.clip(as_tracer(points, np.float64), np.minimum(a, b), np.maximum(a, b)))
        ends[1:1] = np.where(a <= b, inner, inner[::-1])
    parts = [_integral(integrand, *pair, epsabs, epsrel, PANELS_PER_LIMIT * limit) for pair in itertools.pairwise(ends)]
    value, error = map(sum, zip(*parts))
    return as_tracer(value), as_tracer(error)
