"""Values and gradients of `pb.nn` against `torch.nn.functional`, which always computes in f64 here."""

import inspect
import itertools

import numpy as np
import pytest
import torch
from helpers.sweeps import SWEEPS, calls, filled, is_float_array
from numpy.testing import assert_allclose

import pullback as pb
from pullback import nn

F = torch.nn.functional
WITHOUT_A_TWIN = {"batch_norm_statistics", "dropout", "normal", "split_key", "uniform"}
WITHOUT_A_TWIN |= {"gru", "lstm", "rnn_relu", "rnn_tanh"}  # these follow modules, in test_recurrent_with_pytorch.py
WITHOUT_A_TWIN |= {"ctc_loss", "scatter_reduce"}  # these have tests of their own below
CONSTANT_IN_PYTORCH = {
    **dict.fromkeys(("batch_norm", "instance_norm"), (1, 2)),
    **dict.fromkeys(("cross_entropy", "nll_loss", "binary_cross_entropy", "binary_cross_entropy_with_logits"), (2,)),
}
DRAWS = {"conv2d": 10, "interpolate": 8, "cross_entropy": 6, "max_pool2d": 4, "avg_pool2d": 4, "batch_norm": 4}
DRAWS |= {"conv_transpose2d": 4, "scaled_dot_product_attention": 4, "pad": 4}
CALLS_A_FUNCTION = 5
F64_TOLERANCES = {"hardsigmoid": 1e-7}  # even in f64, PyTorch's slope is 1/6 rounded to f32

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def as_torch(x):
    return torch.from_numpy(x.astype(float) if is_float_array(x) else x) if isinstance(x, np.ndarray) else x


def expected(name, args, kwargs, variables, rng):
    """A cotangent; then the value, and the gradients in the arguments at the positions of `variables`."""
    tensors = {i: as_torch(x).requires_grad_() for i, x in variables.items()}
    y = getattr(F, name)(*filled(map(as_torch, args), tensors), **{key: as_torch(x) for key, x in kwargs.items()})
    if not variables:
        return None, [y.numpy()]
    cotangent = rng.normal(size=y.shape).astype(next(iter(variables.values())).dtype)
    gradients = torch.autograd.grad(y, list(tensors.values()), as_torch(cotangent))
    return cotangent, [x.detach().numpy().astype(cotangent.dtype) for x in (y, *gradients)]


def found(name, args, kwargs, variables, cotangent):
    def f(variables):
        return getattr(nn, name)(*filled(args, variables), **kwargs)

    if not variables:
        return [f({})]
    y, pull = pb.vjp(f, variables)
    return [y, *pb.tree.leaves(pull(cotangent))]


def compare(name, drawn):
    rng, fixed = np.random.default_rng(0), CONSTANT_IN_PYTORCH.get(name, ())
    variables = [{i: x for i, x in enumerate(args) if is_float_array(x) and i not in fixed} for args, _ in drawn]
    cotangents, references = zip(*(expected(name, *call, chosen, rng) for call, chosen in zip(drawn, variables)))

    @pb.jit
    def all_calls(variables, cotangents):
        return [found(name, *call, *rest) for call, *rest in zip(drawn, variables, cotangents)]

    for (args, kwargs), ours, theirs in zip(drawn, all_calls(variables, cotangents), references):
        described = f"{name}{[getattr(x, 'shape', x) for x in args]}, {kwargs}"
        for a, b in zip(ours, theirs, strict=True):
            tolerance = 2e-5 if b.dtype == np.float32 else F64_TOLERANCES.get(name, 1e-10)
            scale = np.abs(b[np.isfinite(b)]).max(initial=1)
            assert_allclose(a, b, rtol=0, atol=tolerance * scale, strict=True, err_msg=described)


@pytest.mark.parametrize("name", SWEEPS)
def test_agrees_with_pytorch(name):
    remaining = calls(name, DRAWS.get(name, 2))
    while drawn := list(itertools.islice(remaining, CALLS_A_FUNCTION)):
        compare(name, drawn)


def test_every_function_is_swept():
    assert set(nn.__all__) == SWEEPS.keys() | WITHOUT_A_TWIN


@pytest.mark.parametrize("name", [name for name in [*SWEEPS, "dropout"] if inspect.isfunction(getattr(F, name))])
def test_parameters_have_pytorchs_names_and_places(name):
    ours, theirs = (inspect.signature(getattr(module, name)).parameters for module in (nn, F))
    if "kwargs" not in theirs:
        positional = [p.name for p in ours.values() if p.kind is not p.KEYWORD_ONLY]
        assert positional == list(theirs)[: len(positional)]
        assert ours.keys() - {"key"} <= theirs.keys()


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("max_pool2d", [np.full((1, 1, 3, 4), -np.inf), 3, 2, 1]),
        ("max_pool1d", [np.array([[[1, np.nan, 3, 2, 5, 5]]]), 2]),
        ("cross_entropy", [np.array([[-np.inf, 1, 2], [1e4, -1e4, 0]]), np.array([1, 1])]),
        ("normalize", [np.array([[0.0, 0], [3, 4]])]),
        ("normalize", [np.array([[0.0, 1, 2]]), 0.5]),
        ("huber_loss", [np.array([np.inf, -np.inf, 0.5]), np.zeros(3), "none"]),
        ("interpolate", [np.arange(100.0).reshape(1, 1, 10, 10), None, (1.05, 2.05)]),
        ("interpolate", [np.arange(70.0).reshape(1, 1, 10, 7) ** 2, (3, 9), None, "bicubic", False, None, True]),
        ("pad", [np.arange(5.0).reshape(1, 1, 5), (2, -1), "circular"]),
        ("pad", [np.arange(5.0).reshape(1, 1, 5), (-3, 4), "reflect"]),
    ],
)
def test_edges(name, args):
    compare(name, [(args, {})])


