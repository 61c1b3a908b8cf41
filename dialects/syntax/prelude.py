"""Lists, options and trees that a module may use without declaring them."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.resources import files

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.ir import Operation

from ..core.generics import within
from ..core.verify import symbols_of
from .parser import ExactParser

PREFIX = "prelude."


def link_prelude(module: ModuleOp, context: Context) -> None:
    """Adds what the module uses and does not define, so that its text stands alone from then on."""
    text = files(__name__.rpartition(".")[0]).joinpath("prelude.mlir").read_text(encoding="utf-8")
    defined, pending = symbols_of(module), list[Operation]([module])
    offered = symbols_of(ExactParser(context, text, "<prelude>").read_module())
    while pending:
        for name in list(_mentioned(pending.pop())):
            if name not in defined and name in offered:
                pending.append(op := offered.pop(name))
                op.detach()
                module.body.block.add_op(op)


def _mentioned(root: Operation) -> Iterator[str]:
    for op in root.walk():
        types = [*op.result_types, *(x.type for region in op.regions for block in region.blocks for x in block.args)]
        for attribute in (*op.attributes.values(), *op.properties.values(), *types):
            yield from (part.string_value() for part in within(attribute) if isinstance(part, SymbolRefAttr))
