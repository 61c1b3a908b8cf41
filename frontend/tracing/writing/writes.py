"""What a function assigns into its caller's arrays, and the results that share their memory.

The IR has only values. So the new contents of such an array are a further result, which the caller stores.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
from numpy.lib.array_utils import byte_bounds

from ....dialects.core.errors import BadValue
from ....dialects.core.types import ELEMENT_TYPES, Array
from ....dialects.core.value import Val
from ..arrays.births import owner
from ..arrays.memory import STALE, CLayout, Memory, Unknown, plain_arrays
from ..arrays.operands import mapped
from ..arrays.plain import held
from ..arrays.sharing import TakenForTwo, settle
from ..trace import Capture, Scope, current, here
from ..tracer import Tracer, as_tracer
from ..values.forms import Form
from .handed_out import shared, to_donate
from .kept import Kept

Finder = Callable[[Sequence[Any], Sequence[Array]], Any]
"""Gives something at run time, from the inputs and the results."""
FEW_ARRAYS = 8
"""Up to so many, comparing each pair is faster than sorting them by address."""
_ARRAY = frozenset([np.ndarray])


def refuse_uncertain() -> NoReturn:
    message = "an assignment may or may not reach an array of the caller's, since another may share its memory"
    raise BadValue(f"{message}; assign into a .copy(), or into the array itself").at(here())


# Compiled functions


@dataclass(frozen=True)
class Writes:
    """What a call does apart from running the code. The numbers are positions among its inputs and its results."""

    count: int
    """How many of the results are the function's own."""
    targets: dict[int, int]
    """For each input that is assigned into, the result with its new contents."""
    dense: tuple[int, ...]
    """The inputs whose reshapes were taken for views."""
    distinct: tuple[int, ...]
    """The inputs that `is` has told apart."""
    found: dict[int, Finder]
    """The results that are not the arrays that the code gives."""
    donated: tuple[int, ...]
    """The inputs that the caller has given up, and that are not assigned into."""

    def call(self, run: Callable[[list[Any]], Sequence[Array]], inputs: list[Any]) -> list[Array]:
        if obstacle := self._obstacle(inputs):
            raise BadValue(f"the function {obstacle}").at(here())
        return self._finish(inputs, list(run(to_donate(inputs, self.donated))))

    def try_call(self, run: Callable[[list[Any]], list[Array] | None], inputs: list[Any]) -> list[Array] | None:
        """The fast path. Gives None, having done nothing, unless the inputs are exactly what the code expects."""
        is_checked = self.targets or self.dense or self.distinct
        if is_checked and (not _ARRAY.issuperset(map(type, inputs)) or self._obstacle(inputs)):
            return None
        results = run(to_donate(inputs, self.donated) if self.donated else inputs)
        return None if results is None else self._finish(inputs, results)

    def _obstacle(self, inputs: Sequence[Any]) -> str:
        for i in self.targets:
            if not inputs[i].flags.writeable:
                return "assigns into an array that is read-only; pass a .copy()"
        for i in self.dense:
            if not inputs[i].flags.c_contiguous:
                return "depends on whether a reshape is a view, so the array must be contiguous; pass a .copy()"
        if self.targets and _overlaps(inputs, self.targets):
            return "assigns into an array that shares memory with another argument or a captured array; pass a .copy()"
        if self.distinct and len({id(inputs[i]) for i in self.distinct}) < len(self.distinct):
            return "asks whether an argument `is` a captured array, as it is here; pass a flag that says so"
        return ""

    def _finish(self, inputs: Sequence[Any], results: list[Array]) -> list[Array]:
        for i, slot in self.targets.items():
            if results[slot] is not inputs[i]:
                self._store(inputs, results)
                break
        for i, find in self.found.items():
            results[i] = shared(find(inputs, results))
        return results[: self.count]

    def _store(self, inputs: Sequence[Any], results: list[Array]) -> None:
        """The code may leave a result in the memory of any input that it assigns into, though mostly in its own."""
        places = {id(inputs[i]): slot for i, slot in self.targets.items()}
        for slot, result in enumerate(results):
            if places.get(id(result), slot) != slot:
                results[slot] = result.copy()
        for i, slot in self.targets.items():
            if results[slot] is not inputs[i]:
                inputs[i][...] = results[slot]


