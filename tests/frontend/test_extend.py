"""A package of someone else's adds an operator with its gradient, and a pass."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from xdsl.transforms.dead_code_elimination import DeadCodeElimination

from pullback import extend

PACKAGE = '''
from dataclasses import dataclass
from pullback import extend
from xdsl.passes import ModulePass

class QuantizeOp(extend.Composite):
    name = "mine.quantize"
    step = extend.Float(1.0)

    def expand(self, x):
        return extend.tsr.rint(x / self.step) * self.step

    def vjp(self, g, y, x):
        return g  # the expansion's would be zero

@extend.register_pass
@dataclass(frozen=True)
class Coarsen(ModulePass):
    """Multiplies every step of quantisation."""

    name = "coarsen"
    by: int = 2

    def apply(self, ctx, op):
        for inner in op.walk():
            if isinstance(inner, QuantizeOp):
                inner.attributes = QuantizeOp.encode_settings(step=inner.step * self.by)

quantize = extend.function(QuantizeOp)
'''
PROGRAM = """
func.func @f(%x: tensor<f64>) -> tensor<f64> {
  %q = mine.quantize %x {step = 0.5} : (tensor<f64>) -> tensor<f64>
  %y = graph.multiply %q, %q : (tensor<f64>, tensor<f64>) -> tensor<f64>
  func.return %y : tensor<f64>
}
"""


@pytest.fixture
def installed(tmp_path):
    """Runs a command where the package is installed. Another process keeps its operator out of other tests."""
    (tmp_path / "mine.py").write_text(PACKAGE)
    (info := tmp_path / "mine-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[pullback.plugins]\nmine = mine\n")

    def run(program, *arguments):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [Path(sys.executable).with_name(program), *arguments]
        done = subprocess.run(command, input=PROGRAM, capture_output=True, text=True, env=environment, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_commands_find_the_plugin(installed):
    out = installed("pullback", "run", "-", "-p", "coarsen{by=4},differentiate{func=f}", "-f", "f_grad", "-i", "3.2")
    assert out.split() == "result_0: float64[] = 16. result_1: float64[] = 8.".split()  # noqa: SIM905


def test_the_operator_traces_and_no_stale_code_is_cached(installed, tmp_path):
    script = "import mine, pullback as pb; print(*pb.value_and_grad(lambda x: mine.quantize(x, step=0.5) ** 2)(3.2))"
    assert installed("python", "-c", script).split() == ["9.0", "6.0"]
    (tmp_path / "mine.py").write_text(PACKAGE.replace("return g ", "return -g "))
    assert installed("python", "-c", script).split() == ["9.0", "-6.0"]


def test_mistakes_are_refused():
    with pytest.raises(ValueError, match="'dce' is the name of a built-in pass"):
        extend.register_pass(DeadCodeElimination)
    with pytest.raises(TypeError, match="a subclass of Composite that has a name"):
        extend.function(extend.Composite)
