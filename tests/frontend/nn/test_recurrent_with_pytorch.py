"""`pb.nn`'s recurrent layers against the modules of `torch.nn`."""

import pytest
import torch
from numpy.testing import assert_allclose
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

import pullback as pb
from pullback import nn

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CASES = {
    "lstm": (nn.lstm, lambda: torch.nn.LSTM(3, 5, 2, bidirectional=True, proj_size=2, batch_first=True), [4, 1, 3]),
    "lstm without a batch": (nn.lstm, lambda: torch.nn.LSTM(3, 5, bias=False, batch_first=True), None),
    "gru": (nn.gru, lambda: torch.nn.GRU(3, 5, 2), [2, 3, 1, 3]),
    "tanh": (nn.rnn_tanh, lambda: torch.nn.RNN(3, 5, bidirectional=True), None),
    "relu": (nn.rnn_relu, lambda: torch.nn.RNN(3, 5, nonlinearity="relu"), None),
}


def arrays(tree):
    return pb.tree.map(lambda x: x.detach().numpy(), tree)


def by_pytorch(module, x, hx, lengths):
    if lengths is None:
        return module(x, hx)
    packed, last = module(pack_padded_sequence(x, lengths, module.batch_first, enforce_sorted=False), hx)
    return pad_packed_sequence(packed, module.batch_first)[0], last


@pytest.mark.parametrize("name", CASES)
def test_values_and_gradients(name):
    torch.manual_seed(0)
    layer, make, lengths = CASES[name]
    module = make().double()
    x = torch.randn((4, 3) if "without" in name else (3, 4, 3), dtype=torch.float64, requires_grad=True)
    hx = pb.tree.map(lambda h: torch.randn_like(h).requires_grad_(), module(x)[1])
    inputs, results = (x, dict(module.named_parameters()), hx), by_pytorch(module, x, hx, lengths)
    cotangents = pb.tree.map(torch.randn_like, results)
    gradients = torch.autograd.grad(*map(pb.tree.leaves, (results, inputs, cotangents)))

    @pb.jit
    def ours(inputs, cotangents):
        y, pull = pb.vjp(lambda *inputs: layer(*inputs, batch_first=module.batch_first, lengths=lengths), *inputs)
        return y, pull(cotangents)

    found, expected = ours(arrays(inputs), arrays(cotangents)), arrays((results, gradients))
    for a, b in zip(pb.tree.leaves(found), pb.tree.leaves(expected), strict=True):
        assert_allclose(a, b, atol=1e-12, strict=True)
