"""`torch.compile(backend="pullback")` against eager PyTorch: values, gradients, and all that autograd promises."""

import copy
import gc
import warnings
from dataclasses import replace

import pytest

import pullback as pb
from pullback.lowering.code.target import Target
from pullback.lowering.native.context import Word
from pullback.runtime.library import runtime_for
from pullback.runtime.resumable import RecordingFunction, Resumable

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional

from torch.utils.checkpoint import checkpoint  # noqa: E402

from pullback.frontend.importers.pytorch.backend import autograd  # noqa: E402
from pullback.frontend.importers.pytorch.backend.fallback import FallbackWarning  # noqa: E402


@pytest.fixture(autouse=True)
def fresh_dynamo():
    with torch.random.fork_rng(), warnings.catch_warnings():
        warnings.simplefilter("error", FallbackWarning)
        torch.manual_seed(0)
        yield
    torch.compiler.reset()
    autograd.Differentiable._living.clear()


@pytest.fixture
def compilations(monkeypatch):
    """The native functions that have been made."""
    made, make = [], RecordingFunction.__init__

    def note(self, *args, **kwargs):
        make(self, *args, **kwargs)
        made.append(self)

    monkeypatch.setattr(RecordingFunction, "__init__", note)
    return made


def compiled(f, **options):
    return torch.compile(f, **{"backend": "pullback", "fullgraph": True} | options)


def variable(*shape):
    return torch.randn(shape, dtype=torch.float64, requires_grad=True)


def observe(f, args, state):
    """The results, their gradients for fixed random cotangents, and the tensors that the call may have changed."""
    results = torch.utils._pytree.tree_leaves(f(*args))
    tensors = [x for x in results if torch.is_tensor(x)]
    varying, random = [x for x in tensors if x.requires_grad], torch.Generator().manual_seed(1)
    cotangents = [torch.randn(x.shape, generator=random).to(x.dtype) for x in varying]
    held = [x for x in (*args, *state) if torch.is_tensor(x)]
    wrt = [x for x in held if x.requires_grad]
    gradients = torch.autograd.grad(varying, wrt, cotangents, allow_unused=True) if varying else ()
    steps = [[step for step, n in zip(x.stride(), x.shape) if n > 1] for x in tensors if x.numel()]
    return [results, [x.requires_grad for x in tensors], steps, gradients, held]


def agree(f, *args, ours=None, tolerance=1e-9, **options):
    """`ours` is the compiled function, if it is to be used again."""
    twin, twin_args = copy.deepcopy((f, args))
    states = [[*m.parameters(), *m.buffers()] if isinstance(m, nn.Module) else [] for m in (f, twin)]
    ours = compiled(f, **options) if ours is None else ours
    found, expected = observe(ours, args, states[0]), observe(twin, twin_args, states[1])
    torch.testing.assert_close(found, expected, rtol=tolerance, atol=tolerance)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.inner = nn.Conv2d(3, 5, 3, padding=1), nn.Conv2d(5, 5, 3, padding=1, bias=False)
        self.first, self.second, self.head = nn.BatchNorm2d(5), nn.BatchNorm2d(5).eval(), nn.Linear(5, 2)

    def forward(self, x):
        x = F.relu(self.first(self.stem(x)), inplace=True)
        y = self.second(self.inner(x))
        y += x
        return self.head(y.relu_().mean((2, 3))), y


def test_a_network_trains_with_any_batch_and_compiles_twice(compilations):
    model = Block().double()
    model.stem.requires_grad_(False)
    ours = compiled(model)
    for batch in 4, 4, 3, 7, 2:
        agree(model, torch.randn(batch, 3, 6, 5).double(), ours=ours)
    assert model.first.num_batches_tracked == 5
    assert len(compilations) == 4  # forward and backward, static and then dynamic
    assert len(compilations[1].signature.outputs) == sum(x.requires_grad for x in model.parameters())


def test_channels_last_tensors_and_their_gradients_are_not_copied(monkeypatch):
    model = nn.Conv2d(3, 4, 3).to(memory_format=torch.channels_last)
    x, seen = torch.randn(2, 3, 5, 6).contiguous(memory_format=torch.channels_last), []

    def resume(self, record, arguments, received, resume=Resumable.resume):
        seen.extend([*arguments, *(gradients := resume(self, record, arguments, received))])
        return gradients

    monkeypatch.setattr(Resumable, "resume", resume)
    (y := compiled(model)(x)).square().sum().backward()
    assert y.is_contiguous(memory_format=torch.channels_last) and model.weight.grad.stride() == model.weight.stride()
    assert {t.data_ptr() for t in (x, model.weight, model.weight.grad, model.bias.grad)} < {a.ctypes.data for a in seen}
    torch.testing.assert_close(model.weight.grad, torch.autograd.grad(model(x).square().sum(), model.weight)[0])
    x.resize_(1000)


