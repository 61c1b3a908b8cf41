"""A compiled call sees whatever its Python would see now."""

import collections
import dataclasses
import enum
import functools
import gc
import operator
import os
import random
import sys
import types
import warnings
import weakref

import numpy as np
import pytest
from helpers.captures import count_traces, follows
from numpy.testing import assert_allclose

import pullback as pb

WORLDS = []
SCALE = 1.0


def world(f):
    """Each bare `yield` is followed by calls, whose result must differ from that at the one before."""
    WORLDS.append(pytest.param(f, id=f.__name__))


class Box:
    def __init__(self, **attributes):
        vars(self).update(attributes)


@world
def a_global():
    global SCALE
    yield lambda x: x * SCALE
    for SCALE in (2.0, 3.0, 4, True, np.float32(5), np.arange(2.0)[1:] * 7):  # noqa: B007
        yield


@world
def the_sign_of_zero():
    k = 0.0
    yield lambda x: np.copysign(x, k)
    yield
    k = -0.0
    yield


@world
def a_shadowed_builtin():
    namespace = {}
    exec("def f(x): return x * abs(-2)", namespace)
    yield namespace["f"]
    yield
    namespace["abs"] = operator.pos
    yield


@world
def a_rebound_function():
    def helper(x, k=2.0, *, b=0.0):
        return x * k + b

    yield lambda x: helper(x)
    yield
    helper.__defaults__ = (3.0,)
    yield
    helper.__kwdefaults__["b"] = 1.0
    yield
    helper.__code__ = (lambda x, k=0, *, b=0: x - k).__code__
    yield
    for helper in (np.sin, functools.partial(np.add, 1), functools.partial(np.add, 2), pb.jit(np.cos)):  # noqa: B007
        yield


@world
def attributes_of_instance_class_and_module():
    class Base:
        k = 1.0

        def gain(self):
            return self.k

    class Model(Base):
        def gain(self):
            return super().gain() + module.offset + getattr(self, "extra", 0)

        def __call__(self, x):
            return x * self.gain() + Base().k

    model, module = Model(), types.ModuleType("settings")
    module.offset = 0.0
    yield model
    yield
    for i, place in enumerate([(Base, "k"), (Model, "k"), (model, "k"), (module, "offset"), (model, "extra")]):
        setattr(*place, i + 2.0)
        yield
    Base.gain = lambda self: 100
    yield
    model.gain = lambda: -1
    yield
    Model.__call__ = lambda self, x: x
    yield


@world
def private_slots_and_properties():
    class Model:
        __slots__ = ("__k", "table")

        def set(self, k):
            self.__k, self.table = k, {"bias": -k / 2}

        @property
        def k(self):
            return self.__k

        def __getattr__(self, name):
            return self.table[name]

        def apply(self, x):
            return x * self.k + self.bias

    model = Model()
    yield model.apply
    for k in (1.0, 2.0, 3.0):
        model.set(k)
        yield


@world
def length_order_and_membership():
    terms, table, tags = [1.0, 2.0], {"a": 1.0, "b": 5.0}, set()

    def f(x):
        for term in (*terms, *table.values()):
            x = x * 2 + term
        return x * (3 if "loud" in tags else 1)

    yield f
    yield
    for change in (terms.reverse, lambda: terms.append(0.0), lambda: table.update(a=table.pop("a")), terms.clear):
        change()
        yield
    tags.add("loud")
    yield


@world
def single_items():
    rows, options = [[1.0], [2.0]], {}
    yield lambda x: x * rows[-1][0] + options.get("bias", 0.0) + rows[1:][0][0] + (2 if options else 1)
    yield
    for change in (lambda: rows.append([7.0]), lambda: rows[2].insert(0, 9.0), lambda: options.update(bias=1.0)):
        change()
        yield


@world
def a_long_table():
    table = [float(i) for i in range(100)]
    yield lambda x: x * sum(table)
    yield
    table[77] = 0.0
    yield


@world
def containers_that_control_flow_chooses():
    first, second = {"k": 1.0}, {"k": 2.0}

    def f(x):
        chosen = first
        if x > 1:
            chosen = second
        return x * chosen["k"]

    yield f
    yield
    second["k"] = 3.0
    yield


@world
def identity():
    Mode = enum.Enum("Mode", "TRAIN TEST")
    a, b, mode = Box(), Box(), Mode.TRAIN
    yield lambda x: x + (a is b) + 2 * (mode == Mode.TEST)
    yield
    b = a
    yield
    b, mode = Box(), Mode.TEST
    yield


@world
def objects_as_keys():
    a, b = Box(), Box()
    table, key = {a: 1.0, b: 2.0}, a
    yield lambda x: x * table[key]
    yield
    key = b
    yield


