"""Loop code calls SciPy's native functions."""

import numpy as np
import pytest
import scipy.special
from helpers.loop_code import run

import pullback as pb
from pullback.lowering.code import I32
from pullback.lowering.code.borrowed import call_lapack, call_special


def test_lapack_and_blas():
    def body(code, a, x):
        call_lapack(code, "dpotrf", "U", 2, a, 2, code.stack(I32, 1))
        call_lapack(code, "dscal", 3, code.load(x, 0), x, 1)

    a = np.array([[4.0, 0.0], [2.0, 10.0]])
    factor, scaled = run(body, a, np.array([2.0, 3.0, 4.0]))
    assert factor.tolist() == [[2, 0], [1, 3]] and scaled.tolist() == [4, 6, 8]


def test_the_types_of_the_arguments_choose_the_version_of_a_special_function():
    def body(code, x):
        a, b = code.load(x, 0), code.load(x, 1)
        code.store(call_special(code, "iv", a, b), x, 0)
        code.store(call_special(code, "gammainc", a, b), x, 1)
        code.store(call_special(code, "eval_legendre", code.reg(3), b), x, 2)

    expected = scipy.special.iv(1.5, 0.7), scipy.special.gammainc(1.5, 0.7), scipy.special.eval_legendre(3, 0.7)
    assert tuple(*run(body, np.array([1.5, 0.7, 0]))) == expected


def test_code_that_calls_what_scipy_lacks_does_not_load():
    with pytest.raises(pb.Error, match="cannot link"):
        run(lambda code, x: call_lapack(code, "dnothing", x), np.zeros(1))
