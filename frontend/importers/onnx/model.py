"""A model's file, its weights and its interface."""

from __future__ import annotations

import inspect
import keyword
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import FunctionProto, ModelProto, NodeProto, TensorProto, TypeProto, numpy_helper

from ....dialects import tensor as tsr
from ....dialects.core.elements import is_integer
from ....dialects.core.errors import BadFile, BadType, BadValue, MissingFile, Unsupported, suggest
from ....dialects.core.types import I32, I64, Array, DType
from ....dialects.core.value import Val
from ....runtime.frozen import frozen
from ...numpy.typing import Tensor
from ...tracing import tree
from ...tracing.trace import is_tracing, located
from ...tracing.tracer import Tracer, as_tracer, is_weak
from ...transforms.jit import Jitted
from .elements import dtype_named
from .evaluate import Evaluator, Value, Values, nodes_of
from .registry import OPERATORS

Source = str | os.PathLike[str] | ModelProto
FLOATS = TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.BFLOAT16


def read(source: Source) -> ModelProto:
    if isinstance(source, ModelProto):
        if any(tensor.data_location == TensorProto.EXTERNAL for tensor in source.graph.initializer):
            raise BadValue("the model's external data has not been loaded; pass the path of its file")
        return source
    if not isinstance(source, str | os.PathLike):
        raise BadType(f"expected a path or an onnx.ModelProto, found {type(source).__name__}")
    try:
        model = onnx.load(source, "protobuf")
    except OSError as error:
        kind = MissingFile if isinstance(error, FileNotFoundError) else BadFile
        raise kind(f"cannot be read: {error.strerror}", os.fspath(source)) from None
    except DecodeError:
        raise BadFile("is not an ONNX model", os.fspath(source)) from None
    except (onnx.checker.ValidationError, ValueError) as error:
        raise BadFile(f"its external data cannot be read: {error}", os.fspath(source)) from None
    if not model.graph.output:
        raise BadFile("is not an ONNX model", os.fspath(source))
    return model


def weights_of(model: ModelProto) -> dict[str, TensorProto]:
    """The float initializers, apart from those that decide shapes or modes."""
    nodes = [node for node in nodes_of(model.graph.node) if node.op_type in OPERATORS]
    settings = {name for node in nodes for i, name in enumerate(node.input) if i in OPERATORS[node.op_type].settings}
    floats = (t for t in model.graph.initializer if t.data_type in FLOATS)
    return {tensor.name: tensor for tensor in floats if tensor.name not in settings}


def _scales_among(nodes: Iterable[NodeProto], functions: Sequence[FunctionProto]) -> set[str]:
    """The values from whose contents the scales of a `Resize` are computed, which must be constant."""
    found: set[str] = set()
    for node in reversed(list(nodes_of(nodes))):
        if node.op_type in ("Resize", "Upsample"):
            found.update(name for i, name in enumerate(node.input) if i in OPERATORS[node.op_type].settings)
        elif node.op_type not in ("Shape", "Size") and not found.isdisjoint(filter(None, node.output)):
            found.update(node.input[: 1 if node.op_type == "CastLike" else None])
        for callee in (f for f in functions if (f.domain, f.name) == (node.domain, node.op_type)):
            inner = _scales_among(callee.node, [f for f in functions if f is not callee])
            found.update(given for given, formal in zip(node.input, callee.input) if formal in inner)
    return found


def require_weights(params: object, weights: Mapping[str, TensorProto]) -> None:
    if not isinstance(params, Mapping):
        raise BadType(f"expected the weights as a dict by name, found {type(params).__name__}")
    for name, value in params.items():
        if name not in weights:
            raise BadValue(f"the model has no weight '{name}'{suggest(str(name), weights)}")
        if (found := np.shape(value)) != (expected := tuple(weights[name].dims)):
            raise BadValue(f"the weight '{name}' has the shape {list(expected)}, not {list(found)}")


def _identifiers(names: list[str]) -> list[str]:
    """Distinct names for Python's parameters."""
    found = ["params"]
    for name in names:
        name = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
        while name in found or keyword.iskeyword(name) or not name:
            name += "_"
        found.append(name)
    return found


def _without_contents(model: ModelProto) -> ModelProto:
    """A copy whose initializers have no elements. Any part of the model itself would keep them all in memory."""
    graph = model.graph
    shapes = [TensorProto(name=t.name, dims=t.dims, data_type=t.data_type) for t in graph.initializer]
    outline = onnx.GraphProto(node=graph.node, input=graph.input, output=graph.output, initializer=shapes)
    return ModelProto(opset_import=model.opset_import, functions=model.functions, graph=outline)