def test_arguments_of_any_strides():
    def f(a, b, c, d, e):
        return a * b + c[0] + d, e + 1

    strided, shifted = variable(4, 6).detach()[:, ::2].requires_grad_(), torch.randn(13).double()[1:].view(4, 3)
    agree(
        f, variable(3, 4).detach().t().requires_grad_(), strided, variable(2, 3), torch.randn(3).expand(4, 3), shifted
    )


def test_each_element_of_an_expanded_argument_has_its_own_gradient():
    x, w = variable(3).expand(2, 3), variable(2, 3)
    torch.testing.assert_close(torch.autograd.grad(compiled(lambda x, w: x * w)(x, w).sum(), x)[0], w)


def test_a_checkpoint_around_what_pytorch_runs():
    def f(x):
        return checkpoint(lambda x: torch.igamma(torch.ones_like(x), x.exp()).sin() * x, x * 2, use_reentrant=False)

    with pytest.warns(FallbackWarning, match="PyTorch: aten.igamma$"):
        agree(f, variable(3))


def test_what_stops_a_gradient_in_pytorch_stops_it_here():
    def f(x, w):
        with torch.no_grad():
            scale, view = x.abs().sum(), w[1]
            with torch.enable_grad():
                inner = x.sin()
        mask = torch.ones_like(x) * (x > 0)
        return x * scale + w.detach() * w + inner + view * w.data, scale, mask, x.argmax(), w.detach().exp()

    agree(f, variable(3), variable(3))


def test_writes_through_views_reach_the_other_views_and_the_caller():
    def f(x, cache, count):
        y = x * 2
        row, turned = y[1], y.t()
        y[:, 1:].mul_(x[:, :2])
        turned[0] = torch.tensor([1.0, 2.0])
        y.view(-1)[:3] += row.chunk(2)[1].sum()
        cache[1:, ::2] = y.detach()[:, :2]
        count += 1
        torch.mul(cache[0], 2, out=cache[2])
        return row.exp(), y.masked_fill_(x > 1, 0.5).sum(0), cache.sum() * count

    agree(f, variable(2, 3), torch.zeros(3, 4).double(), torch.tensor(3))


def test_an_argument_that_is_overwritten_keeps_its_history():
    def f(x):
        return x.mul_(x.clone()).sin()

    ours = compiled(f)

    def around(inner):
        return lambda leaf: (inner(h := leaf * 2), h)

    agree(around(f), variable(5), ours=around(ours))


def test_results_share_memory_as_in_pytorch():
    def f(x):
        y = x.exp()
        return y, y[1:].t(), x.view(-1), x.clone(), y

    x = torch.randn(3, 2)
    y, part, flat, copied, again = compiled(f)(x)
    y.fill_(1), flat.fill_(2)
    assert again is y and (part == 1).all() and (x == 2).all() and (copied != 2).all()
    agree(f, variable(3, 2))


def test_arguments_that_share_memory_with_a_written_one():
    def f(a, b):
        a += 1
        return b * 2

    ours, whole = compiled(f), torch.zeros(4)
    assert ours(torch.zeros(3), torch.zeros(3)).tolist() == [0, 0, 0]
    with pytest.warns(FallbackWarning, match="shares memory"):
        assert ours(whole[:3], whole[1:]).tolist() == [2, 2, 0]
    torch.compiler.reset()
    assert compiled(f)(whole[:3], whole[1:]).tolist() == [4, 4, 0]


def test_the_graph_is_freed_retained_and_checked_as_in_pytorch():
    ours, x, w = compiled(lambda x, w, b: (x * w + b).exp()), variable(3), variable(3)
    y = ours(x, w, b := torch.zeros(3).double())
    (first,) = torch.autograd.grad(y.sum(), x, retain_graph=True)
    b += 1  # which no gradient needs
    y.detach().zero_()
    torch.testing.assert_close([first, *torch.autograd.grad(y.sum(), x)], [w * (x * w).exp()] * 2)
    assert not autograd._by_token
    with pytest.raises(RuntimeError, match="a second time"):
        y.sum().backward()
    y = ours(x, w, b)
    with torch.no_grad():
        w += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_an_unused_result_gives_nothing_to_the_gradient(compilations):
    ours, x, w = compiled(lambda x, w: (x * 2, x.sqrt() * w)), torch.zeros(3, requires_grad=True), torch.ones(3)
    for _ in range(2):
        gradients = torch.autograd.grad(ours(x, w.requires_grad_())[0].sum(), (x, w), allow_unused=True)
        assert gradients[0].tolist() == [2, 2, 2] and gradients[1] is None
    assert len(compilations) == 3


