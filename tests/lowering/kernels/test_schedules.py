"""A schedule is data: it is printed, read, changed, and then obeyed or refused."""

import os
import re

import numpy as np
import pytest
from helpers.random_kernels import Program
from helpers.random_schedules import FUSE, kernels, reschedule
from numpy.testing import assert_allclose

import pullback as pb

SEEDS = range(int(os.environ.get("PULLBACK_FIRST_SEED", 0)), 1000 if os.environ.get("PULLBACK_THOROUGH") else 8)
SCHEDULE, EMIT = pb.Pipeline("schedule"), pb.Pipeline("emit-loops")


@pytest.fixture(autouse=True)
def guarded_threads(monkeypatch):
    monkeypatch.setenv("PULLBACK_GUARD_PAGES", "1")
    monkeypatch.setenv("PULLBACK_NUM_THREADS", "3")


def normal(*shapes):
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape).astype(np.float32) for shape in shapes]


def fused(f, *arguments, **options):
    return FUSE(pb.jit(f, **options).lower(*arguments).module)


def results(program, arguments):
    (function,) = program.values()
    found = function(*(x.copy() for x in arguments))
    return found if isinstance(found, tuple) else (found,)


def convolution_gradient(x, w):
    return pb.value_and_grad(lambda x, w: np.tanh(pb.nn.conv2d(x, w, padding=1) / 16).sum(), (0, 1))(x, w)[1]


PROGRAMS = {
    "product": (lambda a, b: np.tanh(a @ b / 16), [(37, 70), (70, 43)], {}),
    "dynamic product": (lambda a, b: a.T @ b / 16, [(300, 11), (300, 21)], {"a": [0, 1], "b": [0, 1]}),
    "batched product": (lambda a, b: np.einsum("bikl,blkj->bij", a, b), [(3, 9, 5, 4), (3, 4, 5, 19)], {}),
    "convolution": (convolution_gradient, [(2, 3, 9, 7), (5, 3, 3, 3)], {}),
    "depthwise": (lambda x, w: pb.nn.conv2d(x, w, groups=11), [(2, 11, 7, 8), (11, 1, 3, 3)], {}),
    "winograd": (convolution_gradient, [(3, 19, 21, 29), (21, 19, 3, 3)], {}),
    "sums": (lambda x: (x.mean((0, 2)), x.max(1), (x > 1).any(0), x.mean()), [(21, 13, 150)], {}),
    "transpose": (lambda x, y: x.transpose(2, 0, 1) + y, [(5, 19, 23), (23, 5, 19)], {"x": [0], "y": [1]}),
}


def program(name):
    f, shapes, dynamic = PROGRAMS[name]
    return fused(f, *(arguments := normal(*shapes)), dynamic_axes=dynamic), arguments


@pytest.mark.parametrize("name", ["product", "dynamic product", "winograd", "sums", "transpose"])
def test_written_schedules_parse_back_and_give_the_code_that_none_give(name):
    module, _ = program(name)
    text = pb.to_text(scheduled := SCHEDULE(module))
    assert text.count("schedule {") == len(kernels(module))
    assert pb.to_text(SCHEDULE(pb.parse(text))) == pb.to_text(pb.parse(pb.to_text(scheduled, generic=True))) == text
    assert pb.to_text(EMIT(scheduled)) == pb.to_text(EMIT(module))


