"""Converts between cotangents and what users give and get, which has the type of the value itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import FunctionType, TensorType
from xdsl.ir import Attribute

from ....dialects import tensor as tsr
from ....dialects.core.types import AdtType
from ....dialects.core.value import Val
from ....dialects.graph.data import pack, switch, unpack
from ....dialects.graph.functions import call
from .mirrors import Tangents, type_name
from .presence import Partial


class Boundary:
    def __init__(self, tangents: Tangents) -> None:
        self.tangents = tangents
        self._names: dict[tuple[str, Attribute], str] = {}

    def ones(self, value: Val) -> Val:
        """The cotangent that is 1 for every float in the value."""
        return self._mirrored("ones", value, lambda x: x.builder.full(x.shape, 1, x.dtype))

    def cotangent(self, value: Val, primal: Val) -> Val:
        """The cotangent of `primal` that holds the floats of the value."""
        if isinstance(value.type, TensorType):
            return tsr.with_shape(value, primal.shape)
        return self._mirrored("mirror", value, lambda x: x)

    def gradient(self, primal: Val, cotangent: Val | None) -> Val:
        """A value of the primal's structure, with the cotangent's floats, and zeros for all other numbers."""
        tangents = self.tangents
        if isinstance(primal.type, TensorType):
            return tsr.zeros_like(primal) if cotangent is None else tsr.with_shape(cotangent, primal.shape)
        if not isinstance(primal.type, AdtType):
            return primal
        if cotangent is None and tangents.has(primal.type):
            cotangent = tangents.zero_like(primal)

        def fill(variant: str, fields: list[Val], value: Val, *mirror: Val) -> Val:
            floats = [x for x in fields if tangents.has(x.type)]
            parts = {x: g.value for x, g in zip(floats, tangents.unpack(mirror[0], variant, floats))} if floats else {}
            filled = [self.gradient(x, parts.get(x)) for x in fields]
            return pack(value.builder, value.type, variant, filled, [x.type for x in fields])

        return self._by_variant("gradient", [primal, *([] if cotangent is None else [cotangent])], primal.type, fill)

    def _mirrored(self, verb: str, value: Val, leaf: Callable[[Val], Val]) -> Val:
        tangents = self.tangents
        if isinstance(value.type, TensorType):
            return leaf(value)
        if not isinstance(value.type, AdtType):
            return tangents.zero_like(value)

        def mirror(variant: str, fields: list[Val], value: Val) -> Val:
            parts = [Partial(self._mirrored(verb, x, leaf)) for x in fields if tangents.has(x.type)]
            return tangents.pack(value.builder, value.type, variant, parts)

        return self._by_variant(verb, [value], tangents.of(value.type), mirror)

    def _by_variant(self, verb: str, arguments: Sequence[Val], result: Attribute, arm: Callable[..., Val]) -> Val:
        """Calls the function that gives `arm(variant, fields, *arguments)` for the variant of its first argument."""
        builder, type, symbols = arguments[0].builder, arguments[0].type, self.tangents.symbols
        signature = FunctionType.from_lists([x.type for x in arguments], [result])
        constructors = self.tangents.variants[type]

        def body(_: object, value: Val, *others: Val) -> list[Val]:
            def case(name: str) -> list[Val]:
                return [arm(name, unpack(value, name, constructors[name]), value, *others)]

            return switch(value, list(constructors), case)

        if (verb, type) not in self._names:
            name = self._names[verb, type] = symbols.reserve(f"{verb}_{type_name(type)}")
            symbols.define_function(name, signature, builder.location, body)
        return call(builder, self._names[verb, type], signature, arguments)[0]
