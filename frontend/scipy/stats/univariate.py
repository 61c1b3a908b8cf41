"""The methods of every distribution of one variable.

A distribution defines its standard form in private methods such as `_logpdf`, and those are traced through. SciPy's
public methods pick out the elements that are valid. These give all elements to the formula, and choose afterwards.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from scipy.stats import _distn_infrastructure as infrastructure
from scipy.stats import rv_continuous, rv_discrete

from ....dialects.core.elements import is_floating
from ....dialects.core.errors import BadType, Unsupported
from ....dialects.core.types import F64
from ...numpy.common import fresh, static
from ...numpy.typing import ArrayLike, Tensor
from ...python.calling.calls import converted
from ...python.carrying.effects import new
from ...tracing.tracer import Tracer, as_tracer, holds_tracer
from ...transforms.functions import vmap
from .. import implements, members

T = TypeVar("T")
Distribution = rv_continuous | rv_discrete
Generic = infrastructure.rv_generic


def ask(owner: object, name: str, /, *args: object, **kwargs: object) -> Any:
    """Traces through a part of SciPy, or calls our version of it."""
    return converted(getattr(owner, name))(*args, **kwargs)


def operand(x: ArrayLike) -> Tensor:
    """As SciPy takes it, but floats in f64. What is plain stays so, and SciPy itself then computes with it."""
    array = fresh(x) if isinstance(x, Tracer) or holds_tracer(x) else np.asarray(x)
    return array.astype(F64) if is_floating(array.dtype) and array.dtype != F64 else array


def is_constant(x: Tensor | float, value: float) -> bool:
    return not isinstance(x, Tracer) and not np.ndim(x) and bool(x == value)


def replaced(y: Tensor, where: Tensor, by: Tensor | float) -> Tensor:
    return y if is_constant(where, False) else np.where(where, by, y)


def assembled(cls: type[T], **attributes: object) -> T:
    """A frozen distribution. SciPy's constructors would also make a private copy of the family, with its documents."""
    frozen = new(object.__new__(cls))
    vars(frozen).update(attributes)
    return frozen


class Member:
    """One of a family of distributions, with its parameters."""

    def __init__(self, family: Distribution, *args: ArrayLike, **kwargs: ArrayLike) -> None:
        try:
            shapes, loc, scale = family._parse_args(*args, **kwargs)  # pyright: ignore[reportAttributeAccessIssue]
        except TypeError as error:
            raise BadType(f"{family.name} {str(error).partition('() ')[2]}") from None
        self.family, self.is_discrete = family, isinstance(family, rv_discrete)
        self.shapes, self.loc, self.scale = tuple(map(operand, shapes)), operand(loc), operand(scale)

    def ask(self, method: str, *first: ArrayLike, **options: object) -> Any:
        return ask(self.family, method, *first, *self.shapes, **options)

    def standard(self, x: ArrayLike) -> Tensor:
        z = operand(x).astype(F64)
        z = z if is_constant(self.loc, 0) else z - self.loc
        return z if is_constant(self.scale, 1) else z / self.scale

    def placed(self, z: Tensor) -> Tensor:
        """An infinite bound does not move with the parameters."""
        return np.where(np.isinf(z), z, z * self.scale + self.loc)

    def result(self, y: Tensor | float, *operands: Tensor) -> Tracer:
        """With the shape of all operands together. Bad parameters make it NaN, and by a factor, so its slopes too."""
        is_valid = np.logical_and(self.ask("_argcheck"), self.scale > 0)
        y = as_tracer(y, F64)
        if not is_constant(is_valid, True):
            bad = self.family.badvalue
            y = y * np.where(is_valid, 1.0, np.nan) if np.isnan(bad) else np.where(is_valid, y, bad)
        return fresh(np.broadcast_arrays(y, self.loc, *self.shapes, *operands)[0])


