"""The sorting routine gives NumPy's stable order."""

import numpy as np
import pytest
from helpers.c_programs import HERE
from numpy.testing import assert_array_equal

import pullback as pb
from pullback import extend
from pullback.dialects import graph

rng = np.random.default_rng(0)
argsort = extend.function(graph.ArgsortOp)
ODD_FLOATS = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 5e-324, -5e-324, 1, np.nextafter(1, 2)]
ODD_INTEGERS = [-(2**63), 2**63 - 1, 0, -1, 1]


def floats(n):
    """Rows whose buckets are even, uneven, nested deep, all equal and full of ties."""
    nested = 1 + 2.0 ** -rng.integers(0, 53, n)
    return np.array([rng.normal(size=n), nested, rng.choice(ODD_FLOATS, n), np.ones(n), -np.arange(n) // 3])


def integers(n):
    return np.array([rng.choice(ODD_INTEGERS, n), rng.integers(-(2**62), 2**62, n), 1 << rng.integers(0, 63, n)])


def both_ways(x):
    return np.argsort(x), argsort(x, is_ascend=False)


def expected(x):
    return np.argsort(x, stable=True), x.shape[1] - 1 - np.argsort(x[:, ::-1], stable=True)[:, ::-1]


@pytest.mark.parametrize("rows", [floats, integers])
def test_rows_of_any_length(rows):
    f = pb.jit(both_ways, dynamic_axes={"x": {0: "rows", 1: "n"}})
    for n in (0, 1, 2, 24, 25, 33, 1000, 70_001):
        x = rows(n)
        assert_array_equal(f(x), expected(x))
    assert f(x[:0])[0].shape == (0, n)


def test_short_rows_and_other_elements():
    arrays = [floats(1), floats(7), integers(64), floats(65).astype(np.float32), floats(90) > 0]
    arrays.append(integers(99).astype(np.int32))
    for x, found in zip(arrays, pb.jit(lambda arrays: list(map(both_ways, arrays)))(arrays)):
        assert_array_equal(found, expected(x))


def test_columns_and_lanes():
    x = rng.integers(0, 9, (3, 301, 70)).astype(float)
    assert_array_equal(pb.jit(pb.vmap(lambda x: np.argsort(x[::-2], 0)))(x), np.argsort(x[:, ::-2], 1, stable=True))


@pytest.mark.parametrize("passes", ["lower-to-scf", "first-order,fuse,lower-to-scf"])
def test_the_plain_path(passes):
    x = floats(37)
    assert_array_equal(pb.jit(both_ways, pipeline=passes)(x), expected(x))


def test_an_exported_object(tmp_path):
    x = floats(500)
    assert_array_equal(HERE.call(tmp_path, both_ways, (x,), expected(x)), expected(x))
