"""Trains a convolutional network on scikit-learn's handwritten digits. Each step is one call of native code."""

import argparse
import math
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from rich.progress import Progress, TextColumn
from sklearn.datasets import load_digits

import pullback as pb
from pullback import nn, optim

BATCH, HELD_OUT = 64, 360


def initial_parameters(rng):
    def layer(*shape):
        weight = rng.normal(0, math.sqrt(2 / math.prod(shape[1:])), shape)
        return {"weight": weight.astype(np.float32), "bias": np.zeros(shape[0], np.float32)}

    return {"first": layer(32, 1, 3, 3), "second": layer(64, 32, 3, 3), "out": layer(10, 64 * 4 * 4)}


def network(params, images, key=None):
    """The logits. Given a key, it drops features at random."""
    h = nn.relu(nn.conv2d(images, **params["first"], padding=1))
    h = nn.max_pool2d(nn.relu(nn.conv2d(h, **params["second"], padding=1)), 2)
    h = nn.dropout(h.reshape(len(images), -1), 0.3, training=key is not None, key=key)
    return nn.linear(h, **params["out"])


def loss(params, images, labels, key):
    return nn.cross_entropy(network(params, images, key), labels)


def train(params, images, labels, steps, rng):
    """Gives the trained parameters, and the loss at each step."""
    optimizer = optim.adamw(optim.warmup_cosine_decay_schedule(0, 5e-3, steps // 10, steps))

    @pb.jit
    def step(params, state, images, labels, key):
        value, gradients = pb.value_and_grad(loss)(params, images, labels, key)
        updates, state = optimizer.update(gradients, state, params)
        return optim.apply_updates(params, updates), state, value

    state, losses = optimizer.init(params), []
    with Progress(*Progress.get_default_columns(), TextColumn("loss {task.fields[loss]:.4f}")) as progress:
        bar = progress.add_task("Training", total=steps, loss=math.nan)
        for number in range(steps):
            batch = rng.choice(len(images), BATCH, replace=False)
            params, state, value = step(params, state, images[batch], labels[batch], number)
            losses.append(float(value))
            progress.update(bar, advance=1, loss=losses[-1])
    return params, losses


def plot(losses, path):
    figure = Figure(layout="constrained")
    figure.add_subplot(xlabel="step", ylabel="cross-entropy", yscale="log", title="Training loss").plot(losses)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--plot", type=Path, default=Path("build/digits.png"), help="where to save the loss's plot")
    options = parser.parse_args(argv)
    if options.steps < 1:
        parser.error("--steps must be positive")

    rng, digits = np.random.default_rng(0), load_digits()
    images, labels = (digits.images[:, None] / 16).astype(np.float32), digits.target
    held_out, training = np.split(rng.permutation(len(images)), [HELD_OUT])
    start = time.perf_counter()
    params, losses = train(initial_parameters(rng), images[training], labels[training], options.steps, rng)
    seconds = time.perf_counter() - start
    accuracy = np.mean(pb.jit(network)(params, images[held_out]).argmax(1) == labels[held_out])
    plot(losses, options.plot)
    print(f"{accuracy:.1%} right on {HELD_OUT} held-out images, after {seconds:.1f} s of compiling and training.")
    print(f"The loss is plotted in {options.plot}.")
    return accuracy


if __name__ == "__main__":
    main()
