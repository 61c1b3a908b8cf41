"""The layers and losses of networks."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .....dialects import tensor as tsr
from .... import nn
from ....numpy import creation
from ....numpy.creation import index_grid
from ....numpy.typing import Tensor
from ....tracing.tracer import Tracer
from ....transforms.derivatives import stop_gradient
from .rows import Rule, same_name, table

REDUCTIONS = "none", "mean", "sum"


def _convolution(x: Tracer, weight: Tracer, bias: Tensor | None, *geometry: int | list[int]) -> Tensor:
    rank = weight.ndim - 2
    stride, padding, dilation, transposed, extra, groups = (_one_or_all(option) for option in geometry)
    if transposed:
        return getattr(nn, f"conv_transpose{rank}d")(x, weight, bias, stride, padding, extra, groups, dilation)
    return getattr(nn, f"conv{rank}d")(x, weight, bias, stride, padding, dilation, groups)


def _one_or_all(option: int | list[int]) -> int | list[int] | None:
    """ATen writes a default as an empty list, and may give one value for all axes as a list of one."""
    return option if not isinstance(option, list) or len(option) > 1 else option[0] if option else None


def _pool(name: str) -> Rule:
    return lambda x, *options: getattr(nn, name)(x, *map(_one_or_all, options))


def _max_pool_with_indices(rank: int) -> Rule:
    def values_and_indices(x: Tracer, size: Any, stride: Any = (), padding: Any = 0, gap: Any = 1, ceil: bool = False):
        y = _pool(f"max_pool{rank}d")(x, size, stride or [], padding, gap, ceil)
        sizes, strides, paddings, gaps = (
            np.broadcast_to(n, rank).tolist() for n in (size, stride or size, padding, gap)
        )
        outputs, taps = index_grid([*y.shape[-rank:], 1]), np.indices(sizes).reshape(rank, -1)
        places = [i * step - pad + tap * n for i, step, pad, tap, n in zip(outputs, strides, paddings, taps, gaps)]
        flat, is_inside = 0, True
        for place, n in zip(places, x.shape[-rank:]):
            flat, is_inside = flat * n + np.clip(place, 0, n - 1), is_inside & (place >= 0) & (place < n)
        windows = x.reshape(*x.shape[:-rank], -1)[..., flat]
        wins = is_inside & ((windows == y[..., None]) | (windows != windows))
        return [y, np.min(np.where(wins, flat, math.prod(x.shape[-rank:])), -1)]

    return values_and_indices


def _resize(mode: str) -> Rule:
    if mode.startswith("nearest"):
        return lambda x, size, scales: nn.interpolate(x, size, scales, mode)
    return lambda x, size, align_corners, scales: nn.interpolate(x, size, scales, mode, align_corners)


def _resize_with_scales(mode: str, antialias: bool = False) -> Rule:
    """The size is always given, and a scale beside it says where the samples lie."""

    def resized(x: Tensor, size: list[int], align_corners: bool, *scales: float | None) -> Tensor:
        options = (None, scales) if scales and None not in scales else (size, None)
        return nn.interpolate(x, *options, mode, align_corners, antialias=antialias)  # pyright: ignore[reportArgumentType]

    return resized


def _embedding_bag(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    by_count: bool = False,
    mode: int = 0,
    sparse: bool = False,
    factors: Tensor | None = None,
    has_end: bool = False,
    padding: int = -1,
) -> list[Tensor]:
    tsr.require(not by_count, "scale_grad_by_freq is not supported")
    options = {"per_sample_weights": factors, "include_last_offset": has_end, "mode": ("sum", "mean", "max")[mode]}
    return [nn.embedding_bag(indices, weight, offsets, **options, padding_idx=None if padding < 0 else padding)]


def _grid_sample(x: Tensor, grid: Tensor, mode: int, padding: int, align_corners: bool) -> Tensor:
    modes, paddings = ("bilinear", "nearest", "bicubic"), ("zeros", "border", "reflection")
    return nn.grid_sample(x, grid, modes[mode], paddings[padding], align_corners)


def _embedding(table: Tensor, rows: Tensor, padding: int = -1, by_count: bool = False, sparse: bool = False) -> Tensor:
    tsr.require(not by_count, "scale_grad_by_freq is not supported")
    return nn.embedding(rows, table, None if padding < 0 else padding)


def _batch_norm(
    x: Tracer,
    weight: Tensor | None,
    bias: Tensor | None,
    mean: Tensor | None,
    variance: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
) -> list[Tensor | None]:
    """The result, two statistics that only PyTorch's backward pass reads, and the new running mean and variance."""
    y, saved = nn.batch_norm(x, mean, variance, weight, bias, training, eps=eps), [creation.zeros(0, x.dtype)] * 2
    if training:
        others = 0, *range(2, x.ndim)
        saved = [np.mean(x, others), 1 / np.sqrt(np.var(x, others) + eps)]
    if training and mean is not None and variance is not None:
        mean, variance = map(stop_gradient, nn.batch_norm_statistics(x, mean, variance, momentum))
    return [y, *saved, mean, variance]


