"""Recurrent layers. Each direction of a layer is one scan over time, so the code does not grow with the sequence.

The public functions are `torch.nn.LSTM`, `GRU` and `RNN`. The options of the cells are the variants that ONNX adds.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...dialects import tensor as tsr
from ...dialects.core.errors import BadValue
from ...dialects.core.types import DType
from ..numpy.creation import arange, zeros
from ..numpy.typing import Integer, Tensor
from ..tracing.tracer import Tracer, as_tracer
from ..transforms.control import scan
from . import random
from .activations import relu, sigmoid, tanh
from .arguments import floats
from .layers import linear


class Weights(NamedTuple):
    """Those of one direction of one layer."""

    weight_ih: Tensor
    weight_hh: Tensor
    bias_ih: Tensor | None = None
    bias_hh: Tensor | None = None
    weight_hr: Tensor | None = None


Activation = Callable[[Tensor], Tensor]
Cell = Callable[..., list[Tensor]]
"""`cell(weights, the input's share of the gates, *state)` gives the next state, whose first part is the output."""


def rnn_cell(w: Weights, given: Tensor, h: Tensor, *, activations: Sequence[Activation]) -> list[Tensor]:
    return [activations[0](given + linear(h, w.weight_hh, w.bias_hh))]


def gru_cell(
    w: Weights, given: Tensor, h: Tensor, *, activations: Sequence[Activation], order: str, resets_first: bool = False
) -> list[Tensor]:
    """`order` is that of the reset gate, "r", and the update gate, "z". The candidate's rows come last."""
    (gate, squash), n = activations, 2 * h.shape[-1]
    recalled = linear(h, w.weight_hh, w.bias_hh) if not resets_first else _rows(h, w, slice(n))
    gates = dict(zip(order, np.split(gate(given[:, :n] + recalled[:, :n]), 2, -1)))
    memory = _rows(gates["r"] * h, w, slice(n, None)) if resets_first else gates["r"] * recalled[:, n:]
    return [(1 - gates["z"]) * squash(given[:, n:] + memory) + gates["z"] * h]


def _rows(h: Tensor, w: Weights, rows: slice) -> Tensor:
    return linear(h, w.weight_hh[rows], None if w.bias_hh is None else w.bias_hh[rows])


def lstm_cell(
    w: Weights,
    given: Tensor,
    h: Tensor,
    c: Tensor,
    *,
    activations: Sequence[Activation],
    order: str,
    peepholes: Mapping[str, Tensor] | None = None,
    forgets_what_it_admits: bool = False,
) -> list[Tensor]:
    """`order` is that of the input, forget and output gates, "i", "f" and "o", and of the candidate, "g"."""
    sums = dict(zip(order, np.split(given + linear(h, w.weight_hh, w.bias_hh), 4, -1)))

    def gate(name: str, c: Tensor) -> Tensor:
        return activations[0](sums[name] + peepholes[name] * c if peepholes else sums[name])

    admit = gate("i", c)
    c = (1 - admit if forgets_what_it_admits else gate("f", c)) * c + admit * activations[1](sums["g"])
    h = gate("o", c) * activations[2](c)
    return [h if w.weight_hr is None else linear(h, w.weight_hr), c]


def _live(lengths: Tracer, x: Tracer) -> Tensor:
    tsr.same_shape(x.value.shape[1:2], lengths.value.shape, "expected lengths of the shape {}, found {}")
    tsr.require(((lengths >= 0) & (lengths <= x.shape[0])).all().value, "a length is not in [0, {}]", x.value.shape[0])
    return arange(x.shape[0])[:, None, None] < lengths[:, None]


def sweep(
    cell: Cell, x: Tensor, w: Weights, state: Sequence[Tensor], lengths: Tensor | None, reverse: bool
) -> tuple[list[Tensor], Tensor]:
    """The last state and all outputs, for `x` of the shape [time, batch, features]. Padding leaves the state alone."""

    def step(state: list[Tensor], item: tuple[Tensor, Tensor | None]) -> tuple[list[Tensor], Tensor]:
        new, live = cell(w, item[0], *state), item[1]
        if live is None:
            return new, new[0]
        return [np.where(live, *pair) for pair in zip(new, state)], np.where(live, new[0], 0)

    live = None if lengths is None else _live(as_tracer(lengths), as_tracer(x))
    given = linear(x if live is None else np.where(live, x, 0), w.weight_ih, w.bias_ih)
    return scan(step, list(state), (given, live), reverse=reverse)


