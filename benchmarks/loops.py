"""Gradients of loop-heavy f64 programs, each written with `scan` and again with a plain `for`.

A workload takes an array namespace and a `scan`. It gives the two forms of its loss, and their arguments, in the
first of which the gradient is taken.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy
from harness import Case, Trial


class Workload(NamedTuple):
    scanned: Callable[..., Any]
    plain: Callable[..., Any]
    arguments: tuple[numpy.ndarray, ...]


def pendulum(np, scan, steps=10_000):
    """Fits the two parameters of a damped pendulum through an RK4 integration on scalars."""

    def advance(p, q, v, h=1e-3):
        def force(q, v):
            return -p[0] * np.sin(q) - p[1] * v

        a1 = force(q, v)
        a2 = force(q + h / 2 * v, v + h / 2 * a1)
        a3 = force(q + h / 2 * (v + h / 2 * a1), v + h / 2 * a2)
        a4 = force(q + h * (v + h / 2 * a2), v + h * a3)
        return q + h * v + h * h / 6 * (a1 + a2 + a3), v + h / 6 * (a1 + 2 * a2 + 2 * a3 + a4)

    def scanned(p, observed):
        def step(state, target):
            q, v = advance(p, *state)
            return (q, v), (q - target) ** 2

        return np.mean(scan(step, (observed[0], 0 * observed[0]), observed)[1])

    def plain(p, observed):
        q, v, total = observed[0], 0.0, 0.0
        for target in observed:
            q, v = advance(p, q, v)
            total += (q - target) ** 2
        return total / steps

    return Workload(scanned, plain, (numpy.array([9.0, 0.1]), 0.8 * numpy.cos(numpy.linspace(0, 30, steps))))


def garch(np, scan, steps=10_000):
    """The negative log-likelihood of a GARCH(1,1) model."""

    def step(p, variance, r):
        return p[0] + p[1] * r * r + p[2] * variance, np.log(variance) + r * r / variance

    def scanned(p, returns):
        return 0.5 * np.sum(scan(lambda variance, r: step(p, variance, r), np.var(returns), returns)[1])

    def plain(p, returns):
        variance, total = np.var(returns), 0.0
        for r in returns:
            variance, term = step(p, variance, r)
            total += term
        return 0.5 * total

    return Workload(scanned, plain, (numpy.array([0.1, 0.1, 0.8]), numpy.random.default_rng(0).normal(size=steps)))


def kalman(np, scan, steps=2_000):
    """The negative log-likelihood of a four-state Kalman filter with one observation a step."""
    h, noise = numpy.array([1.0, 0.5, 0.0, 0.2]), 0.1 * numpy.eye(4)

    def step(a, state, y):
        m, p = state
        m, p = a @ m, a @ p @ a.T + noise
        s = h @ p @ h + 0.5
        gain, error = p @ h / s, y - h @ m
        return (m + gain * error, p - s * np.outer(gain, gain)), np.log(s) + error**2 / s

    def scanned(a, observed):
        return 0.5 * np.sum(scan(lambda state, y: step(a, state, y), (np.zeros(4), np.eye(4)), observed)[1])

    def plain(a, observed):
        state, total = (np.zeros(4), np.eye(4)), 0.0
        for y in observed:
            state, term = step(a, state, y)
            total += term
        return 0.5 * total

    transition = 0.7 * numpy.eye(4) + 0.1 * numpy.eye(4, k=1)
    return Workload(scanned, plain, (transition, numpy.random.default_rng(1).normal(size=steps)))


def nbody(np, scan, steps=1_000, bodies=16):
    """The spread of a softened gravitational system after a leapfrog integration."""

    def advance(x, v):
        d = x[None, :, :] - x[:, None, :]
        r2 = np.sum(d * d, axis=-1, keepdims=True) + 0.1
        v = v + 1e-3 * np.sum(d / (r2 * np.sqrt(r2)), axis=1)
        return x + 1e-3 * v, v

    def scanned(v, x):
        (x, _), _ = scan(lambda state, _: (advance(*state), None), (x, v), None, length=steps)
        return np.sum(x * x)

    def plain(v, x):
        for _ in range(steps):
            x, v = advance(x, v)
        return np.sum(x * x)

    return Workload(scanned, plain, tuple(numpy.random.default_rng(2).normal(size=(2, bodies, 3))))


def heat(np, scan, steps=500, cells=256):
    """Recovers a field of conductivities through an explicit solver of one-dimensional diffusion."""

    def advance(k, u):
        flux = k * (u[1:] - u[:-1])
        return np.concatenate([u[:1], u[1:-1] + flux[1:] - flux[:-1], u[-1:]])

    def scanned(k, u):
        return np.sum(scan(lambda u, _: (advance(k, u), None), u, None, length=steps)[0] ** 2)

    def plain(k, u):
        for _ in range(steps):
            u = advance(k, u)
        return np.sum(u**2)

    return Workload(scanned, plain, (numpy.full(cells - 1, 0.2), numpy.exp(-(numpy.linspace(-4, 4, cells) ** 2))))


def rnn(np, scan, steps=500, width=32):
    """A gated recurrent cell over one sequence."""

    def step(w, h, x):
        z = w @ np.concatenate([h, x])
        gate = 1 / (1 + np.exp(-z[:width]))
        h = gate * h + (1 - gate) * np.tanh(z[width:])
        return h, np.sum(h * h)

    def scanned(w, xs):
        return np.mean(scan(lambda h, x: step(w, h, x), np.zeros(width), xs)[1])

    def plain(w, xs):
        h, total = np.zeros(width), 0.0
        for x in xs:
            h, term = step(w, h, x)
            total += term
        return total / steps

    rng = numpy.random.default_rng(3)
    return Workload(scanned, plain, (rng.normal(size=(2 * width, 2 * width)) / 8, rng.normal(size=(steps, width))))


WORKLOADS = {workload.__name__: workload for workload in (pendulum, garch, kalman, nbody, heat, rnn)}
WORKLOADS |= {  # sizes that leave a remainder, where there are vectors
    "nbody-odd": partial(nbody, bodies=13),
    "heat-odd": partial(heat, cells=251),
    "rnn-odd": partial(rnn, width=27),
}


def pullback_gradient(name: str, form: str = "scanned") -> tuple[Any, tuple[numpy.ndarray, ...]]:
    """The jitted value and gradient of a workload's "scanned" or "plain" form, and its arguments."""
    import pullback as pb

    workload = WORKLOADS[name](numpy, pb.scan)
    return pb.jit(pb.value_and_grad(getattr(workload, form))), workload.arguments


def pullback_trial(name: str, form: str) -> Trial:
    gradient, arguments = pullback_gradient(name, form)
    return Trial(partial(gradient, *arguments))


def jax_trial(name: str) -> Trial:
    import jax

    jax.config.update("jax_enable_x64", True)
    workload = WORKLOADS[name](jax.numpy, jax.lax.scan)
    gradient, arguments = jax.jit(jax.value_and_grad(workload.scanned)), jax.device_put(workload.arguments)
    return Trial(lambda: jax.block_until_ready(gradient(*arguments)))


CASES = {
    name: Case(
        {
            "pullback": partial(pullback_trial, name, "scanned"),
            "pullback-for": partial(pullback_trial, name, "plain"),
            "jax": partial(jax_trial, name),
        },
        tolerance=1e-8,
    )
    for name in WORKLOADS
}
