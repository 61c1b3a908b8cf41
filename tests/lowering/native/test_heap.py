import resource
import signal

import numpy as np
import pytest
from helpers.native_entries import HERE, entry, python

import pullback as pb
from pullback.dialects.core.types import F32, tensor_type
from pullback.lowering.code import BYTE
from pullback.lowering.native import allocator, heap
from pullback.lowering.native.context import Word, Words, fail_if
from pullback.runtime import workspace

MB = 1 << 20


@pytest.fixture(autouse=True)
def fresh_heap():
    """Also afterwards: a workspace keeps the memory limit that it was made with, and would serve the next test."""
    workspace.idle.clear()
    yield
    workspace.idle.clear()


def make_touch():
    @entry("(tensor<i64>) -> tensor<i64>")
    def touch(code, ctx, slots):
        size = slots.at(0)[0]
        object = heap.allocate(code, ctx, size, HERE)
        code.fill(object, 1, size)
        slots.at(1)[0] = code.address(object)
        heap.release(code, ctx, object)

    return touch


@pytest.fixture(scope="module")
def touch():
    return make_touch()


def test_random_blocks_are_aligned_and_never_overlap():
    @entry("(tensor<?xi64>, tensor<?xi64>) -> tensor<i64>")
    def churn(code, ctx, slots):
        """Replaces the object in one of 64 places at each step, and counts those that have been damaged."""
        sizes, places = slots.at(0), slots.at(2)
        table = heap.allocate(code, ctx, 3 * 64 * 8, HERE, pointers=64)
        words = Words(code, table)

        def step(i, faults):
            place = places[i]

            def inspect():
                old, size, byte = code.pointer(words[place]), words[place + 64], code.cast(words[place + 128], BYTE)
                return code.for_(0, size, 1, lambda j, n: code.select(code.load(old, j).ne(byte), n + 1, n), [faults])

            (found,) = code.if_(words[place].ne(0), inspect, lambda: [faults])
            heap.release(code, ctx, code.pointer(words[place]))
            new = heap.allocate(code, ctx, sizes[i], HERE)
            code.fill(new, i, sizes[i])
            words[place], words[place + 64], words[place + 128] = code.address(new), sizes[i], i
            return found + (code.address(new) & 63)

        (slots.at(4)[0],) = code.for_(0, slots[1], 1, step, [0])
        heap.release(code, ctx, table)

    random = np.random.default_rng(0)
    edges = [max(0, (n << shift) + nudge) for n in range(17) for shift in (6, 9, 12) for nudge in (-33, -32, -31, 0)]
    sizes = random.permutation([*edges, *(2 ** random.uniform(0, 20, 3000)).astype(int)])
    assert churn(sizes, random.integers(0, 64, len(sizes))) == 0
    assert churn.statistics[:2] == (0, len(sizes) + 1)
    assert sizes.sum() < churn.statistics.allocated_bytes < sizes.sum() + 100 * len(sizes)


def test_a_warm_block_takes_no_page_faults(touch):
    first = touch(64 * MB)
    faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    assert touch(64 * MB) == touch(40 * MB) == first
    assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - faults < 100
    assert 40 * MB < touch.statistics.peak_bytes < 40 * MB + 100
    assert touch.statistics.mapped_bytes < 64 * MB * 1.13


def test_growing_blocks_do_not_pile_up(touch):
    for size in range(MB, 40 * MB, MB):
        touch(size)
        assert touch.statistics.mapped_bytes <= 2.25 * size + allocator.SPARE_BYTES + MB


def test_memory_that_no_call_needs_is_given_back(touch):
    touch(64 * MB)
    context = workspace.idle[-1].context
    context[Word.NEEDED_AT] -= 3600
    touch(64 * MB)
    touch(1)
    assert context[Word.MAPPED_BYTES] > 64 * MB
    context[Word.NEEDED_AT] -= 3600
    touch(1)
    assert context[Word.MAPPED_BYTES] == 0


def test_dropping_a_function_gives_back_its_memory():
    large, small = make_touch(), make_touch()
    large(64 * MB), small(1)
    context = workspace.idle[-1].context
    del small
    assert context[Word.MAPPED_BYTES] > 64 * MB
    del large
    assert context[Word.MAPPED_BYTES] == 0