def _density(
    method: str, outside: float, family: Distribution, x: ArrayLike, *args: ArrayLike, **kwargs: ArrayLike
) -> Tracer:
    member = Member(family, *args, **kwargs)
    z, (low, high) = member.standard(x), member.ask("_get_support")
    y = member.ask(method, z)
    if member.is_discrete:
        is_point = isinstance(family, infrastructure.rv_sample) or member.ask("_nonzero", z)
        is_inside = (z >= low) & (z <= high) & is_point
    else:
        if method == "_pdf":  # where it vanishes at an end, its formula's slopes are mostly zero times infinity
            is_inside = member.ask("_support_mask", z) & ~((y == 0) & ((z == low) | (z == high)))
        else:
            is_closed = type(family)._support_mask is Generic._support_mask  # pyright: ignore[reportAttributeAccessIssue]
            is_everywhere = is_closed and is_constant(low, -np.inf) and is_constant(high, np.inf)
            is_inside = is_everywhere or member.ask("_support_mask", z)
        y = y / member.scale if method == "_pdf" else y - np.log(member.scale)
    return member.result(y if is_inside is True else np.where(is_inside, y, np.where(np.isnan(z), np.nan, outside)), z)


def _probability(
    method: str, below: float, above: float, family: Distribution, x: ArrayLike, *args: ArrayLike, **kwargs: ArrayLike
) -> Tracer:
    member = Member(family, *args, **kwargs)
    z, (low, high) = member.standard(x), member.ask("_get_support")
    is_inside = ((z >= low) & (z > -np.inf) if member.is_discrete else z > low) & (z < high)
    outside = np.where(z >= high, above, np.where(z <= low, below, np.nan))
    return member.result(np.where(is_inside, member.ask(method, z), outside))


def _quantile(method: str, family: Distribution, q: ArrayLike, *args: ArrayLike, **kwargs: ArrayLike) -> Tracer:
    member = Member(family, *args, **kwargs)
    p, (low, high) = operand(q).astype(F64), member.ask("_get_support")
    at_zero, at_one = (low - member.is_discrete, high)[:: 1 if method == "_ppf" else -1]
    is_inside = (p > 0) & (p < 1)
    z = member.ask(method, replaced(p, ~is_inside, 0.5))
    ends = np.where(p == 0, at_zero, np.where(p == 1, at_one, np.nan))
    return member.result(member.placed(replaced(z, ~is_inside, ends)))


_METHODS = {
    "pdf": partial(_density, "_pdf", 0.0),
    "pmf": partial(_density, "_pmf", 0.0),
    "logpdf": partial(_density, "_logpdf", -np.inf),
    "logpmf": partial(_density, "_logpmf", -np.inf),
    "cdf": partial(_probability, "_cdf", 0.0, 1.0),
    "sf": partial(_probability, "_sf", 1.0, 0.0),
    "logcdf": partial(_probability, "_logcdf", -np.inf, 0.0),
    "logsf": partial(_probability, "_logsf", 0.0, -np.inf),
    "ppf": partial(_quantile, "_ppf"),
    "isf": partial(_quantile, "_isf"),
}


def _counts_as_k(
    version: partial[Tracer], family: Distribution, k: ArrayLike, *args: ArrayLike, **kwargs: ArrayLike
) -> Tracer:
    return version(family, k, *args, **kwargs)


for _name, _version in _METHODS.items():
    implements(*members(rv_continuous, _name))(_version)
    implements(*members(rv_discrete, _name))(_version if _name in ("ppf", "isf") else partial(_counts_as_k, _version))


@implements(Generic.freeze, Generic.__call__)
def freeze(family: Distribution, *args: ArrayLike, **kwargs: ArrayLike) -> infrastructure.rv_frozen:
    member = Member(family, *args, **kwargs)
    cls = infrastructure.rv_discrete_frozen if member.is_discrete else infrastructure.rv_continuous_frozen
    low, high = member.ask("_get_support")
    return assembled(cls, dist=family, args=args, kwds=kwargs, a=low, b=high)


@implements(Generic.support)
def support(family: Distribution, *args: ArrayLike, **kwargs: ArrayLike) -> tuple[Tracer, ...]:
    member = Member(family, *args, **kwargs)
    return tuple(member.result(member.placed(bound)) for bound in member.ask("_get_support"))


