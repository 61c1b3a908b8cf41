"""Arrays keep NumPy's meaning in compiled code: their aliases, their views, and what the caller sees of assignments."""

import copy
import dataclasses
import functools
import sys

import numpy as np
import pytest
import scipy.optimize
from numpy.testing import assert_allclose, assert_array_equal

import pullback as pb

X = np.array([0.5, -1.5, 2.0, 3.0])
CASES = []


def case(f):
    """A function of a vector and a traced integer. It must give what Python gives, and leave the vector the same."""
    CASES.append(f)
    return f


def assert_same(actual, expected):
    for got, want in zip(pb.tree.leaves(actual), pb.tree.leaves(expected), strict=True):
        assert_allclose(got, want, rtol=1e-12, strict=True)


def as_python(f, *args, compiled=None):
    ours, plain = copy.deepcopy(args), copy.deepcopy(args)
    assert_same(((compiled or pb.jit(f))(*ours), ours), (f(*plain), plain))


# Arrays that the function makes


@case
def view_with_a_traced_index(x, k):
    t = np.zeros((3, 2))
    row = t[k]
    t[k, 0] = x[0]
    row[1] += 4
    return row, t


@case
def views_made_before_anything_is_traced(x, k):
    t = np.arange(24.0).reshape(2, 3, 4)
    views = [t[1, ::-1], t.T[1:3], t.reshape(6, 4)[2:5, 1], t.ravel()[3::5], np.diagonal(t), t[0, 1, 2, ...]]
    for i, view in enumerate(views[:4] + views[5:]):
        view += x[i % 4]
    return t, [view.copy() for view in views]


@case
def reshapes_of_a_traced_array(x, k):
    y = np.outer(x, x) * 2
    flat, half = y.ravel(), y[2:].reshape(2, 2, 2)
    flat[k] = 7
    half[1, 0] = x[:2]
    y.flat[::5] += 1
    return y, flat * 1, half * 1


@case
def containers_and_out(x, k):
    state, scratch = {"u": np.zeros(4)}, np.empty(4)
    alias = state["u"]
    state["u"][:] = x
    np.multiply(x, alias, out=scratch)
    np.divide(1, x, out=scratch, where=x > 1)
    np.add.at(alias, [0, 0, 2, k], scratch)
    np.dot(np.eye(4)[::-1], x, out=(other := np.ones(4)))
    return state["u"], other


@case
def methods_that_assign(x, k):
    a, b, c, d = (np.ones(4) for _ in range(4))
    a.fill(x[k])
    np.copyto(b, x, where=x > 0)
    b.sort()
    c.put([0, 3, 2], x[:2])
    np.putmask(d, x > 0, x[::-1])
    return a, b, c, d, np.asanyarray(d).view()


@case
def the_first_power_is_the_matrix_itself(x, k):
    matrix = np.outer(x, x)
    np.linalg.matrix_power(matrix, 1)[k] = 7
    np.linalg.matrix_power(matrix, 2)[0] = 8
    return matrix


@case
def rank_0(x, k):
    bias, total, scalar = np.zeros_like(x[0]), np.array(1.0), x[0]
    aliases = [bias, total, scalar]
    for item in aliases:
        item += x[k]
    return bias, total, scalar


@dataclasses.dataclass
class Buffers:
    history: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(40))


def record(buffers, i, value):
    buffers.history[i] += value


@case
def callee_fills_an_attribute_in_a_loop(x, k):
    buffers = Buffers()
    for i in range(40):
        if x[i % 4] > 0:
            record(buffers, i, x[k] * i)
    twin = copy.deepcopy(buffers)
    twin.history[0] = 9
    return buffers.history, twin.history


@case
def generator_sees_assignments(x, k):
    def sums(table):
        for row in table:
            yield row.sum()

    table = np.zeros((2, 4))
    pending = sums(table)
    table[1] = x
    return list(pending)


@case
def known_values_serve_anything(x, k):
    shape, mask, words = np.array([2, 2]), np.arange(4) % 2 == 0, np.array(["a", "bc"])
    shape[0] += 2
    order = np.arange(4, dtype=np.uint8)
    np.random.default_rng(0).shuffle(order)
    spectrum = np.fft.fft(np.arange(4))
    assert isinstance(shape, np.ndarray) and type(mask) is np.ndarray and words[1] == "bc"
    scale = [1.0, 2.0, 3.0][shape[1]] if mask.any() else 0
    return np.broadcast_to(x[mask], shape) * scale, x[order] * spectrum.imag


# The caller's arrays


