"""`complex()` and `cmath` on traced values. Each gives one of Python's own numbers."""

from __future__ import annotations

import cmath
from collections.abc import Callable

import numpy as np

from ....dialects.core.elements import C128, F64, is_complex
from ....dialects.core.errors import BadType
from ...numpy.complex_parts import from_parts
from ...numpy.typing import Scalar, Tensor
from ...tracing.trace import builder, here
from ...tracing.tracer import Tracer, as_tracer


def _number(x: Scalar) -> Tracer:
    if (z := as_tracer(x, C128)).ndim:
        raise BadType(f"only a scalar can become a Python number, not {as_tracer(x).value.type}").at(here())
    builder()
    return z


def _weak(x: Tensor) -> Tracer:
    return Tracer(as_tracer(x).value, weak=True)


def _complex(real: Scalar = 0, imag: Scalar | None = None) -> Tracer:
    if imag is None:
        return _weak(_number(real))
    a, b = _number(real), _number(imag)
    re = a.real - b.imag if is_complex(as_tracer(imag).dtype) else a.real
    return _weak(from_parts(re, a.imag + b.real if is_complex(as_tracer(real).dtype) else b.real))


def _log(z: Tracer, base: Tracer | None = None) -> Tensor:
    return np.log(z) if base is None else np.log(z) / np.log(base)


def _rect(r: Scalar, phi: Scalar, /) -> Tracer:
    r, phi = as_tracer(r, F64), as_tracer(phi, F64)
    return _complex(r * np.cos(phi), r * np.sin(phi))


def _isclose(a: Scalar, b: Scalar, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> Tracer:
    a, b = _number(a), _number(b)
    is_near = abs(a - b) <= np.maximum(rel_tol * np.maximum(abs(a), abs(b)), abs_tol)
    return _weak((a == b) | (is_near & np.isfinite(a) & np.isfinite(b)))


def _of_numbers(function: Callable[..., Tensor]) -> Callable[..., Tracer]:
    return lambda z, /: _weak(function(_number(z)))


_SAME_NAME = "sin cos tan sinh cosh tanh exp log10 sqrt isnan isinf isfinite"
_ARCS = "sin cos tan sinh cosh tanh"
COMPLEX_IDIOMS: dict[object, Callable[..., object]] = {
    **{getattr(cmath, name): _of_numbers(getattr(np, name)) for name in _SAME_NAME.split()},
    **{getattr(cmath, f"a{name}"): _of_numbers(getattr(np, f"arc{name}")) for name in _ARCS.split()},
    cmath.log: lambda *operands: _weak(_log(*map(_number, operands))),
    cmath.phase: _of_numbers(np.angle),
    cmath.polar: lambda z, /: (_weak(abs(_number(z))), _weak(np.angle(_number(z)))),
    cmath.rect: _rect,
    cmath.isclose: _isclose,
    complex: _complex,
}
