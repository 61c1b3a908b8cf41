"""The builder: every pass and frontend makes IR through it, and it folds and shares as it goes."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr, TensorType
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue

from .. import tensor as tsr
from ..graph.control import IfOp, YieldOp
from ..graph.loops import INDEX, ForOp, WhileOp, stacked_type
from .errors import BadType, Error, Overflow, named
from .extents import LinearForms
from .halves import computed_in_f32
from .operators import Composite, Operator, Primitive, several
from .types import I64, Array, DType, compatible, estimate, is_dynamic, join, layout_of, leaves, tensor_type
from .value import Extent, Operand, Shape, Val

T = TypeVar("T")
Body: TypeAlias = Callable[..., Sequence[Val]]
Head: TypeAlias = "tuple[Extent, Extent] | Callable[..., Val]"
"""What decides a loop's trips: the bounds of its counter, or a test of what it carries."""
LARGEST_FOLDED_CONSTANT = 256


class Expand(Enum):
    """Which composites the builder replaces by their expansions."""

    NONE = 0
    UNRULED = 1
    """Those without a gradient rule of their own."""
    ALL = 2


class Builder:
    """Appends operations to one function. A pure operation that an enclosing block already holds is reused."""

    def __init__(self, block: Block | None = None, expand: Expand = Expand.ALL) -> None:
        self.block = Block() if block is None else block
        self.expand = expand
        self.location: LocationAttr = UNKNOWN_LOC
        self.linear = LinearForms()
        self._values: dict[SSAValue, Val] = {}
        self._available: dict[Hashable, Any] = {}

    @property
    def keeps_rules(self) -> bool:
        """Whether what it builds may yet be differentiated."""
        return self.expand is not Expand.ALL

    # Values

    def wrap(self, ssa: SSAValue) -> Val:
        if ssa not in self._values:
            constant = ssa.op if isinstance(ssa, OpResult) and isinstance(ssa.op, tsr.ConstantOp) else None
            self._values[ssa] = Val(self, ssa, known=constant.array if constant else None)
        return self._values[ssa]

    def argument(self, type: Attribute) -> Val:
        """Adds an argument to the current block."""
        return self.wrap(self.block.insert_arg(type, len(self.block.args)))

    def insert(self, op: Operation) -> list[Val]:
        """Appends an operation as it is."""
        op.location = self.location
        self.block.add_op(op)
        return [self.wrap(result) for result in op.results]

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` built under this key in the current block or one around it; it is called if there is none."""
        if key not in self._available:
            self._available[key] = make()
        return self._available[key]

    def constant(self, value: complex | Array | Sequence[int], dtype: DType | None = None) -> Val:
        try:
            with np.errstate(over="ignore"):
                array = np.asarray(value, dtype)
        except OverflowError:
            raise Overflow(f"{value} does not fit in {dtype}") from None
        data = array.tobytes()
        if array.size > 1 and data == data[: array.itemsize] * array.size:
            return tsr.broadcast(self.constant(array.flat[0], array.dtype), array.shape)
        return self.shared((array.dtype, array.shape, data), lambda: self.insert(tsr.ConstantOp.holding(array))[0])

    def scalar(self, value: Operand, dtype: DType = I64) -> Val:
        """A number or an extent as a value of this element type."""
        return value.astype(dtype) if isinstance(value, Val) else self.constant(value, dtype)

    def full(self, shape: Sequence[Extent], value: Operand, dtype: DType) -> Val:
        return tsr.broadcast(self.scalar(value, dtype), shape)

    def dim(self, x: Val, axis: int) -> Val:
        return self.shared((x, axis), lambda: self._create(tsr.DimOp.of(axis=axis), [x], [tensor_type((), I64)])[0])

    def coerce(self, value: Val, type: Attribute) -> Val:
        """The value with exactly this type: extents are checked or forgotten as needed."""
        if value.type == type:
            return value
        value = self.refine(value, type)
        if value.type == type:
            return value
        static, numbers = tsr.Shaped.encode(value.shape)
        return self._create(tsr.ShapeCastOp.of(shape=static), [value, *numbers], [type])[0]

    def refine(self, value: Val, type: Attribute) -> Val:
        """The value with every extent that `type` states, checked at run time, and any others that are known."""
        if value.type == type:
            return value
        if not compatible(value.type, type):
            raise BadType(f"expected {type}, found {value.type}")
        return tsr.with_shape(value, [m if n is None else n for m, n in zip(value.shape, layout_of(type)[0])])

    # Operators

    def apply(self, op: Operator, operands: Sequence[Val]) -> list[Val]:
        """Builds the operator with `op`'s attributes on these operands."""
        op, outer = op.prototype, self.location
        try:
            self.location = named(outer, op.name)
            op.check_operand_count(len(operands))
            return self.shared((op, *operands), lambda: self._build(op, operands))
        except Error as error:
            raise error.at(self.location) from None
        finally:
            self.location = outer

    def _build(self, op: Operator, operands: Sequence[Val]) -> list[Val]:
        keeps_composites = self.expand is Expand.NONE and isinstance(op, Composite)
        if not keeps_composites and (results := computed_in_f32(op, operands)) is not None:
            return results
        if isinstance(op, Primitive):
            return self._primitive(op, operands)
        assert isinstance(op, Composite)
        if self.expand is Expand.ALL or (self.expand is Expand.UNRULED and not op.has_rule()):
            return self._expansion(op, operands)
        types = infer_types(op, tuple(operand.type for operand in operands))
        if self.expand is Expand.NONE or not any(None in layout_of(type)[0] for type in types):
            return self._create(op, operands, types)
        if (shapes := op.shapes(*operands)) is not None:
            known = [tuple(m if n is None else n for m, n in zip(s, layout_of(t)[0])) for s, t in zip(shapes, types)]
            return self._create(op, operands, types, known)
        # Only the expansion can tell the symbolic extents. The rest of it is dead code.
        expanded = self._expansion(op, operands)
        return self._create(op, operands, [value.type for value in expanded], [value.shape for value in expanded])

    def _expansion(self, op: Composite, operands: Sequence[Val]) -> list[Val]:
        results = op.expand(self, *operands) if op.takes_builder() else op.expand(*operands)
        return [results] if isinstance(results, Val) else list(results)

    def _primitive(self, op: Primitive, operands: Sequence[Val]) -> list[Val]:
        dtypes = several(op.infer(*operands))
        shapes = [tuple(map(tsr.extent, shape)) for shape in op.shapes(*operands)]
        statics = [tuple(n if isinstance(n, int) else None for n in shape) for shape in shapes]

        def create() -> list[Val]:
            return self._create(op, operands, list(map(tensor_type, statics, dtypes)), shapes)

        arrays = [operand.known for operand in operands if operand.known is not None]
        if operands and len(arrays) == len(operands) and statics == shapes and op.folds_constants:
            size = max(estimate(*shape) for shape in shapes)
            if size <= min(LARGEST_FOLDED_CONSTANT, sum(array.size for array in arrays)):
                with np.errstate(all="ignore"):
                    return list(map(self.constant, several(op.evaluate(*arrays)), dtypes))
        if (simpler := op.fold(*operands)) is not None:
            return several(simpler)
        return [self.linear.simplify(op, operands, lambda: create()[0])] if shapes == [()] else create()

    def _create(
        self, op: Operator, operands: Sequence[Val], types: Sequence[Attribute], shapes: Sequence[Shape] = ()
    ) -> list[Val]:
        new = op.create(operands=[operand.ssa for operand in operands], result_types=types, attributes=op.attributes)
        new._prototype = op
        for result, shape in zip(new.results, shapes):
            self._values[result] = Val(self, result, shape)
        return self.insert(new)

    # Control flow

    @contextmanager
    def inside(self, block: Block) -> Iterator[list[Val]]:
        """Appends to a nested block for a while, and gives its arguments."""
        outer, count = self.block, len(self._available)
        self.block = block
        try:
            yield [self.wrap(argument) for argument in block.args]
        finally:
            self.block = outer
            while len(self._available) > count:
                self._available.popitem()

    def adopt(self, block: Block, until: Operation | None = None) -> None:
        """Appends the operations that were built `inside` a block on trial. Those from `until` on stay there."""
        while (op := block.first_op) is not None and op is not until:
            self.block.add_op(block.detach_op(op))

    def yield_(self, values: Sequence[Val], types: Sequence[Attribute] | None = None) -> None:
        if types is not None:
            if len(values) != len(types):
                raise BadType(f"expected {len(types)} values, found {len(values)}")
            values = [self.coerce(value, type) for value, type in zip(values, types)]
        self.insert(YieldOp.create(operands=[value.ssa for value in values]))

    def if_(
        self, condition: Val | bool, then: Callable[[], Sequence[Val]], otherwise: Callable[[], Sequence[Val]]
    ) -> list[Val]:
        """A known condition builds only the arm that it takes."""
        if not isinstance(condition, Val) or condition.known is not None:
            taken = condition.known if isinstance(condition, Val) else condition
            return list(then() if taken else otherwise())
        blocks, results = (Block(), Block()), []
        for block, arm in zip(blocks, (then, otherwise)):
            with self.inside(block):
                results.append(arm())
        if len(results[0]) != len(results[1]):
            raise BadType(f"the arms give {len(results[0])} and {len(results[1])} values")
        # A value that both arms yield comes from outside them.
        varying = [i for i, (a, b) in enumerate(zip(*results)) if a is not b]
        types = [join(results[0][i].type, results[1][i].type) for i in varying]
        for block, values in zip(blocks, results):
            with self.inside(block):
                self.yield_([values[i] for i in varying], types)
        op = IfOp.create(operands=[condition.ssa], result_types=types, regions=[Region(block) for block in blocks])
        chosen = dict(enumerate(results[0])) | dict(zip(varying, self.insert(op)))
        return list(chosen.values())

    def while_(
        self, test: Callable[..., Val], body: Body, initial: Sequence[Val], types: Sequence[Attribute] | None = None
    ) -> list[Val]:
        """`body(*carried)` gives the next carried values, then any rows to stack. Gives the last ones, then the stacks.

        It carries values of the given `types`. Without them, each keeps the very shape that it starts with.
        """
        return self._repeat(test, body, initial, types)

    def for_(
        self, start: Extent, stop: Extent, body: Body, initial: Sequence[Val], types: Sequence[Attribute] | None = None
    ) -> list[Val]:
        """As `while_`, with `body(i, *carried)` for each `i` in `range(start, stop)`."""
        return self._repeat((start, stop), body, initial, types)

    def _repeat(self, head: Head, body: Body, initial: Sequence[Val], types: Sequence[Attribute] | None) -> list[Val]:
        shapes = {i: x.shape for i, x in enumerate(initial) if types is None and isinstance(x.type, TensorType)}

        def pin(values: Sequence[Val]) -> list[Val]:
            return [tsr.with_shape(x, shapes[i]) if i in shapes else x for i, x in enumerate(values)]

        counter = [] if callable(head) else [INDEX]
        step = Block(arg_types=[*counter, *([x.type for x in initial] if types is None else types)])
        with self.inside(step) as arguments:
            if not callable(head):
                self.linear.note_range(arguments[0], *head)
            following = pin(body(*arguments[: len(counter)], *pin(arguments[len(counter) :])))
        pinned_head = (lambda *carried: head(*pin(carried))) if callable(head) else head
        return pin(self.loop(pinned_head, step, initial, following, resizing=types is not None))

    def loop(
        self, head: Head, step: Block, initial: Sequence[Val], following: Sequence[Val], resizing: bool = True
    ) -> list[Val]:
        """The loop around a body that is built already, but has yet to yield the `following` values."""
        types = step.arg_types[not callable(head) :]
        rows = list(dict.fromkeys(following[len(types) :]))  # a value that is stacked twice gets one stack
        with self.inside(step):
            row_shapes = [row.shape for row in rows]
            may_resize = resizing and any(map(_may_resize, types, initial, following))
            self.yield_([*following[: len(types)], *rows], [*types, *(row.type for row in rows)])
        operands = [self.coerce(value, type).ssa for value, type in zip(initial, types, strict=True)]
        if callable(head):
            with self.inside(test := Block(arg_types=types)) as carried:
                self.yield_([head(*carried)])
            kind, trips, regions, settings = WhileOp, None, [Region(test), Region(step)], {}
        else:
            operands[:0] = (self.scalar(bound).ssa for bound in head)
            kind, trips, regions = ForOp, trip_count(*head) if rows else None, [Region(step)]
            settings = ForOp.encode_settings(resizing=may_resize)
        gives = [*types, *(stacked_type(row.type, trips if isinstance(trips, int) else None) for row in rows)]
        results = self.insert(kind.create(operands=operands, result_types=gives, attributes=settings, regions=regions))
        stacks = [_sized(stack, trips, shape, step) for stack, shape in zip(results[len(types) :], row_shapes)]
        return [*results[: len(types)], *map(dict(zip(rows, stacks)).__getitem__, following[len(types) :])]


def _may_resize(type: Attribute, first: Val, following: Val) -> bool:
    """Whether a carried value could come to have another shape than it starts with."""
    if not isinstance(type, TensorType):
        return any(map(is_dynamic, leaves(type)))
    return is_dynamic(type) and first.shape != following.shape


def trip_count(start: Extent, stop: Extent) -> Extent:
    start, stop = tsr.extent(start), tsr.extent(stop)
    return tsr.extent(tsr.larger(stop, start) - start)  # clamped first, since the difference could wrap around


def _sized(stack: Val, trips: Extent | None, row: Shape, step: Block) -> Val:
    """A stack with the extents that are known outside its loop. A reshape gives those even to an empty one."""
    known = [trips, *(hoisted(n, step) for n in row)]
    shape = [own if n is None else n for n, own in zip(known, stack.shape)]
    return (tsr.with_shape if shape[1:] == [*stack.shape[1:]] else tsr.reshape)(stack, shape)


def hoisted(n: Extent, step: Block) -> Extent | None:
    """An extent computed again outside a loop's body, if it is plain arithmetic on what is known there."""
    if isinstance(n, int) or not step.is_ancestor(n.ssa.owner):
        return n
    if n.known is not None:
        return n.builder.constant(n.known)
    if not (made := n.made_by(tsr.Elementwise) or n.made_by(tsr.DimOp)):
        return None
    op, operands = made
    outside = [y for x in operands if isinstance(y := hoisted(x, step), Val)]
    return op(*outside) if len(outside) == len(operands) else None


def recipe(op: Operator, operand_types: Sequence[Attribute]) -> tuple[Block, list[Val]]:
    """The operator as primitives, with its run-time checks, in a block of its own. Also gives the results."""
    builder = Builder(Block(arg_types=operand_types))
    builder.location = op.location
    return builder.block, builder.apply(op, [builder.wrap(argument) for argument in builder.block.args])


class Inferred(NamedTuple):
    types: tuple[Attribute, ...]
    has_checks: bool


@lru_cache(maxsize=16384)
def inferred(prototype: Operator, operand_types: tuple[Attribute, ...]) -> Inferred:
    try:
        for type in operand_types:
            layout_of(type)
        block, results = recipe(prototype, operand_types)
    except Error as error:
        error.source = ""  # the prototype has no position: leave that to the caller
        raise
    return Inferred(tuple(x.type for x in results), any(isinstance(op, tsr.CheckOp) for op in block.walk()))


def infer_types(prototype: Operator, operand_types: tuple[Attribute, ...]) -> tuple[Attribute, ...]:
    return inferred(prototype, operand_types).types
