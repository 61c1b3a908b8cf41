"""The NumPy interpreter, which is the oracle for compiled code. It runs the whole language, and core form too.

A tensor is an array, a tuple is a tuple, and a value of a sum type is a `Data`. As in core form, a reference to a
tuple is a tuple of cells, and closures take and give leaves.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, TupleType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ..dialects import autodiff
from ..dialects import tensor as tsr
from ..dialects.core.builder import Builder, Expand
from ..dialects.core.errors import KINDS, BadValue, Error, TooDeep, Unsupported, named
from ..dialects.core.operators import Operator, Primitive, Routine, several
from ..dialects.core.settings import decode
from ..dialects.core.types import I64, AdtType, Array, RefType, layout_of
from ..dialects.core.value import Val
from ..dialects.core.verify import symbols_of
from ..dialects.graph import data, functions, loops, references
from ..dialects.graph.control import IfOp
from ..dialects.graph.patterns import BINDING, MatchOp, Pattern
from ..dialects.tensor.kernel import KernelOp
from ..passes.rewriting.rebuild import rebuilder
from .values import Data, Recursion, unwind

DEEPEST_CALL = 250_000
MOST_SHARED_EXPANSIONS = 1024
Bindings = dict[SSAValue, Any]
_Instruction = Callable[..., Sequence[Any]]


@dataclass(eq=False, slots=True)
class Reference:
    content: Any


@dataclass(eq=False, slots=True)
class Closure:
    body: Block
    captured: Bindings


class Interpreter:
    def __init__(self, module: ModuleOp) -> None:
        self._module = module
        self._plans: dict[Block, list[tuple[Operation, tuple[SSAValue, ...], _Instruction | None]]] = {}

    @cached_property
    def symbols(self) -> data.Symbols:
        module = self._module
        if any(isinstance(op, autodiff.Derivative | autodiff.VmapOp) for op in module.walk()):
            from ..dialects.syntax.text import new_context
            from ..passes.autodiff.differentiate import Differentiate

            Differentiate().apply(new_context(), module := module.clone())
        return symbols_of(module)

    def call(self, name: str, arguments: Sequence[Any]) -> list[Any]:
        with np.errstate(all="ignore"):
            return unwind(self.run(self.body_of(name), arguments, {}, 0))

    def body_of(self, name: str) -> Block:
        function = cast(func.FuncOp, self.symbols[name])
        if function.is_declaration:
            raise Unsupported(f"@{name} has no body").at(function.location)
        return function.body.block

    def plan(self, block: Block) -> list[tuple[Operation, tuple[SSAValue, ...], _Instruction | None]]:
        if block not in self._plans:
            self._plans[block] = [(op, tuple(op.operands), self.step(op)) for op in list(block.ops)[:-1]]
        return self._plans[block]

    def run(self, block: Block, arguments: Sequence[Any], frame: Bindings, depth: int) -> Recursion:
        frame.update(zip(block.args, arguments))
        if type(owner := block.parent_op()) is func.FuncOp:
            _check_named_extents(owner, arguments)
        for op, operands, step in self.plan(block):
            values = [frame[x] for x in operands]
            try:
                results = step(*values) if step else (yield from self.control(op, values, frame, depth))
            except Error as error:
                raise error.at(named(op.location, op.name)) from None
            frame.update(zip(op.results, results))
        return [frame[x] for x in cast(Operation, block.last_op).operands]

    def step(self, op: Operation) -> _Instruction | None:
        """What an operation computes from its operands alone; None if it takes more."""
        match op:
            case Operator():
                return _Evaluation(op)
            case tsr.ConstantOp() | tsr.CheckOp():
                return _primitive_step(op)
            case data.TupleOp():
                return lambda *fields: [fields]
            case data.TupleGetOp():
                return lambda fields: [fields[op.index]]
            case data.ConstructOp():
                return lambda *fields: [Data(op.constructor, *fields)]
            case data.PackOp():
                types = op.fields
                if isinstance(op.sum_type, AdtType):
                    types = data.fields_of(op.sum_type, op.variant, self.symbols)
                return lambda *flat: [Data(op.variant, *_nested(types, iter(flat)))]
            case data.IsOp():
                return lambda value: [np.asarray(isinstance(value, Data) and value.constructor == op.variant)]
            case data.UnpackOp():
                return lambda value: _unpack(value, op.variant)
            case references.RefCreateOp():
                return lambda value: _nested(op.result_types, map(Reference, _flat([value])))
            case references.RefReadOp():
                return lambda ref: _nested(op.result_types, (cell.content for cell in _flat([ref])))
            case references.RefWriteOp():
                return _write
            case autodiff.ShadowsOp():
                return lambda: [{}]
            case autodiff.ShadowOp():
                return lambda table, ref, zero: [table.setdefault(ref, Reference(zero))]
            case functions.FunctionOp():
                return lambda: [Closure(self.body_of(op.attributes["callee"].string_value()), {})]  # pyright: ignore[reportAttributeAccessIssue]
        return None

    def control(self, op: Operation, operands: list[Any], frame: Bindings, depth: int) -> Recursion:
        match op:
            case IfOp():
                return (yield self.run(op.regions[0 if operands[0] else 1].block, (), frame, depth))
            case loops.Loop():
                return (yield from _loop(op, operands, frame, lambda block, xs: self.run(block, xs, frame, depth)))
            case KernelOp():
                return (yield self.run(op.body, operands, frame, depth))
            case func.CallOp():
                return (yield self.run(self.body_of(op.callee.string_value()), operands, {}, _deeper(depth)))
            case MatchOp():
                fits = ((op.block(i), _bound(pattern, operands[0])) for i, pattern in enumerate(op.patterns))
                block, bound = next((block, bound) for block, bound in fits if bound is not None)
                return (yield self.run(block, bound, frame, depth))
            case functions.LambdaOp():
                return [Closure(op.body, {value: frame[value] for value in functions.free_values(op)})]
            case functions.ApplyOp() | autodiff.CheckpointOp() | autodiff.CustomVjpOp():
                callee = Closure(self.body_of(op.symbol.string_value()), {}) if op.symbol else operands[0]  # pyright: ignore[reportAttributeAccessIssue]
                arguments = _flat(operands[len(op.closures) :])
                if isinstance(callee, Data):
                    callee, arguments = Closure(self.body_of(callee.constructor), {}), [*callee.fields, *arguments]
                arguments = _nested(callee.body.arg_types, iter(arguments))
                results = yield self.run(callee.body, arguments, dict(callee.captured), _deeper(depth))
                return _nested(op.result_types, iter(_flat(results)))
            case loops.ScanOp():
                return (yield from self.scan(op, operands, frame, depth))
        raise Unsupported("the interpreter cannot run this operation")

    def scan(self, op: loops.ScanOp, operands: list[Any], frame: Bindings, depth: int) -> Recursion:
        count, order = len(op.body.args), -1 if op.reverse else 1
        carried, xs = operands[: op.carried], operands[op.carried : count]
        length = int(operands[count]) if len(operands) > count else len(xs[0])
        if length < 0:
            raise BadValue(f"the length {length} is negative")
        for x in xs:
            if len(x) != length:
                raise BadValue(f"the lengths to scan differ: {length} and {len(x)}")
        rows: list[Sequence[Array]] = []
        for i in range(length)[::order]:
            results = yield self.run(op.body, [*carried, *(x[i, ...] for x in xs)], frame, depth)
            carried, row = _with_shapes_of(carried, results[: op.carried]), results[op.carried :]
            rows.append(row)
        return [*carried, *(stack[::order] for stack in _stacked(rows, op, op.carried, frame))]


def _loop(
    op: loops.Loop, operands: Sequence[Any], frame: Bindings, run: Callable[[Block, Sequence[Any]], Recursion]
) -> Recursion:
    bounds, carried, rows = operands[: op.bounds], operands[op.bounds :], list[Sequence[Array]]()
    for i in range(*bounds) if bounds else itertools.count():
        if not bounds and not (yield run(op.regions[0].block, carried))[0]:
            break
        results = yield run(op.body, [np.asarray(i, I64), *carried] if bounds else carried)
        if isinstance(op, loops.ForOp) and not op.resizing:
            _with_shapes_of(carried, results)
        carried = results[: len(carried)]
        if row := results[len(carried) :]:
            rows.append(row)
    return [*carried, *_stacked(rows, op, len(carried), frame)]


def _stacked(rows: Sequence[Sequence[Array]], loop: loops.WithBody, carried: int, frame: Bindings) -> list[Array]:
    if rows:
        return [np.stack(column) for column in zip(*(_with_shapes_of(rows[0], row) for row in rows))]
    if any(None in layout_of(stack.type)[0][1:] for stack in loop.results[carried:]):
        return _empty_stacks(loop, carried, frame)
    return [_without_elements(stack.type) for stack in loop.results[carried:]]


def _without_elements(type: Attribute) -> Array:
    shape, dtype = layout_of(type)
    return np.zeros([n or 0 for n in shape], dtype)


def _empty_stacks(loop: loops.WithBody, carried: int, frame: Bindings) -> list[Array]:
    """No trip tells the extents of a row. The builder works out those that follow from what is outside the loop."""
    copier, given = rebuilder(Expand.ALL), dict[Val, Any]()
    for x in dict.fromkeys([*loop.operands, *functions.free_values(loop)]):
        copier.values[x] = copier.builder.argument(x.type)
        given[copier.values[x]] = frame[x]

    def evaluated(x: Val) -> Array:
        if x.known is not None or x in given:
            return given.get(x, x.known)
        made = x.made_by(Primitive)
        return several(made[0].evaluate(*map(evaluated, made[1])))[0] if made else _without_elements(x.type)

    if isinstance(loop, loops.ScanOp):
        initial, xs = copier.operands(loop)[:carried], copier.operands(loop)[carried : len(loop.body.args)]
        results = loops.scan(copier.builder, lambda *state: copier.block(loop.body, state), initial, xs, 0, False)
    else:
        results = copier.rebuild(loop)
    return list(map(evaluated, results[carried:]))


_SHARED_EXPANSIONS: dict[Hashable, _PrimitiveEvaluator] = {}
"""Those that serve wherever the operator stands. A check names its own line, and a routine may expand into checks."""


class _Evaluation:
    """An operator as primitives and the checks that guard them, made at its first run."""

    def __init__(self, op: Operator) -> None:
        self.op = op

    def built(self, builder: Builder, operands: Sequence[Val]) -> Sequence[Val]:
        return builder.apply(self.op, operands)

    @cached_property
    def expansion(self) -> _PrimitiveEvaluator:
        op, key = self.op, (type(self), self.op.prototype, *self.op.operand_types, None, *self.op.result_types)
        if found := _SHARED_EXPANSIONS.get(key):
            return found
        builder = Builder()
        builder.location = op.location
        operands = [builder.argument(type) for type in op.operand_types]
        builder.yield_(self.built(builder, operands), op.result_types)
        expansion = _PrimitiveEvaluator(builder.block)
        if not any(isinstance(inner, tsr.CheckOp | Routine) for inner in builder.block.walk()):
            if len(_SHARED_EXPANSIONS) >= MOST_SHARED_EXPANSIONS:
                _SHARED_EXPANSIONS.clear()
            _SHARED_EXPANSIONS[key] = expansion
        return expansion

    def __call__(self, *operands: Array) -> Sequence[Array]:
        return unwind(self.expansion.run(operands, {}))


class _PlainEvaluation(_Evaluation):
    """A routine whose meaning is its plain form."""

    def built(self, builder: Builder, operands: Sequence[Val]) -> Sequence[Val]:
        return several(cast(Routine, self.op).plain(*operands))


class _PrimitiveEvaluator:
    """A block that the builder made, so that its checks are already explicit."""

    def __init__(self, block: Block) -> None:
        *body, end = block.ops
        self.arguments, self.results = block.args, tuple(end.operands)
        self.steps = [(op, tuple(op.operands), _primitive_step(op)) for op in body]
        self.blocks = {region.block: _PrimitiveEvaluator(region.block) for op in body for region in op.regions}

    def run(self, arguments: Sequence[Array], frame: Bindings) -> Recursion:
        frame.update(zip(self.arguments, arguments))
        for op, operands, step in self.steps:
            values = [frame[x] for x in operands]
            if step:
                values = step(*values)
            elif isinstance(op, loops.Loop):
                values = yield from _loop(op, values, frame, lambda block, xs: self.blocks[block].run(xs, frame))
            else:
                values = yield self.blocks[op.regions[0 if values[0] else 1].block].run((), frame)
            frame.update(zip(op.results, values))
        return [frame[x] for x in self.results]


def _primitive_step(op: Operation) -> _Instruction | None:
    def check(holds: Array, *values: Array) -> list[Array]:
        assert isinstance(op, tsr.CheckOp)
        if not holds:
            raise KINDS[op.error](tsr.fill_in(op.message, values)).at(op.location)
        return []

    match op:
        case Routine() if type(op).evaluate is Routine.evaluate:
            return _PlainEvaluation(op)
        case Primitive():
            dtypes = [layout_of(type)[1] for type in op.result_types]
            return lambda *operands: list(map(np.asarray, several(op.evaluate(*operands)), dtypes))
        case tsr.ConstantOp():
            return lambda: [op.array]
        case tsr.CheckOp():
            return check
    return None


def _deeper(depth: int) -> int:
    if depth >= DEEPEST_CALL:
        raise TooDeep("the recursion is too deep")
    return depth + 1


def _check_named_extents(function: func.FuncOp, arguments: Sequence[Any]) -> None:
    extents: dict[str, int] = {}
    for attributes, x in zip(function.arg_attrs or (), arguments):
        if (names := attributes.data.get("graph.extents")) is not None:
            for name, n in zip(cast(tuple[str, ...], decode(names)), x.shape):
                if name and extents.setdefault(name, n) != n:
                    error = BadValue(f"the extent '{name}' is both {extents[name]} and {n}")
                    raise error.at(named(function.location, f"@{function.sym_name.data}"))


def _flat(values: Iterable[Any]) -> list[Any]:
    return [leaf for value in values for leaf in (_flat(value) if isinstance(value, tuple) else [value])]


def _nested(types: Iterable[Attribute], flat: Iterator[Any]) -> list[Any]:
    values = []
    for type in types:
        while isinstance(type, RefType):
            type = type.content
        values.append(tuple(_nested(type.types, flat)) if isinstance(type, TupleType) else next(flat))
    return values


def _bound(pattern: Pattern, value: Any) -> list[Any] | None:
    """The parts of the value that the pattern names, if it fits."""
    if isinstance(pattern, str):
        return [value] if pattern == BINDING else []
    if isinstance(value, Data) and value.constructor != pattern.head:
        return None
    parts = list(map(_bound, pattern.fields, value.fields if isinstance(value, Data) else value))
    return None if any(part is None for part in parts) else [x for part in parts for x in part or ()]


def _unpack(value: Any, variant: str) -> list[Any]:
    if not isinstance(value, Data) or value.constructor != variant:
        raise BadValue(f"expected the variant {variant}")
    return _flat(value.fields)


def _write(ref: Any, value: Any) -> list[Any]:
    for cell, leaf in zip(_flat([ref]), _flat([value])):
        cell.content = leaf
    return []


def _with_shapes_of(before: Sequence[Any], after: Sequence[Any]) -> Sequence[Any]:
    for old, new in zip(_flat(before), _flat(after)):
        if isinstance(old, np.ndarray) and old.shape != new.shape:
            raise BadValue(f"expected the shape {list(old.shape)}, found {list(new.shape)}")
    return after
