"""The pass `split-complex`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType, ModuleOp, StringAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.passes import ModulePass

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.elements import BOOL, element_of, is_complex
from ...dialects.core.errors import Unsupported, named
from ...dialects.core.operators import Operator
from ...dialects.core.settings import encode
from ...dialects.core.types import layout_of
from ...dialects.core.value import Val
from ...dialects.graph.control import IfOp
from ...dialects.graph.data import DataOp, VariantOp
from ...dialects.graph.loops import Loop
from ..normalize.flatten import Flattener
from ..rewriting.call_graph import functions_of, is_public
from ..rewriting.dead_code import eliminate
from ..rewriting.lost_rules import LOST_RULE
from ..rewriting.rebuild import share_named_extents
from .pairs import FORMULAS, Pair
from .signatures import INTERLEAVED, as_parts, as_stored, complex_leaves, holds_complex, is_complex_tensor


@dataclass(frozen=True)
class SplitComplex(ModulePass):
    """Replaces each complex tensor by two real ones. In entries' signatures and in data, they lie interleaved."""

    name = "split-complex"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if not any(map(defines_complex, op.walk())):
            return
        for data in [inner for inner in op.ops if isinstance(inner, DataOp)]:
            stored = {name: list(map(as_stored, fields)) for name, fields in data.constructors.items()}
            data.attributes = DataOp(data.sym_name, stored, tape=data.tape).attributes
        for function in functions_of(op).values():
            _Splitter(Builder(), {}).function(function)
            function.attributes[LOST_RULE] = StringAttr("complex arithmetic")  # the formulas have kinks of their own
        eliminate(op)


def defines_complex(op: Operation) -> bool:
    values = op.regions[0].block.args if type(op) is func.FuncOp and not op.is_declaration else op.results
    return any(holds_complex(value.type) for value in values)


class _Splitter(Flattener):
    """The leaves of a complex tensor are its two parts."""

    def types(self, values: Sequence[SSAValue]) -> Sequence[Attribute]:
        return as_parts(*(value.type for value in values))

    def bind(self, values: Sequence[SSAValue], flat: Sequence[Val]) -> None:
        remaining = iter(flat)
        self.environment.update((x, list(islice(remaining, 1 + is_complex_tensor(x.type)))) for x in values)

    def function(self, function: func.FuncOp) -> None:
        builder, old, is_entry = self.builder, function.body.block, is_public(function)
        end = old.last_op
        assert end is not None
        if is_entry and (marked := complex_leaves(function.function_type)):
            function.attributes[INTERLEAVED] = encode(marked)
        function.arg_attrs = _with_parts_unnamed(function) if is_entry else None
        block = Block(arg_types=[*map(as_stored, old.arg_types)] if is_entry else self.types(old.args))
        with builder.inside(block) as arguments:
            builder.location = named(function.location, f"@{function.sym_name.data}")
            arguments = share_named_extents(function, arguments)
            self.block(old, _separated(old.args, arguments) if is_entry else arguments)
            builder.location = end.location
            results = self.stored(end.operands) if is_entry else self.passed(end.operands)
            builder.insert(func.ReturnOp(*(x.ssa for x in results)))
        function.function_type = FunctionType.from_lists(block.arg_types, [x.type for x in results])
        function.res_attrs = function.res_attrs if is_entry else None
        function.body.detach_block(old)
        function.body.add_block(block)

    def passed(self, values: Sequence[SSAValue]) -> list[Val]:
        return list(map(self.builder.coerce, self.leaves_of(values), self.types(values)))

    def stored(self, values: Sequence[SSAValue]) -> list[Val]:
        whole = (tsr.side_by_side(*xs) if len(xs := self.environment[x]) == 2 else xs[0] for x in values)
        return [self.builder.coerce(x, as_stored(old.type)) for x, old in zip(whole, values)]

    def rebuild(self, op: Operation) -> Sequence[Val]:
        match op:
            case tsr.ConstantOp() if is_complex(op.array.dtype):
                return [self.builder.constant(part) for part in (op.array.real, op.array.imag)]
            case Operator() if any(is_complex_tensor(x.type) for x in (*op.operands, *op.results)):
                return list(map(self.builder.refine, self.by_parts(op), self.types(op.results)))
            case Operator() | tsr.ConstantOp() | tsr.CheckOp() | IfOp() | Loop():
                return self.copy(op, self.operands(op))
        if isinstance(op, func.CallOp) or (isinstance(op, VariantOp) and isinstance(op.sum_type, FunctionType)):
            return self.retyped(op, self.passed(op.operands), self.types(op.results))
        return _separated(op.results, self.retyped(op, self.stored(op.operands), [*map(as_stored, op.result_types)]))

    def retyped(self, op: Operation, operands: Sequence[Val], types: Sequence[Attribute]) -> list[Val]:
        values = [x.ssa for x in operands]
        new = op.create(operands=values, result_types=types, properties=op.properties, attributes=op.attributes)
        return self.builder.insert(new)

    def by_parts(self, op: Operator) -> list[Val]:
        operands = [self.environment[x] for x in op.operands]
        if isinstance(op, tsr.Elementwise):
            (shape,) = op.shapes(*(parts[0] for parts in operands))
            return [tsr.broadcast(part, shape) for part in _elementwise(op, operands)]
        if isinstance(op, tsr.ContractOp):
            return _product(op, *operands)
        if isinstance(op, tsr.DimOp):
            return [op(operands[0][0])]
        if not (op.linear or isinstance(op, tsr.Identity)):
            raise Unsupported("this primitive cannot be split into real and imaginary parts")
        return [op(*(parts[side] for parts in operands)) for side in (0, -1)]


