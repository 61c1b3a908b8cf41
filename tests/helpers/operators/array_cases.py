"""The rows of the case table for the array operators."""

import math
import operator

import numpy as np
from helpers.operators.case import Booleans, Case, Floats, Integers, N, Refusal
from scipy import special

from pullback.dialects.core.operators import OPERATIONS

NAN, INF = math.nan, math.inf
M, CUBE = (N, 4), (N, 2, 3)
POSITIVE, UNIT = Floats(M, 0.3, 3), Floats(M, -0.9, 0.9)
EDGES = np.array([NAN, -INF, -1.0, -0.0, 0.0, 1.0, INF])
TIES = np.array([[2.0, NAN, -1, 2, NAN, 0, -1], [1, 1, 0, 1, -INF, INF, 0]])


def op(name, **settings):
    return OPERATIONS[name if "." in name else f"graph.{name}"].of(**settings)


def row(name, reference, *operands, smooth=True, **settings):
    return Case(op(name, **settings), reference, operands, smooth)


def refusal(name, message, *operands, error=ValueError, **settings):
    return Refusal(op(name, **settings), operands, error, message)


def ints(*numbers):
    return np.array(numbers)


def assigned(x, key, update):
    x[key] = update
    return x


def added(x, key, update):
    np.add.at(x, key, update)
    return x


def rows_of(indices):
    return np.arange(len(indices))[:, None], indices


def exclusive(running, identity):
    return lambda x: running(np.concatenate([np.full_like(x[:, :1], identity), x[:, :-1]], 1), 1)


def top(x, k, sign=-1):
    order = np.argsort(sign * x, -1, stable=True)[..., :k]
    return np.take_along_axis(x, order, -1), order


def hot(indices, on, off, depth, axis=-1):
    return np.moveaxis(np.where(indices[..., None] == np.arange(depth), on, off), -1, axis)


ANYWHERE = {
    **{
        name: getattr(np, name)
        for name in ["negative", "abs", "sign", "floor", "ceil", "trunc", "round", "exp", "expm1", "copy"]
    },
    **{name: getattr(np, name) for name in ["sin", "cos", "sinh", "cosh", "tanh", "atan", "asinh"]},
    "erf": special.erf,
}
ARITHMETIC = {name: getattr(np, name) for name in ["add", "subtract", "multiply", "maximum", "minimum"]}
QUOTIENTS = {"floor_divide": np.floor_divide, "floor_mod": np.mod, "mod": np.fmod}
COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]

