"""Algebraic Riccati equations, by structure-preserving doubling (Chu, Fan and Lin, 2005).

It converges quadratically, and its derivatives with it, so it is differentiated as it stands.
"""

from __future__ import annotations

import numpy as np
import scipy.linalg

from ....dialects import tensor as tsr
from ....dialects.core.errors import BadMatrix
from ....dialects.core.value import Val
from ....dialects.tensor.linalg.matrices import epsilon, size_of
from ...numpy.common import only
from ...numpy.linalg import adjoint, inv, solve
from ...numpy.typing import ArrayLike, Tensor
from ...tracing.trace import builder
from ...tracing.tracer import Tracer, as_tracer
from ...transforms.derivatives import stop_gradient
from .. import implements
from .common import checked, identity

MOST_DOUBLINGS = 60


def _standard(a: ArrayLike, b: ArrayLike, q: ArrayLike, r: ArrayLike, e: object, s: ArrayLike | None) -> list[Tensor]:
    """`a`, `g` and `h` of the same equation, with the control's weight and the cross term taken in."""
    only("e", None if e is None else "a matrix", None)
    a, b, q, r, *cross = map(np.atleast_2d, checked(True, a, b, q, r, *([] if s is None else [s])))
    for s in cross:
        a, q = a - b @ solve(r, adjoint(s)), q - s @ solve(r, adjoint(s))
    return [a, b @ solve(r, adjoint(b)), q]


def _doubled(*start: Tensor) -> Tensor:
    """The `x` that is `a.H @ x @ inv(1 + g @ x) @ a + h`, and is stable. The last step follows one with no `a` left."""

    def step(_: Val, count: Val, *state: Val) -> list[Val]:
        tsr.require(count < MOST_DOUBLINGS, "found no stabilising solution", error=BadMatrix)
        a, g, h = map(Tracer, state)
        damped_a, damped_g = (solve(identity(a) + g @ h, x) for x in (a, g))
        following = a @ damped_a, g + a @ damped_g @ adjoint(a), h + adjoint(a) @ h @ damped_a
        return [~(size_of(a.value) < epsilon(a.value)).min(), count + 1, *(x.value for x in following)]

    first = [as_tracer(x).value for x in (True, 0, *np.broadcast_arrays(*start))]
    x = Tracer(builder().while_(lambda goes_on, *_: goes_on, step, first)[-1])
    return (x + adjoint(x)) / 2


@implements(scipy.linalg.solve_discrete_are)
def solve_discrete_are(
    a: ArrayLike,
    b: ArrayLike,
    q: ArrayLike,
    r: ArrayLike,
    e: object = None,
    s: ArrayLike | None = None,
    balanced: bool = True,
) -> Tensor:
    return _doubled(*_standard(a, b, q, r, e, s))


@implements(scipy.linalg.solve_continuous_are)
def solve_continuous_are(
    a: ArrayLike,
    b: ArrayLike,
    q: ArrayLike,
    r: ArrayLike,
    e: object = None,
    s: ArrayLike | None = None,
    balanced: bool = True,
) -> Tensor:
    """Cayley's transform, about a point beyond the eigenvalues of `a`, makes it discrete."""
    a, g, h = _standard(a, b, q, r, e, s)
    sizes = [np.linalg.norm(stop_gradient(x), axis=(-2, -1), keepdims=True) for x in (a, g, h)]
    shift = 2 * sizes[0] + np.sqrt(sizes[1] * sizes[2])
    shifted = a - shift * identity(a)
    inverse = inv(shifted)
    scaled = 2 * shift * inv(adjoint(shifted) + h @ inverse @ g)
    return _doubled(identity(a) + adjoint(scaled), inverse @ g @ scaled, scaled @ h @ inverse)
