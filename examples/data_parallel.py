"""Trains the digits network on several ranks: mpiexec -n 2 python examples/data_parallel.py"""

import argparse

import numpy as np
from digits import HELD_OUT, initial_parameters, network
from sklearn.datasets import load_digits

import pullback as pb
from pullback import distributed, nn, optim

OPTIMIZER = optim.sgd(0.05, momentum=0.9)


@pb.jit
@pb.value_and_grad
def loss_and_gradients(params, images, labels):
    return nn.cross_entropy(network(params, images), labels)


@pb.jit(donate_argnames=("params", "state"))
def update(params, state, gradients):
    updates, state = OPTIMIZER.update(gradients, state, params)
    return optim.apply_updates(params, updates), state


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--batch", type=int, default=64, help="of all ranks together")
    parser.add_argument("--save", help="a .npz file for the parameters")
    options = parser.parse_args(argv)
    distributed.init()

    rng, digits = np.random.default_rng(0), load_digits()  # one seed, so that all ranks draw the same batches
    images, labels = (digits.images[:, None] / 16).astype(np.float32), digits.target
    held_out, training = np.split(rng.permutation(len(images)), [HELD_OUT])
    params = distributed.broadcast(initial_parameters(np.random.default_rng(distributed.rank())))
    state = OPTIMIZER.init(params)
    for step in range(options.steps):
        mine = distributed.shard(rng.choice(training, options.batch, replace=False))
        loss, gradients = distributed.average(loss_and_gradients(params, images[mine], labels[mine]), len(mine))
        params, state = update(params, state, gradients)
        if distributed.rank() == 0 and step % 50 == 0:
            print(f"step {step}: loss {loss:.4f}")

    if distributed.rank() == 0:
        accuracy = np.mean(pb.jit(network)(params, images[held_out]).argmax(1) == labels[held_out])
        print(f"{accuracy:.1%} right on {HELD_OUT} held-out images, with {distributed.size()} ranks.")
        if options.save:
            np.savez(options.save, *pb.tree.leaves(params))


if __name__ == "__main__":
    main()
