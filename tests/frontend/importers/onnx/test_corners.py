"""Corners that ONNX's node tests leave open. ONNX Runtime is the judge."""

import itertools

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx.reference import ReferenceEvaluator

import pullback as pb


def parsed(text):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 19, "local": 1]> {text}')


def assert_matches_runtime(model, f, x):
    expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})
    for node, a, b in zip(model.graph.output, pb.tree.leaves(f(x)), expected, strict=True):
        assert_allclose(a, b, atol=1e-5, strict=True, err_msg=f"{node.name} of {x.shape}")


@pytest.mark.parametrize(
    "coordinates", ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]
)
def test_resize_at_fractional_scales(coordinates):
    modes = [
        'mode = "linear"',
        *(f'nearest_mode = "{m}"' for m in ("floor", "round_prefer_floor", "round_prefer_ceil")),
    ]
    scales = [1 / 3, 0.6, 0.7, 1.05, 1.3]
    cases = list(enumerate(itertools.product(modes, range(len(scales)))))
    outputs = ", ".join(f"float[1, ?] y{i}" for i, _ in cases)
    constants = ", ".join(f"float[2] s{j} = {{1, {scale}}}" for j, scale in enumerate(scales))
    setting = f'coordinate_transformation_mode = "{coordinates}"'
    nodes = " ".join(f"y{i} = Resize<{mode}, {setting}>(x, , s{j})" for i, (mode, j) in cases)
    model = parsed(f"g (float[1, n] x) => ({outputs}) <{constants}> {{ {nodes} }}")
    f, params = pb.from_onnx(model)
    is_dynamic = coordinates == "half_pixel"
    compiled = pb.jit(f, dynamic_axes=f.dynamic_axes) if is_dynamic else f
    for n in range(3, 30) if is_dynamic else [10]:
        assert_matches_runtime(model, lambda x: compiled(params, x), np.arange(n, dtype=np.float32)[None] % 7)


def test_what_scales_are_computed_from_is_not_a_weight():
    model = parsed("""g (float[1, 4] x) => (float[1, ?] y) <float[1] w = {3}, float[1] one = {1}, float[1] to = {10}> {
            h = Mul(x, w)  n = Shape<start = 1>(h)  m = CastLike(n, h)  ratio = Div(to, m)  first = Identity(one)
            scales = Concat<axis = 0>(first, ratio)  y = local.Grow(h, scales) }
        <domain: "local", opset_import: ["": 19]> Grow (v, s) => (u) { u = Resize(v, , s) }""")
    f, params = pb.from_onnx(model)
    assert list(params) == ["w"]
    assert_matches_runtime(model, lambda x: f(params, x), np.float32([[1, 2, 3, 4]]))


def test_empty_axes_float_ranges_and_valid_pooling():
    model = parsed("""g (float[1, 1, 5] x) => (float[?] s, float[?] r, float[1, 1, ?] m, float[1, 1, ?] a)
        <int64[0] none = {}, float zero = {0}, float limit = {0.3}, float step = {0.1}> {
            s = Squeeze(x, none)  r = Range(zero, limit, step)
            m = MaxPool<kernel_shape = [2], strides = [2], auto_pad = "VALID", ceil_mode = 1>(x)
            a = AveragePool<kernel_shape = [2], strides = [2], auto_pad = "VALID", ceil_mode = 1>(x) }""")
    f, params = pb.from_onnx(model)
    assert_matches_runtime(model, lambda x: f(params, x), np.float32([[[1, 2, 3, 4, 5]]]))


def test_integers_round_towards_zero():
    model = parsed("""g (int64[5] x) => (int64[5] p, int64[5] q) <int64 e = {-3}> { p = Pow(x, e)  q = Div(x, e) }""")
    assert_matches_runtime(model, lambda x: pb.from_onnx(model)[0]({}, x), np.array([-7, -1, 1, 2, 7]))


@pytest.mark.parametrize("node", ["ReduceL2", "GlobalLpPool<p = 3>", "LpPool<kernel_shape = [2]>"])
def test_norms_are_flat_at_zero(node):
    f, _ = pb.from_onnx(parsed(f"g (float[1, 1, 2] x) => (float[1, 1, 1] y) {{ y = {node}(x) }}"))
    assert_array_equal(pb.grad(lambda x: f({}, x).sum())(np.zeros((1, 1, 2), np.float32)), 0)


def test_attention_with_a_cache_a_window_and_a_short_mask_runs_in_blocks():
    """ONNX's own evaluator is the judge here, since the runtime lacks windows."""
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 25]>
        g (float[1, l, 12] q, float[1, l, 6] k, float[l, m] mask, float[1, 2, p, 3] past) => (float[1, l, 12] y) {
            y, keys, values = Attention<q_num_heads = 4, kv_num_heads = 2, is_causal = 1, left_window_size = 20>(
                q, k, k, mask, past, past) }""")
    f, params = pb.from_onnx(model)
    rng, compiled = np.random.default_rng(0), pb.jit(f, dynamic_axes=f.dynamic_axes)
    for tokens, past, hidden in (70, 9, 4), (1, 79, 0):
        shapes = (1, tokens, 12), (1, tokens, 6), (tokens, tokens + past - hidden), (1, 2, past, 3)
        inputs = [rng.standard_normal(shape, np.float32) for shape in shapes]
        (expected,) = ReferenceEvaluator(model).run(None, dict(zip(("q", "k", "mask", "past"), inputs)))
        assert_allclose(compiled(params, *inputs), expected, atol=1e-5, strict=True)
    assert "tsr.attention" in compiled.lower(params, *inputs).as_text("fuse")
