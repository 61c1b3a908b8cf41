"""Traces a graph, node by node."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, helper, numpy_helper
from onnx.defs import OpSchema

from ....dialects.core.builder import LARGEST_FOLDED_CONSTANT, Expand
from ....dialects.core.elements import is_half, is_integer
from ....dialects.core.errors import BadValue, Error, Unsupported
from ....dialects.core.types import F32
from ...numpy.typing import Tensor
from ...tracing.trace import current
from ...tracing.tracer import Tracer
from . import operators as operators  # fills the table
from .elements import cast, constant
from .registry import OPERATORS

Value = Tensor | list[Tracer] | None
"""A tensor, a sequence or an empty optional. A plain array is an initializer that has not been read yet."""
Values = MutableMapping[str, Value]


def nodes_of(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
    """The nodes, and those of their subgraphs."""
    for node in nodes:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g.node)


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def _versions(owner: ModelProto | FunctionProto) -> dict[str, int]:
    return {_domain(entry.domain): entry.version for entry in owner.opset_import}


def _key(node: NodeProto) -> tuple[str, str, str]:
    return node.domain, node.op_type, node.overload


def _title(node: NodeProto) -> str:
    return f"{node.op_type} '{node.name or ''.join(node.output[:1])}'"


@dataclass(frozen=True)
class Evaluator:
    functions: Mapping[tuple[str, str, str], FunctionProto]
    versions: Mapping[str, int]
    arguments: Mapping[str, AttributeProto]
    """The attributes of the function whose body this is."""

    @classmethod
    def of(cls, model: ModelProto) -> Evaluator:
        return cls({(f.domain, f.name, f.overload): f for f in model.functions}, _versions(model), {})

    def missing(self, nodes: Iterable[NodeProto]) -> Iterator[str]:
        """The names of the operators that have neither an implementation nor a definition."""
        for node in nodes_of(nodes):
            if _key(node) in self.functions or (not _domain(node.domain) and node.op_type in OPERATORS):
                continue
            schema = self._schema(node)
            if schema is None or not (schema.has_function or schema.has_context_dependent_function):  # pyright: ignore
                yield ".".join(filter(None, [_domain(node.domain), node.op_type]))

    def graph(self, graph: GraphProto, outer: Values, *inputs: Value) -> list[Value]:
        """The outputs of a subgraph, which sees the values around it."""
        if len(inputs) != len(graph.input):
            raise BadValue(f"the subgraph takes {len(graph.input)} inputs, but is given {len(inputs)}")
        values: Values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        values.update(zip((info.name for info in graph.input), inputs))
        return self.run(graph.node, ChainMap(values, outer), [info.name for info in graph.output])

    def run(self, nodes: Iterable[NodeProto], values: Values, outputs: Sequence[str]) -> list[Value]:
        for node in nodes:
            try:
                with current().in_layer(f"{node.op_type} in {node.name}") if node.name else nullcontext():
                    results = self._node(node, [_read(values, name) for name in node.input], values)
            except Error as error:
                error.message = f"in {_title(node)}: {error.message}"
                raise
            except (AttributeError, IndexError, TypeError, ValueError) as error:
                raise BadValue(f"in {_title(node)}: the inputs and attributes do not fit ({error})") from error
            if any(node.output[len(results) :]):
                raise BadValue(f"{node.op_type} has {len(results)} outputs, not {len(node.output)}")
            values.update(zip(node.output, results))
        return [_read(values, name) for name in outputs]

    def _schema(self, node: NodeProto) -> OpSchema | None:
        domain = _domain(node.domain)
        try:
            return onnx.defs.get_schema(node.op_type, self.versions.get(domain, 0), domain)
        except onnx.defs.SchemaError:
            return None

    def _node(self, node: NodeProto, inputs: list[Value], values: Values) -> Sequence[Value]:
        node = self._bound(node)
        if function := self.functions.get(_key(node)):
            return self._call(function, node, inputs)
        if (schema := self._schema(node)) is None:
            raise Unsupported(f"there is no such operator in opset {self.versions.get(_domain(node.domain))}")
        if not schema.domain and node.op_type in OPERATORS:
            attributes = {attribute.name: self._attribute(attribute, values) for attribute in node.attribute}
            wanted = max((i + 1 for i, name in enumerate(node.output) if name), default=0)
            with _expansion_for(inputs):
                results = OPERATORS[node.op_type](
                    _widened(schema, inputs), attributes, opset=self.versions[""], outputs=wanted
                )
                if results is not NotImplemented:
                    return _typed(schema, inputs, results if isinstance(results, tuple) else (results,))
        return self._call(self._definition(schema, node, inputs), node, inputs, schema)

    def _attribute(self, attribute: AttributeProto, values: Values) -> object:
        value = helper.get_attribute_value(attribute)
        match attribute.type:
            case AttributeProto.GRAPH:
                return partial(self.graph, value, values)
            case AttributeProto.TENSOR:
                return numpy_helper.to_array(value)
            case AttributeProto.STRING:
                return value.decode()
            case AttributeProto.STRINGS:
                return [text.decode() for text in value]
        return value

    # Functions

    def _bound(self, node: NodeProto) -> NodeProto:
        """The node with the function's attributes in place of references to them."""
        if not any(attribute.ref_attr_name for attribute in node.attribute):
            return node
        bound = helper.make_node(node.op_type, node.input, node.output, node.name, None, node.domain, node.overload)
        for attribute in node.attribute:
            if source := self.arguments.get(attribute.ref_attr_name) if attribute.ref_attr_name else attribute:
                bound.attribute.append(source)
                bound.attribute[-1].name = attribute.name
        return bound

    def _definition(self, schema: Any, node: NodeProto, inputs: Sequence[Value]) -> FunctionProto:
        """The body that ONNX gives an operator, which may depend on the attributes and the types."""
        available = schema.function_opset_versions or schema.context_dependent_function_opset_versions
        version = max((v for v in available if v <= self.versions[schema.domain]), default=min(available))
        if schema.has_function:
            body = schema.get_function_with_opset_version(version)
        else:
            types = [_type_of(x).SerializeToString() for x in inputs]
            body = schema.get_context_dependent_function_with_opset_version(version, node.SerializeToString(), types)
        if not body:
            raise Unsupported("ONNX does not define this operator for these attributes and types")
        return FunctionProto.FromString(body)

    def _call(
        self, f: FunctionProto, node: NodeProto, inputs: list[Value], schema: OpSchema | None = None
    ) -> list[Value]:
        defaults = {name: a.default_value for name, a in schema.attributes.items()} if schema else {}
        arguments = {name: value for name, value in defaults.items() if value.type}
        arguments |= {attribute.name: attribute for attribute in (*f.attribute_proto, *node.attribute)}
        callee = replace(self, versions={**self.versions, **_versions(f)}, arguments=arguments)
        if missing := sorted(set(callee.missing(f.node))):
            raise Unsupported(f"its definition needs operators that are not supported: {', '.join(missing)}")
        values: Values = dict.fromkeys(f.input) | dict(zip(f.input, inputs))
        return callee.run(f.node, values, [inner if outer else "" for inner, outer in zip(f.output, node.output)])