@pytest.mark.parametrize("size", [-1, -(2**63), 2**45, 2**46, 2**47, 2**63 - 1])
def test_an_impossible_size_is_an_error(touch, size):
    with pytest.raises(MemoryError, match=f"entry.mlir:7: cannot allocate {size} bytes"):
        touch(size)
    assert touch(0) % 64 == 0


def test_the_memory_limit_evicts_before_it_refuses(touch, monkeypatch):
    monkeypatch.setenv("PULLBACK_MEMORY_LIMIT", str(10 * MB))
    touch(4 * MB), touch(8 * MB)
    with pytest.raises(MemoryError):
        touch(11 * MB)


def test_a_long_chain_is_freed_by_release_or_by_failure():
    @entry("(tensor<i64>, tensor<i64>)")
    def chain(code, ctx, slots):
        def link(i, tail):
            cell = heap.allocate(code, ctx, 16, HERE, pointers=2)
            heap.retain(code, tail)
            code.store_pointer(tail, cell, 0)
            code.store_pointer(tail, cell, 8)
            return cell

        count, how = slots.at(0)[0], slots.at(1)[0]
        (head,) = code.for_(0, count, 1, link, [code.null()])
        fail_if(code, ctx, how.eq(1), "index", "größer: {} of {}", HERE, [count, -3])
        code.if_(how.eq(0), lambda: heap.release(code, ctx, head))

    chain(1_000_000, 0)
    assert chain.statistics[:4] == (0, 1_000_000, 64_000_000, 64_000_000)
    with pytest.raises(IndexError, match=r"^entry.mlir:7: größer: 1000 of -3$") as caught:
        chain(1000, 1)
    assert isinstance(caught.value, pb.Error)
    assert chain.statistics.mapped_bytes == 0
    chain(5, 2)  # a leak shows in the statistics, but does not last
    assert chain.statistics.live_blocks == 5
    chain(5, 0)
    assert chain.statistics.live_blocks == 0


def test_shadows_are_found_again_and_freed_with_their_table():
    @entry("(tensor<i64>) -> tensor<i64>")
    def shadows(code, ctx, slots):
        count, table = slots.at(0)[0], heap.new_shadow_table(code, ctx, HERE)
        references = heap.allocate(code, ctx, count * 8, HERE)

        def add(i):
            reference, shadow = heap.allocate(code, ctx, 8, HERE), heap.allocate(code, ctx, 8, HERE, tag=77)
            Words(code, shadow)[0] = i
            code.store_pointer(shadow, heap.shadow_slot(code, ctx, table, reference), 0)
            code.store_pointer(reference, references, i * 8)
            heap.release(code, ctx, reference)

        def find(i, found):
            shadow = code.load_pointer(heap.shadow_slot(code, ctx, table, code.load_pointer(references, i * 8)), 0)
            right = Words(code, shadow)[0].eq(i) & heap.tag(code, shadow).eq(77) & heap.is_unique(code, shadow)
            return code.select(right, found + 1, found)

        code.for_(0, count, 1, add)
        (slots.at(1)[0],) = code.for_(0, count, 1, find, [0])
        heap.release(code, ctx, references)
        heap.release(code, ctx, table)

    assert shadows(50_000) == 50_000
    assert shadows.statistics[:2] == (0, 150_002)


def test_a_record_has_its_pointers_first():
    record = heap.RecordLayout([tensor_type(shape, F32) for shape in [(3,), (None, 2, None), (1024,), (1025,)]])
    assert (record.pointers, record.size) == (2, 48 + 4096)
    assert [field.offset for field in record.fields] == [16, 0, 48, 8]
    assert record.fields[1].extents == 32


@pytest.mark.parametrize("stray", ["128, 2", "0, 3"])
def test_guard_pages_catch_the_first_byte_too_far(stray):
    script = f"""
        import resource
        import numpy as np
        from native_entries import *
        from pullback.lowering.native import heap

        @entry("(tensor<i64>, tensor<i64>, tensor<3xi1>) -> tensor<i64>")
        def peek(code, ctx, slots):
            block = code.load(heap.allocate(code, ctx, 64, HERE), slots.at(0)[0])
            slots.at(3)[0] = code.cast(block + code.load(code.pointer(slots[2]), slots.at(1)[0]), I64)

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        print(peek(127, 2, np.ones(3, bool)), flush=True)
        peek({stray}, np.ones(3, bool))
    """
    assert python(script, -signal.SIGSEGV, PULLBACK_GUARD_PAGES="1") == "1\n"
