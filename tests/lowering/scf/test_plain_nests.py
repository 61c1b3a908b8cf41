import numpy as np
import pytest
from helpers.operators.harness import THOROUGH
from helpers.plain_programs import assert_same_as_interpreted, network, normal, plain, traced, while_loop
from helpers.random_programs import Program

import pullback as pb
from pullback import nn

UPSTREAM = {"builtin", "func", "scf", "memref", "arith", "math", "cf"}


def test_a_network_and_its_gradient_need_only_upstream_dialects():
    module, arguments = network()
    assert {op.dialect_name() for op in pb.Pipeline("lower-to-scf")(module).walk()} <= UPSTREAM
    assert_same_as_interpreted(module, arguments)


CONVOLUTION = """func.func @loss(%x: {0}, %w: {0}) -> tensor<f64> {{
  %y = tsr.conv %x, %w {{{1}}} : ({0}, {0}) -> {0}
  %z = graph.sin %y : ({0}) -> {0}
  %s = graph.sum %z : ({0}) -> tensor<f64>
  func.return %s : tensor<f64>
}}"""


@pytest.mark.parametrize(
    ("image", "weight", "geometry"),
    [
        ((2, 4, 11), (6, 2, 3), "strides = [3], padding = [0, 4], dilation = [2], groups = 2"),
        ((1, 3, 7, 6), (3, 1, 1, 2), "strides = [2, 1], padding = [2, 0, 1, 0], dilation = [1, 3], groups = 3"),
        ((2, 2, 4, 3, 5), (1, 2, 2, 3, 2), "strides = [1, 1, 2], padding = [0, 0, 0, 0, 0, 0], dilation = [1, 1, 1]"),
    ],
)
def test_convolutions_with_dynamic_extents(image, weight, geometry):
    module = pb.parse(CONVOLUTION.format(f"tensor<{'?x' * len(image)}f64>", geometry))
    module = pb.Pipeline("differentiate{func=loss}")(module)
    assert_same_as_interpreted(module, normal(image, weight), name="loss_grad")


def test_padding_is_a_zero_that_an_infinite_weight_turns_into_nan():
    module, arguments = traced(
        lambda x, w: nn.conv1d(x, w, padding=1), np.ones((1, 1, 3)), np.array([[[np.inf, 1, 1]]])
    )
    np.testing.assert_array_equal(plain(module)["main"](*arguments), [[[np.nan, np.inf, np.inf]]])


@pytest.mark.parametrize("size", [5, 600])
def test_the_gradient_of_a_while_loop(size):
    assert_same_as_interpreted(*while_loop(size))


def test_a_tape_takes_few_allocations_and_an_update_none():
    def loss(x, n):
        for _ in range(n):
            x = np.sin(x) + 0.5
        return x.sum()

    def fill(x, n):
        y = x * 2
        for i in range(n):
            if y[i % 600] < 1:
                y[(i + 1) % 600] += 1
        return y

    for f, most in (pb.grad(loss), 2 * 200 + 30), (fill, 5):
        function = assert_same_as_interpreted(*traced(f, *normal(600), np.int64(200)))
        assert function.statistics.allocations < most


