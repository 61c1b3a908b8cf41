"""Reads the body of a `tsr.kernel` as a `Nest`. Views vanish into the cursors' strides."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from xdsl.ir import SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.access import Access, Address, Bounded, Expression, Reader, Store, iterated
from ...dialects.core.errors import Unsupported
from ...dialects.core.operators import Primitive
from ...dialects.core.types import I64, DType, layout_of
from ...dialects.tensor.affine import Affine, Index, compose, crossing, indices, is_injective
from ...dialects.tensor.kernel import KernelOp
from ...dialects.tensor.panels import ContractPanelsOp
from ..code import Code, Reg
from .nest import Cursor, Nest, Number, Output, Read, Strided, Uniform, filling, is_static, product, row_major, static

PRODUCT, LEFT, RIGHT = range(3)
"""The first cursors of a nest around a contraction: its result, which has no memory yet, and its operands."""


def dtype_of(value: SSAValue) -> DType:
    return layout_of(value.type)[1]


class _Straddles(Exception):
    """A splice gives one operand before this index of this loop, and the other from there on."""

    def __init__(self, dim: int, index: int) -> None:
        self.dim, self.index = dim, index


class Description(Reader):
    """`given` holds a `Reg` for each scalar argument of the body, and a `Strided` for each other."""

    def __init__(self, code: Code, given: Mapping[SSAValue, Any]) -> None:
        self.code, self.given = code, given
        self.extents: list[Number] = []
        self.reduced: set[int] = set()
        self.ordered: set[int] = set()
        self.names: list[str] = []
        self.places: list[tuple[Reg | None, Affine]] = []
        self._shapes: dict[SSAValue, tuple[Number, ...]] = {}
        self._expressions: dict[tuple[SSAValue, Address], Expression] = {}

    def number(self, value: SSAValue) -> Number:
        op = value.owner
        return int(op.array) if isinstance(op, tsr.ConstantOp) else self.code.cast(self.given[value], I64)

    def shape(self, value: SSAValue) -> tuple[Number, ...]:
        if value in self.given:
            return self.given[value].shape if isinstance(self.given[value], Strided) else ()
        if value not in self._shapes:
            self._shapes[value] = self.result_shape(value)
        return self._shapes[value]

    def memory(self, value: SSAValue) -> Strided:
        """An argument, or a view of one."""
        data, position = self._locate(value, indices(len(shape := self.shape(value))))
        strides = tuple(position.steps.get(dim, 0) for dim in range(len(shape)))
        return Strided(self.code.offset(data, position.start), shape, strides)

    def nests(self, kernel: KernelOp, results: Sequence[Strided | None], column_sums: bool = False) -> list[Nest]:
        """One for each box into which splices cut the points. A result without memory is a part of another.

        Only a generator that takes `column_sums` is given a product whose epilogue holds a reduction.
        """
        if kernel.anchor and not column_sums and any(op.access is Access.REDUCE for op in _makers(kernel)):
            raise Unsupported("this back end cannot reduce in a product's kernel; fuse with column_sums off")
        roots = [(root, memory) for root, memory in zip(kernel.yielded, results) if memory is not None]

        def boxes(point: Index, extents: Sequence[Number]) -> list[Nest]:
            try:
                return [Description(self.code, self.given)._nest(kernel, roots, point, extents)]
            except _Straddles as cut:
                dim, index = cut.dim, cut.index
            if kernel.anchor or any(op.access is Access.REDUCE or op.collides for op in _makers(kernel)):
                raise Unsupported("a product, a reduction or a scatter cannot read through a tsr.splice")
            rest = tsr.replaced(point, dim, point[dim] + index), tsr.replaced(extents, dim, extents[dim] - index)
            return boxes(point, tsr.replaced(extents, dim, index)) + boxes(*rest)

        shape = self.shape(iterated(roots[0][0]))
        return boxes(indices(len(shape)), shape)

    def _nest(
        self, kernel: KernelOp, roots: Sequence[tuple[SSAValue, Strided]], point: Index, extents: Sequence[Number]
    ) -> Nest:
        self.extents = list(extents)
        if isinstance(kernel.anchor, tsr.ContractOp | ContractPanelsOp):
            self._add_contraction(kernel.anchor, point)
        outputs = tuple(output for root, memory in roots for output in self._outputs(root, memory, point))
        cursors = []
        for data, position in self.places:
            strides = tuple(position.steps.get(dim, 0) for dim in range(len(self.extents)))
            cursors.append(Cursor(data, 0, strides).shifted(self.code, position.start))
        reduced, ordered = frozenset(self.reduced), frozenset(self.ordered)
        return Nest(tuple(self.extents), tuple(cursors), outputs, reduced, ordered, tuple(self.names))

    def store(self, root: SSAValue) -> Store:
        op = cast(Primitive, root.owner)
        return op.store(indices(len(self.shape(iterated(root)))), *self.inputs(op))

    def borders(self, root: SSAValue, memory: Strided) -> Iterator[Nest]:
        """The nests that fill in around what a kernel's points write."""
        if not isinstance(op := root.owner, Primitive) or op.access is not Access.SURROUND:
            return
        fill = cast(Uniform, self.element(op.operands[1], ()))
        for corner, extents in self.store(root).frame:
            start = Cursor(memory.data, 0, memory.strides)
            for axis, index in enumerate(corner):
                start = start.moved(self.code, axis, index)
            yield filling(fill.dtype, extents, fill.value, start)

    def _add_contraction(self, op: tsr.ContractOp | ContractPanelsOp, point: Index) -> None:
        dims = dict(zip(op.terms[2], point))
        for letter, n in zip(op.terms[0], self.shape(op.operands[0])):
            if letter not in dims:
                dims[letter] = Affine(0, {len(self.extents): 1})
                self.reduced.add(len(self.extents))
                self.extents.append(n)
        self.names = list(dims)
        self.places.append((None, Affine()))
        self._expressions[op.results[0], point] = Read(dtype_of(op.results[0]), PRODUCT)
        left, right = (tuple(dims[letter] for letter in term) for term in op.terms[:2])
        locate = self._locate_in_panels if isinstance(op, ContractPanelsOp) else self._locate
        self.places += self._locate(op.operands[0], left), locate(op.operands[1], right)

    def _locate_in_panels(self, value: SSAValue, index: Index) -> tuple[Reg, Affine]:
        """The position is right for the first column of each panel. The others follow it in memory."""
        memory, (*others, column) = self.memory(value), index
        if memory.strides != row_major(memory.shape):
            raise Unsupported("panels must lie in row-major order; pass them through tsr.contiguous")
        return memory.data, _position([*memory.strides[1:-1], product(memory.shape[1:-1])], [*others, column])

    def _locate(self, value: SSAValue, index: Index) -> tuple[Reg, Affine]:
        while isinstance(view := value.owner, tsr.ViewOp):
            value, index = view.operands[0], compose(view.decode(self.inputs(view)[1:])[0], index)
        if not isinstance(memory := self.given.get(value), Strided):  # a repeated scalar
            scalar = self.element(value, ())
            assert isinstance(scalar, Uniform)
            memory = Strided(self.code.stack(scalar.dtype, 1), (), ())
            self.code.store(as_reg(self.code, scalar), memory.data, 0)
        return memory.data, _position(memory.strides, index)

    def _read(self, dtype: DType, data: Reg | None, position: Affine) -> Read:
        self.places.append((data, position))
        return Read(dtype, len(self.places) - 1)

    def _in_memory(self, dtype: DType, memory: Strided, place: Address) -> Read:
        position = _position(memory.strides, [i if isinstance(i, Affine) else Affine() for i in place])
        jumps = tuple((i, stride) for i, stride in zip(place, memory.strides) if isinstance(i, Expression))
        return replace(self._read(dtype, memory.data, position), jumps=jumps)

    def _outputs(self, root: SSAValue, memory: Strided, point: Index) -> Iterator[Output]:
        op = cast(Primitive, root.owner)
        for walked, store in op.stores(point, *self.inputs(op)):
            value, index = self.element(walked, point), tuple(i for i in store.place if isinstance(i, Affine))
            if store.identity is not None and not self.names:  # around a product, only its depth counts as reduced
                self.reduced.update(dim for dim in range(len(point)) if all(dim not in i.steps for i in index))
            elif op.collides:
                self.ordered.update(dim for dim in range(len(point)) if self._may_collide(index, dim))
            yield Output(value, self._in_memory(dtype_of(root), memory, store.place), store.combine, store.identity)

    def _may_collide(self, index: Index, dim: int) -> bool:
        """Whether two points that differ along this dimension can land on one element."""
        for position in index:
            if dim in position.steps and all(isinstance(step, int) for step in position.steps.values()):
                extents = [n if d in position.steps else 1 for d, n in enumerate(self.extents)]
                if is_injective((position,), extents):
                    return False
        return True

    def element(self, value: SSAValue, place: Address) -> Expression:
        key = value, tuple(place) if self.shape(value) else ()
        if key not in self._expressions:
            self._expressions[key] = self._build(*key)
        return self._expressions[key]

    def _build(self, value: SSAValue, place: Address) -> Expression:
        op, dtype, index = value.owner, dtype_of(value), tuple(i for i in place if isinstance(i, Affine))
        if len(index) < len(place):
            return self._in_memory(dtype, self.memory(value), place)
        if isinstance(op, tsr.ConstantOp):
            return Uniform(dtype, op.array.item())
        if not isinstance(op, Primitive):
            return self._read(dtype, *self._locate(value, index)) if index else Uniform(dtype, self.given[value])
        element = op.element(index, *self.inputs(op))
        return self._read(dtype, None, element) if isinstance(element, Affine) else element

    def within(
        self, bounds: Sequence[Bounded], inside: Callable[[], Expression], outside: Callable[[], Expression]
    ) -> Expression:
        holds, cuts = True, list[_Straddles]()
        for position, span in bounds:
            dim, step = next(iter(position.steps.items()), (0, 0))
            extent = self.extents[dim] if step else 1
            if len(position.steps) > 1 or not is_static(position.start, step, extent):
                raise Unsupported("a kernel can read a tsr.splice only through slices that are known")
            edges = (crossing(position.start, step, edge) for edge in (span.start, span.stop) if step)
            crossed = [_Straddles(dim, index) for index in edges if 0 < index < static(extent)]
            holds, cuts = holds and (bool(crossed) or position.start in span), cuts + crossed
        if holds and cuts:
            raise cuts[0]
        return inside() if holds else outside()

    def step(self, extent: Number) -> Number:
        return int(extent != 1) if isinstance(extent, int) else self.code.cast(extent.ne(1), I64)


def _makers(kernel: KernelOp) -> list[Primitive]:
    return [cast(Primitive, root.owner) for root in kernel.yielded]


def _position(strides: Sequence[Number], index: Sequence[Affine]) -> Affine:
    return sum((i * stride for i, stride in zip(index, strides)), Affine())


def as_reg(code: Code, uniform: Uniform) -> Reg:
    return uniform.value if isinstance(uniform.value, Reg) else code.const(uniform.value, uniform.dtype)
