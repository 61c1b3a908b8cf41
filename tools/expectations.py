"""`--verify-diagnostics`: comments such as `// expected-error @+1 {{text}}` say which error a file must give."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..dialects.core.errors import BadValue, Error
from .console import place_of

MARK = re.compile(r"//\s*expected-(error|warning|note|remark)")
EXPECTATION = re.compile(r"expected-error(-re)?\s*(?:@([+-]\d+|above|below|unknown))?\s*\{\{(.*)\}\}\s*$")


class Expectation(NamedTuple):
    written_at: int
    line: int | None
    text: str
    pattern: re.Pattern[str]


def mismatches(error: Error | None, text: str, name: str) -> list[Error]:
    """How the outcome differs from what the text expects. An input gives at most one error, its first."""
    expected = _expectations(text, name)
    faults: list[Error] = []
    if error is not None:
        line = place[0] if (place := place_of(error, name)) else None
        met = next((e for e in expected if e.line == line and e.pattern.search(str(error).removeprefix(name))), None)
        if met is None:
            faults.append(BadValue(f"unexpected error: {error.message}", error.source))
        else:
            expected.remove(met)
    return faults + [
        BadValue(f'expected error "{e.text}" was not produced', f"{name}:{e.written_at}") for e in expected
    ]


def _expectations(text: str, name: str) -> list[Expectation]:
    lines = dict(enumerate(text.split("\n"), 1))
    marked = {number: mark for number, line in lines.items() if (mark := MARK.search(line))}
    found = []
    for number, mark in marked.items():
        if not (match := EXPECTATION.search(lines[number], mark.start())):
            raise BadValue("expected a comment such as: expected-error @+1 {{text}}", f"{name}:{number}")
        is_regex, where, wanted = match.groups()
        if where in ("above", "below"):
            step = 1 if where == "below" else -1
            line = number + step
            while line in marked:
                line += step
        else:
            line = None if where == "unknown" else number + int(where or 0)
        parts = re.split(r"\{\{(.*?)\}\}", wanted) if is_regex else [wanted]
        try:
            pattern = re.compile("".join(f"(?:{part})" if i % 2 else re.escape(part) for i, part in enumerate(parts)))
        except re.error as error:
            raise BadValue(f"bad regular expression: {error}", f"{name}:{number}") from None
        found.append(Expectation(number, line, wanted, pattern))
    return found
