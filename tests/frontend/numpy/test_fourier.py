"""`np.fft` against itself. The table of operators checks the derivatives."""

import numpy as np
import pytest
from helpers.operators.harness import THOROUGH
from numpy.testing import assert_allclose

import pullback as pb
from pullback.dialects.tensor.fourier import DftOp
from pullback.frontend.tracing.tracer import apply

rng = np.random.default_rng(0)


def normal(*shape, dtype=complex):
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)).astype(dtype)


def assert_same(found, expected):
    for y, wanted in zip(pb.tree.leaves(found), pb.tree.leaves(expected), strict=True):
        tolerance = 10 * np.finfo(wanted.dtype).eps * np.abs(wanted).max(initial=0)
        assert_allclose(y, wanted, rtol=0, atol=tolerance, strict=True)


def every_kind(z, n=None, axis=-1, norm=None):
    of_complex = (f(z, n, axis, norm) for f in (np.fft.fft, np.fft.ifft, np.fft.irfft, np.fft.hfft))
    return *of_complex, *(f(z.real, n, axis, norm) for f in (np.fft.rfft, np.fft.ihfft))


SHAPES = [(9, 17 * 11, 3), (2 * 3 * 5 * 7 * 256,)]
SHAPES += [
    (840,),
    (1,),
    (2,),
    (97,),
    (5, 4099),
    (31**3,),
    (70, 2048),
    (3, 13 * 64, 21),
    (0, 4),
    (1 << 17,),
    (2, 20000),
] * THOROUGH


@pytest.mark.parametrize("dtype", [np.complex128, np.complex64][: 1 + THOROUGH])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_compiled_radices_layouts_and_lengths(shape, dtype, monkeypatch):
    def f(z):
        axis = min(1, z.ndim - 1)
        return np.fft.ifft(z, axis=axis), np.fft.irfft(np.fft.rfft(z.real, axis=axis), shape[axis], axis)

    monkeypatch.setenv("PULLBACK_GUARD_PAGES", "1")
    z = normal(*shape, dtype=dtype)
    assert_same(pb.jit(f)(z), f(z))


def test_one_compilation_serves_every_length(monkeypatch):
    def g(z):
        return every_kind(z, 2 * z.shape[1] - 1) if THOROUGH else np.fft.fft(z)

    monkeypatch.setenv("PULLBACK_INTERPRET", "0" if THOROUGH else "1")
    f = pb.jit(g, dynamic_axes={"z": {0: "rows", 1: "n"}})
    for n in *range(1, 70 if THOROUGH else 5), 1000, 1009, 29 * 31 * 8:
        z = normal(n % 5, n, dtype=complex if THOROUGH else np.complex64)
        assert_same(f(z), g(z))
    with pytest.raises(ValueError, match=r"empty axis|at least 1"):
        f(z[:, :0])


@pytest.mark.parametrize(("n", "axis", "norm"), [(None, -1, None), (37, 0, "ortho"), (36, 1, "forward")])
def test_lengths_axes_and_norms(n, axis, norm, monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    z = normal(3, 40)
    assert_same(pb.jit(lambda z: every_kind(z, n, axis, norm))(z), every_kind(z, n, axis, norm))


def test_the_routine_takes_any_length_at_run_time():
    f = pb.jit(lambda z: apply(DftOp.of(axis=1), z.real, z.imag), dynamic_axes={"z": {0: "rows", 1: "n"}})
    for n in *range(1, 50), 7 * 7 * 11 * 4:
        z = normal(n % 11, n, dtype=np.complex64)
        re, im = f(z)
        assert_same(re + 1j * im, np.fft.fft(z))


def test_derivatives_of_a_batch_with_dynamic_extents(monkeypatch):
    def f(x):
        return np.sum(np.fft.irfft(np.fft.rfft(x) ** 2, x.shape[0]) * x)

    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    gradients = pb.jit(lambda xs: pb.vmap(pb.grad(f))(xs), dynamic_axes={"xs": {1: "n"}} if THOROUGH else {})
    for n in 5, 34:
        xs, steps = rng.normal(size=(2, n)), 1e-6 * np.eye(n)
        assert_allclose(gradients(xs), [[(f(x + h) - f(x - h)) / 2e-6 for h in steps] for x in xs], atol=1e-6)


def test_several_axes_and_shifts(monkeypatch):
    def f(z, spacing):
        plain = np.fft.fft2(z), np.fft.ifftn(z, axes=(0, 2)), np.fft.irfftn(z), np.fft.rfft2(z.real.astype("f"))
        sized = np.fft.irfft2(z, (3, 7), (2, 0), "ortho"), np.fft.rfftn(z.imag, (-1, 6), (0, 1))
        return plain, sized, np.fft.fftshift(z), np.fft.ifftshift(z, 1), np.fft.fftfreq(5, spacing)

    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    z = normal(2, 3, 5)
    assert_same(pb.jit(f)(z, 0.3), f(z, 0.3))


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (np.fft.rfft, "expected real numbers"),
        (lambda z: np.fft.fft(z, 0), "at least 1, not 0"),
        (lambda z: np.fft.ifft(z, norm="unit"), "norm must be"),
        (lambda z: np.fft.fftn(z, (2, 2), (0,)), "2 lengths for 1 axes"),
    ],
)
def test_refusals(f, message):
    with pytest.raises(pb.Error, match=message):
        pb.jit(f)(normal(3))
