"""Any view that NumPy makes of a known array reads and writes the same elements once that array is traced."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pullback as pb


def random_view(rng, array):
    for _ in range(rng.integers(1, 4)):
        choice = rng.random()
        if choice < 0.6:
            starts = (int(rng.integers(n)) for n in array.shape)
            key = (i if rng.random() < 0.25 else slice(i, None, int(rng.choice([1, 1, 2, -1]))) for i in starts)
            array = array[*key, ...]
        elif choice < 0.8:
            array = array.transpose(rng.permutation(array.ndim))[None]
        else:
            array = array.reshape(2, -1) if array.size % 2 == 0 else array.ravel()
    return array


@pytest.mark.parametrize("order", ["C", "F"])
def test_random_views(order, monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")

    def f(x, seed):
        base = np.arange(60.0).reshape(3, 4, 5).copy(order)
        view = random_view(np.random.default_rng(seed), base)
        base += x
        before = view.copy()
        view[...] = -np.arange(view.size).reshape(view.shape) * x
        return base, before

    for seed in range(40):
        for found, expected in zip(pb.jit(f, static_argnums=1)(0.5, seed), f(0.5, seed)):
            assert_array_equal(found, expected, strict=True)
