"""Reductions, and the contraction of two tensors."""

from __future__ import annotations

import itertools
import math
import re
from functools import lru_cache
from string import ascii_letters
from typing import ClassVar

import numpy as np

from ..core.access import (
    Access,
    AnyExtent,
    AnyShape,
    Apply,
    Expression,
    Factor,
    Input,
    Measured,
    Products,
    Store,
    SumOfProducts,
)
from ..core.elements import F64, has_tangent
from ..core.errors import BadValue
from ..core.lanes import Batch, Lanes
from ..core.operators import Cotangents, Primitive
from ..core.settings import Ints, Text
from ..core.types import Array, DType, estimate, layout_of
from ..core.value import Axes, Extent, Val
from .affine import Affine, Index, indices, is_
from .elementwise import AddOp, Binary, MaximumOp, MinimumOp, eq, equal, highest, lowest, ne, require_kind, select
from .extents import normalize_axes, require
from .shapes import expand_dims, spread
from .views import view

LONGEST_UNROLLED_REDUCTION = 9


class Reduction(Primitive):
    """Combines the elements along `axes`, which the result lacks. No elements give the identity."""

    axes = Ints()
    combine: ClassVar[type[Binary]]
    computes = True

    @staticmethod
    def identity(dtype: DType) -> float:
        raise NotImplementedError

    def kept(self, rank: int) -> list[int]:
        reduced = normalize_axes(self.axes, rank)
        return [axis for axis in range(rank) if axis not in reduced]

    def infer(self, x: Val) -> DType:
        return require_kind(self.combine.kinds, x)

    def shapes(self, x: Measured) -> list[AnyShape]:
        return [tuple(x.shape[axis] for axis in self.kept(len(x.shape)))]

    @property
    def access(self) -> Access:  # pyright: ignore[reportIncompatibleVariableOverride]
        """A short one, such as a pooling window, is written out, and so fuses like an element-wise function."""
        shape = layout_of(self.operands[0].type)[0]
        short = 0 < estimate(*(shape[axis] for axis in self.axes)) <= LONGEST_UNROLLED_REDUCTION
        return Access.GATHER if short else Access.REDUCE

    def element(self, index: Index, x: Input) -> Expression:
        kept = dict(zip(self.kept(len(x.shape)), index))
        choices = [[kept[axis]] if axis in kept else map(Affine, range(n)) for axis, n in enumerate(x.shape)]
        total, *terms = (x[point] for point in itertools.product(*choices))
        for term in terms:
            if self.combine is AddOp and isinstance(term, Apply) and term.function == "mul":
                total = Apply(term.dtype, "fma", (*term.arguments, total))
            else:
                total = Apply(term.dtype, self.combine.short_name(), (total, term))
        return total

    def store(self, point: Index, x: Input) -> Store:
        if self.access is Access.GATHER:
            return Store(point)
        identity = self.identity(layout_of(x.value.type)[1])
        return Store([point[axis] for axis in self.kept(len(point))], self.combine.short_name(), identity)

    def batch(self, size: Extent, x: Lanes) -> Batch:
        return self.of(axes=x.axes(self.axes))(x.value)

    def fold(self, x: Val) -> Val | None:
        kept = self.kept(x.ndim)
        (shape,) = self.shapes(x)
        if 0 in x.shape:
            return x.builder.full(shape, self.identity(x.dtype), x.dtype)
        if all(is_(x.shape[axis], 1) for axis in self.axes):
            return view(x, shape, lambda *i: [i[kept.index(axis)] if axis in kept else 0 for axis in range(x.ndim)])
        return None

    def evaluate(self, x: Array) -> Array:
        # NumPy adds pairwise only along the contiguous axis, so as an oracle it needs the wider type.
        dtype = np.promote_types(x.dtype, F64) if has_tangent(x.dtype) else x.dtype
        return self.combine.function.reduce(x, self.axes, dtype, initial=self.identity(x.dtype))  # pyright: ignore


class SumOp(Reduction):
    """The sum over `axes`."""

    name, combine = "tsr.sum", AddOp
    linear = True

    @staticmethod
    def identity(dtype: DType) -> float:
        return 0

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return spread(g, self.kept(x.ndim), x.shape)


class Extreme(Reduction):
    """NaN wins, and ties share the gradient."""

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        wins = self.winners(y, x)
        return select(wins, spread(g / wins.astype(x.dtype).sum(self.axes), self.kept(x.ndim), x.shape), 0)

    def winners(self, y: Val, x: Val) -> Val:
        """The elements that the result uses. The cotangent of the others is absent."""
        return eq(x, spread(y, self.kept(x.ndim), x.shape)) | ne(x, x)


