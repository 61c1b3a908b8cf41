"""The graph that Python runs: calls of compiled segments, and whatever is left to PyTorch between them."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch  # pyright: ignore[reportMissingImports]
from torch import Tensor, fx  # pyright: ignore[reportMissingImports]
from torch.fx.node import map_aggregate  # pyright: ignore[reportMissingImports]
from torch.fx.proxy import GraphAppendingTracer  # pyright: ignore[reportMissingImports]
from torch.utils._sympy.interp import sympy_interp  # pyright: ignore[reportMissingImports]
from torch.utils._sympy.reference import PythonReferenceAnalysis  # pyright: ignore[reportMissingImports]

from .....dialects.core.errors import Unsupported
from .....runtime.resumable import Setup
from .autograd import Differentiable
from .recording import SYMBOLIC, Memory, Recording, View, sources
from .segments import NAME, Segment, segment_of
from .tensors import Layout, as_tensor

KEYS = 2**62
DTYPES = {int: torch.int64, float: torch.float64, bool: torch.bool}


class Glue:
    def __init__(self, setup: Setup) -> None:
        self.graph, self.setup = fx.Graph(), setup
        self._symbols: dict[Any, Callable[[], fx.Node]] = {}

    def call(self, f: Callable[..., Any], *args: Any, **kwargs: Any) -> fx.Node:
        return self.graph.call_function(f, args, kwargs)

    def note_symbols(self, node: fx.Node, example: Any) -> None:
        """Remembers that a node gives these numbers, or a tensor of these extents."""
        if isinstance(example, SYMBOLIC):
            self._symbols.setdefault(example.node.expr, lambda: node)
        for axis, n in enumerate(example.shape if isinstance(example, Tensor) and not example.is_nested else ()):
            if isinstance(n, SYMBOLIC):
                self._symbols.setdefault(n.node.expr, lambda axis=axis: self.graph.call_method("size", (node, axis)))

    def number(self, n: Any) -> Any:
        """A node for a symbolic number. Anything else stays as it is."""
        if not isinstance(n, SYMBOLIC):
            return n
        if (formula := n.node.expr) in self._symbols:
            return self._symbols[formula]()
        if not formula.free_symbols:
            return n.node.pytype(formula)
        tracer = GraphAppendingTracer(self.graph)
        symbols = {symbol: fx.Proxy(self._symbols[symbol](), tracer) for symbol in formula.free_symbols}
        return sympy_interp(PythonReferenceAnalysis, symbols, formula).node

    def run(
        self, recording: Recording, given: dict[Memory, fx.Node], wanted: Sequence[View], is_last: bool
    ) -> dict[View, fx.Node]:
        """Calls a recording's code, and stores what it wrote into its inputs. Gives the tensors that are `wanted`.

        Those that share memory are made as views by PyTorch, which then knows that they do.
        """
        sharers = Counter(view.memory for view in wanted)
        direct = [view for view in wanted if sharers[view.memory] == 1 and view.is_whole and view.memory not in given]
        bases = [memory for memory in sharers if memory not in given and all(memory is not x.memory for x in direct)]
        written = [memory for memory in given if memory.is_overwritten]
        outputs = [*direct, *map(View, bases), *map(View, written)]
        results = self._compiled(recording, given, outputs, is_last) if outputs else []
        for memory, new in zip(written, results[len(outputs) - len(written) :]):
            self.graph.call_method("copy_", (given[memory], new))
        found, homes = dict(zip(direct, results)), given | dict(zip(bases, results[len(direct) :]))
        return {view: found.get(view) or self._viewed(homes[view.memory], view) for view in wanted}

    def _viewed(self, node: fx.Node, view: View) -> fx.Node:
        for op, args, kwargs, _ in view.steps:
            node = self.call(op, node, *map_aggregate(tuple(args), self.number), **map_aggregate(kwargs, self.number))
        return node

    def _compiled(
        self, recording: Recording, given: dict[Memory, fx.Node], outputs: Sequence[View], is_last: bool
    ) -> list[fx.Node]:
        layouts = [Layout.of(view.example) for view in outputs]
        segment = segment_of(recording, [(recording.value(view), layout) for view, layout in zip(outputs, layouts)])
        varying = [i for i, flows in enumerate(segment.sources) if flows]
        losses = [i for i in varying if is_last and not outputs[i].example.ndim]
        f = Differentiable.shared(segment.module, NAME, self.setup, segment.sources, tuple(losses or varying))
        operands = [self._operand(given[memory], memory, bool(varying)) for memory in segment.inputs]
        operands += (
            self.call(torch.tensor, self.number(n), dtype=DTYPES[n.node.pytype], device="cpu") for n in segment.numbers
        )
        call = self.call(_caller(f, segment), *operands)
        results = [self.call(operator.getitem, call, i) for i in range(len(outputs))]
        return [x if to.is_plain else self.call(torch.permute, x, to.inverse) for x, to in zip(results, layouts)]

    def _operand(self, node: fx.Node, memory: Memory, has_backward: bool) -> fx.Node:
        if memory.is_overwritten and has_backward:  # which must find the old values
            node = self.graph.call_method("clone", (node,))
        for axis in (layout := memory.layout).repeated:
            node = self.call(torch.narrow, node, axis, 0, 1)
        return node if layout.is_plain else self.call(torch.permute, node, layout.order)


def _caller(f: Differentiable, segment: Segment) -> Callable[..., Sequence[Tensor]]:
    captured, draws = [as_tensor(x.copy()) for x in segment.captured], segment.draws
    constant = [i for i, memory in enumerate(segment.inputs) if memory.placeholder and not sources(memory.placeholder)]

    def compiled_segment(*tensors: Tensor) -> Sequence[Tensor]:
        if any(tensors[i].requires_grad for i in constant):
            raise Unsupported("a tensor requires a gradient, where TorchDynamo's example of it does not")
        return f(*tensors, *([torch.randint(KEYS, (), device="cpu")] if draws else []), *captured)

    return compiled_segment
