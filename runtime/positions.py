"""Keeps source positions out of compiled code, so that the code outlives an edit that only moves its source.

While a module is compiled, an operation's position is its number. An error looks up where that operation is today.
"""

from __future__ import annotations

import re
from typing import cast

from xdsl.dialects.builtin import FileLineColLoc, LocationAttr, ModuleOp, NameLoc
from xdsl.ir import Attribute

from ..dialects.core.errors import describe, position

_NUMBERED = "<operation>"


def without_position(location: Attribute) -> str:
    """All of a location that compiled code depends on."""
    if type(location) is NameLoc:
        return f"{location.desc.data!r} {without_position(location.location)}"
    return location.name


def number_positions(module: ModuleOp) -> None:
    for number, op in enumerate(module.walk()):
        op.location = _numbered(op.location, number)


def _numbered(location: Attribute, number: int) -> LocationAttr:
    if type(location) is NameLoc:
        return NameLoc(location.desc, _numbered(location.location, number))
    return position(_NUMBERED, number) if type(location) is FileLineColLoc else cast(LocationAttr, location)


class Positions:
    """Where each operation of a module is written."""

    def __init__(self, module: ModuleOp) -> None:
        self._locations: list[Attribute] = [op.location for op in module.walk()]

    def restore(self, text: str) -> str:
        return re.sub(rf"{_NUMBERED}:(\d+)", lambda match: _position_in(self._locations[int(match[1])]), text)


def _position_in(location: Attribute) -> str:
    return _position_in(location.location) if type(location) is NameLoc else describe(location)
