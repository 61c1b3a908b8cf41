"""Recursive filters, and the removal of trends."""

from __future__ import annotations

import itertools

import numpy as np
import scipy.signal

from ....dialects import tensor as tsr
from ....dialects.core.errors import BadValue
from ....dialects.core.value import Val
from ...numpy.common import axis_of, floating, fresh, listed, only, static
from ...numpy.creation import arange
from ...numpy.fourier import resized
from ...numpy.shapes import moveaxis
from ...numpy.typing import ArrayLike, Tensor
from ...tracing.tracer import Tracer, as_tracer, promote
from .. import implements
from .convolution import convolve


def _recurrence(b: Tracer, a: Tracer, x: Tracer, state: Tracer) -> tuple[Tracer, Tracer]:
    """The transposed direct form II, along axis 0. Each delay is carried by itself, so that it stays in a register."""
    feed, back, delays = ([row.value for row in rows] for rows in (b, a, state))
    signal = x.value

    def step(i: Val, *delays: Val) -> list[Val]:
        sample = tsr.pick(signal, 0, i)
        y = delays[0] + feed[0] * sample
        return [*(later + f * sample - g * y for later, f, g in zip([*delays[1:], 0], feed[1:], back[1:])), y]

    *delays, y = signal.builder.for_(0, signal.shape[0], step, delays)
    return Tracer(y), as_tracer(np.stack(list(map(Tracer, delays))))


@implements(scipy.signal.lfilter)
def lfilter(
    b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None
) -> Tensor | tuple[Tensor, Tensor]:
    operands = promote(*(np.atleast_1d(fresh(it)) for it in (b, a, x, zi) if it is not None), to_float=True)
    y, end = _filtered(axis, *operands)
    return y if zi is None else (y, end)


def _filtered(axis: int, b: Tracer, a: Tracer, x: Tracer, *given: Tracer) -> tuple[Tracer, Tracer]:
    """The output, and the delays at its end. `given` has those at its start, unless they are zeros."""
    tsr.require(b.ndim == a.ndim == 1, "the coefficients must be vectors")
    tsr.require(tsr.ne(a[0].value, 0), "the first coefficient of the denominator must not be 0")
    b, a, axis = b / a[0], a / a[0], axis_of(axis, x.ndim)
    x, order = moveaxis(x, axis, 0), max(static(len(b), "the order"), len(a)) - 1
    start = moveaxis(given[0], axis, 0) if given else as_tracer(0, x.dtype)
    tsr.require(not given or len(start) == order, "zi must have {} delays along the axis", order)
    start = as_tracer(np.broadcast_to(start, (order, *x.shape[1:])))
    if len(a) == 1:
        whole = convolve(x, b.reshape(-1, *[1] * (x.ndim - 1)), method="direct")
        whole[:order] += start
        y, end = whole[: x.shape[0]], whole[x.shape[0] :]
    else:
        y, end = _recurrence(resized(b, order + 1, 0), resized(a, order + 1, 0), x, start)
    return fresh(moveaxis(y, 0, axis)), fresh(moveaxis(end, 0, axis))


@implements(scipy.signal.sosfilt)
def sosfilt(
    sos: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None
) -> Tensor | tuple[Tensor, Tensor]:
    sections, ends = as_tracer(np.atleast_2d(fresh(sos))), []
    tsr.require(sections.value.static_shape[1:] == (6,), "expected rows of 6, found {}", sections.value.shape)
    tsr.require(as_tracer(np.all(sections[:, 3] == 1)).value, "each denominator must begin with 1")
    for i, section in enumerate(sections):
        filtered = lfilter(section[:3], section[3:], x, axis, None if zi is None else as_tracer(zi)[i])
        x, *end = filtered if isinstance(filtered, tuple) else [filtered]
        ends += end
    return as_tracer(x) if zi is None else (as_tracer(x), np.stack(ends))


def _without_line(x: Tracer) -> Tensor:
    """Along the last axis."""
    n = x.shape[-1]
    t = as_tracer(arange(n) - (n - 1) / 2, x.real.dtype)
    slope = (x * t).sum(-1, keepdims=True) / np.maximum((t * t).sum(), 0.5)
    return x - x.mean(-1, keepdims=True) - slope * t


@implements(scipy.signal.detrend)
def detrend(
    data: ArrayLike, axis: int = -1, type: str = "linear", bp: ArrayLike = 0, overwrite_data: bool = False
) -> Tensor:
    x = floating(data)
    if type in ("constant", "c"):
        return x - x.mean(axis, keepdims=True)
    if type not in ("linear", "l"):
        raise BadValue(f'the type must be "linear" or "constant", not {type!r}')
    only("overwrite_data", overwrite_data, False)
    x, breaks = moveaxis(x, axis, -1), sorted({static(i, "a breakpoint") for i in listed(bp)} - {0})
    tsr.require(not breaks or x.value.shape[-1] >= breaks[-1], "a breakpoint lies beyond the end of the data")
    pieces = [_without_line(x[..., start:stop]) for start, stop in itertools.pairwise([0, *breaks, None])]
    return fresh(moveaxis(np.concatenate(pieces, -1), -1, axis))
