"""The benchmarks of CPU time and of the interfaces."""

import subprocess
import sys

import pytest

import cpu_time
import interfaces
import text_speed
from support.pdfs import pdf, text

BURN = "import time\nwhile time.process_time() < 0.3: pass"
PAGE = text(72, 100, "A line of plain words on a page.")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs a subreaper")


def rows(capsys):
    return [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines() if line.startswith("| ")]


@on_linux
def test_a_worker_that_nobody_waits_for_is_counted():
    parent = f"import subprocess, sys; subprocess.Popen([sys.executable, '-c', {BURN!r}])"
    assert cpu_time.of_command([sys.executable, "-c", parent]) >= 0.3


def test_a_worker_that_still_runs_is_counted():
    before, command = cpu_time.so_far(), [sys.executable, "-c", f"{BURN}\nprint(flush=True); input()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        worker.stdout.readline()
        assert cpu_time.so_far() - before > 0.25
        worker.communicate(b"\n")


@on_linux
def test_text_speed_gives_each_bar_whole_and_warm(tmp_path, capsys):
    pytest.importorskip("liteparse")
    for name in ("icdar-2013", "dp-bench"):
        (folder := tmp_path / "truth" / name).mkdir(parents=True)
        (folder / "a.pdf").write_bytes(pdf(PAGE))
    text_speed.main(["--data", str(tmp_path), "--rounds", "1"])
    table = rows(capsys)
    assert [row[0] for row in table] == ["CPU time", "whole process", "warm", "All cores", "whole process", "warm"]
    own, theirs, _, ratio = map(float, table[1][1:])
    assert ratio == pytest.approx(own / theirs, rel=0.1)


def test_interfaces_times_each_front_and_lists_the_worst_gap_first(tmp_path, capsys):
    (file := tmp_path / "a.pdf").write_bytes(pdf(PAGE, PAGE, PAGE))
    interfaces.main([str(file), "--pages", "1", "--formats", "html", "--rounds", "1"])
    table = rows(capsys)
    assert [row[0] for row in table[1:6]] == ["plain reading", "convert -o", "API", "/v1/convert/file", "viewer"]
    gaps = [float(row[3]) for row in table[7:]]
    assert table[7][0] == "a.pdf, 1 page" and gaps == sorted((float(row[3]) for row in table[2:6]), reverse=True)
