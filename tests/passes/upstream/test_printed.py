"""Programs as `mlir-opt` prints them give what `mlir-runner` gave. printed/make.py writes both."""

from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pullback as pb
from pullback.dialects.upstream.named import NAMED

PRINTED = Path(__file__).with_name("printed")


@cache
def recorded():
    """The arguments and the results of each function."""
    found = defaultdict(lambda: {"in": [], "out": []})
    for key, array in np.load(PRINTED / "values.npz").items():
        name, side, _ = key.split("/")
        found[name][side].append(array)
    return {name: (sides["in"], sides["out"]) for name, sides in found.items()}


def faults(program, names):
    for name in names:
        arguments, expected = recorded()[name]
        try:
            results = program[name](*arguments)
            for a, b in zip(results if len(expected) > 1 else [results], expected, strict=True):
                if b.dtype.kind == "f":
                    assert_allclose(a, b, rtol=2e-5, atol=0 if name.startswith("scalar") else 1e-5, strict=True)
                    assert_array_equal(np.signbit(a) & (a == 0), np.signbit(b) & (b == 0))
                else:
                    assert_array_equal(a, b)
        except (AssertionError, pb.Error) as error:
            yield f"{name}: {error}"


@pytest.mark.parametrize("form", ["custom", "generic", "debug"])
def test_each_form(form):
    module = pb.load(PRINTED / f"{form}.mlir")
    if form != "generic":  # then it is what we print that is run
        module = pb.parse(pb.to_text(module, generic=form == "debug", locations=form == "debug"))
    assert not "\n".join(faults(pb.interpret(module), recorded()))


def test_compiled():
    names = [name for name in recorded() if not name.startswith(("named", "scalar"))]
    names += [name for name in recorded() if name.startswith(("scalar_m", "scalar_bitcast")) and "_f" in name]
    assert not "\n".join(faults(pb.compile(pb.load(PRINTED / "custom.mlir")), names))


def test_every_named_operation_is_among_them():
    text = (PRINTED / "generic.mlir").read_text()
    assert not [name for name in NAMED if f'"linalg.{name}"' not in text]
