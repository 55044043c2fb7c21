"""What shows only when the command is a process of its own: imports, pipes and signals."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest

from pagerush import __version__
from support import pdfs
from support.samples import pdf
from support.scripted import INK, ONE_PAGE
from support.systems import need_posix
from support.terminal import run_in_terminal

PAGERUSH = [sys.executable, "-m", "pagerush"]
HEAVY = {"numpy", "PIL", "pypdfium2", "tokenizers", "jinja2", "huggingface_hub", "pydantic", "fastapi", "rich"}
FRAMEWORKS = {"torch", "transformers", "mlx", "triton"}


@pytest.fixture
def convert(tiny_checkpoint):
    need_posix()
    return [*PAGERUSH, "convert", "/dev/stdin", "--model", tiny_checkpoint, "--devices", "cpu", "--threads", "1"]


def run_listing_imports(command, **options):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "PYTHONIOENCODING": "ascii"}
    result = subprocess.run(command, env=environment, capture_output=True, **options)
    imported = set(re.findall(r"^import time:.*\| +(\w+)", result.stderr.decode(), re.MULTILINE))
    assert "pagerush" in imported
    return result, imported


@pytest.mark.parametrize(
    ("arguments", "answer"),
    [("--help", "convert"), ("convert --help", "Exit codes"), ("--version", f"pagerush {__version__}{os.linesep}")],
)
def test_help_imports_nothing_heavy(arguments, answer):
    result, imported = run_listing_imports([*PAGERUSH, *arguments.split()])
    assert result.returncode == 0 and answer in result.stdout.decode()
    assert not imported & (HEAVY | FRAMEWORKS)


def test_a_pipe_converts_to_utf8_without_any_framework(convert):
    result, imported = run_listing_imports([*convert, "--max-tokens", "40", "--format", "json"], input=ONE_PAGE)
    assert not result.stdout.isascii()
    assert json.loads(result.stdout)["pages"][0]["usage"]["completion_tokens"] == 40
    assert not imported & (FRAMEWORKS | {"fastapi", "huggingface_hub"})


def test_a_reader_that_has_left_is_no_error(convert):
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run(
        [*convert, "--max-tokens", "1", "-q"], input=ONE_PAGE, stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    [line] = result.stderr.splitlines()
    assert result.returncode == 3 and b"cut off" in line


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_disk_behind_standard_output_is_a_failure(convert):
    with open("/dev/full", "wb") as full:
        result = subprocess.run([*convert, "--max-tokens", "1"], input=ONE_PAGE, stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert b"\npagerush: standard output: No space left" in result.stderr


def test_ctrl_c_leaves_no_traceback_and_no_half_written_file(convert, tmp_path):
    (tmp_path / "long.pdf").write_bytes(pdf(*[INK] * 2000))
    with (
        (tmp_path / "long.pdf").open("rb") as long,
        subprocess.Popen(
            [*convert, "--max-tokens", "20", "-o", tmp_path / "out"],
            stdin=long,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
        ) as process,
    ):
        assert any(b"page 1:" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert [path.name for path in (tmp_path / "out").iterdir()] == [".pagerush"]


def test_a_terminal_gets_a_bar_in_place_of_lines(convert, tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf(*[INK] * 5))
    with (tmp_path / "a.pdf").open("rb") as file:
        command = [*convert, "--max-tokens", "2", "-o", tmp_path / "out"]
        shown = run_in_terminal(command, stdin=file, env=os.environ | {"TERM": "xterm"}).stderr
    assert "5/5" in shown and "pages/min, 0:00:00 left" in shown and "wrote" not in shown


def test_closed_streams_neither_mix_progress_into_the_result_nor_crash(tmp_path):
    need_posix()
    (file := tmp_path / "note.pdf").write_bytes(pdfs.pdf(pdfs.text(72, 100, "The tide turns at noon.")))

    def run(closing):
        command = [*PAGERUSH, "convert", file, "--read", "text", "--ocr", "none"]
        return subprocess.run(["sh", "-c", f'"$@" {closing}', "sh", *command], capture_output=True, text=True)

    assert run("2>&-").stdout == "The tide turns at noon.\n"
    assert run(">&-").stderr == "pagerush: standard output is closed; add -o DIR\n"
