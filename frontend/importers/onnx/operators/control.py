"""Branches, loops, sequences and optionals.

A subgraph is a function from its inputs to the list of its outputs. A sequence is a Python list, and an empty optional
is None, so the length of the one and the presence of the other are settled while tracing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .....dialects.core.errors import BadIndex, Unsupported
from .....dialects.core.types import BOOL, I64
from ....numpy.shapes import moveaxis
from ....numpy.typing import Tensor
from ....tracing.tracer import Tracer, as_tracer
from ....transforms.control import cond, scan, while_loop
from ..extents import NeedsConstant, entries, known, scalar
from ..registry import operator, operators
from .shapes import pieces

Subgraph = Callable[..., list[Any]]


def _staged(graph: Subgraph, *inputs: Tensor) -> list[Tensor]:
    """The outputs of a subgraph within traced control flow."""

    def tensor(x: object) -> Tracer:
        if not isinstance(x, Tracer):
            raise NeedsConstant("control flow that carries a sequence or an optional must be decided while tracing")
        return Tracer(x.value)

    return list(map(tensor, graph(*map(tensor, inputs))))


@operator("If")
def if_(condition: Tensor, *, then_branch: Subgraph, else_branch: Subgraph) -> tuple[Any, ...]:
    if not isinstance(test := scalar(condition), Tracer):
        return tuple(then_branch() if test else else_branch())
    ranks = set[tuple[int, ...]]()

    def traced(branch: Subgraph) -> list[Tensor]:
        results = _staged(branch)
        ranks.add(tuple(x.ndim for x in results))
        if len(ranks) > 1:
            raise NeedsConstant("the branches give different ranks, so the condition must be constant")
        return results

    return tuple(cond(test, lambda: traced(then_branch), lambda: traced(else_branch)))


def _unrolled(body: Subgraph, limit: Tensor | None, going: Tensor | None, state: Sequence[Any]) -> tuple[Any, ...]:
    if limit is None:
        raise Unsupported("a loop that carries a sequence needs a trip count")
    rows, test = [], as_tracer(True, BOOL) if going is None else going
    for i in range(known(limit, "the trip count of a loop that carries a sequence")[0]):
        if going is not None and not known(test, "the condition of a loop that carries a sequence")[0]:
            break
        test, *results = body(as_tracer(i, I64), test, *state)
        state = results[: len(state)]
        rows.append(results[len(state) :])
    return *state, *map(np.stack, zip(*rows))


@operator("Loop")
def loop(
    limit: Tensor | None = None, going: Tensor | None = None, *state: Any, body: Subgraph, outputs: int
) -> tuple[Any, ...]:
    if not all(isinstance(x, Tracer) for x in state):
        return _unrolled(body, limit, going, state)
    zero, true, count = as_tracer(0, I64), as_tracer(True, BOOL), len(state)
    trips = None if limit is None else scalar(limit)
    if going is None and trips is None:
        raise Unsupported("a loop with neither a trip count nor a condition never ends")

    def advance(carry: Sequence[Tensor], _: None = None) -> tuple[Sequence[Tensor], list[Tensor]]:
        i, values = carry[0], carry[2:]
        more, *results = _staged(body, i, true, *values)
        return (i + 1, more.reshape(()), *results[:count]), results[count:]

    def proceeds(carry: Sequence[Tensor]) -> Tensor:
        return carry[1] & (True if trips is None else carry[0] < trips)

    first = zero, true if going is None else going.reshape(()), *state
    if going is not None:
        last = while_loop(proceeds, lambda carry: advance(carry)[0], first)
        if outputs <= count:
            return tuple(last[2:])
        trips = last[0]  # the stacked outputs need their length beforehand, so the loop runs twice
    last, stacks = scan(advance, first, length=np.maximum(trips, 0))  # pyright: ignore
    return *last[2:], *stacks


@operator("Scan")
def scan_(
    *inputs: Tensor,
    body: Subgraph,
    num_scan_inputs: int,
    scan_input_axes: Sequence[int] = (),
    scan_input_directions: Sequence[int] = (),
    scan_output_axes: Sequence[int] = (),
    scan_output_directions: Sequence[int] = (),
    opset: int,
) -> tuple[Tensor, ...]:
    if opset < 9:
        raise Unsupported("the batched form of opset 8 is not supported")
    count = len(inputs) - num_scan_inputs

    def advance(state: list[Tensor], slices: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        results = _staged(body, *state, *slices)
        return results[:count], results[count:]

    def turned(arrays: Sequence[Tensor], directions: Sequence[int]) -> list[Tensor]:
        return [x[::-1] if backwards else x for x, backwards in zip(arrays, directions or [0] * len(arrays))]

    xs = [moveaxis(x, axis, 0) for x, axis in zip(inputs[count:], scan_input_axes or [0] * num_scan_inputs)]
    last, ys = scan(advance, list(inputs[:count]), turned(xs, scan_input_directions))
    ys = zip(turned(ys, scan_output_directions), scan_output_axes or [0] * len(ys))
    return *last, *(moveaxis(y, 0, axis) for y, axis in ys)


def _place(sequence: list[Tensor], position: Tensor | None, inserting: bool = False) -> int:
    if position is None:
        return len(sequence) - (not inserting)
    if not -len(sequence) <= (i := known(position, "the position")[0]) < len(sequence) + inserting:
        raise BadIndex(f"the position {i} is out of bounds for a sequence of {len(sequence)}")
    return i + len(sequence) * (i < 0)


@operator("SequenceInsert")
def sequence_insert(sequence: list[Tensor], x: Tensor, position: Tensor | None = None) -> list[Tensor]:
    i = _place(sequence, position, inserting=True)
    return [*sequence[:i], x, *sequence[i:]]


@operator("SequenceErase")
def sequence_erase(sequence: list[Tensor], position: Tensor | None = None) -> list[Tensor]:
    i = _place(sequence, position)
    return sequence[:i] + sequence[i + 1 :]


@operator("ConcatFromSequence")
def concat_from_sequence(sequence: list[Tensor], *, axis: int, new_axis: int = 0) -> Tensor:
    return (np.stack if new_axis else np.concatenate)(sequence, axis)


@operator("SplitToSequence")
def split_to_sequence(x: Tracer, split: Tensor | None = None, *, axis: int = 0, keepdims: int = 1) -> list[Tensor]:
    if split is not None and split.ndim:
        sizes = entries(split)
    else:
        (whole,), (each,) = known([x.shape[axis]], "the extent to split"), known(1 if split is None else split, "split")
        sizes = [min(each, whole - start) for start in range(0, whole, each)]
    return [part if keepdims or split is not None else np.squeeze(part, axis) for part in pieces(x, sizes, axis)]


operators(
    Optional=lambda x=None, type=None: x,
    OptionalGetElement=lambda x=None: x,
    OptionalHasElement=lambda x=None: as_tracer(x is not None, BOOL),
    SequenceAt=lambda sequence, position: sequence[_place(sequence, position)],
    SequenceConstruct=lambda *items: list(items),
    SequenceEmpty=lambda dtype=1: [],
    SequenceLength=lambda sequence: as_tracer(len(sequence), I64),
)
