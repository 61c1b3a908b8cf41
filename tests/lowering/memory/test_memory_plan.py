from functools import partial

import numpy as np
import pytest

import pullback as pb
from pullback.lowering.memory.frames import Frame


def compiled(f, *arguments):
    lowered = pb.jit(f).lower(*arguments)
    return pb.compile(lowered.module)[lowered.name], lowered


def test_a_chain_of_layers_reuses_two_buffers_and_one_kernel():
    def chain(x, w):
        for _ in range(12):
            x = np.tanh(x @ w)
        return x

    x, w = np.ones((512, 64), np.float32), np.eye(64, dtype=np.float32)
    function, lowered = compiled(chain, x, w)
    np.testing.assert_allclose(function(x, w), chain(x, w), rtol=1e-5)
    assert function.statistics.allocations <= 1
    assert function.statistics.peak_bytes < 2.5 * x.nbytes
    assert lowered.as_text("emit-loops").count("func.func private @kernel.") == 1


def test_a_donated_argument_is_updated_in_place_and_no_other_is_written():
    step = pb.jit(lambda w, g: (w - 0.5 * g, g * 2), donate_argnums=0)
    w, g = np.ones((40, 50)), np.full((40, 50), 4.0)
    new, doubled = step(w, g)
    assert np.shares_memory(new, w)
    np.testing.assert_array_equal(new, -1)
    np.testing.assert_array_equal(doubled, 8)
    np.testing.assert_array_equal(g, 4)


def test_a_donated_argument_that_is_still_needed_is_not_overwritten():
    def f(a, b):
        changed = a + 1
        return b, changed, a.T @ changed, a, a + a.T

    a, b = np.random.default_rng(0).normal(size=(2, 40, 40))
    for actual, expected in zip(pb.jit(f, donate_argnums=(0, 1))(a.copy(), b.copy()), f(a, b), strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-12)


def test_a_donated_argument_that_holds_no_result_is_spared_if_read_only_or_passed_twice():
    f, x = pb.jit(lambda x, w: ((x * 2 + 1) @ w).sum(), donate_argnums=0), np.ones((40, 40))
    assert f(x, x) == 3 * 40**3
    x.flags.writeable = False
    assert f(x, np.ones((40, 40))) == 3 * 40**3
    np.testing.assert_array_equal(x, 1)


def test_a_result_moves_into_a_donated_argument_that_is_used_up():
    def f(a, b, c):
        square = a @ a
        return square @ b, (square @ b) @ b + c[::-1], c

    arguments = np.random.default_rng(0).normal(size=(3, 100, 100))
    a, b, c = (x.copy() for x in arguments)
    results = pb.jit(f, donate_argnums=(0, 1, 2))(a, b, c)
    np.testing.assert_allclose(results, f(*arguments), atol=1e-9)
    assert np.shares_memory(results[0], a)


def test_a_large_range_that_comes_late_is_not_put_above_the_holes():
    frame = Frame()
    early, _ = (frame.take(size << 20, lambda _: None) for size in (90, 1))
    frame.give_back(early)
    frame.take(100 << 20, lambda _: None)
    assert frame.settle() >> 20 == 101


@pytest.mark.parametrize("seed", range(5))
def test_ranges_that_are_needed_together_lie_apart(seed):
    rng, frame, starts, live, moments = np.random.default_rng(seed), Frame(), {}, {}, []

    def block(depth):
        for _ in range(12):
            if (choice := rng.random()) < 0.5:
                live[key] = frame.take(int(rng.integers(1 << 24)), partial(starts.__setitem__, key := object()))
                moments.append(dict(live))
            elif choice < 0.85 and live:
                frame.give_back(live.pop(list(live)[rng.integers(len(live))]))
            elif depth:
                before = dict(live)
                with frame.nested():
                    block(depth - 1)
                live.clear()
                live.update(before)

    block(3)
    size = frame.settle()
    for moment in moments:
        edges = [x for key in sorted(moment, key=starts.get) for x in (starts[key], starts[key] + moment[key].size)]
        assert edges == sorted(edges) and edges[-1] <= size


def test_the_profile_names_each_kernels_line_and_counts_its_work():
    def f(a):
        return np.sum(np.exp(a @ a), axis=0)

    product, total = pb.profile(f, np.zeros((96, 96), np.float32)).kernels
    assert (product.flops, product.calls, total.bytes) == (2 * 96**3, 1, 4 * (96 * 96 + 96))
    assert f"test_memory_plan.py:{f.__code__.co_firstlineno + 1}" in product.source
    assert product.seconds > 0


def test_a_scan_whose_outputs_have_broadcast_cotangents_copies_nothing_per_trip():
    def loss(h, xs):
        return np.sum(pb.scan(lambda h, x: (np.tanh(h + x), np.sum(h * h)), h, xs)[1] ** 2)

    def allocations(steps):
        arguments = np.ones(8), np.ones((steps, 8))
        function, _ = compiled(pb.grad(loss), *arguments)
        function(*arguments)
        return function.statistics.allocations

    assert allocations(1000) == allocations(3000)