@case
def into_an_argument(x, k):
    x[1:][k] = 1
    x *= 2
    return x.sum()


@case
def into_an_argument_on_some_paths(x, k):
    for _ in range(k + 2):
        for i in range(3):
            if x[i] > x[i + 1]:
                x[i], x[i + 1] = x[i + 1], x[i] + 1


# Variables that may be one array or another


@case
def swapped_buffers(x, k):
    other = x.copy()
    for _ in range(k + 2):
        other[1:] = np.sin(x[:-1] + x[1:])
        x, other = other, x
    return x * 1


@case
def three_buffers_in_turn(x, k):
    old, now, new = first = [np.zeros(4), x, np.ones(4)]
    for _ in range(k + 3):
        for i in range(k):
            new[i] = 2 * now[i] - old[i + 1]
        spare = old
        old, now, new = now, new, spare
    return first[0], first[2], new is x


@case
def the_argument_only_in_the_first_trip(x, k):
    for _ in range(k - 1):
        x[0] = 0
        x = x + np.roll(x, 1)
    x /= x.sum()
    return x * 1


@case
def either_array(x, k):
    a, b = x + 1, np.ones(4)
    chosen = a if k > 1 else b
    chosen[0] = 0
    b[1] = 5
    return a, b, chosen * 1


@case
def a_new_known_array_in_each_trip(x, k):
    for _ in range(k):
        x[0] += 1
        x = np.ones(4)
    return x * 1


# Recursion


def partitioned(a, low, high):
    i = low
    for j in range(low, high):
        if a[j] < a[high]:
            a[i], a[j] = a[j], a[i]
            i += 1
    a[i], a[high] = a[high], a[i]
    return i


@case
def quicksort_by_bounds(x, k):
    def sort(a, low, high):
        if low < high:
            calls[0] += 1
            middle = partitioned(a, low, high)
            sort(a, low, middle - 1)
            sort(a, middle + 1, high)

    calls = np.zeros(1)
    sort(x, 0, len(x) - 1)
    return calls


@case
def quicksort_by_views(x, k):
    def sort(a):
        if len(a) > 1:
            middle = partitioned(a, 0, len(a) - 1)
            sort(a[:middle])
            sort(a[middle + 1 :])

    y = np.concatenate([x, np.sin(x), -x])
    sort(y[k:])
    return y, y.item(k), y.reshape(3, 4).item(1, k), y[:2].tolist()


