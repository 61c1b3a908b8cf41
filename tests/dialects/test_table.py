"""Every check of every operator, driven by the case table.

Compiling each row's derivatives for both kinds of extent takes minutes, so by default the interpreter checks them for
static extents, and one row of each family gets the rest. With PULLBACK_THOROUGH=1 every row does.
"""

import numpy as np
import pytest
from helpers.operators import array_cases, complex_cases, harness, nn_cases
from helpers.operators.case import Floats, N
from helpers.operators.harness import (
    THOROUGH,
    as_list,
    draw,
    expected_results,
    forward_module,
    generator,
    label,
    types_of,
)
from helpers.plain_programs import plain
from xdsl.dialects.builtin import TupleType

import pullback as pb
from pullback.dialects import tensor as tsr
from pullback.dialects.autodiff import BatchedRuleOp
from pullback.dialects.core.builder import Builder, Expand
from pullback.dialects.core.elements import bfloat16, float_info
from pullback.dialects.core.operators import OPERATIONS, Composite, Operator, Primitive
from pullback.dialects.core.types import BOOL, F32, I32, is_float_tensor, layout_of, tensor_type
from pullback.passes.autodiff.batching import batcher

CASES = array_cases.CASES + complex_cases.CASES + nn_cases.CASES
REFUSALS = array_cases.REFUSALS + nn_cases.REFUSALS


def family(case):
    """A row stands for the file of its operator. Each primitive that is not element-wise is a family by itself."""
    own = isinstance(case.op, Primitive) and not isinstance(case.op, tsr.Elementwise)
    return case.op.name if own or label(case) in ALWAYS_COMPILED else type(case.op).__module__


def is_differentiable(case):
    return case.smooth and any(isinstance(harness.described(x), Floats) for x in case.operands)


ONLY_IN_LAPACK = {"banded_solve", "eig", "eigh", "qr", "svd", "pinv", "lstsq", "polar", "sqrtm", "logm", "sylvester"}
ALWAYS_COMPILED = {"matmul", "conv2d", "max_pool2d", "max", "min", "pad", "setitem", "scatter", "scatter_add"}
ALWAYS_COMPILED |= {"banded_solve", "eig", "eigh", "qr", "svd"}
SAMPLE = CASES if THOROUGH else list({family(case): case for case in CASES[::-1] if is_differentiable(case)}.values())
SLOW = {"eig", "expm", "qr", "rfft", "svd", "tsr.attention", "tsr.dft"}
"""Their dynamic second derivatives take ten seconds each to compile."""
ONE_OF_EACH = CASES if THOROUGH else list({case.op.name: case for case in reversed(CASES)}.values())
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
    assert pb.to_text(pb.parse(pb.to_text(module, generic=dynamic))) == pb.to_text(module)
    expected = expected_results(case, arrays)
    harness.assert_results(as_list(pb.interpret(module)["f"](*arrays)), expected)
    may_be_unknown = dynamic or label(case).startswith(("dyn_", "arange", "argwhere", "getitem", "random_"))
    for type, y in zip(harness.result_types(module), expected, strict=True):
        for inferred, n in zip(layout_of(type)[0], y.shape, strict=True):
            assert inferred == n or (inferred is None and may_be_unknown)


@pytest.mark.parametrize("case", ONE_OF_EACH, ids=label)
def test_compiled_in_float32(case):
    arrays = draw(case.operands, generator(case), dtype=np.float32)
    for dynamic in (False, True) if THOROUGH else (ONE_OF_EACH.index(case) % 2 == 1,):
        f = pb.compile(forward_module(case.op, types_of(case.operands, arrays, dynamic)))["f"]
        harness.assert_results(as_list(f(*arrays)), expected_results(case, arrays))


@pytest.mark.parametrize("case", [c for c in (CASES if THOROUGH else SAMPLE) if label(c) != "bitcast"], ids=label)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_narrow_types_give_the_wide_results_rounded(case):
    drawn = draw(case.operands, generator(case), dtype=np.float32)
    byte = "i1" if any(x.dtype.kind == "i" and (x < 0).any() for x in drawn) else "u1"
    is_small = [x.dtype.kind == "i" and abs(x).max(initial=0) < 128 for x in drawn]
    rounds_each_step = label(case) in ("cumsum", "cumprod", "additem", "scatter_add", "scatter_nd")
    for half in (np.float16, bfloat16())[: 1 + THOROUGH] if not any(map(np.iscomplexobj, drawn)) else ():
        narrow = [x.astype(half if x.dtype == F32 else byte if fits else x.dtype) for x, fits in zip(drawn, is_small)]
        expected = interpreted(case.op, case.operands, [x.astype(y.dtype) for x, y in zip(narrow, drawn)])
        error = 4 * float(float_info(np.dtype(half)).eps) * rounds_each_step
        for found, wide in zip(interpreted(case.op, case.operands, narrow), expected, strict=True):
            np.testing.assert_allclose(found.astype("c16"), wide.astype(found.dtype).astype("c16"), error, error)


@pytest.mark.parametrize("case", [case for case in SAMPLE if label(case) not in ONLY_IN_LAPACK], ids=label)
def test_compiled_code_agrees_with_its_plain_loop_nests(case):
    arrays = draw(case.operands, generator(case), dtype=np.float32)
    for dynamic in (False, True) if THOROUGH else (SAMPLE.index(case) % 2 == 1,):
        module = forward_module(case.op, types_of(case.operands, arrays, dynamic))
        oracle = plain(module)["f"]
        harness.assert_results(as_list(pb.compile(module)["f"](*arrays)), as_list(oracle(*arrays)))
        assert oracle.statistics.live_blocks == 0


