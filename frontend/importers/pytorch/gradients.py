"""What `torch.export` forgets about a module's gradients.

`detach` and `no_grad` become an operator, and checkpoints a mark on their nodes. `inference_mode` and custom backward
rules are refused.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Collection, Hashable, Iterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

from ....dialects.core.errors import Unsupported
from .library import name_of, opaque_operator, pytorch

CHECKPOINTS = "pullback.checkpoints"
GRAD_MODE = "wrap_with_set_grad_enabled"


# Checkpoints


@contextlib.contextmanager
def marking_checkpoints() -> Iterator[None]:
    """Replaces the two implementations behind `checkpoint`, since modules hold that function itself under any name."""
    torch, numbers, entered = pytorch(), itertools.count(), list[int]()

    def marked(*_: object, **__: object) -> Iterator[None]:
        entered.append(next(numbers))
        try:
            with torch.fx.traceback.annotate({CHECKPOINTS: tuple(entered)}):
                yield
        finally:
            entered.pop()

    def reentrant(function: Callable[..., Any], preserves_generator: bool, *args: Any) -> Any:
        with contextlib.contextmanager(marked)():
            return function(*args)

    with (
        torch.fx.traceback.preserve_node_meta(),
        mock.patch("torch.utils.checkpoint._checkpoint_without_reentrant_generator", marked),
        mock.patch("torch.utils.checkpoint.CheckpointFunction", SimpleNamespace(apply=reentrant)),
    ):
        yield


def checkpoints_of(node: Any) -> tuple[Hashable, ...]:
    """Those that a node lies in, the outermost first. `torch.compile` has a mark of its own."""
    if "ac_graph_id" in node.meta:
        return (node.meta["ac_graph_id"],)
    return node.meta.get("custom", {}).get(CHECKPOINTS, ())


# Stopped gradients


@functools.cache
def _stop_gradient() -> Any:
    return opaque_operator("stop_gradient", "(Tensor x) -> Tensor", pytorch().empty_like)


def _name(node: Any) -> str:
    return name_of(node.target) if node.op == "call_function" else ""


def _block(node: Any) -> tuple[Any, dict[Any, Any]]:
    """The graph of a `no_grad` block, and what is passed for each of its placeholders."""
    graph = getattr(node.graph.owning_module, node.args[1].target).graph
    return graph, dict(zip(graph.find_nodes(op="placeholder"), node.args[2:]))


def _storage(node: Any) -> Any:
    """The node whose memory this one is a view of."""
    while True:
        schema = getattr(node.target, "_schema", None)
        if _name(node) == "getitem" and _name(node.args[0]) == GRAD_MODE:
            graph, passed = _block(node.args[0])
            if (inner := _storage(graph.output_node().args[0][node.args[1]])) not in passed:
                return node.args[0]
            node = passed[inner]
        elif _name(node) == "getitem" or (schema and schema.returns and schema.returns[0].alias_info):
            node = node.kwargs.get("out", node.args[0])
        else:
            return node


def _written(node: Any) -> Any:
    """The storage that an in-place operator changes, or None."""
    schema = getattr(node.target, "_schema", None)
    if schema and schema.is_mutable and schema.arguments[0].is_write and node.args[0] in node.all_input_nodes:
        return _storage(node.args[0])
    return _storage(node.kwargs["out"]) if "out" in node.kwargs else None


def mark_stopped_gradients(module: Any, buffers: Collection[str] = ()) -> None:
    """`buffers` names the placeholders that may be changed under `no_grad`."""
    torch, nodes = pytorch(), list(module.graph.nodes)
    for region in module.children():
        if isinstance(region, torch.fx.GraphModule):
            mark_stopped_gradients(region)
    for position, node in enumerate(nodes):
        name = _name(node)
        if name in ("detach", "detach_") and _storage(node).target is not torch.ops.aten.lift_fresh_copy.default:
            # The mark is a copy, where PyTorch has a view.
            aliased = name == "detach_" and (_storage(node) is not node.args[0] or _storage(node).op == "placeholder")
            if aliased or any(_written(later) is _storage(node) for later in nodes[position + 1 :]):
                raise Unsupported("the module changes a tensor in place that shares memory with a detached one")
            node.target = _stop_gradient()
        elif name == GRAD_MODE and not node.args[0]:
            _stop_block(node, buffers)
    module.recompile()


def _stop_block(node: Any, buffers: Collection[str]) -> None:
    """Makes constants of what a `no_grad` block gives, or else, if it updates buffers, of all else that it takes."""
    graph, passed = _block(node)
    written = [passed[storage] for storage in map(_written, graph.nodes) if storage in passed]
    if any(_storage(x).name not in buffers for x in written):
        raise Unsupported("under torch.no_grad, the module changes a tensor from outside the block in place")
    if written:
        _stop_operands(node, [x for x in node.all_input_nodes if _storage(x).name not in buffers])
    else:
        _stop_operands(graph.output_node(), graph.output_node().all_input_nodes)
        graph.owning_module.recompile()


def _stop_operands(node: Any, operands: list[Any]) -> None:
    for operand in operands:
        if pytorch().is_tensor(operand.meta.get("val")):
            with node.graph.inserting_before(node):
                stopped = node.graph.call_function(_stop_gradient(), (operand,))
            stopped.meta.update(operand.meta, custom=node.meta.get("custom", operand.meta.get("custom", {})))
            node.replace_input_with(operand, stopped)


# What is refused


def refuse_lost_gradients(module: Any, args: Any, kwargs: Any) -> None:
    """Runs the module once, watching for `inference_mode`, and looks for a `torch.autograd.Function` on the tape."""
    torch = pytorch()
    trees = torch.utils._pytree

    class NoInference(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            if torch.is_inference_mode_enabled():
                raise Unsupported("torch.export drops torch.inference_mode; use torch.no_grad in the module")
            return function(*args, **(kwargs or {}))

    def watched(x: Any) -> Any:
        return (x.clone() if x.is_inference() else x).detach().requires_grad_(x.is_floating_point())

    weights, *inputs = trees.tree_map_only(torch.Tensor, watched, (dict(module.named_parameters()), args, kwargs))
    inputs = trees.tree_map_only(torch.Tensor, torch.clone, inputs)  # a leaf cannot be changed in place
    buffers = {name: buffer.clone() for name, buffer in module.named_buffers()}
    saving_nothing = torch.autograd.graph.saved_tensors_hooks(lambda _: None, lambda _: None)
    with torch.random.fork_rng(devices=[]), saving_nothing, NoInference():
        results = trees.tree_leaves(torch.func.functional_call(module, weights | buffers, *inputs))
    pending, seen = [x.grad_fn for x in results if torch.is_tensor(x)], {None}
    while pending:
        if (step := pending.pop()) in seen:
            continue
        if isinstance(step, torch.autograd.function.BackwardCFunction):
            name = type(step).__name__.removesuffix("Backward")
            raise Unsupported(f"torch.export drops the backward rule of {name}; write that part with pb.custom_vjp")
        seen.add(step)
        pending += [earlier for earlier, _ in step.next_functions]
