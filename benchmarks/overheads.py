"""What it costs to call, to compile, to leave the batch size open, and to share the machine."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from harness import BUSY, Case, Trial
from networks import pullback_trial
from operators import random_arrays


def call_trial(framework: str, count: int) -> Trial:
    """So little work that only the call is left."""

    def total(*arrays: Any) -> Any:
        return sum(arrays[1:], -arrays[0])

    arrays = random_arrays([(8,)] * count)
    if framework == "pullback":
        import pullback as pb

        return Trial(partial(pb.jit(total), *arrays))
    import jax

    compiled, placed = jax.jit(total), jax.device_put(arrays)
    return Trial(lambda: compiled(*placed).block_until_ready())


WEIGHTS, SETTINGS, GAIN = np.linspace(0, 1, 8, dtype=np.float32), {"bias": 0.5}, 2.0


def capturing_trial(framework: str, is_gradient: bool) -> Trial:
    """A call that checks what its function has captured; or a gradient outside `jit`, written anew each time."""
    if framework == "pullback":
        import pullback as library

        xp = np
    else:
        import jax as library

        xp = library.numpy

    def loss(x: Any) -> Any:
        return GAIN * xp.sum(xp.tanh(x * WEIGHTS + SETTINGS["bias"]))

    (x,) = random_arrays([(8,)])
    x, compiled = xp.asarray(x), library.jit(loss)
    call = (lambda: library.grad(loss)(x)) if is_gradient else partial(compiled, x)
    return Trial(call if framework == "pullback" else lambda: call().block_until_ready())


def compile_trial(framework: str, operators: int) -> Trial:
    """The gradient of a chain of layers, five operators each. Their constants differ, and so do their kernels."""
    if framework == "pullback":
        import pullback as library

        xp = np
    else:
        import jax as library

        xp = library.numpy

    def layers(w: Any, x: Any, first: int, count: int) -> Any:
        if count > 1:  # a `for` over a long range would become one loop
            return layers(w, layers(w, x, first, count // 2), first + count // 2, count - count // 2)
        return x + xp.tanh(x @ w + 0.1) * (0.1 / (first + 1))

    gradient = library.jit(library.grad(lambda w, x: xp.sum(layers(w, x, 0, operators // 5))))
    w, x = random_arrays([(16, 16), (8, 16)])
    return Trial(lambda: np.asarray(gradient(w / 4, x)))


def against_jax(trial: Any, size: int) -> Case:
    return Case({framework: partial(trial, framework, size) for framework in ("pullback", "jax")}, tolerance=1e-3)


def against_itself(model: str, variant: str, **options: Any) -> Case:
    contenders = {"pullback": partial(pullback_trial, model), variant: partial(pullback_trial, model, **options)}
    return Case(contenders, tolerance=(1e-4, 2e-2))


CASES = {
    **{f"call-{count}": against_jax(call_trial, count) for count in (1, 60)},
    "call-captures": against_jax(capturing_trial, False),
    "call-grad": against_jax(capturing_trial, True),
    **{f"compile-{operators}": against_jax(compile_trial, operators) for operators in (10, 500)},
    "compile-5000": Case({"pullback": partial(compile_trial, "pullback", 5000)}),
    "cache-resnet18": against_itself("resnet18", "pullback-cached"),
    **{f"dynamic-{m}": against_itself(m, "pullback-dynamic", dynamic_batch=True) for m in ("lenet5", "resnet20")},
    **{f"busy-{model}": against_itself(model, BUSY) for model in ("lenet5", "resnet20")},
}
