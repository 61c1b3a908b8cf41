"""Python whose meaning `jit` cannot keep is refused at the user's line."""

import dataclasses
import inspect
import itertools

import numpy as np
import pytest

import pullback as pb

REFUSED = []


@dataclasses.dataclass
class Point:
    q: float
    p: float


def refused(pattern):
    """A function like a `case`, whose line marked `# here` is refused."""
    return lambda f: REFUSED.append(pytest.param(f, pattern, id=f.__name__))


@refused("change a list from outside in a traced loop")
def appending(x, n):
    items = []
    for i in range(n):
        items.append(x[i])  # here
    return sum(items)


@refused("cannot match a traced value by its type")
def matching_a_type(x, n):
    match n:  # here
        case int():
            return x
    return -x


@refused("changes the length of a list")
def growing_a_counted_list(x, n):
    queue = [1]
    for i, item in enumerate(queue):  # here
        queue += [item + i] * (i < 3)
    return x * sum(queue)


@refused(r"'y' must have one type.*f64\[5\] and f64\[\]")
def differing_types(x, n):
    if n > 0:  # noqa: SIM108
        y = x
    else:
        y = x[0]
    return np.sum(y)  # here


@refused("'y' has a value on only some paths")
def sometimes_unbound(x, n):
    for i in range(n):
        y = x[i]
    return y  # here


@refused("must give one type")
def sometimes_nothing(x, n):
    if n > 0:  # here
        return x


@refused("change a Point from outside")
def setting_an_attribute(x, n):
    point = Point(0.0, 0.0)
    if n > 0:
        point.q = 1.0  # here
    return point.q * x


@refused("nonlocal variable 'calls'")
def counting_calls(x, n):
    calls = 0

    def count():
        nonlocal calls
        calls += 1  # here

    while n > 0:
        count()
        n -= 1
    return calls


@refused("change a Generator from outside")
def drawing_numbers(x, n):
    rng = np.random.default_rng(0)
    for _ in range(n):
        x = x + rng.normal()  # here
    return x


@refused("default_rng, which may have effects")
def seeding_anew(x, n):
    for _ in range(n):
        x = x + np.random.default_rng().normal()  # here
    return x


@refused("change a list_iterator")
def advancing_an_iterator(x, n):
    items = iter([1, 2, 3])
    if n > 0:
        x = x + next(items)  # here
    return x + next(items)


@refused("may share memory")
def assigning_into_either(x, n):
    a, b = x + 1, x + 2
    chosen = a if n > 0 else b
    chosen[0] = 0
    return a.sum()  # here


@refused("change a copy")
def appending_to_either(x, n):
    a, b = [x[0]], [x[1]]
    chosen = a if n > 0 else b
    chosen.append(1)  # here
    return len(a)


@refused("iterator cannot end on a traced condition")
def endless_iterator(x, n):
    for i in itertools.count():  # here
        if i > n:
            break
    return x


@refused("Python integer")
def handler_cannot_hide_a_refusal(x, n):
    try:
        return [x, -x][n]  # here
    except TypeError:
        return x


@refused("ambiguous")
def truth_of_a_vector(x, n):
    return x if x > 0 else -x  # here


@pytest.mark.parametrize(("f", "pattern"), REFUSED)
def test_refusal_names_the_line(f, pattern):
    lines, first = inspect.getsourcelines(f)
    line = first + next(i for i, text in enumerate(lines) if "# here" in text)
    with pytest.raises(pb.Error, match=rf"test_python_refusals.py:{line}:.*{pattern}"):
        pb.jit(f).lower(np.ones(5), 1)


def test_endless_recursion_is_refused():
    def spin(x):
        return spin(x + 1) if x > 0 else spin(x - 1)

    with pytest.raises(RecursionError, match="every path"):
        pb.jit(spin).lower(1.0)