ELEMENTWISE = [
    *(row(name, f, M) for name, f in ANYWHERE.items()),
    *(row(name, getattr(np, name), POSITIVE) for name in ["log", "log2", "log10", "log1p", "sqrt"]),
    row("tsr.cbrt", np.cbrt, Floats(M, -3, -0.3)),
    row("tsr.special", special.betaln, Floats(M, 0.3, 30), POSITIVE, function="betaln"),
    *(row(name, getattr(np, name), UNIT) for name in ["tan", "asin", "acos", "atanh"]),
    row("acosh", np.acosh, Floats(M, 1.2, 4)),
    row("rsqrt", lambda x: x**-0.5, POSITIVE),
    row("round", np.round, np.array([-1.5, -0.5, 0.5, 1.5, 2.5]), smooth=False),
    *(row(name, f, (N, 1), (4,)) for name, f in ARITHMETIC.items()),
    *(row(name, getattr(np, name), M, (4,)) for name in ["copysign", "atan2", "hypot", "logaddexp"]),
    *(row(name, getattr(np, name), EDGES[:, None], EDGES, smooth=False) for name in ["maximum", "hypot", "logaddexp"]),
    row("divide", np.divide, (N, 1), Floats((4,), 0.5, 2)),
    *(row(name, f, Floats(M, -9, 9), np.array([1.3, -0.7, 2.1, -3.3])) for name, f in QUOTIENTS.items()),
    *(row(name, f, Integers((N, 5)), ints(3, -2, 0, 1, -5)) for name, f in QUOTIENTS.items()),
    row("floor_divide", np.floor_divide, EDGES[:, None], np.append(EDGES, 0.1), smooth=False),
    row("power", np.power, POSITIVE, (4,)),
    row("power", np.power, Integers(M), Integers((4,), 0, 12)),
    row("clip", lambda x: np.clip(x, -1, 0.5), M, a_min=-1, a_max=0.5),
    row("clip", np.clip, M, Floats((4,), -1, 0), Floats((), 0.5, 1)),
    row("clip", lambda x: np.clip(x, None, 3), Integers(M), a_max=3),
    row("cast", lambda x: x.astype(np.int32), Floats(M, -9, 9), dtype="int32"),
    row("cast", lambda x: x.astype(float), M, dtype="float64"),
    row("bitcast", lambda x: x.view(np.uint64), Integers(M), dtype="uint64"),
    row("bitcast", lambda x: x.view(np.uint8), np.array([1.5, -0.0, np.inf]), dtype="uint8", smooth=False),
    row("cast_like", lambda x, like: x.astype(like.dtype), Integers(M), (2,)),
    *(row(name, getattr(np, name), EDGES[:, None], EDGES) for name in COMPARISONS),
    *(row(name, getattr(np, name), Integers(M, -2, 2), Integers((4,), -2, 2)) for name in COMPARISONS),
    *(row(f"logical_{n}", getattr(np, f"logical_{n}"), Booleans(M), Booleans((4,))) for n in ("and", "or", "xor")),
    *(row(f"bitwise_{n}", getattr(np, f"bitwise_{n}"), Integers(M), Integers((4,))) for n in ("and", "or", "xor")),
    row("logical_not", np.logical_not, Integers(M, -1, 2)),
    row("bitwise_not", np.invert, Integers(M, dtype=np.int32)),
    *(row(name, getattr(np, name), Integers(M), ints(0, 1, 5, 64)) for name in ("left_shift", "right_shift")),
    *(row(name, getattr(np, name), x) for name in ("isnan", "isinf", "isfinite") for x in (EDGES, M)),
    row("where", np.where, Booleans(M), (4,), (N, 1)),
    row("where", np.where, Integers(M, -1, 2), M, M),
]

REDUCTIONS = [
    row("sum", np.sum, M),
    row("sum", lambda x: x.sum((0, 2), keepdims=True), CUBE, axis=1, exclude=True, keepdims=True),
    row("mean", lambda x: x.mean((1, 2)), CUBE, axis=[-1, 1]),
    row("max", lambda x: x.max(1), CUBE, axis=1),
    row("max", lambda x: x.max(1), TIES, axis=1, smooth=False),
    row("min", lambda x: x.min(-1, keepdims=True), M, axis=-1, keepdims=True),
    row("min", np.min, (2, 3)),
    row("all", lambda x: x.all(0), Booleans(M), axis=0),
    row("any", np.any, Booleans(M)),
    row("prod", lambda x: x.prod((0, 2)), CUBE, axis=[0, 2]),
    row("prod", np.prod, np.array([2.0, 0, 3, 0])),
    row("variance", lambda x: x.var(1, ddof=1), M, axis=1, unbiased=True),
    row("variance", lambda x, mean: np.mean((x - mean) ** 2, 1), M, (N, 1), axis=1),
    row("root", lambda total, x: np.sqrt(total), Floats((N, 1), 0.5), (N, 3)),
    row("root", lambda total, x: np.cbrt(total), Floats((N, 1), 0.5), (N, 3), degree=3),
    row("unknown_slope", np.zeros_like, M, smooth=False),
    row("norm", lambda x: np.linalg.norm(x, axis=1), M, axis=1),
    row("logsumexp", lambda x: np.logaddexp.reduce(x, 1), M, axis=1),
    row(
        "logsumexp",
        lambda x: np.logaddexp.reduce(x, 1),
        np.array([[-INF, -INF], [900, 901], [INF, 0]]),
        axis=1,
        smooth=False,
    ),
    row("argmax", lambda x: x.argmax(1), M, axis=1),
    row("argmax", lambda x: x.argmax(1), TIES, axis=1),
    row("argmin", np.argmin, (2, 3)),
    row("argmin", lambda x: 3 - x[:, ::-1].argmin(1), Integers(M, 0, 2), axis=1, select_last_index=True),
    row("cumsum", np.cumsum, M),
    row("cumsum", exclusive(np.cumsum, 0), M, axis=1, exclusive=True),
    row("cumprod", lambda x: x.cumprod(0), M, axis=0),
    row("cumprod", exclusive(np.cumprod, 1), np.array([[2.0, 0, 3, 4]]), axis=1, exclusive=True),
]

