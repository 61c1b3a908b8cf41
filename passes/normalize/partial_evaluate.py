"""The partial evaluator. It rebuilds functions in core form, apart from the closures that it cannot resolve."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr, TupleType
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass

from ...dialects import autodiff
from ...dialects.core.builder import Builder, Expand
from ...dialects.core.errors import Unsupported, named
from ...dialects.core.operators import Operator
from ...dialects.core.types import leaves
from ...dialects.core.value import Val
from ...dialects.core.verify import symbols_of
from ...dialects.graph import functions
from ...dialects.graph.data import PackOp, Symbols
from ...dialects.graph.functions import ApplyOp, FunctionOp, LambdaOp, free_values, function_type
from ..rewriting.call_graph import DISPATCH, CallGraph, fresh_name, functions_of, is_public, referenced_name
from ..rewriting.dead_code import eliminate_in
from ..rewriting.rebuild import share_named_extents
from .flatten import Environment, Flattener, assemble, dissolve, grouped
from .flatten_transforms import Callee, flatten_transform
from .inlining import InliningPolicy
from .references import promote_references
from .specialize import specialize
from .tail_calls import loop_tail_calls

MOST_ROUNDS = 8


@dataclass(frozen=True)
class PartialEvaluate(ModulePass):
    """Inlines known closures, resolves known branches and matches, and dissolves tuples and local references."""

    name = "partial-evaluate"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        specialize(op)
        partial_evaluate(op, public_names(op), Expand.NONE)


def public_names(module: ModuleOp) -> list[str]:
    return [name for name, f in functions_of(module).items() if is_public(f) and not f.is_declaration]


def partial_evaluate(
    module: ModuleOp, roots: Collection[str], expand: Expand, differentiable: bool = True
) -> list[func.FuncOp]:
    """Rebuilds the roots and private copies of what they call, and gives all of those.

    Unless the result has to be `differentiable`, checkpoints, custom rules and `stop_gradient` are dropped.
    """
    rebuilt: list[func.FuncOp] = []
    for _ in range(MOST_ROUNDS):
        rebuilt = _Round(module, roots, expand, differentiable).run()
        exposed = eliminate_in(module, rebuilt, roots)
        rebuilt = [function for function in rebuilt if function.parent is not None]
        changed = [promote_references(function) | loop_tail_calls(function) for function in rebuilt]
        if not exposed and not any(changed):
            break
    return rebuilt


def _flat(type: FunctionType) -> FunctionType:
    return function_type(*leaves(type))


def _dissolves(type: Attribute) -> bool:
    """Whether `dissolve` can take a value of this type to its leaves."""
    return all(map(_dissolves, type.types)) if isinstance(type, TupleType) else leaves(type) == [type]


class _Round:
    """One rebuild of everything that the roots reach. The module changes only at the end."""

    def __init__(self, module: ModuleOp, roots: Collection[str], expand: Expand, differentiable: bool) -> None:
        self.module, self.roots, self.expand, self.differentiable = module, dict.fromkeys(roots), expand, differentiable
        self.symbols: Symbols = symbols_of(module)
        self.graph = graph = CallGraph(module)
        others = [name for name, function in graph.functions.items() if is_public(function) and name not in self.roots]
        self.untouched = graph.reachable(others, avoiding=self.roots)
        self.policy = InliningPolicy(graph, roots)
        self._taken = set(self.symbols)
        self._copies: dict[str, str] = {}
        self._originals: dict[str, str] = {}
        self._summaries: dict[LambdaOp, tuple[list[SSAValue], int]] = {}

    def flat_name(self, name: str) -> str:
        """The name of a function's private, flat version: its own, unless someone needs the original."""
        function = self.graph.functions[name]
        if name in self.roots:
            needed = is_public(function) or function.function_type != _flat(function.function_type)
        else:
            needed = name in self.untouched and name not in self.graph.lifted
        if needed and name not in self._copies:
            copy = self._copies[name] = fresh_name(f"{name}.flat", self._taken)
            self._taken.add(copy)
            self._originals[copy] = name
        return self._copies.get(name, name)

    def summary(self, op: LambdaOp) -> tuple[list[SSAValue], int]:
        """A lambda's captures and size."""
        if op not in self._summaries:
            self._summaries[op] = free_values(op), sum(1 for _ in op.walk())
        return self._summaries[op]

    def run(self) -> list[func.FuncOp]:
        bodies: dict[str, Block] = {}
        pending = list(self.roots)
        while pending:
            if (name := pending.pop()) not in bodies:
                original = self.graph.functions[self._originals.get(name, name)]
                bodies[name] = _Evaluator(self).function_body(original, keep_tuples=name in self.roots)
                if len(self.graph.functions) > 1 or self._copies:
                    pending += filter(None, map(referenced_name, bodies[name].walk()))
        return [self._install(name, body) for name, body in bodies.items()]

    def _install(self, name: str, body: Block) -> func.FuncOp:
        assert body.last_op is not None
        type = FunctionType.from_lists(body.arg_types, body.last_op.operand_types)
        if name in self._originals:
            original = self.graph.functions[self._originals[name]]
            function = func.FuncOp(name, type, Region(body), StringAttr("private"))
            function.location = original.location
            self.module.body.block.insert_op_after(function, original)
            return function
        function = self.graph.functions[name]
        function.body.detach_block(function.body.block)
        function.body.add_block(body)
        if type != function.function_type:
            function.function_type, function.arg_attrs, function.res_attrs = type, None, None
        return function


