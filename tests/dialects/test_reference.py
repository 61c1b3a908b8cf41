import runpy
from pathlib import Path

from pullback.dialects.core.operators import OPERATIONS, Composite

SCRIPT = Path(__file__).parents[2] / "docs" / "generate_operators.py"


def test_reference_is_current():
    script = runpy.run_path(str(SCRIPT))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), f"run `python docs/{SCRIPT.name}`"


def test_every_operator_says_what_it_means():
    ours = [cls for cls in OPERATIONS.values() if issubclass(cls, Composite) and cls.__module__.startswith("pullback.")]
    assert [cls.name for cls in ours if not cls.__doc__] == []
