"""Which code that is not converted may run in traced control flow: only what is known to have no effects."""

from __future__ import annotations

import builtins
import collections
import copy
import dataclasses
import decimal
import enum
import fractions
import functools
import itertools
import operator
import types
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sequence
from typing import Any

import numpy as np
from optree import PyTreeSpec
from xdsl.ir import Block

from ....dialects.core.errors import Unsupported
from ...tracing.outside.libraries import HOLD_THEIR_ARGUMENTS, READ_CONTAINER
from ...tracing.sources.origins import Origin, is_ours, origin_of
from ...tracing.trace import current
from ...tracing.tracer import Tracer
from ...tracing.values import rows
from ..carrying.effects import changed, context, is_new, refuse, traced
from ..objects.methods import callee, is_written_out
from ..rewriting.syntax import SUPPORT


def _named(module: object, names: str) -> set[Any]:
    return {getattr(module, name) for name in names.split() if hasattr(module, name)}


ITERATE = {
    *_named(
        builtins, "list tuple set frozenset dict zip enumerate reversed iter map filter sorted sum min max any all"
    ),
    *_named(collections, "deque OrderedDict defaultdict Counter"),
    *(x for name, x in vars(itertools).items() if not name.startswith("_")),
    *(itertools.chain.from_iterable, functools.reduce),
}
"""These take the items of their arguments."""
KEEP_ITEMS = {
    *_named(builtins, "list tuple dict zip enumerate reversed iter len map filter next vars"),
    *_named(itertools, "chain product combinations permutations islice pairwise zip_longest"),
    copy.copy,
}
"""These pass on the items of their arguments without a look at them."""
_COMPUTE = {
    *_named(builtins, "abs bin bool bytes chr complex divmod float format hash hex int len next object oct ord pow"),
    *_named(builtins, "range repr round str hasattr getattr vars globals id"),
    *_named(operator, "add sub mul truediv floordiv mod pow matmul neg pos abs invert and_ or_ xor lshift rshift"),
    *_named(operator, "lt le eq ne ge gt not_ truth is_ is_not index getitem contains itemgetter attrgetter"),
    *_named(copy, "copy deepcopy"),
    *_named(dataclasses, "replace asdict astuple"),
    *_named(np, "array asarray asanyarray ascontiguousarray asfortranarray zeros ones empty full arange eye identity"),
    *_named(np, "tri indices fromiter fromfunction isscalar iterable dtype finfo iinfo issubdtype promote_types"),
    *_named(np, "tril_indices triu_indices diag_indices broadcast_shapes ndindex ndenumerate errstate vectorize"),
    *_named(np, "hanning hamming blackman bartlett kaiser poly1d isdtype require"),
    *_named(np, "asarray_chkfinite binary_repr base_repr broadcast frompyfunc mask_indices nditer row_stack geterr"),
    *_named(operator, "concat countOf indexOf inv length_hint"),
    *_named(np.fft, "fftfreq rfftfreq"),
    *(fractions.Fraction, decimal.Decimal, collections.namedtuple, functools.wraps, functools.cmp_to_key),
}
_COMPUTING_MODULES = ("math", "cmath", "_bisect", "statistics", "scipy.special", "scipy.linalg")
_COMPUTING_MODULES += (
    "numpy.polynomial",
    "numpy.ma",
    "numpy.lib.stride_tricks",
    "numpy.lib.array_utils",
    "numpy.testing",
)
_COMPUTING_MODULES += (
    "numpy.lib._index_tricks",
    "numpy.lib._polynomial",
    "numpy.lib._shape_base",
    "numpy._core.numeric",
    "numpy._core.shape_base",
)
_DISTRIBUTIONS = ("scipy._lib._util", "scipy._lib.array_api_extra", "scipy.stats._multivariate")
_DISTRIBUTIONS += tuple(f"scipy.stats._{name}" for name in ("distn", "continuous", "discrete", "covariance"))
"""SciPy's distributions and their helpers. But for drawing from them, their methods only compute."""
_CHANGE_THEIR_FIRST = _named(operator, "iadd isub imul itruediv ifloordiv imod ipow imatmul iand ior ixor setitem")
_WRITE_FILES = _named(np, "save savez savez_compressed savetxt")
"""All else that NumPy dispatches on its arrays only computes, or assigns into them as converted code does."""
_ARRAY_METHODS = {"flatten", "reshape", "transpose", "fill", "item", "tolist", "tobytes", "view", "conjugate", "ptp"}
_STORE = {"append", "appendleft", "insert", "get", "setdefault", "pop", "__setitem__", "__init__"}
_VALUES = (str, bytes, int, float, complex, range, slice, types.NoneType, types.EllipsisType, enum.Enum, PyTreeSpec)
_VALUES += (fractions.Fraction, decimal.Decimal, np.generic, np.dtype, np.ufunc, np.finfo, np.iinfo, types.UnionType)
_CONTAINERS = (list, tuple, dict, set, frozenset, collections.deque, MappingView, types.MappingProxyType)
_CACHED = type(functools.cache(abs))
_CALLED_BY_NAME = {"__init__", "__post_init__", "__new__", "__enter__", "__exit__", "__init_subclass__"}
_CALLED_BY_NAME |= {"__repr__", "__str__", "__class_getitem__", "__set_name__"}
"""Special methods that a library's function does not call on what it is handed, or only to word an error."""
AS_ITERABLE = frozenset({"__iter__", "__next__", "__len__", "__getitem__", "__getattr__"})
AS_KEY = frozenset({"__hash__", "__eq__"})
AS_COMPARED = AS_KEY | {"__ne__", "__lt__", "__le__", "__gt__", "__ge__"}
AS_ORIGINAL = frozenset({"__copy__", "__deepcopy__", "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__"})
AS_TEXT = frozenset({"__format__", "__str__", "__repr__"})


