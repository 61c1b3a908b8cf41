"""A nest's expressions on one vector of points, and the loops that cover an extent with vectors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from ...dialects.core.access import Apply, Expression
from ...dialects.core.types import I64, DType
from ...dialects.tensor.affine import is_, plus
from ..code import Code, Reg, buffer, scalar
from ..elementary.power import Base, has_own_power
from .describe import as_reg
from .nest import Cursor, Nest, Number, Output, Read, Uniform

LONGEST_SHUFFLED_STRIDE = 4
MOST_LANES_MOVED_SINGLY = 8
LANES = 2, 4, 8, 16
"""What a schedule may ask for. LLVM splits a vector that is wider than the registers."""


@dataclass(frozen=True)
class VectorSpan:
    """Neighbouring points along `dim`: `count` of them, or the first `active`. A count of 0 is one scalar."""

    dim: int
    count: int
    active: Number | None = None

    def mask(self, code: Code) -> Reg | None:
        return None if self.active is None else code.first_lanes(self.active, self.count)

    def stride(self, cursor: Cursor) -> Number:
        return cursor.strides[self.dim] if self.count else 0


def lane_count(vector_bytes: int, itemsize: int, extent: Number | None) -> int:
    """As many as a register holds, or the least power of two that covers a short extent."""
    count = min(vector_bytes // itemsize, LANES[-1])
    while isinstance(extent, int) and count // 2 >= max(extent, 2):
        count //= 2
    return count


def widened(code: Code, value: Reg, lanes: VectorSpan) -> Reg:
    return value if value.lanes or not lanes.count else code.splat(value, lanes.count)


def _offsets(code: Code, lanes: VectorSpan, stride: Number, start: Number) -> Reg:
    return plus(code.iota(lanes.count) * stride, start)


def _known_offsets(lanes: VectorSpan, stride: Number, start: Number) -> range | None:
    """Where the active lanes lie, if they are few and far apart. LLVM would take their addresses out of a vector."""
    active = lanes.count if lanes.active is None else lanes.active
    if isinstance(stride, Reg) or isinstance(start, Reg) or isinstance(active, Reg) or stride in (0, 1):
        return None
    return range(start, start + active * stride, stride) if lanes.count <= MOST_LANES_MOVED_SINGLY else None


def load(code: Code, cursor: Cursor, lanes: VectorSpan, jump: Number = 0) -> Reg:
    """A scalar, if the cursor does not move along the lanes."""
    data, start, stride = cursor.data, plus(cursor.start, jump), lanes.stride(cursor)
    if data is None:
        first = start if isinstance(start, Reg) else code.const(start, I64)
        return first if is_(stride, 0) else _offsets(code, lanes, stride, first)

    def contiguous() -> list[Reg]:
        return [code.load(data, start, lanes.count, lanes.mask(code))]

    def gathered() -> list[Reg]:
        if offsets := _known_offsets(lanes, stride, start):
            vector = code.const(0, data.dtype, lanes.count)
            for lane, offset in enumerate(offsets):
                vector = code.insert(vector, lane, code.load(data, offset))
            return [vector]
        return [code.gather(data, _offsets(code, lanes, stride, start), lanes.mask(code))]

    if isinstance(start, Reg) and start.lanes:
        return gathered()[0]
    if isinstance(stride, Reg):
        return code.if_(stride.eq(1), contiguous, gathered)[0]
    if stride == -1 and lanes.active is None:
        backwards = code.load(data, plus(start, 1 - lanes.count), lanes.count)
        return code.shuffle(backwards, backwards, range(lanes.count - 1, -1, -1))
    if stride == 2 and lanes.active is None:  # the halves overlap, so that neither reads beyond the last element
        low, high = (code.load(data, plus(start, at), lanes.count) for at in (0, lanes.count - 1))
        return code.shuffle(low, high, [2 * lane + (2 * lane >= lanes.count) for lane in range(lanes.count)])
    if 1 < stride <= LONGEST_SHUFFLED_STRIDE:
        span = ((lanes.count if lanes.active is None else lanes.active) - 1) * stride + 1
        width = lanes.count * (2 if stride == 2 else 4)
        wide = code.load(data, start, width, code.first_lanes(span, width))
        return code.shuffle(wide, wide, [lane * stride for lane in range(lanes.count)])
    return code.load(data, start) if stride == 0 else (contiguous if stride == 1 else gathered)()[0]


def store(code: Code, value: Reg, cursor: Cursor, lanes: VectorSpan, jump: Number = 0) -> None:
    data, start, stride = cursor.data, plus(cursor.start, jump), lanes.stride(cursor)
    assert data is not None
    value = widened(code, value, lanes)

    def contiguous() -> None:
        code.store(value, data, start, lanes.mask(code))

    def scattered() -> None:
        if not (offsets := _known_offsets(lanes, stride, start)):
            return code.scatter(value, data, _offsets(code, lanes, stride, start), lanes.mask(code))
        for lane, offset in enumerate(offsets):
            code.store(code.extract(value, lane), data, offset)

    if isinstance(stride, Reg):
        code.if_(stride.eq(1), contiguous, scattered)
    else:
        (contiguous if stride == 1 or not lanes.count else scattered)()


class Point:
    """Evaluates expressions where the nest's cursors stand."""

    def __init__(self, code: Code, nest: Nest, lanes: VectorSpan) -> None:
        self.code, self.nest, self.lanes = code, nest, lanes
        self._values: dict[Expression, Reg] = {}

    def value(self, expression: Expression) -> Reg:
        if expression not in self._values:
            self._values[expression] = self._evaluate(expression)
        return self._values[expression]

    def _evaluate(self, expression: Expression) -> Reg:
        match expression:
            case Uniform():
                return as_reg(self.code, expression)
            case Apply() if base := self.nest.bases.get(expression):
                return base.to_the(self.code, self.value(expression.arguments[1]))
            case Read():
                return load(self.code, self.nest.cursors[expression.cursor], self.lanes, self._jump(expression))
            case Apply():
                arguments = map(self.value, expression.arguments)
                return self.code.element_function(expression.function, expression.dtype, *arguments)
        raise AssertionError(expression)

    def _jump(self, read: Read) -> Number:
        return reduce(plus, (self.code.cast(self.value(index), I64) * stride for index, stride in read.jumps), 0)

    def joined(self, output: Output, total: Reg) -> Reg:
        """The output's value, combined with a running total."""
        assert output.combine is not None
        term = output.value
        if output.identity == 0 and output.combine == "add" and isinstance(term, Apply) and term.function == "mul":
            a, b = (widened(self.code, self.value(factor), self.lanes) for factor in term.arguments)
            return self.code.fma(a, b, total)
        return self.code.primitive(output.combine, total, self.value(term))

    def write(self, outputs: Sequence[Output]) -> None:
        """Everything is read before anything is written, so that an output may take the place of an input."""
        values = [self.joined(o, self.value(o.place)) if o.combine else self.value(o.value) for o in outputs]
        for output, value in zip(outputs, values):
            store(self.code, value, self.nest.cursors[output.place.cursor], self.lanes, self._jump(output.place))