def _separated(old: Sequence[SSAValue], stored: Iterable[Val]) -> list[Val]:
    return [
        part
        for value, x in zip(old, stored)
        for part in ([tsr.pick(x, -1, 0), tsr.pick(x, -1, 1)] if is_complex_tensor(value.type) else [x])
    ]


def _with_parts_unnamed(function: func.FuncOp) -> ArrayAttr[DictionaryAttr] | None:
    """The attributes of the arguments, in which the new last axis of a complex one has no name."""

    def changed(attributes: DictionaryAttr, type: Attribute) -> DictionaryAttr:
        if not (is_complex_tensor(type) and isinstance(names := attributes.data.get("graph.extents"), ArrayAttr)):
            return attributes
        return DictionaryAttr({**attributes.data, "graph.extents": ArrayAttr([*names, StringAttr("")])})

    return function.arg_attrs and ArrayAttr(map(changed, function.arg_attrs, function.function_type.inputs))


def _elementwise(op: tsr.Elementwise, operands: Sequence[Sequence[Val]]) -> list[Val]:
    """A part that only repeats a scalar takes part as that scalar, since a tensor of zeros would be folded away."""
    compact = [[x if (scalar := tsr.repeated_scalar(x)) is None else scalar for x in parts] for parts in operands]
    given = [Pair(*parts) if len(parts) == 2 else parts[0] for parts in compact]
    result = _cast(op, *given) if isinstance(op, tsr.CastOp) else FORMULAS[type(op)](*given)
    parts = [result.re, result.im] if isinstance(result, Pair) else [result]
    return [part.astype(element_of(layout_of(op.result.type)[1]).real) for part in parts]


def _cast(op: tsr.CastOp, x: Pair | Val) -> Pair | Val:
    if not isinstance(x, Pair):
        return Pair(x, x.builder.constant(0, x.dtype))
    return x if is_complex(op.dtype) else ~x.is_zero() if op.dtype == BOOL else x.re


def _product(op: Operator, a: Sequence[Val], b: Sequence[Val]) -> list[Val]:
    """Four real products, or two if a factor is real."""
    re, im = op(a[0], b[0]), op(a[0], b[1])
    if tsr.is_filled_with(a[1], 0):
        return [re, im]
    if tsr.is_filled_with(b[1], 0):
        return [re, op(a[1], b[0])]
    return [re - op(a[1], b[1]), im + op(a[1], b[0])]
