"""The autodiff dialect: transformations of functions, and what steers them.

A gradient or cotangent has the type of its value, with zeros for integer and boolean parts.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ArrayAttr, FunctionType, TensorType, TupleType
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition

from .core.cotangents import apply_rule, cotangent_of
from .core.errors import BadType, BadValue
from .core.operators import OPERATIONS, Composite, Cotangents, Op, Operator, several
from .core.settings import Int, Ints, OptionalInts, Text
from .core.types import RefType, compatible, is_float_tensor, layout_of, leaves, spell
from .core.value import Val
from .graph.data import Symbols, emit, expect_signature, first_type, holds_floats
from .graph.functions import Calling, function_type, lambda_, passed_to
from .graph.loops import sliced_type, stacked_type
from .tensor import Identity

if TYPE_CHECKING:
    from .core.builder import Builder

__all__ = ["BarrierOp", "CheckpointOp", "CustomVjpOp", "GradOp", "JvpOp", "StopGradientOp", "VjpOp", "VmapOp"]


def with_floats(types: Sequence[Attribute], symbols: Symbols) -> list[int]:
    """The positions of the types that have gradients."""
    return [i for i, type in enumerate(types) if holds_floats(type, symbols)]


def _check_positions(name: str, positions: Sequence[int], count: int) -> None:
    if len(set(positions)) != len(positions) or not all(0 <= i < count for i in positions):
        raise BadValue(f"'{name}' must list distinct positions among {count} arguments, not {list(positions)}")


class Transform(Calling):
    """Calls a transformed function. In core form each closure is a `graph.lambda` that has no other use."""


class Derivative(Transform):
    wrt = OptionalInts()

    def positions(self, symbols: Symbols) -> Sequence[int]:
        """The arguments to differentiate in: by default each one that holds floats."""
        takes = [argument.type for argument in self.arguments][: len(self.callee_type(symbols).inputs)]
        floats = with_floats(takes, symbols)
        if self.wrt is None:
            return floats
        _check_positions("wrt", self.wrt, len(takes))
        for i in set(self.wrt).difference(floats):
            raise BadType(f"argument {i} has no gradient: {self.arguments[i].type} holds no floats")
        return self.wrt

    def gradient_types(self, symbols: Symbols) -> list[Attribute]:
        return [self.arguments[i].type for i in self.positions(symbols)]


class GradOp(Derivative):
    """The callee's results, then a gradient for each argument in `wrt`. Every float result is seeded with ones."""

    name = "autodiff.grad"

    def gives(self, symbols: Symbols) -> Sequence[Attribute]:
        return [*self.callee_type(symbols).outputs, *self.gradient_types(symbols)]


class VjpOp(Derivative):
    """The callee's results, then a closure from the cotangents of those that hold floats to the gradients."""

    name = "autodiff.vjp"

    def gives(self, symbols: Symbols) -> Sequence[Attribute]:
        callee = self.callee_type(symbols)
        cotangents = [type for type in callee.outputs if holds_floats(type, symbols)]
        return [*callee.outputs, FunctionType.from_lists(cotangents, self.gradient_types(symbols))]


class JvpOp(Derivative):
    """Takes the arguments, then a tangent for each in `wrt`. Gives the results, then one for each that holds floats."""

    name = "autodiff.jvp"

    def takes(self, symbols: Symbols) -> Sequence[Attribute]:
        return [*self.callee_type(symbols).inputs, *self.gradient_types(symbols)]

    def gives(self, symbols: Symbols) -> Sequence[Attribute]:
        outputs = self.callee_type(symbols).outputs
        return [*outputs, *(type for type in outputs if holds_floats(type, symbols))]


class CheckpointOp(Transform):
    """A call whose intermediate values the backward pass computes again, so that they need not be stored."""

    name = "autodiff.checkpoint"


class CustomVjpOp(Transform):
    """`autodiff.custom_vjp %primal, %forward, %backward(arguments)`: a call of `%primal`, with a rule of its own.

    `%forward` takes the arguments, and gives the results and then any residuals. `%backward` takes the residuals and
    then the cotangents of the results that hold floats, and gives a gradient for each argument that holds floats.
    """

    name = "autodiff.custom_vjp"
    closure_count = 3

    def check_symbols(self, symbols: Symbols) -> None:
        super().check_symbols(symbols)
        primal, forward, backward = (function_type(closure.type) for closure in self.closures)
        residuals = forward.outputs.data[len(primal.outputs) :]
        cotangents, gradients = ([t for t in ts if holds_floats(t, symbols)] for ts in (primal.outputs, primal.inputs))
        for rule, found, expected in (
            ("forward", forward, FunctionType.from_lists(primal.inputs.data, [*primal.outputs, *residuals])),
            ("backward", backward, FunctionType.from_lists([*residuals, *cotangents], gradients)),
        ):
            if found != expected:
                raise BadType(f"the {rule} rule must have the type {expected}, not {found}")


