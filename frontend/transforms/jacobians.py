"""Whole Jacobians, by mapping either mode over a basis.

A basis vector is a `select`, not a tensor of ones and zeros, so that an infinite slope spoils only its own entries.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from xdsl.ir import Operation

from ...dialects import autodiff, graph
from ...dialects import tensor as tsr
from ...dialects.core.elements import is_complex
from ...dialects.core.errors import BadType
from ...dialects.core.operators import Operator
from ...dialects.core.types import estimate
from ...dialects.core.value import Val
from ..tracing.compiling.staging import name_of
from ..tracing.trace import builder, here
from ..tracing.tracer import Tracer
from .derivatives import Argnums, Differentiated, Function, is_float, of_chosen, require_holomorphic, transformed

Blocks: TypeAlias = Sequence[Sequence[Val]]
"""For each result, its derivatives in each argument."""
Mode: TypeAlias = Callable[[Differentiated, Sequence[Val]], Blocks]


def jacrev(f: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False) -> Function:
    """As `jacobian`, by one backward pass for each element of the results."""
    return _jacobian(jacrev, _by_rows, f, argnums, has_aux, holomorphic)


def jacfwd(f: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False) -> Function:
    """As `jacobian`, by one tangent for each element of the arguments. It has the element types of the results."""
    return _jacobian(jacfwd, _by_columns, f, argnums, has_aux, holomorphic)


def jacobian(f: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False) -> Function:
    """The function that gives, for each result and argument of `f`, the derivatives in an array of both shapes."""
    return _jacobian(jacobian, _by_the_cheaper_mode, f, argnums, has_aux, holomorphic)


def hessian(f: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False) -> Function:
    """The function that gives the second derivatives of `f`."""
    return jacobian(jacobian(f, argnums, has_aux, holomorphic), argnums, has_aux, holomorphic)


def _jacobian(
    maker: Function,
    mode: Mode,
    f: Function,
    argnums: Argnums,
    has_aux: bool,
    holomorphic: bool,
) -> Function:
    @transformed(maker, f, argnums, has_aux, holomorphic)
    def call(*args: Any, **kwargs: Any) -> Any:
        traced = Differentiated(*of_chosen(f, argnums, args, kwargs), has_aux)
        if not all(map(is_float, traced.outputs.kinds)):
            raise BadType(f"a Jacobian needs a function that gives floats, but {name_of(f)} gives {traced.outputs}")
        values, aux = traced.results()
        if holomorphic:
            require_holomorphic(traced, name_of(f))
        usable = mode if holomorphic else _for_complex_numbers(traced, mode)
        blocks = [traced.inputs.fill(map(Tracer, row)) for row in usable(traced, values)]
        result = traced.outputs.fill(block[0] if isinstance(argnums, int) else block for block in blocks)
        return (result, aux) if has_aux else result

    return call


def _for_complex_numbers(traced: Differentiated, mode: Mode) -> Mode:
    """A basis has only real directions. So columns need real arguments, and rows real results."""
    sides = {_by_columns: traced.inputs, _by_rows: traced.outputs}
    usable = [it for it, form in sides.items() if not any(is_complex(kind.dtype) for kind in form.kinds)]
    if len(usable) == 2 or mode in usable:
        return mode
    if usable and mode not in sides:
        return usable[0]
    need = "jacfwd needs real arguments and jacrev real results"
    raise BadType(f"{need}; pass holomorphic=True if the function is, or use pb.jvp or pb.vjp").at(here())


def _by_the_cheaper_mode(traced: Differentiated, values: Sequence[Val]) -> Blocks:
    """Forward mode wins a tie, since it keeps no tape."""
    columns, rows = (sum(estimate(*x.static_shape) for x in xs) for xs in (traced.arguments, values))
    if columns > rows or any(map(_has_a_users_rule, traced.whole.ssa.owner.walk())):
        return _by_rows(traced, values)
    return [[block.astype(x.dtype) for block, x in zip(row, traced.arguments)] for row in _by_columns(traced, values)]


def _has_a_users_rule(op: Operation) -> bool:
    """It need not be linear, as one that clips gradients is not, and then the two modes differ."""
    foreign = isinstance(op, Operator) and op.has_rule() and not type(op).__module__.startswith("pullback.")
    return foreign or isinstance(op, autodiff.CustomVjpOp)


def _over_elements(like: Val, body: Callable[[Val], Sequence[Val]]) -> list[Val]:
    """Stacks `body(mask)` over the masks that choose one element each."""
    b, size = builder(), tsr.product(like.shape)
    masks = tsr.reshape(tsr.eq(tsr.iota(b, [size, size], 0), tsr.iota(b, [size, size], 1)), [size, *like.shape])
    return autodiff.vmap(graph.lambda_(b, [graph.sliced_type(masks.type)], body), [masks], (0,))


def _by_rows(traced: Differentiated, values: Sequence[Val]) -> Blocks:
    def rows(index: int, y: Val) -> list[Val]:
        def row(chosen: Val) -> list[Val]:
            def element(*xs: Val) -> list[Val]:
                return [tsr.select(chosen, graph.apply(traced.whole, xs)[index], 0)]

            closure = graph.lambda_(y.builder, traced.inputs.types, element)
            return traced.like_arguments(autodiff.grad(closure, traced.arguments, traced.wrt)[1:])

        return [tsr.reshape(block, [*y.shape, *x.shape]) for block, x in zip(_over_elements(y, row), traced.arguments)]

    return [rows(index, y) for index, y in enumerate(values)]


def _by_columns(traced: Differentiated, values: Sequence[Val]) -> Blocks:
    def columns(index: int, x: Val) -> list[Val]:
        def column(chosen: Val) -> list[Val]:
            direction = tsr.select(chosen, x.builder.constant(1, x.dtype), 0)
            found = autodiff.jvp(traced.whole, traced.arguments, {index: direction})[len(traced.gives) :]
            return [tsr.with_shape(t, y.shape) for t, y in zip(found, values)]

        stacks = zip(_over_elements(x, column), values)
        return [tsr.reshape(tsr.move_axis(block, 0, -1), [*y.shape, *x.shape]) for block, y in stacks]

    return list(zip(*(columns(index, x) for index, x in enumerate(traced.arguments)))) or [()] * len(values)
