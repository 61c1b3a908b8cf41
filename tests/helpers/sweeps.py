"""For each function of `pb.nn` that PyTorch has too, a way to draw valid arguments. Float arrays are f64."""

import os
import zlib
from functools import partial

import numpy as np

THOROUGH = os.environ.get("PULLBACK_THOROUGH") == "1"
REDUCTIONS = "mean", "sum", "none"


class Draw:
    def __init__(self, seed):
        self.rng = np.random.default_rng(zlib.crc32(seed.encode()))

    def among(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def flag(self):
        return self.among(False, True)

    def integer(self, least, most):
        return int(self.rng.integers(least, most + 1))

    def integers(self, count, least, most):
        return tuple(self.integer(least, most) for _ in range(count))

    def normal(self, *shape):
        return self.rng.normal(size=shape)

    def uniform(self, shape, low=0.1, high=0.9):
        return self.rng.uniform(low, high, shape)

    def optional(self, value):
        return self.among(None, value, value)

    def batch(self):
        return self.among((), (1,), (2,), (3,))

    def with_ties(self, *shape):
        """Halves from -7 to 7: equal neighbours, and every kink of every activation."""
        return self.rng.integers(-14, 15, shape) / 2


def call(*args, **kwargs):
    return args, kwargs


def geometry(d, rank):
    """Groups, channels and filters for each, taps, and the options."""
    counts = d.among((1, d.integer(1, 19), d.integer(1, 35)), d.integers(3, 1, 3), (d.integer(2, 19), 1, d.among(1, 2)))
    options = {"stride": d.integers(rank, 1, 3), "padding": d.integers(rank, 0, 3), "dilation": d.integers(rank, 1, 2)}
    return *counts, d.integers(rank, 1, 5 - rank), {**options, "groups": counts[0]}


def conv(d, rank):
    groups, channels, filters, taps, options = geometry(d, rank)
    space = [(n - 1) * gap + d.integer(1, 18 // rank) for n, gap in zip(taps, options["dilation"])]
    if d.integer(0, 4) == 0:
        options |= {"stride": 1, "padding": d.among("same", "valid")}
    x, w = d.normal(*d.batch(), groups * channels, *space), d.normal(groups * filters, channels, *taps)
    return call(x, w, d.optional(d.normal(len(w))), **options)


def conv_transpose(d, rank):
    groups, channels, filters, taps, options = geometry(d, rank)
    axes = list(zip(options["stride"], options["dilation"], options["padding"]))
    space = [2 * pad // stride + d.integer(2, 9 // rank) for stride, _, pad in axes]
    extra = tuple(d.integer(0, max(stride, gap) - 1) for stride, gap, _ in axes)
    x, w = d.normal(*d.batch(), groups * channels, *space), d.normal(groups * channels, filters, *taps)
    return call(x, w, d.optional(d.normal(groups * filters)), output_padding=extra, **options)


def sliding(d, rank):
    size = d.integers(rank, 1, 4 if rank < 3 else 2)
    padding = tuple(d.integer(0, n // 2) for n in size)
    options = {"stride": d.optional(d.integers(rank, 1, 3)), "padding": padding, "ceil_mode": d.flag()}
    return d.with_ties(*d.batch(), d.integer(1, 5), *(2 * n + d.integer(0, 4) for n in size)), size, options


def max_pool(d, rank):
    x, size, options = sliding(d, rank)
    return call(x // 4, size, dilation=d.integers(rank, 1, 2), **options)


def avg_pool(d, rank):
    x, size, options = sliding(d, rank)
    override = {"divisor_override": d.among(None, None, 5)} if rank > 1 else {}
    return call(x, size, count_include_pad=d.flag(), **options, **override)


def adaptive_pool(d, rank):
    sizes = [d.among(1, 2, 3, 5, *[None] * (rank > 1)) for _ in range(rank)]
    return call(d.with_ties(*d.batch(), 2, *d.integers(rank, 1, 8)) // 2, d.among(sizes, sizes, d.integer(1, 3)))


def interpolate(d):
    mode = d.among("nearest", "nearest-exact", "area", "linear", "bilinear", "bicubic", "trilinear")
    rank = {"linear": 1, "bilinear": 2, "bicubic": 2, "trilinear": 3}.get(mode)
    options = {"mode": mode, "align_corners": d.flag() if rank else None}
    rank = rank or d.integer(1, 3)
    if d.flag():
        options["size"] = d.integers(rank, 1, 9)
    else:
        options |= {"scale_factor": d.among(0.6, 1.7, 2.0), "recompute_scale_factor": d.flag()}
    return call(d.normal(2, 3, *d.integers(rank, 3, 6)), **options)


def grid_sample(d):
    """Eighths of an axis of 4, 5 or 9 lie on pixels and on edges."""
    mode, padding = d.among("bilinear", "bilinear", "nearest", "bicubic"), d.among("zeros", "border", "reflection")
    rank = 2 if mode == "bicubic" else d.integer(2, 3)
    x, shape = d.normal(2, 3, *(d.among(1, 4, 5, 9) for _ in range(rank))), (2, *d.integers(rank, 1, 4), rank)
    return call(x, d.among(d.normal(*shape), d.with_ties(*shape) / 4), mode, padding, d.flag())


def embedding_bag(d):
    indices, offsets = d.rng.integers(0, 5, 11), np.array([0, *sorted(d.integers(3, 0, 11)), 11])
    options = {"mode": d.among("sum", "mean", "max"), "padding_idx": d.among(None, 1, -1)}
    if d.flag():
        return call(indices[:10].reshape(2, 5), d.with_ties(5, 9) // 3, **options)
    factors = d.normal(11) if options["mode"] == "sum" else None
    return call(
        indices, d.with_ties(5, 9) // 3, offsets, **options, per_sample_weights=factors, include_last_offset=d.flag()
    )


def pad(d):
    rank, mode = d.integer(1, 3), d.among("constant", "reflect", "replicate", "circular")
    widths = d.integers(2 * rank, -1, 2)
    return call(d.normal(2, 1, *d.integers(rank, 4, 6)), widths, mode, 1.5 if mode == "constant" else None)


def channelled(d, channels):
    """An input, and then perhaps a weight and a bias."""
    x = d.normal(d.integer(2, 5), channels, *d.integers(d.integer(1, 2), 2, 7)) * 2 + 1
    return x, d.optional(d.normal(channels)), d.optional(d.normal(channels))


def batch_norm(d):
    (x, weight, bias), training = channelled(d, channels := d.integer(1, 19)), d.among(True, True, False)
    running = (None, None) if training else (d.normal(channels), d.uniform(channels))
    return call(x, *running, weight, bias, training, eps=d.among(1e-5, 0.1))


def instance_norm(d):
    (x, weight, bias), own = channelled(d, 3), d.among(True, True, False)
    return call(x, *((None, None) if own else (d.normal(3), d.uniform(3))), weight, bias, own, eps=1e-3)


def group_norm(d):
    x, weight, bias = channelled(d, 6)
    return call(x, d.among(1, 2, 3, 6), *d.among((None, None), (weight, None), (d.normal(6), bias)), eps=1e-3)


def trailing_norm(d, parameters):
    shape = d.among((d.integer(3, 40),), (3, 5))
    return call(d.normal(*d.batch(), *shape), shape, *(d.optional(d.normal(*shape)) for _ in range(parameters)))


def attention(d):
    rows, columns, width, heads = d.integer(1, 9), d.integer(1, 9), d.integer(1, 9), d.among(1, 2, 4)
    mask = d.among(None, None, d.normal(rows, columns), d.rng.random((2, 1, rows, columns)) < 0.4)
    inputs = d.normal(2, 4, rows, width), d.normal(2, heads, columns, width), d.normal(2, heads, columns, 3)
    return call(*inputs, mask, is_causal=mask is None and d.flag(), scale=d.optional(0.3), enable_gqa=heads == 2)


def classified(d):
    """Scores, labels of which the first counts, and perhaps weights."""
    classes, shape = d.integer(2, 19), d.among((), (d.integer(1, 9),), (3, 4))
    labels = np.array(d.rng.integers(0, classes, shape))
    ignored = d.among(-100, (int(labels.flat[0]) + 1) % classes)
    labels.flat[1::3] = ignored
    options = {"ignore_index": ignored, "reduction": d.among(*REDUCTIONS)}
    return d.normal(*shape[:1], classes, *shape[1:]) * 3, labels, d.optional(d.uniform(classes)), options


def nll_loss(d):
    *arrays, options = classified(d)
    return call(*arrays, **options)


def cross_entropy(d):
    x, target, weight, options = classified(d)
    if d.integer(0, 2) == 0:
        target, options["ignore_index"] = d.uniform(x.shape), -100
    return call(x, target, weight, label_smoothing=d.among(0.0, 0.2), **options)


def activation(d, **options):
    x = np.concatenate([np.arange(-14, 15) / 2, [-90, -25, 25, 90], d.normal(9)]).reshape(6, 7)
    return call(x, **{name: d.among(*choices) for name, choices in options.items()})


def regression(d, **options):
    options = {name: d.among(*choices) for name, choices in {"reduction": REDUCTIONS, **options}.items()}
    return call(d.with_ties(5, 7) / 4, d.with_ties(5, 7) / 4, **options)


def binary(d, x, **options):
    return call(x, d.uniform((4, 3)), d.optional(d.uniform(3)), reduction=d.among(*REDUCTIONS), **options)


SWEEPS = {
    **{
        f"{name}{rank}d": partial(sweep, rank=rank)
        for name, sweep in {
            "conv": conv,
            "conv_transpose": conv_transpose,
            "max_pool": max_pool,
            "avg_pool": avg_pool,
            "adaptive_max_pool": adaptive_pool,
            "adaptive_avg_pool": adaptive_pool,
        }.items()
        for rank in (1, 2, 3)
    },
    "interpolate": interpolate,
    "pad": pad,
    "pixel_shuffle": lambda d: call(d.normal(*d.batch(), 36, 2, 3), d.integer(1, 3)),
    "batch_norm": batch_norm,
    "instance_norm": instance_norm,
    "group_norm": group_norm,
    "layer_norm": partial(trailing_norm, parameters=2),
    "rms_norm": partial(trailing_norm, parameters=1),
    "normalize": lambda d: call(d.normal(3, 4, 5), d.among(1.0, 2.0, 2.5, np.inf), d.integer(-1, 1), d.among(1e-12, 2)),
    "cosine_similarity": lambda d: call(d.normal(3, 4, 5), d.normal(4, 5), d.integer(1, 2)),
    "linear": lambda d: call(d.normal(*d.batch(), *d.batch(), 19), d.normal(7, 19), d.optional(d.normal(7))),
    "embedding": lambda d: call(d.rng.integers(0, 4, (*d.batch(), 6)), d.normal(4, 5), d.among(None, 1, -1)),
    "embedding_bag": embedding_bag,
    "grid_sample": grid_sample,
    "one_hot": lambda d: call(d.rng.integers(0, 4, (*d.batch(), 3)), 5),
    "scaled_dot_product_attention": attention,
    **dict.fromkeys(("relu", "relu6", "selu", "sigmoid", "tanh", "silu", "mish"), activation),
    **dict.fromkeys(("logsigmoid", "softsign", "hardsigmoid", "hardswish"), activation),
    **dict.fromkeys(("elu", "celu"), partial(activation, alpha=(1.0, 0.5))),
    **dict.fromkeys(("softmax", "log_softmax"), partial(activation, dim=(0, -1))),
    "hardtanh": partial(activation, min_val=(-1.0, -2.5), max_val=(1.0, 0.5)),
    "leaky_relu": partial(activation, negative_slope=(0.01, 2.0)),
    "gelu": partial(activation, approximate=("none", "tanh")),
    "softplus": partial(activation, beta=(1.0, 2.5), threshold=(20.0, 2.0)),
    "glu": lambda d: call(d.normal(4, 6), d.among(0, -1)),
    "prelu": lambda d: call(d.with_ties(4, 3, 5), d.normal(d.among(1, 3))),
    "cross_entropy": cross_entropy,
    "nll_loss": nll_loss,
    **dict.fromkeys(("mse_loss", "l1_loss"), regression),
    "huber_loss": partial(regression, delta=(1.0, 0.5)),
    "smooth_l1_loss": partial(regression, beta=(1.0, 0.5, 0.0)),
    "binary_cross_entropy": lambda d: binary(d, d.uniform((4, 3))),
    "binary_cross_entropy_with_logits": lambda d: binary(d, d.with_ties(4, 3) * 9, pos_weight=d.optional(d.uniform(3))),
    "kl_div": lambda d: call(
        d.normal(4, 3), d.uniform((4, 3)), reduction=d.among(*REDUCTIONS, "batchmean"), log_target=d.flag()
    ),
}


def calls(name, count):
    """Arguments for one function, in f32 and f64 by turns."""
    draw = Draw(name)
    for turn in range(count * (10 if THOROUGH else 1)):
        args, kwargs = SWEEPS[name](draw)

        def typed(x, dtype=(np.float32, np.float64)[turn % 2]):
            return x.astype(dtype) if is_float_array(x) else x

        yield [typed(x) for x in args], {key: typed(x) for key, x in kwargs.items()}


def is_float_array(x):
    return isinstance(x, np.ndarray) and x.dtype.kind == "f"


def filled(args, replacements):
    """The arguments, with those at some positions replaced."""
    return [replacements.get(i, x) for i, x in enumerate(args)]
