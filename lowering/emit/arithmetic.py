"""Rules for arithmetic on scalars and vectors. Integers wrap, and the only fast-math flag is a sum's `reassoc`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
from xdsl.dialects import arith, math, memref, vector
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import low
from ...dialects.core.elements import F16, I16, is_floating, is_half, number_kind
from ...dialects.core.errors import Unsupported, named
from ...dialects.core.types import F32, F64, DType
from .. import elementary
from ..elementary import halves
from .spelling import in_register, lanes_of, number, numbers, positions, type_of
from .writer import Writer, rule

_INSTRUCTIONS: dict[type[Operation], str] = {
    arith.AddiOp: "add",
    arith.SubiOp: "sub",
    arith.MuliOp: "mul",
    arith.DivSIOp: "sdiv",
    arith.DivUIOp: "udiv",
    arith.RemSIOp: "srem",
    arith.RemUIOp: "urem",
    arith.AndIOp: "and",
    arith.OrIOp: "or",
    arith.XOrIOp: "xor",
    arith.ShLIOp: "shl",
    arith.ShRSIOp: "ashr",
    arith.ShRUIOp: "lshr",
    arith.MulfOp: "fmul",
    arith.DivfOp: "fdiv",
    low.RemainderOp: "frem",
}
_INTRINSICS: dict[type[Operation], str] = {
    arith.MinSIOp: "smin",
    arith.MaxSIOp: "smax",
    arith.MinUIOp: "umin",
    arith.MaxUIOp: "umax",
    vector.FMAOp: "fma",
    math.FmaOp: "fma",
    math.AbsFOp: "fabs",
    math.SqrtOp: "sqrt",
    math.CopySignOp: "copysign",
    math.FloorOp: "floor",
    math.CeilOp: "ceil",
    math.TruncOp: "trunc",
    math.RoundEvenOp: "rint",
}
_CONVERSIONS = {
    "extsi": "sext",
    "extui": "zext",
    "trunci": "trunc",
    "extf": "fpext",
    "truncf": "fptrunc",
    **{same: same for same in ("sitofp", "uitofp", "fptosi", "bitcast")},
}


@rule(arith.ConstantOp)
def _constant(w: Writer, op: arith.ConstantOp) -> str:
    literal, dtype = op.properties["value"], w.kind(op.results[0]).dtype
    if isinstance(literal, IntegerAttr | FloatAttr):
        return number(_as_held(literal.value.data, dtype), in_register(dtype))
    assert isinstance(literal, DenseIntOrFPElementsAttr)
    return numbers((_as_held(value, dtype) for value in literal.get_values()), in_register(dtype))


def _as_held(value: float, dtype: DType) -> float:
    return int(np.array(value, dtype).view(I16)) if is_half(dtype) else value


@rule(*_INSTRUCTIONS)
def _binary(w: Writer, op: Operation) -> str:
    a, b = op.operands
    return w.compute(f"{_INSTRUCTIONS[type(op)]} {w.typed(a)}, {w.operands[b]}")


@rule(arith.AddfOp, arith.SubfOp)
def _sum(w: Writer, op: arith.AddfOp | arith.SubfOp) -> str:
    flags = " reassoc" if FastMathFlag.REASSOC in op.fastmath.data else ""
    return w.compute(
        f"{'fadd' if isinstance(op, arith.AddfOp) else 'fsub'}{flags} {w.typed(op.lhs)}, {w.operands[op.rhs]}"
    )


@rule(*_INTRINSICS)
def _intrinsic(w: Writer, op: Operation) -> str:
    kind = w.kind(op.results[0])
    suffix = f"{f'v{kind.lanes}' if kind.lanes else ''}{number_kind(kind.dtype)}{8 * kind.dtype.itemsize}"
    spelled, operands = w.type(op.results[0]), w.operands
    arguments = ", ".join([f"{spelled} {operands[value]}" for value in op.operands])
    return w.compute(f"call {spelled} @llvm.{_INTRINSICS[type(op)]}.{suffix}({arguments})")


@rule(*(op for op in math.Math.operations if op.name.removeprefix("math.") in elementary.INLINED | elementary.IN_LIBM))
def _elementary(w: Writer, op: Operation) -> None:
    name, kind, arity = op.name.removeprefix("math."), w.kind(op.results[0]), len(op.operands)
    if kind.lanes or name in elementary.INLINED:
        build = partial(elementary.build, name)
        callee = w.part.helper(f"math.{name}", [kind] * arity, kind, build, inlined=name in elementary.INLINED)
    else:
        # Nothing reads errno, so C's functions count as pure.
        symbol, spelled = elementary.IN_LIBM[name] + "f" * (kind.dtype == F32), in_register(kind.dtype)
        callee = w.part.external(symbol, spelled, [spelled] * arity, "nounwind willreturn memory(none)")
    w.call(callee, op.operands, op.results)


@rule(arith.NegfOp)
def _negate(w: Writer, op: Operation) -> str:
    return w.compute(f"fneg {w.typed(op.operands[0])}")


@rule(arith.CmpiOp, arith.CmpfOp, low.CompareOp)
def _compare(w: Writer, op: arith.CmpiOp | arith.CmpfOp | low.CompareOp) -> str:
    a, b = op.operands
    is_float = is_floating(w.kind(a).dtype)
    numbering = low.FLOAT_PREDICATES if is_float else low.INTEGER_PREDICATES
    predicate = op.predicate if isinstance(op, low.CompareOp) else numbering[op.predicate.value.data]
    return w.compute(f"{'fcmp' if is_float else 'icmp'} {predicate} {w.typed(a)}, {w.operands[b]}")


@rule(arith.SelectOp, low.SelectOp)
def _select(w: Writer, op: Operation) -> str:
    target, kind = w.part.target, w.kind(op.results[0])
    would_branch = target.architecture == "x86_64" and target.vector_bytes < 64 and not kind.lanes
    if (
        would_branch
        and not kind.is_buffer
        and kind.dtype in (F32, F64)
        and _is_read_in_its_block(op.operands[0], op.parent)
    ):
        return _blend(w, *op.operands)
    return w.compute(f"select {', '.join(map(w.typed, op.operands))}")


def _is_read_in_its_block(flag: SSAValue, block: Block | None, depth: int = 4) -> bool:
    """Whether a condition comes from memory, as one from a tape does, and so may well be unpredictable."""
    if not isinstance(op := flag.owner, Operation) or op.parent is not block:
        return False
    if depth and isinstance(op, arith.AndIOp | arith.OrIOp | arith.XOrIOp):
        return any(_is_read_in_its_block(x, block, depth - 1) for x in op.operands)
    return isinstance(op, memref.LoadOp)


def _blend(w: Writer, flag: SSAValue, a: SSAValue, b: SSAValue) -> str:
    """A select by a mask of bits. LLVM must not see that the mask's bits are equal, or it would branch after all."""
    word, ones = f"i{8 * w.kind(a).dtype.itemsize}", w.fresh()
    w.prologue.append(f'{ones} = call {word} asm "", "=r,0"({word} -1) nounwind willreturn memory(none)')
    mask = w.compute(f"mul {word} {w.compute(f'zext {w.typed(flag)} to {word}')}, {ones}")
    first, second = (w.compute(f"bitcast {w.typed(x)} to {word}") for x in (a, b))
    change = w.compute(f"and {word} {w.compute(f'xor {word} {first}, {second}')}, {mask}")
    return w.compute(f"bitcast {word} {w.compute(f'xor {word} {second}, {change}')} to {w.type(a)}")


