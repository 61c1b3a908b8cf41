"""`jit`: traces a function once for each signature of its arguments, and from then on calls native code."""

from __future__ import annotations

import functools
import inspect
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, SupportsIndex, overload

import numpy as np
from optree import PyTreeSpec
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Attribute
from xdsl.passes import ModulePass

from ...dialects.core.errors import BadType, BadValue
from ...dialects.syntax.text import to_text
from ...lowering.stages import Pipeline, text_after
from ...runtime.dlpack import can_be_viewed
from ..python import Wrapper, callee, converted, is_users_class
from ..tracing import outside, tree
from ..tracing.compiling.pipelines import rewritten_by
from ..tracing.compiling.reuse import Call, Compiled, Traces
from ..tracing.compiling.signatures import Signature, Unpack, is_traceable, kind_of, static_key
from ..tracing.compiling.staging import Staged, name_of, stage
from ..tracing.outside.record import Numbers
from ..tracing.trace import ACTIVE, located
from ..tracing.values.forms import Kind
from .pickling import global_name
from .rewriting import call_rewritten

QUIET_COMPILATIONS = 8
DynamicAxes = Mapping[str, Mapping[int, str] | Sequence[int]]


class RecompilationWarning(UserWarning):
    pass


class _Whole:
    """An object that is not flattened."""

    def __init__(self, item: Any) -> None:
        self.item = item


def _shown(x: Any) -> Any:
    return x.item if isinstance(x, _Whole) else x


def _require_hashable(x: Any) -> None:
    if type(x).__hash__ is None and not (isinstance(x, list) or is_users_class(type(x))):
        raise BadType(f"an argument that is not traced must be hashable, and a {type(x).__name__} is not")


@dataclass(frozen=True)
class Lowered:
    """A function traced for some arguments."""

    module: ModuleOp
    name: str
    options: Mapping[str, Any]

    def as_text(self, stage: str = "traced", locations: bool = False) -> str:
        """The IR as traced, or after one of the stages of the default pipeline, or else "llvm" or "asm"."""
        if stage == "traced":
            return to_text(self.module, locations=locations)
        return text_after(self.module, [self.name], stage, locations, **self.options)


