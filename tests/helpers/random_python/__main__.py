"""Compares random Python programs under pullback with plain Python, and shows those that are refused or wrong."""

import argparse
import gc
import sys
import time
from collections import Counter

from .comparison import Verdict, compare, is_native, transform_of
from .programs import Generator
from .shrinking import shrunk

parser = argparse.ArgumentParser(prog="python -m helpers.random_python", description=__doc__)
parser.add_argument("first", type=int, help="the first seed")
parser.add_argument("count", type=int, nargs="?", default=1, help="how many seeds")
parser.add_argument("--shrink", action="store_true", help="show each such program, cut down to what matters")
options, counts = parser.parse_args(), Counter()
gc.set_threshold(100_000)  # IR is many small objects, which the default would scan again and again

for seed in range(options.first, options.first + options.count):
    program = Generator(seed).program()
    outcome = compare(program, seed)
    counts.update({outcome.verdict.value: 1, "native": int(is_native(seed))})
    counts.update(values=outcome.values, gradients=outcome.gradients, exceptions=outcome.exceptions)
    if outcome.verdict is not Verdict.RIGHT:
        print(f"{seed} {outcome.verdict.value}:", " ".join(outcome.reason.split())[:300], flush=True)
        if options.shrink:
            print(f"{shrunk(program, seed).source}{transform_of(seed)}\n{program.change}\n", flush=True)

print(
    "{count} programs, {native} of them native: {right} right, {refused} refused, {wrong} wrong\n"
    "calls that agreed: {values} values, {gradients} gradients, {exceptions} exceptions".format_map(
        Counter(counts, count=options.count)
    )
)
print(f"{time.process_time():.0f} s of processor time")
sys.exit(bool(counts["wrong"]))
