"""The `pullback` command."""

import io
import re

import numpy as np
import pytest
from helpers.commands import run
from numpy.testing import assert_allclose

SOURCE = """\
!v = tensor<?xf64>
func.func @main(%x: !v, %s: tensor<f64>) -> (!v, tensor<f64>) {
  %y = graph.multiply %x, %s : (!v, tensor<f64>) -> !v
  %t = graph.tanh %y : (!v) -> !v
  %total = graph.sum %t : (!v) -> tensor<f64>
  func.return %y, %total : !v, tensor<f64>
}

graph.data @List { Nil(), Cons(tensor<f64>, !graph.adt<@List>) }

func.func @echo(%pair: tuple<tensor<i1>, !v>, %list: !graph.adt<@List>) -> (tuple<tensor<i1>, !v>, !graph.adt<@List>) {
  func.return %pair, %list : tuple<tensor<i1>, !v>, !graph.adt<@List>
}
"""
X = np.array([0.5, -1.0, 2.0])


def pullback(command, *arguments, source=SOURCE):
    return run("pullback", command, "-", *arguments, stdin=source)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)
    return tmp_path


@pytest.mark.parametrize("flags", [[], ["--interpret"]])
def test_run_reads_and_writes_files(flags):
    assert pullback("run", "--input", "x.npy", "--input", "-2e-1", "--output", "out.npz", *flags) == (0, "", "")
    with np.load("out.npz") as results:
        assert_allclose(results["result_0"], -0.2 * X)
        assert_allclose(results["result_1"], np.tanh(-0.2 * X).sum())
    assert pullback("run", "-i", "out.npz", *flags).out.startswith("result_0: float64[3] = [")


def test_run_takes_narrow_elements():
    source = """func.func @main(%x: tensor<2xbf16>, %n: tensor<ui8>) -> tensor<2xbf16> {
      %s = graph.cast %n {dtype = bf16} : (tensor<ui8>) -> tensor<bf16>
      %y = graph.multiply %x, %s : (tensor<2xbf16>, tensor<bf16>) -> tensor<2xbf16>
      func.return %y : tensor<2xbf16>
    }"""
    assert pullback("run", "-i", "[1.5, -2]", "-i", "200", "-o", "y.npy", source=source) == (0, "", "")
    assert "bfloat16[2] = [600, -800]" in pullback("run", "-i", "y.npy", "-i", "2", source=source).out
    assert "expected tensor<ui8>, found the int 256" in pullback("run", "-i", "y.npy", "-i", "256", source=source).err


def test_run_reads_literals():
    _, out, err = pullback("run", "-f", "@echo", "-i", "(true, 'x.npy')", "-i", "Cons(-inf, Nil())")
    assert not err
    assert out.splitlines()[:2] == ["result_0_0: bool[] = True", "result_0_1: float64[3] = [ 0.5, -1. ,  2. ]"]
    assert re.fullmatch(r"result_1 = Data\('Cons', .*-inf.*, Data\('Nil'\)\)", out.splitlines()[2])


def saved(array, save=np.save):
    save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


DAMAGED = {
    "empty": (b"", "not a .npy or .npz file"),
    "text": (b"1.0 2.0", "not a .npy or .npz file"),
    "cut in the header": (saved(X)[:40], "damaged"),
    "cut in the data": (saved(X)[:-3], "damaged"),
    "garbled header": (saved(X).replace(b"(3,)", b"(3,("), "damaged"),
    "cut archive": (saved(X, np.savez)[:-30], "damaged"),
    "objects": (saved(np.array([{}])), "no plain array"),
    "strings": (saved(np.array(["a"])), "expected tensor<?xf64>"),
    "complex": (saved(X * 1j), "expected tensor<?xf64>"),
    "rank": (saved(X[None]), "shape (1, 3)"),
}


@pytest.mark.parametrize("fault", DAMAGED)
def test_a_wrong_array_gets_a_message(fault, folder):
    data, message = DAMAGED[fault]
    (folder / "bad.npy").write_bytes(data)
    status, _, err = pullback("run", "-i", "bad.npy", "-i", "1.0", "-o", "out.npz", "--interpret")
    assert status == 1 and message in err and not (folder / "out.npz").exists()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["-i", "y.npy"], "y.npy: cannot be read: No such file"),
        (["-i", "1,,2"], "cannot read '1,,2': expected a .npy"),
        (["-i", "x.npy"], "2 arguments"),
        (["-f", "mian"], "there is no function @mian; did you mean 'main'?"),
        (["-i", "x.npy", "-i", "1", "-o", "out.npy"], "a .npy file holds one array, but there are 2"),
        (["--imput", "x.npy"], "--input"),
    ],
)
def test_a_wrong_argument_gets_a_message(arguments, message):
    status, _, err = pullback("run", *arguments, "--interpret")
    assert status and message in err


