"""Sorting, in time that is linear in the length of a row.

Each element becomes an integer *key* with the same order. A run of keys is dealt into about as many buckets as it has
keys, by the leading bits of their distance from its least. A long bucket is dealt again, and one insertion sort at the
end orders the short ones. Every step keeps equal keys in their order.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...dialects.core.elements import U64, is_floating
from ...dialects.tensor.sorting import OrderOp
from ..code import F64, I64, Code, Reg
from ..kernels.choices import Choices
from ..kernels.contraction import Scratch
from ..kernels.nest import Number, Strided, ceil_div
from ..kernels.tasks import in_parallel, share, task_count
from . import lower_routine

MOST_RANKED = 64
"""Up to this length, comparing all pairs without a branch is the fastest."""
LONGEST_INSERTED = 24
DIGIT_BITS = 15
CYCLES_PER_ELEMENT = 30
LEAST_KEY, GREATEST_KEY = int(np.iinfo(I64).min), int(np.iinfo(I64).max)


@lower_routine.register(OrderOp)
def order_rows(op: OrderOp, code: Code, workspace: Scratch, choices: Choices, x: Strided, order: Strided) -> None:
    rows, n = x.shape
    tasks = task_count(code, rows * n * CYCLES_PER_ELEMENT, code.min(rows, code.target.threads))
    sorter = _Ranker(code, n) if isinstance(n, int) and n <= MOST_RANKED else _Dealer(code, n)
    memory = None if isinstance(sorter, _Ranker) else workspace(I64, sorter.room * tasks)

    def task(number: Number) -> None:
        keys = code.stack(I64, MOST_RANKED) if memory is None else code.offset(memory, number * sorter.room)

        def sort_row(row: Reg) -> None:
            def write_key(i: Reg) -> None:
                key = _key(code, code.load(x.data, row * x.strides[0] + i * x.strides[1]))
                code.store(~key if op.descending else key, keys, i)

            code.for_(0, n, 1, write_key)
            sorter.sort(keys, code.offset(order.data, row * n))

        code.for_(*share(rows, number, tasks), 1, sort_row)

    in_parallel(code, tasks, task)


def _key(code: Code, x: Reg) -> Reg:
    """Both zeros have one key, and all NaNs the greatest."""
    if not is_floating(x.dtype):
        return code.cast(x, I64) ^ (LEAST_KEY if x.dtype == U64 else 0)
    bits = code.bitcast(code.cast(x, F64), I64)
    size, sign = bits & GREATEST_KEY, bits >> 63
    infinity = int(np.float64(np.inf).view(I64))
    return code.select(size > infinity, infinity + 1, (size ^ sign) - sign)


@dataclass
class _Ranker:
    """The place of a key is the number of those that go before it."""

    code: Code
    n: int
    room = MOST_RANKED

    def sort(self, keys: Reg, order: Reg) -> None:
        code, lanes = self.code, self.code.target.vector_bytes // I64.itemsize
        starts = range(0, self.n, lanes)
        parts = [code.load(keys, start, lanes) for start in starts]

        def count(j: Reg, *places: Reg) -> list[Reg]:
            key = code.splat(code.load(keys, j), lanes)
            # An equal key goes before those that stand after it.
            is_before = (
                (key < part) | (key.eq(part) & (j < code.iota(lanes) + start)) for start, part in zip(starts, parts)
            )
            return [place + code.cast(holds, I64) for place, holds in zip(places, is_before)]

        for start, places in zip(starts, code.for_(0, self.n, 1, count, [code.const(0, I64, lanes)] * len(parts))):
            code.store(places, keys, start)
        code.for_(0, self.n, 1, lambda i: code.store(i, order, code.load(keys, i)))


@dataclass
class _Dealer:
    code: Code
    n: Number

    @property
    def sizes(self) -> list[Number]:
        """Of the keys, a spare copy of them and of the order, the buckets' places, and the runs that wait."""
        n = self.n
        return [n, n, n, self.code.min(2 * n, 1 << DIGIT_BITS), 2 * ceil_div(n, LONGEST_INSERTED) + 2]

    @property
    def room(self) -> Number:
        return sum(self.sizes)

    def sort(self, keys: Reg, order: Reg) -> None:
        code, sizes = self.code, self.sizes
        spare_keys, spare_order, places, runs = (code.offset(keys, sum(sizes[:i])) for i in range(1, len(sizes)))

        def note_run(start: Number, stop: Number, waiting: Reg) -> Reg:
            code.store(start, runs, waiting)
            code.store(stop, runs, waiting + 1)
            return waiting + code.select(code.reg(stop - start) > LONGEST_INSERTED, 2, 0)

        def deal_last_run(waiting: Reg) -> list[Reg]:
            start, stop = code.load(runs, waiting - 2), code.load(runs, waiting - 1)
            least, span = self._range(keys, start, stop)
            shift = code.max(self._bit_length(span) - code.min(self._bit_length(stop - start), DIGIT_BITS), 0)
            buckets = code.shift_right_unsigned(span, shift) + 1

            def next_place(key: Reg) -> Reg:
                bucket = code.shift_right_unsigned(key - least, shift)
                code.store((place := code.load(places, bucket)) + 1, places, bucket)
                return place

            def open_bucket(bucket: Reg, place: Reg, waiting: Reg) -> list[Reg]:
                end = place + code.load(places, bucket)
                code.store(place, places, bucket)
                return [end, note_run(start + place, start + end, waiting)]

            def move(i: Reg) -> None:
                place = next_place(key := code.load(keys, i))
                code.store(key, spare_keys, place)
                code.store(code.load(order, i), spare_order, place)

            def deal() -> Reg:
                code.fill(places, 0, buckets * I64.itemsize)
                code.for_(start, stop, 1, lambda i: next_place(code.load(keys, i)))
                _, still_waiting = code.for_(0, buckets, 1, open_bucket, [0, waiting - 2])
                code.for_(start, stop, 1, move)
                for target, source in (keys, spare_keys), (order, spare_order):
                    code.copy(code.offset(target, start), source, (stop - start) * I64.itemsize)
                return code.select(shift.eq(0), waiting - 2, still_waiting)  # unshifted, a bucket has one key

            return code.if_(span.ne(0), deal, lambda: waiting - 2)

        code.for_(0, self.n, 1, lambda i: code.store(i, order, i))
        code.while_(lambda waiting: waiting > 0, deal_last_run, [note_run(0, self.n, code.reg(0))])
        self._insert_each(keys, order)

    def _range(self, keys: Reg, start: Reg, stop: Reg) -> tuple[Reg, Reg]:
        """The least key, and the distance to the greatest, which has no sign."""
        code = self.code

        def widen(i: Reg, least: Reg, greatest: Reg) -> list[Reg]:
            key = code.load(keys, i)
            return [code.min(least, key), code.max(greatest, key)]

        least, greatest = code.for_(start, stop, 1, widen, [GREATEST_KEY, LEAST_KEY])
        return least, greatest - least

    def _bit_length(self, number: Reg) -> Reg:
        return 64 - self.code.intrinsic("ctlz", [number, False], [number.kind])[0]

    def _insert_each(self, keys: Reg, order: Reg) -> None:
        code = self.code

        def make_room(place: Reg) -> Reg:
            for items in keys, order:
                code.store(code.load(items, place - 1), items, place)
            return place - 1

        def insert(i: Reg) -> None:
            key, position = code.load(keys, i), code.load(order, i)
            (place,) = code.while_(lambda j: (j > 0) & (key < code.load(keys, code.max(j - 1, 0))), make_room, [i])
            code.store(key, keys, place)
            code.store(position, order, place)

        code.for_(1, self.n, 1, insert)
