"""A loop that adds an outer product to a matrix on each trip stacks the two vectors instead, and one product follows.

That is how the gradient of a recurrent layer's weight arises. A product keeps its sums in registers, where the loop
would pass over the whole matrix on every trip.
"""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_letters
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.ir import Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.elements import is_floating
from ...dialects.core.types import estimate, layout_of, shape_of
from ...dialects.core.value import Val
from ...dialects.graph.control import yielded
from ...dialects.graph.loops import ForOp
from ..rewriting.dead_code import eliminate
from ..rewriting.rebuild import Rebuilder

FEWEST_TRIPS = SHORTEST_FACTOR = 8
MOST_STACKED_ELEMENTS = 1 << 21


class _Term(NamedTuple):
    """`sum` adds the outer product of `factors` to what one of the carried values was `before`."""

    carried: int
    sum: Operation
    before: SSAValue
    factors: Sequence[SSAValue]


def multiply_after_loops(function: func.FuncOp) -> None:
    found = {op: terms for op in function.walk() if isinstance(op, ForOp) and (terms := _outer_products(op))}
    if found:
        _Postponer(found).function(function)
        eliminate(function)


def _outer_products(loop: ForOp) -> list[_Term]:
    if loop.resizing or (loop.trips or 0) < FEWEST_TRIPS:
        return []
    terms = [term for i in range(len(loop.initial)) for term in _terms_of(loop, i)]
    sizes = [estimate(*(shape_of(x)[dim] for dim in _varying(x))) for term in terms for x in term.factors]
    return terms if sum(sizes) * (loop.trips or 0) <= MOST_STACKED_ELEMENTS else []


def _terms_of(loop: ForOp, i: int) -> list[_Term]:
    """Those of a carried value that nothing reads but the additions that lead to the next."""
    total, terms = loop.carried(loop.body)[i], list[_Term]()
    while isinstance(op := total.get_user_of_unique_use(), tsr.AddOp) and op.parent is loop.body:
        product = op.operands[op.operands[0] is total].owner
        if isinstance(product, tsr.MulOp) and _is_outer(*product.operands):
            terms.append(_Term(i, op, total, product.operands))
        total = op.results[0]
    return terms if total.has_one_use() and total is yielded(loop.body)[i] else []


def _varying(x: SSAValue) -> list[int]:
    """The axes along which it is not merely repeated."""
    view = x.owner
    return sorted({dim for dims in view.moving_dims for dim in dims}) if isinstance(view, tsr.ViewOp) else []


def _is_outer(a: SSAValue, b: SSAValue) -> bool:
    shape, dtype = layout_of(a.type)
    sizes = [estimate(*(shape[dim] for dim in _varying(x))) if shape_of(x) == shape else 0 for x in (a, b)]
    is_apart = sorted(_varying(a) + _varying(b)) == list(range(len(shape)))
    return is_floating(dtype) and None not in shape and is_apart and min(sizes) >= SHORTEST_FACTOR


class _Postponer(Rebuilder):
    def __init__(self, terms: dict[ForOp, list[_Term]]) -> None:
        super().__init__(Builder())
        self.terms = terms
        self.sums = {term.sum: term for found in terms.values() for term in found}

    def rebuild(self, op: Operation) -> Sequence[Val]:
        if term := self.sums.get(op):
            return [self.values[term.before]]
        if not isinstance(op, ForOp) or op not in self.terms:
            return super().rebuild(op)

        def body(*arguments: Val) -> list[Val]:
            following = self.block(op.body, arguments)
            return [*following, *(self.vector(x) for term in self.terms[op] for x in term.factors)]

        start, stop, *initial = self.operands(op)
        results = self.builder.for_(start, stop, body, initial)
        stacks = results[len(op.results) :]
        for term, left, right in zip(self.terms[op], stacks[::2], stacks[1::2]):
            a, b = ("".join(ascii_letters[dim] for dim in _varying(x)) for x in term.factors)
            results[term.carried] += tsr.contract(f"Z{a},Z{b}->{ascii_letters[: len(a + b)]}", left, right)
        return results[: len(op.results)]

    def vector(self, factor: SSAValue) -> Val:
        x, dims = self.values[factor], _varying(factor)
        shape = [x.shape[dim] for dim in dims]
        return tsr.view(x, shape, lambda *i: [i[dims.index(dim)] if dim in dims else 0 for dim in range(x.ndim)])
