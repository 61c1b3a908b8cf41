"""Optimisers, schedules and parameters on disk."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pullback as pb
from pullback import optim


def parameters():
    weight = np.arange(6, dtype=np.float32).reshape(2, 3).T
    return {"layers": [{"weight": weight, "bias": np.ones(2, np.float32)}], "scale": np.array(2.0)}


def test_compiled_and_plain_steps_agree_and_keep_their_types():
    rate = optim.warmup_cosine_decay_schedule(0.01, 0.1, 2, 5)
    optimizer = optim.chain(optim.clip_by_global_norm(1.0), optim.adamw(rate, weight_decay=0.1))

    def step(params, state):
        updates, state = optimizer.update(pb.tree.map(np.cos, params), state, params)
        return optim.apply_updates(params, updates), state

    start = compiled = plain = parameters(), optimizer.init(parameters())
    jitted = pb.jit(step)
    for _ in range(4):
        compiled, plain = jitted(*compiled), step(*plain)
    for first, a, b in zip(*map(pb.tree.leaves, (start, compiled, plain)), strict=True):
        assert a.dtype == b.dtype == first.dtype
        assert not np.array_equal(a, first)
        assert_allclose(a, b, rtol=1e-5)


def test_schedule():
    rate = optim.warmup_cosine_decay_schedule(0.2, 1.0, 2, 6, end_value=0.1)
    assert_allclose(rate(np.array([0, 1, 2, 4, 6, 9])), [0.2, 0.6, 1, 0.55, 0.1, 0.1])


@pytest.mark.parametrize(("limit", "expected"), [(1.0, [0.6, 0.8]), (6.0, [3, 4]), (0.0, [0, 0])])
def test_clipping(limit, expected):
    assert_allclose(optim.clip_by_global_norm(limit).update([np.array(3.0), np.array(4.0)], ())[0], expected)


@pytest.mark.parametrize("limit", [np.inf, 1e20, 1e200])
def test_a_huge_clipping_norm_changes_nothing(limit):
    update, gradients = optim.clip_by_global_norm(limit).update, np.float32([0.5, -1])
    for f in (update, pb.jit(update)):
        assert_array_equal(f(gradients, ())[0], gradients, strict=True)


def test_clipping_no_gradient_at_all_has_the_slope_one():
    assert_array_equal(pb.grad(lambda g: optim.clip_by_global_norm(1.0).update(g, ())[0].sum())(np.zeros(2)), 1)


def test_a_schedule_scales_numbers_and_integer_arrays():
    optimizer, gradients = optim.sgd(lambda count: 0.5 / (count + 1)), [2.0, np.array([1, 3])]
    updates, _ = optimizer.update(gradients, optimizer.init(gradients))
    assert_allclose(np.hstack(updates), [-1, -0.5, -1.5])


def test_mask_chooses_what_decays():
    params = parameters()
    optimizer = optim.adamw(1.0, weight_decay=0.5, mask=lambda p: pb.tree.map(lambda x: x.ndim == 2, p))
    updates, state = optimizer.update(pb.tree.map(np.zeros_like, params), optimizer.init(params), params)
    assert_array_equal(updates["layers"][0]["weight"], params["layers"][0]["weight"] / -2)
    assert_array_equal(updates["layers"][0]["bias"], 0)
    with pytest.raises(pb.Error, match=r"test_optim\.py.*needs the parameters"):
        optimizer.update(updates, state)


def test_save_and_load(tmp_path):
    saved = parameters(), optim.adam(0.1).init(parameters())
    optim.save(tmp_path / "p.safetensors", saved)
    loaded = optim.load(tmp_path / "p.safetensors", like=saved)
    assert pb.tree.structure(loaded) == pb.tree.structure(saved)
    for a, b in zip(pb.tree.leaves(loaded), pb.tree.leaves(saved)):
        assert_array_equal(a, b, strict=True)
    assert "0.layers.0.weight" in optim.load(tmp_path / "p.safetensors")


def test_load_names_what_does_not_fit(tmp_path):
    optim.save(path := tmp_path / "p", {"w": np.ones(3)})
    with pytest.raises(pb.Error, match=r"expected float64\[4\] as 'w' .* found float64\[3\]"):
        optim.load(path, like={"w": np.ones(4)})
    with pytest.raises(pb.Error, match=r"as 'b' .* found nothing"):
        optim.load(path, like={"w": np.ones(3), "b": 1.0})
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(pb.Error, match="cannot read"):
        optim.load(path)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError("no space left")

    optim.save(path := tmp_path / "p", {"w": np.ones(3)})
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="no space"):
        optim.save(path, {"w": np.zeros(3)})
    with pytest.raises(pb.Error, match="same name"):
        optim.save(path, {"a.b": 1.0, "a": {"b": 2.0}})
    assert list(tmp_path.iterdir()) == [path]
    assert_array_equal(optim.load(path)["w"], np.ones(3))


@pytest.mark.parametrize("tree", [{"__metadata__": np.ones(2)}, {"w": np.ones(2, np.clongdouble)}, {"w": "text"}])
def test_save_refuses_what_load_could_not_read(tmp_path, tree):
    with pytest.raises(pb.Error, match=rf"test_optim\.py.*'{next(iter(tree))}'"):
        optim.save(tmp_path / "p", tree)
    with pytest.raises(FileNotFoundError, match=r"test_optim\.py.*cannot read"):
        optim.load(tmp_path / "p")


def test_a_step_is_traced_once_and_a_state_can_be_made_in_compiled_code():
    optimizer, params = pb.optim.adamw(lambda count: 0.1 / (count + 1)), np.ones(5, np.float32)

    def step(params, state):
        updates, state = optimizer.update(params, state, params)
        return pb.optim.apply_updates(params, updates), state

    stage, traces = (jitted := pb.jit(step, donate_argnums=1))._stage, []
    jitted._stage = lambda *arguments: traces.append(1) or stage(*arguments)
    twice, _ = jitted(*jitted(params, optimizer.init(params)))
    assert len(traces) == 1
    np.testing.assert_allclose(pb.jit(lambda p: step(*step(p, optimizer.init(p)))[0])(params), twice, rtol=1e-6)