def test_gradient_through_a_recursion_that_assigns(monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")  # which spares ten seconds of compiling
    pb.check_grad(lambda x: quicksort_by_views(x, 1)[0], (X,))


def test_a_recursion_may_not_read_what_its_parameter_is_a_view_of():
    def f(x, k):
        def fill(a, n):
            if n > 0:
                a[0] = x.sum()
                fill(a[n % 2 :], n - 1)

        fill(x, k)

    with pytest.raises(pb.Error, match="may share memory"):
        pb.jit(f)(X.copy(), 3)


@pytest.mark.parametrize("f", CASES)
def test_as_python(f):
    compiled = pb.jit(f)
    as_python(f, X, 1, compiled=compiled)
    as_python(f, -X, 2, compiled=compiled)


def test_a_debugger_changes_nothing():
    def debugger(frame, event, argument):
        if frame.f_code.co_filename == __file__:
            repr(frame.f_locals)
            return debugger

    previous = sys.gettrace()
    sys.settrace(debugger)
    try:
        as_python(containers_and_out, X, 1)
    finally:
        sys.settrace(previous)


def test_uniform_arrays_are_no_data():
    staged = pb.jit(lambda x: (np.zeros((1000, 1000)) + x) * np.full(1000, 2.0) + np.empty(1000)).stage(1.0)
    assert not staged.captured
    assert len(pb.to_text(staged.module)) < 2000


def jacobi(steps, a, b):
    for _ in range(steps):
        b[1:-1] = (a[:-2] + a[1:-1] + a[2:]) / 3
        a[1:-1] = (b[:-2] + b[1:-1] + b[2:]) / 3


def test_strided_arguments_that_do_not_overlap():
    ours, plain = (np.arange(18.0).reshape(9, 2) ** 2 for _ in range(2))
    compiled = pb.jit(jacobi)
    for _ in range(2):
        compiled(3, ours[:, 0], ours[::-1, 1])
        jacobi(3, plain[:, 0], plain[::-1, 1])
    assert_allclose(ours, plain)


def test_arguments_that_cannot_be_assigned_into_are_refused_and_unchanged():
    compiled, a, frozen = pb.jit(jacobi), np.arange(9.0) ** 2, np.ones(8)
    frozen.flags.writeable = False
    compiled(1, np.ones(8), np.ones(8))
    for args, reason in [
        ((a[1:], a[:-1]), "shares memory"),
        ((a, a[:]), "shares memory"),
        ((a[1:], frozen), "read-only"),
    ]:
        with pytest.raises(pb.Error, match=rf"test_arrays.py:\d+: .*{reason}"):
            compiled(1, *args)
    with pytest.raises(pb.Error, match="shares memory"):
        pb.jit(lambda b: jacobi(1, a, b))(a[::-1])
    assert_array_equal(a, np.arange(9.0) ** 2)


def test_a_reshape_is_a_view_only_of_a_contiguous_argument():
    def f(a):
        a.reshape(-1)[1] = 9

    as_python(f, np.ones((2, 3)))
    with pytest.raises(pb.Error, match="contiguous"):
        pb.jit(f)(np.ones((3, 2)).T)


def test_captured_arrays_are_assigned_into_at_each_call():
    count, log = np.zeros((), int), np.zeros(3)

    @pb.jit
    def f(x):
        log[count] = x
        count[...] += 1

    for x in (4.0, 5.0):
        f(x)
    assert (count, log.tolist()) == (2, [4, 5, 0])


def test_captured_views_of_one_array():
    def f(x):
        nonlocal inner
        inner += x
        return head.sum()

    grid = np.zeros(4)
    inner, head, compiled = grid[1:-1], grid[:2], pb.jit(f)
    assert [compiled(1.0), compiled(2.0)] == [1, 3]
    head = grid[1:3]
    assert (compiled(1.0), grid.tolist()) == (8, [0, 4, 4, 0])


def test_asarray_chkfinite():
    compiled = pb.jit(lambda x: np.asarray_chkfinite(x) * 2)
    assert_array_equal(compiled(X), X * 2)
    with pytest.raises(ValueError, match="infinities"):
        compiled(X * np.inf)


def test_results_share_memory_as_in_python():
    table, a = np.arange(4.0), np.ones((3, 2))

    def f(a, k):
        y = a * 2
        return a, a.T[1], a[k], table[1:], y, y[0]

    for _ in range(2):
        same, column, row, tail, y, first = pb.jit(f)(a, 2)
    assert same is a
    column[0], row[0], tail[0], first[0] = 5, 6, 7, 8
    assert (a[0, 1], a[2, 0], table[1], y[0, 0]) == (5, 6, 7, 8)


def test_a_scalar_that_is_passed_back_stays_a_scalar():
    @pb.jit
    def tick(t):
        t += 1
        return t

    times = [0.0]
    for _ in range(3):
        times.append(tick(times[-1]))
    assert times == [0, 1, 2, 3]
    tick(boxed := np.array(1.0))
    assert boxed == 2
    total = pb.jit(np.sum)(np.ones(3))
    assert [tick(total), tick(total), total, tick(boxed), boxed] == [4, 4, 3, 3, 3]


def test_an_array_that_is_passed_twice_and_assigned_into():
    def axpy(a, b, out):
        out[0] = 5
        return np.add(a, 2 * b, out=out)

    compiled = pb.jit(axpy)
    for places in [(0, 1, 0), (0, 1, 2), (0, 0, 0), (0, 1, 0), (0, 1, 0), (0, 1, 1), (0, 1, 0), (0, 1, 2)]:
        ours, theirs = ([np.arange(3.0) + k for k in range(3)] for _ in range(2))
        assert compiled(*(ours[i] for i in places)) is ours[places[2]]
        axpy(*(theirs[i] for i in places))
        assert np.array_equal(ours, theirs)


def test_whether_two_arguments_are_one_array():
    w, x = np.ones(2), np.ones(2)
    f = pb.jit(lambda a, b: 1 * (a is b) + 2 * (a is w))
    assert [f(x, b) for b in (x, x + 1, x + 1, x, x, x + 1)] == [1, 0, 0, 1, 1, 0]
    with pytest.raises(pb.Error, match="`is` a captured array"):
        f(w, x)


def test_to_donate_a_result_spares_the_arrays_that_it_shares_memory_with():
    double = pb.jit(lambda x: 2 * x, donate_argnums=0)
    for _ in range(3):
        same, view, first, second = pb.jit(lambda x: (x, x[:], *[x + 1] * 2))(x := np.ones(3))
        assert [double(y)[0] for y in (same, view, first)] == [2, 2, 4]
        assert (x[0], second[0]) == (1, 2)
        assert double(own := np.ones(3)) is own


def relax(u, work, rate):
    work[:] = np.sin(u) * rate
    u[1:] += work[:-1]
    return np.sum(u * u)


@pytest.mark.parametrize("outer", [lambda f: f, pb.jit], ids=["alone", "jitted"])
def test_transformations_assign_once(outer):
    def pure(u):
        return relax(u.copy(), np.zeros_like(u), 0.5)

    u, work = X.copy(), np.zeros(4)
    relax(u, work, 0.5)
    for transform in (
        pb.grad,
        pb.hessian,
        pb.checkpoint,
        lambda f: lambda u, *rest: pb.vjp(lambda v: f(v, *rest), u)[1](1.0),
    ):
        ours = X.copy(), np.zeros(4)
        assert_same((outer(transform(relax))(*ours, 0.5), ours), (transform(pure)(X), (u, work)))


def test_vmap_assigns_along_the_mapped_axis():
    ours, plain = ([np.outer(X, X[:3]), np.zeros((3, 4))] for _ in range(2))
    expected = [relax(plain[0][:, i], plain[1][i], 0.5) for i in range(3)]
    assert_same((pb.vmap(relax, (1, 0, None))(*ours, 0.5), ours), (np.array(expected), plain))
    with pytest.raises(pb.Error, match="not mapped"):
        pb.vmap(relax, (1, None, None))(ours[0], np.zeros(4), 0.5)


def test_gradient_through_assignments_into_arguments():
    u = X.copy()
    pb.check_grad(relax, (u, np.zeros(4), 0.5), order=2)
    assert_array_equal(u, X)


def test_gradient_through_swapped_buffers():
    pb.check_grad(lambda x, k: swapped_buffers(x, k) * x, (X, 1), argnums=0)


def test_an_argument_of_grad_that_is_also_captured_is_refused():
    def f(x):
        return pb.grad(lambda y: relax(y, np.zeros(4), 1.0) * x[1])(x)

    with pytest.raises(pb.Error, match="may share memory"):
        pb.jit(f)(X.copy())


# What NumPy computes from captured arrays


def unpacked(x, w):
    a, b, _, _ = w
    return x * a + max(*w) + b


def updated_copies(x, w):
    u, t = w.copy(), np.zeros(4)
    u[0] = 0
    t[1:] += w[:3]
    return x * u + t


def through_a_library(x, w):
    return x * scipy.optimize.fsolve(lambda v: v - w, np.ones(4)) + np.unique(w)[0]


@pytest.mark.parametrize(
    ("use", "traces"),
    [
        (lambda x, w: x * (w**2).sum() + w.T[0] * w[1], 1),
        (lambda x, w: x * sum([w, w]) + functools.reduce(np.add, [w, w]), 1),
        (lambda x, w: x * np.array([w[0], w[1], 1, w.max()]), 1),
        (updated_copies, 1),
        (lambda x, w: x[w > 4].sum() + (x if w[0] > 1 else -x), 2),
        (unpacked, 2),
        (through_a_library, 2),
    ],
)
def test_numpy_on_a_captured_array_follows_it(use, traces, capsys):
    w = X.copy()
    compiled = pb.jit(lambda x: print("tracing") or use(x, w))
    for _ in range(2):
        assert_allclose(compiled(X), use(X, w))
        w *= 10
    assert capsys.readouterr().out.count("tracing") == traces


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.int32, complex, ">f8"])
def test_captured_arrays_of_any_element_type(dtype):
    w = np.arange(4).astype(dtype)
    compiled = pb.jit(lambda x: x * w.real + abs(w).sum())
    for _ in range(2):
        assert_allclose(compiled(X), X * w.real + abs(w).sum())
        w *= 10


def test_what_a_library_assigns_into_a_captured_array_happens_at_each_call():
    ours, plain = np.arange(4.0), np.arange(4.0)
    compiled = pb.jit(lambda: np.random.default_rng(1).shuffle(ours))
    for _ in range(3):
        compiled()
        np.random.default_rng(1).shuffle(plain)
        assert_array_equal(ours, plain)


def test_arrays_that_escape_are_plain_and_keep_their_views():
    kept = {}

    def f(x):
        kept["grid"] = np.zeros((2, 2))
        kept["row"] = kept["grid"][1]
        return x

    pb.jit(f)(1.0)
    kept["row"][0] = 3
    assert type(kept["grid"]) is np.ndarray
    assert kept["grid"].tolist() == [[0, 0], [3, 0]]
