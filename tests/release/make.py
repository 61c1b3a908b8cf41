"""Writes `stored/`. See README.md."""

import contextlib
import json
import lzma
import os
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np

os.environ |= {"PULLBACK_CPU": "x86-64", "PULLBACK_NUM_THREADS": "2", "PULLBACK_CACHE": "0"}
sys.path.insert(0, str(Path(__file__).parents[1]))

from release import names, surface
from release.calls import CALLS, STAGES, arrays_in
from release.surface import PROGRAMS, STORED

import pullback as pb


def store_stages(program):
    module = pb.parse((PROGRAMS / f"{program}.mlir").read_text(), f"{program}.mlir")
    results = [pb.interpret(module)["main"](*arguments) for arguments in CALLS[program]]
    for stage in STAGES:
        module = pb.Pipeline(stage)(module)
        (STORED / f"{program}.{stage}.mlir.xz").write_bytes(lzma.compress(pb.to_text(module).encode()))
    return results


def store_checkpoint():
    params, state = surface.train(surface.parameters(), surface.optimizer().init(surface.parameters()))
    pb.optim.save(STORED / "parameters.safetensors", params)
    pb.optim.save(STORED / "state.safetensors", state)
    (STORED / "state.pickle").write_bytes(pickle.dumps(state))
    (STORED / "data.pickle").write_bytes(pickle.dumps(pb.Data("Cons", 2.0, pb.Data("Nil"))))


def store_names():
    tables = {"functions": names.functions(), "flags": names.flags(), "operators": names.operators()}
    for name, table in tables.items():
        rows = (f"{json.dumps(key)}: {json.dumps(row)}" for key, row in table.items())
        (STORED / f"{name}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    store_names()
    store_checkpoint()
    values = {program: store_stages(program) for program in CALLS}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        values |= {use.__name__: use() for use in surface.USES}
    flat = {f"{name}.{i}": array for name, value in values.items() for i, array in enumerate(arrays_in(value))}
    np.savez_compressed(STORED / "values.npz", allow_pickle=False, **flat)
