"""NEON code under qemu, against this machine's."""

import numpy as np
import pytest
from helpers.c_programs import Machine, example

import pullback as pb
from pullback import nn

ARM = Machine("aarch64-linux-gnu", ("aarch64-linux-gnu-gcc", "-std=c99", "-static"), ("qemu-aarch64",))


def test_the_digits_network_trains_to_the_same_loss(tmp_path):
    np.testing.assert_allclose(ARM.train(tmp_path, 5, "--threads", "2"), example()["train"](5), rtol=1e-4)


def elementary(x, y, w):
    x = np.concatenate([x[0, 0, 0] * 10, np.array([0, -0.0, np.inf, -np.inf, np.nan, 1e-40, 1e30, -2.5], x.dtype)])
    unary = np.exp, np.expm1, np.log, np.log1p, np.tanh, np.sin, np.cos, np.sqrt, np.floor, np.rint, np.sign, np.isnan
    binary = np.maximum, np.minimum, np.power, np.arctan2, np.mod, np.less
    return *(f(x) for f in unary), *(f(x, x[::-1]) for f in binary), x.max(), x.astype(np.int32), x.astype(np.int64)


def integers(x, y, w):
    a, b = (y * 1000).astype(np.int32), (y[::-1] * 5).astype(np.int64)
    return a // (b | 1), a % (b | 1), a >> (b & 7), a * a, (a > b).sum(0), (a > 2500).any(1), a.min(1), np.cumsum(a, 1)


def movement(x, y, w):
    order = np.argsort(y[:, 0])
    scattered = pb.grad(lambda y: (y[order // 2] ** 2).sum())(y)
    return x.transpose(3, 1, 0, 2), y.T + 1, y[order], y[::-1, ::3], scattered, y.argmax(1), np.pad(y, 2), (y > 0).T


def products(x, y, w):
    return y @ y.T, y.T @ y, y @ y[0], x @ x.transpose(0, 1, 3, 2), x.sum((0, 2)), nn.softmax(y), y.var(0)


def convolutions(x, y, w):
    def loss(x, w):
        h = nn.conv2d(x, w, padding=1) + nn.conv2d(x, w[:, :1], padding=1, groups=32)
        return (nn.max_pool2d(h, 2) ** 2).mean() + np.tanh(nn.conv2d(x, w, stride=2) / 20).mean()

    return pb.grad(loss, argnums=(0, 1))(x, w)


def loops(x, y, w):
    def loss(y):
        return pb.scan(lambda h, row: (np.tanh(h * row + 1), h.sum()), y[0], y)[1].sum()

    return pb.grad(loss)(y), pb.while_loop(lambda h: h.sum() < 1e4, lambda h: h * 2, np.abs(y[0]))


def test_only_products_flush_subnormals(tmp_path):
    def both(x, w):
        return x @ w, np.tile(x, 64) * 2

    x, w = np.full((128, 128), 1e-40, np.float32), np.ones((128, 128), np.float32)
    product, doubled = ARM.call(tmp_path, both, (x, w), both(x, w), threads=2)
    assert not product.any() and (doubled == x[0, 0] * 2).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("f", [elementary, integers, movement, products, convolutions, loops])
def test_kernels_give_the_same_values(tmp_path, f, dtype):
    rng = np.random.default_rng(0)
    args = tuple(rng.normal(size=shape).astype(dtype) for shape in [(2, 32, 17, 19), (67, 45), (32, 32, 3, 3)])
    expected, tolerance = pb.jit(f)(*args), 200 * np.finfo(dtype).eps
    for i, (found, wanted) in enumerate(zip(ARM.call(tmp_path, f, args, expected, threads=2), expected)):
        if wanted.dtype.kind == "f":
            scale = 0 if f is elementary else np.abs(wanted).max()
            np.testing.assert_allclose(found, wanted, tolerance, tolerance * scale, err_msg=f"result {i}")
        else:
            np.testing.assert_array_equal(found, wanted, err_msg=f"result {i}")
