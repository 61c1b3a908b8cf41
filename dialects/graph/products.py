"""Matrix products and einsum. All of them come down to `tsr.contract`, and none copies an operand to broadcast it."""

from __future__ import annotations

import re
from itertools import combinations
from string import ascii_letters
from typing import NamedTuple

from .. import tensor as tsr
from ..core.errors import BadValue
from ..core.operators import Composite
from ..core.settings import Flag, Text
from ..core.types import estimate
from ..core.value import Extent, Val
from ..tensor.affine import is_


class Term(NamedTuple):
    letters: str
    value: Val

    def summed_to(self, needed: str) -> Term:
        dropped = [axis for axis, letter in enumerate(self.letters) if letter not in needed]
        return Term("".join(letter for letter in self.letters if letter in needed), self.value.sum(dropped))


def _distinct(letters: str) -> str:
    return "".join(dict.fromkeys(letters))


def _parse(equation: str, operands: tuple[Val, ...]) -> tuple[list[str], str]:
    """The letters of each operand and of the result, with unused letters in place of `...`."""
    left, arrow, result = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if not all(re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", term) for term in (*terms, result)):
        raise BadValue(f'expected an equation like "...ij,jk->...ik", found "{equation}"')
    tsr.require(len(terms) == len(operands), '"{}" takes {} operands, found {}', equation, len(terms), len(operands))
    spare = "".join(letter for letter in ascii_letters if letter not in equation)
    batch = ""
    for i, (term, x) in enumerate(zip(terms, operands)):
        count = x.ndim - len(term.replace("...", ""))
        fits = 0 <= count <= len(spare) if "..." in term else count == 0
        tsr.require(fits, 'the term "{}" does not fit the shape {}', term, x.shape)
        terms[i], batch = term.replace("...", spare[:count][::-1]), max(batch, spare[:count][::-1], key=len)
    if not arrow:
        result = "..." + "".join(sorted(letter for letter in left if letter.isalpha() and left.count(letter) == 1))
    tsr.require("..." in result or not batch, 'the result of "{}" needs a "..."', equation)
    result = result.replace("...", batch)
    valid = result == _distinct(result) and set(result) <= set("".join(terms))
    tsr.require(valid, 'each letter of the result of "{}" must stand once in it, and in an operand', equation)
    return terms, result


def _diagonal(letters: str, x: Val) -> Term:
    """One axis for each letter, and none where the extent is a static 1."""
    own = dict(zip(letters, x.shape))
    tsr.same_shape(x.shape, [own[letter] for letter in letters], "a repeated letter needs equal extents: {} is not {}")
    kept = "".join(letter for letter, n in own.items() if not is_(n, 1))
    shape = [own[letter] for letter in kept]
    return Term(kept, tsr.view(x, shape, lambda *i: [i[kept.index(c)] if c in kept else 0 for c in letters]))


def einsum(equation: str, *operands: Val) -> Val:
    tsr.require_kind("fci", *operands)
    inputs, result = _parse(equation, operands)
    extents: dict[str, Extent] = {}
    for letters, x in zip(inputs, operands):
        for letter, n in zip(letters, x.shape):
            m = extents.get(letter, n)
            fits = tsr.equal(m, n) | tsr.equal(m, 1) | tsr.equal(n, 1)
            tsr.require(
                fits, "the extents {} and {} do not broadcast, in the shapes {}", m, n, [x.shape for x in operands]
            )
            (extents[letter],) = tsr.broadcast_shape((m,), (n,))
    terms = [
        Term(letters, tsr.broadcast_to(x, [extents[letter] for letter in letters]))
        for letters, x in map(_diagonal, inputs, operands)
    ]

    def survivors(pair: tuple[int, int]) -> str:
        needed = result + "".join(term.letters for i, term in enumerate(terms) if i not in pair)
        return "".join(c for c in _distinct(needed) if any(c in terms[i].letters for i in pair))

    def cost(pair: tuple[int, int]) -> int:
        return estimate(*(extents[letter] for letter in _distinct(terms[pair[0]].letters + terms[pair[1]].letters)))

    while len(terms) > 1:
        i, j = min(combinations(range(len(terms)), 2), key=cost)
        out = survivors((i, j))
        a, b = terms[i].summed_to(out + terms[j].letters), terms[j].summed_to(out + terms[i].letters)
        terms[i] = Term(out, tsr.contract(f"{a.letters},{b.letters}->{out}", a.value, b.value))
        del terms[j]
    letters, total = terms[0].summed_to(result)
    return tsr.spread(total, [result.index(letter) for letter in letters], [extents[letter] for letter in result])


def matmul(a: Val, b: Val, transpose_a: bool = False, transpose_b: bool = False) -> Val:
    tsr.require(min(a.ndim, b.ndim) > 0, "cannot multiply the shapes {} and {}: one is a scalar", a.shape, b.shape)
    left = "k" if a.ndim == 1 else "km" if transpose_a else "mk"
    right = "k" if b.ndim == 1 else "nk" if transpose_b else "kn"
    i, j = left.index("k") - len(left), right.index("k") - len(right)
    m, n = a.shape[i], b.shape[j]
    tsr.require(tsr.equal(m, n), "cannot multiply the shapes {} and {}: {} is not {}", a.shape, b.shape, m, n)
    k = n if isinstance(n, int) else m
    a, b = tsr.with_shape(a, tsr.replaced(a.shape, i, k)), tsr.with_shape(b, tsr.replaced(b.shape, j, k))
    return einsum(f"...{left},...{right}->...{(left + right).replace('k', '')}", a, b)


class MatmulOp(Composite):
    """`a @ b` as in NumPy: leading axes broadcast, and either operand may be a vector."""

    name = "graph.matmul"
    transpose_a, transpose_b = Flag(False), Flag(False)

    def expand(self, a: Val, b: Val) -> Val:
        return matmul(a, b, self.transpose_a, self.transpose_b)


class BatchMatmulOp(Composite):
    """`matmul` on operands of rank 3, of which the second is transposed by default."""

    name = "graph.batch_matmul"
    transpose_a, transpose_b = Flag(False), Flag(True)

    def expand(self, a: Val, b: Val) -> Val:
        tsr.require(a.ndim == b.ndim == 3, "expected two operands of rank 3, found {} and {}", a.shape, b.shape)
        return matmul(a, b, self.transpose_a, self.transpose_b)


class EinsumOp(Composite):
    """`np.einsum`. Operands are contracted in pairs, the cheapest first."""

    name = "graph.einsum"
    equation = Text()

    def expand(self, first: Val, *others: Val) -> Val:
        return einsum(self.equation, first, *others)
