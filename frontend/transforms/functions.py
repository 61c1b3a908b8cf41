"""The transformations that are not derivatives: `vmap` and `checkpoint`, with JAX's signatures."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...dialects import autodiff
from ...dialects import tensor as tsr
from ...dialects.core.errors import BadType, BadValue
from ..python import converted
from ..tracing import tree
from ..tracing.compiling.staging import closure, traced_leaves
from ..tracing.trace import builder
from ..tracing.tracer import Tracer, as_tracer
from ..tracing.values.forms import Form, Kind, Leaf
from ..tracing.writing.kept import Kept
from ..tracing.writing.writes import Lent
from .derivatives import Function, transformed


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


def is_array(x: Any) -> bool:
    return isinstance(x, Tracer | np.ndarray)


def checkpoint(f: Function) -> Function:
    """`f`, but a derivative computes its intermediate values again instead of storing them."""

    @transformed(checkpoint, f)
    def call(*args: Any, **kwargs: Any) -> Any:
        given = Form.of((args, kwargs)).varying(is_array)
        lent, what = Lent(traced_leaves(given), kept=Kept((args, kwargs))), "a checkpointed function"
        callee, result = closure(lambda args, kwargs: converted(f)(*args, **kwargs), given, what, lent=lent)
        builder()
        values = autodiff.checkpoint(callee, given.values())
        lent.store(values[len(result.types) :])
        return result.build(values)

    return call
