"""Hugging Face's `Trainer` trains a very small DistilBERT through the back end."""

import os
import re
import runpy
import subprocess
import sys
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "finetune_trainer.py"


def train_a_small_model(folder):
    import transformers

    example = runpy.run_path(str(EXAMPLE))
    counts = Counter(word for text, _ in example["docstrings"]() for word in re.findall(r"\w+", text.lower()))
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(word for word, _ in counts.most_common(600))]
    transformers.DistilBertTokenizer({word: i for i, word in enumerate(words)}).save_pretrained(folder)
    transformers.set_seed(0)
    sizes = {"vocab_size": len(words), "dim": 24, "hidden_dim": 40, "n_layers": 1, "n_heads": 2}
    config = transformers.DistilBertConfig(**sizes, initializer_range=0.15)  # from the usual 0.02 it is slow to start
    transformers.DistilBertModel(config).save_pretrained(folder)
    example["main"](["--model", folder, "--output", f"{folder}/tuned", "--rate", "6e-3", "--steps", "200"])


@pytest.mark.skipif(not (find_spec("transformers") and find_spec("accelerate")), reason="needs transformers")
def test_finetune_trainer(tmp_path):
    """In a process of its own, since a `Trainer` seeds every generator and sets variables of the environment."""
    environment = os.environ | {"TORCH_LOGS": "recompiles", "OMP_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, __file__, tmp_path], capture_output=True, text=True, env=environment)
    assert done.returncode == 0 and "FallbackWarning" not in done.stderr, done.stderr
    assert done.stderr.count("Recompiling function") == 1, done.stderr  # for evaluation, and not for each length
    assert int(re.search(r"places (\d+)%", done.stdout)[1]) >= 50  # where guessing gets a quarter
    assert (tmp_path / "tuned" / "model.safetensors").exists()


if __name__ == "__main__":
    train_a_small_model(sys.argv[1])
