"""Whole f32 training steps: forward, backward and an SGD update. Each model is written once for all frameworks.

`step, arguments = pullback_step("lenet5")` gives a jitted step to profile or inspect.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from harness import Case, Trial

RATE = 1e-3


class Layers:
    """Layers over the functions of `torch.nn.functional` or `pb.nn`. They take their parameters in call order."""

    def __init__(self, functional: Any, parameters: Sequence[Any]) -> None:
        self.f, self.parameters = functional, iter(parameters)
        self.relu, self.relu6, self.gelu = functional.relu, functional.relu6, functional.gelu

    def parameter(self, *shape: int, fill: float | None = None) -> Any:
        return next(self.parameters)

    def channels(self, x: Any) -> int:
        return x.shape[1]

    def dense(self, x: Any, units: int) -> Any:
        return self.f.linear(x, self.parameter(units, x.shape[-1]), self.parameter(units, fill=0))

    def conv(self, x: Any, filters: int, size: int, stride: int = 1, pad: int = 0, groups: int = 1, bias: bool = False):
        weight = self.parameter(filters, self.channels(x) // groups, size, size)
        return self.f.conv2d(x, weight, self.parameter(filters, fill=0) if bias else None, stride, pad, 1, groups)

    def scale_and_shift(self, count: int) -> tuple[Any, Any]:
        return self.parameter(count, fill=1), self.parameter(count, fill=0)

    def batch_norm(self, x: Any) -> Any:
        return self.f.batch_norm(x, None, None, *self.scale_and_shift(self.channels(x)), training=True)

    def layer_norm(self, x: Any) -> Any:
        return self.f.layer_norm(x, x.shape[-1:], *self.scale_and_shift(x.shape[-1]))

    def max_pool(self, x: Any, size: int, stride: int, pad: int = 0) -> Any:
        return self.f.max_pool2d(x, size, stride, pad)

    def global_pool(self, x: Any) -> Any:
        return x.mean((2, 3))

    def flatten(self, x: Any) -> Any:
        return x.reshape(x.shape[0], math.prod(x.shape[1:]))

    def attention(self, *qkv: Any) -> Any:
        """Of [batch, time, heads, features]."""
        return self.f.scaled_dot_product_attention(*(x.swapaxes(1, 2) for x in qkv)).swapaxes(1, 2)


def mlp(o: Layers, x: Any) -> Any:
    return o.dense(o.relu(o.dense(o.relu(o.dense(x, 512)), 512)), 10)


def lenet5(o: Layers, x: Any) -> Any:
    x = o.max_pool(o.relu(o.conv(x, 6, 5, pad=2, bias=True)), 2, 2)
    x = o.max_pool(o.relu(o.conv(x, 16, 5, bias=True)), 2, 2)
    return o.dense(o.relu(o.dense(o.relu(o.dense(o.flatten(x), 120)), 84)), 10)


def residual_stages(o: Layers, x: Any, widths: Sequence[int], depth: int) -> Any:
    for stage, width in enumerate(widths):
        for block in range(depth):
            stride = 2 if stage and not block else 1
            y = o.relu(o.batch_norm(o.conv(x, width, 3, stride, 1)))
            y = o.batch_norm(o.conv(y, width, 3, 1, 1))
            x = o.relu(y + (x if stride == 1 else o.batch_norm(o.conv(x, width, 1, stride))))
    return o.global_pool(x)


def resnet20(o: Layers, x: Any) -> Any:
    x = o.relu(o.batch_norm(o.conv(x, 16, 3, 1, 1)))
    return o.dense(residual_stages(o, x, (16, 32, 64), 3), 10)


def resnet18(o: Layers, x: Any) -> Any:
    x = o.max_pool(o.relu(o.batch_norm(o.conv(x, 64, 7, 2, 3))), 3, 2, 1)
    return o.dense(residual_stages(o, x, (64, 128, 256, 512), 2), 1000)


def mobilenet(o: Layers, x: Any) -> Any:
    """MobileNetV2's stem and its first seven inverted residual blocks."""
    x = o.relu6(o.batch_norm(o.conv(x, 32, 3, 2, 1)))
    for growth, width, stride in [(1, 16, 1), (6, 24, 2), (6, 24, 1), (6, 32, 2), (6, 32, 1), (6, 32, 1), (6, 64, 2)]:
        inner = o.channels(x) * growth
        y = x if growth == 1 else o.relu6(o.batch_norm(o.conv(x, inner, 1)))
        y = o.relu6(o.batch_norm(o.conv(y, inner, 3, stride, 1, groups=inner)))
        y = o.batch_norm(o.conv(y, width, 1))
        x = x + y if stride == 1 and width == o.channels(x) else y
    return o.dense(o.global_pool(x), 10)