class MaxOp(Extreme):
    """The largest element over `axes`."""

    name, combine, identity = "tsr.max", MaximumOp, staticmethod(lowest)


class MinOp(Extreme):
    """The smallest element over `axes`."""

    name, combine, identity = "tsr.min", MinimumOp, staticmethod(highest)


def reduce(op: type[Reduction], x: Val, axes: Axes = None, keepdims: bool = False) -> Val:
    axes = normalize_axes(axes, x.ndim)
    result = op.of(axes=axes)(x)
    return expand_dims(result, axes) if keepdims else result


@lru_cache(maxsize=1024)
def _terms(spec: str) -> tuple[str, str, str]:
    match = re.fullmatch(r"([a-zA-Z]*),([a-zA-Z]*)->([a-zA-Z]*)", spec)
    if not match or any(len(set(term)) != len(term) for term in match.groups()):
        raise BadValue(f'expected a spec like "mk,kn->mn", with no letter twice in a term; found "{spec}"')
    return match[1], match[2], match[3]


class ContractOp(Primitive, SumOfProducts):
    """A sum of products, with a `spec` as for einsum. A letter stands in at least two terms, and once in each."""

    name, access, addressed = "tsr.contract", Access.PRODUCT, slice(None)
    spec = Text()
    computes = flushes_subnormals = True

    @property
    def terms(self) -> tuple[str, str, str]:
        return _terms(self.spec)

    def extents(self, a: Measured, b: Measured) -> dict[str, AnyExtent]:
        """For each letter, the better known."""
        extents = dict(zip(self.terms[0], a.shape))
        return extents | {c: n for c, n in zip(self.terms[1], b.shape) if isinstance(n, int) or c not in extents}

    def infer(self, a: Val, b: Val) -> DType:
        for term, x in zip(self.terms, (a, b)):
            require(len(term) == x.ndim, 'the term "{}" does not fit the shape {}', term, x.shape)
        for letter, n in zip(self.terms[1], b.shape):
            m = dict(zip(self.terms[0], a.shape)).get(letter, n)
            require(equal(m, n), "cannot multiply the shapes {} and {}: {} is not {}", a.shape, b.shape, m, n)
        for letter in "".join(self.terms):
            require(self.spec.count(letter) > 1, 'the letter "{}" stands in only one term', letter)
        return require_kind("fci", a, b)

    def shapes(self, a: Measured, b: Measured) -> list[AnyShape]:
        return [tuple(map(self.extents(a, b).get, self.terms[2]))]

    def products(self, a: Measured, b: Measured) -> Products:
        loops = dict.fromkeys(self.terms[2]) | self.extents(a, b)
        at = dict(zip(loops, indices(len(loops))))
        return Products(loops, *(Factor([at[letter] for letter in term]) for term in self.terms))

    def flops(self, a: Measured, b: Measured) -> AnyExtent:
        return 2 * math.prod(self.extents(a, b).values())

    def batch(self, size: Extent, a: Lanes, b: Lanes) -> Batch:
        (left, right, out), lane = self.terms, next(letter for letter in ascii_letters if letter not in self.spec)
        return contract(f"{lane * a.batched}{left},{lane * b.batched}{right}->{lane}{out}", a.value, b.value)

    def fold(self, a: Val, b: Val) -> Val | None:
        """A product with nothing to add up is element-wise."""
        left, right, out = self.terms
        (shape,) = self.shapes(a, b)
        if 0 in a.shape or 0 in b.shape:
            return a.builder.full(shape, 0, a.dtype)
        if any(letter not in out and not is_(n, 1) for letter, n in zip(left, a.shape)):
            return None

        def widened(x: Val, term: str) -> Val:
            return view(x, shape, lambda *i: [i[out.index(letter)] if letter in out else 0 for letter in term])

        return widened(a, left) * widened(b, right)

    def evaluate(self, a: Array, b: Array) -> Array:
        return np.einsum(self.spec, a, b, optimize=a.size * b.size > 4096)

    def vjp(self, g: Val, y: Val, a: Val, b: Val) -> Cotangents:
        left, right, out = self.terms
        return contract(f"{out},{right}->{left}", g, b), contract(f"{left},{out}->{right}", a, g)


def contract(spec: str, a: Val, b: Val) -> Val:
    return ContractOp.of(spec=spec)(a, b)
