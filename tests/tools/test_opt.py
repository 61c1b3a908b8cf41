"""`pullback-opt` and `pb.Pipeline`, as their users meet them."""

import io
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from helpers.commands import run
from xdsl.passes import ModulePass

import pullback as pb
from pullback.passes.manager.registry import pass_names

SOURCE = """\
func.func @f(%x: tensor<3xf32>) -> tensor<3xf32> {
  %a = graph.exp %x : (tensor<3xf32>) -> tensor<3xf32>
  %b = graph.exp %x : (tensor<3xf32>) -> tensor<3xf32>
  %c = graph.add %a, %b : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  func.return %c : tensor<3xf32>
}
"""
SCALAR = "func.func @g(%x: f32) -> f32 { func.return %x : f32 }"
WRONG = SOURCE.replace("graph.add", "graph.less")


def opt(*arguments, stdin=SOURCE):
    return run("pullback-opt", *arguments, stdin=stdin)


@pytest.mark.parametrize(
    "flags",
    [
        ["--differentiate=func=f wrt=0", "--cse"],
        ["-differentiate=func=f", "-p", "cse"],
        ["--pass-pipeline=builtin.module(differentiate{func=f}, func.func(cse))"],
        ["-pass-pipeline", "any( differentiate{ func=f } ,cse )"],
    ],
)
def test_every_way_to_name_passes(flags):
    expected = opt("-p", "differentiate{func=f},cse")
    assert "@f_grad" in expected.out
    assert opt(*flags) == expected


@pytest.mark.parametrize(
    "flags, message",
    [
        (["-p", "diferentiate"], "there is no pass 'diferentiate'; did you mean 'differentiate'?"),
        (["--diferentiate"], "there is no option '--diferentiate'; did you mean '--differentiate'?"),
        (["-p", "differentiate{fun=f}"], "there is no option 'fun'; did you mean 'func'?"),
        (["-p", "cse{fast=true}"], "there is no option 'fast'; it takes none"),
        (["-p", "differentiate{func=f wrt=x}"], "differentiate: "),
        (["-p", "cse{"], "cannot read the pipeline"),
        (["--mlir-print-ir-after=csee"], "did you mean 'cse'?"),
        (["nowhere.mlir"], "nowhere.mlir: cannot be read: No such file"),
        (["."], "cannot be read: Is a directory"),
        (["-o", "nowhere/out.mlir"], "nowhere/out.mlir: cannot be written"),
    ],
)
def test_a_mistake_gets_one_line(flags, message):
    status, out, err = opt(*flags)
    assert status and not out
    assert message in err and err.count("\n") == 1


def test_an_error_shows_its_line():
    status, _, err = opt(stdin=WRONG)
    message, line, caret = err.splitlines()
    assert status == 1 and message.startswith("error: <stdin>:4:3: graph.less: the result is (tensor<3xi1>)")
    assert (line, caret) == (WRONG.splitlines()[3], "  ^")


def test_help_describes_every_pass():
    status, out, _ = opt("--help")
    assert status == 0 and "wrt:" in out
    for name in pass_names():
        description = out.split(f"\n  --{name}\n")[1].splitlines()[0].strip()
        assert description.count(" ") > 2 and "(*" not in description and "() ->" not in description, name


@pytest.mark.parametrize(
    "source, passes, first",
    [
        (SOURCE, "fuse", "first-order"),
        (SOURCE, "first-order,emit-loops", "fuse"),
        (
            SOURCE.replace("graph.exp %x", "autodiff.vmap @g(%x)") + SCALAR.replace("f32", "tensor<f32>"),
            "first-order",
            "differentiate",
        ),
        (SCALAR, "first-order", "import-upstream"),
    ],
    ids=range(4),
)
def test_a_pass_run_too_early_says_what_comes_first(source, passes, first):
    status, _, err = opt("-p", passes, stdin=source)
    assert status == 1 and f"the pass '{first}' must run before '{passes.split(',')[-1]}'" in err


def test_the_text_of_every_stage_parses_and_lowers():
    text = SOURCE
    for stage in "differentiate{func=f}", "first-order", "lower-convolutions", "assign-layouts", "fuse":
        text = opt("-p", stage, stdin=text).out
        assert opt(stdin=text).out == text
        assert "low.signature" in opt("--lower-to-loops", stdin=text).out
    loops = opt("--emit-loops", stdin=text).out
    assert "low.signature" in loops and opt(stdin=loops).out == loops


