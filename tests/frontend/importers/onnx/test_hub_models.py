"""Real models from the Hugging Face hub."""

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

import pullback as pb


def test_minilm_is_compiled_once_for_every_batch_and_length():
    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    (f, params), session = pb.from_onnx(path), onnxruntime.InferenceSession(path)
    traces, rng = [], np.random.default_rng(0)

    def encode(params, input_ids, attention_mask, token_type_ids):
        traces.append(input_ids)
        return f(params, input_ids, attention_mask, token_type_ids)

    compiled = pb.jit(encode, dynamic_axes=f.dynamic_axes)
    for batch, length in [(2, 17), (1, 1), (5, 64), (1, 512)]:
        inputs = {
            "input_ids": rng.integers(0, 30522, (batch, length)),
            "attention_mask": (np.arange(length) <= rng.integers(0, length, (batch, 1))).astype(np.int64),
            "token_type_ids": rng.integers(0, 2, (batch, length)),
        }
        (expected,) = session.run(None, inputs)
        np.testing.assert_allclose(compiled(params, **inputs), expected, 0, 1e-4 * abs(expected).max(), strict=True)
    assert len(traces) == 1
    assert "tsr.stretch" not in compiled.lower(params, **inputs).as_text()
