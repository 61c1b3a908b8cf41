"""Fusion: each stored tensor starts as a kernel of its own, and kernels that walk the same memory are merged."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import islice

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue
from xdsl.passes import ModulePass

from ...dialects import tensor as tsr
from ...dialects.core.access import Access, AnyExtent, AnyShape, Reader, access_of, iterated, reads_in_step
from ...dialects.core.elements import is_floating
from ...dialects.core.operators import Primitive, Routine
from ...dialects.core.types import layout_of
from ...dialects.graph.control import YieldOp
from ...dialects.tensor.affine import Affine
from ...dialects.tensor.kernel import KernelOp
from ..rewriting.dead_code import eliminate
from .groups import FEWEST_ELEMENTS, Group, read_fewer_tensors
from .splices import has_few_boxes
from .storage import MOST_FUSED, is_fusable, needs_memory, rank, stored, volume

MOST_RESULTS, MOST_RESULTS_OF_A_PRODUCT = 16, 8


@dataclass(frozen=True)
class Fuse(ModulePass):
    """Groups primitives into `tsr.kernel`s, each of which makes one pass over memory."""

    name = "fuse"
    column_sums: bool = False
    """Whether a large product's epilogue may also add up its rows."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in op.ops:
            if isinstance(function, func.FuncOp):
                _fuse(function.body.block, _Shapes(function), self.column_sums)
                eliminate(function)


class _Shapes(Reader):
    """Symbolic shapes, good only for telling that two are equal."""

    def __init__(self, function: func.FuncOp) -> None:
        self.known: dict[SSAValue, AnyShape] = {}
        for op in function.walk():
            # The shapes of routines and convolutions take more arithmetic than these symbols have.
            if isinstance(op, Primitive) and op.access is not Access.OPAQUE and not isinstance(op, tsr.Convolving):
                self.known[op.results[0]] = self.result_shape(op.results[0])

    def shape(self, value: SSAValue) -> AnyShape:
        if value not in self.known:
            shape = enumerate(layout_of(value.type)[0])
            self.known[value] = tuple(Affine(0, {hash((value, axis)): 1}) if n is None else n for axis, n in shape)
        return self.known[value]

    def number(self, value: SSAValue) -> AnyExtent:
        op = value.owner
        return self.shape(op.operands[0])[op.axis] if isinstance(op, tsr.DimOp) else Affine(0, {id(value): 1})


def _fuse(block: Block, shapes: _Shapes, column_sums: bool) -> None:
    for op in block.ops:
        if not isinstance(op, KernelOp):
            for region in op.regions:
                _fuse(region.block, shapes, column_sums)
    _drop_dead(block)
    for op in block.ops:
        if isinstance(op, Routine):
            op.note_unused()
    for op in [op for op in block.ops if isinstance(op, tsr.ConstantOp)][::-1]:  # so that none holds a kernel back
        if block.first_op is not None and op is not block.first_op:
            block.insert_op_before(block.detach_op(op), block.first_op)
    merger = _Merger(block, shapes, column_sums)
    read_fewer_tensors(block, merger.kernels, merger.producer, merger.position)
    outputs = _outputs(block, merger.kernels)
    made: dict[SSAValue, SSAValue] = {}
    for kernel in sorted(merger.kernels, key=lambda kernel: merger.position[kernel.place]):
        results = [y for root in kernel.roots if not outputs.isdisjoint(root.results) for y in root.results]
        if results:
            block.insert_op_before(op := _outline(kernel, results, made), kernel.place)
            made.update(zip(results, op.results))
    for old, new in made.items():
        old.replace_all_uses_with(new)
    _drop_dead(block)


def _drop_dead(block: Block) -> None:
    for op in reversed(list(block.ops)):
        if is_fusable(op) and all(result.first_use is None for result in op.results):
            block.erase_op(op)


def _outputs(block: Block, kernels: Sequence[Group]) -> set[SSAValue]:
    """The values that something reads from memory."""
    read = {x for op in block.ops if not is_fusable(op) for inner in op.walk() for x in inner.operands}
    return read.union(*(kernel.inputs for kernel in kernels))


