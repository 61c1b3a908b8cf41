"""Gives each tensor operation its memory: fresh, taken over from an operand, or the caller's own."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.access import Access, Reader, access_of, iterated, reads_in_step
from ...dialects.core.types import I64, layout_of
from ...dialects.tensor.affine import affine, plus, times
from ...dialects.tensor.kernel import KernelOp
from ..code import Code, Reg
from ..kernels.choices import Choices
from ..kernels.describe import Description, dtype_of
from ..kernels.launch import launch
from ..kernels.nest import Number, Strided, static
from ..native import heap
from .frames import Destination, Placement
from .ownership import Donor, Held, Owner, Storage, byte_count, dense, is_scalar

SMALLEST_TO_MOVE = 64 << 10


class Buffers(Owner, Reader):
    def __init__(self, code: Code, ctx: Reg, placement: Placement) -> None:
        super().__init__(code, ctx, placement.chains.tapes)
        self.placement = placement
        self.frame_base: Reg | None = None
        self.destinations: dict[Destination, Reg] = {}
        """The caller's array for each static result, and the current row of each stack."""
        self.aliases: dict[int, int] = {}
        """For a result, the donated argument whose memory it takes."""
        self.overwritten: set[int] = set()
        """The donated arguments that are written, be it only with something that is needed on the way."""
        self._begun: set[int] = set()
        self.hot = False

    def shape(self, value: SSAValue) -> tuple[Number, ...]:
        held = self.values[value]
        return held.tensor.shape if isinstance(held, Held) else ()

    def number(self, value: SSAValue) -> Number:
        reg = self.code.cast(self.register(value), I64)
        return reg if reg.known is None else reg.known

    def fresh(self, value: SSAValue, shape: Sequence[Number]) -> Held:
        dtype = dtype_of(value)
        self._move_into_a_donor(value)
        if (destination := self.destination(value)) is not None:
            return Held(Storage(), dense(self.code.view(destination, 0, dtype), shape))
        if heap.is_small(value.type):
            return self.on_stack(value.type)
        if value in self.tapes.stacks:
            return self.on_tape(shape, dtype)
        if self.frame_base is None or not self.placement.fits_frame(value):
            return self.allocate(shape, dtype)
        offset, settle = self.code.later()
        taken = self.frame.take(static(byte_count(self.code, shape, dtype)), settle)
        return Held(Storage(range=taken), dense(self.code.view(self.frame_base, offset, dtype), shape))

    def _move_into_a_donor(self, value: SSAValue) -> None:
        """A large result that is yet to be written takes over a donated argument that has been used up."""
        number = self.placement.destinations.get(value)
        if not isinstance(number, int) or number in self._begun or number in self.aliases:
            return
        self._begun.add(number)
        type = self.placement.results[number].type
        if not self.depth and (heap.static_bytes(type) or 0) >= SMALLEST_TO_MOVE:
            for storage in reversed(self.vacated):
                if (donor := storage.donor) and donor.type == type and donor.number not in self.aliases.values():
                    return self._take_over(donor, number)

    def _take_over(self, donor: Donor, result: int) -> None:
        self.aliases[result], self.destinations[result] = donor.number, donor.data
        self.overwritten.add(donor.number)

    def destination(self, value: SSAValue) -> Reg | None:
        return None if is_scalar(value.type) else self.destinations.get(self.placement.destinations.get(value, -1))

    # Operations outside kernels

    def constant(self, op: tsr.ConstantOp) -> None:
        code, array = self.code, op.array
        if array.ndim:
            data = code.global_(code.unit.constant_data(array), array.dtype)
            self.values[op.results[0]] = Held(Storage(), dense(data, array.shape))
        else:
            self.values[op.results[0]] = code.const(array.item(), array.dtype)

    def scalar(self, op: tsr.Primitive) -> Reg:
        code, x = self.code, op.operands[0]
        match op:
            case tsr.DimOp():
                return code.reg(self.shape(x)[op.axis])
            case tsr.Elementwise():
                return code.element_function(op.short_name(), dtype_of(op.result), *map(self.register, op.operands))
            case _ if is_scalar(x.type):
                return self.register(x)
        memory, offset = self.held(x).tensor, 0
        if isinstance(op, tsr.ViewOp):
            for position, stride in zip(op.decode(self.inputs(op)[1:])[0], memory.strides):
                offset = plus(offset, times(position.start, stride))
        return code.load(memory.data, offset)

    def same_memory(self, op: Operation) -> None:
        (result,), held = op.results, self.held(op.operands[0])
        shape = self.result_shape(result)
        if not isinstance(op, tsr.ReshapeOp) and not held.whole:
            self.alias(result, Held(held.storage, Strided(held.tensor.data, shape, held.tensor.strides), whole=False))
        elif held.whole:
            self.alias(result, Held(held.storage, dense(held.tensor.data, shape)))
        else:
            copy = self.boxed(held)
            self.own(result, Held(copy.storage, dense(copy.tensor.data, shape)))

    # Kernels

    def kernel(self, op: KernelOp, choices: Choices) -> None:
        operands = [held.tensor if isinstance(held := self.values[x], Held) else held for x in op.operands]
        shapes = Description(self.code, dict(zip(op.body.args, operands)))
        around = {iterated(root): i for i, root in enumerate(op.yielded) if access_of(root.owner) is Access.SURROUND}
        inside = {
            i: around[root]
            for i, root in enumerate(op.yielded)
            if root in around and self._may_be_strided(op, i, around[root])
        }
        reusable = [
            x
            for x, argument in zip(op.operands, op.body.args)
            if self.is_free(x, op.operands) and _read_in_step(argument)
        ]
        results: dict[int, Held] = {}
        for i, (result, root) in enumerate(zip(op.results, op.yielded)):
            if (base := op.updated_operand(i)) is not None:
                results[i] = self._updatable(base, result, op)
            elif i not in inside:
                donors = reusable if iterated(root) is root else []
                results[i] = self._recycled(result, shapes.shape(root), donors)
        memories = [held.tensor if (held := results.get(i)) else None for i in range(len(op.results))]
        launch(self.code, self.ctx, op, operands, memories, self.hot, choices)
        for i, outer in inside.items():
            place, padded = shapes.store(op.yielded[outer]).place, results[outer].tensor
            corner = sum(times(affine(at).start, stride) for at, stride in zip(place, padded.strides))
            memory = Strided(self.code.offset(padded.data, corner), shapes.shape(op.yielded[i]), padded.strides)
            results[i] = Held(results[outer].storage, memory, whole=False)
        for i, result in enumerate(op.results):
            self.own(result, self.code.load(results[i].tensor.data, 0) if is_scalar(result.type) else results[i])

    def _may_be_strided(self, op: KernelOp, i: int, padded: int) -> bool:
        """Whether a result that the kernel also pads can simply be the middle of the padded one."""
        result = op.results[i]
        wanted_whole = result in self.placement.escaping or any(
            op.results[j] in self.placement.destinations for j in (i, padded)
        )
        reshaped = any(isinstance(use.operation, tsr.ReshapeOp) for use in result.uses)
        return iterated(op.yielded[i]) is op.yielded[i] and not wanted_whole and not reshaped

    def is_free(self, value: SSAValue, used: Sequence[SSAValue]) -> bool:
        """Whether an operation that uses these values may overwrite this one, as far as this function can tell."""
        if not self.dies(value):
            return False
        storage = self.held(value).storage
        return sum(isinstance(held := self.values[x], Held) and held.storage is storage for x in used) == 1

    def _suits(self, held: Held, result: SSAValue) -> bool:
        """Whether the result may live there. Notes it if that is a donated argument."""
        donor = held.storage.donor
        if self.destination(result) is None:
            suits = held.storage.object is not None or result not in self.placement.escaping
            self.overwritten.update([donor.number] if donor and suits else [])
            return suits
        number = self.placement.destinations[result]
        if donor is None or not isinstance(number, int) or donor.type != self.placement.results[number].type:
            return False
        self._take_over(donor, number)
        return True

    def _recycled(self, result: SSAValue, shape: Sequence[Number], donors: list[SSAValue]) -> Held:
        for donor in donors:
            held = self.held(donor)
            # A load that overlaps a partial vector just stored must wait for it, so short rows are not overwritten.
            short_rows = len(shape) > 1 and isinstance(shape[-1], int) and shape[-1] % 8 and shape[-1] < 64
            worthwhile = not short_rows or held.storage.donor is not None or heap.is_small(result.type)
            if donor.type == result.type and held.whole and worthwhile and self._suits(held, result):
                donors.remove(donor)
                return self._if_unshared(held, copy=False)
        return self.fresh(result, shape)

    def _updatable(self, base: SSAValue, result: SSAValue, op: KernelOp) -> Held:
        held = self.values[base]
        if isinstance(held, Reg):
            slot = self.on_stack(base.type)
            self.code.store(held, slot.tensor.data, 0)
            return slot
        is_only_updated = op.body.args[op.operands.index(base)].has_one_use()
        return self.exclusive(base, result, is_only_updated and self.is_free(base, op.operands))

    def exclusive(self, base: SSAValue, result: SSAValue, is_free: bool) -> Held:
        """Memory for the result that holds the base's elements, and that nothing else sees."""
        held = self.held(base)
        if is_free:
            placed = self.placement.destinations.get(base, -1) == self.placement.destinations.get(result)
            in_destination = placed and held.tensor.data is self.destination(result)
            if in_destination or (held.whole and self._suits(held, result)):
                return self._if_unshared(held, copy=True)
        if (number := self.placement.destinations.get(result)) == self.placement.destinations.get(base, -1):
            # The base may be in the caller's array and still be needed, so what follows it must keep out.
            self.placement.destinations = {x: n for x, n in self.placement.destinations.items() if n != number}
        return self.copy(self.fresh(result, held.tensor.shape), held)

    def _if_unshared(self, held: Held, copy: bool) -> Held:
        """The tensor itself, unless at run time something else owns it too."""
        if held.storage.object is None or held.storage.unshared:
            return held
        code, shape, dtype = self.code, held.tensor.shape, held.tensor.data.dtype

        def same() -> Reg:
            heap.retain(code, held.object)
            return held.object

        def other() -> Reg:
            return (self.boxed(held) if copy else self.allocate(shape, dtype)).object

        (object,) = code.if_(heap.is_unique(code, held.object), same, other)
        return Held(Storage(object), dense(code.view(object, 0, dtype), shape))


def _read_in_step(argument: SSAValue) -> bool:
    """Whether a kernel reads each element only when it writes the element of the same index."""
    pending, seen = [argument], set[Operation]()
    while pending:
        for use in pending.pop().uses:
            op = use.operation
            if op.results and not reads_in_step(op, use.index):
                return False
            if access_of(op) in (Access.MAP, Access.SPLICE) and op not in seen:
                seen.add(op)
                pending.append(op.results[0])
    return bool(layout_of(argument.type)[0])
