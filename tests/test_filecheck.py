"""Runs the `// RUN:` lines of tests/filecheck/**/*.mlir as `lit` would: pipes, `%s`, `not` and `2>&1` are known."""

import re
import shlex
from pathlib import Path

import pytest
from helpers.commands import run

FOLDER = Path(__file__).parent / "filecheck"


def run_lines(path):
    lines = re.findall(r"//\s*RUN:(.*)", path.read_text(encoding="utf-8"))
    return "\n".join(line.strip() for line in lines).replace("\\\n", " ").splitlines()


def execute(line, path):
    stages, piped = [[]], ""
    for word in shlex.split(line):
        if word == "|":
            stages.append([])
        else:
            stages[-1].append(word.replace("%s", str(path)))
    for words in stages:
        must_fail = words[0] == "not"
        status, out, err = run(*(word for word in words[must_fail:] if word != "2>&1"), stdin=piped)
        if bool(status) != must_fail:
            pytest.fail(f"{shlex.join(words)} gave {status}\n{err}\nits input was:\n{piped}", pytrace=False)
        piped = err + out if "2>&1" in words else out


@pytest.mark.parametrize("name", sorted(str(path.relative_to(FOLDER)) for path in FOLDER.rglob("*.mlir")))
def test_file(name):
    lines = run_lines(FOLDER / name)
    assert lines, "the file has no RUN line"
    for line in lines:
        execute(line, FOLDER / name)


def test_a_wrong_check_fails(tmp_path):
    path = tmp_path / "wrong.mlir"
    path.write_text("// CHECK: func.func\n")
    with pytest.raises(pytest.fail.Exception, match=r"filecheck .* gave 1"):
        execute("pullback-opt %s | filecheck %s", path)
