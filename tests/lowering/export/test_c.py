"""Exported objects, as C programs use them."""

import json
import platform
import re

import numpy as np
import pytest
from helpers.c_programs import HERE, Machine, example, shell
from helpers.commands import run
from ml_dtypes import bfloat16

import pullback as pb
from pullback.lowering.code.target import Target

MODEL = """\
func.func @pick(%x: tensor<?xf32>, %i: tensor<i64>) -> tensor<f32> {
  %y = graph.take %x, %i {axis = 0, mode = "raise"} : (tensor<?xf32>, tensor<i64>) -> tensor<f32>
  func.return %y : tensor<f32>
}
func.func @pair(%x: tensor<?x2xf64>, %t: tuple<tensor<i1>, tensor<i32>>)
    -> (tensor<?x2xf64>, tuple<tensor<i1>, tensor<i32>>, tensor<?x2xf64>) {
  %y = graph.add %x, %x : (tensor<?x2xf64>, tensor<?x2xf64>) -> tensor<?x2xf64>
  func.return %y, %t, %x : tensor<?x2xf64>, tuple<tensor<i1>, tensor<i32>>, tensor<?x2xf64>
}
func.func @depth(%n: tensor<i64>) -> tensor<f64> {
  %zero = graph.constant dense<0> : tensor<i64>
  %done = graph.equal %n, %zero : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %r = graph.if %done -> (tensor<f64>) {
    %z = graph.constant dense<0.0> : tensor<f64>
    graph.yield %z : tensor<f64>
  } else {
    %one = graph.constant dense<1> : tensor<i64>
    %m = graph.subtract %n, %one : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %d = func.call @depth(%m) : (tensor<i64>) -> tensor<f64>
    %step = graph.constant dense<1.0> : tensor<f64>
    %e = graph.add %d, %step : (tensor<f64>, tensor<f64>) -> tensor<f64>
    graph.yield %e : tensor<f64>
  }
  func.return %r : tensor<f64>
}
"""
SQUARE = """\
func.func @"{}"(%int: tensor<3xf32>) -> tensor<3xf32> {{
  %y = graph.multiply %int, %int : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  func.return %y : tensor<3xf32>
}}
"""


def compile_text(folder, prefix, text, *options):
    (source := folder / f"{prefix}.mlir").write_text(text)
    return run(
        "pullback", "compile", source, "-o", folder / f"{prefix}.o", "--header", folder / f"{prefix}.h", *options
    )


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    assert compile_text(folder, "m", MODEL) == (0, "", "")
    return folder


def in_context(model, body, *flags, before=""):
    body = f"m_context *c = m_context_create();\nCHECK(c);\n{body}\nm_context_destroy(c);"
    return HERE.main(model, ["m"], body, *flags, before=before)


def test_c_trains_the_digits_network_to_the_loss_of_the_jit(tmp_path):
    losses = HERE.train(tmp_path, 100, "--threads", str(Target.host().threads))
    np.testing.assert_array_equal(np.float32(losses), np.float32(example()["train"](100)))
    assert losses[-1] < losses[0] / 4


def test_tuples_scalars_and_dynamic_results(model):
    in_context(
        model,
        """
        double x[] = {1, 2, 3, 4, 5, 6}, *y, *same; int64_t rows, also; bool flag; int32_t n;
        for (int count = 3; count >= 0; count--) {
            CHECK(!m_pair(c, count ? x : NULL, count, count % 2, -7, &y, &rows, &flag, &n, &same, &also));
            CHECK(rows == count && also == count && flag == count % 2 && n == -7 && y != same);
            for (int i = 0; i < 2 * count; i++) CHECK(y[i] == 2 * x[i] && same[i] == x[i]);
            free(y), free(same);
        }
        y = x;
        CHECK(m_pair(c, x, -1, 0, 0, &y, &rows, &flag, &n, &same, &also) == PULLBACK_VALUE_ERROR && !y && !same);
        """,
    )


