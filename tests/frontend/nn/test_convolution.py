"""Gradients of convolutions against central differences, which are exact for a function that is linear in each."""

import numpy as np
import pytest
from helpers.sweeps import calls, filled

import pullback as pb
from pullback import nn

DRAWS = {"conv1d": 2, "conv2d": 6, "conv3d": 2, "conv_transpose1d": 2, "conv_transpose2d": 2, "conv_transpose3d": 2}


@pytest.mark.parametrize("name", DRAWS)
def test_gradients_match_finite_differences(name):
    rng = np.random.default_rng(0)
    for (x, w, _), options in calls(name, DRAWS[name]):

        @pb.jit
        def forward_and_back(x, w, key, options=options):
            y, pull = pb.vjp(lambda x, w: getattr(nn, name)(x, w, **options), x, w)
            cotangent = nn.uniform(key, y.shape, y.dtype) - 0.5
            return y * cotangent, pull(cotangent)

        for i, gradient in enumerate(forward_and_back(x, w, 1)[1]):
            step = rng.normal(size=gradient.shape).astype(x.dtype)
            above, below = (forward_and_back(*filled([x, w], {i: (x, w)[i] + s}), 1)[0] for s in (step, -step))
            difference = (above.astype(float) - below) / 2
            error = abs(difference.sum() - np.sum(gradient * step, dtype=float))
            assert error <= 200 * np.finfo(x.dtype).eps * np.linalg.norm(difference), (x.shape, w.shape, options)
