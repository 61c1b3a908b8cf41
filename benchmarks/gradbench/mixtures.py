"""The evals lse, gmm and kmeans."""

import math

import numpy as np


def logsumexp(xp, x, axis=-1):
    top = xp.max(x, axis=axis, keepdims=True)
    return xp.log(xp.sum(xp.exp(x - top), axis=axis)) + xp.squeeze(top, axis)


def logsumexp_loop(x):
    top = x[0]
    for i in range(1, len(x)):
        top = max(top, x[i])
    total = 0.0
    for i in range(len(x)):
        total += math.exp(x[i] - top)
    return math.log(total) + top


LSE = {"vec": lambda lib: lambda x: logsumexp(lib.xp, x), "loop": lambda lib: logsumexp_loop}


# gmm: the log posterior of a Gaussian mixture with a Wishart prior (terms without a gradient are left out)

WISHART_GAMMA, WISHART_M = 1.0, 0


def gmm_inputs(d, k, n):
    r = np.random.default_rng(1)
    lower = r.normal(size=(k, d * (d - 1) // 2))
    return r.normal(size=k), r.uniform(size=(k, d)), r.normal(size=(k, d)), lower, r.normal(size=(n, d))


def gmm_vec(lib):
    xp = lib.xp

    def f(alpha, mu, q, lower, x):
        n, d = x.shape
        where = np.zeros((d, d), int)  # `lower` fills the triangle column by column
        columns, rows = np.triu_indices(d, 1)
        where[rows, columns] = np.arange(len(rows))
        Q = lower[:, where] * np.tri(d, k=-1) + xp.exp(q)[:, :, None] * np.eye(d)
        z = xp.einsum("kij,knj->kni", Q, x[None] - mu[:, None])
        beta = (alpha + q.sum(1))[:, None] - 0.5 * xp.sum(z * z, axis=2)
        prior = WISHART_M * q.sum() - 0.5 * WISHART_GAMMA**2 * xp.sum(Q * Q)
        return logsumexp(xp, beta, 0).sum() - n * logsumexp(xp, alpha) + prior

    return f


def gmm_loop(alpha, mu, q, lower, x):
    n, d = x.shape
    k = len(alpha)
    diagonal, offset = np.exp(q), alpha + q.sum(1)
    centred, z, beta = np.zeros(d), np.zeros(d), np.zeros(k)
    total = 0.0
    for i in range(n):
        for c in range(k):
            for a in range(d):
                centred[a] = x[i, a] - mu[c, a]
                z[a] = diagonal[c, a] * centred[a]
            at = 0
            for a in range(d):
                for b in range(a + 1, d):
                    z[b] += lower[c, at] * centred[a]
                    at += 1
            square = 0.0
            for a in range(d):
                square += z[a] * z[a]
            beta[c] = offset[c] - 0.5 * square
        total += logsumexp_loop(beta)
    prior = WISHART_M * q.sum() - 0.5 * WISHART_GAMMA**2 * (np.sum(diagonal**2) + np.sum(lower**2))
    return total - n * logsumexp_loop(alpha) + prior


GMM = {"vec": gmm_vec, "loop": lambda lib: gmm_loop}


# kmeans: Newton's direction. The Hessian is diagonal, so its product with ones is all of it.


def kmeans_inputs(k, n, d):
    points = np.random.default_rng(6).random((n, d))
    return points[-k:].copy(), points


def kmeans_vec(lib):
    return lambda centres, points: ((points[:, None] - centres[None]) ** 2).sum(2).min(1).sum()


def kmeans_gemm(lib):
    return lambda c, p: ((p**2).sum(1)[:, None] + (c**2).sum(1) - 2 * p @ c.T).min(1).sum()


def kmeans_loop(centres, points):
    total = 0.0
    for i in range(len(points)):
        best = math.inf
        for j in range(len(centres)):
            distance = 0.0
            for a in range(points.shape[1]):
                distance += (points[i, a] - centres[j, a]) ** 2
            best = min(best, distance)
        total += best
    return total


def newton(lib, cost):
    def f(centres, points):
        slope, curvature = lib.jvp(lambda c: lib.grad(cost)(c, points), (centres,), (lib.xp.ones_like(centres),))
        return slope / curvature

    return f


KMEANS = {"vec": kmeans_vec, "gemm": kmeans_gemm, "loop": lambda lib: kmeans_loop}
