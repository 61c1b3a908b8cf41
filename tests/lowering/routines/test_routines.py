"""A routine with several results, from its class to machine code."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb
from pullback import extend
from pullback.dialects import tensor as tsr
from pullback.dialects.core.operators import Routine
from pullback.dialects.core.types import I64
from pullback.lowering.routines import lower_routine

X = np.random.default_rng(0).normal(size=(37, 29))


class PeaksOp(Routine):
    """The greatest element of each row, its column, and the sum of those elements."""

    name = "tests.peaks"

    def infer(self, x):
        tsr.require(x.ndim == 2 and x.shape[1] > 0, "expected a matrix with columns, found {}", x.shape)
        return tsr.require_kind("f", x), I64, x.dtype

    def shapes(self, x):
        return [x.shape[:1], x.shape[:1], ()]

    def evaluate(self, x):
        return x.max(1), x.argmax(1), x.max(1).sum()

    def vjp(self, g, y, x):
        return tsr.scatter_add(tsr.zeros_like(x), g[0] + g[2], tsr.iota(x.builder, x.shape[:1]), y[1])


@lower_routine.register(PeaksOp)
def lower_peaks(op, code, workspace, choices, x, peaks, columns, total):
    def row(i, so_far):
        def column(j, best, at):
            value = code.load(x.data, i * x.strides[0] + j * x.strides[1])
            return code.select(value > best, value, best), code.select(value > best, j, at)

        best, at = code.for_(0, x.shape[1], 1, column, [code.const(-np.inf, x.data.dtype), code.const(0, I64)])
        code.store(best, peaks.data, i)
        code.store(at, columns.data, i)
        return so_far + best

    code.store(*code.for_(0, x.shape[0], 1, row, [code.const(0, x.data.dtype)]), total.data, 0)


class UsesPeaksOp(extend.Composite):
    name = "tests.uses_peaks"

    def expand(self, x):
        return x.builder.apply(PeaksOp.of(), [x])


native = extend.function(UsesPeaksOp)


def plain(x):
    return x.max(1), x.argmax(1), x.max(1).sum()


def looped(peaks, x):
    return pb.fori_loop(0, 20, lambda i, x: np.sin(x) + peaks(x)[0][:, None] / 3, x[:3, :4])


PROGRAMS = {
    "all": lambda peaks, x: peaks(x),
    "the-last-alone": lambda peaks, x: peaks(x)[2],
    "fused-around": lambda peaks, x: (lambda y, at, total: np.exp(y) * at + total)(*peaks(np.tanh(x) * 2)),
    "of-views": lambda peaks, x: (*peaks(x.T[::-2, 1:]), *peaks(np.broadcast_to(x[0], (3, 29)))),
    "of-a-constant": lambda peaks, x: peaks(np.eye(3))[1] + x[0, 0],
    "in-a-loop": lambda peaks, x: pb.value_and_grad(lambda x: np.sum(looped(peaks, x)))(x),
    "mapped": lambda peaks, x: pb.vmap(lambda s: peaks(x * s))(np.array([1.0, -1.0])),
    "second-order": lambda peaks, x: pb.grad(lambda x: np.sum(pb.grad(lambda x: peaks(x * x)[2] ** 2)(x) ** 2))(x),
}


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("axes", [None, {"x": {0: "n"}}], ids=["static", "dynamic"])
def test_a_routine_gives_what_primitives_give(name, axes):
    jitted = pb.jit(lambda x: PROGRAMS[name](native, x), dynamic_axes=axes)
    expected = pb.tree.leaves(pb.jit(lambda x: PROGRAMS[name](plain, x))(X))
    for found, wanted in zip(pb.tree.leaves(jitted(X)), expected, strict=True):
        assert_allclose(found, wanted, rtol=1e-11, atol=1e-14, strict=True)


def test_its_kernel_prints_parses_and_is_interpreted():
    def main(x):
        return native(x + 1)

    text = pb.jit(main).lower(X).as_text("fuse")
    assert text.count("tsr.kernel") == 2 and "tests.peaks" in text
    for backend, source in ((pb.compile, text), (pb.interpret, pb.jit(main).lower(X).as_text("first-order"))):
        for found, wanted in zip(backend(pb.parse(source))["main"](X), plain(X + 1), strict=True):
            assert_allclose(found, wanted)


def test_a_routine_without_code_is_refused():
    members = {"name": "tests.codeless", "infer": lambda self, x: x.dtype}
    codeless = type("CodelessOp", (Routine,), members).of()
    f = extend.function(type("UserOp", (extend.Composite,), {"name": "tests.user", "expand": lambda _, x: codeless(x)}))
    with pytest.raises(pb.Error, match=r"test_routines.py.*has no code"):
        f(X)
