"""`jit`: its arguments, its cache, and what tracers allow."""

import collections
import dataclasses
import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pullback as pb

Pair = collections.namedtuple("Pair", "first second")


@dataclasses.dataclass(frozen=True)
class Layer:
    weight: np.ndarray
    axis: int = dataclasses.field(default=0, metadata={"static": True})

    def __post_init__(self):
        assert isinstance(self.weight, np.ndarray)


def counting(f, **options):
    """The compiled function, and a list that grows each time it is traced."""
    traces = []

    def counted(*args, **kwargs):
        traces.append(None)
        return f(*args, **kwargs)

    counted.__signature__ = inspect.signature(f)
    return pb.jit(counted, **options), traces


def test_nested_arguments_and_results():
    def f(layer, rest, *, scale):
        total = np.sum(layer.weight, layer.axis) * scale
        return {"layer": pb.tree.map(np.negative, layer), "pair": Pair(total + rest.first["x"], None), "tag": "done"}

    out = pb.jit(f)(Layer(np.ones((2, 3)), 1), Pair({"x": 1}, None), scale=2.0)
    assert (out["layer"].axis, out["pair"].second, out["tag"]) == (1, None, "done")
    assert_array_equal(out["layer"].weight, -np.ones((2, 3)))
    assert_array_equal(out["pair"].first, [7, 7])


def test_each_signature_is_traced_once_and_never_confused():
    f, traces = counting(lambda x, y=None: x + 1 if y is None else x * y)
    x = np.arange(4, dtype=np.float32)
    calls = [(x, 2.0), (x, np.float64(2)), (x, np.array(2.0)), (x, 2), (x, None), (x, x), (x[::2], 2.0), (x[:2], 3.0)]
    for args in calls + calls[::-1]:
        assert_array_equal(f(*args), args[0] + 1 if args[1] is None else args[0] * args[1], strict=True)
    assert len(traces) == 7


def test_order_of_keys_is_part_of_the_signature():
    f = pb.jit(lambda outer: np.stack(list(outer["pair"].first.values())))
    for inner in ({"a": 1.0, "b": 2.0}, {"b": 2.0, "a": 1.0}, {"a": 3.0, "b": 4.0}):
        assert_array_equal(f({"pair": Pair(inner, None)}), list(inner.values()))


def test_static_arguments():
    f, traces = counting(lambda x, shape, *, k=1: x.reshape(shape) * k, static_argnums=1, static_argnames="k")
    x = np.arange(6)
    assert f(x, (2, 3)).shape == f(x + 1, (2, 3)).shape == (2, 3)
    assert (f(x, shape=(3, 2), k=1).dtype, f(x, shape=(3, 2), k=1.0).dtype) == (np.int64, np.float64)
    assert len(traces) == 3
    with pytest.raises(TypeError, match="hashable"):
        f(x, {2, 3})
    with pytest.raises(ValueError, match="no parameter 'z'"):
        pb.jit(lambda x: x, static_argnames="z")


def test_method_sees_new_attributes():
    class Model:
        @pb.jit
        def apply(self, x):
            return self.weight * x + self.bias

    model = Model()
    model.weight, model.bias = np.array([1.0, 2]), 0
    assert_array_equal(model.apply(2.0), [2, 4])
    model.weight, model.bias = np.array([3.0, 4]), 1
    assert_array_equal(model.apply(2.0), [7, 9])
    assert "func.func @apply" in model.apply.lower(2.0).as_text()


def test_captured_arrays_are_arguments():
    table = np.array([12345.0, 2])
    f = pb.jit(lambda x: x * table)
    assert "2345" not in f.lower(1.0).as_text()
    assert f(1.0)[1] == 2
    table[1] = 5
    assert f(1.0)[1] == 5


def test_array_that_changes_while_tracing_is_read_each_time():
    def f(x):
        buffer = np.ones(2)
        first = x * buffer
        buffer[:] = 3
        return first + x * buffer

    assert_array_equal(pb.jit(f)(1.0), [4, 4])


def test_transformation_outside_jit_is_never_stale():
    scale = 1.0
    slope = pb.grad(lambda x: scale * x)
    assert slope(1.0) == 1
    scale = 3.0
    assert slope(1.0) == 3


