import gc
import io
import os
import re
import runpy
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers.native_entries import python
from xdsl.dialects.builtin import ModuleOp

import pullback as pb
from pullback.dialects.core.operators import OPERATIONS, Composite
from pullback.runtime import cache, compiler
from pullback.runtime.cache import Artifact
from pullback.runtime.fingerprint import Fingerprint
from pullback.runtime.program import function

SOURCE = """
func.func @main(%x: tensor<2x2xf64>) -> tensor<2xf64> {
  %c = graph.constant dense<[0.0, 2.0]> : tensor<2xf64>
  %s = graph.sum %x {axis = [0]} : (tensor<2x2xf64>) -> tensor<2xf64>
  %y = graph.subtract %s, %c : (tensor<2xf64>, tensor<2xf64>) -> tensor<2xf64>
  func.return %y : tensor<2xf64>
}
"""
X = np.array([[1.0, 2], [3, 4]])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PULLBACK_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("PULLBACK_INTERPRET", raising=False)
    compiler._recent.clear()
    return tmp_path


@pytest.fixture
def lowered(monkeypatch):
    """The entries that have been compiled."""
    names, lower = [], compiler.lower
    monkeypatch.setattr(
        compiler,
        "lower",
        lambda module, entries, *rest, **more: names.extend(entries) or lower(module, entries, *rest, **more),
    )
    return names


def test_the_fingerprint_sees_every_change_but_that_of_a_name_or_a_position():
    changes = [
        ("", ""),
        ("0.0,", "-0.0,"),
        ("[0]", "[1]"),
        ("%s, %c", "%c, %s"),
        ("subtract", "add"),
        ("f64", "f32"),
        ("return %y", "return %s"),
        ("@main", "@mein"),
        ("func.func", "func.func private"),
        ("xf64>) -> tensor<2xf64> {", "xf64> {graph.donated}) -> tensor<2xf64> {"),
    ]
    digests = [Fingerprint(pb.parse(SOURCE.replace(*change))).digest for change in changes]
    assert len(set(digests)) == len(changes)
    moved = SOURCE.replace("%y", "%z").replace("  %z", "\n    %z")
    assert Fingerprint(pb.parse(moved, "other.mlir").clone()).digest == digests[0]


PICKING = """func.func @main(%x: tensor<300xf64>, %i: tensor<i64>, %j: tensor<i64>) -> tensor<f64> {
  %y = graph.cumsum %x {axis = 0} : (tensor<300xf64>) -> tensor<300xf64>
  %a = graph.take %y, %i {axis = 0, mode = "raise"} : (tensor<300xf64>, tensor<i64>) -> tensor<f64>
  %b = graph.take %x, %j {axis = 0, mode = "raise"} : (tensor<300xf64>, tensor<i64>) -> tensor<f64>
  %c = graph.add %a, %b : (tensor<f64>, tensor<f64>) -> tensor<f64>
  func.return %c : tensor<f64>
}"""


def source_of_error(f, *arguments):
    with pytest.raises(pb.Error) as caught:
        f(*arguments)
    return caught.value.source


@pytest.mark.parametrize("make", [lambda module: pb.compile(module)["main"], lambda module: function(module, "main")])
def test_text_that_moves_is_not_compiled_again_and_each_copy_gives_its_own_lines(make, lowered):
    old, new = make(pb.parse(PICKING, "old.mlir")), make(pb.parse("\n" + PICKING.replace("  %b", "\n\n%b"), "new.mlir"))
    x = np.ones(300)
    assert lowered == ["main"] and old(x, 2, 0) == new(x, 2, 0) == 4
    calls = (x, 300, 0), (x, 0, 300), (x,)
    assert [source_of_error(f, *arguments) for f in (old, new) for arguments in calls] == [
        *("old.mlir:3:3: graph.take", "old.mlir:4:3: graph.take", "old.mlir:1:1: @main"),
        *("new.mlir:4:3: graph.take", "new.mlir:7:1: graph.take", "new.mlir:2:1: @main"),
    ]


def test_python_that_moves_is_not_compiled_again_and_gives_todays_lines(lowered, folder):
    body = "def f(x, i):\n    y = np.tanh(x)\n    return y[i] * y.sum()\n"
    for name, above in ("a.py", 0), ("b.py", 0), ("c.py", 3):
        (path := folder / name).write_text("import numpy as np\n" + "# a remark\n" * above + body)
        f = pb.jit(pb.grad(runpy.run_path(str(path))["f"]))
        assert source_of_error(f, np.ones(300), 300).startswith(f"{path}:{above + 4}:")
        kernels = pb.profile(f, np.ones(300), 1).kernels
        assert kernels and all(re.match(rf"{path}:[{above + 3}{above + 4}]:", kernel.source) for kernel in kernels)
        if name == "b.py":
            compiler._recent.clear()
    assert len(lowered) == 2  # once with clocks


def test_an_error_while_compiling_gives_its_line():
    text = """func.func @main(%x: tensor<f64>) -> tensor<f64> {
      %cell = graph.ref_create %x : (tensor<f64>) -> !graph.ref<tensor<f64>>
      %f = graph.lambda (%t: tensor<f64>) -> tensor<f64> {
        %y = autodiff.checkpoint @read(%cell) : (!graph.ref<tensor<f64>>) -> tensor<f64>
        graph.ref_write %cell, %t : (!graph.ref<tensor<f64>>, tensor<f64>) -> ()
        %z = autodiff.checkpoint @read(%cell) : (!graph.ref<tensor<f64>>) -> tensor<f64>
        graph.yield %z : tensor<f64>
      }
      %y, %dx = autodiff.grad %f(%x) : (tensor<f64>) -> (tensor<f64>, tensor<f64>)
      func.return %dx : tensor<f64>
    }
    func.func private @read(%cell: !graph.ref<tensor<f64>>) -> tensor<f64> {
      %y = graph.ref_read %cell : (!graph.ref<tensor<f64>>) -> tensor<f64>
      func.return %y : tensor<f64>
    }"""
    module = pb.parse(text, "cell.mlir")
    source = source_of_error(pb.compile(module).__getitem__, "main")
    assert source.startswith("cell.mlir:") and source == source_of_error(pb.Pipeline("differentiate"), module)


