"""NumPy's functions on traced arrays give what they give on plain ones: values, shapes and element types."""

import contextlib
import inspect
import itertools
import warnings

import numpy as np
import pytest
from helpers.operators.harness import THOROUGH
from numpy.lib.stride_tricks import sliding_window_view

import pullback as pb
from pullback.frontend.numpy import quantiles
from pullback.frontend.tracing.tracer import FUNCTIONS, SAME_AS_FUNCTION, UFUNCS

rng = np.random.default_rng(0)
ARRAYS = {
    "s": np.array(0.75),
    "v": rng.normal(size=5),
    "u": rng.normal(size=3).astype(np.float32),
    "m": rng.normal(size=(3, 5)),
    "t": rng.normal(size=(2, 3, 5)).astype(np.float32),
    "k": np.array(2),
    "i": np.array([2, 0, 2, 1, 0], np.int32),
    "b": rng.random((3, 5)) < 0.5,
    "odd": np.array([np.nan, 1, -np.inf, np.inf, 0]),
}
DTYPES = [np.float32, np.float64, np.int32, np.int64, np.bool_]

EXPRESSIONS = """
    np.shape(m)[1] + np.ndim(m) + np.size(m) + np.size(t, 1)
    u.astype(int), np.astype(i, np.float32), np.copy(m), m.copy(), np.real(m), np.iscomplexobj(m), np.isrealobj(m)
    u.astype(np.result_type(u, 2.0, i))
    np.where(b, m, 0), np.where(i, 1.0, 2), np.where(u > 0, u, 2.5), np.where(b)
    np.select([v > 1, v > 0], [v, i], -1)
    np.clip(m, -0.5, v), u.clip(0), np.clip(i, None, 1), np.clip(i, 0.5, 1.5), np.clip(m, max=0)
    np.round(m, 2), np.around(u), (i * 17).round(-1), np.round(i)
    np.nan_to_num(odd), np.nan_to_num(odd, nan=2, posinf=3)
    np.isclose(odd, odd), np.isclose(odd, odd + 1e-9, equal_nan=True), np.allclose(m, v)
    np.sinc(m), np.sinc(v / 50), np.sinc(i), np.i0(v), np.polyval([2, -1, 3], u)
    np.interp(m * 2, np.sort(v), i), np.interp(v, [0, 1], [3, 5], left=-1), np.interp(v, [0.0], [2.0])
    m.sum(), b.sum(0), np.sum(i), np.sum(t, (0, -1), keepdims=True)
    np.sum(u, dtype=float), np.sum(m, where=b, initial=2)
    np.prod(m, 1), i.prod(), np.prod(m, where=b, initial=2)
    m.max(1), np.amax(i), np.min(t, (0, 1)), np.amin(b), np.max(m, 1, where=b, initial=-0.5), np.min(v[:0], initial=3)
    np.all(i), b.any(1), np.any(m, where=b), np.count_nonzero(b, 0), np.ptp(m, 0)
    np.argmax(t), t.argmin(1), np.argmax(m, 0, keepdims=True), np.argmin(odd)
    np.mean(i), t.mean((0, 2)), np.mean(b), np.mean(m, where=b), np.average(m), np.average(m, 0, u)
    np.var(m), t.var(1, ddof=1), np.std(i), np.std(t, -1, ddof=2, keepdims=True)
    np.nansum(odd[:2]), np.nanmean(odd[:2]), np.nanmax(odd[:3]), np.nanmin(odd[:, None], 1), np.nanmin(i)
    np.quantile(u, [0, 1]), np.nanmedian(v[:0]), np.nanmin(m, 1, where=b, initial=9), np.einsum(m, [0, 1], [1])
    np.cov(m), np.cov(v, i, bias=True), np.cov(m, rowvar=False, ddof=2), np.cov(u)
    [np.linalg.matrix_power(m[:, :3], n) for n in (0, 1, 5, -2)]
    [np.linalg.norm(m, ord, 1) for ord in (None, 2, 1, 0, 3, np.inf, -np.inf)], np.linalg.norm(t), np.linalg.norm(i)
    [np.linalg.norm(t, ord, (2, 1), True) for ord in ("fro", 1, -1, np.inf)]
    np.cumsum(m), i.cumsum(), np.cumsum(b, 1), np.cumprod(t, -2)
    np.add.reduce(m), np.multiply.reduce(m, axis=1), np.maximum.reduce(m, 1), np.minimum.reduce(m, None)
    np.logical_and.reduce(b), np.logical_or.reduce(b), np.logaddexp.reduce(m)
    np.add.accumulate(m), np.multiply.accumulate(m)
    np.subtract.outer(m, u), np.add(u, 1, dtype=float), np.multiply(v, 2, out=np.zeros_like(m))
    np.diff(m), np.diff(t, 2, 1), np.diff(b), np.diff(v, prepend=0, append=u)
    np.gradient(m), np.gradient(u, 0.5), np.trapezoid(m), np.trapezoid(m, u, axis=0), np.trapezoid(u, dx=s)
    t.reshape(-1, 5), np.reshape(t, (t.shape[0], -1)), t.reshape(5, 6, order="F"), s.reshape(1)
    np.ravel(t), t.flatten()
    t.T, t.mT, np.transpose(t, (1, -1, 0)), np.swapaxes(t, 0, 1)
    np.moveaxis(t, [0, 1], [-1, 0]), np.matrix_transpose(t)
    np.squeeze(m[None], 0), np.expand_dims(m, (0, -1)), np.expand_dims(s, 0)
    np.atleast_1d(s, v), np.atleast_2d(v), np.atleast_3d(s, v, m)
    np.broadcast_to(v, (2, 5)), np.broadcast_to(v, t.shape), np.broadcast_arrays(v, u[:, None], 1.0)
    np.meshgrid(u, v, i), np.meshgrid(u, v, indexing="ij", sparse=True)
    np.flip(t), np.flip(t, 1), np.flipud(m), np.fliplr(m), np.rot90(m), np.rot90(t, -1, (2, 0))
    np.tile(u, (2, 2)), np.tile(m, k), np.repeat(m, 2), m.repeat([1, 0, 3], 0), np.repeat(m, k, 1)
    np.diagonal(t, 1, 1, 2), np.trace(m, -1), np.diag(m, 2), np.diag(u), np.diag(i, -2), np.diag(u > 0, 1)
    sliding_window_view(m, (2, 3)), sliding_window_view(t, 2, axis=-2), np.triu(m, 1), np.tril(u)
    np.zeros_like(m), np.ones_like(i, float), np.full_like(u, s), np.full_like(i, 2.5), np.empty_like(m, shape=(0, 2))
    np.zeros((1, 2), like=m), np.ones(m.shape, int, like=m), np.full((2, 3), u, like=m), np.empty(0, like=m)
    np.array(v, ndmin=2, copy=None, like=m), np.ascontiguousarray(m.T, like=m), np.asanyarray(m, order="C", like=m)
    m.conj(), m.conjugate()
    np.array([s, 1], like=m), np.asarray([u, u], float, like=m), np.arange(k, like=m), np.arange(s, 4, 0.5, like=m)
    np.eye(k, 3, 1, like=m), np.linspace(s, 2, 7), np.linspace(u, 2, 4, False), np.linspace(0, s, 1)
    np.concatenate([m, m[:1]]), np.concatenate((u, i, [1.0]), axis=None), np.append(u, 1.0), np.stack([v, i], -1)
    np.vstack([m, v]), np.hstack([s, v]), np.hstack([m, m]), np.dstack([v, v]), np.column_stack([u, m])
    np.split(m, 3), np.split(v, [1, 3]), np.split(v, 1), np.array_split(v, 3), np.vsplit(m, [2]), np.hsplit(m, 5)
    np.roll(m, 2), np.roll(m, -k, 1), np.roll(t, (1, 7), (0, 2)), np.roll(m, 1, (0, 1))
    np.pad(m, 1), np.pad(m, [(1, 0), (0, 2)], constant_values=s)
    np.pad(m, (1, 2), constant_values=(3, 4)), np.pad(v, k)
    [np.pad(m, (1, 6), mode) for mode in ("edge", "wrap", "reflect", "symmetric")]
    np.take(m, i), m.take([-1, 0], 1), np.take(m, i * 3, 0, mode="wrap"), np.take(v, k)
    np.take_along_axis(m, np.argsort(m), 1), np.take_along_axis(m, i[None], 0), np.take_along_axis(m, i, None)
    np.argwhere(b), np.nonzero(i), b.nonzero(), np.flatnonzero(b), np.compress(u > 0, m, 0)
    np.bincount(i), np.bincount(i, v, 6), np.bincount(i[:0])
    m[b], t[:, b], m[m > 0], t[..., i], m[i, i], m[k], v[k:], v[:k], v[::-k], v[[k, 0]], v[True], v[k > 5], v[[]]
    np.sort(m), np.sort(t, None), np.sort(odd), np.argsort(i, stable=True), m.argsort(0)
    np.searchsorted(np.sort(v), m), np.sort(i).searchsorted(1, "right")
    np.median(t), np.median(m, 1, keepdims=True), np.median(odd), np.quantile(m, [0, 0.3, 1], 0), np.percentile(u, 40)
    np.partition(v, 2)[2], np.argpartition(v, k)[2], np.lexsort((v, i)), np.lexsort((m, b), 0), np.sort(i + 1j * v)
    np.searchsorted(v, m, sorter=np.argsort(v)), np.digitize(m, np.sort(v)), np.digitize(i, [2, 1, 0], True)
    np.nanmedian(odd[:, None] * m.T, 0), np.nanquantile(odd[[0, 1, 4]], [0.2, 1]), np.nanpercentile(m, 30, 1)
    np.var(m, where=b), np.std(m, 1, mean=s, correction=1), np.nanvar(odd[[0, 1, 4]]), np.nanstd(m, 0, ddof=1)
    np.unique(i, True, True, True), np.unique(np.tile(odd, 2)), np.unique(v[:0])
    np.isin(i, [1, 2]), np.isin(odd, np.tile(odd, 9), invert=True), np.setdiff1d(i, [1]), np.repeat(v, i)
    np.histogram(m), np.histogram(v, [-1, 0, 3], density=True), np.histogram(v, 4, (-1, s), weights=v)
    np.histogram(i, 2), np.histogram(v[:0]), np.histogram_bin_edges(u[:1], 3)
    np.block([[m, u[:, None]], [v, s]]), np.choose(i, [v, 1, s]), np.trim_zeros(i), np.trim_zeros(0 * i)
    np.unravel_index(m.argmax(), m.shape), np.ravel_multi_index((i, i), (3, 2), ("raise", "wrap"), "F")
    np.gradient(m, u.cumsum().astype(float), v.cumsum(), edge_order=2), np.interp(m, v, i, period=2)
    np.linspace(v, 2, 4, retstep=True, axis=1), np.can_cast(u, float)
    m.max(0, None, True), np.zeros_like(m, order="F", subok=False), np.reshape(m, -1, copy=True), m.flags.writeable
    np.asfortranarray(m, like=m), m.to_device(m.device), m.compress([True], 0), np.log(m, out=0 * m, where=m > 0)
    np.packbits(b, 1), np.unpackbits(i.astype(np.uint8), count=-3, bitorder="little"), np.matvec(m, v), np.vecmat(u, m)
    m @ v, u @ m, t @ m.T, np.matmul(b, b.T), np.dot(v, i), np.dot(m, t.mT), m.dot(2), np.inner(t, m), np.vdot(m, m)
    np.vecdot(m, v), np.outer(u, m), np.tensordot(t, m), np.tensordot(m, t, ([0], [1])), np.tensordot(u, v, 0)
    np.einsum("...ij,j,i->...", t, v, u), np.einsum("ij->j", m), np.kron(m, u), np.einsum(t, [..., 1], v, [1])
    np.cross(m.T, u), np.cross(m, m**2, axis=0)
    [f(v, w, mode) for f in (np.convolve, np.correlate) for w in ([1, 2], [1, 2, 4]) for mode in MODES]
    u * 2.5, i * 2.5, i + 1, b + b, b * b, u * k, i / i.sum(), i // 2
    2**i, u**3, u**-3, abs(u) ** 0.5, i < 2**40, divmod(v, 0.3)
"""
NEED_STATIC_SHAPES = """
    [np.quantile(m, [0, 0.03, 0.2, 0.25, 0.5, 0.7, 1], method=method) for method in METHODS]
    np.unique(b, axis=1, return_inverse=True), np.broadcast_shapes(m.shape, (2, 1, 1))
    np.squeeze(m[:1]), np.unstack(m, axis=1), np.polyval(u, m), np.roll(m, i[:2], (0, 1))
    [f(u, w, mode) for f in (np.convolve, np.correlate) for w in (v, v[:4]) for mode in MODES]
    [f(u[:2], w, mode) for f in (np.convolve, np.correlate) for w in (v, v[:4]) for mode in MODES]
"""
STATEMENTS = """
    x[1] = v; x[:, ::-2] = 7; x[k, -1] = s; x[..., None] *= 2
    x[b] = 0; x[x > 0.5] *= 3; x[i, i] = v; x[[0, 2]] += v
    np.add.at(x, (i, 0), v); np.subtract.at(x, i, 1); np.put_along_axis(x, i[None], 9, 0)
    np.fill_diagonal(x, s); np.copyto(x, v, where=b); x[0].fill(3); x.sort(0)
    np.put(x, i, u); np.putmask(np.asanyarray(x, like=m), b, u); x.view().put(0, s); np.sum(m, 0, out=x[1])
    np.put(x, i * 9, u, "wrap"); np.place(x, b, v[:2]); np.fill_diagonal(x, v[:2]); np.nan_to_num(x, copy=False)
    x.reshape(-1)[0] = 1; y = x[1:].ravel(); x[1] = 2; y += 1; x.flat[::4] = s
    y = x[1:]; y[0] = 5; x[2] = 6; x = x + y.sum()
    y = x.T[::2]; y += 1; np.flip(x)[0, 1] = 8; np.squeeze(x[None], 0)[1] = 2
    y = np.split(x, 3)[1]; y *= 2; np.exp(x[0], out=x[2])
    y = x[k, 0]; z = x[[1]]; x[...] = 0; x = x + y + z
    x[1:] = x[:-1]; x[:, 0], x[:, 1] = x[:, 1], x[:, 0]
    y = np.diagonal(x); x += 1; x = y
    y = x.reshape(-1); y[3] = 4; x = y
"""


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


