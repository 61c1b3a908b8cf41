"""Recurrent layers: one scan over time for each direction."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....nn.arguments import Tensor
from ....numpy.creation import arange, zeros
from ....transforms.control import scan
from ..registry import OPERATORS, choice, operator

Cell = Callable[..., Sequence[Tensor]]
"""`cell(direction, activations, projected input, recurrent weight, recurrent bias, *state)` gives the next state."""


@dataclass
class Recurrence:
    hidden_size: int = 0
    direction: str = "forward"
    layout: int = 0
    clip: float | None = None
    activations: Sequence[str] = ()
    activation_alpha: Sequence[float] = ()
    activation_beta: Sequence[float] = ()

    def functions(self, names: Sequence[str]) -> list[Callable[[Tensor], Tensor]]:
        """Each activation that has an alpha or a beta takes the next from the list."""
        queues = {"alpha": list(self.activation_alpha), "beta": list(self.activation_beta)}

        def function(name: str) -> Callable[[Tensor], Tensor]:
            f = choice("activation", name, OPERATORS)
            taken = {key: queue.pop(0) for key, queue in queues.items() if queue and key in f.signature.parameters}
            return lambda x: f([x], taken)

        return list(map(function, names))

    def clipped(self, x: Tensor) -> Tensor:
        return x if self.clip is None else np.clip(x, -self.clip, self.clip)

    def run(
        self, cell: Cell, defaults: list[str], x: Tensor, weights: Sequence[Tensor], lengths: Tensor, *initial: Tensor
    ) -> tuple[Tensor, ...]:
        """The hidden states at all times, and then each part of the last state."""
        w, r, b = weights
        backwards = choice("direction", self.direction, {"forward": [0], "reverse": [1], "bidirectional": [0, 1]})
        if self.layout:
            x, *initial = (part if part is None else np.swapaxes(part, 0, 1) for part in (x, *initial))  # pyright: ignore
        functions, count = self.functions(self.activations or defaults * len(backwards)), len(defaults)

        def sweep(d: int) -> tuple[Tensor, ...]:
            input_bias, bias = (zeros(r.shape[1], x.dtype),) * 2 if b is None else np.split(b[d], 2)

            def step(state: Any, item: tuple[Tensor, Tensor]) -> tuple[Any, Tensor]:
                time, projected = item
                new = tuple(cell(d, functions[d * count : (d + 1) * count], projected, r[d], bias, *state))
                if lengths is None:
                    return new, new[0]
                live = (time < lengths)[:, None]
                return tuple(np.where(live, *pair) for pair in zip(new, state)), np.where(live, new[0], 0)

            first = tuple(zeros((x.shape[1], r.shape[2]), x.dtype) if part is None else part[d] for part in initial)
            last, hidden = scan(step, first, (arange(x.shape[0]), x @ w[d].T + input_bias), reverse=bool(backwards[d]))
            return hidden, *(last if lengths is None else (np.where(lengths[:, None] > 0, part, 0) for part in last))

        hidden, *last = zip(*map(sweep, range(len(backwards))))
        y = np.stack(hidden, 1)
        return np.moveaxis(y, 2, 0) if self.layout else y, *(np.stack(part, self.layout) for part in last)


@operator("RNN", groups={"layer": Recurrence})
def rnn(
    x: Tensor, w: Tensor, r: Tensor, b: Tensor = None, lengths: Tensor = None, h: Tensor = None, *, layer: Recurrence
) -> tuple[Tensor, ...]:
    def cell(_: int, activations: Any, projected: Tensor, r: Tensor, bias: Tensor, h: Tensor) -> list[Tensor]:
        return [activations[0](layer.clipped(projected + h @ r.T + bias))]

    return layer.run(cell, ["Tanh"], x, (w, r, b), lengths, h)


@operator("GRU", groups={"layer": Recurrence})
def gru(
    x: Tensor,
    w: Tensor,
    r: Tensor,
    b: Tensor = None,
    lengths: Tensor = None,
    h: Tensor = None,
    *,
    linear_before_reset: int = 0,
    layer: Recurrence,
) -> tuple[Tensor, ...]:
    def cell(_: int, activations: Any, projected: Tensor, r: Tensor, bias: Tensor, h: Tensor) -> list[Tensor]:
        (f, g), n = activations, 2 * r.shape[1]
        update, reset = np.split(f(layer.clipped(projected[:, :n] + h @ r[:n].T + bias[:n])), 2, 1)
        memory = reset * (h @ r[n:].T + bias[n:]) if linear_before_reset else (reset * h) @ r[n:].T + bias[n:]
        return [(1 - update) * g(layer.clipped(projected[:, n:] + memory)) + update * h]

    return layer.run(cell, ["Sigmoid", "Tanh"], x, (w, r, b), lengths, h)


@operator("LSTM", groups={"layer": Recurrence})
def lstm(
    x: Tensor,
    w: Tensor,
    r: Tensor,
    b: Tensor = None,
    lengths: Tensor = None,
    h: Tensor = None,
    c: Tensor = None,
    peepholes: Tensor = None,
    *,
    input_forget: int = 0,
    layer: Recurrence,
) -> tuple[Tensor, ...]:
    def cell(
        d: int, activations: Any, projected: Tensor, r: Tensor, bias: Tensor, h: Tensor, c: Tensor
    ) -> list[Tensor]:
        f, g, squash = activations
        *gates, candidate = np.split(projected + h @ r.T + bias, 4, 1)

        def gate(i: int, c: Tensor) -> Tensor:
            """The input, output or forget gate."""
            return f(layer.clipped(gates[i] if peepholes is None else gates[i] + np.split(peepholes[d], 3)[i] * c))

        admit = gate(0, c)
        c = (1 - admit if input_forget else gate(2, c)) * c + admit * g(layer.clipped(candidate))
        return [gate(1, c) * squash(c), c]

    return layer.run(cell, ["Sigmoid", "Tanh", "Tanh"], x, (w, r, b), lengths, h, c)
