"""Type parameters, the prelude, recursive lambdas and patterns, against plain Python."""

import functools
import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb
from pullback import Data

ALIASES = """!real = tensor<f64>
!int = tensor<i64>
!T = !graph.var<T>
!reals = !graph.adt<@prelude.List, !real>
!pairs = !graph.adt<@prelude.List, tuple<!real, !real>>
!tree = !graph.adt<@prelude.Tree, !real>
!option = !graph.adt<@prelude.Option, !real>
"""


def parse(text):
    return pb.parse(ALIASES + text, "user.mlir")


@pytest.fixture(params=["interpreted", "evaluated", "compiled"])
def program(request):
    def load(text):
        module = pb.parse(pb.to_text(pb.parse(pb.to_text(parse(text))), generic=True))
        if request.param == "evaluated":
            module = pb.parse(pb.to_text(pb.Pipeline("simplify,defunctionalize")(module)))
        return (pb.compile if request.param == "compiled" else pb.interpret)(module)

    return load


def listed(items):
    return functools.reduce(lambda rest, x: Data("Cons", x, rest), reversed(items), Data("Nil"))


def items_of(value):
    return [value.fields[0], *items_of(value.fields[1])] if value.fields else []


def test_a_generic_function_serves_every_type(program):
    main = program("""
      graph.data @Pair<T> { Pair(!T, !T) }
      func.func @twice(%f: (!T) -> !T, %x: !T) -> !graph.adt<@Pair, !T> {
        %y = graph.apply %f(%x) : (!T) -> !T
        %z = graph.apply %f(%y) : (!T) -> !T
        %pair = graph.construct @Pair::@Pair(%y, %z) : (!T, !T) -> !graph.adt<@Pair, !T>
        func.return %pair : !graph.adt<@Pair, !T>
      }
      func.func private @same(%x: !T) -> !T { func.return %x : !T }
      func.func @main(%x: tensor<?xf32>, %l: !reals) -> (!graph.adt<@Pair, tensor<?xf32>>, !graph.adt<@Pair, !reals>) {
        %sin = graph.lambda (%v: tensor<?xf32>) -> tensor<?xf32> {
          %y = graph.sin %v : (tensor<?xf32>) -> tensor<?xf32>
          graph.yield %y : tensor<?xf32>
        }
        %same = graph.function @same : (!reals) -> !reals
        %a = func.call @twice(%sin, %x)
            : ((tensor<?xf32>) -> tensor<?xf32>, tensor<?xf32>) -> !graph.adt<@Pair, tensor<?xf32>>
        %b = func.call @twice(%same, %l) : ((!reals) -> !reals, !reals) -> !graph.adt<@Pair, !reals>
        func.return %a, %b : !graph.adt<@Pair, tensor<?xf32>>, !graph.adt<@Pair, !reals>
      }""")["main"]
    x = np.float32([1, 2])
    sines, lists = main(x, listed([1.0]))
    assert_allclose(sines.fields, [np.sin(x), np.sin(np.sin(x))], rtol=1e-6)
    assert lists == Data("Pair", listed([1.0]), listed([1.0]))


