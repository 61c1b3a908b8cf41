"""What a package needs to add an operator or a pass: `from pullback import extend`.

An operator is a subclass of `Composite` with a `name` and an `expand` method, which builds it from `tsr` primitives.
Defining the class registers it. It has the gradient of its expansion, unless it defines `vjp`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..dialects import tensor as tsr
from ..dialects.core.errors import BadType
from ..dialects.core.operators import Composite
from ..dialects.core.settings import Flag, Float, Int, Ints, Text
from ..dialects.core.value import Val
from ..lowering import stages  # noqa: F401 - so that their names are taken
from ..passes.manager.registry import register_pass
from .tracing.tracer import apply, promote, traceable

__all__ = ["Composite", "Flag", "Float", "Int", "Ints", "Text", "Val", "function", "register_pass", "tsr"]


def function(operator: type[Composite]) -> Callable[..., Any]:
    """The operator as a function of arrays, which promote as in NumPy. Keyword arguments are its attributes."""
    if not (isinstance(operator, type) and issubclass(operator, Composite) and hasattr(operator, "name")):
        raise BadType(f"expected a subclass of Composite that has a name, found {operator!r}")

    def call(*operands: Any, **attributes: Any) -> Any:
        return apply(operator.of(**attributes), *promote(*operands))

    call.__name__, call.__doc__ = operator.name.rpartition(".")[2], operator.__doc__
    return traceable(call)