def owner_of(f: object) -> object:
    """The object that a method is bound to."""
    owner = getattr(f, "__self__", None) if callable(f) and not isinstance(f, type) else None
    return None if isinstance(owner, types.ModuleType | type) else owner


def is_among(f: object, functions: set[Any] | Mapping[Any, Any]) -> bool:
    return not isinstance(f, types.MethodType) and type(f).__hash__ is not None and f in functions


def only_holds(f: object) -> bool:
    """Whether a call keeps its arguments as they are, and does nothing else."""
    if is_among(f, HOLD_THEIR_ARGUMENTS) or isinstance(f, enum.EnumType):
        return True
    if not isinstance(f, type) or type(f).__call__ is not type.__call__:
        return False
    made_by = (getattr(f, name, None) for name in ("__new__", "__init__", "__post_init__", "__setattr__"))
    factories = (x.default_factory for x in dataclasses.fields(f)) if dataclasses.is_dataclass(f) else ()
    is_simple = dataclasses.is_dataclass(f) or hasattr(f, "_fields") or issubclass(f, BaseException)
    is_simple |= f.__init__ is object.__init__ and f.__new__ is object.__new__
    is_written = any(map(is_written_out, made_by))
    return is_simple and not is_written and all(x is dataclasses.MISSING or computes(x) for x in factories)


def computes(f: object) -> bool:
    if is_among(f, _COMPUTE) or is_among(f, ITERATE) or only_holds(f):
        return True
    if isinstance(f, np.ufunc | _CACHED | operator.itemgetter | np.poly1d):
        return True
    if hasattr(f, "_implementation") and hasattr(f, "__wrapped__"):
        return f not in _WRITE_FILES
    if isinstance(f, type):
        is_librarys_warning = issubclass(f, Warning) and origin_of(f) is not Origin.USER
        return issubclass(f, np.generic) or is_librarys_warning or f.__module__.startswith(_COMPUTING_MODULES)
    if isinstance(cls := getattr(f, "__self__", None), type):
        return cls in (object, tuple, dict, float, int, str) or hasattr(cls, "_fields")
    return (getattr(f, "__module__", None) or type(f).__module__).startswith(_COMPUTING_MODULES)


def _is_of_distributions(x: object) -> bool:
    return isinstance(module := getattr(x, "__module__", None), str) and module.startswith(_DISTRIBUTIONS)


