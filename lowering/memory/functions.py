"""Lowers fused functions to loop code: control flow, calls, and the entry's calling convention."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, TensorType, TupleType, UnitAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.access import Access, access_of
from ...dialects.core.errors import Unsupported, named
from ...dialects.core.settings import encode
from ...dialects.core.types import I64, layout_of, leaves
from ...dialects.graph.control import IfOp
from ...dialects.graph.data import DataOp, TupleGetOp, TupleOp
from ...dialects.graph.loops import Loop
from ...dialects.tensor.kernel import BlankOp, KernelOp
from ...passes.complex.signatures import seen_by_callers
from ...passes.frozen.hoisting import PREPARES
from ...passes.rewriting.call_graph import CallGraph, functions_of, is_public
from ..code import Code, Reg, RegType, Unit, buffer
from ..code.target import Target
from ..kernels.choices import Choices
from ..kernels.nest import static
from ..kernels.profiling import Profiler
from ..native import context, heap, tape
from ..native.context import WORD
from ..trips.polls import Work
from .buffers import Buffers
from .chains import Chains, returned
from .frames import Placement
from .loops import LoopLowering
from .ownership import Donor, Held, Storage, dense, in_slot, is_scalar, kinds_of
from .records import lower_record_op
from .tapes import Marks, Tapes


@dataclass(frozen=True)
class _ModuleLowering:
    unit: Unit
    chains: Chains
    work: Work
    recursive: set[str]
    profiler: Profiler | None
    reorder_sums: bool
    decisions: dict[KernelOp, Choices] | None
    """Given for a dry run, which notes each kernel's schedule here and leaves out its loops."""

    def choices(self, kernel: KernelOp) -> Choices:
        choices = Choices(kernel.schedule, is_dry_run=self.decisions is not None)
        return choices if self.decisions is None else self.decisions.setdefault(kernel, choices)


def lower_functions(module: ModuleOp, target: Target, profile: bool = False, reorder_sums: bool = True) -> None:
    """Replaces the module's functions by loop code. Its data types stay, since entries take and give them."""
    code = _loop_code(module, target, Profiler() if profile else None, reorder_sums)
    data = [op for op in module.ops if isinstance(op, DataOp)]
    module.body.detach_block(module.body.block)
    code.body.move_blocks(module.body)
    for op in data:
        module.body.block.add_op(op.clone())


def schedule_kernels(module: ModuleOp, target: Target) -> None:
    """Completes each kernel's schedule. That depends on its operands' strides, so this plans the memory too."""
    _loop_code(module, target, decisions=(decisions := {}))
    for kernel, choices in decisions.items():
        kernel.schedule = choices.schedule()


def _loop_code(
    module: ModuleOp,
    target: Target,
    profiler: Profiler | None = None,
    reorder_sums: bool = True,
    decisions: dict[KernelOp, Choices] | None = None,
) -> ModuleOp:
    calls, functions = CallGraph(module), functions_of(module)
    recursive = {name for group in calls.components() if calls.is_recursive(group) for name in group}
    looping = {name for name, f in functions.items() if any(isinstance(op, Loop) for op in f.walk())}
    chains = Chains(functions, Tapes(module))
    program = _ModuleLowering(Unit(target), chains, Work(chains.members), recursive, profiler, reorder_sums, decisions)
    notes: dict[str, dict[str, Attribute]] = {}
    for name, function in functions.items():
        if not is_public(function):
            _lower_private(program, function)
            continue
        reached = calls.reachable([name]) | {name}
        own = replace(program, profiler=None) if PREPARES in function.attributes else program
        aliases, scratch = _lower_entry(own, function, optimize=name in looping)
        seen = seen_by_callers(function, function.function_type)
        notes[name] = {"low.signature": seen, "low.aliases": encode(sorted(aliases.items()))}
        notes[name] |= {"low.scratch": encode(sorted(scratch))} if scratch else {}
        flags = {"low.recursive": reached & recursive, "low.loops": reached & (recursive | looping)}
        notes[name] |= {flag: UnitAttr() for flag, holds in flags.items() if holds}
        if program.profiler:
            notes[name]["low.profile"] = program.profiler.table()
    for name, function in functions_of(program.unit.module).items():
        function.attributes.update(notes.get(name, {}))
    return program.unit.module


def _register_kinds(types: Sequence[Attribute], in_arguments: Container[int]) -> list[RegType]:
    return [kind for i, type in enumerate(types) if not (in_slot(type) or i in in_arguments) for kind in kinds_of(type)]


