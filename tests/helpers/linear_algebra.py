"""Calls of `np.linalg` and `scipy.linalg`, and a check of their values and derivatives against the libraries' own."""

import numpy as np
import scipy.linalg as sla
from numpy.testing import assert_allclose
from scipy.spatial import distance

import pullback as pb

nla = np.linalg


def hermitian(a):
    return a @ np.conj(a).mT + np.eye(a.shape[-2], dtype=a.dtype)


def positive(a):
    """With junk above the diagonal, which must not be read."""
    return hermitian(a) + np.triu(a, 1)


def near_one(a):
    return np.eye(a.shape[-1], dtype=a.dtype) * 2 + a / a.shape[-1]


def one_more(a):
    return np.concatenate([a, a[..., :1, :] ** 2], -2)


def low_rank(t):
    return t[..., :2] @ t[..., :2, :]


BATCHED = {
    "solve": lambda a, t: (nla.solve(a, t.mT), nla.solve(a, np.diagonal(a, 0, -2, -1).sum(0) if a.ndim > 2 else a[0])),
    "solve broadcast": lambda a, t: nla.solve(a, np.stack([t.mT, t.mT**2])),
    "inv": lambda a, t: (nla.inv(a), nla.matrix_power(a, -2)),
    "det": lambda a, t: (nla.det(a), *nla.slogdet(a), nla.det(a[..., :3, :3]), nla.det(a[..., :2, :2])),
    "cholesky": lambda a, t: (nla.cholesky(positive(a)), nla.cholesky(positive(a).mT, upper=True)),
    "eigh": lambda a, t: (*nla.eigh(a), *nla.eigh(a, "U"), nla.eigvalsh(a * a)),
    "eig": lambda a, t: (*nla.eig(a), nla.eigvals(a * a)),
    "svd": lambda a, t: (*nla.svd(t, False), *nla.svd(t.mT, False), *nla.svd(a), nla.svdvals(t * t)),
    "svd full": lambda a, t: (nla.svd(t).U[..., : a.shape[-1]], nla.svd(t.mT).Vh[..., : a.shape[-1], :]),
    "qr": lambda a, t: (*nla.qr(t), *nla.qr(t.mT), nla.qr(a, "r"), nla.qr(t, "complete").R),
    "pinv": lambda a, t: (nla.pinv(t), nla.pinv(t.mT), nla.pinv(low_rank(t), 1e-5)),
    "truncated pinv": lambda a, t: nla.pinv(t, 0.6),
    "norms": lambda a, t: [nla.norm(t, order, (-1, -2)) for order in (2, -2, "nuc")],
    "cond": lambda a, t: (nla.cond(t), nla.cond(a, 1), nla.matrix_rank(t), nla.matrix_rank(low_rank(t), rtol=1e-5)),
    "expm": lambda a, t: (sla.expm(a), sla.expm(a / 100)),
}
"""Functions of square matrices, and of tall ones with as many columns."""

SINGLE = {
    "null vector": lambda a, t: (nla.svd(one_more(a.real).T).Vh, nla.qr(one_more(a.real), "complete").Q),
    "hermitian": lambda a, t: (*nla.svd(a, hermitian=True), nla.pinv(positive(a), hermitian=True)),
    "lstsq": lambda a, t: (*nla.lstsq(t, t[:, 0] ** 2), *nla.lstsq(t.T, a), *nla.lstsq(low_rank(t), t * t, 1e-5)[:3]),
    "scipy lstsq": lambda a, t: (*sla.lstsq(t, t[:, 0] ** 2)[:2], sla.pinv(t, atol=0.1), sla.pinvh(positive(a))),
    "cho": lambda a, t: (*sla.cho_factor(positive(a).T)[:1], sla.cho_solve(sla.cho_factor(positive(a), True), t.T)),
    "lu": lambda a, t: (*sla.lu(t), *sla.lu(t.T, True), *sla.lu(a, p_indices=True), *sla.lu_factor(a)),
    "lu_solve": lambda a, t: [sla.lu_solve(sla.lu_factor(a), t[0], trans) for trans in range(3)],
    "triangular": lambda a, t: [
        sla.solve_triangular(near_one(a), t.T, trans, trans != "T", trans == "C") for trans in "NTC"
    ],
    "scipy solve": lambda a, t: [
        sla.solve(positive(a), t[0], True, assume_a=kind) for kind in ("gen", "sym", "pos", "upper triangular")
    ],
    "banded": lambda a, t: (sla.solve_banded((1, 1), t[:3], a[0]), sla.solve_banded((2, 1), t[:4], a)),
    "scipy eigh": lambda a, t: (
        abs(sla.eigh(a)[1]),
        *sla.eigh(a * a, positive(a)),
        sla.eigvalsh(a, subset_by_index=[1, 2]),
    ),
    "tridiagonal": lambda a, t: sla.eigh_tridiagonal(a[0].real, a[1, 1:].real),
    "scipy qr": lambda a, t: (*sla.qr(a), *sla.qr(t, mode="r"), *sla.qr_multiply(t, t[:, 0]), sla.svdvals(t)),
    "polar": lambda a, t: (*sla.polar(t), *sla.polar(t.T, "left"), *sla.orthogonal_procrustes(t, t * t)),
    "frechet": lambda a, t: sla.expm_frechet(a, a * a),
    "roots": lambda a, t: (sla.sqrtm(near_one(a)), sla.logm(near_one(a))),
    "sylvester": lambda a, t: (
        sla.solve_sylvester(near_one(t @ t.T / 9), near_one(a), t),
        sla.solve_discrete_lyapunov(near_one(a) / 4, a),
    ),
    "riccati": lambda a, t: (
        sla.solve_discrete_are(a, t.T, hermitian(a), hermitian(t), s=t.T / 50),
        sla.solve_continuous_are(a, t[:2].T, hermitian(a), np.eye(2)),
    ),
    "patterns": lambda a, t: (
        *(f(t[0], t[:, 0]) for f in (sla.toeplitz, sla.hankel)),
        *(f(t[0]) for f in (sla.toeplitz, sla.hankel, sla.circulant, sla.companion, sla.fiedler)),
        *(sla.convolution_matrix(t[0], 3, mode) for mode in ("full", "same", "valid")),
        sla.block_diag(a, t[0], np.ones((1, 2), a.dtype)),
        sla.leslie(a[0], a[1, 1:]),
        sla.khatri_rao(a, t),
    ),
}

