"""The class `Tracer`. Python's operators and NumPy's protocols lead from it to `dispatch`."""

from __future__ import annotations

import functools
import math
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from ....dialects import tensor as tsr
from ....dialects.core.elements import C128, is_complex, is_integer, number_kind
from ....dialects.core.errors import BadType, Overflow, Unsupported
from ....dialects.core.types import BOOL, F64, I64, Array, DType
from ....dialects.core.value import Val
from ....runtime.dlpack import is_foreign_array
from ..arrays.memory import CLayout, Lens, Memory
from ..arrays.operands import mapped
from ..trace import builder, current, here, is_tracing
from ..values.text import shown

NUMBERS: dict[type, DType] = {bool: BOOL, int: I64, float: F64, complex: C128}
"""Python's own numbers, which are weak, and the element types that hold them."""
_OUR_MODULES = tuple(f"{__name__.rsplit('.', 4)[0]}.{layer}." for layer in ("frontend", "dialects", "runtime"))
SAME_AS_FUNCTION = frozenset(
    "all any argmax argmin argsort astype clip conj copy cumprod cumsum diagonal dot max mean min prod ravel repeat "  # noqa: SIM905
    "round squeeze std sum swapaxes take trace var".split()
)


def _operator(ufunc: np.ufunc, swap: bool = False) -> Callable[..., Any]:
    """Python's operators keep Python's numbers weak. NumPy's functions do not."""

    def method(self: Tracer, *others: Any) -> Any:
        kinds = Tracer | np.ndarray | np.generic | int | float | complex | list | tuple
        if others and not (isinstance(others[0], kinds) or is_foreign_array(others[0])):
            return NotImplemented
        if self.weak and others and isinstance(others[0], list | tuple):
            return NotImplemented  # a number does not broadcast over a list
        operands = (*others, self) if swap else (self, *others)
        return ON_NUMBERS[ufunc](*operands) if all(map(is_weak, operands)) else dispatch(ufunc, *operands)

    return method


def _operators(ufunc: np.ufunc) -> tuple[Callable[..., Any], Callable[..., Any], Callable[..., Any]]:
    plain = _operator(ufunc)

    def in_place(self: Tracer, other: Any) -> Any:
        result = plain(self, other)
        return store(self, result) if self.is_array and result is not NotImplemented else result

    return plain, _operator(ufunc, swap=True), in_place


