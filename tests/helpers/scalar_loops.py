"""Compiles Python's loops as loops, and reads the heap's counters."""

import pullback as pb


def native(f, *arguments, **options):
    """Takes and gives flat arrays. No loop of it is raised."""
    lowered = pb.jit(f, **options).lower(*arguments)
    return pb.compile(lowered.module, reorder_sums=False)[lowered.name]


def measured(function, *arguments):
    function(*arguments)
    assert function.statistics.live_blocks == 0
    return function.statistics