def with_bases(code: Code, row: Nest, dim: int) -> Nest:
    """Takes the logarithm once for a power whose base does not change along the row, as in `t[:, None] ** n`."""
    if not isinstance(extent := row.extents[dim], int) or not extent:  # an empty row may have nothing to read
        return row
    powers = [x for x in row.expressions() if isinstance(x, Apply) and x.function == "pow"]
    fixed = [x for x in powers if has_own_power(code, x.dtype) and not row.varies(x.arguments[0], dim)]
    point = Point(code, row, VectorSpan(0, 0))
    return replace(row, bases={x: Base.of(code, point.value(x.arguments[0])) for x in fixed if row.varies(x, dim)})


Trip = Callable[..., Sequence[Reg] | None]


def repeat(code: Code, start: Number, stop: Number, body: Trip, carried: Sequence[Reg] = ()) -> Sequence[Reg]:
    """`code.for_`, but without a loop for no trip or one."""
    if start is stop:
        return carried
    if isinstance(start, int) and isinstance(stop, int) and stop - start <= 1:
        return (body(start, *carried) or ()) if stop > start else carried
    return code.for_(start, stop, 1, body, carried) or ()


def walk(code: Code, nest: Nest, dims: Sequence[int], body: Trip, carried: Sequence[Reg] = ()) -> Sequence[Reg]:
    """Plain loops: `carried = body(nest, *carried)`, with the nest moved to each point of `dims`."""
    if not dims:
        return body(nest, *carried) or ()

    def step(index: Number, *carried: Reg) -> Sequence[Reg]:
        return walk(code, nest.moved(code, dims[0], index), dims[1:], body, carried)

    return repeat(code, 0, nest.extents[dims[0]], step, carried)


def sweep(
    code: Code, nest: Nest, lanes: VectorSpan, body: Trip, carried: Sequence[Reg] = (), start: Number = 0
) -> Sequence[Reg]:
    """`carried = body(point, *carried)` for each vector from the `start`-th on. The last may be partial."""
    extent, count = nest.extents[lanes.dim], lanes.count or 1
    whole = extent // count

    def step(index: Number, *carried: Reg, active: Number | None = None) -> Sequence[Reg]:
        moved = nest.moved(code, lanes.dim, index * count)
        return body(Point(code, moved, VectorSpan(lanes.dim, lanes.count, active)), *carried) or ()

    carried = repeat(code, start, whole, step, carried)
    rest = 0 if count == 1 else extent % count
    if isinstance(rest, int):
        return step(whole, *carried, active=rest) if rest else carried
    return code.if_(rest.ne(0), lambda: step(whole, *carried, active=rest), lambda: carried) or ()


def transposed(code: Code, block: Sequence[Reg]) -> Sequence[Reg]:
    """Of as many vectors as each has lanes."""
    bit = side = len(block)
    while bit := bit // 2:  # swaps this bit of the row's number with that of the lane's
        block = [
            code.shuffle(
                block[row & ~bit],
                block[row | bit],
                [(lane & ~bit | row & bit) + (side if lane & bit else 0) for lane in range(side)],
            )
            for row in range(side)
        ]
    return block


def transpose_block(
    code: Code, target: Reg, source: Reg, stride: Number, rows: Number, columns: Number, side: int
) -> None:
    """Writes up to `side` rows of as many columns as the columns of a `side` x `side` block."""
    dtype: DType = source.dtype
    known = [n if isinstance(n, int) else None for n in (rows, columns)]
    name = f"transpose.{dtype}.{side}.{known[0] or 'n'}x{known[1] or 'n'}"
    if not code.unit.has(name):
        kinds = [buffer(dtype), buffer(dtype), *[scalar(I64)] * 3]
        with code.unit.function(name, kinds, [], optimize=False) as (inner, (to, origin, step, height, width)):
            height, mask = known[0] or height, inner.first_lanes(known[1] or width, side)
            block = [inner.load(origin, inner.min(height - 1, row) * step, side, mask) for row in range(side)]
            for row, value in enumerate(transposed(inner, block)[: known[1]]):
                inner.store(value, to, row * side)
            inner.ret()
    code.call(name, [target, source, *map(code.reg, (stride, rows, columns))], [])
