import os

import numpy as np
import pytest
from helpers.plain_programs import plain
from helpers.random_kernels import STEPS, Program

import pullback as pb
from pullback.passes.optimize import short_axes

SEEDS = range(int(os.environ.get("PULLBACK_FIRST_SEED", 0)), 3000 if os.environ.get("PULLBACK_THOROUGH") else 90)
MACHINES = [{}, {"PULLBACK_NUM_THREADS": "5"}, {"PULLBACK_CPU": "x86-64", "PULLBACK_NUM_THREADS": "1"}]


@pytest.fixture(autouse=True)
def unrolls_even_small_tensors(monkeypatch):
    monkeypatch.setattr(short_axes, "LEAST_WORK", 64)


def results(function, arguments):
    found = function(*(x.copy() for x in arguments))
    return found if isinstance(found, tuple) else (found,)


@pytest.mark.parametrize("seed", SEEDS)
def test_compiled_code_agrees_with_numpy_and_stays_inside_its_buffers(seed, monkeypatch):
    for name, value in {**MACHINES[seed % 3], "PULLBACK_GUARD_PAGES": str(seed % 2)}.items():
        if name != "PULLBACK_CPU" or os.uname().machine == "x86_64":
            monkeypatch.setenv(name, value)
    program = Program(seed)
    compiled = pb.compile(program.module)["main"]
    expected = results(pb.interpret(program.module)["main"], program.arguments)
    tolerance = 2e-5 if program.dtype == np.float32 else 1e-12
    for actual, wanted in zip(results(compiled, program.arguments), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=tolerance, atol=tolerance, strict=True)
    assert compiled.statistics.live_blocks == 0


@pytest.mark.parametrize("seed", SEEDS[::7])
def test_compiled_code_agrees_with_its_plain_loop_nests(seed):
    program = Program(seed)
    fast, oracle = pb.compile(program.module)["main"], plain(program.module)["main"]
    tolerance = 2e-5 if program.dtype == np.float32 else 1e-12
    for actual, wanted in zip(results(fast, program.arguments), results(oracle, program.arguments), strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=tolerance, atol=tolerance, strict=True)
    assert oracle.statistics.live_blocks == 0


@pytest.mark.parametrize("seed", SEEDS[3::11])
def test_layouts_keep_the_meaning_in_the_interpreter_and_in_plain_loop_nests(seed):
    program = Program(seed)
    laid_out = pb.Pipeline.parse("assign-layouts,fuse")(program.module)
    expected = results(pb.interpret(program.module)["main"], program.arguments)
    tolerance = 2e-5 if program.dtype == np.float32 else 1e-12
    for function in pb.interpret(laid_out)["main"], plain(laid_out)["main"]:
        for actual, wanted in zip(results(function, program.arguments), expected, strict=True):
            np.testing.assert_allclose(actual, wanted, rtol=tolerance, atol=tolerance, strict=True)


def test_every_kind_of_step_occurs():
    assert set().union(*(Program(seed).used for seed in range(90))) == set(STEPS)
