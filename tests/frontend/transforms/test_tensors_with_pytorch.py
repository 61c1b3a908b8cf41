"""Arrays that speak DLPack are traced, as arguments and as captures."""

from collections import UserDict
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import pullback as pb


class Minimal:
    """The protocol in its first version, and nothing else."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


def test_arguments_are_read_at_each_call():
    total = pb.jit(lambda batch, scale: np.sum(batch["x"][0] / 255) * scale)
    x, scale = torch.ones(3, 4), torch.tensor(2.0)
    for value in (255, 510, 765):
        assert total({"x": [x.fill_(value)]}, scale) == 24 * value / 255
    alike = torch.full((4, 3), 255.0).T, torch.nn.Parameter(x / 3), np.full((3, 4), 255, "f"), Minimal(x.numpy() / 3)
    assert [total({"x": [other]}, scale) for other in alike] == [24] * 4
    assert total._count == 1


@pytest.mark.usefixtures("interpreted")
class TestInterpreted:
    @pytest.fixture
    def interpreted(self, monkeypatch):
        monkeypatch.setenv("PULLBACK_INTERPRET", "1")

    def test_element_types_and_lazy_signs(self):
        double, z = pb.jit(lambda x: x + x), torch.tensor([1 + 2j])
        found = double(torch.tensor([1.5, -3], dtype=torch.bfloat16))
        assert (found.dtype.name, found.tolist()) == ("bfloat16", [3, -6])
        assert double(z.conj()) == 2 - 4j and double(z.conj().imag) == -4
        assert double(torch.tensor([True, False])).tolist() == [True, False]

    def test_transformations_and_layers_take_tensors(self):
        w, x = torch.tensor([1.0, 2.0]), torch.tensor([[3.0, 4.0]])
        gradient = pb.grad(lambda w, x: np.sum(x @ w**2))
        assert gradient(w, x).tolist() == [6, 16] and gradient(w.add_(1), x).tolist() == [12, 24]
        assert pb.vmap(np.sum)(x) == 7 and pb.nn.linear(x, w[None]) == 18 and pb.nn.linear(x.mul_(2), w[None]) == 36

    def test_a_write_reaches_the_tensor(self):
        def clear_first(x):
            x[0] = 0

        pb.jit(clear_first)(x := torch.ones(2))
        assert x.tolist() == [0, 1]

    TRACED = (
        lambda s, x: x * s.w,
        lambda s, x: s.w - x,
        lambda s, x: np.asarray(s.w) / 255,
        lambda s, x: np.sum(s.w) + x,
        lambda s, x: np.concatenate([s.w, x])[1:3],
        lambda s, x: pb.nn.softplus(s.w),
        lambda s, x: pb.grad(lambda x, batch: np.sum(x * batch["w"]))(x, vars(s)),
        lambda s, x: s.w[np.argsort(x)],
        lambda s, x: x[s.rows] * s.w,
        lambda s, x: pb.cond(x[0] > 0, lambda w: w * x, lambda w: x, s.w),
    )

    @pytest.mark.parametrize("f", TRACED)
    def test_a_captured_tensor_may_be_refilled_or_replaced(self, f):
        x, state = np.float32([2, 1]), SimpleNamespace(w=torch.ones(2), rows=torch.tensor([1, 0]))
        compiled = pb.jit(lambda x: f(state, x))
        for change in (torch.Tensor.neg_, lambda w: w.mul_(3), lambda w: w + torch.arange(2), torch.Tensor.exp_):
            state.w, state.rows = change(state.w), state.rows.flip(0)
            plain = SimpleNamespace(w=state.w.numpy(), rows=state.rows.numpy())
            assert_allclose(compiled(x), f(plain, x), rtol=1e-6)
        assert compiled._count == 1

    BY_PYTORCH = (
        lambda w, x: np.asarray(w / 255) + x,
        lambda w, x: x * w.std().item(),
        lambda w, x: x + w.detach().numpy(),
        lambda w, x: x * np.asarray(w) + float(sum([w, -w * 3])[0]),
        lambda w, x: x * max(float(item) for item in w),
        lambda w, x: x if w.sum() > 0 else -x,
    )

    @pytest.mark.parametrize("f", BY_PYTORCH)
    def test_what_pytorch_computes_from_a_captured_tensor_is_guarded(self, f):
        w, x = torch.tensor([1.0, 4.0]), np.float32([2, 1])
        compiled = pb.jit(lambda x: f(w, x))
        for _ in range(3):
            assert_allclose(compiled(x), f(w, x), rtol=1e-6)
            w.mul_(-2)

    def test_an_argument_stays_a_tensor_if_its_own_methods_are_called(self):
        w, compiled = torch.ones(2), pb.jit(lambda w: np.sum(w.float().numpy()))
        assert (compiled(w), compiled(w.mul_(2)), compiled(torch.zeros(3))) == (2, 4, 0)
        with pytest.raises(pb.Error, match="broadcast"):
            pb.jit(lambda w: w + np.ones(3))(w)

    def test_tensors_in_an_object_of_the_users(self):
        class Batch(UserDict):
            pass

        compiled = pb.jit(lambda batch, x: x @ batch.data["w"])
        assert [compiled(Batch(w=torch.full((2,), n)), np.ones(2)) for n in (1.0, 2.0, 3.0)] == [2, 4, 6]
        assert compiled._count == 1

    def test_a_tensor_that_has_no_dense_memory(self):
        with pytest.raises(pb.Error, match=r"test_tensors_with_pytorch\.py:\d+.*must be dense"):
            pb.jit(lambda x, y: x * y)(np.ones(2), torch.ones(2).to_sparse())
