"""Jobs on this machine, over shared memory and loopback only."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import pullback as pb
from pullback.frontend.training.distributed import _fair_share

EXAMPLE = Path(__file__).parents[3] / "examples" / "data_parallel.py"
MPIEXEC = [Path(sys.executable).with_name("mpiexec"), "-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo"]
PRELUDE = "import os, sys\nimport numpy as np\nimport pullback as pb\nfrom pullback import distributed as d\n"


def launch(ranks, *arguments):
    environment = {**os.environ, "UCX_TLS": "self,sm", "FI_PROVIDER": "shm", "MPIEXEC_TIMEOUT": "120"}
    environment.pop("PULLBACK_NUM_THREADS", None)
    command = [*MPIEXEC, "-n", str(ranks), sys.executable, *arguments]
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert "TIMED OUT" not in done.stdout + done.stderr
    return done


def script(folder, text):
    (path := folder / "job.py").write_text(PRELUDE + textwrap.dedent(text))
    return launch(2, path)


def test_two_ranks_reach_the_parameters_of_one_process(tmp_path):
    for ranks in 1, 2:  # an odd batch, so that the ranks' weights differ
        done = launch(ranks, EXAMPLE, "--steps", "10", "--batch", "33", "--save", tmp_path / f"{ranks}.npz")
        assert done.returncode == 0, done.stderr
    one, two = (np.load(tmp_path / f"{ranks}.npz") for ranks in (1, 2))
    for name in one:
        assert np.abs(one[name]).max() > 1e-3  # the biases start at 0
        np.testing.assert_allclose(two[name], one[name], rtol=0, atol=1e-5 * np.abs(one[name]).max())


def test_collectives(tmp_path):
    done = script(
        tmp_path,
        """
        from unittest import TestCase
        from pullback.lowering.code.target import Target

        refused = lambda text: TestCase().assertRaisesRegex(pb.Error, text)
        cores = Target.host().threads
        assert d.size() == 2 and Target.host().threads == max(1, cores // 2)

        def tree(rank):
            rng = np.random.default_rng(rank)
            large = rng.normal(size=(1501, 1499)).astype(np.float32).T  # spans three buckets
            return {"a": large, "b": [rng.normal(size=3), np.ones((0, 2)), rank + 0.5], "c": np.float32(rank)}

        mine = tree(d.rank())
        mean = d.average(mine, weight=[1, 3][d.rank()])
        for found, x, y in zip(*map(pb.tree.leaves, [mean, tree(0), tree(1)]), strict=True):
            np.testing.assert_allclose(found, np.asarray(x / 4 + y * 0.75), rtol=1e-6, strict=True)
        np.testing.assert_equal(d.broadcast(mean), mean)
        np.testing.assert_equal(mine, tree(d.rank()))
        np.testing.assert_equal(d.broadcast([mine, d.rank(), d.rank() > 0], root=1), [tree(1), 1, True])
        assert d.average([2.0, np.nan][d.rank()], weight=1 - d.rank()) == 2
        assert d.average({}) == {}
        assert repr(d.average(np.float16([60000, d.rank()]))) == repr(np.float16([60000, 0.5]))
        assert d.shard({"x": np.arange(5)})["x"].tolist() == [[0, 1, 2], [3, 4]][d.rank()]

        with refused(r"job.py.*rank 0 has tree\\['w'\\] of float64 with shape \\(2,\\) and rank 1 .*\\(3,\\)"):
            d.average({"w": np.ones(2 + d.rank())})
        with refused("rank 0 has no more arrays and rank 1 has"):
            d.average([1.0] * (1 + d.rank()))
        with refused("rank 0 averages and rank 1 broadcasts"):
            [d.average, d.broadcast][d.rank()](1.0)
        for call, text in [
            (lambda: d.average([1]), r"tree\\[0\\] is int64"),
            (lambda: d.average(1.0, weight=0), "every rank's weight is 0"),
            (lambda: d.average(1.0, weight=-1), "not negative"),
            (lambda: d.broadcast(["text"]), "is a str"),
            (lambda: d.broadcast(1.0, root=2), "from 0 to 1"),
            (lambda: d.shard([np.ones(2), np.ones(3)]), "equally many rows"),
            (lambda: pb.jit(lambda x: d.average(x))(1.0), "between jitted functions"),
        ]:
            with refused(text):
                call()
        assert d.average(float(d.rank())) == 0.5
        """,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("failure", "messages"),
    [
        ("raise KeyError('no such shard')", ["Rank 1 of 2 failed", "no such shard"]),
        ("sys.exit('no such shard')", ["no such shard", "rank 0 averages and rank 1 has ended"]),
        ("sys.exit(0)", ["rank 0 averages and rank 1 has ended"]),
        ("os.kill(os.getpid(), 9)", ["signal 9"]),
    ],
)
def test_a_rank_that_stops_ends_the_job_with_its_message(tmp_path, failure, messages):
    done = script(tmp_path, f"if d.rank() == 1:\n    {failure}\nd.average(np.ones(3))")
    assert done.returncode != 0
    assert all(message in done.stdout + done.stderr for message in messages), done


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py.MPI", None)
    with pytest.raises(pb.Error, match=r"pip install 'pullback\[mpi\]'"):
        pb.distributed.init()


def test_cores_are_shared():
    every, low, high = set(range(12)), set(range(6)), set(range(6, 12))
    assert _fair_share(every, [every] * 3, quota=12) == 4
    assert _fair_share(every, [every] * 13, quota=12) == 1
    assert _fair_share(low, [low, high], quota=6) == 6  # the launcher has bound them
    assert _fair_share(low, [low, low, high, high], quota=6) == 3
    assert _fair_share(every, [every] * 2, quota=4) == 2