SHAPES = [
    *(
        row("reshape", lambda x, shape=shape: x.reshape(shape), (2, 3, 4), newshape=newshape)
        for newshape, shape in [
            ((4, 0, 2), (4, 3, 2)),
            ((6, 1, -1), (6, 1, 4)),
            ((2, -2, 1), (2, 3, 4, 1)),
            ((-3, 0), (6, 4)),
            ((2, -4, -1, 3, -2), (2, 1, 3, 4)),
            ((-4, 1, 2, -1), (1, 2, 12)),
        ]
    ),
    row("reshape", lambda x: x.reshape(len(x), 6), CUBE, newshape=[0, -1]),
    row("reshape", lambda x: x.reshape(len(x) * 2, 3), CUBE, newshape=[-3, -1]),
    row("reshape", lambda x: x.reshape(3, 0), (0, 2), newshape=[3, 0], allowzero=True),
    row("contrib_reverse_reshape", lambda x: x.reshape(len(x) * 2, 3), CUBE, newshape=[-1, 0]),
    row("reshape_like", lambda x, like: x.reshape(like.shape), CUBE, (3, N, 2)),
    row(
        "reshape_like",
        lambda x, like: x.reshape(x.shape[:1] + like.shape[:2]),
        (N, 6),
        (3, 2, 5),
        lhs_begin=1,
        rhs_end=2,
    ),
    row("batch_flatten", lambda x: x.reshape(len(x), math.prod(x.shape[1:])), CUBE),
    row("squeeze", lambda x: x.squeeze((0, 2)), (1, N, 1), axis=[0, -1]),
    row("squeeze", np.squeeze, np.arange(3.0).reshape(1, 3, 1)),
    row("expand_dims", lambda x: x[..., None, None], M, axis=-1, num_newaxis=2),
    row("transpose", np.transpose, CUBE),
    row("transpose", lambda x: x.transpose(1, 2, 0), CUBE, axes=[1, -1, 0]),
    row("reverse", lambda x: np.flip(x, (0, 2)), CUBE, axis=[0, -1]),
    row("broadcast_to", lambda x: np.broadcast_to(x, (2, 3, 4)), (3, 1), shape=[2, 3, 4]),
    row("broadcast_to_like", lambda x, like: np.broadcast_to(x, like.shape), (2, 1), CUBE),
    row("collapse_sum_to", lambda x: x.sum(0).sum(1, keepdims=True), CUBE, shape=[2, 1]),
    row("collapse_sum_like", lambda x, like: x.sum(1, keepdims=True) if x.ndim else x, CUBE, (N, 1, 3)),
    row("collapse_sum_like", lambda x, like: x.sum(), M, ()),
    row("collapse_sum_like", lambda x, like: x, M, M),
    row("tile", lambda x: np.tile(x, (2, 1, 2)), (N, 2), reps=[2, 1, 2]),
    row("repeat", lambda x: x.repeat(2, 1), CUBE, repeats=2, axis=-2),
    row("diagonal", lambda x: x.diagonal(-1, 2, 0), CUBE, offset=-1, axis1=2, axis2=0),
    row(
        "sliding_window",
        lambda x: np.lib.stride_tricks.sliding_window_view(x, 3, 1)[:, ::2],
        (N, 6),
        axis=1,
        window_shape=3,
        strides=2,
    ),
]

