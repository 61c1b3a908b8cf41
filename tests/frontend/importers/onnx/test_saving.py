"""A save replaces a model whole or not at all."""

import errno
import itertools
import os

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_array_equal

import pullback as pb
from pullback.frontend.importers.onnx import saving

X = np.zeros(400, np.float32)


def model(size=400):
    found = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["": 17]>
        g (float[400] x) => (float[400] y) <int64[1] start = {0}, int64[1] end = {400}> {
            head = Slice(w, start, end)  a = Add(x, head)  y = Add(a, frozen) }""")
    for name, array in {"w": np.ones(size, np.float32), "frozen": X + 10}.items():
        tensor = found.graph.initializer.add(name=name, dims=array.shape, data_type=onnx.TensorProto.FLOAT)
        tensor.raw_data = array.tobytes()
    return found


def output(path):
    return onnxruntime.InferenceSession(path).run(None, {"x": X})[0]


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("apart", [False, True])
def test_a_failure_at_any_step_leaves_a_whole_model(tmp_path, monkeypatch, step, apart):
    if apart:
        monkeypatch.setattr(saving, "LARGEST_FILE", 2000)
    real, seen = getattr(os, step), []
    for failing in itertools.count():
        (folder := tmp_path / str(failing)).mkdir()
        pb.save_onnx(path := folder / "m.onnx", like=model(), params={})
        files, calls = sorted(folder.iterdir()), itertools.count()
        assert [file.name for file in files] == ["m.onnx", "m.onnx.data"][: 1 + apart]

        def fails_once(*args, calls=calls, failing=failing):
            if next(calls) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*args)

        with monkeypatch.context() as patch:
            patch.setattr(os, step, fails_once)
            try:
                pb.save_onnx(path, like=path, params={"w": X + 2})
                break
            except pb.Error as error:
                seen.append(saved := "the new model is saved" in str(error))
        assert_array_equal(output(path), 12 if saved else 11)
        assert saved or sorted(folder.iterdir()) == files
    assert seen == ([False, False, True, True] if apart else [False])
    assert_array_equal(output(path), 12)
    assert sorted(folder.iterdir()) == files


def test_the_model_given_is_left_alone(tmp_path):
    pb.save_onnx(tmp_path / "m.onnx", like=(like := model()), params={"w": (X + 2).astype(">f8")[::-1]})
    assert like == model()
    assert_array_equal(output(tmp_path / "m.onnx"), 12)


if os.environ.get("PULLBACK_THOROUGH") == "1":  # it needs 7 GB of memory

    def test_one_weight_above_two_gigabytes(tmp_path):
        size, path = 2**29 + 5, tmp_path / "m.onnx"
        pb.save_onnx(path, like=model(size), params={})
        pb.save_onnx(path, like=path, params={"w": np.broadcast_to(np.float32(2), size)})
        assert pb.from_onnx(path)[1]["w"][-1] == 2


@pytest.mark.parametrize("code", [onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16])
def test_weights_of_16_bits_are_trained_and_saved(tmp_path, code):
    name, dtype = onnx.TensorProto.DataType.Name(code).lower(), onnx.helper.tensor_dtype_to_np_dtype(code)
    like = onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["": 17]>
        g (uint8[600] x) => ({name}[600] y) {{ a = Cast<to = {code}>(x)  y = Mul(a, w) }}""")
    like.graph.initializer.append(onnx.helper.make_tensor("w", code, [600], [1.0] * 600))
    (f, params), x = pb.from_onnx(like), np.arange(600).astype(np.uint8)
    gradient = pb.grad(lambda params: f(params, x).astype(np.float32).sum())(params)
    assert_array_equal(gradient["w"], x.astype(dtype), strict=True)
    assert_array_equal(pb.jit(f)(params, x.astype(np.int32)), x.astype(dtype), strict=True)
    pb.save_onnx(tmp_path / "m.onnx", like=like, params=gradient)
    onnx.checker.check_model(tmp_path / "m.onnx")
    assert_array_equal(pb.from_onnx(tmp_path / "m.onnx")[1]["w"], gradient["w"], strict=True)
