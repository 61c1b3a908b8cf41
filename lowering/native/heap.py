"""Reference-counted objects, as generated code uses them. `allocator` holds the functions that this code calls.

An object is the address of its payload, which is 64-byte aligned and followed by 64 readable bytes. The first words of
a payload may own other objects. A heap belongs to one context, and so to one thread: counts are not atomic.
"""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from enum import IntEnum

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute

from ...dialects.core.types import layout_of
from ..code import BYTE, Code, Reg, buffer
from .context import WORD, Words, failure_text

OBJECT = buffer(BYTE)
SMALL_BYTES = 4096
TAG_SHIFT = 32


class Header(IntEnum):
    """The words before a payload."""

    COUNT = -1  # of owners; in a dead object, the link to the next one
    SHAPE = -2  # the tag in the upper half, and how many objects the payload owns in the lower
    CHARGE = -3  # the bytes that the statistics count for it
    SIZE_CLASS = -4


def allocate(code: Code, ctx: Reg, bytes: Reg | int, location: Attribute, pointers: int = 0, tag: int = 0) -> Reg:
    """A new object with one owner, whose first `pointers` words are null. Returns early if there is no memory."""
    return allocate_or(code, ctx, bytes, out_of_memory(code, location), pointers, tag)


def allocate_or(code: Code, ctx: Reg, bytes: Reg | int, failure: Reg, pointers: int = 0, tag: int = 0) -> Reg:
    size = min(bytes, 2**63 - 1) if isinstance(bytes, int) else bytes
    return _call_or_return(code, "pullback_allocate", [ctx, size, tag << TAG_SHIFT | pointers, failure])


def retain(code: Code, object: Reg) -> None:
    def count() -> None:
        Words(code, object)[Header.COUNT] += 1

    code.if_(code.address(object).ne(0), count)


def release(code: Code, ctx: Reg, object: Reg) -> None:
    def count() -> None:
        header = Words(code, object)
        header[Header.COUNT] = owners = header[Header.COUNT] - 1
        code.if_(owners.eq(0), lambda: code.call_c("pullback_free", [ctx, object], []))

    code.if_(code.address(object).ne(0), count)


def is_unique(code: Code, object: Reg) -> Reg:
    return Words(code, object)[Header.COUNT].eq(1)


def tag(code: Code, object: Reg) -> Reg:
    return Words(code, object)[Header.SHAPE] >> TAG_SHIFT


# A table of shadows is a trie on the hashed address of a reference. Its nodes are ordinary objects, so releasing the
# table releases all that it holds. A node's words are its reference, that one's shadow, and its children.
TRIE_BITS = 2
TRIE_KEY, TRIE_SHADOW, TRIE_CHILDREN = range(3)
TRIE_WORDS = TRIE_CHILDREN + (1 << TRIE_BITS)


def new_shadow_table(code: Code, ctx: Reg, location: Attribute) -> Reg:
    return allocate(code, ctx, TRIE_WORDS * WORD, location, pointers=TRIE_WORDS)


def shadow_slot(code: Code, ctx: Reg, table: Reg, reference: Reg) -> Reg:
    """The word that holds the reference's shadow, null at first. The table owns both objects."""
    return _call_or_return(code, "pullback_shadow_slot", [ctx, table, reference, out_of_memory(code, code.location)])


def _call_or_return(code: Code, name: str, arguments: Sequence[Reg | int]) -> Reg:
    (result,) = code.call_c(name, arguments, [OBJECT])
    code.return_if(code.address(result).eq(0))
    return result


def out_of_memory(code: Code, location: Attribute) -> Reg:
    return failure_text(code, "memory", "cannot allocate {} bytes", location)


def static_bytes(type: Attribute) -> int | None:
    """The size of a tensor whose extents are all known."""
    if not isinstance(type, TensorType):
        return None
    shape, dtype = layout_of(type)
    extents = [n for n in shape if n is not None]
    return math.prod(extents) * dtype.itemsize if len(extents) == len(shape) else None


def is_small(type: Attribute) -> bool:
    """Whether values of this type are held in place, not as objects."""
    size = static_bytes(type)
    return size is not None and size <= SMALL_BYTES


def unknown_extents(type: Attribute) -> int:
    return layout_of(type)[0].count(None) if isinstance(type, TensorType) else 0


@dataclass(frozen=True)
class RecordField:
    type: Attribute
    offset: int
    """In bytes: of a small tensor's elements, or else of the pointer to an object."""
    extents: int
    """In bytes: of the i64s that stand for a tensor's `?`s."""


class RecordLayout:
    """The payload of a variant or of a reference's cell: pointers first, then small tensors and extents."""

    def __init__(self, types: Sequence[Attribute], unowned: Container[Attribute] = ()) -> None:
        """A value of an `unowned` type is a pointer that is not counted, and so comes after those that are."""
        self.pointers = sum(not is_small(type) and type not in unowned for type in types)
        self.fields: list[RecordField] = []
        pointer, end = 0, self.pointers * WORD
        for type in types:
            if is_small(type):
                self.fields.append(RecordField(type, end, end))
                end += -(-(static_bytes(type) or 0) // WORD) * WORD
            elif type in unowned:
                self.fields.append(RecordField(type, end, end))
                end += WORD
            else:
                self.fields.append(RecordField(type, pointer, end))
                pointer, end = pointer + WORD, end + unknown_extents(type) * WORD
        self.size = end
