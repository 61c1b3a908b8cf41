"""The stacked results of loops, wherever their memory comes from."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb

BODY = """{
    %next = graph.sin %a : (!row) -> !row
    %square = graph.multiply %a, %a : (!row, !row) -> !row
    %total = graph.sum %a : (!row) -> tensor<f64>
    graph.yield NEXT%next, %a, %next, %square, %square, %x, %total : INT!row, !row, !row, !row, !row, !row, tensor<f64>
  }"""
FOR = "%r:7 = graph.for %i = %zero to %n (%a = %x) : (!row) -> (STACKS) " + BODY.replace("NEXT", "").replace("INT", "")
WHILE = """%count, %r:7 = graph.while (%i = %zero, %a = %x) : (!int, !row) -> (STACKS) {
    %more = graph.less %i, %n : (!int, !int) -> tensor<i1>
    graph.yield %more : tensor<i1>
  } do (%i: !int, %a: !row) """ + BODY.replace("NEXT", "%j, ").replace("INT", "!int, ").replace(
    "{", "{\n%j = graph.add %i, %one : (!int, !int) -> !int", 1
)


def program(loop, width, length="?", trips="%n = graph.add %given, %zero : (!int, !int) -> !int"):
    stacks = ", ".join([f"tensor<{length}x{width}xf64>"] * 5 + [f"tensor<{length}xf64>"])
    return pb.parse(f"""!int = tensor<i64>
        !row = tensor<{width}xf64>
        func.func @main(%x: !row, %given: !int) -> (!row, {stacks}) {{
          %zero = graph.constant dense<0> : !int
          %one = graph.constant dense<1> : !int
          {trips}
          {loop.replace("STACKS", stacks)}
          func.return {", ".join(f"%r#{i}" for i in range(7))} : !row, {stacks}
        }}""")


def check(main, x, trips):
    rows, a = [], x
    for _ in range(trips):
        rows.append((a, np.sin(a), a * a, a * a, x, a.sum()))
        a = np.sin(a)
    last, *stacks = main(x, trips)
    assert_allclose(last, a)
    assert [len(stack) for stack in stacks] == [len(rows)] * 6
    for stack, column in zip(stacks, zip(*rows)):
        assert_allclose(stack, column)


@pytest.mark.parametrize("loop", [FOR, WHILE], ids=["for", "while"])
@pytest.mark.parametrize("width", [3, 37, 700, "?"])
def test_rows_of_every_size(loop, width):
    module, x = program(loop, width), np.linspace(0.1, 2, 5 if width == "?" else width)
    compiled, interpreted = pb.compile(module)["main"], pb.interpret(pb.parse(pb.to_text(module)))["main"]
    for main in (compiled, interpreted):
        for trips in (-2, 0, 1, 16, 17, 70):
            check(main, x, trips)
    assert [stack.shape for stack in compiled(x, 0)] == [stack.shape for stack in interpreted(x, 0)]
    assert loop is WHILE or compiled(x, 0)[1].shape == (0, len(x))  # a while loop may resize what it carries


@pytest.mark.parametrize("width", [3, 37, 700])
def test_stacks_of_a_static_length(width):
    main = pb.compile(program(FOR, width, 9, "%n = graph.constant dense<9> : !int"))["main"]
    check(main, np.linspace(0.1, 2, width), 9)


@pytest.mark.parametrize("passes", ["lower-to-loops", "cse"])
def test_a_stated_length_is_checked(passes):
    main = pb.compile(pb.Pipeline(passes)(program(FOR, 37, 9)))["main"]
    check(main, np.ones(37), 9)
    with pytest.raises(ValueError, match="9"):
        main(np.ones(37), 10)


def test_the_length_of_a_while_loop_cannot_be_stated():
    with pytest.raises(pb.Error, match="must be \\?"):
        program(WHILE, 3, 9)