@world
def rebound_arrays():
    model = Box(params={"w": np.ones(2)})
    yield lambda x: np.sum(x * model.params["w"])
    for w in (np.ones(2), np.arange(2.0), np.ones(3), np.ones(3, np.int32) * 2, np.arange(6.0)[::2] * 3):
        model.params = {"w": w}
        yield


@world
def a_float_that_python_needs():
    k = 1.0
    yield lambda x: x * {1.0: 5, 2.0: 6, 3.0: 7}[k] + len(f"{k:g}")
    for k in (1.0, 2.0, 3.0):  # noqa: B007
        yield


@world
def generators_and_special_methods():
    class Terms:
        def __iter__(self):
            yield from (term * settings.k for term in self.terms)

    terms, settings = Terms(), Box(k=1.0)
    terms.terms = [1.0]
    yield lambda x: x * sum(list(terms))
    yield
    terms.terms.append(2.0)
    yield
    settings.k = 2.0
    yield


@world
def definitions_inside_the_function():
    k, settings = 1.0, Box(a=1.0, b=1.0, c=1.0)

    def f(x):
        @dataclasses.dataclass
        class Local:
            w: float
            gain = k * settings.a

            def __post_init__(self):
                self.v = self.w * settings.b if self.w > 0 else self.w

        return Local(x).v * Local.gain + (lambda c=settings.c: c)()

    yield f
    yield
    k = 2.0
    yield
    for name in "abc":
        setattr(settings, name, 3.0)
        yield


@world
def dispatch_on_a_type():
    k, scaled = 1.0, functools.singledispatch(lambda x: 0)
    scaled.register(float, lambda x: x * k if x > 0 else x)
    yield lambda x: scaled(x)
    for k in (1.0, 2.0):  # noqa: B007
        yield


@world
def a_function_without_source():
    namespace = {"box": Box(w=np.ones(2), inner=[Box(k=1.0)]), "np": np}
    exec("def gain(): return box.inner[0].k\ndef f(x): return x * gain() * np.sum(box.w**2)", namespace)
    yield namespace["f"]
    yield
    namespace["box"].inner[0].k = 2.0
    yield
    namespace["box"].w *= 3
    yield


@world
def what_a_library_is_handed():
    @dataclasses.dataclass
    class Settings:
        a: float
        b: list

    settings, queue = Settings(1.0, [2.0]), collections.deque([1.0], 2)
    yield lambda x: x * dataclasses.asdict(settings)["b"][0] + operator.attrgetter("a")(settings) + max(queue)
    yield
    for change in (lambda: settings.b.insert(0, 5.0), lambda: setattr(settings, "a", 3.0), lambda: queue.append(4.0)):
        change()
        yield


@world
def an_object_of_a_compiled_library():
    from scipy import sparse

    matrix = sparse.csr_array(np.eye(2))
    yield lambda x: x * matrix.sum()
    yield
    matrix.data *= 2
    yield


@world
def views_of_other_objects():
    table, box, k = {"a": 1.0}, Box(k=1.0), 1.0
    proxy, values, reference = types.MappingProxyType(dict(table, b=box)), table.values(), weakref.ref(box)
    scaled, boxes = np.vectorize(lambda t: t * k), np.array([Box(k=1.0)])
    yield lambda x: x * proxy["b"].k + sum(values) + reference().k + scaled(2.0) + boxes[0].k
    for change in (
        tuple,
        lambda: table.update(a=2.0),
        lambda: vars(box).update(k=2),
        lambda: vars(boxes[0]).update(k=3),
    ):
        change()
        yield
    k = 4.0
    yield


@world
def the_environment():
    with pytest.MonkeyPatch.context() as patch:
        yield lambda x: x * float(os.environ["GAIN"]) + float(os.getenv("GAIN"))
        for gain in "12":
            patch.setenv("GAIN", gain)
            yield


@world
def a_cached_singleton():
    settings = functools.cache(lambda: Box(k=1.0))
    yield lambda x: x * settings().k
    yield
    settings().k = 2.0
    yield


@world
def what_transformations_wrap():
    k = 1.0
    slope = pb.grad(lambda x: x * x * k)
    yield lambda x: slope(x)
    yield
    k = 2.0
    yield
    slope = pb.grad(lambda x: x * k * 9)
    yield


