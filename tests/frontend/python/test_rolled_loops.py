"""Loops that keep their state anywhere give what Python gives, in a program that does not grow with the trips."""

import collections
import copy
import dataclasses
import functools
import itertools
import math
import operator
import types

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb

PROGRAMS, FOR_ANY_BOUND = [], []


def program(f):
    """A function of a float and a number of trips."""
    PROGRAMS.append(f)
    return f


def for_any_bound(f):
    """Also when the number of trips is traced."""
    FOR_ANY_BOUND.append(f)
    return program(f)


class Oscillator:
    time = 0.0

    def __init__(self, k):
        self.k, self.x, self._v = k, np.ones(4), np.zeros(4)

    @property
    def v(self):
        return self._v

    @v.setter
    def v(self, v):
        self._v = 0.999 * v

    def step(self, h):
        self.v -= h * self.k * np.sin(self.x)
        self.x = self.x + h * self.v
        self.time += h


@for_any_bound
def closures_in_a_comprehension(x, n):
    def twice(f, y):
        return f(f(y))

    return sum(twice(lambda y: np.sin(y + 0.1 * k), x) for k in range(n))  # noqa: B023


@for_any_bound
def attributes(k, n):
    body = Oscillator(k)
    for _ in range(n):
        body.step(0.01)
    return body.x.sum() * body.time


@dataclasses.dataclass(slots=True)
class Tally:
    total: float = 0.0
    hits: int = 0


@for_any_bound
def items_slots_and_nonlocals(k, n):
    state, pair, tally, space, calls = {"y": 1.0}, [k, 0.5], Tally(), types.SimpleNamespace(peak=0.0), 0

    def count():
        nonlocal calls
        calls += 1

    for i in range(n):
        state["y"] = np.sin(state["y"] + k)
        pair[0], pair[-1] = pair[1], np.cos(pair[0])
        if np.sin(i) > k:
            tally.total += state["y"]
            tally.hits += 1
            count()
        space.peak = max(space.peak, pair[1] * k)
    return state["y"] + pair[0] + tally.total / (1 + tally.hits) + space.peak * calls


class Phase:
    def __init__(self, q, p):
        self.q, self.p = q, p

    def advanced(self, k):
        return Phase(self.q + 0.1 * self.p, self.p - 0.1 * k * np.sin(self.q))


@for_any_bound
def a_new_object_at_each_trip(k, n):
    state = last = Phase(1.0, 0.0)
    for _ in range(n):
        last, state = state, state.advanced(k)
    return state.q * last.p


def keywords(**given):
    return given.pop("y") + len(given)


@for_any_bound
def what_a_trip_makes_may_change_freely(k, n):
    for _ in range(n):
        groups, (first, *rest) = collections.defaultdict(list), sorted([Ring(k), Ring(1.0, k)], key=len)
        groups[0].append(copy.copy(first).first)
        k = np.sin(groups[0].pop() + keywords(y=k, z=0) + len(rest.pop()) + np.vectorize(math.sin)(np.ones(2))[0])
    return k


@dataclasses.dataclass(frozen=True)
class Checked:
    y: float
    notes: list = dataclasses.field(default_factory=lambda: [0.5])

    def __post_init__(self):
        assert self.y < 100


@for_any_bound
def a_dataclass_with_code_of_its_own(k, n):
    state = Checked(k)
    for _ in range(n):
        state = dataclasses.replace(Checked(state.y), y=np.sin(state.y) + k * state.notes[0])
    return state.y


@for_any_bound
def appending_after_the_last(k, n):
    xs = [np.ones(3), np.full(3, 0.9)]
    for _ in range(n):
        xs.append(2 * xs[-1] - xs[-2] - 0.01 * k * np.sin(xs[-1]))
    return np.array(xs).sum() + np.stack(xs, axis=1)[1, -1] + np.concatenate(xs)[4] + xs[-1][0] / len(xs)