def require_harmless(f: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
    """Before a call, in traced control flow, of something that is not converted."""
    name = getattr(f, "__name__", type(f).__name__)
    if isinstance(f, types.MethodDescriptorType | types.WrapperDescriptorType) and args:
        owner, args = args[0], args[1:]
    else:
        owner = owner_of(f)
    if f is print and "file" not in kwargs and not current().tentative:
        return  # which shows what tracing sees
    if is_ours(f) or only_holds(f) or f is dataclasses.replace:
        return
    if _is_of_distributions(f) and not any(word in name for word in ("rvs", "random")):
        for x in (*args, *kwargs.values()):
            if not _is_of_distributions(getattr(x, "dist", x)):
                require_inert(x, f"give {name}")
        return
    if isinstance(owner, np.ndarray | Tracer):
        is_known = name in _ARRAY_METHODS or hasattr(np, name) or name.startswith("__")
    elif isinstance(owner, _CONTAINERS):
        is_known = isinstance(owner, tuple) or name in (*READ_CONTAINER, "get") or changed(owner) is owner
    elif owner is not None and not isinstance(owner, _VALUES):
        is_known = changed(owner) is owner
    elif is_among(f, _CHANGE_THEIR_FIRST) and args:
        is_known = isinstance(args[0], (*_VALUES, tuple, np.ndarray, Tracer)) or changed(args[0]) is args[0]
    else:
        is_known = owner is not None or computes(f)
    if not is_known:
        refuse(f"call {name}, which may have effects,", "call it beforehand, and index its results")
    if isinstance(owner, dict) and name in _STORE:
        require_inert(args[:1], "use as a key", AS_KEY)
    elif not (isinstance(owner, list | collections.deque) and name in _STORE):
        for x in (*args, *kwargs.values()):
            require_inert(x, f"give {name}", _asked_by(f, owner, kwargs))


def _asked_by(f: object, owner: object, kwargs: Mapping[str, Any]) -> frozenset[str] | None:
    """The special methods that a call may use of its arguments, where those are known."""
    if f is copy.copy or f is copy.deepcopy:
        return AS_ORIGINAL
    if is_among(f, {sorted, min, max}):
        return AS_ITERABLE if kwargs.get("key") else AS_ITERABLE | AS_COMPARED
    if isinstance(owner, list) and getattr(f, "__name__", "") in ("index", "count", "remove"):
        return AS_COMPARED
    is_shallow = isinstance(owner, list | dict | collections.deque) or is_among(f, KEEP_ITEMS) or f is id
    return AS_ITERABLE if is_shallow else None


def require_inert(x: object, action: str, asked: frozenset[str] | None = None) -> None:
    """Refuses what would run code with unknown effects, if it were `asked` for these special methods, or for any."""
    pending, visited, is_deep = [x], set[int](), asked is not AS_ITERABLE
    while pending:
        if id(x := pending.pop()) in visited or isinstance(x, (*_VALUES, np.ndarray, Tracer, type, types.ModuleType)):
            continue
        visited.add(id(x))
        if isinstance(x, Iterator) and (asked is None or "__next__" in asked):
            changed(x)
        elif method := _hidden_method(x, asked):
            refuse(f"{action} a {type(x).__name__}, whose {method} it would call unchecked,", "call that yourself")
        elif callable(x) and isinstance(x, types.FunctionType | types.BuiltinFunctionType | types.MethodType):
            if asked is None and not (_is_converted(x) or is_ours(x) or computes(x)):
                refuse(f"{action} the function {x.__name__}, which it would call unchecked,", "call that yourself")
        elif not (isinstance(x, (*_CONTAINERS, types.SimpleNamespace, functools.partial)) or _is_known_class(x)):
            refuse(f"{action} a {type(x).__name__}, which may have effects,", "use it beforehand")
        elif is_deep:
            pending += _parts(x)


def _is_converted(f: object) -> bool:
    return isinstance(f, types.FunctionType) and SUPPORT in f.__code__.co_freevars


def _is_known_class(x: object) -> bool:
    """Whether its class is ours, or the user's. Those do nothing unasked but through their special methods."""
    return (
        origin_of(type(x)) not in (Origin.STANDARD, Origin.EXTENSION) or is_new(x) or computes(x) or type(x) is object
    )


def _hidden_method(x: object, asked: frozenset[str] | None) -> str | None:
    if type(x).__module__.partition(".")[0] == "numpy":
        return None
    members = ((name, f) for cls in type(x).__mro__ for name, f in vars(cls).items() if name.startswith("__"))
    written = ((name, f) for name, f in members if is_written_out(f))
    hidden = ((name, f) for name, f in written if (name not in _CALLED_BY_NAME if asked is None else name in asked))
    return next((name for name, f in hidden if current().tentative or not _proves_harmless(f, x)), None)


def _proves_harmless(method: types.FunctionType, x: object) -> bool:
    """Where unrolling is no way out, a method may run if its converted form, tried on the object, has no effects."""
    others = [0 if method.__name__ == "__getitem__" else x] * (method.__code__.co_argcount - 1)
    try:
        with current().builder.inside(Block()), traced(context().what, may_assign=False):
            if isinstance(result := callee(method)(x, *others), Iterator):
                next(result, None)
    except Exception as error:  # any other only shows that the method takes other operands
        return not isinstance(error, Unsupported)
    return True


def _parts(x: object) -> Iterable[object]:
    if isinstance(x, Mapping):
        return (*x.keys(), *x.values())
    if isinstance(x, _CONTAINERS) and isinstance(x, Iterable):
        return (part for part in x if type(part) not in (float, int, rows.Rows, rows.Past, rows.Live))
    return getattr(x, "__dict__", {}).values() if dataclasses.is_dataclass(x) else ()
