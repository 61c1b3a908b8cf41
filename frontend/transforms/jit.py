"""`jit`: traces a function once for each signature of its arguments, and from then on calls native code."""

from __future__ import annotations

import functools
import inspect
import types
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np
from optree import PyTreeSpec
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Attribute

from ...dialects.core.errors import BadType, BadValue
from ...dialects.core.types import Array
from ...dialects.syntax.text import to_text
from ...runtime.function import Function
from ..python import converted, is_users_class
from ..tracing import tree
from ..tracing.forms import Form, Kind, Leaf, is_numeric
from ..tracing.staging import Staged, call_flat, name_of, stage
from ..tracing.trace import ACTIVE, located
from ..tracing.writes import Writes

MOST_SIGNATURES = 256
QUIET_COMPILATIONS = 8
DynamicAxes = Mapping[str, Mapping[int, str] | Sequence[int]]


class RecompilationWarning(UserWarning):
    pass


class _Whole:
    """An object that is not flattened, and equals only itself."""

    def __init__(self, item: Any) -> None:
        self.item = item

    def __hash__(self) -> int:
        return id(self.item)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Whole) and self.item is other.item


def _static_key(x: Any) -> Hashable:
    """Tells 1 from 1.0 and 0.0 from -0.0, and an object such as `self` from itself with other attributes."""
    if isinstance(x, float | np.generic):
        return type(x), repr(x)
    if isinstance(x, list | tuple):
        return type(x), *map(_static_key, x)
    if isinstance(x, types.MethodType):
        return x.__func__, _state(x.__self__, set())
    try:
        hash(x)
    except TypeError:
        raise BadType(f"an argument that is not traced must be hashable, and a {type(x).__name__} is not") from None
    if type(x).__hash__ is not object.__hash__ or isinstance(x, type | types.FunctionType | types.ModuleType | Jitted):
        return type(x), x
    return _state(x, set())


def _state(x: Any, seen: set[int]) -> Hashable:
    """What an object holds, through containers and the user's objects. An array counts by identity."""
    if isinstance(x, int | float | str | np.generic):
        return type(x), repr(x)
    if id(x) in seen:
        return _Whole(x)
    seen.add(id(x))
    if isinstance(x, list | tuple | dict):
        parts = x.items() if isinstance(x, dict) else enumerate(x)
        return type(x), *((key, _state(part, seen)) for key, part in parts)
    return _Whole(x), *((name, _state(part, seen)) for name, part in _attributes(x, len(seen) == 1))


def _attributes(x: Any, is_argument: bool) -> list[tuple[str, Any]]:
    if not (is_argument or is_users_class(type(x)) or isinstance(x, types.SimpleNamespace)):
        return []
    slots = (m for cls in type(x).__mro__ for m in vars(cls).values() if isinstance(m, types.MemberDescriptorType))
    names = (slot.__name__ for slot in slots if not slot.__name__.startswith("__"))
    return [*getattr(x, "__dict__", {}).items(), *((name, getattr(x, name, None)) for name in names)]


@dataclass(frozen=True)
class _Signature:
    """All that tracing depends on: for each leaf a `Kind`, or the key of a static value."""

    structure: PyTreeSpec
    leaves: tuple[Hashable, ...]
    key_orders: tuple[Hashable, ...]


@dataclass(frozen=True, slots=True)
class _Compiled:
    function: Function
    captured: list[Array]
    writes: Writes | None
    rebuild: Callable[[Sequence[Array]], Any]


@dataclass(frozen=True)
class Lowered:
    """A function traced for some arguments."""

    module: ModuleOp
    name: str
    options: Mapping[str, Any]

    def as_text(self, stage: str = "traced", locations: bool = False) -> str:
        """The IR as traced, or after one of the stages of the default pipeline."""
        if stage == "traced":
            return to_text(self.module, locations=locations)
        from ...lowering.stages import text_after

        return text_after(self.module, self.name, stage, locations, **self.options)


