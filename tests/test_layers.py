"""Imports point one way: tools -> frontend -> runtime -> lowering -> passes -> dialects."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = ["dialects", "passes", "lowering", "runtime", "frontend", "tools"]


def imports(text, package):
    """The absolute name of all that the source imports, also inside functions and for type checking."""
    for node in ast.walk(ast.parse(text)):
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
    files = sorted((ROOT / layer).rglob("*.py"))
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
