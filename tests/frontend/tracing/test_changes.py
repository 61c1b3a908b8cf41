"""What a function changes in its arguments and in the objects that it captures, it changes at each call."""

import collections
import contextlib
import dataclasses
import functools
import itertools
import logging
import queue

import numpy as np
import pytest
from helpers.captures import assert_alike, count_traces
from numpy.testing import assert_allclose

import pullback as pb

CHANGES = []
CALLS = 0
Pair = collections.namedtuple("Pair", "first second")


class State:
    def __init__(self):
        self.w, self.steps, self.total, self.flag = np.ones(2), 0, 0.0, True
        self.pending = ()
        self.log, self.table, self.seen = [], {"a": 1.0, "b": 2.0}, set()
        self.recent, self.groups = collections.deque(maxlen=2), collections.defaultdict(list)

    doubled = property(None, lambda self, x: setattr(self, "total", self.total + 2 * x))

    @contextlib.contextmanager
    def counted(self):
        yield
        self.steps += 1


@dataclasses.dataclass
class Layer:
    w: np.ndarray


def change(most_traces):
    return lambda f: CHANGES.append(pytest.param(f, most_traces, id=f.__name__))


@change(1)
def attributes(s, x):
    s.w, s.last, s.name = s.w * x, x, "stepped"


@change(2)
def counters(s, x):
    s.steps += 1
    s.total = s.total + 0.5**s.steps


@change(1)
def a_value_that_is_there_already(s, x):
    s.flag = True


@change(3)
def an_empty_tuple(s, x):
    s.before, s.pending = s.pending, ()


@change(1)
def a_growing_log(s, x):
    s.log.append({"loss": np.sum(s.w * x), "pair": Pair(x * 2, [1, "a"])})
    s.log.extend([1, 2.0])


@change(3)
def items_and_their_order(s, x):
    del s.table["a"]
    s.table["a"] = s.w * x


@change(4)
def methods_of_containers(s, x):
    s.seen.add("step")
    s.recent.append(s.w * x)
    s.groups["all"].append(x * x)
    s.table.update(c=1)


@change(1)
def a_new_object(s, x):
    s.inner = State()
    s.inner.w, s.inner.layer = s.w + x, Layer(s.w * x)


@change(2)
def in_long_loops_and_branches(s, x):
    for i in range(40):
        s.w = s.w * 0.9 + x
        s.log.append(s.w[0] * i)
        if x > 2:
            s.total += x


@change(2)
def by_a_property_and_a_cache_of_its_own(s, x):
    @functools.cache
    def power(n):
        return x if n == 1 else power(n - 1) * x

    s.doubled = power(3)


@change(8)
def by_a_context_manager(s, x):
    with s.counted():
        setattr(s, "total", x + 1)  # noqa: B010


