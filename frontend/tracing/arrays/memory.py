"""What an array holds while it is traced, and which arrays share it.

A plain array that tracing meets gets a `Memory` too. Its contents are *known*, and NumPy computes with them, until
something traced is assigned into it.
"""

from __future__ import annotations

import functools
import weakref
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
from xdsl.ir import SSAValue

from ....dialects import tensor as tsr
from ....dialects.core.errors import BadValue, Unsupported
from ....dialects.core.types import Array, element_type
from ....dialects.core.value import Val
from ..trace import Capture, Scope, builder, current, here
from .births import address, is_over_a_pointer, owner
from .strides import selection


@dataclass(frozen=True)
class Unknown:
    """In place of a value that tracing cannot know, the reason."""

    reason: str


@dataclass(frozen=True, eq=False)
class Known:
    """The contents are those of the plain array."""

    sources: frozenset[Memory] = frozenset()
    """The arrays from outside that they were computed from, which may hold something else at the next call."""
    followed: SSAValue | None = None
    """The same computation in the prelude."""


Content = Val | Unknown
MemoryState = Content | Known
STALE = Unknown(
    "this array may share memory with another that was assigned to since, so its value is uncertain; "
    "take a .copy() before assigning"
)


@dataclass(frozen=True)
class CLayout:
    """NumPy would keep the array's axes in C's order. That decides whether a reshape is a view or a copy."""

    is_dense: bool
    assumed: frozenset[Memory] = frozenset()
    """The caller's arrays that must be dense for this to hold."""


@dataclass(eq=False)
class Lens:
    """How a view is read from its base, and written back."""

    base: Memory
    read: Callable[[Val], Val]
    write: Callable[[Val, Val], Val] | None
    seen: MemoryState | None = None
    """The state of the root when the view's own value was read."""
    assumed: frozenset[Memory] = frozenset()
    """The caller's arrays that must be dense for this to be a view at all."""


@dataclass(frozen=True, eq=False)
class OneOf:
    """Of a variable that control flow has carried, and that may be another whole array.

    Assignments go to the variable alone, which keeps them cheap. The other array looks there when it is read.
    """

    which: Val
    """The number of the candidate that it is, or 0."""
    among: Mapping[Memory, int]
    initial: Val
    was_ahead: bool


ViewCall = tuple[Callable[..., Any], "Memory", Sequence[Any], Mapping[str, Any]]
"""The call that made a view: the function, the array, and the other arguments."""


