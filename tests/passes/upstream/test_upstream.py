"""Upstream dialects, against NumPy and finite differences."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pullback as pb

RNG = np.random.default_rng(0)
NAN, INF = math.nan, math.inf


def scalar_function(line, *types):
    *inputs, result = types
    arguments = ", ".join(f"%{name}: {type}" for name, type in zip("abc", inputs))
    text = f"func.func @f({arguments}) -> {result} {{\n %r = {line}\n func.return %r : {result}\n}}"
    return pb.interpret(pb.parse(text))["f"]


def unsigned(n):
    return n % 2**32


def signed(n):
    return (n + 2**31) % 2**32 - 2**31


INTEGERS = {
    "addi": lambda a, b: a + b,
    "muli": lambda a, b: a * b,
    "divsi": lambda a, b: math.trunc(a / b),
    "remsi": lambda a, b: int(math.fmod(a, b)),
    "floordivsi": lambda a, b: a // b,
    "ceildivsi": lambda a, b: -(-a // b),
    "divui": lambda a, b: unsigned(a) // unsigned(b),
    "ceildivui": lambda a, b: -(-unsigned(a) // unsigned(b)),
    "remui": lambda a, b: unsigned(a) % unsigned(b),
    "maxsi": max,
    "minui": lambda a, b: min(a, b, key=unsigned),
    "maxui": lambda a, b: max(a, b, key=unsigned),
    "xori": lambda a, b: a ^ b,
}
SHIFTS = {"shli": lambda a, b: a << b, "shrsi": lambda a, b: a >> b, "shrui": lambda a, b: unsigned(a) >> b}


@pytest.mark.parametrize("name", [*INTEGERS, *SHIFTS])
def test_integer_arithmetic(name):
    f = scalar_function(f"arith.{name} %a, %b : i32", "i32", "i32", "i32")
    for a in (-(2**31), -7, -6, 0, 6, 7, 2**31 - 1):
        for b in (0, 1, 5, 31) if name in SHIFTS else (-3, 1, 2, 3):
            assert f(a, b) == signed({**INTEGERS, **SHIFTS}[name](a, b)), (a, b)


@pytest.mark.parametrize("relation", ["eq", "ne", "lt", "le", "gt", "ge"])
def test_comparisons(relation):
    def compare(op, predicate, type):
        return scalar_function(f"arith.{op} {predicate}, %a, %b : {type}", type, type, "i1")

    def holds(a, b):
        return getattr(a, f"__{relation}__")(b)

    ordered, unordered = compare("cmpf", f"o{relation}", "f64"), compare("cmpf", f"u{relation}", "f64")
    for a, b in [(1.0, 2.0), (2.0, 1.0), (INF, INF), (NAN, 1.0), (1.0, NAN)]:
        nan = a != a or b != b
        assert (ordered(a, b), unordered(a, b)) == (holds(a, b) and not nan, holds(a, b) or nan)
    by_sign, by_bits = (compare("cmpi", sign * (relation[0] in "lg") + relation, "i32") for sign in "su")
    for a, b in [(1, 2), (2, 2), (-1, 1), (1, -1), (-2, -1)]:
        assert (by_sign(a, b), by_bits(a, b)) == (holds(a, b), holds(unsigned(a), unsigned(b)))


@pytest.mark.parametrize(
    "line, types, arguments, expected",
    [
        ("arith.extsi %a : i1 to i32", "i1 i32", [True], -1),
        ("arith.extui %a : i1 to i32", "i1 i32", [True], 1),
        ("arith.extui %a : i32 to i64", "i32 i64", [-1], 2**32 - 1),
        ("arith.trunci %a : i64 to i1", "i64 i1", [2], False),
        ("arith.trunci %a : i64 to i32", "i64 i32", [2**32 + 5], 5),
        ("arith.index_cast %a : i32 to index", "i32 index", [-3], -3),
        ("arith.uitofp %a : i32 to f64", "i32 f64", [-1], 2.0**32 - 1),
        ("arith.fptosi %a : f64 to i32", "f64 i32", [-2.7], -2),
        ("arith.fptoui %a : f64 to i32", "f64 i32", [2.0**32 - 1], -1),
        ("arith.constant true", "i1", [], True),
        ("arith.constant 0xFF800000 : f32", "f32", [], -INF),
        ("arith.maxnumf %a, %b : f64", "f64 f64 f64", [NAN, 1.0], 1.0),
        ("arith.maximumf %a, %b : f64", "f64 f64 f64", [NAN, 1.0], NAN),
        ("math.round %a : f64", "f64 f64", [-2.5], -3.0),
        ("math.round %a : f64", "f64 f64", [0.49999999999999994], 0.0),
        ("math.roundeven %a : f64", "f64 f64", [2.5], 2.0),
        ("math.cbrt %a : f64", "f64 f64", [-27.0], -3.0),
        ("math.isinf %a : f64", "f64 i1", [-INF], True),
        ("math.isnormal %a : f32", "f32 i1", [1e-40], False),
        ("math.exp2 %a : f64", "f64 f64", [3.0], 8.0),
        ("math.rsqrt %a : f64", "f64 f64", [4.0], 0.5),
        ("math.atan2 %a, %b : f64", "f64 f64 f64", [1.0, -2.0], math.atan2(1, -2)),
        ("math.fma %a, %b, %c : f64", "f64 f64 f64 f64", [2.0, 3.0, 4.0], 10.0),
        ("math.fpowi %a, %b : f64, i32", "f64 i32 f64", [-2.0, 3], -8.0),
    ],
)
def test_scalar(line, types, arguments, expected):
    assert_allclose(float(scalar_function(line, *types.split())(*arguments)), expected, rtol=1e-15)


def normal(*shape):
    return RNG.normal(size=shape)


def windows(x, taps, stride, gap):
    """[n, c, rows, columns, taps, taps] of an image [n, c, h, w]."""
    reach = (taps - 1) * gap + 1
    return np.lib.stride_tricks.sliding_window_view(x, (reach, reach), (2, 3))[:, :, ::stride, ::stride, ::gap, ::gap]


def recurrence(x, first):
    for column in x.T:
        first = np.tanh(first) * column + 1
    return first


def newton(a):
    x = a
    while abs(x * x - a) > 1e-13:
        x = (x + a / x) / 2
    return x


def doubled(x):
    while (y := x * x) < 100:
        x = y + 1
    return y


def patched(x, y, i):
    x = x.copy()
    x[i, 1::2] = y * x[0, :2]
    x[2, 0] = x[i, 1] ** 2
    return np.pad(x, [(1, 0), (0, 2)], constant_values=y[0]).reshape(-1)


REFERENCES = {
    "series": (lambda x, n: sum(np.sin(x * i) if i % 4 == 1 else x * x for i in range(1, n, 2)), [normal(), 8]),
    "newton": (newton, [np.array(2.0)]),
    "do_while": (doubled, [np.array(1.5)]),
    "switch": (lambda x, i: x * x, [normal(), 5]),
    "layer": (lambda x, w, b: np.maximum(x @ w + b, 0), [normal(5, 3), normal(3, 4), normal(4)]),
    "statistics": (lambda x, y: (y + (x * np.arange(4)).sum(1)) * x.max(1), [normal(3, 4), normal(3)]),
    "recurrence": (recurrence, [normal(3, 4), normal(3)]),
    "lookup": (lambda x, i: x[i].T, [normal(5), np.array([[4, 0, 0], [1, 4, 2]])]),
    "convolution": (
        lambda x, w, y: y + np.einsum("nchwrs,fcrs->nfhw", windows(x, 2, 2, 3), w)[:, :, :2],
        [normal(2, 3, 9, 6), normal(4, 3, 2, 2), normal(2, 4, 2, 2)],
    ),
    "channels_last": (
        lambda x, w, y: y + np.einsum("nchwrs,rscf->nhwf", windows(x.transpose(0, 3, 1, 2), 3, 1, 1), w),
        [normal(1, 5, 4, 2), normal(3, 3, 2, 3), normal(1, 3, 2, 3)],
    ),
    "pooling": (lambda x, y: np.maximum(y, windows(x, 2, 2, 1).max((4, 5))), [normal(1, 2, 4, 4), normal(1, 2, 2, 2)]),
    "shapes": (
        lambda a, x: np.exp(np.concatenate([[a, a * a], [a, a], x]).reshape(3, 2).T) * x[:, None],
        [normal(), normal(2)],
    ),
    "grouped": (
        lambda x, w, y: y + np.einsum("ngchwrs,gfcrs->ngfhw", windows(x[0], 2, 1, 1)[None], w),
        [normal(1, 2, 3, 3, 4), normal(2, 1, 3, 2, 2), normal(1, 2, 1, 2, 3)],
    ),
    "slices": (patched, [normal(3, 4), normal(2), 1]),
}


@pytest.fixture(scope="module")
def module(request):
    return pb.load(request.path.with_name("upstream.mlir"))


@pytest.mark.parametrize("name", REFERENCES)
def test_function_and_its_gradient(module, name):
    reference, arguments = REFERENCES[name]
    assert_allclose(pb.interpret(module)[name](*arguments), reference(*arguments), rtol=1e-12)
    value, *gradients = pb.compile(pb.Pipeline(f"differentiate{{func={name}}}")(module))[f"{name}_grad"](*arguments)
    assert_allclose(value, reference(*arguments), rtol=1e-12)
    floats = [i for i, x in enumerate(arguments) if np.asarray(x).dtype.kind == "f"]
    for i, gradient in zip(floats, gradients, strict=True):
        step = 1e-6 * normal(*arguments[i].shape)
        up, down = (np.sum(reference(*arguments[:i], arguments[i] + d, *arguments[i + 1 :])) for d in (step, -step))
        assert_allclose(np.sum(gradient * step), (up - down) / 2, rtol=1e-6)


def test_compile_takes_upstream_ir_and_leaves_it_alone(module):
    text = pb.to_text(module)
    assert_array_equal(pb.compile(module)["switch"](3.0, 1), -3.0)
    assert pb.to_text(module) == text


def test_a_bad_index_names_the_upstream_operation(module):
    with pytest.raises(IndexError, match=r"upstream\.mlir:\d+:\d+: tensor\.insert_slice: index 3 is out of bounds"):
        pb.interpret(module)["slices"](normal(3, 4), normal(2), 3)


@pytest.mark.parametrize("run", [pb.interpret, pb.compile])
def test_an_assertion_fires_though_nothing_depends_on_it(run):
    text = """func.func @f(%x: f64, %fine: i1) -> f64 {
      cf.assert %fine, "not {} fine"
      func.return %x : f64
    }"""
    f = run(pb.Pipeline("differentiate{func=f}")(pb.parse(text)))["f_grad"]
    assert f(2.0, True) == (2, 1)
    with pytest.raises(pb.Error, match=r"2:7: cf\.assert: not { } fine"):
        f(2.0, False)


def test_an_argument_must_fit_a_narrow_integer():
    f = scalar_function("arith.addi %a, %a : i8", "i8", "i8")
    assert f(np.int8(100)) == -56
    assert f(np.int32(100)) == -56
    with pytest.raises(pb.Error, match="argument 0: expected tensor<i8>, found the int 200"):
        f(200)
    with pytest.raises(pb.Error, match="argument 0 does not fit in i4"):
        scalar_function("arith.addi %a, %a : i4", "i4", "i4")(8)


@pytest.mark.parametrize(
    "line",
    [
        "reduce { arith.addf } ins(%a : !v) outs(%a : !v) dimensions = [] {note}",
        "transpose ins(%a : !v) outs(%a : !v) permutation = [0] {note}",
        "broadcast ins(%a : !v) outs(%a : !v) dimensions = [] {note}",
        *(f"{name} {{note}} ins(%a : !v) outs(%a : !v) -> !v" for name in ("copy", "exp", "tanh")),
        "matmul {note} ins(%m, %m : !m, !m) outs(%m : !m) -> !m",
        "matmul ins(%m, %m : !m, !m) outs(%m : !m) attrs = {note} -> !m",
    ],
)
def test_an_attribute_of_the_user_is_printed(line):
    text = f"!v = tensor<2xf32> !m = tensor<2x2xf32> func.func @f(%a: !v, %m: !m) {{ %0 = linalg.{line} return }}"
    assert "note" in pb.to_text(pb.parse(pb.to_text(pb.parse(text))))
