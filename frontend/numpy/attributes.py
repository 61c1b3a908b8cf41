"""What an array tells of itself besides its shape and elements."""

from __future__ import annotations

import numpy as np

from ...dialects.core.errors import BadValue, Unsupported
from ..tracing.arrays.memory import Memory, plain_arrays
from ..tracing.trace import here
from ..tracing.tracer import Tracer, as_tracer, implements
from .typing import ArrayLike

_LETTERS = {"C": "C_CONTIGUOUS", "F": "F_CONTIGUOUS", "W": "WRITEABLE", "A": "ALIGNED", "O": "OWNDATA"}


class Flags:
    """`x.flags`. Compiled code lays out its arrays as it likes, so these tell of NumPy's, where tracing knows that."""

    aligned = True

    def __init__(self, array: Tracer) -> None:
        self._array = array

    def __getitem__(self, name: str) -> bool:
        return getattr(self, _LETTERS.get(name, name).lower())

    def __getattr__(self, name: str) -> bool:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Unsupported(f"the flag {name} of this traced array is not known").at(here())

    def _is_dense_in(self, order: str) -> bool:
        memory, own_order = self._array.memory, "C"
        if (
            memory.origin
            and memory.origin[0] is np.transpose
            and all(axes is None for axes in (*memory.origin[2], *memory.origin[3].values()))
        ):
            memory, own_order = memory.origin[1], "F"
        lengths = [n for n in self._array.shape if not isinstance(n, int) or n != 1]
        is_sure = order == own_order or len(lengths) < 2 or all(isinstance(n, int) for n in lengths)
        if lengths and not (is_sure and memory.layout and memory.layout.is_dense):
            raise Unsupported("tracing cannot tell how this array lies in memory; take a .copy()").at(here())
        plain_arrays().assumed_dense |= memory.layout.assumed if memory.layout else set()
        return order == own_order or len(lengths) < 2 or 0 in lengths

    @property
    def c_contiguous(self) -> bool:
        return self._is_dense_in("C")

    contiguous = c_contiguous

    @property
    def f_contiguous(self) -> bool:
        return self._is_dense_in("F")

    @property
    def fnc(self) -> bool:
        return not self.c_contiguous and self.f_contiguous

    @property
    def writeable(self) -> bool:
        memory: Memory = self._array.memory
        while memory.lens and memory.lens.write:
            memory = memory.lens.base
        return self._array.is_array and not (memory.lens or memory.readonly)


implements(np.ndarray.flags)(Flags)


@implements(np.ndarray.device)
def device(x: Tracer, /) -> str:
    return "cpu"


@implements(np.ndarray.to_device)
def to_device(x: Tracer, device: str, /, *, stream: None = None) -> Tracer:
    if device != "cpu":
        raise BadValue(f"the only device is 'cpu', not {device!r}")
    return x


@implements(np.iterable)
def iterable(y: object) -> bool:
    return y.ndim > 0 if isinstance(y, Tracer) else True


@implements(np.may_share_memory)
def may_share_memory(a: ArrayLike, b: ArrayLike, /) -> bool:
    """Arguments count as apart, since a call that assigns into one checks that they are."""
    return not as_tracer(a).memory.overlapping().isdisjoint(as_tracer(b).memory.overlapping())
