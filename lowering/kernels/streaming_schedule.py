"""The decisions that make the schedule of a map, an update or a reduction.

A `Split` cuts the kernel's points into pieces, which tasks share. A `Sweep` says how the loops over one piece run.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ...dialects.core.access import COSTLY, SIMPLE, Apply, Expression
from ...dialects.core.elements import is_floating
from ...dialects.core.types import BOOL, F32, F64, estimate
from ...dialects.tensor.affine import is_
from ..code import Code
from ..elementary import POLYNOMIALS
from .choices import Choices
from .nest import Nest, Number, Read, Uniform, ceil_div, is_static, product, static
from .tasks import Grid, task_count
from .vectors import LANES, VectorSpan, lane_count

BLOCK = 1024
"""Elements of a long row that go to one task together."""
UNROLL = 4
MOST_ELEMENTS_IN_A_TRIP = 64
MOST_TOTALS_IN_REGISTERS = 12
MOST_PARTIAL_RESULTS = 1 << 16
MOST_PARTS_OF_A_ROW = 128
POINTS_PER_PARTIAL_RESULT = 1 << 14


@dataclass(frozen=True)
class Split:
    tile: dict[int, int]
    """The extents of a piece, along the dimensions that are cut."""
    tasks: Number
    partials: Number = 0
    """If not 0, the pieces are instead so many slabs of the first reduced dimension, each with a result of its own."""


@dataclass(frozen=True)
class Sweep:
    outer: list[int]
    """The loops around the vectors, outermost first."""
    lanes: VectorSpan
    transposes: bool = False
    """Whether the last of those goes with the vectors in square blocks, which are transposed in registers."""
    totals_in_registers: bool = False


def split_of(code: Code, nest: Nest, choices: Choices) -> Split:
    free = [dim for dim in nest.dims if dim not in nest.reduced | nest.ordered and not _is_empty(nest)]
    given = choices.tile([nest.names[dim] for dim in free], "the loops whose points are independent")
    choices.note("tile", given or {})
    if nest.reduced and not is_(partials := _partials(code, nest, choices), 0):
        choices.require(not given, "tile", "a reduction with partial results is cut into those alone")
        return Split({}, choices.number("tasks", task_count(code, _cycles(nest), partials)), partials)
    tile = {nest.names.index(name): size for name, size in given.items()} if given else _tile(code, nest, free)
    pieces = grid_of(nest, tile).size
    tasks = choices.number("tasks", task_count(code, _cycles(nest), pieces))
    if not given and is_(tasks, 1):
        tile = {}
    elif not given and isinstance(tasks, int) and isinstance(pieces, int) and pieces < tasks:
        way_out = "; set partials to share a reduction" * bool(nest.reduced)
        choices.require(free, "tasks", f"no loop has independent points{way_out}")
        longest = max(free, key=lambda dim: estimate(nest.extents[dim]))
        tile = {longest: max(1, estimate(nest.extents[longest]) // tasks)}
    choices.note("tile", {nest.names[dim]: size for dim, size in tile.items()})
    return Split(tile, tasks)


def grid_of(nest: Nest, tile: dict[int, int]) -> Grid:
    return Grid([ceil_div(nest.extents[dim], size) for dim, size in tile.items()])


def _is_empty(nest: Nest) -> bool:
    return any(is_(n, 0) for n in nest.extents)


def _cycles(nest: Nest) -> Number:
    cost = sum(int(part.cost) if isinstance(part, Apply) else 4 for part in nest.expressions()) + 4 * len(nest.outputs)
    return product(nest.extents) * cost // 16


def _tile(code: Code, nest: Nest, free: Sequence[int]) -> dict[int, int]:
    """Cuts the leading dimensions that are free to run in any order, until there are enough pieces."""
    last, along = nest.dims[-1], _vector_dim(nest)
    across, enough = _transposed_dim(nest, along, nest.dims), 64 * code.unit.target.threads
    sizes: dict[int, int] = {}
    for dim in free:
        pieces = estimate(*(ceil_div(nest.extents[d], size) for d, size in sizes.items()))
        if pieces >= enough or (dim == last and (pieces >= enough // 8 or nest.ordered)):
            break
        if dim in (across, along):
            sizes[dim] = 64 if nest.reduced or across is not None else BLOCK
        else:
            sizes[dim] = max(1, BLOCK // 4 // max(1, estimate(*nest.extents[dim + 1 :])))
    return sizes


def _partials(code: Code, nest: Nest, choices: Choices) -> Number:
    kept = [n for dim, n in enumerate(nest.extents) if dim not in nest.reduced]
    room, default = most_partials(nest), 0
    if _needs_partial_results(nest, kept):
        points = max(POINTS_PER_PARTIAL_RESULT, 64 * estimate(*kept))
        default = code.min(code.min(ceil_div(product(nest.extents), points), slabs_of(nest)[1]), room)
    partials = choices.number("partials", default, least=0, most=room)
    is_possible = is_static(*kept) and not nest.ordered
    choices.require(
        is_(partials, 0) or partials is default or is_possible, "partials", "the result has a dynamic shape"
    )
    return partials


def _needs_partial_results(nest: Nest, kept: Sequence[Number]) -> bool:
    """Whether the reduction itself must be split: to feed the threads, or to keep a long sum accurate."""
    summed = [nest.extents[dim] for dim in nest.reduced]
    if not is_static(*kept) or 2 * estimate(*kept) > MOST_PARTIAL_RESULTS:
        return False
    if not is_static(*summed):
        return 0 in nest.reduced or estimate(*kept) <= 64
    return estimate(*(nest.extents if 0 in nest.reduced else summed)) >= 2 * POINTS_PER_PARTIAL_RESULT


def partial_size(nest: Nest) -> int:
    """The elements of one partial result, and enough more that tasks share no cache line."""
    size = estimate(*(n for dim, n in enumerate(nest.extents) if dim not in nest.reduced))
    return size + -size % 16


def most_partials(nest: Nest) -> int:
    most = MOST_PARTIAL_RESULTS // max(16, partial_size(nest))
    # Every call touches the stack that is set aside for them. A sum along one row stays accurate by other means.
    is_one_row = nest.reduced == {nest.dims[-1]} and not is_static(*nest.extents)
    return min(most, MOST_PARTS_OF_A_ROW) if is_one_row else most


def slabs_of(nest: Nest) -> tuple[int, Number]:
    """The thinnest slab of the first reduced dimension that a partial result covers, and how many there are."""
    split = min(nest.reduced)
    thickness = BLOCK if split == nest.dims[-1] else 1
    return thickness, ceil_div(nest.extents[split], thickness)


def sweep_of(code: Code, nest: Nest, loops: Sequence[str], choices: Choices) -> Sweep:
    """`nest` is one piece of a kernel that has these `loops`. Some of them may have only one point here."""
    given = _given_order(nest, loops, choices)
    along = given[-1] if given else _vector_dim(nest)
    outer, lanes = [dim for dim in given or nest.dims if dim != along], _lanes(code, nest, along, choices)
    transposes = in_registers = False
    if nest.reduced:
        reduced_last = sorted(outer, key=nest.reduced.__contains__)
        in_registers = _has_totals_in_registers(code, nest, lanes) and (not given or outer == reduced_last)
        reason = "with vectors along a reduced loop, the reduced loops must come last; or set lanes = 1"
        choices.require(in_registers or along not in nest.reduced or not lanes.count, "order", reason)
        outer = reduced_last if in_registers else outer
    elif len(loops) > 1 and not nest.ordered:
        across = _transposed_dim(nest, along, outer[-1:] if given else outer) if lanes.count >= 4 else None
        if transposes := choices.flag("transpose", across is not None):
            reason = "it takes 4 lanes or more, and an operand that is contiguous along the second last loop"
            choices.require(across is not None, "transpose", reason)
            outer.sort(key=lambda dim: dim == across)
    order = [nest.names[dim] for dim in (*outer, along)]
    choices.note("order", (*(loop for loop in loops if loop not in order), *order))
    is_plain = bool(lanes.count) and not (transposes or in_registers)
    unroll = choices.one_of("unroll", UNROLL if is_plain and _is_mostly_loop(code, nest, lanes) else 1, (1, 2, 4, 8))
    choices.require(is_plain or unroll == 1, "unroll", "scalars, transposed blocks and totals in registers take 1")
    reason = f"a trip takes at most {MOST_ELEMENTS_IN_A_TRIP} elements, lanes times unroll"
    choices.require(lanes.count * unroll <= MOST_ELEMENTS_IN_A_TRIP, "unroll", reason)
    return Sweep(outer, replace(lanes, count=unroll * lanes.count), transposes, in_registers)


def _given_order(nest: Nest, loops: Sequence[str], choices: Choices) -> list[int] | None:
    if (names := choices.order(loops)) is None:
        return None
    choices.require(names[-1] in nest.names, "order", f"the tile leaves the last loop, {names[-1]}, only one point")
    order = [nest.names.index(name) for name in names if name in nest.names]
    fixed = ", ".join(nest.names[dim] for dim in sorted(nest.ordered))
    is_kept = [dim for dim in order if dim in nest.ordered] == sorted(nest.ordered)
    choices.require(is_kept, "order", f"points along {fixed} may write one element, so those must stay in this order")
    return order


def _vector_dim(nest: Nest) -> int:
    """The last dimension, unless it is so short that strided accesses along a longer one cost less."""

    def cost(dim: int) -> float:
        count = min(8, estimate(nest.extents[dim]))
        accesses = sum(1 if is_(c.strides[dim], 0) or is_(c.strides[dim], 1) else 1.5 * count for c in nest.cursors)
        return (accesses + work) / max(1, count)

    last = nest.dims[-1]
    if nest.reduced or nest.ordered:
        return last
    if estimate(nest.extents[last]) >= 6:
        written = nest.cursors[nest.outputs[0].place.cursor]
        return next((dim for dim in reversed(nest.dims) if is_(written.strides[dim], 1)), last)
    work = sum(part.cost for part in nest.expressions() if isinstance(part, Apply)) + 2
    return min(reversed(nest.dims), key=cost)


def _lanes(code: Code, nest: Nest, dim: int, choices: Choices) -> VectorSpan:
    places = [(o.place.jumps, nest.cursors[o.place.cursor].strides[dim]) for o in nest.outputs]
    may_meet = dim in nest.ordered and any(jumps or not isinstance(step, int) or step == 0 for jumps, step in places)
    itemsize = F32.itemsize if _is_only_summed_wide(nest, dim) else max(x.dtype.itemsize for x in _main_work(nest))
    default = 1 if may_meet else lane_count(code.unit.target.vector_bytes, itemsize, nest.extents[dim])
    if not may_meet and estimate(nest.extents[dim]) >= 4 * LANES[-1]:
        default = max(default, min(default * _registers_side_by_side(nest), LANES[-1]))
    count = choices.one_of("lanes", default, (1, *LANES))
    choices.require(count == 1 or not may_meet, "lanes", f"two points along {nest.names[dim]} may write one element")
    return VectorSpan(dim, 0 if count == 1 else count)


def _chains(nest: Nest) -> list[Apply]:
    return [x for x in nest.expressions() if isinstance(x, Apply) and x.cost >= COSTLY and x.dtype in (F32, F64)]


def _main_work(nest: Nest) -> Iterable[Expression]:
    """What should fill its registers. Beside a costly function, that is not the indices that a mask compares."""
    return (x for x in nest.expressions() if is_floating(x.dtype)) if _chains(nest) else nest.expressions()


def _is_only_summed_wide(nest: Nest, dim: int) -> bool:
    """Whether columns of f32 are summed in f64, as moments are. Then the f32 work should still fill its registers."""
    wide = [x for x in nest.expressions() if x.dtype.itemsize > F32.itemsize]
    is_light = 0 < len(wide) <= 4 and all(isinstance(x, Apply) and x.dtype == F64 and _is_cheap(x) for x in wide)
    return is_light and bool(nest.reduced) and dim not in nest.reduced


def _registers_side_by_side(nest: Nest) -> int:
    """The polynomial of a function is one long chain. Unless there is other work, several should overlap."""
    chains = [x for x in _chains(nest) if x.dtype == F64] or _chains(nest)
    if len(chains) != 1 or len(list(nest.expressions())) > 24:
        return 1
    if chains[0].dtype == F32:  # whose chains are shorter, so that only a large kernel repays the longer code
        return 2 if chains[0].function in POLYNOMIALS and estimate(*nest.extents) >= 1 << 16 else 1
    if chains[0].function == "pow":
        return 1 if isinstance(chains[0].arguments[1], Uniform) else 4
    return 2 if chains[0].function in POLYNOMIALS else 1


def _has_totals_in_registers(code: Code, nest: Nest, lanes: VectorSpan) -> bool:
    extent, count = nest.extents[lanes.dim], sum(output.identity is not None for output in nest.outputs)
    if not lanes.count or lanes.dim in nest.reduced:
        return bool(lanes.count)
    size = sum(output.place.dtype.itemsize for output in nest.outputs if output.identity is not None)
    registers = max(count, lanes.count * size // code.target.vector_bytes)
    if isinstance(extent, int) and ceil_div(extent, lanes.count) * registers <= MOST_TOTALS_IN_REGISTERS:
        return True
    # More go a strip at a time, which pays for light work on rows that are in the cache.
    return count == len(nest.outputs) == 1 and len(list(nest.expressions())) <= 4 and _is_near(code, nest)


def _is_near(code: Code, nest: Nest) -> bool:
    return is_static(*nest.extents) and estimate(*nest.extents) <= code.target.l2 // 16


def _is_mostly_loop(code: Code, nest: Nest, lanes: VectorSpan) -> bool:
    """Whether a trip is so light, and its data so near, that counting and branching would set the pace."""
    parts, extent = list(nest.expressions()), nest.extents[lanes.dim]
    light = len(parts) <= 8 and all(_is_cheap(part) and part.dtype != BOOL for part in parts)
    contiguous = all(is_(lanes.stride(c), 0) or is_(lanes.stride(c), 1) for c in nest.cursors)
    return light and contiguous and _is_near(code, nest) and static(extent) >= 2 * UNROLL * lanes.count


def _is_cheap(part: Expression) -> bool:
    return part.cost <= SIMPLE if isinstance(part, Apply) else not part.parts


def transposed_reads(nest: Nest, along: int, across: int) -> list[int]:
    found = []
    for read in nest.expressions():
        if isinstance(read, Read) and not read.jumps and read.dtype != BOOL:
            source = nest.cursors[read.cursor]
            strided = not is_(source.strides[along], 0) and not is_(source.strides[along], 1)
            if source.data is not None and strided and is_(source.strides[across], 1):
                found.append(read.cursor)
    return found


def _transposed_dim(nest: Nest, along: int, among: Sequence[int]) -> int | None:
    """A dimension along which an input is contiguous, though the output is not."""
    if nest.reduced or nest.ordered or estimate(nest.extents[along]) < 4:
        return None
    wide = (dim for dim in among if dim != along and estimate(nest.extents[dim]) >= 4)
    return next((dim for dim in wide if transposed_reads(nest, along, dim)), None)
