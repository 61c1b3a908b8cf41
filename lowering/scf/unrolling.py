"""Unrolling: one loop makes several trips at a time, and the original makes those that remain."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import Rewriter

from .editing import constant, insert, known, loops_in, multiple, name_of


def unroll_loops(module: ModuleOp, factor: int, names: Sequence[str]) -> None:
    loops = loops_in(module, names, "unroll-loops")
    for loop in [loop for loop in loops if (name_of(loop) in names if names else _is_innermost(loop))]:
        _unroll(loop, factor)


def _is_innermost(loop: scf.ForOp) -> bool:
    return not any(isinstance(op, scf.ForOp | scf.WhileOp | scf.ParallelOp) for op in loop.body.walk())


def _unroll(loop: scf.ForOp, factor: int) -> None:
    start, stop, step = map(known, loop.operands[:3])
    trips = None if start is None or stop is None or not step else range(start, stop, step)
    if trips is not None and len(trips) <= factor:
        carried = list(loop.iter_args)
        for i in trips:
            carried = _copy_trip(loop, [constant(i, loop.lb, loop), *carried], loop)
        Rewriter.replace_op(loop, [], carried)
        return
    stride = multiple(loop.step, factor, loop)
    if trips is None:
        stop_or_start = insert(arith.MaxSIOp(loop.ub, loop.lb), loop)
        spare = insert(arith.RemSIOp(insert(arith.SubiOp(stop_or_start, loop.lb), loop), stride), loop)
        middle = insert(arith.SubiOp(stop_or_start, spare), loop).results[0]
    else:
        middle = constant(trips.start + (len(trips) - len(trips) % factor) * trips.step, loop.lb, loop)
    block = Block([end := scf.YieldOp()], arg_types=loop.body.block.arg_types)
    unrolled = insert(scf.ForOp(loop.lb, middle, stride, loop.iter_args, block), loop)
    for new, old in zip(block.args, loop.body.block.args):
        new.name_hint = old.name_hint
    i, *carried = block.args
    for copy in range(factor):
        i = insert(arith.AddiOp(i, loop.step), end).results[0] if copy else i
        carried = _copy_trip(loop, [i, *carried], end)
    end.operands = carried
    if trips is not None and len(trips) % factor == 0:
        Rewriter.replace_op(loop, [], unrolled.results)
    else:
        loop.operands = [middle, loop.ub, loop.step, *unrolled.results]


def _copy_trip(loop: scf.ForOp, arguments: Sequence[SSAValue], before: Operation) -> list[SSAValue]:
    values: dict[SSAValue, SSAValue] = dict(zip(loop.body.block.args, arguments))
    *body, end = loop.body.block.ops
    assert before.parent is not None
    before.parent.insert_ops_before([op.clone(values) for op in body], before)
    return [values.get(x, x) for x in end.operands]