class Memory:
    """What an array holds now. Assignment replaces the value, and keeps to NumPy's rules of aliasing or refuses."""

    __slots__ = (
        "__weakref__",
        "_home",
        "array",
        "assignments",
        "is_outside",
        "layout",
        "lens",
        "one_of",
        "origin",
        "readonly",
        "state",
        "twins",
        "variables",
    )

    def __init__(
        self, state: MemoryState, home: Scope, readonly: str = "", array: Array | np.generic | None = None
    ) -> None:
        self.state, self._home, self.readonly = state, home, readonly
        self.array = array
        """The plain array or scalar that it began as."""
        self.assignments = 0
        self.one_of: OneOf | None = None
        self.variables: tuple[Memory, ...] = ()
        """The variables that have this array among their candidates."""
        self.is_outside = False
        """Whether it is a plain array that outlives the call."""
        self.layout: CLayout | None = None
        self.lens: Lens | None = None
        self.origin: ViewCall | None = None
        self.twins: tuple[Memory, ...] = ()
        """The arrays that may or may not overlap this one."""

    @property
    def root(self) -> Memory:
        memory = self
        while memory.lens:
            memory = memory.lens.base
        return memory

    @property
    def home(self) -> Scope:
        """The scope that it lasts for. What NumPy computed is the same on every path, so it outlasts its own."""
        while not self._home.open and self._home.parent and self.is_known:
            self._home = self._home.parent
        return self.root.home if self.lens and self.array is not None else self._home

    def overlapping(self) -> set[Memory]:
        """Every live array that this one may overlap, itself included."""
        family = {self.root, *self.root.candidates()}
        pending: list[Memory] = [self.root]
        while pending:
            pending += (fresh := set(pending.pop().live_variables()) - family)
            family |= fresh
        return family | {twin for twin in self.root.twins if twin.home.open}

    def may_overlap(self, others: set[Memory]) -> None:
        for other in others - {self, *self.twins}:
            self.twins, other.twins = (*self.twins, other), (*other.twins, self)

    # Variables that may be this array

    def may_be(self, one_of: OneOf) -> None:
        self.one_of = one_of
        for candidate in one_of.among:
            candidate.variables = (*candidate.live_variables(), self)

    def live_variables(self) -> list[Memory]:
        return [variable for variable in self.variables if variable.home.open]

    def candidates(self) -> set[Memory]:
        """All the arrays that this variable may be."""
        found, pending = set[Memory](), list[Memory]([self])
        while pending:
            if one_of := pending.pop().one_of:
                pending += one_of.among.keys() - found
                found.update(one_of.among)
        return found

    @property
    def is_ahead(self) -> bool:
        """Whether this variable may hold newer contents than its candidates."""
        if self.one_of is None:
            return False
        is_changed = self.state is not self.one_of.initial and (self.assignments or isinstance(self.state, Val))
        return self.one_of.was_ahead or bool(is_changed) or self.is_behind

    @property
    def is_behind(self) -> bool:
        return bool(self.variables) and any(variable.is_ahead for variable in self.live_variables())

    def _latest(self, own: Val, found: dict[Memory, Val]) -> Val:
        """One that is stale and was never assigned into still tells what it began with, unless another knows better."""
        for variable in sorted(self.live_variables(), key=lambda variable: isinstance(variable.state, Val)):
            if (one_of := variable.one_of) and variable.is_ahead:
                if variable not in found:
                    is_unassigned = isinstance(variable.state, Unknown) and not variable.assignments
                    found[variable] = variable._latest(one_of.initial if is_unassigned else variable._own(), found)
                own = _if_equal(one_of.which, one_of.among[self], found[variable], own)
        return own

    # Known contents

    @property
    def is_known(self) -> bool:
        return self.array is not None and isinstance((root := self.root).state, Known) and not root.is_behind

    @property
    def sources(self) -> frozenset[Memory]:
        """The arrays from outside that the known contents depend on, and whose contents no guard holds yet."""
        root = self.root
        found = (self,) if root.is_outside else root.state.sources if isinstance(root.state, Known) else ()
        if not found:
            return frozenset()
        consumed = plain_arrays().consumed
        return frozenset(source for source in found if source not in consumed and source.root not in consumed)

    @property
    def may_change_now(self) -> bool:
        """Whether NumPy itself may assign into the plain array, since that happens exactly once in each call."""
        root = self.root
        return self.is_known and not root.is_outside and root.home is current().scope and not root.live_variables()

    def consume(self) -> Array | np.generic:
        """The plain array, for a use that the compiled code will not follow."""
        assert self.array is not None
        if not self.is_known:
            raise BadValue("code that is not traced cannot read an array that holds traced values").at(here())
        for source in self.sources:
            plain_arrays().consume(source)
        return self.array

    def alias(self) -> Memory:
        """The same memory, as if its contents were not known."""
        value, alias = self.read(), Memory(STALE, current().scope)
        alias.state, alias.layout, alias.origin = value, self.layout, (np.asanyarray, self, (), {})
        alias.lens = Lens(self, lambda base: base, lambda _, new: new, self.root.state)
        return alias

    def start_anew(self, value: Val) -> None:
        """After the end of its scope, goes on in the present one as an array of its own."""
        self.state, self._home, self.lens, self.origin, self.twins = value, current().scope, None, None, ()

    def _known_value(self, known: Known) -> Val:
        assert self.array is not None
        root, arrays = self.root, plain_arrays()
        element_type(self.array.dtype)
        if root.is_outside or known.followed:
            if not self.lens:
                return current().builder.wrap(known.followed or arrays.argument(self).argument)
            if root.array is not None and root.array.dtype == self.array.dtype:
                return self.lens.read(root.read())
        for source in self.sources:
            arrays.consume(source)
        return constant(np.asarray(self.array))

    # Reading and writing

    @property
    def content(self) -> Content:
        """What a whole array holds, as a value that any scope inside its home can use."""
        if not isinstance(self.state, Known):
            return self.state
        with current().prelude():
            value = self._known_value(self.state)
        return current().builder.wrap(value.ssa)

    def read(self) -> Val:
        if type(self.state) is Val and self._home.open and not (self.lens or self.variables):
            return self.state
        root = self.root
        if not self.home.open:
            message = f"a traced value escaped from {self.home.what}; return it instead of storing it outside"
            raise BadValue(message).at(here())
        if self.lens and self.array is not None and isinstance(root.state, Known) and not root.is_behind:
            return self._known_value(root.state)
        if self.lens and (root.state is not self.lens.seen or root.is_behind):
            plain_arrays().assumed_dense |= self.lens.assumed
            return self.lens.read(self.lens.base.read())
        return self._latest(self._own(), {}) if self.variables else self._own()

    def _own(self) -> Val:
        if isinstance(self.state, Unknown):
            raise BadValue(self.state.reason).at(here())
        return self._known_value(self.state) if isinstance(self.state, Known) else self.state

    def write(self, value: Val | Known) -> None:
        if self.lens:
            if self.lens.write is None:
                raise BadValue("cannot assign through this view; take a .copy() first").at(here())
            assert isinstance(value, Val)
            plain_arrays().assumed_dense |= self.lens.assumed
            return self.lens.base.write(self.lens.write(self.lens.base.read(), value))
        for candidate in self.candidates():
            candidate._journals()
        for twin in self.twins:
            if twin.home.open:
                twin.replace(STALE)
                current().choices.has_met_twins = True
        self._assign(value)

    def _assign(self, value: Val | Known) -> None:
        for variable in self.live_variables():
            if (one_of := variable.one_of) and (variable.is_ahead or isinstance(variable.state, Val)):
                assert isinstance(value, Val)
                variable._assign(_if_equal(one_of.which, one_of.among[self], value, variable.read()))
        self.replace(value)
        self.assignments += 1

    def replace(self, state: MemoryState) -> None:
        for journal in self._journals():
            journal.setdefault(self, self.state)
        if self.array is not None and not isinstance(state, Known):
            plain_arrays().traced.add(self)
        self.state = state

    def _journals(self) -> list[dict[Memory, MemoryState]]:
        """Those of the scopes that an assignment leaves on its way home. It raises if one may not be left."""
        if self.readonly:
            raise BadValue(f"cannot assign into {self.readonly}; take a .copy() first").at(here())
        scope, home, journals = current().scope, self.home, []
        while scope is not home:
            if scope is None or scope.journal is None:
                what = scope.what if scope else "another trace"
                raise BadValue(f"cannot assign into an array that {what} captured; pass it in and return it").at(here())
            journals.append(scope.journal)
            scope = scope.parent
        return journals