def _one_of_batch(type: Attribute) -> Attribute:
    if isinstance(type, TupleType):
        return TupleType(ArrayAttr(map(_one_of_batch, type.types)))  # pyright: ignore[reportArgumentType]
    return sliced_type(type)


def _batch_of(type: Attribute, size: int | None) -> Attribute:
    if isinstance(type, TupleType):
        return TupleType(ArrayAttr(_batch_of(field, size) for field in type.types))  # pyright: ignore[reportArgumentType]
    return stacked_type(type, size)


class VmapOp(Transform):
    """Calls the callee for each position along axis 0 of the arguments in `mapped`, and stacks every result."""

    name = "autodiff.vmap"
    mapped = OptionalInts()

    def positions(self, symbols: Symbols) -> Sequence[int]:
        """The arguments that are mapped: by default all."""
        return range(len(self.arguments)) if self.mapped is None else self.mapped

    def gives(self, symbols: Symbols) -> Sequence[Attribute]:
        batches = leaves(*(x.type for i, x in enumerate(self.arguments) if i in self.positions(symbols)))
        size = next((n for type in batches for n in layout_of(type)[0][:1] if n is not None), None)
        return [_batch_of(type, size) for type in self.callee_type(symbols).outputs]

    def check_symbols(self, symbols: Symbols) -> None:
        callee, mapped = self.callee_type(symbols), self.positions(symbols)
        _check_positions("mapped", mapped, len(self.arguments))
        takes = [_one_of_batch(x.type) if i in mapped else x.type for i, x in enumerate(self.arguments)]
        gives = [_one_of_batch(type) for type in self.result_types]
        if callee != FunctionType.from_lists(takes, gives):
            raise BadType(f"the callee must have the type {spell(takes)} -> {spell(gives)}, not {callee}")
        if not (batches := leaves(*(self.arguments[i].type for i in mapped))):
            raise BadValue("at least one tensor must be mapped")
        if len(sizes := {layout_of(type)[0][0] for type in batches + leaves(*self.result_types)} - {None}) > 1:
            raise BadValue(f"the mapped axes must have one extent, found {sorted(sizes)}")  # pyright: ignore[reportArgumentType]


class BatchedRuleOp(Composite):
    """Gives its last `count` operands, which are what `operator` makes of the others in each lane of a batch.

    Their gradient is that operator's rule. Its attributes are here too, with `operator.` before their names.
    """

    name = "autodiff.batched_rule"
    operator, count, mapped = Text(), Int(1), Ints()

    @classmethod
    def around(cls, op: Operator, mapped: Sequence[int]) -> Operator:
        own = cls.encode_settings(operator=op.name, count=len(op.results), mapped=mapped)
        return cls.create(attributes=own | {f"operator.{name}": value for name, value in op.attributes.items()})

    @property
    def inner(self) -> Operator:
        if not issubclass(cls := OPERATIONS.get(self.operator, Op), Operator):
            raise BadValue(f"there is no operator '{self.operator}'")
        named = ((name.partition("operator."), value) for name, value in self.attributes.items())
        return cls.create(attributes={name: value for (before, _, name), value in named if name and not before})

    def expand(self, *operands: Val) -> Sequence[Val]:
        self.inner.check_operand_count(len(operands) - self.count)
        _check_positions("mapped", self.mapped, len(operands) - self.count)
        return operands[len(operands) - self.count :]

    def vjp(self, g: Val | tuple[Val, ...], y: Val | tuple[Val, ...], *operands: Val) -> Cotangents:
        op, count, operands = self.inner, self.count, operands[: -self.count]
        batches = [*several(g), *several(y), *(operands[i] for i in self.mapped)]
        of_a_lane: list[Val | None] = []

        def rule(*lane: Val) -> list[Val]:
            xs = list((dict(enumerate(operands)) | dict(zip(self.mapped, lane[2 * count :]))).values())
            given = apply_rule(op, lane[:count], lane[count : 2 * count], xs)
            floats = [is_float_tensor(x.type) for x in xs[: len(given)]]
            of_a_lane.extend(cotangent_of(op, xs, given, i) if wanted else None for i, wanted in enumerate(floats))
            return [x for x in of_a_lane if x is not None]

        closure = lambda_(batches[0].builder, [sliced_type(x.type) for x in batches], rule)
        stacks = iter(vmap(closure, batches, range(len(batches))))
        return [
            None if x is None else next(stacks) if i in self.mapped else next(stacks).sum(0)
            for i, x in enumerate(of_a_lane)
        ]


class StopGradientOp(Identity):
    """Its operand, as a constant to every derivative."""

    name = "autodiff.stop_gradient"

    def vjp(self, g: Val, y: Val, x: Val, *numbers: Val) -> Cotangents:
        return None


class BarrierOp(Identity):
    """Its operand, which nothing folds, merges or fuses through. It keeps a recomputation apart from the original."""

    name = "autodiff.barrier"
    folds_constants = False


