"""Tiling: new loops around a band of nested ones walk its tiles, and the band itself walks one tile."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from xdsl.dialects import arith, func, memref, scf
from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...dialects.core.errors import BadValue, named
from ..memrefs.aliases import VIEWS, passing_uses
from .editing import insert, known, loops_in, multiple, name_of

_ARITHMETIC = ("arith.", "math.", "memref.dim", "memref.get_global", "scf.yield", *VIEWS)


def tile_loops(module: ModuleOp, sizes: Sequence[int], names: Sequence[str]) -> None:
    """Skips a band whose points must keep their order. It is an error to name only such bands."""
    loops = loops_in(module, names, "tile-loops")
    if names:
        bands = [_band(loop, len(names)) for loop in loops]
        if not (bands := [band for band in bands if list(map(name_of, band)) == list(names)]):
            raise BadValue(f"no loops %{', %'.join(names)} lie directly inside each other, in this order", "tile-loops")
    else:
        inner = {inside for loop in loops for inside in _band(loop, 2)[1:]}
        bands = [_band(loop, len(sizes)) for loop in loops if loop not in inner]
    obstacles = [_obstacle(band) for band in bands]
    if names and all(obstacles):
        raise BadValue(f"cannot tile these loops, since {obstacles[0]}").at(named(bands[0][0].location, "tile-loops"))
    for band, obstacle in zip(bands, obstacles):
        if not obstacle:
            _tile(band, sizes)


def _band(loop: scf.ForOp, depth: int) -> list[scf.ForOp]:
    """The loop and those inside it, as long as each holds only the next and arithmetic."""
    others = [op for op in loop.body.block.ops if not op.name.startswith(_ARITHMETIC)]
    if depth > 1 and len(others) == 1 and isinstance(others[0], scf.ForOp):
        return [loop, *_band(others[0], depth - 1)]
    return [loop]


def _obstacle(band: Sequence[scf.ForOp]) -> str | None:
    """Why the points of the band may not run in another order. Those of a single loop keep theirs."""
    if len(band) == 1:
        return None
    if any(loop.iter_args for loop in band):
        return "they carry values from trip to trip"
    if any(band[0].is_ancestor(bound.owner) for loop in band for bound in loop.operands):
        return "the bounds of one are computed inside another"
    accesses: dict[object, list[memref.LoadOp | memref.StoreOp]] = defaultdict(list)
    for op in band[-1].body.walk():
        if isinstance(op, memref.LoadOp | memref.StoreOp):
            accesses[_memory(op.memref)].append(op)
        elif not op.name.startswith((*_ARITHMETIC, "scf.", "cf.assert")):
            return f"they hold a {op.name}"
    counters = [loop.body.block.args[0] for loop in band]
    for memory, ops in accesses.items():
        if not any(isinstance(op, memref.StoreOp) for op in ops):
            continue
        if len(accesses) > 1 and None in accesses and not _is_private(memory, band[0]):
            return "a memref that they use may be any other"
        places = {(op.memref, *op.indices) for op in ops}
        # If the place fixes all counters but one, the points that share it keep their order.
        separate = sum(counter not in next(iter(places)) for counter in counters) <= 1
        if memory is None or len(places) > 1 or not (separate or _only_adds(ops)):
            return "one point may write what another reads or writes"
    return None


def _memory(value: SSAValue) -> object:
    """Equal for memrefs that may overlap, or None if it is not known. Arguments are taken to be separate."""
    while isinstance(value, OpResult) and value.op.name in VIEWS and isinstance(value.type, MemRefType):
        value = value.op.operands[0]
    if isinstance(value.owner, memref.GetGlobalOp):
        return value.owner.name_
    is_argument = isinstance(value.owner, Block) and isinstance(value.owner.parent_op(), func.FuncOp)
    return value if is_argument or isinstance(value.owner, memref.AllocOp | memref.AllocaOp) else None


def _is_private(memory: object, loop: Operation) -> bool:
    """Whether it was allocated just before the loop, and only its views can stand for it so far."""
    if not isinstance(memory, OpResult) or (block := memory.op.parent) is None or block is not loop.parent:
        return False
    users = (block.find_ancestor_op_in_block(use.operation) for use in passing_uses(memory))
    return all(user is not None and loop.is_before_in_block(user) for user in users)


def _only_adds(ops: Sequence[Operation]) -> bool:
    """Whether these are a load and a store of that value plus others. Another order changes only the rounding."""
    match ops:
        case [memref.LoadOp() as load, memref.StoreOp() as store]:
            return _sum_reaches(load.res, store)
    return False


def _sum_reaches(total: SSAValue, end: Operation | None) -> bool:
    """Whether nothing but additions, and loops of them, see the value on its way to `end`."""
    if not total.has_one_use():
        return False
    (use,) = total.uses
    op = use.operation
    if isinstance(op, scf.ForOp) and len(op.results) == 1:
        return _sum_reaches(op.body.block.args[1], op.body.block.last_op) and _sum_reaches(op.results[0], end)
    if isinstance(op, arith.AddfOp | arith.AddiOp):
        return _sum_reaches(op.result, end)
    return op is end and use.index == 0


def _tile(band: Sequence[scf.ForOp], sizes: Sequence[int]) -> None:
    first = band[0]
    strides = [multiple(loop.step, size, first) for loop, size in zip(band, sizes)]
    for loop, stride in zip(band, strides):
        block = Block(arg_types=loop.body.block.arg_types)
        tiles = insert(scf.ForOp(loop.lb, loop.ub, stride, loop.iter_args, block), first)
        for old, new in zip(loop.results, tiles.results):
            old.replace_all_uses_with(new)
        first.detach()
        block.add_ops([first, scf.YieldOp(*loop.results)])
        corner, *carried = block.args
        corner.name_hint = f"{name_of(loop) or 'i'}_tile"
        end = insert(arith.AddiOp(corner, stride), first)
        start, stop, step = known(loop.lb), known(loop.ub), known(stride)
        if start is None or stop is None or not step or (stop - start) % step:
            end = insert(arith.MinSIOp(end, loop.ub), first)
        loop.operands = [corner, end.results[0], loop.step, *carried]
