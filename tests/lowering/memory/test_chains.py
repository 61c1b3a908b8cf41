"""Tensors that loops, branches and calls update stay in one memory, unless something else still needs the old one."""

import numpy as np
import pytest
from helpers.scalar_loops import measured, native
from numpy.testing import assert_allclose

import pullback as pb

rng = np.random.default_rng(0)


def damp(u, depth):
    u[depth, 0] *= 0.5
    if depth > 0:
        damp(u, depth - 1)


def relax(u, steps):
    """Writes through a row, a transposition, a reversed column and a reshape, under a branch and in a recursion."""
    flat, turned = u.reshape(-1), u.T
    for step in range(steps):
        for i in range(1, len(u)):
            row, column = u[i], u[:, i][::-1]
            for j in range(1, len(u)):
                u[i][j] = 0.5 * (u[i - 1][j] + row[j - 1])
                if row[j] > 0.5:
                    column[j] -= 0.1 * turned[j, i]
                turned[i, j] += 0.01 * flat[j]
            flat[i] *= 0.9
        damp(u, step % 3)


@pytest.mark.parametrize("options", [{}, {"dynamic_axes": {"u": {0: "n", 1: "n"}}}], ids=["static", "dynamic"])
def test_writes_through_views_branches_and_calls_allocate_and_copy_nothing(options):
    def total(u, steps):
        relax(copy := u.copy(), steps)
        return np.sum(copy * u)

    u = rng.random((27, 27))
    function = native(total, u, np.int64(1), **options)
    assert_allclose(function(u, 4), total(u, 4))
    assert measured(function, u, 1).allocations == measured(function, u, 9).allocations == 1
    text = pb.jit(total, reorder_sums=False, **options).lower(u, np.int64(1)).as_text("emit-loops")
    assert text.count("low.copy") == 1


def test_a_loop_updates_a_written_argument_in_place():
    def smooth(x, passes):
        for _ in range(passes):
            for i in range(1, len(x)):
                x[i] = 0.5 * (x[i] + x[i - 1])
        x[0] = 1.0

    x = rng.random(1001)
    smooth(expected := x.copy(), 3)
    assert "low.copy" not in pb.jit(smooth).lower(x, np.int64(3)).as_text("emit-loops")
    pb.jit(smooth)(x, np.int64(3))
    assert_allclose(x, expected)


@pytest.mark.parametrize("n", [21, 601])
def test_an_old_version_that_is_still_needed_is_not_overwritten(n):
    def f(x, steps):
        a, b, first = x * 2, x + 1, x * 2
        for step in range(steps):
            before = a.copy()
            for i in range(1, len(x)):
                a[i] += 0.5 * a[i - 1] - 0.25 * before[i - 1]
            if step % 2:
                b[step] = before[step] * first[step]
            a, b = b.copy(), a.copy()
        return a, b, first

    x = rng.random(n)
    compiled = pb.jit(f)
    for steps in (0, 1, 4):
        assert_allclose(compiled(x, np.int64(steps)), f(x, steps))
