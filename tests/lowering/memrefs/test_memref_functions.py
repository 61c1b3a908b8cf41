"""Functions on memrefs, as a person or another compiler writes them."""

import numpy as np
import pytest
from helpers.commands import run
from numpy.testing import assert_array_equal

import pullback as pb

CONSTANTS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in range(4))
VECTOR, STRIDED = "memref<?xf64>", "memref<?xf64, strided<[?], offset: ?>>"


def program(text):
    """`{{` opens a function that may use the constants %c0 to %c3."""
    return pb.compile(pb.parse(f"!v = {VECTOR}\n!s = {STRIDED}\n" + text.replace("{{", "{\n" + CONSTANTS), "own.mlir"))


SQUARE = """
func.func private @square(%x: !s) {{
  %n = memref.dim %x, %c0 : !s
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %v = memref.load %x[%i] : !s
    %w = arith.mulf %v, %v : f64
    memref.store %w, %x[%i] : !s
  }
  func.return
}
func.func @f(%from: !v, %to: !v, %start: index, %count: index) {{
  memref.copy %from, %to : !v to !v
  %part = memref.subview %to[%start] [%count] [%c2] : !v to !s
  func.call @square(%part) : (!s) -> ()
  func.return
}"""


@pytest.mark.parametrize("guarded", ["0", "1"])
def test_the_caller_sees_an_argument_that_is_written(guarded, monkeypatch):
    monkeypatch.setenv("PULLBACK_GUARD_PAGES", guarded)
    f, source = program(SQUARE)["f"], np.arange(5.0)
    source.flags.writeable = False
    for target in np.zeros(5), np.zeros(10)[::-2]:
        assert f(source, target, 1, 2) == ()
        assert_array_equal(target, [0, 1, 2, 9, 4])
    for target in source, [0.0] * 5, np.zeros(5, np.float32):
        with pytest.raises(pb.Error, match="argument 1: the function writes it"):
            f(source, target, 1, 2)


def test_lowered_text_still_writes_its_arguments():
    module = pb.parse(f"!v = {VECTOR}\n!s = {STRIDED}\n" + SQUARE.replace("{{", "{\n" + CONSTANTS))
    f = pb.compile(pb.parse(pb.to_text(pb.Pipeline("lower-to-loops")(module))))["f"]
    f([2.0, 3.0], target := np.zeros(4)[::2], 0, 1)
    assert_array_equal(target, [4, 3])


@pytest.mark.parametrize(
    ("start", "count"), [(1, 3), (-1, 1), (0, -1), (0, 2**63 - 1), (2, 2**63 - 1), (4, -(2**63) + 1)]
)
def test_a_view_stays_inside_its_source(start, count):
    with pytest.raises(pb.Error, match=r"own.mlir:\d+:\d+: memref.subview"):
        program(SQUARE)["f"](np.ones(5), np.ones(5), start, count)


def test_a_bad_index_is_an_error_and_the_function_still_works():
    f = program("""func.func @f(%x: memref<2x?xi32>, %i: index, %j: index) -> i32 {
      %v = memref.load %x[%i, %j] : memref<2x?xi32>
      func.return %v : i32
    }""")["f"]
    x = np.arange(6, dtype=np.int32).reshape(2, 3)
    for i, j, message in (0, 3, "3 .* axis 1 with size 3"), (-1, 0, "-1 .* axis 0 with size 2"):
        with pytest.raises(IndexError, match=f"own.mlir:4:7: memref.load: index {message}"):
            f(x, i, j)
    assert f(x, 1, 2) == 5


