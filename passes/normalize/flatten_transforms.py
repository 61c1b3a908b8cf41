"""The operations of the autodiff dialect in core form: on leaves, and with lambdas of their own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

from xdsl.dialects.builtin import FunctionType, TensorType
from xdsl.ir import Attribute

from ...dialects import autodiff
from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.elements import has_tangent
from ...dialects.core.errors import Unsupported
from ...dialects.core.types import RefType, leaves
from ...dialects.core.value import Val
from ...dialects.graph.data import Symbols, emit, holds_floats
from ...dialects.graph.functions import apply, function_type, lambda_
from ..rewriting.rebuild import placeholder
from .flatten import grouped, width

Callee = Callable[[Sequence[Val]], Sequence[Val]]


def flatten_transform(
    builder: Builder, op: autodiff.Transform, callees: Sequence[Callee], arguments: Sequence[Val], symbols: Symbols
) -> list[Val]:
    """`callees` build the bodies of the operation's closures."""
    return _Flattening(builder, op, arguments, symbols).build(*callees)


class _Flattening:
    def __init__(self, builder: Builder, op: autodiff.Transform, arguments: Sequence[Val], symbols: Symbols) -> None:
        self.builder, self.op, self.symbols = builder, op, symbols
        self.surface = op.callee_type(symbols)
        self.takes, self.gives = leaves(*self.surface.inputs), leaves(*self.surface.outputs)
        self.arguments, self.tangents = arguments[: len(self.takes)], arguments[len(self.takes) :]
        starts = list(accumulate(map(width, self.surface.inputs), initial=0))
        positions = op.positions(symbols) if isinstance(op, autodiff.Derivative | autodiff.VmapOp) else ()
        self.chosen = [leaf for i in positions for leaf in range(starts[i], starts[i + 1])]
        """The leaves of the arguments that `wrt` or `mapped` lists."""
        mapped = self.chosen if isinstance(op, autodiff.VmapOp) else ()
        self.passed = [i for i, x in enumerate(self.arguments) if i in mapped or not _is_better_captured(x)]

    def build(self, callee: Callee, *rules: Callee) -> list[Val]:
        builder, op = self.builder, self.op
        closure, types = self.closure(callee, self.gives), leaves(*(x.type for x in op.arguments))
        passed = [builder.coerce(self.arguments[i], types[i]) for i in self.passed]
        renumbered = {leaf: i for i, leaf in enumerate(self.passed)}
        match op:
            case autodiff.VmapOp():
                mapped = [renumbered[leaf] for leaf in self.chosen]
                return emit(builder, type(op), [closure, *passed], leaves(*op.result_types), mapped=mapped)
            case autodiff.CustomVjpOp():
                return autodiff.custom_vjp(closure, *self.custom_rules(*rules), passed)
            case autodiff.CheckpointOp():
                return autodiff.checkpoint(closure, passed)
        wrt = [renumbered[leaf] for leaf in self.chosen if self.has_gradient(self.takes[leaf])]
        if isinstance(op, autodiff.GradOp):
            results = autodiff.grad(closure, passed, wrt)
            return [*results[: len(self.gives)], *self.completed(results[len(self.gives) :])]
        if isinstance(op, autodiff.JvpOp):
            results = autodiff.jvp(closure, passed, dict(zip(wrt, self.with_gradients(self.tangents))), self.symbols)
            outputs = zip(self.surface.outputs, grouped(self.surface.outputs, results))
            fields = [field for type, group in outputs if self.has_gradient(type) for field in group]
            return [*results[: len(self.gives)], *self.completed(results[len(self.gives) :], fields)]
        *results, pullback = autodiff.vjp(closure, passed, wrt, self.symbols)
        declared = function_type(*leaves(op.result_types[-1]))
        if pullback.type == declared:
            return [*results, pullback]

        def adapter(*cotangents: Val) -> list[Val]:
            return self.completed(apply(pullback, self.with_gradients(cotangents)))

        return [*results, lambda_(builder, declared.inputs.data, adapter, declared.outputs.data)]

    def has_gradient(self, type: Attribute) -> bool:
        return holds_floats(type, self.symbols)

    def with_gradients(self, values: Iterable[Val]) -> list[Val]:
        return [value for value in values if self.has_gradient(value.type)]

    def closure(self, callee: Callee, gives: Sequence[Attribute]) -> Val:
        def body(*passed: Val) -> Sequence[Val]:
            given = dict(zip(self.passed, passed))
            return callee([given.get(i, x) for i, x in enumerate(self.arguments)])

        return lambda_(self.builder, [self.takes[i] for i in self.passed], body, gives)

    def completed(self, gradients: Iterable[Val], fields: Sequence[Val] | None = None) -> list[Val]:
        """Fills in the fields of a tuple that have no gradient: zeros for a tensor, or else the field itself."""
        remaining, fields = iter(gradients), [self.arguments[i] for i in self.chosen] if fields is None else fields
        return [
            next(remaining) if self.has_gradient(x.type) else tsr.zeros_like(x) if isinstance(x.type, TensorType) else x
            for x in fields
        ]

    def custom_rules(self, forward: Callee, backward: Callee) -> tuple[Val, Val]:
        saved = leaves(*function_type(self.op.closures[1].type).outputs)
        residuals = saved[len(self.gives) :]
        declared = leaves(*filter(self.has_gradient, self.surface.outputs))

        def body(*flat: Val) -> list[Val]:
            given = iter(flat[len(residuals) :])
            cotangents = [next(given) if self.has_gradient(type) else self.zeros(type) for type in declared]
            return self.with_gradients(backward([*flat[: len(residuals)], *cotangents]))

        takes, gives = [*residuals, *filter(self.has_gradient, declared)], list(filter(self.has_gradient, self.takes))
        return self.closure(forward, saved), lambda_(self.builder, takes, body, gives)

    def zeros(self, type: Attribute) -> Val:
        if not isinstance(type, TensorType):
            raise Unsupported(f"a result's field of the type {type} has no cotangent; return it apart from the tuple")
        return placeholder(self.builder, type)


def _is_better_captured(argument: Val) -> bool:
    """The callee can only be specialised to what it sees. Nothing is differentiated with respect to these."""
    if isinstance(argument.type, FunctionType | RefType):
        return True
    return argument.known is not None and not has_tangent(argument.dtype)
