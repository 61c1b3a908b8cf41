"""Losses: of a distribution over classes, and of each element against its target."""

from __future__ import annotations

from ... import tensor as tsr
from ...core.elements import is_floating
from ...core.errors import BadIndex
from ...core.operators import Composite, Cotangents
from ...core.settings import Float, Int, Text
from ...core.types import I64
from ...core.value import Val
from .activations import LogSoftmaxOp, SoftplusOp
from .layout import along


def _mean_over_batch(log_probabilities: Val, targets: Val) -> Val:
    shape = tsr.same_shape(log_probabilities.shape, targets.shape)
    tsr.require(len(shape) == 2, "expected the axes [batch, classes], found the shape {}", shape)
    return -(log_probabilities * targets).sum() / targets.builder.scalar(shape[0], targets.dtype)


class CrossEntropyOp(Composite):
    """Relay's: `-sum(log(probabilities) * targets) / batch`. For logits and labels see `softmax_cross_entropy`."""

    name = "graph.cross_entropy"

    def expand(self, probabilities: Val, targets: Val) -> Val:
        return _mean_over_batch(tsr.log(probabilities), targets)


class CrossEntropyWithLogitsOp(Composite):
    """Relay's: `-sum(log_probabilities * targets) / batch`. Despite its name it applies no softmax."""

    name = "graph.cross_entropy_with_logits"

    def expand(self, log_probabilities: Val, targets: Val) -> Val:
        return _mean_over_batch(log_probabilities, targets)


class Likelihood(Composite):
    """The classes lie along axis 1, or along the only axis."""

    reduction = Text("mean", ["mean", "sum", "none"])
    ignore_index = Int(-100)

    def loss(self, log_probabilities: Val, targets: Val, weights: Val | None, smoothing: float = 0.0) -> Val:
        x, axis = log_probabilities, tsr.normalize_axis(min(1, log_probabilities.ndim - 1), log_probabilities.ndim)
        b, dtype = x.builder, tsr.require_kind("f", x)
        weights = b.full(x.shape, 1, dtype) if weights is None else along(weights, axis, x)
        terms = -x * weights
        if is_floating(targets.dtype):
            tsr.same_shape(x.shape, targets.shape, "expected probabilities of the shape {}, found {}")
            losses = (terms * targets).sum(axis)
            counted, total = b.constant(True), b.scalar(losses.size, dtype)
        else:
            counted, chosen = self.one_hot(targets, x, axis)
            losses = tsr.select(chosen, terms, 0).sum(axis)
            total = (counted.astype(dtype) if tsr.is_filled_with(weights, 1) else tsr.select(chosen, weights, 0)).sum()
        if smoothing:
            losses = losses * (1 - smoothing) + tsr.select(counted, terms.mean(axis), 0) * smoothing
        return losses if self.reduction == "none" else losses.sum() if self.reduction == "sum" else losses.sum() / total

    def one_hot(self, labels: Val, x: Val, axis: int) -> tuple[Val, Val]:
        """Which labels count, and which elements of `x` they choose. Comparing fuses, where a gather would not."""
        tsr.require_kind("i", labels)
        others = [other for other in range(x.ndim) if other != axis]
        tsr.same_shape([x.shape[other] for other in others], labels.shape, "expected labels of the shape {}, found {}")
        counted, classes = tsr.ne(labels.astype(I64), self.ignore_index), x.shape[axis]
        used = tsr.select(counted, labels.astype(I64), 0)
        for label, holds in ((used.min(), used.min() >= 0), (used.max(), used.max() < classes)):
            tsr.require(holds, "the label {} is out of bounds for {} classes", label, classes, error=BadIndex)
        wanted = tsr.spread(tsr.select(counted, used, -1), others, x.shape)
        return counted, tsr.eq(wanted, tsr.iota(x.builder, x.shape, axis))


class NllLossOp(Likelihood):
    """Minus the log-probability of each label, times its class's weight. The mean divides by the sum of those."""

    name = "graph.nll_loss"

    def expand(self, log_probabilities: Val, labels: Val, weights: Val | None = None) -> Val:
        tsr.require_kind("i", labels)
        return self.loss(log_probabilities, labels, weights)


class SoftmaxCrossEntropyOp(Likelihood):
    """PyTorch's `cross_entropy`: of logits, against integer labels or class probabilities."""

    name = "graph.softmax_cross_entropy"
    label_smoothing = Float(0.0)

    def expand(self, logits: Val, targets: Val, weights: Val | None = None) -> Val:
        tsr.require(0 <= self.label_smoothing <= 1, "label_smoothing must lie in [0, 1], not {}", self.label_smoothing)
        return self.loss(LogSoftmaxOp.of(axis=min(1, logits.ndim - 1))(logits), targets, weights, self.label_smoothing)


class PairedLoss(Composite):
    """A loss for each element, left unreduced. The operands broadcast."""

    def loss(self, x: Val, target: Val) -> Val:
        raise NotImplementedError

    def expand(self, x: Val, target: Val) -> Val:
        tsr.require_kind("f", x, target)
        return self.loss(*tsr.broadcast_together(x, target))


class HuberLossOp(PairedLoss):
    """Half the square of each difference up to `delta`, and from there on a straight line."""

    name = "graph.huber_loss"
    delta = Float(1.0)

    def loss(self, x: Val, target: Val) -> Val:
        tsr.require(self.delta > 0, "delta must be positive, not {}", self.delta)
        gap = x - target
        return tsr.select(tsr.abs_(gap) < self.delta, gap * gap * 0.5, (tsr.abs_(gap) - self.delta / 2) * self.delta)


class BinaryCrossEntropyOp(PairedLoss):
    """`-target * log(p) - (1 - target) * log(1 - p)` for each element. As in PyTorch, no logarithm is below -100."""

    name = "graph.binary_cross_entropy"

    @staticmethod
    def logarithms(p: Val) -> tuple[Val, Val]:
        return tsr.maximum(tsr.log(p), -100), tsr.maximum(tsr.log1p(-p), -100)

    def loss(self, x: Val, target: Val) -> Val:
        tsr.require(~((x < 0) | (x > 1)).max(), "probabilities must lie in [0, 1]")
        hit, miss = self.logarithms(x)
        return (target - 1) * miss - target * hit

    def vjp(self, g: Val, y: Val, x: Val, target: Val) -> Cotangents:
        p, t = tsr.broadcast_together(x, target)
        hit, miss = self.logarithms(p)
        slope = (p - t) / tsr.maximum(p * (1 - p), 1e-12)
        return tsr.collapse(g * slope, x.shape), tsr.collapse(g * (miss - hit), target.shape)


class BinaryCrossEntropyWithLogitsOp(PairedLoss):
    """`binary_cross_entropy` of `sigmoid(x)`, exact for logits of any size."""

    name = "graph.binary_cross_entropy_with_logits"

    def loss(self, x: Val, target: Val) -> Val:
        return target * SoftplusOp.of()(-x) + (1 - target) * SoftplusOp.of()(x)