def test_a_hit_neither_clones_nor_lowers(lowered, monkeypatch, folder):
    module = pb.parse(SOURCE)
    pb.compile(module)["main"]
    program = pb.compile(module)  # it keeps one copy, for traced code to call
    monkeypatch.setattr(ModuleOp, "clone", None, raising=False)
    assert program["main"](X).tolist() == function(module, "main")(X).tolist() == [4, 4]
    monkeypatch.setenv("PULLBACK_CACHE_DIR", str(folder / "empty"))
    assert function(pb.parse(SOURCE), "main")(X).tolist() == [4, 4]
    assert lowered == ["main"]


def test_options_and_targets_have_code_of_their_own(lowered, monkeypatch):
    module = pb.parse(SOURCE)
    function(module, "main"), function(module, "main", winograd=False)
    monkeypatch.setenv("PULLBACK_NUM_THREADS", "9")
    function(module, "main")
    assert len(lowered) == 3
    for option in "fast", "profile":
        with pytest.raises(TypeError, match=f"there is no option '{option}'; there are only winograd and"):
            pb.compile(module, **{option: True})


def test_an_operator_from_elsewhere_is_never_mistaken_for_its_last_version():
    for factor in 2, 3:

        class Scale(Composite):
            name = "mine.scale"

            def expand(self, x):
                return x * factor  # noqa: B023

        try:
            source = SOURCE.replace("graph.subtract %s, %c : (tensor<2xf64>, ", "mine.scale %s : (")
            assert function(pb.parse(source), "main")(X).tolist() == [4 * factor, 6 * factor]
        finally:
            del OPERATIONS[Scale.name]


def test_a_damaged_or_misplaced_file_is_a_miss(folder):
    key, other, artifact = cache.key_of(1), cache.key_of(2), Artifact(b"\ncode\n", {"low.aliases": [[0, 1]]})
    cache.put(key, artifact)
    (path,) = folder.iterdir()
    content = path.read_bytes()
    assert cache.get(key) == artifact
    (folder / f"{other}.pullback").write_bytes(content)
    assert cache.get(other) is None
    for damaged in b"", content[:-1], content + b"x", content.replace(b"0, 1", b"1, 1"):
        path.write_bytes(damaged)
        assert cache.get(key) is None


def test_the_cache_may_be_off_or_unusable(folder, monkeypatch):
    (folder / "file").touch()
    for name, value in ("PULLBACK_CACHE", "0"), ("PULLBACK_CACHE_DIR", str(folder / "file" / "below")):
        with monkeypatch.context() as patch:
            patch.setenv(name, value)
            cache.put(cache.key_of(), Artifact(b"", {}))
            assert cache.get(cache.key_of()) is None
    assert os.listdir(folder) == ["file"]


def test_the_least_recently_used_files_go_and_strangers_stay(folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 3500)
    (folder / "notes.txt").write_bytes(bytes(5000))
    keys = [cache.key_of(i) for i in range(6)]
    for i, key in enumerate(keys):
        cache.put(key, Artifact(bytes(1000), {}))
        os.utime(folder / f"{key}.pullback", (i, i))
        cache.get(keys[0])
    assert {path.stem for path in folder.iterdir()} == {"notes", keys[0], keys[4], keys[5]}


def test_memory_holds_only_the_most_recent_code(monkeypatch):
    monkeypatch.setattr(compiler, "RECENT_EXECUTABLES", 2)
    a, b, c = (pb.parse(SOURCE.replace("2.0", number)) for number in ("2.0", "3.0", "4.0"))
    first, second = function(a, "main").executable, function(b, "main").executable
    function(a, "main"), function(c, "main")
    assert function(a, "main").executable is first
    assert function(b, "main").executable is not second


def test_processes_share_one_cache(folder):
    script = f"""
        import numpy as np, pullback as pb
        print(pb.compile(pb.parse({SOURCE!r}))["main"](np.eye(2)))
    """
    with ThreadPoolExecutor() as threads:
        assert list(threads.map(python, [script] * 2)) == ["[ 1. -1.]\n"] * 2
    files = {path: path.stat().st_ino for path in folder.iterdir()}
    assert len(files) == 2  # the program and the runtime
    assert python(script) == "[ 1. -1.]\n"
    assert {path: path.stat().st_ino for path in folder.iterdir()} == files


def test_a_slow_compilation_shows_progress_on_a_terminal(monkeypatch):
    shown = threading.Event()

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if "Compiling @main: lowering" in text:
                shown.set()
            return super().write(text)

    lower, limit = compiler.lower, sys.getrecursionlimit()
    monkeypatch.setattr(compiler, "lower", lambda *arguments, **more: (shown.wait(60), lower(*arguments, **more))[1])
    monkeypatch.setattr(compiler, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setenv("TERM", "xterm")
    function(pb.parse(SOURCE), "main")
    assert shown.is_set()
    assert gc.isenabled()
    assert sys.getrecursionlimit() == limit
