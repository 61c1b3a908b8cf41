"""Single operators: a matrix product, a convolution with both its gradients, a GELU layer, and sorting."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from harness import Case, Trial
from networks import torch_tensor


def random_arrays(shapes: Sequence[Sequence[int]], dtype: type = np.float32) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape, dtype) for shape in shapes]


def matmul_trial(framework: str, dtype: type) -> Trial:
    a, b = random_arrays([(1024, 1024)] * 2, dtype)
    if framework == "pullback":
        import pullback as pb

        return Trial(partial(pb.jit(lambda a, b: a @ b), a, b))
    if framework == "torch":
        a, b = torch_tensor(a), torch_tensor(b)
    return Trial(lambda: a @ b, lambda product: [np.asarray(product)])


def conv_operands(image: Sequence[int]) -> list[np.ndarray]:
    """An image, a 3x3 weight that keeps its channels, and a cotangent."""
    return random_arrays([image, (image[1], image[1], 3, 3), image])


def pullback_conv_trial(image: Sequence[int], winograd: bool) -> Trial:
    import pullback as pb

    def all_three(x: Any, w: Any, dy: Any) -> tuple[Any, ...]:
        y, pull = pb.vjp(lambda x, w: pb.nn.conv2d(x, w, padding=1), x, w)
        return y, *pull(dy)

    return Trial(partial(pb.jit(all_three, winograd=winograd), *conv_operands(image)))


def torch_conv_trial(image: Sequence[int], channels_last: bool) -> Trial:
    import torch

    x, w, dy = (torch_tensor(array, channels_last) for array in conv_operands(image))
    inputs = x.requires_grad_(), w.requires_grad_()

    def all_three() -> tuple[Any, ...]:
        y = torch.conv2d(*inputs, padding=1)
        return y, *torch.autograd.grad(y, inputs, dy)

    return Trial(all_three, lambda results: [result.detach().numpy() for result in results])


def gelu_trial(framework: str, mean: float) -> Trial:
    """The gradients of a transformer's feed-forward layer, whose hidden units have inputs around `mean`."""
    x, first, second = random_arrays([(512, 256), (256, 1024), (1024, 256)])
    bias = np.where(np.arange(1024) % 8, mean, 0).astype(np.float32)
    operands = x, first / 32, bias, second / 32

    def loss(gelu: Callable[..., Any], x: Any, first: Any, bias: Any, second: Any) -> Any:
        return ((x + gelu(x @ first + bias) @ second) ** 2).mean()

    if framework == "pullback":
        import pullback as pb

        return Trial(partial(pb.jit(pb.grad(partial(loss, pb.nn.gelu), argnums=(0, 1, 2, 3))), *operands))
    import torch

    inputs = [torch_tensor(operand).requires_grad_() for operand in operands]
    return Trial(lambda: torch.autograd.grad(loss(torch.nn.functional.gelu, *inputs), inputs))


def sort_trial(framework: str, function: Callable[..., np.ndarray], shape: Sequence[int]) -> Trial:
    (x,) = random_arrays([shape], np.float64)
    if framework == "pullback":
        import pullback as pb

        return Trial(partial(pb.jit(lambda x: function(x)), x))
    return Trial(partial(function, x))


def sort(function: Callable[..., np.ndarray], *shape: int) -> Case:
    return Case({framework: partial(sort_trial, framework, function, shape) for framework in ("pullback", "numpy")}, 0)


def matmul(peer: str, dtype: type, tolerance: float) -> Case:
    return Case({framework: partial(matmul_trial, framework, dtype) for framework in ("pullback", peer)}, tolerance)


def gelu(mean: float) -> Case:
    return Case({framework: partial(gelu_trial, framework, mean) for framework in ("pullback", "torch")})


def conv(*image: int) -> Case:
    return Case(
        {
            "pullback": partial(pullback_conv_trial, image, True),
            "pullback-direct": partial(pullback_conv_trial, image, False),
            "torch": partial(torch_conv_trial, image, False),
            "torch-channels-last": partial(torch_conv_trial, image, True),
        }
    )


CASES = {
    "matmul-f32": matmul("torch", np.float32, 1e-5),
    "matmul-f64": matmul("numpy", np.float64, 1e-13),
    "conv": conv(8, 64, 56, 56),
    "conv-odd": conv(7, 19, 37, 29),
    "gelu-live": gelu(0),
    "gelu-dead": gelu(-13),  # seven units in eight make subnormal floats
    "sort": sort(np.sort, 1_000_000),
    "argsort": sort(np.argsort, 1_000_000),
    "sort-short-rows": sort(np.sort, 100_000, 9),
}
