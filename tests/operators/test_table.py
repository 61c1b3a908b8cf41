"""Every check of every operator, driven by the case table."""

import numpy as np
import pytest
from operators import array_cases, harness, nn_cases
from operators.case import N
from operators.harness import as_list, draw, expected_results, forward_module, generator, label, types_of
from xdsl.dialects.builtin import TupleType

import pullback as pb
from pullback.dialects import tensor as tsr
from pullback.dialects.base import OPERATIONS, Composite, Operator
from pullback.dialects.builder import Builder, Expand
from pullback.dialects.types import BOOL, F32, I32, is_float_tensor, layout_of, tensor_type

CASES = array_cases.CASES + nn_cases.CASES
REFUSALS = array_cases.REFUSALS + nn_cases.REFUSALS
BACKENDS = (pb.interpret, pb.compile)
each_case = pytest.mark.parametrize("case", CASES, ids=label)
each_kind_of_extent = pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])


def varies(case):
    return any(N in harness.described(x).shape for x in case.operands if not isinstance(x, np.ndarray))


def interpreted(op, operands, arrays, dynamic=False):
    return as_list(pb.interpret(forward_module(op, types_of(operands, arrays, dynamic)))["f"](*arrays))


@each_case
@each_kind_of_extent
def test_types_and_text(case, dynamic):
    arrays = draw(case.operands, generator(case), dtype=np.float32)
    module = forward_module(case.op, types_of(case.operands, arrays, dynamic))
    for generic in (False, True):
        assert pb.to_text(pb.parse(pb.to_text(module, generic))) == pb.to_text(module)
    expected = expected_results(case, arrays)
    harness.assert_results(as_list(pb.interpret(module)["f"](*arrays)), expected)
    depends_on_values = label(case).startswith(("dyn_", "arange", "argwhere", "getitem", "random_"))
    for type, y in zip(harness.result_types(module), expected, strict=True):
        shape = layout_of(type)[0]
        assert shape == tuple(
            n if m is not None or not (dynamic or depends_on_values) else None
            for m, n in zip(shape, y.shape, strict=True)
        )


@each_case
@each_kind_of_extent
def test_values_and_derivatives(case, dynamic):
    rng = generator(case)
    arrays = draw(case.operands, rng)
    module = harness.derivative_module(case.op, types_of(case.operands, arrays, dynamic))
    trials = [arrays, *(draw(case.operands, rng, n) for n in (0, 1) if dynamic and varies(case))]
    trials = [harness.trial(case, arrays, rng) for arrays in trials]
    for backend in BACKENDS:
        main = backend(module)["main"]
        for trial in trials:
            harness.assert_trial(main, *trial)


@pytest.mark.parametrize("case", list(filter(varies, CASES)), ids=label)
def test_statically_empty(case):
    arrays = draw(case.operands, generator(case), 0)
    harness.assert_results(interpreted(case.op, case.operands, arrays), expected_results(case, arrays))


@each_case
def test_rank_zero(case):
    """On scalars an operator agrees with its reference, or refuses them; an element-wise one must agree."""
    operands = [harness.with_shape(x, lambda _: ()) for x in case.operands]
    arrays = draw(operands, generator(case))
    try:
        found = interpreted(case.op, operands, arrays)
    except pb.Error as error:
        assert case not in array_cases.ELEMENTWISE and case.op.name in str(error)
    else:
        harness.assert_results(found, expected_results(case, arrays))


@each_case
def test_bad_operands(case):
    """Whatever is wrong with an operand, the result is an `Error` that names the operator, and never a crash."""
    rng = generator(case)
    types = types_of(case.operands, draw(case.operands, rng), False)
    with pytest.raises(pb.Error, match=f"{case.op.name}: expected"):
        forward_module(case.op, [*types[:-1], TupleType(())])
    for i, type in enumerate(types):
        shape, dtype = layout_of(type)
        longer = tuple(n + 1 for n in shape)
        for wrong in (
            (shape, BOOL),
            (shape, F32),
            (shape, I32),
            ((2, *shape), dtype),
            (shape[1:], dtype),
            (longer, dtype),
        ):
            try:
                forward_module(case.op, [*types[:i], tensor_type(*wrong), *types[i + 1 :]])
            except pb.Error as error:
                assert case.op.name in str(error)


