"""Random nests of loops over arrays, some of whose trips depend on each other and most of whose do not.

`python -m helpers.random_loops FIRST COUNT`, in `tests`, checks a range of seeds; `--compiled` runs machine code.
"""

import linecache
import math
import random
import sys
from unittest import mock

import numpy as np
from numpy.testing import assert_allclose

import pullback as pb
from pullback.passes.raising import cost
from pullback.passes.raising.strips import Strips

N, M = 19, 16
START = """\
def f(a, b, picks):
    n, m = a.shape
    out, v, w, scratch = 0 * a, b * 0.5, np.zeros(n), np.zeros(3)
    total, other, best, at, k, last, items = 0.0, 1.0, 9.0, 0, 0, 0.0, []
"""
END = """\
    listed = np.array(items)[::2].sum() if len(items) else 0.0
    return total + other + np.sum(out * a) + np.sum(v * b) + w @ b + {}
"""


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def index(self, counters, size):
        """Mostly one that stays inside an axis of that size."""
        fitting = [name for name, limit in counters.items() if limit == size] or list(counters)
        i, other = self.pick(*fitting), self.pick(*counters)
        if counters[i] == "n" and size == "m":
            return self.pick("1", f"{i} % m", f"{i} // 2", "-1")
        rare = f"({i} + {other}) % {size}", f"min({i} + 1, {size} - 1)", f"picks[{i}]", "k % 16", "2", f"{i} // 2"
        return self.pick(*[i] * 9, f"{i} - 1", f"({i} + 1) % {size}", f"{size} - 1 - {i}", self.pick(*rare))

    def cell(self, counters, *arrays):
        array = self.pick(*arrays)
        return f"{array}[{self.index(counters, 'n')}" + (f", {self.index(counters, 'm')}]" if array in "a out" else "]")

    def number(self, counters, depth=2):
        def part():
            return self.number(counters, depth - 1)

        if not depth:
            row = f"a[{self.index(counters, 'n')}]"
            rare = f"{row} @ a[0]", f"{row}.max()", f"{row}[:3].sum()", "last", "other", self.cell(counters, "out", "v")
            return self.pick(
                *[lambda: self.cell(counters, "a", "b")] * 7, f"0.1 * {self.pick(*counters)}", self.pick(*rare)
            )
        return self.pick(
            part,
            lambda: f"({part()} {self.pick('+', '-', '*', '*')} {part()})",
            lambda: f"({part()} * {part()})",
            lambda: f"math.{self.pick('sin', 'tanh')}({part()})",
            lambda: self.pick(f"max({part()}, 0.1)", f"({part()} if {self.test(counters)} else {part()})"),
        )

    def test(self, counters):
        i, j = self.pick(*counters), self.pick(*counters)
        return self.pick(
            f"{i} != {j}", f"{i} > 0", f"{i} == m - 1", f"{i} % 2", *[self.cell(counters, "a", "b") + " > 0"] * 3
        )

    def statement(self, counters, depth):
        i, x, y = self.pick(*counters), self.number(counters), self.number(counters, 1)
        written, read = self.cell(counters, "out", "v", "w"), self.cell(counters, "a", "b")
        return self.pick(
            [f"total {self.pick('+=', '-=')} {x}"],
            [f"total += {x}"],
            [f"{written} = {x}"],
            [f"{written} {self.pick('+=', '+=', '-=', '*=')} {x}"],
            [f"out[{self.index(counters, 'n')}] {self.pick('=', '+=')} {y} * a[{self.index(counters, 'n')}]"],
            [f"if {read} != 0:", f"    total += math.sqrt(abs({read})) + {y} / {read}"],
            [f"root = np.sqrt(abs({read}))", f"if {read} != 0:", f"    {written} += root"],
            self.pick(
                [f"best = min(best, {x})"],
                [
                    f"key = {self.pick(x, f'np.round({read})')}",
                    f"if key {self.pick('<', '<=')} best:",
                    f"    best, at = key, {i}",
                ],
                [f"last = {x}"],
                [f"other = 0.5 * other + {y}", "total += math.exp(-other * other)"],
                [f"other *= 1 + 0.01 * math.tanh({y})"],
                [f"k += {self.pick(1, 3)}"],
                [f"items.append({self.pick(x, f'np.sqrt(abs({read}))')})"]
                if len(counters) == depth == 1
                else ["k += 1"],
                [f"scratch[0] = {x}", f"scratch[1] = {y}", "scratch[2] = scratch[0]", "total += scratch @ scratch"],
                [f"if {i} + 2 < n:", f"    total += b[{i} + 2] * {y}"],
                [f"total += b[{i} + {self.pick(1, 2)}]", f"assert {read} < 2.5, 'too large'"],
            ),
            lambda: self.branch(counters, depth) if depth < 3 else ["k += 1"],
            lambda: self.loop(counters, depth) if len(counters) < 2 else [f"total += {x}"],
            lambda: self.private_loop(counters) if len(counters) < 2 else [f"{written} += {x}"],
        )

    def block(self, counters, depth):
        return ["    " + line for _ in range(self.pick(1, 1, 2, 3)) for line in self.statement(counters, depth + 1)]

    def branch(self, counters, depth):
        otherwise = ["else:", *self.block(counters, depth)] if self.random.random() < 0.4 else []
        return [f"if {self.test(counters)}:", *self.block(counters, depth), *otherwise]

    def loop(self, counters, depth=0):
        name, size = ("j", self.pick("m", "m", "n")) if counters else ("i", "n")
        rare = (f"i + 1, {size}", f"min(i, {size})") if counters else ("0, n, 1", "n - 1, -1, -1")
        bounds = self.pick(size, size, size, f"1, {size}" if size == "n" else size, self.pick(*rare))
        return [f"for {name} in range({bounds}):", *self.block({**counters, name: size}, depth)]

    def private_loop(self, counters):
        inner = {**counters, "j": "m"}
        step = self.pick(f"s += {self.number(inner)}", f"s = 0.5 * s + {self.number(inner)}", "s = max(s, a[i, j])")
        return [
            f"s = {self.number(counters, 0)}",
            "for j in range(m):",
            f"    {step}",
            self.pick("total += s", "w[i] = s"),
        ]

    def program(self):
        lines = [line for _ in range(self.pick(1, 1, 2)) for line in self.loop({})]
        extra = self.pick("listed", "best + at + k + listed", "best + last + scratch.sum() + listed")
        return START + "".join(f"    {line}\n" for line in lines) + END.format(extra)


