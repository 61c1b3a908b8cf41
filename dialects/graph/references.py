"""Mutable references."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from xdsl.ir import Attribute
from xdsl.irdl import traits_def
from xdsl.traits import MemoryAllocEffect, MemoryReadEffect, MemoryWriteEffect

from ..core.operators import Op
from ..core.types import RefType
from ..core.value import Val
from .data import emit, expect_signature, first_type


def _content(*types: Attribute) -> Attribute:
    return cast(RefType, first_type(types, "a reference", RefType)).content


class RefCreateOp(Op):
    """A new cell that holds its operand."""

    name = "graph.ref_create"
    traits = traits_def(MemoryAllocEffect())

    def infer_results(self) -> Sequence[Attribute]:
        return [RefType(type) for type in self.operand_types]

    def check(self) -> None:
        expect_signature(self, [_content(*self.result_types)], self.result_types[:1])


class RefReadOp(Op):
    """What a cell holds."""

    name = "graph.ref_read"
    traits = traits_def(MemoryReadEffect())

    def infer_results(self) -> Sequence[Attribute]:
        return [_content(*self.operand_types)]

    def check(self) -> None:
        expect_signature(self, self.operand_types[:1], [_content(*self.operand_types)])


class RefWriteOp(Op):
    """Makes a cell hold the second operand."""

    name = "graph.ref_write"
    traits = traits_def(MemoryWriteEffect())

    def check(self) -> None:
        expect_signature(self, [*self.operand_types[:1], _content(*self.operand_types)], ())


def ref_create(value: Val, content: Attribute | None = None) -> Val:
    builder, content = value.builder, value.type if content is None else content
    return emit(builder, RefCreateOp, [builder.coerce(value, content)], [RefType(content)])[0]


def ref_read(ref: Val) -> Val:
    return emit(ref.builder, RefReadOp, [ref], [_content(ref.type)])[0]


def ref_write(ref: Val, value: Val) -> None:
    emit(ref.builder, RefWriteOp, [ref, ref.builder.coerce(value, _content(ref.type))], ())
