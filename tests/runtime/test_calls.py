import mmap
import pickle
import weakref

import numpy as np
import pytest
from helpers.native_entries import HERE, entry, python
from numpy.testing import assert_array_equal

import pullback as pb
from pullback.lowering.code import F32
from pullback.lowering.native import heap
from pullback.runtime import arrays

MATRIX = np.arange(6, dtype=np.float32).reshape(3, 2)


@pytest.fixture(scope="module")
def scale():
    @entry("(tuple<tensor<?x2xf32>, tensor<f32>>, tensor<i32>) -> (tuple<tensor<?x2xf32>>, tensor<i64>)")
    def scale(code, ctx, slots):
        rows, x, factor = slots[1], code.pointer(slots[0], F32), code.load(code.pointer(slots[2], F32), 0)
        y = code.view(heap.allocate(code, ctx, rows * 8, HERE), 0, F32)
        code.for_(0, rows * 2, 1, lambda i: code.store(code.load(x, i) * factor, y, i))
        slots[4], slots[5], slots.at(6)[0] = code.address(y), rows, slots[0]

    return scale


def misaligned(array):
    copy = np.frombuffer(bytearray(array.nbytes + 1), array.dtype, offset=1).reshape(array.shape)
    copy[...] = array
    return copy


class Subclass(np.ndarray):
    pass


ODD = {
    "fortran": np.asfortranarray(MATRIX),
    "reversed": MATRIX[::-1],
    "broadcast": np.broadcast_to(MATRIX[1], (5, 2)),
    "swapped": MATRIX.astype(">f4"),
    "misaligned": misaligned(MATRIX),
    "narrower": MATRIX.astype(np.float16),
    "subclass": MATRIX.view(Subclass),
    "list": MATRIX.tolist(),
}


@pytest.mark.parametrize("name", ODD)
def test_odd_arrays_are_converted(scale, name):
    x = ODD[name]
    assert scale.try_call([x, np.array(2, np.float32), np.array(0, np.int32)]) is None
    (y,), address = scale((x, 2), np.int16(0))
    assert_array_equal(y, 2 * np.array(x, np.float32), strict=True)
    assert address % 4 == 0
    assert scale.statistics.live_blocks == 0


@pytest.mark.parametrize("x", [MATRIX, MATRIX[:0], np.broadcast_to(MATRIX, (3, 2)), pickle.loads(pickle.dumps(MATRIX))])
def test_dense_arrays_are_read_in_place(scale, x):
    y, address = scale.try_call([x, np.array(2, np.float32), np.array(0, np.int32)])
    assert_array_equal(y, 2 * x, strict=True)
    assert address == x.ctypes.data


@pytest.mark.parametrize("x", [None, 1.0, "x", MATRIX[0], MATRIX.reshape(2, 3), MATRIX[None], MATRIX.view(np.int32)])
def test_the_fast_path_refuses_what_is_not_expected(scale, x):
    assert scale.try_call([x, np.array(2, np.float32), np.array(0, np.int32)]) is None
    assert scale.try_call([MATRIX]) is None


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        (((MATRIX, 1),), TypeError, "expected 2 arguments, found 1"),
        ((MATRIX, 0), TypeError, r"argument 0: expected a tuple of 2, found an array of float32"),
        (((MATRIX.astype(float), 1), 0), TypeError, r"expected tensor<\?x2xf32>, found an array of float64"),
        (((MATRIX.astype(np.int16), 1), 0), TypeError, "found an array of int16"),
        (((MATRIX.T, 1), 0), ValueError, r"found an array of float32 with shape \(2, 3\)"),
        (((np.ma.array(MATRIX), 1), 0), TypeError, "MaskedArray"),
        ((([[1, 2], [3]], 1), 0), TypeError, "list"),
        (((MATRIX, np.float64(1)), 0), TypeError, "float64"),
        (((MATRIX, 1e39), 0), TypeError, r"found the float 1e\+39"),
        (((MATRIX, 1j), 0), TypeError, "complex"),
        (((MATRIX, None), 0), TypeError, "NoneType"),
        (((MATRIX, 1), 1.0), TypeError, "argument 1: expected tensor<i32>, found the float 1.0"),
        (((MATRIX, 1), 2**31), TypeError, "found the int 2147483648"),
        (((MATRIX, 1), 10**5000), TypeError, "int"),
        (((MATRIX, 1), np.int64(1)), TypeError, "int64"),
        (((np.broadcast_to(MATRIX[0], (2**50, 2)), 1), 0), MemoryError, "dense copy"),
    ],
)
def test_a_wrong_argument_is_named(scale, arguments, kind, message):
    with pytest.raises(kind, match=f"@f: .*{message}") as caught:
        scale(*arguments)
    assert isinstance(caught.value, pb.Error)


