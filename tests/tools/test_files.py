"""Files as careless people save them, and programs beyond the limits."""

import cProfile
import pstats

import numpy as np
import pytest
from helpers.commands import run

import pullback as pb
from pullback.dialects.core.limits import DEEPEST_NESTING
from pullback.dialects.syntax.operations import from_dense, spell_dense, to_dense

SOURCE = """\
// Twice x.
func.func @f(%x: tensor<f32>) -> tensor<f32> {
  %y = graph.add %x, %x : (tensor<f32>, tensor<f32>) -> tensor<f32>
  func.return %y : tensor<f32>
}
"""
SAVED = {
    "crlf": SOURCE.replace("\n", "\r\n").encode(),
    "cr": SOURCE.replace("\n", "\r").encode(),
    "byte-order mark": SOURCE.encode("utf-8-sig"),
    "utf-16": SOURCE.encode("utf-16"),
    "tabs": SOURCE.replace(" ", "\t").encode(),
    "non-ASCII comment": SOURCE.replace("Twice", "Größe 梯度").encode(),
    "latin-1 comment": SOURCE.replace("Twice", "Größe").encode("latin-1"),
    "no final newline": SOURCE.rstrip().encode(),
    "final comment": (SOURCE + "// end").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_reads_like_the_clean_file(form, tmp_path):
    (path := tmp_path / "f.mlir").write_bytes(SAVED[form])
    assert pb.to_text(pb.load(path)) == run("pullback-opt", stdin=SAVED[form]).out == pb.to_text(pb.parse(SOURCE))


@pytest.mark.parametrize("text", ["", "\n \n", "// nothing"])
def test_an_empty_file_is_an_empty_module(text):
    assert run("pullback-opt", "-p", "differentiate", stdin=text) == (0, "builtin.module {\n}\n", "")


def test_every_truncation_is_refused():
    for end in range(SOURCE.index("func") + 1, SOURCE.rindex("}")):
        with pytest.raises(pb.Error, match=r"^<string>:\d+:\d+: "):
            pb.parse(SOURCE[:end])
    with pytest.raises(pb.Error, match="the text ends too early"):
        pb.parse(SOURCE[:-2])


@pytest.mark.parametrize(
    "data, message", [(np.arange(9).tobytes(), "this is a binary file"), (b"ML\xefR\x0d", "this is MLIR bytecode")]
)
def test_a_binary_file_is_refused(data, message):
    status, _, err = run("pullback-opt", stdin=data)
    assert status == 1 and err.startswith(f"error: <stdin>: {message}")


def test_a_missing_file_is_also_the_built_in_error(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        pb.load(tmp_path / "nowhere.mlir")
    assert isinstance(caught.value, pb.Error)


def literal_in(text):
    return from_dense(pb.parse(constant(text)).body.block.first_op.body.block.first_op.attributes["value"])


def constant(literal):
    return f"func.func @f() {{\n %c = graph.constant {literal}\n func.return\n}}"


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
def test_random_bits_survive_text(dtype):
    bits = np.frombuffer(np.random.default_rng(0).bytes(4000), dtype)
    for array in (bits, *np.split(bits, 10 * (8 // bits.itemsize) ** 2), *bits[:20]):
        assert literal_in(spell_dense(to_dense(array))).tobytes() == array.tobytes()


def nested_ifs(depth):
    inner = "graph.yield %x : tensor<f64>"
    for level in range(depth):
        branch = f"%r{level} = graph.if %c -> tensor<f64> {{\n{inner}\n}} else {{ graph.yield %x : tensor<f64> }}"
        square = f"%s{level} = tsr.sin %r{level} : (tensor<f64>) -> tensor<f64>"
        inner = f"{branch}\n{square}\n{'graph.yield' if level < depth - 1 else 'func.return'} %s{level} : tensor<f64>"
    return f"func.func @f(%x: tensor<f64>, %c: tensor<i1>) -> tensor<f64> {{\n{inner}\n}}"


def aliases(count, pattern):
    return "!t0 = tensor<f32>\n" + "".join(f"!t{i + 1} = {pattern.replace('_', f'!t{i}')}\n" for i in range(count))


BEYOND = {
    "regions": (nested_ifs(DEEPEST_NESTING + 1), "nested more than 64 deep"),
    "types": ("!t = " + "tuple<" * 5000, "nested more than 64 deep"),
    "attributes": ("#a = " + "[" * 5000, "nested more than 64 deep"),
    "literal": (constant("dense<" + "[" * 5000), "nested too deeply"),
    "deep aliases": (aliases(1000, "tuple<_>"), "nested more than 64 deep"),
    "doubling aliases": (aliases(60, "tuple<_, _>"), "more than 100000 parts"),
    "rank": (SOURCE.replace("<f32", "<" + "1x" * 33 + "f32"), "at most 32 axes"),
    "tensor": (SOURCE.replace("<f32", "<4294967296x4294967296xf32"), r"at most 2\^48 elements"),
    "constant": (constant("dense<1.0> : tensor<100000x100000xf64>"), "at most 268435456 elements"),
    "open string": ('#a = "' + "x" * 5000, "End of file reached before closing string"),
    "digits": (constant(f"dense<{'9' * 5000}> : tensor<i64>"), "malformed"),
}


@pytest.mark.parametrize("limit", BEYOND)
def test_beyond_a_limit(limit):
    text, message = BEYOND[limit]
    with pytest.raises(pb.Error, match=message):
        pb.parse(text)


def test_just_within_the_nesting_limit():
    depth = DEEPEST_NESTING - 4  # the function, and a tensor type with its element, are levels too
    gradient = pb.Pipeline("differentiate{func=f}")(pb.parse(nested_ifs(depth)))
    x, slope = 0.5, 1.0
    for _ in range(depth):
        x, slope = np.sin(x), slope * np.cos(x)
    np.testing.assert_allclose(pb.interpret(gradient)["f_grad"](0.5, True), [x, slope])
    assert "@f_grad" in pb.to_text(gradient)


def long_function(count):
    steps = [f"%v{i + 1} = graph.{'tanh' if i % 2 else 'sin'} %v{i} : (!t) -> !t" for i in range(count)]
    return "\n".join(["!t = tensor<3xf32>", "func.func @f(%v0: !t) -> !t {", *steps, f"func.return %v{count} : !t }}"])


def many_functions(count):
    """A chain of calls, in which each function is defined after its caller."""
    head = "func.func {}(%x: !t) -> !t {{\n%y = graph.sin %x : (!t) -> !t\n"
    tail = "%z = func.call @g{}(%y) : (!t) -> !t\nfunc.return %z : !t }}\n"
    chain = [head.format(f"private @g{i}" if i else "@f") + tail.format(i + 1) for i in range(count)]
    return "!t = tensor<3xf32>\n" + "".join(chain) + head.format(f"private @g{count}") + "func.return %y : !t }"


@pytest.mark.parametrize("program, size", [(long_function, 100), (many_functions, 25)])
def test_work_is_linear(program, size):
    """Counts calls, which unlike seconds are the same on every run."""

    def work(size):
        with cProfile.Profile() as profile:
            pb.Pipeline("differentiate{func=f}")(pb.parse(program(size)))
        return pstats.Stats(profile).total_calls

    work(2)
    assert work(8 * size) < 9 * work(size)
