"""`vmap` against a Python loop over the batch."""

import numpy as np
import pytest
from helpers.differences import check_derivatives, vector
from numpy.testing import assert_allclose

import pullback as pb
from pullback import nn

RNG = np.random.default_rng(0)


def normal(*shape):
    return RNG.normal(size=shape)


def check(f, in_axes, *arguments, loops=None, **options):
    """`loops` says whether the batched program may have any."""
    mapped, single = pb.jit(lambda x, y: pb.vmap(f, in_axes)(x, y), **options), pb.jit(f)
    size = next(len(x) for x, axis in zip(arguments, in_axes) if axis == 0)
    lanes = [single(*(x if axis is None else x[i] for x, axis in zip(arguments, in_axes))) for i in range(size)]
    for found, *expected in zip(mapped(*arguments), *lanes, strict=True):
        assert_allclose(found, np.stack(expected), rtol=1e-10, atol=1e-12, strict=True)
    if loops is not None:
        text = pb.to_text(pb.Pipeline("vectorize")(pb.parse(mapped.lower(*arguments).as_text())))
        assert "autodiff.vmap" not in text
        assert ("graph.while" in text or "graph.for" in text) == loops


def written(x, index, value):
    x = x.copy()
    x[index] = value
    return x


def arrays(a, b):
    return (
        np.where(a > b, a * b[0, 0], np.exp(b[0])) + 1,
        a @ b.T,
        np.sum(a * b, axis=0) + np.max(a) - np.min(b, axis=1)[0],
        np.concatenate([a[::-1, 1:], b.reshape(4, 3).T], axis=-1),
        np.pad(a, ((1, 0), (0, 2))),
        written(a, (slice(None), 1), b[:, 0]),
        nn.softmax(a, 0) * nn.log_softmax(b, -1) + nn.relu(a) * np.logaddexp(a[0], b) * nn.sigmoid(b[0, 0]),
        nn.layer_norm(a, (4,)),
        b,
    )


@pytest.mark.parametrize("in_axes", [(0, 0), (0, None), (None, 0)])
def test_array_operators_need_no_loop(in_axes):
    check(arrays, in_axes, *(normal(*[5] * (axis == 0), 3, 4) for axis in in_axes), loops=False)


def test_batch_of_dynamic_size():
    check(arrays, (0, None), normal(2, 3, 4), normal(3, 4), loops=False, dynamic_axes={"x": {0: "n"}})


@pytest.mark.parametrize("in_axes", [(0, 0), (0, None), (None, 0)])
def test_indices_that_differ_between_lanes(in_axes):
    def f(x, i):
        picked = pb.grad(lambda x: np.sum(x[i[0]] ** 2) + np.sum(x[i, i] ** 3) + np.sum(x[::-1, i[1]] * x[:, 0]))(x)
        return x[i[0]], x[1:, i[1]], x[i], written(x, i[0], x[0]), written(x, (i, 1), x[:2, 0]), picked

    x, i = normal(5, 3, 4), np.array([[0, 0], [2, 1], [-1, 0], [1, 1], [2, -2]])
    check(f, in_axes, *(value if axis == 0 else value[1] for value, axis in zip((x, i), in_axes)), loops=False)


def test_a_bad_index_is_that_of_the_first_lane_that_has_one():
    with pytest.raises(IndexError, match=r"test_vmap.py.*index 7 is out of bounds"):
        pb.vmap(lambda x, i: x[i], (None, 0))(np.ones(3), np.array([1, 7, 9]))


def test_linear_algebra_and_scans():
    def f(a, b):
        a = a @ a.T + np.eye(3)
        solved = np.linalg.solve(a, b)
        return solved, np.linalg.cholesky(a), *np.linalg.slogdet(a), np.cumsum(a), np.cumsum(a, 1), np.sort(a, 0)

    check(f, (0, None), normal(2, 3, 3), normal(3))


def test_per_example_gradients_of_a_convolution():
    def loss(x, w):
        return np.sum(nn.max_pool2d(nn.relu(nn.conv2d(x[None], w, padding=1)), 2) ** 2)

    check(pb.grad(loss, (0, 1)), (0, None), normal(3, 2, 4, 5), normal(3, 2, 3, 3))


def test_control_flow_on_which_lanes_agree():
    def f(x, n):
        y, z = pb.fori_loop(
            0, n, lambda i, s: (s[1], pb.cond(i == 1, lambda: s[0] + x, lambda: s[0] * 2)), (np.ones(2),) * 2
        )
        return y, z, pb.grad(lambda x: np.sum(pb.fori_loop(0, n, lambda i, y: np.sin(y * x), x)))(x)

    check(f, (0, None), normal(3, 2), np.array(4))


def test_lanes_never_fail_in_code_that_is_not_theirs():
    def f(i, table):
        walked = pb.while_loop(lambda s: s[0] < 3, lambda s: (s[0] + 1, s[1] + table[s[0]]), (i, 0.0))[1]
        return pb.cond(i < 3, lambda: table[i], lambda: -1.0), walked

    check(f, (0, None), np.array([0, 100, 2, 3]), normal(3))


def test_lanes_get_no_nan_from_the_arm_that_they_skip():
    def f(x, w):
        return pb.cond(x > 0, lambda: np.sqrt(x * w), lambda: x * w)

    x = np.array([4.0, -1.0, 0.0])
    check(lambda x, w: (f(x, w),), (0, None), x, np.array(1.0), loops=False)
    dx, dw = pb.grad(lambda x, w: np.sum(pb.vmap(f, (0, None))(x, w)), (0, 1))(x, 1.0)
    assert_allclose(dx, [0.25, 1, 1])
    assert_allclose(dw, 0, atol=1e-15)


def test_recursion_and_shapes_that_differ_between_lanes():
    def power(x, n):
        return 1.0 if n == 0 else x * power(x, n - 1)

    n = np.array([0, 3, 1])
    check(lambda x, n: (power(x[0], n) + x, pb.grad(power)(x[1], n)), (0, 0), normal(3, 4), n)
    check(lambda x, n: (np.sum(x[:n]), x * 2), (0, 0), normal(3, 4), n, dynamic_axes={"x": {1: "m"}})


def test_gradient_of_nested_maps_with_divergent_loops_and_checkpoints():
    def shrink(a, b):
        return pb.while_loop(lambda y: y > 0.1, lambda y: y * b * 0.7, pb.checkpoint(lambda a: np.sin(a * b))(a))

    check_derivatives(lambda x: np.sum(pb.vmap(lambda a: pb.vmap(lambda b: shrink(a, b))(x))(x) ** 2), vector(3))


def test_own_rules_survive_batching():
    @pb.custom_vjp
    def clipped(x):
        return x

    clipped.defvjp(lambda x: (x, None), lambda _, g: (np.minimum(g, 1.0),))
    slope = pb.grad(lambda x: np.sum(pb.vmap(lambda x: 5 * clipped(x) + 2 * nn.relu(x))(x)))
    assert_allclose(slope(np.array([0.0, 1.0, -1.0])), [1, 3, 1])


def test_empty_and_unequal_batches():
    def f(x, y):
        return pb.vmap(lambda a, b: pb.while_loop(lambda a: a[0] < 1, lambda a: a + 1, a) * b)(x, y)

    f = pb.jit(f, dynamic_axes={"x": {0: "n"}, "y": {0: "m"}})
    assert f(np.ones((0, 2)), np.ones(0)).shape == (0, 2)
    with pytest.raises(ValueError, match="2 and 3"):
        f(np.ones((2, 2)), np.ones(3))
