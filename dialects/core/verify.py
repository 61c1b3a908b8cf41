"""The verifier of whole modules. It takes linear time, where xDSL's searches the module for each call."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from xdsl.dialects import func
from xdsl.dialects.builtin import (
    FunctionType,
    IndexType,
    IntegerType,
    ModuleOp,
    NoneAttr,
    StringAttr,
    SymbolRefAttr,
    TensorType,
    TupleType,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoTerminator

from ..graph.data import declaration_of
from .errors import BadType, BadValue, Error, Unsupported, named, suggest
from .generics import instantiated, variables
from .limits import HIGHEST_RANK, LARGEST_TENSOR
from .operators import Op
from .types import AdtType, RefType, VarType, layout_of, spell

TENSOR_LEVEL = ("graph.", "tsr.", "autodiff.")


def verify(module: ModuleOp) -> None:
    """Raises an `Error` that names the first faulty operation."""
    _Verifier(symbols_of(module)).run(module)


def symbols_of(module: ModuleOp) -> dict[str, Operation]:
    if len(module.regions) != 1 or len(module.regions[0].blocks) != 1 or module.regions[0].block.args:
        raise BadValue("a module is one block without arguments").at(module.location)
    symbols: dict[str, Operation] = {}
    for op in module.ops:
        if (name := _symbol_name(op)) is None or isinstance(op, ModuleOp):
            raise BadValue("a module holds only functions and declarations").at(named(op.location, op.name))
        if symbols.setdefault(name, op) is not op:
            raise BadValue(f"@{name} is defined twice").at(named(op.location, op.name))
    return symbols


def _symbol_name(op: Operation) -> str | None:
    name = op.get_attr_or_prop("sym_name")
    return name.data if isinstance(name, StringAttr) else None


class _Verifier:
    def __init__(self, symbols: Mapping[str, Operation]) -> None:
        self.symbols = symbols
        self.visible: set[SSAValue] = set()
        self.variables: list[Attribute] = []
        self.good_types: dict[tuple[int, bool], Attribute] = {}  # by identity, because attributes hash slowly

    def run(self, module: ModuleOp) -> None:
        functions = [op for op in module.ops if isinstance(op, func.FuncOp)]
        declarations = [op for op in module.ops if not isinstance(op, func.FuncOp)]
        # A visit yields the operations inside, to be visited on a stack of our own: any depth will do.
        # Signatures and declarations come first, because the checks of their users rely on them.
        stack: list[tuple[Operation, Iterator[Operation]]] = [(module, iter(declarations + functions))]
        op: Operation = module
        try:
            for op in functions:
                self.check_signature(op)
            while stack:
                op, visit = stack[-1]
                if (inner := next(visit, None)) is None:
                    stack.pop()
                else:
                    stack.append((inner, self.visit(inner)))
        except Error as error:
            raise error.at(named(op.location, op.name)) from None

    def visit(self, op: Operation) -> Iterator[Operation]:
        if isinstance(op, func.FuncOp) and isinstance(op.parent_op(), ModuleOp):
            self.enter(op)
        for i, operand in enumerate(op.operands):
            if operand not in self.visible:
                name = f"%{operand.name_hint}" if operand.name_hint else f"operand {i}"
                raise BadValue(f"{name} is used before it is defined, or outside its region")
        strict = op.name.startswith(TENSOR_LEVEL)
        for value in (*op.operands, *op.results):
            self.check_type(value.type, strict)
        if op.successors or any(len(region.blocks) > 1 for region in op.regions):
            raise Unsupported("branches between blocks are not supported; use graph.if, graph.while or scf")
        if op.regions:
            yield from self.visit_regions(op, strict)
        self.check(op)
        self.visible.update(op.results)

    def visit_regions(self, op: Operation, strict: bool) -> Iterator[Operation]:
        outer = self.visible
        if op.has_trait(IsolatedFromAbove):
            self.visible = set()
        for block in (block for region in op.regions for block in region.blocks):
            for argument in block.args:
                self.check_type(argument.type, strict)
            self.visible.update(block.args)
            yield from block.ops
            if not op.has_trait(NoTerminator) and not (block.last_op and block.last_op.has_trait(IsTerminator)):
                raise BadValue(f"the body must end in {'func.return' if isinstance(op, func.FuncOp) else 'a yield'}")
            self.visible.difference_update(block.args, *(inner.results for inner in block.ops))
        self.visible = outer

    def check(self, op: Operation) -> None:
        parent = op.parent_op()
        if op.has_trait(IsTerminator):
            if op.next_op is not None:
                raise BadValue("must be the last operation of its block")
            if isinstance(parent, func.FuncOp) != isinstance(op, func.ReturnOp):
                raise BadValue("a function, and nothing else, ends in func.return")
        if not isinstance(parent, ModuleOp) and (
            isinstance(op, ModuleOp | func.FuncOp) or _symbol_name(op) is not None
        ):
            raise BadValue("must be at the top level of the module")
        match op:
            case func.CallOp():
                self.check_call(op)
            case func.ReturnOp() if isinstance(parent, func.FuncOp):
                if op.results or op.regions:
                    raise BadValue("takes only operands")
                if tuple(op.operand_types) != (outputs := parent.function_type.outputs.data):
                    raise BadType(f"@{parent.sym_name.data} returns {spell(outputs)}, not {spell(op.operand_types)}")
            case Op():
                op.verify_()
            case func.FuncOp():
                pass  # checked before its body
            case _:
                _verify_upstream(op)
        if (check_symbols := getattr(op, "check_symbols", None)) is not None:
            check_symbols(self.symbols)

    def enter(self, function: func.FuncOp) -> None:
        if (own := variables(function.function_type)) != self.variables:
            self.variables, self.good_types = own, {}

    def check_signature(self, function: func.FuncOp) -> None:
        _verify_upstream(function)
        self.enter(function)
        type = function.function_type
        self.check_type(type, strict=False)
        if not function.body.blocks and any(isinstance(t, TensorType) for t in (*type.inputs, *type.outputs)):
            raise BadValue(f"@{function.sym_name.data} has no body")
        for attributes, types in (function.arg_attrs, type.inputs), (function.res_attrs, type.outputs):
            if attributes is not None and len(attributes) != len(types):
                raise BadValue(f"there are {len(attributes)} attribute dictionaries for {spell(types.data)}")

    def check_call(self, call: func.CallOp) -> None:
        if not isinstance(call.properties.get("callee"), SymbolRefAttr) or call.regions:
            raise BadValue("expected the name of a function, and no region")
        name = call.callee.string_value()
        if not isinstance(callee := self.symbols.get(name), func.FuncOp):
            raise BadValue(f"there is no function @{name}{suggest(name, self.symbols.keys() - {name})}")
        type = callee.function_type
        if type.inputs.data == tuple(call.operand_types) and type.outputs.data == tuple(call.result_types):
            return
        if instantiated(type, found := FunctionType.from_lists(call.operand_types, call.result_types)) != found:
            raise BadType(f"@{name} has the type {type}, but is called as {found}")

    def check_type(self, type: Attribute, strict: bool) -> None:
        """Only upstream and low-level operations, which are not `strict`, may have scalars, vectors and memrefs."""
        if (id(type), strict) in self.good_types:
            return
        match type:
            case TensorType():
                _check_tensor(type, strict)
            case TupleType():
                for field in type.types:
                    self.check_type(field, strict=True)
            case FunctionType():
                for part in (*type.inputs, *type.outputs):
                    self.check_type(part, strict)
            case RefType():
                self.check_type(type.content, strict=True)
            case AdtType():
                declaration_of(type, self.symbols)
                for argument in type.arguments:
                    self.check_type(argument, strict=True)
            case VarType() if type not in self.variables:
                raise BadType(f"{type} is not in the signature of its function, so no call could say what it is")
            case _ if type.name == "unranked_tensor":
                raise BadType(f"a tensor needs a rank, and {type} has none")
            case _ if strict and not type.name.startswith(TENSOR_LEVEL):
                raise BadType(f"expected a tensor, found {type}; a scalar is a tensor of rank 0, such as tensor<f32>")
        self.good_types[id(type), strict] = type


def _check_tensor(type: TensorType[Attribute], strict: bool) -> None:
    widened = not strict and isinstance(type.element_type, IndexType | IntegerType)  # when it is imported
    shape, _ = layout_of(TensorType(i64, type.shape) if widened else type)
    if not isinstance(type.encoding, NoneAttr):
        raise Unsupported(f"tensors with an encoding are not supported: {type}")
    if len(shape) > HIGHEST_RANK:
        raise BadType(f"a tensor has at most {HIGHEST_RANK} axes, not {len(shape)}")
    if math.prod(n for n in shape if n) > LARGEST_TENSOR:
        raise BadType(f"a tensor has at most 2^{LARGEST_TENSOR.bit_length() - 1} elements, and {type} has more")


def _verify_upstream(op: Operation) -> None:
    from ..upstream.arith import PREDICATES  # only now, since it loads xDSL's dialect

    try:
        op.verify_()
    except Error:
        raise
    except Exception as error:  # upstream's verifiers also assert, and index without looking
        lines = [line.strip() for line in str(error).splitlines() if line.strip()]
        raise BadType(" ".join(lines[:2]) or "is malformed") from None
    if (names := PREDICATES.get(op.name)) and op.properties["predicate"].value.data not in range(len(names)):  # pyright: ignore[reportAttributeAccessIssue]
        raise BadValue(f"the predicate must be a number from 0 to {len(names) - 1}")
