"""Work on frozen arrays is done once, gives the same results, and takes no more memory than it must."""

import gc
import os
import re
import weakref

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb
from pullback import nn
from pullback.runtime import frozen

rng = np.random.default_rng(0)


def normal(*shape, dtype=np.float32):
    return rng.standard_normal(shape).astype(dtype)


def interpreted(f, *args):
    lowered = pb.jit(f).lower(*args)
    return pb.interpret(lowered.module)[lowered.name](*pb.tree.leaves(args))


def assert_close(found, expected, tolerance=2e-5):
    for a, b in zip(pb.tree.leaves(found), pb.tree.leaves(expected), strict=True):
        assert_allclose(a, b, atol=tolerance * np.abs(b).max())


def kept_arrays():
    gc.collect(1)
    return {id(x): x.nbytes for x in frozen._SHARED.values()}


def network(p, x):
    def normalized(h, name):
        mean, variance, scale, shift = p[name]
        return nn.relu(nn.batch_norm(h, mean, np.abs(variance) + 0.1, scale, shift))

    h = normalized(nn.conv2d(x, p["stem"], p["bias"], stride=2, padding=1), "first")
    wide = normalized(nn.conv2d(h, p["square"], padding=1), "second")
    h = np.concatenate([wide, nn.conv2d(h, p["grouped"], groups=2), nn.conv2d(h, p["deep"], padding=1, groups=22)], 1)
    return nn.linear(h.reshape(len(x), 75, -1).swapaxes(1, 2), p["dense"]) * 2 - p["bias"][:13]


@pytest.mark.parametrize("batch", [1, 3] if os.environ.get("PULLBACK_THOROUGH") else [1])
def test_a_network_gives_the_same(batch):
    shapes = {"stem": (22, 3, 3, 3), "bias": (22,), "square": (35, 22, 3, 3), "grouped": (18, 11, 1, 1)}
    shapes |= {"deep": (22, 1, 3, 3), "dense": (13, 75), "first": (4, 22), "second": (4, 35)}
    params, x = {name: normal(*shape) for name, shape in shapes.items()}, normal(batch, 3, 29, 25)
    f, fixed = pb.jit(network), pb.freeze(params)
    assert_close(f(fixed, x), interpreted(network, params, x))
    each_call = f.lower(fixed, x).as_text("fuse").partition("func.func @network(")[2]
    assert "tsr.contract " not in each_call and "tsr.sqrt" not in each_call
    assert re.search(r"tsr.winograd %\d+, %\d+, %\d+", each_call)


def layer(w, x):
    return np.tanh(x @ w)


def test_only_what_is_frozen_can_be_stale():
    w, x, f = normal(40, 37), normal(9, 40), pb.jit(layer)
    fixed, before = pb.freeze(w), layer(w, x)
    for _ in range(3):
        assert_close(f(w, x), before)
    assert_close(f(fixed, x), before)
    w *= -1
    assert np.shares_memory(fixed, w) and not fixed.flags.writeable
    for _ in range(3):
        assert_close(f(fixed, x), before)  # the promise was broken, which shows that the panels are kept
    for other in w, pb.freeze(w), pb.freeze(fixed), fixed[:], np.asfortranarray(w):
        assert_close(f(other, x), -before)


def test_a_captured_array_may_be_frozen_and_thawed():
    class Model:
        w = normal(40, 37)

    x, f, own = normal(9, 40), pb.jit(lambda x: layer(Model.w, x)), Model.w
    before = f(x)
    Model.w = pb.freeze(own)
    f(x)
    own *= -1
    assert_close(f(x), before)
    Model.w = own
    assert_close(f(x), -before)


def test_shapes_share_the_panels_and_they_die_with_the_weight():
    fixed, f, before = pb.freeze(normal(64, 16)), pb.jit(layer), kept_arrays()
    for rows in 12, 18:
        assert_close(f(fixed, x := normal(rows, 64)), layer(fixed, x))
    assert [n for key, n in kept_arrays().items() if key not in before] == [fixed.nbytes]
    alive = weakref.ref(fixed)
    del fixed
    assert alive() is None and kept_arrays().keys() <= before.keys()


def test_no_copy_is_kept_of_a_weight_that_is_widened_or_read_by_a_gradient():
    w, x = pb.freeze(normal(300, 200)), normal(8, 300)
    narrow = pb.freeze(w.astype(ml_dtypes.bfloat16))
    for f, weight in (pb.grad(lambda w, x: layer(w, x).sum(), 1), w), (lambda w, x: x @ w.astype("f"), narrow):
        assert "prepare" not in pb.jit(f).lower(weight, x).as_text("fuse")


def test_other_work_is_hoisted_also_out_of_loops_and_its_checks_stay():
    def f(p, h, z, steps):
        factor = np.linalg.cholesky(p["a"] @ p["a"].T + np.eye(20))
        for _ in range(steps):
            h = np.tanh(h @ factor * 0.1)
        return h + np.cumsum(p["a"][p["rows"]], 0), z * p["a"][0].max()

    params = {"a": normal(20, 20, dtype=float), "rows": np.array([3, 1, 19, 4, 4, 0])}
    arguments, compiled = (normal(6, 20, dtype=float), np.array([1j, 2]), 3), pb.jit(f)
    assert_close(compiled(pb.freeze(params), *arguments), f(params, *arguments), 1e-12)
    assert "cholesky" not in compiled.lower(pb.freeze(params), *arguments).as_text("fuse").partition("@f(")[2]
    with pytest.raises(IndexError, match=r"test_freezing\.py"):
        compiled(pb.freeze({**params, "rows": params["rows"] + 1}), *arguments)


def test_stored_text_is_right_for_any_arrays_and_rows():
    w, f = normal(700, 45), pb.jit(layer, dynamic_axes={"x": [0]})
    text = f.lower(fixed := pb.freeze(w), normal(2, 700)).as_text()
    compiled = pb.compile(pb.parse(text))["layer"]
    for rows in 0, 1, 5, 32, 67:
        x = normal(rows, 700) / 30
        assert_allclose(compiled(fixed, x), layer(w, x), atol=1e-5)
        assert_allclose(compiled(w * 2, x), layer(w * 2, x), atol=1e-5)
    with pytest.raises(pb.Error, match="expected 2 arguments"):
        compiled(fixed)


def test_misuse():
    def scale(w):
        w *= 2

    with pytest.raises(pb.Error, match="read-only"):
        pb.jit(scale)(pb.freeze(np.ones(3)))
    with pytest.raises(pb.Error, match=r"test_freezing\.py.*outside the function"):
        pb.jit(lambda w: pb.freeze(w))(np.ones(3))
    assert pb.freeze({"rate": 0.1, "none": None}) == {"rate": 0.1, "none": None}
