"""Programs that `assign-layouts` rearranges, against the interpreter, which runs them as they were written."""

import re

import numpy as np
import pytest

import pullback as pb

RNG = np.random.default_rng(0)


def orbit(x, v):
    for _ in range(36):
        d = x[None] - x[:, None]
        v = v + 0.01 * np.sum(d * (np.sum(d * d, -1, keepdims=True) + 0.1) ** -1.5, 1)
        x = x + 0.01 * v
    return x


def rotations(a, b, order):
    turned = (a @ b)[order]
    return np.concatenate([np.cross(turned[:, 0], turned[:, 2]), np.abs(turned[:, 1]).max(1, keepdims=True)], 1)


def diffusion(u, k):
    for _ in range(20):
        u = u.copy()
        u[1:-1, 1:-1] += k * (u[2:, 1:-1] + u[:-2, 1:-1] - u[1:-1, 2:] * u[1:-1, :-2])
        u = 0.5 * (np.roll(u, 1, 1) + np.pad(u, 1)[2:, 1:-1])
    return u


def recurrence(w, h):
    for _ in range(30):
        h = np.tanh(w @ h)
    return h


def nearest(centres, points):
    return ((points[:, None] - centres) ** 2).sum(2).min(1)


def polynomial(t, c):
    return t[:, None] ** np.arange(len(c)) @ c


def uniform(*shape):
    return RNG.uniform(-1, 1, shape)


PROGRAMS = {
    orbit: ((uniform(13, 3), uniform(13, 3)), "tsr.stack"),
    rotations: ((uniform(2003, 3, 3), uniform(2003, 3, 3), RNG.permutation(2003)), "tsr.stack"),
    diffusion: ((uniform(19, 23), 0.1 * uniform(17, 21)), "tsr.splice"),
    recurrence: ((0.3 * uniform(53, 53), uniform(53)), "tensor<30x53xf64>, tensor<30x53xf64>) -> tensor<53x53xf64>"),
    nearest: ((np.rint(2 * uniform(37, 3)), np.rint(3 * uniform(301, 3))), "tsr.contiguous"),  # with many ties
    polynomial: ((np.array([-1, -0.7, -0.0, 0, 1e-9, 0.3, 1]), uniform(67)), "tsr.pow"),
}


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.__name__)
def test_values_and_gradients(program, monkeypatch):
    arguments, mark = PROGRAMS[program]

    def both(a, b, *others):
        y, back = pb.vjp(lambda a, b: program(a, b, *others), a, b)
        return y, *back(np.cos(np.arange(y.size)).reshape(y.shape))

    compiled = pb.jit(both)
    assert mark in compiled.lower(*arguments).as_text("assign-layouts")
    found = compiled(*arguments)
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    for actual, wanted in zip(found, pb.jit(both)(*arguments), strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-11, atol=1e-11)
    np.testing.assert_allclose(found[0], program(*arguments), rtol=1e-11, atol=1e-11)


def test_stacks_and_splices_have_gradients_and_batches():
    def loss(x):
        y = x / np.sum(x * x, 1, keepdims=True)
        z = y.ravel()[:900].copy()
        z[1:] += z[:-1] ** 2
        z[2:] = np.sin(z[:-2])
        return np.sum(z * z)

    x = uniform(6000, 3)
    lowered = pb.jit(loss).lower(x)
    module = pb.Pipeline.parse("first-order,assign-layouts")(lowered.module)
    assert "tsr.stack" in (text := pb.to_text(module)) and "tsr.splice" in text
    late, early = (pb.interpret(it)[lowered.name] for it in (module, lowered.module))
    for transform in pb.grad, lambda f: lambda x: pb.vmap(f)(np.stack([x, 2 * x])):
        actual, wanted = (transform(f)(x) for f in (late, early))
        np.testing.assert_allclose(actual, wanted, rtol=1e-10)


def test_ties_share_the_gradient_of_a_minimum_and_the_losers_get_none():
    x = np.full((2, 50), np.inf)
    x[0, [3, 17, 49]], x[1, 20] = 2, 3
    expected = np.where(np.isfinite(x), 2 * x / [[3], [1]], 0)
    np.testing.assert_allclose(pb.grad(lambda x: (x * x).min(1).sum())(x), expected, rtol=1e-15)


def test_the_tape_of_a_mapped_loop_is_not_put_together():
    def swing(p, observed):
        q, v, total = observed[0], 0.0, 0.0
        for target in observed:
            q, v = q + 0.01 * np.sin(v * p[1]), v - 0.01 * (p[0] * np.sin(q) + np.tanh(np.exp(v) * np.cos(q)))
            total += (q - target) ** 2
        return total

    starts, observed = np.random.default_rng(0).uniform(1, 2, (301, 2)), np.cos(np.linspace(0, 3, 90))
    gradients = pb.jit(pb.vmap(pb.grad(swing), (0, None)))
    assert not re.search(r"tensor<90x(301x\d+|\d+x301)xf64>", gradients.lower(starts, observed).as_text("fuse"))
    np.testing.assert_allclose(gradients(starts, observed)[-1], pb.grad(swing)(starts[-1], observed), rtol=1e-10)
