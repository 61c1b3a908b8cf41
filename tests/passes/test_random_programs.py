"""Random programs over the whole language: every way to run or differentiate one gives the same numbers."""

import os
from collections import Counter
from functools import cache

import numpy as np
import pytest
from helpers.random_programs import RULES, Program
from numpy.testing import assert_allclose

import pullback as pb

THOROUGH = bool(os.environ.get("PULLBACK_THOROUGH"))
SEEDS = range(200 if THOROUGH else 12)
SIZE = 24 if THOROUGH else 15
STEP = 1e-5

# The value, the gradient, and the Hessian times a direction.
DERIVATIVES = """
func.func @derivatives(%x: !real, %v: !vector, %d: !dynamic, %n: !int, %ux: !real, %uv: !vector, %ud: !dynamic)
    -> (!real, !real, !vector, !dynamic, !real, !vector, !dynamic) {
  %first = graph.lambda (%a: !real, %b: !vector, %c: !dynamic) -> (!real, !real, !vector, !dynamic) {
    %r:4 = autodiff.grad @f(%a, %b, %c, %n) : (!real, !vector, !dynamic, !int) -> (!real, !real, !vector, !dynamic)
    graph.yield %r#0, %r#1, %r#2, %r#3 : !real, !real, !vector, !dynamic
  }
  %y, %dx, %dv, %dd, %pullback = autodiff.vjp %first(%x, %v, %d) : (!real, !vector, !dynamic)
      -> (!real, !real, !vector, !dynamic, (!real, !real, !vector, !dynamic) -> (!real, !vector, !dynamic))
  %zero = graph.constant dense<0.0> : !real
  %h:3 = graph.apply %pullback(%zero, %ux, %uv, %ud) : (!real, !real, !vector, !dynamic) -> (!real, !vector, !dynamic)
  func.return %y, %dx, %dv, %dd, %h#0, %h#1, %h#2 : !real, !real, !vector, !dynamic, !real, !vector, !dynamic
}
"""

# The slope along a direction, and the same product of the Hessian by forward mode over reverse, and the other way.
FORWARD = """
func.func @forward(%x: !real, %v: !vector, %d: !dynamic, %n: !int, %ux: !real, %uv: !vector, %ud: !dynamic)
    -> (!real, !real, !vector, !dynamic, !real, !vector, !dynamic) {
  %gradient = graph.lambda (%a: !real, %b: !vector, %c: !dynamic) -> (!real, !vector, !dynamic) {
    %r:4 = autodiff.grad @f(%a, %b, %c, %n) : (!real, !vector, !dynamic, !int) -> (!real, !real, !vector, !dynamic)
    graph.yield %r#1, %r#2, %r#3 : !real, !vector, !dynamic
  }
  %slope = graph.lambda (%a: !real, %b: !vector, %c: !dynamic) -> !real {
    %r:2 = autodiff.jvp @f(%a, %b, %c, %n, %ux, %uv, %ud)
        : (!real, !vector, !dynamic, !int, !real, !vector, !dynamic) -> (!real, !real)
    graph.yield %r#1 : !real
  }
  %p:6 = autodiff.jvp %gradient(%x, %v, %d, %ux, %uv, %ud)
      : (!real, !vector, !dynamic, !real, !vector, !dynamic) -> (!real, !vector, !dynamic, !real, !vector, !dynamic)
  %q:4 = autodiff.grad %slope(%x, %v, %d) : (!real, !vector, !dynamic) -> (!real, !real, !vector, !dynamic)
  func.return %q#0, %p#3, %p#4, %p#5, %q#1, %q#2, %q#3 : !real, !real, !vector, !dynamic, !real, !vector, !dynamic
}
"""


def unflatten(flat):
    return flat[0], flat[1:4], flat[4:]


def points(seed):
    """Each has another length for the dynamic vector, and another integer."""
    rng = np.random.default_rng(seed)
    return [(rng.normal(size=8 + n), n, rng.normal(size=8 + n)) for n in range(3)]


def central_difference(f, x, direction):
    return (f(x + STEP * direction) - f(x - STEP * direction)) / (2 * STEP)


@cache
def checked_derivatives(seed):
    """Compares the three ways, and gives the gradient and the Hessian's product at each point."""
    text = Program(seed, SIZE).text
    f = pb.interpret(pb.parse(text))["f"]
    module = pb.Pipeline("differentiate")(pb.parse(text + DERIVATIVES))
    interpreted, compiled = pb.interpret(module)["derivatives"], pb.compile(module)["derivatives"]
    found = []
    for x, n, u in points(seed):

        def run(x, function=compiled, n=n, u=u):
            return np.hstack(function(*unflatten(x), n, *unflatten(u)))

        results = run(x)
        assert compiled.statistics.live_blocks == 0
        assert_allclose(results, run(x, interpreted), rtol=1e-9, atol=1e-11)
        gradient, product = np.split(results[1:], 2)
        assert_allclose(results[0], f(*unflatten(x), n), rtol=1e-9, atol=1e-11)
        slope = central_difference(lambda x, n=n: f(*unflatten(x), n), x, u)
        assert_allclose(gradient @ u, slope, rtol=1e-5, atol=1e-7)
        assert_allclose(product, central_difference(run, x, u)[1 : 1 + len(x)], rtol=1e-5, atol=1e-6)
        found.append((gradient, product))
    return found


@pytest.mark.parametrize("seed", SEEDS)
def test_compiled_interpreted_and_finite_differences_agree(seed):
    checked_derivatives(seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_both_modes_agree(seed):
    forward = (pb.interpret if seed % 3 else pb.compile)(pb.parse(Program(seed, SIZE).text + FORWARD))["forward"]
    for (x, n, u), (gradient, product) in zip(points(seed), checked_derivatives(seed), strict=True):
        found = np.hstack(forward(*unflatten(x), n, *unflatten(u)))
        assert_allclose(found, np.hstack([gradient @ u, product, product]), rtol=1e-8, atol=1e-10)


def test_every_construct_occurs():
    constructs = sum((Program(seed, SIZE).constructs for seed in SEEDS), Counter())
    recursions = {f"{kind} recursion" for kind in ("plain", "tail", "mutual", "structural")}
    assert set(constructs) == {*RULES, *recursions, "wildcard", "closure that writes"}


def test_most_derivatives_are_not_zero():
    found = [pair for seed in SEEDS for pair in checked_derivatives(seed)]
    for order in (0, 1):
        assert np.mean([np.any(pair[order]) for pair in found]) > 0.9
        assert np.mean(np.hstack([pair[order] for pair in found]) != 0) > 0.5


@pytest.mark.parametrize("seed", range(1000, 1200 if THOROUGH else 1008))
def test_passes_keep_values_and_their_output_parses(seed):
    module = pb.parse(Program(seed, derivatives=False).text)

    def values(module):
        f = pb.interpret(pb.parse(pb.to_text(module)))["f"]
        return [f(*unflatten(x), n) for x, n, _ in points(seed)]

    expected = values(module)
    for passes in ("partial-evaluate", "eliminate-dead-code,simplify", "defunctionalize,expand,defunctionalize"):
        assert_allclose(values(pb.Pipeline(passes)(module)), expected, rtol=1e-9, atol=1e-11, err_msg=passes)
