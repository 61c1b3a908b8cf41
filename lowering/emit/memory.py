"""Rules for pointers, loads, stores and atomics. A boolean is a byte in memory and a bit in a register."""

from __future__ import annotations

from xdsl.dialects import memref, vector
from xdsl.ir import Operation, SSAValue

from ...dialects import low
from ...dialects.core.types import BOOL, F32, F64
from ..code import RegType
from .spelling import in_memory, lanes_of, positions
from .writer import Writer, rule


def _pointer(w: Writer, base: SSAValue, offset: SSAValue, *, inbounds: bool = True) -> str:
    """Only an address that is sure to be accessed is in bounds: a mask may hide a part that lies outside."""
    pointer = w.operands[base]
    if w.operands[offset] == "0":
        return pointer
    element = in_memory(w.kind(base).dtype)
    return w.compute(f"getelementptr {'inbounds ' * inbounds}{element}, ptr {pointer}, {w.typed(offset)}")


def _stored_type(kind: RegType) -> str:
    return lanes_of(in_memory(kind.dtype), kind.lanes)


def _to_memory(w: Writer, value: SSAValue) -> str:
    kind = w.kind(value)
    if kind.dtype != BOOL:
        return w.typed(value)
    return f"{_stored_type(kind)} {w.compute(f'zext {w.typed(value)} to {_stored_type(kind)}')}"


def _from_memory(w: Writer, kind: RegType, loaded: str) -> str:
    return w.compute(f"icmp ne {_stored_type(kind)} {loaded}, zeroinitializer") if kind.dtype == BOOL else loaded


def _aliasing(w: Writer, base: SSAValue) -> str:
    """The metadata that tells LLVM which restricted memory an access is in, and which it is not in."""
    if not w.restrictions:
        return ""
    own = w.scopes.get(base, ())
    lists = {"alias.scope": own, "noalias": [scope for scope in w.restrictions if scope not in own]}
    return "".join(f", !{name} {w.part.metadata(', '.join(scopes))}" for name, scopes in lists.items() if scopes)


@rule(low.RestrictOp)
def _restrict(w: Writer, op: Operation) -> str:
    (base,), domain = op.operands, w.part.metadata(f'!"{w.part.fresh_name()}"')
    w.restrictions.append(scope := w.part.metadata(f'!"{w.part.fresh_name()}", {domain}'))
    w.scopes[op.results[0]] = (*w.scopes.get(base, ()), scope)
    w.lines.append(f"call void @llvm.experimental.noalias.scope.decl(metadata {w.part.metadata(scope)})")
    return w.operands[base]


@rule(low.EndRestrictionOp)
def _end_restriction(w: Writer, op: Operation) -> None:
    for pointer in op.operands:
        w.restrictions.remove(w.scopes[pointer][-1])


@rule(memref.LoadOp, vector.LoadOp)
def _load(w: Writer, op: Operation) -> str:
    kind = w.kind(op.results[0])
    access = f"ptr {_pointer(w, *op.operands)}, align 1{_aliasing(w, op.operands[0])}"
    return _from_memory(w, kind, w.compute(f"load {_stored_type(kind)}, {access}"))


@rule(memref.StoreOp, vector.StoreOp)
def _store(w: Writer, op: Operation) -> None:
    value, base, offset = op.operands
    stored = _to_memory(w, value)
    if isinstance(value.owner, low.SelectOp) and w.kind(value).dtype in (F32, F64) and not w.part.optimize:
        # LLVM would make a masked store of a select in place, such as a ReLU, and those are slow on many processors.
        stored = f"{w.type(value)} {w.compute(f'call {w.type(value)} @llvm.arithmetic.fence({stored})')}"
    w.lines.append(f"store {stored}, ptr {_pointer(w, base, offset)}, align 1{_aliasing(w, base)}")


def _shortened(w: Writer, mask: SSAValue, needs_bytes: int) -> int:
    """How many lanes a constant mask leaves at the front, if an access to just those is better, and else 0.

    It is better wherever LLVM's passes run, since they see through it, and on vector units narrower than
    `needs_bytes`, whose masked access is slow or missing. For elements of under four bytes, only AVX-512 has any.
    """
    text = w.operands[mask]
    is_prefix = text.startswith("<") and text.rfind("true") < text.find("false")
    return text.count("true") if is_prefix and (w.part.optimize or w.part.target.vector_bytes < needs_bytes) else 0


@rule(vector.MaskedLoadOp)
def _masked_load(w: Writer, op: Operation) -> str:
    base, offset, mask, otherwise = op.operands
    kind, pointer = w.kind(otherwise), _pointer(w, base, offset, inbounds=False)
    type, rest = _stored_type(kind), _to_memory(w, otherwise)
    if count := _shortened(w, mask, needs_bytes=32 if kind.dtype.itemsize >= 4 else 64):
        short = lanes_of(in_memory(kind.dtype), count)
        front = w.compute(f"load {short}, ptr {pointer}, align 1")
        padding = positions([min(lane, count) for lane in range(kind.lanes)])
        padded = w.compute(f"shufflevector {short} {front}, {short} poison, {padding}")
        blend = positions([lane if lane < count else kind.lanes + lane for lane in range(kind.lanes)])
        return _from_memory(w, kind, w.compute(f"shufflevector {type} {padded}, {rest}, {blend}"))
    loaded = w.compute(f"call {type} @llvm.masked.load(ptr align 1 {pointer}, {w.typed(mask)}, {rest})")
    return _from_memory(w, kind, loaded)