@pytest.fixture(autouse=True)
def _interpreted_unless_thorough(monkeypatch):
    """These tests are about tracing. The case table covers compiled operators."""
    if not THOROUGH:
        monkeypatch.setenv("PULLBACK_INTERPRET", "1")


def function_of(body):
    namespace = {"np": np, "sliding_window_view": sliding_window_view, "MODES": ("full", "same", "valid")}
    namespace["METHODS"] = [*quantiles._AT_AN_ELEMENT, *quantiles._BETWEEN_ELEMENTS]
    exec(f"def f({', '.join(ARRAYS)}): {body}", namespace)
    return namespace["f"]


def assert_same(found, expected):
    found, expected = pb.tree.leaves(found), pb.tree.leaves(expected)
    for i, (a, b) in enumerate(zip(found, expected, strict=True)):
        tolerance = 1e-5 if np.asarray(b).dtype == np.float32 else 1e-7  # some f64 results come from f32 operands
        np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance, strict=True, err_msg=f"result {i}")


def assert_traces_alike(f, dynamic):
    axes = {name: {axis: f"{name}{axis}" for axis in range(x.ndim)} for name, x in ARRAYS.items() if dynamic and x.ndim}
    assert_same(pb.jit(f, dynamic_axes=axes)(**ARRAYS), f(**ARRAYS))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("expression", lines(EXPRESSIONS), ids=lambda line: line[:30])
