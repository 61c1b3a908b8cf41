"""After any pass, `differentiate` gives the true gradient or refuses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb

STAGES = ["first-order", "lower-convolutions", "assign-layouts", "fuse", "schedule"]
PREFIXES = ["expand", "simplify", "defunctionalize", *(",".join(STAGES[: n + 1]) for n in range(len(STAGES)))]
X = np.random.default_rng(0).standard_normal((1, 2, 5, 5))


class RoundOp(pb.extend.Composite):
    name = "after_lowering.round"

    def expand(self, x):
        return pb.extend.tsr.rint(x)

    def vjp(self, g, y, x):
        return g


@pb.custom_vjp
def reversed_slope(x):
    return x


reversed_slope.defvjp(lambda x: (x, None), lambda _, g: (-g,))


def gradient(f, passes):
    module = pb.Pipeline(passes)(pb.jit(f).lower(X).module)
    (name,) = pb.interpret(module) if "lower-to" not in passes else [f.__name__.strip("<>")]
    return pb.interpret(pb.Pipeline(f"differentiate{{func={name}}}")(module))[f"{name}_grad"](X)[1]


def network(x):
    y = pb.nn.softplus(
        pb.nn.conv2d(x, x[:, :, :2, :2], padding=1) - pb.nn.conv2d(x, x[:, :, :2, :2], padding=1) * x[0, 0, 0, 0]
    )
    return np.sum(pb.nn.max_pool2d(np.concatenate([y, np.sin(y)], 1), 2) ** 2) + pb.nn.softplus(x - X.item(0)).sum()


@pytest.mark.parametrize("passes", PREFIXES)
def test_the_gradient_is_the_same_after_any_stage_on_tensors(passes):
    assert_allclose(gradient(network, passes), gradient(network, ""))


@pytest.mark.parametrize(
    "rule", [pb.stop_gradient, reversed_slope, pb.extend.function(RoundOp), pb.vmap(pb.extend.function(RoundOp))]
)
def test_a_function_that_has_lost_a_rule_is_refused(rule):
    def f(x):
        return np.sum(rule(x) * x)

    for passes in "vectorize,first-order", "expand,vectorize,first-order,assign-layouts,fuse":
        with pytest.raises(pb.Error, match="dropped the rule of"):
            gradient(f, passes)
    lowered = pb.compile(pb.Pipeline("vectorize,first-order")(pb.jit(f).lower(X).module))["f"]
    assert_allclose(pb.jit(lambda x: lowered(x) + pb.grad(np.sum)(x).sum())(X), f(X) + X.size)
    with pytest.raises(pb.Error, match="dropped the rule of"):
        pb.grad(lowered)(X)


def test_expand_keeps_a_rule_that_a_derivative_will_need():
    rounded = pb.extend.function(RoundOp)
    assert_allclose(pb.jit(pb.grad(lambda x: rounded(x).sum()), pipeline="expand")(X), np.ones_like(X))
    module = pb.Pipeline("expand,differentiate{func=lambda}")(pb.jit(lambda x: rounded(x).sum()).lower(X).module)
    assert_allclose(pb.interpret(module)["lambda_grad"](X)[1], np.ones_like(X))
    with pytest.raises(pb.Error, match=r"dropped the rule of \"after_lowering.round\""):
        gradient(lambda x: rounded(x).sum(), "expand")


@pytest.mark.parametrize("passes", ["lower-to-loops", "lower-to-scf"])
def test_loops_are_refused(passes):
    with pytest.raises(pb.Error, match=r"lowered|memref"):
        gradient(lambda x: np.tanh(x).sum(), passes)
