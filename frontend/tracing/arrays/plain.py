"""Plain arrays in converted code: tracers that keep their value beside them, and NumPy's work on those.

NumPy itself computes with known arrays, so they have every element type and serve any library. What it computes from an
array from outside is also built in the prelude, so that it follows that array's later changes. Where it cannot be, the
contents are *consumed*: a guard holds them.
"""

from __future__ import annotations

import contextlib
import functools
import operator
import weakref
from collections import deque
from collections.abc import Callable, ItemsView, Iterator, Mapping, Sequence, ValuesView
from dataclasses import dataclass, field
from types import EllipsisType, FunctionType, MethodDescriptorType, ModuleType, NoneType, WrapperDescriptorType
from typing import Any

import numpy as np

from ....dialects.core.errors import Error, Unsupported
from ....dialects.core.types import Array, DType
from ....dialects.core.value import Val
from ....runtime.function import ProgramFunction
from ....runtime.program import Program
from ..trace import ACTIVE, current, here
from ..tracer import FUNCTIONS, Tracer, dispatch, holds_tracer
from .births import owner
from .memory import Known, Memory, constant, memory_of, plain_arrays
from .operands import leaves, mapped, written_by

Function = Callable[..., Any]
MOST_FOLLOWED = 2000
"""Operations in the prelude. Past that, a guard is cheaper than the time that they take to compile."""
_READ_NO_CONTENTS = {np.shape, np.ndim, np.size, np.result_type, np.iscomplexobj, np.isrealobj}
_READ_NO_CONTENTS |= {np.zeros_like, np.ones_like, np.empty_like}
_ZEROED: dict[Any, Function] = {np.empty: np.zeros, np.empty_like: np.zeros_like}
"""Whatever the memory held would be kept as data, where zeros are a broadcast."""
_ABOUT_MEMORY = {"itemsize", "nbytes", "strides", "flags", "device", "base"}


