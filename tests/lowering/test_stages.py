"""Each stage keeps its contract: the module verifies, and holds nothing that this stage or an earlier one removes."""

import io
import re
from pathlib import Path

import pytest
from helpers.random_programs import Program

import pullback as pb
from pullback.lowering.stages import STAGES, EmitLoops

TESTS = Path(__file__).parents[1]
FILES = [
    *sorted((TESTS / "release" / "programs").glob("*.mlir")),
    *(TESTS / "programs" / name for name in ("higher_order.mlir", "dynamic_reshape.mlir", "tuples.mlir")),
]
CUBE = TESTS / "release" / "programs" / "cube.mlir"
NAMES = [stage.name for stage in STAGES]


def removed_by_each_stage(module):
    """The stages that had something to remove."""
    busy, tests = set(), []
    for stage, removes in STAGES.items():
        if any(map(removes, module.body.walk())):
            busy.add(stage.name)
        pb.Pipeline([stage()]).run(module)  # it verifies
        tests = [removes] if stage is EmitLoops else [*tests, removes]  # loop code is in upstream dialects again
        assert not [op.name for op in module.body.walk() if any(test(op) for test in tests)], stage.name
    return busy


def test_every_stage_removes_what_it_says():
    joining = """
    func.func @f(%x: tensor<2xf32>) -> tensor<4xf32> {
      %y = graph.concatenate %x, %x {axis = 0} : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
      func.return %y : tensor<4xf32>
    }"""
    others = [TESTS / "filecheck" / "normalize" / name for name in ("specialize.mlir", "split_complex.mlir")]
    modules = [pb.parse(joining), *map(pb.load, [*FILES, *others])]
    assert set().union(*map(removed_by_each_stage, modules)) == set(NAMES) - {
        "raise-loops",
        "find-products",
        "schedule",
    }


@pytest.mark.parametrize("seed", range(3))
def test_a_random_program_verifies_between_stages(seed):
    assert "first-order" in removed_by_each_stage(pb.parse(Program(seed, derivatives=False).text))


def test_instruments_see_the_stages_inside_lower_to_loops():
    stream = io.StringIO()
    loops = pb.Pipeline("lower-to-loops")(pb.load(CUBE), print_after=True, timing=True, stream=stream)
    assert re.findall(r"IR Dump After (\S+)", stream.getvalue()) == [*NAMES, "lower-to-loops"]
    assert re.findall(r"%\)  (\S+)", stream.getvalue()) == [*NAMES, "Total"]
    assert pb.to_text(pb.Pipeline("lower-to-loops")(loops)) == pb.to_text(loops)
    assert pb.to_text(pb.Pipeline(NAMES)(pb.load(CUBE))) == pb.to_text(loops)