def test_dynamic_axes():
    axes = {"x": {0: "n"}, "y": {-1: "n"}}
    f, traces = counting(lambda x, y: (x + y) / x.shape[0], dynamic_axes=axes)
    for n in (1, 4, 0):
        x = np.arange(n, dtype=np.float32)
        assert_array_equal(f(x, x), 2 * x / max(n, 1), strict=True)
    assert len(traces) == 1
    with pytest.raises(ValueError, match="'n' is both 2 and 3"):
        f(np.ones(2, np.float32), np.ones(3, np.float32))


def test_donation():
    f = pb.jit(lambda p, g: pb.tree.map(lambda p: p - g, p), donate_argnums=0)
    assert f.lower([np.ones(3), np.ones(3)], np.ones(3)).as_text().count("graph.donated") == 2
    g = np.ones(3)
    assert_array_equal(f(f([np.zeros(3), np.ones(3)], g), g), [[-2] * 3, [-1] * 3])
    assert_array_equal(g, 1)


def test_nested_jit_is_inlined():
    inner = pb.jit(lambda x, axis: np.sum(x, axis), static_argnums=1)
    outer = pb.jit(lambda x: inner(x, 1) * inner(np.ones((2, 2)), 0))
    assert_array_equal(outer(np.ones((2, 3))), [6, 6])


def test_later_stages_and_options():
    lowered = pb.jit(np.exp, winograd=False).lower(np.ones(300))
    assert "graph.exp" in lowered.as_text()
    with pytest.raises(ValueError, match="nonsense"):
        lowered.as_text(stage="nonsense")


def test_recompilation_warning_says_what_changed():
    f = pb.jit(lambda batch: 0)
    for n in range(8):
        f({"x": np.ones(n)})
    with pytest.warns(UserWarning, match=r"'batch\['x'\]' was f64\[7\] and is f64\[8\]; dynamic_axes") as caught:
        f({"x": np.ones(8)})
    assert caught[0].filename == __file__


def test_views_follow_assignments():
    def f(x):
        y = x * 1
        row, column, copy = y[0], y.T[1], y[0].copy()
        row += 10
        y[1] = column * 2
        column[0] = -1
        return y, row, column, copy

    x = np.arange(4.0).reshape(2, 2)
    for actual, expected in zip(pb.jit(f)(x), f(x)):
        assert_allclose(actual, expected)


def into_a_captured_array(x):
    y = x * 2
    return pb.cond(x[0] > 0, lambda: y.fill(0), lambda: None)


def through_a_reshape(x):
    y = x * 2
    y.reshape(2, 2).T.ravel()[0] = 0
    return y


def out_of_a_loop(x):
    kept = []
    pb.fori_loop(0, 2, lambda i, y: kept.append(y) or y, x)
    return kept[0] + 1


@pytest.mark.parametrize(
    ("f", "pattern"),
    [
        (into_a_captured_array, "a branch of pb.cond captured"),
        (through_a_reshape, "may share memory"),
        (out_of_a_loop, "escaped from the body of pb.fori_loop"),
        (lambda x: x + np.ones(3), r"\[4\] and \[3\]"),
        (lambda x: np.busday_offset(x, 1), "numpy.busday_offset is not supported"),
        (lambda x: {x[0]: 1}, "cannot be a key"),
        (lambda x: object(), "not a object"),
    ],
)
def test_errors_name_the_users_file(f, pattern):
    with pytest.raises(pb.Error, match=rf"test_jit.py:\d+: .*{pattern}"):
        pb.jit(f)(np.ones(4))


def test_tracer_is_useless_after_its_trace():
    def f(x):
        raise LookupError(x)

    with pytest.raises(LookupError) as caught:
        pb.jit(f).lower(1.0)
    with pytest.raises(pb.Error, match="escaped"):
        caught.value.args[0] + 1


def test_integer_power_that_python_would_widen_is_an_error():
    f = pb.jit(lambda n: 2**n)
    assert f(62) == 2**62
    with pytest.raises(OverflowError, match="make it a float"):
        f(64)


def test_method_sees_new_values_deep_in_self():
    class Layer:
        __slots__ = ("gain",)

    class Model:
        def __init__(self):
            self.weights, self.layers, self.me = {"w": np.ones(3)}, [Layer()], self
            self.layers[0].gain = 1.0

        @pb.jit
        def predict(self, x):
            return self.layers[0].gain * (self.weights["w"] @ x)

    model, x = Model(), np.ones(3)
    assert model.predict(x) == 3
    model.weights["w"] = 2 * model.weights["w"]
    assert model.predict(x) == 6
    model.layers[0].gain = 10.0
    assert model.predict(x) == 60
