import os

import pytest
from helpers.native_entries import python

from pullback.lowering.native import platform

V2 = "30 25 0:26 {} /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
V1 = (
    "36 27 0:32 / /sys/fs/cgroup rw - tmpfs tmpfs rw,mode=755\n"
    "37 36 0:33 {0} /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "38 36 0:34 {0} /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
    "39 36 0:35 {0} /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
)
IN_V1 = "5:cpuset:/\n4:memory:{0}\n3:cpu,cpuacct:{0}\n0::/\n"


def v1(group, quota, memory):
    return {
        f"cpu,cpuacct/{group}cpu.cfs_quota_us": quota,
        f"cpu,cpuacct/{group}cpu.cfs_period_us": 100000,
        f"memory/{group}memory.limit_in_bytes": memory,
    }


def v2(group, quota, memory):
    return {f"{group}cpu.max": f"{quota} 100000", f"{group}memory.max": memory}


NO_V1_LIMIT = -1, 9223372036854771712
MACHINES = {
    "v2 container": ("0::/\n", V2.format("/"), v2("", 350000, 5000), (3, 5000)),
    "v2 without /proc": (None, None, v2("", 50000, 5000), (1, 5000)),
    "v2 nested": ("0::/a/b\n", V2.format("/"), v2("a/", 200000, 9000) | v2("a/b/", "max", 7000), (2, 7000)),
    "v2 neighbour": ("0::/a\n", V2.format("/"), v2("a/", "max", "max") | v2("b/", 100000, 1), None),
    "v2 outside the namespace": ("0::/../a\n", V2.format("/"), v2("../a/", 100000, 1), None),
    "v2 odd names": ("0::/a b:c/d\n", V2.format(r"/a\040b:c"), v2("d/", 400000, 6000), (4, 6000)),
    "v1 container": (IN_V1.format("/docker/f0"), V1.format("/docker/f0"), v1("", 200000, 4000), (2, 4000)),
    "v1 in a container": (IN_V1.format("/docker/f0/a"), V1.format("/docker/f0"), v1("a/", 500000, 40), (5, 40)),
    "v1 nested": (IN_V1.format("/a/b"), V1.format("/"), v1("a/", 600000, 80) | v1("a/b/", *NO_V1_LIMIT), (6, 80)),
    "v1 unlimited": (IN_V1.format("/a"), V1.format("/"), v1("a/", *NO_V1_LIMIT), None),
    "no cgroups": (None, None, {}, None),
}


@pytest.mark.parametrize("name", MACHINES)
def test_the_least_limit_of_a_control_group_and_those_above_it_holds(name, tmp_path, monkeypatch):
    groups, mounts, limits, expected = MACHINES[name]
    files = {"proc/self/cgroup": groups, "proc/self/mountinfo": mounts}
    for file, text in (files | {f"sys/fs/cgroup/{file}": f"{text}\n" for file, text in limits.items()}).items():
        if text is not None:
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_text(text)
    monkeypatch.setattr(platform, "ROOT", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert (platform.usable_cores(), platform.usable_memory.__wrapped__()) == (expected or (16, installed))


WINDOWS = "del os.register_at_fork, os.sysconf, mmap.MAP_PRIVATE; sys.platform = 'win32'"
POWER = """llvm.get_process_triple = lambda: "powerpc64le-unknown-linux-gnu"; llvm.get_host_cpu_name = lambda: "generic"
"""


@pytest.mark.parametrize(("pretence", "found"), [(WINDOWS, "'win32'"), (POWER, "'powerpc64le'")], ids=["system", "cpu"])
def test_an_unsupported_machine_is_refused_in_words_and_the_ways_out_work(pretence, found, tmp_path):
    script = f"""
        import concurrent.futures, mmap, os, shutil, sys, sysconfig, tempfile, uuid
        import llvmlite.binding as llvm, numpy as np, pullback as pb
        sysconfig.get_config_vars()
        {pretence}
        path, square = {str(tmp_path / "f.o")!r}, lambda x: x * x
        for f, *arguments in (pb.grad(square), 1.0), (pb.profile, square, 1.0), (pb.export, square, (1.0,), path):
            try:
                f(*arguments)
            except pb.Error as error:
                print(error)
        pb.export(square, (1.0,), path, target="x86_64-linux-gnu")
        os.environ["PULLBACK_INTERPRET"] = "1"
        print(pb.grad(square)(3.0), os.path.exists(path))
    """
    *refusals, result = python(script, PULLBACK_NUM_THREADS="2").splitlines()
    assert [found in line for line in refusals] == [True] * 3 and result == "6.0 True"
    assert "PULLBACK_INTERPRET=1" in refusals[0] and "x86_64-linux-gnu" in refusals[2]
