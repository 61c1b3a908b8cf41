"""The training steps in JAX, in the layouts that it is fastest with: NHWC images, HWIO and [in, out] weights."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from harness import Trial
from networks import MODELS, RATE, Layers, loss_and_update, problem

WEIGHT_AXES = {1: (0,), 2: (1, 0), 4: (2, 3, 1, 0)}


class JaxLayers(Layers):
    def __init__(self, parameters: Sequence[Any]) -> None:
        super().__init__(jax.nn, parameters)
        self.gelu = partial(jax.nn.gelu, approximate=False)

    def channels(self, x: Any) -> int:
        return x.shape[-1]

    def dense(self, x: Any, units: int) -> Any:
        return x @ self.parameter() + self.parameter()

    def conv(self, x: Any, filters: int, size: int, stride: int = 1, pad: int = 0, groups: int = 1, bias: bool = False):
        options = {"feature_group_count": groups, "dimension_numbers": ("NHWC", "HWIO", "NHWC")}
        y = jax.lax.conv_general_dilated(x, self.parameter(), (stride, stride), [(pad, pad)] * 2, **options)
        return y + self.parameter() if bias else y

    def normalized(self, x: Any, *axes: int) -> Any:
        mean = x.mean(axes, keepdims=True)
        variance = jnp.maximum((x * x).mean(axes, keepdims=True) - mean * mean, 0)
        return (x - mean) * (jax.lax.rsqrt(variance + 1e-5) * self.parameter()) + self.parameter()

    def batch_norm(self, x: Any) -> Any:
        return self.normalized(x, 0, 1, 2)

    def layer_norm(self, x: Any) -> Any:
        return self.normalized(x, -1)

    def max_pool(self, x: Any, size: int, stride: int, pad: int = 0) -> Any:
        padding = (0, 0), (pad, pad), (pad, pad), (0, 0)
        return jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (1, size, size, 1), (1, stride, stride, 1), padding)

    def global_pool(self, x: Any) -> Any:
        return x.mean((1, 2))

    def flatten(self, x: Any) -> Any:
        return super().flatten(x.transpose(0, 3, 1, 2))

    def attention(self, *qkv: Any) -> Any:
        return jax.nn.dot_product_attention(*qkv)


def trial(name: str) -> Trial:
    arrays, images, classes = problem(name)
    parameters = [jnp.array(array.transpose(WEIGHT_AXES[array.ndim])) for array in arrays]
    x, labels = jnp.array(images.transpose(0, 2, 3, 1) if images.ndim == 4 else images), jnp.array(classes)

    def loss(parameters: list[Any], x: Any, labels: Any) -> Any:
        log_probabilities = jax.nn.log_softmax(MODELS[name][0](JaxLayers(parameters), x))
        return -jnp.take_along_axis(log_probabilities, labels[:, None], 1).mean()

    @partial(jax.jit, donate_argnums=0)
    def step(parameters: list[Any], x: Any, labels: Any) -> tuple[list[Any], Any]:
        value, gradients = jax.value_and_grad(loss)(parameters, x, labels)
        return [p - RATE * g for p, g in zip(parameters, gradients)], value

    def run() -> Any:
        parameters[:], value = jax.block_until_ready(step(parameters, x, labels))
        return value

    def outcome(value: Any) -> list[Any]:
        return loss_and_update(
            name, value, [np.array(p).transpose(np.argsort(WEIGHT_AXES[p.ndim])) for p in parameters]
        )

    return Trial(run, outcome)
