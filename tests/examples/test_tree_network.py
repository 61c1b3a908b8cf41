import runpy
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "tree_network.py"


def test_the_network_generalises_to_deeper_trees():
    assert runpy.run_path(str(EXAMPLE))["main"]() > 0.95
