"""A traced value passes for its class, and its text serves for printing alone."""

import functools
import logging
import numbers
import re
import warnings

import numpy as np
import pytest

import pullback as pb


@functools.singledispatch
def kind(value):
    return 0


kind.register(float, lambda value: 1)
kind.register(int, lambda value: 2)
kind.register(np.ndarray, lambda value: 3)


def test_classes():
    unconverted = eval(
        "lambda v: [isinstance(v, np.ndarray), isinstance(v, numbers.Integral), np.isscalar(v)]",
        {"np": np, "numbers": numbers},
    )

    def f(x, k):
        values = x, x[0], k, k / 2, np.zeros_like(x[0]), np.zeros(2), x.astype(np.float32)[0]
        return [[kind(v), v.__class__ is np.ndarray, type(v) is int, *unconverted(v)] for v in values]

    assert np.array(pb.jit(f)(np.ones(2), 1)).tolist() == f(np.ones(2), 1)


def test_printing_works(capsys, caplog):
    def f(x):
        print(f"loss {x:.3f}", "%.2f%%" % x, x)  # noqa: UP031
        logging.warning(f"at {x}")
        warnings.warn("at " + str(x), stacklevel=1)
        return x

    with pytest.warns(UserWarning, match="at Tracer"):
        assert pb.jit(f)(np.float64(2)) == 2
    shown = "Tracer(tensor<f64>)"
    assert capsys.readouterr().out == f"loss {shown} {shown}% {shown}\n"
    assert caplog.messages == [f"at {shown}"]


@pytest.mark.parametrize(
    "use",
    [
        lambda k: {"w2": 2.0}.get(f"w{k}", 1.0),
        lambda k: {f"w{k}": 1.0}.get("w2", 0.0),
        lambda k: "w%d" % k == "w2",  # noqa: UP031
        lambda k: len("w" + str(k)),
        lambda k: f"{k}" in "123",
        lambda k: "{}".format(k).isdigit(),  # noqa: UP032
        lambda k: "23".startswith(str(k)),
        lambda k: re.match(r"\d", f"{k}") is None,
        lambda k: float(f"{k:.1f}"),
        lambda k: f"{k}",
    ],
)
def test_nothing_may_depend_on_the_text(use):
    with pytest.raises(pb.Error, match=r"test_text.py:\d+: this text was made from a traced value"):
        pb.jit(use)(2)


def test_subclasses():
    class Tagged(np.ndarray):
        pass

    masked = np.ma.array([1.0, 2, 6], mask=[0, 1, 0])
    assert pb.jit(np.sum)(np.ones(2).view(Tagged)) == 2
    compiled = pb.jit(lambda x: x * masked.mean())
    assert compiled(2.0) == 7
    masked[0] = 2
    assert compiled(2.0) == 8
    for f in (lambda: pb.jit(np.square)(np.ones((2, 2)).view(np.matrix)), lambda: pb.jit(lambda x: x * masked)(2.0)):
        with pytest.raises(pb.Error, match="does not compute as an array does"):
            f()
