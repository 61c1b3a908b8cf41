"""`pb.from_torch` for training: keys, buffers, checkpoints, frozen weights, and Hugging Face's models."""

import gc
import weakref

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn
from torch.utils.checkpoint import checkpoint

import pullback as pb


@pytest.fixture(autouse=True)
def interpreted_and_seeded(monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield


def assert_same(arrays, tensors):
    for name, array in arrays.items():
        assert_allclose(array, tensors[name].detach(), rtol=1e-4, atol=1e-5, err_msg=name)


class Averaging(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("average", torch.zeros(3))

    def forward(self, x):
        with torch.no_grad():
            self.average.mul_(0.5)
        with torch.no_grad():
            self.average.add_(x.mean(0))
        return x * self.average


def test_buffers_come_out_as_pytorch_leaves_them():
    normalized = nn.utils.parametrizations.spectral_norm(nn.Linear(3, 3))
    module = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3), Averaging(), normalized)
    batches, optimizer = torch.randn(3, 5, 4) + 1, torch.optim.SGD(module.parameters(), 0.1)
    f, params = pb.from_torch(module, (batches[0],))
    assert module[1].num_batches_tracked == 0

    def loss(params, buffers, x):
        y, buffers = f(params, x, buffers=buffers)
        return np.mean(np.sin(y)), buffers

    @pb.jit
    def step(params, buffers, x):
        gradients, buffers = pb.grad(loss, has_aux=True)(params, buffers, x)
        return {name: params[name] - 0.1 * gradients[name] for name in params}, buffers

    buffers = f.buffers
    for x in batches:
        params, buffers = step(params, buffers, x)
        optimizer.zero_grad()
        module(x).sin().mean().backward()
        optimizer.step()
    assert (params | buffers).keys() == module.state_dict().keys() and step._count == 1
    assert_same(params | buffers, module.state_dict())
    with pytest.raises(pb.Error, match=r"with_pytorch\.py:\d+.*pass buffers="):
        f(params, x)

    evaluate, _ = pb.from_torch(norm := nn.BatchNorm1d(4).eval(), (x,))
    y, _ = evaluate({}, x, buffers={"running_mean": np.ones(4, "f")})
    assert_allclose(y, norm(x - 1).detach(), atol=1e-6)


def test_dropout_follows_the_key():
    class Twice(nn.Module):
        def forward(self, x):
            return nn.functional.dropout(x, 0.25), checkpoint(nn.Dropout(0.25), x, use_reentrant=False)

    x, state = np.ones(4000, "f"), torch.get_rng_state()
    f, params = pb.from_torch(Twice(), (x,))
    assert torch.equal(torch.get_rng_state(), state)
    first, second = f(params, x, key=1)
    assert_array_equal(f(params, x, key=1), (first, second))
    for other in (second, f(params, x, key=2)[0]):
        assert abs(np.mean((first == 0) & (other == 0)) - 1 / 16) < 0.015
    assert_allclose(np.unique(first), [0, 4 / 3])
    assert_allclose(pb.grad(lambda x: np.sum(f(params, x, key=1)[1] ** 2))(x), 2 * second**2)
    with pytest.raises(pb.Error, match="pass key="):
        f(params, x)


def test_a_key_of_the_modules_own():
    module, x = nn.MultiheadAttention(4, 2).eval(), torch.randn(3, 4)
    f, params = pb.from_torch(module, (x, x, x))
    assert_allclose(f(params, x, key=x + 1, value=x)[0], module(x, x + 1, x)[0].detach(), atol=1e-6)


@pytest.mark.filterwarnings("ignore:None of the inputs")
@pytest.mark.parametrize("use_reentrant", [False, True])
def test_checkpoints_are_kept(use_reentrant):
    class Nested(nn.Module):
        def __init__(self):
            super().__init__()
            self.inner = nn.Sequential(nn.Linear(4, 4), nn.Tanh())

        def block(self, x):
            return checkpoint(self.inner, x.exp(), use_reentrant=use_reentrant).view(x.shape[0], 2, 2).max(1)[0]

        def forward(self, x):
            return checkpoint(self.block, x.sin(), use_reentrant=use_reentrant) * x.shape[0]

    module, x = Nested(), torch.randn(5, 4, requires_grad=True)
    f, params = pb.from_torch(module, (x[:3],), dynamic_shapes=({0: torch.export.Dim("n")},))
    gradient = pb.jit(lambda params, x: pb.grad(lambda p: np.sum(f(p, x) ** 2))(params), dynamic_axes={"x": [0]})
    module(x).square().sum().backward()
    assert_same(gradient(params, x), {name: p.grad for name, p in module.named_parameters()})
    assert gradient.lower(params, x).as_text().count("autodiff.checkpoint") == 2


