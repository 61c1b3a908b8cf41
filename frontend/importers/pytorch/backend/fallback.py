"""The calls that a compiled graph hands back to PyTorch."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch  # pyright: ignore[reportMissingImports]

from .recording import storage_of

Runner = Callable[..., Any]


class FallbackWarning(UserWarning):
    """A part of a graph runs in PyTorch."""


def guarded(compiled: Runner, original: Runner, storages: Mapping[int, int], written: Sequence[int]) -> Runner:
    """Runs the original for the calls that differ from the examples in a way that TorchDynamo does not check."""
    expected = _sharing(storages, written)

    def run(*args: Any) -> Any:
        if torch.autograd.forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active():
            reason = "under forward mode or torch.func"
        elif written and _sharing({i: storage_of(args[i]) for i in storages}, written) != expected:
            reason = "that writes an argument which shares memory with another"
        else:
            return compiled(*args)
        warnings.warn(f"pullback leaves a call {reason} to PyTorch", FallbackWarning, stacklevel=2)
        return original(*args)

    return run


def _sharing(storages: Mapping[int, int], written: Sequence[int]) -> list[int]:
    """For each tensor, the last written one that has its storage."""
    writers = {storages[i]: i for i in written}
    return [writers.get(storage, -1) for storage in storages.values()]
