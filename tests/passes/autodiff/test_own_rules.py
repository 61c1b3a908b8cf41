"""Operators and functions that bring their own gradient rule: under `vmap`, and when the rule is wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb
from pullback import extend
from pullback.dialects import tensor as tsr
from pullback.runtime.fingerprint import Fingerprint

RNG = np.random.default_rng(0)
X, W = RNG.normal(size=(5, 3, 4)), RNG.normal(size=(4, 4))


def operator(name, expand, vjp, **settings):
    members = {"name": f"tests.{name}", "expand": expand, "vjp": vjp, **settings}
    return extend.function(type(name, (extend.Composite,), members))


rounded = operator(
    "rounded", lambda self, x: tsr.rint(x / self.step) * self.step, lambda self, g, y, x: g, step=extend.Float(1.0)
)
# Each rule below differs from its expansion's gradient, so that losing it shows.
centred = operator("centred", lambda self, x: x - x.mean(0), lambda self, g, y, x: g * y.sum(1, keepdims=True))
reversed_ = operator("reversed", lambda self, x: x, lambda self, g, y, x: -self(g))
dense = operator(
    "dense",
    lambda self, x, w: (tsr.contract("ij,jk->ik", x, w), x.max()),
    lambda self, g, y, x, w: (tsr.contract("ik,jk->ij", g[0], w) * g[1], tsr.contract("ij,ik->jk", x, g[0] * 2)),
)


@pb.custom_vjp
def clipped(x, w):
    return np.tanh(x @ w)


clipped.defvjp(
    lambda x, w: (clipped(x, w), (x, w)), lambda saved, g: (np.minimum(g, 0.3) @ saved[1].T, np.sin(saved[0].T @ g))
)

FUNCTIONS = {
    "straight-through": lambda x, w: rounded(x, step=0.25) * w[0],
    "along-an-axis": lambda x, w: centred(x * w[0]),
    "its-own-rule": lambda x, w: reversed_(x * w[0]),
    "shared-operand": lambda x, w: (lambda y, peak: y * peak)(*dense(x, w)),
    "custom_vjp": clipped,
    "pooling": lambda x, w: pb.nn.max_pool2d((x @ w)[None, None], 2) + pb.nn.gelu(x[0, 0]),
}


def derivatives(batched):
    def first(x, w):
        return pb.grad(lambda x, w: np.sum(np.sin(batched(x, w))), (0, 1))(x, w)

    def both(x, w):
        return *first(x, w), *pb.grad(lambda x, w: sum(np.sum(g**2) for g in first(x, w)), (0, 1))(x, w)

    return both


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_batch_needs_no_loop_and_keeps_the_rule_at_every_order(name):
    f, axes = FUNCTIONS[name], {"x": {0: "n", 1: "m"}} if name in ("along-an-axis", "custom_vjp") else None
    mapped = pb.jit(derivatives(pb.vmap(f, (0, None))), dynamic_axes=axes)
    text = mapped.lower(X[:2], W).as_text("first-order")
    assert "graph.for" not in text and "graph.while" not in text
    unrolled = pb.jit(derivatives(lambda x, w: np.stack([f(x[0], w), f(x[1], w)])))
    for found, expected in zip(mapped(X[:2], W), pb.interpret(pb.parse(unrolled.lower(X, W).as_text()))["both"](X, W)):
        assert_allclose(found, expected[: len(found)], rtol=1e-9, atol=1e-12)


def test_nested_maps_keep_the_rule_through_text_and_later_passes():
    lowered = pb.jit(lambda x: np.sum(pb.vmap(pb.vmap(lambda row: rounded(row, step=0.5)))(x) ** 2)).lower(X)
    module = pb.parse(pb.to_text(pb.Pipeline.parse("vectorize,simplify")(pb.parse(lowered.as_text()))))
    assert "autodiff.vmap" not in pb.to_text(module)
    assert [cls.name for cls in Fingerprint(module).foreign] == ["tests.rounded"]
    name = module.body.block.first_op.sym_name.data
    gradient = pb.compile(pb.Pipeline.parse(f"differentiate{{func={name}}}")(module))[f"{name}_grad"]
    assert_allclose(gradient(X)[1], 2 * np.rint(2 * X) / 2)


def test_the_gradient_of_a_shared_weight_is_not_stored_for_each_lane():
    x, w = np.ones((50, 8, 32)), np.ones((32, 16))
    gradient = pb.jit(pb.grad(lambda w, x: np.sum(pb.vmap(lambda x: dense(x, w)[0] ** 2)(x))))
    assert "50x32x16" not in gradient.lower(w, x).as_text("fuse")
    assert_allclose(gradient(w, x), np.full(w.shape, 50 * 8 * 2 * 2 * 32))


WRONG = {
    "too-many": (lambda g: (g, g, g), "gives 3 cotangents.* there are 2"),
    "too-few": (lambda g: g, "nothing for operand 1"),
    "shorter": (lambda g: (g, tsr.narrow(g, 0, 0, 2)), r"tensor<2xf64> for operand 1.*tensor<4xf64>"),
    "higher-rank": (lambda g: (tsr.expand_dims(g, [0]), g), "tensor<1x4xf64> for operand 0"),
    "summed": (lambda g: (g.sum(), g), "tensor<f64> for operand 0"),
    "narrower-type": (lambda g: (g, g.astype(np.dtype("float32"))), "tensor<4xf32> for operand 1"),
    "a-number": (lambda g: (g, 0.0), "gives 0.0 for operand 1.*None for zero"),
}


@pytest.mark.parametrize("mistake", WRONG)
@pytest.mark.parametrize("around", [lambda f: f, pb.vmap], ids=["plain", "mapped"])
def test_wrong_cotangents_are_an_error(mistake, around):
    give, message = WRONG[mistake]
    add = operator("wrong", lambda self, a, b: a + b, lambda self, g, y, a, b: give(g))
    x = W if around is pb.vmap else W[0]
    with pytest.raises(pb.Error, match=f"test_own_rules.py.*tests.wrong.*{message}"):
        pb.grad(lambda x: np.sum(around(lambda x: add(x, np.sin(x)))(x)))(x)


def test_a_wrong_extent_that_is_known_only_at_run_time():
    add = operator("short", lambda self, x: x * 2, lambda self, g, y, x: tsr.narrow(g, 0, 0, g.shape[0] // 2))
    with pytest.raises(pb.Error, match=r"the shape \[2\] for operand 0, whose own shape \[4\]"):
        pb.jit(pb.grad(lambda x: np.sum(add(x))), dynamic_axes={"x": {0: "n"}})(W[0])


@pytest.mark.parametrize("around", [lambda f: f, pb.vmap], ids=["plain", "mapped"])
def test_what_a_rule_may_leave_out(around):
    total = operator("total", lambda self, x: x.sum(), lambda self, g, y, x: g)
    scale = operator("scale", lambda self, x, s, unused: x * s, lambda self, g, y, x, s, unused: (g * s, g * x))
    dx = pb.grad(lambda x: np.sum(around(lambda x: total(scale(x, x.max(), 1.0)))(x)))(W)
    assert_allclose(dx, pb.grad(lambda x: np.sum(around(lambda x: np.sum(x * x.max()))(x)))(W))
