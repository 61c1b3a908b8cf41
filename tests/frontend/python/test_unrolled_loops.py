"""Whether a loop is rolled or unrolled changes no answer and no refusal."""

import collections
import contextlib
import dataclasses
import functools
import itertools
import math
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb

PROGRAMS = []


def program(f):
    """A function of a float and a number of trips."""
    PROGRAMS.append(f)
    return f


class Dice:
    """Each of its special methods draws a number."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def draw(self, *_):
        return float(self.rng.normal())

    __getattr__ = __enter__ = __float__ = __abs__ = __call__ = draw

    def __iter__(self):
        yield self.draw()

    def __bool__(self):
        return self.draw() > 0

    def __len__(self):
        return int(abs(self.draw()) * 3)

    def __lt__(self, _):
        return self.draw() > 0

    def __eq__(self, _):
        return self.draw() > 0

    def __hash__(self):
        return 0

    def __str__(self):
        return "x" * len(self)

    def __exit__(self, *_):
        pass


def entering(dice):
    with dice as number:
        return number


def unpacking(dice):
    ((number,),) = [dice]
    return number


@dataclasses.dataclass
class Rolled:
    dice: Dice

    def __post_init__(self):
        self.number = self.dice.draw()


EFFECTS = {
    "iter": lambda dice: sum(v for v in dice),
    "star": lambda dice: max(-9, *iter(dice)),
    "unpacking": unpacking,
    "map": lambda dice: sum(map(dice.rng.normal, [0.0, 1.0])),
    "call": lambda dice: sum(map(dice, [0.0])),
    "class": lambda dice: next(map(Rolled, [dice])).number,
    "key": lambda dice: sorted([1, 2, 3], key=dice.draw)[0],
    "getattr": lambda dice: dice.anything,
    "hasattr": lambda dice: hasattr(dice, "anything"),
    "enter": entering,
    "float": lambda dice: float(dice) + abs(dice) + math.sin(dice),
    "bool": lambda dice: 1 if dice else 2,
    "len": len,
    "sorted": lambda dice: sorted([(dice, 0), (Dice(), 1)])[0][1],
    "in": lambda dice: 5 in [dice],
    "text": lambda dice: len(f"{dice}"),
    "post_init": lambda dice: Rolled(dice).number,
    "vectorize": lambda dice: np.vectorize(dice.draw)(np.ones(2)).sum(),
    "partial": lambda dice: functools.reduce(functools.partial(dice.draw), [1, 2]),
}


@pytest.mark.parametrize("effect", EFFECTS.values(), ids=EFFECTS)
def test_hidden_effects_happen_at_each_trip(effect):
    def f(x):
        dice = Dice()
        for _ in range(20):
            x = 0.9 * x + effect(dice)
        return x + dice.draw()

    assert_allclose(pb.jit(f)(0.5), f(0.5))


class Tag:
    def __init__(self, name):
        self.name = name

    def __hash__(self):
        return hash(self.name)

    def __eq__(self, other):
        return self.name == other.name


def test_a_loop_that_must_be_traced_lets_a_library_call_only_harmless_methods():
    def f(x, n, make):
        weights = {make(): 2.0}
        for _ in range(n):
            x = x * weights.get(make(), 1.0) + (make() in list(weights))
        return x

    compiled = pb.jit(f, static_argnums=2)
    assert compiled(1.0, 3, lambda: Tag("a")) == 15
    dice = Dice()
    with pytest.raises(pb.Error, match=r"Dice, whose __(eq|hash)__ it would call unchecked"):
        compiled(1.0, 3, lambda: dice)


@program
def iterators_and_containers(x, n):
    counter, queue, counts = itertools.count(), collections.deque([1.0], 3), collections.defaultdict(float)
    for _ in range(n):
        x = np.sin(x) + next(counter)
    for _ in range(n):
        queue.append(x := np.cos(x))
    for i in range(n):
        x = x + counts[i % 3] + counts["other"]
    return x + sum(queue) + len(counts)


@program
def python_values_are_needed_afterwards(x, n):
    size, name, t = 0, "", 0.0
    for i in range(n):
        x = np.sin(x)
        size += i % 2
    for i in range(n):
        x, name = np.sin(x), "odd" if i % 2 else "even"
    while t < n:
        x, t = np.sin(x), t + 1
    return x * len([0] * size) + {"odd": 1, "even": 2}[name] + (np.ones(2) if t > 5 else 1.0) + {i: 3}[n - 1]


@program
def an_appended_array_is_assigned_into(x, n):
    y, same, z, last = np.ones(2), [], np.ones(2), []
    for _ in range(n):
        y += x
        same.append(y)
    for _ in range(n):
        z = z * x
        last.append(z)
    z[0] = 7
    return np.sum(same) + np.sum(last)


@program
def appended_containers_change(x, n):
    table = []
    for i in range(n):
        table.append(row := [x * i, 1.0])
    row[1] = 5.0
    table[0].append(2.0)
    return sum(map(sum, table))


class Holder:
    def __init__(self, y):
        self.y = y


class Pair:
    def __init__(self, a, b):
        self.a, self.b = a, b

    def __iter__(self):
        return iter((self.a, self.b))

    def __add__(self, other):
        return Pair(*map(sum, zip(self, other)))


@program
def an_iterable_is_passed_whole(x, n):
    for i in range(n):
        x = np.sin(max(functools.reduce(lambda p, q: p + q, [Pair(x, 1.0)], sum([Pair(x, i)], Pair(0.0, x)))))
    return x


@program
def a_new_object_holds_an_old_array(x, n):
    first = np.ones(2) * x
    holder, firsts = Holder(first), first
    for i in range(n):
        if i == 1:
            holder.y[0] = 5
        holder = Holder(holder.y * (1 if i else 0.5) if i > 0 else firsts)
    return first.sum() + holder.y.sum()


@program
def a_list_meets_code_that_wants_its_items(x, n):
    xs = [np.sin(x * i) for i in range(n)]
    first, *_, last = xs
    xs.reverse()
    xs.insert(1, xs.pop())
    del xs[0]
    return first + last * xs[1] + sum(map(len, [xs, xs])) + math.prod(xs[:3]) + (xs == [])


@program
def closures_keep_their_variables(x, n):
    def scaling(factor):
        return lambda v: v * factor

    late, early = [lambda: i for i in range(n)], []  # noqa: B023
    for i in range(n):
        scale = scaling(x * i)
        early.append(scale)
        x = np.cos(scale(0.1))
    return late[0]() + early[1](2.0) + scale(3.0)


@program
def the_loop_grows_its_own_list(x, n):
    queue = [1]
    for i, item in enumerate(queue):
        x = np.sin(x) + item
        if i < n:
            queue.append(item + i)
    return x


@program
def exceptions_are_caught_inside_and_around(x, n):
    for i in range(n):
        try:
            x = np.sin(x) + 1 / (i % 7)
        except ZeroDivisionError:
            x = x / 2
    with contextlib.suppress(ValueError):
        for i in range(n):
            x = x + math.sqrt(20 - i)
    return x


@program
def recursion_with_effects_and_python_results(x, n):
    log = []

    def descend(y, n):
        log.append(n)
        return y if n == 0 else descend(np.sin(y), n - 1)

    def counted(y, n):
        return (y, 0) if n == 0 else (lambda y, steps: (np.cos(y), steps + 1))(*counted(y, n - 1))

    y, steps = counted(descend(x, n), n)
    return y * len(log) + len("." * steps)


@program
def a_traced_condition_guards_an_index(x, n):
    values, last = x * np.arange(n), int(x) + n - 1
    for i in range(n):
        if i < last:
            x += values[i + 1] / (n - 1 - i)
    return x


@program
def the_class_of_a_number_differs_between_trips(x, n):
    total = 0
    for _ in range(n):
        x = np.sin(x) + isinstance(total, int)
        total += x
    for i in range(n):
        y = i if i % 2 else x
        x = np.sin(x) + isinstance(y, int)
    for i in range(n):
        flag = True if i % 3 else 5
        x = np.sin(x) + (flag is True)
    for i in range(n):
        x = np.sin(x)
        last = i if i % 2 else x
    return x + (type(last) is int)


@program
def integers_that_no_other_type_holds(x, n):
    mixed = []
    for i in range(n):
        x = np.sin(x) + (2**60 + i if i % 2 else 0.5) % 7
    for i in range(n):
        x = np.sin(x) + (np.int8(3) if i % 3 else 100) * 2
    for i in range(n):
        mixed += [x * i, 2**60 + i]
    return x + mixed[-1] % 7


@program
def the_order_of_keys(x, n):
    state, table = {"b": 0.0, "a": 0.0}, [{"z": 1.0, "a": 2.0}, {"a": 3.0, "z": 4.0}]
    for _ in range(n):
        state = {"a": state["a"] + x, "b": state["b"] / 2 + 1}
    return next(iter(state.values())) + sum(x * next(iter(table[i % 2].values())) for i in range(n))


@program
def arrays_of_rank_zero_in_a_list(x, n):
    boxes, mixed = [np.array(1.0), np.array(2.0)], [np.array(1.0), 2.0]
    for i in range(n):
        box = boxes[i % 2]
        box += x
    for i in range(n):
        either = mixed[i % 2]
        either += x
        x = np.sin(x + either)
    return x + boxes[0] * mixed[0]


@program
def equal_but_not_the_same(x, n):
    values, tables = [math.nan, 1.0], [{1: 2.0}, {1.0: 3.0}]
    found = sum(x * (values[i % 2] in values) for i in range(n))
    return found + sum(x * isinstance(next(iter(tables[i % 2])), int) for i in range(n))


@program
def a_list_assigned_before_a_loop_in_a_branch(x, n):
    grown, pair = np.ones(3), [1.0, 2.0]
    if x > 0:
        pair[0] = x
        for i in range(n):
            grown *= 1 + x
            pair[i % 2] += x
    return grown[0] + pair[0]


@program
def a_row_assigned_before_a_loop_in_a_branch(x, n):
    grown, grid = np.ones(3), [[1.0, 2.0], [3.0, 4.0]]
    if x > 0:
        grid[0][0] = x
        for i in range(n):
            grown *= 1 + x
            grid[i % 2][0] += x
    return grown[0] + grid[0][0]


@program
def the_identity_of_a_row(x, n):
    rows = [[1.0], [1.0]]
    return sum(x * (id(rows[i % 2]) == id(rows[0])) for i in range(n))


@pytest.mark.parametrize("n", [3, 24])
@pytest.mark.parametrize("f", PROGRAMS)
def test_the_value_is_that_of_python(f, n):
    assert_allclose(pb.jit(f, static_argnums=1)(0.3, n), f(0.3, n), rtol=1e-10)


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
def test_a_second_trace_draws_the_same_numbers(make):
    def f(x, rng):
        size, noise = 0, rng.random()
        for _ in range(20):
            x, size = np.sin(x), size + 1
        return x * len([0] * size) + noise

    rng = make(0)
    with pytest.warns(Warning, match="random"):
        assert_allclose(pb.jit(lambda x: f(x, rng))(0.5), f(0.5, make(0)))


FAILURES = {
    "assert": (lambda i: _checked(i), (AssertionError, pb.Error)),
    "division": (lambda i: 1 / (2 - i), ZeroDivisionError),
    "domain": (lambda i: math.log(2.0 - i), ValueError),
    "index": (lambda i: [1.0, 2.0][i], IndexError),
}


def _positive(x):
    if x <= 0:
        raise ValueError("not positive")
    return x


def _checked(i):
    assert i < 2
    return i


@pytest.mark.parametrize("n", [3, 30])
@pytest.mark.parametrize(("term", "error"), FAILURES.values(), ids=FAILURES)
def test_what_python_raises_is_raised(term, error, n):
    def f(x):
        for i in range(n):
            x = x * term(i)
        return x

    with pytest.raises(error):
        pb.grad(f)(1.0)


@pytest.mark.parametrize(
    ("risky", "bad"),
    [
        (math.sqrt, -1.0),
        (_positive, -1.0),
        (math.log, np.float64(0)),
        (lambda x: 1 / x, 0.0),
        (lambda x: x**400.0, 1e9),
    ],
)
def test_a_handler_that_cannot_be_reached_is_not_passed_by(risky, bad):
    def f(x):
        try:
            return risky(x)
        except (ValueError, ArithmeticError):
            return 0.0

    compiled = pb.jit(f)
    assert compiled(4.0) == f(4.0)
    with pytest.raises(pb.Error, match="cannot catch"):
        compiled(bad)


def test_a_variable_is_an_error_only_where_it_is_read_unset():
    @pb.jit
    def f(x, n):
        for i in range(n):  # noqa: B007
            x = 2 * x
        return x * i

    assert f(1.0, 3) == 16
    with pytest.raises(pb.Error, match=r"test_unrolled_loops.py:\d+.*'i' is read before it has a value"):
        f(1.0, 0)


def test_costly_unrolling_names_the_line_and_the_reason():
    def f(x):
        rng = np.random.default_rng(0)
        for _ in range(12):
            for _ in range(8):
                for _ in range(8):
                    x = np.sin(x) * x + rng.normal()
        return x

    with pytest.warns(UserWarning, match=r"unrolled.*change a Generator") as caught:
        pb.jit(f).lower(0.5)
    assert [(w.filename, w.lineno) for w in caught] == [(__file__, f.__code__.co_firstlineno + 2)]