@pytest.mark.parametrize("index", [3, -10, -(2**63), 2**63 - 1])
def test_a_failure_has_the_message_of_the_jit_and_the_context_still_works(model, index):
    with pytest.raises(IndexError) as raised:
        pb.compile(pb.load(model / "m.mlir"))["pick"](np.ones(3, np.float32), index)
    printed = in_context(
        model,
        f"""
        float x[] = {{1, 2, 3}}, y;
        CHECK(m_pick(c, x, 3, (int64_t){index % 2**64}u, &y) == PULLBACK_INDEX_ERROR);
        printf("%s", m_context_error(c));
        CHECK(m_pick(c, x, 3, 1, &y) == PULLBACK_OK && y == 2 && !*m_context_error(c));
        """,
    )
    assert f"{model}/{printed}" == str(raised.value)  # an exported object names no folder


def test_bad_parameters_are_refused(model):
    printed = in_context(
        model,
        """
        #define REFUSED(call) CHECK(call == PULLBACK_VALUE_ERROR); puts(m_context_error(c))
        float x[] = {1, 2, 3}, y;
        REFUSED(m_pick(c, NULL, 3, 0, &y));
        REFUSED(m_pick(c, x, 3, 0, NULL));
        REFUSED(m_pick(c, x, -3, 0, &y));
        REFUSED(m_pick(c, x, INT64_MAX, 0, &y));
        CHECK(m_pick(NULL, x, 3, 0, &y) == PULLBACK_VALUE_ERROR);
        puts(m_context_error(NULL));
        m_context_destroy(NULL);
        """,
    )
    assert [line.split("@pick: ")[-1] for line in printed.splitlines()] == [
        "arg0 is NULL",
        "result0 is NULL",
        "arg0_dim0 cannot be -3",
        f"arg0_dim0 cannot be {2**63 - 1}",
        "the context is NULL",
    ]


def test_calls_run_on_the_stack_of_the_context_and_can_be_interrupted(model):
    in_context(
        model,
        """
        pthread_attr_t small; pthread_t thread; double depth;
        pthread_attr_init(&small);
        CHECK(!pthread_attr_setstacksize(&small, 1 << 17) && !pthread_create(&thread, &small, recurse, c));
        pthread_join(thread, NULL);
        m_context_interrupt(c);
        CHECK(m_depth(c, 5, &depth) == PULLBACK_VALUE_ERROR && strstr(m_context_error(c), "interrupted"));
        CHECK(m_depth(c, 5, &depth) == PULLBACK_OK && depth == 5);
        CHECK(m_depth(c, -1, &depth) == PULLBACK_RECURSION_ERROR);
        """,
        "-pthread",
        before="""
        #include <pthread.h>
        static void *recurse(void *c) { double d; CHECK(!m_depth(c, 500000, &d) && d == 500000); return NULL; }
        """,
    )


def test_a_memory_limit_fails_large_calls_and_many_small_ones_fit(model):
    in_context(
        model,
        """
        double *x = calloc(1 << 21, sizeof *x), *y, *z; int64_t rows; bool flag; int32_t n;
        m_context_limit_memory(c, 4 << 20);
        for (int i = 0; i < 200; i++) {
            int64_t count = i % 100 ? 1 << 14 : 1 << 20;
            CHECK(m_pair(c, x, count, 0, 0, &y, &rows, &flag, &n, &z, &rows) == (i % 100 ? 0 : PULLBACK_MEMORY_ERROR));
            free(y), free(z);
        }
        """,
    )


def test_one_thread_needs_only_libc_and_shows_only_its_interface(model):
    symbols = [line.split()[-2:] for line in shell(model, "nm", "-g", "m.o").splitlines()]
    assert all(name.startswith("m_") for kind, name in symbols if kind != "U")
    assert not any("pthread" in name or "pullback" in name for _, name in symbols)
    shell(model, "cc", "-shared", "-Wl,-z,text,-z,defs,--fatal-warnings", "m.o", "-lm", "-o", "libm_.so")


