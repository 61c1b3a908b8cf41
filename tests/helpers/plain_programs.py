"""Programs for the plain path, as modules whose function is `@main`, each with arguments."""

import numpy as np

import pullback as pb
from pullback import nn


def traced(f, *arguments):
    module = pb.parse(pb.jit(f).lower(*arguments).as_text())
    (entry,) = (op for op in module.ops if op.name == "func.func" and op.sym_visibility is None)
    return pb.parse(pb.to_text(module).replace(f"@{entry.sym_name.data}(", "@main(")), arguments


def normal(*shapes, dtype=np.float64):
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape, dtype) for shape in shapes]


def network():
    def loss(x, first, second, dense):
        h = nn.max_pool2d(nn.relu(nn.conv2d(x, first, padding=1)), 2)
        h = nn.gelu(nn.conv2d(h, second, stride=2, padding=1, groups=2))
        return nn.cross_entropy(h.reshape(2, -1) @ dense, np.argmax(x[:, 0, 0, :5], 1))

    return traced(pb.value_and_grad(loss, (0, 1, 2, 3)), *normal((2, 3, 9, 8), (4, 3, 3, 3), (6, 2, 3, 2), (36, 5)))


def while_loop(size=5):
    """Beyond 512 elements, the gradient keeps its tape in a list."""

    def loss(x, w):
        limit = 30 * np.sum(x * x)
        while np.sum(x * x) < limit:
            x = x * 1.05 + np.sin(x * w) * 0.01 if x[0] > x[1] * 2 else x * 1.1 + w * 0.01
        return np.sum(np.tanh(x) * w)

    return traced(pb.value_and_grad(loss, (0, 1)), *normal(size, size))


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def plain(module, passes=""):
    """The functions of a tensor program, compiled from the text of its plain loop nests."""
    return pb.compile(pb.parse(pb.to_text(pb.Pipeline(["lower-to-scf", passes])(module))))


def assert_same_as_interpreted(module, arguments, passes="", name="main"):
    function, copies = plain(module, passes)[name], [np.copy(x) for x in arguments]
    expected = as_tuple(pb.interpret(module)[name](*arguments))
    for found, wanted in zip(as_tuple(function(*copies)), expected, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-9, atol=1e-11, strict=True)
    assert function.statistics.live_blocks == 0
    assert all(map(np.array_equal, copies, arguments))
    return function