def _overlaps(inputs: Sequence[Any], written: Iterable[int]) -> bool:
    if len({id(x) for x in inputs if getattr(x, "base", None) is None}) == len(inputs):
        return False
    if any(n > 1 and not stride for i in written for n, stride in zip(inputs[i].shape, inputs[i].strides)):
        return True
    if len(inputs) <= FEW_ARRAYS:
        return any(np.shares_memory(inputs[i], x) for i in written for j, x in enumerate(inputs) if i != j)
    open: list[tuple[int, int]] = []
    for (start, end), i in sorted((byte_bounds(x), i) for i, x in enumerate(inputs) if isinstance(x, np.ndarray)):
        open = [(j, its_end) for j, its_end in open if its_end > start]
        if any((i in written or j in written) and np.shares_memory(inputs[i], inputs[j]) for j, _ in open):
            return True
        open.append((i, end))
    return False


def _require_apart(written: Sequence[Memory], captured: Sequence[Memory]) -> None:
    """Captured arrays that overlap were traced as separate ones. Another trace can take them for views of one."""
    choices, by_owner = current().choices, dict[int, list[Array]]()
    for array in (memory.array for memory in captured if written and isinstance(memory.array, np.ndarray)):
        by_owner.setdefault(id(owner(array)), []).append(array)
    for array in (memory.array for memory in written if isinstance(memory.array, np.ndarray)):
        whole = owner(array)
        others = (other for other in by_owner[id(whole)] if other is not array)
        if id(whole) not in choices.shared and any(np.shares_memory(array, other) for other in others):
            choices.shared[id(whole)], choices.has_new_shared = whole, True
    if choices.has_new_shared:
        raise BadValue("the function assigns into a captured array that shares memory with another").at(here())


class EntryArrays:
    """The arguments of the function being traced. It finds what became of them and of the arrays from outside."""

    def __init__(self, arguments: Sequence[Tracer], donated: Iterable[int] = ()) -> None:
        self._arguments = {x.memory: i for i, x in enumerate(arguments)}
        self._before = {x.memory: x.memory.state for x in arguments if x.is_array}
        self._donated = {arguments[i].memory for i in donated}
        for memory in self._before:
            memory.layout = CLayout(True, frozenset([memory]))
        self._values: list[Val] = []
        self._count = 0
        self._targets: dict[Memory, int] = {}
        self._found: dict[int, Finder] = {}
        self._captures: dict[Memory, Capture] = {}
        self._dense: set[Memory] = set()
        self._distinct: set[Memory] = set()
        self._positions: dict[Memory, _Position] = {}

    def results(self, form: Form) -> list[Val]:
        """The values of the function's result, and then those that its caller needs besides."""
        arrays = plain_arrays()
        arrays.require_unchanged()
        settle(current().scope)
        self._values = form.values()
        self._count = len(self._values)
        items = [held(leaf.item) for leaf in form.leaves if leaf.varies]
        own = {x.memory: i for i, x in reversed(list(enumerate(items))) if isinstance(x, Tracer) and x.is_array}
        changed = [memory for memory, before in self._before.items() if memory.state is not before]
        for memory in changed + [memory for memory in arrays.outside if not memory.is_known]:
            if isinstance(memory.state, Unknown):
                refuse_uncertain()
            self._targets[memory] = (
                own[memory]
                if memory in own
                else self._further(memory.state if isinstance(memory.state, Val) else memory.read())
            )
        _require_apart([memory for memory in self._targets if memory.is_outside], arrays.outside)
        self._dense = arrays.assumed_dense
        self._distinct = compared if (compared := current().part(TakenForTwo)) & self._before.keys() else set()
        for memory in arrays.outside if self._targets or self._dense or self._distinct else ():  # which may be those
            self._keep(memory)
        for i, item in enumerate(items):
            if isinstance(item, Tracer) and item.is_array and (find := self._finder(item.memory, own, i)):
                self._found[i] = find
        return self._values

    def _further(self, value: Val) -> int:
        self._values.append(value)
        return len(self._values) - 1

    def _keep(self, memory: Memory) -> None:
        if memory.array is not None and memory.array.dtype in ELEMENT_TYPES:
            self._captures[memory] = plain_arrays().argument(memory)
            self._captures[memory].is_kept = True

    def _finder(self, memory: Memory, own: dict[Memory, int], place: int | None = None) -> Finder | None:
        """How to get an array that is, or is a view of, an input or another result than the one at `place`."""
        if memory.is_outside or (memory in self._before and (memory in self._targets or memory not in self._donated)):
            self._keep(memory)
            position = self._positions.setdefault(memory, _Position())
            return lambda inputs, _: inputs[position.slot]
        if memory.origin and (base := self._finder(memory.origin[1], own)):
            function, _, args, kwargs = memory.origin
            operands = mapped(self._operand, (args, kwargs))

            def view(inputs: Sequence[Any], results: Sequence[Array]) -> Array:
                args, kwargs = mapped(lambda x: results[x.slot][()] if isinstance(x, _Position) else x, operands)
                return function(base(inputs, results), *args, **kwargs)

            return view
        slot = own.get(memory, place)
        return None if slot is None or slot == place else lambda _, results: results[slot]

    def _operand(self, x: Any) -> Any:
        x = x.concrete() if isinstance(x, Tracer) else x
        return _Position(self._further(x.value)) if isinstance(x, Tracer) else x

    def writes(self) -> Writes | None:
        """Once the trace has ended. None if a call is nothing but running the code."""
        positions = self._arguments | {m: capture.argument.index for m, capture in self._captures.items()}
        for memory, position in self._positions.items():
            position.slot = positions[memory]
        targets = {positions[memory]: slot for memory, slot in self._targets.items()}
        dense = tuple(positions[memory] for memory in self._dense if memory in positions)
        donated = tuple(positions[memory] for memory in self._donated if memory not in self._targets)
        distinct = tuple(positions[memory] for memory in self._distinct if memory in positions)
        is_needed = targets or dense or distinct or self._found or donated
        return Writes(self._count, targets, dense, distinct, self._found, donated) if is_needed else None


