"""Locations print, parse back, and reach error messages."""

from pathlib import Path

import pytest

import pullback as pb
from pullback.lowering.stages import STAGES

TESTS = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["programs/higher_order.mlir", "release/programs/cube.mlir", "programs/tuples.mlir"])
def test_they_parse_back_at_every_stage(name):
    module, before = pb.load(TESTS / name), None
    for stage in [None, *STAGES]:
        pb.Pipeline([stage()] if stage else []).run(module)
        if before == (before := pb.to_text(module, locations=True)):
            continue
        expected = pb.to_text(pb.parse(pb.to_text(module)))
        for text in before, pb.to_text(module, generic=True, locations=True):
            again = pb.parse(text)
            assert pb.to_text(again) == expected
            pairs = [(a.location, b.location) for a, b in zip(module.walk(), again.walk(), strict=True) if a.results]
            assert all(a == b for a, b in pairs if a.name != "unknown_loc")


@pytest.mark.parametrize(
    "location, source",
    [
        ("#later", "a.py:1:2"),
        ('"a.py":3:4 to :9', "a.py:3:4"),
        ('"a.py":3:4 to 5:6', "a.py:3:4"),
        ('"a.py":3', "a.py:3"),
        ('"\\C3\\A9.py":3:4', "é.py:3:4"),
        ('"f"(#later)', "a.py:1:2: f"),
        ('callsite(#later at "b.py":5:6)', "a.py:1:2"),
        ('fused<"why">[unknown, #later]', "a.py:1:2"),
        ("unknown", "<string>:2:3"),
    ],
)
def test_an_error_names_the_original_source(location, source):
    text = f"""func.func @f(%x: f32 loc(#later)) {{
  %y = arith.truncf %x : f32 to f8E5M2 loc({location})
  return
}} loc(#later)
#later = loc(#last)
#last = loc("a.py":1:2)"""
    with pytest.raises(pb.Error) as raised:
        pb.interpret(pb.parse(pb.to_text(pb.parse(text), locations=True)))
    assert raised.value.source.startswith(source)


@pytest.mark.parametrize("aliases", ["", "#a = loc(#b)\n#b = loc(#a)", "#a = 3"])
def test_an_alias_that_is_no_location(aliases):
    with pytest.raises(pb.Error, match="is not defined as a location"):
        pb.parse(f"func.func @f() {{ return loc(#a) }}\n{aliases}")