def test_instruments():
    _, out, err = opt("--cse", "--dce", "--mlir-print-ir-after-all", "--mlir-timing", "--mlir-print-op-generic")
    assert out.count('"graph.exp"(%x)') == 1
    assert err.count(out) == 2 and "IR Dump After cse" in err and "IR Dump After dce" in err
    assert [line.split()[-1] for line in err.splitlines()[-3:]] == ["cse", "dce", "Total"]
    err = opt("--cse", "--dce", "--mlir-print-ir-before=cse").err
    assert err.count("IR Dump") == 1 and err.count("graph.exp") == 2


def test_locations_survive_text():
    located = opt("--mlir-print-debuginfo").out
    assert 'loc("<stdin>":4:3)' in located
    assert "<stdin>:4:3" in opt(stdin="\n\n" + located.replace("graph.add", "graph.less")).err


def test_each_part_of_a_split_file_is_alone():
    status, out, err = opt("--split-input-file", stdin="// -----\n".join([SOURCE, WRONG, SOURCE]))
    assert status == 1 and out.count("@f") == 2 and "<stdin>:11:3" in err


@pytest.mark.parametrize(
    "source, comment, complaint",
    [
        (WRONG, "// expected-error @+4 {{is declared as}}", ""),
        (WRONG, "// expected-error @+3 {{is declared as}}", "unexpected error"),
        (WRONG, "// expected-error @+4 {{something else}}", '"something else" was not produced'),
        (WRONG, "// nothing", "unexpected error"),
        (SOURCE, "// expected-error @+4 {{is declared as}}", "was not produced"),
        (SOURCE, "// expected-error is declared as", "expected a comment such as"),
    ],
    ids=range(6),
)
def test_verify_diagnostics_really_checks(source, comment, complaint):
    status, _, err = opt("--verify-diagnostics", stdin=f"{comment}\n{source}")
    assert status == bool(complaint) == bool(err) and complaint in err


def test_output_may_name_the_input(tmp_path):
    path, link = tmp_path / "f.mlir", tmp_path / "link.mlir"
    path.write_text(SOURCE)
    path.chmod(0o640)
    link.symlink_to(path)
    assert opt(link, "--cse", "-o", link).status == 0
    assert path.read_text() == opt("--cse").out and path.stat().st_mode & 0o777 == 0o640 and link.is_symlink()


def test_a_failure_leaves_the_output_as_it_was(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "f.mlir"
    path.write_text(SOURCE)
    assert opt("-o", path, stdin=WRONG).status == 1
    monkeypatch.setattr(os, "fsync", disk_full)
    assert "No space left" in opt(path, "-o", path).err
    assert path.read_text() == SOURCE and os.listdir(tmp_path) == ["f.mlir"]


@dataclass(frozen=True)
class DropReturn(ModulePass):
    name = "drop-return"

    def apply(self, ctx, op):
        op.body.block.first_op.body.block.last_op.detach()


def test_a_pipeline_gives_a_new_module():
    module, stream = pb.parse(SOURCE), io.StringIO()
    pipeline = ["dce"] + pb.Pipeline.parse("cse") + pb.Pipeline(["differentiate{func=f wrt=0}"])  # noqa: RUF005
    assert str(pipeline) == str(pb.Pipeline.parse(str(pipeline))) == 'dce,cse,differentiate{func="f" wrt=0}'
    assert "@f_grad" in pb.to_text(pipeline(module, print_after=["cse"], timing=True, stream=stream))
    assert pb.to_text(module) == pb.to_text(pb.parse(SOURCE))
    assert stream.getvalue().count("IR Dump") == 1 and "Total" in stream.getvalue()


def test_a_pass_that_breaks_the_module_is_named():
    with pytest.raises(pb.Error, match=r"must end in func\.return \(after the pass 'drop-return'\)"):
        (pb.Pipeline.parse("cse") + [DropReturn()])(pb.parse(SOURCE))  # noqa: RUF005
    with pytest.raises(TypeError, match=r"write DropReturn\(\)"):
        pb.Pipeline([DropReturn])


def test_notebooks_get_colour_and_no_markup():
    page = pb.to_text(pb.parse(SOURCE.replace("@f", '@"<img src=x>"')))._repr_html_()
    assert "<img" not in page and "&lt;img" in page and '">graph.exp</span>' in page


def test_stock_xdsl_opt_loads_the_plugin():
    command = [Path(sys.executable).with_name("xdsl-opt"), "-p", "differentiate{func=f},cse"]
    done = subprocess.run(command, input=SOURCE, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.strip() == opt("-p", "differentiate{func=f},cse").out.strip()
