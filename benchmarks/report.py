"""The results of a run as Markdown, as JSON and as a chart."""

from __future__ import annotations

import json
import platform
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TypeAlias

from harness import OURS, Measurement, is_ours
from llvmlite.binding import get_host_cpu_name

Suite: TypeAlias = Mapping[str, Sequence[Measurement]]
HEADER = "| Case | Contender | Time | Speed | Peak memory | First call |\n|---|---|--:|--:|--:|--:|"
LEGEND = """Time is the lower quartile. Speed is the fastest peer's time over the contender's, or plain pullback's
where there is no peer. Each process first makes its data and takes a trivial gradient, which loads its framework.
Peak memory is the resident memory above that point; for fine-tuning it is that of the whole process, at any
time. The first call includes compiling."""


def machine(threads: int) -> str:
    info = Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if line.startswith("model name")] if info.exists() else []
    model = names[0].partition(": ")[2] if names else platform.machine()
    return f"{model} ({get_host_cpu_name()}), {threads} threads"


def speeds(case: Sequence[Measurement]) -> dict[str, float]:
    baseline = min((m.seconds for m in case if not is_ours(m.contender)), default=case[0].seconds)
    return {m.contender: baseline / m.seconds for m in case}


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def rows(name: str, case: Sequence[Measurement]) -> str:
    lines = []
    for m in case:
        memory = "" if m.peak_bytes is None else f"{m.peak_bytes / 2**20:.0f} MiB"
        speed = f"{speeds(case)[m.contender]:.2f}x"
        cells = [name * (not lines), m.contender, duration(m.seconds), speed, memory, duration(m.first_call_seconds)]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def summary(name: str, suite: Suite) -> str:
    if name == "overheads":  # its cases measure unlike things
        return ""
    found = [speeds(case)[OURS] for case in suite.values() if not all(is_ours(m.contender) for m in case)]
    return f"\nGeometric mean of pullback's speed: {statistics.geometric_mean(found):.2f}x." if found else ""


def draw(results: Mapping[str, Suite], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    bars = [sum(map(len, suite.values())) + 2 for suite in results.values()]
    figure = Figure(figsize=(9, 1 + 0.22 * sum(bars)), layout="constrained")
    figure.suptitle(f"Speed against the fastest peer ({title})")
    for axes, (name, suite) in zip(figure.subplots(len(bars), squeeze=False, height_ratios=bars).flat, results.items()):
        found = [(case, contender, speed) for case in suite for contender, speed in speeds(suite[case]).items()]
        labels = [f"{case}: {contender}" for case, contender, _ in found]
        colours = ["tab:blue" if is_ours(contender) else "silver" for _, contender, _ in found]
        axes.bar_label(axes.barh(labels, [speed for *_, speed in found], color=colours), fmt="%.2fx", padding=2)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set(title=name, ylim=(len(found), -1), xmargin=0.1)
    figure.savefig(path)


def save(results: Mapping[str, Suite], title: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    lines = [f"{title}. {LEGEND}"]
    for name, suite in results.items():
        lines += [f"\n## {name}\n", HEADER, *(rows(*case) for case in suite.items()), summary(name, suite)]
    (folder / "results.md").write_text("\n".join(lines) + "\n")
    (folder / "results.json").write_text(json.dumps({"machine": title, "suites": results}, indent=1, default=asdict))
    draw(results, title, folder / "results.png")
