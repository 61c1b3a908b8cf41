"""A function as a dataflow graph, in Graphviz's language. Kernels and other regions are boxes around their parts."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from itertools import count

from xdsl.dialects import func
from xdsl.dialects.builtin import NameLoc, SymbolRefAttr, TensorType
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue
from xdsl.traits import IsTerminator

from ..dialects import tensor as tsr
from ..dialects.core.errors import BadValue, Unsupported, describe
from ..dialects.core.settings import decode
from ..dialects.tensor.kernel import KernelOp

FORWARD, BACKWARD, BOUNDARY = "#cfe3f7", "#fbd9b5", "#eeeeee"
LONGEST_LINE = 48


def to_dot(function: func.FuncOp) -> str:
    lines = [
        f"digraph {_quoted(function.sym_name.data)} {{",
        f"label={_quoted(f'@{function.sym_name.data}', 'blue: forward, orange: backward')}; labelloc=t",
        'fontname="Helvetica"; fontsize=11; edge [color="#666666", arrowsize=0.6]',
        'node [shape=box, style="rounded,filled", color="#666666", fontname="Helvetica", fontsize=10]',
    ]
    drawing = _Drawing()
    lines += drawing.arguments(function.body.block, ())
    lines += drawing.operations(function.body.block)
    return "\n".join([*lines, *drawing.edges, "}", ""])


def render(dot: str, format: str) -> bytes:
    if (program := shutil.which("dot")) is None:
        raise Unsupported(f"{format.upper()} needs Graphviz's `dot` on the PATH; a .dot file does not")
    done = subprocess.run([program, f"-T{format}"], input=dot.encode(), capture_output=True)
    if done.returncode:
        raise BadValue(f"Graphviz failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


class _Drawing:
    def __init__(self) -> None:
        self.numbers = count()
        self.nodes: dict[SSAValue, str] = {}
        self.edges: list[str] = []

    def node(self, label: list[str], colour: str, sources: Sequence[SSAValue], style: str) -> tuple[str, str]:
        """A new node's name, and its statement."""
        name = f"n{next(self.numbers)}"
        origins = dict.fromkeys(self.nodes.get(_origin(source)) for source in sources)
        self.edges += [f"{origin} -> {name}" for origin in origins if origin]
        return name, f'{name} [label={_quoted(*label)}, fillcolor="{colour}", {style}]'

    def arguments(self, block: Block, sources: Sequence[SSAValue]) -> Iterator[str]:
        """A loop's last operands are the first values of its last arguments."""
        for argument in block.args:
            label = [f"%{argument.name_hint or f'arg{argument.index}'}", _short(argument.type)]
            first = sources[max(0, len(sources) - len(block.args) + argument.index) :][:1]
            same_type = [value for value in first if value.type == argument.type]
            self.nodes[argument], statement = self.node(label, BOUNDARY, same_type, "shape=ellipse")
            yield statement

    def operations(self, block: Block) -> Iterator[str]:
        for op in block.ops:
            if op.regions:
                yield from self.cluster(op)
            elif isinstance(op, func.ReturnOp):
                for i, value in enumerate(op.operands):
                    yield self.node([f"result {i}", _describe(value)], BOUNDARY, [value], "shape=ellipse")[1]
            elif not op.has_trait(IsTerminator) and not any(map(_number, op.results)):
                yield self.operation(op, op.operands)

    def operation(self, op: Operation, sources: Sequence[SSAValue]) -> str:
        tooltip = f"tooltip={_quoted(describe(op.location), limit=1000)}"
        name, statement = self.node(_label(op), BACKWARD if _is_backward(op) else FORWARD, sources, tooltip)
        self.nodes.update(dict.fromkeys(op.results, name))
        return statement

    def cluster(self, op: Operation) -> Iterator[str]:
        yield f'subgraph cluster_{next(self.numbers)} {{ label={_quoted(op.name)}; labeljust=l; color="#999999"'
        if isinstance(op, KernelOp):
            yield from self.operations(op.body)
        else:
            sources = list(op.operands)
            for block in (block for region in op.regions for block in region.blocks):
                yield from self.arguments(block, op.operands)
                yield from self.operations(block)
                sources += block.last_op.operands if block.last_op else ()
            yield self.operation(op, sources)
        yield "}"


def _origin(value: SSAValue) -> SSAValue:
    """A kernel is only a grouping: values pass straight through its edge."""
    while True:
        if isinstance(value, OpResult) and isinstance(value.op, KernelOp):
            value = value.op.yielded[value.index]
        elif isinstance(value, BlockArgument) and isinstance(kernel := value.block.parent_op(), KernelOp):
            value = kernel.operands[value.index]
        else:
            return value


def _number(value: SSAValue) -> str:
    """A scalar constant, which is written in its users and has no node."""
    op = _origin(value).owner
    return str(op.array) if isinstance(op, tsr.ConstantOp) and not op.array.ndim else ""


def _is_backward(op: Operation) -> bool:
    return isinstance(op.location, NameLoc) and op.location.desc.data.startswith("gradient of")


def _label(op: Operation) -> list[str]:
    head = op.name
    if any(numbers := [_number(operand) for operand in op.operands]):
        head += f"({', '.join(number or '·' for number in numbers)})"
    lines = [head]
    for name, attribute in {**op.properties, **op.attributes}.items():
        if isinstance(attribute, SymbolRefAttr):
            lines[0] += f" @{attribute.string_value()}"
        elif not isinstance(op, tsr.Indexed) and not isinstance(value := decode(attribute), Attribute):
            lines.append(f"{name} = {value}")
    return [*lines, *map(_short, op.result_types)]


def _describe(value: SSAValue) -> str:
    return f"{_number(value)} {_short(value.type)}".lstrip()


def _short(type: Attribute) -> str:
    return str(type).removeprefix("tensor<").removesuffix(">") if isinstance(type, TensorType) else str(type)


def _quoted(*lines: str, limit: int = LONGEST_LINE) -> str:
    """Text that stays text, whatever a user's names hold."""

    def escaped(line: str) -> str:
        shown = "".join(c if c.isprintable() else "?" for c in line[:limit]) + "…" * (len(line) > limit)
        return shown.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")

    return '"' + "\\n".join(map(escaped, lines)) + '"'
