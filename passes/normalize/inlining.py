"""When the partial evaluator inlines. Every copy of a body is paid for from a budget, so it always terminates."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from xdsl.dialects.builtin import FunctionType
from xdsl.ir import Attribute, Operation

from ...dialects.core.types import RefType, leaves
from ..rewriting.call_graph import DISPATCH, CallGraph, is_public

SMALL = 24
"""A function of at most this many operations, counting those of its callees, is inlined for free."""
DEEPEST = 64
"""Nothing is inlined into blocks nested deeper than this, inlined bodies included."""
LEAST_EFFORT, EFFORT_PER_OPERATION = 4000, 4
"""How many operations second and later copies of bodies may add up to."""
FUEL = 1500
"""How many operations unfolding recursion may go through."""


def is_higher_order(types: Iterable[Attribute]) -> bool:
    return any(isinstance(leaf, FunctionType | RefType) for leaf in leaves(*types))


class InliningPolicy:
    def __init__(self, graph: CallGraph, roots: Iterable[str]) -> None:
        """Takes the edges out of the graph's dispatch functions, which stand for `apply` and are never inlined."""
        for name, function in graph.functions.items():
            if DISPATCH in function.attributes:
                graph.references[name].clear()
        reachable = graph.reachable(roots)
        self.graph, self.fuel = graph, FUEL
        self.effort = LEAST_EFFORT + EFFORT_PER_OPERATION * sum(graph.sizes[name] for name in reachable)
        self.cycles: dict[str, str] = {}
        """For each recursive function, one name that stands for its whole cycle."""
        self._small: dict[str, int] = {}
        self._references: Counter[str] = Counter()
        self._copied: set[Operation] = set()
        for name in reachable:
            self._references.update(graph.references[name])
        for group in graph.components():
            if graph.is_recursive(group):
                self.cycles.update(dict.fromkeys(group, group[0]))
                continue
            callees = graph.references[group[0]].items()
            size = graph.sizes[group[0]] + sum(self._small.get(name, SMALL) * count for name, count in callees)
            if size <= SMALL:
                self._small[group[0]] = size

    def inlines(self, name: str, depth: int, eagerly: bool) -> bool:
        """For a function that is not recursive. It is worth it `eagerly` as the callee of a closure or transform."""
        function = self.graph.functions[name]
        if name in self._small:
            return depth < DEEPEST
        once = self._references[name] == 1 and not is_public(function)
        worthwhile = (
            eagerly or once or is_higher_order([*function.function_type.inputs, *function.function_type.outputs])
        )
        return worthwhile and self.affords(function, self.graph.sizes[name], depth)

    def affords(self, body: Operation, size: int, depth: int) -> bool:
        if depth >= DEEPEST or (body in self._copied and size > self.effort):
            return False
        self.effort -= size if body in self._copied else 0
        self._copied.add(body)
        return True

    def unfolds(self, name: str, depth: int) -> bool:
        size = self.graph.sizes[name]
        if depth >= DEEPEST or size > self.fuel:
            return False
        self.fuel -= size
        return True
