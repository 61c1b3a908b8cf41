"""Python's integers never wrap: the answer is Python's, or there is an OverflowError."""

import math
import operator
import os
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pullback as pb

each = pytest.mark.parametrize
MASK = 2**64 - 1


def interpreted(f, *example):
    """`f` traced for arguments like these, without the cost of compiling it."""
    lowered = pb.jit(f).lower(*example)
    return pb.interpret(lowered.module)[lowered.name]


def name(f):
    return getattr(f, "__name__", None)


# Where they only meet floats


def series(x, n):
    total, factorial = 1.0, 1
    for i in range(1, 40):
        factorial *= i
        term = x**i / factorial
        total += term
        if abs(term) < 1e-10:
            break
    return total


def fourth_powers(x, n):
    total = 0.0
    for k in range(1, 100_000):
        total += x / (k**2) ** 2
    return total


def counter_after_its_loop(x, n):
    k = 0
    for _ in range(20):
        k += 1_000_000
        x = x * 1.0001
    return x / (k * k * k)


def factorial(n):
    return 1 if n == 0 else n * factorial(n - 1)


def through_recursion(x, n):
    return x * factorial(n) / factorial(n - 2)


def power_of(base, n, so_far):
    return so_far if n == 0 else power_of(base, n - 1, so_far * base)


def as_a_recursive_argument(x, n):
    return x * math.log(power_of(7, n, 1))


def through_a_branch(x, n):
    big = n**20 if x > 0 else -(10**25)
    return x * big


def returned_from_a_loop(x, n):
    def first_past(limit):
        a, b = 0, 1
        while True:
            a, b = b, a + b
            if b > limit:
                return b

    return x / first_past(1e25 * x)


def derangements(x, n):
    count = 1
    for i in range(1, n + 20):
        count = i * count + (-1) ** i
    return x * count


def reciprocals_past_the_largest_float(x, n):
    total, product = 0.0, 1
    for i in range(1, 10 * n):
        product *= i
        total += x * (1 / product)
    return total