class Jitted(Wrapper):
    """What `jit` returns."""

    _pipeline: Pipeline | None = None

    def __init__(
        self,
        f: Callable[..., Any],
        static: Iterable[int | str] = (),
        donated: Iterable[int | str] = (),
        dynamic_axes: DynamicAxes | None = None,
        options: Mapping[str, Any] | None = None,
        pipeline: Pipeline | None = None,
    ) -> None:
        if not callable(f):
            raise BadType(f"expected a function, found {type(f).__name__}")
        functools.update_wrapper(self, f, updated=())
        self._f, self._name, self._options, self._pipeline = f, name_of(f), options or {}, pipeline
        self._positional, self._keywords, self._takes_more = _parameters(f)
        self._static, self._donated = set(map(self._parameter, static)), set(map(self._parameter, donated))
        self._dynamic = {self._parameter(name): _named_axes(name, axes) for name, axes in (dynamic_axes or {}).items()}
        self._forget()

    def _forget(self) -> None:
        self._traces, self._count = Traces(True, {**self._options, "pipeline": self._pipeline}), 0
        self._signature: Signature | None = None
        self._latest: tuple[Unpack, Compiled] | None = None

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if ACTIVE.get() is not None:
            return callee(self)(*args, **kwargs)
        if self._latest is not None:  # most calls are like the last
            unpack, compiled = self._latest
            found = (given := unpack(args, kwargs)) and compiled.guard(self._f, given[1])
            if given and type(found) is tuple and (results := compiled.attempt(given[0] + found[0])) is not None:
                if compiled.replay is not None:
                    compiled.repeat(found[1], (args, kwargs), results)
                return compiled.rebuild(results)
        with located():
            return self._call(self._flatten(args, kwargs))

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else _Method(self, instance)

    def __repr__(self) -> str:
        return f"<jit of {self._name}>"

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return global_name(self) or super().__reduce_ex__(protocol)

    def __getstate__(self) -> dict[str, Any]:
        return {name: x for name, x in vars(self).items() if name not in ("_traces", "_signature", "_latest")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    def lower(self, /, *args: Any, **kwargs: Any) -> Lowered:
        """Traces the function for arguments like these, without compiling it."""
        with located():
            staged = self.stage(*args, **kwargs)
            return Lowered(rewritten_by(self._pipeline, staged.shown(), staged.name), staged.name, self._options)

    def stage(self, /, *args: Any, **kwargs: Any) -> Staged:
        """The function's Python runs once. What it changes stays so, unless that needs values from compiled code."""
        staged = self._stage(self._flatten(args, kwargs))
        staged.repeater.repeat_without_results()
        return staged

    def _call(self, call: Call) -> Any:
        call, family, found, staged, changed = self._traces.choose(call, self._stage)
        if staged is not None:
            self._count += 1
            if self._count == QUIET_COMPILATIONS + 1:
                self._warn(call.signature, staged.record.unrepeatable, changed)
            self._signature, self._latest = call.signature, None
        else:
            family.unpack = family.unpack or call.signature.unpacker(call.items)
            self._latest = family.unpack, found[0]
        if (writes := found[0].writes) and (writes.targets or writes.distinct):
            signature = call.signature.with_second_names(call.items, {*writes.targets, *writes.distinct})
            if signature != call.signature:
                return self._call(replace(call, signature=signature))
        return call.run(*found)

    def inside_a_trace(self) -> Callable[..., Any]:
        f = outside.attribute(self, "_f")
        if (pipeline := self._pipeline) is None:
            return f

        def with_static_shown(*args: Any, **kwargs: Any) -> Any:
            return converted(f)(*map(_shown, args), **{name: _shown(x) for name, x in kwargs.items()})

        def call(*args: Any, **kwargs: Any) -> Any:
            return call_rewritten(with_static_shown, self._name, pipeline, *self._hide_static(args, kwargs))

        return call

    # Signatures

    def _parameter(self, key: int | str) -> int | str:
        """A parameter's name, or else its position, which counts from the last argument if it is negative."""
        if isinstance(key, str):
            if self._keywords is not None and key not in (*self._positional, *self._keywords):
                raise BadValue(f"{self._name} has no parameter '{key}'")
            return key
        if key >= len(self._positional) or (key < 0 and self._takes_more):
            return key
        if key < -len(self._positional):
            raise BadValue(f"{self._name} has no parameter {key}: it has {len(self._positional)} positional ones")
        return self._positional[key]

    def _among(self, chosen: Collection[int | str], count: int) -> set[int | str]:
        """The chosen parameters, in a call with this many positional arguments."""
        return {self._parameter(key + count) if isinstance(key, int) and -count <= key < 0 else key for key in chosen}

    def _hide_static(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, Any]:
        if not (static := self._static and self._among(self._static, len(args))):
            return args, kwargs
        hidden = tuple(_Whole(x) if self._parameter(i) in static else x for i, x in enumerate(args))
        return hidden, {name: _Whole(x) if name in static else x for name, x in kwargs.items()}

    def _places(self, structure: PyTreeSpec) -> list[int | str]:
        """The parameter that each leaf belongs to."""
        return [path[1] if path[0] else self._parameter(path[1]) for path in structure.paths()]

    def _is_traced(self, x: Any) -> bool:
        return is_traceable(x)

    def _flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Call:
        found, structure, orders = tree.flatten_whole(self._hide_static(args, kwargs))
        items = list(map(_shown, found))
        keys = [kind_of(x) if self._is_traced(x) else static_key(item) for x, item in zip(found, items)]
        for item, key in zip(items, keys):
            if not isinstance(key, Kind):
                _require_hashable(item)
        for i, place in enumerate(self._places(structure) if self._dynamic else ()):
            if place in self._dynamic and isinstance(kind := keys[i], Kind):
                names = self._extent_names(place, kind)
                keys[i] = replace(kind, shape=tuple(None if name else n for name, n in zip(names, kind.shape)))
        return Call(self._f, (args, kwargs), items, Signature(structure, tuple(keys), tuple(orders)))

    def _extent_names(self, place: int | str, kind: Kind) -> list[str]:
        names = [""] * len(kind.shape)
        for axis, name in self._dynamic[place].items():
            if not -len(names) <= axis < len(names):
                raise BadValue(f"dynamic_axes names axis {axis} of '{place}', which is {kind}")
            names[axis] = name
        return names

    def _stage(self, call: Call, numbers: Numbers | None = None) -> Staged:
        signature, donated = call.signature, self._among(self._donated, len(call.arguments[0]))
        attributes: list[dict[str, Attribute]] = []
        for key, place in zip(signature.leaves, self._places(signature.structure)):
            if isinstance(key, Kind):
                attributes.append({"graph.donated": UnitAttr()} if place in donated else {})
                if place in self._dynamic:
                    attributes[-1]["graph.extents"] = ArrayAttr(map(StringAttr, self._extent_names(place, key)))

        def body(*args: Any, **kwargs: Any) -> Any:
            return callee(self._f)(*args, **kwargs)

        return stage(body, self._name, signature.form(call.items), attributes, self._f, numbers)

    def _warn(self, new: Signature, unrepeatable: str, changed: str) -> None:
        old = self._signature or new
        if unrepeatable or changed or old == new:
            change = f"{changed} has changed" if changed and not unrepeatable else unrepeatable or "it was forgotten"
        elif old.structure != new.structure:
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
        message = f"{self._name} has been compiled {self._count} times. This time {change}"
        warnings.warn(message, RecompilationWarning, stacklevel=4)


class _Method(functools.partial[Any]):
    def lower(self, *args: Any, **kwargs: Any) -> Lowered:
        return self.func.lower(*self.args, *args, **kwargs)  # pyright: ignore[reportFunctionMemberAccess]


class _JittedOnArrays(Jitted):
    """For library functions, which expect to meet many shapes and take their options as Python values."""

    def _is_traced(self, x: Any) -> bool:
        return isinstance(x, np.ndarray) or can_be_viewed(x)

    def _warn(self, new: Signature, unrepeatable: str, changed: str) -> None:
        pass


def jit_on_arrays(f: Callable[..., Any]) -> Jitted:
    return _JittedOnArrays(f)


def _parameters(f: Callable[..., Any]) -> tuple[list[str], list[str] | None, bool]:
    """The names of the positional parameters, those of the others unless any will do, and whether it has `*args`."""
    try:
        parameters = inspect.signature(f).parameters.values()
    except (TypeError, ValueError):
        return [], None, True
    positional = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    keywords = [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    return positional, None if takes_any else keywords, any(p.kind is p.VAR_POSITIONAL for p in parameters)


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
    pipeline: str | Iterable[ModulePass | str] | None = None,
    **options: Any,
) -> Any:
    """Compiles `f` for each new combination of its arguments' shapes, element types and static values.

    A donated argument's memory may be reused for a result. `dynamic_axes={"x": {0: "n"}}` lets one compilation serve
    every extent of that axis; equal names are equal extents. A `pipeline` of passes rewrites the traced module before
    it is compiled. Other options, such as `winograd=`, go to the compiler.
    """

    def decorate(f: Callable[..., Any]) -> Jitted:
        static = _listed(static_argnums) + _listed(static_argnames)
        with located():
            passes = pipeline if pipeline is None or isinstance(pipeline, Pipeline) else Pipeline(pipeline)
            return Jitted(f, static, _listed(donate_argnums) + _listed(donate_argnames), dynamic_axes, options, passes)

    return decorate if f is None else decorate(f)
