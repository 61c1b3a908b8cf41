"""A module's function as an operation on PyTorch's tensors, with gradients of every order."""

from __future__ import annotations

import functools
import itertools
import weakref
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch  # pyright: ignore[reportMissingImports]
from torch._C._autograd import _top_saved_tensors_default_hooks  # pyright: ignore
from xdsl.dialects.builtin import ModuleOp

from .....dialects.core.errors import BadValue
from .....dialects.core.types import Array
from .....passes.autodiff.suspension import plain_pullback, suspending_pullback
from .....runtime.fingerprint import Fingerprint
from .....runtime.resumable import Record, RecordingFunction, Resumable, Setup
from .tensors import as_array, as_tensor

Positions = tuple[int, ...]


@dataclass(eq=False)
class Differentiable:
    module: ModuleOp
    name: str
    setup: Setup
    sources: Sequence[frozenset[int]]
    """For each result, the arguments to which its gradient flows."""
    seeded: Positions
    """The results that are expected to get cotangents. Any other choice is right too, but runs forward again."""

    _living: ClassVar[weakref.WeakValueDictionary[Hashable, Differentiable]] = weakref.WeakValueDictionary()

    @classmethod
    def shared(
        cls, module: ModuleOp, name: str, setup: Setup, sources: Sequence[frozenset[int]], seeded: Positions
    ) -> Differentiable:
        """Equal graphs are common: TorchDynamo traces again whenever one of its many guards fails."""
        key = Fingerprint(module).digest, setup, *sources, seeded
        return cls._living.setdefault(key, cls(module, name, setup, sources, seeded))

    def __post_init__(self) -> None:
        self.halves, self.pullback = functools.cache(self._halves), functools.cache(self._pullback)

    def __call__(self, *tensors: torch.Tensor) -> Sequence[torch.Tensor]:
        if self.seeded and torch.is_grad_enabled():
            return _Call.apply(self, *tensors)
        return [*map(as_tensor, self._inference.results([*map(as_array, tensors)]))]

    def wrt(self, seeded: Positions) -> list[int]:
        return sorted(frozenset[int]().union(*(self.sources[i] for i in seeded)))

    @functools.cached_property
    def _inference(self) -> RecordingFunction:
        return RecordingFunction(self.module, self.name, self.setup)

    def _halves(self, seeded: Positions) -> _Halves:
        module = suspending_pullback(self.module, self.name, wrt := self.wrt(seeded), seeded)
        return _Halves(seeded, wrt, Resumable(module, self.name, self.setup))

    def _pullback(self, seeded: Positions, varying: frozenset[int]) -> Differentiable:
        """The gradients as a function of the arguments and cotangents, of which those `varying` have gradients."""
        module, count = plain_pullback(self.module, self.name, wrt := self.wrt(seeded), seeded), len(wrt)
        guess = tuple(range(count if varying else 0))
        return Differentiable(module, self.name, self.setup, [varying] * count, guess)


class _Halves(NamedTuple):
    seeded: Positions
    wrt: list[int]
    function: Resumable


class _Arguments(NamedTuple):
    tensors: Sequence[torch.Tensor]
    arrays: Sequence[Array]
    versions: Sequence[int]

    @staticmethod
    def of(tensors: Sequence[torch.Tensor]) -> _Arguments:
        return _Arguments(tensors, [*map(as_array, tensors)], [*map(_version, tensors)])

    def changed(self, among: Sequence[int] | None = None) -> torch.Tensor | None:
        positions = range(len(self.tensors)) if among is None else among
        return next((self.tensors[i] for i in positions if _version(self.tensors[i]) != self.versions[i]), None)

    def require_unchanged(self, among: Sequence[int] | None = None) -> None:
        if (x := self.changed(among)) is not None:
            raise _Modified(
                "one of the variables needed for gradient computation has been modified by an inplace operation: "
                f"a {x.dtype} tensor of shape {[*x.shape]}; change a clone of it, or call backward() first"
            )


class _Modified(BadValue, RuntimeError):
    pass


