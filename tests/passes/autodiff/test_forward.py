"""Forward mode, against reverse mode and closed forms."""

import numpy as np
import pytest
from helpers.differences import vector
from numpy.testing import assert_allclose, assert_array_equal

import pullback as pb
from pullback import nn

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def peak_bytes(f, *args):
    (function,) = pb.compile(pb.parse(pb.jit(f).lower(*args).as_text())).values()
    function(*args)
    return function.statistics.peak_bytes


def decay(p, steps=40):
    out, y = np.zeros(steps), p[0]
    for i in range(steps):
        y = y - 0.001 * p[1] * y * y + 0.001 * p[2] if y > 0 else y
        out[i] = y
    return out


def stacked(x):
    return pb.scan(lambda h, t: (np.tanh(h * x + t), np.outer(h, x)[1]), x, np.arange(5.0), reverse=True)[1]


def recursive(x):
    def power(y):
        return y if np.sum(y) > 4 else np.sin(power(y + x)) * y

    return power(x)


def network(x):
    image = nn.relu(nn.conv2d(np.outer(x, np.arange(1.0, 5))[None, None], np.outer(x[:2], x[1:])[None, None] - 0.1))
    return nn.log_softmax(nn.gelu(nn.max_pool2d(image, 2, 1)).ravel() * np.max(x), -1)


def solved(x):
    return np.linalg.solve(np.outer(x, x) + np.eye(3), np.cumsum(np.sort(x)))


def checkpointed(x):
    return pb.checkpoint(lambda y: np.sin(y * x))(x**2)


def from_a_constant_zero(x):
    """The first trip takes the root of a zero that depends on nothing."""
    return pb.fori_loop(0, 20, lambda i, y: np.sqrt(y) + x, np.zeros(3))


def padded_with_zeros(x):
    return np.sqrt(np.concatenate([np.zeros(2), x]))


@pytest.mark.parametrize(
    "f", [decay, stacked, recursive, network, solved, checkpointed, from_a_constant_zero, padded_with_zeros]
)
def test_both_modes_agree(f):
    def jacobians(x):
        return pb.jacfwd(f)(x), pb.jacrev(f)(x), pb.jvp(f, (x,), (x,))

    x = vector(3)
    columns, rows, (value, slope) = pb.jit(jacobians)(x)
    assert np.any(rows) and np.isfinite(rows).all()
    assert_allclose(columns, rows, rtol=1e-10, atol=1e-13, strict=True)
    assert_allclose(slope, rows @ x, rtol=1e-10, atol=1e-13)
    assert_allclose(value, f(x), rtol=1e-12)


@pytest.mark.parametrize("f", [decay, checkpointed])
def test_the_modes_nest_in_any_order(f):
    modes = pb.jacfwd, pb.jacrev
    first, *others = pb.jit(lambda x: [outer(inner(f))(x) for outer in modes for inner in modes])(vector(3))
    for other in others:
        assert_allclose(other, first, rtol=1e-9, atol=1e-14)


def test_nested_values_and_dynamic_extents():
    def f(p, scale):
        return {"sum": np.sum(p["x"] ** 2) * scale, "each": p["x"] * p["y"]}, scale + 1

    jacobian = pb.jit(lambda x, y: pb.jacfwd(f, has_aux=True)({"x": x, "y": y}, 2.0), dynamic_axes={"x": {0: "n"}})
    for x in (vector(4), vector(1)):
        found, aux = jacobian(x, 3.0)
        assert_allclose(found["sum"]["x"], 4 * x)
        assert_allclose(found["each"]["x"], 3 * np.eye(len(x)))
        assert_allclose(found["each"]["y"], x)
        assert (found["sum"]["y"], aux) == (0, 3)


def test_a_jacobian_has_the_element_type_of_its_argument():
    x = np.float32([1, 2])
    assert pb.jacobian(lambda x: np.outer(x, x).astype(np.float64))(x).dtype == np.float32


def test_an_infinite_slope_spoils_only_its_own_entry():
    assert_array_equal(pb.jacfwd(lambda x: np.sqrt(x)[::-1] * 2)(np.array([0.0, 4.0])), [[0, 0.5], [np.inf, 0]])


def test_a_tall_jacobian_takes_linear_memory():
    assert peak_bytes(pb.jacobian(lambda p: decay(p, 3000)), np.ones(3)) < 1e6


def test_a_tangent_needs_no_tape():
    def settle(a):
        return pb.fori_loop(0, 1_000_000, lambda i, y: y + 1e-6 * np.sin(y * a), a)

    assert peak_bytes(lambda a: pb.jvp(settle, (a,), (a,)), np.array(1.0)) < 1e4


def test_a_forward_rule_serves_both_modes():
    steep = pb.custom_jvp(lambda power, x: x, nondiff_argnums=(0,))
    steep.defjvp(lambda power, primals, tangents: (steep(power, *primals), 3 * primals[0] ** power * tangents[0]))

    def f(x):
        return steep(2, x)

    assert pb.jvp(f, (2.0,), (1.0,)) == (2, 12)
    assert (pb.grad(f)(2.0), pb.grad(pb.grad(f))(2.0), pb.jacfwd(pb.jacfwd(f))(2.0)) == (12, 12, 12)
    assert_array_equal(pb.grad(lambda x: np.sum(pb.vmap(f)(x)))(np.array([1.0, 2])), [3, 12])


def test_a_reverse_rule_serves_forward_mode():
    doubled = pb.custom_vjp(lambda x: x)
    doubled.defvjp(lambda x: (x, x), lambda x, g: (2 * g[::-1] * x,))
    x = np.array([1.0, 3])
    assert_array_equal(pb.jacfwd(doubled)(x), pb.jacrev(doubled)(x))
    assert_array_equal(pb.jacfwd(doubled)(x), [[0, 6], [2, 0]])


def test_a_jacobian_obeys_a_rule_that_clips():
    clipped = pb.custom_vjp(lambda x: x)
    clipped.defvjp(lambda x: (x, None), lambda _, g: (np.clip(g, -1, 1),))
    assert_array_equal(pb.jacobian(lambda x: clipped(x) * np.array([5.0, 0.5]))(1.0), [1, 0.5])


def test_the_tangent_of_a_list_is_a_list():
    module = pb.parse("""!real = tensor<f64>
      !list = !graph.adt<@prelude.List, !real>
      func.func @f(%xs: !list, %n: tensor<i64>) -> (!list, tuple<!real, tensor<i64>>) {
        %one = graph.constant dense<1.0> : !real
        %times = graph.lambda (%a: !real, %b: !real) -> !real {
          %y = graph.multiply %a, %b : (!real, !real) -> !real
          graph.yield %y : !real
        }
        %product = func.call @prelude.foldl(%times, %one, %xs) : ((!real, !real) -> !real, !real, !list) -> !real
        %reversed = func.call @prelude.reverse(%xs) : (!list) -> !list
        %pair = graph.tuple %product, %n : (!real, tensor<i64>) -> tuple<!real, tensor<i64>>
        func.return %reversed, %pair : !list, tuple<!real, tensor<i64>>
      }""")

    def pair(a, b):
        return pb.Data("Cons", a, pb.Data("Cons", b, pb.Data("Nil")))

    f = pb.compile(pb.Pipeline("differentiate{func=f mode=forward}")(module))["f_jvp"]
    assert f(pair(2.0, 3.0), 7, pair(1.0, 10.0)) == (pair(3.0, 2.0), (6, 7), pair(10.0, 1.0), (23, 0))
