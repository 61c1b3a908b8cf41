"""Derivatives of Python functions, with JAX's signatures."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from xdsl.ir import Attribute

from ...dialects import autodiff, graph
from ...dialects import tensor as tsr
from ...dialects.core.elements import has_tangent, is_complex
from ...dialects.core.errors import BadType, BadValue
from ...dialects.core.value import Val
from ..python import converted
from ..tracing import tree
from ..tracing.compiling.modules import as_function
from ..tracing.compiling.reuse import call_compiled, compiled_outside_jit, outside_jit
from ..tracing.compiling.signatures import code_of, is_traceable
from ..tracing.compiling.staging import Staged, closure, name_of, traced_leaves
from ..tracing.trace import builder, current, here, is_tracing, located
from ..tracing.tracer import Tracer, as_tracer
from ..tracing.values.forms import Form, Kind
from ..tracing.writing.kept import Kept
from ..tracing.writing.writes import Lent
from .jit import Jitted
from .pickling import global_name

Argnums = int | Sequence[int]
Function = Callable[..., Any]


def is_float(value: Val | Kind) -> bool:
    return has_tangent(value.dtype)


def require_holomorphic(traced: Differentiated, name: str) -> None:
    if not all(is_complex(kind.dtype) for kind in (*traced.inputs.kinds, *traced.outputs.kinds)):
        message = f"with holomorphic=True, {name} must take and give complex numbers only"
        raise BadType(f"{message}, but it takes {traced.inputs} and gives {traced.outputs}")


def _floats(primals: Sequence[Any]) -> Form:
    """The form of the arguments to differentiate in."""
    form = Form.numeric(tuple(primals))
    for leaf, path in zip(form.leaves, tree.paths(form.structure)):
        if leaf.kind and not is_float(leaf.kind):
            place = path.partition("]")[2]
            raise BadType(f"only floats have gradients, but the argument{' at ' * bool(place)}{place} is {leaf.kind}")
    if not form.kinds and form.leaves:
        raise BadType(f"only floats have gradients, but the argument is {form.leaves[0]}")
    return form


def of_chosen(
    f: Function, argnums: Argnums, args: Sequence[Any], kwargs: dict[str, Any], has_aux: bool = False
) -> tuple[Function, list[Any]]:
    """`f` as a function of the chosen arguments alone, and those arguments."""
    listed = [argnums] if isinstance(argnums, int) else list(argnums)
    if not all(-len(args) <= i < len(args) for i in listed) or len({i % len(args) for i in listed}) != len(listed):
        raise BadValue(f"argnums={argnums} must name distinct ones among the {len(args)} positional arguments")

    def partial(*chosen: Any) -> Any:
        given = {i % len(args): x for i, x in zip(listed, chosen)}
        return converted(f, has_aux)(*(given.get(i, x) for i, x in enumerate(args)), **kwargs)

    return partial, [args[i] for i in listed]


def conformed(values: Any, form: Form, like: Sequence[Val], what: str) -> list[Val]:
    """The floats of a user's tangent or cotangent, checked against the values that they belong to. None is zero."""
    given = [x for x, leaf in zip(tree.matching(form.structure, values), form.leaves) if leaf.varies]
    found = []
    for x, value in zip(given, like):
        if not is_float(value):
            continue
        x = Tracer(tsr.zeros_like(value)) if x is None else as_tracer(x)
        if x.ndim != value.ndim or not (x.weak or x.dtype == value.dtype):
            raise BadType(f"{what} must be {Kind.of(value)}, not {Kind.of(x)}")
        tsr.same_shape(value.shape, x.value.shape, what + " must have the shape {}, not {}")
        found.append(value.builder.coerce(x.value_as(value.dtype), value.type))
    return found


