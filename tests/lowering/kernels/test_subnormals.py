"""Large f32 products take subnormal floats for zero, and nothing else does."""

import numpy as np
import pytest
from helpers import native_entries
from helpers.c_programs import HERE

import pullback as pb
from pullback import nn
from pullback.lowering.native import heap

TINY = np.float32(1e-40)


def keeps_subnormals():
    return TINY * np.float32(2) > TINY


def several(x, w, image, filters):
    """The pool starts in the first product, and the last result keeps its threads busy."""
    flushed = x @ w, (w * 1e-22) @ (w * 1e-22), np.exp(w @ w - 223), nn.conv2d(image, filters, padding=1)
    kept = x[:8, :8] @ w[:8, :8], x.sum(0), (w @ w.T).astype(np.float64) * 1e-320, np.tile(x, 64) * 2
    return *flushed, *kept


def operands():
    shapes = (128, 128), (2, 32, 16, 16), (32, 32, 3, 3)
    w, image, filters = (np.ones(shape, np.float32) for shape in shapes)
    return w * TINY, w, image * TINY, filters


def check(results):
    assert not any(result.any() for result in results[:4])
    assert all(result.all() for result in results[4:])


def test_only_large_products_flush(monkeypatch):
    monkeypatch.setenv("PULLBACK_NUM_THREADS", "5")  # no other test has started such a pool
    compiled, args = pb.jit(several), operands()
    assert "tsr.winograd" in compiled.lower(*args).as_text("fuse")
    for _ in range(20):
        check(compiled(*args))
    assert keeps_subnormals()


def test_an_exported_object_does_the_same(tmp_path):
    like = pb.jit(several).lower(*operands())
    like = pb.interpret(like.module)[like.name](*operands())
    check(HERE.call(tmp_path, several, operands(), like, threads=2))


def test_a_dynamic_product_flushes_by_its_size():
    f = pb.jit(lambda x, w: (x @ w).max(), dynamic_axes={"x": {0: "m", 1: "k"}, "w": {0: "k"}})
    assert f(np.full((2, 3), TINY), np.ones((3, 256), np.float32)) == 3 * TINY
    assert f(np.full((64, 64), TINY), np.ones((64, 256), np.float32)) == 0


def test_an_error_restores_the_mode():
    @native_entries.entry("(tensor<i64>)")
    def short_of_memory(code, ctx, slots):
        with code.flushing_subnormals(True):
            heap.release(code, ctx, heap.allocate(code, ctx, slots.at(0)[0], native_entries.HERE))

    with pytest.raises(MemoryError):
        short_of_memory(1 << 50)
    assert keeps_subnormals()


def test_a_dead_gelu_has_no_subnormal_slope():
    x = np.linspace(-20, -5, 301, dtype=np.float32)
    slope = pb.jit(pb.grad(lambda x: nn.gelu(x).sum()))(x)
    assert not slope[x < -11.5].any() and (slope[x > -11.4] < -1e-28).all()