def test_the_gradient_through_the_preludes_lists(program):
    main = program("""
      func.func private @f(%w: !real, %xs: !reals) -> !real {
        %scale = graph.lambda (%x: !real) -> !real {
          %y = graph.multiply %w, %x : (!real, !real) -> !real
          graph.yield %y : !real
        }
        %small = graph.lambda (%x: !real) -> tensor<i1> {
          %y = graph.less %x, %w : (!real, !real) -> tensor<i1>
          graph.yield %y : tensor<i1>
        }
        %step = graph.lambda (%pair: tuple<!real, !real>, %total: !real) -> !real {
          %y = graph.match %pair : tuple<!real, !real> -> !real case (%a: !real, %b: !real) {
            %scaled = graph.multiply %total, %a : (!real, !real) -> !real
            %next = graph.add %scaled, %b : (!real, !real) -> !real
            graph.yield %next : !real
          }
          graph.yield %y : !real
        }
        %ys = func.call @prelude.map(%scale, %xs) : ((!real) -> !real, !reals) -> !reals
        %kept = func.call @prelude.filter(%small, %xs) : ((!real) -> tensor<i1>, !reals) -> !reals
        %zs = func.call @prelude.concat(%kept, %xs) : (!reals, !reals) -> !reals
        %pairs = func.call @prelude.zip(%ys, %zs) : (!reals, !reals) -> !pairs
        %y = func.call @prelude.foldr(%step, %w, %pairs)
            : ((tuple<!real, !real>, !real) -> !real, !real, !pairs) -> !real
        func.return %y : !real
      }
      func.func @main(%w: !real, %xs: !reals) -> (!real, !real, !reals, !int, !option) {
        %y, %dw, %dxs = autodiff.grad @f(%w, %xs) : (!real, !reals) -> (!real, !real, !reals)
        %n = func.call @prelude.length(%xs) : (!reals) -> !int
        %first = func.call @prelude.head(%xs) : (!reals) -> !option
        func.return %y, %dw, %dxs, %n, %first : !real, !real, !reals, !int, !option
      }""")["main"]

    def f(w, *xs):
        pairs = zip([w * x for x in xs], [*(x for x in xs if x < w), *xs])
        return functools.reduce(lambda total, pair: total * pair[0] + pair[1], reversed(list(pairs)), w)

    point = np.array([0.7, 0.9, 0.2, 1.3, 0.5])
    y, dw, dxs, n, first = main(point[0], listed(point[1:]))
    assert_allclose([y, n], [f(*point), 4])
    assert_allclose([dw, *items_of(dxs)], [(f(*point + h) - f(*point - h)) / 2e-6 for h in 1e-6 * np.eye(5)], atol=1e-8)
    assert (first, main(1.0, Data("Nil"))[-1]) == (Data("Some", 0.9), Data("None"))


def test_the_preludes_trees(program):
    main = program("""
      func.func private @f(%tree: !tree) -> !real {
        %square = graph.lambda (%x: !real) -> !real {
          %y = graph.multiply %x, %x : (!real, !real) -> !real
          graph.yield %y : !real
        }
        %total = graph.lambda (%x: !real, %parts: !reals) -> !real {
          %add = graph.lambda (%a: !real, %b: !real) -> !real {
            %y = graph.add %a, %b : (!real, !real) -> !real
            graph.yield %y : !real
          }
          %y = func.call @prelude.foldl(%add, %x, %parts) : ((!real, !real) -> !real, !real, !reals) -> !real
          graph.yield %y : !real
        }
        %squares = func.call @prelude.tree_map(%square, %tree) : ((!real) -> !real, !tree) -> !tree
        %y = func.call @prelude.tree_fold(%total, %squares) : ((!real, !reals) -> !real, !tree) -> !real
        func.return %y : !real
      }
      func.func @main(%tree: !tree) -> (!real, !tree) {
        %y, %gradient = autodiff.grad @f(%tree) : (!tree) -> (!real, !tree)
        func.return %y, %gradient : !real, !tree
      }""")["main"]

    def tree(scale):
        def rose(x, *children):
            return Data("Rose", scale * x, listed(children))

        return rose(1.0, rose(2.0, rose(3.0)), rose(4.0))

    assert main(tree(1)) == (30, tree(2))


