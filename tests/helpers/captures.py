"""Runs a function beside its compiled twin, each in a world of its own, while that world is changed between calls."""

import numpy as np
from numpy.testing import assert_allclose

import pullback as pb
from pullback.frontend.tracing.compiling import staging


def count_traces(monkeypatch):
    """A list that grows at each trace, whatever the function."""
    traces, make = [], staging.Trace
    monkeypatch.setattr(staging, "Trace", lambda what: traces.append(what) or make(what))
    return traces


def assert_alike(actual, expected):
    """Of the same classes and with the same contents, through containers and instances."""
    assert type(actual) is type(expected)
    if isinstance(expected, np.ndarray | float | np.generic):
        assert_allclose(actual, expected, rtol=1e-12, strict=True)
    elif isinstance(expected, dict):
        assert_alike(list(actual.items()), list(expected.items()))
    elif hasattr(expected, "__len__") and not isinstance(expected, str):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected):
            assert_alike(*pair)
    elif hasattr(expected, "__dict__"):
        assert_alike(vars(actual), vars(expected))
    else:
        assert actual == expected


def follows(world, transform=pb.jit):
    """`world()` is a generator: it gives a function, and then goes on to change what that reads, step by step."""
    plain, twin = world(), world()
    f, g, results = next(plain), transform(next(twin)), []
    for _ in zip(plain, twin):
        for _ in range(3):  # the first call traces, the second finds the trace, and the third takes the fast path
            results.append(f(1.5))
            assert_allclose(g(1.5), results[-1], rtol=1e-12)
    return results[::3]