def test_gradients_of_gradients_use_the_same_dropout_mask():
    ours, x, w = compiled(lambda x, w: F.dropout(x**3 * w, 0.5)), variable(50), variable(50)
    y = ours(x, w)
    (slope,) = torch.autograd.grad(y.sum(), x, create_graph=True)
    torch.testing.assert_close(slope, 3 * y / x)
    torch.testing.assert_close(torch.autograd.grad(slope.sum(), (x, w)), (6 * y / x**2, 3 * y / x / w))


def test_forward_mode_is_left_to_pytorch():
    from torch.autograd import forward_ad

    with forward_ad.dual_level(), pytest.warns(FallbackWarning, match="forward mode"):
        y = compiled(lambda x: x * x)(forward_ad.make_dual(torch.tensor(3.0), torch.tensor(1.0)))
        assert forward_ad.unpack_dual(y).tangent == 6


class Reversal(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * 1

    @staticmethod
    def backward(ctx, g):
        return -g


def test_one_warning_names_all_that_pytorch_runs():
    def f(x):
        y = Reversal.apply(x.sin())
        z = torch.special.zeta(y.detach().abs() + 2, 3.0) * y
        with torch.no_grad():
            z.mul_(2)
        return torch.view_as_real(torch.fft.rfft(z * z))

    with pytest.warns(FallbackWarning) as caught:
        agree(f, variable(4))
    assert len(caught) == 1
    names = "a torch.autograd.Function, aten.mul_, aten.special_zeta, operators on complex numbers"
    assert str(caught[0].message).endswith(names)


def test_a_change_of_shape_in_place_leaves_the_graph_to_pytorch():
    with pytest.warns(FallbackWarning, match="whole graph around Tensor.unsqueeze_"):
        agree(lambda x: x.exp().mul(2).unsqueeze_(0) + x, variable(3))


def test_hooks_on_tensors_run():
    def f(x):
        (y := x.sin()).register_hook(lambda g: g * 3)
        return y * y

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FallbackWarning)
        agree(f, variable(3), fullgraph=False)


def saved_bytes(f, *args):
    """What a forward pass leaves on the heap."""
    f(*args)
    gc.collect()
    y = f(*args)
    (saved,) = autograd._by_token.values()
    return y, int(saved.record.space.context[Word.LIVE_BYTES])


def test_a_checkpoint_saves_memory_and_draws_the_same_mask():
    def layer(x, w):
        return F.dropout((x @ w).tanh(), 0.5) @ w

    def f(x, w, wrap):
        return wrap(layer, wrap(layer, x, w), w).sum()

    x, w, found = variable(512, 8), variable(8, 8), []
    for wrap in lambda f, *args: f(*args), lambda f, *args: checkpoint(f, *args, use_reentrant=False):
        torch.manual_seed(0)
        y, size = saved_bytes(compiled(f), x, w, wrap)
        found.append((y.detach(), torch.autograd.grad(y, (x, w)), size))
    torch.testing.assert_close(found[0][:2], found[1][:2])
    assert found[1][2] < 1.5 * x.nbytes < 3 * x.nbytes < found[0][2]


def test_hooks_on_saved_tensors_around_a_compiled_function():
    ours, x = compiled(lambda x: F.dropout(x.exp(), 0.5)), variable(40)
    for reentrant in False, True:
        y = checkpoint(ours, x, use_reentrant=reentrant)
        assert not autograd._by_token
        x.grad = None
        y.sum().backward()
        torch.testing.assert_close(x.grad, y)
    with torch.autograd.graph.saved_tensors_hooks(torch.clone, torch.clone):
        y = ours(x)
    torch.testing.assert_close(torch.autograd.grad(y.sum(), x)[0], y)


def test_autocast():
    pytest.importorskip("ml_dtypes")

    def f(x, w):
        with torch.autocast("cpu", torch.bfloat16):
            y = F.linear(x, w).relu()
        return y, y.float() @ w

    agree(f, *(torch.randn(5, 5, requires_grad=True) for _ in range(2)), tolerance=0.05)
    assert not torch.is_autocast_enabled("cpu")


def test_dynamic_lengths_and_numbers(compilations):
    def f(x, scale, start):
        n = x.shape[1]
        y = (x[:, start:] * scale).reshape(-1, 3).cumsum(0) / n**0.5
        return torch.cat([y, y[::2]]) + torch.arange(n).sum(), y.shape[0]

    ours = compiled(f, dynamic=True)
    for batch, length, scale, start in (4, 7, 0.5, 2), (5, 11, 1.5, 3), (2, 9, -1.0, 4):
        agree(f, variable(batch, length, 3), scale, start, ours=ours)
    assert len(compilations) == 2


