"""Dense layers and embeddings."""

from __future__ import annotations

from string import ascii_uppercase as LEADING

from ... import tensor as tsr
from ...core.operators import Composite
from ...core.settings import Int
from ...core.value import Val
from .layout import along


def _leading_letters(x: Val, trailing: int) -> str:
    fits = 0 <= x.ndim - trailing <= len(LEADING)
    tsr.require(fits, "expected a rank from {} to {}, found the shape {}", trailing, trailing + len(LEADING), x.shape)
    return LEADING[: x.ndim - trailing]


class DenseOp(Composite):
    """`x @ weight.T`, for a weight of the shape [units, features]."""

    name = "graph.dense"

    def expand(self, x: Val, weight: Val) -> Val:
        tsr.require(weight.ndim == 2, "the weight must be a matrix, not of the shape {}", weight.shape)
        batch = _leading_letters(x, 1)
        return tsr.contract(f"{batch}k,nk->{batch}n", x, weight)


class BiasAddOp(Composite):
    """Adds a vector along `axis`."""

    name = "graph.bias_add"
    axis = Int(1)

    def expand(self, x: Val, bias: Val) -> Val:
        return x + along(bias, self.axis, x)


class EmbeddingOp(Composite):
    """The rows of `table` that `indices` name. An index outside the table is an error."""

    name = "graph.embedding"

    def expand(self, table: Val, indices: Val) -> Val:
        tsr.require(table.ndim == 2, "the table must be a matrix, not of the shape {}", table.shape)
        return tsr.gather(table, indices)
