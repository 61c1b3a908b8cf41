"""Connectionist temporal classification: the likelihood of a text, summed over all its alignments with the frames.

A path goes through *states*, which are the text's labels with a blank before, between and after them.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...dialects import tensor as tsr
from ...dialects.core.elements import element_of
from ...dialects.core.errors import BadIndex
from ...dialects.core.types import I64
from ..numpy.creation import arange
from ..numpy.typing import Tensor
from ..tracing.tracer import Tracer, as_tracer, traceable
from ..transforms.control import scan
from ..transforms.derivatives import stop_gradient
from .arguments import floats, require_all
from .losses import reduced

Lengths = Tensor | Sequence[int] | int


def _log_sum(*terms: Tensor) -> Tensor:
    """`log(sum(exp(terms)))`, whose slopes are 0 where all are impossible."""
    peak = stop_gradient(terms[0])
    for term in terms[1:]:
        peak = np.maximum(peak, stop_gradient(term))
    shift = np.where(is_impossible := peak == -np.inf, 0, peak)
    return np.log(sum((np.exp(term - shift) for term in terms), is_impossible.astype(peak.dtype))) + peak


def _lengths(given: Lengths, name: str, x: Tracer) -> Tracer:
    lengths = as_tracer(given).reshape(-1)
    tsr.require_kind("i", lengths.value)
    tsr.same_shape(x.value.shape[1:2], lengths.value.shape, f"expected {name} of the shape {{}}, found {{}}")
    require_all(lengths >= 0, f"one of {name} is negative")
    return as_tracer(lengths, I64)


def _labels(targets: Tracer, lengths: Tracer, blank: int) -> Tensor:
    """A row for each text, filled up with blanks. The texts come as such rows, or one after another."""
    if targets.ndim == 1:
        require_all(lengths.sum() == targets.size, "target_lengths must add up to {}", targets.value.shape[0])
        places = (np.cumsum(lengths) - lengths)[:, None] + arange(np.max(lengths, initial=0).item())
        targets = targets[np.minimum(places, targets.size - 1)]
    tsr.require(targets.ndim == 2, "targets must be a vector or a matrix, not {}", targets.value.type)
    tsr.same_shape(lengths.value.shape, targets.value.shape[:1], "expected {} rows of targets, found {}")
    require_all(lengths <= targets.shape[1], "a target is longer than {}", targets.value.shape[1])
    return np.where(arange(targets.shape[1]) < lengths[:, None], targets, blank)


def _later(x: Tensor, count: int, filling: float) -> Tensor:
    """Each state gets what the one `count` before it had."""
    return np.pad(x, ((0, 0), (count, 0)), constant_values=filling)[:, : x.shape[1]]


def _log_likelihoods(x: Tracer, labels: Tensor, frames: Tracer, lengths: Tracer, blank: int) -> Tensor:
    texts, numbers = arange(x.shape[1])[:, None], arange(2 * labels.shape[1] + 1)
    states = np.where(numbers % 2, np.pad(labels, ((0, 0), (0, 1)), constant_values=blank)[:, numbers // 2], blank)
    may_skip = (numbers % 2 == 1) & (states != _later(states, 2, -1))

    def step(paths: Tensor, frame: tuple[Tensor, Tensor]) -> tuple[Tensor, None]:
        scores, is_live = frame
        skipping = np.where(may_skip, _later(paths, 2, -np.inf), -np.inf)
        return np.where(is_live, _log_sum(paths, _later(paths, 1, -np.inf), skipping) + scores, paths), None

    # Before the first frame, every path stands at the first blank.
    first = np.broadcast_to(np.where(numbers == 0, 0, -np.inf).astype(x.dtype), states.shape)
    are_live = arange(x.shape[0])[:, None, None] < frames[:, None]
    paths = scan(step, first, (np.where(are_live, x[:, texts, states], 0), are_live))[0]
    ends = 2 * lengths[:, None]
    return _log_sum(paths[texts, ends], _later(paths, 1, -np.inf)[texts, ends])[:, 0]


@traceable
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Lengths,
    target_lengths: Lengths,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    """Of log-probabilities [time, batch, classes]. "mean" first divides each loss by the length of its target."""
    (given,), targets = floats(log_probs), as_tracer(targets)
    tsr.require(given.ndim in (2, 3), "expected log_probs of rank 3, or 2 without a batch; found {}", given.value.type)
    tsr.require_kind("i", targets.value)
    x = as_tracer(given if given.ndim == 3 else given[:, None], element_of(given.dtype).compute)
    frames, lengths = _lengths(input_lengths, "input_lengths", x), _lengths(target_lengths, "target_lengths", x)
    require_all(frames <= x.shape[0], "one of input_lengths is over {}", x.value.shape[0])
    labels = _labels(targets if given.ndim == 3 else targets.reshape(1, -1), lengths, blank)
    require_all(np.minimum(labels, blank) >= 0, "a label is negative", error=BadIndex)
    losses = -_log_likelihoods(x, labels, frames, lengths, blank)
    losses = np.where(losses == np.inf, 0, losses) if zero_infinity else losses
    losses = losses / np.maximum(lengths, 1).astype(x.dtype) if reduction == "mean" else losses
    return reduced(losses if given.ndim == 3 else losses[0], reduction).astype(given.dtype)
