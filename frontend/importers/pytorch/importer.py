"""`from_torch`: traces an exported graph, node by node."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np

from ....dialects import tensor as tsr
from ....dialects.core.elements import bfloat16, element_of, is_half
from ....dialects.core.errors import BadType, BadValue, Error, Unsupported, suggest
from ....dialects.core.types import ELEMENT_TYPES
from ...numpy.common import fresh
from ...tracing.trace import located
from ...tracing.tracer import Tracer, as_tracer, traceable
from .export import exported, name_of, pytorch
from .operators import ALONG_AN_AXIS, ARITHMETIC, COMPARISONS, CREATION, FIRST_RESULT_ONLY, OPERATORS

IMPLIED = frozenset(["device", "dtype", "layout", "memory_format", "non_blocking", "pin_memory"])
"""Options that do not matter here, or that the type of a node's result already tells."""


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


def _dtype(dtype: Any) -> np.dtype[Any]:
    name = str(dtype).removeprefix("torch.")
    if name == "bfloat16":
        return bfloat16()
    if name not in map(str, ELEMENT_TYPES):
        raise Unsupported(f"the element type {name} is not supported")
    return np.dtype(name)


def _array(tensor: Any) -> np.ndarray:
    dtype = _dtype(tensor.dtype)
    return np.array((tensor.float() if is_half(dtype) else tensor).numpy(force=True), dtype, order="C")


def _refuse_unsupported(graph: Any) -> None:
    problems: set[str] = set()
    for node in graph.nodes:
        if node.op == "call_function" and (problem := _problem(node)):
            problems.add(problem)
        if pytorch().is_tensor(example := node.meta.get("val")):
            try:
                _dtype(example.dtype)
            except Unsupported:
                problems.add(f"the element type {example.dtype}")
    if problems:
        raise Unsupported(f"the module uses what is not supported: {', '.join(sorted(problems))}")


def _problem(node: Any) -> str | None:
    name = name_of(node.target)
    parameters = node.target._schema.arguments if hasattr(node.target, "_schema") else []
    given = dict(zip((parameter.name for parameter in parameters), node.args)) | node.kwargs
    if name == "native_dropout" or given.get("dropout_p") or (given.get("dropout") and given.get("train")):
        return "dropout in training mode (call .eval(), or set its probability to 0)"
    if name in FIRST_RESULT_ONLY and any(user.args[1] for user in node.users):
        return f"the further results of {node.target}"
    return None if name in OPERATORS else str(node.target) if parameters else name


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
        for node in self.graph.nodes:
            if node.op == "call_function":
                try:
                    values[node] = _trace_node(node, values)
                except Error as error:
                    error.message += f" (in {node.target}{_origin(node)})"
                    raise
        results = pytorch().fx.node.map_arg(self.graph.output_node().args[0], values.get)
        return self.structures.out_spec.unflatten([fresh(x) if isinstance(x, Tracer) else x for x in results])

    def _bind(self, params: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[Any, Any]:
        """The value of each placeholder, checked against what the graph was exported for."""
        if not isinstance(params, Mapping):
            raise BadType("the first argument must be the dict of parameters")
        for name in sorted(params.keys() ^ self.names):
            problem = f"is not a parameter{suggest(name, self.names)}" if name in params else "is missing from params"
            raise BadValue(f"'{name}' {problem}")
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
                if not _is_dynamic(example):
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
    x, dtype = as_tracer(given), _dtype(example.dtype)
    if x.dtype != dtype or x.ndim != example.ndim:
        raise BadType(f"'{name}' was exported as {dtype} of rank {example.ndim}, but is {x.dtype} of rank {x.ndim}")
    shape = [n if _is_dynamic(m) else int(m) for n, m in zip(x.value.shape, example.shape)]
    tsr.same_shape(shape, x.value.shape, f"'{name}' was exported for the shape {{}}, not {{}}; see dynamic_shapes")
    return Tracer(tsr.with_shape(x.value, shape))


def _is_dynamic(extent: Any) -> bool:
    return not isinstance(extent, int) and not extent.node.expr.is_number


def _trace_node(node: Any, values: dict[Any, Any]) -> Any:
    """PyTorch promotes differently from NumPy, so the element types come from the graph."""
    torch, name, example = pytorch(), name_of(node.target), node.meta.get("val")
    args, kwargs = torch.fx.node.map_arg((node.args, node.kwargs), values.get)
    kwargs = {key: value for key, value in kwargs.items() if key not in IMPLIED}
    if name in CREATION:
        kwargs["dtype"] = _dtype(example.dtype)
    elif name in ARITHMETIC:
        args = _cast(args, element_of(_dtype(example.dtype)).compute)
    elif name in COMPARISONS:
        examples = torch.fx.node.map_arg(node.args, lambda operand: operand.meta["val"])
        args = _cast(args, _dtype(torch.result_type(*(x if torch.is_tensor(x) else _zero(x) for x in examples))))
    if name in ALONG_AN_AXIS:
        args = [x[None] if isinstance(x, Tracer) and not (x.ndim or x.weak) else x for x in args]
    result = OPERATORS[name](*args, **kwargs)
    if not torch.is_tensor(example):
        return result
    value = as_tracer(result if example.ndim else np.reshape(result, ()), _dtype(example.dtype)).value
    shape = [n if _is_dynamic(m) else int(m) for n, m in zip(value.shape, example.shape, strict=True)]
    return Tracer(tsr.with_shape(value, shape))


def _zero(number: Any) -> Any:
    """A Python number of the same kind as this one, which may be symbolic."""
    return {"SymInt": 0, "SymFloat": 0.0, "SymBool": False}.get(type(number).__name__, number)


def _cast(operand: Any, dtype: Any) -> Any:
    if isinstance(operand, list | tuple):
        return [_cast(item, dtype) for item in operand]
    return as_tracer(operand, dtype) if isinstance(operand, Tracer) else operand


def _origin(node: Any) -> str:
    """The innermost line of Python that made a node."""
    frames = re.findall(r'File "(.+?)", line (\d+)', node.meta.get("stack_trace") or "")
    return " at {}:{}".format(*frames[-1]) if frames else ""
