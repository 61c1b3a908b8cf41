import gc
import itertools
import sys
import threading

import pytest

import pullback as pb
from pullback.runtime.compiler import room_to_compile
from pullback.runtime.process import collector_paused, recursion_limit


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
def test_a_setting_is_the_highest_that_is_still_wanted_in_any_order_of_leaving(order):
    before, wanted = sys.getrecursionlimit(), dict(enumerate([5000, 7000, 5000]))
    holds = [(recursion_limit.at_least(limit), collector_paused()) for limit in wanted.values()]
    for hold in itertools.chain(*holds):
        hold.__enter__()
    for leaving in order:
        assert (sys.getrecursionlimit(), gc.isenabled()) == (max(wanted.values()), False)
        del wanted[leaving]
        for hold in holds[leaving]:
            hold.__exit__(None, None, None)
    assert (sys.getrecursionlimit(), gc.isenabled()) == (before, True)


def test_a_limit_that_the_program_sets_meanwhile_stays():
    before = sys.getrecursionlimit()
    try:
        with recursion_limit.at_least(5000):
            sys.setrecursionlimit(before + 1)
        assert sys.getrecursionlimit() == before + 1
    finally:
        sys.setrecursionlimit(before)


@pytest.mark.parametrize("first", ["traces", "compiles"])
def test_threads_that_overlap_restore_the_recursion_limit(first):
    before, seen = sys.getrecursionlimit(), []
    first_in, second_in, first_out = (threading.Event() for _ in range(3))

    def wait_for_second(x):
        first_in.set(), second_in.wait(60)
        return x

    def outlast_first(x):
        second_in.set(), first_out.wait(60)
        seen.append(sys.getrecursionlimit())
        return x

    def run_first():
        if first == "traces":
            pb.jit(wait_for_second)(1.0)
        else:
            with room_to_compile(None):
                wait_for_second(None)
        first_out.set()

    thread = threading.Thread(target=run_first)
    thread.start(), first_in.wait(60), pb.jit(outlast_first)(1.0), thread.join()
    assert seen[0] > before == sys.getrecursionlimit()
