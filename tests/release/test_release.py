"""What was written against the release, or stored by it, still works. See README.md."""

import json
import lzma
import platform
from unittest.mock import patch

import numpy as np
import pytest
from release import names, surface
from release.calls import CALLS, STAGES, arrays_in, wave
from release.surface import PROGRAMS, STORED

import pullback as pb
from pullback.lowering import stages  # noqa: F401 - it registers our own passes
from pullback.passes.manager.registry import PASSES


def stored_text(program, stage):
    return lzma.decompress((STORED / f"{program}.{stage}.mlir.xz").read_bytes()).decode()


def stored_module(program, stage):
    if stage == "source":
        return pb.parse((PROGRAMS / f"{program}.mlir").read_text(), f"{program}.mlir")
    if stage == "emit-loops" and platform.machine() != "x86_64":
        pytest.skip("loop code is for one architecture")
    return pb.parse(stored_text(program, stage))


def stored_table(name):
    return json.loads((STORED / f"{name}.json").read_text())


def assert_as_released(name, value):
    with np.load(STORED / "values.npz") as values:
        expected = [values[key] for key in values if key.startswith(f"{name}.")]
    for i, (found, wanted) in enumerate(zip(arrays_in(value), expected, strict=True)):
        if wanted.dtype.kind == "f":
            tolerance = 2e-5 if wanted.dtype == np.float32 else 1e-11
            scale = np.abs(wanted).max(initial=0)
            np.testing.assert_allclose(found, wanted, 0, tolerance * scale, err_msg=f"{name}.{i}", strict=True)
        else:
            np.testing.assert_array_equal(found, wanted, f"{name}.{i}", strict=True)


@pytest.mark.parametrize("stage", ["source", *STAGES])
@pytest.mark.parametrize("program", CALLS)
def test_stored_text_gives_the_same_values(program, stage):
    module = stored_module(program, stage)
    main = pb.compile(pb.Pipeline("emit-loops")(module) if stage == "fuse" else module)["main"]
    assert_as_released(program, [main(*arguments) for arguments in CALLS[program]])


@pytest.mark.parametrize("stage", STAGES[:-2])
@pytest.mark.parametrize("program", CALLS)
def test_stored_text_needs_only_the_remaining_passes(program, stage):
    """`pb.compile` runs the earlier ones again, and a pipeline does not."""
    module = stored_module(program, stage)
    for name in STAGES[STAGES.index(stage) + 1 : -1]:
        assert_as_released(program, [pb.interpret(module)["main"](*arguments) for arguments in CALLS[program]])
        module = pb.Pipeline(name)(module)


def test_the_stored_convolutions_take_winograds_method():
    assert stored_text("convolutions", "fuse").count("tsr.winograd") == 3


def test_stored_loop_code_reports_its_errors():
    main = pb.compile(stored_module("loops", "emit-loops"))["main"]
    with pytest.raises(IndexError, match=r"^loops.mlir:11:\d+: graph.take: .*3") as caught:
        main(wave(3), 4)
    assert isinstance(caught.value, pb.Error)


@pytest.mark.parametrize("use", surface.USES, ids=lambda use: use.__name__)
def test_a_program_written_against_the_release_sees_the_same(use, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with patch.dict(PASSES):  # one of them registers a pass
        assert_as_released(use.__name__, use())


def test_every_function_takes_the_arguments_that_it_took():
    def by_position(parameters):
        return [p.split()[0] for p in parameters if p.split()[1].startswith("POSITIONAL")]

    today = names.functions()
    for name, before in stored_table("functions").items():
        now = {p.split()[0]: p.split()[1:] for p in today[name]}
        assert by_position(today[name])[: len(by_position(before))] == by_position(before), name
        for parameter, kind, default in (p.split(maxsplit=2) for p in before):
            new_kind, *new_default = now.pop(parameter)
            assert new_kind in (kind, "POSITIONAL_OR_KEYWORD"), (name, parameter)
            assert default in ("required", " ".join(new_default)), (name, parameter)
        assert all(default != ["required"] or kind.startswith("VAR") for kind, *default in now.values()), name


@pytest.mark.parametrize("table", ["flags", "operators"])
def test_nothing_that_had_a_name_has_lost_it(table):
    today = getattr(names, table)()
    for name, parts in stored_table(table).items():
        assert set(parts) <= set(today[name]), name
