"""Values of sum types and references: counted objects, or records on the tape, laid out by a `RecordLayout`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from xdsl.ir import Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.autodiff import ShadowOp, ShadowsOp
from ...dialects.core.operators import Primitive
from ...dialects.core.types import I64, RefType, layout_of
from ...dialects.graph import data, references
from ...dialects.tensor.kernel import KernelOp
from ..code import Reg
from ..kernels.nest import static
from ..native import context, heap, tape
from ..native.context import WORD
from ..native.heap import RecordField, RecordLayout
from .ownership import Held, Owner, Storage, dense, in_slot, is_scalar
from .tapes import MOST_VARIANTS


def lower_record_op(owner: Owner, op: Operation) -> bool:
    """False if the operation is of another kind."""
    code, ctx = owner.code, owner.ctx
    match op:
        case data.PackOp() if op.sum_type in owner.tapes.types:
            owner.own(op.results[0], code.offset(_push(owner, op.operands), _tag(owner, op)))
        case data.PackOp():
            owner.own(op.results[0], _object(_create(owner, op.operands, _tag(owner, op))))
        case data.IsOp():
            owner.own(op.results[0], _is_of_variant(owner, op))
        case data.UnpackOp():
            message = f"the value is not a {op.variant}"
            context.fail_if(code, ctx, ~_is_of_variant(owner, op), "value", message, op.location)
            if op.sum_type in owner.tapes.types:
                _look_at(owner, code.offset(owner.register(op.operands[0]), -_tag(owner, op)), op.results)
            else:
                _read(owner, owner.held(op.operands[0]).object, op.results)
        case references.RefCreateOp():
            owner.own(op.results[0], _object(_create(owner, op.operands)))
        case references.RefReadOp():
            _read(owner, owner.held(op.operands[0]).object, op.results, take=_is_overwritten_next(op))
        case references.RefWriteOp():
            cell, content = op.operands
            assert isinstance(cell.type, RefType)
            object, record = owner.held(cell).object, RecordLayout([cell.type.content])
            old = code.load_pointer(object, 0) if record.pointers else None
            owner.dying = [value for value in owner.dying if value is not cell]  # it must outlast the write
            _write(owner, object, record, [content])
            if old is not None:
                heap.release(code, ctx, old)
        case ShadowsOp():
            owner.own(op.results[0], _object(heap.new_shadow_table(code, ctx, op.location)))
        case ShadowOp():
            table, cell, zero = op.operands
            slot = heap.shadow_slot(code, ctx, owner.held(table).object, owner.held(cell).object)

            def first_time() -> None:
                with owner.nested():
                    owner.dying = ()
                    code.store_pointer(_create(owner, [zero]), slot, 0)

            code.if_(code.address(code.load_pointer(slot, 0)).eq(0), first_time)
            heap.retain(code, shadow := code.load_pointer(slot, 0))
            owner.own(op.results[0], _object(shadow))
        case _:
            return False
    return True


def _is_overwritten_next(read: Operation) -> bool:
    """Whether the cell is written before anything can see it. Its content can then be taken and updated in place."""
    op = read.next_op
    while isinstance(op, Primitive | KernelOp | tsr.ConstantOp | tsr.CheckOp):
        op = op.next_op
    return isinstance(op, references.RefWriteOp) and op.operands[0] is read.operands[0]


def _tag(owner: Owner, op: data.VariantOp) -> int:
    return list(owner.tapes.variants[op.sum_type]).index(op.variant)


def _is_of_variant(owner: Owner, op: data.VariantOp) -> Reg:
    code, value = owner.code, owner.values[op.operands[0]]
    if len(owner.tapes.variants[op.sum_type]) == 1:
        return code.reg(True)
    tag = code.address(value) & (MOST_VARIANTS - 1) if isinstance(value, Reg) else heap.tag(code, value.object)
    return tag.eq(_tag(owner, op))


def _object(object: Reg) -> Held:
    return Held(Storage(object, unshared=False))


def _in_place(owner: Owner, object: Reg, field: RecordField) -> Held:
    shape, dtype = layout_of(field.type)
    return Held(Storage(), dense(owner.code.view(object, field.offset, dtype), [*map(static, shape)]))


def _create(owner: Owner, values: Sequence[SSAValue], tag: int = 0) -> Reg:
    record = RecordLayout([value.type for value in values], owner.tapes.types)
    object = heap.allocate(owner.code, owner.ctx, record.size, owner.code.location, record.pointers, tag)
    _write(owner, object, record, values)
    return object


def _write(owner: Owner, object: Reg, record: RecordLayout, values: Sequence[SSAValue]) -> None:
    slots = [_in_place(owner, object, field) if in_slot(field.type) else None for field in record.fields]
    _store(owner, object, record.fields, owner.send(values, slots))


def _store(owner: Owner, object: Reg, fields: Sequence[RecordField], sent: Iterable[Sequence[Reg]]) -> None:
    code = owner.code
    for field, registers in zip(fields, sent):
        if is_scalar(field.type):
            code.store(registers[0], _in_place(owner, object, field).tensor.data, 0)
        elif registers:
            code.store_pointer(registers[0], object, field.offset)
            for i, extent in enumerate(registers[1:]):
                code.store(extent, code.view(object, field.extents + i * WORD, I64), 0)


def _read(owner: Owner, object: Reg, results: Sequence[SSAValue], take: bool = False) -> None:
    code = owner.code
    for result, field in _used_fields(owner, results):
        if is_scalar(field.type):
            owner.own(result, code.load(_in_place(owner, object, field).tensor.data, 0))
        elif in_slot(field.type):
            owner.own(result, owner.copy(owner.on_stack(field.type), _in_place(owner, object, field)))
        else:
            content, *extents = _pointer_and_extents(owner, object, field)
            if take:
                code.store_pointer(code.null(), object, field.offset)
            elif field.type not in owner.tapes.types:
                heap.retain(code, content)
            owner.own(result, owner.receive(field.type, iter([content, *extents])))


def _used_fields(owner: Owner, results: Sequence[SSAValue]) -> list[tuple[SSAValue, RecordField]]:
    fields = RecordLayout([result.type for result in results], owner.tapes.types).fields
    return [(result, field) for result, field in zip(results, fields) if result.first_use is not None]


def _pointer_and_extents(owner: Owner, object: Reg, field: RecordField) -> list[Reg]:
    code, extents = owner.code, owner.code.view(object, field.extents, I64)
    return [
        code.load_pointer(object, field.offset),
        *(code.load(extents, i) for i in range(heap.unknown_extents(field.type))),
    ]


# Records on the tape


def _push(owner: Owner, values: Sequence[SSAValue]) -> Reg:
    layout = RecordLayout([value.type for value in values], owner.tapes.types)
    record, sent = tape.push(owner.code, owner.ctx, layout.size) if values else owner.code.null(), list[list[Reg]]()
    for value, field in zip(values, layout.fields):
        if isinstance(held := owner.values[value], Reg):
            sent.append([held])
        elif in_slot(field.type):
            owner.copy(_in_place(owner, record, field), held)
            sent.append([])
        else:
            sent.append(owner.lend(held if held.storage.is_on_tape else owner.copy_to_tape(held), field.type))
    _store(owner, record, layout.fields, sent)
    return record


def _look_at(owner: Owner, record: Reg, results: Sequence[SSAValue]) -> None:
    """Names the fields where they lie. The tape outlasts them, so nothing is copied or owned."""
    for result, field in _used_fields(owner, results):
        if is_scalar(field.type):
            owner.values[result] = owner.code.load(_in_place(owner, record, field).tensor.data, 0)
        elif in_slot(field.type):
            owner.values[result] = _in_place(owner, record, field)
        else:
            registers = iter(_pointer_and_extents(owner, record, field))
            owner.values[result] = owner.receive(field.type, registers, is_lent=True)
