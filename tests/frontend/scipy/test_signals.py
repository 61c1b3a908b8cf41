"""`scipy.fft` and `scipy.signal` against themselves. With PULLBACK_THOROUGH=1 they are compiled and differentiated."""

import numpy as np
import pytest
from helpers.operators.harness import THOROUGH
from numpy.testing import assert_allclose
from scipy import fft, fftpack, signal

import pullback as pb

rng = np.random.default_rng(0)
X, H, A = rng.normal(size=40), rng.normal(size=4), rng.normal(size=(5, 6))
LOWPASS, SECTIONS = signal.butter(3, 0.2), signal.butter(4, 0.2, output="sos")


def transforms(x, h, a):
    older = fftpack.ifft2(a), fftpack.idct(h)
    return fft.rfft(x, 9, workers=2), fft.hfftn(a + 1j), fft.ihfft2(a, (4, 7), norm="ortho"), fft.fftshift(a), older


def cosines_and_sines(x, h, a):
    plain = [f(h, type) for f in (fft.dct, fft.idst) for type in (1, 2, 3, 4)]
    orthogonal = [f(h, type, norm="ortho") for f in (fft.idct, fft.dst) for type in (1, 2, 3)]
    return plain, orthogonal, fft.dctn(a + 1j, s=(3, 7), norm="forward")


def convolutions(x, h, a):
    modes = [signal.correlate(h, x * 1j, mode) for mode in ("full", "same", "valid")]
    spectral = signal.fftconvolve(h, x, "valid"), signal.fftconvolve(a, a[:1, :4], "same", 1)
    planar = (
        signal.convolve2d(a, a[:2, :4], "same", "symm"),
        signal.correlate2d(a, a[:2, :4] * 1j, "same", "fill", h[0]),
    )
    return modes, spectral, planar, signal.convolve(a, a[:2]), signal.correlate2d(a[:2, :3] * 1j, a, "valid")


def filters(x, h, a):
    recursive = signal.lfilter(h, [2, h[0]], a, zi=a[:, :3]), signal.sosfilt(SECTIONS, x), signal.filtfilt(*LOWPASS, x)
    return recursive, signal.lfilter(h, 2, a, 0, a[:3]), signal.detrend(x, bp=[9]), signal.detrend(a, 0, "constant")


def spectra(x, h, a):
    crossed = signal.csd(x, x[:30] * x[10:], 2.0, nperseg=8, nfft=11, scaling="spectrum", average="median")
    _, _, frames = signal.stft(x, nperseg=8)
    return signal.welch(x + 1j, window=h, return_onesided=False), crossed, signal.istft(frames**2), signal.hilbert(h)


@pytest.mark.parametrize("f", [transforms, cosines_and_sines, convolutions, filters, spectra])
def test_agreement_with_scipy(f, monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "0" if THOROUGH else "1")
    for found, expected in zip(pb.tree.leaves(pb.jit(f)(X, H, A)), pb.tree.leaves(f(X, H, A)), strict=True):
        assert_allclose(found, expected, rtol=1e-9, atol=1e-12, strict=True)
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    assert not THOROUGH or pb.check_grad(f, (X, H, A), samples=2).passed


def test_the_gradient_of_a_recursive_filter():
    def loss(p, x):
        return np.sum(signal.lfilter(p[:2], np.append(1, p[2:] / 3), x) ** 2)

    assert pb.check_grad(loss, (H, X), samples=4).passed


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda a: signal.convolve(a[:2], a[:, :2], "valid"), "must hold the other"),
        (lambda a: signal.convolve2d(a[0], a[0]), "expected two matrices"),
        (lambda a: signal.lfilter([1], [0, 1], a), "must not be 0"),
        (lambda a: fft.dct(a, 5), "the type must be"),
    ],
)
def test_refusals(f, message, monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    with pytest.raises(pb.Error, match=message):
        pb.jit(f)(A)
