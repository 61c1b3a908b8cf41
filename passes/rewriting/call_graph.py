"""Which functions refer to which."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp, SymbolRefAttr
from xdsl.ir import Operation

from ...dialects.graph.data import PackOp

DISPATCH = "graph.dispatch"
"""Marks the function that stands for `graph.apply` on one function type. `defunctionalize` keeps it up to date."""


def functions_of(module: ModuleOp) -> dict[str, func.FuncOp]:
    return {op.sym_name.data: op for op in module.ops if isinstance(op, func.FuncOp)}


def is_public(function: func.FuncOp) -> bool:
    return function.sym_visibility is None or function.sym_visibility.data == "public"


def is_closure_pack(op: Operation) -> bool:
    return type(op) is PackOp and isinstance(op.results[0].type, FunctionType)


def referenced_name(op: Operation) -> str | None:
    """The function that an operation calls, transforms or makes a value of."""
    callee = op.properties.get("callee") or op.attributes.get("callee")
    if callee is not None and isinstance(callee, SymbolRefAttr):
        return callee.root_reference.data
    return op.variant if is_closure_pack(op) else None  # pyright: ignore[reportAttributeAccessIssue]


def fresh_name(stem: str, taken: Collection[str]) -> str:
    name, number = stem, len(taken)
    while name in taken:
        name, number = f"{stem}.{number}", number + 1
    return name


class CallGraph:
    """A snapshot of a module's functions, all by name."""

    def __init__(self, module: ModuleOp) -> None:
        self.functions = functions_of(module)
        self.references: dict[str, Counter[str]] = {}
        self.sizes: dict[str, int] = {}
        self.lifted: set[str] = set()
        """The functions that are variants of a function type."""
        for name, function in self.functions.items():
            self.references[name], self.sizes[name] = Counter(), 0
            for op in function.body.walk():
                self.sizes[name] += 1
                if (callee := referenced_name(op)) is not None and callee in self.functions:
                    self.references[name][callee] += 1
                    if type(op) is PackOp:
                        self.lifted.add(callee)

    def reachable(self, roots: Iterable[str], avoiding: Collection[str] = ()) -> set[str]:
        found = set(roots)
        pending = list(found)
        while pending:
            callees = {name for name in self.references[pending.pop()] if name not in found and name not in avoiding}
            found |= callees
            pending += callees
        return found

    def components(self) -> Iterator[list[str]]:
        """The groups of mutually recursive functions, callees first: Tarjan's algorithm on a stack of our own."""
        low: dict[str, int] = {}
        unfinished: list[str] = []
        path: list[tuple[str, int, Iterator[str]]] = [("", -1, iter(self.functions))]
        while path:
            name, position, callees = path[-1]
            if (callee := next(callees, None)) is None:
                path.pop()
                if not path:
                    return
                callee, name = name, path[-1][0]
                if low[callee] == position:
                    group, unfinished[position:] = unfinished[position:], []
                    low.update(dict.fromkeys(group, len(self.functions)))
                    yield group
            elif callee not in low:
                low[callee] = len(unfinished)
                path.append((callee, len(unfinished), iter(self.references[callee])))
                unfinished.append(callee)
                continue
            if len(path) > 1:
                low[name] = min(low[name], low[callee])

    def is_recursive(self, group: list[str]) -> bool:
        return len(group) > 1 or group[0] in self.references[group[0]]


def remove_unreachable(module: ModuleOp, keep: Collection[str] = ()) -> None:
    """Removes the private functions that neither a public one nor one of `keep` reaches."""
    functions = functions_of(module)
    roots = [name for name, function in functions.items() if is_public(function) or name in keep]
    if len(roots) < len(functions):
        for name in functions.keys() - CallGraph(module).reachable(roots):
            functions[name].detach()
