"""The machine that code is made for."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...dialects.core.errors import BadValue
from ..native.platform import usable_cores

if TYPE_CHECKING:  # LLVM takes 35 MB once it is loaded, so only what needs it does that
    import llvmlite.binding as llvm


class _Vectors(NamedTuple):
    architecture: str
    vector_bytes: int
    registers: int
    has_fma: bool


_SSE, _AVX = _Vectors("x86_64", 16, 16, False), _Vectors("x86_64", 32, 16, False)
_AVX2, _AVX512 = _Vectors("x86_64", 32, 16, True), _Vectors("x86_64", 64, 32, True)
_NEON = _Vectors("aarch64", 16, 32, True)

# LLVM ends the process on a name that it does not know, so only these and the host's own are passed on.
CPUS = {
    cpu: vectors
    for vectors, cpus in {
        _SSE: "x86-64 x86-64-v2 nehalem westmere",
        _AVX: "sandybridge ivybridge",
        _AVX2: "x86-64-v3 haswell broadwell skylake alderlake znver1 znver2 znver3",
        _AVX512: "x86-64-v4 skylake-avx512 cascadelake icelake-server sapphirerapids znver4 znver5",
        _NEON: "generic cortex-a72 neoverse-n1 neoverse-n2 neoverse-v1 neoverse-v2 apple-m1 apple-m2 apple-m3",
    }.items()
    for cpu in cpus.split()
}


@dataclass(frozen=True)
class Target:
    triple: str
    cpu: str
    features: str
    vector_bytes: int
    registers: int
    has_fma: bool
    l1: int = 32 << 10
    l2: int = 512 << 10
    threads: int = 1
    stands_alone: bool = False
    """Whether the code is for a program without Python, and so should call no library that it can do without."""

    @staticmethod
    def host() -> Target:
        """This machine, or the older one that PULLBACK_CPU names, with PULLBACK_NUM_THREADS threads."""
        return _host(os.environ.get("PULLBACK_CPU", ""), os.environ.get("PULLBACK_NUM_THREADS", ""))

    @staticmethod
    def named(cpu: str) -> Target:
        """The CPU of this name, which need not be able to run here."""
        import llvmlite.binding as llvm

        vectors = _vectors_of(cpu)
        triple = llvm.get_process_triple()
        if _architecture(triple) != vectors.architecture:
            triple = f"{vectors.architecture}-unknown-linux-gnu"
        return Target(triple, cpu, "", *vectors[1:])

    @property
    def architecture(self) -> str:
        return _architecture(self.triple)

    @property
    def converts_f16(self) -> bool:
        """Whether it has instructions between f16 and f32. On x86 they are older than the fused multiply-add."""
        return self.has_fma and "-f16c" not in self.features

    def machine(self) -> llvm.TargetMachine:
        import llvmlite.binding as llvm

        _initialize_llvm()
        if self.cpu != llvm.get_host_cpu_name():
            _vectors_of(self.cpu)
        return llvm.Target.from_triple(self.triple).create_target_machine(
            self.cpu, self.features, opt=2, reloc="pic", codemodel="small"
        )


@cache
def _initialize_llvm() -> None:
    import llvmlite.binding as llvm

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()


def _architecture(triple: str) -> str:
    return triple.split("-")[0].replace("arm64", "aarch64")


def _vectors_of(cpu: str) -> _Vectors:
    if cpu not in CPUS:
        raise BadValue(f"unknown CPU '{cpu}'; the known ones are {', '.join(CPUS)}")
    return CPUS[cpu]


@cache
def _host(cpu: str, threads: str) -> Target:
    target = native = _native()
    if cpu:
        target = Target.named(cpu)
        if (
            target.triple != native.triple
            or target.vector_bytes > native.vector_bytes
            or target.has_fma > native.has_fma
        ):
            raise BadValue(f"PULLBACK_CPU is '{cpu}', whose code this {native.cpu} cannot run")
        # The name may imply more instructions than this processor has, even where the vectors are the same.
        target = replace(target, features=",".join(it for it in native.features.split(",") if it.startswith("-")))
    if threads and not (threads.isdecimal() and int(threads) > 0):
        raise BadValue(f"PULLBACK_NUM_THREADS must be a positive integer, not '{threads}'")
    return replace(
        target, l1=_cache_size(1, target.l1), l2=_cache_size(2, target.l2), threads=int(threads or usable_cores())
    )


def _native() -> Target:
    import llvmlite.binding as llvm

    triple = llvm.get_process_triple()
    try:
        features = llvm.get_host_cpu_features()
    except RuntimeError:  # Some systems do not tell, and then the CPU's name implies them.
        features = llvm.FeatureMap()
    if _architecture(triple) != "x86_64":
        vectors = _NEON
    elif features.get("avx2") and features.get("fma"):
        vectors = _AVX512 if features.get("avx512vl") else _AVX2
    else:
        vectors = _AVX if features.get("avx") else _SSE
    return Target(triple, llvm.get_host_cpu_name(), features.flatten(), *vectors[1:])


def _cache_size(level: int, default: int) -> int:
    for folder in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*"):
        try:
            if int((folder / "level").read_text()) == level and (folder / "type").read_text().strip() != "Instruction":
                return int((folder / "size").read_text().strip().removesuffix("K")) << 10 or default
        except (OSError, ValueError):
            continue
    return default
