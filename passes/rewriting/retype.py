"""Changes the types throughout an operation, in place."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.ir import Attribute, Operation
from xdsl.rewriter import Rewriter

from ...dialects.tensor import ConstantOp


def retype(root: Operation, change: Callable[[Attribute], Attribute]) -> None:
    """Applies `change` to the type of each value, and to each attribute but the literals."""
    for op in list(root.walk()):
        for table in () if isinstance(op, ConstantOp) else (op.attributes, op.properties):
            table.update({key: change(attribute) for key, attribute in table.items()})
        arguments = [argument for region in op.regions for block in region.blocks for argument in block.args]
        for value in (*op.results, *arguments):
            if (type := change(value.type)) is not value.type:
                Rewriter.replace_value_with_new_type(value, type)