def agrees_with_numpy(f, *arguments, **options):
    actual = pb.jit(f, **options)(*(x.copy() for x in arguments))
    for found, expected in zip(actual, f(*arguments), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-12, strict=True)


def test_a_tensor_outlives_updates_of_its_padded_copy():
    def f(x):
        y = np.exp(x)
        padded = np.pad(y, 1)
        padded[2] = 5
        padded[3] = 6
        return padded, y.T @ padded[1:-1, 1:-1]

    agrees_with_numpy(f, np.random.default_rng(0).uniform(size=(40, 40)))


def test_a_loop_may_pass_a_small_carry_on_as_a_dynamic_one():
    def f(a, b):
        return pb.fori_loop(0, 3, lambda i, pair: (pair[0] + 1, pair[0].reshape(pair[1].shape)), (a, b))

    a, b = pb.jit(f, dynamic_axes={"b": [0]})(np.zeros(4), np.ones(4))
    np.testing.assert_array_equal([a, b], [[3] * 4, [2] * 4])


def test_a_donated_argument_may_be_reshaped():
    agrees_with_numpy(lambda x: (x.reshape(-1) * 2,), np.arange(1600.0).reshape(40, 40), donate_argnums=0)


def test_short_reductions_in_a_row_do_not_multiply_the_code():
    def f(x):
        for _ in range(6):
            x = x.reshape(-1, 8).sum(1)
        return (x,)

    agrees_with_numpy(f, x := np.arange(2.0 * 8**6))
    assert len(pb.jit(f).lower(x).as_text("emit-loops").splitlines()) < 20_000


def test_rows_chosen_by_data_are_updated_in_place():
    def descend(w, ids):
        def step(i, w):
            w = w.copy()
            w[ids[i]] -= 1.0
            return w

        return pb.fori_loop(0, len(ids), step, w)

    w, ids = np.zeros((500, 8)), np.arange(600).reshape(200, 3) % 500
    function, _ = compiled(descend, w, ids)
    np.testing.assert_array_equal(function(w, ids)[:, 0], -np.bincount(ids.ravel()))
    assert function.statistics.allocations < 5


def test_the_content_of_a_reference_is_updated_in_place():
    module = pb.parse("""
    !v = tensor<1000xf64>
    !i = tensor<i64>
    func.func private @mark(%cell: !graph.ref<!v>, %n: !i) {
      %zero = graph.constant dense<0> : !i
      %one = graph.constant dense<1> : !i
      %more = graph.less %zero, %n : (!i, !i) -> tensor<i1>
      graph.if %more {
        %m = graph.subtract %n, %one : (!i, !i) -> !i
        func.call @mark(%cell, %m) : (!graph.ref<!v>, !i) -> ()
        %value = graph.constant dense<2.0> : tensor<f64>
        %old = graph.ref_read %cell : (!graph.ref<!v>) -> !v
        %new = tsr.set_at %old[%m] = %value : (!v, tensor<f64>, !i) -> !v
        graph.ref_write %cell, %new : (!graph.ref<!v>, !v) -> ()
        graph.yield
      } else {
        graph.yield
      }
      func.return
    }
    func.func @main(%x: !v, %n: !i) -> !v {
      %cell = graph.ref_create %x : (!v) -> !graph.ref<!v>
      func.call @mark(%cell, %n) : (!graph.ref<!v>, !i) -> ()
      %y = graph.ref_read %cell : (!graph.ref<!v>) -> !v
      func.return %y : !v
    }""")
    main = pb.compile(module)["main"]
    np.testing.assert_array_equal(main(np.zeros(1000), 900), np.repeat([2.0, 0], [900, 100]))
    assert main.statistics.allocations < 5
    assert main.statistics.live_blocks == 0


def test_the_profile_counts_only_the_slice_that_a_kernel_reads():
    (kernel,) = pb.profile(lambda a: np.exp(a[3]), np.zeros((96, 96), np.float32)).kernels
    assert kernel.bytes == 2 * 4 * 96


@pytest.mark.parametrize("activation", [pb.nn.gelu, lambda x: pb.nn.gelu(x, approximate="tanh"), pb.nn.silu])
def test_an_activation_keeps_one_tensor_for_its_gradient(activation):
    def loss(weights, x):
        return np.sum(np.square(activation(x @ weights[0]) @ weights[1]))

    first, second, x = (np.random.default_rng(0).normal(size=shape) for shape in [(9, 37), (37, 5), (21, 9)])
    fused = pb.jit(pb.grad(loss)).lower([first, second], x).as_text("fuse")
    forward = next(line for line in fused.splitlines() if "tsr.kernel" in line)
    assert forward.count("tensor<21x37xf64>") == 2
