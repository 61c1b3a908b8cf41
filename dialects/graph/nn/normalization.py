"""Normalisations.

A rule asks for the moments again instead of being handed them: the builder shares them with the forward pass.
"""

from __future__ import annotations

from collections.abc import Sequence

from ... import tensor as tsr
from ...core.lanes import AlongAxis
from ...core.operators import Composite, Cotangents
from ...core.settings import Float, Int, Ints
from ...core.types import F64
from ...core.value import Val
from .layout import along


def _mean(x: Val, axes: Sequence[int]) -> Val:
    """Keeps the axes. The mean of nothing is 0, so that an empty batch puts no NaN into a parameter's derivatives."""
    count = tsr.product([x.shape[axis] for axis in tsr.normalize_axes(axes, x.ndim)])
    return x.sum(axes, keepdims=True) / x.builder.scalar(tsr.larger(count, 1), x.dtype)


def _moments(x: Val, axes: Sequence[int]) -> tuple[Val, Val]:
    """The mean and the biased variance in f64, with the axes kept. Both stay accurate at a large mean."""
    tsr.require_kind("f", x)
    wide = x.astype(F64)
    mean = _mean(wide, axes)
    if x.dtype == F64:
        centred = x - mean
        return mean, _mean(centred * centred, axes)
    # The square of an f32 is exact in f64, which leaves the digits to take both sums in one pass.
    variance = _mean(wide * wide, axes) - mean * mean
    return mean, tsr.select(variance < 0, 0, variance)


def _standardized(x: Val, axes: Sequence[int], epsilon: float) -> tuple[Val, Val]:
    """The standardised tensor, and the factor that scaled it."""
    mean, variance = _moments(x, axes)
    scale = (1 / tsr.sqrt(variance + epsilon)).astype(x.dtype)
    return (x - mean.astype(x.dtype)) * scale, scale


def _projected(g: Val, standard: Val, axes: Sequence[int]) -> Val:
    """The part of a cotangent that changes neither the mean nor the variance."""
    return g - _mean(g, axes) - standard * _mean(g * standard, axes)


def _other_axes(x: Val, *axes: int) -> list[int]:
    return [axis for axis in range(x.ndim) if axis not in tsr.normalize_axes(axes, x.ndim)]


def _affine(x: Val, axis: int, gamma: Val, beta: Val) -> Val:
    return x * along(gamma, axis, x) + along(beta, axis, x)


class StandardizeOp(Composite, AlongAxis):
    """`(x - mean) / sqrt(variance + epsilon)`, with the moments taken over `axis`."""

    name = "graph.standardize"
    axis, epsilon = Ints((-1,)), Float(1e-5)

    def expand(self, x: Val) -> Val:
        return _standardized(x, self.axis, self.epsilon)[0]

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return _projected(g, y, self.axis) * _standardized(x, self.axis, self.epsilon)[1]


class BatchNormTrainingOp(Composite):
    """Standardises each channel of `axis` by the batch's own moments, then scales by `gamma` and shifts by `beta`."""

    name = "graph.batch_norm_training"
    axis, epsilon = Int(1), Float(1e-5)

    def expand(self, x: Val, gamma: Val, beta: Val) -> Val:
        return _affine(_standardized(x, _other_axes(x, self.axis), self.epsilon)[0], self.axis, gamma, beta)

    def vjp(self, g: Val, y: Val, x: Val, gamma: Val, beta: Val) -> Cotangents:
        # The two sums that the projection needs are the gradients of gamma and beta.
        axes = _other_axes(x, self.axis)
        standard, scale = _standardized(x, axes, self.epsilon)
        dx = _projected(g, standard, axes) * (scale * along(gamma, self.axis, scale))
        return dx, (g * standard).sum(axes), g.sum(axes)