CREATION = [
    row("zeros", lambda: np.zeros((2, 3), np.int32), shape=[2, 3], dtype="int32"),
    row("ones", lambda: np.ones(()), shape=[], dtype="float64"),
    row("full", lambda fill: np.full((2, 3), fill), (), shape=[2, 3]),
    row("zeros_like", np.zeros_like, M),
    row("ones_like", np.ones_like, M),
    row("full_like", np.full_like, M, ()),
    row("arange", np.arange, Floats((), -1, 0), np.array(2.9), Floats((), 0.5, 0.7)),
    row("arange", np.arange, np.array(7), Integers((), -3, 0), np.array(-3)),
    row("trilu", lambda x: np.triu(x, 1), CUBE, k=1),
    row("trilu", lambda x: np.tril(x, -1), M, k=-1, upper=False),
    row("shape_of", lambda x: np.array(x.shape, int), CUBE),
    row("ndarray_size", lambda x: np.int32(x.size), CUBE, dtype="int32"),
]

JOINING = [
    row("concatenate", lambda *parts: np.concatenate(parts, 1), (N, 2), (N, 0), (N, 3), axis=-1),
    row("stack", lambda *parts: np.stack(parts, -1), (N, 2), (N, 2), axis=-1),
    row("split", lambda x: np.split(x, [1, 3], 1), (N, 5), sizes=[1, -1, -1], axis=1),
    row("roll", lambda x, shift: np.roll(x, shift, 0), M, np.array(-4), axis=0),
    row(
        "pad",
        lambda x, c: np.pad(x[:, 1:], [(1, 2), (0, 1)], constant_values=c),
        (N, 2),
        (),
        pad_width=[[1, 2], [-1, 1]],
    ),
    *(
        row(
            "pad",
            lambda x, mode=mode: np.pad(x, [(0, 0), (7, 2)], mode),
            (N, 3),
            pad_width=[[0, 0], [7, 2]],
            pad_mode=mode,
        )
        for mode in ("edge", "reflect", "symmetric", "wrap")
    ),
    row(
        "dilate",
        lambda x: assigned(np.full((max(2 * len(x) - 1, 0), 3 * x.shape[1] - 2), 0.5), np.s_[::2, ::3], x),
        (N, 2),
        strides=[2, 3],
        dilation_value=0.5,
    ),
]

PRODUCTS = [
    row("matmul", np.matmul, (N, 3), (3, 2)),
    row("matmul", np.matmul, (2, N), (N,)),
    row("matmul", np.matmul, (N, 1, 2, 3), (2, 3, 1)),
    row("matmul", lambda a, b: a.T @ b.T, (3, N), (2, 3), transpose_a=True, transpose_b=True),
    row("batch_matmul", lambda a, b: a @ b.mT, CUBE, (1, 2, 3)),
    *(
        row("einsum", lambda *xs, equation=equation: np.einsum(equation, *xs), *shapes, equation=equation)
        for equation, *shapes in [
            ("ij,jk,kl->li", (N, 2), (2, 3), (3, 2)),
            ("iij", (2, 2, N)),
            ("...ij,j...->...", (N, 2, 3), (3, 1)),
            ("b,a", (N,), (2,)),
        ]
    ),
]

