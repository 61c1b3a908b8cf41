"""From a Python function to a module, and back to something that Python can call."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from optree import PyTreeSpec
from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType, ModuleOp, UnitAttr
from xdsl.ir import Attribute, Operation, Region, SSAValue

from ....dialects import graph
from ....dialects.core.errors import BadType, TooDeep
from ....dialects.core.types import Array
from ....dialects.core.value import Val
from ....lowering.stages import Pipeline
from ....passes.frozen.values import FROZEN
from ....passes.rewriting.call_graph import functions_of, referenced_name
from ....passes.rewriting.lifting import copy_constants_into
from ....runtime import program
from ....runtime.frozen import frozen, is_frozen
from ....runtime.function import ProgramFunction
from ....runtime.process import recursion_limit
from .. import outside, tree
from ..outside.changes import Copies, Repeater, undoing
from ..outside.inspection import note_draws, rewind
from ..outside.libraries import inspect_the_unconverted
from ..outside.record import Numbers, Record
from ..trace import Capture, Trace, builder, current, here, is_tracing, located
from ..tracer import Tracer, as_tracer
from ..values import rows
from ..values.forms import Form, Leaf
from ..values.text import Placeholder, refuse_use
from ..writing.handed_out import for_scalar
from ..writing.writes import EntryArrays, Lent, Writes
from .pipelines import rewritten_by
from .second_thoughts import SecondThoughts
from .signatures import SameAs

ARGUMENT = "an argument"
DONATED = "graph.donated"
RECURSION_LIMIT = 6000  # a converted function takes several frames where the user's took one


@dataclass(frozen=True)
class Staged:
    """A traced function.

    Its entry takes the traced leaves of the arguments, and then the captured arrays. It gives the leaves of the result,
    and then the values that the function has stored outside.
    """

    module: ModuleOp
    name: str
    arguments: PyTreeSpec
    captured: list[Array]
    result: Form
    writes: Writes | None
    record: Record
    repeater: Repeater

    def compile(self, pipeline: Pipeline | None = None, **options: Any) -> ProgramFunction:
        return program.function(rewritten_by(pipeline, self.module, self.name), self.name, **options)

    def shown(self) -> ModuleOp:
        """A copy for others to read or compile, without the results that only say where a view lies."""
        module = self.module.clone()
        if self.writes:
            entry = functions_of(module)[self.name]
            end = entry.get_return_op()
            assert end is not None
            end.operands = end.operands[
                : max([self.writes.count, *(slot + 1 for slot in self.writes.targets.values())])
            ]
            entry.update_function_type()
        return module

    def rebuilder(self) -> Callable[[Sequence[Array]], Any]:
        """From the entry's results to the function's."""
        is_all = len(self.result.kinds) == len(self.result.leaves) and not self.repeater.values
        build = self.result.structure.unflatten if is_all else self.result.fill
        scalars = [i for i, kind in enumerate(self.result.kinds) if not (kind.shape or kind.is_boxed)]
        is_lent = self.writes is not None

        def with_scalars(results: Sequence[Array]) -> Any:
            results = list(results)
            for i in scalars:
                results[i] = for_scalar(results[i], is_lent)
            return build(results)

        if scalars and self.result.structure.is_leaf():  # as a loss is
            return lambda results: for_scalar(results[0], is_lent)
        return with_scalars if scalars else build


def call_flat(function: ProgramFunction, leaves: list[Any], writes: Writes | None = None) -> Sequence[Array]:
    if writes:
        return writes.call(functools.partial(call_flat, function), leaves)
    results = function.try_call(leaves)
    return function.run(function.signature.convert(leaves)) if results is None else results


def name_of(f: Any) -> str:
    return getattr(getattr(f, "func", f), "__name__", type(f).__name__)


def stage(
    f: Callable[..., Any],
    name: str,
    arguments: Form,
    attributes: Sequence[Mapping[str, Attribute]] = (),
    root: object = None,
    numbers: Numbers | None = None,
) -> Staged:
    """Traces `f(*args, **kwargs)`, for `arguments` the form of `(args, kwargs)` with `attributes` on what varies.

    Guards will start from the function `root` and the static arguments. Captured `numbers` may become arguments.
    """
    choices = SecondThoughts()
    while True:
        trace = Trace(f"the function {name}")
        trace.choices = choices
        try:
            return _stage(trace, f, name, arguments, attributes, root, numbers)
        except Exception as failure:
            if not (choices.reconsider(failure) and rewind(trace.part(Record))):
                raise


def _stage(
    trace: Trace,
    f: Callable[..., Any],
    name: str,
    arguments: Form,
    attributes: Sequence[Mapping[str, Attribute]],
    root: object,
    numbers: Numbers | None,
) -> Staged:
    name, location, record = trace.symbol(name), here(), trace.part(Record)
    with trace.active(), located(), recursion_limit.at_least(RECURSION_LIMIT):
        parameters = arguments.tracers([trace.builder.argument(type) for type in arguments.types])
        given = EntryArrays(parameters, [i for i, named in enumerate(attributes) if DONATED in named])
        args, kwargs = _filled(arguments, parameters)
        copies = Copies(*zip(*tree.parts(arguments.structure, (args, kwargs))))
        static = {i: x.item for i, x in enumerate(arguments.leaves) if not (x.varies or type(x.item) is SameAs)}
        record.start(root, static, numbers)
        copies.belong_to(record)
        with undoing(record) as changes:
            result = _final_form(_call_to_the_end(f, args, kwargs))
            repeater = Repeater(record, copies, [*changes(), *copies.changes()], len(result.kinds))
        values = given.results(Form(result.structure, result.leaves + Form.numeric(repeater.values).leaves))
        inspect_the_unconverted(record)
        note_draws(record)
        builder().insert(func.ReturnOp(*(value.ssa for value in values)))
    entry = func.FuncOp(name, (trace.entry.arg_types, [value.type for value in values]), Region(trace.entry))
    entry.location = location
    padded = [*attributes, *[{}] * (len(trace.entry.args) - len(attributes))]
    for i in writes.targets if (writes := given.writes()) else ():  # so that they are updated in place
        padded[i] = {**padded[i], DONATED: UnitAttr()}
    for i in _frozen_arguments(arguments, trace.captures):
        padded[i] = {**padded[i], FROZEN: UnitAttr()}
    if any(padded):
        entry.properties["arg_attrs"] = ArrayAttr([DictionaryAttr(dict(named)) for named in padded])
    module = ModuleOp([*closed(entry, trace.declarations), entry])
    bare = (Leaf(None, leaf.kind, varies=True) if leaf.varies else leaf for leaf in result.leaves)
    result = Form(result.structure, tuple(bare))
    captured = trace.captured_arrays()
    return Staged(module, name, arguments.structure, captured, result, writes, record, repeater)


def _frozen_arguments(arguments: Form, captures: Sequence[Capture]) -> list[int]:
    """Where the user has frozen any, it freezes the trace's own constants too."""
    given = [i for i, kind in enumerate(arguments.kinds) if kind.is_frozen]
    if given or any(is_frozen(capture.array) for capture in captures):
        for capture in captures:
            capture.array = frozen(capture.array) if capture.is_constant else capture.array
    return given + [capture.argument.index for capture in captures if is_frozen(capture.array)]


