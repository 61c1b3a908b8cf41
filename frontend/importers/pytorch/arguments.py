"""The arguments of a call, checked against the examples that the graph was exported for."""

from __future__ import annotations

import inspect
from typing import Any, cast

import numpy as np

from ....dialects import tensor as tsr
from ....dialects.core.errors import BadType, BadValue, Unsupported
from ...tracing.tracer import Tracer, as_tracer
from .library import pytorch
from .nodes import is_dynamic, numpy_dtype


class Arguments:
    def __init__(self, program: Any, module: Any) -> None:
        pairs = zip(program.graph.find_nodes(op="placeholder"), program.graph_signature.input_specs)
        self.inputs = [node for node, spec in pairs if spec.kind.name == "USER_INPUT"]
        self.structure, self.ranges = program.call_spec.in_spec, program.range_constraints
        positional, self.keywords = self.structure.unflatten([None] * self.structure.num_leaves)
        parameters = inspect.signature(module.forward).parameters.values()
        self.count, self.names = len(positional), [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]

    def expected_by_name(self, count: int) -> list[str]:
        """In a call with this many positional arguments."""
        return [*self.names[count : self.count], *self.keywords]

    def like_examples(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """By position what was exported so, and the others by name."""
        named, wanted = dict(zip(self.names, args)) | kwargs, self.names[: self.count]
        if len(named) != len(args) + len(kwargs) or len(wanted) != self.count or not named.keys() >= set(wanted):
            return args, kwargs
        return tuple(named.pop(name) for name in wanted), named

    def values(self, args: Any, kwargs: Any) -> dict[Any, Any]:
        try:
            leaves = self.structure.flatten_up_to((args, kwargs))
        except ValueError as error:
            raise BadType(f"the arguments do not nest as the examples did: {error}") from None
        values = {node: checked(node.name, x, node.meta.get("val")) for node, x in zip(self.inputs, leaves)}
        self._check_dynamic_extents(values)
        return values

    def _check_dynamic_extents(self, values: dict[Any, Any]) -> None:
        """An extent is `scale * symbol + offset`, and the first with each symbol gives the symbol its value."""
        symbols: dict[Any, Any] = {}
        for node in self.inputs:
            for axis, example in enumerate(cast(Any, getattr(node.meta.get("val"), "shape", ()))):
                if not is_dynamic(example):
                    continue
                formula = example.node.expr
                extent, what = values[node].value.shape[axis], f"axis {axis} of '{node.name}'"
                offset, term = formula.as_coeff_Add()
                scale, symbol = term.as_coeff_Mul()
                value = symbols.setdefault(symbol, (extent - int(offset)) // int(scale))
                wanted = value * int(scale) + int(offset)
                tsr.require(tsr.equal(extent, wanted), what + " must be {} to fit the others, not {}", wanted, extent)
                if (bounds := self.ranges.get(formula)) is None:
                    continue
                if bounds.lower > 2:  # PyTorch assumes 2 of every dynamic extent, and does not check it either
                    tsr.require(
                        extent >= int(bounds.lower), f"{what} must be at least {bounds.lower}, not {{}}", extent
                    )
                if bounds.upper.is_Integer:
                    tsr.require(extent <= int(bounds.upper), f"{what} must be at most {bounds.upper}, not {{}}", extent)


def checked(name: str, given: Any, example: Any) -> Any:
    if not pytorch().is_tensor(example):
        if isinstance(example, pytorch().SymInt):
            raise Unsupported(f"'{name}' is a dynamic integer; pass it as a tensor")
        if isinstance(given, Tracer | np.ndarray) or given != example:
            raise BadValue(f"'{name}' is not a tensor, so it must be static and equal to its example, {example!r}")
        return given
    x, dtype = as_tracer(given), numpy_dtype(example.dtype)
    if x.dtype != dtype or x.ndim != example.ndim:
        raise BadType(f"'{name}' was exported as {dtype} of rank {example.ndim}, but is {x.dtype} of rank {x.ndim}")
    shape = [n if is_dynamic(m) else int(m) for n, m in zip(x.value.shape, example.shape)]
    tsr.same_shape(shape, x.value.shape, f"'{name}' was exported for the shape {{}}, not {{}}; see dynamic_shapes")
    return Tracer(tsr.with_shape(x.value, shape))
