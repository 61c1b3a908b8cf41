"""The example that samples a posterior."""

import runpy
from pathlib import Path


def test_hierarchical_hmc(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "hierarchical_hmc.py"))
    parameters, accepted = example["main"](["--plot", str(tmp_path / "posterior.png")])
    assert accepted > 0.8 and (tmp_path / "posterior.png").stat().st_size
    for name, truth in example["TRUE_PARAMETERS"].items():
        assert abs(parameters[name].mean() - truth) < 3 * parameters[name].std() < abs(truth)
