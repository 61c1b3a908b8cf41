"""Programs as `mlir-opt` prints them give what `mlir-runner` gave. printed/make.py writes both."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from xdsl.dialects.builtin import ModuleOp

import pullback as pb
from pullback.dialects.upstream.named import NAMED

PRINTED = Path(__file__).with_name("printed")


@cache
def recorded():
    """The arguments and the results of each function."""
    found = defaultdict(lambda: {"in": [], "out": []})
    for key, array in np.load(PRINTED / "values.npz").items():
        name, side, _ = key.split("/")
        found[name][side].append(array)
    return {name: (sides["in"], sides["out"]) for name, sides in found.items()}


def faults(program, names):
    for name in names:
        arguments, expected = recorded()[name]
        try:
            results = program[name](*arguments)
            for a, b in zip(results if len(expected) > 1 else [results], expected, strict=True):
                if b.dtype.kind == "f":
                    assert_allclose(a, b, rtol=2e-5, atol=0 if name.startswith("scalar") else 1e-5, strict=True)
                    assert_array_equal(np.signbit(a) & (a == 0), np.signbit(b) & (b == 0))
                else:
                    assert_array_equal(a, b)
        except (AssertionError, pb.Error) as error:
            yield f"{name}: {error}"


@cache
def printed(form):
    return pb.load(PRINTED / f"{form}.mlir")


def only(names, module):
    """A module with just these of the public functions."""
    return ModuleOp([f.clone() for f in module.ops if f.sym_name.data in names or f.sym_visibility])


def written_by_hand():
    return [name for name in recorded() if not name.startswith(("named", "scalar"))]


def test_the_custom_form():
    assert not "\n".join(faults(pb.interpret(printed("custom")), recorded()))


def test_the_generic_form():
    names = [name for name in recorded() if not name.startswith("scalar") or name.endswith(("i8", "f32"))]
    assert not "\n".join(faults(pb.interpret(only(names, printed("generic"))), names))


def test_the_form_with_locations():
    assert pb.to_text(printed("debug")) == pb.to_text(printed("custom"))


def test_nothing_is_lost_in_printing():
    module = only([name for name in recorded() if not name.startswith("scalar")], printed("debug"))
    again = pb.parse(pb.to_text(module, locations=True))
    assert again.is_structurally_equivalent(module)
    assert [op.location for f in again.ops for op in f.body.ops] == [
        op.location for f in module.ops for op in f.body.ops
    ]


def test_compiled():
    names = [*written_by_hand()[::3], "signed_zeros", "scalar_maximumf_f32", "scalar_minimumf_f32"]
    names += [name for name in recorded() if name.startswith("scalar_bitcast")]
    assert not "\n".join(faults(pb.compile(only(names, printed("custom"))), names))


def test_every_named_operation_is_among_them():
    text = (PRINTED / "generic.mlir").read_text()
    assert not [name for name in NAMED if f'"linalg.{name}"' not in text]


SMOOTH = """matmul_with_maps map short_reduce reduce_of_two softmax pack maps_that_divide overlapping_outputs
branch_in_a_body checked_lookup two_results generate generate_with_a_loop affine_loops named_conv_2d_nhwgc_gfhwc
named_depthwise_conv_2d_nhwc_hwcm named_conv_3d named_pooling_nhwc_min"""


@pytest.mark.parametrize("name", SMOOTH.split())
def test_gradient(name):
    functions = re.findall(r"(?ms)^  func\.func .*?^  }", text := (PRINTED / "custom.mlir").read_text())
    chosen = [function for function in functions if f"@{name}(" in function or "private" in function]
    module = pb.parse("\n".join([text.partition("module")[0], *chosen]).replace("f32", "f64"))
    program, rng = pb.interpret(pb.Pipeline(f"differentiate{{func={name}}}")(module)), np.random.default_rng(0)
    arguments = [x.astype(np.float64) if x.dtype.kind == "f" else x for x in recorded()[name][0]]
    steps = [1e-6 * rng.normal(size=x.shape) if x.dtype.kind == "f" else 0 for x in arguments]

    def total(sign):
        results = program[name](*(x + sign * step for x, step in zip(arguments, steps)))
        return sum(map(np.sum, results)) if isinstance(results, tuple) else np.sum(results)

    moved = [step for step in steps if not isinstance(step, int)]
    gradients = program[f"{name}_grad"](*arguments)[-len(moved) :]
    found = sum(np.sum(gradient * step) for gradient, step in zip(gradients, moved))
    assert_allclose(found, (total(1) - total(-1)) / 2, rtol=1e-5, atol=1e-13)