def _version(x: torch.Tensor) -> int:
    return 0 if x.is_inference() else x._version


class _Saved(NamedTuple):
    """What a forward pass leaves for its backward pass.

    Autograd saves only tensors, so it gets a token, and this lives as long as the token's memory does. It is thus freed
    after the backward pass unless the graph is retained, and `torch.utils.checkpoint` can drop it and make it again.
    """

    halves: _Halves
    record: Record
    arguments: _Arguments | None

    def token(self) -> torch.Tensor:
        memory = np.array([serial := next(_serials)])
        _by_token[serial] = self
        weakref.finalize(memory, _by_token.pop, serial).atexit = False
        return torch.from_numpy(memory)


_by_token: dict[int, _Saved] = {}
_serials = itertools.count(1)


class _Call(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, f: Differentiable, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        halves, arguments = f.halves(f.seeded), _Arguments.of(tensors)
        arrays, record = halves.function.start(arguments.arrays)
        # A hook may keep only a copy of the token. The record is then computed again, from the arguments that it kept.
        if _top_saved_tensors_default_hooks(True):
            ctx.save_for_backward(_Saved(halves, record, None).token(), *tensors)
        else:
            ctx.save_for_backward(_Saved(halves, record, arguments).token())
        results = tuple(map(as_tensor, arrays))
        ctx.function = f
        ctx.set_materialize_grads(False)
        ctx.mark_non_differentiable(*(x for x, sources in zip(results, f.sources) if not sources))
        ctx.results = [(x.shape, x.dtype) for x in results]
        return results

    @staticmethod
    def backward(ctx: Any, *cotangents: torch.Tensor | None) -> Any:
        return _untraced_backward(ctx, cotangents)


def _backward(ctx: Any, cotangents: Sequence[torch.Tensor | None]) -> tuple[torch.Tensor | None, ...]:
    f, (token, *tensors) = ctx.function, ctx.saved_tensors
    saved = _by_token.get(int(token))
    arguments = (saved and saved.arguments) or _Arguments.of(tensors)
    given = {i: g for i, g in enumerate(cotangents) if g is not None and f.sources[i]}
    if saved and given.keys() < {*saved.halves.seeded} and arguments.changed() is not None:
        zeros = {i: torch.zeros(shape, dtype=dtype) for i, (shape, dtype) in enumerate(ctx.results) if i not in given}
        given = {i: (given | zeros)[i] for i in saved.halves.seeded}  # since it is too late to run forward again
    if not given:
        found = {}
    elif torch.is_grad_enabled():
        found = _differentiable_gradients(f, arguments, given)
    else:
        found = _gradients(f, saved, arguments, given)
    return None, *map(found.get, range(len(arguments.tensors)))


_untraced_backward: Any = torch.compiler.disable(_backward)
"""A compiled function may call `backward`, and TorchDynamo would then trace ours."""


def _gradients(
    f: Differentiable, saved: _Saved | None, arguments: _Arguments, given: dict[int, torch.Tensor]
) -> dict[int, torch.Tensor]:
    f.seeded = seeded = tuple(given)
    if saved and saved.halves.seeded == seeded:
        halves, record = saved.halves, saved.record
        arguments.require_unchanged(halves.function.reads)
    else:
        halves = f.halves(seeded)
        arguments.require_unchanged()
        _, record = halves.function.start(arguments.arrays)
    gradients = halves.function.resume(record, arguments.arrays, [*map(as_array, given.values())])
    return dict(zip(halves.wrt, map(as_tensor, gradients)))


def _differentiable_gradients(
    f: Differentiable, arguments: _Arguments, given: dict[int, torch.Tensor]
) -> dict[int, torch.Tensor]:
    arguments.require_unchanged()
    seeded, tensors = tuple(given), [*arguments.tensors, *given.values()]
    pullback = f.pullback(seeded, frozenset(i for i, x in enumerate(tensors) if x.requires_grad))
    return dict(zip(f.wrt(seeded), pullback(*tensors)))
