"""The reverse of data and of references.

Packing and unpacking are each other's adjoints. A reference's cotangent is in its shadow cell: a read adds to the
cell, and a write takes what the cell holds and leaves zero. So aliases need no analysis.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.ir import Attribute

from ....dialects.autodiff import shadow
from ....dialects.core.value import Val
from ....dialects.graph.data import PackOp, UnpackOp
from ....dialects.graph.references import RefCreateOp, RefReadOp, RefWriteOp, ref_read, ref_write
from ..tangents.presence import Partial
from .adjoints import Adjoints

if TYPE_CHECKING:
    from .sweep import Reversal, Sweep


def reverse_pack(sweep: Sweep, op: PackOp) -> Reversal:
    fields = [field for field in op.operands if sweep.tangents.has(field.type)]
    primals = [sweep.values[field] for field in fields]

    def backward(adjoints: Adjoints) -> None:
        cotangents = sweep.tangents.unpack(adjoints.take_dense(op.results[0]).value, op.variant, primals)
        for field, cotangent in zip(fields, cotangents):
            adjoints.add(field, cotangent)

    return sweep.plain.rebuild(op), backward


def reverse_unpack(sweep: Sweep, op: UnpackOp) -> Reversal:
    builder, tangents = sweep.builder, sweep.tangents

    def backward(adjoints: Adjoints) -> None:
        taken = [(field.type, adjoints.take(field)) for field in op.results if tangents.has(field.type)]
        cotangents = [g or Partial.absent(tangents.compact_zero(builder, type)) for type, g in taken]
        adjoints.add(op.operands[0], Partial(tangents.pack(builder, op.sum_type, op.variant, cotangents)))

    return sweep.plain.rebuild(op), backward


def _shadow_cell(adjoints: Adjoints, ref: Val, content: Attribute) -> tuple[Val, Val]:
    """The cell, and the zero that it holds at first."""
    assert adjoints.shadows is not None
    zero = adjoints.sweep.tangents.compact_zero(ref.builder, content)
    return shadow(adjoints.shadows, ref, zero), zero


def reverse_read(sweep: Sweep, op: RefReadOp) -> Reversal:
    ref, (content,) = sweep.values[op.operands[0]], op.results

    def backward(adjoints: Adjoints) -> None:
        if (cotangent := adjoints.take_value(content)) is not None:
            cell, _ = _shadow_cell(adjoints, ref, content.type)
            ref_write(cell, sweep.tangents.add_compact(ref_read(cell), cotangent))

    return sweep.plain.rebuild(op), backward


def reverse_store(sweep: Sweep, op: RefCreateOp | RefWriteOp) -> Reversal:
    results, content = sweep.plain.rebuild(op), op.operands[-1]
    ref, primal = results[0] if results else sweep.values[op.operands[0]], sweep.values[content]

    def backward(adjoints: Adjoints) -> None:
        cell, zero = _shadow_cell(adjoints, ref, content.type)
        if content in sweep.activity.active:
            adjoints.add(content, Partial(sweep.tangents.expanded(ref_read(cell), primal)))
        if isinstance(op, RefWriteOp):
            ref_write(cell, zero)

    return results, backward
