"""Inference on ONNX models, beside ONNX Runtime. MiniLM is downloaded from the Hugging Face hub."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import Case, Trial

Workload = tuple[Any, dict[str, np.ndarray]]


def image_model(name: str) -> Workload:
    """The onnx package ships these networks without weights, which random ones replace."""
    import onnx

    model = onnx.load(Path(onnx.__file__).parent / "backend/test/data/light" / f"light_{name}.onnx")
    graph, rng = model.graph, np.random.default_rng(0)
    shapes = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        shape = shapes[node.input[0]]
        spread = math.prod(shape[1:]) ** -0.5
        weight = rng.uniform(-spread, spread, shape) if len(shape) > 1 else rng.uniform(0.5, 1, shape)
        graph.initializer.append(onnx.numpy_helper.from_array(weight.astype(np.float32), node.output[0]))
        graph.node.remove(node)
    for info in [info for info in graph.input if info.name in shapes]:
        graph.input.remove(info)  # an initializer that is also an input is no constant to ONNX Runtime
    model.ir_version = max(model.ir_version, 4)
    return model, {graph.input[0].name: rng.standard_normal((1, 3, 224, 224), np.float32)}


def minilm(batch: int, length: int) -> Workload:
    import onnx
    from huggingface_hub import hf_hub_download

    ids = np.random.default_rng(0).integers(1000, 30000, (batch, length))
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return onnx.load(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")), inputs


def pullback_trial(workload: Callable[[], Workload]) -> Trial:
    """Frozen, and compiled once for all the sizes that the model leaves open, as ONNX Runtime's session is."""
    import pullback as pb

    model, inputs = workload()
    f, _ = pb.from_onnx(model)  # weights that are not passed are frozen
    return Trial(partial(pb.jit(f, dynamic_axes=f.dynamic_axes), {}, *inputs.values()))


def onnxruntime_trial(workload: Callable[[], Workload]) -> Trial:
    import onnxruntime

    (model, inputs), options = workload(), onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = int(os.environ["OMP_NUM_THREADS"]), 3
    return Trial(partial(onnxruntime.InferenceSession(model.SerializeToString(), options).run, None, inputs))


WORKLOADS = {
    "onnx-resnet50": partial(image_model, "resnet50"),
    "onnx-squeezenet": partial(image_model, "squeezenet"),
    "onnx-minilm-1x32": partial(minilm, 1, 32),
    "onnx-minilm-8x128": partial(minilm, 8, 128),
}
CASES = {
    name: Case({"pullback": partial(pullback_trial, workload), "onnxruntime": partial(onnxruntime_trial, workload)})
    for name, workload in WORKLOADS.items()
}
