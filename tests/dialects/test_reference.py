import runpy
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "docs" / "generate_operators.py"


@pytest.mark.parametrize("script", [SCRIPT, SCRIPT.with_name("generate_functions.py")], ids=lambda path: path.stem)
def test_reference_is_current(script):
    for path, text in runpy.run_path(str(script))["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, f"run `python docs/{script.name}`"


def test_every_operator_says_what_it_means():
    script = runpy.run_path(str(SCRIPT))
    assert [cls.name for cls in script["documented"]("graph", "tsr", "low") if not script["meaning"](cls)] == []
