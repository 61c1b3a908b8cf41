"""Questions about programs in core form that both differentiation and batching ask."""

from __future__ import annotations

from xdsl.ir import Block, Operation, SSAValue

from ...dialects.graph.functions import LambdaOp
from ...dialects.graph.references import RefCreateOp, RefReadOp, RefWriteOp
from ..rewriting.symbols import SymbolTable


def block_of(value: SSAValue) -> Block | None:
    return value.owner if isinstance(value.owner, Block) else value.owner.parent


def lambda_of(closure: SSAValue) -> LambdaOp:
    """A transformation's closures are lambdas that have no other use."""
    assert isinstance(closure.owner, LambdaOp)
    return closure.owner


def uses_references(op: Operation, symbols: SymbolTable) -> bool:
    return any(isinstance(inner, RefCreateOp | RefReadOp | RefWriteOp) for inner in symbols.reached(op))