@pytest.mark.parametrize("refusal", REFUSALS, ids=label)
@each_kind_of_extent
def test_refusals(refusal, dynamic):
    arrays = draw(refusal.operands, generator(refusal))
    for backend in BACKENDS:
        with pytest.raises(refusal.error, match=refusal.message) as caught:
            backend(forward_module(refusal.op, types_of(refusal.operands, arrays, dynamic)))["f"](*arrays)
        assert isinstance(caught.value, pb.Error)
        assert refusal.op.name in str(caught.value)


def test_every_operator_has_a_row():
    operators = {
        name
        for name, cls in OPERATIONS.items()
        if issubclass(cls, Composite) and cls.__module__.startswith("pullback.")
    }
    assert operators - {case.op.name for case in CASES} == set()


def test_rules_are_closed():
    """Follows each row's expansion and rules, and the rules of what those emit, until nothing new turns up."""
    seen = set()
    for case in CASES:
        for dynamic in (False, True):
            builder = Builder(expand=Expand.UNRULED)
            types = types_of(case.operands, draw(case.operands, generator(case)), dynamic)
            builder.apply(case.op, [builder.argument(type) for type in types])
            pending = list(builder.block.walk())
            while pending:
                op = pending.pop()
                if not isinstance(op, Operator) or (op.prototype, len(op.operands)) in seen:
                    continue
                seen.add((op.prototype, len(op.operands)))
                assert op.has_rule(), f"{op.name}, which comes from {case.op.name}, has no rule"
                pending += emitted_by_rule(op)
    primitives = {name for name, cls in OPERATIONS.items() if issubclass(cls, Operator) and cls in vars(tsr).values()}
    assert primitives - {op.name for op, _ in seen} == set()


def emitted_by_rule(op):
    if not any(map(is_float_tensor, op.result_types)):
        return []
    builder = Builder(expand=Expand.UNRULED)
    g, y, xs = (
        [builder.argument(type) for type in types] for types in (op.result_types, op.result_types, op.operand_types)
    )
    op.vjp(*(values[0] if len(values) == 1 else tuple(values) for values in (g, y)), *xs)
    return list(builder.block.walk())


RELAY_WITH_GRADIENTS = """
    log log2 log10 exp sqrt sin cos tan sinh cosh asin acos atan asinh acosh atanh sigmoid tanh erf negative copy relu
    abs clip add subtract multiply divide where less_equal not_equal zeros ones dyn_zeros dyn_ones zeros_like ones_like
    shape_of arange one_hot cast cast_like reshape dyn_reshape reshape_like contrib_reverse_reshape batch_flatten
    squeeze expand_dims transpose concatenate stack collapse_sum_like collapse_sum_to sum mean max variance take
    gather_nd strided_slice dense matmul batch_matmul bias_add conv2d max_pool2d avg_pool2d global_avg_pool2d softmax
    log_softmax cross_entropy cross_entropy_with_logits
"""
RELAY_DYNAMIC = """
    dyn_reshape dyn_zeros dyn_ones dyn_tile dyn_broadcast_to dyn_full dyn_one_hot dyn_strided_slice dyn_expand_dims
    dyn_squeeze dyn_sparse_to_dense dyn_topk dyn_pad dyn_upsampling dyn_upsampling3d dyn_resize2d
"""


@pytest.mark.parametrize(("names", "count"), [(RELAY_WITH_GRADIENTS, 73), (RELAY_DYNAMIC, 16)], ids=["static", "dyn"])
def test_relay_is_covered(names, count):
    assert len(set(names.split())) == count
    assert set(names.split()) - set(map(label, CASES)) == set()