def _filled(arguments: Form, parameters: Sequence[Tracer]) -> Any:
    given = iter(parameters)
    items = [next(given) if leaf.varies else leaf.item for leaf in arguments.leaves]
    return arguments.structure.unflatten([items[x.leaf] if type(x) is SameAs else x for x in items])


def _call_to_the_end(f: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    try:
        return f(*args, **kwargs)
    except TooDeep:
        raise
    except RecursionError:
        message = "the recursion does not end while tracing; only Python's own `if` can end it on a traced value"
        raise TooDeep(message) from None


def _final_form(result: Any) -> Form:
    items, structure, _ = tree.flatten_whole(rows.as_results(outside.used(result)))
    return Form(structure, result_form(items).leaves)


def result_form(result: Any) -> Form:
    form = Form.numeric(result)
    for leaf in form.leaves:
        if isinstance(leaf.item, Placeholder):
            refuse_use()
        if not leaf.varies and not isinstance(leaf.item, str | bytes | np.dtype):
            kinds = "arrays, numbers and strings, in tuples, lists, dicts or dataclasses"
            raise BadType(f"a traced function returns {kinds}, not a {type(leaf.item).__name__}")
    return form


def closed(entry: func.FuncOp, declarations: Sequence[Operation]) -> list[Operation]:
    """The declarations that the entry needs, after giving each function the outer values it uses as arguments."""
    declared = {op.sym_name.data: op for op in declarations if isinstance(op, func.FuncOp)}
    functions: dict[str, func.FuncOp] = {}
    pending = [entry] if declared else []
    while pending:
        for name in filter(None, map(referenced_name, pending.pop().walk())):
            if name in declared and name not in functions:
                pending.append(functions.setdefault(name, declared[name]))
    needed = [op for op in declarations if not isinstance(op, func.FuncOp) or op.sym_name.data in functions]
    if not functions:
        return needed
    for function in functions.values():
        copy_constants_into(function)
    calls = [op for function in (entry, *functions.values()) for op in function.walk() if isinstance(op, func.CallOp)]
    passed: dict[str, list[SSAValue]] = {name: [] for name in functions}
    # Passing a value to a callee may make it free in the caller too.
    while news := [
        (name, value) for name, f in functions.items() for value in graph.free_values(f) if value not in passed[name]
    ]:
        for name, value in news:
            passed[name].append(value)
            for call in calls:
                if call.callee.string_value() == name:
                    call.operands = (*call.operands, value)
    for name, function in functions.items():
        take_as_arguments(function, passed[name])
    return needed


def take_as_arguments(function: func.FuncOp, outer: Sequence[SSAValue]) -> None:
    block = function.body.block
    own = {value: block.insert_arg(value.type, len(block.args)) for value in outer}
    for op in block.walk() if own else ():
        op.operands = tuple(own.get(operand, operand) for operand in op.operands)
    function.function_type = FunctionType.from_lists(block.arg_types, function.function_type.outputs.data)


def traced_leaves(form: Form) -> list[Any]:
    return [leaf.item for leaf in form.leaves if leaf.varies]


def closure(
    f: Callable[..., Any],
    arguments: Form,
    what: str,
    order: int = 0,
    lent: Lent | None = None,
    hide: Callable[[Val], Val] = lambda value: value,
) -> tuple[Val, Form]:
    """`f(*arguments)` as a `graph.lambda` of what varies, and the form of its result.

    It will be differentiated `order` more times than the code around it. With `lent` it may assign into its
    arguments and the arrays around it, whose new contents go through `hide` and become further results.
    """
    trace, results = current(), []

    def body(*values: Val) -> list[Val]:
        with trace.nested(what, may_assign=lent is not None) as scope:
            parameters = arguments.tracers(values, "" if lent else f"an argument of {what}")
            given = arguments.fill(parameters)
            if lent:
                lent.enter(parameters)
            if lent and lent.kept:
                lent.kept.enter(arguments.structure, given)
            else:
                trace.part(Record).repeated.append(scope)
            results.append(result_form(f(*given)))
            return [*results[0].values(), *map(hide, lent.leave(scope) if lent else ())]

    trace.order += order
    try:
        return graph.lambda_(builder(), arguments.types, body), results[0]
    finally:
        trace.order -= order


def traced_once(f: Callable[..., Any], examples: Sequence[Any], what: str, order: int = 0) -> Callable[..., Any]:
    """`f`, for a solver that calls it in many places on arguments like these."""
    arguments = Form.numeric(tuple(examples)).strong()
    callee, result = closure(f, arguments, what, order)

    def call(*args: Any) -> Any:
        builder()
        return result.build(graph.apply(callee, arguments.values(Form.numeric(args))))

    return call


def asarray(a: Any, dtype: Any = None) -> Any:
    """While tracing, a traced copy of a plain array, which traced values can index and be assigned into."""
    if not is_tracing():
        return np.asarray(a, dtype)
    with located():
        traced = as_tracer(a, dtype)
        return traced if traced is a and not a.weak else Tracer(traced.value)
