"""Lists of lists at traced positions keep Python's meaning, in which each row is one object with many names."""

import copy
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb

PROGRAMS = []


def program(f):
    """A function of a vector and a number of trips, which is at most its length."""
    PROGRAMS.append(f)
    return f


@program
def time_warping(x, n):
    cost = [[math.inf] * 24 for _ in range(len(x) + 1)]
    cost[0][0] = 0
    for i in range(1, n + 1):
        for j in range(1, 24):
            cost[i][j] = (x[i - 1] - np.sin(j)) ** 2 + min(cost[i - 1][j], cost[i][j - 1], cost[i - 1][j - 1])
    return cost[n][-1]


@program
def a_large_round_integer_for_infinity(x, n):
    cost = [[10**18] * 20 for _ in range(24)]
    cost[0][0] = 0
    for i in range(n):
        for j in range(19):
            cost[i + 1][j + 1] = x[i] * j + min(cost[i][j], cost[i][j + 1])
    return cost[n][1]


@program
def integers_that_become_floats(x, n):
    counts, sums = [[0] * 3 for _ in range(5)], [[0] * 3 for _ in range(5)]
    for i in range(n):
        counts[i % 5][i % 3] += 1
        sums[i % 5][i % 3] = 2
        sums[-1 - i % 5][-1] += x[i] / 3
    return np.sum(np.array(counts) * np.array(sums)) + x[counts[0][0]]


@program
def rows_with_other_names(x, n):
    grid = [[0.5, 0.25, 0.75] for _ in range(4)]
    first, backwards = grid[0], grid[::-1]
    for i in range(n):
        row, before = grid[i % 4], grid[i % 4][:]
        grid[i % 4][1] = np.sin(x[i] + first[1])
        first[i % 3] += 0.1 * row[1] * before[1]
        row[2] = 0.2 * sum(row) + 0.1 * sum(a * b for a, b in zip(before, row))
    assert first is grid[0]
    return sum(backwards[3]) + 2 * sum(grid[1])


@program
def copies_of_rows(x, n):
    grid, total = [[0.5, 0.25] for _ in range(3)], 0.0
    for i in range(n):
        row = grid[i % 3]
        kept = row.copy(), list(row), copy.copy(row), [*row], np.array(row)
        row[0] += x[i]
        total += sum(k * old[0] ** 2 for k, old in enumerate(kept))
    return total


@program
def loops_over_rows(x, n):
    grid = [[0.1 * i + j for j in range(19)] for i in range(21)]
    for step in range(n):
        for i, row in enumerate(grid):
            for j in range(len(row)):
                if row[j] > x[step]:
                    row[j] = np.sin(row[j - 1] + grid[i - 1][j] * x[step]) / 2
    return np.sum(grid)


@program
def rows_that_are_only_read(x, n):
    weights = [[x[i] * j for j in range(18)] for i in range(3)]
    weights[1] = [0.5] * 18
    return sum(np.sin(weights[i % 3][i % 18] * x[i]) for i in range(n))


def assert_agrees(f, compiled, n):
    x, direction = np.random.default_rng(0).normal(size=(2, 23))
    value, gradient = compiled(x, n)
    assert_allclose(value, f(x, n), rtol=1e-9)
    assert_allclose(gradient @ direction, (f(x + 1e-7 * direction, n) - f(x - 1e-7 * direction, n)) / 2e-7, rtol=1e-5)


@pytest.mark.parametrize("f", PROGRAMS)
def test_the_number_of_trips_may_be_traced(f):
    compiled = pb.jit(pb.value_and_grad(f))
    for n in 1, 2, 23:
        assert_agrees(f, compiled, n)


@pytest.mark.parametrize("f", PROGRAMS)
def test_the_program_does_not_grow_with_the_trips(f):
    short, long = (pb.jit(f, static_argnums=1).lower(np.ones(23), n).as_text().count("\n") for n in (18, 23))
    assert long <= short + 10
    assert_agrees(f, pb.jit(pb.value_and_grad(f), static_argnums=1), 23)


