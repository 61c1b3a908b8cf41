"""Frozen arrays, and functions that do their work on such arrays only once."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..dialects.core.types import Array
from .function import ProgramFunction

if TYPE_CHECKING:
    from .executable import Executable
    from .native import NativeFunction, Statistics
    from .positions import Positions

SERIALS: dict[int, int] = {}
"""By the id of each frozen array that is alive, a number that no other will ever have."""
_Key = tuple[int | None, ...]
_COUNTER = itertools.count()
_SHARED: weakref.WeakValueDictionary[Hashable, Array] = weakref.WeakValueDictionary()
"""Prepared arrays by recipe and sources, so that the code for other shapes of input needs no copies of its own."""


def frozen(array: Array) -> Array:
    """A read-only view, whose contents are promised not to change. Only an array that is not dense is copied."""
    dense = np.asarray(array, array.dtype if array.dtype.isnative else array.dtype.newbyteorder("="), order="C")
    view = (dense if dense.flags.aligned else dense.copy()).view()
    view.flags.writeable = False
    SERIALS[id(view)] = next(_COUNTER)
    weakref.finalize(view, SERIALS.pop, id(view)).atexit = False
    return view


def is_frozen(x: object) -> bool:
    return id(x) in SERIALS


class _Kept(NamedTuple):
    arrays: list[Array]
    watchers: list[weakref.ref[Array]]
    """They drop this when one of the frozen arrays dies."""


class PreparedFunction(ProgramFunction):
    """An entry whose hoisted work runs when it first meets some frozen arrays, and at each call if they are not."""

    def __init__(self, entry: NativeFunction, positions: Positions) -> None:
        assert entry.executable.preparation is not None
        self._preparation, self._prepare = entry.executable.preparation
        self._entry, self._positions = entry, positions
        self._kept: dict[_Key, _Kept] = {}
        whole = entry.signature
        super().__init__(whole.with_forms(whole.name, whole.inputs[: -len(self._preparation.results)], whole.outputs))

    @property
    def executable(self) -> Executable:
        return self._entry.executable

    @property
    def statistics(self) -> Statistics:
        return self._entry.statistics

    def __call__(self, *arguments: Any) -> Any:
        if not any(isinstance(form, tuple) for form in self.signature.outputs) and (ys := self.try_call(arguments)):
            return ys[0] if len(ys) == 1 else tuple(ys)
        return super().__call__(*arguments)

    def try_call(self, arrays: Sequence[Any]) -> list[Array] | None:
        kept = self._kept.get(self._key(arrays)) if len(arrays) == len(self.signature.inputs) else None
        return kept and self._entry.try_call([*arrays, *kept.arrays])

    def run(self, arguments: Sequence[Any]) -> tuple[Any, ...]:
        return self._entry.run([*arguments, *self.prepared(arguments)])

    def _key(self, arguments: Sequence[Any]) -> _Key:
        return tuple(map(SERIALS.get, map(id, map(arguments.__getitem__, self._preparation.arguments))))

    def prepared(self, arguments: Sequence[Array]) -> list[Array]:
        """The entry's further arguments."""
        if kept := self._kept.get(key := self._key(arguments)):
            return kept.arrays
        sources = [arguments[i] for i in self._preparation.arguments]
        if None in key:
            return self._computed(sources)
        names = [(x.recipe, *(SERIALS[id(arguments[i])] for i in x.sources)) for x in self._preparation.results]
        arrays = [array for name in names if (array := _SHARED.get(name)) is not None]
        if len(arrays) < len(names):
            arrays = list(map(_SHARED.setdefault, names, self._computed(sources)))
        forget = _forgetting(weakref.ref(self), key)
        self._kept[key] = _Kept(arrays, [weakref.ref(x, forget) for x in sources])
        return arrays

    def _computed(self, sources: Sequence[Array]) -> list[Array]:
        """The function is dropped at once, which gives its heap back."""
        from .native import NativeFunction  # only now, since it loads LLVM

        return list(NativeFunction(self._prepare, self._positions).run(sources))


def _forgetting(function: weakref.ref[PreparedFunction], key: _Key) -> Callable[[object], object]:
    return lambda _: (alive := function()) and alive._kept.pop(key, None)
