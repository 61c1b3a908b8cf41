"""The parts of complex numbers, and the questions that NumPy asks about them."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.elements import C128, DType, element_of, is_complex
from ...dialects.core.errors import Unsupported
from ..tracing.tracer import Tracer, apply, as_tracer, implements, promote
from .common import floating, fresh
from .typing import ArrayLike, Tensor


def from_parts(re: ArrayLike, im: ArrayLike) -> Tracer:
    """Unlike `re + 1j * im`, it keeps infinities and the signs of zeros."""
    return apply(graph.ComplexOp.of(), *promote(re, im, to_float=True))


def conjugated(x: Tracer) -> Tracer:
    return apply(graph.ConjOp.of(), x) if is_complex(x.dtype) else x


def _part(x: Tracer, is_real: bool) -> Tracer:
    """That of an array is a view."""

    def read(z: Tracer) -> Tracer:
        return apply((graph.RealOp if is_real else graph.ImagOp).of(), z)

    def write(z: Tracer, new: Tracer) -> Tracer:
        return from_parts(new, z.imag) if is_real else from_parts(z.real, new)

    return x.viewed(read, write if is_complex(x.dtype) else None) if x.is_array else Tracer(read(x).value, x.weak)


@implements(np.real)
def real(val: ArrayLike) -> Tracer:
    return _part(x, True) if is_complex((x := as_tracer(val)).dtype) else x


@implements(np.imag)
def imag(val: ArrayLike) -> Tracer:
    return _part(as_tracer(val), False)


@implements(np.ndarray.conj, np.ndarray.conjugate)
def conjugate(x: Tracer, /) -> Tracer:
    return Tracer(conjugated(x).value, x.weak) if is_complex(x.dtype) else x


def view_of_parts(a: Tracer, dtype: DType) -> Tracer:
    """`a.view(dtype)`, between complex numbers and the floats that lie side by side in them."""
    if element_of(a.dtype).real != element_of(dtype).real or not a.ndim:
        raise Unsupported("an array of complex numbers and one of their parts' type can only be viewed as each other")

    def other(x: Tracer) -> Tracer:
        if is_complex(x.dtype):
            return as_tracer(np.stack([x.real, x.imag], -1).reshape(*x.shape[:-1], 2 * x.shape[-1]))
        tsr.require(tsr.equal(x.value.shape[-1] % 2, 0), "the last extent of {} must be even", x.value.shape)
        return from_parts(x[..., 0::2], x[..., 1::2])

    return a.viewed(other, lambda _, new: other(new))


def as_complex(x: ArrayLike) -> Tracer:
    return as_tracer(x := floating(x), tsr.complex_dtype(x.dtype))


@implements(np.sort_complex)
def sort_complex(a: ArrayLike) -> Tensor:
    return np.sort(as_tracer(a, None if iscomplexobj(a) else C128))


def _in_the_plane(ufunc: np.ufunc, x: ArrayLike, /, *others: ArrayLike) -> Tensor:
    """A function of `np.emath`. NumPy's result is complex only where it has to be, and this one always."""
    return ufunc(as_complex(x), *others)


for _name in "sqrt", "log", "log2", "log10", "arccos", "arcsin", "arctanh", "power":
    implements(getattr(np.emath, _name))(partial(_in_the_plane, getattr(np, _name)))


@implements(np.angle)
def angle(z: ArrayLike, deg: bool = False) -> Tensor:
    radians = apply(graph.AngleOp.of(), floating(z))
    return radians * (180 / math.pi) if deg else radians


@implements(np.iscomplexobj)
def iscomplexobj(x: ArrayLike) -> bool:
    return is_complex(as_tracer(x).dtype)


@implements(np.isrealobj)
def isrealobj(x: ArrayLike) -> bool:
    return not iscomplexobj(x)


@implements(np.iscomplex)
def iscomplex(x: ArrayLike) -> Tensor:
    return np.not_equal(imag(fresh(x)), 0)


@implements(np.isreal)
def isreal(x: ArrayLike) -> Tensor:
    return np.equal(imag(fresh(x)), 0)


@implements(np.real_if_close)
def real_if_close(a: ArrayLike, tol: float = 100) -> Tensor:
    """A type cannot depend on values. So it is real, and a call in which NumPy's would be complex fails."""
    if not is_complex((x := as_tracer(a)).dtype):
        return x
    limit = np.finfo(x.dtype).eps * tol if tol > 1 else tol
    message = "an imaginary part is not close to 0, and compiled code cannot change the result's type; use np.real"
    tsr.require(as_tracer(np.all(abs(x.imag) < limit)).value, message, error=Unsupported)
    return real(x)