def _read(values: Values, name: str) -> Value:
    if name and name not in values:
        raise BadValue(f"nothing before it defines '{name}'")
    value = values[name] if name else None
    return constant(value) if isinstance(value, np.ndarray) else value


def _type_of(x: Value) -> onnx.TypeProto:
    if isinstance(x, list) and x:
        return helper.make_sequence_type_proto(_type_of(x[0]))
    if not isinstance(x, Tracer):
        return onnx.TypeProto()
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(x.dtype), x.value.static_shape)


def _widened(schema: OpSchema, inputs: Sequence[Value]) -> list[Value]:
    """A node computes with f16 and bf16 in f32, and `_typed` rounds once. One that takes booleans only moves them."""
    given = {formal.type_str for formal in schema.outputs}
    formals = [*schema.inputs, *[*schema.inputs[-1:]] * len(inputs)]
    computes = (formal.type_str in given and "tensor(bool)" not in formal.types for formal in formals)
    return [
        x.astype(F32) if isinstance(x, Tracer) and does and is_half(x.dtype) else x for x, does in zip(inputs, computes)
    ]


def _typed(schema: OpSchema, inputs: Sequence[Value], results: Sequence[Value]) -> list[Value]:
    """Gives each result the element type of an input with which it shares a type variable."""
    pairs = zip(schema.inputs, inputs)
    bound = {formal.type_str: x.dtype for formal, x in pairs if formal.is_homogeneous and isinstance(x, Tracer)}
    formals = [*schema.outputs, *[schema.outputs[-1]] * len(results)]
    return [
        cast(x, bound.get(formal.type_str, x.dtype)) if isinstance(x, Tracer) else x
        for formal, x in zip(formals, results)
    ]


@contextmanager
def _expansion_for(inputs: Sequence[Value]) -> Iterator[None]:
    """Only primitives fold constants and keep track of dynamic extents. Other nodes stay readable graph operators."""
    values = [x.value for x in inputs if isinstance(x, Tracer)]
    is_dynamic = any(None in x.static_shape or (is_integer(x.dtype) and x.known is None) for x in values)
    is_small = not is_dynamic and all(x.size <= LARGEST_FOLDED_CONSTANT for x in values)
    builder = current().builder
    outer, builder.expand = builder.expand, Expand.UNRULED if is_dynamic or is_small else Expand.NONE
    try:
        yield
    finally:
        builder.expand = outer