class Model:
    """`model(params, *inputs)` gives the output, or a tuple of several. A weight left out of `params` is frozen."""

    def __init__(self, proto: ModelProto) -> None:
        outline = _without_contents(proto)
        self._graph, self._evaluator, self._weights = outline.graph, Evaluator.of(outline), weights_of(outline)
        self._require_support(proto)
        self._arrays = {tensor.name: frozen(numpy_helper.to_array(tensor)) for tensor in proto.graph.initializer}
        self.inputs = [info for info in self._graph.input if info.name not in self._arrays]
        names = _identifiers([info.name for info in self.inputs])
        parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names]
        self.__name__, self.__signature__ = "main", inspect.Signature(parameters)
        self.dynamic_axes = {name: axes for name, info in zip(names[1:], self.inputs) if (axes := open_axes(info))}
        """The extents that the file leaves open, as `jit` takes them."""
        self._compiled = Jitted(self._trace)

    def _require_support(self, proto: ModelProto) -> None:
        if (version := self._evaluator.versions.get("", 0)) > (latest := onnx.defs.onnx_opset_version()):
            raise Unsupported(f"the model has opset {version}, and the installed onnx package knows only {latest}")
        if proto.graph.sparse_initializer:
            raise Unsupported("sparse initializers are not supported")
        missing = Counter(self._evaluator.missing(chain(proto.graph.node, *(f.node for f in proto.functions))))
        if missing:
            listed = ", ".join(name + f" ({count} nodes)" * (count > 1) for name, count in sorted(missing.items()))
            raise Unsupported(f"the model has operators that are not supported: {listed}")

    def params(self) -> dict[str, Array]:
        scales = _scales_among(self._graph.node, list(self._evaluator.functions.values()))
        return {name: self._arrays[name].copy() for name in self._weights if name not in scales}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with located():
            try:
                params, *inputs = self.__signature__.bind(*args, **kwargs).args
            except TypeError as error:
                raise BadType(f"the model takes {self.__signature__}: {error}") from None
            require_weights(params, self._weights)
            inputs = [_checked(x, info.type, info.name) for x, info in zip(inputs, self.inputs)]
            results = self._trace(params, *inputs) if is_tracing() else self._compiled(dict(params), *inputs)
            return results[0] if len(results) == 1 else tuple(results)

    def _trace(self, params: Mapping[str, Tensor], *inputs: object) -> list[Value]:
        values: Values = dict(self._arrays)
        values.update((name, as_tracer(x, self._arrays[name].dtype)) for name, x in params.items())
        enter = partial(_entered, symbols={})
        values.update((info.name, enter(x, info.type, info.name)) for x, info in zip(inputs, self.inputs))
        results = self._evaluator.run(self._graph.node, values, [info.name for info in self._graph.output])
        return tree.map(lambda x: Tracer(x.value), results)


def open_axes(info: onnx.ValueInfoProto) -> dict[int, str]:
    dims = enumerate(info.type.tensor_type.shape.dim)
    return {axis: dim.dim_param.strip("?") or f"{info.name}.{axis}" for axis, dim in dims if static_extent(dim) is None}


def static_extent(dim: onnx.TensorShapeProto.Dimension) -> int | None:
    return dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else None


def _content(type: TypeProto) -> TypeProto | None:
    """What a sequence or an optional holds."""
    kind = type.WhichOneof("value")
    return getattr(type, kind).elem_type if kind in ("sequence_type", "optional_type") else None


def declared_dtype(type: TypeProto) -> DType | None:
    return dtype_named(type.tensor_type.elem_type) if type.tensor_type.elem_type else None


def _each(f: Callable[..., Any], x: object, type: TypeProto, name: str) -> Value:
    inner = _content(type)
    if type.HasField("optional_type"):
        return None if x is None else f(x, inner, name)
    if not isinstance(x, list | tuple):
        raise BadType(f"the input '{name}' is a sequence, so it takes a list of arrays")
    return [f(item, inner, name) for item in x]


def _checked(x: object, type: TypeProto, name: str) -> object:
    """Where the file declares narrow or unsigned integers, int32 and int64 are accepted too."""
    if _content(type):
        return _each(_checked, x, type, name)
    if not isinstance(x, Tracer | np.ndarray | np.generic | int | float):
        raise BadType(f"the input '{name}' must be an array, not {x.__class__.__name__}")
    if (dtype := declared_dtype(type)) is None or is_weak(x):
        return x
    assert not isinstance(x, int | float)
    if x.dtype != dtype and not (x.dtype in (I32, I64) and is_integer(dtype) and dtype not in (I32, I64)):
        raise BadType(f"the input '{name}' must hold {dtype}, not {x.dtype}; convert it with astype")
    return x


def _entered(x: object, type: TypeProto, name: str, symbols: dict[str, Val] | None = None) -> Value:
    """An input with the type that the file declares. Dynamic extents with one symbol become one extent."""
    if _content(type):
        return _each(_entered, x, type, name)
    dtype = declared_dtype(type)
    value = as_tracer(x, dtype).value
    if type.tensor_type.HasField("shape"):
        dims = type.tensor_type.shape.dim
        message = f"the input '{name}' must have the shape [{', '.join(map(_spelt, dims))}], not {{}}"
        tsr.require(len(dims) == value.ndim, message, value.shape)
        shape = list(value.shape)
        for axis, (dim, n) in enumerate(zip(dims, value.shape)):
            if (stated := static_extent(dim)) is not None:
                shape[axis] = stated
            elif symbols is not None and isinstance(n, Val) and dim.dim_param.strip("?"):
                shape[axis] = symbols.setdefault(dim.dim_param, n)
            tsr.require(tsr.equal(shape[axis], n), message, value.shape)
        value = tsr.with_shape(value, shape)
    return Tracer(value)


def _spelt(dim: onnx.TensorShapeProto.Dimension) -> str:
    return dim.dim_param or str("?" if static_extent(dim) is None else dim.dim_value)
