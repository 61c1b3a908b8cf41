"""A PyTorch training loop as it is usually written, with and without `torch.compile`. The optimiser is PyTorch's."""

from __future__ import annotations

import os
from functools import partial
from typing import Any

import numpy as np
from harness import Case, Trial

BATCHES = {"resnet20": (64, 3, 32, 32), "resnet18": (8, 3, 224, 224), "encoder": (8, 128, 256), "mlp": (128, 784)}


def model_of(name: str) -> Any:
    from torch import nn

    def conv(channels: int, filters: int, size: int, stride: int = 1) -> list[Any]:
        return [nn.Conv2d(channels, filters, size, stride, size // 2, bias=False), nn.BatchNorm2d(filters)]

    class Block(nn.Module):
        def __init__(self, channels: int, width: int) -> None:
            super().__init__()
            stride, self.relu = width // channels, nn.ReLU(inplace=True)
            self.body = nn.Sequential(*conv(channels, width, 3, stride), self.relu, *conv(width, width, 3))
            self.shortcut = nn.Sequential(*conv(channels, width, 1, stride) if stride > 1 else [])

        def forward(self, x: Any) -> Any:
            y = self.body(x)
            y += self.shortcut(x)
            return self.relu(y)

    def resnet(stem: list[Any], widths: list[int], classes: int) -> Any:
        blocks = map(Block, [widths[0], *widths], widths)
        return nn.Sequential(*stem, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(widths[-1], classes))

    if name == "resnet20":
        return resnet([*conv(3, 16, 3), nn.ReLU(inplace=True)], [16] * 3 + [32] * 3 + [64] * 3, 10)
    if name == "resnet18":
        stem = [*conv(3, 64, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)]
        return resnet(stem, [64, 64, 128, 128, 256, 256, 512, 512], 1000)
    if name == "encoder":  # without dropout, whose masks would differ between the contenders
        layers = [nn.TransformerEncoderLayer(256, 4, 1024, 0.0, "gelu", batch_first=True) for _ in range(2)]
        return nn.Sequential(*layers, nn.AdaptiveAvgPool2d((1, 256)), nn.Flatten(), nn.Linear(256, 10))
    return nn.Sequential(nn.Linear(784, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 10))


def trial(name: str, backend: str = "", channels_last: bool = False, dynamic_batch: bool = False) -> Trial:
    if folder := os.environ.get("PULLBACK_CACHE_DIR"):  # which starts empty, as Inductor's cache must too
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.path.join(folder, f"inductor-{os.getpid()}")
    import torch

    torch.manual_seed(0)
    model, x = model_of(name), torch.randn(BATCHES[name])
    labels, optimizer = torch.arange(len(x)) % 10, torch.optim.SGD(model.parameters(), 1e-3, momentum=0.9)
    if channels_last and x.ndim == 4:
        model, x = (it.to(memory_format=torch.channels_last) for it in (model, x))
    if dynamic_batch:
        torch._dynamo.mark_dynamic(x, 0)
    if backend:  # loads the compiler, as the harness does for the other frameworks
        torch.compile(lambda x: (x * x).sum(), backend=backend)(torch.ones(3, requires_grad=True)).backward()
    forward = torch.compile(model, backend=backend, fullgraph=True) if backend else model

    def run() -> Any:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(forward(x), labels)
        loss.backward()
        optimizer.step()
        return loss.item()

    return Trial(run, lambda loss: [loss, np.concatenate([p.grad.numpy().ravel() for p in model.parameters()])])


def training_loop(name: str) -> Case:
    contenders = {
        "pullback": partial(trial, name, "pullback"),
        "pullback-dynamic": partial(trial, name, "pullback", dynamic_batch=True),
        "torch-compile": partial(trial, name, "inductor", channels_last=True),
        "torch-channels-last" if len(BATCHES[name]) == 4 else "torch": partial(trial, name, channels_last=True),
    }
    return Case(contenders, tolerance=(1e-4, 2e-2))  # as for the steps of networks.py


CASES = {f"torch-{name}": training_loop(name) for name in BATCHES}
