"""Every kind of location that MLIR prints. xDSL lacks ranges, metadata, and aliases defined after their use."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Any

from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    CallSiteLoc,
    FusedLoc,
    LocationAttr,
    NameLoc,
    NoneAttr,
    StringAttr,
)
from xdsl.utils.mlir_lexer import MLIRTokenKind

from ..core.errors import position
from ..core.xdsl_internals import OpenParser


class LocationParser(OpenParser):
    def parse_optional_location(self) -> LocationAttr | None:
        if not self.parse_optional_keyword("loc"):
            return None
        with self.in_parens():
            return self._location()

    def parse_optional_argument(self, expect_type: bool = True) -> Any:
        """With its location, which of xDSL's operations only `func.func` looks for."""
        argument = super().parse_optional_argument(expect_type)
        location = self.parse_optional_location() if argument and self.dialects[-1] != "func" else None
        if isinstance(argument, self.Argument):
            argument.location = location
        return argument

    def _location(self) -> LocationAttr:
        if self.parse_optional_keyword("unknown"):
            return UNKNOWN_LOC
        if self.token.kind is MLIRTokenKind.HASH_IDENT:
            return self._aliased()
        if self.parse_optional_keyword("callsite"):
            with self.in_parens():
                callee = self._location()
                self.parse_keyword("at")
                return CallSiteLoc(callee, self._location())
        if self.parse_optional_keyword("fused"):
            metadata = self.parse_optional_comma_separated_list(self.Delimiter.ANGLE, self.parse_attribute)
            parts = self.parse_comma_separated_list(self.Delimiter.SQUARE, self._location)
            return FusedLoc(tuple(parts), metadata[0] if metadata else NoneAttr())
        name = self._text()
        if self.parse_optional_punctuation(":"):
            line, column = self.parse_integer(), self.parse_integer() if self.parse_optional_punctuation(":") else 0
            if self.parse_optional_keyword("to"):  # of a range, only the start is kept
                self.parse_optional_integer()
                self.parse_punctuation(":")
                self.parse_integer()
            return position(name, line, column)
        inner = self.parse_optional_comma_separated_list(self.Delimiter.PAREN, self._location)
        return NameLoc(StringAttr(name), inner[0] if inner else NoneAttr())

    def _text(self) -> str:
        """MLIR escapes what is not ASCII, and xDSL takes such a string for bytes."""
        if (data := self.parse_optional_bytes_literal()) is not None:
            return data.decode(errors="replace")
        return self.expect(self.parse_optional_str_literal, "expected a location")

    @cached_property
    def _definitions(self) -> dict[str, int]:
        """Where the location of each alias starts."""
        found = re.finditer(r"^[ \t]*(#[\w$.-]+)\s*=\s*(?=loc\b)", self.lexer.input.content, re.MULTILINE)
        return {match[1]: match.end() for match in found}

    @cached_property
    def _read_ahead(self) -> dict[str, LocationAttr | None]:
        return {}

    def _aliased(self) -> LocationAttr:
        name, end = self.token.text, self.token.span.end
        if name not in self._read_ahead and name in self._definitions:
            self._read_ahead[name] = None  # so that an alias cannot stand for itself
            self.go_back_to(start := self._definitions[name])
            self._read_ahead[name] = location = self.expect(self.parse_optional_location, "expected a location")
            self.check_alias(name, location, start)
        self.go_back_to(end)
        location = self._read_ahead.get(name) or self.attribute_aliases.get(name)
        if not isinstance(location, LocationAttr):
            self.raise_error(f"{name} is not defined as a location", end - len(name))
        return location
