"""The heap's functions: a caching allocator with size classes, on `mmap`.

Small blocks are cut from chunks, and a large block is a mapping of its own. A freed block waits on the list of its
class, so a function that is called again finds its pages already there. No object outlives a call, which makes
clearing the heap, after a failure or to give memory back, a matter of unmapping everything.
"""

from __future__ import annotations

from enum import IntEnum

from ...dialects.core.types import I32, I64
from ..code import BYTE, Code, Reg, Unit
from . import heap
from .context import C_INT, INT, SIZE_CLASSES, WORD, Word, Words, routine, words_at
from .heap import OBJECT, Header

LINE = 64  # the alignment of payloads, the unit of block sizes and the slack after a block
HEADER_BYTES = len(Header) * WORD
STEP_BITS = 3  # eight size classes in each doubling
LARGEST_REQUEST = 1 << 46
FIRST_LARGE_CLASS = 56  # blocks above 32 KiB
CHUNK_BYTES = 1 << 20
GUARDED = -1  # the size class of a block that has a guard page
MOST_GUARDED = 16384  # each takes two of the few mappings that a process may have
SMALLEST_WITH_HUGE_PAGES, MADV_HUGEPAGE = 4 << 20, 14
SPARE_BYTES = 16 << 20  # what a heap may always keep
SPARE_SECONDS = 10  # how long it keeps more than that unused


class Mapping(IntEnum):
    """The words before the header of a mapping's first block."""

    BASE = -5
    LENGTH = -6
    NEXT = -7
    INCOMING = -8  # the address of the word that points here


def define(unit: Unit) -> None:
    for define_function in (_map, _unmap, _evict, _refill, _allocate, _free, _clear, _trim, _shadow_slot):
        define_function(unit)


def _allocate(unit: Unit) -> None:
    with routine(unit, "pullback_allocate", [OBJECT, INT, INT, OBJECT], [OBJECT]) as (code, arguments):
        ctx, size, shape, failure = arguments
        context = Words(code, ctx)

        def give_up_if(condition: Reg) -> None:
            def record() -> None:
                context[Word.FAILURE], context[Word.VALUES] = code.address(failure), size

            code.if_(condition, record)
            code.return_if(condition)

        give_up_if((size < 0) | (size > LARGEST_REQUEST))
        # Like a float, a class is an exponent and the leading bits of the size.
        last_line = (size + (HEADER_BYTES - 1)) >> 6
        (zeros,) = code.intrinsic("ctlz", [last_line | 1 << STEP_BITS, False], [INT])
        exponent = 63 - STEP_BITS - zeros
        size_class = (exponent << STEP_BITS) + (last_line >> exponent)
        capacity = ((last_line >> exponent) + 1 << exponent) * LINE
        (block,) = code.if_(
            context[size_class + Word.FREE_LISTS].ne(0) & context[Word.GUARD_PAGES].eq(0),
            lambda: [_pop(context, size_class)],
            lambda: code.call("pullback_refill", [ctx, size, size_class, capacity], [INT]),
        )
        give_up_if(block.eq(0))

        object, charge = words_at(code, block), (last_line + 1) * LINE
        object[Header.COUNT], object[Header.SHAPE], object[Header.CHARGE] = 1, shape, charge
        code.for_(0, _pointers(shape), 1, lambda i: object.__setitem__(i, 0))
        context[Word.LIVE_BLOCKS] += 1
        context[Word.ALLOCATIONS] += 1
        context[Word.ALLOCATED_BYTES] += charge
        context[Word.LIVE_BYTES] += charge
        context[Word.PEAK_BYTES] = code.max(context[Word.PEAK_BYTES], context[Word.LIVE_BYTES])
        code.ret(code.pointer(block, BYTE))


def _refill(unit: Unit) -> None:
    """The address of a block for a class whose list is empty, or 0."""
    with routine(unit, "pullback_refill", [OBJECT, INT, INT, INT], [INT]) as (code, arguments):
        ctx, size, size_class, capacity = arguments
        context = Words(code, ctx)

        def mapped(size: Reg | int, size_class: Reg | int, guard: Reg | int = 0) -> list[Reg]:
            (block,) = code.call("pullback_map", [ctx, size, guard], [INT])
            code.return_if(block.eq(0))
            words_at(code, block)[Header.SIZE_CLASS] = size_class
            return [block]

        def new_chunk() -> None:
            (chunk,) = mapped(CHUNK_BYTES, 0)
            context[Word.CHUNK_NEXT], context[Word.CHUNK_END] = chunk, chunk + CHUNK_BYTES

        def small() -> list[Reg]:
            code.if_(context[Word.CHUNK_NEXT] + capacity > context[Word.CHUNK_END], new_chunk)
            block = context[Word.CHUNK_NEXT]
            context[Word.CHUNK_NEXT] = block + capacity
            words_at(code, block)[Header.SIZE_CLASS] = size_class
            return [block]

        def unguarded() -> list[Reg]:
            # A warm block of up to twice the size is better than a cold one that fits.
            last = size_class + (1 << STEP_BITS)
            last = code.select(size_class < FIRST_LARGE_CLASS, size_class, code.min(last, SIZE_CLASSES - 1))
            (fit,) = code.while_(
                lambda fit: (fit < last) & context[fit + Word.FREE_LISTS].eq(0), lambda fit: [fit + 1], [size_class]
            )
            return code.if_(
                context[fit + Word.FREE_LISTS].ne(0),
                lambda: [_pop(context, fit)],
                lambda: code.if_(size_class < FIRST_LARGE_CLASS, small, lambda: mapped(capacity, size_class)),
            )

        page = context[Word.GUARD_PAGES]
        guard = page.ne(0) & (context[Word.LIVE_BLOCKS] < MOST_GUARDED)
        code.ret(*code.if_(guard, lambda: mapped(size, GUARDED, page), unguarded))