DUPLICATES = np.array([[0, -1, 3], [2, 2, -4]])
INDEXING = [
    row("getitem", operator.getitem, (4, N), Integers((), -4, 0)),
    row("getitem", lambda x: x[1:, None, ..., ::-2], CUBE, at="1:, None, ..., ::-2"),
    row("getitem", lambda x, i, step: x[:, i:0:step], (N, 6), np.array(9), np.array(-2), at=":, ?:0:?"),
    row("getitem", lambda x, i, j: x[i, :, j], (4, N, 2), DUPLICATES, Integers((3,), -2, 2), at="?, :, ?"),
    row("getitem", lambda x, i: x[:, 1, i], (N, 2, 4), DUPLICATES, at=":, 1, ?"),
    row("getitem", operator.getitem, CUBE, Booleans((N, 2))),
    row("setitem", lambda x, u, i: assigned(x, i, u), (4, N), (), Integers((), -4, 4)),
    row("setitem", lambda x, u: assigned(x, np.s_[:, ::-2], u), (N, 5), (3,), at=":, ::-2"),
    row("setitem", lambda x, u, i: assigned(x, np.s_[1:, i], u), M, (2, 3), DUPLICATES, at="1:, ?"),
    row("setitem", lambda x, u, mask: assigned(x, mask, u), M, (), Booleans(M)),
    row("additem", lambda x, u, i: added(x, np.s_[:, i], u), M, (N, 2, 3), DUPLICATES, at=":, ?"),
    row("additem", lambda x, u: added(x, np.s_[:, 1:3], u), M, (2,), at=":, 1:3"),
    row("argwhere", np.argwhere, Integers(CUBE, -1, 2)),
    row("strided_slice", lambda x: x[:, 4:-6:-2], (N, 5), begin=4, end=-6, strides=-2, axes=1),
    row("strided_slice", lambda x: x[1:, -2:], M, begin=[1, -2], end=[-1, 2], slice_mode="size"),
    row(
        "strided_set",
        lambda x, u: assigned(x, np.s_[:9, 1:4:2], u),
        M,
        (N, 2),
        begin=[0, 1],
        end=[9, 4],
        strides=[1, 2],
    ),
    *(
        row(
            "take", lambda x, i, mode=mode: np.take(x, i, -1, mode=mode), M, Integers((2, 2), -n, n), axis=-1, mode=mode
        )
        for mode, n in [("clip", 9), ("wrap", 9), ("raise", 4)]
    ),
    row("take", lambda x, i: np.take(x, i, mode="clip"), (2, 3), Integers((N,))),
    row(
        "take",
        lambda x, i: np.take_along_axis(x, i[:, None], 2),
        CUBE,
        Integers((N, 4), 0, 3, np.int32),
        axis=2,
        batch_dims=1,
    ),
    row("gather", lambda x, i: x[rows_of(i)], M, Integers((N, 5), -4, 4), axis=1),
    row("scatter", lambda x, i, u: assigned(x, rows_of(i), u), M, Integers((N, 5), -4, 4), (N, 5), axis=1),
    row("scatter_add", lambda x, i, u: added(x, rows_of(i), u), M, Integers((N, 5), -4, 4), (N, 5), axis=1),
    row("gather_nd", lambda x, i: x[tuple(i)], (4, 4, N), DUPLICATES),
    row("gather_nd", lambda x, i: x[rows_of(i[0])], (2, 4, N), DUPLICATES[None], batch_dims=1),
    row("scatter_nd", lambda x, i, u: assigned(x, tuple(i), u), (4, N), DUPLICATES[:1], (3, N)),
    row("scatter_nd", lambda x, i, u: added(x, tuple(i), u), (4, N), DUPLICATES[1:], (3, N), mode="add"),
    row(
        "sparse_to_dense",
        lambda i, values, default: assigned(np.full(5, default), i, values),
        Integers((N,), 0, 5),
        (N,),
        (),
        output_shape=5,
    ),
    row("one_hot", lambda i, on, off: hot(i, on, off, 3, 0), Integers(M, -1, 4), (), (), depth=3, axis=0),
    row("one_hot", lambda i, on, off: hot(i, on, off, 3), Integers(M, 0, 3), np.array(1.0), np.array(1.0), depth=3),
]

