"""Sizes large enough for packing, slicing, threads and Winograd's tiles, all with remainders."""

import os
import re

import numpy as np
import pytest

import pullback as pb
from pullback.lowering.code.target import Target
from pullback.lowering.emit import emit
from pullback.lowering.stages import Options, lower

MACHINES = {"host": {}, "many-threads": {"PULLBACK_NUM_THREADS": "7"}}
if os.uname().machine == "x86_64":
    MACHINES["no-avx"] = {"PULLBACK_CPU": "x86-64"}


@pytest.fixture
def machine(request, monkeypatch):
    for name, value in {**MACHINES.get(request.param, {}), "PULLBACK_GUARD_PAGES": "1"}.items():
        monkeypatch.setenv(name, value)


def normal(*shapes, dtype=np.float32):
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape).astype(dtype) for shape in shapes]


def error(actual, expected):
    return np.abs(actual - expected).max() / np.abs(expected).max()


def interpreted(f, *arguments):
    lowered = pb.jit(f).lower(*(x.astype(np.float64) for x in arguments))
    return pb.interpret(lowered.module)[lowered.name]


CONVOLUTIONS = [  # image, weight, options, dynamic axes, whether Winograd's method applies, machine
    ((3, 19, 37, 29), (21, 19, 3, 3), {"padding": 1}, [], True, "host"),
    ((9, 16, 12, 16), (48, 16, 3, 3), {"padding": (0, 2)}, [0], True, "many-threads"),
    ((5, 24, 20, 20), (17, 24, 3, 3), {"padding": 1}, [], True, "no-avx"),
    ((3, 70, 14, 14), (110, 70, 3, 3), {"padding": 1}, [], True, "host"),
    ((6, 3, 61, 67), (22, 3, 7, 7), {"stride": 2, "padding": 3}, [], False, "many-threads"),
    ((3, 21, 33, 35), (70, 21, 3, 3), {"stride": (2, 3), "padding": 1, "dilation": 2}, [0, 2, 3], False, "host"),
    ((5, 38, 41, 43), (38, 1, 3, 3), {"stride": 2, "padding": 1, "groups": 38}, [], False, "host"),
    ((4, 20, 39, 40), (20, 1, 5, 5), {"padding": 2, "groups": 20}, [0], False, "no-avx"),
    ((23, 27, 21, 19), (37, 27, 3, 3), {"stride": 2, "padding": 1}, [], False, "many-threads"),
    ((7, 26, 30, 31), (51, 26, 1, 1), {}, [0, 1], False, "many-threads"),
]


@pytest.mark.parametrize("image, weight, options, dynamic, winograd, machine", CONVOLUTIONS, indirect=["machine"])
def test_convolution_and_its_gradients(image, weight, options, dynamic, winograd, machine):
    def all_three(x, w):
        y, pullback = pb.vjp(lambda x, w: pb.nn.conv2d(x, w, **options), x, w)
        return y, *pullback(np.cos(y * 0.125))

    x, w = normal(image, weight)
    jitted = pb.jit(all_three, dynamic_axes={"x": dynamic})
    assert ("tsr.winograd" in jitted.lower(x, w).as_text("fuse")) == winograd
    expected = interpreted(all_three, x, w)(x.astype(float), w.astype(float))
    for actual, wanted in zip(jitted(x, w), expected, strict=True):
        assert error(actual, wanted) < (5e-5 if winograd else 1e-5)


@pytest.mark.parametrize("winograd, bound", [(True, 1.5e-5), (False, 2e-6)])
def test_the_documented_error_of_winograds_method(winograd, bound):
    x, w = normal((2, 64, 28, 28), (64, 64, 3, 3))
    actual = pb.jit(lambda x, w: pb.nn.conv2d(x, w, padding=1), winograd=winograd)(x, w)
    assert error(actual, pb.nn.conv2d(x.astype(float), w.astype(float), padding=1)) < bound


@pytest.mark.parametrize("machine", MACHINES, indirect=True)
@pytest.mark.parametrize("dynamic", [[], [0, 1]])
def test_matrix_products(machine, dynamic):
    def products(a, b, tall):
        return np.tanh(a @ b * 0.05), a @ a.T, b.T @ a.T, tall.T @ tall, a @ b[:, 0]

    arguments = normal((301, 523), (523, 277), (20011, 37))
    jitted = pb.jit(products, dynamic_axes=dict.fromkeys(("a", "b", "tall"), dynamic))
    for actual, wanted in zip(jitted(*arguments), products(*(x.astype(float) for x in arguments)), strict=True):
        assert error(actual, wanted) < 1e-5


