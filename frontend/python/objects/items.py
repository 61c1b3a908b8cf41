"""Subscripts of what has no `__getitem__` of the user's."""

from __future__ import annotations

import operator
from collections import defaultdict
from typing import Any, cast

import numpy as np

from ....dialects.core.elements import is_floating
from ....dialects.core.errors import BadType, Unsupported
from ....dialects.core.types import estimate
from ...tracing import outside, tree
from ...tracing.numbers import integers
from ...tracing.numbers.spans import Span
from ...tracing.numbers.wide import looked_up
from ...tracing.trace import current, here
from ...tracing.tracer import Tracer, as_tracer, holds_tracer, is_traced
from ...tracing.values import rows
from ...tracing.values.forms import Kind
from ..calling import libraries
from ..calling.harmless import AS_KEY, require_inert
from ..carrying import tables
from ..carrying.effects import changed, context, new

FEW_ITEMS, FEW_ELEMENTS = 16, 256


def get_item(container: Any, index: Any) -> Any:
    if isinstance(container, Tracer | np.ndarray):
        return libraries.get(container, rows.plain(index))
    if isinstance(container, list) and isinstance(index, slice):
        is_plain = not (rows.has_rows(container) or holds_tracer(index))
        return new(libraries.get(container, index) if is_plain else rows.sliced(outside.used(container), index))
    if rows.has_rows(container):
        return rows.item(container, plain_index(index))
    if isinstance(container, list | tuple) and is_traced(index):
        return _look_up(list(outside.used(container)), plain_index(index))
    if context().what and isinstance(container, dict):
        require_inert(index, "use as a key", AS_KEY)
        if index not in container and hasattr(type(container), "__missing__"):
            changed(container)
            if isinstance(container, defaultdict) and container.default_factory in (list, dict, set):
                return new(libraries.get(container, index))
    return libraries.get(container, index)


def plain_index(index: Any) -> int | Tracer:
    """Of a list."""
    if not is_traced(index):
        return operator.index(index)
    if index.ndim or is_floating(index.dtype):
        raise BadType(f"the index of a list must be an integer, not {index.value.type}").at(here())
    return integers.as_integer(index)


def _look_up(items: list[object], index: int | Tracer) -> object:
    """A traced index into a list. Many numbers are packed before the loop, so that no trip copies them all."""
    if set(map(type, items)) == {int} and not Span.around(numbers := cast(list[int], items)).fits:
        place = rows.position_of(items, index)
        return integers.TracedInteger(looked_up(numbers, place, integers.span_of(index)))
    if row := tables.carried_row(items, index):
        return row
    leaves = tree.leaves(items)
    arrays = [x for x in leaves if isinstance(x, Tracer | np.ndarray)]
    is_large = len(arrays) > FEW_ITEMS or sum(estimate(*x.shape) for x in arrays) > FEW_ELEMENTS
    if is_large and tables.are_numbers(items) and (whole := tables.packed(items)):
        return rows.item([whole], index)
    if row := _row_of_a_table(items, index, is_large):
        return row
    if current().tentative and (is_large or not (arrays or rows.RowType.is_uniform(items))):
        raise Unsupported("it indexes a list of arrays, or of numbers of several types; use one array").at(here())
    found = rows.item(items, index)
    if any(map(_is_boxed, arrays)):
        _keep_boxes(found, items)
    return found


def _row_of_a_table(items: list[object], index: int | Tracer, is_large: bool) -> list[object] | None:
    """None unless they are lists of numbers that are best packed into one array."""
    if not (width := tables.width(items)):
        return None
    lists = cast(tables.Lists, items)
    pieces, is_wide, may_not_copy = tables.pieces_of(lists), width > FEW_ITEMS, is_large and current().tentative
    # A short row may be a record, each of whose fields keeps its own type.
    is_one_array = (is_wide and may_not_copy) or ((is_large or is_wide) and _have_one_dtype(pieces))
    if is_one_array and (whole := tables.packed(pieces)):
        return tables.row_of(whole, lists, index)
    if any(map(rows.has_rows, lists)) and not may_not_copy:
        return tables.row_of(rows.packed(pieces), lists, index)
    return None


def _is_boxed(x: object) -> bool:
    return bool((kind := Kind.of(x)) and kind.is_boxed)


def _keep_boxes(found: object, items: list[object]) -> None:
    """An array of rank 0 is packed as a number is, but `+=` changes it in place."""
    for leaf, choices in zip(tree.leaves(found), zip(*map(tree.leaves, items))):
        if boxes := list(filter(_is_boxed, choices)):
            leaf.is_boxed = True
            leaf.memory.may_overlap({memory for x in boxes for memory in as_tracer(x).memory.overlapping()})
            if len(boxes) < len(choices):
                leaf.memory.readonly = "what may be a number or an array of rank 0"


def _have_one_dtype(numbers: list[object]) -> bool:
    return len({row_type.kinds[0].dtype for row_type in rows.RowType.all_of(numbers)}) == 1
