"""`pb.from_torch`: imported modules have PyTorch's values and gradients, or are refused."""

import os
import sys

import numpy as np
import pytest
import torch
from scipy import stats
from torch import nn
from torch.export import Dim
from torch.nn import functional as F
from torch.utils import _pytree as trees

import pullback as pb

THOROUGH = os.environ.get("PULLBACK_THOROUGH") == "1"


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


class Function(nn.Module):
    """`f(self, *args)` as a module with these attributes."""

    def __init__(self, f, **parts):
        super().__init__()
        self.f = f
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, *args, **kwargs):
        return self.f(self, *args, **kwargs)


def assert_close(found, expected, what="", tolerance=1e-4):
    expected = expected.numpy(force=True)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape), what
    largest = np.abs(expected[np.isfinite(expected)].astype(float)).max(initial=0)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * largest, err_msg=str(what))


def compare(module, *args, imported=None):
    """The results, and for random cotangents the gradients of all parameters and float arguments."""
    f, params = imported or pb.from_torch(module, args)
    floats = {i: x.clone().requires_grad_() for i, x in enumerate(args) if x.is_floating_point()}
    expected = trees.tree_leaves(module(*(floats.get(i, x) for i, x in enumerate(args))))
    seeds = {i: torch.randn_like(y) for i, y in enumerate(expected) if y.is_floating_point()}
    sources = dict(module.named_parameters()) | floats
    total = sum((expected[i] * seed).sum() for i, seed in seeds.items())
    gradients = torch.autograd.grad(total, list(sources.values()), materialize_grads=True)
    arrays, seeds = [x.numpy() for x in args], {i: seed.numpy() for i, seed in seeds.items()}

    def loss(params, floats):
        results = trees.tree_leaves(f(params, *[floats.get(i, x) for i, x in enumerate(arrays)]))
        return sum([np.sum(results[i] * seed) for i, seed in seeds.items()]), results

    (of_params, of_args), results = pb.grad(loss, (0, 1), has_aux=True)(params, {i: arrays[i] for i in floats})
    for i, pair in enumerate(zip(results, expected, strict=True)):
        assert_close(*pair, f"result {i}")
    assert (of_params | of_args).keys() == sources.keys()
    for name, gradient in zip(sources, gradients):
        assert_close((of_params | of_args)[name], gradient, f"gradient of {name}")


def with_statistics(module):
    for part in module.modules():
        if isinstance(part, nn.BatchNorm2d) and part.track_running_stats:
            for tensor in (part.running_mean, part.running_var, part.weight, part.bias):
                nn.init.uniform_(tensor, 0.3, 1.2)
    return module.eval()


def residual_block(inputs, outputs, stride):
    def forward(m, x):
        y = m.bn2(m.conv2(m.bn1(m.conv1(x)).relu_()))
        y += m.downsample(x)
        return y.relu_()

    shortcut = [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)] if stride > 1 else []
    return Function(
        forward,
        conv1=nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
        bn1=nn.BatchNorm2d(outputs),
        conv2=nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False),
        bn2=nn.BatchNorm2d(outputs),
        downsample=nn.Sequential(*shortcut),
    )


def resnet(widths, depth, classes):
    def forward(m, x):
        x = F.max_pool2d(m.bn1(m.conv1(x)).relu(), 3, 2, 1)
        for name in stages:
            x = getattr(m, name)(x)
        return m.fc(F.adaptive_avg_pool2d(x, 1).flatten(1))

    stages = {
        f"layer{i + 1}": nn.Sequential(
            residual_block(widths[max(i - 1, 0)], n, 2 if i else 1),
            *(residual_block(n, n, 1) for _ in range(depth - 1)),
        )
        for i, n in enumerate(widths)
    }
    stem = nn.Conv2d(3, widths[0], 7, 2, 3, bias=False)
    return Function(forward, conv1=stem, bn1=nn.BatchNorm2d(widths[0]), **stages, fc=nn.Linear(widths[-1], classes))