SORTING = [
    row("sort", lambda x: np.sort(x, 0), (N, 2), axis=0),
    row("sort", np.sort, TIES, smooth=False),
    row("argsort", lambda x: np.argsort(x, stable=True), TIES),
    row("argsort", lambda x: np.argsort(-x, stable=True), Integers((N, 11), 0, 4), is_ascend=False),
    row("tsr.order", lambda x: np.argsort(x, stable=True), Integers((N, 11), 0, 4)),
    row("topk", lambda x: top(x, 2), M, k=2),
    row("topk", lambda x: top(x, 1, 1)[0], M, is_ascend=True, ret_type="values"),
    row("searchsorted", np.searchsorted, ints(-3, 0, 0, 0, 2, 5), Integers(M, -4, 7)),
    row("searchsorted", lambda a, v: np.searchsorted(a, v, "right"), np.sort(EDGES), EDGES, right=True),
]

DYNAMIC = [
    row("dyn_reshape", lambda x, _: x.reshape(len(x), 3, 2), CUBE, ints(0, -1, 2)),
    row("dyn_reshape", lambda x, _: x.reshape(len(x) * 2, 3), CUBE, ints(-3, 0).astype(np.int32)),
    row("dyn_zeros", np.zeros, ints(2, 0, 3), dtype="float64"),
    row("dyn_ones", lambda shape: np.ones(shape, bool), ints(2, 3), dtype="bool"),
    row("dyn_full", lambda fill, shape: np.full(shape, fill), (), ints(2, 3)),
    row("dyn_broadcast_to", np.broadcast_to, (3, 1), ints(2, 3, 4)),
    row("dyn_tile", np.tile, (N, 2), ints(2, 3)),
    row("dyn_tile", lambda x, reps: np.tile(x, (2, 1)), (N, 2), np.float32([2, 1])),
    row("dyn_expand_dims", lambda x, axis: x[:, None, None], M, np.array(-2), num_newaxis=2),
    row("dyn_squeeze", lambda x, axes: x.squeeze(tuple(axes)), (1, N, 1, 2), ints(-2, 0)),
    row("dyn_strided_slice", lambda x, *_: x[1:9, 4:-6:-2], (N, 5), ints(1, 4), ints(9, -6), ints(1, -2)),
    row("dyn_strided_slice", lambda x, *_: x[:, 1:3], M, ints(0, 1), ints(-1, 2), ints(1, 1), slice_mode="size"),
    row("dyn_pad", lambda x, w, c: np.pad(x, w, constant_values=c), (N, 2), np.array([[1, 0], [2, 1]]), ()),
    row("dyn_pad", lambda x, w: np.pad(x, w, "reflect"), (N, 3), np.array([[0, 0], [2, 1]]), pad_mode="reflect"),
    row("dyn_one_hot", hot, Integers((N,), 0, 4), (), (), np.array(4)),
    row(
        "dyn_sparse_to_dense",
        lambda i, values, default, shape: assigned(np.full(shape, default), tuple(i.T), values),
        np.array([[0, 1], [1, 2], [0, 1]]),
        (3,),
        (),
        ints(2, 3),
    ),
    row("dyn_topk", top, M, np.array(3)),
]

CASES = ELEMENTWISE + REDUCTIONS + SHAPES + CREATION + JOINING + PRODUCTS + INDEXING + SORTING + DYNAMIC

