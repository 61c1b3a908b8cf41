"""Embedded Runge-Kutta pairs, with SciPy's tables and its choice of steps.

A derivative is that of the steps that were taken, with their lengths held fixed.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ....dialects.core.errors import NoConvergence
from ...numpy.common import require
from ...numpy.typing import Tensor
from ...transforms.derivatives import stop_gradient

Slope = Callable[[Tensor, Tensor], Tensor]
SAFETY, MOST_SHRINKING, MOST_GROWTH = 0.9, 0.2, 10.0


class Method(NamedTuple):
    """Butcher's tableau, the weights of the error, and those of each power in the interpolating polynomial."""

    A: tuple[Sequence[float], ...]
    B: Sequence[float]
    C: Sequence[float]
    E: Sequence[float]
    P: tuple[Sequence[float], ...]
    order: int
    """That of the error."""


class Control(NamedTuple):
    rtol: Tensor
    atol: Tensor
    max_step: float
    first_step: float | None


class Steps(NamedTuple):
    """The times and states before and after all steps, and within each the coefficients of a polynomial."""

    times: Tensor
    states: Tensor
    polynomials: Tensor
    attempts: np.int64

    def at(self, t: Tensor) -> Tensor:
        """The states at a vector of times, as rows."""
        direction = np.sign(self.times[-1] - self.times[0])
        i = np.searchsorted(direction * self.times[1:-1], direction * t)
        start, length = self.times[i], self.times[i + 1] - self.times[i]
        share = ((t - start) / np.where(length == 0, 1, length))[:, None]
        coefficients, value = self.polynomials[i], 0.0
        for power in reversed(range(coefficients.shape[1])):
            value = (value + coefficients[:, power]) * share
        return self.states[i] + length[:, None] * value


def integrate(method: Method, slope: Slope, t: Tensor, end: Tensor, y: Tensor, control: Control) -> Steps:
    direction, rate = np.where(end < t, -1.0, 1.0), slope(t, y)
    size = _first_step(method, slope, t, end, y, rate, control) if control.first_step is None else control.first_step
    size, exponent = stop_gradient(size + 0 * direction), -1 / method.order
    times, states, polynomials = [t], [y], []
    attempts, was_rejected, is_done = np.int64(0), np.False_, np.False_
    while not is_done:
        least = 10 * np.spacing(abs(stop_gradient(t)))
        require(~was_rejected | (size >= least), "the step must be less than the spacing of numbers", NoConvergence)
        later = t + direction * np.minimum(np.maximum(size, least), control.max_step)
        is_last = direction * (later - end) >= 0
        later = end if is_last else later
        new, rates = _step(method, slope, t, later - t, y, rate)
        scale = control.atol + np.maximum(abs(y), abs(new)) * control.rtol
        error = stop_gradient(_mean_size((later - t) * _combined(method.E, rates) / scale))
        factor, size, attempts = SAFETY * error**exponent, abs(stop_gradient(later - t)), attempts + 1
        if error < 1:
            size = size * np.minimum(factor, 1.0 if was_rejected else MOST_GROWTH)
            t, y, rate, was_rejected, is_done = later, new, rates[-1], np.False_, is_last
            times.append(t)
            states.append(y)
            polynomials.append(np.stack([_combined(column, rates) for column in method.P]))
        else:
            size, was_rejected = size * np.fmax(factor, MOST_SHRINKING), np.True_
    return Steps(np.array(times), np.array(states), np.array(polynomials), attempts)


def _step(method: Method, slope: Slope, t: Tensor, h: Tensor, y: Tensor, rate: Tensor) -> tuple[Tensor, list[Tensor]]:
    """The next state, and the slopes of all stages. The last is the slope there."""
    rates = [rate]
    for weights, share in zip(method.A[1:], method.C[1:]):
        rates = [*rates, slope(t + share * h, y + h * _combined(weights, rates))]
    new = y + h * _combined(method.B, rates)
    return new, [*rates, slope(t + h, new)]


def _combined(weights: Sequence[float], rates: Sequence[Tensor]) -> Tensor:
    first, *others = [weight * rate for weight, rate in zip(weights, rates) if weight]
    return sum(others, first)


def _mean_size(x: Tensor) -> Tensor:
    return np.sqrt(np.mean(abs(x) ** 2))


def _first_step(
    method: Method, slope: Slope, t: Tensor, end: Tensor, y: Tensor, rate: Tensor, control: Control
) -> Tensor:
    """By the rule in Hairer, Nørsett and Wanner's "Solving Ordinary Differential Equations I", section II.4."""
    scale, span, direction = control.atol + abs(y) * control.rtol, abs(end - t), np.sign(end - t)
    size, speed = _mean_size(y / scale), _mean_size(rate / scale)
    probe = np.minimum(np.where((size < 1e-5) | (speed < 1e-5), 1e-6, 0.01 * size / speed), span)
    bend = _mean_size((slope(t + probe * direction, y + probe * direction * rate) - rate) / scale) / probe
    fastest = np.fmax(speed, bend)
    step = np.where(fastest <= 1e-15, np.maximum(1e-6, probe * 1e-3), (0.01 / fastest) ** (1 / method.order))
    return np.fmin(np.fmin(100 * probe, step), span)
