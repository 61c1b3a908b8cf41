"""ATen's operators as traced NumPy. PyTorch decomposes those that are not named here into those that are.

A name without an overload means the default one. Every result is cast to the element type that the graph records.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from ....dialects import graph
from ....dialects import tensor as tsr
from ....dialects.core.elements import is_floating
from ... import nn
from ...nn.recurrent import Weights
from ...numpy import creation
from ...numpy.common import along, fresh
from ...numpy.reductions import vector_norm
from ...numpy.typing import Axes, Integer, Scalar, Tensor
from ...tracing import tree
from ...tracing.tracer import Tracer, apply, as_tracer, dispatch
from ...transforms.derivatives import stop_gradient
from ..arithmetic import truncated_power, truncated_quotient
from . import linalg

Rule = Callable[..., Any]
Table = dict[str, Rule]
Key = tuple[Tensor | Integer | slice, ...]
REDUCTIONS = "none", "mean", "sum"


def _table(rows: Table) -> Table:
    """A row may have several names."""
    return {name: rule for names, rule in rows.items() for name in names.split()}


def _same_name(library: ModuleType, names: str, *overloads: str) -> Table:
    return {name + overload: getattr(library, name) for name in names.split() for overload in overloads or [""]}


def _scaled(x: Tensor, factor: Scalar) -> Tensor:
    return x if isinstance(factor, int | float) and factor == 1 else x * factor


def _addmm(bias: Tensor, x: Tensor, y: Tensor, beta: Scalar = 1, alpha: Scalar = 1) -> Tensor:
    """A term whose factor is 0 is left out, with any NaN in it."""
    return (_scaled(x @ y, alpha) if alpha else np.zeros_like(x @ y)) + (_scaled(bias, beta) if beta else 0)


def _divide(x: Tensor, y: Tensor, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode == "trunc":
        return np.trunc(x / y) if is_floating(x.dtype) else truncated_quotient(x, y)
    return x // y if rounding_mode else x / y


def _clamp(x: Tensor, min: Scalar | None = None, max: Scalar | None = None) -> Tensor:
    """At a bound the whole gradient goes to `x`."""
    x = x if min is None else np.where((x < min) | (min != min), min, x)
    return x if max is None else np.where((x > max) | (max != max), max, x)


def _axes(x: Tensor, dim: Axes) -> int | tuple[int, ...] | None:
    """An empty list means all axes, and a scalar accepts the axis 0."""
    return None if dim is None or dim == [] or not x.ndim else dim if isinstance(dim, int) else tuple(dim)


def _reduction(f: Rule) -> Rule:
    return lambda x, dim=None, keepdim=False: f(x, axis=_axes(x, dim), keepdims=keepdim)


def _spread(f: Rule) -> Rule:
    return lambda x, dim=None, *, correction=None, keepdim=False: f(
        x, _axes(x, dim), ddof=1 if correction is None else correction, keepdims=keepdim
    )


def _extreme(find: Rule) -> Rule:
    def values_and_indices(x: Tensor, dim: int, keepdim: bool = False) -> list[Tensor]:
        indices = find(x, dim, keepdims=True)
        return [y if keepdim else y.squeeze(dim) for y in (np.take_along_axis(x, indices, dim), indices)]

    return values_and_indices


def _sort(x: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = None) -> tuple[Tensor, Tensor]:
    """Equal elements keep their order in both directions."""
    order = x.shape[dim] - 1 - np.flip(np.argsort(np.flip(x, dim), dim), dim) if descending else np.argsort(x, dim)
    return np.take_along_axis(x, order, dim), order


def _top(x: Tracer, k: Integer, dim: int = -1, largest: bool = True, sorted: bool = True) -> list[Tensor]:
    return [y[_at(y, dim, slice(k))] for y in _sort(x, dim, largest)]


def _at(x: Tensor, dim: int, item: Tensor | Integer | slice) -> Key:
    return along(dim % x.ndim, item)


def _span(x: Tensor, dim: int = 0, start: Integer | None = None, end: Integer | None = None, step: Integer = 1) -> Key:
    return _at(x, dim, slice(start, None if isinstance(end, int) and end == 2**63 - 1 else end, step))


def _fancy(indices: Sequence[Tensor | None]) -> Key:
    return tuple(slice(None) if index is None else index for index in indices)


def _cells(index: Tensor, dim: int) -> Key:
    """Each element's own position, but with `index` along `dim`. Unlike NumPy's, this index is not broadcast."""
    lines = [creation.arange(n)[(..., *[None] * (index.ndim - 1 - i))] for i, n in enumerate(index.shape)]
    return tuple(tsr.replaced(lines, dim % index.ndim, index))


def _put(x: Tensor, key: Key, update: Tensor | float, accumulate: bool = False) -> Tensor:
    x = fresh(x)
    dispatch(np.add.at if accumulate else operator.setitem, x, key, update)
    return x


def _scatter(x: Tracer, dim: int, index: Tracer, source: Tracer, accumulate: bool = False) -> Tensor:
    return _put(x, _cells(index, dim), source[tuple(map(slice, index.shape))], accumulate)


def _expand(x: Tracer, size: Sequence[int], implicit: bool = False) -> Tensor:
    kept = [-1] * (len(size) - x.ndim) + list(x.shape)
    return np.broadcast_to(x, [old if isinstance(new, int) and new == -1 else new for old, new in zip(kept, size)])


def _squeeze(x: Tracer, dims: Sequence[int]) -> Tensor:
    return np.squeeze(x, tuple(dim for dim in dims if x.ndim and x.value.static_shape[dim] == 1))


def _split(x: Tracer, sizes: Sequence[Integer], dim: int = 0) -> list[Tensor]:
    return [x[_span(x, dim, sum(sizes[:i]), sum(sizes[: i + 1]))] for i in range(len(sizes))]


def _concatenate(tensors: Sequence[Tracer], dim: int = 0) -> Tensor:
    """An empty vector may join tensors of any rank."""
    return np.concatenate([x for x in tensors if x.value.static_shape != (0,)] or tensors, dim)


def _convolution(x: Tracer, weight: Tracer, bias: Tensor | None, *geometry: int | list[int]) -> Tensor:
    rank = weight.ndim - 2
    stride, padding, dilation, transposed, extra, groups = (_one_or_all(option) for option in geometry)
    if transposed:
        return getattr(nn, f"conv_transpose{rank}d")(x, weight, bias, stride, padding, extra, groups, dilation)
    return getattr(nn, f"conv{rank}d")(x, weight, bias, stride, padding, dilation, groups)


def _one_or_all(option: int | list[int]) -> int | list[int] | None:
    """ATen writes a default as an empty list, and may give one value for all axes as a list of one."""
    return option if not isinstance(option, list) or len(option) > 1 else option[0] if option else None


def _pool(name: str) -> Rule:
    return lambda x, *options: getattr(nn, name)(x, *map(_one_or_all, options))


def _resize(mode: str) -> Rule:
    if mode.startswith("nearest"):
        return lambda x, size, scales: nn.interpolate(x, size, scales, mode)
    return lambda x, size, align_corners, scales: nn.interpolate(x, size, scales, mode, align_corners)


def _embedding(table: Tensor, rows: Tensor, padding: int = -1, by_count: bool = False, sparse: bool = False) -> Tensor:
    tsr.require(not by_count, "scale_grad_by_freq is not supported")
    return nn.embedding(rows, table, None if padding < 0 else padding)


def _batch_norm(
    x: Tracer,
    weight: Tensor | None,
    bias: Tensor | None,
    mean: Tensor | None,
    variance: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
) -> list[Tensor | None]:
    """The result, two statistics that only PyTorch's backward pass reads, and the new running mean and variance."""
    y, saved = nn.batch_norm(x, mean, variance, weight, bias, training, eps=eps), [creation.zeros(0, x.dtype)] * 2
    if training:
        axes = 0, *range(2, x.ndim)
        saved = [np.mean(x, axes), 1 / np.sqrt(np.var(x, axes) + eps)]
    if training and mean is not None and variance is not None:
        mean, variance = map(stop_gradient, nn.batch_norm_statistics(x, mean, variance, momentum))
    return [y, *saved, mean, variance]


