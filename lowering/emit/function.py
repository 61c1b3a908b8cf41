"""Functions, calls and structured control flow, written straight as blocks and phis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.dialects import func, scf
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import low
from ...dialects.core.errors import Unsupported, named
from ...dialects.core.types import F32, F64
from ..code.control import UNLIKELY
from ..code.kinds import RegType
from . import arithmetic, memory  # noqa: F401 - they fill RULES
from .spelling import global_name, returned, type_of
from .writer import RULES, Writer, rule

if TYPE_CHECKING:
    from .module import Partition

FORK = "pullback_parallel"
"""`FORK(task, environment, count)` runs `task(environment, i)` for each `i` below `count`, and waits."""

Edge = tuple[str, Sequence[str]]
"""The block that control comes from, and the operands that it brings."""


class FunctionWriter(Writer):
    def __init__(self, part: Partition, name: str, attributes: str) -> None:
        super().__init__(part)
        self.name, self.attributes, self.result = name, attributes, "void"

    def define(self, op: func.FuncOp) -> None:
        self.result = returned([type_of(self.part.kind(type)) for type in op.function_type.outputs])
        block = op.body.block
        self.bind(block.args, (self.fresh() for _ in block.args))
        self.leave(self.write(block).operands)
        self.finish(", ".join(map(self.typed, block.args)))

    def finish(self, parameters: str) -> None:
        head = f"{self.result} {global_name(self.name)}({parameters}) {self.attributes} #0 {{"
        self.part.definitions[self.name] = "define", "\n".join([head, "entry:", *self.prologue, *self.lines, "}"])

    def write(self, block: Block) -> Operation:
        """Writes all but the block's terminator, which it returns."""
        op, operands = block.first_op, self.operands
        assert op is not None
        while (following := op.next_op) is not None:
            write = RULES.get(type(op))
            if write is None:
                raise Unsupported("this operation is not loop code").at(named(op.location, op.name))
            if (result := write(self, op)) is not None:
                operands[op.results[0]] = result
            op = following
        return op

    def edge(self, values: Sequence[SSAValue]) -> Edge:
        return self.block, [self.operands[value] for value in values]

    def phis(self, values: Sequence[SSAValue], *edges: Edge) -> list[str]:
        return [
            f"{self.operands[value]} = phi {self.type(value)} "
            + ", ".join(f"[{operands[i]}, %{block}]" for block, operands in edges)
            for i, value in enumerate(values)
        ]

    def join(self, block: str, values: Sequence[SSAValue], *edges: Edge) -> None:
        self.start(block)
        self.bind(values, (self.fresh() for _ in values))
        self.lines += self.phis(values, *edges)

    def enter_loop(self, block: str, values: Sequence[SSAValue]) -> int:
        """Starts a loop's first block. Returns the line for its phis, which have to wait for the back edge."""
        self.start(block)
        self.bind(values, (self.fresh() for _ in values))
        self.lines.append("")
        return len(self.lines) - 1

    def leave(self, values: Sequence[SSAValue]) -> None:
        if len(values) == 1:
            self.lines.append(f"ret {self.typed(values[0])}")
            return
        packed = "" if self.result == "void" else "zeroinitializer"
        for i, value in enumerate(values):
            packed = self.compute(f"insertvalue {self.result} {packed}, {self.typed(value)}, {i}")
        self.lines.append(f"ret {self.result} {packed}")


@rule(scf.ForOp)
def _for(w: FunctionWriter, op: scf.ForOp) -> None:
    """The test is at the bottom, where LLVM's passes would move it."""
    body, done, block = w.fresh("for"), w.fresh("done"), op.body.block
    (before, (start, stop, step, *initial)), skipped = w.edge(op.operands), list[Edge]()
    if "%" not in start + stop and int(start) < int(stop):
        w.lines.append(f"br label %{body}")
    else:
        enters = w.compute(f"icmp slt {w.typed(op.operands[0])}, {stop}")
        w.lines.append(f"br i1 {enters}, label %{body}, label %{done}")
        skipped.append((before, initial))
    line = w.enter_loop(body, block.args)
    latch, carried = w.edge(w.write(block).operands)
    following = w.compute(f"add nsw {w.typed(block.args[0])}, {step}")
    repeats = w.compute(f"icmp slt {w.type(block.args[0])} {following}, {stop}")
    w.lines.append(f"br i1 {repeats}, label %{body}, label %{done}")
    w.lines[line] = "\n".join(w.phis(block.args, (before, [start, *initial]), (latch, [following, *carried])))
    w.join(done, op.results, (latch, carried), *skipped)


@rule(scf.WhileOp)
def _while(w: FunctionWriter, op: scf.WhileOp) -> None:
    test, body, done = w.fresh("while"), w.fresh("do"), w.fresh("done")
    before, after, entry = op.before_region.block, op.after_region.block, w.edge(op.operands)
    w.lines.append(f"br label %{test}")
    line = w.enter_loop(test, before.args)
    _, (condition, *passed) = w.edge(w.write(before).operands)
    w.lines.append(f"br i1 {condition}, label %{body}, label %{done}")
    w.start(body)
    w.bind((*after.args, *op.results), passed * 2)
    back = w.edge(w.write(after).operands)
    w.lines.append(f"br label %{test}")
    w.lines[line] = "\n".join(w.phis(before.args, entry, back))
    w.start(done)


