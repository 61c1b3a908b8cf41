"""An entry's code in memory, and the table that tells the shim how to call it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from ..dialects.core.elements import bfloat16
from ..dialects.core.errors import Unsupported
from ..dialects.core.types import I64, tensor_type
from ..lowering.native.heap import unknown_extents
from ..passes.frozen.hoisting import Preparation, Prepared
from . import jit, shim
from .cache import Artifact
from .library import Runtime
from .objects import lay_out
from .shim import CallTable
from .signature import PlainSignature, PlainSum, PlainTensor, PlainType, flatten
from .workspace import SLOT_WORDS

LeafT = TypeVar("LeafT", bound=PlainTensor | PlainSum)


@dataclass(frozen=True)
class EntrySlot(Generic[LeafT]):
    """A leaf of the arguments or of the results: which one, and the word in which the entry has it."""

    form: LeafT
    leaf: int
    position: int


class Executable:
    """It holds no memory of any call, so it is cheap to keep."""

    def __init__(
        self, signature: PlainSignature, artifact: Artifact, runtime: Runtime, library: jit.Library | None = None
    ) -> None:
        """`library` is the artifact's code, if that is loaded already."""
        self.runtime, self.attributes = runtime, artifact.attributes
        self.library = library or jit.Library(artifact.code, runtime.symbols)
        self.preparation: tuple[Preparation, Executable] | None = None
        """If work on frozen arguments was hoisted, what does it. `signature` then takes its results too."""
        if "preparation" in self.attributes:
            plain, attributes = self.attributes["preparation"]
            preparation = Preparation.from_json(plain)
            given, made = [signature.inputs[i] for i in preparation.arguments], [*map(_form, preparation.results)]
            own = signature.with_forms(preparation.name, given, made)
            self.preparation = preparation, Executable(own, Artifact(b"", attributes), runtime, self.library)
            signature = signature.with_forms(signature.name, [*signature.inputs, *made], signature.outputs)
        self.signature = signature
        self.recursive = "low.recursive" in self.attributes
        self.endless = self.recursive or "low.loops" in self.attributes
        self.aliases: dict[int, int] = dict(self.attributes.get("low.aliases", ()))
        """For a result's leaf, the leaf of the donated argument that it overwrites."""
        self.donated: set[int] = {*self.aliases.values(), *self.attributes.get("low.scratch", ())}
        """The leaves of all the donated arguments that are overwritten."""
        self.variants = lay_out(signature.sums.values())

        self.arguments, end = _slots(signature.inputs, 0)
        self.results, end = _slots(signature.outputs, end)
        if end + shim.SPAN_WORDS * (len(self.arguments) + len(self.results)) > SLOT_WORDS:
            raise Unsupported("there are too many arguments and results").at(signature.location)
        self.array_arguments: list[EntrySlot[PlainTensor]] = [
            slot for slot in self.arguments if isinstance(slot.form, PlainTensor)
        ]
        self.object_arguments: list[EntrySlot[PlainSum]] = [
            slot for slot in self.arguments if isinstance(slot.form, PlainSum)
        ]
        self.array_results: list[EntrySlot[PlainTensor]] = [slot for slot in self.results if _is_static(slot.form)]
        self.object_results: list[EntrySlot[PlainTensor | PlainSum]] = [
            slot for slot in self.results if not _is_static(slot.form)
        ]

        table = [0] * CallTable.ROWS
        table[CallTable.ENTRY], table[CallTable.ARRAY_TYPE] = self.library.address(signature.name), id(np.ndarray)
        table[CallTable.ARGUMENTS] = len(self.array_arguments)
        table[CallTable.ARRAYS] = len(self.array_arguments) + len(self.array_results)
        table[CallTable.SLOTS], table[CallTable.DONATES] = end, bool(self.donated)
        self.written = {*self.donated, *signature.written}
        """The leaves of the arguments that the code may write."""
        table += [word for slot in self.array_arguments for word in _row(slot, slot.leaf in self.written)]
        table += [word for slot in self.array_results for word in _row(slot, False)]
        self.table = np.array(table, I64)


def _form(prepared: Prepared) -> PlainTensor:
    shape, dtype = tuple(prepared.shape), bfloat16() if prepared.dtype == "bfloat16" else np.dtype(prepared.dtype)
    return PlainTensor(tensor_type(shape, dtype), shape, dtype)


def _slots(forms: Sequence[PlainType], position: int) -> tuple[list[EntrySlot], int]:
    slots: list[EntrySlot] = []
    for form in flatten(forms):
        slots.append(EntrySlot(form, len(slots), position))
        position += 1 + unknown_extents(form.type)
    return slots, position


def _is_static(form: PlainTensor | PlainSum) -> bool:
    return isinstance(form, PlainTensor) and None not in form.shape


def _row(slot: EntrySlot[PlainTensor], written: bool) -> list[int]:
    shape, dtype = slot.form.shape, slot.form.dtype
    flags = shim.DENSE_AND_ALIGNED | (shim.WRITEABLE if written else 0)
    extents = [-1 if n is None else n for n in shape]
    return [slot.position, shim.dtype_code(dtype), dtype.itemsize, flags, len(shape), *extents]
