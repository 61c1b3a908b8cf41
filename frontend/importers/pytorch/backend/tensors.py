"""PyTorch's tensors as the dense, row-major arrays of compiled code, and back, without copies."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch  # pyright: ignore[reportMissingImports]
from torch.fx.experimental.symbolic_shapes import optimization_hint  # pyright: ignore[reportMissingImports]
from torch.utils.dlpack import to_dlpack  # pyright: ignore

from .....dialects.core.elements import bfloat16
from .....dialects.core.types import Array
from ..nodes import is_dynamic


@dataclass(slots=True)
class _Exported:
    """`Tensor.__dlpack__` is slow, and after `Tensor.numpy` the user's tensor could never be resized again."""

    tensor: torch.Tensor

    def __dlpack__(self, **_: object) -> object:
        return to_dlpack(self.tensor)


def as_array(x: torch.Tensor) -> Array:
    """A copy only if the tensor is not dense in this order of axes."""
    if x.dtype is torch.bfloat16:
        return as_array(x.detach().view(torch.int16)).view(bfloat16())
    return np.from_dlpack(_Exported(x.resolve_neg().contiguous()))  # pyright: ignore[reportArgumentType]


def as_tensor(array: Array) -> torch.Tensor:
    if array.dtype.kind == "V":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16).detach()
    return torch.from_numpy(array)


class Layout(NamedTuple):
    """How a tensor lies in memory. Compiled code sees the view of it that is dense."""

    order: tuple[int, ...]
    """Its axes, from the outermost in memory to the innermost."""
    repeated: tuple[int, ...] = ()
    """The axes along which it is expanded."""

    @staticmethod
    def of(example: torch.Tensor, may_repeat: bool = False) -> Layout:
        sizes, strides = ([_typical(n) for n in numbers] for numbers in (example.shape, example.stride()))
        moving = [axis for axis, (n, stride) in enumerate(zip(sizes, strides)) if n > 1 and stride]
        places = dict(zip(moving, sorted(moving, key=lambda axis: -strides[axis])))
        repeated = [axis for axis, n in enumerate(sizes) if n > 1 and axis not in moving and may_repeat]
        return Layout(tuple(places.get(axis, axis) for axis in range(example.ndim)), tuple(repeated))

    @property
    def is_plain(self) -> bool:
        return self.order == tuple(sorted(self.order))

    @property
    def inverse(self) -> tuple[int, ...]:
        return tuple(sorted(range(len(self.order)), key=self.order.__getitem__))


def _typical(n: int | torch.SymInt) -> int:
    """Its value in the call that is being compiled. A wrong guess costs only a copy."""
    return optimization_hint(n) if is_dynamic(n) else int(n)
