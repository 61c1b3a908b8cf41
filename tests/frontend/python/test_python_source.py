"""How `jit` finds a function's source, and shows it in tracebacks."""

import linecache
import math
import traceback

import pytest

import pullback as pb

SOURCE = "import math\ndef f(x):\n    return math.sqrt(x) if x > 0 else -x\n"


def define(name, monkeypatch, shown):
    """As a notebook does: one statement at a time, with the text only in `linecache`."""
    if shown:
        monkeypatch.setitem(linecache.cache, name, (len(shown), None, shown.splitlines(True), name))
    namespace = {"math": math}
    exec(compile("\n" + SOURCE.partition("\n")[2], name, "exec"), namespace)
    return pb.jit(namespace["f"])


def test_notebook_cells_are_converted(monkeypatch):
    f = define("<cell 1>", monkeypatch, SOURCE)
    assert (f(4.0), f(-3.0)) == (2, 3)


@pytest.mark.parametrize(("shown", "reason"), [("", "not available"), (SOURCE.replace("-x", "+x"), "has changed")])
def test_missing_or_stale_source_is_refused(monkeypatch, shown, reason):
    with pytest.raises(TypeError, match=f":3: .*pb.cond.*{reason}"):
        define(f"<cell {reason}>", monkeypatch, shown)(1.0)


def test_traceback_shows_the_users_line():
    def f(x):
        for _ in range(3):
            if x > 0:
                x = x + {}["missing"]
        return x

    with pytest.raises(KeyError) as caught:
        pb.jit(f)(1.0)
    assert 'x = x + {}["missing"]' in [frame.line for frame in traceback.extract_tb(caught.tb)]