def test_a_bad_index_raises_and_earlier_calls_keep_their_gradients():
    ours, table = compiled(lambda table, rows: F.embedding(rows, table).exp()), variable(4, 2000)
    y = ours(table, torch.tensor([1, 3]))
    with pytest.raises(IndexError) as caught:
        ours(table, torch.tensor([1, 4]))
    assert isinstance(caught.value, pb.Error) and __file__ in str(caught.value)
    ours(table, torch.tensor([0, 2]))
    torch.testing.assert_close(torch.autograd.grad(y.sum(), table)[0][1::2], y)


def test_code_runs_on_pytorchs_threads(compilations, monkeypatch):
    monkeypatch.delenv("PULLBACK_NUM_THREADS", raising=False)
    before, x, w = torch.get_num_threads(), torch.randn(6, 32, 20, 20), torch.randn(32, 32, 3, 3) / 17
    try:
        torch.set_num_threads(3)
        with torch.inference_mode():
            agree(lambda x, w: F.conv2d(x, w), x, w, tolerance=1e-3)
    finally:
        torch.set_num_threads(before)
    assert compilations[0].executable.runtime is runtime_for(replace(Target.host(), threads=3), prefers_openmp=True)


def test_options_go_to_the_compiler():
    with pytest.raises(Exception, match="there is no option 'fast'"):
        compiled(lambda x: x - 1, options={"fast": True})(torch.ones(2))


def test_a_whole_step_with_its_backward_call():
    def step(x, w):
        (x * w).sin().sum().backward()
        return w.grad * 2

    x, w = variable(3), variable(3)
    torch.testing.assert_close(compiled(step, fullgraph=False)(x, w), 2 * x * (x * w).cos())


def test_equal_graphs_share_their_code(compilations):
    assert compiled(lambda x: x * 3)(torch.ones(2)).tolist() == compiled(lambda y: y * 3)(torch.ones(2)).tolist()
    assert len(compilations) == 1


def test_an_option_that_a_row_lacks_is_left_to_pytorch():
    def f(table, rows):
        return F.embedding(rows, table, scale_grad_by_freq=True) * F.embedding(rows, table)

    with pytest.warns(FallbackWarning, match="aten.embedding"):
        agree(f, variable(4, 2), torch.tensor([1, 1, 3]))


def test_random_numbers_follow_the_seed():
    def f(mean):
        return mean + torch.randn_like(mean), torch.bernoulli(mean.sigmoid()), torch.empty(2000).uniform_(2, 3)

    ours, mean = compiled(f), torch.zeros(2000, requires_grad=True)
    torch.manual_seed(1)
    noisy, coins, flat = ours(mean)
    assert 0.9 < noisy.std() < 1.1 and 0.45 < coins.mean() < 0.55 and 2 <= flat.min() < 2.1 < 2.9 < flat.max() <= 3
    assert not torch.equal(ours(mean)[0], noisy)
    torch.manual_seed(1)
    assert torch.equal(ours(mean)[0], noisy)


def test_dropout_of_whole_channels():
    y = compiled(nn.Dropout2d())(torch.ones(20, 30, 2, 2)).sum((2, 3))
    assert y.unique().tolist() == [0, 8] and 3.5 < y.mean() < 4.5


def test_a_sparse_gradient_stays_sparse():
    with pytest.warns(FallbackWarning, match="sparse gradients"):
        compiled(layer := nn.Embedding(4, 2, sparse=True))(torch.tensor([1])).sum().backward()
    assert layer.weight.grad.is_sparse


def test_empty_tensors_constants_and_a_choice_of_attention_kernel():
    def f(x, nothing):
        with nn.attention.sdpa_kernel(nn.attention.SDPBackend.MATH):
            y = F.scaled_dot_product_attention(x, x, x, is_causal=True)
        return (
            y + nothing.sum(),
            nothing * 2,
            torch.ones(2),
            torch.tensor([[1.5] * 300]).cumsum(1),
            torch.isnan(x).any(),
        )

    agree(f, variable(1, 2, 3, 4), variable(0, 3))


def test_shapes_that_depend_on_data():
    def f(x):
        chosen = x[x > 0].exp()
        return chosen * chosen.shape[0] + x.sum().item()

    with pytest.warns(FallbackWarning):
        agree(f, torch.tensor([1.0, -1, 2, 3], requires_grad=True), tolerance=1e-5)


def test_a_recurrent_network():
    with torch._dynamo.config.patch(allow_rnn=True):
        agree(nn.LSTM(3, 40, batch_first=True).double(), variable(20, 4, 3))


def test_new_tensors_are_filled_in_place_without_pytorch():
    def gathered(x, rows):
        totals = torch.zeros(4, dtype=x.dtype).index_add_(0, rows, x)
        table = torch.zeros_like(x).expand(2, 5).clone()
        table[0] = x
        return totals, table, torch.ones_like(x).mul_(x).scatter_add_(0, rows, x * x)

    agree(gathered, variable(5), torch.tensor([0, 3, 3, 1, 0]))