def _if_equal(which: Val, number: int, chosen: Val, otherwise: Val) -> Val:
    """With the shape of `otherwise`, which `chosen` has only if it is chosen."""
    b = builder()

    def taken() -> list[Val]:
        return [b.coerce(tsr.with_shape(chosen, otherwise.shape), otherwise.type)]

    def make() -> Val:
        return tsr.with_shape(b.if_(tsr.eq(which, number), taken, lambda: [otherwise])[0], otherwise.shape)

    return b.shared((which, number, chosen, otherwise), make)


@dataclass
class PlainArrays:
    """The plain arrays that a trace has met."""

    memories: weakref.WeakValueDictionary[int, Memory] = field(default_factory=weakref.WeakValueDictionary)
    """By id. One that was made here and is still known needs no keeping: it can be found again."""
    traced: set[Memory] = field(default_factory=set)
    outside: list[Memory] = field(default_factory=list)
    arguments: dict[Memory, tuple[Capture, int]] = field(default_factory=dict)
    """The argument for each array from outside that the code reads, and a checksum."""
    constants: dict[tuple[object, ...], Capture] = field(default_factory=dict)
    consumed: set[Memory] = field(default_factory=set)
    partly_consumed: set[Memory] = field(default_factory=set)
    assumed_dense: set[Memory] = field(default_factory=set)
    calls_in_progress: int = 0
    """Of libraries."""

    def argument(self, memory: Memory) -> Capture:
        if memory not in self.arguments:
            assert isinstance(memory.array, np.ndarray)
            self.arguments[memory] = current().capture(memory.array), _checksum(memory.array)
        return self.arguments[memory][0]

    def consume(self, source: Memory) -> None:
        if source.root in self.partly_consumed:  # one guard of the whole costs less than one for each of many rows
            source = source.root
        self.partly_consumed.add(source.root)
        self.consumed.add(source)
        assert isinstance(source.array, np.ndarray)
        current().on_consume(source.array)

    def require_unchanged(self) -> None:
        """The compiled code reads the arrays from outside when it is called, so tracing must have left them alone."""
        for capture, checksum in self.arguments.values():
            if _checksum(capture.array) != checksum:
                message = (
                    f"code that is not traced changed a captured array of shape {capture.array.shape} after its use"
                )
                raise Unsupported(f"{message}; use a .copy() of it")


