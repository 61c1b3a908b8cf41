"""Recurrent layers, as the cells of `pb.nn` with ONNX's layout, order of gates and activations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ....nn.recurrent import Activation, Cell, Weights, gru_cell, lstm_cell, rnn_cell, sweep
from ....numpy.creation import zeros
from ....numpy.typing import Tensor
from ..registry import OPERATORS, choice, operator


@dataclass
class Recurrence:
    hidden_size: int = 0
    direction: str = "forward"
    layout: int = 0
    clip: float | None = None
    activations: Sequence[str] = ()
    activation_alpha: Sequence[float] = ()
    activation_beta: Sequence[float] = ()

    def functions(self, defaults: list[str], directions: int) -> list[list[Activation]]:
        """Those of each direction. Each activation that has an alpha or a beta takes the next from the list."""
        queues = {"alpha": list(self.activation_alpha), "beta": list(self.activation_beta)}

        def function(name: str, clip: float | None) -> Activation:
            f = choice("activation", name, OPERATORS)
            taken = {key: queue.pop(0) for key, queue in queues.items() if queue and key in f.signature.parameters}
            return lambda x: f([x if clip is None else np.clip(x, -clip, clip)], taken)

        names, clips = iter(self.activations or defaults * directions), (self.clip, self.clip, None)  # an LSTM's third
        return [[function(name, clip) for clip, name in zip(clips[: len(defaults)], names)] for _ in range(directions)]

    def run(
        self, cells: Callable[[int], Cell], defaults: list[str], x: Tensor, w: Tensor, r: Tensor, *rest: Tensor | None
    ) -> tuple[Tensor, ...]:
        """The hidden states at all times, and then each part of the last state. `cells` gives each direction's."""
        b, lengths, *initial = rest
        backwards = choice("direction", self.direction, {"forward": [0], "reverse": [1], "bidirectional": [0, 1]})
        if self.layout:
            x, initial = x.swapaxes(0, 1), [part if part is None else part.swapaxes(0, 1) for part in initial]
        results = []
        for d, activations in enumerate(self.functions(defaults, len(backwards))):
            cell = partial(cells(d), activations=activations)
            weights = Weights(w[d], r[d], *([] if b is None else np.split(b[d], 2)))
            first = [zeros((x.shape[1], r.shape[2]), x.dtype) if part is None else part[d] for part in initial]
            last, hidden = sweep(cell, x, weights, first, lengths, bool(backwards[d]))
            results.append([hidden, *(y if lengths is None else np.where(lengths[:, None] > 0, y, 0) for y in last)])
        hidden, *last = zip(*results)
        y = np.stack(hidden, 1)
        return np.moveaxis(y, 2, 0) if self.layout else y, *(np.stack(part, self.layout) for part in last)


def _padded(optional: Sequence[Tensor | None], count: int) -> list[Tensor | None]:
    """The optional inputs are the biases, the lengths, the parts of the first state, and an LSTM's peepholes."""
    return [*optional, *[None] * (count - len(optional))]


@operator("RNN", groups={"layer": Recurrence})
def rnn(x: Tensor, w: Tensor, r: Tensor, *optional: Tensor | None, layer: Recurrence) -> tuple[Tensor, ...]:
    return layer.run(lambda _: rnn_cell, ["Tanh"], x, w, r, *_padded(optional, 3))


@operator("GRU", groups={"layer": Recurrence})
def gru(
    x: Tensor, w: Tensor, r: Tensor, *optional: Tensor | None, linear_before_reset: int = 0, layer: Recurrence
) -> tuple[Tensor, ...]:
    cell = partial(gru_cell, order="zr", resets_first=not linear_before_reset)
    return layer.run(lambda _: cell, ["Sigmoid", "Tanh"], x, w, r, *_padded(optional, 3))


@operator("LSTM", groups={"layer": Recurrence})
def lstm(
    x: Tensor, w: Tensor, r: Tensor, *optional: Tensor | None, input_forget: int = 0, layer: Recurrence
) -> tuple[Tensor, ...]:
    *rest, p = _padded(optional, 5)

    def cell(d: int) -> Cell:
        peepholes = None if p is None else dict(zip("iof", np.split(p[d], 3)))
        return partial(lstm_cell, order="iofg", peepholes=peepholes, forgets_what_it_admits=bool(input_forget))

    return layer.run(cell, ["Sigmoid", "Tanh", "Tanh"], x, w, r, *rest)
