"""Where in the user's code a trace stands."""

from __future__ import annotations

import itertools
import sys

from xdsl.dialects.builtin import UNKNOWN_LOC, FileLineColLoc, LocationAttr, NameLoc

from ....dialects.core.errors import named, position
from .origins import Origin, origin_of_file

_USER, _PACKAGES = Origin.USER, (Origin.INSTALLED, Origin.EXTENSION)  # looking up a member is slow


def here() -> LocationAttr:
    """The line of the user's code that is running. Inside an installed package, it names the function that it calls."""
    frame, innermost, outermost = sys._getframe(1), None, None
    while frame is not None and (origin := origin_of_file(frame.f_code.co_filename)) is not _USER:
        if origin in _PACKAGES:
            innermost, outermost = innermost or frame, frame
        frame = frame.f_back
    if (frame := frame or innermost) is None:
        return UNKNOWN_LOC
    line = position(frame.f_code.co_filename, frame.f_lineno)
    if innermost is None or outermost is None or frame is innermost:
        return line
    function = public_name(outermost.f_globals.get("__name__"), outermost.f_code.co_qualname)
    return named(line, f"{function} (at {innermost.f_code.co_filename}:{innermost.f_lineno})")


def is_in_a_library() -> bool:
    """Whether the innermost code that is not ours is an installed package's."""
    return isinstance(here(), NameLoc)


def public_name(module: str | None, name: str) -> str:
    """As its users know a library's function, without the private modules that it is defined in."""
    return ".".join([*itertools.takewhile(lambda part: part and part[0] != "_", (module or "").split(".")), name])


def file_and_line(location: LocationAttr) -> tuple[str, int]:
    line = location.location if isinstance(location, NameLoc) else location
    return (line.filename.data, line.line.data) if isinstance(line, FileLineColLoc) else ("<unknown>", 0)