class ListedOp(Identity):
    """Its operand, whose rows were values of their own. One that goes unused gives nothing to a gradient."""

    name = "autodiff.listed"


stop_gradient, barrier, listed = StopGradientOp.of(), BarrierOp.of(), ListedOp.of()


class SuspendOp(Op):
    """Hands its operands to the caller, and gives what the caller sends back: results go out, and cotangents come in.

    Nothing moves across it. Once the function is fused, it is cut in two here.
    """

    name = "autodiff.suspend"

    def check(self) -> None:
        if not all(isinstance(type, TensorType) for type in (*self.operand_types, *self.result_types)):
            raise BadType("expected only tensors")


@irdl_attr_definition
class ShadowsType(ParametrizedAttribute, TypeAttribute):
    """A table from references to the cells that hold their cotangents."""

    name = "autodiff.shadows"


SHADOWS = ShadowsType()


class ShadowsOp(Op):
    """A new, empty table. Each backward run has its own."""

    name = "autodiff.shadows"

    def check(self) -> None:
        expect_signature(self, (), [SHADOWS])


class ShadowOp(Op):
    """`autodiff.shadow %table, %ref, %zero`: the reference's cell in the table. At first it holds `%zero`."""

    name = "autodiff.shadow"

    def check(self) -> None:
        if len(self.operands) != 3:
            raise BadType(f"expected 3 operands, found {len(self.operands)}")
        ref, zero = first_type(self.operand_types[1:], "a reference", RefType), self.operand_types[2]
        expect_signature(self, [SHADOWS, ref, zero], [RefType(zero)])


def shadows(builder: Builder) -> Val:
    return emit(builder, ShadowsOp, (), [SHADOWS])[0]


def shadow(table: Val, ref: Val, zero: Val) -> Val:
    return emit(table.builder, ShadowOp, [table, ref, zero], [RefType(zero.type)])[0]


def grad(closure: Val, arguments: Sequence[Val], wrt: Sequence[int]) -> list[Val]:
    builder, callee = closure.builder, function_type(closure.type)
    types = [*callee.outputs, *(callee.inputs.data[i] for i in wrt)]
    return emit(builder, GradOp, [closure, *passed_to(builder, callee, arguments)], types, wrt=wrt)


def vjp(closure: Val, arguments: Sequence[Val], wrt: Sequence[int], symbols: Symbols | None = None) -> list[Val]:
    """`symbols` are needed only if a result is of a data type."""
    builder, callee = closure.builder, function_type(closure.type)
    cotangents = [type for type in callee.outputs if holds_floats(type, symbols or {})]
    types = [*callee.outputs, FunctionType.from_lists(cotangents, [callee.inputs.data[i] for i in wrt])]
    return emit(builder, VjpOp, [closure, *passed_to(builder, callee, arguments)], types, wrt=wrt)


def jvp(
    closure: Val, arguments: Sequence[Val], tangents: Mapping[int, Val], symbols: Symbols | None = None
) -> list[Val]:
    builder, callee = closure.builder, function_type(closure.type)
    directions = [builder.coerce(tangent, callee.inputs.data[i]) for i, tangent in tangents.items()]
    types = [*callee.outputs, *(type for type in callee.outputs if holds_floats(type, symbols or {}))]
    return emit(builder, JvpOp, [closure, *passed_to(builder, callee, arguments), *directions], types, wrt=[*tangents])


def checkpoint(closure: Val, arguments: Sequence[Val]) -> list[Val]:
    builder, callee = closure.builder, function_type(closure.type)
    return emit(builder, CheckpointOp, [closure, *passed_to(builder, callee, arguments)], callee.outputs.data)


def custom_vjp(primal: Val, forward: Val, backward: Val, arguments: Sequence[Val]) -> list[Val]:
    builder, callee = primal.builder, function_type(primal.type)
    operands = [primal, forward, backward, *passed_to(builder, callee, arguments)]
    return emit(builder, CustomVjpOp, operands, callee.outputs.data)


def vmap(closure: Val, arguments: Sequence[Val], mapped: Sequence[int]) -> list[Val]:
    """The mapped arguments and the results are tensors."""
    builder, callee = closure.builder, function_type(closure.type)
    if not mapped:
        raise BadValue("at least one tensor must be mapped")
    operands = []
    for i, (x, type) in enumerate(zip(arguments, callee.inputs, strict=True)):
        if i in mapped and not compatible(sliced_type(x.type), type):
            raise BadType(f"expected a batch of {type}, found {x.type}")
        operands.append(builder.coerce(x, stacked_type(type, x.static_shape[0]) if i in mapped else type))
    if len(sizes := {arguments[i].static_shape[0] for i in mapped} - {None}) > 1:
        raise BadValue(f"the mapped axes must have one extent, found {sorted(sizes)}")  # pyright: ignore[reportArgumentType]
    size = next(iter(sizes), None)
    return emit(builder, VmapOp, [closure, *operands], [stacked_type(t, size) for t in callee.outputs], mapped=mapped)