@rule(vector.MaskedStoreOp)
def _masked_store(w: Writer, op: Operation) -> None:
    base, offset, mask, value = op.operands
    kind, pointer, stored = w.kind(value), _pointer(w, base, offset, inbounds=False), _to_memory(w, value)
    if count := _shortened(w, mask, needs_bytes=64):
        front = w.compute(f"shufflevector {stored}, {_stored_type(kind)} poison, {positions(range(count))}")
        w.lines.append(f"store {lanes_of(in_memory(kind.dtype), count)} {front}, ptr {pointer}, align 1")
    else:
        w.lines.append(f"call void @llvm.masked.store({stored}, ptr align 1 {pointer}, {w.typed(mask)})")


def _pointers(w: Writer, base: SSAValue, offsets: SSAValue) -> str:
    return f"<{w.kind(offsets).lanes} x ptr> align 1 {_pointer(w, base, offsets, inbounds=False)}"


@rule(low.GatherOp)
def _gather(w: Writer, op: Operation) -> str:
    base, offsets, mask = op.operands
    kind = w.kind(op.results[0])
    arguments = f"{_pointers(w, base, offsets)}, {w.typed(mask)}, {_stored_type(kind)} zeroinitializer"
    return _from_memory(w, kind, w.compute(f"call {_stored_type(kind)} @llvm.masked.gather({arguments})"))


@rule(low.ScatterOp)
def _scatter(w: Writer, op: Operation) -> None:
    value, base, offsets, mask = op.operands
    arguments = f"{_to_memory(w, value)}, {_pointers(w, base, offsets)}, {w.typed(mask)}"
    w.lines.append(f"call void @llvm.masked.scatter({arguments})")


@rule(low.OffsetOp)
def _offset(w: Writer, op: Operation) -> str:
    base, offset = op.operands
    if base in w.scopes:
        w.scopes[op.results[0]] = w.scopes[base]
    return _pointer(w, base, offset, inbounds=False)


@rule(low.AddressOp)
def _address(w: Writer, op: Operation) -> str:
    return w.compute(f"ptrtoint {w.typed(op.operands[0])} to i64")


@rule(low.PointerOp)
def _from_address(w: Writer, op: Operation) -> str:
    return "null" if w.operands[op.operands[0]] == "0" else w.compute(f"inttoptr {w.typed(op.operands[0])} to ptr")


@rule(low.LoadPointerOp)
def _load_pointer(w: Writer, op: Operation) -> str:
    return w.compute(f"load ptr, ptr {_pointer(w, *op.operands)}, align 1")


@rule(low.StorePointerOp)
def _store_pointer(w: Writer, op: Operation) -> None:
    value, base, offset = op.operands
    w.lines.append(f"store {w.typed(value)}, ptr {_pointer(w, base, offset)}, align 1")


@rule(low.StackOp)
def _stack(w: Writer, op: low.StackOp) -> str:
    return w.allocate(f"[{op.bytes + -op.bytes % 64} x i8]")


@rule(low.SymbolOp)
def _symbol(w: Writer, op: low.SymbolOp) -> str:
    return w.part.refer(op.symbol)


@rule(low.CopyOp, low.FillOp)
def _copy_or_fill(w: Writer, op: Operation) -> None:
    intrinsic = "memmove" if isinstance(op, low.CopyOp) else "memset"
    w.lines.append(f"call void @llvm.{intrinsic}({', '.join(map(w.typed, op.operands))}, i1 false)")


@rule(low.AtomicLoadOp)
def _atomic_load(w: Writer, op: low.AtomicLoadOp) -> str:
    base, offset = op.operands
    access = f"ptr {_pointer(w, base, offset)} {op.ordering}, align {w.kind(base).dtype.itemsize}"
    return w.compute(f"load atomic {w.type(op.results[0])}, {access}")


@rule(low.AtomicStoreOp)
def _atomic_store(w: Writer, op: low.AtomicStoreOp) -> None:
    value, base, offset = op.operands
    access = f"ptr {_pointer(w, base, offset)} {op.ordering}, align {w.kind(base).dtype.itemsize}"
    w.lines.append(f"store atomic {w.typed(value)}, {access}")


@rule(low.AtomicUpdateOp)
def _atomic_update(w: Writer, op: low.AtomicUpdateOp) -> str:
    base, offset, value = op.operands
    return w.compute(f"atomicrmw {op.how} ptr {_pointer(w, base, offset)}, {w.typed(value)} {op.ordering}")


@rule(low.CompareExchangeOp)
def _compare_exchange(w: Writer, op: low.CompareExchangeOp) -> str:
    base, offset, expected, desired = op.operands
    on_failure = {"release": "monotonic", "acq_rel": "acquire"}.get(op.ordering, op.ordering)
    operands = f"ptr {_pointer(w, base, offset)}, {w.typed(expected)}, {w.typed(desired)}"
    outcome = w.compute(f"cmpxchg {operands} {op.ordering} {on_failure}")
    return w.compute(f"extractvalue {{{w.type(expected)}, i1}} {outcome}, 0")


@rule(low.FenceOp)
def _fence(w: Writer, op: low.FenceOp) -> None:
    w.lines.append(f"fence {op.ordering}")
