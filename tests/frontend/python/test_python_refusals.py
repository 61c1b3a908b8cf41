"""Python whose meaning `jit` cannot keep is refused at the user's line."""

import contextlib
import inspect
import itertools

import numpy as np
import pytest

import pullback as pb

REFUSED = []


def refused(pattern):
    """A function like a `case`, whose line marked `# here` is refused."""
    return lambda f: REFUSED.append(pytest.param(f, pattern, id=f.__name__))


@refused("cannot match a traced value by its type")
def matching_a_type(x, n):
    match n:  # here
        case int():
            return x
    return -x


@refused(r"'y' must have one type.*f64\[5\] and f64\[\]")
def differing_types(x, n):
    if n > 0:  # noqa: SIM108
        y = x
    else:
        y = x[0]
    return np.sum(y)  # here


@refused("must give one type")
def sometimes_nothing(x, n):
    if n > 0:  # here
        return x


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
def assigning_into_either_view(x, n):
    a, b = x + 1, x + 2
    chosen = a[1:] if n > 0 else b[1:]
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
    for i in itertools.cycle([1, 2]):  # here
        if i > n:
            break
    return x


@refused("Python integer")
def handler_cannot_hide_a_refusal(x, n):
    try:
        return x * len("word" * n)  # here
    except TypeError:
        return x


@refused("Python integer")
def suppress_cannot_hide_a_refusal(x, n):
    with contextlib.suppress(TypeError):
        x = x * len("word" * n)  # here
    return x


@refused("change a list from outside in a traced loop")
def popping(x, n):
    items = [1.0, 2.0]
    for _ in range(n):
        x = x * items.pop()  # here
    return x


@refused(r"numbers or arrays of one type.*f64\[\] and f64\[5\]")
def appending_several_types(x, n):
    items = []
    for _ in range(n):  # here
        items += x[0], x
    return items


@refused("length of this list is known only at run time")
def sorting_a_grown_list(x, n):
    items = [v for v in x if v > n]
    return sorted(items)  # here


@refused("the item 'y' must have one type")
def adding_a_key_sometimes(x, n):
    found = {}
    if n > 0:  # here
        found["y"] = x
    return found


@refused(r"append a \.copy")
def assigning_into_what_was_appended(x, n):
    y, ys = x.copy(), []
    for _ in range(n):  # here
        y += 1
        ys.append(y)
    return np.array(ys)


@refused("FloatingPointError")
def waiting_for_a_trap(x, n):
    try:
        with np.errstate(all="raise"):  # here
            return np.log(x)
    except FloatingPointError:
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
