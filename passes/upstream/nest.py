"""A `linalg` nest: a scalar body, run at each point of some loops.

Where it can be, the body is built once, on whole tensors: views of the operands that have an axis for each loop.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from string import ascii_letters

from xdsl.ir import Block, BlockArgument, Operation, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
)

from ...dialects import tensor as tsr
from ...dialects.core.elements import is_floating
from ...dialects.core.errors import BadValue
from ...dialects.core.value import Extent, Shape, Val
from ...dialects.tensor.affine import Affine, Index, compose, indices, is_injective
from .affine import evaluate
from .elements import Holder
from .scalars import convert, with_sign_of_zero
from .site import Site
from .tensors import elements_at

REDUCTIONS: dict[str, type[tsr.Reduction]] = {
    **dict.fromkeys(["arith.addf", "arith.addi"], tsr.SumOp),
    **dict.fromkeys(["arith.maximumf", "arith.maxsi"], tsr.MaxOp),
    **dict.fromkeys(["arith.minimumf", "arith.minsi"], tsr.MinOp),
}
CASTS = {f"arith.{name}" for name in ("extf", "truncf", "extsi", "extui", "trunci", "sitofp", "uitofp")}


def _linear(position: AffineExpr) -> Affine | None:
    match position:
        case AffineDimExpr():
            return Affine(0, {position.position: 1})
        case AffineConstantExpr():
            return Affine(position.value)
        case AffineBinaryOpExpr(kind=AffineBinaryOpKind.Add):
            a, b = _linear(position.lhs), _linear(position.rhs)
            return a and b and a + b
        case AffineBinaryOpExpr(kind=AffineBinaryOpKind.Mul, rhs=AffineConstantExpr(value=factor)):
            return (a := _linear(position.lhs)) and a * factor
    return None


def _index_of(map: AffineMap) -> Index | None:
    """None if the map divides."""
    index = tuple(filter(None, (_linear(position) for position in map.results)))
    return index if len(index) == len(map.results) else None


def _loop_of(position: Affine | None) -> int | None:
    """The loop whose index the position is, if it is nothing more."""
    is_plain = position is not None and position.start == 0 and list(position.steps.values()) == [1]
    return next(iter(position.steps)) if position and is_plain else None


def _loops_of(map: AffineMap) -> list[int]:
    return sorted(map.used_dims())


class LinalgNest:
    """The last operands are the outputs. A loop that does not index them is a reduction."""

    def __init__(self, site: Site, body: Block, operands: Sequence[Val], maps: Sequence[AffineMap]) -> None:
        self.builder, self.importer, self.body, count = site.builder, site.importer, body, len(site.op.results)
        arguments = len(body.args) + (site.name == "map" and len(body.args) < len(operands))
        if not 0 < count <= len(operands) == len(maps) == arguments:
            raise BadValue("expected a result, and an indexing map and a block argument for each operand")
        assert body.last_op is not None
        self.yielded = body.last_op.operands
        if len(self.yielded) != count:
            raise BadValue(f"the body yields {len(self.yielded)} values for {count} results")
        pairs = list(zip(operands, maps))
        self.inputs, self.outputs = pairs[:-count], pairs[-count:]
        self.extents = _extents(pairs, max(map.num_dims for map in maps))
        self.parallel = _loops_of(maps[-1])
        self.reduced = [loop for loop in range(len(self.extents)) if loop not in self.parallel]

    def results(self) -> Sequence[Val]:
        places = [index for _, map in self.outputs if (index := self.place(map))]
        if len(places) < len(self.outputs) or not self.importer.is_pointwise(self.body):
            return self.point_by_point([x for x, _ in self.outputs], {})
        initial = [self.read(x, map, self.parallel, {}) for x, map in self.outputs]
        final = self.reduce_at_once(initial) or self.reduce_in_order(initial, {})
        return [tsr.set_at(x, place, y) for (x, _), place, y in zip(self.outputs, places, final)]

    def shape(self, loops: Sequence[int]) -> list[Extent]:
        return [self.extents[loop] for loop in loops]

    def place(self, map: AffineMap) -> tsr.IndexFunction | None:
        """Where an output is written, if each point of the parallel loops has an element of its own."""
        if (index := _index_of(map)) is None or _loops_of(map) != self.parallel:
            return None
        place = _restricted(index, self.parallel, {})
        return place if is_injective(tuple(place(*indices(len(self.parallel)))), self.shape(self.parallel)) else None

    def loop_index(self, loop: int, loops: Sequence[int], fixed: Mapping[int, Val]) -> Val:
        tsr.require(loop in fixed or loop in loops, "there is no loop {}", loop)
        return fixed[loop] if loop in fixed else tsr.iota(self.builder, self.shape(loops), loops.index(loop))

    def positions(self, map: AffineMap, loops: Sequence[int], fixed: Mapping[int, Val]) -> list[Val]:
        point = [self.loop_index(loop, loops, fixed) for loop in range(len(self.extents))]
        return [self.builder.scalar(evaluate(position, point)) for position in map.results]

    def read(self, x: Val, map: AffineMap, loops: Sequence[int], fixed: Mapping[int, Val]) -> Val:
        """The operand with an axis for each of these loops, where the others stand at `fixed`."""
        if (index := _index_of(map)) is None:
            return elements_at(x, self.positions(map, loops, fixed))
        return tsr.view(x, self.shape(loops), _restricted(index, loops, fixed))

    def evaluate(
        self, wanted: Sequence[SSAValue], current: Sequence[Val], loops: Sequence[int], fixed: Mapping[int, Val]
    ) -> list[Val]:
        """Values of the body, for all of `loops` at once."""
        importer, outer = self.importer, self.importer.loop_index
        arguments = [*(self.read(x, map, loops, fixed) for x, map in self.inputs), *current]
        importer.loop_index = lambda loop: self.loop_index(loop, loops, fixed)
        (importer.widened if loops else importer.block)(self.body, arguments[: len(self.body.args)])
        importer.loop_index = outer
        return [tsr.broadcast(importer.values[value], self.shape(loops)) for value in wanted]

    def point_by_point(self, outputs: Sequence[Val], fixed: dict[int, Val]) -> Sequence[Val]:
        if (loop := len(fixed)) < len(self.extents):
            return self.builder.for_(
                0, self.extents[loop], lambda i, *carried: self.point_by_point(carried, {**fixed, loop: i}), outputs
            )
        places = [self.positions(map, [], fixed) for _, map in self.outputs]
        following = self.evaluate(self.yielded, list(map(elements_at, outputs, places)), [], fixed)
        return [tsr.set_at(x, lambda place=place: place, y) for x, place, y in zip(outputs, places, following)]

    def reduce_in_order(self, current: Sequence[Val], fixed: dict[int, Val]) -> Sequence[Val]:
        if len(fixed) == len(self.reduced):
            return self.evaluate(self.yielded, current, self.parallel, fixed)
        loop = self.reduced[len(fixed)]
        return self.builder.for_(
            0, self.extents[loop], lambda i, *carried: self.reduce_in_order(carried, {**fixed, loop: i}), current
        )

    def reduce_at_once(self, initial: Sequence[Val]) -> list[Val] | None:
        """A sum, maximum or minimum of terms that do not depend on the running value needs no loop."""
        found = [_accumulation(y, running) for y, running in zip(self.yielded, self.body.args[len(self.inputs) :])]
        accumulations = [accumulation for accumulation in found if accumulation is not None]
        if not self.reduced or len(accumulations) < len(found):
            return None
        results, loops = [], self.parallel + self.reduced
        for start, (reduction, term) in zip(initial, accumulations):
            axes = range(len(self.parallel), len(loops))
            if reduction is tsr.SumOp and (total := self.sum_of_products(term)) is not None:
                result = start + total
            else:
                (terms,) = self.evaluate([term], [self.builder.constant(0, x.dtype) for x in initial], loops, {})
                result = reduction.combine.build(start, tsr.reduce(reduction, terms, axes))
                if reduction is not tsr.SumOp and is_floating(start.dtype):
                    signs = tsr.copysign(1.0, start), tsr.reduce(reduction, tsr.copysign(1.0, terms), axes)
                    result = with_sign_of_zero(result, reduction.combine.build(*signs), reduction is tsr.MaxOp)
            results.append(Holder.of(term.type).wrap(result))
        return results

    def factor(self, value: SSAValue) -> tuple[Val, AffineMap] | None:
        """The input whose elements the value is, perhaps converted."""
        if isinstance(value, BlockArgument) and value.block is self.body and value.index < len(self.inputs):
            return self.inputs[value.index] if _index_of(self.inputs[value.index][1]) is not None else None
        if (
            isinstance(cast := value.owner, Operation)
            and cast.name in CASTS
            and (found := self.factor(cast.operands[0]))
        ):
            source, target = Holder.of(cast.operand_types[0]), Holder.of(value.type)
            return convert(found[0], source, target, "ui" in cast.name), found[1]
        return None

    def sum_of_products(self, term: SSAValue) -> Val | None:
        product = term.owner
        if not isinstance(product, Operation) or product.name not in ("arith.mulf", "arith.muli"):
            return None
        factors = [factor for x in product.operands if (factor := self.factor(x))]
        terms = [*(_loops_of(map) for _, map in factors), self.parallel]
        if len(factors) != 2 or any(sum(loop in t for t in terms) < 2 for loop in range(len(self.extents))):
            return None
        for image, weight in (factors, factors[::-1]):
            if (y := self.convolution(*image, *weight)) is not None:
                return y
        spec = "{},{}->{}".format(*("".join(ascii_letters[loop] for loop in loops) for loops in terms))
        return tsr.contract(spec, *(self.read(x, map, loops, {}) for (x, map), loops in zip(factors, terms)))

    def convolution(self, x: Val, x_map: AffineMap, w: Val, w_map: AffineMap) -> Val | None:
        """The sum of products as `tsr.conv`, if the weight is read plainly and the image through windows."""
        index, of_w = _index_of(x_map) or (), _loops_of(w_map)
        plain = [loop for position in index if (loop := _loop_of(position)) is not None]
        windows = [position for position in index if _loop_of(position) is None]
        slides = [loop for p in windows for loop in p.steps if loop in self.parallel and loop not in of_w]
        taps = [loop for p in windows for loop in p.steps if loop in self.reduced]
        are_windows = all(p.start == 0 and len(p.steps) == 2 and min(p.steps.values()) > 0 for p in windows)
        are_windows &= all(len(p.steps.keys() & slides) == len(p.steps.keys() & taps) == 1 for p in windows)
        is_distinct = len({*plain, *slides, *taps}) == len(plain) + 2 * len(windows)
        batch = [loop for loop in plain if loop not in of_w]
        groups = [loop for loop in plain if loop in of_w and loop in self.parallel]
        channels = [loop for loop in plain if loop in self.reduced]
        filters = [loop for loop in of_w if loop not in (*plain, *taps)]
        count = tsr.product(self.shape(groups))
        if not (windows and are_windows and is_distinct and is_floating(x.dtype) and isinstance(count, int) and count):
            return None

        def merged(y: Val, first: Sequence[int], second: Sequence[int]) -> Val:
            rest = y.shape[len(first) + len(second) :]
            return tsr.reshape(y, [tsr.product(self.shape(first)), tsr.product(self.shape(second)), *rest])

        tsr.require_in_bounds(index, tuple(self.extents), x.shape)
        axes = [*(index.index(Affine(0, {loop: 1})) for loop in batch + groups + channels), *map(index.index, windows)]
        weight = merged(self.read(w, w_map, groups + filters + channels + taps, {}), groups + filters, channels)
        strides, dilation = (tuple(p.steps[loop] for p, loop in zip(windows, loops)) for loops in (slides, taps))
        conv = tsr.ConvOp.of(strides=strides, dilation=dilation, padding=(0, 0) * len(windows), groups=count)
        y = conv(merged(tsr.transpose(x, axes), batch, groups + channels), weight)
        y = tsr.view(y, [*y.shape[:2], *self.shape(slides)], lambda *i: i)  # the image may be larger than is needed
        loops = batch + groups + filters + slides
        return tsr.transpose(tsr.reshape(y, self.shape(loops)), [loops.index(loop) for loop in self.parallel])


def _restricted(index: Index, loops: Sequence[int], fixed: Mapping[int, Val]) -> tsr.IndexFunction:
    return lambda *i: compose(index, {**dict(zip(loops, i)), **fixed})  # pyright: ignore[reportArgumentType]


def _accumulation(yielded: SSAValue, running: SSAValue) -> tuple[type[tsr.Reduction], SSAValue] | None:
    """The reduction and the term, if `yielded = running + term` is the only use of either."""
    step = yielded.owner
    if not (isinstance(step, Operation) and step.name in REDUCTIONS and running in step.operands):
        return None
    if not (running.has_one_use() and yielded.has_one_use()) or str(running.type) == "i1":
        return None
    return REDUCTIONS[step.name], step.operands[step.operands[0] is running]


def _extents(operands: Sequence[tuple[Val, AffineMap]], depth: int) -> list[Extent]:
    """A loop is as long as each axis that it alone indexes."""
    found: dict[int, list[Shape]] = {loop: [] for loop in range(depth)}
    for x, map in operands:
        count = len(map.results)
        tsr.require(count == x.ndim, "a map of {} indices does not fit the shape {}", count, x.shape)
        for position, n in zip(map.results, x.shape):
            if (loop := _loop_of(_linear(position))) is not None:
                found[loop].append((n,))
    for loop, extents in found.items():
        tsr.require(bool(extents), "no operand gives the extent of the loop d{}", loop)
    message = "the operands disagree on the extent of a loop: {} and {}"
    return [reduce(lambda a, b: tsr.same_shape(a, b, message), extents)[0] for extents in found.values()]
