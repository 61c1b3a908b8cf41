"""`np.linalg`, `scipy.linalg` and the distances, against the libraries themselves and their central differences.

By default the interpreter checks the first derivatives of some calls. PULLBACK_THOROUGH=1 checks second derivatives of
all, and compiles them, also for complex matrices and for those that are large enough for LAPACK.
"""

import os

import numpy as np
import pytest
import scipy.linalg as sla
from helpers.linear_algebra import BATCHED, DISTANCES, SINGLE, assert_close, check_derivatives, operands, together
from numpy.testing import assert_allclose
from scipy.spatial import distance

import pullback as pb

THOROUGH = os.environ.get("PULLBACK_THOROUGH") == "1"
CALLS = BATCHED | SINGLE | DISTANCES
USUAL = ["cho", "lu_solve", "scipy solve", "scipy eigh", "truncated pinv", "patterns", "cdist", "squareform"]
"""The table of operators has the rules. These add the most to them."""
IN_LAPACK_WHEN_LARGE = ["solve", "cholesky", "lu", "triangular", "cho"]


def arguments(name, n, dtype):
    return operands(n, (2,) if name in BATCHED else (), dtype)


def test_every_call_has_the_values_of_its_library(monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    f, given = together(CALLS.values()), operands(4)
    assert_close(pb.jit(f)(*given), f(*given), 1e-9)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128][: 1 + THOROUGH])
@pytest.mark.parametrize("name", CALLS if THOROUGH else USUAL)
def test_values_and_derivatives(name, dtype, monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    dtype = np.float64 if name in DISTANCES else dtype
    check_derivatives(together([CALLS[name]]), arguments(name, 4, dtype), second_order=THOROUGH)


@pytest.mark.parametrize(
    ("name", "n", "dtype"),
    [("triangular", 35, np.complex128), ("lu", 35, np.float64)]
    + [(name, 5, np.float64) for name in CALLS] * THOROUGH
    + [(name, 5, np.complex128) for name in BATCHED | SINGLE] * THOROUGH
    + [(name, 35, np.float64) for name in IN_LAPACK_WHEN_LARGE] * THOROUGH,
)
def test_compiled(name, n, dtype):
    check_derivatives(together([CALLS[name]]), arguments(name, n, dtype))


def test_complex_vectors_have_the_derivatives_of_the_phases_that_lapack_gives_them(monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    check_derivatives(lambda a, t: [*np.linalg.eigh(a, "U"), *np.linalg.svd(t.T, False)], operands(3, (), complex))


def test_one_compilation_serves_every_shape():
    def f(a, t):
        return *np.linalg.svd(t), *np.linalg.qr(t, "complete"), np.linalg.eigvalsh(a), np.linalg.svdvals(t * t)

    compiled, rng = pb.jit(f, dynamic_axes={"a": {0: "k", 1: "k"}, "t": {0: "m", 1: "n"}}), np.random.default_rng(0)
    for k, m, n in (3, 5, 2), (1, 2, 5), (0, 0, 2), (2, 3, 0):
        a, t = rng.normal(size=(k, k)), rng.normal(size=(m, n))
        assert_close(compiled(a, t), f(a, t), 1e-12)


def test_a_gradient_factorises_once_and_eigenvalues_need_no_vectors():
    def loss(a, b):
        for _ in range(len(b)):
            b = np.linalg.solve(a + np.diag(b), b)
        return b.sum()

    def fused(f, *arguments):
        return pb.jit(f).lower(*arguments).as_text(stage="fuse")

    assert fused(pb.grad(loss, (0, 1)), np.eye(200), np.ones(200)).count("tsr.lu") == 1
    assert "unused = [1]" in fused(lambda a: np.linalg.eigvalsh(a), np.eye(3))
    assert "unused" not in (text := fused(pb.value_and_grad(lambda a: np.linalg.eigvalsh(a)[0]), np.eye(3)))
    assert text.count("tsr.eigh") == 1


class TestRepeatedValues:
    ROTATION = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4))).Q
    MATRIX = ROTATION * [1, 1, 2, 3] @ ROTATION.T

    @pytest.fixture(autouse=True)
    def interpreted(self, monkeypatch):
        monkeypatch.setenv("PULLBACK_INTERPRET", "1")

    @pytest.mark.parametrize(
        "f",
        [
            lambda a: np.log(np.linalg.eigvalsh(a)).sum() + np.linalg.norm(a, "nuc"),
            lambda a: (np.linalg.eigvals(a) ** 3).sum().real,
            lambda a: (np.linalg.eigh(a).eigenvectors ** 2)[0, 2:].sum() + np.linalg.svd(a).U[1, 0] ** 2,
            lambda a: (sla.polar(a)[0] + np.linalg.pinv(a) + sla.sqrtm(a) + sla.logm(a))[0, 1],
        ],
        ids=["values", "complex values", "the other vectors", "functions of the matrix"],
    )
    def test_what_has_a_derivative_gets_it(self, f):
        step = 1e-6 * np.random.default_rng(1).normal(size=(4, 4))
        expected = (f(self.MATRIX + step) - f(self.MATRIX - step)) / 2
        assert_allclose(np.sum(pb.grad(f)(self.MATRIX) * step), expected, rtol=1e-6)
        assert_allclose(pb.jvp(f, (self.MATRIX,), (step,))[1], expected, rtol=1e-6)

    def test_a_gradient_through_their_vectors_is_nan(self):
        def logarithm(a):
            """At the repeated 1 the vectors' cotangent is zero, and yet they matter."""
            w, v = np.linalg.eigh(a)
            return (v * np.log(w) @ v.T)[1, 0]

        for a in self.MATRIX, np.eye(4):
            assert np.isnan(pb.grad(logarithm)(a)).any()
            assert np.isnan(pb.jvp(logarithm, (a,), (np.ones((4, 4)),))[1])
        assert np.isnan(pb.hessian(lambda a: np.log(np.linalg.eigvalsh(a)).sum())(self.MATRIX)).any()
        assert np.isnan(pb.grad(lambda a: np.linalg.qr(a, "complete").Q[0, 3])(self.MATRIX[:, :2])).any()


@pytest.mark.parametrize(
    ("f", "a", "error", "message"),
    [
        (lambda a: sla.cho_factor(a), -np.eye(40), np.linalg.LinAlgError, "not positive definite"),
        (lambda a: np.linalg.svd(a), np.full((3, 3), np.inf), np.linalg.LinAlgError, "not finite"),
        (lambda a: sla.solve_banded((1, 1), a, a[0]), np.zeros((3, 3)), np.linalg.LinAlgError, "singular"),
        (lambda a: sla.solve_triangular(a, a), np.zeros((2, 2)), np.linalg.LinAlgError, "singular"),
        (lambda a: np.linalg.eigh(a), np.ones((2, 3)), np.linalg.LinAlgError, "square"),
        (lambda a: sla.det(a), np.full((2, 2), np.nan), ValueError, "infs or NaNs"),
        (lambda a: distance.squareform(a), np.ones(4), ValueError, "not a number of pairs"),
        (lambda a: distance.cdist(a, a, "dice"), np.eye(2), NotImplementedError, "dice"),
        (lambda a: sla.qr(a, pivoting=True), np.eye(2), NotImplementedError, "pivoting"),
    ],
)
def test_failures(f, a, error, message):
    with pytest.raises(error, match=f"test_linalg.py.*{message}") as caught:
        pb.jit(f)(a)
    assert isinstance(caught.value, pb.Error)
