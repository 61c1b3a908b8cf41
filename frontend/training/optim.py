"""Optimisers in Optax's functional style, and parameters on disk.

An optimiser is plain NumPy code on trees, so inside `pb.jit` it compiles into the step.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from ...dialects.core.elements import bfloat16, has_tangent, is_half, number_kind
from ...dialects.core.errors import BadFile, BadType, BadValue, MissingFile, Unsupported
from ...dialects.core.types import F32, Array
from ...runtime.dlpack import viewed_if_foreign
from ...runtime.files import replace_files
from ..numpy.typing import Tensor
from ..tracing import tree
from ..tracing.trace import here
from ..tracing.tracer import Tracer
from ..tracing.writing.handed_out import for_scalar

__all__ = [
    "GradientTransformation",
    "adam",
    "adamw",
    "apply_updates",
    "chain",
    "clip_by_global_norm",
    "load",
    "save",
    "sgd",
    "warmup_cosine_decay_schedule",
]

Tree = TypeVar("Tree")
"""Arrays, nested in any way that `pb.tree` knows."""
Strong: TypeAlias = Tracer | np.ndarray | np.generic
Schedule: TypeAlias = Callable[[Tensor], Tensor | float]
"""Gives the learning rate from the number of steps taken so far."""


class GradientTransformation(NamedTuple):
    """`state = init(params)`, and then at each step `updates, state = update(gradients, state, params)`."""

    init: Callable[[object], object]
    update: Callable[..., tuple[Any, object]]


class AdamState(NamedTuple):
    count: Tensor  # pyright: ignore[reportIncompatibleMethodOverride] - Optax's name hides the tuple's method
    mu: object
    nu: object


def _widened(arrays: Tree) -> Tree:
    """Running means, squares and Adam's `eps` would be lost in f16 or bf16."""
    return tree.map(lambda x: x.astype(F32) if isinstance(x, Strong) and is_half(x.dtype) else x, arrays)


def _squared_magnitude(x: Tensor) -> Tensor:
    return np.square(abs(x) if np.iscomplexobj(x) else x)


def _zeros(params: Tree) -> Tree:
    return tree.map(np.zeros_like, _widened(tree.map(viewed_if_foreign, params)))


def _no_steps() -> Array:
    """As a compiled step gives it back, so that the second step is not traced anew."""
    return for_scalar(np.zeros((), np.int64), is_lent=False)


def _scaled(updates: Tree, factor: Tensor | np.generic | float) -> Tree:
    """A factor in f64 must not widen updates in f32."""

    def like(u: Tensor | float) -> Tensor | np.generic | float:
        if isinstance(factor, Strong) and isinstance(u, Strong) and has_tangent(u.dtype):
            return factor.astype(u.dtype)
        return factor

    return tree.map(lambda u: u * like(u), updates)


def _stateless(change: Callable[[object, object], object]) -> GradientTransformation:
    return GradientTransformation(lambda _: (), lambda updates, state, params=None: (change(updates, params), state))


def _descend(learning_rate: float | Schedule) -> GradientTransformation:
    if not callable(learning_rate):
        return _stateless(lambda updates, _: _scaled(updates, -learning_rate))
    return GradientTransformation(
        lambda _: _no_steps(),
        lambda updates, count, params=None: (_scaled(updates, -learning_rate(count)), count + 1),
    )


def _momentum(decay: float, nesterov: bool) -> GradientTransformation:
    def update(gradients: Tree, velocity: Tree, params: object = None) -> tuple[Tree, Tree]:
        velocity = tree.map(np.add, gradients, _scaled(velocity, decay))
        return tree.map(np.add, gradients, _scaled(velocity, decay)) if nesterov else velocity, velocity

    return GradientTransformation(_zeros, update)


def _adam_direction(b1: float, b2: float, eps: float, eps_root: float) -> GradientTransformation:
    def update(gradients: Tree, state: AdamState, params: object = None) -> tuple[Tree, AdamState]:
        count, gradients = state.count + 1, _widened(gradients)
        mu = tree.map(np.add, _scaled(state.mu, b1), _scaled(gradients, 1 - b1))
        nu = tree.map(np.add, _scaled(state.nu, b2), _scaled(tree.map(_squared_magnitude, gradients), 1 - b2))
        unbiased = _scaled(mu, 1 / (1 - b1**count)), _scaled(nu, 1 / (1 - b2**count))
        direction = tree.map(lambda m, v: m / (np.sqrt(v + eps_root) + eps), *unbiased)
        return direction, AdamState(count, mu, nu)

    return GradientTransformation(lambda p: AdamState(_no_steps(), _zeros(p), _zeros(p)), update)


def chain(*transformations: GradientTransformation) -> GradientTransformation:
    """Applies one transformation after another."""

    def update(updates: Tree, state: tuple[object, ...], params: object = None) -> tuple[Tree, object]:
        if len(state) != len(transformations):
            raise BadValue("the state is not from this optimiser's init").at(here())
        states = []
        for transformation, own in zip(transformations, state):
            updates, own = transformation.update(updates, own, params)
            states.append(own)
        return updates, tuple(states)

    return GradientTransformation(lambda params: tuple(t.init(params) for t in transformations), update)


def sgd(
    learning_rate: float | Schedule, momentum: float | None = None, nesterov: bool = False
) -> GradientTransformation:
    """Gradient descent, with or without momentum."""
    if momentum is None:
        return _descend(learning_rate)
    return chain(_momentum(momentum, nesterov), _descend(learning_rate))


