"""The bodies of the elementary functions."""

from __future__ import annotations

from collections.abc import Sequence

from .code import Code, Kind, Reg

FUNCTIONS = {"powf": "pow"} | {
    name: name
    for name in "exp expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh erf".split()
}
"""C's name for each operation of the `math` dialect that is not an instruction."""


def is_inlined(name: str, kind: Kind) -> bool:
    return False


def build(code: Code, name: str, arguments: Sequence[Reg]) -> Reg:
    def lane(i: Reg, result: Reg) -> Reg:
        return code.insert(result, i, code.primitive(name, *(code.extract(x, i) for x in arguments)))

    return code.for_(0, arguments[0].lanes, 1, lane, arguments[:1])[0]
