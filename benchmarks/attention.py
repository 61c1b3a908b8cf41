"""Attention and its three gradients, on heads that lie where a transformer's projections leave them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from harness import Case, Trial
from networks import torch_tensor


def trial(framework: str, shape: Sequence[int], is_causal: bool, make_mask: Callable[[], np.ndarray] | None) -> Trial:
    rng, mask = np.random.default_rng(0), make_mask and make_mask()
    *operands, dy = (rng.standard_normal(shape, np.float32) for _ in range(4))

    def attend(library: Any, mask: Any, *qkv: Any) -> Any:
        by_head = (x.swapaxes(1, 2) for x in qkv)
        return library.scaled_dot_product_attention(*by_head, mask, is_causal=is_causal).swapaxes(1, 2)

    if framework == "pullback":
        import pullback as pb

        gradients = pb.jit(lambda mask, dy, *qkv: pb.vjp(partial(attend, pb.nn, mask), *qkv)[1](dy))
        return Trial(partial(gradients, mask, dy, *operands))
    import torch

    inputs, cotangent = [torch_tensor(x).requires_grad_() for x in operands], torch_tensor(dy)
    given = None if mask is None else torch_tensor(mask)
    return Trial(lambda: torch.autograd.grad(attend(torch.nn.functional, given, *inputs), inputs, cotangent))


def warm_trial(framework: str, shape: Sequence[int], is_causal: bool, mask: Callable[[], np.ndarray] | None) -> Trial:
    """A small problem goes first, so that the code that a framework loads for it is not counted as memory."""
    trial(framework, (1, 80, 2, 16), True, None).run()
    return trial(framework, shape, is_causal, mask)


def case(*shape: int, is_causal: bool = False, mask: Callable[[], np.ndarray] | None = None) -> Case:
    """The shape is [batch, tokens, heads, features]."""
    return Case({name: partial(warm_trial, name, shape, is_causal, mask) for name in ("pullback", "torch")}, 1e-5)


CASES = {
    "attention-causal": case(1, 2048, 12, 64, is_causal=True),
    "attention-masked": case(1, 2048, 12, 64, mask=partial(np.tri, 2048, dtype=bool)),
    "attention-short": case(2, 197, 12, 64),
}
