"""`scipy.interpolate`: the compiled parts of its splines. The classes around them are traced through."""

from __future__ import annotations

import math

import numpy as np
from scipy import interpolate
from scipy.interpolate import _ppoly  # pyright: ignore[reportAttributeAccessIssue]

from ...dialects.core.errors import BadValue, Unsupported
from ..numpy.common import fresh, static
from ..numpy.shapes import moveaxis
from ..numpy.typing import ArrayLike, Scalar, Tensor
from ..python.calling.calls import converted
from ..tracing.arrays.plain import concrete, held
from ..tracing.tracer import as_tracer, holds_tracer
from . import implements, members


@implements(*members(interpolate.PPoly, "_ensure_c_contiguous"))
def _in_any_layout(spline: object) -> None:
    """Only SciPy's C minds how the coefficients lie in memory."""


def _order(nu: int) -> int:
    if (order := static(nu, "the order of the derivative")) < 0:
        raise BadValue("the order of the derivative cannot be negative")
    return order


def _within(breaks: Tensor, x: Tensor, y: Tensor, extrapolate: bool) -> Tensor:
    """Beyond the ends the rows of `y` are NaN, unless they are extrapolated."""
    is_inside = (x >= np.minimum(breaks[0], breaks[-1])) & (x <= np.maximum(breaks[0], breaks[-1]))
    return np.where((~np.isnan(x) if extrapolate else is_inside)[:, None], y, np.nan)


def _horner(c: Tensor, offset: Tensor, nu: int = 0) -> Tensor:
    """A derivative of the polynomials whose coefficients lie along axis 0, the highest first."""
    y = np.zeros_like(c[0])
    for power in reversed(range(nu, len(c))):
        y = y * offset[:, None] + math.perm(power, nu) * c[-1 - power]
    return y


def _piecewise(c: ArrayLike, breaks: ArrayLike, x: ArrayLike, nu: int, extrapolate: bool) -> Tensor:
    c, breaks, x = map(fresh, (c, breaks, x))
    direction = np.sign(breaks[-1] - breaks[0])
    piece = np.searchsorted(direction * breaks[1:-1], direction * x, side="right")
    return _within(breaks, x, _horner(c[:, piece], x - breaks[piece], nu), extrapolate)


@implements(_ppoly.evaluate)
def evaluate(c: Tensor, breaks: Tensor, x: Tensor, nu: int, extrapolate: bool, out: Tensor) -> None:
    held(out)[...] = _piecewise(c, breaks, x, _order(nu), extrapolate)


def _antiderivative(c: Tensor, breaks: Tensor) -> Tensor:
    """The one that is continuous, and 0 at the first break."""
    raised = np.concatenate([c / np.arange(len(c), 0, -1)[:, None, None], np.zeros_like(c[:1])])
    raised[-1, 1:] = np.cumsum(_horner(raised, np.diff(breaks)), 0)[:-1]
    return raised


@implements(interpolate.PPoly.antiderivative)
def antiderivative(spline: interpolate.PPoly, nu: int = 1) -> interpolate.PPoly:
    if static(nu, "the order") <= 0:
        return NotImplemented
    given, breaks = (fresh(converted(getattr)(spline, name)) for name in "cx")
    c = given.reshape(*given.shape[:2], -1)
    for _ in range(nu):
        c = _antiderivative(c, breaks)
    extrapolate = spline.extrapolate != "periodic" and spline.extrapolate
    return converted(spline.construct_fast)(c.reshape(-1, *given.shape[1:]), breaks, extrapolate, spline.axis)


@implements(_ppoly.integrate)
def integrate(c: Tensor, breaks: Tensor, a: Scalar, b: Scalar, extrapolate: bool, out: Tensor) -> None:
    ends = _piecewise(_antiderivative(fresh(c), fresh(breaks)), breaks, as_tracer([a, b], np.float64), 0, extrapolate)
    held(out)[...] = ends[1] - ends[0]


@implements(interpolate.BSpline.__call__)
def de_boor(spline: interpolate.BSpline, x: ArrayLike, nu: int = 0, extrapolate: bool | str | None = None) -> Tensor:
    knots, c = (fresh(converted(getattr)(spline, name)) for name in "tc")
    k, nu, points = int(spline.k), _order(nu), as_tracer(x, np.float64)
    breaks, at = knots[k : len(knots) - k], points.reshape(-1)
    if (extrapolate := spline.extrapolate if extrapolate is None else extrapolate) == "periodic":
        at = breaks[0] + (at - breaks[0]) % (breaks[-1] - breaks[0])
    piece = np.searchsorted(breaks[1:-1], at, side="right")
    rows = [c.reshape(len(c), -1)[piece + j] for j in range(k + 1)]
    for degree in range(k, 0, -1):  # each round lowers the degree, by differentiating or by blending
        ends = [(knots[piece + k - degree + 1 + j, None], knots[piece + k + 1 + j, None]) for j in range(degree)]
        shares = [(degree if k - degree < nu else at[:, None] - low) / (high - low) for low, high in ends]
        rows = [(b - a) * share + (0 if k - degree < nu else a) for a, b, share in zip(rows, rows[1:], shares)]
    y = _within(breaks, at, rows[0] * (nu <= k), bool(extrapolate)).reshape((*points.shape, *c.shape[1:]))
    return fresh(moveaxis(y, range(points.ndim), range(spline.axis, spline.axis + points.ndim)))


@implements(interpolate.make_interp_spline)
def make_interp_spline(
    x: ArrayLike,
    y: ArrayLike,
    k: int = 3,
    t: ArrayLike | None = None,
    bc_type: str | None = None,
    axis: int = 0,
    check_finite: bool = True,
) -> interpolate.BSpline:
    """The coefficients are linear in `y`, and SciPy finds the matrix."""
    if holds_tracer(concrete((x, t))) or bc_type not in (None, "not-a-knot", "natural", "clamped"):
        raise Unsupported("only y may be traced, with ends that are not-a-knot, natural or clamped; use CubicSpline")
    sites, t, y = concrete(x), concrete(t), as_tracer(y)
    basis = interpolate.make_interp_spline(sites, np.eye(len(sites)), k, t, bc_type, check_finite=check_finite)
    c = np.tensordot(basis.c, y, (1, axis))
    return converted(interpolate.BSpline.construct_fast)(basis.t, c, k, axis=axis % y.ndim)