METRICS = "euclidean sqeuclidean cityblock chebyshev cosine correlation seuclidean mahalanobis canberra braycurtis"
DISTANCES = {
    "cdist": lambda a, t: [distance.cdist(a, t, metric) for metric in METRICS.split()],
    "weighted": lambda a, t: [
        distance.cdist(a, t, metric, w=a[0] ** 2, **({"p": 3} if metric == "minkowski" else {}))
        for metric in ("minkowski", "sqeuclidean", "cosine", "correlation", "cityblock")
    ],
    "own metric": lambda a, t: (
        distance.cdist(a, t, lambda u, v: u @ v**2),
        distance.pdist(t, lambda u, v: u @ v**2),
    ),
    "pdist": lambda a, t: [distance.pdist(t, metric) for metric in ("euclidean", "cosine", "seuclidean")],
    "squareform": lambda a, t: (distance.squareform(distance.pdist(t)), distance.squareform(distance.cdist(a, a))),
}


def draw(rng, shape, dtype):
    x = rng.normal(size=shape) + (1j * rng.normal(size=shape) if np.dtype(dtype).kind == "c" else 0)
    return np.asarray(x).astype(dtype)


def operands(n, batch=(), dtype=np.float64, seed=0):
    rng = np.random.default_rng(seed)
    return draw(rng, (*batch, n, n), dtype), draw(rng, (*batch, n + 3, n), dtype)


def together(functions):
    return lambda a, t: [y for f in functions for y in pb.tree.leaves(f(a, t))]


def assert_close(found, expected, tolerance):
    for x, y in zip(found, expected, strict=True):
        assert np.shape(x) == np.shape(y)
        assert_allclose(x, y, tolerance, tolerance * np.max(np.abs(y), initial=1))


def check_derivatives(f, arguments, second_order=False, **options):
    """Values, and both modes against central differences of the libraries' own function."""
    rng, h = np.random.default_rng(1), 1e-6
    expected = f(*arguments)
    weights = [draw(rng, np.shape(y), np.result_type(y, float)) for y in expected]
    direction = tuple(draw(rng, x.shape, x.dtype) for x in arguments)

    def total(a, t):
        results = f(a, t)
        return sum(np.sum(y * w).real for y, w in zip(results, weights)), results

    def along(a, t):
        gradient, results = pb.grad(total, (0, 1), has_aux=True)(a, t)
        return sum(np.sum(g * d).real for g, d in zip(gradient, direction)), results

    def difference(g):
        ahead, behind = (g(*(x + step * d for x, d in zip(arguments, direction)))[0] for step in (h, -h))
        return (ahead - behind) / (2 * h)

    compiled = pb.jit(along, **options)
    slope, found = compiled(*arguments)
    assert_close(found, expected, 1e-9)
    assert_allclose(slope, difference(total), 2e-5, 1e-7)
    if second_order:
        assert_allclose(pb.jvp(lambda *x: total(*x)[0], arguments, direction)[1], slope, 1e-9, 1e-11)
        curvature = pb.jvp(lambda *x: along(*x)[0], arguments, direction)[1]
        assert_allclose(curvature, difference(compiled), 2e-5, 1e-6)