class Jitted:
    """What `jit` returns."""

    def __init__(
        self,
        f: Callable[..., Any],
        static: Iterable[int | str] = (),
        donated: Iterable[int | str] = (),
        dynamic_axes: DynamicAxes | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        if not callable(f):
            raise BadType(f"expected a function, found {type(f).__name__}")
        functools.update_wrapper(self, f, updated=())
        self._f, self._name, self._options = f, name_of(f), options or {}
        self._positional, self._keywords = _parameters(f)
        self._static, self._donated = set(map(self._parameter, static)), set(map(self._parameter, donated))
        self._dynamic = {self._parameter(name): _named_axes(name, axes) for name, axes in (dynamic_axes or {}).items()}
        self._compiled: dict[_Signature, _Compiled] = {}
        self._latest: tuple[Any, ...] | None = None
        self._compilations = 0

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if ACTIVE.get() is not None:
            return self._inline(args, kwargs)
        if self._latest is not None and not kwargs:
            # Most calls are like the last, and the native shim checks the arrays far faster than Python could.
            flatten, dicts, scalars, try_call, captured, rebuild = self._latest
            try:
                leaves = flatten(args)
                for steps, order in dicts:
                    part = args
                    for step in steps:
                        part = step(part)
                    if tuple(part) != order:
                        raise ValueError
                for i, cls, dtype in scalars:
                    leaves[i] = np.array(leaves[i], dtype) if type(leaves[i]) is cls else None
            except (ValueError, OverflowError):
                pass
            else:
                if (results := try_call(leaves + captured if captured else leaves)) is not None:
                    return rebuild(results)
        with located():
            return self._call(args, kwargs)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else _Method(self, instance)

    def __repr__(self) -> str:
        return f"<jit of {self._name}>"

    def lower(self, *args: Any, **kwargs: Any) -> Lowered:
        """Traces the function for arguments like these, without compiling it."""
        with located():
            staged = self.stage(*args, **kwargs)
        return Lowered(staged.shown(), staged.name, self._options)

    def stage(self, *args: Any, **kwargs: Any) -> Staged:
        return self._stage(*self._flatten(args, kwargs))

    def _call(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        items, signature = self._flatten(args, kwargs)
        if (compiled := self._compiled.get(signature)) is None:
            compiled = self._compile(items, signature)
        traced = [x for x, key in zip(items, signature.leaves) if isinstance(key, Kind)]
        if not kwargs and len(traced) == len(items):
            scalars = [(i, type(x), np.asarray(x).dtype) for i, x in enumerate(items) if not isinstance(x, np.ndarray)]
            flatten, dicts = signature.structure.child(0).flatten_up_to, list(tree.key_orders(args))
            try_call = compiled.function.try_call
            try_call = functools.partial(compiled.writes.try_call, try_call) if compiled.writes else try_call
            self._latest = flatten, dicts, scalars, try_call, compiled.captured, compiled.rebuild
        return compiled.rebuild(call_flat(compiled.function, traced + compiled.captured, compiled.writes))

    def _inline(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        return converted(self._f)(*args, **kwargs)

    # Signatures

    def _parameter(self, key: int | str) -> int | str:
        """A parameter's name, or its position if it has none."""
        if isinstance(key, str) and self._keywords is not None and key not in (*self._positional, *self._keywords):
            raise BadValue(f"{self._name} has no parameter '{key}'")
        return self._positional[key] if isinstance(key, int) and key < len(self._positional) else key

    def _hide_static(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, Any]:
        if not self._static:
            return args, kwargs
        hidden = tuple(_Whole(x) if self._parameter(i) in self._static else x for i, x in enumerate(args))
        return hidden, {name: _Whole(x) if name in self._static else x for name, x in kwargs.items()}

    def _places(self, structure: PyTreeSpec) -> list[int | str]:
        """The parameter that each leaf belongs to."""
        return [path[1] if path[0] else self._parameter(path[1]) for path in structure.paths()]

    def _is_traced(self, x: Any) -> bool:
        return is_numeric(x)

    def _flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[list[Any], _Signature]:
        found, structure = tree.flatten(self._hide_static(args, kwargs))
        items = [x.item if isinstance(x, _Whole) else x for x in found]
        keys = [Kind.of(x) if self._is_traced(x) else _static_key(item) for x, item in zip(found, items)]
        for i, place in enumerate(self._places(structure) if self._dynamic else ()):
            if place in self._dynamic and isinstance(kind := keys[i], Kind):
                names = self._extent_names(place, kind)
                keys[i] = replace(kind, shape=tuple(None if name else n for name, n in zip(names, kind.shape)))
        orders = tuple(order for _, order in tree.key_orders((args, kwargs)))
        return items, _Signature(structure, tuple(keys), orders)

    def _extent_names(self, place: int | str, kind: Kind) -> list[str]:
        names = [""] * len(kind.shape)
        for axis, name in self._dynamic[place].items():
            if not -len(names) <= axis < len(names):
                raise BadValue(f"dynamic_axes names axis {axis} of '{place}', which is {kind}")
            names[axis] = name
        return names

    def _stage(self, items: Sequence[Any], signature: _Signature) -> Staged:
        leaves: list[Leaf] = []
        attributes: list[dict[str, Attribute]] = []
        for item, key, place in zip(items, signature.leaves, self._places(signature.structure)):
            leaves.append(Leaf(None, key, varies=True) if isinstance(key, Kind) else Leaf(item, None))
            if isinstance(key, Kind):
                attributes.append({"graph.donated": UnitAttr()} if place in self._donated else {})
                if place in self._dynamic:
                    attributes[-1]["graph.extents"] = ArrayAttr(map(StringAttr, self._extent_names(place, key)))

        def call(*args: Any, **kwargs: Any) -> Any:
            return converted(self._f)(*args, **kwargs)

        return stage(call, self._name, Form(signature.structure, tuple(leaves)), attributes)

    def _compile(self, items: Sequence[Any], signature: _Signature) -> _Compiled:
        staged = self._stage(items, signature)
        result = staged.result
        rebuild = result.structure.unflatten if len(result.kinds) == len(result.leaves) else result.fill
        compiled = _Compiled(staged.compile(**self._options), staged.captured, staged.writes, rebuild)
        self._compilations += 1
        if self._compilations == QUIET_COMPILATIONS + 1:
            self._warn(next(reversed(self._compiled)), signature)
        self._compiled[signature] = compiled
        if len(self._compiled) > MOST_SIGNATURES:
            self._compiled.pop(next(iter(self._compiled)), None)
        return compiled

    def _warn(self, old: _Signature, new: _Signature) -> None:
        if old.structure != new.structure:
            change = f"the arguments were {tree.spell(old.structure)} and are {tree.spell(new.structure)}"
        elif old.leaves == new.leaves:
            change = "the keys of a dict come in another order"
        else:
            i, before, after = next((i, a, b) for i, (a, b) in enumerate(zip(old.leaves, new.leaves)) if a != b)
            keys = "".join(f"[{key!r}]" for key in new.structure.paths()[i][2:])
            name = f"'{self._places(new.structure)[i]}{keys}'"
            if not (isinstance(before, Kind) and isinstance(after, Kind)):
                change = f"the static argument {name} has another value"
            else:
                hint = "; dynamic_axes lets one compilation serve all sizes" * (before.shape != after.shape)
                change = f"{name} was {before} and is {after}{hint}"
        message = f"{self._name} has been compiled {self._compilations} times. This time {change}"
        warnings.warn(message, RecompilationWarning, stacklevel=5)


class _Method(functools.partial[Any]):
    def lower(self, *args: Any, **kwargs: Any) -> Lowered:
        return self.func.lower(*self.args, *args, **kwargs)  # pyright: ignore[reportFunctionMemberAccess]


class _JittedOnArrays(Jitted):
    """For library functions, which expect to meet many shapes and take their options as Python values."""

    def _is_traced(self, x: Any) -> bool:
        return isinstance(x, np.ndarray)

    def _warn(self, old: _Signature, new: _Signature) -> None:
        pass


def jit_on_arrays(f: Callable[..., Any]) -> Jitted:
    return _JittedOnArrays(f)


def _parameters(f: Callable[..., Any]) -> tuple[list[str], list[str] | None]:
    """The names of the positional parameters, and of the others unless any name will do."""
    try:
        parameters = inspect.signature(f).parameters.values()
    except (TypeError, ValueError):
        return [], None
    positional = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    return positional, None if takes_any else [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]


def _named_axes(parameter: str, axes: Mapping[int, str] | Sequence[int]) -> dict[int, str]:
    named = dict(axes) if isinstance(axes, Mapping) else {axis: f"{parameter}.{axis}" for axis in axes}
    if not all(isinstance(axis, int) and isinstance(name, str) and name for axis, name in named.items()):
        raise BadType(f"dynamic_axes['{parameter}'] must map axes to names, as {{0: 'batch'}} does, not {axes}")
    return named


def _listed(keys: int | str | Iterable[int | str]) -> list[int | str]:
    return [keys] if isinstance(keys, int | str) else list(keys)


@overload
def jit(f: Callable[..., Any], /, **options: Any) -> Jitted: ...
@overload
def jit(**options: Any) -> Callable[[Callable[..., Any]], Jitted]: ...
def jit(
    f: Callable[..., Any] | None = None,
    /,
    *,
    static_argnums: int | Iterable[int] = (),
    static_argnames: str | Iterable[str] = (),
    donate_argnums: int | Iterable[int] = (),
    donate_argnames: str | Iterable[str] = (),
    dynamic_axes: DynamicAxes | None = None,
    **options: Any,
) -> Any:
    """Compiles `f` for each new combination of its arguments' shapes, element types and static values.

    A donated argument's memory may be reused for a result. `dynamic_axes={"x": {0: "n"}}` lets one compilation serve
    every extent of that axis; equal names are equal extents. Other options, such as `winograd=`, go to the compiler.
    """

    def decorate(f: Callable[..., Any]) -> Jitted:
        static = _listed(static_argnums) + _listed(static_argnames)
        with located():
            return Jitted(f, static, _listed(donate_argnums) + _listed(donate_argnames), dynamic_axes, options)

    return decorate if f is None else decorate(f)
