"""Factorisations: large ones, which LAPACK does, and small ones in batches and in loops."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from harness import Case, Trial
from networks import torch_tensor


def likelihood(xp: Any, solve_lower: Callable[..., Any], theta: Any, x: Any, y: Any) -> Any:
    """The negative logarithm of a Gaussian process's marginal likelihood, less a constant."""
    scaled = x / xp.exp(theta[:3])
    distances = ((scaled[:, None] - scaled[None]) ** 2).sum(-1)
    factor = xp.linalg.cholesky(xp.exp(theta[3] - 0.5 * distances) + xp.exp(theta[4]) * xp.eye(len(y), dtype=y.dtype))
    return 0.5 * (solve_lower(factor, y[:, None]) ** 2).sum() + xp.log(xp.diag(factor)).sum()


def likelihood_trial(framework: str, n: int) -> Trial:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, 3))
    arguments = np.array([0.1, 0.2, 0.3, 0, -2]), x, np.sin(x[:, 0]) + 0.1 * rng.normal(size=n)
    if framework == "pullback":
        from scipy.linalg import solve_triangular

        import pullback as pb

        loss = partial(likelihood, np, lambda a, b: solve_triangular(a, b, lower=True))
        return Trial(partial(pb.jit(pb.value_and_grad(loss)), *arguments))
    if framework == "jax":
        import jax

        jax.config.update("jax_enable_x64", True)
        loss = partial(likelihood, jax.numpy, partial(jax.scipy.linalg.solve_triangular, lower=True))
        step, given = jax.jit(jax.value_and_grad(loss)), jax.device_put(arguments)
        return Trial(lambda: jax.block_until_ready(step(*given)))
    import torch

    theta, *data = map(torch_tensor, arguments)
    theta.requires_grad_()

    def run() -> tuple[Any, ...]:
        value = likelihood(torch, partial(torch.linalg.solve_triangular, upper=False), theta, *data)
        return value.detach(), *torch.autograd.grad(value, theta)

    return Trial(run, lambda results: [result.numpy() for result in results])


def eigh(a: np.ndarray) -> Any:
    return tuple(np.linalg.eigh(a))


def cholesky(a: np.ndarray) -> Any:
    return np.linalg.cholesky(a)


def solve(a: np.ndarray) -> Any:
    return np.linalg.solve(a, a[..., :1] ** 2)


def solves_in_a_loop(a: np.ndarray) -> Any:
    x = a[0, 0]
    for matrix in a:
        x = np.linalg.solve(matrix + np.outer(x, x), matrix[0] + x)
    return x


def trial(framework: str, f: Callable[[np.ndarray], Any], shape: tuple[int, ...]) -> Trial:
    a = np.random.default_rng(0).normal(size=shape)
    if framework == "pullback":
        import pullback as pb

        f = pb.jit(f)
    run = partial(f, a @ a.mT + np.eye(shape[-1]))
    return Trial(run, lambda found: [abs(x) for x in (found if isinstance(found, tuple) else [found])])


def beside_numpy(f: Callable[[np.ndarray], Any], *shape: int) -> Case:
    return Case({framework: partial(trial, framework, f, shape) for framework in ("pullback", "numpy")}, 1e-8)


CASES = {
    **{
        f"gaussian-{n}": Case({name: partial(likelihood_trial, name, n) for name in ("pullback", "jax", "torch")}, 1e-8)
        for n in (100, 300, 1000)
    },
    "eigh-30": beside_numpy(eigh, 30, 30),
    "eigh-500": beside_numpy(eigh, 500, 500),
    "solve-1000": beside_numpy(solve, 1000, 1000),
    "cholesky-many-4": beside_numpy(cholesky, 10_000, 4, 4),
    "solve-many-8": beside_numpy(solve, 10_000, 8, 8),
    "solves-in-a-loop": beside_numpy(solves_in_a_loop, 2_000, 4, 4),
}
