"""Every failure is an `Error` that names its source, and also the built-in that a NumPy user would catch."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

import numpy as np
from xdsl.dialects.builtin import CallSiteLoc, FileLineColLoc, FusedLoc, IntAttr, LocationAttr, NameLoc, StringAttr
from xdsl.ir import Attribute


class Error(Exception):
    """A fault in the user's program or arguments. `source` reads "file:line:column: operator"."""

    def __init__(self, message: str, source: str = "") -> None:
        super().__init__(message)
        self.message, self.source = message, source

    def __str__(self) -> str:
        return f"{self.source}: {self.message}" if self.source else self.message

    def at(self, location: Attribute) -> Error:
        """Names the source, unless code nearer to the fault already has."""
        self.source = self.source or describe(location)
        return self


class BadType(Error, TypeError):
    pass


class BadValue(Error, ValueError):
    pass


class Overflow(BadValue, OverflowError):
    pass


class ZeroDivision(BadValue, ZeroDivisionError):
    pass


class BadMatrix(BadValue, np.linalg.LinAlgError):
    pass


class BadIndex(Error, IndexError):
    pass


class OutOfMemory(Error, MemoryError):
    pass


class TooDeep(Error, RecursionError):
    pass


class Unsupported(Error, NotImplementedError):
    pass


class NoConvergence(Error, RuntimeError):
    pass


class BadFile(Error, OSError):
    pass


class MissingFile(BadFile, FileNotFoundError):
    pass


KINDS: dict[str, type[Error]] = {
    "type": BadType,
    "value": BadValue,
    "index": BadIndex,
    "memory": OutOfMemory,
    "recursion": TooDeep,
    "unsupported": Unsupported,
    "overflow": Overflow,
    "zero_division": ZeroDivision,
    "linalg": BadMatrix,
    "convergence": NoConvergence,
}


def kind_of(error: type[Error]) -> str:
    """The name under which the IR records this class of error."""
    return next((kind for kind, cls in reversed(KINDS.items()) if issubclass(error, cls)), "value")


@lru_cache(maxsize=4096)
def position(file: str, line: int, column: int = 0) -> FileLineColLoc:
    return FileLineColLoc(StringAttr(file), IntAttr(line), IntAttr(column))


def named(location: LocationAttr, operator: str) -> LocationAttr:
    """Adds the operator as the user wrote it, which all that is derived from it then keeps."""
    if type(location) is FileLineColLoc:
        return _named_position(location.filename.data, location.line.data, location.column.data, operator)
    return location if type(location) is NameLoc else NameLoc(StringAttr(operator), location)


@lru_cache(maxsize=4096)
def _named_position(file: str, line: int, column: int, operator: str) -> NameLoc:
    return NameLoc(StringAttr(operator), position(file, line, column))


def describe(location: Attribute) -> str:
    if isinstance(location, NameLoc):
        return ": ".join(filter(None, [describe(location.location), location.desc.data]))
    if isinstance(location, CallSiteLoc):
        return describe(location.callee) or describe(location.caller)
    if isinstance(location, FusedLoc):
        return next(filter(None, map(describe, getattr(location.locations, "data", ()))), "")
    if isinstance(location, FileLineColLoc):
        column = f":{location.column.data}" if location.column.data else ""
        return f"{location.filename.data}:{location.line.data}{column}"
    return ""


def suggest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """The end of a message about a misspelt name."""
    close = get_close_matches(name, sorted(known), 1, cutoff)
    return f"; did you mean '{close[0]}'?" if close else ""
