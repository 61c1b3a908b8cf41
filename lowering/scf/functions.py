"""Lowers fused functions to plain loop nests: their control flow, their calls and their constants."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, StringAttr, TensorType, TupleType, UnitAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.access import Access, SumOfProducts
from ...dialects.core.errors import Unsupported, named
from ...dialects.core.operators import Primitive
from ...dialects.core.types import RefType, leaves
from ...dialects.graph import data
from ...dialects.graph.control import IfOp
from ...dialects.graph.loops import Loop
from ...dialects.syntax.operations import to_dense
from ...dialects.tensor.kernel import BlankOp, KernelOp
from ...dialects.upstream.memref import GlobalOp
from ...passes.complex.signatures import INTERLEAVED
from ...passes.rewriting.call_graph import functions_of, is_public
from ..code import Reg, Unit
from ..code.kinds import signless
from ..code.target import Target
from ..memory.chains import returned
from ..memrefs.interface import PLAIN, holds_memrefs, mark_unsigned
from . import tapes
from .code import Buffer, NestCode, name, shaped
from .nests import memref_kind
from .ownership import Ownership, kinds_of
from .stacks import Stacks
from .tidy import tidy


def lower_to_nests(module: ModuleOp) -> None:
    """Replaces all that the module holds."""
    program = _ModuleLowering(module)
    functions = [_FunctionLowering(program, function).define() for function in functions_of(module).values()]
    module.body.detach_block(module.body.block)
    module.body.add_block(Block([*program.globals.values(), *functions]))
    if not holds_memrefs(module):
        module.attributes[PLAIN] = UnitAttr()


class _ModuleLowering:
    def __init__(self, module: ModuleOp) -> None:
        self.variants, self.unit = data.variants(module), Unit(Target.host())
        self.globals: dict[Attribute, GlobalOp] = {}
        self._taken = set(functions_of(module))

    def symbol_of(self, constant: tsr.ConstantOp) -> str:
        if (literal := constant.literal) not in self.globals:
            symbol = f"constant{len(self.globals)}"
            while symbol in self._taken:
                symbol += "x"
            properties = {"sym_name": StringAttr(symbol), "sym_visibility": StringAttr("private")}
            array = constant.array
            value = to_dense(array.view(signless(array.dtype)))
            properties |= {"type": memref_kind(literal.type).type, "initial_value": value, "constant": UnitAttr()}
            self.globals[literal] = GlobalOp.create(properties=properties, location=constant.location)
        return self.globals[literal].sym_name.data


def _used(op: Operation) -> dict[SSAValue, None]:
    """With those of its regions. A tuple is built only to be returned, so its fields are used there."""
    return {x: None for inner in op.walk() for x in (returned(inner) if inner.next_op is None else inner.operands)}


class _FunctionLowering(Ownership):
    def __init__(self, program: _ModuleLowering, source: func.FuncOp) -> None:
        function = func.FuncOp(source.sym_name.data, ((), ()), Region(Block()), source.sym_visibility)
        function.location = source.location
        if INTERLEAVED in source.attributes:
            function.attributes[INTERLEAVED] = source.attributes[INTERLEAVED]
        super().__init__(NestCode(program.unit, function, named(source.location, f"@{source.sym_name.data}")))
        self.program, self.source = program, source
        self.tuples: dict[SSAValue, Sequence[Buffer | Reg]] = {}

    def define(self) -> func.FuncOp:
        code, body, type = self.code, self.source.body.block, self.source.function_type
        for leaf in leaves(*type.inputs, *type.outputs):
            if isinstance(leaf, RefType) or (is_public(self.source) and not isinstance(leaf, TensorType)):
                message = f"upstream's dialects have no type for the argument or result {leaf}"
                advice = "" if isinstance(leaf, RefType) else "make the function private, or "
                raise Unsupported(f"{message}; {advice}use 'lower-to-loops'").at(code.location)
        hints = [x.name_hint or f"arg{x.index}" for x in body.args for _ in kinds_of(leaves(x.type))]
        registers = iter(code.open(kinds_of(leaves(*type.inputs)), hints))
        for argument in body.args:
            self.bind(argument, [self.receive(registers) for _ in leaves(argument.type)])
        with self.nested():
            results = self.send_all(self.block(body))
        code.finish(results)
        if is_public(self.source):
            mark_unsigned(code.function, leaves(*type.inputs), leaves(*type.outputs))
        tidy(code.function)
        return code.function

    def bind(self, value: SSAValue, parts: Sequence[Buffer | Reg]) -> None:
        if isinstance(value.type, TupleType):
            self.tuples[value] = parts
        else:
            self.values[value] = parts[0]

    def send_all(self, values: Sequence[SSAValue]) -> list[Reg]:
        """At the end of a block, where all that it owns is dying."""
        return self.send(values, list(self.owned))

    def block(self, block: Block) -> list[SSAValue]:
        """Lowers all but the terminator, whose operands it gives."""
        *body, terminator = block.ops
        uses = {op: _used(op) for op in block.ops}
        last = {value: op for op, used in uses.items() for value in used}
        self.drop([value for value in self.owned if value not in last])
        for op in body:
            self.code.location = named(op.location, op.name)
            self.lower(op, dying := [x for x in uses[op] if last[x] is op])
            self.drop([*dying, *(result for result in op.results if result not in last)])
        return returned(terminator)

    def lower(self, op: Operation, dying: Sequence[SSAValue]) -> None:
        code = self.code
        match op:
            case KernelOp():
                self.run_kernel(op, dying)
            case tsr.CheckOp():
                code.require(self.at(op.operands[0]), op.message.replace("{}", "?"), op.error)
            case Primitive() | tsr.ConstantOp():
                self.primitive(op)
            case IfOp():
                self.branch(op, dying)
            case Loop():
                self.loop(op, dying)
            case func.CallOp():
                arguments = [reg for x in op.operands for reg in self.registers(self.values[x])]
                self.accept(op.results, iter(code.invoke(op.callee, arguments, kinds_of(op.result_types))))
            case data.VariantOp():
                self.variant(op, dying)
            case data.TupleGetOp():
                fields = cast(TupleType, op.operands[0].type).types.data
                start = len(leaves(*fields[: op.index]))
                self.bind(op.results[0], self.tuples[op.operands[0]][start : start + len(leaves(fields[op.index]))])
            case data.TupleOp():
                pass
            case _:
                message = "upstream's dialects have no references, and this one cannot be turned into a value"
                raise Unsupported(f"{message}; 'lower-to-loops' takes it").at(code.location)

    def primitive(self, op: Primitive | tsr.ConstantOp) -> None:
        code, (result,) = self.code, op.results
        shape, kind = self.shape(result), memref_kind(result.type)
        match op:
            case _ if not shape:
                self.values[result] = self.at(result)
            case _ if 0 in shape or isinstance(op, BlankOp):
                self.own(result, self.allocate(result, shape, op))
            case tsr.ConstantOp():
                self.values[result] = code.global_buffer(self.program.symbol_of(op), kind)
            case SumOfProducts():
                self.own(result, self.sum_of_products(op))
            case tsr.ConcatenateOp():
                self.own(result, self.concatenation(op))
            case Primitive(access=Access.ALIAS) if isinstance(source := self.values[op.operands[0]], Buffer):
                change = code.retyped if isinstance(op, tsr.Identity) else code.reshaped
                self.alias(result, change(source, kind, shape), op.operands[0])
            case _:
                target = self.allocate(result, shape, op)
                code.each(shape, lambda point: code.write(self.at(result, point), target, point))
                self.own(result, target)

    def run_kernel(self, op: KernelOp, dying: Sequence[SSAValue]) -> None:
        code, updated = self.code, dict[int, Buffer]()
        for i, result in enumerate(op.results):
            if (base := op.updated_operand(i)) is None:
                continue
            if isinstance(first := self.values[base], Reg):
                updated[i] = code.allocate(shaped((), first.dtype), (), "cell")
                code.write(first, updated[i])
            else:
                is_free = base in dying and op.body.args[op.operands.index(base)].has_one_use()
                taken = self.take(base, [base] if is_free and op.operands.count(base) == 1 else [])
                updated[i] = code.retyped(taken, memref_kind(result.type), taken.shape)
        for result, held in zip(op.results, self.kernel(op, updated)):
            if isinstance(held, Buffer) and not held.shape:
                self.values[result] = code.read(held)
                code.free(held.memref)
            else:
                self.own(result, held)

    def branch(self, op: IfOp, dying: Sequence[SSAValue]) -> None:
        """What dies here moves into both arms, so that either can update it in place."""
        moved = self.released(dying)
        self.owned = {value: allocation for value, allocation in self.owned.items() if value not in moved}

        def arm(region: Region) -> list[Reg]:
            with self.nested(moved):
                return self.send_all(self.block(region.block))

        results = self.code.if_(self.at(op.operands[0]), lambda: arm(op.regions[0]), lambda: arm(op.regions[1]))
        self.accept(op.results, iter(results))

    def loop(self, op: Loop, dying: Sequence[SSAValue]) -> None:
        code, count = self.code, len(op.initial)
        captured = {x for region in op.regions for inner in region.block.ops for x in _used(inner)}
        bounds = [self.at(x) for x in op.operands[: op.bounds]]
        trips = name(code.max(bounds[1], bounds[0]) - bounds[0], "trips") if bounds else None
        stacks = Stacks(self, op, trips)
        first = [*stacks.initial, *self.send(op.initial, [x for x in dying if x not in captured])]

        def carried(state: Sequence[Reg]) -> list[Reg]:
            return [name(reg, "state") for reg in state][len(stacks.initial) :]

        def test(trip: Reg, *state: Reg) -> Reg:
            name(trip, "trip")
            with self.nested():
                block, registers = op.regions[0].block, iter(carried(state))
                self.values.update((argument, self.receive(registers)) for argument in block.args)
                return self.at(self.block(block)[0])

        def body(trip: Reg, *state: Reg) -> list[Reg]:
            with self.nested():
                self.accept(op.carried(op.body), iter(carried(state)))
                following = self.block(op.body)[:count]
                return [*stacks.push(trip, iter(state)), *self.send_all(following)]

        def counted(i: Reg, *state: Reg) -> list[Reg]:
            self.values[op.body.args[0]] = name(i, "trip")
            return body(i - bounds[0], *state)

        if trips is not None:
            last = code.for_(bounds[0], bounds[1], 1, counted, first)
        else:
            trips, *last = code.while_(
                test, lambda trip, *state: [name(trip, "trip") + 1, *body(trip, *state)], [0, *first]
            )
        stacks.finish(trips, registers := iter(last))
        self.accept(op.results[:count], registers)

    def variant(self, op: data.VariantOp, dying: Sequence[SSAValue]) -> None:
        code, tag = self.code, list(self.program.variants[op.sum_type]).index(op.variant)
        if any(isinstance(type, RefType) for type in op.fields):
            raise Unsupported("upstream's dialects have no references; 'lower-to-loops' takes them").at(code.location)
        fields = list(op.operands if isinstance(op, data.PackOp) else op.results)
        nested = [i for i, field in enumerate(fields) if not isinstance(field.type, TensorType)]
        rest = fields.pop(nested[-1]) if nested else None
        if isinstance(op, data.PackOp):
            start = None if rest is None else self.take(rest, [rest] if rest in dying and rest not in fields else [])
            self.own(op.results[0], tapes.packed(code, start, [self.values[x] for x in fields], tag))
            return
        source = self.buffer(op.operands[0])
        matches = tapes.tag_of(code, source).eq(tag)
        if isinstance(op, data.IsOp):
            self.values[op.results[0]] = matches
            return
        code.require(matches, f"the value is not a {op.variant}")
        kinds = [memref_kind(x.type) if isinstance(x.type, TensorType) else tapes.TAPE for x in fields]
        front, parts = tapes.unpacked(code, source, kinds)
        for field, part in zip([*fields, rest], [*parts, front]):
            if field is not None:
                self.alias(field, part, op.operands[0])
