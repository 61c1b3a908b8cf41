"""What the recurrent layers promise beyond agreeing with PyTorch."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb
from pullback import nn

RNG = np.random.default_rng(0)
X = RNG.normal(size=(4, 2, 3))
GRU = {f"weight_{kind}_l{layer}": RNG.normal(size=(9, 3)) for kind in ("ih", "hh") for layer in (0, 1)}


def test_padding_reaches_neither_values_nor_gradients():
    @pb.jit
    def f(params, x):
        return pb.value_and_grad(lambda params: nn.gru(x, params, lengths=np.array([4, 2]))[0].sum())(params)

    spoilt = X.copy()
    spoilt[2:, 1] = np.nan
    for found, expected in zip(pb.tree.leaves(f(GRU, spoilt)), pb.tree.leaves(f(GRU, X))):
        assert_allclose(found, expected)


def test_dropout_acts_between_layers_only():
    y, last = nn.gru(X, GRU, dropout=1.0, key=0)
    layers = [{name[:-1] + "0": w for name, w in GRU.items() if name.endswith(n)} for n in "01"]
    assert_allclose(last[0], nn.gru(X, layers[0])[1][0])
    assert_allclose(y, nn.gru(0 * X, layers[1])[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn.gru(X, {"weight_ih_l0": GRU["weight_ih_l0"]}), "no 'weight_hh_l0'"),
        (lambda: nn.gru(X, {**GRU, "bias_l0": np.ones(9)}), "has 'bias_l0'"),
        (lambda: nn.gru(X, GRU, np.ones((1, 2, 3))), r"state of the shape \[2, 2, 3\], found \[1, 2, 3\]"),
        (lambda: nn.gru(X, GRU, lengths=np.array([5, 1])), r"a length is not in \[0, 4\]"),
        (lambda: nn.lstm(X, GRU, np.ones((2, 2, 3))), "the pair"),
        (lambda: nn.rnn_tanh(X, GRU), "9"),
        (lambda: nn.gru(X, GRU, dropout=0.5), "needs key="),
    ],
)
def test_errors_name_the_users_line(call, message):
    with pytest.raises(pb.Error, match=rf"test_recurrent\.py:{call.__code__.co_firstlineno}\b.*{message}"):
        call()