@rule(low.ConvertOp, *(op for op in arith.Arith.operations if op.name.removeprefix("arith.") in _CONVERSIONS))
def _convert(w: Writer, op: Operation) -> str | None:
    how = op.how if isinstance(op, low.ConvertOp) else op.name.removeprefix("arith.")
    source, target, x = w.kind(op.operands[0]), w.kind(op.results[0]), w.typed(op.operands[0])
    if how == "bitcast" or not (is_half(source.dtype) or is_half(target.dtype)):
        return w.compute(f"{_CONVERSIONS[how]} {x} to {type_of(target)}")
    if {source.dtype, target.dtype} != {F16, F32} or not w.part.target.converts_f16:
        callee = w.part.helper(f"from.{source.dtype}", [source], target, partial(halves.converted, target.dtype))
        return w.call(callee, op.operands, op.results)
    half = lanes_of("half", source.lanes)
    first, second = ("bitcast", "fpext") if how == "extf" else ("fptrunc", "bitcast")
    return w.compute(f"{second} {half} {w.compute(f'{first} {x} to {half}')} to {type_of(target)}")


@rule(arith.IndexCastOp)
def _index_cast(w: Writer, op: Operation) -> str:
    if w.kind(op.operands[0]) is not w.kind(op.results[0]):
        raise Unsupported("an index casts only to and from i64").at(named(op.location, op.name))
    return w.operands[op.operands[0]]


def _splat(w: Writer, element: str, operand: str, lanes: int) -> str:
    if not operand.startswith("%"):
        return f"splat ({element} {operand})"
    type = f"<{lanes} x {element}>"
    first = w.compute(f"insertelement {type} poison, {element} {operand}, i32 0")
    return w.compute(f"shufflevector {type} {first}, {type} poison, <{lanes} x i32> zeroinitializer")


@rule(vector.BroadcastOp)
def _broadcast(w: Writer, op: Operation) -> str:
    return _splat(w, w.type(op.operands[0]), w.operands[op.operands[0]], w.kind(op.results[0]).lanes)


@rule(vector.CreateMaskOp)
def _first_lanes(w: Writer, op: Operation) -> str:
    """Compares in 32 bits, which takes half as many registers."""
    lanes = w.kind(op.results[0]).lanes
    count = w.compute(f"call i64 @llvm.smax.i64({w.typed(op.operands[0])}, i64 0)")
    count = w.compute(f"call i64 @llvm.smin.i64(i64 {count}, i64 {lanes})")
    counts = _splat(w, "i32", w.compute(f"trunc i64 {count} to i32"), lanes)
    return w.compute(f"icmp slt {positions(range(lanes))}, {counts}")


@rule(vector.ShuffleOp)
def _shuffle(w: Writer, op: vector.ShuffleOp) -> str:
    return w.compute(f"shufflevector {', '.join(map(w.typed, op.operands))}, {positions(op.mask.get_values())}")


def _lane(w: Writer, op: vector.ExtractOp | vector.InsertOp, dynamic: Sequence[SSAValue]) -> str:
    return w.typed(dynamic[0]) if dynamic else f"i64 {op.static_position.get_values()[0]}"


@rule(vector.ExtractOp)
def _extract(w: Writer, op: vector.ExtractOp) -> str:
    source, *dynamic = op.operands
    return w.compute(f"extractelement {w.typed(source)}, {_lane(w, op, dynamic)}")


@rule(vector.InsertOp)
def _insert(w: Writer, op: vector.InsertOp) -> str:
    element, destination, *dynamic = op.operands
    return w.compute(f"insertelement {w.typed(destination)}, {w.typed(element)}, {_lane(w, op, dynamic)}")
