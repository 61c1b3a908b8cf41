import runpy
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "docs" / "generate_operators.py"


def test_reference_is_current():
    for path, text in runpy.run_path(str(SCRIPT))["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, f"run `python docs/{SCRIPT.name}`"


def test_every_operator_says_what_it_means():
    script = runpy.run_path(str(SCRIPT))
    assert [cls.name for cls in script["documented"]("graph", "tsr", "low") if not script["meaning"](cls)] == []
