"""What a package needs to add an operator or a pass: `from pullback import extend`.

An operator is a subclass of `Composite` with a `name` and an `expand` method, which builds it from `tsr` primitives.
Defining the class registers it. It has the gradient of its expansion, unless it defines `vjp`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from xdsl.passes import ModulePass

from ..dialects import tensor as tsr
from ..dialects.core.errors import BadType, BadValue
from ..dialects.core.operators import Composite
from ..dialects.core.settings import Flag, Float, Int, Ints, Text
from ..dialects.core.value import Val
from ..lowering.registry import PASSES
from .tracing.tracer import apply, promote, traceable

__all__ = ["Composite", "Flag", "Float", "Int", "Ints", "Text", "Val", "function", "register_pass", "tsr"]

PassT = TypeVar("PassT", bound=type[ModulePass])


def function(operator: type[Composite]) -> Callable[..., Any]:
    """The operator as a function of arrays, which promote as in NumPy. Keyword arguments are its attributes."""
    if not (isinstance(operator, type) and issubclass(operator, Composite) and hasattr(operator, "name")):
        raise BadType(f"expected a subclass of Composite that has a name, found {operator!r}")

    def call(*operands: Any, **attributes: Any) -> Any:
        return apply(operator.of(**attributes), *promote(*operands))

    call.__name__, call.__doc__ = operator.name.rpartition(".")[2], operator.__doc__
    return traceable(call)


def register_pass(cls: PassT) -> PassT:
    """A class decorator that makes a pass known, by its `name`, to `Pipeline.parse` and `pullback-opt`."""
    if not (isinstance(cls, type) and issubclass(cls, ModulePass) and isinstance(getattr(cls, "name", None), str)):
        raise BadType(f"expected a subclass of xdsl.passes.ModulePass that has a name, found {cls!r}")
    if isinstance(PASSES.get(cls.name), str):  # one's own may be defined again, as in a notebook
        raise BadValue(f"'{cls.name}' is the name of a built-in pass")
    PASSES[cls.name] = cls
    return cls
