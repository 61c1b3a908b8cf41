"""From a module to a graph of pure ATen operators that has the module's gradients.

`torch.export` keeps values, but forgets `detach`, `no_grad`, `inference_mode` and custom backward rules. The first two
become an operator here, and the others are refused.
"""

from __future__ import annotations

import functools
from collections.abc import Collection
from importlib import import_module
from typing import Any

import numpy as np

from ....dialects.core.errors import BadType, BadValue, Unsupported


def pytorch() -> Any:
    try:
        return import_module("torch")
    except ImportError as error:
        raise Unsupported("pb.from_torch needs PyTorch: pip install 'pullback[torch]'") from error


def exported(module: Any, args: Any, kwargs: dict[str, Any], dynamic_shapes: Any, kept: Collection[str]) -> Any:
    """The `ExportedProgram`, with every operator that is not `kept` decomposed as far as PyTorch can."""
    torch = pytorch()
    if not isinstance(module, torch.nn.Module):
        raise BadType(f"expected a torch.nn.Module, found {type(module).__name__}")
    if not isinstance(args, tuple | list):
        raise BadType(f"example_args must be a tuple of the module's arguments, not {type(args).__name__}")
    try:
        with torch.inference_mode(False), torch.enable_grad():
            # Each is a copy, or one tensor given twice would be exported as one input.
            args, kwargs = torch.utils._pytree.tree_map(_own_tensor, (tuple(args), kwargs))
            program = torch.export.export(
                module, args, kwargs, dynamic_shapes=dynamic_shapes, prefer_deferred_runtime_asserts_over_guards=True
            )
            _mark_stopped_gradients(program.graph_module)
            program = program.run_decompositions(decompositions(kept))
            _refuse_mutation(program)
            _refuse_lost_gradients(module, args, kwargs)
    except Unsupported:
        raise
    except Exception as error:
        raise BadValue(f"torch.export cannot export {type(module).__name__}: {error}") from error
    return program


def decompositions(kept: Collection[str]) -> dict[Any, Any]:
    """PyTorch's rules for the operators that are not `kept`."""
    return {op: rule for op, rule in pytorch().export.default_decompositions().items() if name_of(op) not in kept}


def name_of(target: Any) -> str:
    """Such as "relu" or "add.Tensor"."""
    name = str(target) if hasattr(target, "namespace") else target.__name__
    return name.removeprefix("aten.").removesuffix(".default")


def _own_tensor(x: Any) -> Any:
    torch = pytorch()
    if isinstance(x, np.ndarray):
        return torch.tensor(x.astype(np.float32)).bfloat16() if x.dtype.name == "bfloat16" else torch.tensor(x)
    return x.detach().clone() if torch.is_tensor(x) else x


@functools.cache
def _stop_gradient() -> Any:
    """An operator that PyTorch cannot see through. It is never run."""
    torch = pytorch()
    torch.library.define("pullback::stop_gradient", "(Tensor x) -> Tensor")
    torch.library.register_fake("pullback::stop_gradient", torch.empty_like)
    torch.library.register_autograd("pullback::stop_gradient", lambda context, cotangent: None)
    return torch.ops.pullback.stop_gradient.default


def _storage(node: Any) -> Any:
    """The node whose memory this one is a view of."""
    while True:
        schema = getattr(node.target, "_schema", None)
        is_view = schema and schema.returns and schema.returns[0].alias_info
        if not is_view and not (node.op == "call_function" and name_of(node.target) == "getitem"):
            return node
        node = node.args[0]


def _written(node: Any) -> Any:
    """The storage that an in-place operator changes, or None."""
    schema = getattr(node.target, "_schema", None)
    if schema and schema.is_mutable and schema.arguments[0].is_write and node.args[0] in node.all_input_nodes:
        return _storage(node.args[0])
    return _storage(node.kwargs["out"]) if "out" in node.kwargs else None


def _mark_stopped_gradients(module: Any) -> None:
    torch, nodes = pytorch(), list(module.graph.nodes)
    for region in module.children():
        if isinstance(region, torch.fx.GraphModule):
            _mark_stopped_gradients(region)
    for position, node in enumerate(nodes):
        name = name_of(node.target) if node.op == "call_function" else ""
        if name in ("detach", "detach_") and _storage(node).target is not torch.ops.aten.lift_fresh_copy.default:
            # The mark is a copy, where PyTorch has a view.
            aliased = name == "detach_" and (_storage(node) is not node.args[0] or _storage(node).op == "placeholder")
            if aliased or any(_written(later) is _storage(node) for later in nodes[position + 1 :]):
                raise Unsupported("the module changes a tensor in place that shares memory with a detached one")
            node.target = _stop_gradient()
        elif name == "wrap_with_set_grad_enabled" and not node.args[0]:
            _stop_results(getattr(module, node.args[1].target))
    module.recompile()


def _stop_results(region: Any) -> None:
    """Makes constants of what a `no_grad` block gives."""
    graph = region.graph
    if any(_written(node) in graph.find_nodes(op="placeholder") for node in graph.nodes):
        raise Unsupported("under torch.no_grad, the module changes a tensor from outside the block in place")
    output = graph.output_node()
    for result in output.all_input_nodes:
        if pytorch().is_tensor(result.meta.get("val")):
            with graph.inserting_before(output):
                stopped = graph.call_function(_stop_gradient(), (result,))
            stopped.meta.update(result.meta)
            output.replace_input_with(result, stopped)
    region.recompile()


def _refuse_mutation(program: Any) -> None:
    changed = [spec.target for spec in program.graph_signature.output_specs if "MUTATION" in spec.kind.name]
    if changed:
        raise Unsupported(
            f"the module changes {', '.join(changed[:3])}{' and more' * (len(changed) > 3)} in place, but the imported "
            "function is pure; for batch normalisation, call .eval() or set track_running_stats=False"
        )


def _refuse_lost_gradients(module: Any, args: Any, kwargs: Any) -> None:
    """Runs the module once, watching for `inference_mode`, and looks for a `torch.autograd.Function` on the tape."""
    torch = pytorch()
    trees = torch.utils._pytree

    class NoInference(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            if torch.is_inference_mode_enabled():
                raise Unsupported("torch.export drops torch.inference_mode; use torch.no_grad in the module")
            return function(*args, **(kwargs or {}))

    def watched(x: Any) -> Any:
        return x.detach().clone().requires_grad_(x.is_floating_point())

    inputs = trees.tree_map_only(torch.Tensor, watched, (dict(module.named_parameters()), args, kwargs))
    with NoInference():
        results = trees.tree_leaves(torch.func.functional_call(module, *inputs))
    pending, seen = [x.grad_fn for x in results if torch.is_tensor(x)], {None}
    while pending:
        if (step := pending.pop()) in seen:
            continue
        if isinstance(step, torch.autograd.function.BackwardCFunction):
            name = type(step).__name__.removesuffix("Backward")
            raise Unsupported(f"torch.export drops the backward rule of {name}; write that part with pb.custom_vjp")
        seen.add(step)
        pending += [earlier for earlier, _ in step.next_functions]