def _dropout(key: Tensor | None, x: Tensor, p: float, train: bool | None) -> Tensor:
    return nn.dropout(x, p, key is not None, key=key)


def _attention(dropout_key: Tensor | None, *operands: Any, **options: Any) -> Tensor:
    return nn.scaled_dot_product_attention(*operands, **options, dropout_key=dropout_key)


def _recurrent(layer: Rule) -> Rule:
    """ATen lists the weights without their names. Its decompositions would unroll the sequence."""

    def run(key: Tensor | None, x: Tensor, hx: Tensor | list[Tensor], weights: list[Tensor], *options: int) -> Any:
        has_biases, depth, _, _, bidirectional, batch_first = options
        tsr.require(key is None or depth == 1, "dropout between recurrent layers is not supported")
        ends = [f"_l{i}{way}" for i in range(depth) for way in (["", "_reverse"] if bidirectional else [""])]
        fields = [field for field in Weights._fields if has_biases or "bias" not in field][: len(weights) // len(ends)]
        params = dict(zip((field + end for end in ends for field in fields), weights))
        return tree.leaves(layer(x, params, hx, batch_first=batch_first))

    return run


def _require(holds: Tensor | bool, message: str = "an assertion of the module fails") -> None:
    tsr.require(as_tracer(holds, bool).reshape(()).value, message.replace("{", "(").replace("}", ")"))


ARITHMETIC = _table(
    {
        **_same_name(np, "abs ceil floor trunc reciprocal sqrt exp expm1 log log2 log10 log1p maximum minimum"),
        **_same_name(np, "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh hypot round"),
        **_same_name(np, "remainder fmod bitwise_and bitwise_or bitwise_xor", ".Tensor", ".Scalar"),
        **_same_name(nn, "relu hardtanh leaky_relu gelu sigmoid silu softplus mish hardsigmoid hardswish"),
        "add.Tensor add.Scalar": lambda x, y, alpha=1: x + _scaled(y, alpha),
        "sub.Tensor sub.Scalar": lambda x, y, alpha=1: x - _scaled(y, alpha),
        "mul.Tensor mul.Scalar": operator.mul,
        "div.Tensor div.Scalar div.Tensor_mode div.Scalar_mode": _divide,
        "pow.Tensor_Tensor pow.Tensor_Scalar pow.Scalar": truncated_power,
        "sign": lambda x: np.where(x == x, np.sign(x), 0) if x.dtype != bool else x,
        "neg": operator.neg,
        "bitwise_not": operator.invert,
        "rsqrt": lambda x: 1 / np.sqrt(x),
        "erf": lambda x: apply(graph.ErfOp.of(), x),
        "elu": lambda x, alpha=1, scale=1, inner=1: _scaled(np.where(x > 0, x, nn.elu(x * inner, alpha)), scale),
        "log_sigmoid": nn.logsigmoid,
        "clamp clamp.Tensor": _clamp,
        "cat": _concatenate,
        "sum.dim_IntList": _reduction(np.sum),
        "mean mean.dim": _reduction(np.mean),
        "prod prod.dim_int": _reduction(np.prod),
        "var.correction": _spread(np.var),
        "std.correction": _spread(np.std),
        "linalg_vector_norm": lambda x, ord=2, dim=None, keepdim=False: vector_norm(x, ord, _axes(x, dim), keepdim),
        "cumsum": np.cumsum,
        "cumprod": np.cumprod,
    }
)
"""Their operands are first cast to the type of the result."""

COMPARISONS = _same_name(operator, "eq ne lt le gt ge", ".Tensor", ".Scalar")
"""Their operands are first cast to the type that PyTorch promotes them to."""

CREATION = _table(
    {
        "full": creation.full,
        "full_like": creation.full_like,
        "scalar_tensor": as_tracer,
        "empty.memory_format": creation.zeros,
        "empty_strided empty_permuted": lambda size, layout, dtype: creation.zeros(size, dtype),
        "eye eye.m": creation.eye,
        "arange.start_step": creation.arange,
    }
)
"""They are told the type of the result."""

ARRAYS = _table(
    {
        **_same_name(np, "isnan isinf logical_and logical_or logical_xor logical_not flip diagonal tril triu"),
        "alias clone _to_copy lift_fresh_copy": lambda x: x,
        "pullback.stop_gradient": stop_gradient,
        "copy": lambda x, source, non_blocking=False: np.broadcast_to(source, x.shape),
        "where.self": np.where,
        "view _unsafe_view": np.reshape,
        "permute": np.transpose,
        "expand": _expand,
        "unsqueeze": np.expand_dims,
        "squeeze.dims": _squeeze,
        "repeat": np.tile,
        "split_with_sizes": _split,
        "unfold": lambda x, dim, size, step: np.lib.stride_tricks.sliding_window_view(x, size, dim)[
            _span(x, dim, step=step)
        ],
        "select.int index_select": lambda x, dim, index: x[_at(x, dim, index)],
        "slice.Tensor": lambda x, *span: x[_span(x, *span)],
        "index.Tensor": lambda x, indices: x[_fancy(indices)],
        "gather": lambda x, dim, index, sparse_grad=False: x[_cells(index, dim)],
        "nonzero": np.argwhere,
        "select_scatter": lambda x, source, dim, index: _put(x, _at(x, dim, index), source),
        "slice_scatter": lambda x, source, *span: _put(x, _span(x, *span), source),
        "index_put": lambda x, indices, *update: _put(x, _fancy(indices), *update),
        "scatter.value": lambda x, dim, index, value: _put(x, _cells(index, dim), value),
        "scatter.src": _scatter,
        "scatter_add": functools.partial(_scatter, accumulate=True),
        "max amax": _reduction(np.max),
        "min amin": _reduction(np.min),
        "any any.dim any.dims": lambda x, dim=None, keepdim=False: (
            x if dim == [] else _reduction(np.any)(x, dim, keepdim)
        ),
        "argmax": _reduction(np.argmax),
        "argmin": _reduction(np.argmin),
        "max.dim": _extreme(np.argmax),
        "min.dim": _extreme(np.argmin),
        "sort sort.stable": _sort,
        "topk": _top,
        "mm bmm matmul": np.matmul,
        "addmm": _addmm,
    }
)

LAYERS = _table(
    {
        **_same_name(nn, "linear prelu rms_norm pixel_shuffle"),
        **{f"{kind}_pool{n}d": _pool(f"{kind}_pool{n}d") for kind in ("max", "avg", "adaptive_avg") for n in (1, 2, 3)},
        **{f"upsample_nearest{n}d.vec": _resize("nearest") for n in (1, 2, 3)},
        **{f"_upsample_nearest_exact{n}d.vec": _resize("nearest-exact") for n in (1, 2, 3)},
        **{f"upsample_{m}{n}d.vec": _resize(m) for n, m in enumerate(["linear", "bilinear", "trilinear"], 1)},
        "upsample_bicubic2d.vec": _resize("bicubic"),
        **{f"adaptive_max_pool{n}d": lambda x, size, n=n: [_pool(f"adaptive_max_pool{n}d")(x, size)] for n in (2, 3)},
        "_native_batch_norm_legit_functional": _batch_norm,
        "_native_batch_norm_legit_no_training": lambda x, weight, bias, mean, variance, *options: _batch_norm(
            x, weight, bias, mean, variance, False, *options
        )[:3],
        "_native_batch_norm_legit.no_stats": lambda x, weight, bias, *options: _batch_norm(
            x, weight, bias, None, None, *options
        )[:3],
        "layer_norm": lambda x, *options: nn.layer_norm(x, *options[:4]),
        "group_norm": lambda x, *options: nn.group_norm(x, *options[:4]),
        "convolution": _convolution,
        "constant_pad_nd": lambda x, widths, value=0: nn.pad(x, widths, value=value),
        "embedding": _embedding,
        "_softmax": lambda x, dim, half_to_float: nn.softmax(x, dim),
        "_log_softmax": lambda x, dim, half_to_float: nn.log_softmax(x, dim),
        "cross_entropy_loss": lambda x, y, weight=None, reduction=1, ignored=-100, smoothing=0.0: nn.cross_entropy(
            x, y, weight, ignore_index=ignored, reduction=REDUCTIONS[reduction], label_smoothing=smoothing
        ),
        # The decompositions of these two have the right values, but wrong slopes at 0 or 1.
        "binary_cross_entropy": lambda x, y, weight=None, reduction=1: nn.binary_cross_entropy(
            x, y, weight, reduction=REDUCTIONS[reduction]
        ),
        "binary_cross_entropy_with_logits": lambda x, y, weight=None, positive=None, reduction=1: (
            nn.binary_cross_entropy_with_logits(x, y, weight, pos_weight=positive, reduction=REDUCTIONS[reduction])
        ),
    }
)

RANDOM = _table(
    {
        "dropout": _dropout,
        "native_dropout": lambda key, x, *rate: [_dropout(key, y, *rate) for y in (x, np.ones_like(x))],
        "scaled_dot_product_attention": _attention,
        **{f"{name}.input": _recurrent(getattr(nn, name)) for name in ("lstm", "gru", "rnn_tanh", "rnn_relu")},
    }
)
"""They take a key first, which is None if their options say that nothing is drawn."""

SCALARS = _table(
    {
        **_same_name(operator, "getitem add sub mul truediv floordiv mod pow eq ne lt le gt ge and_ or_"),
        "sym_size.int": lambda x, dim: x.shape[dim],
        "sym_numel": lambda x: x.size,
        "sym_not": lambda holds: holds ^ True,
        "sym_float": lambda n: n * 1.0,
        "sym_max": lambda m, n: fresh(np.maximum(m, n)).item(),
        "sym_min": lambda m, n: fresh(np.minimum(m, n)).item(),
        "_local_scalar_dense": lambda x: stop_gradient(x).item(),
        "_assert_scalar _assert_async.msg": _require,
        "_assert_tensor_metadata sym_constrain_range_for_size": lambda *args, **options: None,
    }
)
"""Arithmetic on dynamic extents, and assertions."""

OPERATORS = ARITHMETIC | COMPARISONS | CREATION | ARRAYS | LAYERS | RANDOM | SCALARS | _table(linalg.ROWS)
ALONG_AN_AXIS = frozenset(
    "index_select gather scatter.value scatter.src scatter_add sort sort.stable topk max.dim min.dim cumsum cumprod "  # noqa: SIM905
    "flip _softmax _log_softmax".split()
)
"""These take a scalar as a vector of one element."""
FIRST_RESULT_ONLY = [name for name in LAYERS if name.startswith("adaptive_max_pool")]
"""These give no indices, so a graph that reads those is refused."""
