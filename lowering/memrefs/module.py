"""What surrounds the functions on memrefs: the entries that Python calls, and the globals."""

from __future__ import annotations

import math
from collections.abc import Collection
from functools import partial
from itertools import chain, count

from xdsl.dialects import func, memref
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FunctionType, MemRefType, ModuleOp, UnitAttr
from xdsl.ir import Attribute

from ...dialects import low
from ...dialects.core.errors import BadType, BadValue, Error, Unsupported, named
from ...dialects.core.settings import encode
from ...dialects.core.types import I64, layout_of
from ...dialects.core.verify import symbols_of
from ...passes.complex.signatures import seen_by_callers
from ...passes.rewriting.call_graph import CallGraph, functions_of
from ..code import Code, Reg, Unit, buffer
from ..code.blocks import settings
from ..code.kinds import signless
from ..code.target import Target
from ..memory.ownership import byte_count
from ..native import context, heap
from ..native.context import WORD, Words
from . import tickets
from .aliases import Flow
from .descriptors import Descriptor, Descriptors, Layout, kinds_of
from .functions import MemrefFunction
from .interface import PLAIN, as_tensors
from .tickets import Ticket

LARGEST_GLOBAL = 1 << 30


def lower_memrefs(module: ModuleOp, entries: Collection[str], target: Target) -> None:
    """Replaces all that the module holds by loop code for the entries."""
    lowering, functions = MemrefModule(module, target), functions_of(module)
    notes = {name: lowering.define_entry(functions[name]) for name in entries}
    while lowering.pending:
        lowering.define_body(lowering.pending.pop())
    module.attributes.pop(PLAIN, None)
    module.body.detach_block(module.body.block)
    lowering.unit.module.body.move_blocks(module.body)
    for name, function in functions_of(module).items():
        function.attributes.update(notes.get(name, {}))


class MemrefModule:
    def __init__(self, module: ModuleOp, target: Target) -> None:
        self.flow, self.symbols, self.unit = Flow(module), symbols_of(module), Unit(target)
        arguments = (x for f in functions_of(module).values() for block in f.body.blocks for x in block.args)
        self.frees_arguments = not self.flow.freed.isdisjoint(arguments)
        calls = CallGraph(module)
        self.recursive = {name for group in calls.components() if calls.is_recursive(group) for name in group}
        self.pending: list[func.FuncOp] = []
        self._wanted: set[str] = set()

    def body_of(self, name: str) -> str:
        """The function that others call. It takes the context and the spare tickets first."""
        if name not in self._wanted:
            function = self.symbols[name]
            if not isinstance(function, func.FuncOp) or function.is_declaration:
                raise Unsupported(f"@{name} has no body, and compiled code links with no other")
            self._wanted.add(name)
            self.pending.append(function)
        return f"low.body.{name}"

    def global_(self, use: memref.GetGlobalOp) -> str:
        """Even a constant is writable, so that a store into it does not end the process."""
        op, layout = self.symbols.get(name := use.name_.string_value()), Layout.of(use.memref.type)
        if not isinstance(op, memref.GlobalOp) or op.type != use.memref.type:
            raise BadValue(f"there is no memref.global @{name} of the type {use.memref.type}")
        if None in layout.shape or layout.strides is not None:
            raise BadType(f"a global must be static and row-major, unlike {op.type}")
        if name not in self._wanted:
            self._wanted.add(name)
            size = math.prod(op.type.get_shape()) * layout.dtype.itemsize
            if size > LARGEST_GLOBAL:
                raise BadValue(f"a global has at most {LARGEST_GLOBAL} bytes, and @{name} has {size}; use memref.alloc")
            attributes = {**settings(sym_name=name, bytes=size)}
            if isinstance(op.initial_value, DenseIntOrFPElementsAttr):
                if op.initial_value.type.get_shape() != op.type.get_shape() or len(op.initial_value.data.data) != size:
                    raise BadType(f"@{name} has the type {op.type}, but starts as {op.initial_value.type}")
                attributes["value"] = op.initial_value
            self.unit.module.body.block.add_op(low.VariableOp.create(attributes=attributes))
        return name

    def define_body(self, function: func.FuncOp) -> None:
        name, type = function.sym_name.data, function.function_type
        location = named(function.location, f"@{name}")
        try:
            takes, gives = [heap.OBJECT, buffer(I64), *kinds_of(type.inputs.data)], kinds_of(type.outputs.data)
        except Error as error:
            raise error.at(location) from None
        with self.unit.function(self.body_of(name), takes, gives, location=location) as (code, (ctx, spare, *given)):
            if name in self.recursive:
                context.check_stack(code, ctx, location)
            lowering = MemrefFunction(self, code, ctx, Words(code, spare))
            lowering.alive.update(() if self.frees_arguments else given)  # their tickets: the caller has checked them
            code.ret(*lowering.scope(function.body.block, given))

    def define_entry(self, function: func.FuncOp) -> dict[str, Attribute]:
        """It is called as that of a tensor program is. Gives what the runtime must know of it."""
        name, seen = function.sym_name.data, as_tensors(function)
        location, kinds = named(function.location, f"@{name}"), [heap.OBJECT, buffer(I64)]
        try:
            with self.unit.function(name, kinds, [], public=True, location=location) as (code, (ctx, words)):
                _Entry(code, ctx, words).call(self.body_of(name), function.function_type, seen)
        except Error as error:
            raise error.at(location) from None
        notes = {
            "low.signature": seen_by_callers(function, seen),
            "low.written": encode(self.flow.written_arguments(function)),
        }
        return {**notes, **dict.fromkeys(["low.loops", *["low.recursive"] * bool(self.recursive)], UnitAttr())}