def _directions(params: Mapping[str, Tensor], fields: Sequence[str]) -> list[list[Weights]]:
    """For each layer, the weights of its one or two directions."""
    ways = ["", "_reverse"] if "weight_ih_l0_reverse" in params else [""]
    depth = max(sum(name.startswith("weight_ih_l") for name in params) // len(ways), 1)
    names = [[[f"{field}_l{layer}{way}" for field in fields] for way in ways] for layer in range(depth)]
    every = [own for layer in names for own in layer]
    if missing := [name for own in every for name in own[:2] if name not in params]:
        raise BadValue(f"params has no '{missing[0]}'")
    if surplus := sorted(set(params).difference(*every)):
        raise BadValue(f"params has '{surplus[0]}', but the names are like those in {every[0]}")
    return [[Weights(*map(params.get, own)) for own in layer] for layer in names]  # pyright: ignore[reportArgumentType]


def _initial(given: Tracer | None, shape: Sequence[Integer], dtype: DType) -> Tracer:
    blank = zeros(shape, dtype)
    if given is not None:
        tsr.same_shape(blank.value.shape, given.value.shape, "expected a state of the shape {}, found {}")
    return blank if given is None else given


def _layers(name: str, cell: Cell, parts: int):
    """`parts` is the number of arrays in the state. Only an LSTM has two, and only it may have a projection."""

    def layers(
        input: Tensor,
        params: Mapping[str, Tensor],
        hx: Tensor | Sequence[Tensor] | None = None,
        *,
        batch_first: bool = False,
        lengths: Tensor | None = None,
        dropout: float = 0.0,
        key: Tensor | int | None = None,
    ) -> tuple[Tensor, Any]:
        """The outputs and the last state of the module in `torch.nn` whose `named_parameters()` are `params`."""
        given = [None] * parts if hx is None else hx if isinstance(hx, Sequence) else [hx]
        tsr.require(len(given) == parts, "hx must be {}", "the pair (h_0, c_0)" if parts == 2 else "one array")
        x, *arrays = floats(input, *params.values(), *given)
        tsr.require(x.ndim in (2, 3), "expected an input of rank 3, or 2 without a batch; found {}", x.value.type)
        stack = _directions(dict(zip(params, arrays)), Weights._fields if parts == 2 else Weights._fields[:-1])
        batched, (rows, width) = x.ndim == 3, stack[0][0].weight_hh.shape
        x = x[:, None] if not batched else x.swapaxes(0, 1) if batch_first else x
        shapes = [(sum(map(len, stack)), *x.shape[1 : 1 + batched], n) for n in (width, rows // 4)]
        first = [_initial(part, shape, x.dtype) for part, shape in zip(arrays[-parts:], shapes)]
        states, lasts = zip(*(part if batched else part[:, None] for part in first)), []
        for depth, layer in enumerate(stack):
            if depth and dropout:
                x = random.dropout(x, dropout, key=None if key is None else random.split_key(key, len(stack))[depth])
            swept = [sweep(cell, x, w, next(states), lengths, reverse) for w, reverse in zip(layer, (False, True))]
            x, lasts = np.concatenate([y for _, y in swept], -1), lasts + [last for last, _ in swept]
        y, *last = (part if batched else part[:, 0] for part in (x, *map(np.stack, zip(*lasts))))
        return y.swapaxes(0, 1) if batched and batch_first else y, tuple(last) if parts == 2 else last[0]

    layers.__name__ = layers.__qualname__ = name
    return random.keyed(layers)


lstm = _layers("lstm", partial(lstm_cell, activations=(sigmoid, tanh, tanh), order="ifgo"), 2)
gru = _layers("gru", partial(gru_cell, activations=(sigmoid, tanh), order="rz"), 1)
rnn_tanh = _layers("rnn_tanh", partial(rnn_cell, activations=[tanh]), 1)
rnn_relu = _layers("rnn_relu", partial(rnn_cell, activations=[relu]), 1)
