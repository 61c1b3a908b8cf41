"""Complex programs in text give the same in the interpreter, after the split, and on both compiled paths."""

import numpy as np
import pytest
from helpers.plain_programs import plain
from numpy.testing import assert_allclose

import pullback as pb

TYPES = {"$Z": "tensor<complex<f64>>", "$V": "tensor<?xcomplex<f64>>", "$R": "tensor<f64>", "$I": "tensor<i64>"}
Z = np.array([1 + 2j, -0.5j, 3])


def parse(text):
    for short, type in TYPES.items():
        text = text.replace(short, type)
    return pb.parse(text)


def split(module):
    return pb.parse(pb.to_text(pb.Pipeline.parse("differentiate,first-order,split-complex")(module)))


RECURSION = """
func.func private @power(%v: $V, %c: $Z, %n: $I) -> $V {
  %zero = graph.constant dense<0> : $I
  %one = graph.constant dense<1> : $I
  %done = graph.equal %n, %zero : ($I, $I) -> tensor<i1>
  %y = graph.if %done -> $V {
    graph.yield %v : $V
  } else {
    %m = graph.subtract %n, %one : ($I, $I) -> $I
    %less = func.call @power(%v, %c, %m) : ($V, $Z, $I) -> $V
    %more = graph.multiply %less, %c : ($V, $Z) -> $V
    graph.yield %more : $V
  }
  func.return %y : $V
}
func.func private @loss(%v: $V, %c: $Z, %n: $I) -> $R {
  %k = graph.constant dense<(0.5, -2.0)> : $Z
  %w = func.call @power(%v, %c, %n) : ($V, $Z, $I) -> $V
  %s = graph.sum %w : ($V) -> $Z
  %t = graph.multiply %s, %k : ($Z, $Z) -> $Z
  %y = graph.real %t : ($Z) -> $R
  func.return %y : $R
}
func.func @main(%v: $V {graph.extents = ["n"]}, %c: $Z, %n: $I) -> ($R, $V, $Z) {
  %y, %dv, %dc = autodiff.grad @loss(%v, %c, %n) {wrt = [0, 1]} : ($V, $Z, $I) -> ($R, $V, $Z)
  func.return %y, %dv, %dc : $R, $V, $Z
}"""


@pytest.mark.parametrize("backend", [pb.interpret, lambda module: pb.interpret(split(module)), pb.compile, plain])
def test_a_gradient_through_recursion(backend):
    c, k = 0.5 + 1j, 0.5 - 2j
    expected = (k * Z.sum() * c**3).real, np.full(3, k * c**3), 3 * k * Z.sum() * c**2
    for found, wanted in zip(backend(parse(RECURSION))["main"](Z, c, 3), expected):
        assert_allclose(found, wanted, strict=True)


DATA = """
graph.data @List { Nil(), Cons($Z, $V, !graph.adt<@List>) }
func.func private @turned(%list: !graph.adt<@List>, %total: !graph.ref<$Z>) -> !graph.adt<@List> {
  %new = graph.match %list : !graph.adt<@List> -> !graph.adt<@List>
  case Nil() { graph.yield %list : !graph.adt<@List> }
  case Cons(%c: $Z, %v: $V, %tail: !graph.adt<@List>) {
    %old = graph.ref_read %total : (!graph.ref<$Z>) -> $Z
    %sum = graph.add %old, %c : ($Z, $Z) -> $Z
    graph.ref_write %total, %sum : (!graph.ref<$Z>, $Z) -> ()
    %w = graph.multiply %v, %c : ($V, $Z) -> $V
    %rest = func.call @turned(%tail, %total) : (!graph.adt<@List>, !graph.ref<$Z>) -> !graph.adt<@List>
    %cell = graph.construct @List::@Cons(%sum, %w, %rest) : ($Z, $V, !graph.adt<@List>) -> !graph.adt<@List>
    graph.yield %cell : !graph.adt<@List>
  }
  func.return %new : !graph.adt<@List>
}
func.func @main(%both: tuple<$Z, !graph.adt<@List>>) -> tuple<$Z, !graph.adt<@List>> {
  %start = graph.tuple_get %both {index = 0} : (tuple<$Z, !graph.adt<@List>>) -> $Z
  %list = graph.tuple_get %both {index = 1} : (tuple<$Z, !graph.adt<@List>>) -> !graph.adt<@List>
  %total = graph.ref_create %start : ($Z) -> !graph.ref<$Z>
  %new = func.call @turned(%list, %total) : (!graph.adt<@List>, !graph.ref<$Z>) -> !graph.adt<@List>
  %end = graph.ref_read %total : (!graph.ref<$Z>) -> $Z
  %result = graph.tuple %end, %new : ($Z, !graph.adt<@List>) -> tuple<$Z, !graph.adt<@List>>
  func.return %result : tuple<$Z, !graph.adt<@List>>
}"""


@pytest.mark.parametrize("backend", [pb.interpret, pb.compile])
def test_data_tuples_and_references(backend):
    def cells(*rows):
        return pb.Data("Cons", *rows[0], cells(*rows[1:])) if rows else pb.Data("Nil")

    total, turned = backend(parse(DATA))["main"]((1j, cells((2j, Z), (-1, Z[:1]))))
    assert total == -1 + 3j and turned == cells((3j, 2j * Z), (-1 + 3j, -Z[:1]))


def test_literals_survive_printing():
    numbers = np.array([complex(-0.0, 1e-30), complex(0.1, -0.0), 1 / 3], np.complex64)
    for values in numbers, numbers[:1].repeat(3), np.array([complex(np.inf, np.nan), 0, 1], np.complex64):
        type = "tensor<3xcomplex<f32>>"
        constant = f'%c = graph.constant dense<"0x{values.tobytes().hex()}"> : {type}'
        module = parse(f"func.func @main() -> {type} {{\n{constant}\nfunc.return %c : {type}\n}}")
        assert pb.interpret(pb.parse(pb.to_text(module)))["main"]().tobytes() == values.tobytes()


def test_split_formulas_are_not_differentiated():
    with pytest.raises(pb.Error, match="its derivative would be false"):
        pb.Pipeline.parse("differentiate{func=main}")(split(parse(RECURSION)))