@pytest.mark.parametrize(
    ("case", "dynamic"),
    [pytest.param(case, False, id=f"static-{label(case)}") for case in CASES]
    + [pytest.param(case, True, id=f"dynamic-{label(case)}") for case in SAMPLE if THOROUGH or label(case) not in SLOW],
)
def test_first_and_second_derivatives(case, dynamic):
    rng = generator(case)
    sizes = (harness.USUAL_N, 0, 1) if dynamic and varies(case) else (harness.USUAL_N,)
    samples = [draw(case.operands, rng, n) for n in sizes]
    trials = [harness.trial(case, arrays, rng) for arrays in samples]
    module = harness.derivative_module(forward_module(case.op, types_of(case.operands, samples[0], dynamic)))
    for backend in (pb.interpret, pb.compile) if case in SAMPLE else (pb.interpret,):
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
    for backend in (pb.interpret, pb.compile) if dynamic or THOROUGH else (pb.interpret,):
        with pytest.raises(refusal.error, match=refusal.message) as caught:
            backend(forward_module(refusal.op, types_of(refusal.operands, arrays, dynamic)))["f"](*arrays)
        assert isinstance(caught.value, pb.Error)
        assert refusal.op.name in str(caught.value)


def defined_in(package, family):
    return {name for name, cls in OPERATIONS.items() if issubclass(cls, family) and cls.__module__.startswith(package)}


def test_every_operator_has_a_row():
    operators = defined_in("pullback.", Composite) - {BatchedRuleOp.name}  # which only vmap makes, around another
    refusing_a_derivative = {"graph.callback", "graph.flat_up_to"}
    assert operators - {case.op.name for case in CASES} == refusing_a_derivative


def reached_by_rules(cases, dynamic):
    """Follows each row's expansion and rules, and the rules of what those emit, until nothing new turns up."""
    seen = {}
    for case in cases:
        builder = Builder(expand=Expand.UNRULED)
        types = types_of(case.operands, draw(case.operands, generator(case)), dynamic)
        builder.apply(case.op, [builder.argument(type) for type in types])
        pending = list(builder.block.walk())
        while pending:
            op = pending.pop()
            if isinstance(op, Operator) and seen.setdefault((op.prototype, len(op.operands)), op) is op:
                assert op.has_rule(), f"{op.name}, which comes from {case.op.name}, has no rule"
                pending += emitted_by_rule(op)
    return list(seen.values())


@pytest.fixture(scope="module")
def ruled():
    return reached_by_rules(CASES, False) + reached_by_rules(CASES, True)


def test_rules_are_closed(ruled):
    only_from_passes = {"tsr.blank", "tsr.contiguous", "tsr.winograd", "tsr.winograd_weight_grad"}
    only_from_passes |= {"tsr.stack", "tsr.splice", "tsr.contract_panels"}
    only_inside_ruled = {"tsr.schur", "tsr.schur_sylvester"}
    assert defined_in(tsr.__name__, Operator) - {op.name for op in ruled} == only_from_passes | only_inside_ruled


def test_the_compiled_derivatives_hold_every_family_of_primitives(ruled):
    def families(ops):
        primitives = (op for op in ops if isinstance(op, Primitive) and any(map(is_float_tensor, op.result_types)))
        return {"element-wise" if isinstance(op, tsr.Elementwise) else op.name for op in primitives}

    assert families(ruled) - families(reached_by_rules(SAMPLE, False) + reached_by_rules(SAMPLE, True)) == set()


def test_whatever_has_a_rule_batches_without_a_loop_or_says_that_it_does_not(ruled, lane_loops):
    looping = set()
    for op in {type(op): op for op in reversed(ruled) if any(map(is_float_tensor, op.operand_types))}.values():
        floats = [i for i, type in enumerate(op.operand_types) if is_float_tensor(type)]
        for mapped in {tuple(floats), *((i,) for i in floats)}:
            lane_loops.clear()
            harness.mapped_module(op.prototype, op.operand_types, mapped)
            looping.update([op.name] if lane_loops else [])
    assert looping == {op.name for op in ruled if op.loops_over_lanes}


@pytest.fixture
def lane_loops(monkeypatch):
    """Grows with each loop over lanes. An expansion may have loops of its own, which the text cannot tell apart."""
    made, lane_by_lane = [], batcher._lane_by_lane
    monkeypatch.setattr(batcher, "_lane_by_lane", lambda *arguments: made.append(1) or lane_by_lane(*arguments))
    return made


@pytest.mark.parametrize("case", [c for c in ONE_OF_EACH if c.op.has_rule() and is_differentiable(c)], ids=label)
def test_a_batch_has_the_values_and_gradients_of_its_lanes(case):
    rng = generator(case)
    arrays = draw(case.operands, rng)
    types = types_of(case.operands, arrays, False)
    lanes = [harness.trial(case, [x, *arrays[1:]], rng)[0] for x in (arrays[0], draw(case.operands, rng)[0])]
    single = pb.interpret(harness.derivative_module(forward_module(case.op, types)))["main"]
    mapped = pb.interpret(harness.derivative_module(harness.mapped_module(case.op, types, range(len(types)))))["main"]
    expected = map(np.stack, zip(*(as_list(single(*lane)) for lane in lanes)))
    harness.assert_results(as_list(mapped(*map(np.stack, zip(*lanes)))), list(expected))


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
