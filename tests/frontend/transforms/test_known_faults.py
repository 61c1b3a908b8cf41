"""Gradients that other systems got wrong. A comment names the public report that a case comes from."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb
from pullback import nn


def slope(f, x, *rest, argnums=0):
    """Gradient of the sum of f's result."""
    return pb.grad(lambda *a: np.sum(f(*a)), argnums)(np.asarray(x, float), *rest)


def close(actual, expected):
    assert_allclose(actual, np.asarray(expected, float), rtol=1e-5, atol=1e-5, strict=True)


def test_conv_stride_remainder_keeps_last_cell():  # mila-iqia/myia#338
    w = np.array([[[1.0, 2, 3]]])
    close(slope(lambda x: nn.conv1d(x, w, stride=2, padding=1), np.ones((1, 1, 4))), [[[2, 4, 2, 3]]])


def test_conv_grouped_weight_pairs_its_channels():  # pytorch/pytorch#51430
    x = np.arange(1.0, 5).reshape(1, 4, 1, 1)
    dw = slope(lambda w: nn.conv2d(x, w, groups=2), np.ones((2, 2, 1, 1)))
    close(dw[:, :, 0, 0], [[1, 2], [3, 4]])


@pytest.mark.parametrize("channels", [23, 24, 25])
def test_conv_depthwise_weight(channels):  # pytorch/pytorch#50042
    x = np.ones((1, channels, 6, 6))
    dw = slope(lambda w: nn.conv2d(x, w, stride=2, padding=1, groups=channels), np.ones((channels, 1, 3, 3)))
    close(dw, np.broadcast_to([[4, 6, 6], [6, 9, 9], [6, 9, 9]], dw.shape))


def test_conv_transpose_with_dilation_and_output_padding():  # pytorch/pytorch#5112
    def f(x, w):
        return nn.conv_transpose2d(x, w, dilation=2, output_padding=1)

    dx, dw = slope(f, np.ones((1, 4, 1, 1)), np.ones((4, 1, 3, 3)), argnums=(0, 1))
    close(dx, np.full((1, 4, 1, 1), 9))
    close(dw, np.ones((4, 1, 3, 3)))


def test_pool_overhanging_window():  # pytorch/pytorch#198119
    dx = slope(lambda x: nn.avg_pool1d(x, 3, 2, ceil_mode=True), np.ones((1, 1, 4)))
    close(dx, [[[1 / 3, 1 / 3, 5 / 6, 1 / 2]]])


def test_pool_gradient_starts_from_zero_each_call():  # pytorch/executorch#21686
    f = pb.jit(pb.grad(lambda x: np.sum(nn.max_pool2d(x, 2))))
    close(f(np.array([[[[4.0, 3], [2, 1]]]])), [[[[1, 0], [0, 0]]]])
    close(f(np.array([[[[1.0, 2], [3, 4]]]])), [[[[0, 0], [0, 1]]]])


def test_max_shares_between_ties():  # tinygrad/tinygrad#229
    close(slope(np.max, [2, 2, 1]), [0.5, 0.5, 0])


def test_broadcast_of_one_against_zero():  # pytorch/pytorch#15223
    close(slope(lambda b: np.ones((4, 0)) + b.reshape(4, 1), np.ones(4)), np.zeros(4))


def test_dynamic_batch_in_a_broadcast_matmul():  # microsoft/onnxruntime#13738
    def f(w, x):
        return pb.grad(lambda w: np.sum(x @ w))(w)

    f = pb.jit(f, dynamic_axes={"x": {0: "n"}})
    for n in (1, 5):
        close(f(np.ones((3, 4)), np.ones((n, 2, 3))), np.full((3, 4), 2 * n))


def test_index_repeated_and_negative():  # pytorch/pytorch#1631, microsoft/onnxruntime#7752
    close(slope(lambda x: x[np.array([-1, 0, -1])] * np.array([0.2, 1, 0.3]), [1, 2, 3]), [1, 0, 0.5])


