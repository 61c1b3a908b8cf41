"""Text that would show a traced value. It shows the type instead, so it serves for printing and nothing else."""

from __future__ import annotations

import re
from typing import Any, NoReturn, TypeVar

from ....dialects.core.errors import BadValue
from ..trace import here

T = TypeVar("T")
_SHOWN = re.compile(r"Tracer\((tensor<|stale)")
_NUMERIC_CONVERSION = re.compile(r"%(%|(\(\w+\))?[-#0 +]*\d*(?:\.\d*)?[diouxXeEfFgG])")
_KEEP_THE_SENSE = {"format", "join", "center", "ljust", "rjust", "strip", "lstrip", "rstrip", "expandtabs"}


def shown(type: object, is_weak: bool) -> str:
    return f"Tracer({type}{', weak' * is_weak})"


def refuse_use(*_: object, **__: object) -> NoReturn:
    message = "this text was made from a traced value, which is not known yet, so it can only be printed"
    raise BadValue(f"{message}; use the value itself, or mark its argument static").at(here())


class Placeholder(str):
    __slots__ = ()
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = refuse_use
    __len__ = __iter__ = __getitem__ = __contains__ = __int__ = __float__ = refuse_use

    def __bool__(self) -> bool:
        return True

    def __getattribute__(self, name: str) -> Any:
        is_refused = not name.startswith("_") and name not in _KEEP_THE_SENSE and hasattr(str, name)
        return refuse_use if is_refused else super().__getattribute__(name)


def formatted(x: T) -> T | Placeholder:
    """What an f-string, an operator or a library gave."""
    return Placeholder(x) if type(x) is str and _SHOWN.search(x) else x


def for_output(x: T) -> T | str:
    """The same characters, for a library that may count or compare them on its way to printing them."""
    return str.__str__(x) if isinstance(x, Placeholder) else x


def interpolated(template: str, operand: object) -> str:
    """`template % operand`, where a traced number cannot become one of Python's."""
    return formatted(_NUMERIC_CONVERSION.sub(lambda m: "%%" if m[1] == "%" else f"%{m[2] or ''}s", template) % operand)