def test_functions(expression, dynamic):
    assert_traces_alike(function_of(f"return {expression}"), dynamic)


@pytest.mark.parametrize("expression", lines(NEED_STATIC_SHAPES), ids=lambda line: line[:30])
def test_functions_of_static_shapes(expression):
    assert_traces_alike(function_of(f"return {expression}"), False)


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("statements", lines(STATEMENTS), ids=lambda line: line[:30])
def test_assignments_and_views(statements, dynamic):
    assert_traces_alike(function_of(f"x = m.copy(); {statements}; return x"), dynamic)


def test_every_function_is_tried(request):
    text = "".join(path.read_text() for path in request.path.parent.glob("test_*.py"))
    ours = [
        key
        for key, meaning in FUNCTIONS.items()
        if ".frontend.numpy." in inspect.getmodule(getattr(meaning, "func", meaning)).__name__
    ]
    ours = [f for f in ours if not str(getattr(f, "__module__", "")).startswith("numpy.")]  # tested elsewhere
    assert {f.__name__ for f in ours if f.__name__ not in text} <= {"getitem", "setitem"}


RENAMED = {"a_min": "min", "a_max": "max", "other": "b"}


def positional_names(f):
    """After the first, which is the array itself in a method. Of `*rest`, nothing can be misread."""
    found = list(inspect.signature(f).parameters.values())[1:]
    return [RENAMED.get(p.name, p.name) for p in found if p.kind <= p.POSITIONAL_OR_KEYWORD]


