"""A digest of all that a module's code depends on, many times faster than printing it."""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Data, Operation, ParametrizedAttribute, SSAValue

from ..dialects.autodiff import BatchedRuleOp
from ..dialects.graph.callbacks import CallbackOp, CallPythonOp
from .positions import without_position

_TRUSTED = ("xdsl.", f"{__name__.partition('.')[0]}.")


class Fingerprint:
    """Neither source positions nor the names of values count."""

    def __init__(self, module: ModuleOp) -> None:
        self._numbers: dict[SSAValue | Block, int] = {}
        self._spelled: dict[int, str] = {}  # by identity, since hashing an attribute costs as much as spelling it
        self._classes: set[type] = set()
        self._parts: list[str] = []
        for op in module.walk():
            self._add(op)
        self.digest = hashlib.sha256("\n".join(self._parts).encode(errors="backslashreplace")).hexdigest()
        outside = (cls for cls in self._classes if not cls.__module__.startswith(_TRUSTED))
        self.foreign = frozenset([*outside, *self._classes & {CallbackOp, CallPythonOp}])
        """Callbacks, and classes from other packages. Their meaning is Python code that the digest cannot see."""

    def _add(self, op: Operation) -> None:
        numbers, spell = self._numbers, self._spell
        self._classes.add(type(inner := op))
        while type(inner) is BatchedRuleOp:
            self._classes.add(type(inner := inner.inner))
        line = [op.name, without_position(op.location)]
        line += [spell(table) if table else "" for table in (op.attributes, op.properties)]
        line += [str(numbers.setdefault(used, len(numbers))) for used in (*op.operands, *op.successors)]
        line += [f"{numbers.setdefault(result, len(numbers))}:{spell(result.type)}" for result in op.results]
        for region in op.regions:
            line.append("{")
            for block in region.blocks:
                line.append(f"^{numbers.setdefault(block, len(numbers))}*{len(block.ops)}")
                line += [f"{numbers.setdefault(x, len(numbers))}:{spell(x.type)}" for x in block.args]
        self._parts.append(" ".join(line))

    def _spell(self, value: Any) -> str:
        kind = type(value)
        if kind is str or kind is int:
            return repr(value)
        if id(value) in self._spelled:
            return self._spelled[id(value)]
        if content := _content_of(kind):
            self._classes.add(kind)
            text = self._spelled[id(value)] = f"{value.name}<{self._spell(getattr(value, content))}>"
            return text
        if kind is tuple:
            return f"({','.join(map(self._spell, value))})"
        if kind is bytes:
            return hashlib.sha256(value).hexdigest()
        if kind is float:
            return struct.pack("d", value).hex()
        if kind is dict or isinstance(value, Mapping):
            return f"{{{','.join([f'{key!r}={self._spell(item)}' for key, item in value.items()])}}}"
        return repr(value)


@lru_cache(maxsize=256)
def _content_of(kind: type) -> str | None:
    """The field that holds all of an attribute. Cached, because tests for xDSL's abstract classes are slow."""
    return "data" if issubclass(kind, Data) else "parameters" if issubclass(kind, ParametrizedAttribute) else None
