"""A recursive network learns to evaluate Boolean expressions, from small ones, and is tested on deeper ones.

The network, in tree_network.mlir, recurses over a data type. Its gradient is compiled once, for trees of any shape.
"""

from pathlib import Path

import numpy as np

import pullback as pb

SHAPES = (2, 16), (16, 32), (16, 32), (16, 16), (16,)


def random_expression(rng, depth):
    """A tree of at most this depth, and its truth value."""
    if depth == 0 or rng.random() < 0.15:
        value = int(rng.integers(2))
        return pb.Data("Literal", value), bool(value)
    operator = ("And", "Or", "Not")[rng.integers(3)]
    left, a = random_expression(rng, depth - 1)
    if operator == "Not":
        return pb.Data(operator, left), not a
    right, b = random_expression(rng, depth - 1)
    return pb.Data(operator, left, right), (a and b) if operator == "And" else (a or b)


def main(steps=3000, rate=0.05):
    """Gives the accuracy on deeper expressions than any in training."""
    network = pb.compile(pb.load(Path(__file__).with_suffix(".mlir")))
    rng = np.random.default_rng(0)
    weights = tuple(rng.normal(0, shape[-1] ** -0.5, shape).astype(np.float32) for shape in SHAPES)

    losses = []
    for step in range(1, steps + 1):
        tree, truth = random_expression(rng, depth=3)
        loss, gradients = network["loss_and_gradients"](weights, tree, 1.0 if truth else -1.0)
        weights = tuple(w - rate * g for w, g in zip(weights, gradients))
        losses.append(loss)
        if step % 500 == 0:
            print(f"step {step:5}  loss {np.mean(losses[-500:]):.4f}")

    tests = [random_expression(rng, depth=6) for _ in range(500)]
    accuracy = np.mean([(network["score"](weights, tree) > 0) == truth for tree, truth in tests])
    print(f"accuracy on expressions twice as deep: {accuracy:.1%}")
    return accuracy


if __name__ == "__main__":
    main()
