"""Imports point one way: tools -> frontend -> runtime -> lowering -> passes -> dialects."""

import ast
import re
from importlib.util import resolve_name
from inspect import get_annotations
from pathlib import Path

import pytest
from xdsl.context import Context
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, Use
from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser
from xdsl.passes import ModulePass
from xdsl.printer import Printer
from xdsl.utils.mlir_lexer import MLIRLexer

import pullback as pb

ROOT = Path(__file__).parent.parent
LAYERS = ["dialects", "passes", "lowering", "runtime", "frontend", "tools"]
XDSL_BASES = Attribute, Block, Context, MLIRLexer, ModulePass, Operation, Parser, Printer, Region, Use


def statements(node):
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from statements(child)


def imports(text, package):
    """The absolute name of all that the source imports, also inside functions and for type checking."""
    for node in statements(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            home = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{home}.{alias.name}" for alias in node.names)


def upward(text, package):
    allowed = LAYERS[: LAYERS.index(package.split(".")[1]) + 1]
    ours = (name for name in imports(text, package) if name.split(".")[0] == "pullback")
    return [name for name in ours if f"{name}.".split(".")[1] not in allowed]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below_it(layer):
    files = sorted(set((ROOT / layer).rglob("*.py")) - {ROOT / "passes" / "__init__.py"})  # a front, as the root is
    assert files
    for path in files:
        package = ".".join(["pullback", *path.parent.relative_to(ROOT).parts])
        assert not upward(path.read_text(encoding="utf-8"), package), path


def test_an_upward_import_is_noticed():
    source = "from ..dialects import base\nfrom .. import jit\ndef f():\n    from ..runtime import program"
    assert upward(source, "pullback.passes") == ["pullback.jit", "pullback.runtime.program"]


def test_no_layer_imports_one_of_ours_by_a_string():
    """The test above would not see it."""
    ours = re.compile(rf"""import_module\(\s*f?["'](\.|pullback)|["']\.+({"|".join(LAYERS)})\.""")
    files = [path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]
    assert not [path for path in files if ours.search(path.read_text(encoding="utf-8"))]


def private_names_of_xdsl():
    names = {
        name
        for cls in (*XDSL_BASES, IRDLOperation, OpResult)
        for base in cls.__mro__
        for name in (*vars(base), *get_annotations(base))
    }
    return {name for name in names if name.startswith("_") and not name.startswith(("__", "_abc"))}


def private_names_used(text, subclasses):
    """Names that the source reads, sets or overrides. What is on `self` is its own, but in a subclass of xDSL's."""
    tree = ast.parse(text)
    others = (cls for cls in ast.walk(tree) if isinstance(cls, ast.ClassDef) and cls.name not in subclasses)
    own = {name for cls in others for name in re.findall(r"\b(?:self\.|def )(_\w+)", ast.unparse(cls))}
    return set(names_in(tree)) - own


def subclass_names(cls):
    return {name for subclass in cls.__subclasses__() for name in (subclass.__name__, *subclass_names(subclass))}


def names_in(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):  # for getattr
            yield node.value
        elif isinstance(node, ast.ClassDef) and node.bases:
            yield from (member.name for member in node.body if isinstance(member, ast.FunctionDef))
            yield from (member.targets[0].id for member in node.body if is_plain_assignment(member))


def is_plain_assignment(node):
    return isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)


def test_one_module_touches_the_private_api_of_xdsl():
    pb.Pipeline()  # loads our operations, parser and passes
    subclasses = set().union(*map(subclass_names, XDSL_BASES))
    private, found = private_names_of_xdsl(), {}
    for path in (path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")):
        text = path.read_text(encoding="utf-8")
        names = [name for name in imports(text, "a.b.c.d.e.f") if name.startswith("xdsl") and "._" in name]
        if mentioned := private.intersection(re.findall(r"\b_\w+", text)):
            names += mentioned & private_names_used(text, subclasses)
        if names:
            found[path.relative_to(ROOT).as_posix()] = names
    assert {"_operand_uses", "_get_op_by_name"} <= set(found.pop("dialects/core/xdsl_internals.py"))
    assert not found