def adam(
    learning_rate: float | Schedule, b1: float = 0.9, b2: float = 0.999, eps: float = 1e-8, eps_root: float = 0.0
) -> GradientTransformation:
    """Adam. To differentiate through it, give an `eps_root`, which keeps the square root away from 0."""
    return chain(_adam_direction(b1, b2, eps, eps_root), _descend(learning_rate))


def adamw(
    learning_rate: float | Schedule,
    b1: float = 0.9,
    b2: float = 0.999,
    eps: float = 1e-8,
    eps_root: float = 0.0,
    *,
    weight_decay: float = 1e-4,
    mask: object = None,
) -> GradientTransformation:
    """Adam with decoupled weight decay. `mask`, booleans or a function that gives them, says what decays."""

    def decay(updates: Tree, params: object) -> Tree:
        if params is None:
            raise BadValue("adamw needs the parameters: update(gradients, state, params)").at(here())

        def part(decays: bool, updates: Tree, params: Tree) -> Tree:
            return tree.map(np.add, updates, _scaled(params, weight_decay)) if decays else updates

        return tree.map(part, True if mask is None else mask(params) if callable(mask) else mask, updates, params)

    return chain(_adam_direction(b1, b2, eps, eps_root), _stateless(decay), _descend(learning_rate))


def clip_by_global_norm(max_norm: float) -> GradientTransformation:
    """Scales all gradients by one factor, so that their joint 2-norm is at most `max_norm`."""

    def clip(updates: Tree, _: object) -> Tree:
        squares = sum(np.sum(_squared_magnitude(u)) for u in tree.leaves(_widened(updates)))
        fits = np.sqrt(squares, dtype=np.float64) <= max_norm
        return _scaled(updates, np.where(fits, 1, max_norm / np.sqrt(np.where(fits, 1, squares), dtype=np.float64)))

    return _stateless(clip)


def warmup_cosine_decay_schedule(
    init_value: float, peak_value: float, warmup_steps: int, decay_steps: int, end_value: float = 0.0
) -> Schedule:
    """Rises in a line for `warmup_steps`, then falls along a cosine to reach `end_value` at step `decay_steps`."""
    if not 0 <= warmup_steps < decay_steps:
        raise BadValue(f"expected 0 <= warmup_steps < decay_steps, found {warmup_steps} and {decay_steps}").at(here())

    def schedule(count: Tensor) -> Tensor:
        rising = init_value + (peak_value - init_value) * count / max(warmup_steps, 1)
        progress = np.minimum((count - warmup_steps) / (decay_steps - warmup_steps), 1)
        falling = end_value + (peak_value - end_value) * (1 + np.cos(np.pi * progress)) / 2
        return np.where(count < warmup_steps, rising, falling)

    return schedule


def apply_updates(params: Tree, updates: object) -> Tree:
    """The parameters plus the updates, in the parameters' element types."""
    return tree.map(lambda p, u: (p + u).astype(p.dtype) if hasattr(p, "dtype") else p + u, params, updates)


def _safetensors() -> tuple[ModuleType, ModuleType]:
    try:
        return import_module("safetensors"), import_module("safetensors.numpy")
    except ImportError:
        raise Unsupported("saving and loading need `pip install safetensors`").at(here()) from None


def _by_name(params: object) -> dict[str, object]:
    leaves, structure = tree.flatten(params)
    named = {".".join(map(str, path)): viewed_if_foreign(leaf) for path, leaf in zip(structure.paths(), leaves)}
    if len(named) < len(leaves):
        raise BadValue("two leaves have the same name once their keys are joined by dots").at(here())
    return named


def save(path: str | os.PathLike[str], params: object) -> None:
    """Writes a tree of arrays as safetensors, under names like `layers.0.weight`. A failure leaves the old file."""
    arrays = {name: np.asarray(leaf, order="C") for name, leaf in _by_name(params).items()}
    for name, array in arrays.items():
        if number_kind(array.dtype) not in "fib" or array.itemsize > 8:
            raise BadType(f"'{name}' must be an array of real numbers of at most 64 bits, not {array.dtype}").at(here())
    if "__metadata__" in arrays:
        raise BadValue("safetensors keeps the name '__metadata__' for itself; rename that array").at(here())
    replace_files((path, _safetensors()[1].save(arrays)))


def load(path: str | os.PathLike[str], like: Tree | None = None) -> Tree | dict[str, Array]:
    """The arrays of a safetensors file: by name, or as a tree `like` one whose names, shapes and types must match."""
    package, for_numpy = _safetensors()
    with suppress(Unsupported):
        bfloat16()  # after which NumPy knows the name
    try:
        arrays: dict[str, Array] = for_numpy.load_file(path)
    except (package.SafetensorError, TypeError) as error:
        raise BadValue(f"cannot read {path} as safetensors: {error}").at(here()) from None
    except OSError as error:
        kind = MissingFile if isinstance(error, FileNotFoundError) else BadFile
        raise kind(f"cannot read {path}: {error}").at(here()) from None
    if like is None:
        return arrays
    wanted = {name: np.asarray(leaf) for name, leaf in _by_name(like).items()}
    for name in sorted(wanted.keys() | arrays.keys()):
        expected, found = (
            f"{d[name].dtype}{list(d[name].shape)}" if name in d else "nothing" for d in (wanted, arrays)
        )
        if expected != found:
            raise BadValue(f"expected {expected} as '{name}' in {path}, found {found}").at(here())
    return tree.unflatten(tree.structure(like), [arrays[name] for name in wanted])