def test_an_argument_given_by_position_is_read_as_numpy_reads_it():
    compared = 0
    for function, meaning in FUNCTIONS.items():
        if getattr(function, "__module__", "") in ("numpy", "numpy.linalg") and function is not np.arange:
            method = getattr(np.ndarray, function.__name__, None) if function.__name__ in SAME_AS_FUNCTION else None
            for theirs in filter(None, [function, method]):
                with contextlib.suppress(ValueError):  # older releases have no signatures for what is written in C
                    ours = positional_names(meaning)
                    assert ours == positional_names(theirs)[: len(ours)], theirs
                    compared += 1
    assert compared > 80


@pytest.mark.parametrize(
    "ufunc", [u for u in UFUNCS if isinstance(u, np.ufunc) and not u.signature], ids=lambda ufunc: ufunc.__name__
)
def test_ufuncs_promote_as_numpy_does(ufunc):
    """On every pairing of element types and Python numbers: NumPy's result, or an error where it has none."""
    arrays = [np.array([0.25, 1, 2, 3.5, 5]).astype(dtype) for dtype in DTYPES]
    pairings = [(x,) for x in arrays]
    if ufunc.nin == 2:
        pairings = [(x[::-1], y) for x, y in itertools.product(arrays, [*arrays, 2, 1.5, True])]
        pairings += [(2, x) for x in arrays]
    supported = []
    for operands in pairings:
        with warnings.catch_warnings(action="ignore"):
            try:
                expected = ufunc(*operands)
            except TypeError:
                expected = np.empty(0, object)
        if all(y.dtype != object for y in pb.tree.leaves(expected)):
            supported.append((operands, expected))
        else:
            with pytest.raises(TypeError, match=ufunc.__name__):
                pb.jit(ufunc_on(ufunc))(operands)
    found = pb.jit(lambda every: list(map(ufunc_on(ufunc), every)))([operands for operands, _ in supported])
    assert_same(found, [expected for _, expected in supported])


