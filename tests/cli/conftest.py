import logging
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from pagerush.cli import main
from support.scripted import ONE_PAGE, THREE_PAGES, Loader


class Result(NamedTuple):
    code: int
    out: str
    lines: list[str]  # of standard error


@pytest.fixture
def loader(monkeypatch):
    return Loader(monkeypatch)


@pytest.fixture
def convert(loader, tiny_checkpoint, tmp_path, monkeypatch, capsys):
    """Runs the command in a folder that holds a.pdf, of one page, and three.pdf."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if k != "PAGERUSH_PASSWORD"})
    Path("a.pdf").write_bytes(ONE_PAGE)
    Path("three.pdf").write_bytes(THREE_PAGES)
    log = logging.getLogger("pagerush")
    level = log.level

    def convert(*arguments):
        monkeypatch.setattr(log, "handlers", [])
        model = ["--model", str(tiny_checkpoint), "--devices", "cpu", "--threads", "1"]
        monkeypatch.setattr(sys, "argv", ["pagerush", "convert", *model, *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return Result(ended.value.code, out, err.splitlines())

    yield convert
    log.setLevel(level)
