"""Loop code for people to read: shaped memrefs, named values, and nothing that depends on the machine."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import cast

from xdsl.dialects import arith, cf, func, memref, scf
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Block, Operation

from ...dialects.core.elements import is_floating
from ...dialects.core.errors import Unsupported
from ...dialects.core.types import DType, StaticShape, element_type
from ...dialects.tensor import VECTORIZED
from ...dialects.upstream import operation_named
from ...dialects.upstream.memref import CastOp, CopyOp
from ...dialects.upstream.operations import integers, segments
from ..code import Code, Reg, RegLike, RegType, scalar
from ..code.kinds import INDEX, signless
from ..kernels.nest import Number, row_major
from ..memrefs.interface import ERROR

Loops = Iterable[tuple[str, Number]]
"""The name and the extent of each, outermost first."""
_EXTREMA = {"maximum": arith.MaximumfOp, "minimum": arith.MinimumfOp}


@cache
def shaped(shape: StaticShape, dtype: DType) -> RegType:
    return RegType(
        dtype, 0, True, MemRefType(element_type(signless(dtype)), [DYNAMIC_INDEX if n is None else n for n in shape])
    )


def static_shape(kind: RegType) -> StaticShape:
    return tuple(None if n == DYNAMIC_INDEX else n for n in cast(MemRefType[Attribute], kind.type).get_shape())


@dataclass(frozen=True)
class Buffer:
    """A tensor in a row-major memref. For a tape, the shape counts the bytes in use, and the memref may have more."""

    memref: Reg
    shape: tuple[Number, ...]
    whole: bool = True
    """Whether freeing this very memref frees its allocation, as it does not for a view."""

    @property
    def unknown(self) -> list[Number]:
        """The extents that its type leaves open."""
        return _unknown(self.memref.kind, self.shape)


def _unknown(kind: RegType, shape: Sequence[Number]) -> list[Number]:
    return [n for n, static in zip(shape, static_shape(kind), strict=True) if static is None]


def axis_names(rank: int) -> list[str]:
    return list("ijklpq"[:rank]) if rank <= 6 else [f"i{axis}" for axis in range(rank)]


def name(reg: Reg, hint: str | None) -> Reg:
    if reg.value.name_hint is None and reg.known is None:
        reg.value.name_hint = hint
    return reg


class NestCode(Code):
    def fma(self, a: RegLike, b: RegLike, c: RegLike) -> Reg:
        a, b, c = self.alike(a, b, c)
        return c + a * b

    def primitive(self, name: str, *operands: RegLike) -> Reg:
        if name in ("fmod", *_EXTREMA) and is_floating((regs := self.alike(*operands))[0].dtype):
            cls = _EXTREMA.get(name) or cast(type[Operation], operation_named("arith.remf"))
            return self._pure(cls, tuple(regs), regs[0].kind)
        return super().primitive(name, *operands)

    def erf_plus_one(self, x: Reg) -> Reg:
        return self.primitive("erf", x) + 1

    def special(self, function: str, operands: Sequence[Reg]) -> Reg:
        from ..special import inline  # only now, with its tables

        if function not in VECTORIZED:
            raise Unsupported(f"plain loop nests cannot call SciPy, as {function} must").at(self.location)
        return inline(self, function, operands)

    def once(self, key: Hashable, build: Callable[[], Reg]) -> Reg:
        """Builds a value unless one with this key is in scope."""
        if key not in self._shared:
            self._shared[key] = build()
        return self._shared[key]

    def nest(
        self,
        loops: Loops,
        body: Callable[..., Sequence[Reg] | None],
        carried: Sequence[Reg] = (),
        point: Sequence[Reg] = (),
    ) -> list[Reg]:
        """`carried = body(point, *carried)` at each point. A loop of one trip is a loop too."""
        if not (loops := list(loops)):
            return list(body(point, *carried) or ())
        (hint, extent), kinds = loops[0], [x.kind for x in carried]
        bounds = [self.as_kind(bound, INDEX) for bound in (0, extent, 1)]
        with self._inside(block := Block(arg_types=[kind.type for kind in (INDEX, *kinds)])):
            i, *totals = self._arguments(block, [INDEX, *kinds])
            totals = [name(total, "total") for total in totals]
            self._add(scf.YieldOp, self.nest(loops[1:], body, totals, [*point, name(i, hint)]))
        return self._add(scf.ForOp, (*bounds, *carried), kinds, regions=[block])

    def each(self, shape: Sequence[Number], body: Callable[[Sequence[Reg]], None]) -> None:
        self.nest(zip(axis_names(len(shape)), shape), body)

    def require(self, holds: Reg, message: str, error: str = "value") -> None:
        if not holds.known:
            self._add(cf.AssertOp, (holds,), (), {"msg": StringAttr(message)})
            if error != "value":
                cast(Operation, self._block.last_op).attributes[ERROR] = StringAttr(error)

    # Functions. Their 64-bit integers are `i64`, though inside a function they are `index`.

    def parameter_kind(self, kind: RegType) -> RegType:
        return kind if kind.is_buffer else self._stored(kind.dtype)

    def open(self, kinds: Sequence[RegType], hints: Sequence[str]) -> list[Reg]:
        block = self.function.body.block
        for kind in (kinds := [self.parameter_kind(kind) for kind in kinds]):
            block.insert_arg(kind.type, len(block.args))
        return [name(self._unword(name(reg, hint)), hint) for reg, hint in zip(self._arguments(block, kinds), hints)]

    def finish(self, results: Sequence[Reg]) -> None:
        self._add(func.ReturnOp, [self._word(reg) for reg in results])
        self.function.update_function_type()

    def invoke(self, callee: SymbolRefAttr, arguments: Sequence[Reg], kinds: Sequence[RegType]) -> list[Reg]:
        operands, kinds = [self._word(reg) for reg in arguments], [self.parameter_kind(kind) for kind in kinds]
        return [self._unword(reg) for reg in self._add(func.CallOp, operands, kinds, {"callee": callee})]

    # Memory

    def _indices(self, numbers: Iterable[Number]) -> list[Reg]:
        return [self.as_kind(n, INDEX) for n in numbers]

    def read(self, source: Buffer, place: Sequence[Number] = ()) -> Reg:
        kind = self._stored(source.memref.dtype)
        return self._unword(self._add(memref.LoadOp, (source.memref, *self._indices(place)), (kind,))[0])

    def write(self, value: RegLike, target: Buffer, place: Sequence[Number] = ()) -> None:
        value = self._word(self.as_kind(value, scalar(target.memref.dtype)))
        self._add(memref.StoreOp, (value, target.memref, *self._indices(place)))

    def measured(self, source: Reg) -> Buffer:
        def extent(axis: int) -> Reg:
            return name(self._pure(memref.DimOp, (source, self.reg(axis)), INDEX), "size")

        return Buffer(source, tuple(extent(i) if n is None else n for i, n in enumerate(static_shape(source.kind))))

    def _make(
        self, cls: type[Operation], operands: Sequence[Reg], kind: RegType, properties: Mapping[str, Attribute]
    ) -> Reg:
        return self._add(cls, operands, (kind,), properties)[0]

    def allocate(self, kind: RegType, shape: Sequence[Number], hint: str | None = None) -> Buffer:
        sizes = self._indices(_unknown(kind, shape))
        return Buffer(name(self._make(memref.AllocOp, sizes, kind, segments(sizes, ())), hint), tuple(shape))

    def free(self, allocation: Reg) -> None:
        self._add(memref.DeallocOp, (allocation,))

    def copy_into(self, target: Buffer, source: Buffer) -> Buffer:
        self._add(CopyOp, (source.memref, target.memref))
        return target

    def fill_with(self, target: Buffer, value: RegLike) -> None:
        self.each(target.shape, lambda point: self.write(value, target, point))

    def global_buffer(self, symbol: str, kind: RegType) -> Buffer:
        return self.measured(name(self._make(memref.GetGlobalOp, (), kind, {"name": SymbolRefAttr(symbol)}), symbol))

    def retyped(self, source: Buffer, kind: RegType, shape: Sequence[Number]) -> Buffer:
        """The same extents, of which the type states more or fewer."""
        cast = source.memref if source.memref.kind is kind else self._make(CastOp, (source.memref,), kind, {})
        return Buffer(cast, tuple(shape), source.whole)

    def reshaped(self, source: Buffer, kind: RegType, shape: Sequence[Number]) -> Buffer:
        sizes = [self.reg(n) if static is None else static for n, static in zip(shape, static_shape(kind))]
        lists = {"static_offsets": [0], "static_sizes": sizes, "static_strides": row_major(sizes)}
        operands = [[source.memref], *([n for n in numbers if isinstance(n, Reg)] for numbers in lists.values())]
        static = {key: integers(DYNAMIC_INDEX if isinstance(n, Reg) else n for n in lists[key]) for key in lists}
        view = self._make(memref.ReinterpretCastOp, [*chain(*operands)], kind, static | segments(*operands))
        return Buffer(view, tuple(shape), whole=False)

    def viewed(self, bytes: Reg, start: Number, kind: RegType, shape: Sequence[Number]) -> Buffer:
        operands = bytes, *self._indices([start, *_unknown(kind, shape)])
        return Buffer(self._make(memref.ViewOp, operands, kind, {}), tuple(shape), whole=False)