@dataclass
class _Position:
    """A position among the inputs or the results. That of a captured array is settled when the trace ends."""

    slot: int = 0


# Functions under a transformation


@dataclass
class Lent:
    """The arrays that a transformation lends to a function, which sees parameters in their place."""

    sources: Sequence[Any]
    """One for each parameter."""
    may_assign_captured: bool = True
    kept: Kept | None = None
    _parameters: list[tuple[int, Tracer, Val, int]] = field(default_factory=list)
    _written: list[int | Memory] = field(default_factory=list)
    _stale: list[Memory] = field(default_factory=list)

    @property
    def count(self) -> int:
        """How many further results the function has."""
        return len(self._written) + len(self.kept.tracers if self.kept else ())

    def enter(self, parameters: Sequence[Tracer]) -> None:
        by_root: dict[Memory, set[Memory]] = {}
        for i, (source, parameter) in enumerate(zip(map(held, self.sources), parameters)):
            if isinstance(source, Tracer) and source.is_array:
                root = source.memory.root
                self._parameters.append((i, parameter, parameter.value, root.assignments))
                parameter.memory.layout = source.memory.layout if source.ndim == parameter.ndim else None
                parameter.memory.may_overlap(source.memory.overlapping() | by_root.setdefault(root, set()))
                by_root[root].add(parameter.memory)

    def leave(self, scope: Scope) -> list[Val]:
        """The new contents of all that the function assigned into."""
        settle(scope)
        values: list[Val] = []
        overwritten: set[Memory] = set()
        for i, parameter, before, assignments in self._parameters:
            memory, root = parameter.memory, held(self.sources[i]).memory.root
            is_captured_too = root.assignments != assignments
            if isinstance(memory.state, Unknown) and (memory.assignments or not is_captured_too):
                refuse_uncertain()
            if isinstance(memory.state, Val) and memory.state is not before:
                if is_captured_too:
                    refuse_uncertain()
                overwritten.add(root)
                self._written.append(i)
                values.append(memory.state)
        for memory in scope.journal or ():
            if isinstance(memory.state, Unknown) and memory not in overwritten:
                self._stale.append(memory)
            elif isinstance(memory.state, Val):
                if not self.may_assign_captured:
                    raise BadValue(f"{scope.what} cannot assign into an array that is not mapped; return the values")
                self._written.append(memory)
                values.append(memory.state)
        return values + (self.kept.leave(scope) if self.kept else [])

    def store(self, values: Sequence[Val], arranged: Callable[[int, Val], Val] = lambda _, value: value) -> None:
        """`arranged(i, value)` gives the new contents of a parameter as its source holds them."""
        for target, value in zip(self._written, values):
            if isinstance(target, Memory):
                Tracer.over(target).assign(Tracer(value))
            else:
                as_tracer(self.sources[target]).assign(Tracer(arranged(target, value)))
        for memory in self._stale:
            memory.replace(STALE)
        if self.kept:
            self.kept.revive(values[len(self._written) :])
