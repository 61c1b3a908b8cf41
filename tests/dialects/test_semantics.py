"""What the verifier refuses, and corners of the language, as written and in core form."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pullback as pb
from pullback.dialects.core.verify import verify
from pullback.passes.normalize.core_form import first_order
from pullback.passes.rewriting.call_graph import functions_of
from pullback.runtime import interpreter

PRELUDE = """!real = tensor<f64>
!int = tensor<i64>
!list = !graph.adt<@List>
graph.data @List { Nil(), Cons(!real, !list) }
"""


def parse(text):
    return pb.parse(PRELUDE + text, "user.mlir")


def core_form(text):
    module = pb.Pipeline("differentiate")(parse(text))
    first_order(module)
    verify(module)
    return module


@pytest.fixture(params=["written", "core", "compiled"])
def main(request):
    run = pb.compile if request.param == "compiled" else pb.interpret
    return lambda text: run((core_form if request.param == "core" else parse)(text))["main"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("graph.match %l : !list case Nil() { graph.yield }", "no case for Cons"),
        ("graph.match %l : !list case Nul() { graph.yield } case _ { graph.yield }", "no constructor Nul"),
        ("graph.match %l : !list case _ { graph.yield } case Nil() { graph.yield }", "must be the last"),
        ("graph.match %l : !list case Nil() { graph.yield } case Nil() { graph.yield }", "no case twice"),
        ("graph.match %l : !list case Cons(%h: !real) { graph.yield } case _ { graph.yield }", "Cons must take"),
        ("%y = graph.construct @List::@Cons(%x) : (!real) -> !list", "expected"),
        ("%y = graph.tuple_get %x {index = 0} : (!real) -> !real", "expected a tuple"),
        ("%y = graph.apply %x(%x) : (!real) -> !real", "expected a function"),
        ("%y = graph.apply %f(%n) : (!int) -> !real", "expected"),
        ("%y = graph.ref_read %x : (!real) -> !real", "expected a reference"),
        ("%y = graph.function @nobody : (!real) -> !real", "no function @nobody"),
        ("%y = autodiff.grad %f(%x) : (!real) -> !real", "expected"),
        ("%y:2 = autodiff.grad %f(%x) {wrt = [1]} : (!real) -> (!real, !real)", "'wrt' must list"),
        ("%y:2 = autodiff.grad %f(%x) {wrt = 0.5} : (!real) -> (!real, !real)", "list of integers"),
        ("%y:2 = autodiff.grad %f(%x) {wtr = [0]} : (!real) -> (!real, !real)", "no attribute 'wtr'"),
        (
            "%y = autodiff.grad @main(%f, %x, %n, %l) {wrt = [2]} : ((!real) -> !real, !real, !int, !list) -> !int",
            "holds no",
        ),
        ("%y = autodiff.custom_vjp %f(%x) : (!real) -> !real", "expected 3 closures"),
        ("%y = autodiff.custom_vjp @main(%x) : (!real) -> !real", "expected 3 closures"),
        ("%y = autodiff.vmap %f(%x) : (!real) -> !real", "leading axis"),
        ("graph.scan : () -> () do () { graph.yield }", "a length"),
        ("%y = graph.for %i = %n to %n (%a = %x) : (!real) { graph.yield %i : !int }", "must yield"),
    ],
)
def test_verifier_names_the_line(line, message):
    with pytest.raises(pb.Error, match=f"user.mlir:6:.*{message}"):
        parse(f"func.func @main(%f: (!real) -> !real, %x: !real, %n: !int, %l: !list) {{\n{line}\nfunc.return }}")


def test_scan_stacks_rows_whose_length_is_found_in_the_loop(main):
    f = main("""func.func @main(%x: !real, %sizes: tensor<?x1xi64>) -> tensor<?x?xf64> {
      %last, %rows = graph.scan %x, %sizes {carried = 1, reverse = true}
          : (!real, tensor<?x1xi64>) -> (!real, tensor<?x?xf64>) do (%c: !real, %size: tensor<1xi64>) {
        %row = graph.dyn_broadcast_to %c, %size : (!real, tensor<1xi64>) -> tensor<?xf64>
        %next = graph.add %c, %c : (!real, !real) -> !real
        graph.yield %next, %row : !real, tensor<?xf64>
      }
      func.return %rows : tensor<?x?xf64>
    }""")
    assert_array_equal(f(1.0, np.full((3, 1), 2)), [[4, 4], [2, 2], [1, 1]])
    assert f(1.0, np.zeros((0, 1), int)).shape == (0, 0)
    with pytest.raises(ValueError, match=r"user.mlir:6.*expected the shape"):
        f(1.0, np.array([[2], [3]]))


def test_a_counted_loop_keeps_shapes_but_a_while_loop_need_not(main):
    doubled = """%b = graph.concatenate %a, %a {axis = 0} : (tensor<?xf64>, tensor<?xf64>) -> tensor<?xf64>
                 graph.yield %b : tensor<?xf64>"""
    f = main(f"""func.func @main(%x: tensor<?xf64>, %n: !int) -> tensor<?xf64> {{
      %zero = graph.constant dense<0> : !int
      %y = graph.for %i = %zero to %n (%a = %x) : (tensor<?xf64>) {{ {doubled} }}
      %z = graph.while (%a = %y) : (tensor<?xf64>) {{
        %sum = graph.sum %a : (tensor<?xf64>) -> !real
        %five = graph.constant dense<5.0> : !real
        %more = graph.less %sum, %five : (!real, !real) -> tensor<i1>
        graph.yield %more : tensor<i1>
      }} do (%a: tensor<?xf64>) {{ {doubled} }}
      func.return %z : tensor<?xf64>
    }}""")
    assert_array_equal(f(np.ones(1), 0), np.ones(8))
    with pytest.raises(ValueError, match=r"user.mlir:7.*expected the shape \[1\], found \[2\]"):
        f(np.ones(1), 1)


def test_a_loop_condition_may_write_a_reference(main):
    f = main("""func.func @main(%x: !real, %limit: !real) -> !real {
      %cell = graph.ref_create %x : (!real) -> !graph.ref<!real>
      graph.while () : () {
        %old = graph.ref_read %cell : (!graph.ref<!real>) -> !real
        %new = graph.add %old, %old : (!real, !real) -> !real
        graph.ref_write %cell, %new : (!graph.ref<!real>, !real) -> ()
        %more = graph.less %new, %limit : (!real, !real) -> tensor<i1>
        graph.yield %more : tensor<i1>
      } do () { graph.yield }
      %y = graph.ref_read %cell : (!graph.ref<!real>) -> !real
      func.return %y : !real
    }""")
    assert [f(1.0, 5.0), f(1.0, 0.0)] == [8, 2]


def test_gradients_have_the_types_of_tuples_with_integers_in_them(main):
    f = main("""!pair = tuple<!real, tuple<!int>>
    func.func private @square(%p: !pair) -> !pair {
      %x = graph.tuple_get %p {index = 0} : (!pair) -> !real
      %n = graph.tuple_get %p {index = 1} : (!pair) -> tuple<!int>
      %y = graph.multiply %x, %x : (!real, !real) -> !real
      %q = graph.tuple %y, %n : (!real, tuple<!int>) -> !pair
      func.return %q : !pair
    }
    func.func @main(%p: !pair) -> (!pair, !pair, !pair) {
      %q, %dp = autodiff.grad @square(%p) : (!pair) -> (!pair, !pair)
      %r, %pullback = autodiff.vjp @square(%p) : (!pair) -> (!pair, (!pair) -> !pair)
      %dq = graph.apply %pullback(%q) : (!pair) -> !pair
      %square = graph.function @square : (!pair) -> !pair
      %ruled = graph.lambda (%a: !pair) -> !pair {
        %b = autodiff.custom_vjp %square, %square, %square(%a) : (!pair) -> !pair
        graph.yield %b : !pair
      }
      %s, %custom = autodiff.grad %ruled(%p) : (!pair) -> (!pair, !pair)
      func.return %dp, %dq, %custom : !pair, !pair, !pair
    }""")
    assert f((3.0, (7,))) == ((6, (0,)), (54, (0,)), (1, (0,)))


SELF_APPLICATION = """
graph.data @Knot { Tied((!graph.adt<@Knot>, !real) -> !real) }
!knot = !graph.adt<@Knot>
func.func @main(%x: !real) -> !real {
  %f = graph.lambda (%self: !knot, %t: !real) -> !real {
    %again = graph.match %self : !knot -> ((!knot, !real) -> !real)
    case Tied(%g: (!knot, !real) -> !real) { graph.yield %g : (!knot, !real) -> !real }
    %one = graph.constant dense<1.0> : !real
    %small = graph.less %t, %one : (!real, !real) -> tensor<i1>
    %y = graph.if %small -> !real { graph.yield %t : !real } else {
      %u = graph.subtract %t, %one : (!real, !real) -> !real
      %a = graph.apply %again(%self, %u) : (!knot, !real) -> !real
      %v = graph.subtract %u, %one : (!real, !real) -> !real
      %b = graph.apply %again(%self, %v) : (!knot, !real) -> !real
      %sum = graph.add %a, %b : (!real, !real) -> !real
      graph.yield %sum : !real
    }
    graph.yield %y : !real
  }
  %knot = graph.construct @Knot::@Tied(%f) : ((!knot, !real) -> !real) -> !knot
  %y = graph.apply %f(%knot, %x) : (!knot, !real) -> !real
  func.return %y : !real
}"""


def test_recursion_through_a_closure_is_not_unrolled():
    def expected(t):
        return t if t < 1 else expected(t - 1) + expected(t - 2)

    module = core_form(SELF_APPLICATION)
    assert sum(1 for _ in module.walk()) < 100
    assert pb.interpret(module)["main"](9.25) == expected(9.25)


def chain(length, calls):
    """Each function calls the next one this many times."""
    functions = [f"func.func private @f{length}(%x0: !real) -> !real {{ func.return %x0 : !real }}"]
    for i in range(length):
        body = [f"%x{j + 1} = func.call @f{i + 1}(%x{j}) : (!real) -> !real" for j in range(calls)]
        body.append(f"%y = graph.sin %x{calls} : (!real) -> !real\nfunc.return %y : !real")
        functions.append(f"func.func {'private ' * bool(i)}@f{i}(%x0: !real) -> !real {{ {' '.join(body)} }}")
    return "\n".join(functions)


def test_a_long_chain_of_calls_needs_no_deep_python_stack():
    module, expected = core_form(chain(1200, 1)), 1.0
    for _ in range(1200):
        expected = np.sin(expected)
    assert len(functions_of(module)) < 50
    assert_allclose(pb.interpret(module)["f0"](1.0), expected)


def test_inlining_does_not_explode():
    assert sum(1 for _ in core_form(chain(40, 2)).walk()) < 400


COUNT_DOWN = """func.func @main(%n: !int) -> !int {{
  %zero = graph.constant dense<0> : !int
  %one = graph.constant dense<1> : !int
  %done = graph.equal %n, %zero : (!int, !int) -> tensor<i1>
  %y = graph.if %done -> !int {{ graph.yield %zero : !int }} else {{
    %m = graph.subtract %n, %one : (!int, !int) -> !int
    %rest = func.call @main(%m) : (!int) -> !int
    %more = graph.add %rest, %one : (!int, !int) -> !int
    graph.yield %{} : !int
  }}
  func.return %y : !int
}}"""


def test_the_interpreter_recurses_deeply_but_not_forever(monkeypatch):
    f = pb.interpret(parse(COUNT_DOWN.format("more")))["main"]
    assert f(20_000) == 20_000
    monkeypatch.setattr(interpreter, "DEEPEST_CALL", 1000)
    with pytest.raises(RecursionError, match=r"user.mlir:11"):
        f(-1)
    assert f(3) == 3


def test_runaway_tail_recursion_is_an_error_even_as_a_loop():
    module = core_form(COUNT_DOWN.format("rest"))
    assert "func.call" not in pb.to_text(module)
    f = pb.compile(parse(COUNT_DOWN.format("rest").replace("graph.yield %zero", "graph.yield %n")))["main"]
    assert f(1_000_000) == 0
    with pytest.raises(RecursionError, match=r"user.mlir"):
        f(-1)


def test_a_match_on_many_constructors():
    count = 300
    cases = " ".join(
        f"case C{i}() {{ %c = graph.constant dense<{i}> : !int graph.yield %c : !int }}" for i in range(count)
    )
    module = core_form(f"""graph.data @Many {{ {", ".join(f"C{i}()" for i in range(count))} }}
    func.func @main(%x: !graph.adt<@Many>) -> !int {{
      %y = graph.match %x : !graph.adt<@Many> -> !int {cases}
      func.return %y : !int
    }}""")
    f = pb.interpret(module)["main"]
    assert [f(pb.Data(f"C{i}")) for i in range(0, count, 13)] == list(range(0, count, 13))
