"""Every element-wise primitive against its NumPy meaning, on scalars and vectors, on old and new processors."""

import itertools
import math
import os
from functools import cache

import numpy as np
import pytest
from helpers.loop_code import HOST, TARGETS, call, load, reread

from pullback.dialects.core.operators import OPERATIONS
from pullback.dialects.core.types import I32
from pullback.dialects.tensor.elementwise import Binary, CastOp, Comparison, Unary
from pullback.lowering.code import BOOL, F32, F64, I64, Unit, buffer
from pullback.lowering.elementary import IN_LIBM, INLINED

SAMPLES = 2**21 if os.environ.get("PULLBACK_THOROUGH") else 2**14
DTYPES = F32, F64, I32, I64, BOOL  # the others are in frontend/numpy/test_elements.py
UNARY = [name for name in INLINED if name != "powf"]
WHOLE_POWERS = 7, 100, -13
every_target = pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.cpu)
every_dtype = pytest.mark.parametrize("dtype", DTYPES, ids=str)
floats = pytest.mark.parametrize("dtype", [F32, F64], ids=str)


def compile_maps(functions, dtype, target, through_text=False):
    """Each function is `(body(code, a, b), result type)`. Gives `apply(key, a, b)`: scalar and vector results."""
    unit, lanes = Unit(target), 8
    for key, (body, result) in functions.items():
        for width in (0, lanes):
            kinds = [buffer(it) for it in (I64, dtype, dtype, result)]
            with unit.function(f"{key} {width}", kinds, [], True, optimize=False) as (code, (n, a, b, out)):

                def trip(i, body=body, width=width, code=code, a=a, b=b, out=out):
                    code.store(body(code, code.load(a, i, width), code.load(b, i, width)), out, i)

                code.for_(0, code.load(n, 0), width or 1, trip)
    library = load(reread(unit.module) if through_text else unit.module, target)

    def apply(key, a, b=None):
        size = len(a) + -len(a) % lanes
        operands, out = [np.resize(x, size) for x in (a, a if b is None else b)], np.empty((2, size), functions[key][1])
        for row, width in zip(out, (0, lanes)):
            call(library, f"{key} {width}", np.array(size), *operands, row)
        return out[:, : len(a)]

    return apply


def edges(dtype):
    if dtype == BOOL:
        return np.array([False, True])
    if dtype.kind == "i":
        info = np.iinfo(dtype)
        return np.array([info.min, info.min + 1, -65, -8, -7, -2, -1, 0, 1, 2, 3, 8, 31, 32, 63, 64, info.max], dtype)
    info = np.finfo(dtype)
    sizes = [
        0,
        info.smallest_subnormal,
        info.tiny,
        1e-20,
        0.3,
        0.5,
        1,
        1.5,
        2.5,
        3,
        88.7,
        103,
        709.7,
        745,
        2**31,
        2**63,
    ]
    sizes = np.array([*sizes, info.max, np.inf, np.nan], dtype)
    return np.concatenate([sizes, -sizes])


def assert_same(name, found, expected, ulps=0, signed_zeros=True):
    expected = np.broadcast_to(expected, found.shape)
    if found.dtype.kind == "f":
        with np.errstate(all="ignore"):
            rounded = expected.astype(found.dtype)
            right = (found == rounded) | (
                abs(found - expected) <= ulps * abs(np.spacing(rounded)).astype(np.longdouble)
            )
        right &= (np.signbit(found) == np.signbit(expected)) | (not signed_zeros)
        right |= np.isnan(found) & np.isnan(expected)
    else:
        right = found == expected
    assert right.all(), f"{name} at {np.argwhere(~right)[:4].tolist()}: {found[~right][:4]} for {expected[~right][:4]}"


def primitives(dtype):
    return {
        name.removeprefix("tsr."): op
        for name, op in OPERATIONS.items()
        if name.startswith("tsr.")
        and issubclass(op, Unary | Binary)
        and dtype.kind in op.kinds
        and name not in ("tsr.complex", "tsr.erf_plus_one")  # the second has an absolute error, and a test of its own
    }


def arity(op):
    return 1 if issubclass(op, Unary) else 2


@every_target
@every_dtype
def test_primitives_on_edge_values(dtype, target):
    ops = primitives(dtype)
    functions = {
        name: (
            lambda code, *x, name=name: code.primitive(name, *x[: arity(ops[name])]),
            BOOL if issubclass(op, Comparison) else dtype,
        )
        for name, op in ops.items()
    }
    functions |= {to: (lambda code, x, _, to=to: code.cast(x, to), to) for to in DTYPES}
    functions["select"] = lambda code, a, b: code.primitive("select", a < b, a, b), dtype
    apply = compile_maps(functions, dtype, target, through_text=target is HOST)
    a, b = np.array(list(itertools.product(edges(dtype), repeat=2)), dtype).T
    with np.errstate(all="ignore"):
        for name, op in ops.items():
            is_rounded = name in (*INLINED, *IN_LIBM, "pow")
            operands = [x.astype(F64 if is_rounded else dtype) for x in (a, b)[: arity(op)]]
            expected = op.of().evaluate(*operands)
            assert_same(name, apply(name, a, b), expected, 2 * is_rounded, name not in ("maximum", "minimum"))
        for to in DTYPES:
            assert_same(f"cast to {to}", apply(to, a), CastOp.of(dtype=to).evaluate(a))
        assert_same("select", apply("select", a, b), np.where(a < b, a, b))


