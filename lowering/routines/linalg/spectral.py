"""Eigenvalues, singular values and orthogonal factors, by the subroutines that NumPy and SciPy call."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ....dialects.tensor.linalg.spectral import EighOp, EigOp, QrOp, SchurOp, SchurSylvesterOp, SvdOp
from ...code import I32, Code, Reg
from ...kernels.choices import Choices
from ...kernels.contraction import Scratch
from ...kernels.nest import Number, Strided
from .. import lower_routine
from .lapack import Lapack, Work
from .matrices import Batch, Matrix


def _if_finite(a: Matrix, call: Callable[[], Reg]) -> Reg:
    """The status. On what is not finite, LAPACK may print a complaint or loop for ever."""
    return a.code.if_(a.is_finite(), call, lambda: 1)[0]


@lower_routine.register(EighOp)
def eigh(op: EighOp, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided) -> None:
    batch = Batch(op, code, *tensors)
    lapack, n = Lapack(workspace, batch), batch.operands[0].rows
    job, half, copy, values = "VN"[1 in op.unused], "UL"[op.lower], lapack.matrix(n, n), lapack.reals(n)
    work = Work.SAME, *[Work.REAL] * lapack.is_complex, Work.INTEGER
    if op.driver == "evd":
        vectors, solve = copy, lapack.prepare("syevd", job, half, n, copy, values.data, *work)
    else:
        vectors, zero = lapack.matrix(n, n), code.const(0, values.data.dtype)
        whole_range, found = (zero, zero, 0, 0, zero), (code.stack(I32, 1), values.data, vectors)
        solve = lapack.prepare("syevr", job, "A", half, n, copy, *whole_range, *found, lapack.integers(2 * n), *work)

    def one(a: Matrix, w: Matrix, v: Matrix, status: Matrix) -> None:
        copy.assign(a)
        status[0] = solve()
        w.assign(values)
        if job == "V":
            v.assign(vectors)

    batch.each_with_elements(one)


@lower_routine.register(EigOp)
def eig(op: EigOp, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided) -> None:
    batch = Batch(op, code, *tensors)
    lapack, n = Lapack(workspace, batch), batch.operands[0].rows
    job, copy, vectors = "VN"[1 in op.unused], lapack.matrix(n, n), lapack.matrix(n, n)
    values, given = _eigenvalues(lapack, n)
    more = [lapack.reals(2 * n).data] if lapack.is_complex else []
    solve = lapack.prepare("geev", "N", job, n, copy, *given, vectors, vectors, Work.SAME, *more)

    def unpack(v: Matrix, i: Reg, j: Reg) -> None:
        """A pair of conjugate vectors comes as two real columns."""
        height, (real, imaginary) = values.parts[1][j], v.parts
        left = code.select(height < 0, j - 1, j)
        other = vectors[i, code.min(left + 1, n - 1)]
        real[i, j], imaginary[i, j] = (
            vectors[i, left],
            code.select(height.eq(0), 0, code.select(height < 0, -other, other)),
        )

    def one(a: Matrix, w: Matrix, v: Matrix, status: Matrix) -> None:
        copy.assign(a)
        status[0] = outcome = _if_finite(copy, solve)
        w.assign(values)
        if job == "V":
            code.if_(outcome.eq(0), lambda: v.assign(vectors) if lapack.is_complex else v.each(partial(unpack, v)))

    batch.each_with_elements(one)


def _eigenvalues(lapack: Lapack, n: Number) -> tuple[Matrix, list[Reg]]:
    """Room for complex ones, and the arguments for it: a real subroutine takes the two parts apart."""
    if lapack.is_complex:
        return (values := lapack.matrix(n)), [values.data]
    values = replace(lapack.reals(2 * n), rows=n, to_imaginary=n)
    return values, [part.data for part in values.parts]


@lower_routine.register(SvdOp)
def svd(op: SvdOp, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided) -> None:
    batch = Batch(op, code, *tensors)
    lapack, (first, u, s, vh, _) = Lapack(workspace, batch), batch.at(0)
    m, n, k = first.rows, first.columns, s.rows
    job = "N" if {0, 2} <= {*op.unused} else "SA"[op.full]
    left, right = (lapack.matrix(*((1, 1) if job == "N" else (x.rows, x.columns))) for x in (u, vh))
    copy, values = lapack.matrix(m, n), lapack.reals(k)
    more = [lapack.reals(k * (5 * k + 2 * code.max(m, n) + 7)).data] if lapack.is_complex else []
    solve = lapack.prepare("gesdd", job, m, n, copy, values.data, left, right, Work.SAME, *more, lapack.integers(8 * k))

    def one(a: Matrix, u: Matrix, s: Matrix, vh: Matrix, status: Matrix) -> None:
        copy.assign(a)
        status[0] = _if_finite(copy, solve)
        s.assign(values)
        if job != "N":
            u.assign(left)
            vh.assign(right)

    batch.each_with_elements(one)


@lower_routine.register(QrOp)
def qr(op: QrOp, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided) -> None:
    batch = Batch(op, code, *tensors)
    lapack, (first, q, r) = Lapack(workspace, batch), batch.at(0)
    m, n, k = first.rows, first.columns, r.rows
    room, scales = lapack.matrix(m, code.max(n, q.columns)), lapack.matrix(k)
    reflect = lapack.prepare("geqrf", m, n, room, scales.data, Work.SAME)
    multiply_out = None if 0 in op.unused else lapack.prepare("orgqr", m, q.columns, k, room, scales.data, Work.SAME)

    def one(a: Matrix, q: Matrix, r: Matrix) -> None:
        room.block(0, 0, m, n).assign(a)
        reflect()
        r.assign(room, lambda i, j: i <= j)
        if multiply_out:
            multiply_out()
            q.assign(room)

    batch.each_with_elements(one)


@lower_routine.register(SchurOp)
def schur(op: SchurOp, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided) -> None:
    batch = Batch(op, code, *tensors)
    lapack, n = Lapack(workspace, batch), batch.operands[0].rows
    copy, vectors, values = lapack.matrix(n, n), lapack.matrix(n, n), _eigenvalues(lapack, n)[1]
    more = *([lapack.reals(n).data] if lapack.is_complex else []), code.null()
    solve = lapack.prepare("gees", "V", "N", code.null(), n, copy, 0, *values, vectors, Work.SAME, *more)

    def one(a: Matrix, t: Matrix, z: Matrix, status: Matrix) -> None:
        copy.assign(a)
        status[0] = _if_finite(copy, solve)
        t.assign(copy)
        z.assign(vectors)

    batch.each_with_elements(one)


@lower_routine.register(SchurSylvesterOp)
def schur_sylvester(op: SchurSylvesterOp, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided) -> None:
    batch = Batch(op, code, *tensors)
    lapack = Lapack(workspace, batch)
    copies, scale = [lapack.matrix(x.rows, x.columns) for x in batch.operands], lapack.reals(1)

    def one(a: Matrix, b: Matrix, c: Matrix, x: Matrix) -> None:
        for copy, source in zip(copies, (a, b, c)):
            copy.assign(source)
        lapack.call("trsyl", "N", "N", 1, x.rows, x.columns, *copies, scale.data)
        for part, found in zip(x.parts, copies[2].parts):
            part.fill(lambda i, j, found=found: found[i, j] / scale[0])

    batch.each_with_elements(one)