def ufunc_on(ufunc):
    return lambda operands: ufunc(*operands)


def random_key(rng, shape):
    def bound():
        return None if rng.random() < 0.3 else int(rng.integers(-6, 7))

    key, axis = [], 0
    while axis < len(shape) and rng.random() < 0.9:
        n, kind = shape[axis], rng.choice(["integer", "slice", "slice", "array", "mask", "new", "rest"])
        if kind == "integer":
            key.append(int(rng.integers(-n, n)))
        elif kind == "slice":
            key.append(slice(bound(), bound(), [None, 1, 2, -1, -3][rng.integers(5)]))
        elif kind == "array":
            key.append(rng.integers(-n, n, [(2,), (3, 1), (1,)][rng.integers(3)]))
        elif kind == "mask":
            key.append(rng.permutation(n) < 2)
        elif kind == "new":
            key.append(None)
            continue
        elif not any(item is ... for item in key):
            key.append(...)
            return (*key, *random_tail(rng, shape[axis + 1 :]))
        axis += 1
    return tuple(key)


def random_tail(rng, shape):
    return [rng.integers(-n, n, 2) if rng.random() < 0.5 else int(rng.integers(n)) for n in shape[rng.integers(2) :]]


@pytest.mark.parametrize("traced", [False, True], ids=["plain key", "traced key and extents"])
def test_random_indices(traced):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(3, 4, 2, 5))

    def trace(item):
        if isinstance(item, slice):
            return slice(*map(trace, (item.start, item.stop, item.step)))
        return pb.asarray(np.array(item)) if isinstance(item, int | np.ndarray) else item

    def read_and_write(x, update, key):
        written, added = x.copy(), x.copy()
        written[key] = update
        np.add.at(added, key, update)
        return x[key], written, added

    for _ in range(600 if THOROUGH else 20 if traced else 80):
        key = random_key(rng, x.shape)
        update = rng.normal(size=x[key].shape)
        f = pb.jit(
            lambda x, update, key=key: read_and_write(x, update, tuple(map(trace, key)) if traced else key),
            dynamic_axes={"x": dict(enumerate("abcd"))} if traced else {},
        )
        assert_same(f(x, update), read_and_write(x, update, key))