def _outline(kernel: Group, results: Sequence[SSAValue], made: dict[SSAValue, SSAValue]) -> KernelOp:
    body = Block(arg_types=[value.type for value in kernel.inputs])
    inside: dict[SSAValue, SSAValue] = dict(zip(kernel.inputs, body.args))
    for op in kernel.body:
        body.add_op(op.clone_without_regions(inside))
    body.add_op(YieldOp.create(operands=[inside[result] for result in results]))
    return KernelOp.create(
        operands=[made.get(value, value) for value in kernel.inputs],
        result_types=[result.type for result in results],
        regions=[Region(body)],
        location=kernel.roots[0].location,
    )


class _Merger:
    def __init__(self, block: Block, shapes: _Shapes, column_sums: bool) -> None:
        self.block, self.shapes, self.stored, self.column_sums = block, shapes, stored(block), column_sums
        self.position = {op: i for i, op in enumerate(block.ops)}
        self.kernels: list[Group] = []
        self.producer: dict[SSAValue, Group] = {}
        self.readers: dict[Hashable, list[Group]] = {}
        self.last_check = self.last_update = -1
        for op in block.ops:
            if op in self.stored and is_fusable(op):
                self.add(self.kernel_of(op))
            elif not is_fusable(op):
                self.note_uses([x for inner in op.walk() for x in inner.operands], op)
            if isinstance(op, tsr.CheckOp | func.CallOp) or op.regions:
                self.last_check = self.position[op]
            if access_of(op) is Access.UPDATE or isinstance(op, func.CallOp) or op.regions:
                self.last_update = self.position[op]

    def kernel_of(self, root: Primitive) -> Group:
        kernel = Group(root, self.shapes.shape(iterated(root.results[0])), [root], self.stored[root])
        visited: set[tuple[SSAValue, bool]] = set()

        def visit(value: SSAValue, in_step: bool) -> None:
            if (value, in_step) in visited:
                return
            visited.add((value, in_step))
            if not (isinstance(value, OpResult) and (value.op is root or self.is_inlined(value.op))):
                kernel.inputs[value] = in_step and kernel.inputs.get(value, True)
                return
            for i, operand in enumerate(value.op.operands):
                visit(operand, in_step and reads_in_step(value.op, i))
            if in_step and isinstance(value.op, tsr.ViewOp) and _sweeps_all(value.op):
                kernel.sweeps.append((value.op.operands[0], *(row[1:] for row in value.op.index)))
            kernel.body[value.op] = None

        visit(root.results[0], True)
        return kernel

    def is_inlined(self, op: Operation) -> bool:
        if isinstance(op, tsr.ConstantOp):
            return not rank(op.results[0]) and not _is_parameter(op)
        if op.parent is self.block:
            return is_fusable(op) and op not in self.stored
        # A view from an enclosing block costs nothing to repeat, but a part of a tensor should not keep it all alive.
        if not isinstance(op, tsr.ViewOp) or not rank(op.results[0]) or op.reads_part():
            return False
        uses = [use for use in op.results[0].uses if op.index or use.operation.parent is self.block]
        return not any(needs_memory(use.operation, use.index) for use in uses)

    def note_uses(self, values: Sequence[SSAValue], place: Operation) -> None:
        for value in values:
            if kernel := self.producer.get(value):
                kernel.first_use = min(kernel.first_use, self.position[place])

    def add(self, kernel: Group) -> None:
        (root,) = kernel.roots
        walked = [x for x, in_step in kernel.inputs.items() if (in_step or kernel.cuts) and rank(x)]
        producers = [self.producer[x] for x in walked if x in self.producer]
        producers.sort(key=lambda other: -self.position[other.place])
        siblings = [other for x in (*walked, *kernel.sweeps) for other in reversed(self.readers.get(x, [])[-4:])]
        host = next((other for other in producers + siblings if self.merged(other, kernel)), kernel)
        if host is kernel:
            self.kernels.append(kernel)
        self.note_uses(list(host.inputs), host.place)
        self.producer.update(dict.fromkeys(root.results, host))
        for x in (*walked, *kernel.sweeps):
            self.readers.setdefault(x, []).append(host)

    def merged(self, host: Group, guest: Group) -> bool:
        """Merges the guest, which is the latest kernel, into the host if it can be done."""
        (root,) = guest.roots
        if not _can_share_loops(host, guest, self.column_sums):
            return False
        inner = [x for x in guest.inputs if self.producer.get(x) is host]
        if not all(guest.inputs[x] and iterated(x) is x for x in inner):
            return False
        here = self.position[host.place]
        ready = all(self.defined_at(x) < here for x in guest.inputs if x not in inner)
        unguarded = self.last_check < here or _needs_no_check(guest)
        if not (ready and unguarded and root.access is not Access.UPDATE):
            if host.first_use <= self.position[root] or self.last_update >= here:
                return False
            host.place = root
        host.roots.append(root)
        host.cuts |= guest.cuts
        host.body.update(guest.body)
        for x, in_step in guest.inputs.items():
            if x not in inner:
                host.inputs[x] = in_step and host.inputs.get(x, True)
        return True

    def defined_at(self, value: SSAValue) -> int:
        op = self.producer[value].place if value in self.producer else value.owner
        return self.position.get(op, -1)  # pyright: ignore[reportArgumentType, reportCallIssue]


