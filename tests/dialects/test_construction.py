"""The dialects as an xDSL user meets them: constructors, named operands, patterns and `ImplicitBuilder`."""

import inspect
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, TensorType, f32, f64, i64
from xdsl.ir import Block, Operation, Region
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern, op_type_rewrite_pattern

import pullback as pb
from pullback.dialects import autodiff, graph, low, tsr
from pullback.dialects.core.operators import OPERATIONS, Operator
from pullback.passes.manager.registry import PASSES

SCALAR, VECTOR, INDEX = TensorType(f64, []), TensorType(f64, [3]), TensorType(i64, [])
V = np.array([0.5, -1.0, 2.0])


def block(types, body, end=graph.YieldOp):
    with ImplicitBuilder(made := Block(arg_types=types)) as arguments:
        end(*body(*arguments))
    return made


def function(name, types, body):
    made = block(types, body, func.ReturnOp)
    return func.FuncOp(name, (types, made.last_op.operand_types), Region(made))


def run(*ops):
    """The last function, after a round trip through text."""
    return pb.compile(pb.parse(pb.to_text(ModuleOp(list(ops)))))[ops[-1].sym_name.data]


def test_an_operator_infers_its_type_and_names_its_operands():
    x, w = Block(arg_types=[TensorType(f64, [4, 3]), VECTOR]).args
    product = graph.MultiplyOp(x, b=w)
    assert (product.a, product.b, product.result.type) == (x, w, x.type)
    total = graph.SumOp(product, axis=[1], keepdims=True)
    assert (total.x, total.axis, total.result.type) == (product.result, (1,), TensorType(f64, [4, 1]))
    assert tsr.CastOp(w, dtype=f32).result.type == tsr.CastOp(w, dtype=np.float32).result.type == TensorType(f32, [3])
    assert graph.ConcatenateOp(w, w, w, axis=0).others == (w, w)
    assert graph.ClipOp(w, graph.ConstantOp(0.0)).high is None
    assert graph.NegativeOp(operands=[w], result_types=[VECTOR]).x is w and not graph.NegativeOp().results
    total.keepdims, total.axis = False, [0]
    assert pb.to_text(total).count("axis = [0]}") == 1


def test_every_operand_of_every_operator_has_its_name():
    for cls in (cls for cls in OPERATIONS.values() if issubclass(cls, Operator) and cls is not autodiff.BatchedRuleOp):
        parameters = cls.operand_parameters()
        op = cls.create(operands=Block(arg_types=[SCALAR] * len(parameters)).args)
        for parameter, value in zip(parameters, op.operands):
            assert getattr(op, parameter.name) == ((value,) if parameter.kind is parameter.VAR_POSITIONAL else value)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda x: graph.AddOp(x), "graph.add: expected 2 operands, found 1"),
        (lambda x: graph.AddOp(x, 2.0), "such as graph.ConstantOp"),
        (lambda x: graph.MatmulOp(x, graph.ConstantOp(np.ones((2, 2)))), "graph.matmul: "),
        (lambda x: graph.SumOp(x, axes=[0]), "did you mean 'axis'"),
        (lambda x: graph.IfOp(x, block([], list), block([], list)), "expected one tensor<i1>"),
        (lambda x: autodiff.GradOp(function("f", [SCALAR], lambda s: [s]), x), "autodiff.grad: expected"),
    ],
)
def test_a_constructor_that_fails_says_why_and_leaves_no_trace(make, message):
    with ImplicitBuilder(made := Block(arg_types=[VECTOR])) as (x,), pytest.raises(pb.Error, match=message):
        make(x)
    assert not x.uses and not any(isinstance(op, Operator) for op in made.ops)


