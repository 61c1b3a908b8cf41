"""`from_torch`: a module as a pure function of its parameters and arguments."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np

from ....dialects import tensor as tsr
from ....dialects.core.elements import is_half
from ....dialects.core.errors import BadType, BadValue, Unsupported, suggest
from ...numpy.common import fresh
from ...tracing.trace import located
from ...tracing.tracer import Tracer, as_tracer, traceable
from .export import exported, pytorch
from .nodes import draws, is_dynamic, numpy_dtype, problem, trace_graph
from .operators import OPERATORS


def from_torch(
    module: Any, example_args: Any, example_kwargs: Mapping[str, Any] | None = None, *, dynamic_shapes: Any = None
) -> tuple[Callable[..., Any], dict[str, np.ndarray]]:
    """`f` and `params` such that `f(params, *args)` is `module(*args)`. The arguments are `torch.export.export`'s.

    `params` holds copies of `module.named_parameters()`. Buffers are copied too, and are constants of `f`.
    """
    with located():
        program = exported(module, example_args, dict(example_kwargs or {}), dynamic_shapes, OPERATORS)
        _refuse_unsupported(program.graph)
        imported = _Imported(program, module)
        params = {name: _array(parameter) for name, parameter in module.named_parameters()}

    def f(params: Mapping[str, Any], /, *args: Any, **kwargs: Any) -> Any:
        return imported.trace(params, args, kwargs)

    f.__name__ = f.__qualname__ = type(module).__name__
    return traceable(f), params


def _array(tensor: Any) -> np.ndarray:
    dtype = numpy_dtype(tensor.dtype)
    return np.array((tensor.float() if is_half(dtype) else tensor).numpy(force=True), dtype, order="C")


def _refuse_unsupported(graph: Any) -> None:
    problems = {found for node in graph.nodes if (found := problem(node))}
    if any(map(draws, graph.nodes)):
        problems.add("dropout in training mode (call .eval(), or set its probability to 0)")
    if problems:
        raise Unsupported(f"the module uses what is not supported: {', '.join(sorted(problems))}")


class _Imported:
    def __init__(self, program: Any, module: Any) -> None:
        self.graph, self.structures, self.ranges = program.graph, program.call_spec, program.range_constraints
        first_names = {id(parameter): name for name, parameter in module.named_parameters()}
        self.names = list(first_names.values())
        self.parameters: dict[Any, str] = {}
        self.constants: dict[Any, np.ndarray] = {}
        self.inputs: list[Any] = []
        stored = program.state_dict | program.constants
        for node, spec in zip(self.graph.find_nodes(op="placeholder"), program.graph_signature.input_specs):
            if spec.kind.name == "USER_INPUT":
                self.inputs.append(node)
            elif spec.kind.name == "PARAMETER":  # a tied weight has several names
                self.parameters[node] = first_names[id(module.get_parameter(spec.target))]
            elif pytorch().is_tensor(stored.get(spec.target)):
                self.constants[node] = _array(stored[spec.target])
            else:
                raise Unsupported(f"the module has an effect or an object that is not a tensor: {node.name}")

    def trace(self, params: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        values = self._bind(params, args, kwargs)
        results = trace_graph(self.graph, [values[node] for node in self.graph.find_nodes(op="placeholder")])
        return self.structures.out_spec.unflatten([fresh(x) if isinstance(x, Tracer) else x for x in results])

    def _bind(self, params: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[Any, Any]:
        """The value of each placeholder, checked against what the graph was exported for."""
        if not isinstance(params, Mapping):
            raise BadType("the first argument must be the dict of parameters")
        for name in sorted(params.keys() ^ self.names):
            fault = f"is not a parameter{suggest(name, self.names)}" if name in params else "is missing from params"
            raise BadValue(f"'{name}' {fault}")
        try:
            leaves = self.structures.in_spec.flatten_up_to((args, kwargs))
        except ValueError as error:
            raise BadType(f"the arguments do not nest as the examples did: {error}") from None
        values = {node: as_tracer(array) for node, array in self.constants.items()}
        values |= {node: _checked(name, params[name], node.meta["val"]) for node, name in self.parameters.items()}
        values |= {node: _checked(node.name, x, node.meta.get("val")) for node, x in zip(self.inputs, leaves)}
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


def _checked(name: str, given: Any, example: Any) -> Any:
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
