"""The low dialect: what loop code needs and upstream's dialects lack, or have but cannot verify on vectors.

A `memref<?xT>` is a bare pointer here. Offsets count elements, except where an operation says bytes.
"""

from __future__ import annotations

from typing import ClassVar

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, IndexType, MemRefType, StringAttr, VectorType, i1
from xdsl.ir import Attribute
from xdsl.irdl import traits_def
from xdsl.traits import Pure

from .core.errors import BadType, BadValue
from .core.operators import Op
from .core.settings import Int, Text
from .core.types import spell

ORDERINGS = ("monotonic", "acquire", "release", "acq_rel", "seq_cst")
INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
FLOAT_PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"),
)
"""Both in the order in which `arith` numbers them."""

_ROLES = {
    "buffer": lambda type: isinstance(type, MemRefType),
    "index": lambda type: isinstance(type, IndexType),
    "flag": lambda type: type == i1,
    "vector": lambda type: isinstance(type, VectorType),
    "mask": lambda type: isinstance(type, VectorType) and type.element_type == i1,
    "value": lambda type: True,
}


def _fit(roles: str, types: tuple[Attribute, ...]) -> bool:
    wanted = roles.split()
    if wanted[-1:] == ["..."]:
        wanted[-1:] = ["value"] * (len(types) - len(wanted) + 1)
    return len(wanted) == len(types) and all(_ROLES[role](type) for role, type in zip(wanted, types))


class Low(Op):
    signature: ClassVar[str] = "->"
    """The roles of the operands and results. All vectors among them have one length, unless there is a `...`."""

    def check(self) -> None:
        operands, results = tuple(self.operand_types), tuple(self.result_types)
        lengths = {type.get_shape() for type in operands + results if isinstance(type, VectorType)}
        takes, gives = self.signature.split("->")
        if not (_fit(takes, operands) and _fit(gives, results) and (len(lengths) < 2 or "..." in self.signature)):
            raise BadType(f"expected {self.signature.strip()}, found {spell(operands)} -> {spell(results)}")


class PureLow(Low):
    traits = traits_def(Pure())


class CompareOp(PureLow):
    """`arith.cmpi` and `arith.cmpf` on vectors."""

    name, signature = "low.compare", "vector vector -> mask"
    predicate = Text(choices=dict.fromkeys(INTEGER_PREDICATES + FLOAT_PREDICATES))


class SelectOp(PureLow):
    """`arith.select` on vectors, lane by lane."""

    name, signature = "low.select", "mask vector vector -> vector"


class ConvertOp(PureLow):
    """The conversion of `arith` that `how` names, on vectors."""

    name, signature = "low.convert", "vector -> vector"
    how = Text(choices=("extsi", "extui", "trunci", "sitofp", "uitofp", "fptosi", "extf", "truncf", "bitcast"))


class RemainderOp(PureLow):
    """C's `fmod`."""

    name, signature = "low.remainder", "value value -> value"


class GatherOp(Low):
    """Lanes that are masked off read as zero."""

    name, signature = "low.gather", "buffer vector mask -> vector"


class ScatterOp(Low):
    """Where offsets repeat, the last lane wins."""

    name, signature = "low.scatter", "vector buffer vector mask ->"


class OffsetOp(PureLow):
    """Advances a pointer by elements of its own type, and views what is there as elements of the result's."""

    name, signature = "low.offset", "buffer index -> buffer"


class RestrictOp(Low):
    """Its operand, with a promise as in C: until `low.end_restriction`, what it reaches is reached in no other way."""

    name, signature = "low.restrict", "buffer -> buffer"


class EndRestrictionOp(Low):
    """Takes results of `low.restrict`."""

    name, signature = "low.end_restriction", "... ->"


class AddressOp(PureLow):
    """A pointer as an integer."""

    name, signature = "low.address", "buffer -> index"


class PointerOp(PureLow):
    """An integer as a pointer."""

    name, signature = "low.pointer", "index -> buffer"


class LoadPointerOp(Low):
    """Reads the pointer that lies at an offset."""

    name, signature = "low.load_pointer", "buffer index -> buffer"


class StorePointerOp(Low):
    """Writes the first pointer at an offset from the second."""

    name, signature = "low.store_pointer", "buffer buffer index ->"


class StackOp(Low):
    """64-byte aligned memory in the frame of the enclosing function or parallel task: the same on every loop trip."""

    name, signature = "low.stack", "-> buffer"
    bytes = Int()


class CopyOp(Low):
    """Destination, source and bytes. The two may overlap."""

    name, signature = "low.copy", "buffer buffer index ->"


class FillOp(Low):
    """Destination, a byte, and how many of it."""

    name, signature = "low.fill", "buffer value index ->"


class Atomic(Low):
    ordering = Text("seq_cst", ORDERINGS)


class AtomicLoadOp(Atomic):
    """LLVM's `load atomic`."""

    name, signature = "low.atomic_load", "buffer index -> value"


class AtomicStoreOp(Atomic):
    """LLVM's `store atomic`."""

    name, signature = "low.atomic_store", "value buffer index ->"


class AtomicUpdateOp(Atomic):
    """Gives the old value."""

    name, signature = "low.atomic_update", "buffer index value -> value"
    how = Text(choices=("add", "sub", "xchg", "and", "or", "xor", "max", "min"))


class CompareExchangeOp(Atomic):
    """Stores the last operand if the one before it is there. Gives what was there."""

    name, signature = "low.compare_exchange", "buffer index value value -> value"


class FenceOp(Atomic):
    """LLVM's `fence`."""

    name = "low.fence"


class DataOp(Low):
    """Read-only data, 64-byte aligned and followed by 64 zero bytes. Its `value` is a literal or a string."""

    name = "low.data"
    sym_name = Text()

    def check(self) -> None:
        super().check()
        if not isinstance(self.attributes.get("value"), DenseIntOrFPElementsAttr | StringAttr):
            raise BadValue("'value' must be a dense literal or a string")


class VariableOp(Low):
    """Writable data that starts as its `value`, or else as zeros."""

    name = "low.variable"
    sym_name, bytes = Text(), Int()


class SymbolOp(PureLow):
    """The address of a function, of data or of a variable."""

    name, signature = "low.symbol", "-> buffer"
    symbol = Text()


class CallIndirectOp(Low):
    """Calls the function that its first operand points to."""

    name, signature = "low.call_indirect", "buffer ... -> ..."


class CallCOp(Low):
    """Calls a symbol of the process, whatever the module's own functions are named."""

    name, signature = "low.call_c", "... -> ..."
    symbol = Text()


class IntrinsicOp(Low):
    """Calls `llvm.<symbol>`."""

    name, signature = "low.intrinsic", "... -> ..."
    symbol = Text()


class VacateOp(Low):
    """Moves every live value out of the vector registers."""

    name = "low.vacate"


class BarrierOp(Low):
    """The operands are computed before this, and no load after it starts earlier."""

    name, signature = "low.barrier", "... ->"


class ReturnOp(Low):
    """Leaves the function or parallel task from any depth.

    Without operands it is the way out after a failure: any results are zero, and the path is taken to be rare.
    """

    name, signature = "low.return", "... ->"
