"""The types that hold cotangents, with their zeros and sums.

A float tensor holds its own. A data or function type gets a *mirror*: a variant for each of its own that has
floats, holding only those, each with its flag of presence; and `Zero`, since there is no other zero without a value's
structure. Where no forward value is at hand to tell the extents, in mirrors and in shadow cells, an empty tensor stands
for a dynamic zero.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, TensorType
from xdsl.ir import Attribute, Block, Operation

from ....dialects import tensor as tsr
from ....dialects.core.builder import Builder
from ....dialects.core.types import AdtType, is_dynamic, is_float_tensor
from ....dialects.core.value import Val
from ....dialects.graph.control import CONDITION
from ....dialects.graph.data import Constructors, is_, pack, switch, unpack, variants
from ....dialects.graph.functions import call
from ...rewriting.rebuild import placeholder
from ...rewriting.symbols import SymbolTable
from .presence import Partial, pairs

ZERO = "Zero"


def type_name(type: Attribute) -> str:
    return type.symbol.string_value() if isinstance(type, AdtType) else "Closure"


def _is_sparse(x: Val) -> bool:
    while link := x.made_by(tsr.AddAtOp) or x.made_by(tsr.ScatterAddOp):
        x = link[1][0]
    return tsr.is_filled_with(x, 0)


def _add_tensors(a: Val, b: Val) -> Val:
    """The builder moves a sparse term's updates onto the other term, if no change of shape stands in the way."""
    for total, term in ((a, b), (b, a)):
        if (reshaped := term.made_by(tsr.ReshapeOp)) and _is_sparse(updates := reshaped[1][0]):
            return tsr.reshape(tsr.reshape(total, updates.shape) + updates, term.shape)
    return a + tsr.with_shape(b, a.shape) if _is_sparse(a) else tsr.with_shape(a, b.shape) + b


class Tangents:
    def __init__(self, symbols: SymbolTable) -> None:
        self.symbols, self.variants = symbols, variants(symbols.module)
        self._with_floats: set[Attribute] = set()
        self._mirrors: dict[Attribute, AdtType] = {}
        self._mirror_variants: dict[Attribute, Constructors] = {}
        self._scalar_sums: set[Operation | Block] = set()
        self._sums: dict[Attribute, str] = {}
        while found := {
            type
            for type, constructors in self.variants.items()
            if not self.has(type) and any(self.has(field) for fields in constructors.values() for field in fields)
        }:
            self._with_floats |= found

    def has(self, type: Attribute) -> bool:
        """Whether values of this type have cotangents. Those of references are in shadow cells instead."""
        return is_float_tensor(type) or type in self._with_floats

    def of(self, type: Attribute) -> Attribute:
        if isinstance(type, TensorType):
            return type
        if type not in self._mirrors:
            mirror = self._mirrors[type] = self.symbols.reserve_type(f"{type_name(type)}Tangent")
            fields = {
                f"d{name}": [part for t in ts if self.has(t) for part in self.parcel_types(t, False)]
                for name, ts in self.variants[type].items()
            }
            self._mirror_variants[mirror] = {ZERO: [], **{name: ts for name, ts in fields.items() if ts}}
            self.symbols.define_type(mirror, self._mirror_variants[mirror])
        return self._mirrors[type]

    def parcel_types(self, type: Attribute, with_counts: bool) -> list[Attribute]:
        return [self.of(type), CONDITION, *([type] if with_counts else [])]

    # Zeros

    def compact_zero(self, builder: Builder, type: Attribute) -> Val:
        """The zero cotangent for a value of this type, whatever its extents."""
        return placeholder(builder, type) if isinstance(type, TensorType) else pack(builder, self.of(type), ZERO, [])

    def zero_like(self, primal: Val) -> Val:
        is_tensor = isinstance(primal.type, TensorType)
        return tsr.zeros_like(primal) if is_tensor else self.compact_zero(primal.builder, primal.type)

    def expanded(self, compact: Val, primal: Val) -> Val:
        """A cotangent from a mirror or a shadow cell, with the forward value's shape even if it is zero."""
        if not is_dynamic(compact.type):
            return compact
        shape, empty = primal.shape, tsr.equal(compact.size, 0)
        (full,) = primal.builder.if_(empty, lambda: [tsr.zeros_like(primal)], lambda: [tsr.with_shape(compact, shape)])
        return tsr.with_shape(full, shape)

    # Variants

    def pack(self, builder: Builder, type: Attribute, variant: str, cotangents: Sequence[Partial]) -> Val:
        """The cotangent of a variant of `type`, from those of its fields that have any."""
        mirror, name = self.of(type), f"d{variant}"
        if not cotangents:
            return pack(builder, mirror, ZERO, [])
        return pack(
            builder, mirror, name, [x for g in cotangents for x in g.parcel(False)], self._mirror_variants[mirror][name]
        )

    def unpack(self, cotangent: Val, variant: str, primals: Sequence[Val]) -> list[Partial]:
        """The inverse of `pack`, given the forward values of those fields."""

        def fields() -> list[Val]:
            name = f"d{variant}"
            compact = unpack(cotangent, name, self._mirror_variants[cotangent.type][name])
            return [y for (g, flag), x in zip(pairs(compact), primals) for y in (self.expanded(g, x), flag)]

        def zeros() -> list[Val]:
            return [y for x in primals for y in (self.zero_like(x), x.builder.constant(False))]

        if not primals:
            return []
        return list(map(Partial.received, pairs(cotangent.builder.if_(is_(cotangent, ZERO), zeros, fields))))

    # Sums

    def add(self, a: Val, b: Val) -> Val:
        if isinstance(a.type, TensorType) and a.ndim:
            return _add_tensors(a, b)
        if isinstance(a.type, TensorType):
            total = b if tsr.is_filled_with(a, 0) else a if tsr.is_filled_with(b, 0) else a + b
            self._scalar_sums.update([] if total in (a, b) else [total.ssa.owner])
            return total
        for x, other in ((a, b), (b, a)):
            if (zero := is_(other, ZERO).known) is not None and zero:
                return x
        type = FunctionType.from_lists([a.type, a.type], [a.type])
        if a.type not in self._sums:
            name = self._sums[a.type] = self.symbols.reserve(f"add_{type_name(a.type)}")
            self.symbols.define_function(name, type, a.builder.location, self._add_mirrors)
        return call(a.builder, self._sums[a.type], type, [a, b])[0]

    def add_compact(self, a: Val, b: Val) -> Val:
        """`add`, where either may be a compact zero."""
        if not is_dynamic(a.type):
            return self.add(a, b)
        if_ = a.builder.if_

        def unless_empty() -> list[Val]:
            return if_(tsr.equal(b.size, 0), lambda: [a], lambda: [self.add(a, b)])

        return if_(tsr.equal(a.size, 0), lambda: [b], unless_empty)[0]

    def is_sum(self, op: Operation) -> bool:
        if isinstance(op, func.CallOp):
            return op.callee.string_value() in self._sums.values()
        return isinstance(op, tsr.AddOp) and op in self._scalar_sums

    def _add_mirrors(self, builder: Builder, a: Val, b: Val) -> list[Val]:
        constructors = self._mirror_variants[a.type]

        def add_variant(name: str) -> list[Val]:
            if name == ZERO:
                return [b]
            types = constructors[name]
            fields = zip(unpack(a, name, types), unpack(b, name, types))
            sums = [x | y if x.type == CONDITION else self.add_compact(x, y) for x, y in fields]
            return [pack(builder, a.type, name, sums, types)]

        return builder.if_(is_(b, ZERO), lambda: [a], lambda: switch(a, list(constructors), add_variant))