@dataclass
class _Closure:
    """A `graph.lambda` or `graph.function` that the evaluator has met, and the values that it captured."""

    op: Operation
    captured: Environment


@dataclass
class _Unfolding:
    """An attempt to unfold a recursion completely, in a block that is thrown away if it gets stuck."""

    cycle: str
    block: Block
    stuck: bool = False


class _Evaluator(Flattener):
    """Builds one function.

    A closure starts as a lambda without a body. Most are only ever applied, and so inlined; the others get their
    bodies at the end. Nested closures are therefore not built once for each level.
    """

    def __init__(self, round: _Round) -> None:
        super().__init__(Builder(expand=round.expand), round.symbols)
        self.round, self.policy = round, round.policy
        self.closures: dict[Val, _Closure] = {}
        self.hollow: list[Val] = []
        self.running: set[Val] = set()
        self.unfolding: _Unfolding | None = None

    def function_body(self, function: func.FuncOp, keep_tuples: bool) -> Block:
        builder, type = self.builder, function.function_type
        if function.is_declaration:
            raise Unsupported(f"@{function.sym_name.data} has no body").at(function.location)
        if not (keep_tuples and all(map(_dissolves, (*type.inputs, *type.outputs)))):
            type = _flat(type)
        block, end = Block(arg_types=type.inputs.data), function.body.block.last_op
        assert end is not None
        if type == function.function_type:
            for new, old in zip(block.args, function.args):
                new.name_hint = old.name_hint
        with builder.inside(block) as arguments:
            builder.location = named(function.location, f"@{function.sym_name.data}")
            results = iter(self.inline(function, [leaf for argument in arguments for leaf in dissolve(argument)]))
            builder.location = end.location
            builder.insert(func.ReturnOp(*(assemble(builder, output, results).ssa for output in type.outputs)))
        self.fill_escaping_closures()
        return block

    def rebuild(self, op: Operation) -> Sequence[Val]:
        match op:
            case autodiff.StopGradientOp() | autodiff.ListedOp() if not self.round.differentiable:
                return self.operands(op)
            case Operator():
                return self.copy(op, self.operands(op))
            case LambdaOp():
                return [self.closure(op, {value: self.environment[value] for value in self.round.summary(op)[0]})]
            case FunctionOp():
                return [self.closure(op, {})]
            case func.CallOp():
                return self.call(op.callee.string_value(), self.operands(op))
            case functions.Calling():
                callees, arguments = self.callees(op), self.leaves_of(op.arguments)
                is_call = isinstance(op, autodiff.CheckpointOp | autodiff.CustomVjpOp) and not self.round.differentiable
                if is_call or isinstance(op, ApplyOp):
                    return callees[0](arguments)
                assert isinstance(op, autodiff.Transform)
                return flatten_transform(self.builder, op, callees, arguments, self.symbols)
        return super().rebuild(op)

    def callees(self, op: functions.Calling) -> list[Callee]:
        if name := referenced_name(op):
            return [partial(self.call, name, eagerly=True)]
        return [partial(self.apply, closure) for closure in self.leaves_of(op.closures)]

    def activate(self, block: Block, arguments: Sequence[Val], captured: Environment) -> list[Val]:
        outer, self.environment = self.environment, dict(captured)
        results = self.block(block, arguments)
        self.environment = outer
        return results

    # Closures

    def closure(self, op: Operation, captured: Environment) -> Val:
        type = _flat(function_type(*op.result_types))
        body = Region(Block(arg_types=type.inputs.data))
        (value,) = self.builder.insert(LambdaOp.create(result_types=[type], regions=[body]))
        self.closures[value] = _Closure(op, captured)
        self.hollow.append(value)
        return value

    def apply(self, value: Val, arguments: Sequence[Val]) -> list[Val]:
        op = self.closures[value].op if value in self.closures else None
        # A closure that is applied while it runs is recursive.
        if value in self.running or not (op or value.made_by(PackOp)):
            return functions.apply(value, arguments)
        if isinstance(op, LambdaOp) and not self.policy.affords(op, self.round.summary(op)[1], self.depth):
            return functions.apply(value, arguments)
        return self.enter(value, arguments)

    def enter(self, value: Val, arguments: Sequence[Val]) -> list[Val]:
        self.running.add(value)
        if known := value.made_by(PackOp):
            results = self.call(known[0].variant, [*known[1], *arguments], eagerly=True)
        elif name := referenced_name((closure := self.closures[value]).op):
            results = self.call(name, arguments, eagerly=True)
        else:
            results = self.activate(closure.op.regions[0].block, arguments, closure.captured)
        self.running.remove(value)
        return results

    def fill_escaping_closures(self) -> None:
        """Filling one may make others escape, those that it captures among them."""
        unused: dict[SSAValue, Val] = {}
        while self.hollow:
            value = self.hollow.pop()
            op = value.ssa.owner
            assert isinstance(op, LambdaOp)
            if value.ssa.first_use is None:
                unused[value.ssa] = value
            else:
                self.builder.location = op.location
                with self.builder.inside(op.body) as arguments:
                    self.builder.yield_(self.enter(value, arguments), op.type.outputs.data)
            if not self.hollow:
                self.hollow = [unused.pop(ssa) for ssa in list(unused) if ssa.first_use is not None]
        for op in (ssa.owner for ssa in unused):
            if isinstance(op, Operation) and op.parent is not None:
                op.detach()

    # Calls

    def call(self, name: str, arguments: Sequence[Val], eagerly: bool = False) -> list[Val]:
        function = self.round.graph.functions[name]
        if DISPATCH in function.attributes:
            return self.apply(arguments[0], arguments[1:])
        if name in self.policy.cycles:
            if (results := self.unfold(function, arguments)) is not None:
                return results
        elif not function.is_declaration and self.policy.inlines(name, self.depth, eagerly):
            return self.inline(function, arguments)
        return functions.call(self.builder, self.round.flat_name(name), _flat(function.function_type), arguments)

    def inline(self, function: func.FuncOp, arguments: Sequence[Val]) -> list[Val]:
        if function.arg_attrs:
            groups = grouped(function.function_type.inputs, arguments)
            shared = share_named_extents(function, [group[0] if group else self.builder.scalar(0) for group in groups])
            arguments = [leaf for x, group in zip(shared, groups) for leaf in [x, *group[1:]][: len(group)]]
        return self.activate(function.body.block, arguments, {})

    def unfold(self, function: func.FuncOp, arguments: Sequence[Val]) -> list[Val] | None:
        """The results of a recursive function, if known arguments decide all of its recursion."""
        name, outer = function.sym_name.data, self.unfolding
        cycle = self.policy.cycles[name]
        if outer and outer.cycle == cycle:
            # In any other block, a run-time condition guards the call.
            outer.stuck = outer.stuck or self.builder.block is not outer.block
            outer.stuck = outer.stuck or not self.policy.unfolds(name, self.depth)
            return None if outer.stuck else self.inline(function, arguments)
        if not any(x.known is not None or x.made_by(PackOp) for x in arguments):
            return None
        attempt = self.unfolding = _Unfolding(cycle, Block())
        with self.builder.inside(attempt.block):
            results = self.unfold(function, arguments)
        self.unfolding = outer
        if attempt.stuck:
            attempt.block.drop_all_references()
            return None
        self.builder.adopt(attempt.block)
        return results
