"""Nested Python values where control flow meets: which of their leaves vary, and with what types."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from optree import PyTreeSpec
from xdsl.ir import Attribute

from ...dialects.core.errors import BadType, Error
from ...dialects.core.types import ELEMENT_TYPES, DType, StaticShape, tensor_type
from ...dialects.core.value import Val
from . import tree
from .trace import current
from .tracer import NUMBERS, Tracer, as_tracer


class Mismatch(BadType):
    """Two values cannot become one. The message reads "one and the other"."""


@dataclass(frozen=True)
class Kind:
    """The type of a traced value."""

    shape: StaticShape
    dtype: DType
    weak: bool = False

    @staticmethod
    def of(x: Any) -> Kind | None:
        """None for what cannot be traced."""
        if type(x) in NUMBERS:
            return Kind((), NUMBERS[type(x)], True)
        if isinstance(x, np.ndarray | np.generic):
            return Kind(x.shape, x.dtype)
        if isinstance(x, Tracer):
            return Kind(x.value.static_shape, x.dtype, x.weak)
        return Kind(x.static_shape, x.dtype) if isinstance(x, Val) else None

    @property
    def type(self) -> Attribute:
        return tensor_type(self.shape, self.dtype)

    def join(self, other: Kind) -> Kind:
        """A weak type gives way to a strong one, and a known extent to an unknown one."""
        pairs = list(zip(self.shape, other.shape))
        fits = len(self.shape) == len(other.shape) and all(m == n or None in (m, n) for m, n in pairs)
        dtype = np.result_type(*(kind.dtype.type(0).item() if kind.weak else kind.dtype for kind in (self, other)))
        if not fits or any(not kind.weak and kind.dtype != dtype for kind in (self, other)):
            raise Mismatch(f"{self} and {other}")
        return Kind(tuple(m if m == n else None for m, n in pairs), dtype, self.weak and other.weak)

    def __str__(self) -> str:
        if self.weak:
            return type(self.dtype.type(0).item()).__name__
        element = ELEMENT_TYPES.get(self.dtype, self.dtype)
        return f"{element}[{', '.join('?' if n is None else str(n) for n in self.shape)}]"


@dataclass(frozen=True, eq=False)
class Leaf:
    """A leaf as it was at one moment: a tracer may be assigned to later, or its scope may close."""

    item: Any
    kind: Kind | None
    held: Val | Error | None = None
    varies: bool = False

    @staticmethod
    def of(item: Any) -> Leaf:
        try:
            return Leaf(item, Kind.of(item), item.value if isinstance(item, Tracer) else None)
        except Error as error:  # which matters only if the value is needed
            return Leaf(item, None, error)

    def value(self, kind: Kind) -> Val:
        if isinstance(self.held, Error):
            raise self.held
        value = self.item if isinstance(self.item, Val) else self.held
        value = as_tracer(self.item, kind.dtype).value if value is None else value.astype(kind.dtype)
        return value.builder.coerce(value, kind.type)

    def merge(self, other: Leaf) -> Leaf:
        if not (self.varies or other.varies) and _same(self.item, other.item):
            return self
        if self.kind is None or other.kind is None:
            raise Mismatch(f"{self} and {other}")
        kind = self.kind.join(other.kind)
        return self if self.varies and kind == self.kind else Leaf(None, kind, varies=True)

    def __str__(self) -> str:
        if isinstance(self.held, Error):
            return "an array whose value is uncertain"
        return str(self.kind) if self.kind else repr(self.item)


def _same(a: Any, b: Any) -> bool:
    plain = type(a) is type(b) and isinstance(a, int | float | str | np.generic)
    return a is b or (plain and repr(a) == repr(b))


def is_numeric(x: Any) -> bool:
    return type(x) in NUMBERS or isinstance(x, Tracer | np.ndarray | np.generic)


@dataclass(frozen=True, eq=False)
class Form:
    """A nested value. The leaves that vary become operands and results in the IR; the others stay in Python."""

    structure: PyTreeSpec
    leaves: tuple[Leaf, ...]

    @staticmethod
    def of(value: Any) -> Form:
        items, structure = tree.flatten(value)
        return Form(structure, tuple(map(Leaf.of, items)))

    @staticmethod
    def numeric(value: Any) -> Form:
        """With every array and number varying."""
        return Form.of(value).varying(is_numeric)

    def varying(self, chosen: Callable[[Any], bool]) -> Form:
        leaves = [replace(leaf, varies=True) if chosen(leaf.item) else leaf for leaf in self.leaves]
        for leaf in leaves:
            if leaf.varies and isinstance(leaf.held, Error):
                raise leaf.held
        return Form(self.structure, tuple(leaves))

    def merge(self, other: Form) -> Form:
        """The form that holds both: this very one, if it already does."""
        if self.structure != other.structure:
            raise Mismatch(f"{self} and {other}")
        leaves = tuple(map(Leaf.merge, self.leaves, other.leaves))
        return self if leaves == self.leaves else Form(self.structure, leaves)

    @property
    def kinds(self) -> list[Kind]:
        return [leaf.kind for leaf in self.leaves if leaf.varies and leaf.kind]

    @property
    def types(self) -> list[Attribute]:
        return [kind.type for kind in self.kinds]

    def values(self, source: Form | None = None) -> list[Val]:
        """What varies, taken from a value that this form holds: by default the one that it was made of."""
        pairs = zip(self.leaves, (source or self).leaves)
        return [found.value(leaf.kind) for leaf, found in pairs if leaf.varies and leaf.kind]

    def placeholders(self) -> list[Val]:
        """Values for a path on which nothing reads them."""
        builder = current().builder
        return [builder.coerce(builder.full([n or 0 for n in k.shape], 0, k.dtype), k.type) for k in self.kinds]

    def tracers(self, values: Iterable[Val], readonly: str = "") -> list[Tracer]:
        return [Tracer(value, kind.weak and not value.ndim, readonly) for kind, value in zip(self.kinds, values)]

    def fill(self, items: Iterable[Any]) -> Any:
        """The nested value with these for the leaves that vary."""
        given = iter(items)
        return self.structure.unflatten([next(given) if leaf.varies else leaf.item for leaf in self.leaves])

    def build(self, values: Sequence[Val], readonly: str = "") -> Any:
        return self.fill(self.tracers(values, readonly))

    def children(self) -> list[Form]:
        """The forms of a tuple's items."""
        leaves = iter(self.leaves)
        return [Form(child, tuple(islice(leaves, child.num_leaves))) for child in self.structure.children()]

    def strong(self) -> Form:
        leaves = (replace(leaf, kind=replace(leaf.kind, weak=False)) if leaf.kind else leaf for leaf in self.leaves)
        return Form(self.structure, tuple(leaves))

    def __str__(self) -> str:
        return str(self.leaves[0]) if self.structure.is_leaf() else tree.spell(self.structure)
