"""What each node of TorchDynamo's graph is to us. Whatever is not known to be safe is left to PyTorch."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any

import torch  # pyright: ignore[reportMissingImports]
from torch import fx  # pyright: ignore[reportMissingImports]

from .recording import SYMBOLIC, tensors_in

MODES = {torch._C._set_grad_enabled, torch.amp.autocast_mode._enter_autocast, torch.amp.autocast_mode._exit_autocast}
HARMLESS = {
    "_log_api_usage_once",
    "_check",
    "_check_is_size",
    "_assert",
    "_assert_scalar",
    "sym_constrain_range_for_size",
}
HARMLESS |= {"_set_sdp_use_flash", "_set_sdp_use_math", "_sdpa_kernel", "_backend_from_string"}
"""They neither compute tensors nor change what an operator means."""
TRANSPARENT = "torch", "_operator", "builtins", "einops"
OPAQUE = "torch._dynamo", "torch.autograd", "torch.utils", "torch.distributed", "torch.ops.higher_order"
"""Functions from the first packages, but for the second, do nothing to autograd that their operators do not show."""
RESHAPING = {"squeeze_", "unsqueeze_", "t_", "transpose_", "swapaxes_", "swapdims_", "as_strided_", "set_", "detach_"}
RESHAPING |= {"resize_", "resize_as_"}
"""They change the examples of earlier nodes too."""


class Role(Enum):
    GIVEN = auto()
    """It fetches or unpacks a value, or computes with numbers. The glue runs it."""
    FORMULA = auto()
    """It gives numbers that follow from the dynamic extents."""
    MODE = auto()
    OPERATOR = auto()
    CHECKPOINT = auto()
    FOREIGN = auto()
    """PyTorch runs it."""
    BARRED = auto()
    """PyTorch runs the whole graph."""
    OUTPUT = auto()


def example_of(node: fx.Node) -> Any:
    return node.meta.get("example_value")


def attribute_of(node: fx.Node) -> Any:
    """What a `get_attr` node fetches."""
    return operator.attrgetter(str(node.target))(node.graph.owning_module)


def call(node: fx.Node, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    if isinstance(node.target, str):
        return getattr(args[0], node.target)(*args[1:], **kwargs)
    return node.target(*args, **kwargs)


def name_of_node(node: fx.Node) -> str:
    if node.op != "call_function":
        return f"Tensor.{node.target}" if node.op == "call_method" else f"the module {node.target}"
    if (name := _name(node)) == "autograd_function_apply":
        return "a torch.autograd.Function"
    return str(node.target) if hasattr(node.target, "overloads") or hasattr(node.target, "_schema") else name


def _name(node: fx.Node) -> str:
    return getattr(node.target, "__name__", str(node.target))


def role_of(node: fx.Node) -> Role:
    if node.op in ("placeholder", "get_attr", "output"):
        return Role.OUTPUT if node.op == "output" else Role.GIVEN
    example, name = example_of(node), _name(node)
    operands = [example_of(x) for x in node.all_input_nodes]
    if node.target in MODES:
        return Role.MODE
    if name in RESHAPING or (name == "requires_grad_" and False in (*node.args[1:], *node.kwargs.values())):
        return Role.BARRED
    if (
        name == "item"
        or name in HARMLESS
        or (node.target is operator.getitem and isinstance(operands[0], list | tuple))
    ):
        return Role.GIVEN
    if node.meta.get("unbacked_bindings") or node.op == "call_module" or name == "requires_grad_":
        return Role.FOREIGN
    if _is_numbers(example):
        return Role.FORMULA if tensors_in(operands) else Role.GIVEN
    if not tensors_in([example, operands]):
        return Role.BARRED
    if name == "tag_activation_checkpoint":
        return Role.CHECKPOINT
    return Role.OPERATOR if node.op == "call_method" or _is_transparent(node.target) else Role.FOREIGN


def _is_numbers(example: Any) -> bool:
    return all(isinstance(x, (*SYMBOLIC, int, float)) for x in (example if isinstance(example, tuple) else [example]))


def _is_transparent(f: Any) -> bool:
    home = getattr(f, "__module__", None) or getattr(getattr(f, "__objclass__", None), "__module__", "")
    is_method = isinstance(getattr(f, "__self__", None), type)  # as the `apply` of a `torch.autograd.Function` is
    return home.partition(".")[0] in TRANSPARENT and not home.startswith(OPAQUE) and not is_method
