"""Attention that is written out becomes the routine, and what only looks like it does not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb
from pullback import nn

rng = np.random.default_rng(0)


def softmax(x, axis=-1):
    terms = np.exp(x - x.max(axis, keepdims=True))
    return terms / terms.sum(axis, keepdims=True)


def exported(q, k, v, mask):
    return nn.softmax(q @ k.swapaxes(-1, -2) / 3 + mask) @ v


def tokens_first(q, k, v, mask):
    scores = mask + 0.5 * np.einsum("bshe,blhe->bhls", k.swapaxes(1, 2), q.swapaxes(1, 2))
    return np.einsum("bhls,bshv->blhv", softmax(scores), v.swapaxes(1, 2))


def one_head(q, k, v, mask):
    return softmax(q[0, 0] @ k[0, 0].T) @ v[0, 0]


def along_queries(q, k, v, mask):
    return softmax(q @ k.swapaxes(-1, -2), -2) @ v


def with_weights(q, k, v, mask):
    weights = softmax(q @ k.swapaxes(-1, -2))
    return weights @ v + weights[..., :1]


def scaled_mask(q, k, v, mask):
    return softmax((q @ k.swapaxes(-1, -2) + mask) * 2) @ v


def summed_over_queries(q, k, v, mask):
    return np.einsum("bhls,bhlv->bhsv", softmax(q @ k.swapaxes(-1, -2)), q)


def operands(mask=(2, 1, 67, 70)):
    return [rng.standard_normal(shape) for shape in [(2, 3, 67, 5), (2, 3, 70, 5), (2, 3, 70, 7), mask]]


@pytest.mark.parametrize(
    "f", [exported, tokens_first, one_head, along_queries, with_weights, scaled_mask, summed_over_queries]
)
@pytest.mark.parametrize("mask", [(2, 1, 67, 70), (70,), (67, 1)])
def test_the_pass_keeps_the_meaning(f, mask):
    args = operands(mask)
    lowered = pb.jit(f).lower(*args)
    module = pb.Pipeline.parse("first-order,find-products")(lowered.module)
    assert ("tsr.attention" in pb.to_text(module)) == (f in (exported, tokens_first, one_head))
    found, expected = (pb.interpret(it)[lowered.name](*args) for it in (module, lowered.module))
    assert_allclose(found, expected, atol=1e-12)


def test_a_row_that_sees_nothing_is_still_nan_for_any_lengths():
    q, k, v, mask = operands()
    mask[0, 0, 3], mask[1, 0, :, 10:] = -np.inf, -np.inf
    axes = {"q": {2: "l"}, "k": {2: "s"}, "v": {2: "s"}, "mask": {2: "l", 3: "s"}}
    compiled = pb.jit(exported, dynamic_axes=axes)
    assert "tsr.attention" in compiled.lower(q, k, v, mask).as_text("find-products")
    with np.errstate(invalid="ignore"):
        expected = softmax(q @ k.swapaxes(-1, -2) / 3 + mask) @ v
    assert np.isnan(expected[0, :, 3]).all()
    assert_allclose(compiled(q, k, v, mask), expected, atol=1e-12)
