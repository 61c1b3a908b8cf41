"""From a recording to a module, whose function takes and gives the dense views of tensors."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy  # pyright: ignore[reportMissingImports]
import torch  # pyright: ignore[reportMissingImports]
from torch import fx  # pyright: ignore[reportMissingImports]
from xdsl.dialects.builtin import ModuleOp

from .....dialects import tensor as tsr
from .....dialects.core.types import I64, Array
from .....dialects.core.value import Extent, Val
from ....tracing import tree
from ....tracing.compiling.staging import stage
from ....tracing.tracer import NUMBERS, Tracer, as_tracer
from ....tracing.values.forms import Form, Kind, Leaf
from ..nodes import draws, is_dynamic, numpy_dtype, trace_graph
from .recording import Memory, Recording, sources
from .tensors import Layout, as_array

NAME = "graph"
ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "Mul": operator.mul,
    "FloorDiv": operator.floordiv,
    "CleanDiv": operator.floordiv,
    "Mod": operator.mod,
    "PythonMod": operator.mod,
    "Max": tsr.larger,
    "Min": tsr.smaller,
}
"""Formulas of these are traced, so that the compiler sees which extents are equal. Python computes any other."""


@dataclass(frozen=True)
class Segment:
    """The function takes the `inputs`, the `numbers`, a key if it `draws`, and the `captured` arrays."""

    module: ModuleOp
    inputs: list[Memory]
    numbers: list[Any]
    """PyTorch's symbolic numbers."""
    draws: bool
    captured: list[Array]
    sources: list[frozenset[int]]


def segment_of(recording: Recording, results: Sequence[tuple[fx.Node, Layout]]) -> Segment:
    """The recording is used up."""
    graph = recording.graph
    graph.output([node for node, _ in results])
    for node in reversed(graph.nodes):
        if node.op != "output" and node.meta["val"] is not None and not node.users:
            graph.erase_node(node)
    placeholders = graph.find_nodes(op="placeholder")
    needed = set(placeholders)
    inputs = {memory.placeholder: memory for memory in recording.inputs if memory.placeholder in needed}
    layouts = [memory.layout for memory in inputs.values()]
    shapes = [_dense_shape(memory.example, layout) for memory, layout in zip(inputs.values(), layouts)]
    measured = {n.node.expr for shape in shapes for n in shape if is_dynamic(n)}
    formulas = [node.meta["val"] for node in recording.numbers.values() if node in needed]
    formulas += (n for memory, layout in zip(inputs.values(), layouts) for n in _repeats(memory.example, layout))
    numbers = {part.node.expr: part for n in formulas if is_dynamic(n) for part in _unknown_parts(n, measured)}
    has_key = any(map(draws, graph.nodes))

    def function(*arguments: Tracer) -> list[Tracer]:
        given, rest = arguments[: len(inputs)], iter(arguments[len(inputs) :])
        extents = _Extents({formula: next(rest).value for formula in numbers})
        extents.measure([x.value for x in given], shapes)
        values: dict[Any, Any] = {node: as_tracer(as_array(x).copy()) for node, x in recording.constants.items()}
        values |= {node: extents.number(node.meta["val"]) for node in recording.numbers.values() if node in needed}
        for (node, memory), x, layout, shape in zip(inputs.items(), given, layouts, shapes):
            values[node] = Tracer(_logical(tsr.with_shape(x.value, extents.shape(shape)), memory, layout, extents))
        found = trace_graph(graph, [values[node] for node in placeholders], next(rest, None), extents.stated)
        return [Tracer(tsr.transpose(as_tracer(x).value, layout.order)) for x, (_, layout) in zip(found, results)]

    kinds = [_kind(shape, memory.example.dtype) for shape, memory in zip(shapes, inputs.values())]
    kinds += [Kind((), NUMBERS[n.node.pytype]) for n in numbers.values()] + [Kind((), I64)] * has_key
    leaves = tuple(Leaf(None, kind, varies=True) for kind in kinds)
    staged = stage(function, NAME, Form(tree.structure(((0,) * len(kinds), {})), leaves))
    position = {node: i for i, node in enumerate(inputs)}
    flows = [frozenset(map(position.__getitem__, sources(node))) for node, _ in results]
    return Segment(staged.module, [*inputs.values()], [*numbers.values()], has_key, staged.captured, flows)