@pytest.mark.parametrize("machine", MACHINES, indirect=True)
@pytest.mark.parametrize("depth, dynamic", [(1201, []), (11003, []), (1201, [0])])
def test_products_with_a_large_transposed_operand(machine, depth, dynamic):
    def products(a, b, stack):
        return a.T @ b, np.einsum("kbm,kn->bmn", stack, b)

    arguments = normal((depth, 523), (depth, 277), (depth, 3, 171))
    jitted = pb.jit(products, dynamic_axes=dict.fromkeys(("a", "b", "stack"), dynamic))
    a, b, stack = (x.astype(float) for x in arguments)
    for actual, wanted in zip(jitted(*arguments), (a.T @ b, np.tensordot(stack, b, (0, 0))), strict=True):
        assert error(actual, wanted) < 1e-5


@pytest.mark.parametrize("machine", ["many-threads"], indirect=True)
def test_deep_products_with_few_rows_and_many(machine):
    def products(a, b, c):
        return (
            a @ b + b[0],
            np.maximum(a @ c.T, 0),
            a[:5] @ b,
            np.einsum("kij,kn->ijn", b.reshape(-1, 241, 3), b[:, :130], optimize=True),
        )

    arguments = normal((67, 1931), (1931, 723), (530, 1931))
    for actual, wanted in zip(pb.jit(products)(*arguments), products(*(x.astype(float) for x in arguments))):
        assert error(actual, wanted) < 1e-5


@pytest.mark.parametrize("machine", ["host"], indirect=True)
def test_a_product_of_any_depth_runs_its_epilogue(machine):
    f = pb.jit(lambda a, b: a.T @ b + 1, dynamic_axes={"a": [0], "b": [0]})
    for depth in 0, 1, 853, 1707:
        a, b = normal((depth, 261), (depth, 533))
        assert error(f(a, b), a.T.astype(float) @ b + 1) < 1e-5


def test_a_rotary_embedding_is_one_kernel():
    def rotated(x, cos, sin):
        return x * cos + np.concatenate([-x[..., 32:], x[..., :32]], -1) * sin

    arguments = normal((3, 5, 37, 64), (37, 64), (37, 64))
    np.testing.assert_allclose(pb.jit(rotated)(*arguments), rotated(*arguments), atol=1e-6)
    assert pb.jit(rotated).lower(*arguments).as_text("fuse").count("tsr.kernel") == 1


@pytest.mark.parametrize("machine", ["host"], indirect=True)
def test_a_cross_entropy_over_many_classes_looks_its_labels_up(machine):
    def losses(x, labels, weights, image, pixels):
        mean = pb.value_and_grad(lambda x: pb.nn.cross_entropy(x, labels, weight=weights))(x)
        return *mean, pb.nn.nll_loss(image, pixels, reduction="none")

    x, weights, image = normal((67, 1001), (1001,), (3, 41, 13))
    arguments = x, np.r_[-100, 0, 1000, 7:71], abs(weights), image, np.r_[-100, 40, 0:37].reshape(3, 13)
    x[:, 500], lowered = -np.inf, pb.jit(losses).lower(*arguments)
    for actual, wanted in zip(pb.jit(losses)(*arguments), pb.interpret(lowered.module)[lowered.name](*arguments)):
        assert error(actual, wanted) < 1e-5
    picking = pb.jit(lambda x, labels: pb.nn.nll_loss(x, labels, reduction="none")).lower(*arguments[:2])
    assert "d1" not in "".join(re.findall("schedule .*", picking.as_text("schedule")))


@pytest.mark.parametrize("machine", MACHINES, indirect=True)
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
def test_light_kernels_with_remainders(machine, dtype):
    def light(a, b):
        return a[1:] - a[:-1], np.concatenate([b[0, :-3], -a]), b * b[:, :1]

    arguments = [(100 * x).astype(dtype) for x in normal((255,), (5, 173))]
    for actual, wanted in zip(pb.jit(light)(*arguments), light(*arguments), strict=True):
        np.testing.assert_array_equal(actual, wanted)


@pytest.mark.parametrize("cpu, rows", [("haswell", 128), ("haswell", 1026), ("icelake-server", 1026)])
def test_the_accumulators_stay_in_registers_beside_a_heavy_epilogue_and_in_an_unrolled_loop(cpu, rows):
    lowered = pb.jit(lambda x, w, b: pb.nn.gelu(x @ w + b)).lower(*normal((rows, 100), (100, 144), (144,)))
    module, target = lowered.module.clone(), Target.named(cpu)
    lower(module, [lowered.name], target, Options())
    with emit(module, target) as compiled:
        assembly = target.machine().emit_assembly(compiled)
    loops = [body for _, body in re.findall(r"(?m)^(\.LBB\w+):.*\n((?:\t.*\n)+?)\tj\w+\t\1$", assembly)]
    (tile,) = [body for body in loops if body.count("vfmadd") >= 12 and "vmulps" not in body]
    assert (tile.count("vfmadd") >= 48) == (rows > 1000)
    assert not re.search(r"%.mm\d+, \S*\(", tile), tile


