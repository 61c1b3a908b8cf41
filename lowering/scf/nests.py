"""The loop nest of one kernel or primitive, from what its operations say of themselves."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import accumulate
from operator import and_
from typing import cast

from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.access import (
    Access,
    Address,
    Apply,
    Bounded,
    Expression,
    Factor,
    Products,
    Reader,
    Store,
    SumOfProducts,
    access_of,
    iterated,
)
from ...dialects.core.errors import Unsupported
from ...dialects.core.operators import Primitive
from ...dialects.core.types import I64, layout_of
from ...dialects.tensor.affine import Affine, affine, indices, plus, times
from ...dialects.tensor.kernel import KernelOp
from ..code import Reg, RegType
from ..kernels.describe import dtype_of
from ..kernels.nest import Number, Uniform
from .code import Buffer, NestCode, axis_names, shaped


def memref_kind(type: Attribute) -> RegType:
    return shaped(*layout_of(type))


class Nests(Reader):
    """An element is computed where it is asked for, so every index that a primitive sees is a single number."""

    def __init__(self, code: NestCode) -> None:
        self.code = code
        self.values: dict[SSAValue, Buffer | Reg] = {}
        self._shapes: dict[SSAValue, tuple[Number, ...]] = {}

    def shape(self, value: SSAValue) -> tuple[Number, ...]:
        if value in self.values:
            return held.shape if isinstance(held := self.values[value], Buffer) else ()
        return self._shapes[value] if value in self._shapes else self.result_shape(value)

    def number(self, value: SSAValue) -> Number:
        return self._index(self.element(value, ()))

    def step(self, extent: Number) -> Number:
        return int(extent != 1) if isinstance(extent, int) else self.code.cast(extent.ne(1), I64)

    def element(self, value: SSAValue, place: Address) -> Expression:
        return Uniform(dtype_of(value), self.at(value, self._indices(place) if self.shape(value) else ()))

    def within(
        self, bounds: Sequence[Bounded], inside: Callable[[], Expression], outside: Callable[[], Expression]
    ) -> Expression:
        tests = [self.code.below(self._index(position) - span.start, len(span)) for position, span in bounds]
        holds = reduce(and_, tests) if tests else True
        (value,) = self.code.if_(holds, lambda: self._evaluate(inside()), lambda: self._evaluate(outside()))
        return Uniform(value.dtype, value)

    def at(self, value: SSAValue, place: Sequence[Number] = ()) -> Reg:
        return self.code.once((value, *place), lambda: self._compute(value, place))

    def allocate(self, value: SSAValue, shape: Sequence[Number], maker: Operation) -> Buffer:
        hint = maker.short_name() if isinstance(maker, Primitive) else None
        return self.code.allocate(memref_kind(value.type), shape, hint)

    def _compute(self, value: SSAValue, place: Sequence[Number]) -> Reg:
        if value in self.values:
            return self.code.read(held, place) if isinstance(held := self.values[value], Buffer) else held
        match op := value.owner:
            case tsr.ConstantOp():
                return self.code.const(op.array.item(), op.array.dtype)
            case tsr.DimOp():
                return self.code.reg(self.shape(op.operands[0])[op.axis])
            case Primitive(access=Access.ALIAS):  # to or from a scalar
                return self.at(op.operands[0], [0] * len(self.shape(op.operands[0])))
            case SumOfProducts():
                return self._total(op, op.products(*self.inputs(op)), place)
            case Primitive(access=Access.MAP | Access.MOVE | Access.GATHER | Access.SPLICE):
                return self._evaluate(op.element(tuple(map(Affine, place)), *self.inputs(op)))
        message = f"{cast(Operation, op).name} has code of its own, which cannot be written as plain loops"
        raise Unsupported(f"{message}; 'lower-to-loops' takes it").at(self.code.location)

    def _evaluate(self, expression: Expression | Affine) -> Reg:
        match expression:
            case Affine():
                return self.code.reg(expression.start)
            case Apply():
                arguments = map(self._evaluate, expression.arguments)
                return self.code.element_function(expression.function, expression.dtype, *arguments)
        return cast(Uniform, expression).value

    def _index(self, position: Expression | Affine) -> Number:
        if isinstance(position, Affine) and isinstance(position.start, int):
            return position.start
        reg = self.code.cast(self._evaluate(position), I64)
        return reg if reg.known is None else reg.known

    def _indices(self, place: Address) -> list[Number]:
        return [self._index(position) for position in place]

    # Kernels

    def kernel(self, op: KernelOp, updated: Mapping[int, Buffer]) -> list[Buffer | Reg]:
        """One nest, with the loops of any reductions innermost. `updated` has the memory that each update changes."""
        code, roots = self.code, op.yielded
        self.values.update(zip(op.body.args, [self.values[x] for x in op.operands]))
        for inner in op.body.ops:  # here, so that every loop can see the extents
            self._shapes.update((x, self.result_shape(x)) for x in inner.results)
        results: dict[SSAValue, Buffer | Reg] = {
            root: updated.get(i) or self._prepared(root, op.results[i])
            for i, root in enumerate(roots)
            if i in updated or self.shape(root)
        }
        extents = self.shape(iterated(roots[0]))
        loops, symbols = list(zip(self._loop_names(op, len(extents)), extents)), indices(len(extents))
        reductions = {root: self._store(root, symbols) for root in roots if access_of(root.owner) is Access.REDUCE}
        kept = [dim for dim, i in enumerate(symbols) if all(i in store.place for store in reductions.values())]
        reduced = [dim for dim in range(len(extents)) if dim not in kept]

        def put(root: SSAValue, value: Reg, place: Address, combine: str | None = None) -> None:
            if not isinstance(target := results.get(root), Buffer):
                results[root] = value
                return
            at = self._indices(place)
            code.write(code.primitive(combine, code.read(target, at), value) if combine else value, target, at)

        def at_point(point: Sequence[Number], totals: Sequence[Reg]) -> list[Reg]:
            for root in roots:
                if root not in reductions:
                    maker = cast(Primitive, root.owner)
                    for walked, store in maker.stores(tuple(map(affine, point)), *self.inputs(maker)):
                        put(root, self.at(walked, point), store.place, store.combine)
            return [
                code.primitive(str(store.combine), total, self.at(iterated(root), point))
                for (root, store), total in zip(reductions.items(), totals)
            ]

        def at_kept(outer: Sequence[Reg]) -> None:
            def point(inner: Sequence[Number]) -> list[Number]:
                counters = dict(zip(kept + reduced, [*outer, *inner]))
                return [counters[dim] for dim in range(len(extents))]

            first = [code.const(store.identity or 0, dtype_of(root)) for root, store in reductions.items()]
            last = code.nest([loops[dim] for dim in reduced], lambda i, *totals: at_point(point(i), totals), first)
            for root, total in zip(reductions, last):
                put(root, total, self._store(root, point([0] * len(reduced))).place)

        code.nest([loops[dim] for dim in kept], at_kept)
        return [results[root] for root in roots]

    def _store(self, root: SSAValue, point: Sequence[Affine | Number]) -> Store:
        op = cast(Primitive, root.owner)
        return op.store(tuple(map(affine, point)), *self.inputs(op))

    def _prepared(self, root: SSAValue, result: SSAValue) -> Buffer:
        target = self.allocate(result, self.shape(root), op := cast(Primitive, root.owner))
        if op.access is Access.SURROUND:
            self.code.fill_with(target, self.at(op.operands[1]))
        return target

    def _loop_names(self, op: KernelOp, rank: int) -> list[str]:
        if isinstance(anchor := op.anchor, SumOfProducts):
            return list(anchor.products(*self.inputs(anchor)).loops)[:rank]
        return axis_names(rank)

    # Sums of products

    def sum_of_products(self, op: Primitive) -> Buffer:
        """For one that no kernel holds, such as a convolution."""
        code, products = self.code, cast(SumOfProducts, op).products(*self.inputs(op))
        target = self.allocate(op.results[0], self.shape(op.results[0]), op)
        count = len({dim for position in products.result.place for dim in position.steps})
        if op.collides:
            code.fill_with(target, 0)

        def at_point(point: Sequence[Reg]) -> None:
            place, inside = self._place(products.result, point, target.shape)

            def store() -> None:
                so_far = code.read(target, place) if op.collides else None
                code.write(self._total(op, products, point, so_far), target, place)

            code.if_(inside, store)

        code.nest(list(products.loops.items())[:count], at_point)
        return target

    def _total(self, op: Operation, products: Products, outer: Sequence[Number], first: Reg | None = None) -> Reg:
        """Runs the loops that remain after the `outer` ones."""
        code, zero = self.code, self.code.const(0, dtype_of(op.results[0]))

        def factor(operand: SSAValue, which: Factor, point: Sequence[Number]) -> Reg:
            place, inside = self._place(which, point, self.shape(operand))
            return code.if_(inside, lambda: self.at(operand, place), lambda: zero)[0]

        def add(inner: Sequence[Reg], total: Reg) -> list[Reg]:
            pairs = zip(op.operands, (products.left, products.right))
            left, right = (factor(operand, which, [*outer, *inner]) for operand, which in pairs)
            return [total + left * right]

        return code.nest(list(products.loops.items())[len(outer) :], add, [zero if first is None else first])[0]

    def _place(
        self, factor: Factor, point: Sequence[Number], shape: Sequence[Number]
    ) -> tuple[list[Number], Reg | bool]:
        """The index at a point, and whether it lies inside the tensor."""
        place: list[Number] = []
        for position in factor.place:
            total = reduce(plus, (times(point[dim], step) for dim, step in position.steps.items()), 0)
            place.append(total - -position.start if position.start < 0 else plus(total, position.start))
        inside = [self.code.below(place[axis], shape[axis]) for axis in factor.padded]
        return place, reduce(and_, inside) if inside else True

    # Copies

    def concatenation(self, op: tsr.ConcatenateOp) -> Buffer:
        target = self.allocate(op.results[0], self.shape(op.results[0]), op)
        starts = accumulate((self.shape(part)[op.axis] for part in op.operands), plus, initial=0)
        for part, start in zip(op.operands, starts):
            self.paste(part, target, tsr.replaced([0] * len(target.shape), op.axis, start))
        return target

    def paste(self, value: SSAValue, target: Buffer, corner: Sequence[Number]) -> None:
        """Copies a tensor into the last axes of a larger one."""
        shape = self.shape(value)

        def copy(point: Sequence[Reg]) -> None:
            offsets = [0] * (len(corner) - len(shape)) + list(point)
            self.code.write(self.at(value, point), target, list(map(plus, offsets, corner)))

        self.code.each(shape, copy)
