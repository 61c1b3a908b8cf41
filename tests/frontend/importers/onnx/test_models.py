"""Whole models: values against ONNX Runtime, gradients against finite differences, files, errors and the tools."""

import runpy
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from helpers import commands
from onnx import numpy_helper
from PIL import Image

import pullback as pb

RNG = np.random.default_rng(0)


def normal(*shape, dtype=np.float32):
    return RNG.standard_normal(shape).astype(dtype)


def model_of(text, opset=17, **initializers):
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}, "local": 1]> {text}')
    model.graph.initializer.extend(numpy_helper.from_array(np.asarray(x), name) for name, x in initializers.items())
    return model


def assert_matches_runtime(model, f, params, *inputs):
    session = onnxruntime.InferenceSession(model.SerializeToString())
    expected, found = session.run(None, {i.name: x for i, x in zip(session.get_inputs(), inputs)}), f(params, *inputs)
    for a, b in zip(found if isinstance(found, tuple) else [found], expected, strict=True):
        np.testing.assert_allclose(a, b, 1e-4, 1e-5, strict=True)


def dense():
    text = "g (float[n, 3] x) => (float[n, 2] y) { h = Gemm(x, w, b)  y = Tanh(h) }"
    return model_of(text, w=normal(3, 2), b=normal(2))


def test_shape_chains_keep_static_extents_static_and_equal_ones_equal():
    text = """g (float[b, n, 6] x, float[b, n] mask) => (float[b, n, 6] y) {
        shape = Shape(x)  batch = Gather(shape, zero)  length = Slice(shape, at1, at2)
        rows = Slice(table, at0, length, at0)  placed = Add(x, rows)  h = MatMul(placed, w)
        batches = Unsqueeze(batch, at0)  width = Gather(shape, at2)  half = Div(width, at2)
        split = Concat<axis = 0>(batches, length, rest, half)  heads = Reshape(h, split)
        open = Concat<axis = 0>(batches, rest, at2, rest)  is_open = Equal(open, rest)
        target = Where(is_open, at1, open)  column = Unsqueeze(mask, last)  gate = Expand(column, target)
        gated = Mul(heads, gate)  y = Reshape(gated, shape) }"""
    integers = {"zero": 0, "at0": [0], "at1": [1], "at2": [2], "rest": [-1], "last": [2, 3]}
    model = model_of(text, table=normal(50, 6), w=normal(6, 6), **integers)
    f, params = pb.from_onnx(model)
    assert sorted(params) == ["table", "w"]
    assert f.dynamic_axes == {"x": {0: "b", 1: "n"}, "mask": {0: "b", 1: "n"}}
    compiled = pb.jit(f, dynamic_axes=f.dynamic_axes)
    text = compiled.lower(params, normal(2, 3, 6), normal(2, 3)).as_text()
    assert "tensor<?x?x2x3xf32>" in text and "tsr.stretch" not in text
    for batch, length in [(1, 1), (3, 7), (2, 50)]:
        assert_matches_runtime(model, compiled, params, normal(batch, length, 6), normal(batch, length))
    with pytest.raises(pb.Error):
        compiled(params, normal(1, 51, 6), normal(1, 51))


CONTROL = """g (double[3] x, double[4, 3] xs) => (double[3] y, double[?, 3] trail, double[3, 4] sums) {
    yes = Constant<value = bool {1}>()  limit = Constant<value = int64 {20}>()  bound = Constant<value = double {9}>()
    grown, trail = Loop(limit, yes, x) <
      body = step (int64 i, bool c, double[3] v) => (bool more, double[3] u, double[3] t) {
        u = local.Grow<by = 1.5>(v, w)  t = Sin(u)  size = ReduceL1<keepdims = 0>(u)  more = Less(size, bound) }>
    last, sums = Scan(grown, xs) <num_scan_inputs = 1, scan_input_directions = [1], scan_output_axes = [1],
        body = add (double[3] s, double[3] row) => (double[3] next, double[3] out) {
            scaled = Mul(row, w)  next = Add(s, scaled)  out = Identity(next) }>
    total = ReduceSum<keepdims = 0>(x)  zero = Constant<value = double {0}>()  positive = Greater(total, zero)
    y = If(positive) <then_branch = a () => (double[3] p) { p = Mul(last, w) },
                      else_branch = b () => (double[3] q) { q = Neg(last) }> }
<domain: "local", opset_import: ["": 17]>
Grow <by> (v, w) => (u) {
    k = Constant<value_float: float = @by>()  c = CastLike(k, v)  s = Mul(v, c)  u = Mul(s, w) }"""


