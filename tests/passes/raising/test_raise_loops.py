"""Raising changes no value, gradient or failure beyond rounding, and happens where the manual says."""

import math
import os

import numpy as np
import pytest
from helpers import random_loops
from numpy.testing import assert_allclose

import pullback as pb

rng = np.random.default_rng(0)
PROGRAMS = 400 if os.environ.get("PULLBACK_THOROUGH") else 12


def loops_left(f, *arguments):
    return pb.jit(f).lower(*arguments).as_text(stage="raise-loops").count("graph.for")


@pytest.mark.parametrize("compiled", [False, True])
def test_random_nests(compiled):
    seeds = range(PROGRAMS, PROGRAMS + PROGRAMS // 3) if compiled else range(PROGRAMS)
    assert sum(random_loops.check(seed, compiled) for seed in seeds) > len(seeds) / 2


def pairs(x):
    energy = 0.0
    for i in range(len(x)):
        for j in range(len(x)):
            d = x[i] - x[j]
            distance = math.sqrt(d @ d)
            if i != j:
                energy += 1 / distance
    return energy


def norms(x):
    return sum(1 / np.linalg.norm(p - q) if i != j else 0.0 for i, p in enumerate(x) for j, q in enumerate(x))


def least_of_a_generator(x):
    return sum(min(np.sum((p - q) ** 2) for q in x[:40] + 1) for p in x)


def nearest(x):
    total = 0.0
    for i in range(len(x)):
        best, at = math.inf, 0
        for j in range(20):
            distance = abs(np.round(x[i, 0] - x[j, 1]))  # with many ties
            if distance < best:
                best, at = distance, j
        total += best + x[at, 2] * x[i, 2]
    return total


def listed(x):
    roots = [np.sqrt(abs(x[i, 0] - x[0, 0])) for i in range(len(x))]
    return np.array(roots)[1:].sum()


def paths(x):
    total = 0.0
    for i in range(len(x)):
        s = 1.0
        for t in range(len(x)):
            s = s * math.exp(0.1 * x[i, 0] * x[t, 1]) + 0.01
        total += max(s - 1, 0.0)
    return total


def likelihood(x):
    variance, total = 1.0, 0.0
    for i in range(len(x)):
        total += math.log(variance) + math.exp(-x[i, 0] / variance)
        variance = 0.1 + 0.5 * variance + math.sin(x[i, 1]) ** 2
    return total


def product(x):
    c = np.zeros((len(x), len(x)))
    a, b = np.outer(x[:, 0], x[:23, 1]) + 1, np.outer(x[:23, 2], x[:, 0]) - 1
    for i in range(len(a)):
        for j in range(len(a)):
            for k in range(len(b)):
                c[i, j] -= 0.01 * a[i, k] * b[k, j]
    return np.sum(np.sin(c))


@pytest.mark.parametrize(
    ("f", "left"),
    [
        (pairs, 0),
        (norms, 0),
        (least_of_a_generator, 0),
        (nearest, 0),
        (listed, 0),
        (paths, 1),
        (likelihood, 1),
        (product, 0),
    ],
)
def test_typical_loops(f, left):
    x, direction = rng.normal(size=(2, 101, 3))
    assert loops_left(f, x) == left
    value, gradient = pb.jit(pb.value_and_grad(f))(x)
    assert_allclose(value, f(x), rtol=1e-11)
    assert_allclose(np.sum(gradient * direction), (f(x + 1e-7 * direction) - f(x - 1e-7 * direction)) / 2e-7, rtol=1e-5)


def test_a_masked_norm_has_a_second_derivative():
    x, direction = rng.normal(size=(2, 40, 3))
    slope = pb.jit(lambda x: pb.jvp(pb.grad(norms), (x,), (direction,)))
    curvature, above, below = slope(x)[1], slope(x + 1e-6 * direction)[0], slope(x - 1e-6 * direction)[0]
    assert_allclose(curvature, (above - below) / 2e-6, rtol=1e-5, atol=1e-5, equal_nan=False)


def test_a_triple_loop_of_any_size_is_a_product():
    def multiply(a, b):
        c = np.zeros((len(a), b.shape[1]))
        for i in range(len(a)):
            for j in range(b.shape[1]):
                c[i, j] = sum(a[i, k] * b[k, j] for k in range(len(b)))
        return c

    compiled = pb.jit(multiply, dynamic_axes={"a": {0: "n", 1: "k"}, "b": {0: "k", 1: "m"}})
    for n, k, m in (19, 23, 17), (0, 2, 3), (2, 0, 3), (3, 2, 0):
        a, b = rng.normal(size=(n, k)), rng.normal(size=(k, m))
        assert_allclose(compiled(a, b), a @ b)
    assert "tsr.contract" in compiled.lower(a, b).as_text(stage="find-products")


def test_the_edges_of_a_periodic_stencil_leave_slices():
    def step(u):
        new = np.zeros(len(u))
        for i in range(len(u)):
            new[i] = u[(i + 1) % len(u)] - u[i - 2]
        return new

    u = rng.normal(size=301)
    assert "gather" not in pb.jit(step).lower(u).as_text(stage="raise-loops")
    assert_allclose(pb.jit(step)(u), step(u))


def test_a_bad_index_is_reported_as_python_would_and_only_in_its_arm():
    def shifted(x, y, limit):
        total = 0.0
        for i in range(len(x)):
            total += math.exp(y[i + 3]) if x[i] < limit else 0.0
        return total

    def unguarded(x, y):
        return sum(math.exp(x[i]) * y[2 * i] for i in range(len(x)))

    x, y = np.arange(300.0) / 300, rng.normal(size=201)
    assert loops_left(shifted, x, y, np.float64(0.5)) == 0
    of_any_length = pb.jit(unguarded, dynamic_axes={"y": {0: "m"}})
    assert "graph.for" not in of_any_length.lower(x, y).as_text(stage="raise-loops")
    assert_allclose(pb.jit(shifted)(x, y, np.float64(0.5)), shifted(x, y, 0.5))
    with pytest.raises(IndexError, match="out of bounds"):
        pb.jit(shifted)(x, y, np.float64(0.9))
    with pytest.raises(IndexError, match="index 202 is out of bounds for axis 0 with size 201"):
        of_any_length(x, y)


def test_a_traced_count_may_be_zero_or_far_larger_than_memory():
    def total(x, n):
        root, found = np.sqrt(x), 0.0
        for i in range(n):
            found += root * math.sin(i * x)
        return found

    compiled = pb.jit(pb.value_and_grad(total))
    assert compiled(np.float64(0), np.int64(0)) == (0, 0)
    n, x = 3_000_001, 1e-6
    assert_allclose(compiled(np.float64(x), np.int64(n))[0], math.sqrt(x) * np.sin(np.arange(n) * x).sum())
    assert "autodiff.checkpoint" in pb.jit(total).lower(np.float64(x), np.int64(n)).as_text(stage="raise-loops")


def test_sums_keep_their_order_in_half_precision_and_on_request():
    def total(x):
        found = x[0] * 0
        for i in range(len(x)):
            found += x[i]
        return found

    assert pb.jit(total)(np.ones(3000, np.float16)) == 2048
    x = rng.normal(size=3000)
    assert "graph.for" in pb.jit(total, reorder_sums=False).lower(x).as_text(stage="fuse")
    assert pb.jit(total, reorder_sums=False)(x) == total(x)
