"""Compiled optimisers against `torch.optim`, over several steps."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import pullback as pb
from pullback import optim

PAIRS = {
    "sgd": (optim.sgd(0.1), lambda p: torch.optim.SGD(p, 0.1)),
    "momentum": (optim.sgd(0.1, 0.9), lambda p: torch.optim.SGD(p, 0.1, 0.9)),
    "nesterov": (optim.sgd(0.1, 0.9, nesterov=True), lambda p: torch.optim.SGD(p, 0.1, 0.9, nesterov=True)),
    "adam": (optim.adam(0.1, 0.8, 0.9, 1e-2), lambda p: torch.optim.Adam(p, 0.1, (0.8, 0.9), 1e-2)),
    "adamw": (optim.adamw(0.1, weight_decay=0.3), lambda p: torch.optim.AdamW(p, 0.1, weight_decay=0.3)),
}


@pytest.mark.parametrize("name", PAIRS)
def test_follows_pytorch(name):
    rng, (ours, make_theirs) = np.random.default_rng(0), PAIRS[name]
    params = [rng.normal(size=(3, 5)).astype(np.float32), rng.normal(size=7)]
    tensors = [torch.tensor(p, requires_grad=True) for p in params]
    theirs, state = make_theirs(tensors), ours.init(params)

    @pb.jit
    def step(params, state, gradients):
        updates, state = ours.update(gradients, state, params)
        return optim.apply_updates(params, updates), state

    for _ in range(5):
        gradients = [rng.normal(size=p.shape).astype(p.dtype) for p in params]
        params, state = step(params, state, gradients)
        for tensor, gradient in zip(tensors, gradients):
            tensor.grad = torch.tensor(gradient)
        theirs.step()
    for p, tensor in zip(params, tensors):
        assert_allclose(p, tensor.detach().numpy(), rtol=0, atol=50 * np.finfo(p.dtype).eps, strict=True)
