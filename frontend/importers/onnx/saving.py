"""Writing a model with new weights. At every moment the path holds a whole model, the old one or the new."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

import numpy as np
import onnx
from onnx import ModelProto, TensorProto

from ....dialects.core.errors import BadFile
from ....dialects.core.types import Array
from ....runtime.files import replace_files
from .elements import dtype_named
from .evaluate import nodes_of
from .model import Source, read, require_weights, weights_of

LARGEST_FILE = onnx.checker.MAXIMUM_PROTOBUF
SMALLEST_EXTERNAL_TENSOR = 1024
"""Runtimes need shapes and other small constants inside the model."""
FRAMING_BYTES = 64
"""More than protobuf's tags and lengths add for one tensor."""

Payloads = list[tuple[TensorProto, memoryview]]


def save(path: str | os.PathLike[str], like: Source, params: Mapping[str, Array]) -> None:
    model = read(like)
    if isinstance(like, ModelProto):
        (model := ModelProto()).CopyFrom(like)
    payloads = _take_payloads(model, params)
    if model.ByteSize() + sum(len(data) + FRAMING_BYTES for _, data in payloads) <= LARGEST_FILE:
        for tensor, data in payloads:
            tensor.raw_data = bytes(data)
        return replace_files((path, model.SerializeToString()))
    weights = Path(f"{os.fspath(path)}.data")
    if not weights.exists():
        return _write_apart(path, model, payloads, weights)
    # Two files cannot be replaced in one step, so the new model first moves in with its weights under another name.
    interim = Path(f"{os.fspath(path)}.{uuid.uuid4().hex[:8]}.data")
    _write_apart(path, model, payloads, interim)
    try:
        replace_files((weights, (data for _, data in payloads)), (path, _pointing(model, payloads, weights)))
    except BadFile as error:
        error.message += f"; the new model is saved, but its weights are in {interim.name}"
        raise
    interim.unlink()


def _tensors(model: ModelProto) -> Iterator[TensorProto]:
    yield from model.graph.initializer
    for node in nodes_of(chain(model.graph.node, *(f.node for f in model.functions))):
        for attribute in node.attribute:
            yield from (attribute.t, *attribute.g.initializer)


def _take_payloads(model: ModelProto, params: Mapping[str, Array]) -> Payloads:
    """Gives the model its new weights, and takes out the bytes of its large tensors: no message may exceed 2 GB."""
    require_weights(params, weights := weights_of(model))
    found: Payloads = []
    for name, value in params.items():
        for field in ("raw_data", "float_data", "double_data", "int32_data"):
            weights[name].ClearField(field)
        array = np.ascontiguousarray(value, dtype_named(weights[name].data_type).newbyteorder("<"))
        if array.nbytes < SMALLEST_EXTERNAL_TENSOR:
            weights[name].raw_data = array.tobytes()
        else:
            found.append((weights[name], array.reshape(-1).view(np.uint8).data))
    for tensor in _tensors(model):
        if len(data := tensor.raw_data) >= SMALLEST_EXTERNAL_TENSOR:
            found.append((tensor, memoryview(data)))
            tensor.ClearField("raw_data")
    return found


def _pointing(model: ModelProto, payloads: Payloads, weights: Path) -> bytes:
    """The model's file, for payloads that lie one after another in `weights`."""
    offset = 0
    for tensor, data in payloads:
        tensor.data_location = TensorProto.EXTERNAL
        del tensor.external_data[:]
        for key, value in {"location": weights.name, "offset": offset, "length": len(data)}.items():
            tensor.external_data.add(key=key, value=str(value))
        offset += len(data)
    return model.SerializeToString()


def _write_apart(path: str | os.PathLike[str], model: ModelProto, payloads: Payloads, weights: Path) -> None:
    """`weights` does not exist yet, so the old model cannot depend on it."""
    try:
        replace_files((weights, (data for _, data in payloads)), (path, _pointing(model, payloads, weights)))
    except BadFile:
        weights.unlink(missing_ok=True)
        raise
