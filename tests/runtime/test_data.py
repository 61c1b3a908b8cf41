import copy
import os

import numpy as np
import pytest
from helpers.native_entries import entry

import pullback as pb
from pullback import Data
from pullback.lowering.native import heap

TREE = """
graph.data @Tree {
  Empty(),
  Leaf(tuple<tensor<i1>, tuple<tensor<3xf32>, tensor<?x2x?xi32>>>, tensor<600xf64>),
  Link(tensor<i64>, !graph.adt<@Tree>),
  Fork(!graph.adt<@Tree>, !graph.adt<@Tree>)
}
"""


@pytest.fixture(scope="module")
def identity():
    @entry("(!graph.adt<@Tree>) -> !graph.adt<@Tree>", TREE)
    def identity(code, ctx, slots):
        heap.retain(code, code.pointer(slots[0]))
        slots[1] = slots[0]

    return identity


def chain(length, end="Empty"):
    value = Data(end)
    for i in range(length):
        value = Data("Link", i, value)
    return value


def test_every_kind_of_field_makes_the_round_trip(identity):
    unknown = np.arange(24, dtype=np.int32).reshape(3, 2, 4)
    leaf = Data("Leaf", (True, ([1, 2, 3], unknown[::-1])), np.linspace(0, 1, 600))
    tree = Data("Fork", leaf, Data("Link", -5, Data("Empty")))
    assert identity(tree) == tree
    assert identity.statistics[:2] == (0, 6)
    match identity(leaf):
        case Data("Leaf", ((flag, (small, dynamic)), large)):
            assert [x.dtype for x in (flag, small, dynamic, large)] == [bool, np.float32, np.int32, float]
        case other:
            pytest.fail(repr(other))


def test_shared_parts_stay_shared(identity):
    tree = Data("Empty")
    for _ in range(200):
        tree = Data("Fork", tree, tree)
    result = identity(tree)
    assert result == tree
    assert result.fields[0] is result.fields[1]
    assert identity.statistics[:2] == (0, 201)
    assert len(repr(result)) < 20_000


def test_a_long_list_is_passed_compared_shown_and_dropped(identity):
    length = 1_000_000 if os.environ.get("PULLBACK_THOROUGH") else 30_000
    result = identity(chain(length))
    assert result == chain(length)
    assert repr(result).startswith(f"Data('Link', array({length - 1}), Data('Link', ")
    assert identity.statistics[:2] == (0, length + 1)
    chain(1_000_000)


def test_equality_looks_at_everything():
    assert chain(5000) != chain(5000, "Other")
    values = [
        Data("A"),
        Data("B"),
        Data("A", 1),
        Data("A", [1]),
        Data("A", (1,)),
        Data("A", 2),
        Data("A", Data("A")),
        1,
    ]
    assert [[a == b for b in copy.deepcopy(values)] for a in values] == np.eye(8, dtype=bool).tolist()
    assert repr(Data("A", (1,), (), Data("B"))) == "Data('A', (1,), (), Data('B'))"


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (chain(3000, "Nil"), "has no constructor 'Nil'; it has Empty, Leaf, Link, Fork"),
        (Data("Link", 1), "Link has 2 fields, found 1"),
        (Data("Link", 1, None), "expected a pullback.Data of type !graph.adt<@Tree>"),
        (Data("Link", 1.5, Data("Empty")), "expected tensor<i64>, found the float 1.5"),
        (Data("Leaf", (True,), 0), "expected a tuple of 2, found a tuple of 1"),
    ],
)
def test_a_malformed_value_is_refused(identity, value, message):
    with pytest.raises(pb.Error, match=f"argument 0: .*{message}"):
        identity(value)
