"""The transformations that are not derivatives: `vmap`, `checkpoint` and `custom_vjp`, with JAX's signatures."""

from __future__ import annotations

import functools
import inspect
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, SupportsIndex

import numpy as np

from ...dialects import autodiff, graph
from ...dialects import tensor as tsr
from ...dialects.core.errors import BadType, BadValue
from ...dialects.core.value import Val
from ..python import converted
from ..tracing import outside, tree
from ..tracing.forms import Form, Kind, Leaf, Mismatch
from ..tracing.kept import Kept
from ..tracing.reuse import call_compiled
from ..tracing.staging import ARGUMENT, closure, name_of, result_form, traced_leaves
from ..tracing.trace import builder, current, located
from ..tracing.tracer import Tracer, as_tracer
from ..tracing.writes import Lent
from .derivatives import Function, conformed, is_float, of_chosen, transformed
from .pickling import global_name


def _axis_of_each_leaf(axes: Any, value: Any) -> list[int | None]:
    """`axes` has the structure of `value`, but may stop short: one axis then serves all the leaves below."""
    listed, structure = tree.flatten(axes, is_leaf=lambda axis: axis is None)
    if not all(axis is None or isinstance(axis, int) for axis in listed):
        raise BadType(f"an axis is an integer or None; found {axes}")
    return [axis for axis, part in zip(listed, tree.matching(structure, value)) for _ in tree.leaves(part)]


def vmap(f: Function, in_axes: Any = 0, out_axes: Any = 0) -> Function:
    """The function that calls `f` for each position along an axis of its arguments, and stacks the results."""

    @transformed(vmap, f, in_axes, out_axes)
    def call(*args: Any, **kwargs: Any) -> Any:
        items, structure = tree.flatten((args, kwargs))
        axes = _axis_of_each_leaf((tuple(in_axes) if isinstance(in_axes, list) else in_axes, 0), (args, kwargs))
        batches, leaves = [], []
        for item, axis in zip(items, axes):
            if axis is None:
                leaves.append(Leaf(item, None))
                continue
            x = as_tracer(item).value
            if not -x.ndim <= axis < x.ndim:
                raise BadValue(f"cannot map over axis {axis} of {Kind.of(x)}")
            batches.append(tsr.move_axis(x, axis, 0))
            leaves.append(Leaf(None, Kind(batches[-1].static_shape[1:], x.dtype), varies=True))
        for batch in batches[1:]:
            first, other = batches[0].shape[0], batch.shape[0]
            tsr.require(tsr.equal(first, other), "the mapped axes have the extents {} and {}", first, other)
        one = Form(structure, tuple(leaves))
        sources, mapped_axes = (
            zip(*((item, axis) for item, axis in zip(items, axes) if axis is not None)) if batches else ((), ())
        )
        lent = Lent(sources, may_assign_captured=False)
        mapped = {path[1] for path, axis in zip(structure.paths(), axes) if axis is not None}

        def on_slices(slices: Sequence[Any], kwargs: dict[str, Any]) -> Any:
            return converted(f)(*(x if i in mapped else args[i] for i, x in enumerate(slices)), **kwargs)

        callee, result = closure(on_slices, one, "a function under pb.vmap", lent=lent)
        builder()
        values = autodiff.vmap(callee, batches, tuple(range(len(batches))))
        lent.store(values[len(result.types) :], lambda i, value: tsr.move_axis(value, 0, mapped_axes[i]))
        stacked = result.strong().build(values)
        return result.structure.unflatten(map(_placed, tree.leaves(stacked), _axis_of_each_leaf(out_axes, stacked)))

    return call


def _placed(x: Any, axis: int | None) -> Any:
    if not isinstance(x, Tracer):
        return x
    if axis is None:
        raise BadValue("every result of pb.vmap is stacked, so out_axes cannot be None")
    return Tracer(tsr.move_axis(x.value, 0, axis))


def _is_array(x: Any) -> bool:
    return isinstance(x, Tracer | np.ndarray)


def checkpoint(f: Function) -> Function:
    """`f`, but a derivative computes its intermediate values again instead of storing them."""

    @transformed(checkpoint, f)
    def call(*args: Any, **kwargs: Any) -> Any:
        given = Form.of((args, kwargs)).varying(_is_array)
        lent, what = Lent(traced_leaves(given), kept=Kept((args, kwargs))), "a checkpointed function"
        callee, result = closure(lambda args, kwargs: converted(f)(*args, **kwargs), given, what, lent=lent)
        builder()
        values = autodiff.checkpoint(callee, given.values())
        lent.store(values[len(result.types) :])
        return result.build(values)

    return call


