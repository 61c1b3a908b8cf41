"""An exported object needs LAPACK only for what pullback has no loops for, and then says so."""

import os

import numpy as np
from helpers.c_programs import HERE, Machine, shell
from numpy.testing import assert_allclose

import pullback as pb

A = np.random.default_rng(0).normal(size=(45, 45))


def factors(a):
    return np.linalg.solve(a, a.T), np.linalg.cholesky(a @ a.T)


def spectrum(a):
    return np.linalg.eigh(a)


def test_solvers_of_any_size_link_with_libc_alone(tmp_path):
    for found, expected in zip(HERE.call(tmp_path, factors, (A,), factors(A)), factors(A)):
        assert_allclose(found, expected, atol=1e-10)
    assert "lapack" not in (tmp_path / "it.h").read_text()


def test_eigenvalues_link_with_the_usual_symbols(tmp_path):
    pb.export(spectrum, (A,), tmp_path / "it.o", tmp_path / "it.h")
    assert "Link with -llapack -lblas -lm." in (tmp_path / "it.h").read_text()
    assert " U dsyevd_\n" in shell(tmp_path, "nm", "it.o")
    if os.environ.get("PULLBACK_THOROUGH") == "1":  # it needs Debian's liblapack-dev
        machine = Machine(compiler=("cc", "-Wl,--no-as-needed", "-llapack", "-lblas"))
        assert_allclose(machine.call(tmp_path, spectrum, (A,), spectrum(A))[0], spectrum(A)[0], atol=1e-12)


def test_a_singular_matrix_is_a_value_error(tmp_path):
    def inverse(a):
        return np.linalg.inv(a)

    pb.export(inverse, (np.eye(2),), tmp_path / "it.o", tmp_path / "it.h", prefix="it")
    body = """
        double a[] = {1, 2, 2, 4}, y[4];
        CHECK(it_inverse(it_context_create(), a, y) == PULLBACK_VALUE_ERROR);
        """
    HERE.main(tmp_path, ["it"], body)
