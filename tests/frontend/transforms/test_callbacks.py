"""`pure_callback` runs Python from compiled code."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import pullback as pb

rng = np.random.default_rng(0)


@pb.custom_jvp
def airy(x):
    return pb.pure_callback(lambda x: special.airy(x)[0], x, x, vmap_method="broadcast_all")


@airy.defjvp
def _(primals, tangents):
    (x,) = primals
    return airy(x), tangents[0] * pb.pure_callback(lambda x: special.airy(x)[1], x, x)


def test_trees_views_and_element_types(monkeypatch):
    def mix(pair, *, scale):
        pair["z"] *= 2  # its own copy
        return {"sum": pair["z"].sum(0) * scale, "sign": pair["h"] > 0}, pair["h"] * 2

    def f(z, h):
        found = pb.pure_callback(mix, ({"sum": z[:, 0], "sign": h > 0}, h), {"z": z.T, "h": h[::-1]}, scale=3)
        return found, z + 0

    z, h = rng.normal(size=(3, 4)) * (1 + 2j), rng.normal(size=5).astype(np.float16)
    expected = mix({"z": z.T.copy(), "h": h[::-1]}, scale=3), z
    compiled = pb.jit(f, dynamic_axes={"h": {0: "n"}})
    compiled(z, h)
    gc.collect()
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    for found in compiled(z, h), pb.jit(f)(z, h):
        for a, b in zip(pb.tree.leaves(found), pb.tree.leaves(expected), strict=True):
            assert_array_equal(a, b, strict=True)


def test_a_rule_serves_loops_batches_and_both_modes():
    def total(x):
        return sum(airy(x[i]) for i in range(len(x)))

    def all_ways(x):
        return pb.grad(total)(x), pb.vmap(pb.grad(airy))(x), pb.jvp(airy, (x,), (np.ones(20),))[1]

    x = rng.normal(size=20)
    for slopes in pb.jit(all_ways)(x):
        assert_allclose(slopes, special.airy(x)[1])


@pytest.mark.parametrize(("method", "shapes"), [(None, [((), (2,))] * 3), ("expand_dims", [((3,), (1, 2))])])
def test_ways_of_batching(method, shapes):
    seen = []

    def add(x, y):
        seen.append((x.shape, y.shape))
        return x + y.sum()

    mapped = pb.vmap(lambda x, y: pb.pure_callback(add, x, x, y, vmap_method=method), (0, None))
    assert_allclose(mapped(np.arange(3.0), np.ones(2)), [2, 3, 4])
    assert seen == shapes


def test_an_exception_reaches_the_caller_and_the_function_still_works():
    inner = pb.jit(lambda x: pb.fori_loop(0, 3, lambda i, y: y * x, x))

    def picky(x):
        if x < 0:
            raise KeyError(float(x))
        return inner(x) if x < 9 else np.zeros(2)

    f = pb.jit(pb.vmap(lambda x: pb.pure_callback(picky, x, x)))
    with pytest.raises(KeyError, match=r"-1\.0"):
        f(np.array([1.0, -1, -2]))
    with pytest.raises(pb.Error, match=r"test_callbacks.py:\d+: picky must give float64\[\], but gives float64\[2\]"):
        f(np.array([1.0, 2, 10]))
    assert_allclose(f(np.array([1.0, 2, 3])), [1, 16, 81])


def test_refusals(tmp_path):
    def sine(x):
        return pb.pure_callback(np.sin, x, x)

    with pytest.raises(pb.Error, match="has no derivative; give it one"):
        pb.grad(sine)(1.0)
    with pytest.raises(pb.Error, match="cannot be exported"):
        pb.export(sine, (np.ones(2),), tmp_path / "sine.o")
    with pytest.raises(pb.Error, match=r"test_callbacks.py:\d+: .*airy.*pb.pure_callback"):
        pb.jit(lambda x: special.airy(x)[0])(np.ones(2))
