"""What `pb.nn` promises beyond agreeing with PyTorch."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import pullback as pb
from pullback import nn

IMAGE = np.ones((2, 3, 4, 4), np.float32)


@pytest.mark.parametrize(("dtype", "mean", "tolerance"), [(np.float32, 1e4, 1e-6), (np.float64, 1e9, 1e-10)])
def test_variance_stays_accurate_at_a_large_mean(dtype, mean, tolerance):
    x = np.random.default_rng(0).normal(mean, 1, (33, 3, 37)).astype(dtype)

    @pb.jit
    def both(x, zeros):
        return nn.batch_norm(x, None, None, training=True, eps=0), nn.batch_norm_statistics(x, zeros, zeros, 1.0)[1]

    y, variance = both(x, np.zeros(3, dtype))
    assert_allclose(variance, (x - mean).var((0, 2), float, ddof=1), rtol=tolerance)
    assert_allclose(y.var((0, 2), float), 1, rtol=tolerance)


def test_random_numbers_follow_their_distributions():
    @pb.jit
    def draw(key):
        first, second = nn.split_key(key)
        return nn.uniform(key, 20_000), nn.uniform(first, 20_000), nn.normal(second, (100, 200)).ravel()

    samples = [*draw(0), *draw(1)]
    for sample, distribution in zip(samples, ["uniform", "uniform", "norm"] * 2):
        assert sample.dtype == np.float32
        assert stats.kstest(sample, distribution).pvalue > 1e-3
    shifted = [np.roll(sample, 1) for sample in samples]
    assert np.abs(np.corrcoef(samples + shifted) - np.eye(12)).max() < 0.03
    assert_array_equal(nn.uniform(1, 20_000), samples[3])


def test_dropout_uses_one_mask_in_both_directions():
    x = np.ones((50, 41), np.float32)
    y = nn.dropout(x, 0.25, key=7)
    assert_array_equal(np.unique(y), np.float32([0, 4 / 3]))
    assert abs(np.mean(y == 0) - 0.25) < 0.03
    assert_array_equal(pb.grad(lambda x, key: nn.dropout(x, 0.25, key=key).sum())(x, 7), y)
    assert not np.array_equal(nn.dropout(x, 0.25, key=8), y)
    assert_array_equal(nn.dropout(x, training=False), x)
    assert_array_equal(nn.dropout(x, 1.0, key=0), 0)


def test_attention_drops_weights():
    q, identity = np.zeros((6, 2)), np.eye(6)
    found = nn.scaled_dot_product_attention(q, q, identity, dropout_p=0.5, dropout_key=np.array(3))
    assert_allclose(found, nn.dropout(np.full((6, 6), 1 / 6), key=3))


def test_dynamic_extents_agree_with_static_ones():
    def loss(w, x):
        h = nn.batch_norm(nn.conv2d(x, w, padding=1), None, None, training=True)
        h = nn.max_pool2d(h, 3, 2, 1, ceil_mode=True)
        h = nn.interpolate(h, x.shape[2:], mode="bilinear")
        return np.sum(nn.adaptive_avg_pool2d(h, 3) ** 2)

    rng = np.random.default_rng(0)
    dynamic = pb.jit(lambda w, x: pb.grad(loss)(w, x), dynamic_axes={"x": {0: "n", 2: "h", 3: "w"}})
    w, x = rng.normal(size=(3, 2, 3, 3)), rng.normal(size=(3, 2, 6, 7))
    assert_allclose(dynamic(w, x), pb.grad(loss)(w, x), atol=1e-11)


def test_binary_cross_entropy_stays_finite_at_certainty():
    def loss(p, target):
        return nn.binary_cross_entropy(p, target, reduction="sum")

    value, (dp, dtarget) = pb.value_and_grad(loss, (0, 1))(np.array([0.0, 0, 1, 1]), np.array([0.0, 1, 0, 1]))
    assert value == 200
    assert_allclose(dp, [0, -1e12, 1e12, 0])
    assert_allclose(dtarget, [100, 100, -100, -100])


def test_a_bad_label_is_an_error_at_run_time():
    loss = pb.jit(lambda x, labels: nn.cross_entropy(x, labels))
    for label in (3, -1):
        with pytest.raises(IndexError, match=rf"test_nn\.py:\d+.*label {label} is out of bounds for 3 classes"):
            loss(np.zeros((2, 3)), np.array([0, label]))
    assert_allclose(loss(np.zeros((2, 3)), np.array([2, -100])), np.log(3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn.conv2d(IMAGE, np.ones((5, 4, 3, 3))), "the input has 3 channels, but the weight expects 4"),
        (lambda: nn.conv2d(IMAGE[0, 0], IMAGE), "expected an input of rank 4"),
        (lambda: nn.conv2d(IMAGE, IMAGE, stride=2, padding="same"), "needs a stride of 1"),
        (lambda: nn.max_pool2d(IMAGE, 5), "does not fit"),
        (lambda: nn.max_pool2d(IMAGE, 1.5), "must be a list of integers"),
        (lambda: nn.batch_norm(IMAGE, None, None), "running_mean and running_var are needed"),
        (lambda: nn.layer_norm(IMAGE, (5,)), r"expected the last extents \[5\], found \[4\]"),
        (lambda: nn.dropout(IMAGE), "needs key="),
        (lambda: nn.dropout(IMAGE, 1.5, key=0), r"must lie in \[0, 1\]"),
        (lambda: nn.mse_loss(IMAGE, IMAGE, reduction="max"), "'reduction' must be"),
        (lambda: nn.interpolate(IMAGE, 3, mode="linear"), "cannot resize"),
        (lambda: nn.embedding(np.array([4]), np.ones((4, 2))), "index 4 is out of bounds"),
        (lambda: nn.binary_cross_entropy(2 * IMAGE, IMAGE), r"probabilities must lie in \[0, 1\]"),
    ],
)
def test_errors_name_the_users_line(call, message):
    with pytest.raises(pb.Error, match=rf"test_nn\.py:{call.__code__.co_firstlineno}\b.*{message}"):
        call()


def test_resizing_to_the_same_size_spreads_no_infinity():
    x = np.array([[[1, np.inf, 2]]])
    assert_array_equal(nn.interpolate(x, 3, mode="linear"), x)
