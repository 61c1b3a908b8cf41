"""`scipy.optimize`: roots, which are differentiated implicitly."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize

from ...dialects.core.errors import BadValue, NoConvergence, Unsupported
from ..numpy.common import require
from ..numpy.typing import ArrayLike, Tensor
from ..python.calling.calls import converted
from ..tracing.compiling.staging import traced_once
from ..tracing.tracer import Tracer, as_tracer
from ..transforms.derivatives import stop_gradient
from ..transforms.jacobians import jacfwd
from ..transforms.roots import implicit
from . import implements
from .converted import roots

FINEST = 4 * float(np.finfo(float).eps)


def _equation(f: Callable[..., Any], args: object, start: Tracer) -> Callable[[Tensor], Tensor]:
    def residual(x: Tensor) -> Tensor:
        found = converted(f)(x, *(args if isinstance(args, tuple) else (args,)))
        return as_tracer(found, np.float64).reshape(start.shape)

    return traced_once(residual, [start], "the function whose root is sought", order=1)


@implements(optimize.brentq, optimize.brenth, optimize.bisect, optimize.ridder)
def brentq(
    f: Callable[..., Any],
    a: ArrayLike,
    b: ArrayLike,
    args: object = (),
    xtol: float = 2e-12,
    rtol: float = FINEST,
    maxiter: int = 100,
    full_output: bool = False,
    disp: bool = True,
) -> Tensor | tuple[Tensor, optimize.RootResults]:
    if xtol <= 0 or rtol < FINEST:
        raise BadValue(f"xtol must be positive, and rtol at least {FINEST:g}")
    low, high = (stop_gradient(as_tracer(x, np.float64)) for x in (a, b))
    equation = _equation(f, args, low)
    found, steps, has_converged = converted(roots.brent)(equation, low, high, xtol, rtol, maxiter)
    if disp:
        require(has_converged, f"failed to converge after {maxiter} iterations", NoConvergence)
    root = implicit(equation, found, lambda slope, y: y / slope(np.float64(1)))
    if not full_output:
        return root
    results = optimize.RootResults.__new__(optimize.RootResults)
    results.update(root=root, iterations=steps, function_calls=steps + 1, converged=has_converged, method="brentq")
    return root, results


@implements(optimize.root_scalar)
def root_scalar(
    f: Callable[..., Any], args: object = (), method: str | None = None, bracket: Any = None, **options: Any
) -> object:
    if bracket is None or method not in (None, "brentq", "brenth", "bisect", "ridder", "toms748"):
        raise Unsupported("on traced values it needs a bracket, and a method that uses one")
    given = {name: value for name, value in options.items() if value is not None}
    return brentq(f, *bracket, args=args, full_output=True, disp=False, **given)[1]


@implements(optimize.newton)
def newton(
    func: Callable[..., Any],
    x0: ArrayLike,
    fprime: object = None,
    args: object = (),
    tol: float = 1.48e-8,
    maxiter: int = 50,
    fprime2: object = None,
) -> Tensor:
    """With exact derivatives in place of `fprime`, or of secants."""
    if as_tracer(x0).ndim:
        raise Unsupported("on traced values x0 must be a number; use pb.vmap for many")
    return fsolve(lambda x, *rest: converted(func)(x[0], *rest), x0, args, xtol=tol, maxfev=maxiter)[0]


@implements(optimize.fsolve)
def fsolve(
    func: Callable[..., Any],
    x0: ArrayLike,
    args: object = (),
    fprime: object = None,
    full_output: bool = False,
    col_deriv: bool = False,
    xtol: float = 1.49012e-8,
    maxfev: int = 0,
) -> Tensor:
    """By Newton's method, with the exact Jacobian in place of `fprime`."""
    if full_output:
        raise Unsupported("on traced values there is no full_output")
    start = stop_gradient(as_tracer(x0, np.float64).reshape(-1))
    equation = _equation(func, args, start)
    found = converted(roots.newton)(equation, jacfwd(equation), start, xtol, maxfev or 200)
    return implicit(equation, found, lambda linear, y: np.linalg.solve(jacfwd(linear)(y), y))