def test_resnet():
    compare(with_statistics(resnet([5, 7], 1, 3)), torch.randn(2, 3, 19, 17))


def test_mobilenet():
    def forward(m, x):
        y = m.depthwise(m.expand(x))
        return m.head(x + m.project(y * m.excite(y)))

    module = Function(
        forward,
        expand=nn.Sequential(nn.Conv2d(3, 6, 1, bias=False), nn.BatchNorm2d(6), nn.ReLU6(inplace=True)),
        depthwise=nn.Sequential(nn.Conv2d(6, 6, 3, padding="same", groups=6), nn.BatchNorm2d(6), nn.Hardswish()),
        excite=nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(6, 6, 1), nn.Hardsigmoid()),
        project=nn.Conv2d(6, 3, 1),
        head=nn.Sequential(nn.AvgPool2d(3), nn.Flatten(), nn.Dropout(0.2), nn.Linear(18, 4)),
    )
    compare(with_statistics(module), torch.randn(2, 3, 9, 7) * 4)


def test_dcgan_generator():
    module = nn.Sequential(
        *(nn.ConvTranspose2d(5, 6, 4, 1, 0, bias=False), nn.BatchNorm2d(6), nn.ReLU(True)),
        *(nn.ConvTranspose2d(6, 4, 4, 2, 1, bias=False), nn.BatchNorm2d(4, track_running_stats=False), nn.ReLU(True)),
        *(nn.ConvTranspose2d(4, 3, 4, 2, 1), nn.Tanh()),
    )
    compare(with_statistics(module), torch.randn(3, 5, 1, 1))


def test_recurrent_layers():
    module = Function(
        lambda m, x, h: (m.lstm(x), m.gru(x, h), m.rnn(x[0])),
        lstm=nn.LSTM(3, 5, 2, batch_first=True, bidirectional=THOROUGH, proj_size=4 * THOROUGH),
        gru=nn.GRU(3, 4),
        rnn=nn.RNN(3, 2, bias=False, bidirectional=True),
    )
    compare(module, torch.randn(2, 5, 3), torch.randn(1, 5, 4))


def test_corners_where_pytorch_is_not_numpy():
    def forward(m, x, scalar, zero, n):
        scalars = scalar.cumsum(0), scalar.softmax(-1), scalar.flip(0), scalar.sort(0), scalar.gather(0, zero)
        lengths = x[1].std(), x[1].norm(3), x[:, 1:].norm(0.5)
        return *scalars, *lengths, x.sign(), x.index_select(1, zero), x.any(()), n ** (n - 2), 2**n

    arguments = torch.tensor([[np.nan, -2], [0, 0]]), torch.tensor(2.5), torch.tensor(0), torch.arange(-2, 4)
    compare(Function(forward), *arguments)


def test_pytorchs_own_attention_kernel():
    flash = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
    mask = torch.randn(64, 65).masked_fill(torch.arange(64)[:, None] == 3, -torch.inf)

    def attend(self, q, k):
        y, logsumexp = flash(q, k, k.cos(), is_causal=True, attn_mask=self.mask)
        return y, logsumexp.detach()

    compare(Function(attend, mask=mask), torch.randn(1, 2, 64, 4), torch.randn(1, 1, 65, 4))


def test_transformer_with_tied_weights():
    def forward(m, tokens):
        hidden = m.layer(m.embed(tokens), src_key_padding_mask=tokens == 0)
        return F.cross_entropy(m.head(hidden).transpose(1, 2), tokens, ignore_index=0), hidden

    layer = nn.TransformerEncoderLayer(8, 2, 11, activation="gelu", batch_first=True)
    module = Function(forward, embed=nn.Embedding(7, 8, padding_idx=0), layer=layer, head=nn.Linear(8, 7)).eval()
    module.head.weight = module.embed.weight
    compare(module, torch.tensor([[1, 4, 6, 2, 0], [3, 3, 5, 0, 0]]))


