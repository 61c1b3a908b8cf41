"""The operations of other people's dialects that xDSL lacks, or cannot read as MLIR and JAX print them."""

from . import affine, arith, linalg, stablehlo, tensor
from .operations import operation_named

__all__ = ["affine", "arith", "linalg", "operation_named", "stablehlo", "tensor"]