def test_control_flow_and_its_gradient_are_built_without_text():
    def power(x, n):
        def step(i, p):
            is_even = graph.EqualOp(graph.ModOp(i, graph.ConstantOp(2)), graph.ConstantOp(0))
            arms = block([], lambda: [graph.MultiplyOp(p, x)]), block([], lambda: [graph.SinOp(p)])
            return [graph.IfOp(is_even, *arms), p]

        loop = graph.ForOp(graph.ConstantOp(0), n, [x], block([INDEX, VECTOR], step))
        test = block([VECTOR], lambda p: [graph.LessOp(graph.SumOp(graph.AbsOp(p)), graph.ConstantOp(20.0))])
        doubled = graph.WhileOp(loop.results[:1], test, block([VECTOR], lambda p: [graph.AddOp(p, p)]))
        scan = graph.ScanOp([doubled], loop.results[1:], block([VECTOR] * 2, lambda s, row: [graph.AddOp(s, row)]))
        return [graph.SumOp(scan)]

    def python(x, n):
        p, total = x, 0
        for i in range(n):
            p, total = p * x if i % 2 == 0 else np.sin(p), total + p
        while np.abs(p).sum() < 20:
            p = p + p
        return np.sum(p + total)

    f = function("f", [VECTOR, INDEX], power)
    main = function("main", [VECTOR, INDEX], lambda x, n: autodiff.GradOp(f, x, n, wrt=[0]).results)
    value, gradient = run(f, main)(V, 3)
    assert_allclose(value, python(V, 3))
    assert_allclose(gradient, [(python(V + h, 3) - python(V - h, 3)) / 2e-6 for h in 1e-6 * np.eye(3)], rtol=1e-6)


def test_closures_data_and_references_are_built_without_text():
    option = graph.DataOp("Maybe", {"Nothing": [], "Just": [VECTOR]})

    def main(x):
        cell = graph.RefCreateOp(x)
        graph.RefWriteOp(cell, graph.TupleGetOp(graph.TupleOp(x, graph.ExpOp(x)), index=1))
        just = graph.ConstructOp(option.type, "Just", graph.RefReadOp(cell))
        held = graph.MatchOp(just, {"Just": block([VECTOR], lambda v: [v]), "_": block([], lambda: [x])})
        cube = graph.LambdaOp(block([SCALAR], lambda s: [graph.MultiplyOp(s, graph.MultiplyOp(s, s))]))
        slope = graph.LambdaOp(block([SCALAR], lambda s: autodiff.JvpOp(cube, s, graph.ConstantOp(1.0)).results[1:]))
        _, pullback = autodiff.VjpOp(cube, two := graph.ConstantOp(2.0)).results
        return [autodiff.VmapOp(slope, held), graph.ApplyOp(pullback, two)]

    slopes, pulled = run(option, function("main", [VECTOR], main))(V)
    assert_allclose(slopes, 3 * np.exp(V) ** 2)
    assert pulled == 24


class SquareAndSubtract(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: graph.AddOp, rewriter: PatternRewriter):
        rewriter.replace(op, [doubled := graph.MultiplyOp(op.a, op.a), graph.SubtractOp(doubled, op.b)])


@dataclass(frozen=True)
class Rewrite(ModulePass):
    name = "rewrite"

    def apply(self, ctx, op):
        PatternRewriteWalker(SquareAndSubtract()).rewrite_module(op)


def test_a_replacement_keeps_the_position_of_what_it_replaces():
    text = """func.func @f(%a: tensor<?xf64>, %b: tensor<?xf64>) -> tensor<?xf64> {
      %c = graph.add %a, %a : (tensor<?xf64>, tensor<?xf64>) -> tensor<?xf64>
      %d = graph.add %c, %b : (tensor<?xf64>, tensor<?xf64>) -> tensor<?xf64>
      func.return %d : tensor<?xf64>
    }"""
    f = pb.compile(pb.Pipeline([Rewrite()])(pb.parse(text, "two.mlir")))["f"]
    assert_allclose(f(V, V), (V * V - V) ** 2 - V)
    with pytest.raises(pb.Error, match=r"two.mlir:3:7: graph.subtract"):
        f(V, np.ones(2))


def test_the_public_names_are_the_classes():
    for dialect, prefix in (graph, "graph"), (tsr, "tsr"), (low, "low"), (autodiff, "autodiff"):
        offered = [getattr(dialect, name) for name in dialect.__all__]
        assert all(inspect.isclass(cls) and cls.name.startswith(f"{prefix}.") for cls in offered)
        ours = {cls for cls in OPERATIONS.values() if cls.dialect_name() == prefix and "pullback." in cls.__module__}
        assert dialect is autodiff or {cls for cls in offered if issubclass(cls, Operation)} == ours
    offered = {getattr(pb.passes, name) for name in pb.passes.__all__}
    assert offered == {cls for cls in PASSES.values() if cls.__module__.startswith("pullback.")}
