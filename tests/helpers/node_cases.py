"""An ONNX backend on `pb.from_onnx`, and a runner for the onnx package's own node tests.

python tests/helpers/node_cases.py            all of them; this also rewrites the list of those that pass
python tests/helpers/node_cases.py conv pad   those of some of onnx.backend.test.case.node's modules
"""

import functools
import importlib
import pkgutil
import sys
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.backend import base
from onnx.backend.test.case import node
from onnx.reference import ReferenceEvaluator

import pullback as pb
from pullback.dialects.core.errors import Unsupported
from pullback.frontend.importers.onnx.extents import NeedsConstant

PASSED, PASSED_FIXED, REFUSED = "passed", "passed with constant settings", "refused"
FAULTY, INEXACT = "faulty case", "missed by a rounding of float16"
PASSING = Path(__file__).with_name("passing_node_cases.txt")
MODULES = [
    info.name.removeprefix(f"{node.__name__}.") for info in pkgutil.walk_packages(node.__path__, f"{node.__name__}.")
]


class Backend(base.Backend):
    @classmethod
    def prepare(cls, model, device="CPU", **_):
        return Prepared(model)

    @classmethod
    def supports_device(cls, device):
        return device == "CPU"


class Prepared(base.BackendRep):
    """The node tests feed even axes and scales as inputs, which real models hold as constants. Where the importer
    asks for a constant, the small inputs other than the first are made constants, and `fixed` says so."""

    def __init__(self, model):
        self.model, self.fixed = model, False
        self.f, self.params = pb.from_onnx(model)

    def run(self, inputs, **_):
        try:
            results = self.f(self.params, *inputs)
        except NeedsConstant:
            self.fixed = True
            model, inputs = with_constant_settings(self.model, inputs)
            f, params = pb.from_onnx(model)
            results = f(params, *inputs)
        return results if isinstance(results, tuple) else (results,)


def with_constant_settings(model, inputs):
    def is_setting(i, x):
        return isinstance(x, np.ndarray | np.generic) and x.ndim <= 1 and x.size <= 8 and (i or x.dtype.kind != "f")

    pairs = list(enumerate(zip(model.graph.input, inputs)))
    fixed = {info.name: numpy_helper.from_array(np.asarray(x)) for i, (info, x) in pairs if is_setting(i, x)}
    constants = [helper.make_node("Constant", [], [name], value=value) for name, value in fixed.items()]
    free = [(info, x) for _, (info, x) in pairs if info.name not in fixed]
    graph = helper.make_graph([*constants, *model.graph.node], "fixed", [info for info, _ in free], model.graph.output)
    return helper.make_model(graph, opset_imports=model.opset_import), [x for _, x in free]


@functools.cache
def cases(module):
    """Importing one of ONNX's modules is what makes its cases."""
    start = len(node._NodeTestCases)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        importlib.import_module(f"{node.__name__}.{module}")
    return node._NodeTestCases[start:]


def listed():
    """The verdict of each case that is known to pass, by its name."""
    lines = (line.partition(" ") for line in PASSING.read_text().splitlines())
    return {f"test_{name}": PASSED_FIXED if mark else PASSED for name, _, mark in lines}


def write_list(verdicts):
    marks = {PASSED: "", PASSED_FIXED: " (constant settings)"}
    passing = sorted(name.removeprefix("test_") + marks[v] for name, v in verdicts.items() if v in marks)
    PASSING.write_text("".join(f"{line}\n" for line in passing))


def trace(case, verdict):
    """Raises if the importer refuses the case. Nothing is compiled."""
    model, inputs = case.model, list(map(plain, case.data_sets[0][0]))
    if verdict == PASSED_FIXED:
        model, inputs = with_constant_settings(model, inputs)
    f, params = pb.from_onnx(model)
    pb.jit(f).stage(params, *pb.tree.map(np.asarray, inputs))


def plain(x):
    return numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else x


def assert_same(found, expected, case):
    if isinstance(expected, list | tuple):
        for a, b in zip(found, expected, strict=True):
            assert_same(a, plain(b), case)
    elif expected is None:
        assert found is None
    elif np.asarray(expected).dtype.name == "bfloat16":  # with the tolerance of ONNX's own runner
        assert found.dtype == expected.dtype
        np.testing.assert_allclose(
            *(x.astype("f4") for x in (found, expected)), max(case.rtol, 2**-6), case.atol, strict=True
        )
    elif np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(found, expected, case.rtol, case.atol, strict=True)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)


def agrees(found, expected, case):
    try:
        assert_same(found, expected, case)
    except AssertionError:
        return False
    return True


def is_nearly_same_half(found, expected):
    return found.dtype == np.float16 and np.all(abs(found - expected) <= 2 * np.spacing(abs(expected)))


def outcome(case):
    """Raises if a value is wrong, or on any error but a refusal."""
    try:
        prepared = Backend.prepare(case.model)
        for inputs, outputs in case.data_sets:
            found = prepared.run(inputs := list(map(plain, inputs)))
            try:
                assert_same(found, outputs, case)
            except AssertionError:
                # A case's own graph may be unable to give what it expects. Then ONNX's reference does not either.
                feeds = {info.name: x for info, x in zip(case.model.graph.input, inputs)}
                reference = ReferenceEvaluator(case.model).run(None, feeds)
                if not agrees(reference, outputs, case) and agrees(found, reference, case):
                    return FAULTY, "ONNX's reference evaluator gives our values too"
                if all(map(is_nearly_same_half, found, outputs)):
                    return INEXACT, "the reference rounds within a node, and we round once"
                raise
    except Unsupported as refusal:
        return REFUSED, refusal.message
    return PASSED_FIXED if prepared.fixed else PASSED, ""


def main(modules):
    verdicts = {}
    for case in (case for module in modules or MODULES for case in cases(module)):
        try:
            verdict, reason = outcome(case)
        except Exception as error:
            verdict, reason = "FAILED", f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
        verdicts[case.name] = verdict
        print(f"{case.name}: {verdict}{': ' * bool(reason)}{reason}", flush=True)
    counts = Counter(verdicts.values())
    print(f"onnx {onnx.__version__}:", ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    if not modules:
        write_list(verdicts)
    return bool(counts["FAILED"])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
