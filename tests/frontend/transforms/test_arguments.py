"""Arguments mean what they mean in Python, and transformed functions can be pickled and copied."""

import collections
import copy
import dataclasses
import functools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pullback as pb


@pytest.mark.filterwarnings("ignore:.*has been compiled")
def test_the_class_and_order_of_every_container_count():
    def f(d):
        return np.stack(list(d.values())) * (2 if isinstance(d, collections.OrderedDict) else 1) * type(min(d))(1.5)

    g, pairs = pb.jit(f), [(1, 1.0), (2, 2.0)]
    makers = dict, collections.OrderedDict, functools.partial(collections.defaultdict, int)
    for make in makers:
        for items in (pairs, pairs[::-1], [(1.0, 1.0), (2.0, 2.0)]):
            for _ in range(3):
                assert_array_equal(g(make(items)), f(make(items)))


def test_keywords_take_the_fast_path_in_their_order():
    g = pb.jit(lambda **named: np.stack(list(named.values())))
    for _ in range(3):
        assert_array_equal(g(self=1.0, a=2.0), [1, 2])
    assert_array_equal(g(a=2.0, self=1.0), [2, 1])


@dataclasses.dataclass
class Layer:
    w: np.ndarray
    training = False

    def __post_init__(self):
        self.size, self.mask, self.options = len(self.w), self.w > 0, {"gain": 1.0}

    def loss(self):
        return np.sum(self.w * self.mask) / self.size * self.options["gain"] * (0.5 if self.training else 1)


def test_a_dataclass_has_all_its_attributes():
    layer, g = Layer(np.array([2.0, -1])), pb.jit(Layer.loss)
    for name, value in [("size", 2), ("training", True), ("size", 5), ("mask", np.ones(2, bool))]:
        setattr(layer, name, value)
        layer.options["gain"] += 1
        for _ in range(3):
            assert_allclose(g(layer), layer.loss())
    assert len(pb.tree.leaves(layer)) == 1
    slope = pb.grad(Layer.loss)(layer)
    assert_allclose(pb.tree.map(np.add, layer, slope).w, layer.w + 0.5)
    assert_allclose(pb.vjp(Layer.loss, layer)[1](1.0)[0].w, slope.w)
    made = pb.jit(lambda w: Layer(w * 2))(np.array([1.0, -1]))
    assert (made.size, made.mask.tolist(), made.loss()) == (2, [True, False], 1)


def test_negative_argnums_count_from_the_last_argument():
    g = pb.jit(lambda x, *rest: x.reshape(rest[-1]) * len(rest), static_argnums=-1)
    assert (g(np.ones(2), (2, 1)).shape, g(np.ones(2), 1.0, (1, 2)).tolist()) == ((2, 1), [[2, 2]])
    with pytest.raises(ValueError, match="no parameter -3"):
        pb.jit(lambda a, b: a, donate_argnums=-3)
    scaled = pb.custom_vjp(lambda x, k: x * k, nondiff_argnums=(-1,))
    scaled.defvjp(lambda x, k: (x * k, None), lambda k, _, g: (g * k * 10,))
    assert pb.grad(scaled)(1.0, 2) == 20


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("transform", [pb.jit, pb.vmap, lambda f: lambda x: pb.vjp(f, x)[0]])
def test_kinds_of_arrays(transform):
    class Tagged(np.ndarray):
        pass

    g, x = transform(lambda a: a * a), np.array([[1.0, 2], [3, 4]])
    for like in (x, x, x, x.astype(">f8"), x.view(Tagged), np.asfortranarray(x)):
        assert_array_equal(g(like), x * x)
    for unlike in (np.asmatrix(x), np.ma.masked_less(x, 2)):
        with pytest.raises(pb.Error, match="does not compute as an array does"):
            g(unlike)


def test_reduce_takes_its_initializer_by_position_or_name():
    assert pb.tree.reduce(max, [1, {"a": 2}]) == pb.tree.reduce(max, [], initializer=2) == pb.tree.reduce(max, [1], 2)


@pb.jit
def decorated(x):
    return 2 * x


@pb.custom_vjp
def with_a_rule(x):
    return 2 * x


with_a_rule.defvjp(lambda x: (2 * x, None), lambda _, g: (2 * g,))


def square(x):
    return x * x


class Model:
    def __init__(self):
        self.k, self.compiled = 2.0, pb.jit(self.scale)

    def scale(self, x):
        return self.k * x

    @pb.jit
    def method(self, x):
        return self.k * x

    @pb.checkpoint
    def recomputed(self, x):
        return self.k * x


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda f: pickle.loads(pickle.dumps(f))])
def test_functions_are_pickled_and_copied(duplicate):
    model, options = Model(), {"static_argnums": 0, "winograd": False}
    slope = pb.jit(pb.grad(square))
    for f in (
        decorated,
        with_a_rule,
        slope,
        model.compiled,
        model.method,
        model.recomputed,
        pb.jit(decorated, **options),
    ):
        assert f(3.0) == f(3.0) == duplicate(f)(3.0) == 6


def test_a_copy_of_an_object_has_functions_of_its_own():
    model = Model()
    model.compiled(1.0)
    for other in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        other.k = 5.0
        assert (model.compiled(1.0), other.compiled(1.0)) == (2, 5)