class BatchNormOp(Composite):
    """Batch normalisation for inference, by a given `mean` and `variance` for each channel of `axis`."""

    name = "graph.batch_norm"
    axis, epsilon = Int(1), Float(1e-5)

    def expand(self, x: Val, gamma: Val, beta: Val, mean: Val, variance: Val) -> Val:
        tsr.same_shape(gamma.shape, variance.shape)
        return _affine(x - along(mean, self.axis, x), self.axis, gamma / tsr.sqrt(variance + self.epsilon), beta)


class RunningMomentsOp(Composite):
    """Moves a running mean and variance by `momentum` towards the batch's mean and unbiased variance."""

    name = "graph.running_moments"
    axis, momentum = Int(1), Float(0.1)

    def expand(self, x: Val, mean: Val, variance: Val) -> Sequence[Val]:
        axes = _other_axes(x, self.axis)
        count = tsr.product([x.shape[axis] for axis in axes])
        tsr.require(count > 1, "expected more than one value for each channel, found the shape {}", x.shape)
        found_mean, biased = (moment.sum(axes) for moment in _moments(x, axes))
        unbiased = biased * (x.builder.scalar(count, F64) / x.builder.scalar(count - 1, F64))
        return [
            along(old, 0, new) * (1 - self.momentum) + new.astype(x.dtype) * self.momentum
            for old, new in ((mean, found_mean), (variance, unbiased))
        ]


class LayerNormOp(Composite):
    """Standardises over `axis`, then scales and shifts by `gamma` and `beta`, which have those axes."""

    name = "graph.layer_norm"
    axis, epsilon = Ints((-1,)), Float(1e-5)

    def expand(self, x: Val, gamma: Val, beta: Val) -> Val:
        axes = tsr.normalize_axes(self.axis, x.ndim)
        standard = StandardizeOp.of(axis=axes, epsilon=self.epsilon)(x)
        return standard * tsr.spread(gamma, axes, x.shape) + tsr.spread(beta, axes, x.shape)


class RmsNormOp(Composite):
    """`x / sqrt(mean(x * x) + epsilon) * gamma`, with the mean taken over `axis`."""

    name = "graph.rms_norm"
    axis, epsilon = Ints((-1,)), Float(1e-5)

    def expand(self, x: Val, gamma: Val) -> Val:
        axes = tsr.normalize_axes(self.axis, x.ndim)
        scale = 1 / tsr.sqrt((x * x).mean(axes, keepdims=True) + self.epsilon)
        return x * scale * tsr.spread(gamma, axes, x.shape)


class InstanceNormOp(Composite):
    """Standardises each channel of each sample, then scales and shifts the channels."""

    name = "graph.instance_norm"
    axis, epsilon = Int(1), Float(1e-5)

    def expand(self, x: Val, gamma: Val, beta: Val) -> Val:
        standard = StandardizeOp.of(axis=_other_axes(x, 0, self.axis), epsilon=self.epsilon)(x)
        return _affine(standard, self.axis, gamma, beta)


class GroupNormOp(Composite):
    """Standardises each of `num_groups` groups of channels of each sample, then scales and shifts the channels."""

    name = "graph.group_norm"
    num_groups, axis, epsilon = Int(), Int(1), Float(1e-5)

    def expand(self, x: Val, gamma: Val, beta: Val) -> Val:
        tsr.normalize_axes([0, self.axis], x.ndim)
        moved, groups = tsr.move_axis(x, self.axis, 1), self.num_groups
        batch, channels, *space = moved.shape
        divides = groups > 0 and tsr.equal(channels % groups, 0)
        tsr.require(divides, "{} channels do not divide into {} groups", channels, groups)
        grouped = tsr.reshape(moved, [batch, groups, channels // groups, *space])
        standard = StandardizeOp.of(axis=tuple(range(2, grouped.ndim)), epsilon=self.epsilon)(grouped)
        return tsr.move_axis(_affine(tsr.reshape(standard, moved.shape), 1, gamma, beta), 1, self.axis)
