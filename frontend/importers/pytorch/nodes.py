"""Traces an fx graph of ATen operators, node by node, through the table of operators."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....dialects import autodiff
from ....dialects import tensor as tsr
from ....dialects.core.elements import bfloat16, element_of, is_complex
from ....dialects.core.errors import BadValue, Error, Unsupported
from ....dialects.core.types import ELEMENT_TYPES, DType
from ....dialects.core.value import Extent
from ... import nn
from ...numpy.typing import Tensor
from ...tracing.arrays.operands import leaves, mapped
from ...tracing.compiling.staging import closure
from ...tracing.trace import builder, current
from ...tracing.tracer import Tracer, as_tracer
from ...tracing.values.forms import Form
from .gradients import checkpoints_of
from .library import name_of, pytorch
from .operators import ALONG_AN_AXIS, ARITHMETIC, COMPARISONS, FIRST_RESULT_ONLY, OPERATORS, RANDOM, TAKE_DTYPE

IMPLIED = frozenset(["device", "dtype", "layout", "memory_format", "non_blocking", "pin_memory"])
"""Options that do not matter here, or that the type of a node's result already tells."""


Extents = Callable[[Any], "Extent | None"]
"""The traced value of one of PyTorch's dynamic extents, if there is one."""


def trace_graph(
    graph: Any, inputs: Sequence[Any], key: Tensor | int | None = None, extents: Extents = lambda _: None
) -> Any:
    """The operand of the graph's output node, given the value of each placeholder.

    Every node needs its example in `meta["val"]`. Each node that draws random numbers gets a key split from `key`.
    An exception names the node that raised it as its `fx_node`.
    """
    drawing = [node for node in graph.nodes if draws(node)]
    if drawing and key is None:
        raise BadValue("the module draws random numbers, so it needs a key")
    keys = dict(zip(drawing, nn.split_key(key, len(drawing)))) if drawing and key is not None else {}
    tracing = _GraphTracing(dict(zip(graph.find_nodes(op="placeholder"), inputs, strict=True)), keys, extents)
    tracing.run([node for node in graph.nodes if node.op == "call_function"])
    return pytorch().fx.node.map_arg(graph.output_node().args[0], tracing.values.get)


@dataclass
class _GraphTracing:
    values: dict[Any, Any]
    keys: Mapping[Any, Tensor]
    extents: Extents

    def run(self, nodes: Sequence[Any], depth: int = 0) -> None:
        """The nodes lie inside `depth` checkpoints. A further one reaches from its first node to its last."""
        marks = [checkpoints_of(node)[depth : depth + 1] for node in nodes]
        ends, start = {mark: i + 1 for i, mark in enumerate(marks) if mark}, 0
        while start < len(nodes):
            end = ends.get(marks[start], start + 1)
            if marks[start]:
                self._checkpoint(nodes[start:end], depth + 1)
            else:
                self._node(nodes[start])
            start = end

    def _checkpoint(self, nodes: Sequence[Any], depth: int) -> None:
        inside = set(nodes)
        results = [node for node in nodes if not inside.issuperset(node.users)]

        def traced_results() -> list[Tracer]:
            self.run(nodes, depth)
            return [x for node in results for x in leaves(self.values[node]) if isinstance(x, Tracer)]

        callee, form = closure(traced_results, Form.of(()), "a checkpoint")
        builder()
        outside = iter(form.build(autodiff.checkpoint(callee, [])))
        for node in results:
            self.values[node] = mapped(lambda x: next(outside) if isinstance(x, Tracer) else x, self.values[node])

    def _node(self, node: Any) -> None:
        try:
            with current().in_layer(_title(node)):
                self.values[node] = _trace_node(node, self.values, self.keys.get(node), self.extents)
        except Exception as error:
            vars(error)["fx_node"] = node
            if isinstance(error, Error):
                error.message += f" (in {node.target}{_origin(node)})"
            raise


def draws(node: Any) -> bool:
    """Whether a node needs a key. Dropout needs none when its probability is 0, or outside training."""
    if node.op != "call_function" or name_of(node.target) not in RANDOM:
        return False
    parameters = node.target._schema.arguments
    given = {p.name: p.default_value for p in parameters} | dict(zip((p.name for p in parameters), node.args))
    given |= node.kwargs
    return given.get("train") is not False and all(given.get(rate) != 0 for rate in ("p", "dropout_p", "dropout"))