def agree(ours, theirs, *arrays):
    """Two functions that give lists of arrays."""
    tensors = [torch.tensor(x, requires_grad=True) for x in arrays]
    values = theirs(*tensors)
    seeds = [np.random.default_rng(i).normal(size=y.shape) for i, y in enumerate(values)]
    gradients = torch.autograd.grad(values, tensors, list(map(torch.tensor, seeds)))
    results, pull = pb.vjp(ours, *arrays)
    for a, b in zip([*results, *pull(seeds)], [*values, *gradients], strict=True):
        assert_allclose(a, b.detach(), atol=1e-10)


def test_scatter_reduce(monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    rng = np.random.default_rng(0)
    x, source, index = rng.integers(-2, 3, (3, 5)) + 0.0, rng.integers(-2, 3, (2, 7)) + 0.0, rng.integers(0, 4, (2, 7))

    def all_ways(scatter, index):  # PyTorch counts an excluded element among those that tie, so none does
        ways = itertools.product(("sum", "prod", "mean", "amax", "amin"), (True, False))
        return lambda x, y: [scatter(x + (0 if own else 0.5), -1, index, y, how, include_self=own) for how, own in ways]

    agree(all_ways(nn.scatter_reduce, index), all_ways(torch.scatter_reduce, torch.tensor(index)), x, source)
    for wrong in (-1, 5):
        with pytest.raises(IndexError):
            nn.scatter_reduce(x, 1, np.full((1, 1), wrong), source, "amax")


def test_ctc_loss(monkeypatch):
    """PyTorch's gradient is right only through a `log_softmax`."""
    targets = np.array([[1, 1, 2, 4], [3, 1, 0, 0], [2, 2, 2, 0], [0, 0, 0, 0]])
    frames, lengths = np.array([9, 6, 4, 3]), np.array([4, 2, 3, 0])  # the third text does not fit

    def losses(library, array, count):
        def of_logits(logits):
            x, rows, joined = library.log_softmax(logits, -1), array(targets), array(targets[targets > 0])
            calls = [
                (x, rows, array(frames), array(lengths), 0, "mean", True),
                (x, joined - 1, tuple(frames.tolist()), tuple(lengths.tolist()), 4, "none", True),
                (x[:, 0], rows[0], array(frames)[0], array(lengths)[0], 0, "sum"),
            ]
            return [library.ctc_loss(*call) for call in calls[:count]]

        return of_logits

    logits = np.random.default_rng(0).normal(size=(9, 4, 5)) * 3
    agree(losses(nn, np.asarray, 1), losses(F, torch.tensor, 1), logits)
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    agree(losses(nn, np.asarray, 3), losses(F, torch.tensor, 3), logits)
    assert nn.ctc_loss(logits, targets, frames, lengths, reduction="none")[2] == np.inf
    with pytest.raises(pb.Error, match="input_lengths is over 9"):
        nn.ctc_loss(logits, targets, frames + 1, lengths)


def test_running_statistics():
    rng = np.random.default_rng(0)
    x, mean, variance = rng.normal(3, 2, (5, 3, 7)), rng.normal(size=3), rng.uniform(1, 2, 3)
    running = [torch.tensor(mean), torch.tensor(variance)]
    F.batch_norm(torch.tensor(x), *running, training=True, momentum=0.3)
    assert_allclose(nn.batch_norm_statistics(x, mean, variance, 0.3), [r.numpy() for r in running], rtol=1e-12)


@pytest.mark.parametrize(("dtype", "rank", "width"), [(np.float64, 1, 1), (np.float64, 2, 1), (np.float32, 2, 130)])
def test_interpolation_picks_pytorchs_pixels(dtype, rank, width):
    """They depend on the element type and on the size, so here PyTorch computes in the same type."""
    rest = (width,) * (rank - 1)
    options = [{"scale_factor": (scale, 1.0)[:rank]} for scale in (0.35, 1.05, 2.05)]
    options += [{"size": (size, *rest)} for size in (22, 82)]
    modes = "nearest", "nearest-exact", ("linear", "bilinear")[rank - 1]
    options = [{"mode": mode, **option} for mode in modes for option in options]
    resized = pb.jit(lambda x: [nn.interpolate(x, **option) for option in options], dynamic_axes={"x": {2: "n"}})
    for n in range(3, 48):
        x = np.random.default_rng(n).random((1, 1, n, *rest)).astype(dtype)
        for option, y in zip(options, resized(x)):
            assert_allclose(y, F.interpolate(torch.tensor(x), **option), atol=2e-5, err_msg=f"{n}, {option}")