def _dense_shape(example: torch.Tensor, layout: Layout) -> list[Any]:
    return [1 if axis in layout.repeated else example.shape[axis] for axis in layout.order]


def _repeats(example: torch.Tensor, layout: Layout) -> list[Any]:
    return [example.shape[axis] for axis in layout.repeated]


def _kind(shape: Sequence[Any], dtype: torch.dtype) -> Kind:
    return Kind(tuple(None if is_dynamic(n) else int(n) for n in shape), numpy_dtype(dtype))


def _logical(dense: Val, memory: Memory, layout: Layout, extents: _Extents) -> Val:
    x = tsr.transpose(dense, layout.inverse)
    return tsr.broadcast(x, extents.shape(memory.example.shape)) if layout.repeated else x


def _factors(formula: sympy.Expr) -> tuple[Callable[[Any, Any], Any], Sequence[Any]] | None:
    """How a formula is put together, if it is one that is traced."""
    if isinstance(formula, sympy.Pow) and formula.exp.is_Integer and formula.exp > 0:
        return operator.mul, [formula.base] * int(formula.exp)
    combine = ARITHMETIC.get(type(formula).__name__)
    return (combine, formula.args) if combine and all(part.is_integer for part in formula.args) else None


def _unknown_parts(n: Any, measured: set[sympy.Expr]) -> Iterator[Any]:
    def parts(formula: sympy.Expr) -> Iterator[sympy.Expr]:
        if formula not in measured and not formula.is_Integer:
            yield from (x for part in made[1] for x in parts(part)) if (made := _factors(formula)) else [formula]

    if not isinstance(n, torch.SymInt):
        return iter([n])
    return (n.node.shape_env.create_symintnode(part, hint=None) for part in parts(n.node.expr))


class _Extents:
    """The traced value of each of PyTorch's formulas."""

    def __init__(self, given: Mapping[sympy.Expr, Val]) -> None:
        self.known: dict[sympy.Expr, Extent] = dict(given)

    def measure(self, tensors: Sequence[Val], shapes: Sequence[Sequence[Any]]) -> None:
        """A formula is read off a tensor only if it does not follow from shorter ones."""
        pairs = [(n.node.expr, m) for x, shape in zip(tensors, shapes) for m, n in zip(x.shape, shape) if is_dynamic(n)]
        for formula, extent in sorted(pairs, key=lambda pair: pair[0].count_ops()):
            if not self._follows(formula):
                self.known[formula] = extent

    def _follows(self, formula: sympy.Expr) -> bool:
        if formula in self.known or formula.is_Integer:
            return True
        return bool(made := _factors(formula)) and all(map(self._follows, made[1]))

    def value(self, formula: sympy.Expr) -> Extent:
        if formula in self.known:
            return self.known[formula]
        return functools.reduce(made[0], map(self.value, made[1])) if (made := _factors(formula)) else int(formula)

    def stated(self, n: torch.SymInt) -> Extent | None:
        """PyTorch has proved more extents equal than the compiler could, which spares it broadcasts at run time."""
        return self.value(n.node.expr) if self._follows(n.node.expr) else None

    def shape(self, shape: Sequence[Any]) -> list[Extent]:
        return [self.value(n.node.expr) if is_dynamic(n) else int(n) for n in shape]

    def number(self, n: Any) -> Tracer | int | float:
        if not is_dynamic(n):
            return n.node.pytype(n.node.expr)
        return Tracer(value, weak=True) if isinstance(value := self.value(n.node.expr), Val) else value
