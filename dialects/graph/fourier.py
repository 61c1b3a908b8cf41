"""Fourier transforms of any length, in O(n log n), with NumPy's signs and `norm`s.

`tsr.dft` makes many short transforms side by side, and everything here reduces to that. A long transform is two rounds
of short ones, a length with a large prime factor is a convolution, and a real transform is a complex one half as long.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .. import tensor as tsr
from ..core.errors import BadValue
from ..core.lanes import AlongAxis, Batch, Lanes
from ..core.operators import Composite, Cotangents
from ..core.settings import Flag, Int, OptionalInt, Text
from ..core.types import estimate
from ..core.value import Extent, Operand, Shape, Val
from ..tensor.fourier import DftOp, computed_roots, known_roots
from .joining import pad

if TYPE_CHECKING:
    from ..core.builder import Builder

LARGEST_RADIX = 31
"""Beyond this prime factor, Bluestein's convolution is faster."""
LONGEST_ALONE, LONGEST_IN_A_BATCH, SMALLEST_BATCH = 32, 16384, 4
"""What one `tsr.dft` takes. Without a batch to fill its vectors, a transform is split much sooner."""
LARGEST_KNOWN_TABLE = 4096
"""More roots of unity than this are computed when the program runs."""
OPPOSITE_NORM = {"backward": "forward", "ortho": "ortho", "forward": "backward"}

Arithmetic: TypeAlias = Callable[..., Any]
"""A formula that serves for Python's integers, NumPy's arrays and `Val`s alike."""


# Arithmetic on lengths


def _settled(builder: Builder, goes_on: Arithmetic, step: Arithmetic, *state: Extent) -> Sequence[Extent]:
    """A `while` loop, which runs now if its numbers are known."""
    if any(isinstance(n, Val) for n in state):
        return builder.while_(goes_on, lambda *now: [*map(builder.scalar, step(*now))], [*map(builder.scalar, state)])
    while goes_on(*state):
        state = step(*state)
    return state