def test_a_weight_that_is_left_out_keeps_its_first_value():
    module, x = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2)), torch.ones(1, 2)
    expected, (f, params), alive = module(x).detach(), pb.from_torch(module, (x,)), weakref.ref(module[0].weight)
    first = {name: array.copy() for name, array in params.items()}

    def without(name):
        return f({other: array for other, array in first.items() if other != name}, x)

    params["0.weight"] += 1  # the module still has it
    assert_allclose(without("0.weight"), expected, atol=1e-6)
    del module
    gc.collect()
    assert alive() is None
    assert_allclose(without("0.bias"), expected, atol=1e-6)
    params["0.bias"] += 1
    assert_allclose(without("0.bias"), expected, atol=1e-6)
    params["1.bias"] += 1
    with pytest.raises(pb.Error, match=r"'1\.bias' is left out of params, but its first value is lost"):
        without("1.bias")


def test_bfloat16_stays_narrow_in_files(tmp_path):
    from safetensors.torch import load_file

    module = nn.Linear(8, 4).bfloat16()
    _, params = pb.from_torch(module, (torch.ones(2, 8).bfloat16(),))
    pb.optim.save(path := tmp_path / "narrow.safetensors", params)
    torch.testing.assert_close(load_file(path), dict(module.state_dict()), rtol=0, atol=0)
    pb.optim.save(path, tensors := dict(module.named_parameters()))
    assert pb.optim.load(path, like=tensors)["weight"].tobytes() == params["weight"].tobytes()
    assert pb.optim.adam(0.1).init(tensors)[0].mu["weight"].dtype == np.float32


def test_a_profile_names_the_layers(monkeypatch):
    monkeypatch.delenv("PULLBACK_INTERPRET")
    monkeypatch.setattr("pullback.runtime.profile.SECONDS_OF_SAMPLING", 0)
    module = nn.Sequential(nn.Sequential(nn.Linear(64, 64), nn.ReLU()), nn.Linear(64, 32))
    f, params = pb.from_torch(module, (x := torch.ones(64, 64),))
    kernels = pb.profile(pb.grad(lambda params, x: np.sum(f(params, x) ** 2)), params, x).kernels
    products = {kernel.source.split(": ")[1] for kernel in kernels if kernel.flops}
    assert products == {f"{side}linear in {layer}" for side in ("", "gradient of ") for layer in ("0.0", "1")}


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_hugging_face_decoder_with_its_cache():
    transformers = pytest.importorskip("transformers")
    config = transformers.GPT2Config(n_layer=1, n_embd=8, n_head=2, vocab_size=9, bos_token_id=0, eos_token_id=0)
    model, ids = transformers.GPT2LMHeadModel(config).eval(), torch.tensor([[1, 2, 3, 4]])
    f, params = pb.from_torch(model, (ids[:, :3],))
    found, expected = f(params, input_ids=ids[:, :3]), model(ids[:, :3])
    assert type(found) is type(expected) and list(found) == list(expected) and found[0] is found.logits
    assert_allclose(found.logits, expected.logits.detach(), atol=1e-5)

    predict = pb.jit(lambda batch: f(params, **batch).logits)
    for part in (ids[:, 1:], ids[:, :3]):
        assert_allclose(predict(transformers.BatchEncoding({"input_ids": part})), model(part)[0].detach(), atol=1e-5)
    assert predict._count == 1

    step, _ = pb.from_torch(model, (ids[:, 3:],), {"past_key_values": expected[1]})
    last = pb.jit(lambda output: step(params, ids[:, 3:], past_key_values=output[1]))(found)
    assert_allclose(last["logits"], model(ids).logits[:, 3:].detach(), atol=1e-5)
    assert last[1][0][0].shape == (1, 2, 4, 4) and not model._forward_hooks
