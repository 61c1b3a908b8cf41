"""Losses. A `reduction` is "mean", "sum" or "none"."""

from __future__ import annotations

import operator

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.elements import is_floating
from ..numpy.typing import Tensor
from ..tracing.tracer import Tracer, apply, as_tracer, traceable
from .activations import logsigmoid
from .arguments import floats, given, one_of


def reduced(losses: Tensor, reduction: str, weight: Tensor | None = None) -> Tensor:
    one_of("reduction", reduction, "mean", "sum", "none")
    losses = losses if weight is None else losses * weight
    return losses if reduction == "none" else losses.sum() if reduction == "sum" else losses.mean()


def _paired(input: Tensor, target: Tensor) -> list[Tracer]:
    """The input decides the element type, so that integer targets do not widen an f32 model."""
    (x,) = floats(input)
    return [x, as_tracer(target, x.dtype)]


@traceable
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """Of logits, with the classes along axis 1, against integer labels or class probabilities."""
    (x,) = floats(input)
    target = as_tracer(target, x.dtype if is_floating(as_tracer(target).dtype) else None)
    op = graph.SoftmaxCrossEntropyOp.of(ignore_index=ignore_index, reduction=reduction, label_smoothing=label_smoothing)
    return apply(op, x, target, *(as_tracer(w, x.dtype) for w in given(weight)))


@traceable
def nll_loss(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *, ignore_index: int = -100, reduction: str = "mean"
) -> Tensor:
    """Minus the log-probability of each label."""
    (x,) = floats(input)
    op = graph.NllLossOp.of(ignore_index=ignore_index, reduction=reduction)
    return apply(op, x, target, *(as_tracer(w, x.dtype) for w in given(weight)))


@traceable
def mse_loss(input: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    """The squared magnitude of the difference."""
    difference = operator.sub(*_paired(input, target))
    return reduced(np.square(abs(difference) if np.iscomplexobj(difference) else difference), reduction)


@traceable
def l1_loss(input: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    """The absolute difference."""
    return reduced(abs(operator.sub(*_paired(input, target))), reduction)


@traceable
def huber_loss(input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0) -> Tensor:
    """Half the squared difference up to `delta`, and from there on a straight line."""
    return reduced(apply(graph.HuberLossOp.of(delta=delta), *_paired(input, target)), reduction)


@traceable
def smooth_l1_loss(input: Tensor, target: Tensor, *, reduction: str = "mean", beta: float = 1.0) -> Tensor:
    """`huber_loss / beta`, or `l1_loss` if `beta` is 0."""
    return huber_loss(input, target, reduction, beta) / beta if beta else l1_loss(input, target, reduction=reduction)


@traceable
def binary_cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *, reduction: str = "mean"
) -> Tensor:
    """Of probabilities, against targets of the same shape."""
    x, target = _paired(input, target)
    tsr.same_shape(x.value.shape, target.value.shape)
    return reduced(apply(graph.BinaryCrossEntropyOp.of(), x, target), reduction, weight)


@traceable
def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """Of logits, against targets of the same shape. `pos_weight` scales the term of the positive class."""
    x, target = _paired(input, target)
    tsr.same_shape(x.value.shape, target.value.shape)
    losses = apply(graph.BinaryCrossEntropyWithLogitsOp.of(), x, target)
    if pos_weight is not None:
        losses = losses - (pos_weight - 1) * target * logsigmoid(x)
    return reduced(losses, reduction, weight)


@traceable
def kl_div(input: Tensor, target: Tensor, *, reduction: str = "mean", log_target: bool = False) -> Tensor:
    """`target * (log(target) - input)`, for log-probabilities as input. "batchmean" divides the sum by the batch."""
    x, target = _paired(input, target)
    logarithm = target if log_target else np.log(np.where(target == 0, 1, target))
    losses = (np.exp(target) if log_target else target) * (logarithm - x)
    if reduction == "batchmean":
        return np.sum(losses) / (x.shape[0] if x.ndim else 1)
    return reduced(losses, reduction)
