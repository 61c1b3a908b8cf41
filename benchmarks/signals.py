"""Fourier transforms against `scipy.fft`, and a spectral solver's gradient against JAX and PyTorch."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from harness import Case, Trial
from operators import random_arrays


def transform_trial(framework: str, name: str, shape: Sequence[int], dtype: type) -> Trial:
    import scipy.fft

    re, im = random_arrays([shape, shape], dtype)
    x, transform = re if name.startswith("r") else re + 1j * im, getattr(scipy.fft, name)
    if framework == "pullback":
        import pullback as pb

        return Trial(partial(pb.jit(lambda x: transform(x)), x), lambda y: [y.real, y.imag])
    return Trial(partial(transform, x), lambda y: [y.real, y.imag])


def transform(name: str, *shape: int, dtype: type = np.float64) -> Case:
    trials = {it: partial(transform_trial, it, name, shape, dtype) for it in ("pullback", "scipy")}
    return Case(trials, 10 * float(np.finfo(dtype).eps))


POINTS, STEPS = 120, 200


def burgers_step(xp: Any, u: Any, k: Any) -> Any:
    spectrum = xp.fft.rfft(u)
    return u + 1e-3 * (-u * xp.fft.irfft(1j * k * spectrum) + 0.05 * xp.fft.irfft(-(k**2) * spectrum))


def burgers(xp: Any, u: Any, k: Any) -> Any:
    for _ in range(STEPS):
        u = burgers_step(xp, u, k)
    return xp.mean(u**4)


def burgers_trial(framework: str) -> Trial:
    u, k = np.sin(2 * np.pi * np.arange(POINTS) / POINTS), np.arange(POINTS // 2 + 1.0)
    if framework == "pullback":
        import pullback as pb

        return Trial(partial(pb.jit(pb.grad(lambda u, k: burgers(np, u, k))), u, k))
    if framework == "torch":
        import torch

        u, k = torch.tensor(u, requires_grad=True), torch.tensor(k)
        return Trial(lambda: torch.autograd.grad(burgers(torch, u, k), u))
    import jax

    jax.config.update("jax_enable_x64", True)

    def scanned(u: Any, k: Any) -> Any:
        return (jax.lax.fori_loop(0, STEPS, lambda _, u: burgers_step(jax.numpy, u, k), u) ** 4).mean()

    gradient, operands = jax.jit(jax.grad(scanned)), jax.device_put((u, k))
    return Trial(lambda: gradient(*operands).block_until_ready())


CASES = {
    "fft-120": transform("fft", 120),
    "rfft-120": transform("rfft", 120),
    "fft-4096": transform("fft", 4096),
    "fft-2^20": transform("fft", 1 << 20),
    "rfft-10^6": transform("rfft", 1_000_000),
    "fft-prime": transform("fft", 10_007),
    "fft-rows": transform("fft", 1000, 256),
    "rfft-rows-f32": transform("rfft", 1000, 400, dtype=np.float32),
    "fft2": transform("fft2", 512, 512),
    "burgers": Case({it: partial(burgers_trial, it) for it in ("pullback", "jax", "torch")}, 1e-10),
}
