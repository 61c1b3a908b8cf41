"""Passes on traced code, and functions of modules inside traced code."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

import pullback as pb
from pullback.dialects import graph, tsr

V = np.array([0.5, -1.0, 2.0])


@dataclass(frozen=True)
class SinesToCosines(ModulePass):
    name = "sines-to-cosines"

    def apply(self, ctx, op):
        for sine in [inner for inner in op.walk() if isinstance(inner, graph.SinOp)]:
            Rewriter.replace_op(sine, graph.CosOp(sine.x))


def test_a_pipeline_applies_wherever_the_function_goes():
    weights = V.copy()
    f = pb.jit(lambda x: np.sin(x * weights), pipeline=[SinesToCosines()])
    assert_allclose(f(V), np.cos(V * V))
    assert "graph.cos" in f.lower(V).as_text() and "cos" in pb.profile(f, V).kernels[0].name
    gradient = pb.grad(lambda x: np.sum(f(x) + np.sin(x)))
    for _ in range(2):
        assert_allclose(gradient(V), np.cos(V) - weights * np.sin(V * weights))
        weights += 1
    assert_allclose(pb.vmap(f)(np.stack([V, -V])), np.cos([V * weights] * 2))


def test_static_arguments_stay_static_inside_a_trace():
    f = pb.jit(lambda x, k: np.sin(x[: int(k)]).sum(), static_argnums=1, pipeline=[SinesToCosines()])
    assert_allclose(pb.grad(f)(V, 2.5), -np.sin(V) * [1, 1, 0])


def test_a_pipeline_inside_a_trace_sees_captures_recursion_and_assignments():
    def outer(x, scale, n):
        def repeated(y, n):
            return y if n == 0 else repeated(np.sin(y * scale), n - 1)

        def inner(out):
            out[:] = repeated(x, n)

        pb.jit(inner, pipeline=[SinesToCosines(), "simplify"])(out := np.zeros(3))
        return out, repeated(x, n)

    changed, kept = pb.jit(outer)(V, 2.0, 2)
    assert_allclose(changed, np.cos(np.cos(V * 2) * 2))
    assert_allclose(kept, np.sin(np.sin(V * 2) * 2))


@pytest.mark.parametrize(
    "passes", ["differentiate,first-order", "lower-to-loops", "lower-to-scf,tile-loops{sizes=2},licm"]
)
def test_a_pipeline_may_lower(passes):
    def f(p):
        return {"y": pb.grad(lambda a: np.tanh(a @ p["b"]).sum())(p["a"]), "n": p["a"].sum()}

    p = {"a": np.outer(V, V), "b": V}
    found, expected = pb.jit(f, pipeline=passes)(p), pb.jit(f)(p)
    assert_allclose(found["y"], expected["y"])
    assert_allclose(found["n"], expected["n"])


def test_a_pipeline_sets_a_schedule():
    class Narrow(ModulePass):
        name = "narrow"

        def apply(self, ctx, op):
            for kernel in (inner for inner in op.walk() if isinstance(inner, tsr.KernelOp)):
                kernel.schedule = {"lanes": 2, "tile": {"m": 3, "n": 2}}

    f, a = pb.jit(np.matmul, pipeline=["first-order,assign-layouts,fuse", Narrow()]), np.arange(64.0).reshape(8, 8)
    assert_allclose(f(a, a), a @ a)
    assert f.lower(a, a).as_text("llvm").count("call <2 x double> @llvm.f") == 3 * 8


def test_a_pipeline_must_leave_the_entry_its_type():
    class Swap(ModulePass):
        name = "swap"

        def apply(self, ctx, op):
            (function,) = op.ops
            function.get_return_op().operands = function.get_return_op().operands[::-1]
            function.update_function_type()

    with pytest.raises(pb.Error, match=r"test_pipelines.py.*must leave @lambda its type"):
        pb.jit(lambda x: (x, x.sum()), pipeline=[Swap()])(V)


def module(function):
    """The sum of a list, each of whose items goes through the function, times a weight."""
    return pb.parse(
        f"""
    graph.data @Items {{ End(), More(tensor<{"3x" * (function == "sin")}f64>, !graph.adt<@Items>) }}
    func.func @f(%w: tensor<?xf64>, %n: tensor<i64>) -> tuple<tensor<?xf64>, tensor<i64>> {{
      %y = graph.{function} %w : (tensor<?xf64>) -> tensor<?xf64>
      %t = graph.tuple %y, %n : (tensor<?xf64>, tensor<i64>) -> tuple<tensor<?xf64>, tensor<i64>>
      func.return %t : tuple<tensor<?xf64>, tensor<i64>>
    }}
    func.func @total(%items: !graph.adt<@Items>) -> tensor<f64> {{
      %sum = graph.match %items : !graph.adt<@Items> -> tensor<f64>
      case More(%x: ITEM, %rest: !graph.adt<@Items>) {{
        %y = graph.{function} %x : (ITEM) -> ITEM
        %own = graph.sum %y : (ITEM) -> tensor<f64>
        %others = func.call @total(%rest) : (!graph.adt<@Items>) -> tensor<f64>
        %all = graph.add %own, %others : (tensor<f64>, tensor<f64>) -> tensor<f64>
        graph.yield %all : tensor<f64>
      }} case _ {{
        %zero = graph.constant dense<0.0> : tensor<f64>
        graph.yield %zero : tensor<f64>
      }}
      func.return %sum : tensor<f64>
    }}""".replace("ITEM", "tensor<3xf64>" if function == "sin" else "tensor<f64>")
    )


@pytest.mark.parametrize("make", [pb.compile, pb.interpret])
def test_traced_code_calls_differentiates_and_maps_a_module(make):
    sines, exps = make(module("sin")), make(module("exp"))

    def loss(x):
        y = x
        for i in range(x.shape[0]):
            y, _ = sines["f"](y, i)
        end = pb.Data("End")
        return y.sum() + sines["total"](pb.Data("More", x, end)) + exps["total"](pb.Data("More", x[0], end))

    assert_allclose(pb.jit(loss)(V), loss(V))
    assert_allclose(pb.grad(loss)(V), [(loss(V + h) - loss(V - h)) / 2e-6 for h in 1e-6 * np.eye(3)], rtol=1e-6)
    for program, expected in (sines, np.sin), (exps, np.exp):
        assert_allclose(pb.vmap(program["f"], (0, None))(np.stack([V, -V]), 1)[0], expected([V, -V]))


def test_a_trace_follows_a_variable_that_names_another_function():
    f = pb.compile(source := module("sin"))["f"]
    source.body.detach_block(0)  # the function has a copy
    g = pb.jit(lambda x: f(x, 1)[0])
    assert_allclose(g(V.astype(np.float32)), np.sin(V))
    f = pb.compile(module("exp"))["f"]
    assert_allclose(g(V.astype(np.float32)), np.exp(V))


@pytest.mark.parametrize(
    ("passes", "call", "message"),
    [
        ("", lambda f, x: f(x), "takes 2 arguments"),
        ("", lambda f, x: f(x, 1.5), "argument 1 of @f: expected tensor<i64>"),
        ("", lambda f, x: f(x[None], 1), "argument 0 of @f: expected tensor<.xf64>"),
        ("lower-to-loops", lambda f, x: f(x, 1), "lowered to loops"),
    ],
)
def test_a_call_that_does_not_fit_names_the_line(passes, call, message):
    f = pb.compile(pb.Pipeline(passes)(module("sin")))["f"]
    with pytest.raises(pb.Error, match=rf"test_pipelines.py:\d+.*{message}"):
        pb.jit(lambda x: call(f, x))(V)
