"""Bringing a module into core form, for differentiation and for the back end."""

from __future__ import annotations

from collections.abc import Collection

from xdsl.dialects.builtin import ModuleOp, StringAttr

from ...dialects.core.builder import Expand
from ...dialects.core.errors import BadType, BadValue, named
from ..rewriting.call_graph import functions_of
from .defunctionalize import defunctionalize
from .inlining import is_higher_order
from .partial_evaluate import partial_evaluate, public_names


def normalize(module: ModuleOp, roots: Collection[str]) -> None:
    """Brings the roots, with private copies of what they call, into core form. Composites with a rule stay.

    Other public functions and their callees are left alone. Private functions that nothing reaches are removed.
    """
    defunctionalize(module, partial_evaluate(module, roots, Expand.UNRULED))


def first_order(module: ModuleOp, entries: Collection[str] | None = None) -> None:
    """Leaves only what the entries reach, in core form and made of primitives. It must need no more differentiation.

    By default the entries are the public functions that neither take nor give closures or references.
    """
    functions = functions_of(module)
    signatures = {name: [*f.function_type.inputs, *f.function_type.outputs] for name, f in functions.items()}
    if entries is None:
        entries = [name for name in public_names(module) if not is_higher_order(signatures[name])]
    for name in entries:
        if name not in functions:
            raise BadValue(f"there is no function @{name}")
        if is_higher_order(signatures[name]):
            source = named(functions[name].location, f"@{name}")
            raise BadType("an entry can neither take nor give closures or references").at(source)
    for name, function in functions.items():
        function.sym_visibility = None if name in entries else StringAttr("private")
    defunctionalize(module, partial_evaluate(module, entries, Expand.ALL, differentiable=False))
