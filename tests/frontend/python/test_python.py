"""Plain Python under `jit` means what it means without."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterable

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import pullback as pb

TABLE = np.array([3.0, 1.0, 4.0, 1.5, 9.0, 2.5])
CASES = []


def case(f):
    """A function of a vector of five floats and an integer."""
    CASES.append(f)
    return f


@case
def branches_and_logic(x, n):
    if x[0] > 0 and not x[1] > 1:
        y = x[0] * x[1]
    elif n > 2 or 0 < x[2] < 1:
        y = 2
    else:
        return -x[3]
    safe = n < 5 and n not in (1, 3) and x[n] > 0
    return (y if safe else 3 * y) + (n and 2 * n)


@case
def sorting_and_keys(x, n):
    items, j = [x[0], x[1], x[2]], 2
    while j > 0 and items[j - 1] > items[j]:
        items[j - 1], items[j] = items[j], items[j - 1]
        j -= 1
    nearest = min(range(3), key=lambda i: abs(x[i] - 0.37))
    peak = list(itertools.accumulate(x[:3], max))[-1] + max(x[0], x[1], key=abs)
    root = math.pow(-math.inf if n > 2 else 4.0, 0.5)
    ordered = sorted(x)[1] + 2 * sorted(items, reverse=True)[0]
    return items[1] + 3 * x[nearest] + peak + ordered + 1 / root + math.isclose(n, 3.0001, rel_tol=1e-3)


@case
def recursion_whose_parameters_vary_one_after_another(x, n):
    def halves(first, count):
        return x[first % 5] if count < 2 else np.sin(halves(first, count // 2)) + halves(first + 1, count // 3)

    return halves(0, 9 * n)


@case
def loops_with_jumps_and_else(x, n):
    total = 0
    for i in range(n):
        if x[i % 5] < 0:
            continue
        for v in x:
            if v > 1:
                break
            total += v * i
        else:
            total -= 1
        if total > 4:
            return total * 2
    else:
        total += x[0]
    while True:
        total = total / 2
        if abs(total) < 0.3:
            return total


@case
def ranges_of_all_kinds(x, n):
    total = 0.0
    for i in range(n, -3, -2):
        total = total * 0.5 + i * x[0]
    for i, (a, b) in enumerate(zip(range(1, n), reversed(x)), start=2):
        total += i * a * b
    k = n
    while (k := k - 1) > 0:
        total += np.sin(x[1] * k)
    return total


@case
def zeros_filled_by_index(x, n):
    out, grid = np.zeros(8), np.zeros((5, 2))
    for i in range(n):
        out[i] = x[i % 5] * TABLE[i % 6]
        out[0] += 1
    for i in range(5):
        grid[i][0], grid[i, 1] = x[i], 1
    total = np.zeros(5)
    total += x
    total[1:] = total[:-1] * 2
    return out @ np.arange(8) + np.sum(grid * grid) + np.prod(total)


def scale_in_place(y, factor):
    y *= factor


@case
def aliases_see_assignments(x, n):
    y = x.copy()
    same, tail = y, y[2:]
    for _ in range(n):
        scale_in_place(y, 1.1)
        if y[0] > 0:
            tail[0] = y[0] * y[1]
    return np.sum(same * same) + tail[1]


@case
def two_buffers_swap(x, n):
    u, v = x.copy(), np.zeros(5)
    for _ in range(n):
        v[1:-1] = 0.5 * (u[2:] + u[:-2])
        u, v = v, u
    return np.sum(u * u) + v[1]


@case
def numerical_idioms(x, n):
    pair = np.array([x[0], math.sin(x[1]) + math.log(2 + abs(x[2]), 3)])
    extremes = min(x[0], x[1], 0.3) + max(v * v for v in x) + max(x) + max(n, 2)
    counts = int(3 * x[0]) + math.floor(x[1]) + round(x[2]) + len(x) + any(v > 1 for v in x) + all(x > -1)
    smooth = special.erf(x[3]) + special.expit(x[4]) + TABLE[:5].dot(x) + [0.5, 1.5][n % 2]
    return sum(pair) + sum([x[0], 1]) + float(x[2]) * extremes + counts + smooth + isinstance(x, np.ndarray)


def fibonacci(x, n):
    if n < 2:
        return x[n]
    return fibonacci(x, n - 1) + np.tanh(fibonacci(x, n - 2))


def even(y, n, scale):
    return y if n == 0 else odd(y * scale, n - 1, scale)


def odd(y, n, scale):
    return 1.0 if n == 0 else even(np.sin(y), n - 1, scale) + TABLE[n % 6]


@case
def recursion(x, n):
    def halve(y, steps):
        return (y * x[1], steps) if abs(y) < 0.2 else halve(y / 2, steps + 1)

    y, steps = halve(x[0], 0)
    return fibonacci(x, n) + even(x[0], n, x[1]) + y * steps


@dataclasses.dataclass
class Point:
    q: float
    p: float


class Base:
    def force(self, q):
        return -q if q > 0 else -2 * q


class Spring(Base):
    def __init__(self, stiffness):
        self.__stiffness = stiffness if stiffness > 0 else 0.3

    def force(self, q):
        return self.__stiffness * super().force(q)

    def __call__(self, point, h):
        return Point(point.q + h * point.p, point.p + h * self.force(point.q))


@case
def methods_and_containers(x, n):
    step, point, pair = functools.partial(Spring(x[4]), h=0.1), Point(x[0], 0.0), {"a": 1, "b": (x[1], None)}
    for _ in range(n):
        parts = []
        parts.append(Spring(0.5).force(point.q))
        point, pair = step(point), {"a": pair["a"] * parts[0], "b": (pair["b"][0] + 1, None)}
    first, second = (lambda v: v if v > 0 else 0.0), (lambda v: -v if v > 0 else v * v)
    return point.q * point.p + pair["a"] + pair["b"][0] + first(x[2]) + second(x[3])


@case
def jumps_inside_with_and_try(x, n):
    with np.errstate(all="ignore"):
        if n > 3:
            return x[0]
    try:
        if x[1] > 0:
            return x[1] ** 2
    finally:
        x = x * 2
    return x[2]


@case
def long_loops_that_stay_in_python(x, n):
    rng, noise, items, size = np.random.default_rng(0), 0.0, [], 0
    for _ in range(20):
        noise = noise + x[0] * rng.normal()
    for i in range(20):
        items.append(x[1] * i)
    factorial, series = 1, 0.0
    for k in range(1, 26):
        factorial *= k
        series += x[2] ** k / float(factorial)
    weights = {f"w{i}": i for i in range(10)}
    for i in range(20):
        series += weights.get(f"w{i}", 0) * x[3]
    for i in range(100):
        size += i % 2
    return noise + sum(items) + series + len([0] * size)


@case
def long_loops_that_are_traced(x, n):
    total, count, t = 0, 0, 0.0
    for i in range(1000):
        y = np.cos(x * i * 0.01)
        total = total + y * (1 if i % 3 else 2) * (-1) ** i
        count += 2
        if i > 100 * n:
            break
    while t < 10:
        total = total * 0.999 + t
        t += 0.01
    return np.sum(total * y) / count


class Ticket:
    def __init__(self):
        self.issued = 0

    @property
    def next(self):
        self.issued += 1
        return self.issued

    def __getitem__(self, step):
        return self.next * step

    def __rmul__(self, x):
        return x * self.next

    def __neg__(self):
        return -self.next

    def __lt__(self, limit):
        return self.next < limit


@case
def effects_of_properties_and_operators(x, n):
    ticket, total = Ticket(), 0.0
    for _ in range(20):
        total += x[0] * ticket.next
    for _ in range(20):
        total += x[1] * ticket[2]
    for _ in range(20):
        total += float(x[2]) * ticket
    for _ in range(20):
        total += x[3] * -ticket
    for _ in range(20):
        total += x[4] * (ticket < 90)
    return total


@dataclasses.dataclass
class Clipped:
    raw: float

    @property
    def value(self):
        return self.raw if self.raw > 0 else 0.1 * self.raw

    def __add__(self, other):
        return Clipped(self.raw + other.raw if other.raw < 1 else self.raw)


@case
def branches_in_properties_and_operators(x, n):
    total = Clipped(x[0]) + Clipped(x[1])
    for i in range(n):
        total += Clipped(x[i % 5])
    return total.value


@case
def questions_about_types(x, n):
    is_large = n > 3
    scale = 2 if is_large is True else 3
    scale += 10 * isinstance(x[0], Iterable) + 20 * hasattr(x[0], "__len__") + 40 * hasattr(n, "shape")
    return x[0] * (scale + 80 * isinstance(x, list | Iterable))


@case
def long_loop_left_by_an_exception(x, n):
    total = 0.0
    try:
        for i in range(40):
            total += x[0] * (1 / (20 - i))
    except ZeroDivisionError:
        total *= 2
    return total


@case
def augmented_attribute_that_is_shared(x, n):
    counts, total = np.zeros(2), 0.0
    for _ in range(20):
        ticket = Ticket()
        ticket.issued = counts
        ticket.issued += 1
        total += x[0]
    return total * counts[0]


@case
def hashing_a_counter(x, n):
    total = 0.0
    for i in range(20):
        total += x[0] * (i * 6364136223846793005 % 1000)
    return total


@pytest.mark.parametrize("f", CASES)
def test_value_and_gradient_are_those_of_python(f):
    compiled, rng = pb.jit(pb.value_and_grad(f)), np.random.default_rng(1)
    for n in range(8):
        x, direction = rng.normal(size=(2, 5))
        value, gradient = compiled(x, n)
        assert_allclose(value, f(x, n), rtol=1e-10, atol=1e-12)
        slope = (f(x + 1e-6 * direction, n) - f(x - 1e-6 * direction, n)) / 2e-6
        assert_allclose(gradient @ direction, slope, rtol=1e-5, atol=1e-6)


def text(f, *args):
    return pb.jit(f).lower(*args).as_text()


def test_long_loops_become_loops_and_recursion_functions():
    assert text(long_loops_that_are_traced, np.ones(5), 1).count("graph.while") == 2
    assert "graph.while" not in text(long_loops_that_stay_in_python, np.ones(5), 1)
    traced = text(recursion, np.ones(5), 1)
    assert "func.func private @fibonacci" in traced
    pb.parse(traced)


def test_tests_of_python_values_run_while_tracing():
    def power(x, n, log):
        log.append(n)
        return 1.0 if n == 0 else x * power(x, n - 1, log)

    log = []
    assert "graph.if" not in text(lambda x: power(x, 3, log), 2.0)
    assert log == [3, 2, 1, 0]
    assert text(lambda x: power(x, 400, []), 2.0).count("graph.multiply") == 400


def test_raise_and_assert_on_a_traced_path_fail_at_run_time():
    @pb.jit
    def f(x):
        if x < 0:
            raise ValueError("negative")
        assert x < 10, "large"
        return np.sqrt(x)

    with pytest.raises(ValueError, match=r"test_python.py:\d+.*negative"):
        f(-1.0)
    with pytest.raises(pb.Error, match="AssertionError: large"):
        f(11.0)
    assert f(4.0) == 2
