"""A model as IR, for the command-line tools."""

from __future__ import annotations

from functools import partial

import onnx
from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, NameLoc, StringAttr

from ....dialects import tensor as tsr
from ....dialects.core.errors import Error, Unsupported, position
from ...tracing import tree
from ...tracing.compiling.staging import stage
from ...tracing.values.forms import Form, Kind, Leaf
from .model import Model, declared_dtype, open_axes, read, static_extent


def as_module(path: str) -> ModuleOp:
    """The model as a function `@main` of its inputs, with the weights as constants."""
    try:
        model = Model(read(path))
        leaves = tuple(Leaf(None, _kind(info), varies=True) for info in model.inputs)
        named = [open_axes(info) for info in model.inputs]
        extents = ([axes.get(i, "") for i in range(len(leaf.kind.shape))] for axes, leaf in zip(named, leaves))  # pyright: ignore
        attributes = [{"graph.extents": ArrayAttr(map(StringAttr, names))} if any(names) else {} for names in extents]
        staged = stage(partial(model, {}), "main", Form(tree.structure(((0,) * len(leaves), {})), leaves), attributes)
    except Error as error:
        error.source = path
        raise
    entry = staged.module.ops.last
    assert isinstance(entry, func.FuncOp)
    block = entry.body.block
    for argument, array in zip(block.args[len(leaves) :], staged.captured):
        constant = tsr.ConstantOp.holding(array)
        block.insert_op_before(constant, block.first_op)  # pyright: ignore[reportArgumentType]
        argument.replace_all_uses_with(constant.results[0])
        block.erase_arg(argument)
    entry.update_function_type()
    if entry.arg_attrs is not None:
        entry.arg_attrs = ArrayAttr(entry.arg_attrs.data[: len(leaves)])
    for op in staged.module.walk():
        is_named = isinstance(op.location, NameLoc)
        op.location = NameLoc(op.location.desc, position(path, 1)) if is_named else position(path, 1)  # pyright: ignore
    return staged.module


def _kind(info: onnx.ValueInfoProto) -> Kind:
    if (dtype := declared_dtype(info.type)) is None or not info.type.tensor_type.HasField("shape"):
        raise Unsupported(f"the input '{info.name}' must be a tensor with a declared type and rank")
    return Kind(shape=tuple(map(static_extent, info.type.tensor_type.shape.dim)), dtype=dtype, weak=False)
