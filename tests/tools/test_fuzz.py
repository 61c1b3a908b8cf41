"""Mutations of our own .mlir files give a module or a `pb.Error`, and nothing else.

PULLBACK_THOROUGH=1 tries 10,000.
"""

import os
import random
import re
from pathlib import Path

import pytest
from helpers.operators import array_cases, harness, nn_cases

import pullback as pb

ROOT = Path(__file__).parent.parent.parent
TRIES = 10_000 if os.environ.get("PULLBACK_THOROUGH") == "1" else 400
BATCHES = 4
TOKEN = re.compile(r'tensor<[^<>]*>|"[^"\n]*"|[%@!#^]?[\w.]+|->|\s+|.', re.S)
NUMBERS = ["0", "1", "2", "3", "-1", "-2", "7", "100000", "2147483648", "9223372036854775807", "1.5", "1e400"]
TYPES = [
    "tensor<f64>",
    "tensor<i1>",
    "tensor<i64>",
    "tensor<0xf32>",
    "tensor<?xf64>",
    "tensor<?x?xi32>",
    "tuple<>",
    "f32",
]


def corpus():
    """Every valid part of every file, in our syntax and in the generic one."""
    texts = []
    for path in sorted([*ROOT.glob("tests/**/*.mlir"), *ROOT.glob("examples/**/*.mlir")]):
        for part in path.read_text(encoding="utf-8").split("// -----"):
            if "expected-error" not in part and len(part) < 50_000:
                texts += [re.sub(r"//.*", "", part), pb.to_text(pb.parse(part), generic=True)]
    return [text for text in texts if "func.func" in text]


def operator_text(rng):
    """A function that is one operator of the case table."""
    case = rng.choice(array_cases.CASES + nn_cases.CASES)
    types = harness.types_of(case.operands, harness.draw(case.operands, harness.generator(case)), rng.random() < 0.3)
    return pb.to_text(harness.forward_module(case.op, types))


def kind(token):
    if token.startswith("tensor<"):
        return "type"
    return "number" if token[0].isdigit() else "operation" if re.fullmatch(r'"?[a-z]+\.\w+"?', token) else token[0]


def mutated(text, rng):
    """Most mutations swap like for like, so that they get past the parser."""
    tokens, lines = TOKEN.findall(text), text.split("\n")
    i = rng.choice([i for i, token in enumerate(tokens) if not token.isspace()] or [0])
    token, a, b = tokens[i], rng.randrange(len(lines)), rng.randrange(len(lines))
    wanted = rng.choice(["%", "%", "type", "operation", "operation", "number", "number", "@", '"'])
    alike = [j for j, other in enumerate(tokens) if kind(other) == wanted] or [i]
    match rng.randrange(12):
        case 0:
            tokens[i] = rng.choice(["", token * 2, rng.choice(tokens), chr(rng.randrange(1, 300))])
        case 1:
            return text[: rng.randrange(len(text))] + "?"
        case 2:
            return "\n".join(lines[:a] + lines[a + 1 :])
        case 3:
            return "\n".join([*lines[:a], lines[b], *lines[a:]])
        case 4:
            lines[a], lines[b] = lines[b], lines[a]
            return "\n".join(lines)
        case 5 | 6:
            old = rng.choice([token for token in tokens if kind(token) == "type"] or TYPES)
            new = re.sub(r"\d+(?=x)", lambda n: rng.choice([n[0], "?", "0", "1"]), old)
            return text.replace(old, rng.choice(TYPES) if new == old else new)
        case _:
            others = NUMBERS if wanted == "number" else [tokens[j] for j in alike]
            tokens[rng.choice(alike)] = rng.choice(others)
    return "".join(tokens)


def attempt(texts, seed):
    """Whether the mutation with this seed got through `differentiate`."""
    rng = random.Random(seed)
    text = rng.choice(texts) if rng.random() < 0.5 else operator_text(rng)
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        text = mutated(text, rng)
    try:
        module = pb.parse(text)
        printed = pb.to_text(module)
        names = re.findall(r"func\.func @(\w+)", printed)
        passes = f'differentiate{{func="{rng.choice(names)}"}}' if names and rng.random() < 0.6 else "differentiate"
        pb.to_text(pb.Pipeline(passes)(module))
    except pb.Error as error:
        assert "after the pass" not in str(error), f"seed {seed}: a pass made invalid IR of\n{text}"
        return False
    except Exception as error:
        error.add_note(f"seed {seed}:\n{text}")
        raise
    return True


@pytest.fixture(scope="module")
def texts():
    return corpus()


@pytest.mark.parametrize("batch", range(BATCHES))
def test_mutations(texts, batch):
    outcomes = [attempt(texts, seed) for seed in range(batch, TRIES, BATCHES)]
    assert 0.05 < sum(outcomes) / len(outcomes) < 0.95
