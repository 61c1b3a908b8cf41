"""What the commands do with loop code, and with what comes after it."""

import numpy as np
import pytest
from helpers.commands import run

import pullback as pb

SOURCE = """
graph.data @List { Nil(), Cons(tensor<f64>, !graph.adt<@List>) }

func.func @pick(%x: tensor<?xf64>, %i: tensor<i64>) -> !graph.adt<@List> {
  %t = graph.tanh %x : (tensor<?xf64>) -> tensor<?xf64>
  %y = graph.take %t, %i {axis = 0, mode = "raise"} : (tensor<?xf64>, tensor<i64>) -> tensor<f64>
  %nil = graph.construct @List::@Nil() : () -> !graph.adt<@List>
  %list = graph.construct @List::@Cons(%y, %nil) : (tensor<f64>, !graph.adt<@List>) -> !graph.adt<@List>
  func.return %list : !graph.adt<@List>
}
"""
INPUTS = "-i", "[0.5, 1.0]", "-i", "1"


@pytest.fixture
def source(tmp_path):
    (path := tmp_path / "pick.mlir").write_text(SOURCE)
    return path


@pytest.fixture
def loops(source):
    return run("pullback-opt", source, "-p", "lower-to-loops").out


def test_it_runs_as_its_source_does(source, loops):
    assert run("pullback", "run", "-", *INPUTS, stdin=loops) == run("pullback", "run", source, *INPUTS)
    assert "Cons" in run("pullback", "run", "-", *INPUTS, stdin=loops).out
    assert "pick.mlir:6:" in run("pullback", "run", "-", *INPUTS[:3], "2", stdin=loops).err


@pytest.mark.parametrize("passes", ["lower-to-loops", "lower-to-scf"])
@pytest.mark.parametrize("command", [["profile"], ["check-grad"], ["run", "--interpret"]])
def test_what_needs_tensors_is_refused_in_a_line(command, passes):
    text = pb.to_text(pb.Pipeline(passes)(pb.jit(np.tanh).lower(np.ones(2)).module))
    status, _, error = run("pullback", *command, "-", *INPUTS[:2], stdin=text)
    assert status == 1 and ("lowered" in error or "memref" in error), error


def test_nothing_that_is_written_names_a_folder(source, loops, tmp_path):
    texts = [loops, *(run("pullback-opt", source, "-t", target).out for target in ("llvm", "asm"))]
    assert all("pick.mlir" in text and str(tmp_path) not in text for text in texts)
    pb.export(lambda x, i: x[i], (np.ones(3), 1), tmp_path / "pick.o", tmp_path / "pick.h")
    written = (tmp_path / "pick.o").read_bytes() + (tmp_path / "pick.h").read_bytes()
    assert b"test_lowered_text.py" in written and b"/test_lowered_text.py" not in written
    nests = pb.Pipeline("lower-to-scf")(pb.jit(lambda x, i: x[i]).lower(np.ones(3), 1).module)
    assert "/test_lowered_text.py" not in pb.to_text(nests)


@pytest.mark.parametrize("passes", ["", "lower-to-loops", "lower-to-scf,licm"])
def test_llvm_and_assembly_follow_any_passes(passes):
    text = pb.to_text(pb.jit(np.sqrt).lower(np.ones(20)).module)
    assert "llvm.sqrt" in run("pullback-opt", "-p", passes, "-t", "llvm", stdin=text).out
    assert "sqrt" in run("pullback-opt", "-p", passes, "--target=asm", stdin=text).out.partition(".text")[2]
