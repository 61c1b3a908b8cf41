"""Values and gradients of programs in scalar Python, which have no peer: see them with `--earlier`."""

from __future__ import annotations

import math
from functools import partial

import numpy as np
from harness import Case, Trial


def all_pairs(x):
    e = 0.0
    for i in range(len(x)):
        for j in range(len(x)):
            if i != j:
                r2 = (x[i, 0] - x[j, 0]) ** 2 + (x[i, 1] - x[j, 1]) ** 2 + (x[i, 2] - x[j, 2]) ** 2
                s = 1 / r2**3
                e += 2 * (s * s - s)
    return e


def half_pairs(x):
    e = 0.0
    n = len(x)
    for i in range(n):
        for j in range(i + 1, n):
            d = x[i] - x[j]
            r2 = d @ d
            if r2 < 36:
                s = 1 / r2**3
                e += 4 * (s * s - s)
    return e


def bodies(x, v):
    x, v = x.copy(), v.copy()
    for _ in range(100):
        f = np.zeros_like(x)
        for i in range(len(x)):
            for j in range(i + 1, len(x)):
                d = x[j] - x[i]
                g = d / (np.sum(d * d) + 0.1) ** 1.5
                f[i] += g
                f[j] -= g
        v += 0.001 * f
        x += 0.001 * v
    return np.sum(x * x)


def diffusion(u):
    u = u.copy()
    n, m = u.shape
    for _ in range(50):
        v = u.copy()
        for i in range(1, n - 1):
            for j in range(1, m - 1):
                v[i, j] = u[i, j] + 0.1 * (u[i + 1, j] + u[i - 1, j] + u[i, j + 1] + u[i, j - 1] - 4 * u[i, j])
        u = v
    return np.sum(u**2)


def periodic(u):
    n = len(u)
    for _ in range(200):
        new = np.zeros(n)
        for i in range(n):
            new[i] = u[i] - 0.05 * u[i] * (u[(i + 1) % n] - u[i - 1]) + 0.1 * (u[(i + 1) % n] - 2 * u[i] + u[i - 1])
        u = new
    return np.sum(u**4)


def fir(h, x):
    y = np.zeros(len(x) - len(h) + 1)
    for i in range(len(y)):
        for k in range(len(h)):
            y[i] += h[k] * x[i + k]
    return np.sum(y * y)


def biquad(c, x):
    y = np.zeros(len(x))
    for i in range(2, len(x)):
        y[i] = c[0] * x[i] + c[1] * x[i - 1] + c[2] * x[i - 2] + c[3] * y[i - 1] + c[4] * y[i - 2]
    return np.sum(y * y)


def asian_option(p, z):
    total = 0.0
    dt = 1 / z.shape[1]
    for path in range(len(z)):
        s = p[0]
        mean = 0.0
        for t in range(z.shape[1]):
            s *= math.exp((p[1] - p[2] ** 2 / 2) * dt + p[2] * math.sqrt(dt) * z[path, t])
            mean += s * dt
        total += max(mean - 100, 0.0)
    return total / len(z)


def monte_carlo(p, seed):
    state, total = seed, 0.0
    for _ in range(500000):
        state = (state * 1103515245 + 12345) % 2**31
        u = state / 2**31
        total += math.exp(-p[0] * u) * math.sin(p[1] * u)
    return total / 500000


def logistic(w, X, y):
    loss = 0.0
    for i in range(len(X)):
        z = 0.0
        for j in range(len(w)):
            z += w[j] * X[i, j]
        p = 1 / (1 + math.exp(-z))
        loss -= y[i] * math.log(p) + (1 - y[i]) * math.log(1 - p)
    return loss


def triple_loop(a, b):
    c = np.zeros((len(a), b.shape[1]))
    for i in range(len(a)):
        for j in range(b.shape[1]):
            for k in range(len(b)):
                c[i, j] += a[i, k] * b[k, j]
    return np.sum(np.tanh(c))


def binomial_tree(p, depth):
    def value(price, remaining):
        if remaining == 0:
            return max(price - 1.0, 0.0)
        return p[2] * value(price * p[0], remaining - 1) + (1 - p[2]) * value(price * p[1], remaining - 1)

    return value(p[3], depth)


def programs():
    """Each function with its arguments, in the first of which the gradient is taken."""
    rng = np.random.default_rng(0)

    def normal(*shape):
        return rng.normal(size=shape)

    return {
        all_pairs: (4 * normal(400, 3),),
        half_pairs: (4 * normal(400, 3),),
        bodies: (normal(40, 3), normal(40, 3)),
        diffusion: (normal(100, 100),),
        periodic: (0.1 * normal(1000),),
        fir: (normal(31), normal(50_000)),
        biquad: (np.array([0.2, 0.3, 0.1, 0.5, -0.2]), normal(100_000)),
        asian_option: (np.array([100, 0.05, 0.2]), normal(5000, 100)),
        monte_carlo: (np.array([0.3, 1.5]), np.int64(12345)),
        logistic: (0.1 * normal(20), normal(20_000, 20), rng.integers(2, size=20_000).astype(float)),
        triple_loop: (normal(150, 130), normal(130, 170)),
        binomial_tree: (np.array([1.1, 0.9, 0.5, 1.0]), np.int64(16)),
    }


def trial(f) -> Trial:
    import pullback as pb

    return Trial(partial(pb.jit(pb.value_and_grad(f)), *programs()[f]))


CASES = {f.__name__.replace("_", "-"): Case({"pullback": partial(trial, f)}, 1e-8) for f in programs()}