class _Entry(Descriptors):
    """Reads the arguments from the caller's words, and copies the results there."""

    def __init__(self, code: Code, ctx: Reg, words: Reg) -> None:
        super().__init__(code, ctx, tickets.new_list(code))
        self.words, self.slots = words, count()

    def call(self, callee: str, type: FunctionType, seen: FunctionType) -> None:
        code = self.code
        given = [self.registers(it, self.argument(it, tensor)) for it, tensor in zip(type.inputs, seen.inputs)]
        arguments = [self.ctx, self.tickets.spare.record, *chain(*given)]
        registers = iter(code.call(callee, arguments, kinds_of(type.outputs.data)))
        context.propagate(code, self.ctx)
        results = [self.receive(it, registers) for it in type.outputs]
        for held, tensor in zip(results, seen.outputs):
            self.give(held, tensor)
        for held in results:
            if isinstance(held, Descriptor):  # it may be an argument, a global, or another result again
                ticket = Words(code, held.ticket)
                code.if_(ticket[Ticket.FREEABLE].ne(0) & self.is_alive(held), partial(self.tickets.free, ticket))
        self.tickets.close()

    def argument(self, type: Attribute, tensor: Attribute) -> Descriptor | Reg:
        code, static, dtype = self.code, layout_of(tensor)[0], signless(layout_of(tensor)[1])
        data = code.load_pointer(self.words, next(self.slots) * WORD, dtype)
        shape = [code.load(self.words, next(self.slots)) if n is None else n for n in static]
        return self.conformed(self.dense(data, shape), type) if isinstance(type, MemRefType) else code.load(data, 0)

    def give(self, held: Descriptor | Reg, tensor: Attribute) -> None:
        code, static, dtype = self.code, layout_of(tensor)[0], signless(layout_of(tensor)[1])
        slot = next(self.slots) * WORD
        if isinstance(held, Reg):
            code.store(held, code.load_pointer(self.words, slot, dtype), 0)
            return
        if None in static:
            object = heap.allocate(code, self.ctx, byte_count(code, held.shape, dtype), code.location)
            code.store_pointer(object, self.words, slot)
            for n in (n for n, known in zip(held.shape, static) if known is None):
                code.store(n, self.words, next(self.slots))
        self.copy(self.dense(code.load_pointer(self.words, slot, dtype), held.shape), held)
