"""Turns a row of the case table into operands, into programs, and into the values that those must give."""

import os
import zlib
from dataclasses import replace

import numpy as np
from helpers.operators.case import Booleans, Complexes, Floats, Integers, N
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Region

import pullback as pb
from pullback.dialects import autodiff
from pullback.dialects.core.builder import Builder, Expand
from pullback.dialects.core.types import is_float_tensor, spell, tensor_type
from pullback.dialects.graph.functions import lambda_
from pullback.dialects.graph.loops import stacked_type

THOROUGH = os.environ.get("PULLBACK_THOROUGH", "") not in ("", "0")
USUAL_N = 3
STEP = 1e-4


def label(row):
    return row.op.name.removeprefix("graph.")


def generator(row):
    return np.random.default_rng(zlib.crc32(row.op.name.encode()))


def described(operand):
    return Floats(operand) if isinstance(operand, tuple) else operand


def with_shape(operand, change):
    operand = described(operand)
    return operand if isinstance(operand, np.ndarray) else replace(operand, shape=change(operand.shape))


def draw(operands, rng, n=USUAL_N, dtype=np.float64):
    def one(operand):
        if isinstance(operand, np.ndarray):
            return operand.astype(dtype) if operand.dtype.kind == "f" else operand
        shape = tuple(n if extent == N else extent for extent in operand.shape)
        if isinstance(operand, Booleans):
            return np.asarray(rng.random(shape) < 0.5)
        if isinstance(operand, Integers):
            return np.asarray(rng.integers(operand.low, operand.high, shape), operand.dtype)
        if isinstance(operand, Complexes):
            parts = Floats(shape, operand.low, operand.high)
            return np.asarray(one(parts) + 1j * one(parts))
        size = int(np.prod(shape))
        places = (rng.permutation(size) + rng.uniform(0.2, 0.8, size)) / max(size, 1)
        return (operand.low + (operand.high - operand.low) * places).reshape(shape).astype(dtype)

    return [one(described(operand)) for operand in operands]


def types_of(operands, arrays, dynamic):
    return [
        tensor_type((None,) * x.ndim if dynamic and not isinstance(operand, np.ndarray) else x.shape, x.dtype)
        for operand, x in zip(operands, arrays)
    ]


def _module(types, body):
    builder = Builder(expand=Expand.NONE)
    results = body(builder, [builder.argument(type) for type in types])
    builder.insert(func.ReturnOp(*(result.ssa for result in results)))
    return ModuleOp([func.FuncOp("f", (types, [result.type for result in results]), Region(builder.block))])


def forward_module(op, types):
    """`@f`, which is the operator alone."""
    return _module(types, lambda builder, operands: builder.apply(op, operands))


def mapped_module(op, types, mapped):
    """`@f`, which is the operator on two lanes of the operands in `mapped`, after `vectorize`."""

    def body(builder, operands):
        return autodiff.vmap(lambda_(builder, types, lambda *lane: builder.apply(op, lane)), operands, list(mapped))

    batches = [stacked_type(type, 2) if i in mapped else type for i, type in enumerate(types)]
    return pb.Pipeline.parse("vectorize")(_module(batches, body))


def result_types(module):
    return list(module.body.block.first_op.function_type.outputs)


def _names(prefix, types):
    return [(f"%{prefix}{i}", type) for i, type in enumerate(types)]


def _floats(values):
    return [(name, type) for name, type in values if is_float_tensor(type)]


def _like(prefix, values):
    return _names(prefix, [type for _, type in values])


def _list(values):
    return ", ".join(name for name, _ in values)


def _types(values):
    return spell([type for _, type in values])


def _call(results, callee, arguments, wrt=(), tangents=()):
    positions = f"{{wrt = {[arguments.index(value) for value in wrt]}}}" if wrt else ""
    op, arguments = "autodiff.jvp" if tangents else "autodiff.grad" if wrt else "func.call", [*arguments, *tangents]
    return (
        f"{_list(results)} = {op} @{callee}({_list(arguments)}) {positions} : {_types(arguments)} -> {_types(results)}"
    )


def _function(name, arguments, lines, results):
    header = f"func.func @{name}({', '.join(f'{n}: {type}' for n, type in arguments)}) -> {_types(results)}"
    return "\n".join([header + " {", *lines, f"func.return {_list(results)} : {_types(results)[1:-1]}", "}"])


def _weighted_sums(values, weights):
    """Lines that compute `sum(value * weight)` for each pair, and their results."""
    sums = [(f"%sum{i}", f"tensor<{type.element_type}>") for i, (_, type) in enumerate(values)]
    lines = []
    for (value, type), (weight, _), (total, scalar) in zip(values, weights, sums):
        lines.append(f"{total}_terms = tsr.mul {value}, {weight} : ({type}, {type}) -> {type}")
        lines.append(f"{total} = graph.sum {total}_terms : ({type}) -> {scalar}")
    return lines, sums


