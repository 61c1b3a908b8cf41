"""Nested Python values where control flow meets: which of their leaves vary, and with what types."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from optree import PyTreeSpec
from xdsl.ir import Attribute

from ....dialects.core.errors import BadType, Error
from ....dialects.core.types import ELEMENT_TYPES, F64, I64, DType, StaticShape, tensor_type
from ....dialects.core.value import Val
from ....runtime.dlpack import can_be_viewed, viewed_if_foreign
from .. import outside, tree
from ..numbers.integers import TracedInteger, integer_of, is_integer, span_of
from ..numbers.spans import Guess, Span
from ..numbers.wide import Wide
from ..trace import current, is_tracing
from ..tracer import NUMBERS, Tracer, as_tracer, require_plain_class


class Mismatch(BadType):
    """Two values cannot become one. The message reads "one and the other"."""


def require_one_order(a: tree.KeyOrders, b: tree.KeyOrders) -> None:
    for first, second in zip(a, b):
        if first != second:
            raise Mismatch(f"a dict with the keys {first[0]} and one with {second[0]}")


@dataclass(frozen=True)
class Kind:
    """The type of a traced value."""

    shape: StaticShape
    dtype: DType
    weak: bool = False
    is_boxed: bool = False
    """At rank 0, whether it is an array rather than a scalar."""
    is_frozen: bool = False
    """Only of the arguments of a compiled function."""

    @staticmethod
    def of(x: Any) -> Kind | None:
        """None for what cannot be traced."""
        if type(x) in NUMBERS:
            return Kind((), NUMBERS[type(x)], True)
        if isinstance(x, np.ndarray | np.generic) or can_be_viewed(x):
            x = viewed_if_foreign(x)
            require_plain_class(x)
            is_boxed = isinstance(x, np.ndarray) and not x.ndim
            return Kind(x.shape, x.dtype if x.dtype.isnative else x.dtype.newbyteorder("="), False, is_boxed)
        if isinstance(x, TracedInteger):
            return Kind((), I64, True)
        if isinstance(x, Tracer):
            return Kind(x.shape if x.is_known else x.value.static_shape, x.dtype, x.weak, x.is_boxed and not x.ndim)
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
        shape = tuple(m if m == n else None for m, n in pairs)
        return Kind(shape, dtype, self.weak and other.weak, self.is_boxed and other.is_boxed)

    def __str__(self) -> str:
        if self.weak:
            return type(self.dtype.type(0).item()).__name__
        element = ELEMENT_TYPES.get(self.dtype, self.dtype)
        return f"{'frozen ' * self.is_frozen}{element}[{', '.join('?' if n is None else str(n) for n in self.shape)}]"


@dataclass(frozen=True, eq=False)
class Leaf:
    """A leaf as it was at one moment: a tracer may be assigned to later, or its scope may close."""

    item: Any
    kind: Kind | None
    held: Val | Wide | Error | None = None
    varies: bool = False
    span: Span | None = None
    """Of one of Python's integers. Without a span it varies as a single i64, which is checked."""
    guess: Guess | None = None
    """How the span came about, if a loop or a recursion carries the integer."""

    @staticmethod
    def of(item: Any) -> Leaf:
        try:
            return Leaf(item, Kind.of(item), _held(item), span=_span(item))
        except Error as error:  # which matters only if the value is needed
            return Leaf(item, None, error)

    @property
    def has_twin(self) -> bool:
        return self.span is not None and not self.span.fits

    def value(self, kind: Kind) -> Val:
        if isinstance(self.held, Error):
            raise self.held
        if isinstance(self.item, Val):
            value = self.item.astype(kind.dtype)
        elif isinstance(self.held, Wide):
            value = TracedInteger(self.held).value_as(kind.dtype)
        elif self.held is None:
            value = as_tracer(self.item, kind.dtype).value
        else:
            value = Tracer(self.held, self.kind is not None and self.kind.weak).value_as(kind.dtype)
        return value.builder.coerce(value, kind.type)

    def with_twin(self) -> list[Val]:
        """Of one of Python's integers."""
        integer = Wide.holding(self.held) if isinstance(self.held, Val) else self.held
        integer = integer if isinstance(integer, Wide) else integer_of(self.item)
        return [integer.bits, integer.twin]

    def tracer(self, values: Iterator[Val], readonly: str) -> Tracer:
        """Stands for what varies, and takes as many values as that needs."""
        assert self.kind is not None
        value = next(values)
        if self.span is None or self.kind.dtype != I64:
            tracer = Tracer(value, self.kind.weak and not value.ndim, readonly)
            tracer.is_boxed = self.kind.is_boxed and not readonly
            return tracer
        twin = next(values) if self.has_twin else value
        span = replace(self.span, is_foreseen=False) if self.guess else self.span
        return TracedInteger(Wide.of(value, span, lambda: twin))

    def join(self, other: Leaf) -> Leaf:
        """The leaf that holds both."""
        return self._either(other, self.span and other.span and self.span | other.span, None)

    def merge(self, other: Leaf) -> Leaf:
        """As `join`, but a span grows in a few large steps, so that repeated merging comes to an end."""
        if self.span is None or other.span is None:
            return self._either(other, None, None)
        first = self.guess or Guess(self.span, self.span)
        guess = first.widened(other.span)
        return self._either(other, guess.span, self.guess if guess is first and self.varies else guess)

    def _either(self, other: Leaf, span: Span | None, guess: Guess | None) -> Leaf:
        if not (self.varies or other.varies) and _same(self.item, other.item):
            return self
        if self.kind is None or other.kind is None:
            raise Mismatch(f"{self} and {other}")
        kind = self.kind.join(other.kind)
        is_same = self.varies and (kind, span) == (self.kind, self.span) and self.guess is guess
        return self if is_same else Leaf(None, kind, None, True, span, guess)

    def __str__(self) -> str:
        if isinstance(self.held, Error):
            return "an array whose value is uncertain"
        return str(self.kind) if self.kind else repr(self.item)


