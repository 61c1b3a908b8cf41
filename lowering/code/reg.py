"""Values of loop code, with Python's operators."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from xdsl.ir import SSAValue

from ...dialects.core.types import BOOL, DType
from .kinds import RegType

if TYPE_CHECKING:
    from .control import Code

RegLike: TypeAlias = "Reg | int | float | bool"
_Overload: TypeAlias = "Callable[[Reg, RegLike], Reg]"


def _operators(method: str, name: str) -> tuple[_Overload, _Overload]:
    def forward(a: Reg, b: RegLike) -> Reg:
        return getattr(a.code, method)(name, a, b) if isinstance(b, _NUMBERS) else NotImplemented

    def reflected(b: Reg, a: RegLike) -> Reg:
        return getattr(b.code, method)(name, a, b) if isinstance(a, _NUMBERS) else NotImplemented

    return forward, reflected


class Reg:
    """A scalar, a vector or a buffer. Integers wrap, `//` and `%` truncate as in C, and `==` is identity."""

    __slots__ = ("code", "kind", "known", "value")
    __array_ufunc__ = None

    def __init__(self, code: Code, value: SSAValue, kind: RegType) -> None:
        self.code, self.value, self.kind = code, value, kind
        self.known: Any = None
        """The number that every lane holds, if this is a constant."""

    @property
    def dtype(self) -> DType:
        return self.kind.dtype

    @property
    def lanes(self) -> int:
        return self.kind.lanes

    @property
    def is_buffer(self) -> bool:
        return self.kind.is_buffer

    def __repr__(self) -> str:
        return f"Reg({self.kind})" if self.known is None else f"Reg({self.known} : {self.kind})"

    def __bool__(self) -> bool:
        raise TypeError("a Reg has no truth value while code is being built: use `select` or `if_`")

    __add__, __radd__ = _operators("binary", "add")
    __sub__, __rsub__ = _operators("binary", "sub")
    __mul__, __rmul__ = _operators("binary", "mul")
    __truediv__, __rtruediv__ = _operators("binary", "div")
    __floordiv__, __rfloordiv__ = _operators("binary", "quotient")
    __mod__, __rmod__ = _operators("binary", "remainder")
    __and__, __rand__ = _operators("binary", "and")
    __or__, __ror__ = _operators("binary", "or")
    __xor__, __rxor__ = _operators("binary", "xor")
    __lshift__, __rlshift__ = _operators("binary", "shl")
    __rshift__, __rrshift__ = _operators("binary", "shr")
    __lt__, __gt__ = _operators("compare", "lt")
    __le__, __ge__ = _operators("compare", "le")

    def eq(self, other: RegLike) -> Reg:
        return self.code.compare("eq", self, other)

    def ne(self, other: RegLike) -> Reg:
        return self.code.compare("ne", self, other)

    def __neg__(self) -> Reg:
        return self.code.negate(self)

    def __invert__(self) -> Reg:
        return self ^ (True if self.dtype == BOOL else -1)


_NUMBERS = (Reg, int, float, np.number, np.bool_)