def test_indexing_promotion_and_slopes_at_kinks():
    def forward(m, x, i):
        y = x.clone()
        y[1:, ::2] *= 3
        y[i[0], 1] = 2.0
        zero = x - x.detach()
        return [
            *(
                y,
                x.gather(1, i),
                x.scatter_add(1, i, x[:2, :2]),
                x[:, i],
                x.max(1),
                x.topk(2),
                x.unfold(1, 2, 2),
                x.chunk(2, 1),
            ),
            *(i / 2, i * x[:2, :2], i.div(-2, rounding_mode="trunc"), (x > 0).sum(0), i < 1.5, x * x[0, 0].double()),
            *(zero.clamp(min=0), zero.norm(), zero.std(), F.binary_cross_entropy_with_logits(zero, x.sigmoid())),
            x.masked_fill(torch.ones(3, 5).tril() == 0, -torch.inf).softmax(1) * torch.tensor([1.0, 2, 3, 4, 5]),
        ]

    compare(Function(forward), torch.randn(3, 5), torch.tensor([[2, 0], [1, 1]]))


def test_detach_and_no_grad_stop_gradients():
    def forward(m, x):
        with torch.no_grad():
            scale = x.exp()
        return x * scale, x * x.detach(), x * x.sin().detach_()

    compare(Function(forward), torch.randn(5))


def test_dynamic_shapes():
    def forward(m, x, y):
        return (x + y[1:] + torch.arange(x.shape[0])[:, None]).reshape(x.shape[0] * 2, 2) / x.shape[0]

    module, n = Function(forward), Dim("n", max=9)
    examples = torch.ones(3, 4), torch.ones(4, 4)
    f, params = pb.from_torch(module, examples, dynamic_shapes={"args": ({0: n}, {0: n + 1})})
    compare(module, torch.randn(5, 4), torch.randn(6, 4), imported=(f, params))
    once = pb.jit(lambda x, y: f(params, x, y), dynamic_axes={"x": {0: "n"}, "y": {0: "m"}})
    for rows in (2, 7):
        x, y = torch.randn(rows, 4), torch.randn(rows + 1, 4)
        assert_close(once(x.numpy(), y.numpy()), module(x, y))
    with pytest.raises(pb.Error, match="at most 9, not 10"):
        once(np.ones((10, 4), np.float32), np.ones((11, 4), np.float32))
    with pytest.raises(pb.Error, match="must be 6 to fit the others, not 2"):
        once(np.ones((5, 4), np.float32), np.ones((2, 4), np.float32))


def test_a_branch_on_a_dynamic_extent_is_checked():
    module = Function(lambda m, x: x * 2 if x.shape[0] % 3 == 1 else x * 3)
    f, params = pb.from_torch(module, (torch.ones(4),), dynamic_shapes={"args": ({0: Dim.DYNAMIC},)})
    assert f(params, np.ones(7, np.float32))[0] == 2
    with pytest.raises(pb.Error, match="Mod"):
        f(params, np.ones(6, np.float32))