FAULTS = {
    "has been freed": "memref.dealloc %a : !v  %b = memref.alloc(%c2) : !v  %v = memref.load %a[%c0] : !v",
    "been freed": "memref.dealloc %a : !v  memref.dealloc %a : !v",
    "memref has been": "scf.for %i = %c0 to %c2 step %c1 { %v = memref.load %a[%i] : !v  memref.dealloc %a : !v }",
    "index 2 is out": "scf.for %i = %c0 to %c3 step %c1 { %v = memref.load %a[%i] : !v }",
    "only what memref.alloc gave": "memref.dealloc %x : !v",
    "only what": "%b = memref.alloca(%c2) : !v  memref.dealloc %b : !v",
    "an extent of 3 to one of 2": "memref.copy %x, %a : !v to !v",
    "found an extent of 3": "%b = memref.cast %x : !v to memref<4xf64>",
    "reaches from element 1 to 3 of a buffer of 3": """%b = memref.reinterpret_cast %x to offset: [1], sizes: [3],
        strides: [1] : !v to memref<3xf64, strided<[1], offset: 1>>""",
    "buffer of 1": "%b = memref.alloc() : memref<16xi8>  %v = memref.view %b[%c1][] : memref<16xi8> to memref<2xf64>",
    "no axis 1": "%n = memref.dim %x, %c1 : !v",
    "extent -1 is negative": "%n = arith.subi %c0, %c1 : index  %b = memref.alloc(%n) : !v",
    "cannot allocate": "%n = arith.constant 4294967296 : index  %b = memref.alloc(%n, %n) : memref<?x?xf64>",
    "step 0": "scf.for %i = %c0 to %c3 step %c0 { }",
    "division by zero": "%q = arith.remui %c1, %c0 : index",
    "own words": '%no = arith.cmpi eq, %c0, %c1 : index  cf.assert %no, "own words"',
    "too deep": "func.call @f(%x) : (!v) -> ()",
    "has no body": "func.call @outside() : () -> ()",
    "convert-linalg-to-loops": "linalg.copy ins(%x : !v) outs(%x : !v)",
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_an_error(message):
    start = "%a = memref.alloc(%c2) : !v" * (message != "too deep")
    text = f"func.func private @outside()\nfunc.func @f(%x: !v) {{{{\n{start}\n{FAULTS[message]}\nfunc.return\n}}"
    with pytest.raises(pb.Error, match=f"own.mlir.*{message}"):
        program(text)["f"](np.ones(3))


def test_functions_share_their_globals():
    functions = program("""
    memref.global "private" constant @steps : memref<2xi64> = dense<[10, 1]>
    memref.global @count : memref<i64> = dense<5> {alignment = 64}
    func.func @add(%i: index) {
      %steps = memref.get_global @steps : memref<2xi64>
      %count = memref.get_global @count : memref<i64>
      %a = memref.load %steps[%i] : memref<2xi64>
      %b = memref.load %count[] : memref<i64>
      %c = arith.addi %a, %b : i64
      memref.store %c, %count[] : memref<i64>
      func.return
    }
    func.func @get() -> memref<i64> {
      %count = memref.get_global @count : memref<i64>
      func.return %count : memref<i64>
    }""")
    functions["add"](0), functions["add"](1)
    assert functions["get"]() == 16


def test_views_results_and_scratch_memory():
    f = program("""
    !column = memref<?xf64, strided<[2], offset: 1>>
    func.func @f(%x: memref<?x3x2xf64>) -> (!column, !v, !v, memref<?x3xf64>, index) {{
      %rows = memref.collapse_shape %x [[0, 1], [2]] : memref<?x3x2xf64> into memref<?x2xf64>
      %n = memref.dim %rows, %c0 : memref<?x2xf64>
      %column = memref.subview %rows[0, 1] [%n, 1] [1, 1] : memref<?x2xf64> to !column
      %scratch = memref.alloca(%n) : !v
      memref.copy %column, %scratch : !column to !v
      %y = memref.alloc(%n) : !v
      memref.copy %scratch, %y : !v to !v
      %m = arith.divui %n, %c3 : index
      %table = memref.expand_shape %y [[0, 1]] output_shape [%m, 3] : !v into memref<?x3xf64>
      %rank = memref.rank %x : memref<?x3x2xf64>
      func.return %column, %y, %y, %table, %rank : !column, !v, !v, memref<?x3xf64>, index
    }""")["f"]
    for x in np.arange(12.0).reshape(2, 3, 2), np.ones((0, 3, 2)):
        for found, expected in zip(f(x), [*[x[..., 1].ravel()] * 3, x[..., 1], 3], strict=True):
            assert_array_equal(found, expected)
        assert f.statistics.live_blocks == 0


REDUCE = """func.func @f(%x: memref<?x3xf64>, %first: f64) -> f64 {{
  %n = memref.dim %x, %c0 : memref<?x3xf64>
  %sum = scf.parallel (%i, %j) = (%c0, %c0) to (%n, %c3) step (%c1, %c2) init (%first) -> f64 {
    %v = memref.load %x[%i, %j] : memref<?x3xf64>
    scf.reduce(%v : f64) {
    ^bb0(%a: f64, %b: f64):
      %c = arith.addf %a, %b : f64
      scf.reduce.return %c : f64
    }
  }
  func.return %sum : f64
}"""


def test_the_command_runs_a_parallel_reduction():
    text = REDUCE.replace("{{", "{\n" + CONSTANTS)
    outcome = run("pullback", "run", "-", "-i", "[[1,2,3],[4,5,6]]", "-i", "0.5", stdin=text)
    assert outcome == (0, "result_0: float64[] = 14.5\n", "")
    for command in ["run", "--interpret"], ["profile"], ["check-grad"], ["run", "-p", "differentiate{func=f}"]:
        outcome = run("pullback", *command, "-", "-i", "[[1,2,3]]", "-i", "0.5", stdin=text)
        assert outcome.status == 1 and "memref" in outcome.err.splitlines()[0], outcome.err


def test_affine_loops_while_and_switch():
    f = program("""func.func @f(%x: !v, %k: index) -> (f64, index) {{
      %n = memref.dim %x, %c0 : !v
      affine.for %i = 1 to %n {
        %a = affine.load %x[%i - 1] : !v
        %b = affine.load %x[%i] : !v
        %c = arith.addf %a, %b : f64
        affine.store %c, %x[%i] : !v
      }
      %last, %at = scf.while (%i = %c0) : (index) -> (f64, index) {
        %v = memref.load %x[%i] : !v
        %limit = arith.constant 5.0 : f64
        %goes = arith.cmpf olt, %v, %limit : f64
        scf.condition(%goes) %v, %i : f64, index
      } do {
      ^bb0(%v: f64, %i: index):
        %next = arith.addi %i, %c1 : index
        scf.yield %next : index
      }
      %chosen = scf.index_switch %k -> index
      case 7 { scf.yield %at : index }
      default { scf.yield %n : index }
      func.return %last, %chosen : f64, index
    }""")["f"]
    x = np.arange(5.0)
    assert f(x, 7) == (6, 3)
    assert_array_equal(x, [0, 1, 3, 6, 10])
    assert f(x, 0) == (10, 5)


def unsigned(f):
    return lambda a, b: f(a % 2**32, b % 2**32)


def truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


ON_INTEGERS = {
    "divsi": truncated,
    "remsi": lambda a, b: a - b * truncated(a, b),
    "floordivsi": lambda a, b: a // b,
    "ceildivsi": lambda a, b: -(-a // b),
    "divui": unsigned(lambda a, b: a // b),
    "remui": unsigned(lambda a, b: a % b),
    "ceildivui": unsigned(lambda a, b: -(-a // b)),
    "maxsi": max,
    "minui": unsigned(min),
    "cmpi sge,": lambda a, b: a >= b,
    "cmpi ugt,": unsigned(lambda a, b: a > b),
    "cmpi ule,": unsigned(lambda a, b: a <= b),
}
ORDERED = {"eq": np.equal, "gt": np.greater, "ge": np.greater_equal, "lt": np.less, "le": np.less_equal}
ORDERED["ne"] = lambda a, b: a < b or a > b
ON_FLOATS = {
    **{f"cmpf o{name},": f for name, f in ORDERED.items()},
    **{f"cmpf u{name},": lambda a, b, f=f: f(a, b) or np.isnan([a, b]).any() for name, f in ORDERED.items()},
    "cmpf ord,": lambda a, b: not np.isnan([a, b]).any(),
    "maximumf": np.maximum,
    "minimumf": np.minimum,
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
    "remf": np.fmod,
}


@pytest.mark.parametrize(
    ("type", "table", "numbers"),
    [("i32", ON_INTEGERS, [-(2**31), -7, -1, 2, 7, 2**31 - 1]), ("f64", ON_FLOATS, [-2.5, 1.0, 7.0, np.nan])],
)
def test_arithmetic_means_what_it_does_in_mlir(type, table, numbers):
    names, types = [f"%y{i}" for i in range(len(table))], ", ".join("i1" if "cmp" in op else type for op in table)
    lines = "\n".join(f"{y} = arith.{op} %a, %b : {type}" for y, op in zip(names, table))
    header = f"func.func @f(%unused: memref<f64>, %a: {type}, %b: {type}) -> ({types})"
    f = program(f"{header} {{\n{lines}\nfunc.return {', '.join(names)} : {types}\n}}")["f"]
    for a, b in [(a, b) for a in numbers for b in numbers]:
        for found, (op, reference) in zip(f(0.0, a, b), table.items()):
            assert_array_equal(found, np.array(reference(a, b)).astype(found.dtype), f"{op} {a} {b}")