def test_objects_link_together_whatever_their_functions_are_called(tmp_path):
    hostile = r"x */ #error /* \0A\22 é ??/"
    for prefix, names in {"a": ["malloc", "pullback_allocate", hostile], "b": ["malloc"]}.items():
        assert compile_text(tmp_path, prefix, "".join(map(SQUARE.format, names)), "--threads", 2).status == 0
    body = """
        float x[] = {1, 2, 3};
        a_context *a = a_context_create(); b_context *b = b_context_create();
        CHECK(!a_malloc(a, x, x) && !a_pullback_allocate(a, x, x) && !a_x_error(a, x, x) && !b_malloc(b, x, x));
        CHECK(x[0] == 1 && x[1] == 65536);
        """
    HERE.main(tmp_path, ["a", "b"], body, "-pthread")
    HERE._replace(compiler=("c++",)).main(tmp_path, ["a", "b"], body, "-pthread")


@pytest.mark.parametrize("donated", [(), (0, 1)])
def test_results_may_overlap_arguments_in_any_way(tmp_path, donated):
    def mix(x, y):
        return x + 1, y[::-1] * 2

    n = 2000
    x = np.zeros(n, np.float32)
    pb.export(pb.jit(mix, donate_argnums=donated), (x, x), tmp_path / "m.o", tmp_path / "m.h")
    in_context(
        tmp_path,
        f"""
        enum {{ N = {n} }};
        static float m[5 * N];
        int starts[] = {{0, 1, N, N + 7, 3 * N}};
        for (int k = 0; k < 625; k++) {{
            int x = starts[k % 5], y = starts[k / 5 % 5], p = starts[k / 25 % 5], q = starts[k / 125];
            for (int i = 0; i < 5 * N; i++) m[i] = i;
            pullback_status status = m_mix(c, m + x, m + y, m + p, m + q);
            CHECK(status == (abs(p - q) < N ? PULLBACK_VALUE_ERROR : PULLBACK_OK));
            for (int i = 0; i < 5 * N && !status; i++) {{
                bool first = i >= p && i < p + N, second = i >= q && i < q + N;
                CHECK(m[i] == (first ? x + i - p + 1 : second ? 2 * (y + N - 1 - i + q) : i));
            }}
        }}
        """,
    )


def test_a_donated_argument_that_holds_no_result_may_be_passed_twice(tmp_path):
    def total(x, w):
        return ((x * 2 + 1) @ w).sum()

    x = np.zeros((40, 40), np.float32)
    pb.export(pb.jit(total, donate_argnums=0), (x, x.copy()), tmp_path / "m.o", tmp_path / "m.h")
    in_context(
        tmp_path,
        """
        static float x[1600], total;
        for (int i = 0; i < 1600; i++) x[i] = 1;
        CHECK(m_total(c, x, x, &total) == PULLBACK_OK && total == 3 * 64000);
        """,
    )


def test_captured_arrays_and_static_arguments_are_compiled_in(tmp_path):
    class Model:
        weight = np.arange(6000.0).reshape(2000, 3)

        @pb.jit(static_argnames="scale", dynamic_axes={"batch": {0: "n"}})
        def predict(self, batch, scale):
            return {"tag": "text", "y": (batch["a*/"] + batch["b"]) @ self.weight.T * scale}

    model, x = Model(), np.ones((2, 3))
    pb.export(model.predict, ({"a*/": x, "b": x}, 3), tmp_path / "m.o", tmp_path / "m.h")
    assert "/* batch['b']: tensor<?x3xf64> */" in (tmp_path / "m.h").read_text()
    printed = in_context(
        tmp_path,
        """
        double x[] = {1, 2, 3, 4, 5, 6}, *y; int64_t rows;
        CHECK(m_predict(c, x, 1, x, 2, &y, &rows) == PULLBACK_VALUE_ERROR);
        CHECK(m_predict(c, x, 1, x + 3, 1, &y, &rows) == PULLBACK_OK && rows == 1);
        for (int i = 0; i < 2000; i++) printf("%s%f", i ? "," : "", y[i]);
        """,
    )
    np.testing.assert_array_equal(json.loads(f"[{printed}]"), model.weight @ [5, 7, 9] * 3)


def test_a_threaded_kernel_gives_the_values_of_numpy(tmp_path):
    def product(a, b):
        return (np.tanh(a @ b),)

    rng = np.random.default_rng(0)
    args = rng.normal(size=(301, 203)) / 10, rng.normal(size=(203, 257))
    np.testing.assert_allclose(
        HERE.call(tmp_path, product, args, product(*args), threads=3), product(*args), atol=1e-12
    )
    assert "pthread_create" in shell(tmp_path, "nm", "-u", "it.o")


