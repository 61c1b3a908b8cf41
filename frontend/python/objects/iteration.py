"""Where Python itself goes through an object: to iterate, unpack, format or match it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from ....dialects.core.errors import Error, Unsupported
from ...tracing.trace import ACTIVE, here
from ...tracing.tracer import holds_tracer
from ...tracing.values import rows
from ..calling.harmless import AS_ITERABLE, AS_TEXT, require_inert
from ..carrying.effects import context, new
from ..control.exceptions import catching
from .methods import special


def consumed(x: Any) -> Any:
    """Something that is about to be iterated over."""
    if isinstance(x, list):
        return rows.items(x) if rows.has_rows(x) else x
    if start := special(x, "__iter__"):
        x = start()
        return new(_until(StopIteration, advance)) if (advance := special(x, "__next__")) else consumed(x)
    if not hasattr(type(x), "__iter__") and (item := special(x, "__getitem__")):
        positions = itertools.count()
        return new(_until(IndexError, lambda: item(next(positions))))
    if context().what:
        require_inert(x, "iterate over", AS_ITERABLE)
    return x


def _until(end: type[Exception], advance: Callable[[], object]) -> Iterator[object]:
    while True:
        try:
            with catching():
                item = advance()
        except end as error:
            if isinstance(error, Error):
                raise
            return
        yield item


def destructured(x: Any, targets: tuple[Any, ...]) -> Any:
    """What is assigned to `a, (b, *c)`, for which `targets` is `(None, (None, ...))`."""
    x = consumed(x)
    if not any(isinstance(target, tuple) for target in targets):
        return x
    items = list(x if ... in targets else itertools.islice(x, len(targets) + 1))
    star = targets.index(...) if ... in targets else len(targets)
    for i, target in enumerate(targets) if len(items) >= len(targets) - (... in targets) else ():
        if isinstance(target, tuple):
            place = i if i < star else i - len(targets)
            items[place] = destructured(items[place], target)
    return items


def shown(x: Any) -> Any:
    """A value in an f-string. Where control flow has to be traced, it is formatted once, as by `print`."""
    if (trace := ACTIVE.get()) and trace.tentative:
        require_inert(x, "format", AS_TEXT)
    return rows.plain(x)


def matched(subject: Any, is_by_type: bool) -> Any:
    """The subject of a `match`. A pattern such as `float()` or `True` goes by type, and would never fit a tracer."""
    if is_by_type and holds_tracer(subject):
        raise Unsupported("cannot match a traced value by its type or identity; use `if`").at(here())
    if (trace := ACTIVE.get()) and trace.tentative:
        require_inert(subject, "match")
    return rows.plain(subject)