def test_control_flow_and_functions_have_values_and_gradients():
    model = model_of(CONTROL, w=np.array([1.1, 1.2, 0.9]))
    f, params = pb.from_onnx(model)
    xs = normal(4, 3, dtype=float)
    for x in (np.array([0.3, 0.2, -0.1]), np.array([-2.0, 0.5, 0.25])):
        assert_matches_runtime(model, f, params, x, xs)
        pb.check_grad(lambda params, x, xs: sum(np.sin(y).sum() for y in f(params, x, xs)), (params, x, xs))


def test_recurrent_layers_with_lengths_in_both_directions():
    text = """g (float[t, 3, 2] x, int32[3] lengths) => (float[t, 2, 3, 4] y, float[2, 3, 4] c, float[t, 1, 3, 4] z) {
        y, h, c = LSTM<hidden_size = 4, direction = "bidirectional", clip = 1.5>(x, w, r, b, lengths, , , p)
        z = GRU<hidden_size = 4, direction = "reverse", linear_before_reset = 1>(x, gw, gr, gb, lengths) }"""
    shapes = {"w": (2, 16, 2), "r": (2, 16, 4), "b": (2, 32), "p": (2, 12), "gw": (1, 12, 2), "gr": (1, 12, 4)}
    model = model_of(text, gb=normal(1, 24), **{name: normal(*shape) for name, shape in shapes.items()})
    f, params = pb.from_onnx(model)
    compiled = pb.jit(f, dynamic_axes=f.dynamic_axes)
    assert_matches_runtime(model, compiled, params, normal(5, 3, 2), np.int32([5, 2, 0]))


def test_an_image_model_of_opset_9_at_any_size():
    text = """g (uint8[n, 3, h, w] pixels) => (float[n, 4, ?, ?] y, float[n, 4, ?, ?] z) {
        x = Cast<to = 1>(pixels)  c = Conv<auto_pad = "SAME_UPPER", strides = [2, 2]>(x, k)
        p = MaxPool<kernel_shape = [2, 2], pads = [0, 1, 1, 0]>(c)  u = Upsample<mode = "linear">(p, scales)
        s = Slice<starts = [1], ends = [-1], axes = [2]>(u)  y = Softmax(s)
        z = Pad<pads = [0, 0, 1, -1, 0, 0, 2, 1], value = 3.0>(u) }"""
    model = model_of(text, 9, k=normal(4, 3, 3, 3) / 500, scales=np.float32([1, 1, 2, 1.5]))
    f, params = pb.from_onnx(model)
    assert list(params) == ["k"]
    assert_matches_runtime(model, f, params, RNG.integers(0, 256, (2, 3, 7, 10), np.uint8))
    compiled = pb.jit(f, dynamic_axes=f.dynamic_axes)
    for shape in [(1, 3, 8, 5), (2, 3, 11, 12)]:
        pixels = RNG.integers(0, 256, shape, np.uint8)
        assert_matches_runtime(model, lambda params, x: compiled(params, x.astype(np.int32)), params, pixels)


def test_gradients_of_the_operators_that_are_written_out():
    text = """g (double[2, 2, 4, 4] x)
        => (double[2, 2, 3, 3] a, double[2, 2, 4, 4] b, double[2, 4] c, double[2, 2, 4, 4] d) {
        a = Resize<mode = "cubic">(x, , , sizes)  b = LogSoftmax<axis = 2>(x)
        c = ReduceLogSumExp<axes = [1, 2], keepdims = 0>(x)  d = LRN<size = 3, alpha = 0.5>(x) }"""
    f, params = pb.from_onnx(model_of(text, sizes=[2, 2, 3, 3]))
    x = normal(2, 2, 4, 4, dtype=float)
    x[0, 0, :2, 0] = 3  # a tie for the maximum
    pb.check_grad(lambda x: f(params, x), (x,))


def test_external_data_and_saving(tmp_path):
    source, tuned, x = tmp_path / "model.onnx", tmp_path / "tuned.onnx", normal(4, 3)
    onnx.save(dense(), source, save_as_external_data=True, location="weights", size_threshold=0)
    f, params = pb.from_onnx(source)
    changed = {"b": params["b"] + 1}
    np.testing.assert_allclose(f(changed, x), np.tanh(x @ params["w"] + changed["b"]), atol=1e-6)
    pb.save_onnx(tuned, like=source, params=changed)
    (tmp_path / "weights").unlink()
    assert_matches_runtime(onnx.load(tuned), f, changed, x)
    with pytest.raises(pb.Error, match="external data cannot be read"):
        pb.from_onnx(source)


def test_all_unsupported_operators_are_in_one_message():
    text = """g (float[2] x, bool c) => (float[2] y) { a = Unique(x)  b = local.Mine(a)  d = Unique(b)
        y = If(c) <then_branch = t () => (float[2] p) { p = RandomNormalLike(x) },
                   else_branch = e () => (float[2] q) { q = Identity(d) }> }"""
    with pytest.raises(NotImplementedError, match=r"test_models.py.*RandomNormalLike, Unique \(2 nodes\), local.Mine"):
        pb.from_onnx(model_of(text))