def large_numbers_that_cancel(x, n):
    return x * ((10**30 + n) - 10**30) + x * (n * 10**28 // 10**18 % 1000)


def rounded_floats(x, n):
    return x * (int(1e30 * n) + math.floor(-1e25 * n) - round(1e22 * n) + math.ceil(n / 7))


def from_the_largest_i64(x, n):
    total, step = 0, 2**63 - 1
    for i in range(n):
        total += 1 + i % 3
        total -= abs(total) - step
        step = step if i % 7 else 0
    return x * total


def cosine(x, n):
    total = 0.0
    for k in range(n + 50):
        total += (-1) ** k * (x / 4) ** (2 * k) / math.factorial(2 * k)
    return total * math.gcd(-n, 42, 10**18) + math.factorial(n) % 2**40 / 2**40


def shifted(x, n):
    return x * (1 << 3 * n) / 2 ** (2 * n + 15) + max(n**15, 3) * x + abs(-(n**17)) * x


def through_control_flow_as_functions(x, n):
    product = pb.fori_loop(1, n, lambda i, so_far: so_far * i, 1)
    product, _ = pb.scan(lambda so_far, _: (so_far * 1000, None), product, length=9)
    return x * pb.cond(x > 0, lambda big: big + 1, lambda big: -big, product)


def test_integers_grow_through_control_flow_as_functions():
    assert_allclose(pb.jit(through_control_flow_as_functions)(2.0, 30), 2e27 * math.factorial(29), rtol=1e-12)


@each(
    "f",
    [
        series,
        fourth_powers,
        counter_after_its_loop,
        through_recursion,
        as_a_recursive_argument,
        through_a_branch,
        returned_from_a_loop,
        derangements,
        reciprocals_past_the_largest_float,
        large_numbers_that_cancel,
        rounded_floats,
        from_the_largest_i64,
        cosine,
        shifted,
    ],
    ids=name,
)
def test_integers_that_only_meet_floats_are_right(f):
    value, slope = pb.jit(pb.value_and_grad(f))(5.0, 30)
    assert_allclose(value, f(5.0, 30), rtol=1e-12)
    assert_allclose(slope, (f(5.000001, 30) - f(4.999999, 30)) / 2e-6, rtol=1e-6)


# Masks and remainders


def fnv(seed, n):
    h = 0xCBF29CE484222325
    for i in range(n):
        h = ((h ^ (seed + i) % 256) * 0x100000001B3) & MASK
    return h % 1_000_003


def splitmix(seed, n):
    total = 0
    for _ in range(n):
        seed = (seed + 0x9E3779B97F4A7C15) % 2**64
        z = (seed ^ (seed >> 30)) * 0xBF58476D1CE4E5B9 & MASK
        z = (z ^ (z >> 27)) * 0x94D049BB133111EB & MASK
        z = (z << 7 | z >> 57) & MASK
        total += z >> 11 if z < 2**63 + 5 else z // 10**9
    return total


def masked_at_the_end(seed, n):
    for i in range(n):
        seed = (seed * 31) ^ i
    return seed & 0xFFFFFFFF


def unreduced_rand(seed, n):
    total = 0
    for _ in range(n):
        seed = seed * 1103515245 + 12345
        draw = seed // 65536
        total += draw % 32768
    return total


def mersenne_modulus(seed, n):
    for i in range(n):
        seed = (seed * 6364136223846793005 + i) % (2**61 - 1)
    return seed


def traced_modulus(seed, n):
    m = 2**62 + n
    return (seed * seed - seed**3) % m ^ pow(seed, 10**15 + n, m) ^ pow(3, n, 1001) ^ pow(n, 2) ^ seed**9 % (1 << n)


@each("f", [fnv, splitmix, masked_at_the_end, unreduced_rand, mersenne_modulus, traced_modulus], ids=name)
def test_reduced_arithmetic_is_exact(f):
    compiled = pb.jit(f)
    for seed in (1, -12345, 2**63 - 100, -(2**62) - 77):
        assert int(compiled(seed, 50)) == f(seed, 50)


def binomials(x):
    total, c = 0.0, 1
    for k in range(150):
        total += c * x**k
        c = c * (150 - k) // (k + 1)
    return total


def digits_of_powers(x):
    total = 0.0
    for i in range(120):
        total += x * (3**i // 7 % 10) + 10 ** (i - 60) * x
    return total


@each("f", [binomials, digits_of_powers], ids=name)
def test_a_loop_over_constants_keeps_integers_that_only_python_can_hold(f):
    assert_allclose(interpreted(f, 0.5)(0.5), f(0.5), rtol=1e-12)


# Errors


@each(
    "f",
    [
        lambda n: n * n,
        lambda n: 2**70 + n,
        lambda n: n << 40,
        lambda n: np.arange(3) + n**3,
        lambda n: np.ones(3)[n**4 + 1],
        lambda n: n**5 // 3 % 7,
        lambda n: 1.0 * n**40,
        lambda n: 1.0 * (n**5 + 2**64 - n**5),
        lambda n: np.int32([1]) + n,
        lambda n: int(n * math.inf),
        lambda n: n - 2**32 + (2**63 - 1) + 1,
        lambda n: -(2**31) * n // -1,
    ],
)
def test_overflow_raises_at_the_users_line(f):
    with pytest.raises(OverflowError, match=rf"test_integers.py:{f.__code__.co_firstlineno}\b") as caught:
        pb.jit(f)(2**32)
    assert isinstance(caught.value, pb.Error)


def test_an_argument_may_have_more_than_64_bits():
    compiled = pb.jit(lambda x, n: x * n + n % 7)
    for n in (5, 2**63 + 5, -(10**25), 6):
        assert_allclose(compiled(0.5, n), 0.5 * n + n % 7)


def test_a_constant_that_does_not_fit_its_array_raises():
    with pytest.raises(OverflowError, match="int32"):
        pb.jit(lambda x: x + 2**40)(np.int32([1]))


@each("divide", [operator.floordiv, operator.mod, divmod], ids=name)
def test_division_by_zero_raises(divide):
    compiled = pb.jit(lambda a, b: divide(a, b))
    assert_array_equal(compiled(7, -2), divide(7, -2))
    with pytest.raises(ZeroDivisionError, match=r"test_integers.py:\d+"):
        compiled(7, 0)


@each(
    "f", [lambda n: 1 << n, lambda n: 5 >> n, lambda n: 2**n, lambda n: int(n * math.nan), lambda n: math.factorial(n)]
)
def test_what_is_no_integer_raises(f):
    with pytest.raises(ValueError, match=r"test_integers.py:\d+"):
        pb.jit(f)(-1)


# Conversions


@each(
    "f",
    [
        lambda a, n: a[0].item() * a[0].item(),
        lambda a, n: int(a[0]) ** 3,
        lambda a, n: np.array([a[0], 1]) * 100_000,
        lambda a, n: a * a,
        lambda a, n: np.int64(n) * np.int64(n),
        lambda a, n: math.floor(n) - round(n) + math.ceil(n) - (n - 1),
        lambda a, n: [round(n, -1), round(n + 4, -1), round(n + 14, -1), round(-n, -3), round(n, 2)],
        lambda a, n: [(n > 0) + (n > 1), -(n > 0), ~(n > 0), (n > 0) << 3, (n > 0) & 3],
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")
def test_conversions_are_pythons_and_numpys_integers_wrap(f):
    arguments = np.int32([100_000]), 2**60 + 5
    assert np.asarray(pb.jit(f)(*arguments)).tolist() == np.asarray(f(*arguments)).tolist()


# What it costs


def test_a_table_of_large_integers_and_negative_powers():
    factorials = [math.factorial(k) for k in range(40)]

    def f(x, n):
        return sum(x**k / factorials[k] + 2**-k for k in range(n)) + factorials[-n] % 1024

    assert pb.jit(f)(9.0, 35) == pytest.approx(f(9.0, 35), 1e-14)


def test_counters_and_index_arithmetic_need_no_twin_and_no_check():
    def f(x, n):
        total, at, state = 0.0, 0, 1
        for i in range(len(x) - 1):
            for j in range(i + 1, len(x)):
                total += x[(3 * i + j) % len(x)] * x[at // 40] / (at + 1)
                at += 1
            state = (state * 1103515245 + 12345) % 2**31
        while at < n:
            at += 2
        return total + state + at

    text = pb.jit(f).lower(np.ones(40), 5).as_text()
    assert text.count("\n") < 120
    assert "tsr.check" not in text
    assert "tsr.rint" not in text


def test_a_long_loop_stays_a_loop_when_only_floats_read_its_large_integers():
    def f(x):
        total = 0.0
        for k in range(1, 100_000):
            total += x / (k**9 - k + 1) + x / math.factorial(k % 50)
        return total

    assert pb.jit(f).lower(1.0).as_text().count("\n") < 200


def test_a_search_between_any_two_integers_needs_no_twin_in_its_loop():
    def root(n):
        low, high = 0, n
        while low < high:
            middle = (low + high) // 2
            if middle * middle < n:
                low = middle + 1
            else:
                high = middle
        return low

    compiled = pb.jit(root)
    for n in (0, 17, 10**12, 2**63 - 1):
        assert compiled(n) == root(n)


# Random expressions

EDGES = [0, 1, -1, 2, 3, -7, 63, 64, 255, 2**31, 2**32 - 1, 2**53 + 1, 10**18 + 9, 2**61 - 1, 2**63 - 1, -(2**63)]
CONSTANTS = [*EDGES, 2**63, MASK, 2**64, -(2**70) - 1, 10**30, 2**100 - 1, 3**90]
SHAPES = [f"({{}} {symbol} {{}})" for symbol in "+ + - - * * * // % & | ^ < == >=".split()]  # noqa: SIM905
SHAPES += ["(-{})", "(~+{})", "abs({})", "({} ** 2)", "({} ** 11)", "({} >> 17)", "({} >> 70)", "({} << 33)"]
SHAPES += ["({} >> c % 90)", "({} << c % 90)", "({} ** (c % 5))", "min(+{}, +{})", "({} if a < b else {})"]


TAME_SHAPES = [shape for shape in SHAPES if "**" not in shape] + ["({} + 1)", "({} - 3)", "({} % 1000)"] * 4


def expression(draw, depth, shapes=SHAPES, names="abc"):
    if not depth:
        return draw.choice([*names, f"({draw.choice(CONSTANTS)})"])
    parts = (expression(draw, n, shapes, names) for n in (depth - 1, draw.randrange(depth)))
    return draw.choice(shapes).format(*parts)


def one_expression(draw):
    return f"p = {expression(draw, 3)} + 0 * a"


def loop(draw):
    p, q, step = (expression(draw, draw.choice([1, 2]), TAME_SHAPES, names) for names in ("pppqi", "pqqia", "pqii"))
    return f"""p, q = {draw.choice(["0", "1", "a"])}, {expression(draw, 0)}
    for i in range({draw.choice(["c % 9", "b % 5, c % 9", "c % 9, -2, -2"])}):
        p {draw.choice(["=", "+="])} {p}
        if (i + b) & 2:
            q = {q}
        else:
            p -= {step}
    p += q"""


@each("statements, programs", [(one_expression, 30), (loop, 15)], ids=name)
def test_random_arithmetic_is_right_or_overflows(statements, programs, tmp_path):
    right = raised = 0
    for seed in range(programs * (15 if os.environ.get("PULLBACK_THOROUGH") else 1)):
        draw = random.Random(seed)
        result = draw.choice(["p", "p * 1.0", "p & 0xFFFFFFFFFF", "p % 1000003"])
        source = f"def f(a, b, c):\n    {statements(draw)}\n    return {result}\n"
        (file := tmp_path / f"{seed}.py").write_text(source)
        exec(compile(source, str(file), "exec"), namespace := {})
        try:
            compiled = interpreted(namespace["f"], 1, 2, 3)
        except (OverflowError, ZeroDivisionError):  # its constants alone are enough for that
            continue
        for _ in range(12):
            arguments = [draw.choice([draw.choice(EDGES), draw.getrandbits(draw.randrange(64))]) for _ in "abc"]
            try:
                found = compiled(*arguments).item()
            except OverflowError:
                raised += 1
            except ZeroDivisionError:
                with pytest.raises(ZeroDivisionError):
                    namespace["f"](*arguments)
            else:
                expected = namespace["f"](*arguments)
                assert found == (pytest.approx(expected, 1e-13) if "1.0" in result else expected), (source, arguments)
                right += 1
    assert right > max(6 * programs, 3 * raised)
