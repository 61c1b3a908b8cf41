"""Mapping a random program over the whole language, or its gradient, gives what calling it for each lane does."""

import os

import numpy as np
import pytest
from helpers.random_programs import Program
from numpy.testing import assert_allclose

import pullback as pb

SEEDS = range(120 if os.environ.get("PULLBACK_THOROUGH") else 8)
LANE = ["!real", "!vector", "!dynamic", "!int"]
BATCH = ["tensor<?xf64>", "tensor<?x3xf64>", "tensor<?x?xf64>", "tensor<?xi64>"]

FUNCTIONS = """
func.func @lane(%x: !real, %v: !vector, %d: !dynamic, %n: !int) -> (!real, !vector) {{
  %y, %dv = autodiff.grad @f(%x, %v, %d, %n) {{wrt = [1]}} : (!real, !vector, !dynamic, !int) -> (!real, !vector)
  func.return %y, %dv : !real, !vector
}}
func.func @batch(%x: {0}, %v: {1}, %d: {2}, %n: {3}) -> (tensor<?xf64>, tensor<?xf64>, tensor<?x3xf64>) {{
  %y = autodiff.vmap @f(%x, %v, %d, %n) {{mapped = {mapped}}} : ({0}, {1}, {2}, {3}) -> tensor<?xf64>
  %r:2 = autodiff.vmap @lane(%x, %v, %d, %n) {{mapped = {mapped}}}
      : ({0}, {1}, {2}, {3}) -> (tensor<?xf64>, tensor<?x3xf64>)
  func.return %y, %r#0, %r#1 : tensor<?xf64>, tensor<?xf64>, tensor<?x3xf64>
}}
"""


@pytest.mark.parametrize("seed", SEEDS)
def test_a_map_is_a_loop(seed):
    rng = np.random.default_rng(seed)
    mapped = sorted(rng.choice(4, rng.integers(1, 5), replace=False).tolist())
    types = [(BATCH if i in mapped else LANE)[i] for i in range(4)]
    functions = pb.interpret(pb.parse(Program(seed, size=8).text + FUNCTIONS.format(*types, mapped=mapped)))
    batches = [rng.normal(size=3), rng.normal(size=(3, 3)), rng.normal(size=(3, 4)), np.array([2, 0, 1])]
    lanes = [functions["lane"](*(x[lane * (i in mapped)] for i, x in enumerate(batches))) for lane in range(3)]
    values, gradients = map(np.stack, zip(*lanes))
    found = functions["batch"](*(x if i in mapped else x[0] for i, x in enumerate(batches)))
    for result, expected in zip(found, (values, values, gradients)):
        assert_allclose(result, expected, rtol=1e-9, atol=1e-11)
