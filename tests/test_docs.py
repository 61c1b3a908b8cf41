"""Runs the snippets of README.md and docs/, a page at a time, in an empty folder with a copy of examples/.

- `python` blocks run in order and share their names.
- `sh` blocks run line by line, except set-up (`make`, `pip`, `git`, ...). In a `console` block, commands start with
  `$ `, and the lines after each must be among what it prints, in order; `...` stands for anything.
- A block whose first line is a comment that names a file, as `// model.mlir`, is saved as that file.
- A block after the line `<!-- not run -->` is left out.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?ms)^(<!-- not run -->\s*)?^```(\w*)\n(.*?)^```")
SET_UP = re.compile(
    r"(\w+=\S+ )*(\S*/)?((make|pip|git|cd|source|\.|run|pytest)( |$)|python3? (-m |benchmarks/|examples/))"
)


def commands(language, code):
    """Each command of a block, with the lines that it must print."""
    code = code.replace("\\\n", " ")
    if language == "console":
        return [(part.split("\n")[0], part.split("\n")[1:]) for part in re.split(r"(?m)^\$ ", code)[1:]]
    return [(line, []) for line in code.splitlines() if line.strip() and not line.startswith("#")]


def check(command, expected, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env={**os.environ, "PATH": path, "MPLBACKEND": "Agg"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    fails = any(line.startswith("error:") for line in expected)
    assert bool(done.returncode) == fails, f"{command}\n{done.stdout}"
    printed = iter(done.stdout.splitlines())
    for line in filter(str.strip, expected):
        pattern = ".*".join(map(re.escape, line.strip().split("...")))
        found = pattern == ".*" or any(re.fullmatch(pattern, other.strip()) for other in printed)
        assert found, f"{command} does not print\n{line}\nbut\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES)
def test_snippets_run(page, tmp_path):
    if (ROOT / "examples").exists():
        shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = []
    for left_out, language, code in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
        if left_out:
            continue
        if file := re.match(r"(?://|#) (\w+\.(?:mlir|py))\n", code):
            (tmp_path / file[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            script.append(code)
        elif language in ("sh", "bash", "shell", "console"):
            for command, expected in commands(language, code):
                if not SET_UP.match(command):
                    check(command, expected, tmp_path)
    if script:
        (tmp_path / "snippets.py").write_text("\n".join(script), encoding="utf-8")
        check("python snippets.py", [], tmp_path)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", (ROOT / page).read_text(encoding="utf-8")))
    for target in re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", prose):
        assert ((ROOT / page).parent / target).exists(), target