@every_dtype
def test_primitives_with_a_constant_operand(dtype):
    """These take shorter ways."""
    if dtype.kind == "f":
        cases = [*itertools.product(("maximum", "minimum"), (0, np.nan))]
        cases += [("pow", exponent) for exponent in (-2, -1.5, -1, -0.5, 0.5, 1.5, 3, 4, 5, 12, -3, -6)]
    elif dtype.kind == "i":
        cases = [*itertools.product(("floor_div", "mod", "shl", "shr", "and", "or", "mul"), (-7, -1, 0, 1, 8, 64))]
    else:
        cases = [*itertools.product(("and", "or", "xor", "maximum", "lt"), (False, True))]
    x = edges(dtype)

    functions = {case: (lambda code, a, _, case=case: code.primitive(case[0], a, case[1]), dtype) for case in cases}
    apply = compile_maps(functions, dtype, HOST)
    with np.errstate(all="ignore"), Unit(HOST).function("constants", []) as (code, _):
        for name, c in cases:
            wide = x.astype(np.longdouble) if name == "pow" else x
            expected = primitives(dtype)[name].of().evaluate(wide, np.full_like(wide, c))
            assert_same(f"{name} {c}", apply((name, c), x), expected, 3 * (name == "pow"), name == "pow")
            if dtype.kind != "f":
                assert [code.primitive(name, code.const(a, dtype), c).known for a in x.tolist()] == expected.tolist()


@cache
def polynomials(dtype, target):
    functions = {name: (lambda code, x, _, name=name: code.primitive(name, x), dtype) for name in UNARY}
    functions["pow"] = lambda code, x, y: code.primitive("pow", x, y), dtype
    functions |= {n: (lambda code, x, _, n=n: code.primitive("pow", x, n), dtype) for n in WHOLE_POWERS}
    return compile_maps(functions, dtype, target)


def precise_erf(x):
    """A series without cancellation: 2 / sqrt(pi) exp(-x^2) sum of 2^n x^(2n+1) / (2n+1)!!."""
    x = np.clip(x, -7, 7)
    total = np.zeros_like(x)
    for n in range(200, 0, -1):
        total = (total + 1) * (2 * x * x) / (2 * n + 1)
    return x * (total + 1) * np.exp(-x * x) / np.sqrt(np.arctan(np.longdouble(1)))


@cache
def samples(name, dtype):
    rng = np.random.default_rng(0)
    any_bits = np.frombuffer(rng.bytes(SAMPLES * dtype.itemsize), dtype)
    spread = [rng.uniform(-size, size, SAMPLES) for size in (0.1, 1.2, 7, 110, 750)]
    near_roots = np.arange(70_000) * 2 * np.arctan(np.longdouble(1)) if name in ("sin", "cos") else []
    x = np.concatenate([any_bits, *(np.array(part, dtype) for part in (*spread, 1 + spread[0] ** 3, near_roots))])
    with np.errstate(all="ignore"):
        return x, (precise_erf if name == "erf" else getattr(np, name))(x.astype(np.longdouble))


@every_target
@floats
@pytest.mark.parametrize("name", UNARY)
def test_polynomials_are_within_two_ulp_and_agree_between_scalars_and_vectors(name, dtype, target):
    x, expected = samples(name, dtype)
    scalars, vectors = polynomials(dtype, target)(name, x)
    assert_same(name, vectors, expected, ulps=2)
    assert_same(name, scalars, vectors)


@every_target
@floats
def test_powers_are_within_one_ulp_and_exact_where_they_can_be(dtype, target):
    apply, rng, largest = polynomials(dtype, target), np.random.default_rng(0), np.log(np.finfo(dtype).max)
    x = np.exp(np.concatenate([rng.uniform(-size, size, SAMPLES) for size in (1e-3, 0.4, 5, largest)])).astype(dtype)
    x = x[x != 1]
    y = (rng.uniform(-1.06, 1.01, len(x)) * largest * rng.choice([1, 0.01], len(x)) / np.log(x)).astype(dtype)
    with np.errstate(all="ignore"):
        scalars, vectors = apply("pow", x, y)
        assert_same("pow", vectors, x.astype(np.longdouble) ** y, ulps=1)
        assert_same("pow", scalars, vectors)
        for n in WHOLE_POWERS:
            base = -(x[np.abs(np.log(x) * n) < 0.75 * largest])
            assert_same(f"pow {n}", apply(n, base), base.astype(np.longdouble) ** n, ulps=1)
    exact = [(a, n, a**n) for a in range(-99, 100) for n in range(54) if abs(a**n) < 2 << np.finfo(dtype).nmant]
    base, exponent, power = np.array(exact, dtype).T
    assert_same("pow", apply("pow", base, exponent), power)


@every_target
def test_one_plus_erf_loses_little_more_than_the_sum_rounds_away(target):
    x = np.concatenate([samples("erf", F32)[0], edges(F32)])
    apply = compile_maps({"sum": (lambda code, x, _: code.primitive("erf_plus_one", x), F32)}, F32, target)
    scalars, vectors = apply("sum", x)
    assert_same("sum", scalars, vectors)
    np.testing.assert_allclose(vectors, [math.erf(it) + 1 for it in x.tolist()], rtol=0, atol=2.0**-22)
    assert not vectors[x <= -4].any() and (vectors[x >= 4] == 2).all()


def test_the_reference_for_erf():
    x = np.linspace(-8, 8, 101)
    assert_same("erf", np.array([math.erf(it) for it in x]), precise_erf(x.astype(np.longdouble)), ulps=1)
