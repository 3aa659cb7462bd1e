"""A results file is written whole or not at all."""

import os
import resource
import signal
import subprocess
import sys

import pytest

from grader.storage import write_atomically


def test_the_content_is_replaced_and_nothing_else_is_left(tmp_path):
    for data in (b"old", b"new"):
        write_atomically(tmp_path / "results.json", data)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"results.json": b"new"}


def test_a_write_that_runs_out_of_room_keeps_the_old_content(tmp_path):
    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    path = tmp_path / "results.json"
    path.write_bytes(b"old")
    code = f"from grader.storage import *; write_atomically(Path({str(path)!r}), bytes(100))"
    run = subprocess.run(
        [sys.executable, "-Bc", code], preexec_fn=little_room, capture_output=True, text=True
    )
    assert f"File too large: {str(path)!r}" in run.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"results.json": b"old"}


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent/results\.json"):
        write_atomically(tmp_path / "absent/results.json", b"")


def test_links_and_pipes_are_written_through(tmp_path):
    (tmp_path / "link").symlink_to("target")
    write_atomically(tmp_path / "link", b"linked")
    assert (tmp_path / "target").read_bytes() == b"linked"

    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(tmp_path / "pipe", b"piped")
        assert reader.read() == b"piped"
