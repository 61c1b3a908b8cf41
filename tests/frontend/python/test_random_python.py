"""Random Python functions with nested control flow give the same under `jit`, and their gradients are right."""

import functools
import linecache
import math
import os
import random

import numpy as np
from numpy.testing import assert_allclose

import pullback as pb
from pullback.frontend.tracing.tracer import Tracer

PROGRAMS = 300 if os.environ.get("PULLBACK_THOROUGH") else 14
CONSTRUCTS = {"if", "ifexp", "and", "or", "not", "while", "range", "array", "long", "else"}
CONSTRUCTS |= {"break", "continue", "return", "recursion", "setitem"}
HELPERS = """
def ping(y, k):
    if k <= 0:
        return y
    return np.sin(y) + pong(0.5 * y, k - 1)

def pong(y, k):
    return y * y if k <= 0 else np.cos(ping(y, k - 1))
"""


class Generator:
    """Every condition and bound depends on the arguments. `seen(name, value)` counts a construct if that is traced."""

    def __init__(self, seed):
        self.random, self.names = random.Random(seed), 0

    def pick(self, *options):
        return self.random.choice(options)

    def atom(self):
        return self.pick("a", "b", "c", f"x[{self.random.randrange(3)}]", "buffer[k % 3]")

    def expression(self, depth=2):
        if not depth:
            return self.atom()
        p, q = self.expression(depth - 1), self.atom()
        return self.pick(
            f"np.sin({p}) + {q} / 2",
            f"np.tanh({p} * {q})",
            f"math.cos({p}) - 0.1 * k",
            f"({p} if seen('ifexp', {self.condition(0)}) else {q})",
            f"max({p}, {q} + 0.01)",
        )

    def condition(self, depth=1):
        plain = f"{self.atom()} + x[0] {self.pick('<', '>')} {self.random.uniform(-1, 1):.3f}"
        if not depth:
            return self.pick(plain, plain, "(k + n) % 2 == 0")
        other = self.condition(0)
        return self.pick(
            plain, f"seen('and', {plain}) and {other}", f"seen('or', {plain}) or {other}", f"not seen('not', {plain})"
        )

    def block(self, depth, in_loop):
        lines = [line for _ in range(self.random.randint(1, 2)) for line in self.statement(depth, in_loop)]
        return ["    " + line for line in lines]

    def statement(self, depth, in_loop):
        simple = ["assign", "update", "setitem", "return", *["break", "continue"] * in_loop]
        kind = self.pick(*simple, *["if", "while", "range", "array", "long", "recursion"] * depth)
        self.names += 1
        i, target = f"i{self.names}", self.pick("a", "b", "c")
        if kind == "if":
            head = f"if seen('if', {self.condition(0)}) == ({self.condition()}):"
            return [head, *self.block(depth - 1, in_loop), "else:", *self.block(depth - 1, in_loop)]
        if kind in ("break", "continue", "return"):
            jump = f"return {self.expression(1)} + a * b" if kind == "return" else kind
            return [f"if seen('{kind}', {self.condition(0)}) and {self.condition()}:", f"    {jump}"]
        simple = {
            "assign": [f"{target} = {self.expression()}"],
            "update": [f"{target} += 0.2 * np.sin({self.expression(1)})", "k += 1"],
            "setitem": [f"buffer[seen('setitem', k + n) % 3] = {self.expression(1)}"],
            "recursion": [f"{target} = np.tanh(ping({self.atom()}, seen('recursion', n)))"],
        }
        if kind in simple:
            return simple[kind]
        head = {
            "while": [f"{i} = 1.0", f"while seen('while', {i} > 0.3 + 0.2 * np.sin(x[1])):", f"    {i} *= 0.6"],
            "range": [f"for {i} in range(seen('range', n)):", f"    k += {i}"],
            "array": [f"for {i} in seen('array', x[:2]):", f"    c = c / 2 + {i}"],
            "long": [f"for {i} in range(18):", f"    b = b / 2 + np.sin(x[2] * seen('long', {i}))"],
        }[kind]
        body = self.block(min(depth - 1, kind != "long"), True)
        otherwise = ["else:", "    seen('else', n)", *self.block(0, in_loop)] if self.random.random() < 0.3 else []
        return head + body + otherwise

    def function(self):
        start = ["def f(x, n):", "    a, b, c, k = x[0], 0.5, x[1] * x[2], 0", "    buffer = np.zeros(3)"]
        body = self.block(2, False) + self.block(1, False)
        return "\n".join([HELPERS, *start, *body, "    return a + b * c + buffer @ x + k", ""])


def test_random_functions(monkeypatch):
    traced, moving, points = set(), 0, 0

    def seen(name, value):
        if isinstance(value, Tracer):
            traced.add(name)
        return value

    witness = functools.lru_cache(maxsize=0)(seen)  # a library's wrapper, so its side effect goes unchecked
    for seed in range(PROGRAMS):
        source, file = Generator(seed).function(), f"<random function {seed}>"
        monkeypatch.setitem(linecache.cache, file, (len(source), None, source.splitlines(True), file))
        namespace = {"np": np, "math": math, "seen": witness}
        exec(compile(source, file, "exec"), namespace)
        f, rng = namespace["f"], np.random.default_rng(seed)
        compiled = pb.jit(pb.value_and_grad(f))
        for n in (0, 1, 2, 3, 4, 5):
            x = rng.normal(size=3)
            value, gradient = compiled(x, n)
            assert_allclose(value, f(x, n), rtol=1e-9, atol=1e-10, err_msg=source)
            slopes = [(f(x + h, n) - f(x - h, n)) / 2e-7 for h in 1e-7 * np.eye(3)]
            assert_allclose(gradient, slopes, rtol=1e-4, atol=1e-5, err_msg=source)
            moving, points = moving + gradient.any(), points + 1
    assert traced == CONSTRUCTS
    assert moving > 0.9 * points