class PlainTracer(Tracer):
    """A tracer that began as a plain array, or as a scalar that was computed from one from outside."""

    __slots__ = ("__weakref__", "made_in")

    def __init__(self, memory: Memory) -> None:
        self.memory, self.weak, self.made_in = memory, False, current()
        self.is_boxed = isinstance(memory.array, np.ndarray)

    @property
    def plain(self) -> Array:
        return self.memory.array  # pyright: ignore[reportReturnType] - a scalar has the same members

    @property
    def value(self) -> Val:
        return held(self).memory.read()

    @property
    def is_known(self) -> bool:
        return self.memory.is_known

    @property
    def python_class(self) -> type:
        return type(self.plain)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.plain.shape

    @property
    def dtype(self) -> DType:
        return self.plain.dtype

    @property
    def ndim(self) -> int:
        return self.plain.ndim

    def concrete(self) -> Any:
        if not self.is_known:
            return self
        return self.plain if ACTIVE.get() is None else held(self).memory.consume()

    def as_traced(self) -> Tracer:
        return Tracer.as_traced(held(self))

    def __getattr__(self, name: str) -> Any:
        if name in _ABOUT_MEMORY:
            return held(getattr(self.plain, name))
        if name.startswith("__") or not self.is_known or (member := _member(self, name)) is None:
            return super().__getattr__(name)
        return functools.partial(call, member, self) if callable(member) else evaluate(getattr, (self, name))

    def __setattr__(self, name: str, value: Any) -> None:
        if not hasattr(np.ndarray, name):
            super().__setattr__(name, value)
        elif name == "shape" and not self.memory.root.is_outside:
            self.memory = memory_of(np.reshape(self.plain, concrete(value), copy=False))
        elif name in ("real", "imag", "flat"):
            getattr(self, name)[...] = value
        else:
            raise Unsupported(f"cannot set the {name} of this array while it is traced; make a new one").at(here())

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any_traced(inputs, options):
            return super().__array_ufunc__(ufunc, method, *inputs, **options)
        return evaluate(ufunc if method == "__call__" else getattr(ufunc, method), inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if any_traced(args, kwargs):
            return dispatch(function, *args, **kwargs)
        if not any(isinstance(x, PlainTracer) for x in leaves((args, kwargs))):  # they lie in some other sequence
            return function._implementation(*args, **kwargs) if hasattr(function, "_implementation") else NotImplemented
        return evaluate(function, args, kwargs)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if not self.is_known:
            super().__array__()
        array = np.asarray(self.concrete(), dtype, copy=copy)
        if array is self.plain and self.made_in is ACTIVE.get() and not self.memory.may_change_now:
            array = array.view()
            array.flags.writeable = False  # nothing would tell of a change
        return array

    def __getitem__(self, index: Any) -> Any:
        if _is_element(self, index) and self.is_known and not self.memory.sources:  # as in Python's own long loops
            return held(self.plain[index])
        return _subscript(self, "__getitem__", index)

    def __setitem__(self, index: Any, value: Any) -> None:
        root, is_number = self.memory.root, isinstance(value, int | float | np.generic)
        if is_number and _is_element(self, index) and root.may_change_now and not root.sources:
            self.plain[index] = value
            root.write(Known())
        else:
            _subscript(self, "__setitem__", index, value)

    def __len__(self) -> int:
        return len(self.plain)

    def __copy__(self, _: object = None) -> Any:
        return call(np.copy, self) if self.is_boxed else self

    __deepcopy__ = __copy__


def _while_known(name: str, known: Function) -> None:
    """Gives `PlainTracer` a method that is `known` until the array or another operand is traced."""
    traced = getattr(Tracer, name, None)

    def method(self: PlainTracer, *args: Any, **kwargs: Any) -> Any:
        if self.is_known and not any_traced(args, kwargs):
            return known(self, *args, **kwargs)
        return (traced or Tracer.__float__)(self, *args, **kwargs)

    setattr(PlainTracer, name, method)


def _attribute_while_known(name: str) -> None:
    traced = getattr(Tracer, name).fget
    setattr(PlainTracer, name, property(lambda x: evaluate(getattr, (x, name)) if x.is_known else traced(x)))


def _member(x: PlainTracer, name: str) -> Any:
    return getattr(np.ndarray if x.is_boxed else type(x.plain), name, None)


def _by_numpy(name: str, x: PlainTracer, *args: Any, **kwargs: Any) -> Any:
    if (method := _member(x, name)) is not None:
        return evaluate(method, (x, *args), kwargs)
    if name == "__setitem__":
        raise TypeError(f"a {type(x.plain).__name__} is a scalar, which cannot be assigned into")
    return NotImplemented


def _is_element(x: PlainTracer, index: Any) -> bool:
    positions = index if type(index) is tuple else (index,)
    return len(positions) == x.ndim and not x.dtype.names and {int, np.int64}.issuperset(map(type, positions))


def _subscript(x: PlainTracer, name: str, *operands: Any) -> Any:
    is_known = x.is_known and not holds_tracer(operands)
    return _by_numpy(name, x, *operands) if is_known else getattr(Tracer, name)(x, *operands)


def _on_contents(function: Function, x: PlainTracer, *args: Any) -> Any:
    return function(x.concrete(), *map(concrete, args))


ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
_OTHERS = "divmod rdivmod lt le gt ge eq ne neg pos abs invert"
for _name in [*(side + name for name in ARITHMETIC.split() for side in ("", "r", "i")), *_OTHERS.split()]:
    _while_known(f"__{_name}__", functools.partial(_by_numpy, f"__{_name}__"))
for _name in ("reshape", "transpose", "flatten", "item", "tolist"):
    _while_known(_name, functools.partial(_by_numpy, _name))
for _function in (bool, int, float, complex, operator.index, hash, round, format, str, repr, operator.contains):
    _while_known(f"__{_function.__name__}__", functools.partial(_on_contents, _function))
for _name in ("T", "mT", "real", "imag"):
    _attribute_while_known(_name)
_while_known("__reduce_ex__", functools.partial(_on_contents, lambda x, protocol: x.__reduce_ex__(protocol)))


@dataclass
class _PlainTracers:
    tracers: weakref.WeakValueDictionary[int, PlainTracer] = field(default_factory=weakref.WeakValueDictionary)
    followed: int = 0


_PLAIN = {np.ndarray, np.memmap, PlainTracer}


def held(x: Any, near: Sequence[Memory] = ()) -> Any:
    """A plain array's tracer, which is the same each time. Anything else stays as it is, subclasses included."""
    if type(x) not in _PLAIN or (trace := ACTIVE.get()) is None:
        return x
    if isinstance(x, PlainTracer):  # one that another trace left behind is a plain array to this one
        if x.made_in is trace or not x.is_known:
            return x
        return held(x.plain) if x.is_boxed else PlainTracer(Memory(Known(), trace.scope, array=x.plain))
    tracers = trace.part(_PlainTracers).tracers
    if (tracer := tracers.get(id(x))) is None or tracer.plain is not x:
        tracer = tracers[id(x)] = PlainTracer(memory_of(x, near))
    return tracer


def concrete(x: Any) -> Any:
    """With the plain values in place of known tracers, also inside lists, tuples, dicts and slices."""
    return mapped(lambda leaf: held(leaf).concrete() if isinstance(held(leaf), Tracer) else leaf, x)


def any_traced(args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    return holds_tracer((*args, *kwargs.values()))


def call(function: Function, /, *args: Any, **kwargs: Any) -> Any:
    """Calls one of NumPy's functions or methods, on operands of any kind."""
    if function is np.ndarray and len(args) <= 2 and kwargs.keys() <= {"shape", "dtype", "order"}:
        function = np.empty
    if _is_listed(function):
        args = tuple(list(x) if isinstance(x, deque) else x for x in args)
    operands = mapped(held, (args, kwargs))
    return _call_traced(function, *operands) if any_traced(*operands) else evaluate(function, args, kwargs)


def _is_method(function: Function) -> bool:
    is_descriptor = isinstance(function, MethodDescriptorType | WrapperDescriptorType)
    return is_descriptor and issubclass(function.__objclass__, np.ndarray | np.generic)


def _call_traced(function: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    if _is_method(function):
        name = function.__name__
        method = functools.partial(getattr(Tracer, name), args[0]) if name in vars(Tracer) else None
        return (method or Tracer.__getattr__(args[0], name))(*args[1:], **kwargs)
    return dispatch(function, *args, **kwargs) if _is_listed(function) else function(*args, **kwargs)


def _is_listed(function: Function) -> bool:
    return type(function).__hash__ is not None and not hasattr(function, "__func__") and function in FUNCTIONS


def _is_numpys_own(function: Function) -> bool:
    """Whether it is known to change nothing but what `written_by` says, and to keep nothing."""
    is_ufunc = isinstance(getattr(function, "__self__", function), np.ufunc)
    return is_ufunc or _is_method(function) or _is_listed(function) or function in (getattr, *_READ_NO_CONTENTS)


def _with_traced(chosen: Sequence[Tracer], operands: Any) -> Any:
    return mapped(lambda x: x.as_traced() if any(x is one for one in chosen) else x, operands)


def evaluate(function: Function, args: Sequence[Any], kwargs: Mapping[str, Any] = {}) -> Any:
    """Calls a library on the plain values of known arrays, and gives tracers for the arrays that come back."""
    if ACTIVE.get() is None:
        args, kwargs = concrete((tuple(args), kwargs))
        return function(*args, **kwargs)
    if not _is_numpys_own(function):
        return _call_foreign(function, tuple(args), kwargs)
    operands = args, kwargs = mapped(held, (tuple(args), kwargs))
    targets = [x for x in written_by(function, args, kwargs) if isinstance(x, PlainTracer)]
    if not all(x.memory.may_change_now for x in targets):
        with contextlib.suppress(Unsupported):
            return _call_traced(function, *_with_traced(targets, operands))
        return _call_foreign(function, args, kwargs)
    known = [x for x in leaves(operands) if not isinstance(x, _INERT)]
    if not all(isinstance(x, PlainTracer) and x.is_known for x in known):
        return _call_foreign(function, args, kwargs)
    reads = [] if function in _READ_NO_CONTENTS else [x for x in known if x.memory.sources]
    sources = frozenset[Memory]().union(*(x.memory.sources for x in reads))
    updated = _follow_update(function, operands, targets[0]) if sources and len(targets) == 1 else None
    if targets and updated is None:
        _consume(reads)
    plain_args, plain_kwargs = mapped(lambda x: x.plain if isinstance(x, PlainTracer) else x, operands)
    try:
        result = _ZEROED.get(function, function)(*plain_args, **plain_kwargs)
    except Exception:
        _consume(reads)  # a handler may take it for an answer
        raise
    if result is NotImplemented:
        return result
    for target in targets:
        target.memory.root.write(Known() if updated is None else Known(sources, updated.ssa))
    near = [x.memory for x in known]
    result = _results(result, lambda x: held(x, near))
    if isinstance(result, PlainTracer) and known and args and args[0] is known[0] and result is not args[0]:
        is_view = result.memory.root is known[0].memory.root
        result.memory.origin = (function, known[0].memory, plain_args[1:], plain_kwargs) if is_view else None
    return _follow(function, operands, reads, result) if reads and not targets else result


_INERT = (int, float, complex, str, bytes, range, np.generic, np.dtype, type, NoneType, EllipsisType)
"""Operands through which NumPy reaches no other array."""


def _consume(operands: Sequence[PlainTracer]) -> None:
    for operand in operands:
        operand.memory.consume()


def _results(result: Any, change: Function) -> Any:
    return mapped(change, result) if isinstance(result, tuple | list) else change(result)


@contextlib.contextmanager
def _following() -> Iterator[None]:
    """Builds in the prelude, and gives up quietly where the traced operations fall short of NumPy's."""
    trace = current()
    trace.part(_PlainTracers).followed += 1
    with contextlib.suppress(Error), trace.prelude():
        yield


def _may_follow() -> bool:
    return current().part(_PlainTracers).followed < MOST_FOLLOWED


def _follow_update(function: Function, operands: Any, target: PlainTracer) -> Val | None:
    """The value of the target's whole memory after the assignment."""
    root = target.memory.root
    before, value = root.state, None
    if _may_follow() and not root.twins:
        with _following():
            _call_traced(function, *_with_traced([target], operands))
            value = root.read()
        root.state = before
    return value


def _follow(function: Function, operands: Any, reads: Sequence[PlainTracer], result: Any) -> Any:
    """The result, made to follow the arrays from outside that it was computed from, or else to consume them."""
    roots = {x.memory.root for x in leaves(operands) if isinstance(x, PlainTracer)}
    parts = leaves(result) if isinstance(result, tuple | list) else [result]
    viewed = {x.memory.root for x in parts if isinstance(x, PlainTracer)}
    if parts and all(isinstance(x, PlainTracer) for x in parts) and viewed <= roots:
        _consume([x for x in reads if x.memory.root not in viewed])  # they say where the views lie
        return result
    values: list[Val] = []
    if _may_follow() and not viewed & roots and all(isinstance(x, PlainTracer | np.generic) for x in parts):
        with _following():
            found = leaves(_call_traced(function, *_with_traced(reads[:1], operands)))
            values = [x.value for x in found if isinstance(x, Tracer)]
    types = [(x.shape, x.dtype) for x in parts if isinstance(x, PlainTracer | np.generic)]
    if not values or [(value.static_shape, value.dtype) for value in values] != types:
        _consume(reads)
        return result
    sources, given = frozenset[Memory]().union(*(x.memory.sources for x in reads)), iter(values)

    def followed(x: PlainTracer | np.generic) -> PlainTracer:
        known = Known(sources, next(given).ssa)
        if not isinstance(x, PlainTracer):
            return PlainTracer(Memory(known, current().scope, array=x))
        whole = held(x.plain.copy("K")) if x.memory.lens else x
        whole.memory.state = known
        return whole

    return _results(result, followed)


# Libraries whose ways are not known


def arrays_within(x: Any) -> Iterator[Array]:
    """The plain arrays that a library could reach from here, and that no tracer stands in front of."""
    pending, seen = [x], set[int]()
    while pending:
        x = pending.pop()
        if isinstance(x, (*_INERT, Tracer, ModuleType, FunctionType, Program, ProgramFunction)) or id(x) in seen:
            continue
        seen.add(id(x))
        if isinstance(x, np.ndarray):
            yield x
        pending += (
            x.values()
            if isinstance(x, dict)
            else x
            if isinstance(x, list | tuple | deque | ValuesView | ItemsView)
            else ()
        )
        pending += getattr(x, "__dict__", {}).values()


def _call_foreign(function: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """It may read any array that it can reach, and change it."""
    copies: list[tuple[Any, Any]] = []
    args, kwargs = mapped(lambda x: x.concrete() if isinstance(x, Tracer) else x, (args, kwargs), copies)
    lent = [(original, copy, leaves(copy)) for original, copy in copies]
    memories = list(map(memory_of, arrays_within((getattr(function, "__self__", function), args, kwargs))))
    arrays = [memory.consume() for memory in memories]
    before = [None if m.may_change_now and not m.root.twins else np.array(x) for m, x in zip(memories, arrays)]
    plain_arrays().calls_in_progress += 1
    try:
        result = function(*args, **kwargs)
    finally:
        plain_arrays().calls_in_progress -= 1
        for memory, snapshot in zip(memories, before):
            _notice_change(memory, snapshot)
        for original, copy, items in lent:
            if list(map(id, items)) != list(map(id, leaves(copy))):
                original.clear()
                (original.update if isinstance(original, dict) else original.extend)(mapped(held, copy))

    def adopt(x: Any) -> Any:
        is_new = type(x) is np.ndarray and id(x) not in plain_arrays().memories
        tracer = held(x, memories)
        if is_new and tracer.memory.is_outside and not owner(x).flags.owndata and not isinstance(owner(x), np.memmap):
            tracer.memory.readonly = "an array over a library's own memory, which may or may not outlive the call"
        return tracer

    return mapped(adopt, result) if isinstance(result, tuple) else adopt(result)


def _notice_change(memory: Memory, before: Array | None) -> None:
    """A change that NumPy may not make itself is undone, and made in the trace."""
    array = np.asarray(memory.array)
    if not memory.is_known:
        return
    if before is None:
        memory.root.state = Known()
    elif array.tobytes() != before.tobytes():
        after, array[...] = array.copy(), before
        memory.write(constant(after))
