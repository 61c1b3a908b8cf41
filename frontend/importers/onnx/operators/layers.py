"""Normalisations. The losses and their kin are functions that ONNX itself defines."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from .....dialects.core.errors import Unsupported
from .... import nn
from ....numpy.common import axis_of
from ....numpy.creation import arange
from ....numpy.typing import Tensor
from ....transforms.derivatives import stop_gradient
from ..elements import dtype_named
from ..registry import choice, operator, operators
from .shapes import flatten


def _hardmax(x: Tensor, axis: int) -> Tensor:
    return np.moveaxis(np.argmax(x, axis)[..., None] == arange(x.shape[axis]), -1, axis).astype(x.dtype)


def _log_softmax(x: Tensor, axis: int) -> Tensor:
    """The one that the greatest term adds is kept out of the sum, so that a probability near 1 keeps its digits."""
    shifted = x - stop_gradient(np.max(x, axis, keepdims=True, initial=-np.inf))
    is_peak = shifted == 0
    rest = np.sum(np.exp(shifted) - is_peak, axis, keepdims=True)
    return shifted - np.log1p(rest + (np.sum(is_peak, axis, x.dtype, keepdims=True) - 1))


def _along_axis(f: Callable[..., Tensor], x: Tensor, *, axis: int | None = None, opset: int) -> Tensor:
    """Before opset 13, these work on all axes from `axis` on at once."""
    axis = axis_of((1 if opset < 13 else -1) if axis is None else axis, x.ndim)
    return f(x, axis) if opset >= 13 or axis == x.ndim - 1 else f(flatten(x, axis=axis), 1).reshape(x.shape)


operators(
    Hardmax=partial(_along_axis, _hardmax),
    LogSoftmax=partial(_along_axis, _log_softmax),
    Softmax=partial(_along_axis, nn.softmax),
    InstanceNormalization=lambda x, scale, bias, epsilon=1e-5: nn.instance_norm(
        x, None, None, scale, bias, eps=epsilon
    ),
)


@operator("BatchNormalization")
def batch_normalization(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    training_mode: int = 0,
    spatial: int = 1,
    outputs: int,
) -> Tensor | tuple[Tensor, ...]:
    if not spatial or (outputs > 1 and not training_mode):
        raise Unsupported("training mode before opset 14, and spatial=0, are not supported")
    y = nn.batch_norm(x, mean, variance, scale, bias, bool(training_mode), eps=epsilon).astype(x.dtype)
    if not training_mode:
        return y
    axes = (0, *range(2, x.ndim))
    pairs = (mean, x.mean(axes)), (variance, x.var(axes))
    return y, *((old * momentum + new * (1 - momentum)).astype(old.dtype) for old, new in pairs)


@operator("LayerNormalization")
def layer_normalization(
    x: Tensor,
    scale: Tensor,
    bias: Tensor | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
    outputs: int,
) -> Tensor | tuple[Tensor, ...]:
    first = axis_of(axis, x.ndim)
    y = nn.layer_norm(x, x.shape[first:], eps=epsilon) * scale
    y = y if bias is None else y + bias
    if outputs == 1:
        return y
    axes, stashed = tuple(range(first, x.ndim)), x.astype(dtype_named(stash_type))
    return y, stashed.mean(axes, keepdims=True), 1 / np.sqrt(stashed.var(axes, keepdims=True) + epsilon)


@operator("GroupNormalization")
def group_normalization(
    x: Tensor, scale: Tensor, bias: Tensor, *, num_groups: int, epsilon: float = 1e-5, stash_type: int = 1, opset: int
) -> Tensor:
    if opset < 21:  # one scale for each group
        scale, bias = (np.repeat(weight, x.shape[1] // num_groups) for weight in (scale, bias))
    return nn.group_norm(x, num_groups, scale, bias, epsilon)


@operator("LpNormalization")
def lp_normalization(x: Tensor, *, axis: int = -1, p: int = 2) -> Tensor:
    total = np.sum(choice("p", p, {1: np.abs, 2: np.square})(x), axis, keepdims=True)
    return np.where(total == 0, 0, x / np.where(total == 0, 1, total) ** (1 / p))


@operator("LRN")
def local_response(x: Tensor, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0) -> Tensor:
    squares = np.pad(x * x, [(0, 0), ((size - 1) // 2, size // 2)] + [(0, 0)] * (x.ndim - 2))
    return x / (bias + alpha / size * np.lib.stride_tricks.sliding_window_view(squares, size, 1).sum(-1)) ** beta
