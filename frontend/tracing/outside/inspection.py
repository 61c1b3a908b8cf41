"""Guards for code that is not converted, and so does not tell what it reads. It may read all that it can reach."""

from __future__ import annotations

import dis
import functools
import gc
import io
import logging
import os
import pickle
import random
import sys
import weakref
from collections.abc import Collection, Iterator
from contextvars import ContextVar
from enum import Enum
from types import CodeType, FrameType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from ....dialects.core.types import Array
from ....runtime.dlpack import can_be_viewed, is_foreign_array
from ..arrays.memory import memory_of
from ..sources.origins import WRITTEN_IN_PYTHON, Origin, is_pure, origin_of
from ..trace import ACTIVE, current, here
from ..tracer import Tracer
from .record import Outer, OuterRead, Record, Step
from .values import (
    BOUND_METHODS,
    MISSING,
    are_constants,
    attributes,
    container_type,
    contents,
    is_constant,
    is_instance_of_users,
    lookup,
    own_attribute,
    parts_of,
)

SUPPORT = "_pb_"
"""The name under which converted code sees the module `support`."""
CONVERTED_NAME = "_pb_function"
"""Under which a converted function is compiled, and so part of the qualified names of the functions in it."""
LONGEST_ENUMERATED = 32
"""A longer container of constants has one guard for all of them."""
MOST_INSTALLED_FUNCTIONS = 200
"""How many functions of installed packages a trace follows ahead. It follows the others if they are called."""
_VIEWS = (MappingProxyType, type({}.keys()), type({}.values()), type({}.items()))
_CONSTRUCTORS = {"__init__", "__new__", "__post_init__", "__init_subclass__"}
_ASKED_BY_PYTHON = "__eq__ __hash__ __lt__ __index__ __float__ __array__ __iter__ __next__ __len__ __bool__ __getitem__"


def enumerate_contents(record: Record, outer: Outer, seen: bool) -> list[OuterRead]:
    """Makes the trace depend on a container's length, keys and order. Gives the places that have their own guard."""
    if outer.contents is None:
        outer.contents = contents(outer.value)
    outer.is_used, held = True, outer.contents
    keys = held if isinstance(held, dict) or isinstance(outer.value, set) else ()
    for key in () if are_constants(keys) else keys:
        if not is_constant(key):
            record.pin(key)
    if has_one_guard(outer):
        return []
    pairs = held.items() if isinstance(held, dict) else enumerate(held)
    reads = [record.place(outer, Step.ITEM, key, value) for key, value in pairs]
    for read in reads if seen else ():
        read.is_seen = True
    return reads


def has_one_guard(outer: Outer) -> bool:
    values = outer.contents.values() if isinstance(outer.contents, dict) else outer.contents
    return isinstance(outer.value, set) or (len(values) > LONGEST_ENUMERATED and are_constants(values))


def open_instance(record: Record, outer: Outer) -> None:
    """Makes the trace depend on all the attributes of an instance, and notice any change to them."""
    if outer.attributes is None:
        held = attributes(outer.value) | {
            name: old for (step, name), old in outer.stores.items() if step is Step.ATTRIBUTE
        }
        outer.attributes = {name: value for name, value in held.items() if value is not MISSING}
        for name, value in outer.attributes.items():
            record.see(outer, Step.ATTRIBUTE, name, value)


def open_scope(record: Record, outer: Outer) -> None:
    """Notes the ways from a function to its globals, its cells and its defaults."""
    f = outer.value
    record.pin(f.__globals__)
    record.see(outer, Step.ATTRIBUTE, "__globals__", f.__globals__)
    for name in ("__closure__", "__defaults__", "__kwdefaults__"):
        if (held := getattr(f, name)) is not None:
            record.see(outer, Step.ATTRIBUTE, name, held)
    for i, (name, cell) in enumerate(zip(f.__code__.co_freevars, f.__closure__ or ())):
        record.see(record.outers[id(f.__closure__)], Step.ITEM, i, cell)
        record.outers[id(cell)].label = name