def test_index_overwritten_update_gets_nothing():  # pytorch/pytorch#473
    def f(y):
        out = np.zeros_like(y)
        out[np.zeros(3, int)] = y
        return out

    close(slope(f, [1, 2, 3]), [0, 0, 1])


def test_index_negative_step():  # ml-explore/mlx#4444
    close(slope(lambda x: x[::-2] * np.array([1, 2, 3]), np.ones(5)), [3, 0, 2, 0, 1])


def test_index_out_of_range_is_an_error():  # jax-ml/jax#5760
    f = pb.jit(lambda x, i: x[i])
    with pytest.raises(IndexError):
        f(np.ones(3), np.array(3))
    assert f(np.arange(3.0), np.array(2)) == 2


def test_singular_power_at_zero():  # jax-ml/jax#14397
    close(slope(lambda x: x ** np.array([0.0, 1, 2]), 0), 1)


def test_singular_logaddexp_of_minus_infinity():  # pytorch/pytorch#49724
    def f(c, a):
        return np.logaddexp(np.logaddexp(a + c, a), c)

    close(slope(f, 2, np.array(-np.inf)), 1)


def test_second_derivative_of_a_product_with_zeros():  # pytorch/pytorch#106789
    expected = np.zeros((4, 4))
    expected[2, 3] = expected[3, 2] = 6
    close(pb.hessian(np.prod)(np.array([2.0, 3, 0, 0])), expected)


def test_second_derivative_through_a_branch():  # mila-iqia/myia#390
    f = pb.grad(pb.grad(lambda x: pb.cond(x < 0, lambda: x**2, lambda: x**3)))
    close(f(-1.0), 2)
    close(f(1.0), 6)


def test_second_derivative_keeps_perturbations_apart():  # JuliaDiff/ForwardDiff.jl#83
    close(pb.grad(lambda x: x * pb.grad(lambda y: x + y)(1.0))(1.0), 1)
    close(pb.grad(lambda x: x * pb.grad(lambda y: x * y)(1.0))(3.0), 6)


def test_loop_of_zero_trips():  # jax-ml/jax#8152
    f = pb.jit(pb.grad(lambda x, w, n: pb.fori_loop(0, n, lambda i, y: y * w, x), (0, 1)))
    close(f(3.0, 2.0, 0), [1, 0])
    close(f(3.0, 2.0, 2), [4, 12])


def test_loop_with_a_data_dependent_exit():  # jax-ml/jax#13184
    def root(a):
        return pb.while_loop(lambda x: abs(x * x - a) > 1e-13, lambda x: (x + a / x) / 2, a)

    close(pb.grad(root)(4.0), 0.25)


def test_loop_in_float32_stays_float32():
    def f(x, rate):
        return pb.fori_loop(0, 3, lambda i, total: total + rate * i * np.sum(x) / x.shape[0], 0.0)

    value = pb.jit(f, dynamic_axes={"x": {0: "n"}})(np.ones(4, np.float32), 0.5)
    assert value.dtype == np.float32
    assert value == 1.5


def test_python_control_flow():
    def root(a):
        x = a
        while abs(x * x - a) > 1e-13:
            x = (x + a / x) / 2
        if x > 10:
            return 2 * x
        return x

    f = pb.jit(pb.grad(root))
    close(f(4.0), 0.25)
    close(f(400.0), 0.05)


def test_python_recursion():
    def power(x, n):
        return 1.0 if n == 0 else x * power(x, n - 1)

    close(pb.jit(pb.grad(power))(2.0, np.array(5)), 80)


def test_unused_argument_gets_zeros():  # pytorch/functorch#5
    g = pb.grad(lambda p: np.sum(p["a"] ** 2))({"a": np.arange(3.0), "b": np.ones(3)})
    close(g["a"], [0, 2, 4])
    close(g["b"], [0, 0, 0])


def test_integer_argument_is_an_error():  # tinygrad/tinygrad#10460
    with pytest.raises(TypeError):
        pb.grad(lambda a: np.sum(a / 2))(np.array([110]))
    close(slope(lambda x: x * (x < 0), [-1, 2]), [1, 0])
