"""Compares compiled gradients with central differences."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp, f32, f64

from ...dialects import tensor as tsr
from ...dialects.core.elements import C64, C128, has_tangent
from ...dialects.core.errors import BadType, BadValue, Error
from ...dialects.core.generics import rewritten
from ...dialects.core.types import F32, F64, Array
from ...dialects.syntax.operations import to_dense
from ...passes.rewriting.retype import retype
from ...runtime.values import Data
from ..numpy.complex_parts import from_parts
from ..python import converted
from ..tracing import tree
from ..tracing.arrays.plain import held
from ..tracing.compiling.modules import as_function
from ..tracing.trace import here, located
from ..tracing.tracer import Tracer
from ..tracing.values.forms import Kind
from .derivatives import Argnums, grad, of_chosen
from .jit import Jitted


class WrongGradient(Error, AssertionError):
    pass


@dataclass(frozen=True)
class Report:
    """The element that is furthest from its tolerance, or beyond it."""

    order: int
    place: str
    compiled: float
    numerical: float
    excess: float
    """The error, as a multiple of the tolerance."""

    @property
    def passed(self) -> bool:
        return self.excess <= 1

    def __str__(self) -> str:
        return (
            f"the gradient {'agrees' if self.passed else 'disagrees'} with central differences; the worst element is "
            f"{self.place} at order {self.order}: compiled {self.compiled:.9g}, numerical {self.numerical:.9g}"
        )


def _is_float(x: Any) -> bool:
    return (kind := Kind.of(x)) is not None and has_tangent(kind.dtype)


def _widened(x: Any) -> Array:
    return np.array(x, C128 if np.iscomplexobj(x) else F64)


def _in_reals(x: Any) -> Any:
    """A complex array gains a last axis for its two parts."""
    return np.stack([np.real(x), np.imag(x)], -1) if np.iscomplexobj(x) else x


def _weighted_sum(y: Any, rng: np.random.Generator) -> Any:
    """The weights follow from the positions, since the length may be known only at run time."""
    positions = np.cumsum(np.ones_like(y, F64))
    return np.sum(y * np.cos(rng.uniform(1, 2) * positions + rng.uniform()))


def _projected(f: Callable[..., Any], seed: Sequence[int]) -> Callable[..., Any]:
    """The product of `f` with a fixed random cotangent, in which no errors cancel."""

    def scalar(*arrays: Any) -> Any:
        rng, results = np.random.default_rng(seed), list(filter(_is_float, tree.leaves(f(*arrays))))
        if not results:
            raise BadType("the function gives no floats, so it has no gradient")
        return sum(_weighted_sum(np.ravel(_in_reals(y)), rng) for y in results)

    return scalar


def _on_copies(f: Callable[..., Any]) -> Callable[..., Any]:
    """It is called many times, and may assign into its arguments."""

    def copied(x: Any) -> Any:
        return copy.copy(held(x)) if isinstance(x, Tracer | np.ndarray) else x

    return lambda *args: converted(f)(*tree.map(copied, args))


def check_grad(
    f: Callable[..., Any],
    args: Sequence[Any],
    order: int = 1,
    argnums: Argnums | None = None,
    *,
    step: float = 1e-6,
    rtol: float = 1e-5,
    atol: float = 1e-6,
    samples: int = 1000,
    seed: int = 0,
    raise_on_failure: bool = True,
) -> Report:
    """Checks the derivatives of `f(*args)` up to `order`, in f64, and reports the worst element.

    It varies the floats in the arguments `argnums`, by default in all, and at most `samples` elements of each array.
    """
    with located():
        if order < 1:
            raise BadValue(f"the order must be at least 1, not {order}")
        chosen = range(len(args)) if argnums is None else [argnums] if isinstance(argnums, int) else argnums
        partial, primals = of_chosen(_on_copies(f), chosen, args, {})
        items, structure = tree.flatten(tuple(primals))
        floats = [i for i, item in enumerate(items) if _is_float(item)]
        arrays = [_in_reals(_widened(items[i])) for i in floats]
        if not any(array.size for array in arrays):
            raise BadType("the chosen arguments hold no floats")
    paths = structure.paths()
    names = [f"argument {chosen[paths[i][0]]}{''.join(f'[{key!r}]' for key in paths[i][1:])}" for i in floats]

    def of_floats(*arrays: Any) -> Any:
        given = {
            i: from_parts(x[..., 0], x[..., 1]) if np.iscomplexobj(items[i]) else x for i, x in zip(floats, arrays)
        }
        return partial(*structure.unflatten([given.get(i, item) for i, item in enumerate(items)]))

    rng, reports, function = np.random.default_rng(seed), [], of_floats
    for k in range(1, order + 1):
        scalar = _projected(function, [seed, k])
        function = grad(scalar, tuple(range(len(arrays))))
        value = Jitted(scalar)
        for name, array, gradient in zip(names, arrays, Jitted(function)(*arrays)):
            for flat in rng.permutation(array.size)[:samples]:
                index = tuple(map(int, np.unravel_index(flat, array.shape)))
                numerical, noise = _central_difference(value, arrays, array, index, step)
                excess = abs(float(gradient[index]) - numerical) / (atol + rtol * abs(numerical) + noise)
                place = name + f" at {list(index)}" * bool(index)
                reports.append(
                    Report(k, place, float(gradient[index]), numerical, np.inf if np.isnan(excess) else excess)
                )
    worst = max(reports, key=lambda report: report.excess)
    if raise_on_failure and not worst.passed:
        raise WrongGradient(str(worst)).at(here())
    return worst


def _central_difference(
    f: Callable[..., Any], arrays: Sequence[Array], array: Array, index: tuple[int, ...], step: float
) -> tuple[float, float]:
    """The slope in one element of one of the arrays, and how much of it may be rounding."""
    x = array[index]
    h, values = step * max(1.0, abs(x)), []
    for moved in (x + h, x - h):
        array[index] = moved
        values.append(float(f(*arrays)))
    array[index] = x
    return (values[0] - values[1]) / (2 * h), 2 * np.finfo(F64).eps * abs(values[0]) / h


def check_module_grad(module: ModuleOp, name: str, args: Sequence[Any], *others: Any, **options: Any) -> Report:
    """`check_grad` for a function of a module, all of which is first widened to f64."""
    f, widened = (
        as_function(_in_f64(module), name),
        tree.map(lambda x: _widened(x) if _is_float(x) else x, _as_tuples(args)),
    )
    return check_grad(lambda *given: f(*_like(tuple(args), given)), widened, *others, **options)


def _as_tuples(value: Any) -> Any:
    """With each value of a data type as the tuple of its fields."""
    if not isinstance(value, Data | tuple | list):
        return value
    return tuple(map(_as_tuples, value.fields if isinstance(value, Data) else value))


def _like(original: Any, value: Any) -> Any:
    """The inverse of `_as_tuples`."""
    if isinstance(original, Data):
        return Data(original.constructor, *map(_like, original.fields, value))
    return tuple(map(_like, original, value)) if isinstance(original, tuple) else value


def _in_f64(module: ModuleOp) -> ModuleOp:
    module = module.clone()
    retype(module, lambda attribute: rewritten(attribute, lambda part: f64 if part == f32 else part))
    for op in module.walk():
        if isinstance(op, tsr.ConstantOp) and op.array.dtype in (F32, C64):
            op.attributes["value"] = to_dense(_widened(op.array))
            del op.array
    return module
