"""The eleven evals of GradBench, written from their mathematical definitions.

An eval has several *forms*, which give the same arrays: array code, which JAX runs too, and scalar Python. A form takes
a library, and gives the function to compile.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from harness import Case, Trial

from .mixtures import GMM, KMEANS, LSE, gmm_inputs, kmeans_inputs, newton
from .nested import DET, particle, particle_miss_scalar, saddle
from .sequences import LLSQ, LSTM, ODE, llsq_inputs, lstm_inputs
from .vision import HT, ba_inputs, ba_loop, ba_vec, ht_inputs, ht_jacobian

Forms = Mapping[str, Callable[[SimpleNamespace], Any]]


class Eval(NamedTuple):
    inputs: Callable[[], tuple[Any, ...]]
    forms: Forms
    """JAX runs the first."""


def library(name: str) -> SimpleNamespace:
    if name == "jax":
        import jax as module

        module.config.update("jax_enable_x64", True)
        xp, lax = module.numpy, module.lax
    else:
        import pullback as module

        xp, lax = np, None
    transforms = {key: getattr(module, key) for key in ("grad", "jvp", "vjp", "vmap", "jacobian")}
    return SimpleNamespace(module=module, xp=xp, lax=lax, **transforms)


def derived(derive: Callable[..., Any], forms: Forms) -> Forms:
    return {name: lambda lib, form=form: derive(lib, form(lib)) for name, form in forms.items()}


def gradients(forms: Forms, argnums: int | tuple[int, ...] = 0) -> Forms:
    return derived(lambda lib, f: lib.grad(f, argnums), forms)


def uniform(*shape: int) -> tuple[np.ndarray]:
    return (np.random.default_rng(7).random(shape),)


EVALS = {
    "gmm-d2": Eval(partial(gmm_inputs, 2, 25, 1000), gradients(GMM, (0, 1, 2, 3))),
    "gmm-d20": Eval(partial(gmm_inputs, 20, 25, 1000), gradients(GMM, (0, 1, 2, 3))),
    "ba": Eval(partial(ba_inputs, 49, 7776, 31843), {"vec": ba_vec, "loop": ba_loop}),
    "ht": Eval(partial(ht_inputs, 10000, 800), derived(ht_jacobian, HT)),
    "lstm": Eval(partial(lstm_inputs, 2, 1024), gradients(LSTM, (0, 1))),
    "det": Eval(partial(uniform, 8, 8), gradients(DET)),
    "llsq": Eval(partial(llsq_inputs, 16392, 128), gradients(LLSQ)),
    "lse": Eval(partial(uniform, 1_280_000), gradients(LSE)),
    "ode": Eval(partial(uniform, 10000), gradients(ODE)),
    "kmeans": Eval(partial(kmeans_inputs, 100, 10000, 8), derived(newton, KMEANS)),
    "particle": Eval(
        lambda: (np.zeros(1),),
        {"rr": particle("rr"), "ff": particle("ff"), "loop": particle("rr", particle_miss_scalar)},
    ),
    "saddle": Eval(lambda: (np.ones(2),), {"rr": saddle("rr"), "ff": saddle("ff")}),
}


def trial(name: str, form: str, peer: str = "pullback") -> Trial:
    lib, inputs = library(peer), EVALS[name].inputs()
    compiled = lib.module.jit(EVALS[name].forms[form](lib))
    if lib.lax is None:
        return Trial(partial(compiled, *inputs))
    inputs = lib.module.device_put(inputs)
    return Trial(lambda: lib.module.block_until_ready(compiled(*inputs)))


def case(name: str) -> Case:
    first, *others = EVALS[name].forms
    ours = {"pullback": partial(trial, name, first), **{f"pullback-{x}": partial(trial, name, x) for x in others}}
    return Case({**ours, "jax": partial(trial, name, first, "jax")}, tolerance=1e-6)


CASES = {name: case(name) for name in EVALS}