def test_check_grad():
    status, out, _ = pullback("check-grad", "-i", "x.npy", "-i", "2", "--order", "2")
    assert status == 0 and out.startswith("@main: the gradient agrees")


@pytest.mark.parametrize("operator", ["graph.tanh", "autodiff.stop_gradient"])
def test_check_grad_draws_its_own_inputs(operator):
    status, out, err = pullback("check-grad", "--seed", "3", source=SOURCE.replace("graph.tanh", operator))
    assert (status, "gradient agrees" in out, "disagrees" in err) == ((0, 1, 0) if "tanh" in operator else (1, 0, 1))


def test_check_grad_draws_lists_and_tuples():
    source = """!real = tensor<f32>
      !list = !graph.adt<@prelude.List, tuple<!real, tensor<?xi32>>>
      func.func @main(%l: !list) -> !real {
        %y = graph.match %l : !list -> !real
        case Cons((%a: !real, _), Cons((%b: !real, _), _)) {
          %product = graph.multiply %a, %b : (!real, !real) -> !real
          graph.yield %product : !real
        }
        case _ {
          %zero = graph.constant dense<0.0> : !real
          graph.yield %zero : !real
        }
        func.return %y : !real
      }"""
    status, out, err = pullback("check-grad", source=source)
    assert status == 0 and "gradient agrees" in out, err


def test_check_grad_notices_a_wrong_gradient():
    wrong = SOURCE.replace("graph.tanh", "autodiff.stop_gradient")
    status, _, err = pullback("check-grad", "-i", "x.npy", "-i", "2", "--wrt", "0", source=wrong)
    assert status == 1 and err.startswith("error: <stdin>:2:1: @main: the gradient disagrees") and "argument 0" in err


def test_profile_names_the_source_of_each_kernel():
    status, out, _ = pullback("profile", "-i", "x.npy", "-i", "2")
    assert status == 0 and "<stdin>:" in out and "for the whole call" in out


def colours(dot):
    """The colours of each operator's nodes."""
    found = {}
    for name, colour in re.findall(r'label="(\w+\.\w+)[^"]*", fillcolor="(#\w+)"', dot):
        found.setdefault(name, set()).add(colour)
    return found


def test_draw_shows_shapes_and_dataflow():
    dot = pullback("draw").out
    assert r'n2 [label="graph.multiply\n?xf64"' in dot
    assert sorted(re.findall(r"n(\d) -> n(\d)", dot)) == [tuple(e) for e in ("02", "12", "23", "25", "34", "46")]


def test_draw_tells_backward_from_forward():
    found = colours(pullback("draw", "-p", "differentiate{func=main}", "-f", "main_grad").out)
    assert len(found["tsr.tanh"]) == 1 and len(found["tsr.mul"]) == 2


def test_draw_groups_kernels():
    source = """
    !v = tensor<3xf32>
    func.func @f(%x: !v) -> !v {
      %y = tsr.kernel (%a = %x) : (!v) -> !v {
        %b = tsr.exp %a : (!v) -> !v
        %c = tsr.neg %b : (!v) -> !v
        graph.yield %c : !v
      }
      func.return %y : !v
    }"""
    dot = pullback("draw", source=source).out
    assert list(colours(re.search(r'label="tsr.kernel".*?\n}', dot, re.S)[0])) == ["tsr.exp", "tsr.neg"]
    assert len(re.findall(r"n\d -> n\d", dot)) == 3


def test_names_stay_text_in_a_drawing():
    dot = pullback("draw", source=r'func.func @"a\22]; x -> y\0A\\"() { func.return }').out
    assert "->" not in re.sub(r'"(?:[^"\\\n]|\\.)*"', "", dot) and "x -> y" in dot


def test_a_picture_needs_graphviz(monkeypatch, folder):
    monkeypatch.setenv("PATH", str(folder))
    status, _, err = pullback("draw", "-o", "f.svg")
    assert status == 1 and "SVG needs Graphviz" in err and not (folder / "f.svg").exists()
