"""Splits an innermost counted loop into *stretches* of trips, over each of which its indices move in a straight line.

A comparison of such an index with a bound changes its outcome at most twice in a whole loop. So a stretch starts by
computing the indices of its first trip, with their checks, and how many trips may follow until some outcome changes.
Those trips need no checks, no wrapping of negative indices and no `%`, and LLVM can vectorise them.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator

from xdsl.ir import Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.types import I64, layout_of
from ...dialects.graph.control import IfOp, YieldOp, yielded
from ...dialects.graph.loops import INDEX, Loop
from ...dialects.tensor.kernel import KernelOp
from ...passes.autodiff.questions import block_of
from ..code import Code, Reg

LEAST, GREATEST = -(2**63), 2**63 - 1
STEEPEST = 2**31
SHORTEST_PERIOD = 16
"""In trips. Where `i % n` starts again sooner, dividing on each trip is cheaper."""


class Stretch:
    """What one can know of the trips of a stretch from its first one."""

    def __init__(self, loop: Loop, keeping_shape: Container[SSAValue]) -> None:
        self.body = loop.body
        self.slopes: dict[SSAValue, int] = {loop.body.args[0]: 1, **dict(_counters(loop))}
        """How much a scalar of the body changes from one trip to the next."""
        self.ahead: dict[Operation, None] = {}
        """What runs once, for the first trip."""
        self.limiting: list[Operation] = []
        """The comparisons and divisions that end a stretch."""
        is_first_to_fail = True
        for op in loop.body.ops:
            slopes = [slope for x in op.operands if (slope := self._slope(x)) is not None]
            is_known = len(slopes) == len(op.operands)
            if isinstance(op, tsr.DimOp) and op.operands[0] in keeping_shape:
                self.ahead[op], self.slopes[op.results[0]] = None, 0
            elif isinstance(op, tsr.CheckOp) and is_known and is_first_to_fail and not slopes[0]:
                self.ahead[op] = None
            elif is_known and (slope := self._slope_of_result(op, slopes, is_first_to_fail)) is not None:
                self.ahead[op], self.slopes[op.results[0]] = None, slope
            else:
                is_first_to_fail = is_first_to_fail and _cannot_fail(op)

    @property
    def saves_work(self) -> bool:
        return bool(self.limiting) or any(isinstance(op, tsr.CheckOp) for op in self.ahead)

    def moving(self) -> list[tuple[SSAValue, int]]:
        """The values that each trip must bring up to date, and their slopes."""
        return [(x, n) for x, n in self.slopes.items() if n and any(use.operation not in self.ahead for use in x.uses)]

    def _slope(self, value: SSAValue) -> int | None:
        return self.slopes.get(value) if block_of(value) is self.body else 0

    def _slope_of_result(self, op: Operation, slopes: list[int], is_checked: bool) -> int | None:
        """`is_checked` says that all checks so far run ahead, so that a load may too."""
        if not isinstance(op, tsr.Primitive | tsr.ConstantOp) or layout_of(op.results[0].type)[0]:
            return None
        if not any(slopes):
            return 0 if isinstance(op, tsr.Elementwise | tsr.ConstantOp | tsr.DimOp) or is_checked else None
        if op.operands[-1].type != INDEX:
            return None
        match op, slopes:
            case tsr.AddOp(), [a, b]:
                return _moderate(a + b)
            case tsr.SubOp(), [a, b]:
                return _moderate(a - b)
            case tsr.NegOp(), [a]:
                return -a
            case tsr.MulOp(), [a, b] if (factor := _constant(op.operands[1 if a else 0])) is not None:
                return _moderate((a or b) * factor)
            case tsr.SelectOp(), [0, a, b] if a == b:
                return a
            case tsr.LtOp() | tsr.LeOp(), [0, _] | [_, 0]:
                self.limiting.append(op)
                return 0
            case tsr.ModOp() | tsr.FloorDivOp(), [a, 0] if _is_long_period(op.operands[1], a):
                self.limiting.append(op)
                return a if isinstance(op, tsr.ModOp) else 0
        return None

    def further_trips(self, code: Code, first: Callable[[SSAValue], Reg]) -> Iterator[Reg]:
        """Unsigned bounds on how many trips may follow the first, whose values are given."""
        for op in self.limiting:
            (a, b), is_left = op.operands, bool(self._slope(op.operands[0]))
            x, bound, slope = (first(a), first(b), self.slopes[a]) if is_left else (first(b), first(a), self.slopes[b])
            if isinstance(op, tsr.Comparison):
                is_below = first(op.results[0]) if is_left else ~first(op.results[0])
                below, above = (bound - 1, bound) if isinstance(op, tsr.LtOp) == is_left else (bound, bound + 1)
                least, most = code.select(is_below, LEAST, above), code.select(is_below, below, GREATEST)
            else:
                least, most = LEAST, GREATEST
                rest = code.primitive("mod", x, bound)
                yield code.select(bound > 0, _steps(code, rest, slope, 0, bound - 1), 0)
            yield _steps(code, x, slope, least, most)


def _steps(code: Code, x: Reg, slope: int, least: Reg | int, most: Reg | int) -> Reg:
    """How many steps keep `x` between the bounds."""
    return code.binary("quotient_unsigned", most - x if slope > 0 else x - least, abs(slope))


def _counters(loop: Loop) -> Iterator[tuple[SSAValue, int]]:
    """The carried integers that change by a constant, and that constant."""
    for argument, value in zip(loop.carried(loop.body), yielded(loop.body)):
        step = 0
        while value.type == INDEX and isinstance(op := value.owner, tsr.AddOp | tsr.SubOp):
            value, amount = op.operands
            if isinstance(op, tsr.AddOp) and _constant(amount) is None:
                amount, value = op.operands
            if (constant := _constant(amount)) is None:
                break
            step += constant if isinstance(op, tsr.AddOp) else -constant
            if value is argument and _moderate(step):
                yield argument, step


def _constant(value: SSAValue) -> int | None:
    return int(op.array) if isinstance(op := value.owner, tsr.ConstantOp) and op.array.dtype == I64 else None


def _moderate(slope: int) -> int | None:
    return slope if abs(slope) < STEEPEST else None


def _is_long_period(divisor: SSAValue, slope: int) -> bool:
    return (period := _constant(divisor)) is None or period >= SHORTEST_PERIOD * abs(slope)


def _cannot_fail(op: Operation) -> bool:
    if isinstance(op, IfOp):
        return all(_cannot_fail(inner) for region in op.regions for inner in region.block.ops)
    return op.anchor is None if isinstance(op, KernelOp) else isinstance(op, tsr.Primitive | tsr.ConstantOp | YieldOp)