def test_a_donated_array_is_reused_only_where_that_is_safe():
    @entry("(tensor<4xi64>, tensor<4xi64>) -> tensor<4xi64>", aliases=[[0, 0]])
    def add_reversed(code, ctx, slots):
        for i in range(4):
            slots.at(2)[i] += slots.at(1)[3 - i]

    memory = np.arange(8)
    x, y = memory[:4], memory[4:]
    assert add_reversed(x, y) is x
    assert_array_equal(memory, [7, 7, 7, 7, 4, 5, 6, 7])
    for first, second in (y, y), (y, memory[1:5]), (np.broadcast_to(y, 4), x):
        assert_array_equal(add_reversed(first, second), first + second[::-1])
        assert_array_equal(memory, [7, 7, 7, 7, 4, 5, 6, 7])


def test_a_large_result_reuses_only_memory_that_nothing_views():
    @entry("(tensor<i64>) -> tensor<100x100xi64>")
    def full(code, ctx, slots):
        code.for_(0, 10_000, 1, lambda i: slots.at(1).__setitem__(i, slots.at(0)[0]))

    owner = weakref.ref(full(0).base.base.obj)
    assert full(1).base.base.obj is owner()
    views = [full(2), full(3)[5:, 1].view(np.uint64), memoryview(full(4)), np.from_dlpack(full(5)), full(6).flat]
    assert all(full(n).ctypes.data % arrays.ALIGNMENT == 0 for n in range(7, 12))
    assert [set(np.ravel(view)) for view in views] == [{2}, {3}, {4}, {5}, {6}]


def test_a_result_that_cannot_exist_is_an_error():
    for shape in "1000000x1000000x100", "4000000000x4000000000":
        with pytest.raises(MemoryError, match="@f: cannot allocate a result"):
            entry(f"() -> tensor<{shape}xf64>")(lambda code, ctx, slots: None)()


def test_a_guarded_array_ends_with_its_page():
    copy = arrays.guarded(MATRIX)
    assert_array_equal(copy, MATRIX, strict=True)
    assert (copy.ctypes.data + copy.nbytes) % mmap.PAGESIZE == 0


def test_ctrl_c_is_left_to_a_handler_of_the_programs_own():
    script = """
        import signal
        from native_entries import *
        from pullback.lowering.code import I32, scalar
        from pullback.lowering.native.context import poll_interrupt

        @entry("(tensor<i64>) -> tensor<i64>", loops=None)
        def interrupted(code, ctx, slots):
            code.call_c("raise", [code.const(signal.SIGINT, I32)], [scalar(I32)])
            code.for_(0, slots.at(0)[0], 1, lambda i: poll_interrupt(code, ctx))
            slots.at(1)[0] = 7

        signal.signal(signal.SIGINT, signal.default_int_handler)
        for trips in 2**62, 0:
            try:
                interrupted(trips)
            except KeyboardInterrupt:
                print("stopped")
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            print("restored")
        signal.signal(signal.SIGINT, lambda *_: print("noted"))
        print(interrupted(10))
    """
    assert python(script).split() == ["stopped", "stopped", "restored", "noted", "7"]
