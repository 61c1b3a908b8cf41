"""Recurrent layers as scans. PyTorch's decompositions would unroll them over the sequence."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ... import nn
from ...transforms.control import scan

Cell = Callable[[Any, Any, list[Any]], list[Any]]
"""From the input's and the hidden state's shares of the gates, and the state, to the next state."""


def lstm(from_input: Any, from_hidden: Any, state: list[Any]) -> list[Any]:
    admit, forget, candidate, emit = np.split(from_input + from_hidden, 4, -1)
    memory = nn.sigmoid(forget) * state[1] + nn.sigmoid(admit) * np.tanh(candidate)
    return [nn.sigmoid(emit) * np.tanh(memory), memory]


def gru(from_input: Any, from_hidden: Any, state: list[Any]) -> list[Any]:
    reset, keep, _ = np.split(nn.sigmoid(from_input + from_hidden), 3, -1)
    candidate = np.tanh(np.split(from_input, 3, -1)[2] + reset * np.split(from_hidden, 3, -1)[2])
    return [candidate + keep * (state[0] - candidate)]


def elman(activation: Callable[[Any], Any]) -> Cell:
    return lambda from_input, from_hidden, state: [activation(from_input + from_hidden)]


def _sweep(cell: Cell, x: Any, state: list[Any], weights: Sequence[Any], has_biases: bool, reverse: bool) -> Any:
    """One layer in one direction. Gives the last state and every output."""
    input_weight, hidden_weight, *rest = weights
    input_bias, hidden_bias, *projection = rest if has_biases else (None, None, *rest)

    def step(state: list[Any], from_input: Any) -> tuple[list[Any], Any]:
        hidden, *memory = cell(from_input, nn.linear(state[0], hidden_weight, hidden_bias), state)
        hidden = nn.linear(hidden, *projection) if projection else hidden
        return [hidden, *memory], hidden

    return scan(step, state, nn.linear(x, input_weight, input_bias), reverse=reverse)


def layers(cell: Cell) -> Callable[..., Any]:
    """The ATen operator that stacks layers of this cell."""

    def run(
        x: Any,
        initial: Any,
        weights: Sequence[Any],
        has_biases: bool,
        depth: int,
        dropout: float,
        train: bool,
        bidirectional: bool,
        batch_first: bool,
    ) -> tuple[Any, ...]:
        initial = initial if isinstance(initial, list) else [initial]
        directions = 1 + bidirectional
        each, finals = len(weights) // (depth * directions), []
        x = x.swapaxes(0, 1) if batch_first else x
        for layer in range(depth):
            outputs = []
            for direction in range(directions):
                i = layer * directions + direction
                own = weights[i * each : (i + 1) * each]
                final, output = _sweep(cell, x, [part[i] for part in initial], own, has_biases, direction == 1)
                finals.append(final)
                outputs.append(output)
            x = np.concatenate(outputs, -1)
        return x.swapaxes(0, 1) if batch_first else x, *map(np.stack, zip(*finals))

    return run
