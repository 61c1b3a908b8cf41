"""The benchmarks' harness runs. What it measures is not judged here."""

import json
import subprocess
import sys
from pathlib import Path

RUN = Path(__file__).parents[1] / "benchmarks" / "run.py"


def test_a_case_is_measured_and_reported(tmp_path):
    options = "--peers", "--rounds", "1", "--seconds", "0", "--output", tmp_path
    done = subprocess.run([sys.executable, RUN, "call-1", *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (row,) = json.loads((tmp_path / "results.json").read_text())["suites"]["overheads"]["call-1"]
    assert row["contender"] == "pullback"
    assert "| call-1 | pullback |" in (tmp_path / "results.md").read_text()
    assert (tmp_path / "results.png").exists()
