"""A rolled loop gives one type to the numbers that it brings together. If that would show, it is unrolled."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from ....dialects.core.elements import number_kind
from ....dialects.core.errors import Unsupported
from ....dialects.core.types import DType
from ..numbers.spans import Span
from ..sources.location import is_in_a_library
from ..trace import current, here
from ..tracer import Tracer, is_traced

EXACT_AS_A_FLOAT = 2**53
_KINDS = "bifc"


@dataclass
class Promotions:
    lost: set[str] = field(default_factory=set)
    """The kinds of number that have become others."""
    count: int = 0
    loops: list[Hashable] = field(default_factory=list)
    """The rolled loops in which they have."""
    questions: int = 0
    """How often the class of a traced number has been asked for."""


def promotions() -> Promotions:
    return current().part(Promotions)


def promoted(source: DType, target: DType, span: Span | None = None) -> None:
    """The span is that of one of Python's integers."""
    if not current().tentative or source == target:
        return
    if span and (span.is_foreseen or span.constant is not None) and not _holds(target, span):
        raise Unsupported(f"one of Python's integers would have to become {target}").at(here())
    if number_kind(source) != number_kind(target):
        promotions().lost.add(number_kind(source))
        promotions().count += 1


def _holds(dtype: DType, span: Span) -> bool:
    """A short integer would wrap around where Python's do not. A round number such as `10**18` is a float already."""
    if number_kind(dtype) == "i":
        return dtype.itemsize >= 4 or span.magnitude <= 1
    return span.magnitude <= EXACT_AS_A_FLOAT or float(span.constant or 0) == span.constant


def other_guises(x: object) -> list[complex]:
    """A number of each other class that this one may have in Python. The user's code is asking which it has."""
    if not (isinstance(x, Tracer) and is_traced(x)) or x.is_array or is_in_a_library():
        return []
    promotions().questions += 1
    narrower = zip(_KINDS[: _KINDS.index(number_kind(x.dtype))], (False, 0, 0.0))
    return [example for kind, example in narrower if kind in promotions().lost]


def doubt_the_class() -> None:
    """Has the loops that promoted it unrolled, unless they must be traced."""
    trace, loops = current(), promotions().loops
    trace.choices.doubts.update(dict.fromkeys(loops, -1))
    if trace.tentative or loops:
        raise Unsupported("the class of this number differs between the trips of a loop").at(here())