class Differentiated:
    """A function of floats, traced as a closure to differentiate. With `has_aux` it also gives a second result."""

    def __init__(self, f: Function, primals: Sequence[Any], has_aux: bool = False) -> None:
        self.inputs = _floats(primals)
        self.arguments, self.wrt = self.inputs.values(), tuple(range(len(self.inputs.kinds)))
        # Hiding the auxiliary results from this derivative would hide them from those around it too.
        self.is_outermost = current().order == 0

        def call(*args: Any) -> tuple[Any, Any]:
            result = f(*args)
            if has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
                raise BadType("with has_aux, the function must return a pair: its value, and the auxiliary data")
            value, aux = result if has_aux else (result, None)
            return value, stop_gradient(aux) if self.is_outermost else aux

        def hide(value: Val) -> Val:
            return autodiff.stop_gradient(value) if self.is_outermost and is_float(value) else value

        self.lent = Lent(traced_leaves(self.inputs), kept=Kept(tuple(primals)))
        self.whole, both = closure(call, self.inputs, "a function being differentiated", 1, self.lent, hide)
        self.outputs, self.aux = both.children()
        self.count = len(self.outputs.kinds)

    def main(self) -> Val:
        """The closure without the auxiliary results."""
        if not (self.aux.kinds or self.lent.count):
            return self.whole
        return graph.lambda_(builder(), self.inputs.types, lambda *xs: graph.apply(self.whole, xs)[: self.count])

    def results(self) -> tuple[list[Val], Any]:
        values = graph.apply(self.whole, self.arguments)
        return values[: self.count], self._besides(values[self.count :])

    def _besides(self, values: Sequence[Val]) -> Any:
        """Stores what the function assigned into its caller's arrays, and gives the auxiliary data."""
        self.lent.store(values[len(self.aux.types) :])
        return self.aux.build(values)

    def gradient(self) -> tuple[list[Val], Any, list[Val]]:
        """The results, the auxiliary data, and the gradients of the results' sum."""
        builder()
        callee = self.whole if self.is_outermost else self.main()
        values = autodiff.grad(callee, self.arguments, self.wrt)
        first = len(values) - len(self.wrt)
        aux = self._besides(values[self.count : first]) if callee is self.whole else self.results()[1]
        return values[: self.count], aux, self.like_arguments(values[first:])

    def linearized(self) -> tuple[list[Val], Callable[[Sequence[Val]], list[Val]]]:
        """The results, and the map from the cotangents of those that are floats to the gradients."""
        builder()
        *values, pullback = autodiff.vjp(self.main(), self.arguments, self.wrt)
        return values, lambda cotangents: self.like_arguments(graph.apply(pullback, cotangents))

    def pushed(self, tangents: Sequence[Val]) -> tuple[list[Val], Any, list[Val]]:
        """The results, the auxiliary data, and the tangents of the results that are floats."""
        builder()
        values, count = autodiff.jvp(self.whole, self.arguments, dict(enumerate(tangents))), len(self.gives)
        return values[: self.count], self._besides(values[self.count : count]), values[count:]

    @property
    def gives(self) -> Sequence[Attribute]:
        return graph.function_type(self.whole.type).outputs.data

    def like_arguments(self, gradients: Sequence[Val]) -> list[Val]:
        return [tsr.with_shape(g, x.shape) for g, x in zip(gradients, self.arguments)]


class Transformed(functools.partial[Any]):
    """The transformation of a function. It has the same parameters, and works outside `jit` too."""

    func: Any
    recipe: tuple[Function, tuple[Any, ...]]
    __wrapped__: Function

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return call_compiled(self.func, self.__wrapped__, args, kwargs)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else functools.partial(self, instance)

    def __reduce__(self) -> Any:
        return global_name(self) or self.recipe

    def __repr__(self) -> str:
        return f"<{self.recipe[0].__name__} of {name_of(self.__wrapped__)}>"


def transformed(maker: Function, f: Function, *options: Any) -> Callable[[Function], Function]:
    """Makes a function what `maker(f, *options)` gives."""

    def decorate(g: Function) -> Function:
        if not callable(f):
            raise BadType(f"expected a function, found {type(f).__name__}").at(here())
        g.__name__ = f"{maker.__name__}_{name_of(f)}"
        names = {name: getattr(f, name, "") for name in ("__module__", "__qualname__")}
        call = Transformed(g)
        vars(call).update(names, __name__=g.__name__, __wrapped__=f, recipe=(maker, (f, *options)))
        return call

    return decorate


def value_and_grad(f: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False) -> Function:
    """The function that gives `f`'s value, which must be a float scalar, and its gradient in those arguments."""

    @transformed(value_and_grad, f, argnums, has_aux, holomorphic)
    def call(*args: Any, **kwargs: Any) -> Any:
        traced = Differentiated(*of_chosen(f, argnums, args, kwargs, has_aux), has_aux)
        output = traced.outputs
        if not (output.structure.is_leaf() and output.kinds and is_float(output.kinds[0])) or output.kinds[0].shape:
            raise BadType(f"a gradient needs a function that gives one float scalar, but {name_of(f)} gives {output}")
        if holomorphic:
            require_holomorphic(traced, name_of(f))
        elif is_complex(output.kinds[0].dtype):
            remedy = "return its .real or abs(), or pass holomorphic=True"
            raise BadType(f"a gradient needs a real result, but {name_of(f)} gives {output}; {remedy}")
        values, aux, gradients = traced.gradient()
        value, chosen = output.build(values), traced.inputs.build(gradients)
        return (value, aux) if has_aux else value, chosen[0] if isinstance(argnums, int) else chosen

    return call


