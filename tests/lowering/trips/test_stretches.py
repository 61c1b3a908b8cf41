"""Innermost loops check their indices once for many trips, and still give and raise what Python does."""

import itertools
import re

import numpy as np
import pytest
from helpers.native_entries import python
from numpy.testing import assert_array_equal

import pullback as pb


def test_indices_that_wrap_repeat_or_leave_their_bounds():
    def f(x, first, n, period):
        y, at, last = np.zeros(40), first, 0.0
        for i in range(n):
            last = 0.5 * last + x[first - i] + x[(3 * i + first) % period] + x[(i + first) // period] * x[at]
            y[i - 20] += last if i < first else -last
            at += 2
        return y

    x, compiled, failures = np.arange(67.0), pb.jit(f), 0
    for numbers in itertools.product((-68, -67, -30, -1, 0, 5, 66, 67), (-1, 1, 19, 41, 61), (-17, 1, 2, 23, 67, 70)):
        try:
            expected = f(x, *numbers)
        except IndexError:
            failures += 1
            with pytest.raises(IndexError, match="out of bounds"):
                compiled(x, *map(np.int64, numbers))
        else:
            assert_array_equal(compiled(x, *map(np.int64, numbers)), expected)
    assert 50 < failures < 190


def test_a_comparison_follows_an_integer_that_wraps_around():
    def f(first, n):
        count = first * 0
        for i in range(n):
            count = count * 3 % 1000 + (first + i < 0) + 2 * (first <= -i) + (first + i) % 19
        return count

    compiled = pb.jit(f)
    with np.errstate(over="ignore"):
        for first in map(np.int64, (2**63 - 20, -20, -(2**63))):
            assert compiled(first, np.int64(50)) == f(first, 50)


def test_a_loop_with_run_time_offsets_is_vectorised():
    def shifted(x, offsets):
        y, at = np.zeros(len(x)), 0
        for offset in offsets:
            for i in range(offset):
                y[i + offset] += x[at]
                at += 1
        return y

    text = pb.jit(shifted, reorder_sums=False).lower(np.ones(1000), np.arange(30)).as_text("llvm")
    assert re.search(r"fadd <\d+ x double>", text)


def test_ctrl_c_stops_a_loop_that_polls_only_between_stretches():
    script = """
        import os, signal, threading
        import numpy as np, pullback as pb

        def chaos(x, n):
            return pb.fori_loop(0, n, lambda i, x: 3.9 * x * (1 - x), x)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        compiled = pb.jit(chaos)
        compiled(np.float64(0.3), np.int64(1))
        try:
            threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
            compiled(np.float64(0.3), np.int64(2**62))
        except KeyboardInterrupt:
            print("stopped")
    """
    assert python(script).split() == ["stopped"]


def test_a_compensated_sum_keeps_its_order():
    def kahan(x):
        total = lost = 0.0
        for term in x:
            corrected = term - lost
            following = total + corrected
            total, lost = following, (following - total) - corrected
        return total

    x = np.random.default_rng(0).normal(size=1001) * np.logspace(0, 12, 1001)
    assert pb.jit(kahan)(x) == kahan(x)