@rule(scf.IfOp)
def _if(w: FunctionWriter, op: scf.IfOp) -> None:
    then, otherwise, done = w.fresh("then"), w.fresh("else"), w.fresh("done")
    last = (terminator := op.true_region.block.last_op) and terminator.prev_op
    is_rare = UNLIKELY in op.attributes or (isinstance(last, low.ReturnOp) and not last.operands)
    w.lines.append(f"br {w.typed(op.operands[0])}, label %{then}, label %{otherwise}{', !prof !0' * is_rare}")
    edges: list[Edge] = []
    for label, region in zip((then, otherwise), op.regions):
        w.start(label)
        edges.append(w.edge(w.write(region.block).operands if region.blocks else ()))
        w.lines.append(f"br label %{done}")
    w.join(done, op.results, *edges)


@rule(low.ReturnOp)
def _return(w: FunctionWriter, op: low.ReturnOp) -> None:
    w.leave(op.operands)
    w.start(w.fresh("unreachable"))


class _Captures(dict[SSAValue, str]):
    """A task's operands. What it has not defined itself, it takes from the function around it."""

    def __init__(self, outer: FunctionWriter) -> None:
        self.outer, self.captured = outer, list[SSAValue]()

    def __missing__(self, value: SSAValue) -> str:
        operand = self.outer.operands[value]
        if operand.startswith("%"):
            operand = f"%capture{len(self.captured)}"
            self.captured.append(value)
        self[value] = operand
        return operand


@rule(scf.ParallelOp)
def _parallel(w: FunctionWriter, op: scf.ParallelOp) -> None:
    _, bounds = w.edge(op.operands)
    if len(bounds) != 3 or bounds[::2] != ["0", "1"]:
        raise Unsupported("tasks must be counted from 0 in steps of 1").at(named(op.location, op.name))
    task = FunctionWriter(w.part, w.fresh(f"task.{w.name}."), w.attributes)
    task.operands = captures = _Captures(w)
    task.bind(op.body.block.args, ["%task"])
    task.write(op.body.block)
    task.leave(())
    record = "{" + ", ".join(map(w.type, captures.captured)) + "}"
    environment = w.allocate(record)
    for i, value in enumerate(captures.captured):
        field = w.compute(f"getelementptr inbounds {record}, ptr {environment}, i32 0, i32 {i}")
        w.lines.append(f"store {w.typed(value)}, ptr {field}, align 1")
        task.prologue.append(f"%field{i} = getelementptr inbounds {record}, ptr %environment, i32 0, i32 {i}")
        task.prologue.append(f"{captures[value]} = load {w.type(value)}, ptr %field{i}, align 1")
    task.finish("ptr %environment, i64 %task")
    is_own = FORK in w.part.symbols.linker_names
    fork = w.part.refer(FORK) if is_own else w.part.external(FORK, "void", ["ptr", "ptr", "i64"])
    w.lines.append(f"call void {fork}(ptr {global_name(task.name)}, ptr {environment}, i64 {bounds[1]})")


@rule(func.CallOp)
def _call(w: FunctionWriter, op: func.CallOp) -> None:
    w.call(w.part.refer(op.callee.root_reference.data), op.operands, op.results)


@rule(low.CallCOp)
def _call_c(w: FunctionWriter, op: low.CallCOp) -> None:
    result = returned([w.type(value) for value in op.results])
    w.call(w.part.external(op.symbol, result, [w.type(value) for value in op.operands]), op.operands, op.results)


@rule(low.CallIndirectOp)
def _call_indirect(w: FunctionWriter, op: low.CallIndirectOp) -> None:
    w.call(w.operands[op.operands[0]], op.operands[1:], op.results)


@rule(low.VacateOp)
def _vacate(w: FunctionWriter, op: low.VacateOp) -> None:
    prefix = "xmm" if w.part.target.architecture == "x86_64" else "v"
    clobbers = ",".join(f"~{{{prefix}{number}}}" for number in range(w.part.target.registers))
    w.lines.append(f'call void asm sideeffect "", "{clobbers}"()')


@rule(low.BarrierOp)
def _barrier(w: FunctionWriter, op: low.BarrierOp) -> None:
    """LLVM ends the process if it cannot give each operand a register, so it is told only of those that have one."""
    target = w.part.target

    def fills_a_register(kind: RegType) -> bool:
        return kind.dtype in (F32, F64) and kind.lanes * kind.dtype.itemsize == target.vector_bytes

    held = [x for x in op.operands if fills_a_register(w.kind(x))][: target.registers - 2]
    constraints = ("v," if target.architecture == "x86_64" else "w,") * len(held)
    w.lines.append(f'call void asm sideeffect "", "{constraints}~{{memory}}"({", ".join(map(w.typed, held))})')


@rule(low.IntrinsicOp)
def _intrinsic(w: FunctionWriter, op: low.IntrinsicOp) -> None:
    """LLVM's parser declares intrinsics itself, and completes their names from the types."""
    if op.symbol == "stackrestore":  # The frame must stay within reach when the stack pointer moves to another stack.
        w.attributes += ' "frame-pointer"="all"'
    w.call(global_name(f"llvm.{op.symbol}"), op.operands, op.results)