@pytest.mark.parametrize("seed", SEEDS[: max(1, len(SEEDS) // 40)])
@pytest.mark.parametrize("name", PROGRAMS)
def test_random_schedules_of_typical_kernels_give_the_same_values(name, seed):
    module, arguments = program(name)
    expected = results(pb.interpret(module), arguments)
    assert reschedule(module, np.random.default_rng(seed), 24)
    for found, wanted in zip(results(pb.compile(module), arguments), expected, strict=True):
        assert_allclose(found, wanted, rtol=1e-4, atol=1e-4 * max(1, np.abs(wanted).max()))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_schedules_of_random_kernels_give_the_same_values(seed):
    drawn = Program(seed, largest=8000)
    module = FUSE(drawn.module)
    assert pb.to_text(EMIT(SCHEDULE(module))) == pb.to_text(EMIT(module))
    reschedule(module, np.random.default_rng(seed), 20)
    expected, tolerance = results(pb.interpret(drawn.module), drawn.arguments), 1e-4
    for found, wanted in zip(results(pb.compile(module), drawn.arguments), expected, strict=True):
        assert_allclose(found, wanted, rtol=tolerance, atol=tolerance, strict=True)


def with_schedule(name, schedule):
    module, _ = program(name)
    kernels(module)[0].schedule = schedule
    return module


def test_a_product_gets_the_loops_that_its_schedule_asks_for():
    def code(**schedule):
        return pb.to_text(pb.Pipeline("lower-to-loops")(with_schedule("product", {"lanes": 4, **schedule})))

    def accumulators(text):
        return max(line.count("vector<4xf32>") for line in text.splitlines() if "scf.for" in line)

    assert accumulators(code(tile={"m": 3, "n": 8})) == 6
    assert accumulators(code(tile={"m": 5, "n": 4})) == 5
    assert "scf.parallel" in code(split_rows=2) and "scf.parallel" not in code(split_rows=2, parallel=False)
    stack = [
        max(map(int, re.findall(r"bytes = (\d+)", code(panels=1, tile={"n": 8}, pack_right=p)))) for p in (False, True)
    ]
    assert stack[0] < stack[1] == 70 * 8 * 4
    assert code(order=["n", "m", "k"]) != code(order=["m", "n", "k"]) == code()


def test_equal_kernels_share_code_only_if_their_schedules_are_equal():
    module = SCHEDULE(fused(lambda a, b: (a @ a, b @ b), *normal((20, 20), (20, 20))))
    assert pb.to_text(EMIT(module)).count("func.func private @kernel") == 1
    kernels(module)[1].schedule = kernels(module)[1].schedule | {"tile": {"m": 1}}
    assert pb.to_text(EMIT(module)).count("func.func private @kernel") == 2


@pytest.mark.parametrize(
    ("name", "schedule", "reason"),
    [
        ("product", {"tile": {"m": 38}}, "tile = {m = 38}: m has 37 points"),
        ("product", {"tile": {"k": 2}}, "k is not among the loops of a register tile"),
        ("product", {"tile": {"n": 6}, "lanes": 4}, "a multiple of the 4 lanes"),
        ("product", {"tile": {"m": 30, "n": 12}, "lanes": 4}, "90 vectors"),
        ("product", {"tile": [4, 8]}, "expected positive sizes"),
        ("product", {"order": ["k", "m", "n"]}, "the depth last"),
        ("product", {"order": ["m", "m", "n"]}, "each of the loops"),
        ("product", {"split_depth": 2}, "set slice too"),
        ("product", {"panels": 0}, "an integer from 1"),
        ("product", {"panels": True}, "an integer from 1"),
        ("product", {"parallel": 1}, "true or false"),
        ("product", {"lanes": 8.0}, "one of"),
        ("product", {"panel": 1}, "did you mean 'panels'"),
        ("product", {"inline": True}, "not for a product"),
        ("dynamic product", {"panels": 10**6, "pack_right": True}, "MiB of stack"),
        ("dynamic product", {"slice": 0, "pack_right": True}, "needs a slice"),
        ("sums", {"tile": {"d0": 2}}, "d0 is not among the loops whose points are independent"),
        ("sums", {"order": ["d0", "d1", "d2"]}, "the reduced loops must come last"),
        ("sums", {"partials": 10**6}, "an integer from 0 to"),
    ],
)
def test_a_schedule_that_cannot_be_followed_is_refused_at_its_line(name, schedule, reason):
    text = pb.to_text(with_schedule(name, schedule))
    line = text[: text.index("schedule {")].count("\n")
    with pytest.raises(pb.Error, match=rf"edited.mlir:{line}:.*cannot follow.*{re.escape(reason)}"):
        results(pb.compile(pb.parse(text, "edited.mlir")), program(name)[1])


def test_colliding_writes_keep_their_order():
    def f(x, at, rows):
        x = x.copy()
        x[at] = rows
        return x

    module = SCHEDULE(fused(f, np.zeros((5, 9)), np.arange(7) % 5, np.ones((7, 9))))
    scatter = kernels(module)[-1]
    scatter.schedule = {"order": ["d1", "d0"], "lanes": 4}
    with pytest.raises(pb.Error, match="two points along d0 may write one element"):
        EMIT(module)


def test_a_schedule_is_not_lost_to_a_stage_that_would_regroup_its_kernel():
    module = pb.Pipeline("schedule,differentiate{func=f}")(FUSE(pb.parse(TANH)))
    with pytest.raises(pb.Error, match="remove the schedules"):
        pb.Pipeline("lower-to-loops")(module)


TANH = """func.func @f(%x: tensor<30xf64>) -> tensor<30xf64> {
  %y = graph.tanh %x : (tensor<30xf64>) -> tensor<30xf64>
  func.return %y : tensor<30xf64>
}"""
