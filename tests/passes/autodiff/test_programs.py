"""The files in tests/programs give the values stated in them, compiled and interpreted."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb
from pullback import Data

PROGRAMS = Path(__file__).parents[2] / "programs"


@cache
def differentiated(name):
    return pb.Pipeline("differentiate")(pb.load(PROGRAMS / f"{name}.mlir"))


@pytest.fixture(params=[pb.interpret, pb.compile], ids=["interpreted", "compiled"])
def program(request):
    return lambda name: request.param(differentiated(name))


@pytest.mark.parametrize("name", sorted(path.stem for path in PROGRAMS.glob("*.mlir")))
def test_the_output_is_a_program_that_round_trips(name):
    text = pb.to_text(differentiated(name))
    assert "autodiff.grad" not in text
    assert pb.to_text(pb.parse(text)) == text


def test_conv2d(program):
    ones = [np.ones(shape, np.float32) for shape in [(2, 6, 4, 5), (3, 6, 3, 3), (3,)]]
    loss, dx, dw, db = program("conv2d")["main"](*ones)
    assert loss == 1152
    assert_allclose(dx, np.broadcast_to(3 * np.outer([1, 2, 1, 2], [1, 1, 1, 1, 1]), (2, 6, 4, 5)))
    assert_allclose(dw, np.broadcast_to(2 * np.outer([2, 2, 2], [2, 1, 2]), (3, 6, 3, 3)))
    assert_allclose(db, [24, 24, 24])


def test_broadcast(program):
    da, db = program("broadcast")["main"](np.ones((3, 4, 1)), np.ones((1, 5)))
    assert_allclose(da, np.full((3, 4, 1), 5.0), strict=True)
    assert_allclose(db, np.full((1, 5), -12.0), strict=True)


def test_tuples(program):
    assert_allclose(program("tuples")["main"]((np.array([1.0, 2.0]), np.array([3.0, 4.0]))), [[5, 8], [1, 2]])


def test_dynamic_reshape(program):
    functions = program("dynamic_reshape")
    for before, shape, after in [((2, 3, 4), [8, 3], (8, 3)), ((5, 1, 7), [0, -1], (5, 7))]:
        x = np.random.default_rng(0).normal(size=before)
        squares, dx = functions["main"](x, np.array(shape))
        assert_allclose(squares, (x * x).reshape(after), strict=True)
        assert_allclose(dx, 2 * x, strict=True)
        dx, dy = functions["like"](x, np.ones(after))
        assert_allclose(dx, 2 * x, strict=True)
        assert_allclose(dy, np.zeros(after), strict=True)
    with pytest.raises(pb.Error, match=r"dynamic_reshape.mlir:6"):
        functions["main"](np.ones((2, 3, 4)), np.array([5, 5]))


def test_higher_order(program):
    main = program("higher_order")["main"]
    assert_allclose(main(2.0, 3), [14, 17, 14])
    assert_allclose(main(2.0, 0), [0, 0, 0])


def plain(value):
    return (value.constructor, *map(plain, value.fields)) if isinstance(value, Data) else value.tolist()


def test_the_gradient_of_a_tree_is_a_tree(program):
    # With a = 1 + 4 and b = 9, the score is a * (b * 1 + b) + a.
    right = Data("Node", Data("Leaf", np.array([3.0]), 8), Data("Hidden", np.ones(3)))
    tree, functions = Data("Node", Data("Leaf", np.array([1.0, 2.0]), 7), right), program("data")

    def expected(left, right):
        return "Node", ("Leaf", left, 0), ("Node", ("Leaf", right, 0), ("Hidden", [0, 0, 0]))

    assert plain(functions["score_gradient"](tree)) == expected([38, 76], [60])
    assert plain(functions["score_curvature"](tree)) == expected([38 + 24, 38 + 48], [20 + 72])


def test_lists_as_results_and_cotangents(program):
    functions, cotangent = program("data"), Data("Cons", 10.0, Data("Cons", 3.0, Data("Cons", 99.0, Data("Nil"))))
    assert functions["through_a_list"](0.5, 4) == 14
    assert functions["pull_back_a_list"](0.5, 3, cotangent) == 23


def test_references_may_alias(program):
    slopes, x = program("references")["aliasing_slopes"], np.array([1.0, -2.0, 3.0])
    assert_allclose(slopes(x, True), [3 * x**2, 6 * x])
    assert_allclose(slopes(x, False), [2 * x, [2, 2, 2]])


def test_perturbations_stay_apart_in_a_shared_reference(program):
    assert program("references")["shared_cell"](2.0) == 12


def test_a_loop_test_may_write(program):
    assert_allclose(program("references")["busy_test"](2.0), [16, 32])


def test_closures_made_in_a_loop(program):
    assert_allclose(program("references")["wrapped_slopes"](2.0, 3), [32, 48])


def test_a_map_with_effects(program):
    assert_allclose(program("references")["running_sums"](np.array([1.0, 2, 3])), [[1, 3, 6], [3, 2, 1]])
