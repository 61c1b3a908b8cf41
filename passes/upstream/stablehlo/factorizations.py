"""`cholesky`, `triangular_solve`, and the calls of LAPACK that JAX writes for a CPU."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from math import nan

from xdsl.dialects.builtin import DictionaryAttr, IntegerAttr, StringAttr

from ....dialects import graph
from ....dialects import tensor as tsr
from ....dialects.core.elements import I32
from ....dialects.core.errors import BadValue, Unsupported
from ....dialects.core.value import Val
from ....dialects.syntax.verbatim import word
from ....dialects.tensor.linalg.matrices import adjoint, diagonal, matrices, per_matrix, square, transposed
from ....dialects.tensor.linalg.triangular import CholeskyOp
from ..site import Site, means


def _cholesky_with_status(a: Val, lower: bool) -> tuple[Val, Val]:
    factor, status = a.builder.apply(CholeskyOp.of(), [square(a) if lower else transposed(square(a))])
    return factor if lower else transposed(factor), status.astype(I32)


@means("stablehlo", "cholesky")
def _cholesky(site: Site, a: Val) -> Val:
    factor, status = _cholesky_with_status(a, bool(site.integer("lower", 0)))
    return tsr.select(per_matrix(tsr.eq(status, 0)), factor, nan)


def _solved(a: Val, b: Val, left: bool, lower: bool, unit: bool, turn: str) -> Val:
    """`turn` is BLAS's letter for what is done to `a` first."""
    a = a if turn == "N" else transposed(a) if turn == "T" else adjoint(a)
    solve = graph.TriangularSolveOp.of(lower=(lower == (turn == "N")) == left, unit=unit)
    return solve(a, b) if left else transposed(solve(transposed(a), transposed(b)))


@means("stablehlo", "triangular_solve")
def _triangular_solve(site: Site, a: Val, b: Val) -> Val:
    left, lower, unit = (bool(site.integer(key)) for key in ("left_side", "lower", "unit_diagonal"))
    turn = {"NO_TRANSPOSE": "N", "TRANSPOSE": "T", "ADJOINT": "C"}.get(word(site.setting("transpose_a")))
    if turn is None:
        raise BadValue(f"'transpose_a' cannot be {site.setting('transpose_a')}")
    return _solved(matrices(a), matrices(b), left, lower, unit, turn)


def _letter(site: Site, key: str) -> str:
    if not isinstance(found := site.setting("mhlo.backend_config", DictionaryAttr).data.get(key), IntegerAttr):
        raise BadValue(f"expected '{key}' among the call's settings")
    return chr(found.value.data % 128)


def _success(a: Val) -> Val:
    return a.builder.full(a.shape[:-2], 0, I32)


def _trsm(site: Site, a: Val, b: Val) -> Sequence[Val]:
    side, half, ones, turn = (_letter(site, key) for key in ("side", "uplo", "diag", "trans_x"))
    return [_solved(matrices(a), matrices(b), side == "L", half == "L", ones == "U", turn)]


def _getrf(site: Site, a: Val) -> Sequence[Val]:
    factors, swaps, _ = a.builder.apply(graph.LuOp.of(), [a])
    k = swaps.shape[-1]
    first_zero = tsr.select(tsr.eq(diagonal(factors), 0), tsr.iota(a.builder, [k]), k).min(-1)
    return factors, (swaps + 1).astype(I32), tsr.select(first_zero < k, first_zero + 1, 0).astype(I32)


def _syevd(site: Site, a: Val) -> Sequence[Val]:
    w, v = a.builder.apply(graph.EighOp.of(lower=_letter(site, "uplo") == "L"), [a])
    return v, w, _success(a)


def _gesdd(site: Site, a: Val) -> Sequence[Val]:
    u, s, vh = a.builder.apply(graph.SvdOp.of(full=_letter(site, "mode") != "S"), [a])
    return a, s, u, vh, _success(a)


_SUBROUTINES: dict[str, Callable[..., Sequence[Val]]] = {
    "potrf": lambda site, a: _cholesky_with_status(a, _letter(site, "uplo") == "L"),
    "trsm": _trsm,
    "getrf": _getrf,
    "syevd": _syevd,
    "heevd": _syevd,
    "gesdd": _gesdd,
}


@means("stablehlo", "custom_call")
def _custom_call(site: Site, *operands: Val) -> Sequence[Val]:
    target = site.setting("call_target_name", StringAttr).data
    name = re.sub(r"lapack_[sdcz](\w+)_ffi", r"\1", target)
    if name == target or name not in _SUBROUTINES or len(operands) != (2 if name == "trsm" else 1):
        raise Unsupported(f"it calls {target}, a routine of XLA whose code is not in the text")
    return _SUBROUTINES[name](site, *operands)
