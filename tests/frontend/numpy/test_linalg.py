"""`np.linalg` on traced values, against NumPy's own and against central differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb


def everything(a, b):
    positive = a @ a.mT
    slogdet = np.linalg.slogdet(a)
    solutions = np.linalg.solve(a, b), np.linalg.solve(a, b[:, 0]), np.linalg.inv(a)
    factors = np.linalg.cholesky(positive + np.triu(a, 1)), np.linalg.cholesky(positive + np.tril(a, -1), upper=True)
    return *solutions, *factors, np.linalg.det(a), slogdet.sign, slogdet.logabsdet


def system(rng, batch, n):
    """Well conditioned, but the pivots are off the diagonal."""
    a = (rng.normal(size=(*batch, n, n)) / 8 + 2 * np.eye(n))[..., rng.permutation(n), :]
    return a, rng.normal(size=(n, 3))


@pytest.mark.parametrize(("batch", "n", "dtype"), [((), 19, np.float32), ((2, 3), 5, np.float64)])
def test_values(batch, n, dtype):
    arguments = [x.astype(dtype) for x in system(np.random.default_rng(0), batch, n)]
    tolerance = 100 * np.finfo(dtype).eps
    for found, expected in zip(pb.jit(everything)(*arguments), everything(*arguments)):
        assert_allclose(found, expected, tolerance, tolerance, strict=True)


def test_one_compilation_serves_every_size():
    rng = np.random.default_rng(1)
    compiled = pb.jit(everything, dynamic_axes={"a": {0: "batch", 1: "n", 2: "n"}, "b": {0: "n"}})
    for batch, n in (2, 7), (2, 37), (1, 1), (0, 3), (2, 0):
        arguments = system(rng, (batch,), n)
        for found, expected in zip(compiled(*arguments), everything(*arguments)):
            assert_allclose(found, expected, 1e-12, 1e-12, strict=True)


def test_gradients():
    rng = np.random.default_rng(2)
    (a, b), h = system(rng, (2,), 4), 1e-6
    weights = [rng.normal(size=np.shape(y)) for y in everything(a, b)]

    def total(a, b):
        return sum(np.sum(y * w) for y, w in zip(everything(a, b), weights))

    axes = {"a": {0: "batch", 1: "rows", 2: "columns"}, "b": {0: "n"}}
    da, db = pb.jit(lambda a, b: pb.grad(total, (0, 1))(a, b), dynamic_axes=axes)(a, b)
    for _ in range(3):
        u, v = rng.normal(size=a.shape), rng.normal(size=b.shape)
        expected = (total(a + h * u, b + h * v) - total(a - h * u, b - h * v)) / (2 * h)
        assert_allclose(np.sum(da * u) + np.sum(db * v), expected, rtol=1e-6)


def test_vmap():
    a, b = system(np.random.default_rng(3), (3,), 3)
    assert_allclose(pb.vmap(lambda a: np.linalg.solve(a, b))(a), np.linalg.solve(a, b), atol=1e-13)


def test_singular_and_indefinite_matrices():
    singular = np.array([[1.0, 2], [2, 4]])
    assert_allclose(pb.jit(lambda a: (np.linalg.det(a), *np.linalg.slogdet(a)))(singular), [0, 0, -np.inf])
    with pytest.raises(np.linalg.LinAlgError, match=r"test_linalg\.py.*singular"):
        pb.jit(lambda a: np.linalg.inv(a))(singular)
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        pb.jit(lambda a: np.linalg.cholesky(a))(singular - np.eye(2))


@pytest.mark.parametrize("n", [2, 3, 5])
def test_the_gradient_of_a_determinant_is_the_cofactors_at_any_rank(n, monkeypatch):
    def cofactor(a, i, j):
        return (-1) ** (i + j) * np.linalg.det(np.delete(np.delete(a, i, 0), j, 1))

    monkeypatch.setenv("PULLBACK_INTERPRET", str(int(n < 5)))
    full = np.random.default_rng(4).normal(size=(n, n))
    for a in full, full * (np.arange(n) != 1), np.eye(n, k=1), np.ones((n, n)), np.zeros((n, n)):
        expected = [[cofactor(a, i, j) for j in range(n)] for i in range(n)]
        assert_allclose(pb.grad(np.linalg.det)(a), expected, atol=1e-13)
