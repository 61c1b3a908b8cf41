"""Fine-tunes DistilBERT with Hugging Face's `Trainer`, dropout on. One line hands the model to pullback.

    pip install 'pullback[torch]' transformers accelerate
    python examples/finetune_trainer.py

The task needs no download: to tell from a docstring which package of Python's standard library it is from.
"""

import argparse
import ast
import random
import sysconfig
from pathlib import Path

from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments, set_seed

PACKAGES = ["asyncio", "email", "importlib", "logging"]


def docstrings():
    """Pairs of a docstring and the number of its package."""
    found = {}
    for label, package in enumerate(PACKAGES):
        for path in sorted(Path(sysconfig.get_path("stdlib"), package).rglob("*.py")):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.FunctionDef | ast.ClassDef) and (text := ast.get_docstring(node)):
                    found[text.partition("\n\n")[0]] = label
    return list(found.items())


def accuracy(prediction):
    return {"accuracy": (prediction.predictions.argmax(1) == prediction.label_ids).mean()}


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="distilbert/distilbert-base-uncased", help="a name on the hub, or a folder")
    parser.add_argument("--output", default="build/docstrings", help="the folder for the tuned model")
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--rate", type=float, default=1e-4)
    parser.add_argument("--eager", action="store_true", help="leave the model to PyTorch, for comparison")
    options = parser.parse_args(argv)

    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForSequenceClassification.from_pretrained(
        options.model, id2label=dict(enumerate(PACKAGES)), problem_type="single_label_classification"
    )
    if not options.eager:
        model.compile(backend="pullback", dynamic=True)  # each batch is padded to its own longest text

    rows = [{**tokenizer(text, truncation=True, max_length=32), "label": label} for text, label in docstrings()]
    random.shuffle(rows)
    held_out, seen = rows[:160], rows[160:]
    arguments = TrainingArguments(
        options.output,
        max_steps=options.steps,
        learning_rate=options.rate,
        per_device_train_batch_size=options.batch,
        logging_steps=10,
        save_strategy="no",
        use_cpu=True,
    )
    trainer = Trainer(
        model,
        arguments,
        train_dataset=seen,
        eval_dataset=held_out,
        processing_class=tokenizer,
        compute_metrics=accuracy,
    )
    trainer.train()
    trainer.save_model()
    score = trainer.evaluate()["eval_accuracy"]
    print(f"Wrote {options.output}. It places {score:.0%} of {len(held_out)} held-out docstrings in the right package.")
    return score


if __name__ == "__main__":
    main()
