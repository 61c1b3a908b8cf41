"""Random programs in plain Python and NumPy, put together from things that people write.

Each defines `f(x, n, out)`: `x` and `out` have four floats, `n` is a small integer, and the result is a float.
In a phrase, `{name}` is drawn by the method of that name. Variables are declared if the body mentions them.
"""

import random
import re
from dataclasses import dataclass

SHORT, LONG = (1, 2, 3, 4), (9, 15, 16, 16, 17, 17, 18, 18, 19, 23, 33, 66)
"""Trip counts, on both sides of those at which a loop stops being unrolled."""
MOST_TRIPS = 70

PHRASES = {
    "scalars": [
        "{target} = {number}",
        "{target} += 0.2 * np.sin({number})",
        "a, b = b, {number}",
        "k += 1",
        "k = (k + {integer}) % 5",
        "{target} = np.tanh(ping({atom}, {count}))",
        "{target} = sum(np.sin({atom} * j) for j in range({count})) / 9",
        "{target} = max(np.cos(value) for value in x)",
        "for value in halves({atom}, 3):\n    c = c / 2 + value",
        "k = first_above(x, {threshold}) + 1",
        "scaled = lambda value: 0.5 * value * b\n{target} = np.sin(scaled({atom}))",
        "{target} = np.tanh(x[np.argmax(x * {atom} + x**2)])",
        "k = k + 1 if any(value > {threshold} for value in x) else 0",
        "def nudge(amount):\n    nonlocal c\n    c = c / 2 + amount\nnudge(np.sin({atom}))",
    ],
    "arrays": [
        "{vector}[{index}] = {number}",
        "{vector}[{index}] += 0.1 * np.sin({atom})",
        "{vector}[:] = np.tanh({vector} + {atom})",
        "{vector} *= 0.8",
        "u = np.tanh(u + {atom} * x)",
        "u, v = v, u",
        "fill({vector}, {atom})",
        "smooth({vector})",
        "accumulate({vector}, x * np.sin({atom}))",
        "np.multiply(x, np.cos({atom}), out={vector})",
        "np.add.at({vector}, [0, 0, 2], 0.1 * x[:3])",
        "{vector}[x > {threshold}] = {atom}",
        "{vector}[[0, 3]] = {vector}[[3, 1]]",
        "before = {vector}.copy()\n{vector}[{index}] = {atom}\n{target} = np.tanh(before @ x)",
        "{target} = np.tanh({vector} @ {vector})",
        "{vector}[0], {vector}[{index}] = {vector}[{index}], {vector}[0]",
        "{vector}.fill(np.sin({atom}))",
        "counts[{index}] += 1",
        "work = np.zeros(4)\nwork[{index}] = {atom}\n{vector} += 0.1 * work",
        "{vector}[: {integer} % 4] = {atom}",
    ],
    "aliases": [
        "alias[{index}] = {number}",
        "alias += 0.1 * x",
        "state['u'][{index}] = {atom}",
        "for part in [u, v]:\n    part -= 0.1 * np.sin({atom})",
        "same = {vector}\nsame[{index}] = {atom}",
        "{target} = np.tanh(alias[{index}] + u[{index}])",
        "old = u\nu = np.sin(u) + 0.1 * x\nold[{index}] = {atom}",
        "state['u'] = 0.5 * state['u'] + 0.1 * x",
        "v = accumulate(u, v) + 0.1",
        "kept = [u, u]\nkept[0][{index}] = {atom}\n{target} = np.tanh(kept[1].sum())",
    ],
    "views": [
        "tail[{index} % 2] = {number}",
        "tail *= np.cos({atom})",
        "table[{index} % 3, {index}] = {number}",
        "row[{index}] = {atom}",
        "table[:, {index}] += 0.1 * x[:3]",
        "table.T[{index}] = {atom}",
        "for line in table:\n    line[{index}] += 0.1 * np.sin({atom})",
        "u[1:] = u[:-1]",
        "u[::-1][{index}] = {atom}",
        "u.reshape(2, 2)[1, 0] = {atom}",
        "seen = table[{index} % 3]\ntable[{index} % 3, 1] = {atom}\n{target} = np.tanh(seen.sum())",
        "{target} = np.tanh(row @ x + tail.sum())",
        "table[0], table[2] = table[2], table[0]",
        "u[:] = 0.5 * (u + u[::-1])",
        "table.ravel()[{index}] = {atom}",
        "left, right = u[:2], u[2:]\nleft -= 0.3 * np.sin(right + {atom})",
    ],
    "arguments": [
        "out[{index}] = {number}",
        "out += 0.1 * np.sin(x)",
        "out[1:] = 0.5 * out[:-1] + {atom}",
        "fill(out, {atom})",
        "smooth(out[::-1])",
        "{target} = np.tanh(out[{index}] + out @ x)",
        "x[{index}] *= 0.9",
        "out[:] = u",
        "rest = out[{bit} :]\nrest *= np.cos({atom})",
    ],
    "objects": [
        "spring.step({atom})",
        "spring.step({atom})\nspring.record()",
        "spring.velocity = {number}",
        "{target} = np.tanh(spring.energy) + 0.01 * spring.steps",
        "point = point + Point({atom}, {atom})",
        "point.up = {number}",
        "state['total'] += 0.1 * np.sin({atom})",
        "state['last'] = {number}",
        "other = Spring({atom})\nother.step({atom})\n{target} = other.position",
        "same_spring = spring\nsame_spring.position *= 0.9",
        "for each in springs:\n    each.step({atom})",
        "springs[{bit}].velocity += 0.1 * np.sin({atom})",
        "spring.trail += 0.1 * x",
        "for key in ('total', 'last'):\n    state[key] *= np.cos({atom})",
    ],
    "lists": [
        "history.append({number})",
        "history.append(np.sin(history[-1]) + 0.1 * {atom})",
        "history += [{atom}]",
        "{target} = np.tanh(history[-1] + history[0]) + 0.01 * len(history)",
        "rows.append(x * np.sin({atom}))",
        "rows.append(u.copy())",
        "pair[{bit}] = {number}",
        "terms = [np.sin({atom} + j) for j in range({count})]\n{target} = sum(terms) / 9",
        "rows.append(u)\nu[{index}] = {atom}",
        "history[-1] = {number}",
        "pair = [pair[1], {number}]",
        "if len(history) > 2:\n    {target} = np.tanh(history[-2])",
        "history.extend([{atom}, 0.5])",
    ],
    "integers": [
        "big *= {integer} % 5 + 2\n{target} += np.sin({atom}) / big",
        "big = big * 3 + 1\n{target} = np.sin({atom}) * math.log(big) / 99",
        "seed = (seed * 6364136223846793005 + 1442695040888963407) % 2**64\n{target} = (seed >> 11) / 2**53 * {atom}",
        "seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF\nk = seed % 7",
        "seed = (seed * 48271 + {integer}) % (2**61 - 1)\nk = seed % 5",
        "seed = ((seed ^ {integer}) * 0x100000001B3) & (2**64 - 1)",
        "{target} = {atom} * (({integer} + 70_000) ** 4 / 70_000**4)",
        "{target} = {atom} * (factorial(n + 20) / factorial(n + 19)) / 30",
        "{target} = {atom} * (2 ** ({integer} % 9 + 60) / 2**68)",
        "k = (10**20 + {integer}) % 7",
        "k = int(3 * abs(np.sin({atom})) + 0.37)",
        "k += {condition}",
        "k = (k * k + {integer}) // 3 % 11",
        "{target} = {atom} * math.factorial({integer} % 9 + 20) / math.factorial(28)",
        "k = pow(3, int({integer}) + 10**12, 1_000_003) % 5",
    ],
    "singular": [
        "{target} = np.tanh(np.sum(np.where(x > 0, np.sqrt(x), {atom})))",
        "gap = x - x[{index}]\n{target} = np.mean(np.where(gap != 0, np.sin(gap) / gap, 1.0))",
        "{target} = np.tanh(np.sum(np.where(x < 0, 0.0, x * np.log(x))))",
        "inside = np.sin({atom}) - 0.21\nroot = np.sqrt(inside)\nif inside > 0.05:\n    {target} = root",
        "for j in range(4):\n    r = np.sqrt((x[j] - x[{index}]) ** 2)\n    if r > 0:\n        c += 0.01 * r",
        "height, steps = 1.0, {trips}\nfor j in range(1, steps + 1):\n    c += height / steps\n"
        "    height = np.sqrt((1 + x[0] ** 2) * (1 - j / steps))",
        "{target} = np.tanh(np.nansum((x - np.array([1.0, np.nan, 0.0, np.nan])) ** 2))",
        "unused = np.log(x[0] - x[0]) * {atom}",
        "odd = {integer} % 2\nratio = x[0] / odd\n{target} = np.tanh(ratio) if odd else {atom}",
        "logarithm = np.log(x[{index}])\nif logarithm > -2:\n    {target} = np.tanh(logarithm)",
    ],
    "failures": [
        "assert {atom} < 1.3, 'deliberate: too large'",
        "assert {integer} != 5, 'deliberate: five'",
        "if {atom} < -1.2:\n    raise ValueError('deliberate: too small')",
        "{target} = checked_root(np.tanh({atom}) + 0.8)",
        "if {condition} and n == 3:\n    raise ValueError('deliberate: three')",
        "try:\n    {target} = checked_root(np.tanh({atom}) + 0.3)\nexcept ValueError:\n    {target} = 0.1",
        "assert np.all(np.abs(x) < 2.1), 'deliberate: outlier'",
        "checked_root({atom} + 1.5)",
        "assert -1.7 < {atom} < 1.9 or n == 0, 'deliberate: out of range'",
        "if {condition}:\n    {target} = {number}\nelif {integer} > 3:\n    raise ValueError('deliberate: neither')",
        "for value in x:\n    if value > -0.9:\n        break\nelse:\n    raise ValueError('deliberate: none found')",
        "residual = np.sin({atom}) * {atom}\nassert residual < 1.1, 'deliberate: no convergence'",
        "if not np.isfinite({atom}):\n    raise ValueError('deliberate: not finite')",
    ],
    "captures": [
        "{target} = np.sin(SCALE * {atom})",
        "{target} = np.tanh(WEIGHTS @ x + WEIGHTS[{index}])",
        "{target} = np.sin({atom}) * np.sum(WEIGHTS**2)",
        "{target} = MODEL(x) + 0.1 * {atom}",
        "{target} = np.sin(amplify({atom}))",
        "{target} = np.sin({atom} + OPTIONS['shift'])",
        "if OPTIONS['mode'] == 'fast':\n    {target} = {number}",
        "for _ in range(STEPS):\n    {target} = np.sin(b) + 0.1 * x[1]",
        "for factor in FACTORS:\n    c = np.sin(c * factor)",
        "{target} = np.tanh(x[CHOSEN].sum())",
        "SCRATCH[{index}] = {number}\n{target} = np.tanh(SCRATCH.sum())",
        "TALLY['calls'] += 1\n{target} = np.sin({atom} + TALLY['calls'])",
    ],
}
VARIABLES = {  # the ways to declare each, and what it adds to the result
    "a": (["x[0]", "0.3"], "a"),
    "b": (["0.5", "x[1] * x[2]"], "a * b"),
    "c": (["x[3]", "0.0", "0"], "c"),
    "k": (["0", "n"], "0.1 * k"),
    "u": (["np.zeros(4)", "x.copy()", "np.ones(4)", "np.zeros_like(x)", "np.linspace(0, 1, 4)"], "u @ x"),
    "v": (["np.zeros(4)", "0.5 * x", "np.array([1.0, 2, 3, 4]) / 4"], "v[1] - v[2]"),
    "alias": (["u", "np.asarray(u)", "u[:]"], "alias[0]"),
    "tail": (["u[1:]", "u[::2]", "u[2:]"], "tail[1]"),
    "table": (["np.zeros((3, 4))", "np.outer(x[:3], x)", "np.eye(3, 4)"], "np.sum(table @ x)"),
    "row": (["table[1]", "table[n % 3]"], "row[2]"),
    "state": (["{'u': u, 'total': 0.0, 'last': x[1]}"], "state['total'] * state['last']"),
    "spring": (["Spring(x[0])", "Spring(1.0)"], "spring.energy + spring.trail @ x"),
    "springs": (["[Spring(x[1]), Spring(0.5)]"], "springs[0].energy - springs[1].position"),
    "counts": (["np.zeros(4, int)"], "0.1 * counts @ x"),
    "point": (["Point(0.0, x[2])"], "point.across * point.up"),
    "history": (["[x[0]]", "[0.0]"], "np.mean(np.array(history) ** 2)"),
    "rows": (["[x]"], "np.stack(rows).mean(0) @ x"),
    "pair": (["[0.0, x[1]]"], "pair[0] * pair[1]"),
    "big": (["1", "n + 1"], "1 / big"),
    "seed": (["12345", "n"], "seed % 1000 / 1000"),
}
CAPTURES = {  # how each is made, and the ways in which it changes between calls
    "SCALE": ("SCALE = 1.5", ["SCALE = SCALE - 0.4"]),
    "WEIGHTS": ("WEIGHTS = np.array([0.1, 0.5, -0.3, 0.2])", ["WEIGHTS *= 1.5", "WEIGHTS = WEIGHTS[::-1] + 0.1"]),
    "MODEL": (
        "class Tuned(Model):\n    pass\nMODEL = Tuned()",
        ["MODEL.rate += 1", "MODEL.weights[1] += 1", "MODEL.is_training ^= True", "Tuned.damping += 1"],
    ),
    "amplify": ("amplify, adjust = adjustable(0.7)", ["adjust(amplify(0.9))"]),
    "OPTIONS": ("OPTIONS = {'shift': 0.2, 'mode': 'fast'}", ["OPTIONS['shift'] += 1", "OPTIONS['mode'] = 'slow'"]),
    "STEPS": ("STEPS = 2", ["STEPS += 1", "STEPS += 17"]),
    "FACTORS": ("FACTORS = [0.9, 1.1]", ["FACTORS.append(0.7)", "FACTORS[0] += 0.2"]),
    "CHOSEN": ("CHOSEN = np.array([True, False, True, False])", ["CHOSEN[1] ^= True"]),
    "TALLY": ("TALLY = {'calls': 0}", ["TALLY['calls'] = 0"]),
    "SCRATCH": ("SCRATCH = np.zeros(4)", ["SCRATCH[2] += 1"]),
}
LOOPS = {  # the head of each, and the most trips that it makes
    "for {i} in range(n):": 5,
    "for {i} in range(n + {trips}):": None,
    "for {i} in range({trips}):": None,
    "for {i} in range(1, {trips} + 1):": None,
    "for {i} in reversed(range({trips})):": None,
    "for {i} in range({integer} % 4):": 3,
    "for {i} in [2, 0, 1]:": 3,
    "for {i}, item in enumerate(x):\n    c = c / 2 + item": 4,
    "for {i}, item in zip(range(3), x[1:]):\n    b = b / 2 - item": 3,
    "{i} = 0\nwhile {i} < {trips}:\n    {i} += 1": None,
    "{i} = 0\nwhile 0.6**{i} > 0.3 + 0.2 * np.sin(x[1]):\n    {i} += 1": 5,
}


