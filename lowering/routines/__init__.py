"""The code of the routines. Each module in this folder registers its own with `lower_routine`."""

from __future__ import annotations

from functools import singledispatch
from importlib import import_module
from pkgutil import iter_modules

from ...dialects.core.errors import Unsupported
from ...dialects.core.operators import Routine
from ..code import Code
from ..kernels.choices import Choices
from ..kernels.contraction import Scratch
from ..kernels.nest import Strided


@singledispatch
def lower_routine(op: Routine, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided) -> None:
    """Takes the operands, with any strides, and then the results, which are row-major and must all be written."""
    raise Unsupported("this routine has no code: register some with `lower_routine`").at(op.location)


for module in iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")