class _OpenRules(Counter["custom_vjp"]):
    """How many times over each function's rules are being traced."""


class custom_vjp:
    """A function with a derivative of its own, which `defvjp` gives."""

    def __init__(self, f: Function, nondiff_argnums: Sequence[int] = ()) -> None:
        functools.update_wrapper(self, f, updated=())
        self._f, self._nondiff_argnums = f, tuple(nondiff_argnums)
        self._rules: tuple[Function, Function] | None = None

    def defvjp(self, fwd: Function, bwd: Function) -> None:
        """`fwd(*args)` gives the result and any residuals. `bwd(*nondiff args, residuals, cotangent)` gives a tuple
        with a gradient, or None for zero, for each other argument."""
        self._rules = fwd, bwd

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        bound = inspect.signature(self._f).bind(*args, **kwargs)
        bound.apply_defaults()
        with located():
            if bound.kwargs:
                raise BadType(f"{name_of(self._f)} has a custom rule, so all its parameters must be positional")
            return call_compiled(custom_vjp._call, self._f, (self, *bound.args), {})

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return global_name(self) or super().__reduce_ex__(protocol)

    def _call(self, *args: Any) -> Any:
        trace = current()
        outside.used((outside.attribute(self, "_f"), outside.attribute(self, "_rules")))
        if self._rules is None:
            raise BadValue(f"{name_of(self._f)} has no rule yet; call its defvjp")
        # A rule may call the function. That call needs the rule only if a further derivative will be taken.
        rules = trace.part(_OpenRules)
        if rules[self] >= max(trace.order, 1):
            return converted(self._f)(*args)
        rules[self] += 1
        try:
            return self._with_rules(args, *self._rules)
        finally:
            rules[self] -= 1

    def _with_rules(self, args: Sequence[Any], fwd: Function, bwd: Function) -> Any:
        trace, name = current(), name_of(self._f)
        fixed = [i for i in range(len(args)) if {i, i - len(args)}.intersection(self._nondiff_argnums)]
        chosen = [i for i in range(len(args)) if i not in fixed]
        f, primals = of_chosen(self._f, chosen, args, {})
        inputs = Form.numeric(tuple(primals))
        primal, output = closure(f, inputs, name)
        arguments, saved = inputs.values(), []

        def forward(*values: Val) -> list[Val]:
            with trace.nested(f"the forward rule of {name}"):
                pair = of_chosen(fwd, chosen, args, {})[0](*inputs.build(values, ARGUMENT))
                if not isinstance(pair, tuple | list) or len(pair) != 2:
                    raise BadType(f"the forward rule of {name} must return a pair: the result, and the residuals")
                result = result_form(pair[0])
                try:
                    output.merge(result)
                except Mismatch as mismatch:
                    raise BadType(f"{name} and its forward rule give {mismatch.message}") from None
                saved.append(Form.of(pair[1]).varying(_is_array))
                return [*output.values(result), *saved[0].values()]

        def backward(*values: Val) -> list[Val]:
            with trace.nested(f"the backward rule of {name}"):
                count = len(saved[0].kinds)
                seeds = iter(output_floats.tracers(values[count:], ARGUMENT))
                cotangent = output.fill(next(seeds) if is_float(kind) else None for kind in output.kinds)
                residuals = saved[0].build(values[:count], ARGUMENT)
                gradients = converted(bwd)(*(args[i] for i in fixed), residuals, cotangent)
                if not isinstance(gradients, tuple | list) or len(gradients) != len(primals):
                    raise BadType(f"the backward rule of {name} must return a tuple of {len(primals)} gradients")
                filled = tuple(tree.map(lambda _: None, x) if g is None else g for g, x in zip(gradients, primals))
                return conformed(filled, inputs, arguments, f"a gradient from the backward rule of {name}")

        output_floats = replace(output, leaves=tuple(x for x in output.leaves if x.kind and is_float(x.kind)))
        forward_rule = graph.lambda_(builder(), inputs.types, forward)
        backward_rule = graph.lambda_(builder(), [*saved[0].types, *output_floats.types], backward)
        builder()
        return output.build(autodiff.custom_vjp(primal, forward_rule, backward_rule, arguments))
