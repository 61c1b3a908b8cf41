"""Every writer of a user's file goes through `replace_files`."""

import os

import numpy as np
import pytest

import pullback as pb
from pullback.runtime.files import replace_files


def test_a_link_stays_a_link_and_a_private_file_private(tmp_path):
    (target := tmp_path / "target").write_bytes(b"old")
    target.chmod(0o600)
    (link := tmp_path / "link").symlink_to(target)
    replace_files((link, [b"ne", memoryview(b"w")]))
    assert link.is_symlink() and target.read_bytes() == b"new" and target.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        replace_files((pipe, b"data"))
        assert reader.read() == b"data"


def test_an_interruption_leaves_no_trace(tmp_path):
    def pieces():
        yield b"half"
        raise KeyboardInterrupt

    (path := tmp_path / "file").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        replace_files((path, pieces()))
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_an_object_is_not_replaced_without_its_header(tmp_path):
    (path := tmp_path / "f.o").write_bytes(b"old")
    with pytest.raises(FileNotFoundError, match=r"f\.h: cannot be written"):
        pb.export(np.negative, (np.ones(2),), path, tmp_path / "absent" / "f.h")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
