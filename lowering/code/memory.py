"""Pointers, loads, stores and atomics. Offsets count elements, and nothing but an atomic needs alignment."""

from __future__ import annotations

from xdsl.dialects import memref
from xdsl.dialects import vector as vector_dialect

from ...dialects import low
from ...dialects.core.types import BOOL, I32, DType
from .blocks import settings
from .kinds import BYTE, INDEX, buffer, scalar, vector
from .primitives import ElementFunctions
from .reg import Reg, RegLike


class MemoryAccess(ElementFunctions):
    def _at(self, buf: Reg, offset: Reg | int) -> tuple[Reg, Reg]:
        if not buf.kind.is_buffer:
            raise TypeError(f"expected a buffer, found {buf.kind}")
        return buf, self.as_kind(offset, INDEX)

    def _mask(self, mask: Reg | None, lanes: int) -> Reg:
        return self.as_kind(True if mask is None else mask, vector(BOOL, lanes))

    def load(self, buf: Reg, offset: Reg | int, lanes: int = 0, mask: Reg | None = None) -> Reg:
        """Lanes that are masked off touch no memory and read as zero."""
        at, kind = self._at(buf, offset), vector(buf.dtype, lanes)
        if mask is None or mask.known:
            if lanes:
                return self._add(vector_dialect.LoadOp, at, (kind,))[0]
            return self._unword(self._add(memref.LoadOp, at, (self._stored(buf.dtype),))[0])
        zero = self._const(0, kind)
        if mask.known is not None:
            return zero
        if not lanes:
            return self.extract(self.load(buf, offset, 1, mask), 0)
        return self._add(vector_dialect.MaskedLoadOp, (*at, self._mask(mask, lanes), zero), (kind,))[0]

    def store(self, value: RegLike, buf: Reg, offset: Reg | int, mask: Reg | None = None) -> None:
        lanes = max(value.lanes if isinstance(value, Reg) else 0, 0 if mask is None else mask.lanes)
        at, value = self._at(buf, offset), self.as_kind(value, vector(buf.dtype, lanes))
        if mask is None or mask.known:
            self._add(vector_dialect.StoreOp if lanes else memref.StoreOp, (self._word(value), *at))
        elif mask.known is None:
            lanes = max(lanes, 1)
            self._add(vector_dialect.MaskedStoreOp, (*at, self._mask(mask, lanes), self.splat(value, lanes)))

    def gather(self, buf: Reg, offsets: Reg, mask: Reg | None = None) -> Reg:
        return self._add(
            low.GatherOp, (buf, offsets, self._mask(mask, offsets.lanes)), (vector(buf.dtype, offsets.lanes),)
        )[0]

    def scatter(self, value: RegLike, buf: Reg, offsets: Reg, mask: Reg | None = None) -> None:
        value = self.as_kind(value, vector(buf.dtype, offsets.lanes))
        self._add(low.ScatterOp, (value, buf, offsets, self._mask(mask, offsets.lanes)))

    def _advance(self, buf: Reg, offset: Reg | int, dtype: DType) -> Reg:
        buf, offset = self._at(buf, offset)
        return (
            buf if offset.known == 0 and buf.dtype == dtype else self._pure(low.OffsetOp, (buf, offset), buffer(dtype))
        )

    def _bytes(self, buf: Reg) -> Reg:
        return self._advance(buf, 0, BYTE)

    def offset(self, buf: Reg, elements: Reg | int) -> Reg:
        return self._advance(buf, elements, buf.dtype)

    def view(self, buf: Reg, byte_offset: Reg | int, dtype: DType) -> Reg:
        byte_offset = self.as_kind(byte_offset, INDEX)
        return self._advance(buf if byte_offset.known == 0 else self._bytes(buf), byte_offset, dtype)

    def restrict(self, buf: Reg) -> Reg:
        """Promises that until `end_restriction`, the memory is reached only through offsets from the result."""
        return self._add(low.RestrictOp, (buf,), (buf.kind,))[0]

    def end_restriction(self, *buffers: Reg) -> None:
        if buffers:
            self._add(low.EndRestrictionOp, buffers)

    def load_pointer(self, buf: Reg, byte_offset: Reg | int, dtype: DType = BYTE) -> Reg:
        return self._add(low.LoadPointerOp, self._at(self._bytes(buf), byte_offset), (buffer(dtype),))[0]

    def store_pointer(self, value: Reg, buf: Reg, byte_offset: Reg | int) -> None:
        self._add(low.StorePointerOp, (value, *self._at(self._bytes(buf), byte_offset)))

    def address(self, buf: Reg) -> Reg:
        return self._pure(low.AddressOp, (buf,), INDEX)

    def pointer(self, address: Reg | int, dtype: DType = BYTE) -> Reg:
        return self._pure(low.PointerOp, (self.as_kind(address, INDEX),), buffer(dtype))

    def null(self, dtype: DType = BYTE) -> Reg:
        return self.pointer(0, dtype)

    def stack(self, dtype: DType, count: int) -> Reg:
        return self._add(low.StackOp, (), (buffer(dtype),), settings(bytes=int(count) * dtype.itemsize))[0]

    def global_(self, name: str, dtype: DType = BYTE) -> Reg:
        return self._pure(low.SymbolOp, (), buffer(dtype), settings(symbol=name), name)

    def copy(self, destination: Reg, source: Reg, bytes: Reg | int) -> None:
        self._add(low.CopyOp, (destination, *self._at(source, bytes)))

    def fill(self, destination: Reg, byte: Reg | int, bytes: Reg | int) -> None:
        self._add(low.FillOp, (destination, self.cast(byte, BYTE), self.as_kind(bytes, INDEX)))

    def prefetch(self, buf: Reg, offset: Reg | int, level: int = 1) -> None:
        """Asks for a line to be brought into the cache of this level."""
        for_reading, locality, as_data = (self.const(flag, I32) for flag in (0, 4 - level, 1))
        operands = self.offset(buf, offset), for_reading, locality, as_data
        self._add(low.IntrinsicOp, operands, (), settings(symbol="prefetch"))

    def atomic_load(self, buf: Reg, offset: Reg | int, ordering: str = "seq_cst") -> Reg:
        return self._add(low.AtomicLoadOp, self._at(buf, offset), (scalar(buf.dtype),), settings(ordering=ordering))[0]

    def atomic_store(self, value: RegLike, buf: Reg, offset: Reg | int, ordering: str = "seq_cst") -> None:
        operands = self.as_kind(value, scalar(buf.dtype)), *self._at(buf, offset)
        self._add(low.AtomicStoreOp, operands, (), settings(ordering=ordering))

    def atomic(self, how: str, buf: Reg, offset: Reg | int, value: RegLike, ordering: str = "seq_cst") -> Reg:
        """Updates an integer with "add", "sub", "xchg", "and", "or", "xor", "max" or "min". Gives the old one."""
        kind = scalar(buf.dtype)
        operands = *self._at(buf, offset), self.as_kind(value, kind)
        return self._add(low.AtomicUpdateOp, operands, (kind,), settings(how=how, ordering=ordering))[0]

    def compare_exchange(
        self, buf: Reg, offset: Reg | int, expected: RegLike, desired: RegLike, ordering: str = "seq_cst"
    ) -> Reg:
        """Gives the old value, which is `expected` on success."""
        kind = scalar(buf.dtype)
        operands = *self._at(buf, offset), self.as_kind(expected, kind), self.as_kind(desired, kind)
        return self._add(low.CompareExchangeOp, operands, (kind,), settings(ordering=ordering))[0]

    def fence(self, ordering: str = "seq_cst") -> None:
        self._add(low.FenceOp, (), (), settings(ordering=ordering))
