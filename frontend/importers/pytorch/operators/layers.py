"""The layers and losses of networks."""

from __future__ import annotations

import numpy as np

from .....dialects import tensor as tsr
from .... import nn
from ....numpy import creation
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


def _resize(mode: str) -> Rule:
    if mode.startswith("nearest"):
        return lambda x, size, scales: nn.interpolate(x, size, scales, mode)
    return lambda x, size, align_corners, scales: nn.interpolate(x, size, scales, mode, align_corners)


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
        "upsample_bicubic2d.vec": _resize("bicubic"),
        **{f"adaptive_max_pool{n}d": lambda x, size, n=n: [_pool(f"adaptive_max_pool{n}d")(x, size)] for n in (2, 3)},
        "_native_batch_norm_legit_functional": _batch_norm,
        "_native_batch_norm_legit_no_training": lambda x, weight, bias, mean, variance, *options: _batch_norm(
            x, weight, bias, mean, variance, False, *options
        )[:3],
        "_native_batch_norm_legit.no_stats": lambda x, weight, bias, *options: _batch_norm(
            x, weight, bias, None, None, *options
        )[:3],
        "layer_norm": lambda x, *options: nn.layer_norm(x, *options[:4]),
        "group_norm": lambda x, *options: nn.group_norm(x, *options[:4]),
        "convolution": _convolution,
        "constant_pad_nd": lambda x, widths, value=0: nn.pad(x, widths, value=value),
        "embedding": _embedding,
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
