"""From a module to a graph of pure ATen operators that has the module's gradients."""

from __future__ import annotations

import functools
import sys
import warnings
from collections.abc import Callable, Collection
from typing import Any
from unittest import mock

import numpy as np

from ....dialects.core.errors import BadType, BadValue, Unsupported
from ....runtime.dlpack import viewed_if_foreign
from .branches import Outcomes, OutcomesNeeded, following, recording_outcomes
from .caches import caches_as_tuples
from .gradients import mark_stopped_gradients, marking_checkpoints, refuse_lost_gradients
from .library import name_of, opaque_operator, pytorch


def exported(module: Any, args: Any, kwargs: dict[str, Any], dynamic_shapes: Any, kept: Collection[str]) -> Any:
    """The `ExportedProgram`, with every operator that is not `kept` decomposed as far as PyTorch can."""
    torch = pytorch()
    if not isinstance(module, torch.nn.Module):
        raise BadType(f"expected a torch.nn.Module, found {type(module).__name__}")
    if not isinstance(args, tuple | list):
        raise BadType(f"example_args must be a tuple of the module's arguments, not {type(args).__name__}")
    try:
        with (
            torch.inference_mode(False),
            torch.enable_grad(),
            warnings.catch_warnings(),
            marking_checkpoints(),
            caches_as_tuples(module, (tuple(args), kwargs)) as examples,
        ):
            warnings.filterwarnings("ignore", ".*(LeafSpec|_flat_weights)")  # PyTorch's complaints about itself
            # Each is a copy, or one tensor given twice would be exported as one input.
            args, kwargs = torch.utils._pytree.tree_map(_own_tensor, examples)
            try:
                program = _export(module, args, kwargs, dynamic_shapes, None)
            except OutcomesNeeded:
                with recording_outcomes() as outcomes:
                    refuse_lost_gradients(module, args, kwargs)
                program = _export(module, args, kwargs, dynamic_shapes, outcomes)
            mark_stopped_gradients(program.graph_module, program.graph_signature.inputs_to_buffers)
            program = program.run_decompositions(decompositions(kept))
            _refuse_mutation(program)
            refuse_lost_gradients(module, args, kwargs)
    except Unsupported:
        raise
    except Exception as error:
        raise BadValue(f"torch.export cannot export {type(module).__name__}: {error}") from error
    _forget_provenance(program.graph)
    return program


def _forget_provenance(graph: Any) -> None:
    """Where each node came from takes most of a graph's memory. PyTorch also keeps the last graph that it has made."""
    for node in graph.nodes:
        node.meta = {
            key: node.meta[key] for key in ("val", "custom", "nn_module_stack", "stack_trace") if key in node.meta
        }
        if trace := node.meta.get("stack_trace"):
            node.meta["stack_trace"] = sys.intern(trace[trace.rfind('File "') :])
    getattr(pytorch().fx.experimental.proxy_tensor, "_FAKE_TENSOR_ID_TO_PROXY_MAP_FOR_EXPORT", {}).clear()


def _export(module: Any, args: Any, kwargs: Any, dynamic_shapes: Any, outcomes: Outcomes | None) -> Any:
    with following(outcomes), mock.patch("torch.ctc_loss", _ctc_loss()):
        return pytorch().export.export(
            module, args, kwargs, dynamic_shapes=dynamic_shapes, prefer_deferred_runtime_asserts_over_guards=True
        )


@functools.cache
def _ctc_loss() -> Callable[..., Any]:
    """PyTorch cannot export its own, whose work space depends on the data."""
    torch = pytorch()
    schema = (
        "(Tensor x, Tensor y, Tensor frames, Tensor lengths, int blank, int reduction, bool zero_infinity) -> Tensor"
    )

    def result(x: Any, y: Any, frames: Any, lengths: Any, blank: int, reduction: int, zero_infinity: bool) -> Any:
        return x.new_empty(() if reduction else x.shape[1:-1])

    def ctc_loss(
        x: Any, y: Any, frames: Any, lengths: Any, blank: int = 0, reduction: int = 1, zero_infinity: bool = False
    ) -> Any:
        return operator(x, y, torch.as_tensor(frames), torch.as_tensor(lengths), blank, reduction, zero_infinity)

    operator = opaque_operator("ctc_loss", schema, result)
    return ctc_loss


def decompositions(kept: Collection[str]) -> dict[Any, Any]:
    """PyTorch's rules for the operators that are not `kept`."""
    return {op: rule for op, rule in pytorch().export.default_decompositions().items() if name_of(op) not in kept}


def _own_tensor(x: Any) -> Any:
    torch = pytorch()
    if torch.is_tensor(x):
        return x.detach().clone()
    if isinstance(x := viewed_if_foreign(x), np.ndarray):
        return torch.tensor(x.astype(np.float32)).bfloat16() if x.dtype.name == "bfloat16" else torch.tensor(x)
    return x


def _refuse_mutation(program: Any) -> None:
    specs = program.graph_signature.output_specs
    if changed := [spec.target for spec in specs if spec.kind.name in ("PARAMETER_MUTATION", "USER_INPUT_MUTATION")]:
        raise Unsupported(
            f"the module changes {', '.join(changed[:3])}{' and more' * (len(changed) > 3)} in place, "
            "but it may change only its buffers"
        )