def derivative_module(forward):
    """Adds `@main(x, g, v)`, with a cotangent `g` for each float result and a direction `v` for each float operand.

    It gives the results `y`; the gradient `d` of `g . y` in `x`; the gradients of `v . d` in `x` and in `g`;
    and the last two again by forward mode, as the tangents of `d` and of `y` along `v`.
    Without floats on both sides it gives only the results.
    """
    xs, ys = _names("x", forward.body.block.first_op.function_type.inputs), _names("y", result_types(forward))
    active, outputs = (_floats(xs), _floats(ys)) if _floats(xs) and _floats(ys) else ([], [])
    gs, vs, ds, seconds = _like("g", outputs), _like("v", active), _like("d", active), _like("h", active + outputs)
    functions, main = [pb.to_text(forward.body.block.first_op)], [_call(ys, "f", xs)]
    if active:
        loss_lines, losses = _weighted_sums(outputs, gs)
        slope_lines, slopes = _weighted_sums(ds, vs)
        gradient = _call(_like("loss", losses) + ds, "loss", xs + gs, active)
        functions.append(_function("loss", xs + gs, [*main, *loss_lines], losses))
        functions.append(_function("slope", xs + gs + vs, [gradient, *slope_lines], slopes))
        main += gradient, _call(_like("slope", slopes) + seconds, "slope", xs + gs + vs, active + gs)
        pushed = _like("t", active), _like("u", outputs)
        functions.append(_function("gradient", xs + gs, [gradient], ds))
        main.append(_call(_like("again", ds) + pushed[0], "gradient", xs + gs, active, vs))
        main.append(_call(_like("same", ys) + pushed[1], "f", xs, active, vs))
        seconds += [*pushed[0], *pushed[1]]
    text = "\n".join([*functions, _function("main", xs + gs + vs, main, ys + ds + seconds)])
    return pb.Pipeline.parse("differentiate")(pb.parse(text))


def as_list(results):
    return [np.asarray(y) for y in (results if isinstance(results, tuple | list) else [results])]


def expected_results(case, arrays):
    with np.errstate(all="ignore"):
        return as_list(case.reference(*(x.copy() for x in arrays)))


def _moved(arrays, directions, step):
    return [x + step * directions[i] if i in directions else x for i, x in enumerate(arrays)]


def _gradient(f, arrays, i):
    """Central differences of a scalar function in one of its arguments."""

    def along(unit):
        basis = unit * np.eye(arrays[i].size).reshape(arrays[i].size, *arrays[i].shape)
        slopes = [(f(_moved(arrays, {i: e}, STEP)) - f(_moved(arrays, {i: e}, -STEP))) / (2 * STEP) for e in basis]
        return np.reshape(slopes, arrays[i].shape)

    return along(1) - 1j * along(1j) if np.iscomplexobj(arrays[i]) else along(1)


def _direction(like, rng):
    re = rng.uniform(-1, 1, like.shape)
    return np.asarray(re + 1j * rng.uniform(-1, 1, like.shape) if np.iscomplexobj(like) else re, like.dtype)


def trial(case, arrays, rng):
    """Arguments for `@main`, the results it must give, and its derivatives by finite differences of the reference."""
    results = expected_results(case, arrays)
    active = [i for i, x in enumerate(arrays) if x.dtype.kind in "fc"]
    outputs = [i for i, y in enumerate(results) if y.dtype.kind in "fc"]
    if not (active and outputs):
        return arrays, results, []
    gs = [_direction(results[i], rng) for i in outputs]
    vs = {i: _direction(arrays[i], rng) for i in active}
    arguments = [*arrays, *gs, *vs.values()]
    if not case.smooth:
        return arguments, results, []

    def floats(xs):
        ys = expected_results(case, [np.asarray(x) for x in xs])
        return [ys[i] for i in outputs]

    def tangents(xs):
        return [(a - b) / (2 * STEP) for a, b in zip(floats(_moved(xs, vs, STEP)), floats(_moved(xs, vs, -STEP)))]

    def weighted(f):
        return lambda xs: sum(np.sum(g * y).real for g, y in zip(gs, f(xs)))

    wide = [x.astype(np.promote_types(x.dtype, np.float64)) if i in active else x for i, x in enumerate(arrays)]
    gradients = [_gradient(weighted(f), wide, i) for f in (floats, tangents) for i in active]
    return arguments, results, gradients[: len(active)] + 2 * (gradients[len(active) :] + tangents(wide))


def assert_results(found, expected):
    assert len(found) == len(expected)
    for y, reference in zip(found, expected):
        if y.dtype.kind not in "fc":
            np.testing.assert_array_equal(y, reference, strict=True)
        elif y.real.dtype == np.float64:
            np.testing.assert_allclose(y, reference, rtol=1e-10, atol=1e-12, strict=True)
        else:  # a reference may compute in the wider type
            np.testing.assert_allclose(
                y,
                reference.astype(np.complex64 if np.iscomplexobj(reference) else np.float32),
                rtol=2e-5,
                atol=2e-5,
                strict=True,
            )


def assert_trial(main, arguments, results, derivatives):
    found = as_list(main(*arguments))
    assert_results(found[: len(results)], results)
    for i, (d, reference) in enumerate(zip(found[len(results) :], derivatives)):
        tolerance = (1e-5 if d.real.dtype == np.float64 else 2e-4) * max(1, np.abs(reference).max(initial=0))
        assert d.shape == np.shape(reference)
        np.testing.assert_allclose(d, reference, rtol=0, atol=tolerance, equal_nan=False, err_msg=f"derivative {i}")
