"""Reads the body of a `tsr.kernel` as a `Nest`. Views vanish into the cursors' strides."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from xdsl.ir import Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.types import I64, DType, layout_of
from ...dialects.tensor.affine import Affine, Index, compose, indices, is_, is_injective
from ...dialects.tensor.kernel import KernelOp, is_unrolled, iterated, result_shape
from ..code import Code, Reg
from .nest import Apply, Cursor, Expression, Nest, Number, Output, Read, Strided, Uniform, filling

PRODUCT, LEFT, RIGHT = range(3)
"""The first cursors of a nest around a contraction: its result, which has no memory yet, and its operands."""


def dtype_of(value: SSAValue) -> DType:
    return layout_of(value.type)[1]


def short_name(op: Operation | type[Operation]) -> str:
    return op.name.removeprefix("tsr.")


class Description:
    """`given` holds a `Reg` for each scalar argument of the body, and a `Strided` for each other."""

    def __init__(self, code: Code, given: Mapping[SSAValue, Any]) -> None:
        self.code, self.given = code, given
        self.extents: list[Number] = []
        self.reduced: set[int] = set()
        self.ordered: set[int] = set()
        self.places: list[tuple[Reg | None, Affine]] = []
        self._shapes: dict[SSAValue, tuple[Number, ...]] = {}
        self._expressions: dict[tuple[SSAValue, Index], Expression] = {}

    def number(self, value: SSAValue) -> Number:
        op = value.owner
        return int(op.array) if isinstance(op, tsr.ConstantOp) else self.code.cast(self.given[value], I64)

    def shape(self, value: SSAValue) -> tuple[Number, ...]:
        if value in self.given:
            return self.given[value].shape if isinstance(self.given[value], Strided) else ()
        if value not in self._shapes:
            self._shapes[value] = result_shape(value.owner, self.shape, self.number)  # pyright: ignore[reportArgumentType]
        return self._shapes[value]

    def memory(self, value: SSAValue) -> Strided:
        """An argument, or a view of one."""
        data, position = self._locate(value, indices(len(shape := self.shape(value))))
        strides = tuple(position.steps.get(dim, 0) for dim in range(len(shape)))
        return Strided(self.code.offset(data, position.start), shape, strides)

    def nest(self, kernel: KernelOp, results: Sequence[Strided | None]) -> Nest:
        """A result without memory is not written: it is a part of another."""
        roots = [(root, memory) for root, memory in zip(kernel.yielded, results) if memory is not None]
        self.extents = list(self.shape(iterated(roots[0][0])))
        point = indices(len(self.extents))
        for op in kernel.body.ops:
            if isinstance(op, tsr.ContractOp):
                self._add_contraction(op, point)
        outputs = tuple(self._output(root, memory, point) for root, memory in roots)
        cursors = []
        for data, position in self.places:
            strides = tuple(position.steps.get(dim, 0) for dim in range(len(self.extents)))
            cursors.append(Cursor(data, 0, strides).shifted(self.code, position.start))
        return Nest(tuple(self.extents), tuple(cursors), outputs, frozenset(self.reduced), frozenset(self.ordered))

    def borders(self, pad: tsr.PadOp, memory: Strided) -> list[Nest]:
        """The nests that fill in around the operand of a pad."""
        fill, inner = self.expression(pad.operands[1], ()), self.shape(pad.operands[0])
        assert isinstance(fill, Uniform)
        nests, extents, corner = [], list(memory.shape), Cursor(memory.data, 0, memory.strides)
        for axis, (low, high) in enumerate(zip(pad.low, pad.high)):
            for start, width in ((0, low), (inner[axis] + low, high)):
                if width:
                    slab = tsr.replaced(extents, axis, width)
                    nests.append(filling(fill.dtype, slab, fill.value, corner.moved(self.code, axis, start)))
            extents[axis], corner = inner[axis], corner.moved(self.code, axis, low)
        return nests

    def _add_contraction(self, op: tsr.ContractOp, point: Index) -> None:
        dims = dict(zip(op.terms[2], point))
        for letter, n in zip(op.terms[0], self.shape(op.operands[0])):
            if letter not in dims:
                dims[letter] = Affine(0, {len(self.extents): 1})
                self.reduced.add(len(self.extents))
                self.extents.append(n)
        self.places.append((None, Affine()))
        self._expressions[op.results[0], point] = Read(dtype_of(op.results[0]), PRODUCT)
        for operand, term in zip(op.operands, op.terms):
            self.places.append(self._locate(operand, tuple(dims[letter] for letter in term)))

    def _locate(self, value: SSAValue, index: Index) -> tuple[Reg, Affine]:
        while isinstance(view := value.owner, tsr.ViewOp):
            value, index = view.operands[0], self._source_index(view, index)
        if not isinstance(memory := self.given.get(value), Strided):  # a repeated scalar
            scalar = self.expression(value, ())
            assert isinstance(scalar, Uniform)
            memory = Strided(self.code.stack(scalar.dtype, 1), (), ())
            self.code.store(as_reg(self.code, scalar), memory.data, 0)
        return memory.data, _position(memory.strides, index)

    def _source_index(self, view: tsr.ViewOp, index: Index) -> Index:
        return compose(view.decode([self.number(n) for n in view.operands[1:]])[0], index)

    def _read(self, dtype: DType, data: Reg | None, position: Affine) -> Read:
        self.places.append((data, position))
        return Read(dtype, len(self.places) - 1)

    def _jumping(self, read: Read, strides: Sequence[Number], by: Sequence[SSAValue], index: Index) -> Read:
        return replace(read, jumps=tuple((self.expression(x, index), stride) for x, stride in zip(by, strides)))

    def _output(self, root: SSAValue, memory: Strided, point: Index) -> Output:
        op, dtype = root.owner, dtype_of(root)

        def place(index: Sequence[Affine]) -> Read:
            return self._read(dtype, memory.data, _position(memory.strides, index))

        value = self.expression(iterated(root), point)
        combine = "add" if isinstance(op, tsr.AddAtOp | tsr.ScatterAddOp) else None
        match op:
            case tsr.Reduction() if not is_unrolled(op):
                kept = op.kept(len(point))
                self.reduced.update(dim for dim in range(len(point)) if dim not in kept)
                return Output(value, place([point[dim] for dim in kept]), short_name(op.combine), op.identity(dtype))
            case tsr.PadOp():
                return Output(value, place([i + low for i, low in zip(point, op.low)]))
            case tsr.Update():
                index = op.decode([self.number(n) for n in op.operands[2:]])
                if combine:
                    self.ordered.update(dim for dim in range(len(point)) if self._may_collide(index, dim))
                return Output(value, place(index), combine)
            case tsr.Scatter():
                by, rank = op.operands[2:], len(self.shape(op.operands[2]))
                self.ordered.update(range(rank))
                target = place([Affine()] * len(by) + list(point[rank:]))
                return Output(value, self._jumping(target, memory.strides, by, point[:rank]), combine)
        return Output(value, place(point))

    def _may_collide(self, index: Index, dim: int) -> bool:
        """Whether two points that differ along this dimension can land on one element."""
        for position in index:
            if dim in position.steps and all(isinstance(step, int) for step in position.steps.values()):
                extents = [n if d in position.steps else 1 for d, n in enumerate(self.extents)]
                if is_injective((position,), extents):
                    return False
        return True

    def expression(self, value: SSAValue, index: Index) -> Expression:
        key = value, index if self.shape(value) else ()
        if key not in self._expressions:
            self._expressions[key] = self._build(*key)
        return self._expressions[key]

    def _build(self, value: SSAValue, index: Index) -> Expression:
        op, dtype = value.owner, dtype_of(value)
        if value in self.given:
            return self._read(dtype, *self._locate(value, index)) if index else Uniform(dtype, self.given[value])
        match op:
            case tsr.ConstantOp():
                return Uniform(dtype, op.array.item())
            case tsr.Elementwise():
                return Apply(dtype, short_name(op), tuple(self.expression(x, index) for x in op.operands))
            case tsr.ViewOp():
                return self.expression(op.operands[0], self._source_index(op, index))
            case tsr.StretchOp():
                sizes = zip(index, self.shape(op.operands[0]), self.shape(value))
                return self.expression(op.operands[0], tuple(i * self._step(m, n) for i, m, n in sizes))
            case tsr.IotaOp():
                return self._read(dtype, None, index[0])
            case tsr.GatherOp():
                source, by = self.memory(op.operands[0]), op.operands[1:]
                rank = len(self.shape(by[0]))
                read = self._read(dtype, source.data, _position(source.strides[len(by) :], index[rank:]))
                return self._jumping(read, source.strides, by, index[:rank])
            case tsr.Reduction():
                shape, kept = self.shape(op.operands[0]), op.kept(len(self.shape(op.operands[0])))
                choices = [[index[kept.index(a)]] if a in kept else map(Affine, range(n)) for a, n in enumerate(shape)]
                terms = [self.expression(op.operands[0], point) for point in itertools.product(*choices)]
                return reduce(partial(_combined, short_name(op.combine)), terms)
        raise AssertionError(f"{op} cannot stand in a kernel")

    def _step(self, source: Number, result: Number) -> Number:
        if source == result or isinstance(source, int):
            return int(not is_(source, 1))
        return self.code.cast(source.ne(1), I64)


def _combined(function: str, total: Expression, term: Expression) -> Expression:
    if function == "add" and isinstance(term, Apply) and term.function == "mul":
        return Apply(term.dtype, "fma", (*term.arguments, total))
    return Apply(term.dtype, function, (total, term))


def _position(strides: Sequence[Number], index: Sequence[Affine]) -> Affine:
    return sum((i * stride for i, stride in zip(index, strides)), Affine())


def as_reg(code: Code, uniform: Uniform) -> Reg:
    return uniform.value if isinstance(uniform.value, Reg) else code.const(uniform.value, uniform.dtype)