def test_recursive_lambdas_capture_and_call_each_other(program):
    main = program("""
      func.func @main(%x: !real, %n: !int) -> (!real, !real) {
        %one = graph.constant dense<1> : !int
        %f = graph.lambda (%w: !real) -> !real {
          %even = graph.recursive_lambda %even_self(%k: !int, %y: !real) -> !real {
            %odd = graph.recursive_lambda %odd_self(%j: !int, %z: !real) -> !real {
              %less = graph.subtract %j, %one : (!int, !int) -> !int
              %rest = graph.apply %even_self(%less, %z) : (!int, !real) -> !real
              %sine = graph.sin %rest : (!real) -> !real
              graph.yield %sine : !real
            }
            %done = graph.less %k, %one : (!int, !int) -> tensor<i1>
            %r = graph.if %done -> !real { graph.yield %y : !real } else {
              %scaled = graph.multiply %y, %w : (!real, !real) -> !real
              %rest = graph.apply %odd(%k, %scaled) : (!int, !real) -> !real
              graph.yield %rest : !real
            }
            graph.yield %r : !real
          }
          %y = graph.apply %even(%n, %w) : (!int, !real) -> !real
          graph.yield %y : !real
        }
        %y, %dx = autodiff.grad %f(%x) : (!real) -> (!real, !real)
        func.return %y, %dx : !real, !real
      }""")["main"]

    def f(w):
        return np.sin(np.sin(np.sin(w**4)))

    assert_allclose(main(0.9, 3), [f(0.9), (f(0.9 + 1e-6) - f(0.9 - 1e-6)) / 2e-6], rtol=1e-8)


def matching(*cases):
    """Each case gives its number, plus the real `%a` if it binds one."""
    arms = "\n".join(
        f"""case {case} {{
              %k = graph.constant dense<{10.0 * k}> : !real
              %y = graph.add %k, {"%a" if "%a" in case else "%k"} : (!real, !real) -> !real
              graph.yield %y : !real }}"""
        for k, case in enumerate(cases)
    )
    return f"""func.func @main(%x: tuple<!reals, !option>) -> !real {{
      %y = graph.match %x : tuple<!reals, !option> -> !real {arms}
      func.return %y : !real }}"""


def test_the_first_pattern_that_fits_is_taken(program):
    cases = "(Cons(_, Cons(%a: !real, Nil())), None())", "(Nil(), Some(%a: !real))", "(Cons(%a: !real, %r: !reals), _)"
    main = program(matching(*cases, "%whole: tuple<!reals, !option>"))["main"]
    for n, some in itertools.product(range(4), (False, True)):
        expected = 2 if (n, some) == (2, False) else 17 if (n, some) == (0, True) else 21 if n else 60
        assert main((listed([1.0, 2.0, 3.0][:n]), Data("Some", 7.0) if some else Data("None"))) == expected


GROWING = """func.func private @grow(%x: !T) -> !int {
  %pair = graph.tuple %x, %x : (!T, !T) -> tuple<!T, !T>
  %n = func.call @grow(%pair) : (tuple<!T, !T>) -> !int
  func.return %n : !int }
func.func @main(%x: !real) -> !int { %n = func.call @grow(%x) : (!real) -> !int  func.return %n : !int }"""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (matching("(Nil(), _)", "(Cons(_, _), None())"), r"no case for \(Cons, Some\)"),
        (matching("(Cons(%a: !real), _)", "_"), "must take 2 fields"),
        (matching("(Some(_), _)", "_"), "has no constructor Some"),
        (matching("((_, _), _)", "_"), "the pattern is a tuple"),
        (matching("(_, Some(%n: !int))", "_"), "must take"),
        ("graph.data @Box { Box(!T) }", "not a parameter"),
        ("func.func @f(%x: !graph.adt<@prelude.List>) { func.return }", "takes 1 type argument"),
        ("func.func @f(%x: !graph.adt<@prelude.Lists, !int>) { func.return }", "no data type @prelude.Lists"),
        ("func.func @f(%x: !T) -> !T { %y = graph.sin %x : (!T) -> !T  func.return %y : !T }", "expected a tensor"),
        (
            "func.func @f(%x: !reals) { %n = func.call @prelude.reverse(%x) : (!reals) -> !pairs  func.return }",
            "is called as",
        ),
        (
            "func.func @f() { %l = graph.construct @prelude.List::@Nil() : () -> !graph.adt<@prelude.List, !T>\n"
            "func.return }",
            "not in the signature",
        ),
        (GROWING, "grow without end"),
    ],
    ids=lambda value: value[:24],
)
def test_mistakes_are_named_with_their_line(text, message):
    with pytest.raises(pb.Error, match=rf"user.mlir:\d+:.*{message}"):
        pb.interpret(parse(text))
