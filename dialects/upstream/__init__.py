"""The operations of other people's dialects that xDSL lacks, or cannot read as MLIR and JAX print them."""

from . import affine, arith, linalg, memref, stablehlo, tensor
from .operations import operation_named

__all__ = ["affine", "arith", "linalg", "memref", "operation_named", "stablehlo", "tensor"]
