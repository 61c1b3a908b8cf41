"""Random changes to schedules, many of which cannot be followed."""

import pullback as pb
from pullback.dialects.tensor.kernel import KernelOp

FUSE = pb.Pipeline("differentiate,first-order,lower-convolutions,assign-layouts,fuse")
COUNTS = [1, 1, 2, 2, 3, 4, 5, 8, 16, 37]


def kernels(module):
    return [op for op in module.walk() if isinstance(op, KernelOp)]


def changed(schedule, rng):
    """Some of the entries, with one or two of them new."""

    def pick(items):
        return items[rng.integers(len(items))]

    def other(key, value):
        if key == "order":
            return [str(loop) for loop in rng.permutation(value)]
        if key == "tile":
            sizes = {loop: pick(COUNTS) for loop in schedule.get("order", value) if rng.random() < 0.4}
            lanes = schedule.get("lanes", 1)  # tiles of a single point have none
            return sizes | {loop: lanes * pick([1, 2, 3]) for loop in list(value)[-1:] if rng.random() < 0.7}
        if key in ("lanes", "unroll"):
            return pick([1, 2, 4, 8, 16])
        if key == "pack":
            return pick(["image", "weight"])
        return not value if isinstance(value, bool) else pick([0, *COUNTS])

    if rng.random() < 0.05:
        return {"inline": not schedule.get("inline")}
    kept = pick([0, 0.5, 1, 1])
    keys = [str(key) for key in rng.permutation(list(schedule))]
    return {key: schedule[key] for key in keys if rng.random() < kept} | {k: other(k, schedule[k]) for k in keys[:2]}


def reschedule(module, rng, tries):
    """Changes the schedules of a module in place, as far as they are accepted. Gives the number of changes."""
    complete, count = pb.Pipeline("schedule"), 0
    complete.run(module)
    for _ in range(tries if (found := kernels(module)) else 0):
        kernel = found[rng.integers(len(found))]
        old = kernel.schedule
        kernel.schedule = changed(old, rng)
        try:
            complete.passes[0].apply(None, module)
            count += kernel.schedule != old
        except pb.Error as error:
            assert "cannot follow the schedule's" in str(error)
            kernel.schedule = old
    return count