LAYERS = table(
    {
        **same_name(nn, "linear prelu rms_norm pixel_shuffle"),
        **{f"{kind}_pool{n}d": _pool(f"{kind}_pool{n}d") for kind in ("max", "avg", "adaptive_avg") for n in (1, 2, 3)},
        **{f"upsample_nearest{n}d.vec": _resize("nearest") for n in (1, 2, 3)},
        **{f"_upsample_nearest_exact{n}d.vec": _resize("nearest-exact") for n in (1, 2, 3)},
        **{f"upsample_{m}{n}d.vec": _resize(m) for n, m in enumerate(["linear", "bilinear", "trilinear"], 1)},
        **{f"upsample_{m}2d": _resize_with_scales(m) for m in ("bilinear", "bicubic")},
        **{f"_upsample_{m}2d_aa": _resize_with_scales(m, antialias=True) for m in ("bilinear", "bicubic")},
        **{f"max_pool{n}d_with_indices": _max_pool_with_indices(n) for n in (2, 3)},
        **{f"_adaptive_avg_pool{n}d": _pool(f"adaptive_avg_pool{n}d") for n in (2, 3)},
        "grid_sampler grid_sampler_2d grid_sampler_3d": _grid_sample,
        "upsample_bicubic2d.vec": _resize("bicubic"),
        **{f"adaptive_max_pool{n}d": lambda x, size, n=n: [_pool(f"adaptive_max_pool{n}d")(x, size)] for n in (2, 3)},
        "_native_batch_norm_legit_functional": _batch_norm,
        "_native_batch_norm_legit_no_training": lambda x, weight, bias, mean, variance, *options: _batch_norm(
            x, weight, bias, mean, variance, False, *options
        )[:3],
        "_native_batch_norm_legit.no_stats": lambda x, weight, bias, *options: _batch_norm(
            x, weight, bias, None, None, *options
        )[:3],
        "native_layer_norm": lambda x, *options: [nn.layer_norm(x, *options)],
        "native_group_norm": lambda x, weight, bias, batch, channels, pixels, groups, eps: [
            nn.group_norm(x, groups, weight, bias, eps)
        ],
        "layer_norm": lambda x, *options: nn.layer_norm(x, *options[:4]),
        "group_norm": lambda x, *options: nn.group_norm(x, *options[:4]),
        "convolution": _convolution,
        "constant_pad_nd": lambda x, widths, value=0: nn.pad(x, widths, value=value),
        "embedding": _embedding,
        "_embedding_bag _embedding_bag_forward_only": _embedding_bag,
        "bilinear": lambda x, y, weight, bias=None: (
            np.einsum("...i,oij,...j->...o", x, weight, y, optimize=True) + (0 if bias is None else bias)
        ),
        "pullback.ctc_loss": lambda x, y, frames, lengths, blank, reduction, zero_infinity: nn.ctc_loss(
            x, y, frames, lengths, blank, REDUCTIONS[reduction], zero_infinity
        ),
        "_softmax": lambda x, dim, half_to_float: nn.softmax(x, dim),
        "_log_softmax": lambda x, dim, half_to_float: nn.log_softmax(x, dim),
        "cross_entropy_loss": lambda x, y, weight=None, reduction=1, ignored=-100, smoothing=0.0: nn.cross_entropy(
            x, y, weight, ignore_index=ignored, reduction=REDUCTIONS[reduction], label_smoothing=smoothing
        ),
        # The decompositions of these two have the right values, but wrong slopes at 0 or 1.
        "binary_cross_entropy": lambda x, y, weight=None, reduction=1: nn.binary_cross_entropy(
            x, y, weight, reduction=REDUCTIONS[reduction]
        ),
        "binary_cross_entropy_with_logits": lambda x, y, weight=None, positive=None, reduction=1: (
            nn.binary_cross_entropy_with_logits(x, y, weight, pos_weight=positive, reduction=REDUCTIONS[reduction])
        ),
    }
)
