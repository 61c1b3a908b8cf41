"""Installed packages are converted and guarded like the user's own code, and their failures name the user's line."""

import importlib
import inspect
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pullback as pb

SOURCE = """
import numpy as np

SETTINGS = {"scale": 1.0}

def scale():
    return SETTINGS["scale"]

def ramp(x):
    x = np.asarray(x)
    return x * x * scale() if x > 0 else -x

def fixed_point(f, x):
    while abs(f(x) - x) > 1e-13:
        x = f(x)
    return x

def spectrum(x):
    return _transform(x)

def _transform(x):
    return {x[0]: 1}

def packed(x):
    return _as_bytes(x)

def _as_bytes(x):
    return memoryview(x)

def checked(x):
    if np.isnan(x).any():
        x = _transform(x)[0]
    return x * x

class Model:
    def __init__(self, w):
        self.w = w if np.sum(w) > 0 else -w

    def penalty(self):
        return np.sum(self.w**2)
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    (folder := tmp_path / "site-packages" / "bought").mkdir(parents=True)
    (folder / "__init__.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(folder.parent)
    yield importlib.import_module("bought")
    del sys.modules["bought"]


def test_its_control_flow_is_traced(package):
    assert (pb.grad(package.ramp)(3.0), pb.grad(package.ramp)(-3.0)) == (6, -1)
    assert_allclose(pb.grad(lambda a: package.fixed_point(lambda x: (x + a / x) / 2, 1.0))(4.0), 0.25)
    assert_allclose(pb.grad(lambda w: package.Model(w).penalty())(-np.ones(2)), [-2, -2])


def test_what_it_reads_is_guarded(package):
    model = package.Model(np.ones(2))
    f = pb.jit(lambda x: package.ramp(x) + package.scale() + model.penalty())
    assert f(2.0) == 7
    package.SETTINGS["scale"], model.w = 2.0, np.zeros(2)
    assert f(2.0) == 10


def test_what_it_reads_is_guarded_however_large_it_is(package):
    steps = [f"def step{i}(): return step{i + 1}()" for i in range(250)]
    Path(package.__file__).write_text("\n".join([SOURCE, *steps, "def step250(): return scale()"]))
    importlib.reload(package)
    f = pb.jit(lambda x: x * package.step0())
    assert f(2.0) == 2
    package.SETTINGS["scale"] = 3.0
    assert f(2.0) == 6
    assert sys.getprofile() is None


def test_a_failure_names_the_users_line_and_call(package):
    line = inspect.currentframe().f_lineno + 2
    with pytest.raises(pb.Error, match=rf"test_installed.py:{line}: bought.spectrum \(at .*__init__.py:\d+\)"):
        pb.jit(lambda x: package.spectrum(x))(np.ones(2))


def test_a_branch_that_cannot_be_traced_is_refused_only_when_it_is_taken(package):
    f = pb.jit(pb.grad(lambda x: package.checked(x).sum()))
    assert f(np.ones(2)).tolist() == [2, 2]
    with pytest.raises(pb.Error, match=r"test_installed.py:\d+: .*cannot be a key"):
        f(np.full(2, np.nan))


def test_the_advice_is_about_the_function_that_the_user_called(package):
    with pytest.raises(pb.Error, match=r"call bought\.packed before"):
        pb.jit(package.packed)(np.ones(2))


def test_the_advice_about_a_native_routine_works():
    from scipy.cluster import hierarchy

    points = np.arange(8.0).reshape(4, 2) ** 2
    with pytest.raises(pb.Error, match=r"test_installed.py:\d+: .*call scipy.cluster.hierarchy.linkage before"):
        pb.jit(lambda x: hierarchy.linkage(x)[-1, 2])(points)
    assert pb.grad(lambda k, tree: k * tree[-1, 2])(1.0, hierarchy.linkage(points)) > 0


def test_a_routine_that_hides_the_refusal_is_named_too():
    from scipy import optimize

    with pytest.raises(pb.Error, match=r"test_installed.py:\d+: .*call scipy.optimize.leastsq before"):
        pb.grad(lambda a: optimize.leastsq(lambda t: t * t - a, 1.0)[0][0])(1.0)


def test_a_call_on_constants_runs_as_it_is():
    from scipy import integrate, linalg, stats

    matrix = np.eye(2)

    def f(x):
        return x * linalg.expm(matrix)[0, 0] * stats.norm.pdf(0.5) * integrate.quad(lambda t: t * t, 0, 1)[0]

    g = pb.jit(f)
    for _ in range(2):
        assert_allclose(g(2.0), f(2.0))
        matrix *= 2
