"""The case table's rows for the operators of neural networks and of linear algebra."""

import math
from functools import partial

import numpy as np
import scipy.linalg as sla
from helpers.operators.case import Booleans, Case, Floats, Integers, N, Refusal
from scipy import ndimage, special

from pullback.dialects import graph as g
from pullback.dialects.tensor.attention import BlockedAttentionOp


def conv(x, w, strides, padding, dilation, groups=1):
    """One output pixel at a time."""
    rank, filters = len(strides), len(w) // groups
    x = np.pad(x, [(0, 0), (0, 0), *zip(padding[:rank], padding[rank:])])
    spans = [(taps - 1) * gap + 1 for taps, gap in zip(w.shape[2:], dilation)]
    y = np.zeros((len(x), len(w), *((n - span) // s + 1 for n, span, s in zip(x.shape[2:], spans, strides))), x.dtype)
    for n, f, *pixel in np.ndindex(y.shape):
        window = (slice(i * s, i * s + span, gap) for i, s, span, gap in zip(pixel, strides, spans, dilation))
        first = f // filters * w.shape[1]
        y[(n, f, *pixel)] = np.sum(x[(n, slice(first, first + w.shape[1]), *window)] * w[f])
    return y


def conv_transpose(x, w, stride, padding=0, output_padding=0, dilation=1):
    """Each input pixel stamps the weight into the output, which is then cropped."""
    full = [(n - 1) * stride + (taps - 1) * dilation + 1 + output_padding for n, taps in zip(x.shape[2:], w.shape[2:])]
    y = np.zeros((len(x), w.shape[1], *full), x.dtype)
    for pixel in np.ndindex(x.shape[2:]):
        for tap in np.ndindex(w.shape[2:]):
            y[(..., *(i * stride + t * dilation for i, t in zip(pixel, tap)))] += x[(..., *pixel)] @ w[(..., *tap)]
    return y[(..., *(slice(padding, n - padding) for n in full))]


def pooled(reduce, *windows):
    """For each axis of space, the positions that each of its windows holds."""

    def reference(x):
        y = np.zeros((*x.shape[:2], *map(len, windows)), x.dtype)
        for n, c, *pixel in np.ndindex(y.shape):
            y[(n, c, *pixel)] = reduce(x[n, c][np.ix_(*(axis[i] for axis, i in zip(windows, pixel)))])
        return y

    return reference


def channels_last(reference):
    return lambda x: np.moveaxis(reference(np.moveaxis(x, -1, 1)), 1, -1)


def standardize(x, axis, epsilon=1e-5):
    if not x.size:
        return x
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + epsilon)


def attention_weights(q, k, bias=0.0, scale=0.5):
    scores = np.exp(q @ k.mT * scale + bias)
    total = scores.sum(-1, keepdims=True)
    return (scores / np.where(total == 0, 1, total)).astype(q.dtype)


def blocked_attention(*operands):
    q, k, v, bias = (x.swapaxes(0, 1) for x in operands)
    scores = q @ k.mT * 0.5 + bias
    shift = np.floor(scores.max(-1, keepdims=True))
    results = attention_weights(q, k, bias) @ v, shift, np.log(np.exp(scores - shift).sum(-1, keepdims=True))
    return tuple(y.swapaxes(0, 1) for y in results)


def resized(order, *positions):
    """Samples at these positions on each axis of space."""

    def reference(x):
        y = np.zeros((*x.shape[:2], *map(len, positions)), x.dtype)
        for image in np.ndindex(x.shape[:2]):
            grid = np.meshgrid(*positions, indexing="ij")
            y[image] = ndimage.map_coordinates(x[image], grid, order=order, mode="nearest")
        return y

    return lambda x, *_: reference(x)


def mix(z):
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def splitmix(state, count):
    return [mix((state + (i + 1) * 0x9E3779B97F4A7C15) % 2**64) for i in range(count)]


def dropout(x, key):
    return np.where(fraction(bits(key, x.shape), 24) < 0.25, 0, x / 0.75)


def bits(key, shape):
    return np.array(splitmix(splitmix(int(key), 1)[0], math.prod(map(int, shape))), np.uint64).reshape(shape)


def fraction(words, digits):
    return (words >> 64 - digits) / 2.0**digits


def normal(key, shape):
    first = bits(key, shape)
    second = np.array([splitmix(int(word), 1)[0] for word in first.flat], np.uint64).reshape(shape)
    return np.sqrt(-2 * np.log(1 - fraction(first, 53))) * np.cos(2 * np.pi * fraction(second, 53))


def picked(x, labels):
    return x[np.arange(len(x)), labels]


PAIRS, SLIDING, THIRDS = [[0, 1], [2, 3]], [[0, 1], [1, 2]], [[0, 1], [1, 2, 3], [3, 4]]
OVERHANGING = [[0, 1], [1, 2, 3], [3]]
"""Windows of 3 with a stride of 2 over 4 positions, in ceil mode with a padding of 1."""
CEILED = {"pool_size": 3, "strides": 2, "padding": 1, "ceil_mode": True}
CUBE, KEY = (N, 1, 3, 3, 3), Integers((), -(2**62), 2**62)
POSITIVE_DEFINITE = np.array([[[4.0, 9, 9], [1, 3, 9], [-1, 0.5, 2]], [[1, 9, 9], [0.2, 2, 9], [0.1, 0.3, 5]]])
DOMINANT = np.array([[4.0, 1, 0.5], [0.8, 2, 0.3], [-0.2, 0.4, 1]])
NEEDS_PIVOTING = np.array([[0.0, 2, 1], [1e-9, 1, -3], [2, 1, 1]])

CONVOLUTIONS = [
    Case(
        g.Conv1dOp.of(strides=2, padding=(2, 1), dilation=2),
        partial(conv, strides=[2], padding=[2, 1], dilation=[2]),
        [(N, 2, 5), (3, 2, 2)],
    ),
    Case(
        g.Conv2dOp.of(strides=(2, 1), padding=(1, 0, 2, 1), groups=2),
        partial(conv, strides=[2, 1], padding=[1, 0, 2, 1], dilation=[1, 1], groups=2),
        [(N, 4, 3, 2), (2, 2, 3, 2)],
    ),
    Case(
        g.Conv2dOp.of(padding=(1, 0), data_layout="NHWC", kernel_layout="HWIO"),
        lambda x, w: channels_last(lambda x: conv(x, w.transpose(3, 2, 0, 1), [1, 1], [1, 0, 1, 0], [1, 1]))(x),
        [(N, 2, 4, 2), (2, 3, 2, 3)],
    ),
    Case(
        g.Conv3dOp.of(),
        partial(conv, strides=[1] * 3, padding=[0] * 6, dilation=[1] * 3),
        [(N, 1, 2, 3, 3), (2, 1, 2, 1, 2)],
    ),
    Case(
        g.Conv1dTransposeOp.of(padding=1, output_padding=2, dilation=3),
        partial(conv_transpose, stride=1, padding=1, output_padding=2, dilation=3),
        [(N, 2, 3), (2, 3, 2)],
    ),
    Case(
        g.Conv2dTransposeOp.of(strides=2, padding=1, output_padding=1),
        partial(conv_transpose, stride=2, padding=1, output_padding=1),
        [(N, 2, 2, 3), (2, 1, 3, 2)],
    ),
    Case(g.Conv3dTransposeOp.of(strides=2), partial(conv_transpose, stride=2), [(N, 1, 1, 2, 2), (1, 2, 2, 1, 2)]),
]

POOLS = [
    Case(g.MaxPool1dOp.of(pool_size=2, dilation=2), pooled(np.max, [[0, 2], [1, 3], [2, 4]]), [(N, 2, 5)]),
    Case(g.MaxPool2dOp.of(**CEILED), pooled(np.max, OVERHANGING, OVERHANGING), [(N, 2, 4, 4)]),
    Case(
        g.MaxPool2dOp.of(pool_size=2, strides=2, layout="NHWC"),
        channels_last(pooled(np.max, PAIRS, PAIRS[:1])),
        [(N, 5, 3, 2)],
    ),
    Case(g.MaxPool3dOp.of(pool_size=2), pooled(np.max, *[SLIDING] * 3), [CUBE]),
    Case(
        g.AvgPool1dOp.of(**CEILED, count_include_pad=True),
        lambda x: pooled(np.sum, OVERHANGING)(x) / np.array([3, 3, 2], x.dtype),
        [(N, 2, 4)],
    ),
    Case(g.AvgPool2dOp.of(**CEILED), pooled(np.mean, OVERHANGING, OVERHANGING), [(N, 1, 4, 4)]),
    Case(g.AvgPool1dOp.of(pool_size=1, padding=1), lambda x: np.pad(x, [(0, 0), (0, 0), (1, 1)]), [(N, 2, 3)]),
    Case(g.AvgPool3dOp.of(pool_size=2), pooled(np.mean, *[SLIDING] * 3), [CUBE]),
    Case(g.AdaptiveAvgPool1dOp.of(output_size=3), pooled(np.mean, THIRDS), [(N, 2, 5)]),
    Case(g.AdaptiveMaxPool1dOp.of(output_size=3), pooled(np.max, THIRDS), [(N, 2, 5)]),
    Case(g.AdaptiveAvgPool2dOp.of(output_size=(2, 3)), pooled(np.mean, PAIRS, THIRDS), [(N, 1, 4, 5)]),
    Case(g.AdaptiveMaxPool2dOp.of(output_size=(3, 2)), pooled(np.max, THIRDS, PAIRS), [(N, 1, 5, 4)]),
    Case(g.AdaptiveAvgPool3dOp.of(output_size=(1, 1, 2)), pooled(np.mean, [range(3)], [range(3)], SLIDING), [CUBE]),
    Case(g.AdaptiveMaxPool3dOp.of(output_size=(2, 1, 1)), pooled(np.max, SLIDING, [range(3)], [range(3)]), [CUBE]),
    Case(g.GlobalAvgPool2dOp.of(layout="NHWC"), lambda x: x.mean((1, 2), keepdims=True), [(N, 3, 2, 2)]),
    Case(g.GlobalMaxPool2dOp.of(), lambda x: x.max((2, 3), keepdims=True), [(N, 2, 3, 2)]),
]

NORMALIZATIONS = [
    Case(g.StandardizeOp.of(axis=(0, 2)), partial(standardize, axis=(0, 2)), [(2, N, 3)]),
    Case(
        g.BatchNormTrainingOp.of(epsilon=0.1),
        lambda x, gamma, beta: standardize(x, (0, 2), 0.1) * gamma[:, None] + beta[:, None],
        [(N, 2, 3), (2,), (2,)],
    ),
    Case(
        g.BatchNormOp.of(axis=-1),
        lambda x, gamma, beta, mean, variance: (x - mean) / np.sqrt(variance + 1e-5) * gamma + beta,
        [(N, 3), (3,), (3,), (3,), Floats((3,), 0.5, 2)],
    ),
    Case(
        g.RunningMomentsOp.of(momentum=0.25),
        lambda x, mean, variance: (0.75 * mean + 0.25 * x.mean(0), 0.75 * variance + 0.25 * x.var(0, ddof=1)),
        [(4, N), (N,), (N,)],
    ),
    Case(g.LayerNormOp.of(), lambda x, gamma, beta: standardize(x, -1) * gamma + beta, [(N, 4), (4,), (4,)]),
    Case(
        g.RmsNormOp.of(),
        lambda x, gamma: x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * gamma,
        [(N, 3), (3,)],
    ),
    Case(
        g.InstanceNormOp.of(axis=2),
        lambda x, gamma, beta: standardize(x, 1) * gamma + beta,
        [(N, 4, 2), (2,), (2,)],
    ),
    Case(
        g.GroupNormOp.of(num_groups=2),
        lambda x, gamma, beta: (
            standardize(x.reshape(len(x), 2, 4), 2).reshape(x.shape) * gamma[:, None] + beta[:, None]
        ),
        [(N, 4, 2), (4,), (4,)],
    ),
]

EXTREMES = np.array([-np.inf, -800, -30, -1e-9, 0, 30, 800, np.inf, np.nan])
ACTIVATIONS = [
    Case(g.ReluOp.of(), lambda x: np.maximum(x, 0), [(N, 3)]),
    Case(g.ReluOp.of(), lambda x: np.maximum(x, 0), [EXTREMES], smooth=False),
    Case(g.HardtanhOp.of(min_val=-0.5), lambda x: np.clip(x, -0.5, 1), [(N, 5)]),
    Case(g.LeakyReluOp.of(alpha=0.2), lambda x: np.maximum(x, 0.2 * x), [(N, 3)]),
    Case(g.PreluOp.of(), lambda x, alpha: np.where(x > 0, x, alpha * x), [(N, 3), (3,)]),
    Case(g.EluOp.of(alpha=1.5), lambda x: np.where(x > 0, x, 1.5 * np.expm1(x)), [(N, 3)]),
    Case(g.GeluOp.of(), lambda x: x * special.ndtr(x), [(N, 3)]),
    Case(
        g.GeluOp.of(approximate="tanh"),
        lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
        [()],
    ),
    Case(g.SigmoidOp.of(), special.expit, [(N, 3)]),
    Case(g.SigmoidOp.of(), special.expit, [EXTREMES], smooth=False),
    Case(g.SiluOp.of(), lambda x: x * special.expit(x), [(N, 3)]),
    Case(g.SoftplusOp.of(), lambda x: np.logaddexp(x, 0), [(N, 3)]),
    Case(g.SoftplusOp.of(), lambda x: np.logaddexp(x, 0), [EXTREMES[:-1]], smooth=False),
    Case(g.SoftmaxOp.of(axis=0), lambda x: np.exp(x) / np.exp(x).sum(0), [(3, N)]),
    Case(g.LogSoftmaxOp.of(), lambda x: x - np.log(np.exp(x).sum(-1, keepdims=True)), [(N, 3)]),
    Case(g.LogSoftmaxOp.of(), special.log_softmax, [np.array([1000.0, 999, -1000])]),
]

LAYERS = [
    Case(g.DenseOp.of(), lambda x, w: x @ w.T, [(N, 2, 3), (4, 3)]),
    Case(g.BiasAddOp.of(), lambda x, bias: x + bias[:, None], [(N, 3, 2), (3,)]),
    Case(g.EmbeddingOp.of(), lambda table, indices: table[indices], [(4, 2), Integers((N, 3), 0, 4, np.int32)]),
    Case(BlockedAttentionOp.of(axis=-3), blocked_attention, [(2, 2, 4), (3, 1, 4), (3, 1, 1), (1, 1, 3)]),
    Case(g.AttentionWeightsOp.of(), attention_weights, [(N, 2, 4), (3, 4), (2, 3)]),
    Case(
        g.AttentionWeightsOp.of(),
        lambda q, k, mask: attention_weights(q, k, np.where(mask, 0, -np.inf)),
        [(5, 4), (2, 4), Booleans((5, 2))],
    ),
    Case(
        g.AttentionOp.of(is_causal=True, scale=0.3),
        lambda q, k, v: attention_weights(q, k, np.where(np.tri(3), 0, -np.inf), 0.3) @ v,
        [(N, 3, 2), (N, 3, 2), (N, 3, 2)],
    ),
    Case(
        g.AttentionWithDropoutOp.of(rate=0.25, is_causal=True, enable_gqa=True),
        lambda q, k, v, key, bias: dropout(attention_weights(q, k, np.where(np.tri(2, 3), bias, -np.inf)), key) @ v,
        [(2, 2, 4), (1, 3, 4), (1, 3, 1), KEY, (3,)],
    ),
]

LOSSES = [
    Case(g.CrossEntropyOp.of(), lambda p, t: -np.sum(np.log(p) * t) / 2, [Floats((2, N), 0.2, 1), (2, N)]),
    Case(g.CrossEntropyWithLogitsOp.of(), lambda x, t: -np.sum(x * t) / 2, [(2, N), (2, N)]),
    Case(
        g.NllLossOp.of(ignore_index=1, reduction="none"),
        lambda x, labels, w: -picked(x, labels) * w[labels] * (labels != 1),
        [(N, 3), Integers((N,), 0, 3), (3,)],
    ),
    Case(
        g.SoftmaxCrossEntropyOp.of(),
        lambda x, labels: -picked(special.log_softmax(x, 1), labels).mean(),
        [(4, 3), Integers((4,), 0, 3, np.int32)],
    ),
    Case(
        g.SoftmaxCrossEntropyOp.of(label_smoothing=0.3, reduction="sum"),
        lambda x, t: -np.sum((x - np.log(np.exp(x).sum(1, keepdims=True))) * (0.7 * t + 0.1)),
        [(N, 3), Floats((N, 3), 0, 1)],
    ),
    Case(g.HuberLossOp.of(delta=1.5), lambda x, t: special.huber(x.dtype.type(1.5), x - t), [(N, 3), (3,)]),
    Case(
        g.BinaryCrossEntropyOp.of(),
        lambda p, t: -t * np.log(p) - (1 - t) * np.log(1 - p),
        [Floats((N, 2), 0.1, 0.9), Floats((2,), 0, 1)],
    ),
    Case(g.BinaryCrossEntropyWithLogitsOp.of(), lambda x, t: np.logaddexp(0, x) - t * x, [(N, 2), (N, 2)]),
]

RANDOM = [
    Case(g.RandomBitsOp.of(), lambda key, shape: bits(key, shape).view(np.int64), [KEY, np.array([2, 3])]),
    Case(
        g.RandomUniformOp.of(),
        lambda key, shape: fraction(bits(key, shape), 24).astype(np.float32),
        [Integers((), dtype=np.int32), np.array([2, 1, 3])],
    ),
    Case(g.RandomNormalOp.of(dtype=np.float64), normal, [KEY, np.array([5])]),
    Case(g.DropoutOp.of(rate=0.25), dropout, [(N, 7), KEY]),
]

DOUBLED, HALF_PIXEL = [0, 0, 1, 1], (np.arange(5) + 0.5) * 3 / 5 - 0.5
RESIZING = [
    Case(g.Resize1dOp.of(scales=[1.7]), resized(1, (np.arange(5) + 0.5) / 1.7 - 0.5), [(N, 2, 3)]),
    Case(g.Resize2dOp.of(size=(5, 2)), resized(1, HALF_PIXEL, [0.5, 2.5]), [(N, 1, 3, 4)]),
    Case(
        g.Resize3dOp.of(size=(1, 2, 4), method="nearest_neighbor"),
        resized(0, [1], [0, 2], [0, 1, 1, 2]),
        [CUBE],
    ),
    Case(
        g.DynResize2dOp.of(coordinate_transformation_mode="align_corners"),
        resized(1, [0, 0.5, 1], [0]),
        [(N, 1, 2, 3), np.array([3, 1])],
    ),
    Case(
        g.UpsamplingOp.of(scale_h=2, scale_w=1.5, method="bilinear"),
        resized(1, np.arange(4) / 2, np.arange(3) / 1.5),
        [(N, 1, 2, 2)],
    ),
    Case(g.DynUpsamplingOp.of(), resized(0, DOUBLED, [0, 0, 1]), [(N, 1, 2, 2), np.array(2.0), np.array(1.5)]),
    Case(g.Upsampling3dOp.of(scale_d=2), resized(0, DOUBLED, [0], [0, 1]), [(N, 1, 2, 1, 2)]),
    Case(
        g.DynUpsampling3dOp.of(),
        resized(0, [0], [0, 0], DOUBLED),
        [(N, 1, 1, 1, 2), np.array(1.0), np.array(2.0), np.array(2.0)],
    ),
]


def lu_with_order(a):
    factors, swaps = sla.lu_factor(a)
    return factors, swaps.astype(np.int64), np.argsort(sla.lu(a, p_indices=True)[0])


def factored():
    factors, _, order = lu_with_order(NEEDS_PIVOTING)
    return NEEDS_PIVOTING, factors, order


LINEAR_ALGEBRA = [
    Case(g.SolveOp.of(), np.linalg.solve, [NEEDS_PIVOTING, (N, 3, 2)]),
    Case(g.InverseOp.of(), np.linalg.inv, [np.stack([NEEDS_PIVOTING, NEEDS_PIVOTING.T])]),
    Case(g.DetOp.of(), np.linalg.det, [(N, 3, 3)]),
    Case(g.SlogdetOp.of(), lambda a: tuple(np.linalg.slogdet(a)), [np.stack([NEEDS_PIVOTING, -NEEDS_PIVOTING.T])]),
    Case(g.CholeskyOp.of(), np.linalg.cholesky, [POSITIVE_DEFINITE]),
    Case(g.CholeskyOp.of(), np.sqrt, [Floats((N, 1, 1), 0.5, 2)]),
    Case(g.CofactorsOp.of(), lambda a: np.linalg.det(a) * np.linalg.inv(a).T, [NEEDS_PIVOTING]),
    Case(g.FactoredSolveOp.of(), lambda a, f, order, b: np.linalg.solve(a, b), [*factored(), (3, N)], smooth=False),
    Case(
        g.TriangularSolveOp.of(lower=True, unit=True),
        lambda a, b: np.linalg.solve(np.tril(a, -1) + np.eye(3, dtype=a.dtype), b),
        [(3, 3), (N, 3, 2)],
    ),
    Case(g.BandedSolveOp.of(below=1, above=1), partial(sla.solve_banded, (1, 1)), [(3, 3), (3, N)]),
    Case(g.LuOp.of(), lu_with_order, [(4, 3)]),
    Case(g.QrOp.of(), lambda a: tuple(np.linalg.qr(a)), [(N, 3, 2)]),
    Case(g.EighOp.of(), lambda a: tuple(np.linalg.eigh(a)), [(N, 3, 3)]),
    Case(g.EigOp.of(), lambda a: tuple(x + 0j for x in sla.eig(a)), [Floats((2, 2), 0.5, 2)]),
    Case(g.SvdOp.of(), lambda a: tuple(np.linalg.svd(a, False)), [(N, 3, 2)]),
    Case(g.ExpmOp.of(), sla.expm, [Floats((3, 3), -1, 1)]),
    Case(g.PinvOp.of(), lambda a, rank: np.linalg.pinv(a), [NEEDS_PIVOTING[:2], np.array(2)]),
    Case(g.LstsqOp.of(), lambda a, rank, b: np.linalg.pinv(a) @ b, [NEEDS_PIVOTING[:, :2], np.array(2), (3, N)]),
    Case(g.PolarOp.of(), lambda a: sla.polar(a)[0], [NEEDS_PIVOTING]),
    Case(g.SqrtmOp.of(), sla.sqrtm, [DOMINANT]),
    Case(g.LogmOp.of(), lambda a: sla.logm(a.astype(float)).astype(a.dtype), [DOMINANT]),
    Case(g.SylvesterOp.of(), sla.solve_sylvester, [DOMINANT, DOMINANT[:2, :2], (3, 2)]),
]

CASES = [*CONVOLUTIONS, *POOLS, *NORMALIZATIONS, *ACTIVATIONS, *LAYERS, *LOSSES, *RANDOM, *RESIZING, *LINEAR_ALGEBRA]

REFUSALS = [
    Refusal(g.Conv2dOp.of(), [(1, 3, 4, 4), (2, 4, 3, 3)], ValueError, "3 channels, but the weight expects 4"),
    Refusal(g.Conv2dOp.of(), [(1, 1, 2, 4), (1, 1, 3, 3)], ValueError, "does not fit"),
    Refusal(g.Conv2dOp.of(data_layout="NCW"), [(1, 1, 4, 4), (1, 1, 3, 3)], ValueError, 'permutation of "NCHW"'),
    Refusal(g.Conv1dOp.of(strides=(1, 1)), [(1, 1, 4), (1, 1, 3)], ValueError, "'strides' must be one integer"),
    Refusal(g.Conv1dTransposeOp.of(), [(1, 2, 4), (3, 1, 3)], ValueError, "2 channels, but the weight expects 3"),
    Refusal(g.MaxPool2dOp.of(pool_size=3), [(1, 1, 2, 4)], ValueError, "does not fit"),
    Refusal(g.AvgPool2dOp.of(pool_size=2), [(1, 4, 4)], ValueError, "expected the axes NCHW"),
    Refusal(g.GlobalAvgPool2dOp.of(), [(1, 1, 0, 2)], ValueError, "extent 0"),
    Refusal(g.BiasAddOp.of(), [(2, 3), (1,)], ValueError, r"expected the shape \[3\], found \[1\]"),
    Refusal(g.DenseOp.of(), [(2, 3), (4, 2)], ValueError, "3 is not 2"),
    Refusal(g.GroupNormOp.of(num_groups=2), [(1, 3, 2), (3,), (3,)], ValueError, "do not divide into 2 groups"),
    Refusal(g.RunningMomentsOp.of(), [(1, 2), (2,), (2,)], ValueError, "more than one value"),
    Refusal(g.NllLossOp.of(), [(2, 3), Integers((3,), 0, 3)], ValueError, "expected labels of the shape"),
    Refusal(g.AttentionOp.of(), [(8, 2), (8, 3), (8, 3)], ValueError, "does not fit the key"),
    Refusal(g.AttentionOp.of(), [(8, 2), (8, 2), (8, 2), (3, 8)], ValueError, "does not fit the scores"),
    Refusal(g.AttentionOp.of(enable_gqa=True), [(3, 8, 2), (2, 8, 2), (2, 8, 2)], ValueError, "2 equal groups"),
    Refusal(g.DropoutOp.of(), [(2,), ()], TypeError, "a key must be an integer scalar"),
    Refusal(g.Resize1dOp.of(size=2), [(1, 1, 0)], ValueError, "cannot resize"),
    Refusal(g.InverseOp.of(), [(2, 3)], ValueError, "expected square matrices"),
    Refusal(g.SolveOp.of(), [(2, 2), (3, 1)], ValueError, "cannot solve"),
]