REFUSALS = [
    refusal("add", r"shapes \[3, 4\] and \[5\] do not broadcast", M, (5,)),
    refusal("add", "element types differ: f64 and i64", M, Integers(M), error=TypeError),
    refusal("divide", "expected floats, found i64", Integers(M), Integers(M), error=TypeError),
    refusal("power", "negative power -2", Integers((2,)), ints(1, -2)),
    refusal("where", "expected booleans or integers, found f64", M, M, M, error=TypeError),
    refusal("sum", "axis 2 is out of range for rank 2", M, axis=2),
    refusal("max", r"axis 1 of the shape \[3, 0\] has no element", (3, 0), axis=1),
    refusal("argmin", "has no element", (0,)),
    refusal("reshape", r"cannot reshape \[3, 4\] to \[5, -1\]", M, newshape=[5, -1]),
    *(
        refusal("reshape", "cannot reshape", M, newshape=newshape)
        for newshape in ([-1, -1], [0, 0, 0], [0, -3], [-5, 12], [-4, -1, -1, 4], [-4, 2, -1, 4], [0, -4, 2])
    ),
    refusal("squeeze", "axis 1 has the extent 4, not 1", M, axis=1),
    refusal("transpose", "not a permutation", M, axes=[0, 0]),
    refusal("broadcast_to", "do not broadcast", M, shape=[3, 1]),
    refusal("collapse_sum_like", "do not broadcast", M, (2,)),
    refusal("sliding_window", "does not fit", M, axis=1, window_shape=5, strides=1),
    refusal("arange", "the step is zero", (), (), np.array(0.0)),
    refusal("arange", "has no length", (), np.array(NAN), ()),
    refusal("concatenate", r"cannot concatenate the shapes \[3, 4\] and \[3, 5\]", M, (N, 5)),
    refusal("stack", "cannot stack", M, (N, 5)),
    refusal("split", "cannot split an extent of 3", M, sizes=[-1, -1]),
    refusal("pad", "cannot extend the empty axis 0", (0,), pad_width=[[1, 0]], pad_mode="edge"),
    refusal("pad", "crop more", (2,), pad_width=[[-2, -1]]),
    refusal("matmul", r"cannot multiply the shapes \[3, 4\] and \[1, 2\]: 4 is not 1", M, (1, 2)),
    refusal("einsum", "the extents 4 and 3 do not broadcast", M, M, equation="ij,jk"),
    refusal("einsum", "must stand once", M, equation="ij->ik"),
    refusal("getitem", "index -4 is out of bounds for axis 0 with size 3", M, np.array(-4), error=IndexError),
    refusal("getitem", "index 4 is out of bounds for axis 1 with size 4", M, ints(0, 4), at=":, ?", error=IndexError),
    refusal("getitem", "index 3 is out of bounds for axis 0 with size 3", (3, 0), np.array(3), error=IndexError),
    refusal("getitem", "a mask of the shape", M, Booleans((4,)), error=IndexError),
    refusal("getitem", "the step of a slice is zero", M, np.array(0), at="::?"),
    refusal("getitem", "expected an integer, a slice", M, at="1;2"),
    refusal("setitem", "do not broadcast", M, (3,), np.array(0)),
    refusal("take", "index 4 is out of bounds", M, ints(4), axis=1, mode="raise", error=IndexError),
    refusal("take", "out of bounds", (0,), ints(0), error=IndexError),
    refusal("scatter", "index 7 is out of bounds", (3,), ints(7), (1,), axis=0, error=IndexError),
    refusal("topk", "cannot take 5 elements of 4", M, k=5),
    refusal("dyn_reshape", r"cannot reshape \[3, 4\] to \[5, 5\]", M, ints(5, 5)),
    refusal("dyn_reshape", "cannot reshape", M, ints(-2, 1)),
    refusal("dyn_reshape", "cannot reshape", (0,), ints(2**32, 2**32)),
    refusal("dyn_zeros", "negative extent", ints(2, -1), dtype="float32"),
    refusal("dyn_tile", "negative extent", M, ints(-1, -1)),
    refusal("dyn_expand_dims", "axis 3 is out of range", M, np.array(3)),
    refusal("dyn_squeeze", "cannot drop the axes", (1, 1), ints(0, -2)),
    refusal("dyn_topk", "cannot take -1 elements", M, np.array(-1)),
]