@implements(Generic.entropy)
def entropy(family: Distribution, *args: ArrayLike, **kwargs: ArrayLike) -> Tracer:
    """A family's formula may take only scalars."""
    member = Member(family, *args, **kwargs)
    if any(map(np.ndim, member.shapes)):
        shapes = np.broadcast_arrays(*map(as_tracer, member.shapes))
        y = vmap(family._entropy)(*(x.reshape(-1) for x in shapes)).reshape(shapes[0].shape)  # pyright: ignore[reportAttributeAccessIssue]
    else:
        y = member.ask("_entropy")
    return member.result(y + np.log(member.scale))


def _closed_moments(member: Member, wanted: str) -> Sequence[Tensor | None]:
    """The mean, variance, skewness and kurtosis of the standard form, as far as the family gives them."""
    takes_letters = member.family._stats_has_moments  # pyright: ignore[reportAttributeAccessIssue]
    return member.ask("_stats", moments=wanted) if takes_letters else member.ask("_stats")


@implements(Generic.stats)
def stats(family: Distribution, *args: Any, **kwargs: Any) -> Tracer | tuple[Tracer, ...]:
    shapes, loc, scale, wanted = family._parse_args_stats(*args, **kwargs)  # pyright: ignore[reportAttributeAccessIssue]
    member = Member(family, *shapes, loc, *[scale] * isinstance(family, rv_continuous))
    closed = dict(zip("mvsk", _closed_moments(member, wanted)))

    def central(order: int) -> Tensor:
        terms = (
            member.ask("_munp", k) * (-standard("m")) ** (order - k) * math.comb(order, k) for k in range(1, order + 1)
        )
        return sum(terms, (-standard("m")) ** order)

    def standard(letter: str) -> Tensor:
        if (known := closed[letter]) is None:
            known = closed[letter] = {
                "m": lambda: member.ask("_munp", 1),
                "v": lambda: np.where(np.isinf(standard("m")), np.inf, central(2)),
                "s": lambda: central(3) / standard("v") ** 1.5,
                "k": lambda: central(4) / standard("v") ** 2 - 3,
            }[letter]()
        return known

    changes = {"m": member.placed, "v": lambda y: y * member.scale**2}
    found = [member.result(changes.get(letter, operand)(standard(letter))) for letter in "mvsk" if letter in wanted]
    return found[0] if len(found) == 1 else tuple(found)


@implements(Generic.moment)
def moment(family: Distribution, order: int, *args: ArrayLike, **kwargs: ArrayLike) -> Tracer:
    member, order = Member(family, *args, **kwargs), static(order, "the order")
    closed = _closed_moments(member, "mvsk"[:order]) if 0 < order < 5 else [None] * 4
    raw = converted(infrastructure._moment_from_stats)  # pyright: ignore[reportAttributeAccessIssue]

    def term(k: int) -> Tensor:
        standard = raw(k, *closed, family._munp, member.shapes)  # pyright: ignore[reportAttributeAccessIssue]
        return math.comb(order, k) * member.loc ** (order - k) * member.scale**k * standard

    return member.result(term(order) if is_constant(member.loc, 0) else sum(map(term, range(order + 1))))


@implements(Generic.rvs)
def rvs(
    family: Distribution,
    *args: ArrayLike,
    size: int | Sequence[int] | None = None,
    random_state: object = None,
    **kwargs: ArrayLike,
) -> Tracer:
    """The standard form is drawn from while tracing, and then moved and stretched."""
    member = Member(family, *args, **kwargs)
    if member.is_discrete or holds_tracer(member.shapes):
        raise Unsupported("only loc and scale of a continuous distribution may be traced; give uniform draws to ppf")
    size = np.broadcast_shapes(*map(np.shape, (*member.shapes, member.loc, member.scale))) if size is None else size
    return member.result(member.placed(member.ask("rvs", size=size, random_state=random_state)))
