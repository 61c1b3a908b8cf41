"""Random programs in plain Python give the same values, effects, exceptions and gradients under pullback.

`python -m helpers.random_python FIRST COUNT`, in `tests`, runs any range of seeds, and `--shrink` cuts down what fails.
"""

import os

from helpers.random_python.comparison import Verdict, compare
from helpers.random_python.programs import PHRASES, Generator, Program
from helpers.random_python.shrinking import shrunk

import pullback as pb

PROGRAMS = 1000 if os.environ.get("PULLBACK_THOROUGH") else 150


def test_random_programs_mean_what_python_means():
    programs = [Generator(seed).program() for seed in range(PROGRAMS)]
    outcomes = [compare(program, seed) for seed, program in enumerate(programs)]

    def reasons(verdict):
        return {seed: outcome.reason for seed, outcome in enumerate(outcomes) if outcome.verdict is verdict}

    assert not reasons(Verdict.WRONG)
    assert len(reasons(Verdict.REFUSED)) < 0.02 * PROGRAMS, reasons(Verdict.REFUSED)
    assert set().union(*(program.themes for program in programs)) == set(PHRASES)
    assert sum(outcome.gradients for outcome in outcomes) > 1.5 * PROGRAMS
    assert sum(outcome.exceptions for outcome in outcomes) > 0


def test_a_planted_fault_is_found_and_shrunk(monkeypatch):
    jit, seed = pb.jit, 2
    monkeypatch.setattr(pb, "jit", lambda f: lambda x, n, out: jit(f)(x, n, out.copy()))  # which loses the writes
    body = "a = x[0]\nfor i in range(3):\n    a = np.sin(a)\n    out[1] = 0.5\nreturn x[1] + a"
    program = Program(body, "", frozenset())
    assert "effect" in compare(program, seed).reason
    assert shrunk(program, seed).body == "out[1] = 0.5\nreturn x[1]"
