"""Calls of SciPy's native functions: LAPACK, BLAS and the special functions.

The code names each by a symbol, such as `scipy.linalg.dpotrf`, and holds no address, so it may be cached.
`runtime/borrowed.py` finds the functions when the code is loaded.
"""

from __future__ import annotations

from ...dialects.core.types import F64, I32, I64
from .control import Code
from .kinds import scalar
from .reg import Reg

LAPACK, SPECIAL = "scipy.linalg.", "scipy.special."
"""What the symbols start with. BLAS counts as LAPACK."""


def call_lapack(code: Code, name: str, *arguments: Reg | int | str) -> None:
    """Calls a subroutine such as `dpotrf` as Fortran does: letters and scalars go by address, integers as `int`."""

    def by_address(argument: Reg | int | str) -> Reg:
        if isinstance(argument, str):
            return code.global_(code.unit.constant_data(argument.encode()))
        value = code.reg(argument)
        if value.is_buffer:
            return value
        value = code.cast(value, I32) if value.dtype == I64 else value
        code.store(value, place := code.stack(value.dtype, 1), 0)
        return place

    lengths = [len(argument) for argument in arguments if isinstance(argument, str)]
    code.call_c(LAPACK + name, [*map(by_address, arguments), *lengths])


def call_special(code: Code, name: str, *arguments: Reg) -> Reg:
    """The f64 that `scipy.special.<name>` gives for scalars of f64 or i64. Their types choose among its versions."""
    letters = "".join({F64: "d", I64: "l"}[argument.dtype] for argument in arguments)
    skips_dispatch = code.const(0, I32)  # Cython adds this parameter
    return code.call_c(f"{SPECIAL}{name}.{letters}", [*arguments, skips_dispatch], [scalar(F64)])[0]