def map_pages(code: Code, length: Reg | int) -> Reg:
    """Fresh memory from the system, or the address -1."""
    read_write, private_anonymous = 3, 0x22 if "linux" in code.unit.target.triple else 0x1002
    flags = [code.const(value, I32) for value in (read_write, private_anonymous, -1)]
    return code.call_c("mmap", [code.null(BYTE), length, *flags, 0], [OBJECT])[0]


def _map(unit: Unit) -> None:
    """The address of a payload in fresh memory, or 0. `guard` inaccessible bytes follow its slack."""
    with routine(unit, "pullback_map", [OBJECT, INT, INT], [INT]) as (code, (ctx, size, guard)):
        context = Words(code, ctx)
        used = _round_up(size, LINE) + 2 * LINE
        accessible = _round_up(used, code.max(guard, 1))
        length = accessible + guard

        limit = code.select(context[Word.MEMORY_LIMIT].eq(0), 4 * LARGEST_REQUEST, context[Word.MEMORY_LIMIT])
        need = code.max(code.max(context[Word.HIGH_WATER], context[Word.PEAK_BYTES]), context[Word.LIVE_BYTES] + size)
        code.call("pullback_evict", [ctx, code.min(2 * need + SPARE_BYTES, limit) - length], [])
        code.return_if(context[Word.MAPPED_BYTES] + length > limit)

        memory = map_pages(code, length)
        base = code.address(memory)
        code.return_if(base.eq(-1))

        def protect() -> None:
            code.call_c("mprotect", [code.offset(memory, accessible), guard, code.const(0, I32)], [C_INT])

        def advise() -> None:
            code.call_c("madvise", [memory, length, code.const(MADV_HUGEPAGE, I32)], [C_INT])

        code.if_(guard.ne(0), protect)
        if "linux" in unit.target.triple:  # strided kernels would otherwise miss the TLB at every step
            code.if_(length >= SMALLEST_WITH_HUGE_PAGES, advise)
        block = base + accessible - used + LINE
        mapping = words_at(code, block)
        mapping[Mapping.BASE], mapping[Mapping.LENGTH] = base, length
        _link(code, block + Mapping.NEXT * WORD, context[Word.MAPPINGS])
        _link(code, code.address(ctx) + Word.MAPPINGS * WORD, block)
        context[Word.MAPPED_BYTES] += length
        code.ret(block)


def _unmap(unit: Unit) -> None:
    with routine(unit, "pullback_unmap", [OBJECT, INT], []) as (code, (ctx, block)):
        mapping = words_at(code, block)
        _link(code, mapping[Mapping.INCOMING], mapping[Mapping.NEXT])
        Words(code, ctx)[Word.MAPPED_BYTES] -= mapping[Mapping.LENGTH]
        code.call_c("munmap", [code.pointer(mapping[Mapping.BASE], BYTE), mapping[Mapping.LENGTH]], [C_INT])


def _evict(unit: Unit) -> None:
    """Unmaps free large blocks until the heap fits a budget: first the smallest, which growth leaves behind."""
    with routine(unit, "pullback_evict", [OBJECT, INT], []) as (code, (ctx, budget)):
        context = Words(code, ctx)

        def step(size_class: Reg) -> list[Reg]:
            occupied = context[size_class + Word.FREE_LISTS].ne(0)
            code.if_(occupied, lambda: code.call("pullback_unmap", [ctx, _pop(context, size_class)], []))
            return [code.select(occupied, size_class, size_class + 1)]

        first = FIRST_LARGE_CLASS
        code.while_(
            lambda size_class: (size_class < SIZE_CLASSES) & (context[Word.MAPPED_BYTES] > budget), step, [first]
        )