def test_mistakes_are_explained(tmp_path, monkeypatch):
    (f, params), x = pb.from_onnx(dense()), normal(4, 3)
    (tmp_path / "junk.onnx").write_text("not a model")
    unknown_attribute = pb.from_onnx(model_of("g (float[4, 3] x) => (float[4, 3] y) { y = Relu<slope = 1>(x) }"))[0]
    malformed = model_of("g (float[4, 3] x) => (float[4, 3] y) { y = Slice(x, a, b) }", a=[0], b=[1, 2])
    for message, mistake in {
        "missing a required argument: 'x'": lambda: f(params),
        "expected the weights as a dict": lambda: f(x, x),
        r"'x' must have the shape \[n, 3\], not \[3, 4\]": lambda: f(params, x.T),
        "'x' must hold float32, not float64": lambda: f(params, x.astype(float)),
        "no weight 'ww'; did you mean 'w'": lambda: f({"ww": x}, x),
        r"'w' has the shape \[3, 2\], not \[4, 3\]": lambda: pb.save_onnx(
            tmp_path / "m", like=dense(), params={"w": x}
        ),
        "in Slice 'y': the inputs and attributes do not fit": lambda: pb.from_onnx(malformed)[0]({}, x),
        "cannot be written": lambda: pb.save_onnx(tmp_path / "no" / "m", like=dense(), params={}),
        "cannot be read": lambda: pb.from_onnx(tmp_path / "absent.onnx"),
        "is not an ONNX model": lambda: pb.from_onnx(tmp_path / "junk.onnx"),
        "in Relu 'y': the attribute 'slope' is not supported": lambda: unknown_attribute({}, x),
    }.items():
        with pytest.raises(pb.Error, match=message):
            mistake()
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(pb.Error, match=r"pip install 'pullback\[onnx\]'"):
        pb.from_onnx("model.onnx")


def test_the_tools_take_onnx_files(tmp_path):
    text = "g (float[n, 30] x) => (float[n, 20] y) { h = MatMul(x, w)  y = Tanh(h) }"
    path, w, x = tmp_path / "model.onnx", normal(30, 20), normal(5, 30)
    onnx.save(model_of(text, w=w), path)
    np.save(tmp_path / "x.npy", x)
    printed = commands.run("pullback-opt", path).out
    assert "@main(%0: tensor<?x30xf32>" in printed
    for source, stdin in ((path, ""), ("-", printed)):
        outcome = commands.run(
            "pullback", "run", source, "-i", tmp_path / "x.npy", "-o", tmp_path / "y.npy", stdin=stdin
        )
        assert outcome.status == 0, outcome.err
        np.testing.assert_allclose(np.load(tmp_path / "y.npy"), np.tanh(x @ w), atol=1e-5)
    failure = commands.run("pullback-opt", tmp_path / "absent.onnx")
    assert failure.status == 1 and "absent.onnx" in failure.err and "cannot be read" in failure.err


def test_the_fine_tuning_example(tmp_path):
    text = """g (float[n, 3, 12, 12] x) => (float[n, 10] y) {
        c = Conv(x, k)  b = BatchNormalization(c, scale, shift, mean, variance)  r = Relu(b)
        p = GlobalAveragePool(r)  h = Flatten(p)  y = Gemm<transB = 1>(h, w, bias) }"""
    statistics = {"mean": normal(8) / 10, "variance": np.ones(8, np.float32)}
    weights = {"k": normal(8, 3, 3, 3) / 5, "scale": np.ones(8, np.float32), "shift": normal(8) / 10}
    onnx.save(model_of(text, w=normal(10, 8), bias=normal(10), **weights, **statistics), tmp_path / "model.onnx")
    rows, columns = np.indices((12, 12))
    for name, stripes in {"across": rows, "down": columns, "checks": rows + columns}.items():
        (folder := tmp_path / "images" / name).mkdir(parents=True)
        for i in range(20):
            pixels = (stripes[..., None] + i) % 2 * 120 + RNG.integers(0, 120, (12, 12, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{i}.png")
    main = runpy.run_path(str(Path(__file__).parents[4] / "examples" / "finetune_onnx.py"))["main"]
    paths = [str(tmp_path / name) for name in ("model.onnx", "images", "tuned.onnx")]
    assert main([*paths[:2], "--output", paths[2], "--rate", "0.03", "--body", "0.3"]) == 1
    tuned = pb.from_onnx(paths[2])[1]
    assert tuned["w"].shape == (3, 8) and not np.allclose(tuned["k"], weights["k"])
    np.testing.assert_array_equal(tuned["mean"], statistics["mean"])
