"""Where an input is infinite, NaN or huge, Winograd's method gives what the direct method gives."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pullback as pb

SHAPES = [  # image, filters, padding, whether the batch is dynamic, threads, the side of a tile
    ((3, 19, 23, 30), 21, (1, 1), False, 7, 4),
    ((6, 32, 6, 5), 35, (0, 2), True, 1, 4),
    ((24, 48, 5, 6), 64, (1, 1), False, 2, 2),
]


def all_three(padding):
    def f(x, w, dy):
        y, pullback = pb.vjp(lambda x, w: pb.nn.conv2d(x, w, padding=padding), x, w)
        return y, *pullback(dy)

    return f


def assert_same(found, expected):
    """Also in which elements are infinite or NaN. The rest is compared by the size of an ordinary element."""
    for a, b in zip(found, expected, strict=True):
        assert_allclose(a, b, rtol=1e-4, atol=5e-3)


@pytest.mark.parametrize("image, filters, padding, dynamic, threads, tile", SHAPES)
def test_bad_values_reach_only_the_windows_that_hold_them(image, filters, padding, dynamic, threads, tile, monkeypatch):
    monkeypatch.setenv("PULLBACK_NUM_THREADS", str(threads))
    monkeypatch.setenv("PULLBACK_GUARD_PAGES", "1")
    rng, pixels = np.random.default_rng(0), [n + 2 * p - 2 for n, p in zip(image[2:], padding)]
    shapes = image, (filters, image[1], 3, 3), (image[0], filters, *pixels)
    sound = [rng.standard_normal(shape, np.float32) for shape in shapes]
    axes = {"x": {0: "n"}, "dy": {0: "n"}} if dynamic else None
    fast, direct = (pb.jit(all_three(padding), dynamic_axes=axes, winograd=winograd) for winograd in (True, False))
    assert fast.lower(*sound).as_text("fuse").count(f"tile = {tile}") == 3
    before = fast(*sound)

    for operand, bad in itertools.product(range(3), [[np.nan], [np.inf], [-np.inf, np.inf, np.nan]]):
        for corner in (0, -1, None):
            arguments = [x.copy() for x in sound]
            for i, value in enumerate(bad):
                at = (corner,) * 4 if corner is not None and not i else tuple(rng.integers(shapes[operand]))
                arguments[operand][at] = value
            assert_same(fast(*arguments), direct(*arguments))
    everywhere = [np.full_like(x, np.nan) for x in sound]
    assert all(np.isnan(y).all() for y in fast(*everywhere))

    for operand in (0, 2):  # the transforms overflow, and the direct sums do not
        arguments = [x * np.float32(1e-3) for x in sound]
        arguments[operand] = np.float32(3e38) * np.sign(sound[operand])
        for found, expected in zip(fast(*arguments), direct(*arguments), strict=True):
            assert np.isfinite(expected).all()
            assert_allclose(found, expected, rtol=0, atol=1e-4 * np.abs(expected).max())

    for again, first in zip(fast(*sound), before):
        assert_array_equal(again, first)


def test_the_other_images_of_a_batch_keep_their_bits():
    rng = np.random.default_rng(0)
    x, w = rng.standard_normal((2, 32, 16, 16), np.float32), rng.standard_normal((32, 32, 3, 3), np.float32)
    conv = pb.jit(lambda x, w: pb.nn.conv2d(x, w, padding=1))
    assert "tsr.winograd" in conv.lower(x, w).as_text("fuse")
    before, x[0, 3, 5, 9] = conv(x, w), np.nan
    after, window = conv(x, w), np.zeros(before.shape, bool)
    window[0, :, 4:7, 8:11] = True
    assert_array_equal(np.isnan(after), window)
    assert_array_equal(after[1], before[1])


def test_many_filters_on_few_tiles_with_remainders_everywhere(monkeypatch):
    """The image is shared in two chunks, the last panel is narrow, and the channels go in blocks that overlap."""
    monkeypatch.setenv("PULLBACK_NUM_THREADS", "3")
    monkeypatch.setenv("PULLBACK_GUARD_PAGES", "1")
    rng = np.random.default_rng(0)
    x, w, dy = (rng.standard_normal(s, np.float32) for s in [(5, 67, 18, 27), (179, 67, 3, 3), (5, 179, 18, 27)])
    f = pb.jit(all_three((1, 1)))
    assert f.lower(x, w, dy).as_text("fuse").count("tile = 4") == 3

    def windows(image):
        return np.lib.stride_tricks.sliding_window_view(np.pad(image, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))

    expected = (
        np.einsum("nchwrs,kcrs->nkhw", windows(x), w, optimize=True),
        np.einsum("nkhwrs,kcrs->nchw", windows(dy), w[..., ::-1, ::-1], optimize=True),
        np.einsum("nchwrs,nkhw->kcrs", windows(x), dy, optimize=True),
    )
    for found, wanted in zip(f(x, w, dy), expected, strict=True):
        assert_allclose(found, wanted, rtol=0, atol=3e-5 * np.abs(wanted).max())


def test_the_gradient_of_the_weight_may_have_its_filters_last():
    x, dy, dw = "tensor<2x10x6x5xf32>", "tensor<2x8x4x11xf32>", "tensor<5x3x3x11xf32>"
    module = pb.parse(f"""func.func @f(%x: {x}, %dy: {dy}) -> {dw} {{
      %dw = tsr.winograd_weight_grad %x, %dy {{tile = 4}} : ({x}, {dy}) -> {dw}
      func.return %dw : {dw}
    }}""")
    rng = np.random.default_rng(0)
    arguments = [rng.standard_normal(shape, np.float32) for shape in [(2, 10, 6, 5), (2, 8, 4, 11)]]
    assert_allclose(pb.compile(module)["f"](*arguments), pb.interpret(module)["f"](*arguments), atol=1e-3)