def _lower_private(program: _ModuleLowering, function: func.FuncOp) -> None:
    """Takes the context, its arguments, and a slot for each small result. It owns the objects that it is given.

    An argument that it updates is only lent to it, and is the slot for that result.
    """
    name, outputs, arguments = function.sym_name.data, function.function_type.outputs.data, function.body.block.args
    lent = program.chains.parameters[name]
    given = [type for i, type in enumerate(outputs) if in_slot(type) and i not in lent]
    kinds = [heap.OBJECT, *(kind for x in arguments for kind in kinds_of(x.type, x.index in lent.values()))]
    kinds += (kind for type in given for kind in kinds_of(type))
    with program.unit.function(name, kinds, _register_kinds(outputs, lent)) as (code, (ctx, *parameters)):
        lowering, registers = FunctionLowering(program, code, ctx, function), iter(parameters)
        if name in program.recursive:
            context.check_stack(code, ctx, named(function.location, f"@{name}"))
        lowering.hot = True
        for i, argument in enumerate(arguments):
            held = lowering.values[argument] = lowering.receive(argument.type, registers, i in lent.values())
            if i in lent.values() or not in_slot(argument.type):
                lowering.own(argument, held)
        slots = {i: lowering.values[arguments[j]] for i, j in lent.items()}
        slots |= {
            i: lowering.receive(type, registers) for i, type in enumerate(outputs) if in_slot(type) and i not in lent
        }
        lowering.open_frame()
        results = lowering.send(lowering.block(function.body.block), [*map(slots.get, range(len(outputs)))])  # pyright: ignore[reportArgumentType]
        lowering.close_frame()
        code.ret(*chain(*results))


def _lower_entry(program: _ModuleLowering, function: func.FuncOp, optimize: bool) -> tuple[dict[int, int], set[int]]:
    """Takes the context and an array of words, as docs/runtime.md lays out.

    Gives the results that reuse arguments, and the other arguments that it writes.
    """
    kinds = [heap.OBJECT, buffer(I64)]
    with program.unit.function(function.sym_name.data, kinds, [], True, optimize) as (code, (ctx, words)):
        lowering, position = FunctionLowering(program, code, ctx, function), count()
        attributes = [item.data for item in function.arg_attrs or ()] or [{}] * len(function.args)
        numbers = count()

        def argument(type: Attribute, donated: bool) -> Held | Reg:
            pointer, number = code.load_pointer(words, next(position) * WORD), next(numbers)
            if not isinstance(type, TensorType):
                return Held(Storage(pointer, unshared=False))
            static, dtype = layout_of(type)
            shape = [code.load(words, next(position)) if n is None else n for n in static]
            if not shape:
                return code.load(code.view(pointer, 0, dtype), 0)
            data = code.view(pointer, 0, dtype)
            return Held(Storage(donor=Donor(number, type, data) if donated else None), dense(data, shape))

        for value, attribute in zip(function.body.block.args, attributes):
            lowering.bind(value, [argument(type, "graph.donated" in attribute) for type in leaves(value.type)])
        types, places = leaves(*function.function_type.outputs), list[int]()
        for number, type in enumerate(types):
            places.append(next(position))
            for _ in range(heap.unknown_extents(type)):
                next(position)
            if heap.static_bytes(type) is not None:
                lowering.destinations[number] = code.view(
                    code.load_pointer(words, places[-1] * WORD), 0, layout_of(type)[1]
                )
        lowering.open_frame()
        chunks = tape.open_tape(code, ctx) if lowering.tapes.types else None
        results = lowering.block(function.body.block)
        slots = [
            Held(Storage(), dense(lowering.destinations[i], [*map(static, layout_of(type)[0])]))
            if i in lowering.destinations and not is_scalar(type)
            else None
            for i, type in enumerate(types)
        ]
        for number, registers in enumerate(lowering.send(results, slots)):
            if number not in lowering.destinations:
                code.store_pointer(registers[0], words, places[number] * WORD)
                for i, extent in enumerate(registers[1:], 1):
                    code.store(extent, words, places[number] + i)
            elif registers:
                code.store(registers[0], lowering.destinations[number], 0)
        lowering.close_frame()
        if chunks is not None:
            heap.release(code, ctx, chunks)
        return lowering.aliases, lowering.overwritten - {*lowering.aliases.values()}


