"""Trains a small causal transformer to sort digits: it reads a sequence, then writes it in order a token at a time.

Generating is compiled as a whole, so a batch of answers is one call of native code.
"""

import argparse
from pathlib import Path

import numpy as np
from rich.progress import track

import pullback as pb
from pullback import nn, optim

DIGITS, LENGTH = 10, 6
WIDTH, HEADS, DEPTH, BATCH = 48, 3, 2, 64


def initial_parameters(rng):
    def matrix(rows, columns):
        return rng.normal(0, 0.5 / np.sqrt(columns), (rows, columns)).astype(np.float32)

    def block():
        attention = {name: matrix(WIDTH, WIDTH) for name in ("query", "key", "value", "mix")}
        return {**attention, "up": matrix(4 * WIDTH, WIDTH), "down": matrix(WIDTH, 4 * WIDTH)}

    return {
        "tokens": matrix(DIGITS, WIDTH),
        "positions": matrix(2 * LENGTH - 1, WIDTH),
        "blocks": [block() for _ in range(DEPTH)],
        "out": matrix(DIGITS, WIDTH),
    }


def attend(block, x):
    def by_head(name):
        return nn.linear(x, block[name]).reshape(*x.shape[:2], HEADS, -1).swapaxes(1, 2)

    heads = nn.scaled_dot_product_attention(by_head("query"), by_head("key"), by_head("value"), is_causal=True)
    return nn.linear(heads.swapaxes(1, 2).reshape(x.shape), block["mix"])


def predict(params, tokens):
    """The logits of each token of the answer, from the tokens before it."""
    x = nn.embedding(tokens[:, :-1], params["tokens"]) + params["positions"]
    for block in params["blocks"]:
        x = x + attend(block, nn.layer_norm(x, WIDTH))
        x = x + nn.linear(nn.gelu(nn.linear(nn.layer_norm(x, WIDTH), block["up"])), block["down"])
    return nn.linear(nn.layer_norm(x[:, LENGTH - 1 :], WIDTH), params["out"])


def loss(params, questions, answers):
    logits = predict(params, np.concatenate([questions, answers], axis=1))
    return nn.cross_entropy(logits.swapaxes(1, 2), answers)


@pb.jit
def generate(params, questions):
    tokens = np.concatenate([questions, np.zeros_like(questions)], axis=1)
    for i in range(LENGTH):
        tokens[:, LENGTH + i] = np.argmax(predict(params, tokens)[:, i], axis=-1)
    return tokens[:, LENGTH:]


def train(params, steps, rng):
    rate = optim.warmup_cosine_decay_schedule(0, 5e-3, steps // 10, steps)
    optimizer = optim.chain(optim.clip_by_global_norm(1.0), optim.adamw(rate, weight_decay=0.01))

    @pb.jit
    def step(params, state, questions):
        gradients = pb.grad(loss)(params, questions, np.sort(questions))
        updates, state = optimizer.update(gradients, state, params)
        return optim.apply_updates(params, updates), state

    state = optimizer.init(params)
    for _ in track(range(steps), "Training"):
        params, state = step(params, state, rng.integers(DIGITS, size=(BATCH, LENGTH)))
    return params


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--save", type=Path, help="a safetensors file for the trained parameters")
    options = parser.parse_args(argv)
    if options.steps < 1:
        parser.error("--steps must be positive")

    rng = np.random.default_rng(0)
    params = train(initial_parameters(rng), options.steps, rng)
    if options.save:
        optim.save(options.save, params)
    questions = rng.integers(DIGITS, size=(200, LENGTH))
    answers = generate(params, questions)
    for question, answer in zip(questions[:3], answers):
        print(question, "->", answer)
    accuracy = np.mean(np.all(answers == np.sort(questions), axis=1))
    print(f"{accuracy:.1%} of {len(questions)} freshly drawn sequences are sorted without a mistake.")
    return accuracy


if __name__ == "__main__":
    main()
