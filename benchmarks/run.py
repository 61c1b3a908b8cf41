"""Times pullback against PyTorch, JAX and NumPy, and writes a Markdown table, JSON and a chart.

python benchmarks/run.py                         everything
python benchmarks/run.py loops lenet5 conv       some suites and cases
python benchmarks/run.py steps --peers torch     without the other peers
python benchmarks/run.py --earlier 395404f       beside an earlier revision
"""

from __future__ import annotations

import argparse
import os
import sys
from contextlib import nullcontext
from pathlib import Path

import attention
import finetuning
import gradbench
import harness
import inference
import linear_algebra
import loops
import networks
import operators
import overheads
import report
import scalars
import signals
import torch_loops

SUITES = {
    "steps": networks.CASES,
    "torch": torch_loops.CASES,
    "finetuning": finetuning.CASES,
    "loops": loops.CASES,
    "gradbench": gradbench.CASES,
    "scalars": scalars.CASES,
    "kernels": operators.CASES,
    "attention": attention.CASES,
    "signals": signals.CASES,
    "linalg": linear_algebra.CASES,
    "overheads": overheads.CASES,
    "inference": inference.CASES,
}
CASES = {name: case for suite in SUITES.values() for name, case in suite.items()}
PEERS = sorted({name for case in CASES.values() for name in case.contenders if not harness.is_ours(name)})


def parse_arguments() -> argparse.Namespace:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    listing = "\n".join(f"{suite}: {' '.join(cases)}" for suite, cases in SUITES.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(SUITES), help="suites and cases")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--earlier", metavar="REVISION", help="also times that revision of pullback")
    parser.add_argument("--threads", type=int, default=cores)
    parser.add_argument("--rounds", type=int, default=16, help="turns that each contender takes")
    parser.add_argument("--seconds", type=float, default=0.15, help="the length of a turn")
    parser.add_argument("--output", type=Path, default=Path("build/benchmarks"), help="the folder for the results")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {*SUITES, *CASES}:
        parser.error(f"there is no suite or case '{min(unknown)}'")
    if min(arguments.threads, arguments.rounds) < 1:
        parser.error("--threads and --rounds must be positive")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    with harness.checked_out(arguments.earlier) if arguments.earlier else nullcontext("") as earlier:
        return run(arguments, earlier)


def run(arguments: argparse.Namespace, earlier: str) -> int:
    results, failed = {}, []
    harness.limit_threads(arguments.threads)
    title = report.machine(arguments.threads)
    print(f"{title}. {report.LEGEND}")
    for suite, cases in SUITES.items():
        if not (chosen := [name for name in cases if {suite, name} & set(arguments.names)]):
            continue
        print(f"\n## {suite}\n\n{report.HEADER}", flush=True)
        for name in chosen:
            contenders = [c for c in cases[name].contenders if harness.is_ours(c) or c in arguments.peers]
            if earlier:
                contenders += [c + harness.EARLIER for c in contenders if harness.is_ours(c)]
            if harness.machine_is_busy():
                print(f"Other processes are running: do not trust the times of {name}.", file=sys.stderr)
            try:
                measured = harness.measure(cases[name], contenders, arguments.rounds, arguments.seconds, earlier)
            except Exception as error:  # one broken case should not cost the others their run
                print(f"{name} failed: {error.__cause__ or error}", file=sys.stderr)
                failed.append(name)
                continue
            results.setdefault(suite, {})[name] = measured
            print(report.rows(name, measured), flush=True)
        print(report.summary(suite, results.get(suite, {})))
    if results:
        report.save(results, title, arguments.output)
        print(f"Wrote results.md, results.json and results.png in {arguments.output}.")
    if failed:
        print(f"Failed: {', '.join(failed)}.", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
