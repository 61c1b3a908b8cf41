"""Functions with derivatives of their own: `custom_vjp` and `custom_jvp`, with JAX's signatures."""

from __future__ import annotations

import functools
import inspect
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, SupportsIndex

from ...dialects import autodiff, graph
from ...dialects import tensor as tsr
from ...dialects.core.errors import BadType, BadValue
from ...dialects.core.value import Val
from ..python import converted
from ..tracing import outside, tree
from ..tracing.compiling.reuse import call_compiled
from ..tracing.compiling.staging import ARGUMENT, closure, name_of, result_form
from ..tracing.trace import builder, current, located
from ..tracing.values.forms import Form, Mismatch
from .derivatives import Function, conformed, is_float, of_chosen
from .functions import is_array
from .pickling import global_name


class _OpenRules(Counter["_Customized"]):
    """How many times over each function's rules are being traced."""


class _Customized:
    _defined_by: str

    def __init__(self, f: Function, nondiff_argnums: Sequence[int] = ()) -> None:
        functools.update_wrapper(self, f, updated=())
        self._f, self._nondiff_argnums = f, tuple(nondiff_argnums)
        self._rules: tuple[Function, ...] | None = None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        bound = inspect.signature(self._f).bind(*args, **kwargs)
        bound.apply_defaults()
        with located():
            if bound.kwargs:
                raise BadType(f"{name_of(self._f)} has a custom rule, so all its parameters must be positional")
            return call_compiled(_Customized._call, self._f, (self, *bound.args), {})

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return global_name(self) or super().__reduce_ex__(protocol)

    def _call(self, *args: Any) -> Any:
        trace = current()
        outside.used((outside.attribute(self, "_f"), outside.attribute(self, "_rules")))
        if self._rules is None:
            raise BadValue(f"{name_of(self._f)} has no rule yet; call its {self._defined_by}")
        # A rule may call the function. That call needs the rule only if a further derivative will be taken.
        rules = trace.part(_OpenRules)
        if rules[self] >= max(trace.order, 1):
            return converted(self._f)(*args)
        rules[self] += 1
        try:
            fixed = [i for i in range(len(args)) if {i, i - len(args)}.intersection(self._nondiff_argnums)]
            return self._with_rules(args, [args[i] for i in fixed], [i for i in range(len(args)) if i not in fixed])
        finally:
            rules[self] -= 1

    def _with_rules(self, args: Sequence[Any], fixed: Sequence[Any], chosen: Sequence[int]) -> Any:
        """`chosen` are the positions of the arguments that the rules cover, and `fixed` the other arguments."""
        raise NotImplementedError


class custom_vjp(_Customized):
    """A function with a derivative of its own, which `defvjp` gives."""

    _defined_by = "defvjp"

    def defvjp(self, fwd: Function, bwd: Function) -> None:
        """`fwd(*args)` gives the result and any residuals. `bwd(*nondiff args, residuals, cotangent)` gives a tuple
        with a gradient, or None for zero, for each other argument."""
        self._rules = fwd, bwd

    def _with_rules(self, args: Sequence[Any], fixed: Sequence[Any], chosen: Sequence[int]) -> Any:
        assert self._rules is not None
        trace, name, (fwd, bwd) = current(), name_of(self._f), self._rules
        f, primals = of_chosen(self._f, chosen, args, {})
        inputs = Form.numeric(tuple(primals))
        primal, output = closure(f, inputs, name)
        arguments, saved = inputs.values(), []

        def forward(*values: Val) -> list[Val]:
            with trace.nested(f"the forward rule of {name}"):
                pair = of_chosen(fwd, chosen, args, {})[0](*inputs.build(values, ARGUMENT))
                result = _first_of(pair, output, f"the forward rule of {name}", "the residuals")
                saved.append(Form.of(pair[1]).varying(is_array))
                return [*output.values(result), *saved[0].values()]

        def backward(*values: Val) -> list[Val]:
            with trace.nested(f"the backward rule of {name}"):
                count = len(saved[0].kinds)
                seeds = iter(output_floats.tracers(values[count:], ARGUMENT))
                cotangent = output.fill(next(seeds) if is_float(kind) else None for kind in output.kinds)
                residuals = saved[0].build(values[:count], ARGUMENT)
                gradients = converted(bwd)(*fixed, residuals, cotangent)
                if not isinstance(gradients, tuple | list) or len(gradients) != len(primals):
                    raise BadType(f"the backward rule of {name} must return a tuple of {len(primals)} gradients")
                filled = tuple(tree.map(lambda _: None, x) if g is None else g for g, x in zip(gradients, primals))
                return conformed(filled, inputs, arguments, f"a gradient from the backward rule of {name}")

        output_floats = replace(output, leaves=tuple(x for x in output.leaves if x.kind and is_float(x.kind)))
        forward_rule = graph.lambda_(builder(), inputs.types, forward)
        backward_rule = graph.lambda_(builder(), [*saved[0].types, *output_floats.types], backward)
        builder()
        return output.build(autodiff.custom_vjp(primal, forward_rule, backward_rule, arguments))


