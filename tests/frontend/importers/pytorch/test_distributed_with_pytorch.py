"""`DistributedDataParallel` around a compiled model, with gloo on the loopback interface."""

import copy
import os
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
nn, distributed = torch.nn, torch.distributed


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second, self.third = nn.Linear(5, 400), nn.Linear(400, 400), nn.Linear(400, 3)
        self.norm = nn.BatchNorm1d(400)

    def forward(self, x):
        return self.third(self.second(h := self.norm(self.first(x)).relu()).tanh() + h)


def steps_of(node):
    return [node.name(), *(name for other, _ in node.next_functions if other for name in steps_of(other))]


def train(rank, size, store):
    """With buckets this small, TorchDynamo hands the graph over in several parts, so that sums start early."""
    distributed.init_process_group("gloo", init_method=Path(store).as_uri(), rank=rank, world_size=size)
    try:
        torch.manual_seed(0)
        models = (eager := Network().double()), copy.deepcopy(eager)
        runs = [nn.parallel.DistributedDataParallel(model, bucket_cap_mb=1) for model in models]
        for run in runs[0], torch.compile(runs[1], backend="pullback"):
            optimizer = torch.optim.SGD(run.parameters(), 0.01)
            torch.manual_seed(1 + rank)
            for _ in range(3):
                optimizer.zero_grad()
                (loss := run(torch.randn(4, 5).double()).square().mean()).backward()
                optimizer.step()
        assert steps_of(loss.grad_fn).count("_CallBackward") >= 2
        torch.testing.assert_close(*(model.state_dict() for model in models))
    finally:
        distributed.destroy_process_group()
        torch.compiler.reset()


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")


def test_one_process(tmp_path):
    with torch.random.fork_rng(), warnings.catch_warnings():
        warnings.filterwarnings("error", "pullback leaves")
        train(0, 1, tmp_path / "store")


@pytest.mark.skipif(not os.environ.get("PULLBACK_THOROUGH"), reason="set PULLBACK_THOROUGH=1")
def test_two_processes(tmp_path):
    ranks = [subprocess.Popen([sys.executable, __file__, str(rank), tmp_path / "store"]) for rank in range(2)]
    try:
        assert [rank.wait(600) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()


if __name__ == "__main__":
    train(int(sys.argv[1]), 2, sys.argv[2])