class Tracer:
    """An array whose value is known only when the compiled function runs."""

    __slots__ = ("is_boxed", "memory", "weak")

    def __init__(self, value: Val, weak: bool = False, readonly: str = "") -> None:
        self.memory = Memory(value, current().scope, readonly)
        self.weak = weak
        """Whether it stands for a Python number, which takes the precision of the array that it meets."""
        self.is_boxed = False
        """At rank 0, whether it stands for an array rather than a scalar."""

    @staticmethod
    def over(memory: Memory) -> Tracer:
        """An array with this memory."""
        tracer = object.__new__(Tracer)
        tracer.memory, tracer.weak, tracer.is_boxed = memory, False, True
        return tracer

    @property
    def is_array(self) -> bool:
        """Whether it can be assigned into, as NumPy's scalars and Python's numbers cannot."""
        return self.ndim > 0 or self.is_boxed

    @property
    def is_known(self) -> bool:
        """Whether its value is at hand while tracing."""
        return False

    def concrete(self) -> Any:
        """Its plain value if that is known, for a use that compiled code will not follow."""
        return self

    def as_traced(self) -> Tracer:
        """The same array, on which NumPy's functions build code even if its value is known."""
        if not self.is_known:
            return self
        alias = Tracer.over(self.memory.alias())
        alias.is_boxed = self.is_boxed
        return alias

    @property
    def value(self) -> Val:
        """What it holds now."""
        return self.memory.read()

    def value_as(self, dtype: DType) -> Val:
        """What it holds, converted. One of Python's integers must fit, as in NumPy."""
        value = self.value
        if self.weak and value.dtype == I64 and is_integer(dtype) and dtype != I64:
            builder()
            fits = (value >= tsr.lowest(dtype)) & (value <= min(tsr.highest(dtype), tsr.highest(I64)))
            tsr.require(fits, f"{{}} does not fit in {dtype}", value, error=Overflow)
        require_no_lost_part(value.dtype, dtype)
        return value.astype(dtype)

    @property
    def python_class(self) -> type:
        """The class that the value would have in Python."""
        return np.ndarray if self.is_array else type(self.dtype.type(0).item()) if self.weak else self.dtype.type

    @property
    def __class__(self) -> type:  # pyright: ignore[reportIncompatibleMethodOverride]
        """`isinstance`, `match` and `singledispatch` ask this. Only the front end itself sees a tracer."""
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") == "abc":
            frame = frame.f_back
        is_ours = frame.f_globals.get("__name__", "").startswith(_OUR_MODULES)
        return type(self) if is_ours or not self.memory.home.open else self.python_class

    # Assignment and aliasing

    def assign(self, new: Tracer) -> None:
        """Replaces the contents with others of the same shape and element type, as `x[...] = new` does."""
        self.memory.write(current().builder.coerce(new.value, self.value.type))

    def viewed(
        self,
        read: Callable[[Tracer], Tracer],
        write: Callable[[Tracer, Tracer], Tracer] | None = None,
        layout: CLayout | None = None,
    ) -> Tracer:
        """`read(self)` as a view, which follows assignments to this array.

        `write(base, new)` gives the base with the view's elements replaced. Without it the view is read-only.
        """
        result = Tracer(read(Tracer(self.value)).value)
        result.is_boxed, result.memory.layout = True, layout
        result.memory.lens = Lens(
            self.memory,
            lambda base: read(Tracer(base)).value,
            write and (lambda base, new: base.builder.coerce(write(Tracer(base), Tracer(new)).value, base.type)),
            self.memory.root.state,
        )
        return result

    def maybe_view(self, result: Tracer) -> Tracer:
        """`result`, where NumPy may give a view of this array or a copy. Assigning to one makes the other stale."""
        result = Tracer(result.value)
        result.memory.may_overlap(self.memory.overlapping())
        return result

    # What NumPy's arrays have

    @property
    def shape(self) -> tuple[Any, ...]:
        """Integers, and weak tracers for the extents that are dynamic."""
        return tuple(n if isinstance(n, int) else Tracer(n, weak=True) for n in self.value.shape)

    @property
    def dtype(self) -> DType:
        return self.value.dtype

    @property
    def ndim(self) -> int:
        return self.value.ndim

    @property
    def size(self) -> Any:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> Any:
        return self.size * self.itemsize

    @property
    def T(self) -> Tracer:
        return dispatch(np.transpose, self)

    @property
    def mT(self) -> Tracer:
        return dispatch(np.swapaxes, self, -1, -2)

    @property
    def real(self) -> Tracer:
        return dispatch(np.real, self) if is_complex(self.dtype) else self

    @real.setter
    def real(self, value: Any) -> None:
        self.real[...] = value

    @property
    def imag(self) -> Tracer:
        return dispatch(np.imag, self)

    @imag.setter
    def imag(self, value: Any) -> None:
        self.imag[...] = value

    def reshape(self, *shape: Any, **options: Any) -> Tracer:
        return dispatch(np.reshape, self, shape[0] if len(shape) == 1 else shape, **options)

    def transpose(self, *axes: Any) -> Tracer:
        return dispatch(np.transpose, self, axes[0] if len(axes) == 1 else axes or None)

    def flatten(self, order: str = "C") -> Tracer:
        return dispatch(np.copy, Tracer(dispatch(np.ravel, Tracer(self.value) if order in "CF" else self, order).value))

    @property
    def flat(self) -> FlatElements:
        return FlatElements(self)

    @flat.setter
    def flat(self, values: Any) -> None:
        self.flat[:] = values

    def tolist(self) -> Any:
        return [row.tolist() for row in self] if self.ndim else self.item()

    def item(self, *index: Any) -> Tracer:
        index = index[0] if len(index) == 1 and isinstance(index[0], tuple) else index
        element = self.flat[index[0]] if len(index) == 1 else self[index] if index else self.reshape(())
        if is_integer(self.dtype):
            from ..numbers.integers import as_integer  # which is built on tracers

            return as_integer(as_tracer(element))
        return Tracer(as_tracer(element).value.astype(NUMBERS[type(self.dtype.type(0).item())]), weak=True)

    def __getattr__(self, name: str) -> Any:
        method = None if name.startswith("_") else getattr(np.ndarray, name, None)
        if method is None:
            raise AttributeError(f"a traced array has no attribute '{name}'")
        same = name in SAME_AS_FUNCTION and method not in FUNCTIONS
        if not same and method not in FUNCTIONS:
            raise NoSuchAttribute(f"ndarray.{name} is not supported on traced values").at(here())
        bound = functools.partial(dispatch, getattr(np, name) if same else method, self)
        return bound if callable(method) else bound()

    def __array_namespace__(self, *, api_version: str | None = None) -> ModuleType:
        """NumPy itself, whose functions take tracers."""
        return np.empty(0).__array_namespace__(api_version=api_version)  # pyright: ignore[reportArgumentType]

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
        for_the_store = () if method != "__call__" else ("where",) if out is None else ("where", "casting")
        storing = {name: options.pop(name) for name in for_the_store if name in options}
        result = dispatch(ufunc if method == "__call__" else getattr(ufunc, method), *inputs, **options)
        if out is None:  # where a mask is false, NumPy leaves what the memory held
            return mapped(lambda y: np.where(storing["where"], y, np.zeros_like(y)), result) if storing else result
        put = functools.partial(store, **storing)
        return put(out[0], result) if len(out) == 1 else tuple(map(put, out, result))

    def __array_function__(self, function: Any, types: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        return dispatch(function, *args, **kwargs)

    def __getitem__(self, index: Any) -> Tracer:
        return dispatch(operator.getitem, self, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        dispatch(operator.setitem, self, index, value)

    def __len__(self) -> int:
        if not self.ndim:
            raise BadType("a scalar has no length").at(here())
        if not isinstance(length := self.shape[0], int):
            raise BadType("this array's length is dynamic; use .shape[0]").at(here())
        return length

    def __iter__(self) -> Iterator[Tracer]:
        return (self[i] for i in range(len(self)))

    def __contains__(self, item: Any) -> bool:
        return bool(dispatch(np.any, self == item))

    def __copy__(self, _: object = None) -> Tracer:
        return dispatch(np.copy, self) if self.is_array else Tracer(self.value, self.weak)

    __deepcopy__ = __copy__

    __add__, __radd__, __iadd__ = _operators(np.add)
    __sub__, __rsub__, __isub__ = _operators(np.subtract)
    __mul__, __rmul__, __imul__ = _operators(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators(np.true_divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators(np.floor_divide)
    __mod__, __rmod__, __imod__ = _operators(np.remainder)
    __pow__, __rpow__, __ipow__ = _operators(np.power)
    __matmul__, __rmatmul__, __imatmul__ = _operators(np.matmul)
    __and__, __rand__, __iand__ = _operators(np.bitwise_and)
    __or__, __ror__, __ior__ = _operators(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _operators(np.bitwise_xor)
    __lshift__, __rlshift__, __ilshift__ = _operators(np.left_shift)
    __rshift__, __rrshift__, __irshift__ = _operators(np.right_shift)
    __divmod__, __rdivmod__ = _operator(np.divmod), _operator(np.divmod, swap=True)
    __lt__, __le__ = _operator(np.less), _operator(np.less_equal)
    __gt__, __ge__ = _operator(np.greater), _operator(np.greater_equal)
    __eq__, __ne__ = _operator(np.equal), _operator(np.not_equal)
    __neg__, __pos__ = _operator(np.negative), _operator(np.positive)
    __abs__, __invert__ = _operator(np.absolute), _operator(np.invert)

    # What needs the value

    def _refuse(self, use: str, remedy: str) -> NoReturn:
        raise NeedsValue(f"a traced value ({self.value.type}) cannot {use}; {remedy}").at(here())

    def __bool__(self) -> bool:
        remedy = "use pb.cond or pb.while_loop, or move the test into a function that is"
        self._refuse("be tested in code that is not converted", remedy)

    def __index__(self) -> int:
        self._refuse("be used as a Python integer", "mark the argument static, or index pb.asarray(array) with it")

    def __float__(self) -> float:
        self._refuse("be used as a Python number", "use NumPy's functions, and store it only in pb.asarray(array)")

    def __array__(self, *_: Any, **__: Any) -> Array:
        self._refuse("become a plain array", "use pb.asarray on it, or on the plain array that it indexes")

    def __hash__(self) -> int:
        self._refuse("be a key or the member of a set", "compare it with ==")

    def __format__(self, specification: str) -> str:
        return repr(self)

    def __repr__(self) -> str:
        if is_tracing() and current().tentative and not self.ndim:
            self._refuse("be shown", "show a Python value")
        content = self.memory.state
        return shown(content.type if isinstance(content, Val) else "stale", self.weak)


class FlatElements:
    """`x.flat`."""

    def __init__(self, array: Tracer) -> None:
        self.base = array

    def __getitem__(self, index: Any) -> Any:
        return self.base.flatten()[index]

    def __setitem__(self, index: Any, values: Any) -> None:
        elements = self.base.flatten()
        if (values := as_tracer(values, elements.dtype)).ndim:  # which are repeated as needed
            shape = elements[index].shape
            values = values.ravel()[dispatch(np.arange, math.prod(shape)) % values.size].reshape(shape)
        elements[index] = values
        self.base[...] = elements.reshape(self.base.shape)

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))


class NeedsValue(BadType):
    """Python asked a tracer for its value."""


class NoSuchAttribute(Unsupported, AttributeError):
    pass


def require_no_lost_part(source: DType, target: DType) -> None:
    if is_complex(source) and number_kind(target) in "fi":
        remedy = "take their .real or abs(), or make the array that is to hold them complex"
        raise BadType(f"complex numbers would lose their imaginary parts as {target}; {remedy}").at(here())


def is_weak(x: Any) -> bool:
    return x.weak if isinstance(x, Tracer) else type(x) in NUMBERS


def is_traced(x: Any) -> bool:
    """Whether it is a tracer whose value only the compiled code will know."""
    return isinstance(x, Tracer) and not x.is_known


def holds_tracer(x: Any) -> bool:
    """Whether it is traced, or lists, tuples or slices with something traced inside."""
    if isinstance(x, slice):
        x = x.start, x.stop, x.step
    return is_traced(x) or (isinstance(x, list | tuple) and any(map(holds_tracer, x)))


# These are built on the class, whose methods call them.
from .conversion import as_tracer  # noqa: E402
from .dispatching import FUNCTIONS, ON_NUMBERS, dispatch, store  # noqa: E402