def grad(f: Function, argnums: Argnums = 0, has_aux: bool = False, holomorphic: bool = False) -> Function:
    """The function that gives the gradient of `f`. With `has_aux`, `f` and it give auxiliary data too."""
    both = value_and_grad(f, argnums, has_aux, holomorphic)

    @transformed(grad, f, argnums, has_aux, holomorphic)
    def call(*args: Any, **kwargs: Any) -> Any:
        value, gradient = both(*args, **kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return call


def vjp(f: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`f(*primals)`, and the pullback, which takes a cotangent of the result to a tuple of gradients."""
    with located():
        if not is_tracing():
            return _vjp_outside_jit(f, primals, has_aux)
        traced = Differentiated(converted(f), primals, has_aux)
        values, transpose = traced.linearized()
        aux = traced.results()[1] if has_aux or traced.lent.count else None
    results = traced.outputs.tracers(values)
    private = [Tracer(value) for value in values]  # reading these fails once their scope has closed

    @compiled_outside_jit
    def pullback(cotangent: Any) -> tuple[Any, ...]:
        cotangents = conformed(cotangent, traced.outputs, [x.value for x in private], "a cotangent")
        builder()
        return traced.inputs.build(transpose(cotangents))

    return traced.outputs.fill(results), pullback, *([aux] if has_aux else [])


def _vjp_outside_jit(f: Function, primals: Sequence[Any], has_aux: bool) -> tuple[Any, ...]:
    """No closure outlives a native call, so the pullback runs the traced function again, on copies of its inputs."""
    inputs = _floats(primals)

    def forward(*args: Any) -> Any:
        current().order += 1
        return converted(f)(*args)

    forward.__name__ = name_of(f)
    call, (compiled, captured, objects), staged = outside_jit(forward, (code_of(f), has_aux), tuple(primals), {})
    if staged is not None:
        compiled.extra = _pullback_of(staged, inputs, call.items, has_aux)
    operands = [np.array(x) for x in (*call.signature.traced(call.items), *captured)]
    result, pullback = call.run(compiled, captured, objects), functools.partial(compiled.extra, operands)
    return (result[0], pullback, result[1]) if has_aux else (result, pullback)


def _pullback_of(staged: Staged, inputs: Form, items: Sequence[Any], has_aux: bool) -> Function:
    """The function from the operands of a trace and a cotangent of its result to the gradients."""
    flat, result = as_function(staged.module, staged.name), staged.result
    if has_aux and not (result.structure.type in (tuple, list) and result.structure.num_children == 2):
        raise BadType("with has_aux, the function must return a pair: its value, and the auxiliary data")
    # A dataclass's other attributes are operands too, but have no gradients.
    wanted = Counter(id(leaf.item) for leaf in inputs.leaves if leaf.varies)
    chosen = []
    for i, item in enumerate(x for x in items if is_traceable(x) and not isinstance(x, int)):
        chosen += [i] * (wanted[id(item)] > 0)
        wanted[id(item)] -= 1
    shape = Form(inputs.structure, tuple(replace(x, item=None) if x.varies else x for x in inputs.leaves))

    def backward(operands: list[Any], cotangent: Any) -> Any:
        def again(*leaves: Any) -> Any:
            given = dict(zip(chosen, leaves))
            value = result.fill(tree.leaves(flat(*(given.get(i, x) for i, x in enumerate(operands)))))
            return value[0] if has_aux else value

        return shape.fill(vjp(again, *(operands[i] for i in chosen))[1](cotangent))

    return Jitted(backward)


@compiled_outside_jit
def jvp(f: Function, primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False) -> tuple[Any, ...]:
    """`f(*primals)` and its derivative along `tangents`, in forward mode."""
    if not (isinstance(primals, tuple | list) and isinstance(tangents, tuple | list)):
        raise BadType("the primals and the tangents must be tuples, with one item for each argument")
    traced = Differentiated(converted(f), primals, has_aux)
    directions = conformed(tuple(tangents), traced.inputs, traced.arguments, "a tangent")
    values, aux, found = traced.pushed(directions)
    slopes = (tsr.with_shape(t, y.shape) for t, y in zip(found, filter(is_float, values)))
    tangent = traced.outputs.build([next(slopes) if is_float(value) else tsr.zeros_like(value) for value in values])
    return traced.outputs.build(values), tangent, *([aux] if has_aux else [])


def stop_gradient(x: Any) -> Any:
    """`x`, as a constant to every derivative."""

    def stop(leaf: Any) -> Any:
        if not isinstance(leaf, Tracer):
            return leaf
        builder()
        return Tracer(autodiff.stop_gradient(leaf.value) if is_float(leaf.value) else leaf.value, leaf.weak)

    return tree.map(stop, x)