@pytest.mark.parametrize(("f", "most_traces"), CHANGES)
def test_a_change_happens_at_each_call(f, most_traces, monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    ours, plain, g, traces = State(), State(), pb.jit(f), count_traces(monkeypatch)
    for step in range(6):
        g(ours, step + 0.5), f(plain, step + 0.5)
        assert_alike(ours, plain)
        ours.flag = plain.flag = False
        ours.pending = plain.pending = (1,)
    assert len(traces) <= most_traces


def test_rows_of_changing_floats_are_the_callers_own():
    rows = [[1.0], [2.0]]

    @pb.jit
    def f(x):
        for row in rows:
            row[0] = row[0] * 2
        return x * rows[1][0]

    assert [f(1.0) for _ in range(4)] == [4, 8, 16, 32]
    assert rows == [[16], [32]]


def test_an_optimiser_whose_state_is_captured(monkeypatch):
    def train(transform):
        optimiser, state = pb.optim.adam(0.1), State()
        state.moments = optimiser.init(state.w)

        @transform
        def step(x):
            updates, state.moments = optimiser.update(state.w * x, state.moments)
            state.w += updates

        for _ in range(6):
            step(2.0)
        return state

    expected, traces = train(lambda f: f), count_traces(monkeypatch)
    assert_alike(train(pb.jit), expected)
    assert len(traces) <= 3


def test_globals_and_closures(monkeypatch):
    global CALLS
    traces = count_traces(monkeypatch)
    total = CALLS = 0

    @pb.jit
    def f(x):
        global CALLS
        nonlocal total
        CALLS += 1
        total = total + x

    for _ in range(12):
        f(2.0)
    assert_alike((CALLS, total), (12, 24.0))
    assert len(traces) <= 3


def test_containers_among_the_arguments():
    def step(params, layers, rate):
        params["w"] = params["w"] - rate
        params["inner"].append(layers[0].w)
        layers[0].w, layers[1].w = layers[1].w, layers[0].w * 2

    g = pb.jit(step)
    for _ in range(3):
        ours, plain = ([{"w": np.ones(2), "inner": []}, (Layer(np.ones(1)), Layer(np.zeros(1)))] for _ in range(2))
        first = ours[1][0].w
        g(*ours, 0.5), step(*plain, 0.5)
        assert_alike(ours, plain)
        assert ours[0]["inner"][0] is first


def test_a_container_that_is_reached_twice_is_not_changed_once():
    def f(a, b):
        a[0] = a[0] + 1
        return b[0]

    g, shared = pb.jit(f), [1.0]
    for _ in range(3):
        assert g([1.0], [1.0]) == 1
    with pytest.raises(pb.Error, match=r"test_changes.py:\d+: .*reaches in two ways"):
        g(shared, shared)


def test_objects_that_become_one():
    def f(a, b, x):
        a.total = x
        return b.total

    g, one = pb.jit(f), State()
    assert (g(State(), State(), 1.0), g(one, one, 2.0), g(State(), one, 3.0)) == (0, 2, 2)


def test_memos_and_lazy_attributes_settle(monkeypatch):
    class Model:
        memo, _basis = {}, None

        @functools.cached_property
        def scale(self):
            return 2.0

        def weights(self, n):
            if n not in self.memo:
                self.memo[n] = np.arange(n) + 1.0
            if self._basis is None:
                self._basis = lambda x: x * self.memo[n]
            return self.memo[n]

        def __call__(self, x):
            return np.sum(self.weights(2) + self._basis(x)) * self.scale

    model, traces = Model(), count_traces(monkeypatch)
    g = pb.jit(model)
    assert [g(1.0) for _ in range(5)] == [12] * 5
    assert len(traces) <= 2
    assert_alike(Model.memo, {2: np.array([1.0, 2])})
    assert model(1.0) == 12


def test_an_iterator_moves_on():
    counter, batches = itertools.count(), (np.full(2, i) for i in range(9))
    g = pb.jit(lambda x: x * next(counter) + next(batches))
    assert_allclose([g(1.0) for _ in range(4)], [[0, 0], [2, 2], [4, 4], [6, 6]])


def test_printing_and_logging_happen_while_tracing(capsys, caplog):
    logger = logging.getLogger(__name__)

    @pb.jit
    def f(x):
        print("traced")
        logger.warning("traced")
        return x

    for _ in range(3):
        f(1.0)
    assert (capsys.readouterr().out, caplog.messages) == ("traced\n", ["traced"])


def test_no_tracer_is_left_by_a_failure_or_by_lower():
    state = State()

    def f(x, fails):
        state.w = state.w * x
        state.log.append(x)
        return np.fft.fft(x) if fails else x

    with pytest.raises(pb.Error):
        pb.jit(f, static_argnums=1)(1.0, True)
    pb.jit(f, static_argnums=1).lower(1.0, False)
    assert_alike(state, State())


def test_what_a_differentiated_function_keeps():
    state = State()

    def loss(params):
        state.total = np.sum(params["w"] ** 2)
        state.log.append(state.total)
        params["calls"] = 1
        return state.total * 2

    for i, slope in enumerate([pb.grad(loss), pb.jit(pb.grad(loss))] * 2):
        params = {"w": np.full(2, i + 1.0)}
        assert_allclose(slope(params)["w"], 4 * params["w"])
        assert_alike((state.total, len(state.log), params["calls"]), (np.float64(2 * (i + 1) ** 2), i + 1, 1))


def test_a_value_that_cannot_be_kept_is_refused():
    state, pipe = State(), queue.Queue()
    with pytest.raises(pb.Error, match=r"test_changes.py:\d+: .*pb.vmap"):
        pb.vmap(lambda x: setattr(state, "last", x) or x)(np.ones(2))
    with pytest.raises(pb.Error, match=r"test_changes.py:\d+: .*update state in the body of pb.fori_loop"):
        pb.fori_loop(0, 3, lambda i, x: setattr(state, "total", state.total + 1) or x, 1.0)
    with pytest.warns(UserWarning, match="made once, however often"):
        pb.cond(True, lambda: setattr(state, "steps", state.steps + 1), lambda: None)
    with pytest.raises(pb.Error, match="in a Queue"):
        pb.jit(lambda x: pipe.put(x))(1.0)
    assert not state.log and pipe.empty()
