"""The skeleton of every tensor pass: read a function once, and build its successor with a folding builder."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, StringAttr, TensorType
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder, Expand
from ...dialects.core.errors import KINDS, BadValue, Error, named
from ...dialects.core.operators import Operator
from ...dialects.core.types import layout_of
from ...dialects.core.value import Extent, Val
from ...dialects.graph.control import IfOp
from ...dialects.graph.loops import ForOp, Loop, WhileOp
from ...dialects.tensor.kernel import KernelOp
from .dead_code import eliminate


class Rebuilder:
    """Copies operations through a builder. A pass overrides `rebuild` for those that it changes.

    A new value may know more extents than the old one's type states, so it is coerced wherever a type is fixed.
    """

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.values: dict[SSAValue, Val] = {}

    def operands(self, op: Operation) -> list[Val]:
        return [self.values[operand] for operand in op.operands]

    def block(self, block: Block, arguments: Sequence[Val] = ()) -> list[Val]:
        """Rebuilds a block where the builder stands, and gives the operands of its terminator."""
        self.values.update(zip(block.args, arguments, strict=True))
        *body, terminator = block.ops
        self.operations(body)
        return self.operands(terminator)

    def operations(self, ops: Iterable[Operation]) -> None:
        outer = self.builder.location
        for op in ops:
            self.builder.location = named(op.location, op.name)
            self.values.update(zip(op.results, self.rebuild(op), strict=True))
        self.builder.location = outer

    def rebuild(self, op: Operation) -> Sequence[Val]:
        return self.copy(op, self.operands(op))

    def copy(self, op: Operation, operands: Sequence[Val]) -> Sequence[Val]:
        builder = self.builder
        match op:
            case Operator():
                return apply_or_fail_later(builder, op, operands)
            case tsr.ConstantOp():
                return [builder.constant(op.array)]
            case tsr.CheckOp():
                if operands[0].known is None or not operands[0].known:
                    tsr.check_later(operands[0], op.message, operands[1:], KINDS[op.error])
                return []
            case KernelOp():  # the builder would share values across its edge; `fuse` groups them again
                return self.block(op.body, operands)
            case IfOp():
                then, otherwise = (region.block for region in op.regions)
                return builder.if_(operands[0], lambda: self.block(then), lambda: self.block(otherwise))
            case Loop():
                return self.loop(op, operands)
        new = op.create(
            operands=[builder.coerce(value, type).ssa for value, type in zip(operands, op.operand_types)],
            result_types=op.result_types,
            properties=op.properties,
            attributes=op.attributes,
            regions=[self.region(region) for region in op.regions],
        )
        return builder.insert(new)

    def types(self, values: Sequence[SSAValue]) -> Sequence[Attribute]:
        """Those of the new values that stand for these."""
        return [value.type for value in values]

    def loop(self, op: Loop, operands: Sequence[Val]) -> list[Val]:
        builder, types = self.builder, self.types(op.initial)

        def body(*arguments: Val) -> list[Val]:
            return self.block(op.body, arguments)

        if isinstance(op, WhileOp):
            results = builder.while_(lambda *carried: self.block(op.test, carried)[0], body, operands, types)
        else:
            resizing = isinstance(op, ForOp) and op.resizing
            results = builder.for_(operands[0], operands[1], body, operands[2:], types if resizing else None)
        return list(map(builder.refine, results, self.types(op.results)))

    def region(self, region: Region) -> Region:
        block, terminator = Block(arg_types=region.block.arg_types), region.block.last_op
        assert terminator is not None
        with self.builder.inside(block) as arguments:
            self.copy(terminator, self.block(region.block, arguments))
        return Region(block)

    def function(self, function: func.FuncOp) -> None:
        """Replaces the function's body."""
        old, block = function.body.block, Block(arg_types=function.function_type.inputs.data)
        terminator = old.last_op
        assert terminator is not None
        with self.builder.inside(block) as arguments:
            self.builder.location = named(function.location, f"@{function.sym_name.data}")
            results = self.block(old, share_named_extents(function, arguments))
            self.builder.location = terminator.location
            self.copy(terminator, results)
        function.body.detach_block(old)
        function.body.add_block(block)


def replace_operations(
    function: func.FuncOp, chosen: Collection[Operation], replacement: Callable[[Operation, Sequence[Val], Val], Val]
) -> None:
    """`replacement(op, operands, result)` gives another way to each one's result. With none, nothing is rebuilt."""

    class Replacer(Rebuilder):
        def rebuild(self, op: Operation) -> Sequence[Val]:
            results = self.copy(op, operands := self.operands(op))
            return [replacement(op, operands, *results)] if op in chosen else results

    if chosen:
        Replacer(Builder()).function(function)
        eliminate(function)


def rebuilder(expand: Expand) -> Rebuilder:
    return Rebuilder(Builder(expand=expand))


def apply_or_fail_later(builder: Builder, op: Operator, operands: Sequence[Val]) -> list[Val]:
    """Builds a verified operator on new operands.

    Their values may show that it must fail. It may never be reached, though, so the error waits until run time.
    """
    try:
        return [builder.refine(value, type) for value, type in zip(builder.apply(op, operands), op.result_types)]
    except Error as error:
        tsr.check_later(builder.constant(False), error.message.replace("{}", "{ }"), [], type(error))
        return [placeholder(builder, type) for type in op.result_types]


def placeholder(builder: Builder, type: Attribute) -> Val:
    """Zeros of a tensor type, with 0 for each unknown extent."""
    shape, dtype = layout_of(type)
    return builder.coerce(builder.full([n or 0 for n in shape], 0, dtype), type)


def share_named_extents(function: func.FuncOp, arguments: Sequence[Val]) -> list[Val]:
    """Arguments name their extents as `{graph.extents = ["n", ""]}`. Equal names are checked to be equal extents."""
    extents: dict[str, Extent] = {}
    shared = list(arguments)
    for i, attributes in enumerate(function.arg_attrs or ()):
        if (names := attributes.data.get("graph.extents")) is None:
            continue
        x = arguments[i]
        valid = isinstance(names, ArrayAttr) and isinstance(x.type, TensorType) and len(names) == x.ndim
        if not valid or not all(isinstance(name, StringAttr) for name in names.data):  # pyright: ignore
            raise BadValue(f"graph.extents must name each axis of argument {i}").at(function.location)
        shape = []
        for name, n in zip(names.data, x.shape):  # pyright: ignore
            shape.append(extents.setdefault(name.data, n) if name.data else n)
            tsr.require(tsr.equal(shape[-1], n), "the extent '{}' is both {} and {}", name.data, shape[-1], n)
        shared[i] = tsr.with_shape(x, shape)
    return shared