def problem(node: Any) -> str | None:
    """What keeps a node from being traced, if anything does."""
    for example in pytorch().utils._pytree.tree_leaves(node.meta.get("val")):
        if pytorch().is_tensor(example) and _name_of_dtype(example.dtype) not in ("bfloat16", *map(str, ELEMENT_TYPES)):
            return f"the element type {example.dtype}"
    if node.op != "call_function":
        return None
    if (name := name_of(node.target)) not in OPERATORS:
        return str(node.target) if hasattr(node.target, "_schema") else name
    if name in FIRST_RESULT_ONLY and any(user.args[1] for user in node.users):
        return f"the further results of {node.target}"
    if name == "as_strided" and _storage_order(node.args[0].meta["val"]) is None:
        return f"{node.target} of a part of a tensor"
    return None


def numpy_dtype(dtype: Any) -> DType:
    name = _name_of_dtype(dtype)
    if name == "bfloat16":
        return bfloat16()
    if name not in map(str, ELEMENT_TYPES):
        raise Unsupported(f"the element type {name} is not supported")
    return np.dtype(name)


def _name_of_dtype(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def is_dynamic(extent: Any) -> bool:
    return not isinstance(extent, int) and not extent.node.expr.is_number


def _trace_node(node: Any, values: Mapping[Any, Any], key: Tensor | None, extents: Extents) -> Any:
    """PyTorch promotes differently from NumPy, so the element types come from the graph."""
    torch, name, example = pytorch(), name_of(node.target), node.meta.get("val")
    args, kwargs = torch.fx.node.map_arg((node.args, node.kwargs), values.get)
    kwargs = {option: value for option, value in kwargs.items() if option not in IMPLIED}
    if name in TAKE_DTYPE:
        kwargs["dtype"] = numpy_dtype(example.dtype)
    elif name in ARITHMETIC:
        args = _cast(args, element_of(numpy_dtype(example.dtype)).compute)
    elif name in COMPARISONS:
        examples = torch.fx.node.map_arg(node.args, lambda operand: operand.meta["val"])
        args = _cast(args, numpy_dtype(torch.result_type(*(x if torch.is_tensor(x) else _zero(x) for x in examples))))
    elif name == "as_strided":
        args = np.transpose(args[0], _storage_order(node.args[0].meta["val"])), *args[1:]
    if name in ALONG_AN_AXIS:
        args = [x[None] if isinstance(x, Tracer) and not (x.ndim or x.weak) else x for x in args]
    result = OPERATORS[name](*([key] if name in RANDOM else []), *args, **kwargs)
    if not torch.is_tensor(example):
        return result
    value = as_tracer(result if example.ndim else np.reshape(result, ()), numpy_dtype(example.dtype)).value
    stated = [extents(n) if is_dynamic(n) else int(n) for n in example.shape]
    shape = [own if n is None else n for own, n in zip(value.shape, stated, strict=True)]
    return Tracer(tsr.with_shape(value, shape))


def _storage_order(example: Any) -> list[int] | None:
    """The axes in the order in which PyTorch would keep them, if the tensor is all of its storage."""
    if any(map(is_dynamic, example.shape)):
        return list(range(example.ndim)) if example._base is None and example.is_contiguous() else None
    order = sorted(range(example.ndim), key=lambda axis: -example.stride(axis))
    is_whole = example.untyped_storage().nbytes() == example.nbytes
    return order if is_whole and example.permute(order).is_contiguous() else None


def _zero(number: Any) -> Any:
    """A Python number of the same kind as this one, which may be symbolic."""
    return {"SymInt": 0, "SymFloat": 0.0, "SymBool": False}.get(type(number).__name__, number)


def _cast(operand: Any, dtype: DType) -> Any:
    if isinstance(operand, list | tuple):
        return [_cast(item, dtype) for item in operand]
    if not isinstance(operand, Tracer) or (is_complex(operand.dtype) and not is_complex(dtype)):  # as for `abs`
        return operand
    return as_tracer(operand, dtype)


def _title(node: Any) -> str:
    """The operator and the innermost module around it, as in "linear in encoder.0.query"."""
    paths = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
    words = re.findall(r"[^][.'\"]+", re.sub(r"^[LG]\[.*?\]|\._modules\b", "", paths[-1])) if paths else []
    return " in ".join(filter(None, [name_of(node.target).partition(".")[0].strip("_"), ".".join(words)]))


def _origin(node: Any) -> str:
    """The innermost line of Python that made a node."""
    frames = re.findall(r'File "(.+?)", line (\d+)', node.meta.get("stack_trace") or "")
    return " at {}:{}".format(*frames[-1]) if frames else ""
