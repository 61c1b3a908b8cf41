"""IR in colour, for notebooks."""

from __future__ import annotations

import html
import re

TOKENS = {
    "comment": (r"//.*", "#7f8c98"),
    "string": (r'"(?:[^"\\\n]|\\.)*"', "#c2562f"),
    "value": (r"%[\w.$-]+(?:#\d+)?", "#2b7bd1"),
    "symbol": (r"@[\w.$]+", "#b8860b"),
    "type": (r"\b(?:tensor|memref|vector)<[^<>]*>|![\w.]+|\b(?:[if]\d+|index|tuple)\b", "#1a9485"),
    "operation": (r"\b[a-z_]+(?:\.\w+)+", "#a055d1"),
    "number": (r"\b\d+(?:\.\d+(?:e[+-]?\d+)?)?\b", "#4f9a3a"),
}
_PATTERN = "|".join(f"(?P<{name}>{pattern})" for name, (pattern, _) in TOKENS.items()) + "|[<>&]"


class Listing(str):
    """The text of IR. A notebook shows it highlighted."""

    def _repr_html_(self) -> str:
        def paint(token: re.Match[str]) -> str:
            text = html.escape(token[0])
            return f'<span style="color:{TOKENS[token.lastgroup][1]}">{text}</span>' if token.lastgroup else text

        return f"<pre>{re.sub(_PATTERN, paint, self)}</pre>"
