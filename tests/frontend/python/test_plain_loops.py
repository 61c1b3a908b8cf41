"""Simulators and filters written with plain `for` loops: right, and of one size however many trips they make."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb


def pendulum(steps):
    def loss(p, observed):
        def force(q, v):
            return -p[0] * np.sin(q) - p[1] * v

        h, q, v, errors = 1e-3, observed[0], 0.0, np.zeros(steps)
        for t in range(steps):
            a1 = force(q, v)
            a2 = force(q + h / 2 * v, v + h / 2 * a1)
            a3 = force(q + h / 2 * (v + h / 2 * a1), v + h / 2 * a2)
            a4 = force(q + h * (v + h / 2 * a2), v + h * a3)
            q = q + h * v + h * h / 6 * (a1 + a2 + a3)
            v = v + h / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
            errors[t] = (q - observed[t]) ** 2
        return np.mean(errors)

    return loss, (np.array([9.0, 0.1]), 0.8 * np.cos(np.linspace(0, 30, steps)))


def garch(steps):
    def loss(p, returns):
        variance, total = np.var(returns), 0
        for r in returns:
            total += np.log(variance) + r * r / variance
            variance = p[0] + p[1] * r * r + p[2] * variance
        return 0.5 * total

    return loss, (np.array([0.1, 0.1, 0.8]), np.random.default_rng(0).normal(size=steps))


def kalman(steps):
    h, noise = np.array([1.0, 0.5, 0.0, 0.2]), 0.1 * np.eye(4)

    def loss(a, observed):
        m, p, total = np.zeros(4), np.eye(4), 0.0
        for y in observed:
            m, p = a @ m, a @ p @ a.T + noise
            s = h @ p @ h + 0.5
            gain, error = p @ h / s, y - h @ m
            m += gain * error
            p -= s * np.outer(gain, gain)
            total += np.log(s) + error**2 / s
        return 0.5 * total

    return loss, (0.7 * np.eye(4) + 0.1 * np.eye(4, k=1), np.random.default_rng(1).normal(size=steps))


def nbody(steps):
    def loss(v, x):
        for _ in range(steps):
            d = x[None, :, :] - x[:, None, :]
            r2 = np.sum(d * d, axis=-1, keepdims=True) + 0.1
            v = v + 1e-3 * np.sum(d / (r2 * np.sqrt(r2)), axis=1)
            x = x + 1e-3 * v
        return np.sum(x * x)

    return loss, tuple(np.random.default_rng(2).normal(size=(2, 16, 3)))


def heat(steps):
    def loss(k, start):
        u = start.copy()
        for _ in range(steps):
            flux = k * (u[1:] - u[:-1])
            u[1:-1] += flux[1:] - flux[:-1]
        return np.sum(u**2)

    return loss, (np.full(255, 0.2), np.exp(-(np.linspace(-4, 4, 256) ** 2)))


def rnn(steps, width=32):
    def loss(w, xs):
        h, total = np.zeros(width), 0.0
        for x in xs:
            z = w @ np.concatenate([h, x])
            gate = 1 / (1 + np.exp(-z[:width]))
            h = gate * h + (1 - gate) * np.tanh(z[width:])
            total += np.sum(h * h)
        return total / len(xs)

    rng = np.random.default_rng(3)
    return loss, (rng.normal(size=(2 * width, 2 * width)) / 8, rng.normal(size=(steps, width)))


WORKLOADS = [pendulum, garch, kalman, nbody, heat, rnn]


@pytest.mark.parametrize("workload", WORKLOADS)
def test_size_does_not_grow_with_the_trips(workload):
    short, long = (pb.jit(pb.grad(loss)).lower(*args).as_text() for loss, args in map(workload, (50, 5000)))
    assert short.count("graph.for") == 1
    assert short.count("\n") == long.count("\n")


@pytest.mark.parametrize("workload", WORKLOADS)
def test_value_and_gradient(workload):
    loss, (x, data) = workload(50)
    value, gradient = pb.value_and_grad(loss)(x, data)
    step = 1e-6 * np.random.default_rng(0).normal(size=x.shape)
    assert_allclose(value, loss(x, data), rtol=1e-11)
    assert_allclose(np.sum(gradient * step), (loss(x + step, data) - loss(x - step, data)) / 2, rtol=1e-5)