@pytest.mark.filterwarnings("ignore:.*has been compiled")
@pytest.mark.parametrize("make", WORLDS)
def test_a_call_sees_what_has_changed(make, monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    traces = count_traces(monkeypatch)
    results = follows(make)
    assert all(a != b for a, b in zip(results, results[1:]))  # noqa: RUF007
    assert len(traces) <= len(results) + 4


@pytest.mark.parametrize("make", WORLDS)
def test_so_does_a_transformation_outside_jit(make, monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    follows(make, pb.checkpoint)


def test_new_arrays_and_floats_need_no_new_trace(monkeypatch):
    traces, model = count_traces(monkeypatch), Box(log=[])

    @pb.jit
    def f(x):
        low, high = model.bounds
        return np.clip(sum(layer.w * x for layer in model.layers), low, high) * model.rates["lr"]

    for step in range(1, 20):
        model.layers = [Box(w=np.full(2, 1.0 * step), name=str(step)) for _ in range(2)]
        model.rates, model.bounds = {"lr": 1 / step, "step": step}, [-step / 2, step * 1.0]
        model.log.append(step)
        assert_allclose(f(1.0), [1, 1])
    assert len(traces) == 2


def test_the_rest_of_a_list_does_not_matter(monkeypatch):
    traces, history = count_traces(monkeypatch), [np.ones(1), np.ones(1)]

    @pb.jit
    def f(x):
        history.append(history[-1] * x if history else x)
        return history[-1] + history[0]

    assert_allclose([f(2.0) for _ in range(4)], [[3], [5], [9], [17]])
    assert len(traces) == 1


def test_instances_that_are_alike_share_a_trace(monkeypatch):
    class Model(Box):
        @pb.jit
        def apply(self, x):
            return self.w * x

    traces = count_traces(monkeypatch)
    for k in range(5):
        assert Model(w=np.full(1, k), history=[k] * k).apply(2) == 2 * k
    assert len(traces) == 1


def test_a_trace_keeps_no_object_alive():
    model = Box(w=np.ones(2))
    f, references = pb.jit(lambda m, x: m.w * x), [weakref.ref(model), weakref.ref(model.w)]
    for _ in range(3):
        f(model, 1.0)
    del model
    gc.collect()
    assert [reference() for reference in references] == [None, None]


@pytest.mark.parametrize(
    "run",
    [
        lambda f, x: pb.grad(f)(x),
        lambda f, x: pb.jacobian(pb.grad(f))(x) * x,
        lambda f, x: pb.vjp(f, x)[1](1.0)[0],
        lambda f, x: pb.jvp(f, (x,), (1.0,))[1],
        lambda f, x: pb.vmap(f)(np.array([x]))[0] * 2 / x,
    ],
    ids=["grad", "nested", "vjp", "jvp", "vmap"],
)
def test_a_transformation_written_anew_is_not_traced_anew(run, monkeypatch):
    traces = count_traces(monkeypatch)
    for step in range(1, 7):
        w, k = np.full(3, step * 1.0), 0.5 * step
        assert_allclose(run(lambda x, k=k: np.sum(w * x * x) * k, 2.0), 6 * step**2)  # noqa: B023
        if step == 2:
            traces.clear()
    assert not traces


def test_outside_jit_prints_and_draws_happen_at_each_call(capsys):
    rng, twin = np.random.default_rng(0), np.random.default_rng(0)
    noisy, loud = pb.grad(lambda x: x * rng.normal()), pb.grad(lambda x: print("called") or x)
    for _ in range(3):
        assert (noisy(1.0), loud(1.0)) == (twin.normal(), 1)
    assert capsys.readouterr().out == "called\n" * 3


RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x + RNG.normal(),
        lambda x: x + np.random.rand(),
        lambda x: x + random.random(),
        lambda x: x + np.random.default_rng().normal(),
    ],
)
def test_a_frozen_draw_gets_a_warning_at_its_line(f):
    with pytest.warns(UserWarning, match="drawn once") as caught:
        g = pb.jit(f)
        assert g(1.0) == g(1.0)
    assert [(w.filename, w.lineno) for w in caught] == [(__file__, f.__code__.co_firstlineno)]


def test_a_generator_that_the_function_seeds_gets_none():
    with warnings.catch_warnings(action="error"):
        assert pb.jit(lambda x: x + np.random.default_rng(0).normal())(0.0) == np.random.default_rng(0).normal()
        assert pb.jit(lambda x: np.random.seed(0) or x + np.random.rand())(0.0) == np.random.RandomState(0).rand()


def test_the_warning_about_many_traces_names_what_changed(monkeypatch):
    monkeypatch.setenv("PULLBACK_INTERPRET", "1")
    settings = Box(options={})
    f = pb.jit(lambda x: x * len(settings.options["name"]))
    with pytest.warns(UserWarning, match=r"settings.options\['name'\] has changed"):
        for n in range(9):
            settings.options["name"] = "a" * n
            assert f(1) == n


def test_a_reloaded_module_is_seen(tmp_path, monkeypatch):
    import importlib

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    text = "def f(x):\n    return x * {} if x > 0 else x\n"
    (tmp_path / "being_edited.py").write_text(text.format(2))
    module = importlib.import_module("being_edited")
    g = pb.jit(lambda x: module.f(x))
    assert g(1.0) == 2
    (tmp_path / "being_edited.py").write_text(text.format(30))
    importlib.reload(module)
    assert g(1.0) == 30
