"""Attention in blocks gives what the whole matrix of weights gives, whatever it skips."""

import functools
import itertools
import os
import re

import ml_dtypes
import numpy as np
import pytest
from helpers.operators.nn_cases import bits, fraction
from helpers.plain_programs import assert_same_as_interpreted, traced
from numpy.testing import assert_allclose, assert_array_equal

import pullback as pb
from pullback import nn

rng = np.random.default_rng(0)
THOROUGH = os.environ.get("PULLBACK_THOROUGH") == "1"
KEY = 5


@functools.cache
def uniform(size):
    return fraction(bits(KEY, [size]), 24)


@np.errstate(all="ignore")
def by_numpy(q, k, v, g, mask=None, is_causal=False, dropout_p=0.0):
    """The result and the cotangents, for [batch, heads, tokens, features]."""
    q, k, v, g = (x.astype("f8") for x in (q, k, v, g))
    groups, scale = k.shape[1], q.shape[-1] ** -0.5
    k, v = (np.repeat(x, q.shape[1] // groups, 1) for x in (k, v))
    scores, is_added = q @ k.mT * scale, mask is not None and mask.dtype != bool
    seen = np.tri(*scores.shape[-2:], dtype=bool) | (not is_causal)
    seen = seen if mask is None or is_added else seen & mask
    scores = np.where(seen, scores + mask if is_added else scores, -np.inf)
    peak = scores.max(-1, keepdims=True, initial=-np.inf)
    weights = np.where(peak == -np.inf, 0, np.exp(scores - peak) / np.exp(scores - peak).sum(-1, keepdims=True))
    kept = not dropout_p or uniform(scores.size).reshape(scores.shape) >= np.float32(dropout_p)
    remaining, dweights = (np.where(kept, x / (1 - dropout_p), 0) for x in (weights, g @ v.mT))
    y = remaining @ v
    dscores = weights * np.where(scores == -np.inf, 0, dweights - np.sum(g * y, -1, keepdims=True))
    shared = dscores.mT @ q * scale, remaining.mT @ g
    dk, dv = (x.reshape(len(x), groups, x.shape[1] // groups, *x.shape[2:]).sum(2) for x in shared)
    repeated = tuple(axis for axis, n in enumerate(mask.shape) if n == 1) if is_added else ()
    return y, dscores @ k * scale, dk, dv, *[dscores.sum(repeated, keepdims=True)] * is_added


def with_cotangents(**options):
    def f(q, k, v, g, mask=None):
        def attend(q, k, v, mask=mask):
            return nn.scaled_dot_product_attention(q, k, v, mask, enable_gqa=True, dropout_key=KEY, **options)

        y, pullback = pb.vjp(attend, q, k, v, *([] if mask is None or mask.dtype == bool else [mask]))
        return y, *pullback(g)

    return f


def for_any_shape(**options):
    axes = {name: {axis: f"{name}{axis}" for axis in range(3)} for name in ("q", "k", "v", "g", "mask")}
    axes["mask"][3] = "columns"
    if THOROUGH:
        axes |= {name: axes[name] | {3: f"{name}3"} for name in "qkvg"}
    return pb.jit(with_cotangents(**options), dynamic_axes=axes)


def operands(batch, heads, groups, queries, keys, features=9, outputs=18, dtype=np.float64):
    shapes = (heads, queries, features), (groups, keys, features), (groups, keys, outputs), (heads, queries, outputs)
    return [rng.standard_normal((batch, *shape)).astype(dtype) for shape in shapes]


def masks(batch, heads, queries, keys):
    i, j = np.ogrid[:queries, :keys]
    yield (j < rng.integers(keys + 1, size=(batch, 1, 1, 1)))  # padded at the end
    yield (j >= rng.integers(keys + 1, size=(batch, 1, 1, 1)))  # at the start, so that a causal row may see nothing
    yield (abs(i - j) < 37)[None, None]
    yield (i // 70 == j // 70)[None, None] & (i % 11 > 0)  # packed sequences, and blind rows
    yield rng.random((batch, heads, queries, keys)) < 0.02
    yield rng.random((1, heads, queries, 1)) < 0.7


def assert_same(found, expected, tolerance=1e-11):
    for a, b in zip(found, expected, strict=True):
        assert_allclose(a.astype("f8"), b, rtol=tolerance, atol=tolerance, strict=True)


def spoilt(arrays):
    """Each in turn with an infinity or a NaN, first where a causal mask hides most and then where it hides least."""
    for i, bad, token in itertools.product(range(len(arrays)), (np.nan, np.inf), (-1, 0)):
        copies = [x.copy() for x in arrays]
        copies[i][0, 0, token, 1] = bad
        yield copies


SIZES = [(2, 4, 2, 67, 131), (1, 1, 1, 500, 530), (1, 3, 1, 130, 5), (2, 2, 2, 1, 1)]
EMPTY = [(0, 2, 1, 5, 7), (1, 0, 2, 5, 7), (1, 2, 1, 0, 7), (1, 2, 1, 5, 0)]


@pytest.fixture(autouse=True)
def _several_threads_and_guarded_memory(monkeypatch):
    monkeypatch.setenv("PULLBACK_NUM_THREADS", "3")
    monkeypatch.setenv("PULLBACK_GUARD_PAGES", "1")


def test_boolean_masks_at_any_size():
    f = for_any_shape()
    for batch, heads, groups, queries, keys in SIZES + EMPTY:
        arrays = operands(batch, heads, groups, queries, keys)
        for mask in masks(batch, heads, queries, keys):
            assert_same(f(*arrays, mask), by_numpy(*arrays, mask))
    arrays, mask = operands(1, 2, 1, 130, 140), np.tri(130, 140, dtype=bool)[None, None]
    for bad in spoilt(arrays):
        for found, expected in zip(f(*bad, mask), by_numpy(*bad, mask)):
            assert_array_equal(np.isfinite(found), np.isfinite(expected))
    assert all(map(np.array_equal, f(*arrays, mask), f(*arrays, mask)))


def test_causal_attention_with_added_masks_and_dropout_at_any_size():
    options = {"is_causal": True, "dropout_p": 0.3}
    f = for_any_shape(**options)
    hidden = itertools.cycle([-np.inf, np.finfo("f8").min, -1e30, np.finfo("f8").min, -np.inf])
    for batch, heads, groups, queries, keys in [*SIZES[:: 1 if THOROUGH else 2], (1, 1, 1, 130, 530), *EMPTY]:
        arrays = operands(batch, heads, groups, queries, keys)
        for seen in masks(batch, heads, queries, keys):
            mask = np.where(seen, rng.standard_normal(seen.shape) * rng.integers(2), next(hidden))
            assert_same(f(*arrays, mask), by_numpy(*arrays, mask, **options))
    mask = np.where(np.arange(140) < 90, 0.0, -np.inf).reshape(1, 1, 1, -1)
    for bad in spoilt(operands(1, 2, 1, 130, 140)):
        for found, expected in zip(f(*bad, mask), by_numpy(*bad, mask, **options)):
            assert_array_equal(np.isfinite(found), np.isfinite(expected))


STATIC = [("", np.float32, 2e-5), ("", ml_dtypes.bfloat16, 2e-2), ("x86-64", np.float32, 2e-5), ("", np.float64, 1e-11)]


@pytest.mark.parametrize(("cpu", "dtype", "tolerance"), STATIC if THOROUGH else STATIC[:2])
def test_heads_are_read_and_written_where_they_lie(cpu, dtype, tolerance, monkeypatch):
    monkeypatch.setenv("PULLBACK_CPU", cpu)
    inner = with_cotangents(is_causal=True)
    f = pb.jit(lambda *arrays: [y.swapaxes(1, 2) for y in inner(*(x.swapaxes(1, 2) for x in arrays))])
    arrays = operands(1, 4, 2, 197, 197, 64, 64, dtype)
    stored = [x.swapaxes(1, 2).copy() for x in arrays]
    found = [y.swapaxes(1, 2) for y in f(*stored)]
    assert {y.dtype for y in found} == {np.dtype(dtype)}
    assert_same(found, by_numpy(*arrays, is_causal=True), tolerance)
    if dtype == np.float32:
        text = f.lower(*stored).as_text("fuse")
        assert "1x4x197x64" not in text and "197x197" not in text


@pytest.mark.parametrize(
    ("queries", "keys", "tasks"), [(7, 17, 3), (1, 1, 1), (1024, 4096, 64)][: 3 if THOROUGH else 1]
)
def test_a_schedule_may_choose_any_blocks(queries, keys, tasks):
    arrays = operands(1, 2, 1, 70, 90, dtype=np.float32)
    text = pb.jit(with_cotangents(is_causal=True)).lower(*arrays).as_text("schedule")
    for entry, value in {"queries": queries, "keys": keys, "chunk": tasks, "split_keys": tasks}.items():
        text, count = re.subn(rf"\b{entry} = \d+", f"{entry} = {value}", text)
        assert count
    assert_same(pb.compile(pb.parse(text))["f"](*arrays), by_numpy(*arrays, is_causal=True), 2e-5)


def test_a_gradient_keeps_no_matrix_of_weights():
    """Nor that of a mask's cotangent, if it is not wanted."""
    x, mask = rng.standard_normal((4, 256, 8), np.float32), np.zeros((256, 256), np.float32)
    f = pb.jit(pb.grad(lambda q, k, mask: nn.scaled_dot_product_attention(q, k, k, mask).sum()))
    assert "4x256x256" not in f.lower(x, x, mask).as_text("fuse")
    assert_same([f(x, x, mask)], by_numpy(*[x[None]] * 3, np.ones((1, *x.shape)))[1], 1e-4)


def test_heads_that_were_repeated_by_hand_are_shared():
    def loss(k, q, repeated):
        return np.sum(nn.scaled_dot_product_attention(q, repeated(k), repeated(np.sin(k))) * q)

    def by_broadcasting(x):
        return np.broadcast_to(x[:, :, None], (1, 2, 3, 64, 4)).reshape(1, 6, 64, 4)

    def in_turns(x):
        return np.broadcast_to(x[:, None], (1, 3, 2, 64, 4)).reshape(1, 6, 64, 4)

    q, k, *_ = operands(1, 6, 2, 65, 64, 4)
    for repeated in by_broadcasting, in_turns:
        module, _ = traced(lambda k, q, repeated=repeated: pb.grad(loss)(k, q, repeated), k, q)
        _, _, dk, dv = by_numpy(q, repeated(k), repeated(np.sin(k)), q)
        total = dk + dv * repeated(np.cos(k))
        expected = (
            total.reshape(1, 3, 2, 64, 4).sum(1) if repeated is in_turns else total.reshape(1, 2, 3, 64, 4).sum(2)
        )
        assert_same([pb.interpret(module)["main"](k, q)], [expected])
        assert ("6x64x4" in pb.to_text(pb.Pipeline.parse("differentiate,first-order")(module))) == (
            repeated is in_turns
        )


def test_vmap_forward_mode_and_second_derivatives():
    q, k, v, g = operands(1, 2, 1, 64, 65, 3, 2)
    lanes, bias = rng.standard_normal((2, *q.shape)), rng.standard_normal((1, 1, 1, 65))
    options = {"is_causal": True, "dropout_p": 0.2}
    first, directions = with_cotangents(**options), [rng.standard_normal(x.shape) for x in (q, k, v, g, bias)]

    def f(lanes, arrays, directions):
        return *pb.vmap(lambda q: first(q, *arrays[1:]))(lanes), *pb.jvp(first, arrays, directions)[1]

    module, arguments = traced(f, lanes, (q, k, v, g, bias), tuple(directions))
    found = (pb.compile if THOROUGH else pb.interpret)(module)["main"](*pb.tree.leaves(arguments))
    assert_same(found[:5], map(np.stack, zip(*(by_numpy(q, k, v, g, bias, **options) for q in lanes))))
    ends = (by_numpy(*(x + h * d for x, d in zip((q, k, v, g, bias), directions)), **options) for h in (1e-6, -1e-6))
    assert_same(found[5:], [(a - b) / 2e-6 for a, b in zip(*ends)], 1e-6)


def test_the_plain_form_leaves_out_what_is_unused():
    gradient = pb.grad(lambda k, q, bias: nn.scaled_dot_product_attention(q, k, k, bias).sum())
    assert_same_as_interpreted(*traced(gradient, *(rng.standard_normal(s) for s in [(64, 2), (65, 2), (64,)])))