@dataclass(frozen=True)
class Program:
    body: str
    """The statements of `f`."""
    change: str
    """What happens to the captured values between two calls."""
    themes: frozenset[str]

    @property
    def captures(self):
        return _mentioned(CAPTURES, self.body + "\n" + self.change)

    @property
    def source(self):
        made = [CAPTURES[name][0] for name in self.captures]
        return "\n".join([*made, "def f(x, n, out):", *_indented(self.body.splitlines()), ""])


def _mentioned(names, text):
    return [name for name in names if re.search(rf"(?<![\w.'])\b{name}\b", text)]


def _indented(lines):
    return ["    " + line for line in lines]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.themes = self.random.sample(sorted(PHRASES), 2)
        self.drawn, self.counters, self.loops = set(), [], 0
        self.repeats, self.last_trips = 1, 1

    def pick(self, *options):
        return self.random.choice(options)

    def say(self, *phrases):
        """One of the phrases, with each of its fields drawn anew."""
        return re.sub(r"\{(\w+)\}", lambda field: str(getattr(self, field[1])()), self.pick(*phrases))

    # Fields

    def target(self):
        return self.pick("a", "b", "c")

    def vector(self):
        return self.pick("u", "u", "v", *["alias"] * ("aliases" in self.themes), *["row"] * ("views" in self.themes))

    def integer(self):
        return self.pick("n", "k", *self.counters * 2)

    def index(self):
        return self.say("0", "2", "-1", "{integer} % 4", "{integer} % 4")

    def bit(self):
        return self.pick(0, 1)

    def threshold(self):
        return round(self.random.uniform(-1, 1), 3)

    def trips(self):
        fitting = [n for n in LONG if n * self.repeats <= MOST_TRIPS]
        self.last_trips = self.pick(*fitting) if fitting and self.random.random() < 0.6 else self.pick(*SHORT)
        return self.last_trips

    def count(self):
        return self.say("n", "2", "{trips}")

    def atom(self):
        has_arrays = not {"arrays", "aliases", "views"}.isdisjoint(self.themes)
        return self.say("a", "b", "c", "x[{index}]", *["{vector}[{index}]"] * has_arrays)

    def number(self):
        return self.say(
            "np.sin({atom}) + 0.3 * {atom}",
            "np.tanh({atom} * {atom})",
            "math.cos({atom}) / (1 + {integer})",
            "({atom} if {comparison} else 0.5 * {atom})",
            "max({atom}, np.sin({atom}) + 0.013)",
        )

    def comparison(self):
        return self.say("{atom} > {threshold}", "{atom} + x[0] < {threshold}", "{integer} % 2 == 0", "{integer} > 2")

    def condition(self):
        return self.say(
            *["{comparison}"] * 4,
            "({comparison} and {comparison})",
            "({comparison} or not {comparison})",
            "-0.71 < {atom} < 0.83",
        )

    def i(self):
        return f"i{self.loops}"

    # Statements

    def block(self, depth, count):
        return [line for _ in range(count) for line in self.statement(depth)]

    def statement(self, depth):
        kind = self.pick(*["phrase"] * 7, *["jump"] * bool(self.counters), *["loop", "branch"] * depth)
        return getattr(self, kind)(depth - 1)

    def phrase(self, _):
        self.drawn.add(theme := self.pick(*self.themes * 3, "scalars"))
        return self.say(*PHRASES[theme]).splitlines()

    def jump(self, _):
        return [self.say("if {condition}:"), "    " + self.say("break", "continue", "return {number}")]

    def branch(self, depth):
        lines = [self.say("if {condition}:"), *_indented(self.block(depth, 1))]
        return lines + (["else:", *_indented(self.block(depth, 1))] if self.bit() else [])

    def loop(self, depth):
        self.loops += 1
        head, outer = self.pick(*LOOPS), (self.counters, self.repeats)
        lines = self.say(head).splitlines()
        self.counters, self.repeats = [*self.counters, self.i()], self.repeats * (LOOPS[head] or self.last_trips)
        lines += _indented(self.block(depth, self.pick(1, 1, 2)))
        self.counters, self.repeats = outer
        return lines + (["else:", *_indented(self.phrase(0))] if self.random.random() < 0.1 else [])

    def program(self):
        lines = [
            *self.block(0, self.bit()),
            *self.pick(self.loop, self.loop, self.branch)(1),
            *self.block(0, self.bit()),
        ]
        declared = {}
        for name in reversed(VARIABLES):  # a declaration mentions only those before it
            if name == "a" or _mentioned([name], "\n".join([*lines, *declared.values()])):
                declared[name] = f"{name} = {self.pick(*VARIABLES[name][0])}"
        result = "return " + " + ".join(VARIABLES[name][1] for name in reversed(declared))
        body = "\n".join([*reversed(declared.values()), *lines, result])
        change = "\n".join(self.pick(*CAPTURES[name][1]) for name in _mentioned(CAPTURES, body))
        return Program(body, change, frozenset(self.drawn))
