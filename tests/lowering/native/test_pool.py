from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers.native_entries import entry, python

from pullback.lowering.code import BYTE


def make_tally():
    @entry("(tensor<i64>, tensor<i64>) -> tensor<1000xi64>", loops=None)
    def tally(code, ctx, slots):
        """Each job has tasks of its own, so one that ran late, twice or never would show."""
        runs = slots.at(2)
        code.fill(runs.record, 0, 8000)

        def job(j):
            def task(i):
                runs[i] += j + 1

            code.parallel(slots.at(0)[0], task)

        code.for_(0, slots.at(1)[0], 1, job)

    return tally


def expected(tasks, jobs):
    return np.where(np.arange(1000) < tasks, jobs * (jobs + 1) // 2, 0)


@pytest.mark.parametrize("threads", [1, 2, 3, 9])
def test_every_task_runs_once(threads, monkeypatch):
    monkeypatch.setenv("PULLBACK_NUM_THREADS", str(threads))
    tally = make_tally()
    for tasks in -1, 0, 1, 2, 3, 8, 9, 10, 1000:
        np.testing.assert_array_equal(tally(tasks, 2000), expected(tasks, 2000))


def test_callers_share_the_pool(monkeypatch):
    monkeypatch.setenv("PULLBACK_NUM_THREADS", "3")
    tally, counts = make_tally(), list(range(0, 1000, 5))
    with ThreadPoolExecutor(8) as threads:
        for tasks, runs in zip(counts, threads.map(lambda tasks: tally(tasks, 100), counts)):
            np.testing.assert_array_equal(runs, expected(tasks, 100))


def test_tasks_may_nest_and_have_large_frames(monkeypatch):
    monkeypatch.setenv("PULLBACK_NUM_THREADS", "3")

    @entry("() -> tensor<7x5xi64>")
    def nested(code, ctx, slots):
        def row(i):
            scratch = code.stack(BYTE, 10 << 20)
            code.fill(scratch, i, 10 << 20)

            def cell(j):
                slots.at(0)[i * 5 + j] = code.cast(code.load(scratch, j << 20), j.dtype) * 5 + j

            code.parallel(5, cell)

        code.parallel(7, row)

    np.testing.assert_array_equal(nested(), np.arange(35).reshape(7, 5))


def test_workers_wake_from_sleep_restart_after_a_fork_and_let_the_process_end():
    script = """
        import os, time, warnings
        from native_entries import *

        @entry("() -> tensor<i64>")
        def meet(code, ctx, slots):
            '''Ends only if three threads are inside it at once.'''
            arrived = slots.at(0).record
            code.store(0, arrived, 0)

            def task(i):
                code.atomic("add", arrived, 0, 1)
                code.while_(lambda: code.atomic_load(arrived, 0) < 3, lambda: None)

            code.parallel(3, task)

        meet(), time.sleep(0.1), meet()
        warnings.simplefilter("ignore")
        if (child := os.fork()) == 0:
            os._exit(int(meet()))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), meet())
    """
    assert python(script, PULLBACK_NUM_THREADS="3") == "3 3\n"