def transformer(o: Layers, x: Any, heads: int = 4) -> Any:
    batch, time, width = x.shape
    for _ in range(2):
        h = o.layer_norm(x)
        qkv = [o.dense(h, width).reshape(batch, time, heads, width // heads) for _ in range(3)]
        x = x + o.dense(o.attention(*qkv).reshape(batch, time, width), width)
        x = x + o.dense(o.gelu(o.dense(o.layer_norm(x), 4 * width)), width)
    return o.dense(o.layer_norm(x).mean(1), 10)


def odd(o: Layers, x: Any) -> Any:
    """No extent is a multiple of a vector."""
    return o.dense(residual_stages(o, x, (19, 37), 2), 11)


MODELS: dict[str, tuple[Callable[[Layers, Any], Any], tuple[int, ...]]] = {
    "mlp": (mlp, (128, 784)),
    "lenet5": (lenet5, (64, 1, 28, 28)),
    "resnet20": (resnet20, (64, 3, 32, 32)),
    "resnet18": (resnet18, (8, 3, 224, 224)),
    "mobilenet": (mobilenet, (8, 3, 224, 224)),
    "transformer": (transformer, (8, 128, 256)),
    "odd": (odd, (7, 19, 37, 29)),
}


class ShapesOnly:
    """Stands in for a framework while parameters are made: each function gives zeros of its result's shape."""

    def __getattr__(self, name: str) -> Callable[..., np.ndarray]:
        return lambda x, *_, **__: x

    def linear(self, x: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
        return np.zeros((*x.shape[:-1], len(weight)), np.float32)

    def conv2d(self, x: np.ndarray, weight: np.ndarray, bias: object, stride: int, pad: int, *_: int) -> np.ndarray:
        space = self.max_pool2d(x, weight.shape[2], stride, pad).shape[2:]
        return np.zeros((len(x), len(weight), *space), np.float32)

    def max_pool2d(self, x: np.ndarray, size: int, stride: int, pad: int) -> np.ndarray:
        return np.zeros((*x.shape[:2], *((n + 2 * pad - size) // stride + 1 for n in x.shape[2:])), np.float32)


class Initializer(Layers):
    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(ShapesOnly(), ())
        self.rng, self.made = rng, []

    def parameter(self, *shape: int, fill: float | None = None) -> np.ndarray:
        drawn = self.rng.normal(0, math.prod(shape[1:]) ** -0.5, shape) if fill is None else np.full(shape, fill)
        self.made.append(drawn.astype(np.float32))
        return self.made[-1]


def problem(name: str) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """The parameters, a batch and its labels, the same in every process."""
    (model, shape), rng = MODELS[name], np.random.default_rng(0)
    x, initializer = rng.standard_normal(shape, np.float32), Initializer(rng)
    model(initializer, x[:1])
    return initializer.made, x, np.arange(shape[0]) % 10


def loss_and_update(name: str, loss: float, parameters: Sequence[Any]) -> list[Any]:
    changes = (np.ravel(np.asarray(new) - old) for new, old in zip(parameters, problem(name)[0], strict=True))
    return [loss, np.concatenate(list(changes))]


def pullback_step(name: str, dynamic_batch: bool = False, winograd: bool = True) -> tuple[Any, tuple[Any, ...]]:
    """`step(parameters, x, labels)`, which gives the new parameters and the loss, and its arguments."""
    import pullback as pb

    def loss(parameters: list[Any], x: Any, labels: Any) -> Any:
        return pb.nn.cross_entropy(MODELS[name][0](Layers(pb.nn, parameters), x), labels)

    def step(parameters: list[Any], x: Any, labels: Any) -> tuple[list[Any], Any]:
        value, gradients = pb.value_and_grad(loss)(parameters, x, labels)
        return pb.tree.map(lambda p, g: p - RATE * g, parameters, gradients), value

    axes = {"x": {0: "n"}, "labels": {0: "n"}} if dynamic_batch else None
    return pb.jit(step, donate_argnums=0, dynamic_axes=axes, winograd=winograd), problem(name)


def pullback_trial(name: str, dynamic_batch: bool = False, winograd: bool = True) -> Trial:
    step, (parameters, x, labels) = pullback_step(name, dynamic_batch, winograd)

    def run() -> Any:
        parameters[:], loss = step(parameters, x, labels)
        return loss

    return Trial(run, lambda loss: loss_and_update(name, loss, parameters))


def torch_tensor(array: np.ndarray, channels_last: bool = False) -> Any:
    import torch

    tensor = torch.from_numpy(array)
    return tensor.contiguous(memory_format=torch.channels_last) if channels_last and array.ndim == 4 else tensor


def torch_trial(name: str, channels_last: bool = False, compiled: bool = False) -> Trial:
    import torch

    arrays, *batch = problem(name)
    parameters = [torch_tensor(array, channels_last).requires_grad_() for array in arrays]
    x, labels = (torch_tensor(array, channels_last) for array in batch)
    functional, model = torch.nn.functional, MODELS[name][0]

    def loss(parameters: list[Any], x: Any, labels: Any) -> Any:
        return functional.cross_entropy(model(Layers(functional, parameters), x), labels)

    if compiled:  # loads the compiler, as the harness does for the other frameworks
        torch.compile(torch.sum)(torch.ones(3))
    forward = torch.compile(loss, fullgraph=True, dynamic=False) if compiled else loss

    def run() -> Any:
        value = forward(parameters, x, labels)
        gradients = torch.autograd.grad(value, parameters)
        with torch.no_grad():
            torch._foreach_add_(parameters, gradients, alpha=-RATE)
        return value

    return Trial(run, lambda value: loss_and_update(name, value.item(), [p.detach().numpy() for p in parameters]))


def jax_trial(name: str) -> Trial:
    import jax_networks

    return jax_networks.trial(name)


def training_step(name: str) -> Case:
    contenders = {
        "pullback": partial(pullback_trial, name),
        "pullback-direct": partial(pullback_trial, name, winograd=False),
        "torch": partial(torch_trial, name),
        "torch-channels-last": partial(torch_trial, name, channels_last=True),
        "torch-compile": partial(torch_trial, name, channels_last=True, compiled=True),
        "jax": partial(jax_trial, name),
    }
    if len(MODELS[name][1]) != 4:
        del contenders["torch-channels-last"]
    if name not in ("resnet20", "resnet18", "odd"):  # the others have no convolution for Winograd's method
        del contenders["pullback-direct"]
    # Rounding flips a few relus of a deep network, and each flip moves the update by more than rounding does.
    return Case(contenders, tolerance=(1e-4, 2e-2))


CASES = {name: training_step(name) for name in MODELS}