def test_static_extents_stay_static():
    def f(x):
        n = x.shape[0]
        shapes = [
            y.shape[1:] for y in (x[1:, ::2], x.reshape(n, -1), x.reshape(-1, 2), np.broadcast_to(x[0], (n, 3, 4)))
        ]
        assert shapes == [(2, 4), (12,), (2,), (3, 4)]
        return x

    pb.jit(f, dynamic_axes={"x": {0: "n"}})(np.ones((2, 3, 4)))


@pytest.mark.parametrize(
    ("statements", "error", "message"),
    [
        ("np.array2string(v)", NotImplementedError, "numpy.array2string is not supported"),
        ("np.isnat(v)", NotImplementedError, "isnat is not supported"),
        ("np.histogram(v, 'auto')", NotImplementedError, "numpy.histogram: bins='auto' is not supported"),
        ("np.histogram(odd)", ValueError, "the range must be finite"),
        ("np.choose(i, [v, v])", ValueError, "an index is out of bounds"),
        ("np.linalg.norm(m, 3)", NotImplementedError, "norm: ord=3 over 2 axes"),
        ("np.exp(v, dtype=np.longdouble)", TypeError, "computes in float128"),
        ("v.astype(np.longdouble)", TypeError, "not float128"),
        ("np.sum(m, k)", TypeError, "an axis must be a Python integer"),
        ("v[5]", IndexError, "index 5 is out of bounds for axis 0 with size 5"),
        ("v[-k * 3]", IndexError, "index -6 is out of bounds"),
        ("v[0, 0]", IndexError, "cannot take 2 indices"),
        ("v[v]", IndexError, "integers or booleans"),
        ("v[np.ones(4, bool)]", IndexError, "a mask of the shape"),
        ("np.average(v, weights=0 * v)", ZeroDivisionError, "the weights sum to zero"),
        ("np.quantile(v, 0.5, weights=v)", NotImplementedError, "argument 'weights'"),
        ("m @ m", ValueError, "5 is not 3"),
        ("x = m.copy(); np.broadcast_to(x, t.shape)[0] = 1", ValueError, "cannot assign through this view"),
        ("x = m.copy(); x.T.reshape(-1)[0] = 1; x + 1", ValueError, "may share memory"),
        ("x = m.copy(); y = x[:, 1:].ravel(); x[0] = 1; y + 1", ValueError, "may share memory"),
    ],
)
def test_errors_name_the_line(statements, error, message):
    with pytest.raises(error, match=message) as caught:
        pb.jit(function_of(f"{statements}; return s"))(**ARRAYS)
    assert isinstance(caught.value, pb.Error)
    assert str(caught.value).startswith("<string>:1: ")


@pytest.mark.parametrize(
    ("f", "x", "expected"),
    [
        (abs, [0, -2], [0, -1]),
        (lambda x: np.maximum(x, 1), [1, 2], [0.5, 1]),
        (lambda x: np.clip(x, 0, 1), [0, 1, 2], [1, 1, 0]),
        (np.linalg.norm, [0, 0], [0, 0]),
        (lambda x: np.hypot(x[0], x[1]), [0, 0], [0, 0]),
        (np.sinc, [0], [0]),
        (lambda x: x.astype(int).astype(float), [1.5], [0]),
        (lambda x: np.logaddexp(x[0], x[1]), [-np.inf, -np.inf], [0.5, 0.5]),
        (lambda x: np.logaddexp(x[0], x[1]), [np.inf, 0], [1, 0]),
        (np.logaddexp.reduce, [-np.inf, 1000, 1000], [0, 0.5, 0.5]),
        (np.median, [3, 1, 2, 9], [0.5, 0, 0.5, 0]),
    ],
)
def test_slopes_at_kinks_and_infinities(f, x, expected):
    assert_same(pb.grad(lambda x: np.sum(f(x)))(np.array(x, float)), np.array(expected, float))
