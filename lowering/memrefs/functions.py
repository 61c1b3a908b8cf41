"""Rewrites the body of a function on memrefs: its control flow, its calls, and its loads and stores."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING, cast

from xdsl.dialects import cf, func, memref, scf
from xdsl.dialects.builtin import AffineMapAttr, IntegerAttr, MemRefType, StringAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineBinaryOpExpr, AffineConstantExpr, AffineDimExpr, AffineExpr, AffineSymExpr

from ...dialects.core.errors import KINDS, Error, Unsupported, named
from ...dialects.core.types import I64
from ..code import Code, Reg
from ..code.control import Fragment, Yielded
from ..kernels.nest import product
from ..native import context, heap
from ..native.context import Words
from . import scalars, tickets
from .aliases import VIEWS, passing_uses
from .descriptors import Descriptor, Descriptors, Layout, kinds_of
from .interface import ERROR
from .views import view

if TYPE_CHECKING:
    from .module import MemrefModule

SAFE_STEP = 2**31
"""A counter with a smaller step cannot wrap around before it leaves an axis."""
_LOOPS = ("scf.for", "scf.while", "scf.parallel", "affine.for")
_UPSTREAM_PASSES = {
    "linalg": "convert-linalg-to-loops",
    "affine": "lower-affine",
    "bufferization": "convert-bufferization-to-memref",
}
_AFFINE_FUNCTIONS = {"Add": "add", "Mul": "mul", "Mod": "mod", "FloorDiv": "floor_div"}


class MemrefFunction(Descriptors):
    def __init__(self, module: MemrefModule, code: Code, ctx: Reg, spare: Words) -> None:
        super().__init__(code, ctx, spare)
        self.module = module
        self.values: dict[SSAValue, Descriptor | Reg] = {}
        self.allocas: Words | None = None
        """The tickets that are freed at the end of the current function or `memref.alloca_scope`."""

    def scope(self, block: Block, arguments: Iterable[Reg] = ()) -> list[Reg]:
        outer = self.allocas
        self.allocas = tickets.new_list(self.code) if any(op.name == "memref.alloca" for op in block.walk()) else None
        results = self.block(block, arguments)
        if self.allocas:
            self.tickets.free_all(self.allocas)
        self.allocas = outer
        return results

    def block(self, block: Block, arguments: Iterable[Reg] = ()) -> list[Reg]:
        """Gives the registers of what the terminator yields."""
        self.bind(block.args, arguments)
        *body, terminator = block.ops
        outer, alive = self.code.location, set(self.alive)
        for op in body:
            self.code.location = named(op.location, op.name)
            try:
                if isinstance(results := self.lower(op), Descriptor):
                    self.values[op.results[0]] = results
                else:
                    self.bind(op.results, results)
            except Error as error:
                raise error.at(named(op.location, op.name)) from None
        self.code.location = outer
        self.alive &= alive  # what the block yields may be freed under another name
        return self.flat(terminator.operands)

    def bind(self, values: Iterable[SSAValue], registers: Iterable[Reg]) -> None:
        registers = iter(registers)
        self.values.update((value, self.receive(value.type, registers)) for value in values)

    def flat(self, values: Iterable[SSAValue]) -> list[Reg]:
        return [reg for value in values for reg in self.registers(value.type, self.values[value])]

    def memref(self, value: SSAValue) -> Descriptor:
        return cast(Descriptor, self.values[value])

    def lower(self, op: Operation) -> Descriptor | list[Reg]:
        """A memref that it makes, or else the registers of its results."""
        kinds = kinds_of(op.result_types)
        match op.dialect_name(), op:
            case "memref", _:
                results = self.memory(op)
            case "scf", _:
                results = self.control(op)
            case "affine", _:
                results = self.affine(op)
            case _, func.CallOp():
                for operand in op.operands:
                    if isinstance(held := self.values[operand], Descriptor):
                        self.require_alive(held)
                arguments = [self.ctx, self.tickets.spare.record, *self.flat(op.operands)]
                results = self.code.call(self.module.body_of(op.callee.string_value()), arguments, kinds)
                context.propagate(self.code, self.ctx)
            case _, cf.AssertOp():
                error = kind.data if isinstance(kind := op.attributes.get(ERROR), StringAttr) else ""
                message = op.msg.data.replace("{}", "{ }")
                self.require(self.flat(op.operands)[0], message, error=error if error in KINDS else "value")
                results = []
            case "arith" | "math", _ if len(op.results) == 1:
                results = self.arithmetic(op)
            case _:
                results = None
        if results is None:
            way_out = _UPSTREAM_PASSES.get(op.dialect_name())
            advice = f"; rewrite it first with mlir-opt --{way_out}" if way_out else ""
            raise Unsupported(f"a function on memrefs cannot hold this operation{advice}")
        return results

    def arithmetic(self, op: Operation) -> list[Reg] | None:
        if op.name == "arith.select" and isinstance(op.results[0].type, MemRefType):
            (condition,), a, b = (self.flat([x]) for x in op.operands)
            return self.code.if_(condition, lambda: a, lambda: b)
        operands = self.flat(op.operands)
        if op.name.removeprefix("arith.") in scalars.DIVISIONS:
            self.require(operands[1].ne(0), "division by zero", error="zero_division")
        result = scalars.compute(self.code, op, operands)
        return None if result is None else [result]

    # Memory

    def memory(self, op: Operation) -> Descriptor | list[Reg] | None:
        code = self.code
        match op:
            case memref.LoadOp() | memref.StoreOp():
                return self.access(op, self.flat(op.indices))
            case memref.AllocOp() | memref.AllocaOp():
                return self.conformed(self.allocation(op), op.memref.type)
            case memref.DeallocOp():
                self.free(self.memref(op.memref))
            case memref.CopyOp():
                self.copy(self.memref(op.destination), self.memref(op.source))
            case memref.DimOp():
                (axis,), shape = self.flat([op.index]), self.memref(op.source).shape
                self.require(code.below(axis, len(shape)), f"there is no axis {{}} among {len(shape)}", axis)
                return [reduce(lambda n, i: code.select(axis.eq(i), shape[i], n), range(len(shape)), code.reg(0))]
            case memref.RankOp():
                return [code.reg(len(self.memref(op.source).shape))]
            case memref.GetGlobalOp():
                symbol, layout = self.module.global_(op), Layout.of(op.memref.type)
                return self.dense(code.global_(symbol, layout.dtype), cast(Sequence[int], layout.shape))
            case memref.AllocaScopeOp():
                return self.scope(op.scope.block)
            case _ if op.name in VIEWS:
                return view(self, op, self.memref(op.operands[0]), iter(self.flat(op.operands[1:])))
            case _:
                return None
        return []

    def access(self, op: Operation, place: Sequence[Reg]) -> list[Reg]:
        held = self.memref(op.operands[0 if op.results else 1])
        position = self.checked_position(held, place)
        if op.results:
            return [self.code.load(held.data, position)]
        self.code.store(self.flat(op.operands[:1])[0], held.data, position)
        return []

    def allocation(self, op: memref.AllocOp | memref.AllocaOp) -> Descriptor:
        layout, sizes = Layout.of(op.memref.type), iter(self.flat(op.dynamic_sizes))
        shape = [next(sizes) if n is None else n for n in layout.shape]
        if isinstance(op, memref.AllocOp):
            held = self.allocate(shape, layout.dtype, freeable=True)
            if all(_ends_life_plainly(use.operation, op) for use in passing_uses(op.memref)):
                self.alive.add(held.ticket)
            return held
        if isinstance(size := product(shape), int) and size * layout.dtype.itemsize <= heap.SMALL_BYTES and _stays(op):
            return self.dense(self.code.stack(layout.dtype, size), shape)
        held = self.allocate(shape, layout.dtype, freeable=False)
        tickets.push(cast(Words, self.allocas), Words(self.code, held.ticket))
        return held

    # Control flow

    def control(self, op: Operation) -> list[Reg] | None:
        code, operands = self.code, self.flat(op.operands)
        match op:
            case scf.ForOp():
                start, stop, step = (code.cast(bound, I64) for bound in operands[:3])

                def trip(i: Reg, *carried: Reg) -> list[Reg]:
                    return self.block(op.body.block, [code.cast(i, operands[0].dtype), *carried])

                return self.loop(op, start, stop, step, trip, operands[3:])
            case scf.IfOp():
                then, otherwise = (partial(self.region, region) for region in op.regions)
                return code.if_(operands[0], then, otherwise)
            case scf.WhileOp():
                return self.while_(op, operands)
            case scf.ParallelOp():
                return self.parallel(op, [], self.flat(op.initVals))
            case scf.IndexSwitchOp():
                choose = partial(self.region, op.default_region)
                for number, region in zip(op.cases.get_values(), op.case_regions):
                    choose = partial(code.if_, operands[0].eq(number), partial(self.region, region), choose)
                return choose()
            case scf.ExecuteRegionOp():
                return self.region(op.regions[0])
        return None

    def region(self, region: Region) -> list[Reg]:
        return self.block(region.block) if region.blocks else []

    def loop(self, op: Operation, start: Reg, stop: Reg, step: Reg, body: Fragment, first: Sequence[Reg]) -> list[Reg]:
        """An innermost loop that touches memory ends soon enough. Any other must notice Ctrl-C."""
        self.require(step > 0, "the step {} is not positive", step)
        counts_up = None not in (start.known, step.known) and start.known >= 0 and step.known < SAFE_STEP
        names = {inner.name for inner in op.regions[0].walk()}
        polls = not names.isdisjoint(_LOOPS) or not any(name.endswith((".load", ".store")) for name in names)

        def trip(i: Reg, *carried: Reg) -> Yielded:
            if counts_up and i.known is None:
                self.stops[i] = stop
            if polls:
                context.poll_interrupt(self.code, self.ctx)
            return body(i, *carried)

        return self.code.for_(start, stop, step, trip, first)

    def while_(self, op: scf.WhileOp, first: Sequence[Reg]) -> list[Reg]:
        """The `before` region may give other types than it takes, so the loop carries both kinds."""
        code, (before, after) = self.code, (region.block for region in op.regions)

        def trip(_: Reg, *state: Reg) -> list[Reg]:
            context.poll_interrupt(code, self.ctx)
            goes_on, *passed = self.block(before, state := state[: len(first)])
            return [goes_on, *code.if_(goes_on, lambda: self.block(after, passed), lambda: state), *passed]

        unset = [code.null(it.dtype) if it.is_buffer else code.const(0, it.dtype) for it in kinds_of(op.result_types)]
        return code.while_(lambda goes_on, *_: goes_on, trip, [True, *first, *unset])[1 + len(first) :]

    def parallel(self, op: scf.ParallelOp, point: Sequence[Reg], totals: Sequence[Reg]) -> list[Reg]:
        """Its points may run in any order, and here they run in turn."""
        if (dim := len(point)) < len(op.step):
            start, stop, step = self.flat([op.lowerBound[dim], op.upperBound[dim], op.step[dim]])
            return self.loop(op, start, stop, step, lambda i, *totals: self.parallel(op, [*point, i], totals), totals)
        terms, reduction = self.block(op.body.block, point), cast(Operation, op.body.block.last_op)
        return [self.block(region.block, pair)[0] for region, *pair in zip(reduction.regions, totals, terms)]

    def affine(self, op: Operation) -> list[Reg] | None:
        code, operands = self.code, list(op.operands)

        def mapped(name: str) -> list[Reg]:
            """Takes the map's operands from the front."""
            map = cast(AffineMapAttr, op.properties[name]).data
            given = self.flat([operands.pop(0) for _ in range(map.num_dims + map.num_symbols)])
            return [self._evaluate(result, given[: map.num_dims], given[map.num_dims :]) for result in map.results]

        match op.name.removeprefix("affine."):
            case "apply" | "min":
                return [reduce(code.min, mapped("map"))]
            case "max":
                return [reduce(code.max, mapped("map"))]
            case "load" | "store":
                del operands[: 1 if op.results else 2]
                return self.access(op, mapped("map") if "map" in op.properties else self.flat(operands))
            case "for":
                start, stop = reduce(code.max, mapped("lowerBoundMap")), reduce(code.min, mapped("upperBoundMap"))
                step, body = code.reg(cast(IntegerAttr, op.properties["step"]).value.data), op.regions[0].block
                return self.loop(op, start, stop, step, lambda *state: self.block(body, state), self.flat(operands))
        return None

    def _evaluate(self, expression: AffineExpr, dims: Sequence[Reg], symbols: Sequence[Reg]) -> Reg:
        match expression:
            case AffineConstantExpr():
                return self.code.reg(expression.value)
            case AffineDimExpr() | AffineSymExpr():
                return (dims if isinstance(expression, AffineDimExpr) else symbols)[expression.position]
        assert isinstance(expression, AffineBinaryOpExpr)
        a, b = (self._evaluate(side, dims, symbols) for side in (expression.lhs, expression.rhs))
        if function := _AFFINE_FUNCTIONS.get(expression.kind.name):
            return self.code.primitive(function, a, b)
        return -self.code.primitive("floor_div", -a, b)


def _stays(alloca: Operation) -> bool:
    """Whether no memref leaves its block, so that every trip and call can use one place on the stack."""
    end = cast(Operation, cast(Block, alloca.parent).last_op)
    return not any(isinstance(type, MemRefType) for type in end.operand_types)


def _ends_life_plainly(user: Operation, alloc: Operation) -> bool:
    """Whether it is a dealloc or the terminator of the allocation's own block, so that all before it is safe."""
    return user.parent is alloc.parent and (isinstance(user, memref.DeallocOp) or user.next_op is None)
