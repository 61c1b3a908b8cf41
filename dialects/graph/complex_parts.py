"""The parts of complex numbers. A real number counts as one whose imaginary part is 0."""

from __future__ import annotations

from .. import tensor as tsr
from ..core.value import Val
from .arithmetic import BinaryOp, UnaryOp


def angle(x: Val) -> Val:
    return tsr.atan2(tsr.imag(x), tsr.real(x))


class ComplexOp(BinaryOp):
    """The number with the real part `a` and the imaginary part `b`."""

    name, function = "graph.complex", tsr.complex_


class RealOp(UnaryOp):
    """The real part."""

    name, function = "graph.real", tsr.real


class ImagOp(UnaryOp):
    """The imaginary part."""

    name, function = "graph.imag", tsr.imag


class ConjOp(UnaryOp):
    """The complex conjugate."""

    name, function = "graph.conj", tsr.conj


class AngleOp(UnaryOp):
    """The angle from the positive real axis, between -π and π. The slope at 0 is 0."""

    name, function = "graph.angle", angle