def test_nested_loops_and_recursion():
    def power(x, n):
        return x if n <= 1 else np.tanh(power(x, n // 2) * power(x, n - n // 2))

    def loss(x, n):
        for i in range(n):
            for _ in range(i):
                x = np.cos(x)
            x = x[::-1].reshape(30, 20).T.reshape(600)
        return x.sum()

    assert_same_as_interpreted(*traced(pb.grad(loss), *normal(600), np.int64(4)))
    assert_same_as_interpreted(*traced(pb.grad(lambda x, n: power(x, n).sum()), *normal(3), np.int64(5)))


def test_random_programs_with_closures_and_data_types():
    ran = 0
    for seed in range(40 if THOROUGH else 3):
        module = pb.Pipeline("differentiate{func=f}")(pb.parse(Program(seed, size=8).text))
        if not any("graph.ref" in str(x.type) for op in pb.Pipeline("first-order")(module).walk() for x in op.results):
            assert_same_as_interpreted(module, [*normal((), 3, 4), np.int64(2)], name="f_grad")
            ran += 1
    assert ran >= 2


def test_a_check_is_an_assertion_that_keeps_its_kind():
    module, (x, _) = traced(lambda x, i: x[i], np.arange(3.0), np.int64(0))
    function = pb.compile(pb.Pipeline("lower-to-scf")(module))["main"]
    with pytest.raises(IndexError, match="out of bounds"):
        function(x, 3)
    assert function(x, -1) == 2


def test_a_program_of_scalars_is_not_imported_again():
    module, arguments = traced(lambda a, b: (a // b, a >> 70, a / b), np.int64(-7), np.int64(2))
    assert "pullback.plain" in pb.to_text(pb.Pipeline("lower-to-scf")(module))
    assert_same_as_interpreted(module, arguments)


def test_tuples_become_their_leaves():
    module = pb.parse("""!pair = tuple<tensor<2xf64>, tensor<i64>>
    func.func @main(%p: !pair) -> !pair {
      %x = graph.tuple_get %p {index = 0} : (!pair) -> tensor<2xf64>
      %n = graph.tuple_get %p {index = 1} : (!pair) -> tensor<i64>
      %y = graph.negative %x : (tensor<2xf64>) -> tensor<2xf64>
      %q = graph.tuple %y, %n : (tensor<2xf64>, tensor<i64>) -> !pair
      func.return %q : !pair
    }""")
    y, n = plain(module)["main"]([1.0, 2.0], 3)
    assert (y.tolist(), n) == ([-1, -2], 3)


def test_a_module_that_is_fused_for_the_fast_path_is_taken_too():
    gradient = pb.grad(lambda x, w: np.sin(nn.conv2d(x, w, stride=2, padding=1)).sum(), (0, 1))
    module, arguments = traced(gradient, *normal((2, 3, 5, 4), (2, 3, 3, 3)))
    fused = pb.Pipeline("differentiate,first-order,lower-convolutions,assign-layouts,fuse")(module)
    for found, expected in zip(plain(fused)["main"](*arguments), pb.interpret(module)["main"](*arguments), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize(
    "passes",
    [
        "licm,cse,canonicalize",
        "tile-loops{loops=oh,ow sizes=3,2},unroll-loops{loops=kw,c factor=2},canonicalize",
        "tile-loops{sizes=2,3,2},unroll-loops,licm",
    ],
)
def test_loop_passes_keep_the_numbers(passes):
    def loss(x, w, n):
        for _ in range(n):
            x = x * 0.9
        return np.sin(nn.conv2d(x, w, stride=(1, 2), padding=1)).sum()

    module, arguments = traced(pb.grad(loss, (0, 1)), *normal((2, 3, 7, 9), (5, 3, 3, 3)), np.int64(3))
    assert_same_as_interpreted(module, arguments, passes)


@pytest.mark.parametrize(
    "passes", ["unroll-loops{factor=3}", "tile-loops{sizes=4}", "tile-loops{sizes=2},unroll-loops"]
)
def test_loop_passes_on_any_bounds(passes):
    module = pb.parse("""func.func @f(%x: memref<i64>, %a: i32, %b: i32, %s: i32) -> i32 {
      %seven = arith.constant 7 : i32
      %y = scf.for %i = %a to %b step %s iter_args(%h = %seven) -> (i32) : i32 {
        %m = arith.muli %h, %seven : i32
        %n = arith.addi %m, %i : i32
        scf.yield %n : i32
      }
      func.return %y : i32
    }""")
    before, after = (pb.compile(it)["f"] for it in (module, pb.Pipeline(passes)(module)))
    for bounds in [(a, b, s) for a in (-3, 0, 5) for b in range(-4, 20) for s in (1, 2, 5)]:
        assert after(0, *bounds) == before(0, *bounds), bounds


@pytest.mark.parametrize(("size", "trips"), [(3, 4), (0, 2), (2, 0)])
def test_carried_tensors_that_grow_and_rows_of_a_dynamic_shape(size, trips):
    module = pb.parse("""!v = tensor<?xf64>
    func.func @main(%x: !v, %n: tensor<i64>) -> (!v, tensor<?x?xf64>, tensor<?xi1>) {
      %z = graph.constant dense<0> : tensor<i64>
      %y, %rows, %flags = graph.for %i = %z to %n resizing (%p = %x) : (!v) -> (tensor<?x?xf64>, tensor<?xi1>) {
        %longer = tsr.concatenate %p, %x {axis = 0} : (!v, !v) -> !v
        %row = graph.negative %x : (!v) -> !v
        %flag = graph.less %z, %i : (tensor<i64>, tensor<i64>) -> tensor<i1>
        graph.yield %longer, %row, %flag : !v, !v, tensor<i1>
      }
      func.return %y, %rows, %flags : !v, tensor<?x?xf64>, tensor<?xi1>
    }""")
    fast, oracle = pb.compile(module)["main"], plain(module)["main"]
    for found, expected in zip(fast(*normal(size), trips), oracle(*normal(size), trips), strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)
    assert oracle.statistics.live_blocks == 0


def test_buffers_that_are_swapped_shared_and_returned_twice():
    def waves(u, v, n):
        for _ in range(n):
            w = u.copy()
            w[1:-1] += v[:-2] - v[2:]
            u, v = v, w
            if u[0] > 0:
                v = u.reshape(2, 3).T.ravel()
        return u, v, u

    assert_same_as_interpreted(*traced(waves, *normal(6, 6), np.int64(5)))


def test_complex_matrices_are_not_taken_for_batches_of_real_ones():
    module, _ = traced(np.linalg.solve, np.eye(2) + 1j, np.ones((2, 2), complex))
    with pytest.raises(pb.Error, match="cannot be written as plain loops"):
        plain(module)