class FunctionLowering(Buffers):
    def __init__(self, program: _ModuleLowering, code: Code, ctx: Reg, function: func.FuncOp) -> None:
        super().__init__(code, ctx, Placement(function, program.chains))
        self.chains = program.chains
        self.program = program
        self.tuples: dict[SSAValue, Sequence[Held | Reg]] = {}
        self.done: set[Operation] = set()
        """Operations that have run ahead of their loop's trips."""
        code.location = named(function.location, f"@{function.sym_name.data}")

    def open_frame(self) -> None:
        if self.placement.needs_frame:  # its size is known only once the function has been lowered
            size, self.settle_frame = self.code.later()
            self.frame_base = heap.allocate(self.code, self.ctx, size, self.code.location)

    def close_frame(self) -> None:
        if self.frame_base is not None:
            heap.release(self.code, self.ctx, self.frame_base)
            self.settle_frame(self.frame.settle())

    def bind(self, value: SSAValue, parts: Sequence[Held | Reg]) -> None:
        """Names an argument of the entry, or a field of one."""
        if isinstance(value.type, TupleType):
            self.tuples[value] = parts
            return
        self.values[value] = held = parts[0]
        if isinstance(held, Held) and held.storage.object is None:
            if value in self.placement.escaping:  # copied once here, rather than at each call or trip that takes it
                self.own(value, self.boxed(held))
            elif held.storage.donor is not None and value.owner is self.placement.body:
                self.own(value, held)

    def block(self, block: Block, moved: Sequence[SSAValue] = ()) -> list[SSAValue]:
        """Lowers all but the terminator, whose operands it gives. The caller must `send` them, or drop them."""
        *body, terminator = block.ops
        last = self.chains.last_uses(block)
        self.drop(value for value in (*block.args, *moved) if value not in last)
        if not self.depth:  # an argument that is never read is there to be assigned into, by a result of its own
            self.vacated.clear()
        marks = Marks(self.code, self.ctx, self.tapes.lifetimes(block, last), len(body))
        for position, op in enumerate((*body, terminator)):
            dying = self.dying = [x for x in self.chains.used(op) if last[x] is op and self.is_live(x)]
            if op is not terminator and op not in self.done:
                self.code.location = named(op.location, op.name)
                marks.before(op)
                self.lower(op)
                self.drop([*dying, *(result for result in op.results if result not in last)])
                marks.after(position, keeps_chunks=self.hot)
        return returned(terminator)

    def lower(self, op: Operation) -> None:
        code = self.code
        match op:
            case KernelOp() if self.program.profiler:
                with self.program.profiler.timing(code, self.ctx, op, self.shape):
                    self.kernel(op, self.program.choices(op))
            case KernelOp():
                self.kernel(op, self.program.choices(op))
            case tsr.ConstantOp():
                self.constant(op)
            case tsr.CheckOp():
                holds, *values = map(self.register, op.operands)
                context.fail_if(code, self.ctx, ~holds, op.error, op.message, code.location, values)
            case BlankOp():
                self.own(op.results[0], self.fresh(op.results[0], self.result_shape(op.results[0])))
            case tsr.Primitive() if is_scalar(op.results[0].type):
                self.own(op.results[0], self.scalar(op))
            case _ if access_of(op) is Access.ALIAS:
                self.same_memory(op)
            case IfOp():
                self.branch(op)
            case Loop():
                self.loop(op)
            case func.CallOp():
                self.call(op)
            case TupleGetOp():
                fields = op.operands[0].type.types.data  # pyright: ignore[reportAttributeAccessIssue]
                start = len(leaves(*fields[: op.index]))
                self.bind(op.results[0], self.tuples[op.operands[0]][start : start + len(leaves(fields[op.index]))])
            case _ if not (isinstance(op, TupleOp) or lower_record_op(self, op)):
                raise Unsupported("this operation cannot be lowered yet: run 'lower-to-loops'").at(code.location)

    def slots(self, results: Sequence[SSAValue], used: Sequence[SSAValue]) -> list[Held | None]:
        """The memory for those results that an operation does not hand over in registers. They own it already."""
        slots: list[Held | None] = []
        for result in results:
            if (base := self.chains.lent.get(result)) is not None:
                self.own(result, slot := self.exclusive(base, result, self.is_free(base, used)))
            elif slot := self.on_stack(result.type) if in_slot(result.type) else None:
                self.own(result, slot)
            slots.append(slot and Held(Storage(), slot.tensor))
        return slots

    def accept(self, values: Sequence[SSAValue], slots: Sequence[Held | None], registers: Iterator[Reg]) -> None:
        for value, slot in zip(values, slots):
            if slot is None:
                self.own(value, self.receive(value.type, registers))

    def branch(self, op: IfOp) -> None:
        """What dies here moves into both arms, so that either can update it in place."""
        slots = self.slots(op.results, self.chains.used(op))
        lent = {base: slot for x, slot in zip(op.results, slots) if slot and (base := self.chains.lent.get(x))}
        moved = [value for value in self.dying if value not in lent]
        self.drop(lent)
        before = {base: self.values[base] for base in lent}

        def arm(block: Block) -> list[Reg]:
            with self.nested(moved):
                for base, slot in lent.items():
                    self.own(base, slot)
                return list(chain(*self.send(self.block(block, [*moved, *lent]), slots)))

        then, otherwise = (region.block for region in op.regions)
        registers = self.code.if_(self.register(op.operands[0]), lambda: arm(then), lambda: arm(otherwise))
        self.values.update(before)
        self.forget(moved)
        self.accept(op.results, slots, iter(registers))

    def loop(self, op: Loop) -> None:
        was_hot, self.hot = self.hot, True
        LoopLowering(self, op).lower()
        self.hot = was_hot

    def call(self, op: func.CallOp) -> None:
        name, slots = op.callee.string_value(), self.slots(op.results, op.operands)
        lent = self.chains.parameters[name]
        in_place = {j: self.lend(slot, op.results[i].type) for i, j in lent.items() if (slot := slots[i])}
        sent = iter(self.send([x for j, x in enumerate(op.operands) if j not in in_place]))
        arguments = [self.ctx, *chain(*(in_place.get(j) or next(sent) for j in range(len(op.operands))))]
        arguments += (slot.tensor.data for i, slot in enumerate(slots) if slot and i not in lent)
        registers = self.code.call(name, arguments, _register_kinds(op.result_types, lent))
        context.propagate(self.code, self.ctx)
        self.accept(op.results, slots, iter(registers))