def _has_large_factor(builder: Builder, n: Extent) -> Val | bool:
    def step(rest: Extent, factor: Extent) -> tuple[Extent, Extent]:
        divides = tsr.equal(rest % factor, 0)
        return tsr.choose(divides, rest // factor, rest), tsr.choose(divides, factor, factor + 1)

    return _settled(builder, lambda rest, factor: (rest > 1) & (factor <= LARGEST_RADIX), step, n, 2)[0] > 1


def _divisor_below_root(builder: Builder, n: Extent) -> Extent:
    def step(n: Extent, tried: Extent, best: Extent) -> tuple[Extent, ...]:
        return n, tried + 1, tsr.choose(tsr.equal(n % tried, 0), tried, best)

    return _settled(builder, lambda n, tried, best: tried * tried <= n, step, n, 2, 1)[2]


def fast_length(builder: Builder, least: Extent) -> Extent:
    """A length with small factors, which is at most a quarter longer."""
    unit = _settled(builder, lambda n, unit: 16 * unit < n, lambda n, unit: (n, 2 * unit), least, 1)[1]
    length = 16 * unit
    for factor in 15, 12, 10, 9, 8, 6, 4, 2:
        length = tsr.choose(factor * unit >= least, factor * unit, length)
    return length


# Roots of unity


def _roots(like: Val, n: Extent, shape: Shape, exponent: Arithmetic) -> Val:
    """The table of `exp(-2πi * exponent(*index) / n)`."""
    builder, dtype = like.builder, tsr.complex_dtype(like.dtype)
    if all(isinstance(m, int) for m in (n, *shape)) and estimate(*shape) <= LARGEST_KNOWN_TABLE:
        return builder.constant(known_roots(exponent(*np.indices(shape)), n), dtype)  # pyright: ignore[reportArgumentType, reportCallIssue]
    exponents = exponent(*(tsr.iota(builder, shape, axis) for axis in range(len(shape))))
    return tsr.complex_(*computed_roots(exponents, n, tsr.real(like).dtype))


def _first_roots(like: Val, n: int, count: int) -> Val:
    if count <= LARGEST_KNOWN_TABLE:
        return _roots(like, n, (count,), lambda k: k)
    span = 1 << count.bit_length() // 2
    coarse = _roots(like, n, (-(-count // span), 1), lambda row, _: row * span)
    table = coarse * _roots(like, n, (span,), lambda k: k)
    return tsr.narrow(tsr.reshape(table, [table.size]), 0, 0, count)


# Transforms, none of which scales


def _along(vector: Val, axis: int, like: Val) -> Val:
    return tsr.spread(vector, range(axis, axis + vector.ndim), like.shape)


def _resized(x: Val, axis: int, n: Extent) -> Val:
    return pad(x, tsr.replaced([(0, 0)] * x.ndim, axis, (0, n - x.shape[axis])))


def _scaled(x: Val, factor: Operand) -> Val:
    return tsr.complex_(tsr.real(x) * factor, tsr.imag(x) * factor)


def _short(z: Val, axis: int) -> Val:
    return tsr.complex_(*z.builder.apply(DftOp.of(axis=axis), [tsr.real(z), tsr.imag(z)]))


def _as_matrix(z: Val, axis: int, rows: Extent, columns: Extent) -> Val:
    shape = (*z.shape[:axis], rows, columns, *z.shape[axis + 1 :])
    return tsr.view(z, shape, lambda *i: (*i[:axis], i[axis] * columns + i[axis + 1], *i[axis + 2 :]))


def _twisted(z: Val, axis: int, n: Extent) -> Val:
    """Times the roots whose exponents are `row * column`. A large table is the product of two small ones."""
    rows, columns = z.shape[axis : axis + 2]
    if isinstance(n, int) and n <= LARGEST_KNOWN_TABLE:
        return z * _along(_roots(z, n, (rows, columns), lambda row, column: row * column), axis, z)
    span = _divisor_below_root(z.builder, rows)
    blocks = _as_matrix(z, axis, rows // span, span)
    coarse = _roots(z, n, (rows // span, columns), lambda row, column: row * span * column)
    fine = _roots(z, n, (span, columns), lambda row, column: row * column)
    roots = tsr.spread(coarse, [axis, axis + 2], blocks.shape) * _along(fine, axis + 1, blocks)
    return tsr.reshape(blocks * roots, z.shape)


def _smooth(z: Val, axis: int) -> Val:
    """Reads the axis as a matrix, and transforms its columns and then its rows."""
    n, batch = z.shape[axis], estimate(*tsr.replaced(z.shape, axis, 1))
    if isinstance(n, int) and n <= (LONGEST_IN_A_BATCH if batch >= SMALLEST_BATCH else LONGEST_ALONE):
        return _short(z, axis)
    if isinstance(n, int) and n > LONGEST_IN_A_BATCH and axis and z.shape[0] != 1:  # one by one, to stay in the cache
        (each,) = z.builder.for_(0, z.shape[0], lambda i: [_smooth(tsr.pick(z, 0, i), axis - 1)], [])
        return tsr.with_shape(each, z.shape)
    rows = _divisor_below_root(z.builder, n)
    twisted = _twisted(_short(_as_matrix(z, axis, rows, n // rows), axis), axis, n)
    return tsr.reshape(_short(tsr.move_axis(twisted, axis, axis + 1), axis), z.shape)


def _bluestein(z: Val, axis: int) -> Val:
    """`2jk = j² + k² - (k - j)²` makes the transform a convolution, for which any longer length will do."""
    n = z.shape[axis]
    length = fast_length(z.builder, 2 * n - 1)

    def squared_distance(k: Any) -> Any:
        distance = (k + length // 2) % length - length // 2
        return distance * distance % (2 * n)

    chirp = _along(_roots(z, 2 * n, (n,), lambda k: k * k % (2 * n)), axis, z)
    taps = _roots(z, 2 * n, (length,), squared_distance)
    response = _smooth(taps, 0) if taps.known is None else z.builder.constant(np.fft.fft(taps.known), z.dtype)
    spectrum = _smooth(_resized(z * chirp, axis, length), axis)
    convolved = _inverted(_smooth, spectrum * _along(tsr.conj(response), axis, spectrum), axis)
    return _scaled(tsr.narrow(convolved, axis, 0, n) * chirp, _reciprocal(length, z))


def _forward(z: Val, axis: int) -> Val:
    is_rough = _has_large_factor(z.builder, z.shape[axis])
    (spectrum,) = z.builder.if_(is_rough, lambda: [_bluestein(z, axis)], lambda: [_smooth(z, axis)])
    return tsr.with_shape(spectrum, z.shape)


def _inverted(transform: Callable[[Val, int], Val], z: Val, axis: int) -> Val:
    """Swapping the two parts before and after turns the roots the other way, and costs nothing."""
    y = transform(tsr.complex_(tsr.imag(z), tsr.real(z)), axis)
    return tsr.complex_(tsr.imag(y), tsr.real(y))


def _reciprocal(n: Extent, like: Val) -> Val:
    return 1 / like.builder.scalar(n, tsr.real(like).dtype)


# Real transforms


def _can_be_halved(n: Extent) -> bool:
    return isinstance(n, int) and n % 2 == 0 and n > LONGEST_ALONE


def _untangled(z: Val, mirror: Val, turns: Val, axis: int) -> Val:
    """Between a real transform and that of its even elements plus `i` times its odd ones, in either direction."""
    return (z + tsr.conj(mirror)) + (z - tsr.conj(mirror)) * _along(turns, axis, z)


def _turns(like: Val, n: int) -> Val:
    roots = _first_roots(like, n, n // 2)
    return tsr.complex_(tsr.imag(roots), -tsr.real(roots))


def _of_reals(x: Val, axis: int, scale: Val) -> Val:
    n, half = x.shape[axis], x.shape[axis] // 2
    if not _can_be_halved(n):
        z = tsr.narrow(_forward(x.astype(tsr.complex_dtype(x.dtype)), axis), axis, 0, half + 1)
        return _scaled(_with_real_ends(z, axis, n), scale)
    z = _forward(tsr.complex_(*(tsr.narrow(x, axis, parity, half, 2) for parity in (0, 1))), axis)
    inner, first = tsr.narrow(z, axis, 1, half - 1), tsr.narrow(z, axis, 0, 2, 0)
    inner = _untangled(inner, tsr.flip(inner, axis), tsr.narrow(_turns(z, n), 0, 1, half - 1), axis)  # pyright: ignore[reportArgumentType]
    widths = tsr.replaced([0] * x.ndim, axis, 1)
    whole = tsr.pad(_scaled(inner, scale / 2), widths, widths)
    ends = (tsr.real(first) + tsr.imag(first) * _along(x.builder.constant([1, -1], x.dtype), axis, first)) * scale
    re = tsr.set_at(tsr.real(whole), lambda *i: tsr.replaced(i, axis, i[axis] * half), ends)
    return tsr.complex_(re, tsr.imag(whole))


def _to_reals(z: Val, axis: int, n: Extent, scale: Val) -> Val:
    z, half = _with_real_ends(z, axis, n), n // 2
    if not _can_be_halved(n):
        whole = _resized(_scaled(z, _multiplicities(z, axis, n) * scale), axis, n)
        return tsr.real(_inverted(_forward, whole, axis))
    halves = tsr.narrow(z, axis, 0, half), tsr.narrow(z, axis, half, half, -1)
    y = _inverted(_forward, _scaled(_untangled(*halves, tsr.conj(_turns(z, n)), axis), scale), axis)  # pyright: ignore[reportArgumentType]
    return tsr.reshape(tsr.move_axis(tsr.interleaved(y), -1, axis + 1), tsr.replaced(z.shape, axis, n))


def _is_an_end(z: Val, axis: int, n: Extent) -> Val:
    """Whether a frequency is its own mirror image."""
    k = tsr.iota(z.builder, [z.shape[axis]])
    return _along(tsr.eq(k, 0) | tsr.eq(2 * k, n), axis, z)


def _with_real_ends(z: Val, axis: int, n: Extent) -> Val:
    return tsr.complex_(tsr.real(z), tsr.select(_is_an_end(z, axis, n), 0, tsr.imag(z)))


def _multiplicities(z: Val, axis: int, n: Extent) -> Val:
    """How many elements of the whole spectrum each one of its first half stands for."""
    return tsr.select(_is_an_end(z, axis, n), z.builder.constant(1, tsr.real(z).dtype), 2)


# Operators


class Fourier(Composite):
    axis, norm = Int(-1), Text("backward", OPPOSITE_NORM)

    def checked_axis(self, x: Val, kind: str) -> int:
        axis = tsr.normalize_axis(self.axis, x.ndim)
        tsr.require_kind(kind, x)
        tsr.require(x.shape[axis] > 0, "cannot transform the empty axis {} of the shape {}", axis, x.shape)
        return axis

    def scale(self, like: Val, n: Extent, inverse: bool) -> Val:
        if self.norm == ("forward" if inverse else "backward"):
            return _reciprocal(1, like)
        return tsr.sqrt(_reciprocal(n, like)) if self.norm == "ortho" else _reciprocal(n, like)


class FftOp(Fourier, AlongAxis):
    """`np.fft.fft` of complex numbers, or with `inverse`, `np.fft.ifft`."""

    name = "graph.fft"
    inverse = Flag(False)

    def shapes(self, x: Val) -> list[Shape]:
        return [x.shape]

    def expand(self, x: Val) -> Val:
        axis = self.checked_axis(x, "c")
        y = _inverted(_forward, x, axis) if self.inverse else _forward(x, axis)
        return _scaled(y, self.scale(x, x.shape[axis], self.inverse))

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return self(g)  # its matrix is symmetric


class RfftOp(Fourier, AlongAxis):
    """`np.fft.rfft`: the first `n // 2 + 1` elements of the transform of `n` floats."""

    name = "graph.rfft"

    def shapes(self, x: Val) -> list[Shape]:
        return [tsr.replaced(x.shape, self.axis, x.shape[self.axis] // 2 + 1)]

    def expand(self, x: Val) -> Val:
        axis = self.checked_axis(x, "f")
        return _of_reals(x, axis, self.scale(x, x.shape[axis], inverse=False))

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        axis, n = tsr.normalize_axis(self.axis, x.ndim), x.shape[self.axis]
        return irfft(_scaled(tsr.conj(g), 1 / _multiplicities(g, axis, n)), n, axis, OPPOSITE_NORM[self.norm])


class IrfftOp(Fourier):
    """The inverse of `rfft`. It gives `n` floats, or `length` of them, or by default an even number."""

    name = "graph.irfft"
    n = OptionalInt()

    def count(self, x: Val, length: Val | None) -> Extent:
        if length is not None and self.n is not None:
            raise BadValue("expected the attribute 'n' or the operand 'length', not both")
        return tsr.extent(length) if length is not None else 2 * x.shape[self.axis] - 2 if self.n is None else self.n

    def shapes(self, x: Val, length: Val | None = None) -> list[Shape]:
        return [tsr.replaced(x.shape, self.axis, self.count(x, length))]

    def expand(self, x: Val, length: Val | None = None) -> Val:
        axis, n = self.checked_axis(x, "c"), self.count(x, length)
        fits = (n > 0) & tsr.equal(n // 2 + 1, x.shape[axis])
        tsr.require(fits, "{} frequencies do not make {} points", x.shape[axis], n)
        return _to_reals(x, axis, n, self.scale(x, n, inverse=True))

    def vjp(self, g: Val, y: Val, x: Val, length: Val | None = None) -> Cotangents:
        axis = tsr.normalize_axis(self.axis, x.ndim)
        spectrum = tsr.with_shape(RfftOp.of(axis=axis, norm=OPPOSITE_NORM[self.norm])(g), x.shape)
        return _scaled(tsr.conj(spectrum), _multiplicities(x, axis, g.shape[axis]))

    def batch(self, size: Extent, x: Lanes, length: Lanes | None = None) -> Batch:
        if length is not None and length.batched:
            return None
        return self.of(axis=x.axes(self.axis), norm=self.norm, n=self.n)(x.value, *([length.value] if length else []))


def irfft(x: Val, n: Extent, axis: int, norm: str) -> Val:
    return IrfftOp.of(axis=axis, norm=norm, n=n)(x) if isinstance(n, int) else IrfftOp.of(axis=axis, norm=norm)(x, n)