def _sweeps_all(view: tsr.ViewOp) -> bool:
    """Whether it moves along every axis, as one part of interleaved complex numbers does, and no broadcast."""
    moving = {dim for dims in view.moving_dims for dim in dims}
    return bool(moving) and all(dim in moving or n == 1 for dim, n in enumerate(view.shape))


def _is_parameter(constant: tsr.ConstantOp) -> bool:
    """A float from which no instruction gains is passed in, so that kernels that differ only in it are one."""
    plain = is_floating(constant.array.dtype) and not constant.array.ndim and constant.array not in (0, 1)
    users = (use.operation for use in islice(constant.results[0].uses, 16))
    return plain and not any(isinstance(op, Primitive) and op.gains_from_constants for op in users)


def _needs_no_check(kernel: Group) -> bool:
    """Whether it stays inside its operands whatever the checks before it find."""
    static = all(None not in layout_of(op.results[0].type)[0] for op in kernel.body)
    shapes = all(None not in layout_of(x.type)[0] for x in kernel.inputs)
    indexed = any(access_of(op) in (Access.MOVE, Access.GATHER) and op.operands[1:] for op in kernel.body)
    return static and shapes and not indexed


def _can_share_loops(host: Group, guest: Group, column_sums: bool) -> bool:
    (root,) = guest.roots
    most = MOST_RESULTS_OF_A_PRODUCT if host.roots[0].access is Access.PRODUCT else MOST_RESULTS
    if host.domain != guest.domain or len(host.roots) == most or len(host.body) + len(guest.body) > MOST_FUSED:
        return False
    if root.access in (Access.PRODUCT, Access.OPAQUE) or root.collides:
        return False
    if any(op.access in (Access.UPDATE, Access.OPAQUE) for op in host.roots):
        return False
    if root.access is Access.UPDATE and root.operands[0] in host.inputs:
        return False
    kinds, cuts = {op.access for op in (*host.roots, root)}, host.cuts | guest.cuts
    if cuts and (kinds & {Access.PRODUCT, Access.REDUCE} or not has_few_boxes(cuts)):
        return False
    if kinds >= {Access.PRODUCT, Access.STACK}:
        return False
    if host.roots[0].access is Access.PRODUCT:
        return root.access is not Access.REDUCE or (column_sums and _is_column_sum(root, host.roots[0]))
    axes = {op.axes for op in (*host.roots, root) if isinstance(op, tsr.Reduction) and op.access is Access.REDUCE}
    return len(axes) <= 1


def _is_column_sum(total: Primitive, product: Primitive) -> bool:
    """Over all the rows of a matrix product or a convolution whose result is too large to stay in the cache."""
    shape, dtype = layout_of(total.operands[0].type)
    if not (isinstance(total, tsr.SumOp) and isinstance(product, tsr.ContractOp) and is_floating(dtype)):
        return False
    *factors, out = product.terms
    has_no_batch = [set(term) & set(out) for term in factors if out[-1] in term] == [{out[-1]}]
    is_large = None not in shape and volume(total.operands[0]) >= FEWEST_ELEMENTS and (shape[-1] or 0) >= 8
    return has_no_batch and is_large and total.kept(len(shape)) == [len(shape) - 1]