def test_many_scalars_are_packed_once_before_the_loops():
    def f(x):
        values = list(x)
        return sum(values[i] * values[(i * j) % 40] for i in range(40) for j in range(50))

    x = np.random.default_rng(0).normal(size=40)
    *_, loops = pb.jit(f).lower(x).as_text().partition("graph.for")
    assert loops and "concatenate" not in loops
    assert_allclose(pb.jit(f)(x), f(x))


def test_the_callers_rows_are_changed():
    def f(grid, n):
        for i in range(n):
            grid[i % 2][i % 3] += i

    compiled, found, wanted = pb.jit(f), *([[0.5] * 3, [1.5] * 3] for _ in range(2))
    second = found[1]
    for n in 5, 0, 8:
        compiled(found, n), f(wanted, n)
    assert_allclose(found, wanted)
    assert found[1] is second


def one_row_many_times(x, n):
    grid = [[0.0] * 3] * 4
    for i in range(n):
        grid[i % 4][i % 3] += x
    return grid[0][0]


def rows_that_change_places(x, n):
    grid = [[1.0, 2.0], [3.0, 4.0]]
    for i in range(n):
        grid[i % 2][0] += x * i
        grid[0], grid[1] = grid[1], grid[0]
    return grid[0][0]


def a_row_that_grows(x, n):
    grid = [[1.0], [2.0]]
    for i in range(n):
        grid[i % 2][-1] += x
        grid[0].append(1.0)
    return sum(grid[0])


def a_row_that_outlasts_the_loop(x, n):
    grid = [[1.0], [2.0], [3.0]]
    row = grid[0]
    for i in range(n):
        row = grid[i % 3]
        row[0] += x
    grid[(n - 1) % 3][0] = 7.0
    return row[0] * x


def a_picked_row_is_read_after_a_change(x, n):
    grid, total = [{"v": 1.0}, {"v": 2.0}], 0.0
    for i in range(n):
        row = grid[i % 2]
        grid[0]["v"] += x
        total += row["v"]
    return total


def a_picked_row_is_compared(x, n):
    grid = [[1.0], [2.0]]
    return sum(x * (grid[i % 2] is grid[0]) for i in range(n))


@pytest.mark.parametrize(
    "f",
    [
        one_row_many_times,
        rows_that_change_places,
        a_row_that_grows,
        a_row_that_outlasts_the_loop,
        a_picked_row_is_read_after_a_change,
        a_picked_row_is_compared,
    ],
)
def test_what_an_array_cannot_stand_for_is_unrolled_or_refused(f):
    assert_allclose(pb.jit(f, static_argnums=1)(0.5, 41), f(0.5, 41))
    with pytest.raises(pb.Error, match=r"test_lists_of_lists.py:\d+"):
        pb.jit(f)(0.5, 41)


def pascals_triangle(x):
    pascal, total = [[1] * 70 for _ in range(70)], 0.0
    for i in range(1, 70):
        total += x * pascal[i - 1][3]
        for j in range(1, 70):
            pascal[i][j] = pascal[i - 1][j] + pascal[i][j - 1]
    return total + pascal[-1][-1] % 1009


def factorials(x):
    known, total = [1] * 40, 0.0
    for i in range(1, 40):
        known[i] = known[i - 1] * i
        total += x**i / known[i]
    return total


def powers_beside_floats(x):
    return sum(y * (power % 1009) for y, power in [(x * k, 3**k) for k in range(50)])


@pytest.mark.parametrize("f", [pascals_triangle, factorials, powers_beside_floats])
def test_integers_too_large_for_an_array_stay_exact(f):
    assert_allclose(pb.jit(f)(0.5), f(0.5), rtol=1e-14)


def a_large_integer_beside_floats(x):
    records = [[2**60 + k, 0.0] for k in range(30)]
    for k in range(30):
        records[k][1] = x * k
    return sum(y * (number % 7) for number, y in records)


def integers_that_are_left(x):
    values = [0] * 40
    for k in range(30):
        values[k] = x * k
    return x * sum(isinstance(y, int) for y in values) + (type(values[-1]) is int)


@pytest.mark.parametrize("f", [a_large_integer_beside_floats, integers_that_are_left])
def test_integers_do_not_become_floats_where_that_would_show(f):
    assert_allclose(pb.jit(f)(0.5), f(0.5), rtol=1e-14)