def _free(unit: Unit) -> None:
    """Frees an object whose count is zero. Those that die with it queue up through their counts, so any depth works."""
    with routine(unit, "pullback_free", [OBJECT, OBJECT], []) as (code, (ctx, first)):
        context = Words(code, ctx)

        def bury(block: Reg) -> list[Reg]:
            object = words_at(code, block)

            def disown(i: Reg, dead: Reg) -> list[Reg]:
                def count() -> list[Reg]:
                    child = object.at(i)
                    owners = child[Header.COUNT] - 1
                    child[Header.COUNT] = code.select(owners.eq(0), dead, owners)
                    return [code.select(owners.eq(0), address, dead)]

                address = object[i]
                return code.if_(address.ne(0), count, lambda: [dead])

            def keep() -> None:
                free_list = object[Header.SIZE_CLASS] + Word.FREE_LISTS
                object[Header.COUNT], context[free_list] = context[free_list], block

            dead = code.for_(0, _pointers(object[Header.SHAPE]), 1, disown, [object[Header.COUNT]])
            context[Word.LIVE_BLOCKS] -= 1
            context[Word.LIVE_BYTES] -= object[Header.CHARGE]
            code.if_(object[Header.SIZE_CLASS].ne(GUARDED), keep, lambda: code.call("pullback_unmap", [ctx, block], []))
            return dead

        code.while_(lambda block: block.ne(0), bury, [code.address(first)])


def _clear(unit: Unit) -> None:
    """Frees every object, live or not, and gives all memory back."""
    with routine(unit, "pullback_clear_heap", [OBJECT], []) as (code, (ctx,)):
        context = Words(code, ctx)
        code.while_(
            lambda: context[Word.MAPPINGS].ne(0),
            lambda: code.call("pullback_unmap", [ctx, context[Word.MAPPINGS]], []),
            [],
        )
        for first, end in (Word.MAPPINGS, Word.VALUES), (Word.TAPE_CHUNK, Word.END):
            code.fill(code.offset(ctx, first * WORD), 0, (end - first) * WORD)
        context[Word.LIVE_BLOCKS] = context[Word.LIVE_BYTES] = 0


def _trim(unit: Unit) -> None:
    """Ends a successful call by `caller`: frees cycles, and gives back memory that no call has needed for a while."""
    with routine(unit, "pullback_trim_heap", [OBJECT, INT], []) as (code, (ctx, caller)):
        context = Words(code, ctx)
        context[Word.HIGH_WATER] = code.max(context[Word.HIGH_WATER], context[Word.PEAK_BYTES])

        def unneeded() -> list[Reg]:
            def note() -> None:
                context[Word.NEEDED_AT], context[Word.NEEDED_BY] = now, caller

            (now,) = code.call_c("time", [code.null(I64)], [INT])
            code.if_(2 * context[Word.PEAK_BYTES] >= context[Word.HIGH_WATER], note)
            return [now - context[Word.NEEDED_AT] > SPARE_SECONDS]

        (stale,) = code.if_(context[Word.MAPPED_BYTES] > SPARE_BYTES, unneeded, lambda: [False])
        code.if_(stale | context[Word.LIVE_BLOCKS].ne(0), lambda: code.call("pullback_clear_heap", [ctx], []))


def _shadow_slot(unit: Unit) -> None:
    with routine(unit, "pullback_shadow_slot", [OBJECT] * 4, [OBJECT]) as (code, arguments):
        ctx, table, reference, failure = arguments
        key = code.address(reference)

        def descend(node: Reg, hash: Reg) -> list[Reg]:
            def grow() -> None:
                size, shape = code.const(heap.TRIE_WORDS * WORD, I64), heap.TRIE_WORDS
                (new,) = code.call("pullback_allocate", [ctx, size, shape, failure], [OBJECT])
                code.return_if(code.address(new).eq(0))
                heap.retain(code, reference)
                Words(code, new)[heap.TRIE_KEY], parent[branch] = key, code.address(new)

            parent = words_at(code, node)
            branch = (hash >> 64 - heap.TRIE_BITS & (1 << heap.TRIE_BITS) - 1) + heap.TRIE_CHILDREN
            code.if_(parent[branch].eq(0), grow)
            return [parent[branch], hash << heap.TRIE_BITS]

        golden_ratio = 0x9E3779B97F4A7C15 - 2**64
        node, _ = code.while_(
            lambda node, _: words_at(code, node)[heap.TRIE_KEY].ne(key),
            descend,
            [code.address(table), key * golden_ratio],
        )
        code.ret(code.pointer(node + heap.TRIE_SHADOW * WORD, BYTE))


def _pop(context: Words, size_class: Reg) -> Reg:
    block = context[size_class + Word.FREE_LISTS]
    context[size_class + Word.FREE_LISTS] = words_at(context.code, block)[Header.COUNT]
    return block


def _link(code: Code, word: Reg, block: Reg) -> None:
    """Points the word at this address to a mapping, or to none."""

    def point_back() -> None:
        words_at(code, block)[Mapping.INCOMING] = word

    words_at(code, word)[0] = block
    code.if_(block.ne(0), point_back)


def _pointers(shape: Reg) -> Reg:
    return shape & (1 << heap.TAG_SHIFT) - 1


def _round_up(size: Reg, power_of_two: Reg | int) -> Reg:
    return size + (power_of_two - 1) & -power_of_two