class custom_jvp(_Customized):
    """A function with a derivative of its own, which `defjvp` gives. It serves both modes."""

    _defined_by = "defjvp"

    def defjvp(self, jvp: Function) -> Function:
        """`jvp(*nondiff args, primals, tangents)` gives the result and its tangent, which is linear in the tangents."""
        self._rules = (jvp,)
        return jvp

    def _with_rules(self, args: Sequence[Any], fixed: Sequence[Any], chosen: Sequence[int]) -> Any:
        """The backward rule is the gradient of this one in its tangents. Forward mode transposes that back."""
        assert self._rules is not None
        trace, name, (jvp,) = current(), name_of(self._f), self._rules
        f, primals = of_chosen(self._f, chosen, args, {})
        inputs = Form.numeric(tuple(primals))
        (primal, output), count = closure(f, inputs, name), len(inputs.types)
        floats = [i for i, x in enumerate(inputs.values()) if is_float(x)]

        def both(*values: Val) -> list[Val]:
            with trace.nested(f"the rule of {name}"):
                given = dict(zip(floats, values[count:]))
                tangents = [given[i] if i in given else tsr.zeros_like(x) for i, x in enumerate(values[:count])]
                pair = converted(jvp)(*fixed, inputs.build(values[:count], ARGUMENT), inputs.build(tangents, ARGUMENT))
                results = output.values(_first_of(pair, output, f"the rule of {name}", "its tangent"))
                return [*results, *conformed(pair[1], output, results, f"the tangent from the rule of {name}")]

        def at_zero(xs: Sequence[Val]) -> list[Val]:
            return [tsr.zeros_like(xs[i]) for i in floats]

        def forward(*xs: Val) -> list[Val]:
            return [*graph.apply(rule, [*xs, *at_zero(xs)])[: len(output.types)], *xs]

        def backward(*values: Val) -> list[Val]:
            xs, types = values[:count], [inputs.types[i] for i in floats]
            linear = graph.lambda_(b, types, lambda *ts: graph.apply(rule, [*xs, *ts])[len(output.types) :])
            return graph.apply(autodiff.vjp(linear, at_zero(xs), range(len(floats)))[-1], values[count:])

        b = builder()
        rule = graph.lambda_(b, [*inputs.types, *(inputs.types[i] for i in floats)], both)
        cotangents = graph.function_type(rule.type).outputs.data[len(output.types) :]
        rules = graph.lambda_(b, inputs.types, forward), graph.lambda_(b, [*inputs.types, *cotangents], backward)
        builder()
        return output.build(autodiff.custom_vjp(primal, *rules, inputs.values()))


def _first_of(pair: Any, output: Form, rule: str, second: str) -> Form:
    """The result that a rule gives, which must be like that of its function."""
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise BadType(f"{rule} must return a pair: the result, and {second}")
    try:
        output.merge(result := result_form(pair[0]))
    except Mismatch as mismatch:
        raise BadType(f"the function and {rule} give {mismatch.message}") from None
    return result
