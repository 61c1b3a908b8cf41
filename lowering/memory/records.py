"""Values of sum types and references: counted objects whose payload is a `RecordLayout`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.autodiff import ShadowOp, ShadowsOp
from ...dialects.core.operators import Primitive
from ...dialects.core.types import I64, RefType, layout_of
from ...dialects.graph import data, references
from ...dialects.tensor.kernel import KernelOp
from ..code import Reg
from ..kernels.nest import static
from ..native import context, heap
from ..native.context import WORD
from ..native.heap import RecordField, RecordLayout
from .ownership import Held, Owner, Storage, dense, in_slot, is_scalar

Variants = Mapping[Attribute, Mapping[str, Sequence[Attribute]]]


def lower_record_op(owner: Owner, op: Operation, variants: Variants) -> bool:
    """False if the operation is of another kind."""
    code, ctx = owner.code, owner.ctx
    match op:
        case data.PackOp():
            owner.own(op.results[0], _object(_create(owner, op.operands, _tag(op, variants))))
        case data.IsOp():
            owner.own(op.results[0], heap.tag(code, owner.held(op.operands[0]).object).eq(_tag(op, variants)))
        case data.UnpackOp():
            object = owner.held(op.operands[0]).object
            wrong, message = heap.tag(code, object).ne(_tag(op, variants)), f"the value is not a {op.variant}"
            context.fail_if(code, ctx, wrong, "value", message, op.location)
            _read(owner, object, op.results)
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


def _tag(op: data.VariantOp, variants: Variants) -> int:
    return list(variants[op.sum_type]).index(op.variant)


def _object(object: Reg) -> Held:
    return Held(Storage(object, unshared=False))


def _in_place(owner: Owner, object: Reg, field: RecordField) -> Held:
    shape, dtype = layout_of(field.type)
    return Held(Storage(), dense(owner.code.view(object, field.offset, dtype), [*map(static, shape)]))


def _create(owner: Owner, values: Sequence[SSAValue], tag: int = 0) -> Reg:
    record = RecordLayout([value.type for value in values])
    object = heap.allocate(owner.code, owner.ctx, record.size, owner.code.location, record.pointers, tag)
    _write(owner, object, record, values)
    return object


def _write(owner: Owner, object: Reg, record: RecordLayout, values: Sequence[SSAValue]) -> None:
    code = owner.code
    slots = [_in_place(owner, object, field) if in_slot(field.type) else None for field in record.fields]
    for field, registers in zip(record.fields, owner.send(values, slots)):
        if is_scalar(field.type):
            code.store(registers[0], _in_place(owner, object, field).tensor.data, 0)
        elif registers:
            code.store_pointer(registers[0], object, field.offset)
            for i, extent in enumerate(registers[1:]):
                code.store(extent, code.view(object, field.extents + i * WORD, I64), 0)


def _read(owner: Owner, object: Reg, results: Sequence[SSAValue], take: bool = False) -> None:
    code = owner.code
    for result, field in zip(results, RecordLayout([result.type for result in results]).fields):
        if result.first_use is None:
            continue
        if is_scalar(field.type):
            owner.own(result, code.load(_in_place(owner, object, field).tensor.data, 0))
        elif in_slot(field.type):
            owner.own(result, owner.copy(owner.on_stack(field.type), _in_place(owner, object, field)))
        else:
            content = code.load_pointer(object, field.offset)
            if take:
                code.store_pointer(code.null(), object, field.offset)
            else:
                heap.retain(code, content)
            extents = code.view(object, field.extents, I64)
            registers = [content, *(code.load(extents, i) for i in range(heap.unknown_extents(field.type)))]
            owner.own(result, owner.receive(field.type, iter(registers)))
