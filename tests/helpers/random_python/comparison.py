"""Compares a random program under pullback with plain Python: values, gradients, effects and exceptions."""

import copy
import itertools
import linecache
import math
import os
import warnings
from dataclasses import dataclass
from enum import Enum
from unittest import mock

import numpy as np
from numpy.testing import assert_allclose

import pullback as pb

from . import library

NATIVE_SHARE = 12
"""One program in so many is compiled. The others run on the interpreter, after differentiation."""
TRANSFORMS = [
    "pb.jit(pb.value_and_grad(f))",
    "pb.jit(f)",
    "pb.jit(pb.value_and_grad(f))",
    "pb.value_and_grad(f)",
    "pb.jit(f)",
    "pb.jit(pb.value_and_grad(f))",
    "pb.jit(pb.value_and_grad(f))",
]
CALLS, STEP = 3, 1e-6
_FILES = (f"<random program {n}>" for n in itertools.count())


class Verdict(Enum):
    RIGHT = "right"
    REFUSED = "refused"
    WRONG = "wrong"


@dataclass
class Outcome:
    verdict: Verdict = Verdict.RIGHT
    reason: str = ""
    values: int = 0
    """How many calls gave Python's value and effects."""
    gradients: int = 0
    exceptions: int = 0


def is_native(seed):
    return seed % NATIVE_SHARE == 0


def transform_of(seed):
    return TRANSFORMS[seed % len(TRANSFORMS)]


def compare(program, seed):
    outcome, file = Outcome(), next(_FILES)
    source = {file: (len(program.source), None, program.source.splitlines(True), file)}
    linecache.cache.update(source)
    environment = mock.patch.dict(os.environ, PULLBACK_INTERPRET="0" if is_native(seed) else "1")
    with environment, warnings.catch_warnings(action="ignore"):
        try:
            _compare_calls(program, compile(program.source, file, "exec"), seed, outcome)
        except Exception as error:
            is_refusal = isinstance(error, pb.Error) and not _says_that_python_fails(error)
            outcome.verdict = Verdict.REFUSED if is_refusal else Verdict.WRONG
            outcome.reason = f"{type(error).__name__}: {str(error).replace(file, 'line')}"
    del linecache.cache[file]
    return outcome


def _says_that_python_fails(error):
    is_raised = "deliberate" in str(error) and not isinstance(error, NotImplementedError)
    return is_raised or isinstance(error, IndexError | ZeroDivisionError)


def _compare_calls(program, code, seed, outcome):
    plain, ours = ({**vars(library), "__name__": "__main__", "math": math, "pb": pb} for _ in range(2))
    for namespace in (plain, ours):
        exec(code, namespace)
    compiled, rng = eval(transform_of(seed), ours), np.random.default_rng(seed)
    for call in range(CALLS):
        if call == CALLS - 1:
            for namespace in (plain, ours):
                exec(program.change, namespace)
        if call == 0 or "jit" in transform_of(seed):  # outside jit, each new integer costs another trace
            n = int(rng.integers(6))
        x, out = rng.normal(size=(2, 4))
        slopes = _slopes(plain, x, n, out)
        given, expected = [x.copy(), n, out.copy()], [x.copy(), n, out.copy()]
        try:
            value = plain["f"](*expected)
        except (ValueError, AssertionError, OverflowError) as error:
            _require_failure(error, compiled, given)
            outcome.exceptions += 1
            ours.update(_written(plain))  # a call that fails need not have had its effects
            continue
        found = compiled(*given)
        found, gradient = found if "grad" in transform_of(seed) else (found, None)
        if slopes is None:  # at a jump or in chaos, rounding alone can change anything
            ours.update(_written(plain))
            continue
        tolerance = {"rtol": 1e-9, "atol": 1e-10 * (1 + abs(slopes).max())}
        assert_allclose(found, value, **tolerance, err_msg="value")
        for a, b in zip(pb.tree.leaves((given, _written(ours))), pb.tree.leaves((expected, _written(plain)))):
            assert_allclose(a, b, **tolerance, err_msg="effect")
        outcome.values += 1
        if gradient is not None:
            assert_allclose(gradient, slopes, rtol=1e-5, atol=1e-6 * (1 + abs(value)), err_msg="gradient")
            outcome.gradients += 1


def _require_failure(expected, compiled, arguments):
    try:
        compiled(*arguments)
    except Exception as error:
        if isinstance(error, NotImplementedError) or not (
            str(expected) in str(error) or isinstance(error, OverflowError)
        ):
            raise
    else:
        raise AssertionError(f"Python raises {expected!r}")


def _written(namespace):
    """A copy of the captured values that a program may write to."""
    return {name: copy.copy(namespace[name]) for name in ("SCRATCH", "TALLY") if name in namespace}


def _slopes(namespace, x, n, out):
    """Central differences, or None where the program is not smooth enough for them."""
    before = _written(namespace)

    def at(point):
        try:
            return namespace["f"](point, n, out.copy())
        except (ValueError, AssertionError, OverflowError):
            return math.nan
        finally:
            namespace.update(_written(before))

    middle = at(x.copy())
    above, below = (np.array([at(x + step) for step in sign * STEP * np.eye(4)]) for sign in (1, -1))
    slopes, bends = (above - below) / (2 * STEP), (above + below - 2 * middle) / STEP
    return slopes if np.all(abs(bends) < 1e-3 * (1 + abs(slopes))) else None