def test_a_branch_on_a_tensor_is_checked(monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    f, params = pb.from_torch(Function(lambda m, x: [y * 2 if y > 0 else y for y in x]), (torch.tensor([1.0, -1]),))
    assert f(params, np.float32([3, -4])) == [6, -4]
    with pytest.raises(pb.Error, match=r"with_pytorch\.py:\d+ tests a tensor.*that it is False"):
        f(params, np.float32([3, 4]))


def test_sampling_scattering_bags_and_alignments(monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")

    def forward(m, x, i):
        scores, frames = x.view(12, 2, 5).log_softmax(2), i[:, 0] + 9
        sampled = F.grid_sample(x, x[..., :2], padding_mode="border", align_corners=True)
        return (
            sampled,
            m.bag(i),
            x[0, 0].scatter_reduce(0, i, x[1, 1, :2], "amax"),
            F.ctc_loss(scores, i + 1, frames, frames - 6),
        )

    module = Function(forward, bag=nn.EmbeddingBag(3, 4, mode="max"))
    compare(module, torch.randn(2, 4, 3, 5), torch.tensor([[0, 1, 2, 0, 1], [2, 0, 0, 0, 1]]))


def test_random_numbers_have_pytorchs_distributions(monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")

    def forward(m, x):
        filled = x.clone().uniform_(2, 3), x.clone().normal_(2, 3), x.clone().exponential_(2), x.clone().bernoulli_(0.2)
        drawn = torch.rand_like(x), torch.randint(3, 9, x.shape), torch.randperm(len(x)), torch.bernoulli(x)
        weights = torch.tensor([0.1, 0, 0.6, 0.3])
        chosen = weights.multinomial(len(x), True), weights.expand(len(x), 4).multinomial(2)[:, 1]
        return *filled, *drawn, *chosen, torch.distributions.Normal(x, 2).rsample(), F.dropout1d(x[:, None])

    module, x = Function(forward), torch.full((4000,), 0.3)
    f, params = pb.from_torch(module, (x,))
    for found, expected in zip(f(params, x, key=0), module(x), strict=True):
        assert (found.dtype, found.shape) == (expected.numpy().dtype, expected.shape)
        assert stats.ks_2samp(found.ravel(), expected.ravel(), method="asymp").statistic < 0.05


def test_arguments_are_checked_and_parameters_copied():
    module, x = Function(lambda m, x, *, times: {"y": m.fc(x) * times}, fc=nn.Linear(3, 2)), np.ones((4, 3), np.float32)
    f, params = pb.from_torch(module, (x,), {"times": 2})
    expected = module(torch.tensor(x), times=2)["y"]
    nn.init.zeros_(module.fc.weight)
    assert_close(f(params, x, times=2)["y"], expected)
    for message, call in {
        "dynamic_shapes": lambda: f(params, x[:3], times=2),
        "exported as float32": lambda: f(params, x.astype(float), times=2),
        "equal to its example": lambda: f(params, x, times=3),
        "do not nest": lambda: f(params, x),
        "did you mean 'fc.bias'": lambda: f({"fc.bais": params["fc.bias"]}, x, times=2),
        "must be a tuple": lambda: pb.from_torch(module, x),
    }.items():
        with pytest.raises(pb.Error, match=rf"test_import_with_pytorch\.py:\d+.*{message}"):
            call()


class StraightThrough(torch.autograd.Function):
    forward = staticmethod(lambda context, x: x.round())
    backward = staticmethod(lambda context, cotangent: cotangent)


def writes_through_detach(m, x):
    y = x * 2
    y.detach().clamp_(min=0)
    return y


def writes_under_no_grad(m, x):
    y = x * 2
    with torch.no_grad():
        y.clamp_(min=0)
    return y


REFUSED = {
    "may change only its buffers": nn.ReLU(inplace=True),
    "backward rule of StraightThrough": Function(lambda m, x: StraightThrough.apply(x)),
    "drops torch.inference_mode": Function(lambda m, x: x * torch.inference_mode()(torch.exp)(x).clone()),
    "shares memory with a detached": Function(writes_through_detach),
    "under torch.no_grad": Function(writes_under_no_grad),
    "aten.igamma.default, aten.igammac.default, .*float8": Function(
        lambda m, x: (x.igamma(x) + x.igammac(x)).to(torch.float8_e5m2)
    ),
    "cannot export Linear": nn.Linear(4, 4),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(message):
    with pytest.raises(pb.Error, match=message):
        pb.from_torch(REFUSED[message], (torch.randn(2, 3),))


def test_a_missing_pytorch_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(pb.Error, match=r"pip install 'pullback\[torch\]'"):
        pb.from_torch(None, ())


if THOROUGH:
    EXPRESSIONS = {
        "elementwise": lambda x: [
            *(F.elu(x, 0.5), F.selu(x), F.celu(x, 2), F.softplus(x, 2), F.mish(x), F.logsigmoid(x), F.leaky_relu(x)),
            *(
                F.gelu(x, approximate="tanh"),
                F.glu(x, 1),
                x.erf(),
                2**x,
                x**3,
                1 - x,
                x % 0.7,
                x.fmod(0.7),
                x.detach() // 0.3,
            ),
            *(x.abs().rsqrt(), x.atan2(x + 1), x.clamp(x[0], x[0] + 1), x.maximum(x.flip(0)), torch.where(x > 0, x, 1)),
        ],
        "reductions": lambda x: [
            *(x.sum(), x.mean(), x.prod(1), x.var(1), x.std((1, 2), True, True), x.norm(1, 2), x.logsumexp(2)),
            *(x.amax((0, 1)), x.min(), x.argmax(1), (x > 0).all(1), x.cumsum(1), x.cumprod(2), x.sort(2, True)),
            *(F.normalize(x), F.cosine_similarity(x, x + 1), F.mse_loss(x, x * x), x.log_softmax(1)),
        ],
        "shapes": lambda x: [
            *(x.roll(2, 1), x.repeat(1, 2, 1, 1), x[:1].expand(3, -1, -1, -1), x[:1].squeeze(), x.unbind(0)),
            *(torch.stack([x, x], -1), x.diagonal(1, 2, 3), x.triu(1), x[x > 0].sum(), x.repeat_interleave(2, 1)),
            *(torch.einsum("abcd,aecd->be", x, x), x @ x.mT, x.new_ones(3) + torch.linspace(0, 1, 3) + torch.eye(3)),
        ],
        "images": lambda x: [
            *(F.pad(x, (1, 2, 0, 1), mode) for mode in ("constant", "reflect", "replicate", "circular")),
            *(F.interpolate(x, scale_factor=1.5, mode=m) for m in ("nearest", "nearest-exact", "bilinear", "bicubic")),
            *(F.adaptive_max_pool2d(x, 2), F.max_pool1d(x[0], 2), F.avg_pool2d(x, 2, ceil_mode=True), F.unfold(x, 2)),
            *(F.group_norm(x, 2), F.instance_norm(x), F.rms_norm(x, [5]), F.pixel_shuffle(x, 2), F.conv1d(x[0], x[1])),
            F.scaled_dot_product_attention(x, x.cos(), x.sin(), is_causal=True),
        ],
        "special": lambda x: [
            *(x.erfc(), x.sigmoid().erfinv(), x.exp().lgamma(), x.exp().digamma(), x.i0(), torch.special.i1e(x)),
            *(x.exp2(), x.fmax(x.flip(0)), x.copysign(-1), x.signbit(), x.round(decimals=1), x.view(torch.int32) >> 2),
        ],
        "searching": lambda x: [
            *(x.cummax(1), x.cummin(2), x.kthvalue(2, 1), x.median(), x.median(1), x.logcumsumexp(1), x.dist(x * x)),
            *(x.detach().histc(4), x.detach().histc(3, -1, 1)),
            *(torch.searchsorted(x.sort()[0], x.cos()), torch.bucketize(x, torch.linspace(-1, 1, 5), right=True)),
        ],
        "scattering": lambda x: [
            *(x.masked_scatter(x > 0, x.cos()), x.masked_select(x > 0).sum(), x.diagonal_scatter(x[:, 0].mT, 1, 2, 1)),
            *(
                (x * 2).transpose(1, 2).as_strided((3, 4), (2, 7), 1),
                x.repeat_interleave(torch.tensor([2, 1]), 0).sum(),
            ),
            x.index_reduce(3, torch.tensor([2, 0, 0, 0, 1]), x.cos(), "amax"),
        ],
        "products": lambda x: [
            *(torch.addmv(x[0, 0, :, 0], x[0, 0], x[1, 1, 1]), torch.addbmm(x[0, 0, :, :3], x[0], x[1].mT, beta=2)),
            F.grouped_mm(x.view(-1, 4)[:9], x.view(-1, 4)[:12].view(3, 4, 4), offs=torch.tensor([4, 4, 9]).int()),
            *(F.bilinear(x[..., :3], x.cos(), x[0], x[0, :, 0, 0]), F.pdist(x[0, 0]), torch.var_mean(x, 1)),
        ],
        "signals": lambda x: [
            *(torch.view_as_real(torch.fft.rfft2(x, norm="ortho")), torch.fft.irfft(torch.complex(x, x.cos()), 9)),
            *(
                torch.fft.ifftn(x).real,
                torch.fft.fft(torch.polar(x.abs(), x)).conj().imag,
                torch.fft.fft(x + 1j).angle(),
            ),
            *(
                torch.fft.fftfreq(5),
                torch.fft.rfftfreq(6, 0.5),
                torch.hamming_window(5, False),
                torch.blackman_window(7),
            ),
            torch.stft(x.flatten(1), 16, 4, window=torch.hann_window(16), return_complex=True).abs(),
        ],
        "pixels": lambda x: [
            *(
                F.max_pool2d(x, 2, 1, 1, return_indices=True),
                F.max_pool1d(x[0], 2, ceil_mode=True, return_indices=True),
            ),
            *(F.interpolate(x, (2, 3), mode="bilinear", antialias=True), F.grid_sample(x[None], x[None, ..., :3])),
            F.interpolate(x, scale_factor=(1.5, 0.7), mode="bicubic", antialias=True),
            F.max_unpool2d(*F.max_pool2d(x[..., :4], 2, return_indices=True), 2),
        ],
    }

    @pytest.mark.parametrize("family", EXPRESSIONS)
    def test_operators(family):
        compare(Function(lambda m, x: EXPRESSIONS[family](x)), torch.randn(2, 4, 3, 5))

    def test_pretrained_resnet18():
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

        module, x = resnet([64, 128, 256, 512], 2, 1000).eval(), torch.randn(2, 3, 224, 224)
        module.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
        f, params = pb.from_torch(module, (x,))
        found, expected = f(params, x.numpy()), module(x).detach()
        print("relative error", np.abs(found - expected.numpy()).max() / expected.abs().max().item())
        assert_close(found, expected)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16][: 1 + THOROUGH], ids=str)
def test_a_half_precision_network_on_bytes(dtype):
    layers = nn.Sequential(nn.Conv2d(1, 2, 3), nn.GELU(), nn.Flatten(), nn.Linear(18, 4), nn.LayerNorm(4))
    module = Function(lambda m, x: m.layers((x + x).to(dtype) / 255).softmax(-1), layers=layers).to(dtype)
    pixels, seed = torch.randint(0, 256, (3, 1, 5, 5), dtype=torch.uint8), torch.randn(3, 4)
    f, params = pb.from_torch(module, (pixels,))
    (y, expected), name = (f(params, pixels.numpy()), module(pixels)), "layers.0.weight"
    gradient = pb.grad(lambda params: np.sum(f(params, pixels.numpy()) * seed.numpy()))(params)[name]
    (expected * seed).sum().backward()
    for found, wanted in ((y, expected), (gradient, module.get_parameter(name).grad)):
        assert f"torch.{found.dtype}" == str(dtype)
        assert_close(found.astype(np.float32), wanted.float(), tolerance=8 * torch.finfo(dtype).eps)


def test_linear_algebra(monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")

    def f(self, a, b):
        la, positive = torch.linalg, a @ a.mT + torch.eye(3)
        factor, (w, v), (u, s, vh) = la.cholesky(positive), la.eigh(a), la.svd(b, full_matrices=False)
        solutions = (
            la.solve(a, b),
            la.solve(a, a[..., 0]),
            la.solve(a, b.mT, left=False),
            torch.cholesky_solve(b, factor),
        )
        triangular = la.solve_triangular(a, b, upper=True), la.solve_triangular(a, b.mT, upper=False, left=False)
        sizes = la.det(a), la.slogdet(a)[1], torch.logdet(positive), la.matrix_norm(b, "nuc"), torch.cdist(b, b + 1)
        return *solutions, *triangular, *sizes, w, v**2, s, u @ vh, *la.qr(b), la.inv(a), la.pinv(b), la.matrix_exp(a)

    compare(Function(f), torch.randn(2, 3, 3, dtype=torch.float64), torch.randn(2, 3, 2, dtype=torch.float64))