def _held(x: Any) -> Val | Wide | None:
    if isinstance(x, TracedInteger):
        return x.integer
    if isinstance(x, np.ndarray) and is_tracing() and x.dtype in ELEMENT_TYPES:
        return as_tracer(x).value
    return x.value if isinstance(x, Tracer) and x.dtype in ELEMENT_TYPES else None


def _span(x: Any) -> Span | None:
    if not is_integer(x):
        return None
    return Span(0, 1) if isinstance(x, Tracer) and x.dtype != I64 else span_of(x)


def _same(a: Any, b: Any) -> bool:
    plain = type(a) is type(b) and isinstance(a, int | float | complex | str | np.generic)
    return a is b or (plain and repr(a) == repr(b))


def is_numeric(x: Any) -> bool:
    return type(x) in NUMBERS or isinstance(x, Tracer | np.ndarray | np.generic) or can_be_viewed(x)


@dataclass(frozen=True, eq=False)
class Form:
    """A nested value. The leaves that vary become operands and results in the IR; the others stay in Python."""

    structure: PyTreeSpec
    leaves: tuple[Leaf, ...]

    @staticmethod
    def of(value: Any) -> Form:
        items, structure = tree.flatten(outside.used(value))
        return Form(structure, tuple(map(Leaf.of, items)))

    @staticmethod
    def numeric(value: Any) -> Form:
        """With every array and number varying."""
        return Form.of(value).varying(is_numeric)

    def varying(self, chosen: Callable[[Any], bool]) -> Form:
        """With the chosen leaves standing for any value of their types."""
        leaves = self.passed(chosen).leaves
        return Form(self.structure, tuple(replace(leaf, span=None) if leaf.varies else leaf for leaf in leaves))

    def passed(self, chosen: Callable[[Any], bool] = is_numeric) -> Form:
        """With the chosen leaves going through control flow as they are, integers of any size included."""
        leaves = [replace(leaf, varies=True) if chosen(leaf.item) else leaf for leaf in self.leaves]
        for leaf in leaves:
            if leaf.varies and isinstance(leaf.held, Error):
                raise leaf.held
        return Form(self.structure, tuple(leaves))

    def join(self, other: Form) -> Form:
        """The form that holds what two paths give."""
        return self._combined(other, Leaf.join)

    def merge(self, other: Form) -> Form:
        """The form that also holds what a trip or a call made of this one: this very one, if it already does."""
        return self._combined(other, Leaf.merge)

    def _combined(self, other: Form, combine: Callable[[Leaf, Leaf], Leaf]) -> Form:
        if self.structure != other.structure:
            raise Mismatch(f"{self} and {other}")
        leaves = tuple(map(combine, self.leaves, other.leaves))
        return self if leaves == self.leaves else Form(self.structure, leaves)

    @property
    def outgrows_python(self) -> bool:
        """Whether it carries an integer that Python knew exactly, and that may grow too large to stay exact."""
        guesses = (leaf.guess for leaf in self.leaves if leaf.guess and leaf.guess.first.constant is not None)
        return any(not (guess.span.is_exact or guess.span.is_foreseen) for guess in guesses)

    @property
    def kinds(self) -> list[Kind]:
        """One for each leaf that varies."""
        return [leaf.kind for leaf in self.leaves if leaf.varies and leaf.kind]

    @property
    def _value_kinds(self) -> list[Kind]:
        """One for each value in the IR."""
        varying = ((leaf.kind, leaf.has_twin) for leaf in self.leaves if leaf.varies and leaf.kind)
        return [part for kind, has_twin in varying for part in ((kind, Kind((), F64)) if has_twin else (kind,))]

    @property
    def types(self) -> list[Attribute]:
        return [kind.type for kind in self._value_kinds]

    def values(self, source: Form | None = None) -> list[Val]:
        """What varies, taken from a value that this form holds: by default the one that it was made of."""
        values: list[Val] = []
        for leaf, found in zip(self.leaves, (source or self).leaves):
            if leaf.varies and leaf.kind:
                values += found.with_twin() if leaf.has_twin else [found.value(leaf.kind)]
        return values

    def placeholders(self) -> list[Val]:
        """Values for a path on which nothing reads them."""
        builder, kinds = current().builder, self._value_kinds
        return [builder.coerce(builder.full([n or 0 for n in k.shape], 0, k.dtype), k.type) for k in kinds]

    def tracers(self, values: Iterable[Val], readonly: str = "") -> list[Tracer]:
        """One for each leaf that varies."""
        given = iter(values)
        return [leaf.tracer(given, readonly) for leaf in self.leaves if leaf.varies and leaf.kind]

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
        leaves = (replace(x, kind=replace(x.kind, weak=False), span=None) if x.kind else x for x in self.leaves)
        return Form(self.structure, tuple(leaves))

    def __str__(self) -> str:
        return str(self.leaves[0]) if self.structure.is_leaf() else tree.spell(self.structure)
