"""The examples that fit models recover the parameters that made their data."""

import runpy
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_ode_fit():
    example = runpy.run_path(str(EXAMPLES / "ode_fit.py"))
    np.testing.assert_allclose(example["main"](), example["TRUE_RATES"], rtol=0.03)


def test_scipy_minimize():
    example = runpy.run_path(str(EXAMPLES / "scipy_minimize.py"))
    estimates, errors = example["main"]()
    assert np.all(errors < 0.02)
    assert np.all(abs(estimates - example["TRUE_PARAMETERS"]) < 3 * errors)


def test_gaussian_process(tmp_path):
    example = runpy.run_path(str(EXAMPLES / "gaussian_process.py"))
    found = example["main"](["--plot", str(tmp_path / "fit.png")])
    np.testing.assert_allclose([*found.values()], [*example["TRUE_PARAMETERS"].values()], rtol=0.25)
    assert (tmp_path / "fit.png").stat().st_size