def test_a_long_sum_stays_accurate_and_repeats_bit_for_bit():
    x, total = np.full(30_000_001, 0.1, np.float32), pb.jit(lambda x: np.sum(x))
    assert total(x) == pytest.approx(x.size * float(x[0]), rel=1e-5)
    for dynamic in ([], [0, 1]):
        rows = pb.jit(lambda x: np.sum(x, axis=1), dynamic_axes={"x": dynamic})(x[1:].reshape(3, -1))
        assert rows == pytest.approx(np.full(3, 1e7 * float(x[0])), rel=1e-5)
    assert len({total(x).tobytes() for _ in range(5)}) == 1


@pytest.mark.parametrize("seed", range(200 if os.environ.get("PULLBACK_THOROUGH") else 10))
def test_gradients_of_pictures_with_any_geometry(seed):
    """With so few channels, the taps of the last axis fill the vectors."""
    rng = np.random.default_rng(seed)
    rank, channels = rng.integers(1, 4, 2).tolist()
    taps, stride, padding = (rng.integers(*bounds, rank).tolist() for bounds in [(2, 8), (1, 5), (0, 5)])
    x, w = normal((2, channels, *(n + rng.integers(9) for n in taps)), (17, channels, *taps), dtype=np.float64)
    convolve = [pb.nn.conv1d, pb.nn.conv2d, pb.nn.conv3d][rank - 1]
    lowered = pb.jit(pb.grad(lambda x, w: np.sin(convolve(x, w, None, stride, padding)).sum(), (0, 1))).lower(x, w)
    before, after = (pb.interpret(m)[lowered.name] for m in (lowered.module, pb.parse(lowered.as_text("fuse"))))
    for actual, wanted in zip(after(x, w), before(x, w), strict=True):
        np.testing.assert_allclose(actual, wanted, atol=1e-9)


@pytest.mark.parametrize("machine", ["many-threads"], indirect=True)
def test_a_normalisation_between_two_convolutions_takes_its_sums_in_their_epilogues(machine):
    def loss(x, v, gamma, beta, w):
        y = pb.nn.batch_norm(pb.nn.conv2d(x + 30, v), None, None, gamma, beta, training=True)
        return np.sin(pb.nn.conv2d(0.1 * y * y, w)).sum()

    f = pb.value_and_grad(loss, (0, 2, 3, 4))
    arguments = normal((5, 11, 23, 31), (43, 11, 1, 1), (43,), (43,), (9, 43, 1, 1))
    kernels = pb.jit(f).lower(*arguments).as_text("fuse").split("tsr.kernel")
    assert sum("tsr.contract" in kernel and kernel.count("tsr.sum") == 2 for kernel in kernels) == 2
    expected = interpreted(f, *arguments)(*(x.astype(float) for x in arguments))
    for actual, wanted in zip(pb.tree.leaves(pb.jit(f)(*arguments)), expected, strict=True):
        assert error(actual, wanted) < 2e-4


@pytest.mark.parametrize(
    "reduction, axis, rows", [("sum", 0, "37"), ("max", 0, "37"), ("sum", 1, "?"), ("sum", 0, "?")]
)
def test_a_written_kernel_may_reduce_its_product_in_any_way(reduction, axis, rows):
    a, b, c = f"tensor<{rows}x5xf32>", "tensor<5x21xf32>", f"tensor<{rows}x21xf32>"
    total = f"tensor<{rows if axis else 21}xf32>"
    module = pb.parse(f"""func.func @f(%a: {a}, %b: {b}) -> {total} {{
      %r = tsr.kernel (%x = %a, %y = %b) : ({a}, {b}) -> {total} schedule {{}} {{
        %p = tsr.contract %x, %y {{spec = "mk,kn->mn"}} : ({a}, {b}) -> {c}
        %s = tsr.{reduction} %p {{axes = [{axis}]}} : ({c}) -> {total}
        graph.yield %s : {total}
      }}
      func.return %r : {total}
    }}""")
    f = pb.compile(module)["f"]
    for count in (37, 0) if rows == "?" else (37,):
        x, y = normal((count, 5), (5, 21))
        np.testing.assert_allclose(f(x, y), getattr(np, reduction)(x @ y, axis), atol=1e-4)
