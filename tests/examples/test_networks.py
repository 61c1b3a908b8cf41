"""The examples that train networks reach their accuracy."""

import runpy
from pathlib import Path

from pullback import optim

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(example, *arguments):
    return runpy.run_path(str(EXAMPLES / example))["main"]([str(argument) for argument in arguments])


def test_digits(tmp_path):
    assert run("digits.py", "--plot", tmp_path / "loss.png") >= 0.97
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG")


def test_transformer(tmp_path):
    assert run("transformer.py", "--save", tmp_path / "model.safetensors") >= 0.95
    assert "blocks.1.query" in optim.load(tmp_path / "model.safetensors")