def fingerprint(x: object) -> bytes | None:
    """The state of a library's object, if it can give it."""
    try:
        _Pickler(state := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(x)
    except Exception:  # each library has its own way to decline
        return None
    return state.getvalue()


class _Pickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        return (int, (id(obj),)) if isinstance(obj, FunctionType) and "<" in obj.__qualname__ else NotImplemented


def note_draws(record: Record) -> None:
    for generator, state, location in filter(None, record.generators.values()):
        if state is None or state != fingerprint(generator):
            record.draws.append(location)


def rewind(record: Record) -> bool:
    """After a trace that failed, takes back its draws. Tells whether the world is then as the trace found it."""
    for generator, state, _ in filter(None, record.generators.values()):
        if state is None or not hasattr(generator := getattr(generator, "bit_generator", generator), "__setstate__"):
            return False
        before = pickle.loads(state)
        generator.__setstate__(getattr(before, "bit_generator", before).__getstate__())
    return not record.unrepeatable


def is_generator(x: object) -> bool:
    module = sys.modules.get("numpy.random")
    numpys = (module.Generator, module.RandomState, module.BitGenerator, module.SeedSequence) if module else ()
    return isinstance(x, (random.Random, *numpys))


@functools.lru_cache(maxsize=1024)
def _mentions(code: CodeType) -> tuple[frozenset[str], frozenset[str], frozenset[str]]:
    """The globals that the code and the functions in it load, those that they assign to, and the other names."""
    found: tuple[set[str], set[str], set[str]] = set(), set(), set()
    for instruction in dis.get_instructions(code):
        if isinstance(name := instruction.argval, CodeType):
            for names, more in zip(found, _mentions(name)):
                names.update(more)
        elif isinstance(name, str) and name.isidentifier():
            action, _, scope = instruction.opname.partition("_")
            found[2 if scope not in ("GLOBAL", "NAME") else action != "LOAD"].add(name)
    return frozenset(found[0] | found[1]), frozenset(found[1]), frozenset(found[2])


class _Postponed:
    """Most of a large package is within reach, and little of it runs. Python's hook for profilers tells which part."""

    def __init__(self) -> None:
        self._trace, self._called = current(), set[int]()
        self._waiting: dict[int, list[tuple[FunctionType, CodeInspection]]] = {}
        self._is_watching = sys.getprofile() is None
        if self._is_watching:
            self._trace.at_end.callback(sys.setprofile, None)
            sys.setprofile(self._notice)

    def until_called(self, f: FunctionType, inspection: CodeInspection) -> bool:
        """False if it must be followed now."""
        if can_wait := self._is_watching and id(f.__code__) not in self._called:
            self._waiting.setdefault(id(f.__code__), []).append((f, inspection))
        return can_wait

    def _notice(self, frame: FrameType, event: str, _: object) -> None:
        if event == "call" and ACTIVE.get() is self._trace:
            self._called.add(id(frame.f_code))
            for f, inspection in self._waiting.pop(id(frame.f_code), ()):
                inspection.resume(f)


class CodeInspection:
    """Follows containers and instances wholly, and classes and modules by the names that the code in reach mentions."""

    def __init__(self) -> None:
        self.record = current().part(Record)
        self._names: set[str] = set()
        self._namespaces: list[type | ModuleType] = []
        self._done: set[int] = set()
        self._visited: dict[int, object] = {}
        self._installed_functions = 0

    def start(self, x: object) -> None:
        pending, self._visited = [x], {}
        while pending:
            if not is_constant(x := pending.pop()) and id(x) not in self._done and id(x) not in self._visited:
                self._visited[id(x)] = x
                pending += self._visit(x)
                if (outer := self.record.find(x)) and not outer.is_changed:
                    self._done.add(id(x))

    def resume(self, f: FunctionType) -> None:
        self._done.discard(id(f))
        self.start(f)

    def _visit(self, x: Any) -> Iterator[Any]:
        """Notes one object, and gives those that it leads to."""
        record, outer = self.record, self.record.find(x)
        if isinstance(x, Tracer):
            return
        if outer:
            outer.is_compared = True
        if isinstance(x, np.ndarray):
            self._visit_array(x)
        elif outer and not is_instance_of_users(x) and can_be_viewed(x):
            self._visit_array(record.array_for(record.pin(x).value))
        elif isinstance(x, FunctionType):
            yield from self._visit_function(x)
        elif isinstance(x, BOUND_METHODS):
            yield getattr(x, "__func__", None)
            yield None if isinstance(x.__self__, ModuleType) else x.__self__
            record.meets_the_world |= isinstance(x.__self__, ModuleType) and not is_pure(x)
        elif isinstance(x, functools.partial):
            yield from (x.func, x.args, x.keywords)
        elif isinstance(x, staticmethod | classmethod | property | functools.cached_property):
            yield from (getattr(x, name, None) for name in ("__func__", "fget", "fset", "func"))
        elif isinstance(x, type | ModuleType):
            yield from self._visit_namespace(x, _special_methods(x) if isinstance(x, type) else set())
        elif isinstance(x, _VIEWS):
            yield from map(self._pinned, gc.get_referents(x)) if outer else gc.get_referents(x)
        elif isinstance(x, weakref.ref) or x is os.environ:
            yield self._pinned(x() if isinstance(x, weakref.ref) else vars(x)["_data"])
        elif container_type(x) or is_instance_of_users(x):
            yield from self._visit_holder(x, outer)
        elif origin_of(type(x)) is Origin.OURS:
            yield vars(x).get("__wrapped__") if hasattr(x, "__dict__") else None
        elif outer:
            self._visit_library_object(outer)
            yield from (self._pinned(f) for f in attributes(x).values() if isinstance(f, FunctionType))

    def _pinned(self, x: object) -> object:
        return x if is_constant(x) else self.record.pin(x).value

    def _visit_array(self, array: Array) -> None:
        if self.record.find(array):
            self.record.consume(array)
        elif type(array) is np.ndarray and (memory := memory_of(array)).is_known:
            memory.consume()

    def _visit_holder(self, x: Any, outer: Outer | None) -> Iterator[Any]:
        if container_type(x):
            if outer:
                enumerate_contents(self.record, outer, seen=True)
                outer.is_inspected = True
            yield from () if are_constants(parts := parts_of(x)) else parts
        if is_instance_of_users(x):
            yield from self._visit_instance(x, outer)

    def _visit_instance(self, x: Any, outer: Outer | None) -> Iterator[Any]:
        if outer:
            open_instance(self.record, outer)
        yield from attributes(x).values()
        yield from self._visit_namespace(type(x), _special_methods(type(x)) - _CONSTRUCTORS)

    def _visit_function(self, f: FunctionType) -> Iterator[Any]:
        record, origin = self.record, origin_of(f)
        if SUPPORT in f.__code__.co_freevars:
            return
        self._installed_functions += origin is Origin.INSTALLED
        is_far = origin is Origin.INSTALLED and self._installed_functions > MOST_INSTALLED_FUNCTIONS
        if is_far and current().part(_Postponed).until_called(f, self):
            return
        if origin not in (*WRITTEN_IN_PYTHON, Origin.OURS):
            record.meets_the_world |= not is_pure(f) and "." not in f.__qualname__
            yield getattr(f, "__wrapped__", None)
            return
        if outer := record.find(f) or (None if f.__closure__ else record.pin(f)):
            open_scope(record, outer)
        yield from (f.__defaults__, f.__kwdefaults__)
        for cell in f.__closure__ or ():
            yield (value := own_attribute(cell, "cell_contents"))
            if holder := record.find(cell):
                self._watch(holder, Step.ATTRIBUTE, "cell_contents", value)
        if origin is Origin.OURS:
            return
        loaded, assigned, others = _mentions(f.__code__)
        namespace = record.pin(f.__globals__)
        for name in sorted(loaded):
            value = f.__globals__.get(name, MISSING)
            yield f.__builtins__.get(name) if value is MISSING else value  # pyright: ignore[reportFunctionMemberAccess]
            if name in assigned:
                self._watch(namespace, Step.ITEM, name, value)
            elif (Step.ITEM, name) not in namespace.stores:
                record.see(namespace, Step.ITEM, name, value)
        new = others - self._names
        self._names |= new
        yield from self._follow(new)

    def _follow(self, names: Collection[str]) -> Iterator[Any]:
        for holder in list(self._namespaces):
            yield from self._members(holder, names)

    def _watch(self, outer: Outer, step: Step, key: str, value: Any) -> None:
        """A place that the code may read, and may assign to."""
        if (step, key) not in outer.stores:
            self.record.see(outer, step, key, value)
            outer.watched.setdefault((step, key), value)

    def _visit_namespace(self, holder: type | ModuleType, unnamed: set[str]) -> Iterator[Any]:
        """The members that are `unnamed` are those that Python calls by itself."""
        if isinstance(holder, type) and origin_of(holder) not in WRITTEN_IN_PYTHON:
            return
        if holder not in self._namespaces:
            self._namespaces.append(holder)
        yield from self._members(holder, self._names | unnamed)

    def _members(self, holder: type | ModuleType, names: Collection[str]) -> Iterator[Any]:
        for name in sorted(names):
            if isinstance(holder, ModuleType):
                if name in vars(holder):
                    self._watch(self.record.pin(vars(holder)), Step.ITEM, name, vars(holder)[name])
                    yield vars(holder)[name]
            elif (value := lookup(holder, name)) is not MISSING and value is not vars(object).get(name):
                self.record.see(outer := self.record.pin(holder), Step.MEMBER, name, value)
                outer.watched.setdefault((Step.ATTRIBUTE, name), own_attribute(holder, name))
                yield value

    def _visit_library_object(self, outer: Outer) -> None:
        record, x = self.record, outer.value
        outer.is_pinned |= is_foreign_array(x)
        if is_generator(x):
            self.watch_generator(x)
        elif isinstance(x, logging.Logger | logging.LoggerAdapter) or x is sys.stdout or x is sys.stderr:
            record.meets_the_world = True
        elif isinstance(x, Enum | np.ufunc) or _is_part_of_its_library(x):
            record.meets_the_world |= not (isinstance(x, Enum) or is_pure(x))
        elif outer.snapshot is None and not is_immutable(x):
            outer.snapshot = fingerprint(x)
            if outer.snapshot is None and isinstance(x, Iterator) and not isinstance(x, io.IOBase):
                record.unrepeatable = f"it takes items from a {type(x).__name__} that outlives the call"
            outer.is_opaque = outer.snapshot is None

    def watch_generator(self, generator: object) -> None:
        if id(generator) not in self.record.generators:
            self.record.generators[id(generator)] = generator, fingerprint(generator), here()


class ProtocolInspection(CodeInspection):
    """For the special methods that Python's syntax calls. It follows instances too only by the names in their code."""

    def __init__(self) -> None:
        super().__init__()
        self._instances: dict[int, Any] = {}

    def _visit_instance(self, x: Any, outer: Outer | None) -> Iterator[Any]:
        self._instances[id(x)] = x
        yield from self._attributes(x, self._names)
        yield from self._visit_namespace(type(x), asked_by_python(type(x)))

    def _follow(self, names: Collection[str]) -> Iterator[Any]:
        yield from super()._follow(names)
        for x in list(self._instances.values()) if names else ():
            yield from self._attributes(x, names)

    def _attributes(self, x: Any, names: Collection[str]) -> Iterator[Any]:
        for name, value in attributes(x).items():
            if name in names or "__dict__" in names:
                if outer := self.record.find(x):
                    self._watch(outer, Step.ATTRIBUTE, name, value)
                yield value


class NamedArrays(ProtocolInspection):
    """Refuses code that would read what an array held before traced values were assigned into it."""

    def _visit_array(self, array: Array) -> None:
        if type(array) is np.ndarray:
            memory_of(array).consume()


class CopyInspection(CodeInspection):
    """A copy is made with the trace's own arrays, and by none of the methods of what is copied."""

    def _visit_array(self, array: Array) -> None:
        pass

    def _visit_function(self, f: FunctionType) -> Iterator[Any]:
        return super()._visit_function(f) if f.__name__ in ("__copy__", "__deepcopy__") else iter(())


def _special_methods(cls: type) -> set[str]:
    return {name for base in cls.__mro__ for name, x in vars(base).items() if name.startswith("__") and callable(x)}


def asked_by_python(cls: type) -> set[str]:
    """The special methods that the user has written for comparing, iterating and the like."""
    methods = ((name, lookup(cls, name)) for name in _ASKED_BY_PYTHON.split())
    return {name for name, f in methods if isinstance(f, FunctionType) and f.__code__.co_filename != "<string>"}


def is_immutable(x: object) -> bool:
    """By Python's convention, an object that hashes by its value. A library's function is too."""
    is_value = type(x).__hash__ not in (None, object.__hash__) and not isinstance(x, ContextVar | weakref.ref)
    return is_value or hasattr(x, "__qualname__")


def _is_part_of_its_library(x: object) -> bool:
    """As `np.r_` and `scipy.stats.norm` are."""
    module = sys.modules.get(type(x).__module__)
    return module is not None and any(x is value for value in vars(module).values())
