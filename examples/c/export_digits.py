"""Writes what train.c needs: a training step of the digits network as an object file, its header, and the data.

python examples/c/export_digits.py build
cc -O2 -Ibuild examples/c/train.c build/digits.o -lm -o build/train
build/train build/digits.bin
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

import pullback as pb

sys.path.insert(0, str(Path(__file__).parent.parent))
from digits import BATCH, initial_parameters, loss

RATE = 0.05
LEAVES, STRUCTURE = pb.tree.flatten(initial_parameters(np.random.default_rng(0)))


@pb.jit(donate_argnames="weights")
def step(weights, images, labels, key):
    """All parameters are one vector, so that C need not know the network."""

    def loss_of(weights):
        ends = np.cumsum([leaf.size for leaf in LEAVES]).tolist()
        leaves = [weights[end - leaf.size : end].reshape(leaf.shape) for leaf, end in zip(LEAVES, ends)]
        return loss(pb.tree.unflatten(STRUCTURE, leaves), images, labels, key)

    value, gradient = pb.value_and_grad(loss_of)(weights)
    return weights - RATE * gradient, value


def load():
    """The initial weights, and the images and labels in shuffled batches."""
    digits = load_digits()
    order = np.random.default_rng(0).permutation(len(digits.target))
    batches = order[: len(order) // BATCH * BATCH].reshape(-1, BATCH)
    images = (digits.images[batches][:, :, None] / 16).astype(np.float32)
    return np.concatenate([leaf.ravel() for leaf in LEAVES]), images, digits.target[batches].astype(np.int64)


def train(steps):
    """What train.c does, with the JIT. Gives the loss at each step."""
    (weights, images, labels), losses = load(), []
    for number in range(steps):
        weights, value = step(weights, images[number % len(images)], labels[number % len(images)], number)
        losses.append(float(value))
    return losses


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--target")
    parser.add_argument("--cpu")
    parser.add_argument("--threads", type=int, default=1)
    options = vars(parser.parse_args(argv))
    folder = options.pop("folder")
    folder.mkdir(parents=True, exist_ok=True)

    weights, images, labels = load()
    pb.export(step, (weights, images[0], labels[0], 0), folder / "digits.o", folder / "digits.h", **options)
    sizes = np.array([len(weights), *labels.shape], np.int64)
    (folder / "digits.bin").write_bytes(b"".join(array.tobytes() for array in (sizes, weights, images, labels)))


if __name__ == "__main__":
    main()