@for_any_bound
def appending_after_any(k, n):
    ts, ys = [0], [1]
    for i in range(n):
        ys.append(ys[i] - 0.1 * k * ys[i // 2] + 0.01 * ts[i])
        ts += [0.1 * len(ts)]
    return sum(ys) + max(ys) + np.mean(ys[1:] + ts) + min(ts)


@for_any_bound
def appending_pairs_sometimes(k, n):
    y, events, twice = k, [(0, 0.0)], []
    for i in range(n):
        y = np.cos(0.5 * y + k + i)
        twice.extend([y, 2 * y])
        if y > 0.2:
            events.append((i, y))
    return sum(i * y for i, y in events) + np.sum(np.array(events) ** 2) / len(events) + np.sum(twice)


@for_any_bound
def appending_until_a_break(k, n):
    terms = [k]
    for i in range(n):
        if abs(terms[-1]) < 1e-6:
            break
        terms.append(terms[-1] * np.sin(k + i))
    return sum(terms) + len(terms)


@for_any_bound
def appending_in_a_triangle(k, n):
    pairs = [k]
    for i in range(n):
        for j in range(i):
            pairs.append(np.sin(k * i + j))
    return np.sum(np.array(pairs) * np.arange(len(pairs))) / len(pairs)


@program
def a_list_used_as_an_array(k, n):
    ys = [1.0] * (n + 1)
    for i in range(n):
        ys[i + 1] = np.sin(ys[i] + k)
    return np.dot(ys, ys)


@for_any_bound
def triangular(k, n):
    total = 0.0
    for i in range(n):
        for j in range(i):
            total += np.sin(k * i + j)
    return total


@program
def a_nest_of_short_loops(k, n):
    m = min(n, 9)
    for _ in range(m):
        for _ in range(m):
            for _ in range(m):
                for _ in range(m):
                    k = 0.999 * k + 0.001 * np.sin(k)
    return k


@for_any_bound
def generators(k, n):
    total = sum(np.sin(k * i) * j for i in range(n) if i % 3 for j in (1, 2))
    total += max((np.cos(k * i) for i in range(n)), default=0.5) + min(k * i - i * i for i in range(n + 1))
    total += k * min((i for i in range(n + 1)), key=lambda i: np.sin(k * i))
    return total * (1 + any(np.sin(k * i) > 0.99 for i in range(n)) + 2 * all(k * i < 5 for i in range(n)))


@program
def comprehensions(k, n):
    xs = [np.sin(k * i) for i in range(n)]
    steps = [b - a for a, b in zip(xs[:-1], xs[1:])]  # noqa: RUF007
    table = np.array([[a * j for j in range(3)] for a in steps])
    return np.sum(table**2) + sum([x for x in xs if x > 0])


@program
def a_list_that_each_trip_makes_anew(k, n):
    u = [math.sin(i) for i in range(70)]
    for _ in range(n):
        u = [u[i] + k * (u[i - 1] - 2 * u[i] + u[(i + 1) % 70]) for i in range(70)]
    return math.prod(1 + v * v for v in u)


@program
def grids_and_counters(k, n):
    total = 1.0
    for i, j in itertools.product(range(n), range(1, 6, 2)):
        total += np.sin(k * i + j) ** 2
    for i, j in np.ndindex(2, n):
        total += np.cos(k * i + j) ** 2
    for i in itertools.count(1):
        total /= 2
        if total < 0.01:
            return total * i


@program
def recursion_from_an_integer(k, n):
    def fold(y, n):
        return y if n == 0 else np.sin(fold(y, n - 1)) + k

    def fibonacci(n):
        return k * n if n < 2 else np.tanh(fibonacci(n - 1) + fibonacci(n - 2))

    return fold(k, n) + fibonacci(min(n, 17))


@program
def a_while_on_python_values(k, n):
    t, ys = 0.0, []
    while t < 0.1 * n - 0.05:
        t += 0.1
        ys.append(np.sin(k * t))
    return np.mean(ys) * t


@for_any_bound
def variables_that_some_paths_set(k, n):
    total = 0.0
    for i in range(n + 1):
        if i > 0:
            total += previous * k  # noqa: F821
        previous = np.sin(k * i)
        scaled = lambda v, i=i: v * k * i  # noqa: E731
    if k > 0.1:
        root = math.sqrt(k)
    return total + previous * i + scaled(2.0) + (root if k > 0.2 else 0.0)


class Ring:
    """All that Python asks of it is harmless."""

    def __init__(self, *weights):
        self.weights, self.entered = weights, 0

    def __iter__(self):
        for weight in self.weights:
            yield 0.5 * weight

    def __len__(self):
        return len(self.weights)

    def __getattr__(self, name):
        if name != "first":
            raise AttributeError(name)
        return self.weights[0]

    def __enter__(self):
        self.entered += 1
        return self

    def __exit__(self, *_):
        pass


@for_any_bound
def special_methods(k, n):
    ring, y = Ring(k, 0.3), 1.0
    for _ in range(n):
        with ring as entered:
            a, b = entered
            y = np.sin(y * a + b * ring.first) + sum(ring) / len(ring)
    return y * ring.entered


@for_any_bound
def a_list_assigned_in_an_inner_loop(k, n):
    values = [np.sin(k * j) for j in range(41)]
    for i in range(n):
        for j in range(40 - i % 7):
            values[j] = 0.4 * values[j + 1] + np.cos(k) * 0.6 * values[j]
    return values[0]


@for_any_bound
def a_list_filtered_in_an_inner_loop(k, n):
    kept = [k]
    for i in range(n):
        for j in range(20):
            if np.sin(k * (i + j)) > 0.5:
                kept.append(np.cos(kept[-1] + k))
    return sum(kept)


@for_any_bound
def a_list_assigned_by_a_loop_in_a_branch(k, n):
    values = [0.5] * 5
    if k > 0:
        for i in range(n):
            values[i % 5] = np.sin(k + values[(i + 1) % 5])
    return values[0] + values[3]


@program
def mapping_and_reducing(k, n):
    waves = list(map(lambda i, j: math.sin(k * i + j), range(n), range(5, 10 * n, 2)))
    smoothed = functools.reduce(lambda old, new: 0.9 * old + new, waves)
    return smoothed + sum(map(math.cos, waves)) * functools.reduce(operator.mul, map(np.exp, np.array(waves) / n), k)


@for_any_bound
def reducing_a_generator(k, n):
    rotations = (np.array([[np.cos(k * i), -np.sin(k)], [np.sin(k), np.cos(k * i)]]) / 1.1 for i in range(n + 1))
    return functools.reduce(operator.matmul, rotations)[0, 1]


@dataclasses.dataclass
class Turn:
    cos: float
    sin: float

    def __mul__(self, other):
        return Turn(self.cos * other.cos - self.sin * other.sin, self.cos * other.sin + self.sin * other.cos)


@program
def reducing_objects(k, n):
    return functools.reduce(operator.mul, (Turn(np.cos(k / i), np.sin(k / i)) for i in range(1, n))).sin


def assert_agrees(compiled, f, k, n):
    value, slope = compiled(k, n)
    assert_allclose(value, f(k, n), rtol=1e-9, atol=1e-12)
    assert_allclose(slope, (f(k + 1e-7, n) - f(k - 1e-7, n)) / 2e-7, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("f", PROGRAMS)
def test_value_and_gradient_are_those_of_python(f):
    compiled = pb.jit(pb.value_and_grad(f), static_argnums=1)
    assert_agrees(compiled, f, 0.3, 37)


@pytest.mark.parametrize("f", FOR_ANY_BOUND)
def test_the_number_of_trips_may_be_traced(f):
    compiled = pb.jit(pb.value_and_grad(f))
    for n in (0, 1, 2, 23):
        assert_agrees(compiled, f, 0.3, n)


@pytest.mark.parametrize("f", PROGRAMS)
def test_the_program_does_not_grow_with_the_trips(f):
    short, long = (pb.jit(f, static_argnums=1).lower(0.3, n).as_text().count("\n") for n in (200, 20_000))
    assert long <= short + 5 < 700


def test_a_map_is_lazy_and_goes_on_after_an_exception():
    def f(x):
        seen = []
        inverses = map(lambda i: seen.append(i) or 1 / i, range(40))  # noqa: C417
        try:
            next(inverses)
        except ZeroDivisionError:
            x = x + next(inverses)
        return x * len(seen) + sum(inverses)

    assert_allclose(pb.jit(f)(0.5), f(0.5))


def test_counted_loops_stay_counted_and_stack_what_they_append():
    text = pb.jit(appending_after_the_last, static_argnums=1).lower(0.3, 200).as_text()
    assert text.count("graph.for") == 1
    assert "graph.while" not in text
    assert "set_at" not in text


def test_an_item_that_nothing_reads_gives_nothing_to_the_gradient():
    def area(r):
        heights = [r]
        for i in range(1, 41):
            heights.append(np.sqrt(r * r * (1 - (i / 40) ** 2)) + 0 * heights[-1])
        return np.sum(heights[:-1])

    assert_allclose(pb.grad(area)(2.0), area(2.0) / 2)


@pytest.mark.parametrize("options", [{}, {"static_argnums": 1}])
def test_a_list_is_returned_as_a_list(options):
    def run(k, n):
        log = {"steps": [], "name": "run"}
        for i in range(n):
            log["steps"].append({"i": i, "y": np.sin(k * i * np.ones(2))})
        return log

    compiled = pb.jit(run, **options)
    found, wanted = compiled(0.3, 50), run(0.3, 50)
    assert pb.tree.structure(found) == pb.tree.structure(wanted)
    assert_allclose([step["y"] + step["i"] for step in found["steps"]], [s["y"] + s["i"] for s in wanted["steps"]])
    assert compiled.lower(0.3, 5000).as_text().count("\n") < 50


class Filter:
    def __init__(self):
        self.mean, self.history = 0.0, []

    def run(self, ys):
        for y in ys:
            self.mean += 0.1 * (y - self.mean)
            self.history.append(self.mean)


def test_an_object_from_outside_keeps_what_the_loop_left_in_it():
    ours, plain, ys = Filter(), Filter(), np.linspace(0, 1, 300)
    run = pb.jit(ours.run)
    assert run.lower(ys).as_text().count("\n") < 50
    for _ in range(3):
        run(ys)
        plain.run(ys)
    assert_allclose([ours.mean, *ours.history], [plain.mean, *plain.history])


def test_lists_go_through_the_transformations():
    def powers(k):
        return [k**i for i in range(1, 19)]

    ks = np.array([0.5, 0.9])
    assert_allclose(pb.vmap(powers)(ks), powers(ks))
    assert_allclose(pb.jacobian(powers)(0.9), [i * 0.9 ** (i - 1) for i in range(1, 19)])
    assert_allclose(pb.vmap(lambda k: appending_after_any(k, 30))(ks), [appending_after_any(k, 30) for k in ks])


def test_a_list_of_a_traced_length_can_be_auxiliary():
    def halve(y):
        seen = []
        while y > 1:
            y = y / 2
            seen.append(y)
        return y, seen

    assert pb.grad(halve, has_aux=True)(12.0) == (1 / 16, [6, 3, 1.5, 0.75])


def test_closures_from_a_comprehension_share_its_variables():
    def f(x):
        pairs = [(1, 2.0), (3, 4.0)]
        late = [lambda: a * b * x[k] for a, b in pairs for k in range(20) if k > a]  # noqa: B023
        lazy = ((lambda: k * x[0]) for k in range(3))  # noqa: B023
        first = next(lazy)
        return sum(g() for g in late), first(), next(lazy)(), first()

    x = np.linspace(1, 2, 20)
    assert_allclose(pb.jit(f)(x), f(x))