@pytest.mark.parametrize(
    ("options", "machine"),
    [(["--target", "aarch64-linux-gnu"], 183), (["--cpu=neoverse-n1"], 183), (["--cpu=znver4"], 62)],
)
def test_cross_compiling_makes_an_object_for_that_machine(tmp_path, options, machine):
    assert compile_text(tmp_path, "m", SQUARE.format("f"), *options).status == 0
    assert int.from_bytes((tmp_path / "m.o").read_bytes()[18:20], "little") == machine


def test_one_function_can_be_chosen(tmp_path):
    assert compile_text(tmp_path, "m", MODEL, "-f", "pick", "--prefix", "other").status == 0
    assert "other_pick(" in (header := (tmp_path / "m.h").read_text()) and "pair" not in header


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (SQUARE.format("f"), ["--target", "wasm32"], "cannot compile for 'wasm32'"),
        (SQUARE.format("f"), ["--cpu", "z80"], "unknown CPU 'z80'"),
        (SQUARE.format("f"), ["--target", "aarch64", "--cpu", "haswell"], "'haswell' is no aarch64 CPU"),
        (SQUARE.format("f"), ["--threads", "0"], "threads must be from 1"),
        (SQUARE.format("f"), ["--prefix", "a b"], "must be a C identifier"),
        (SQUARE.format("f"), ["-p", "lower-to-loops"], "lowered already"),
        (SQUARE.format("f"), ["-f", "g"], "there is no function @g"),
        (SQUARE.format("a.b") + SQUARE.format("a_b"), [], "@a_b: its name in C would be m_a_b, which is taken"),
        (SQUARE.format("context_create"), [], "which is taken"),
        (SQUARE.format("conclude"), ["--prefix", "pullback"], "needs the name pullback_conclude"),
        ("func.func @f(%r: !graph.ref<tensor<f32>>) { func.return }", [], "cannot pass to or from C"),
    ],
    ids=lambda x: x if isinstance(x, str) and "func" not in x else "",
)
def test_a_mistake_is_explained_and_writes_nothing(tmp_path, text, options, message):
    outcome = compile_text(tmp_path, "m", text, *options)
    assert outcome.status == 1 and message in outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["m.mlir"]


def test_mistakes_in_python_are_explained(tmp_path):
    with pytest.raises(pb.Error, match=r"test_c\.py.*expected a tuple"):
        pb.export(lambda x: x, np.ones(3), tmp_path / "m.o")
    with pytest.raises(pb.Error, match="cannot be written"):
        pb.export(lambda x: x, (np.ones(3),), tmp_path / "missing" / "m.o")


@pytest.mark.parametrize("target", [None, "x86_64-linux-gnu"] if platform.machine() == "x86_64" else [None])
def test_narrow_elements_need_no_routines_of_the_c_compiler(tmp_path, target):
    def mix(pixels, shift, gain, x):
        scaled = (pixels + shift).astype(np.float16) * gain
        return scaled, x.astype(np.float16) + scaled, scaled.astype(bfloat16) * 3, pixels.sum() // np.uint64(7)

    args = np.arange(0, 250, 13, np.uint8), np.int8(-100), np.float16(0.3), np.linspace(-7e4, 1e-5, 20)
    with np.errstate(over="ignore"):
        expected = mix(*args)
    for found, wanted in zip(Machine(target).call(tmp_path, mix, args, expected), expected, strict=True):
        np.testing.assert_array_equal(found, wanted, strict=True)
    assert not re.findall(r"\b__(?:trunc|extend|gnu|float|fix)\w+", shell(tmp_path, "nm", "-u", "it.o"))


def test_complex_numbers_are_pairs_of_floats(tmp_path):
    def turned(z, factor):
        return np.fft.ifft(z * factor), z[1] / factor

    arguments = np.exp(np.arange(6) * 1j), np.array(1 - 2j)
    for found, expected in zip(HERE.call(tmp_path, turned, arguments, turned(*arguments)), turned(*arguments)):
        np.testing.assert_allclose(found, expected, strict=True)
