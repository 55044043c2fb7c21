"""No child of ours loads a library while a thread waits on its standard input, which would hang on Windows."""

import os
import pickle
import subprocess
import sys
from graphlib import TopologicalSorter as Sorter

import pytest

from support.harness import PATIENCE, until

# Notes each module that is imported once there is a second thread, and what standard input is at that moment.
WITNESS = """
import os, stat, sys, threading

def note(event, arguments):
    if event == "import" and threading.active_count() > 1:
        kind = "pipe" if stat.S_ISFIFO(os.fstat(0).st_mode) else "free"
        with open(os.environ["NOTES"], "a") as notes:
            print(kind, arguments[0], file=notes)

sys.addaudithook(note)
"""
CHILDREN = {
    "server": (["pagerush.cli.tether", "serve", "--read=text", "--port=0"], b"", "numpy"),
    "renderer": (
        ["pagerush.conversion.worker"],
        pickle.dumps((0, Sorter, Sorter.static_order)),
        "graphlib",
    ),
}


@pytest.mark.parametrize("child", CHILDREN)
def test_a_child_imports_with_standard_input_free_and_ends_with_its_pipe(child, tmp_path):
    arguments, call, library = CHILDREN[child]
    (tmp_path / "sitecustomize.py").write_text(WITNESS)
    (notes := tmp_path / "notes").touch()
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path]), "NOTES": str(notes)}
    command = [sys.executable, "-m", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=environment) as process:
        try:
            process.stdin.write(call)
            process.stdin.flush()
            until(lambda: library in notes.read_text().split())
            assert process.poll() is None
            process.stdin.close()
            process.wait(PATIENCE)
        finally:
            process.kill()
    assert [line for line in notes.read_text().splitlines() if line.startswith("pipe ")] == []
