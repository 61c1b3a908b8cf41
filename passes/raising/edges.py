"""The first and last trips of a loop that differ from the rest, as where `u[i - 1]` or `u[(i + 1) % n]` wraps around.

Without them, such an index is linear in the counter and a test such as `i == 0` is decided.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.graph.control import yielded
from ...dialects.graph.loops import INDEX, ForOp

LARGEST_EDGE = 1 / 8
"""Of all trips."""


class _Line(NamedTuple):
    """`slope * counter + offset`, where inner loops move the offset between these bounds."""

    slope: int
    low: int
    high: int

    def plus(self, other: _Line, times: int = 1) -> _Line:
        low, high = sorted((times * other.low, times * other.high))
        return _Line(self.slope + times * other.slope, self.low + low, self.high + high)


_ZERO, _ONE = _Line(0, 0, 0), _Line(0, 1, 1)


def edges(loop: ForOp) -> tuple[int, int]:
    """How many trips to set apart at the start and at the end."""
    lines = _lines(loop)
    first, trips, head, tail = lines.get(loop.deciding[0]), loop.trips, 0, 0
    if first is None or trips is None:
        return 0, 0
    # A carry that each trip sets to one constant tells the first trip from the others.
    pairs = zip(loop.carried(loop.body), yielded(loop.body))
    if trips * LARGEST_EDGE >= 1 and any(x.first_use and isinstance(y.owner, tsr.ConstantOp) for x, y in pairs):
        head = 1
    for gap in (gap for op in loop.body.walk() for gap in _gaps(op, lines) if gap.slope):
        gap = gap if gap.slope > 0 else _ZERO.plus(gap.plus(_ONE), -1)
        # The gap is surely negative before the earliest of these trips, and surely not from the latest on.
        earliest, latest = (-(offset // gap.slope) - first.low for offset in (gap.high, gap.low))
        if 0 < latest <= LARGEST_EDGE * trips:
            head = max(head, latest)
        elif 0 < trips - earliest <= LARGEST_EDGE * trips:
            tail = max(tail, trips - earliest)
    return head, tail


def _lines(loop: ForOp) -> dict[SSAValue, _Line]:
    lines: dict[SSAValue, _Line] = {loop.body.args[0]: _Line(1, 0, 0)}
    for op in loop.walk():
        constants = (x.owner for x in op.operands if x.type == INDEX and isinstance(x.owner, tsr.ConstantOp))
        lines.update({c.results[0]: _Line(0, int(c.array), int(c.array)) for c in constants})
        if len(op.operands) < 2 or (a := lines.get(op.operands[0])) is None or (b := lines.get(op.operands[1])) is None:
            continue
        if isinstance(op, tsr.AddOp | tsr.SubOp):
            lines[op.results[0]] = a.plus(b, 1 if isinstance(op, tsr.AddOp) else -1)
        elif isinstance(op, tsr.MulOp) and (factors := [(x, y) for x, y in ((a, b), (b, a)) if _is_constant(y)]):
            lines[op.results[0]] = _ZERO.plus(factors[0][0], factors[0][1].low)
        elif isinstance(op, ForOp) and op is not loop and not (a.slope or b.slope):
            lines[op.body.args[0]] = _Line(0, a.low, b.high - 1)
    return lines


def _is_constant(line: _Line) -> bool:
    return not line.slope and line.low == line.high


def _gaps(op: Operation, lines: dict[SSAValue, _Line]) -> Iterator[_Line]:
    """The lines at whose change of sign the operation changes its course."""
    if not isinstance(op, tsr.Binary) or not all(x in lines for x in op.operands):
        return
    a, b = (lines[x] for x in op.operands)
    if isinstance(op, tsr.LtOp | tsr.EqOp | tsr.NeOp | tsr.MinimumOp | tsr.MaximumOp | tsr.ModOp):
        yield a.plus(b, -1)
    if isinstance(op, tsr.LeOp | tsr.EqOp | tsr.NeOp):
        yield b.plus(a, -1)
    if isinstance(op, tsr.ModOp):
        yield a