def function_of(source, seed):
    name, scope = f"<loops {seed}>", {"np": np, "math": math}
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), scope)
    return scope["f"]


def arguments(seed):
    r = np.random.default_rng(seed)
    a, b = (r.normal(size=shape) * 0.7 * (r.random(shape) > 0.1) for shape in ((N, M), N))
    return a, b, r.integers(-M, M, N)


def eager_to_raise(cached):
    """These loops are too short to pay, or to need strips."""
    free = dict.fromkeys(["CALL", "DYNAMIC_CALL", "GATHER", "SCATTER", "STACKING"], 0)
    narrow = dict.fromkeys(["FEWEST_POINTS", "MOST_POINTS_IN_A_LOOP", "FEWEST_IN_A_LOOP"], 5)
    return mock.patch.multiple(cost, CACHED=cached, **free, **narrow)


def watching_strips():
    return mock.patch.object(Strips, "build", autospec=True, side_effect=Strips.build)


def outcome(f, *given):
    try:
        with np.errstate(all="ignore"):
            return f(*given)
    except (IndexError, AssertionError) as error:
        return error


def check(seed, compiled=False):
    """Gives 1 if some loop was raised."""
    source, given = Generator(seed).program(), arguments(seed)
    f = function_of(source, seed)
    dynamic = {"a": {0: "n"}, "b": {0: "n"}, "picks": {0: "n"}} if seed % 5 == 0 else None
    lowered = pb.jit(pb.value_and_grad(f, (0, 1)), dynamic_axes=dynamic).lower(*given)
    with eager_to_raise((cost.CACHED, 5, 80)[seed % 3]), watching_strips() as spy:
        raised = pb.Pipeline("raise-loops")(lowered.module)
    run = (lambda module: pb.compile(module, reorder_sums=False)) if compiled else pb.interpret
    plain, looped = outcome(f, *given), outcome(pb.interpret(lowered.module)[lowered.name], *given)
    found = outcome(run(raised)[lowered.name], *given)
    if isinstance(plain, Exception):
        assert isinstance(found, Exception), source
        return 0
    assert not isinstance(found, Exception), f"{found}\n{source}"
    assert_allclose(found[0], plain, rtol=1e-9, atol=1e-9, err_msg=source)
    for gradient, expected in zip(found[1:], looped[1:]):
        is_defined = np.isfinite(expected)
        assert_allclose(gradient[is_defined], expected[is_defined], rtol=1e-8, atol=1e-8, err_msg=source)
    return int(spy.called)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    raised = 0
    for seed in range(first, first + count):
        try:
            raised += check(seed, "--compiled" in sys.argv)
        except Exception as error:
            print(f"seed {seed}: {type(error).__name__}: {error}")
    print(f"{raised} of {count} programs had a loop raised")
