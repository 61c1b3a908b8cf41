"""A forward and a backward pass as two calls."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb
from pullback import nn
from pullback.lowering.code.target import Target
from pullback.lowering.native.context import Word
from pullback.lowering.stages import Options
from pullback.passes.autodiff.suspension import suspending_pullback
from pullback.runtime.resumable import Resumable, Setup


def network(x, w, rows):
    return nn.conv2d(nn.relu(nn.conv2d(x, w, padding=1)), w, padding=1)[rows]


def test_calls_are_resumed_in_any_order_any_number_of_times_and_after_a_failure():
    random, rows = np.random.default_rng(0), np.array([2, 0])
    images, w, g = (
        random.normal(size=(2, 3, 5, 21, 22)),
        random.normal(size=(5, 5, 3, 3)),
        random.normal(size=(2, 5, 21, 22)),
    )
    lowered = pb.jit(network, dynamic_axes={"x": [0]}).lower(images[0], w, rows)
    module = suspending_pullback(lowered.module, lowered.name, wrt=[1], seeded=[0])
    f = Resumable(module, lowered.name, Setup(Options(), Target.host(), prefers_openmp=False))
    assert f.reads == [1, 2]  # of the image it saves a padded copy

    calls = [(x, *f.start([x, w, rows])) for x in images]
    padded = 3 * 5 * 23 * 24 * 8
    assert calls[0][2].space.context[Word.LIVE_BYTES] < 2 * 2.1 * padded  # what relu gives is saved only padded
    with pytest.raises(IndexError):
        f.start([images[0], w, np.array([3, 0])])
    both = pb.jit(lambda w, x: (network(x, w, rows), pb.grad(lambda w: np.sum(network(x, w, rows) * g))(w)))
    for x, (y,), record in calls + calls[::-1]:
        expected = both(w, x)
        assert_allclose(y, expected[0], atol=1e-9)
        assert_allclose(f.resume(record, [x, w, rows], [g])[0], expected[1], atol=1e-9)
    with pytest.raises(pb.Error, match="cannot take"):
        f.resume(calls[0][2], [images[0], w, rows], [g[:1]])