def plain_arrays() -> PlainArrays:
    return current().part(PlainArrays)


def _checksum(array: Array) -> int:
    return zlib.crc32(cast("bytes", np.ascontiguousarray(array))) if array.flags.writeable and array.size else 0


def memory_of(array: Array, near: Iterable[Memory] = ()) -> Memory:
    """The same array gives the same memory. If it is a view of an array from outside, that must be among `near`."""
    trace, arrays = current(), plain_arrays()
    if (memory := arrays.memories.get(id(array))) is not None:
        return memory
    whole = owner(array)
    if not whole.flags.owndata:
        whole = _lender(whole)
    birthplace = trace.births.place_of(whole)
    if arrays.calls_in_progress and is_over_a_pointer(whole):
        birthplace = trace.scope  # a library's own work space, which it lends to a function that it calls back
    is_shared = birthplace is None and whole is not array and id(whole) in trace.choices.shared and array.size
    if is_shared:
        base = memory_of(whole)
        trace.on_pin(whole)
        trace.on_pin(array)
    elif birthplace is None:
        shared = (m for m in near if m.root.is_outside and np.shares_memory(m.root.array, array))
        base = next((m.root for m in shared), None)
    else:
        base = memory_of(whole) if whole is not array and array.size else None
    memory = arrays.memories[id(array)] = Memory(Known(), birthplace or trace.outermost, array=array)
    if base is not None:
        memory.lens = _lens(base, array)
        memory.origin = (lambda _: array, base, (), {}) if is_shared else None
    elif birthplace is None:
        memory.is_outside = True
        arrays.outside.append(memory)
    if not array.flags.writeable and base is None:
        memory.readonly = "a read-only array"
    if array.flags.c_contiguous:
        memory.layout = CLayout(True, frozenset([memory.root] if memory.root.is_outside else []))
    return memory


def _lender(array: Array) -> Array:
    """For an array over borrowed memory, such as an item of `np.nditer`, the array met before that owns it."""
    start = address(array)
    for memory in plain_arrays().memories.values():
        if isinstance(met := memory.array, np.ndarray) and met.flags.owndata and 0 <= start - address(met) < met.nbytes:
            return met
    return array


def _lens(base: Memory, view: Array) -> Lens:
    found = functools.cache(lambda: selection(np.asarray(base.array), view))

    def write(whole: Val, new: Val) -> Val:
        return found().write(whole, new, constant)

    return Lens(base, lambda whole: found().read(whole, constant), write if view.flags.writeable else None)


def _bits(array: Array) -> list[Array]:
    parts = (array.real, array.imag) if np.iscomplexobj(array) else (array,)
    return [part.view(f"u{part.itemsize}") for part in parts]


def _is_uniform(bits: Array) -> bool:
    return bits.flat[0] == bits.flat[-1] and (bits.min() if bits.flat[0] else 0) == bits.max()


def constant(array: Array) -> Val:
    """The present contents. They are passed as an argument, which keeps them out of the IR, unless all are equal."""
    element_type(array.dtype)
    if not array.size or all(map(_is_uniform, _bits(array))):
        return builder().full(array.shape, array.flat[0].item() if array.size else 0, array.dtype)
    constants, key = plain_arrays().constants, (address(array), array.shape, array.strides, array.dtype)
    if key not in constants or not all(map(np.array_equal, _bits(constants[key].array), _bits(array))):
        constants[key] = current().capture(np.array(array, order="C"))
        constants[key].is_constant = True
    return current().builder.wrap(constants[key].argument)
