"""Normalisations. Channels lie along axis 1."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.elements import element_of
from ...dialects.core.errors import BadValue
from ..numpy.reductions import powers
from ..numpy.typing import Tensor
from ..tracing.trace import builder
from ..tracing.tracer import Tracer, apply, traceable
from .arguments import Sizes, floats


def _scale_and_shift(x: Tracer, axes: Sizes, weight: Tensor | None, bias: Tensor | None) -> list[Tensor]:
    """Ones and zeros stand in for those that are missing, and fold away."""
    shape = [x.value.shape[axis] for axis in tsr.normalize_axes(axes, x.ndim)]
    pairs = (weight, 1), (bias, 0)
    return [Tracer(builder().full(shape, neutral, x.dtype)) if given is None else given for given, neutral in pairs]


def _last_axes(x: Tracer, normalized_shape: Sizes) -> tuple[int, ...]:
    wanted = normalized_shape if isinstance(normalized_shape, Sequence) else [normalized_shape]
    shape = [tsr.extent(n.value if isinstance(n, Tracer) else n) for n in wanted]
    tsr.same_shape(shape, x.value.shape[-len(shape) :], "expected the last extents {}, found {}")
    return tuple(range(-len(shape), 0))


@traceable
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Normalises by the batch's statistics in training, and otherwise by the running ones.

    Nothing is updated, so `momentum` has no effect: `batch_norm_statistics` gives the new running statistics.
    """
    statistics = () if training else (running_mean, running_var)
    if any(statistic is None for statistic in statistics):
        raise BadValue("running_mean and running_var are needed unless training=True")
    x, weight, bias, *statistics = floats(input, weight, bias, *statistics)
    op = graph.BatchNormTrainingOp if training else graph.BatchNormOp
    return apply(op.of(epsilon=eps), x, *_scale_and_shift(x, 1, weight, bias), *statistics)


@traceable
def batch_norm_statistics(
    input: Tensor, running_mean: Tensor, running_var: Tensor, momentum: float = 0.1
) -> tuple[Tensor, Tensor]:
    """The running mean and variance after this batch. Beside `batch_norm` it costs no further pass over the input."""
    return apply(graph.RunningMomentsOp.of(momentum=momentum), *floats(input, running_mean, running_var))


@traceable
def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Normalises each channel of each sample. Running statistics are never updated."""
    if not use_input_stats:
        return batch_norm(input, running_mean, running_var, weight, bias, eps=eps)
    x, weight, bias = floats(input, weight, bias)
    return apply(graph.InstanceNormOp.of(epsilon=eps), x, *_scale_and_shift(x, 1, weight, bias))


@traceable
def group_norm(
    input: Tensor, num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    """Normalises each group of channels of each sample."""
    x, weight, bias = floats(input, weight, bias)
    return apply(graph.GroupNormOp.of(num_groups=num_groups, epsilon=eps), x, *_scale_and_shift(x, 1, weight, bias))


@traceable
def layer_norm(
    input: Tensor, normalized_shape: Sizes, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    """Normalises over the last axes, whose extents are `normalized_shape`."""
    x, weight, bias = floats(input, weight, bias)
    axes = _last_axes(x, normalized_shape)
    return apply(graph.LayerNormOp.of(axis=axes, epsilon=eps), x, *_scale_and_shift(x, axes, weight, bias))


@traceable
def rms_norm(input: Tensor, normalized_shape: Sizes, weight: Tensor | None = None, eps: float | None = None) -> Tensor:
    """Divides by the root mean square over the last axes. `eps` is by default that of the element type."""
    x, weight = floats(input, weight)
    axes = _last_axes(x, normalized_shape)
    op = graph.RmsNormOp.of(axis=axes, epsilon=np.finfo(element_of(x.dtype).compute).eps if eps is None else eps)
    return apply(op, x, _scale_and_shift(x, axes, weight, None)[0])


@traceable
def normalize(input: Tensor, p: float = 2.0, dim: Sizes = 1, eps: float = 1e-12) -> Tensor:
    """Divides by the p-norm along `dim`, or by `eps` if that is greater."""
    tsr.require(p > 0, "p must be positive, not {}", p)
    (x,) = floats(input)
    axes = tsr.normalize_axes(dim, x.ndim)
    if p == np.inf:
        return x / np.maximum(np.max(abs(x), axes, keepdims=True), eps)
    # The root is infinitely steep at zero, so a zero never reaches it.
    total = np.sum(powers(x, p), axes, keepdims=True)
    norm = np.where(total == 0, 0, np.where(total == 0, 1, total) ** (1 / p))
    return x / np.maximum(norm, eps)


@traceable
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors along `dim`."""
    first, second = (normalize(x, dim=dim, eps=eps) for x in np.broadcast_arrays(*floats(x1, x2)))
    return np.sum(first * second, dim)
