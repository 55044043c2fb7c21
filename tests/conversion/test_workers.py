"""What a worker does with a page, and how the command starts its workers."""

import os
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from pagerush import Converter, InputError
from pagerush.conversion.events import PageSoFar
from pagerush.conversion.rendering import Rendering
from pagerush.models import find_family
from pagerush.options import Options
from pagerush.pages import isolation
from pagerush.reading.page import read_page
from pagerush.store import spool
from pagerush.store.pages import digest, dumped, loaded
from pagerush.system.workers import Pool
from support.harness import PATIENCE, until
from support.pdfs import pdf, text
from support.samples import endless, text_at
from support.samples import pdf as edited_pdf

FAMILY = find_family("granite-docling")
CELLS = (text(50 + 120 * x, 300 + 20 * y, f"{x + 1}{y}.5") for y in range(5) for x in range(3))
LETTER = pdf(sum(CELLS, text(50, 100, "Dear reader, the hives are full this year.")))


def read(file, live=False, **options):
    rendering = Rendering(Options(**options))
    with rendering.open(file) as source:
        return rendering.page(source, 1, 144, FAMILY, live), rendering.page(source, 1, 144)


@pytest.mark.parametrize("live", [False, True])
def test_a_typed_page_comes_back_finished_and_as_this_process_would_read_it(live):
    found, (page, layout) = read(LETTER, live, read="hybrid")
    with pytest.raises(StopIteration) as end:
        next(read_page(page, layout, Options(read="hybrid"), FAMILY))
    assert isinstance(found, PageSoFar) and found.result == end.value.value
    assert found.preview[:2] == (b"\xff\xd8" if live else b"")


def test_a_page_for_the_model_comes_back_with_its_pixels_and_words():
    (page, _), (plain, _) = read(LETTER, read="model")
    assert page.words and page == plain


def test_a_stored_page_is_the_same_as_a_fresh_one():
    """Or the second run would take its results for stale."""
    [page] = Converter().pages(LETTER, read="text")
    assert any(block.cells for block in page.blocks) and digest([loaded(dumped(page))]) == digest([page])


def test_pages_beyond_the_memory_limit_wait_in_a_file_without_a_name(monkeypatch, tmp_path):
    [page] = Converter().pages(LETTER, read="text")
    monkeypatch.setattr(spool, "_IN_MEMORY", 2 * spool._BYTES_PER_CHARACTER * len(page.raw))
    held, pages = spool.Spool(tmp_path), [replace(page, number=number) for number in range(1, 6)]
    for each in pages:
        held.append(each)
    assert list(held) == pages and [a is b for a, b in zip(held, pages, strict=True)] == [True] * 2 + [False] * 3
    assert sys.platform == "win32" or not list(tmp_path.iterdir())
    held.close()


def test_a_broken_installation_is_not_blamed_on_the_file(monkeypatch, tmp_path, capfd):
    (tmp_path / "pikepdf.py").write_text("raise ImportError('half installed')")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    monkeypatch.setattr(isolation, "pool", lambda process_id: Pool())
    with pytest.raises(InputError, match="no renderer could be started"):
        Converter().convert(LETTER, read="text")
    assert "ImportError: half installed" in capfd.readouterr().err


@pytest.mark.parametrize("dev_mode", ["", "1"])
def test_the_traceback_of_a_failed_layout_is_shown_in_dev_mode(tmp_path, dev_mode):
    (file := tmp_path / "a.pdf").write_bytes(pdf(*[text(50, 100, "Some words")] * 2))
    program = (
        "import sys, pagerush, support.faults, pagerush.conversion.rendering as r;"
        "r.lay_out_upright = support.faults.fail; pagerush.convert(sys.argv[1], read='text')"
    )
    environment = os.environ | {"PYTHONDEVMODE": dev_mode, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", program, file], env=environment, capture_output=True, text=True)
    assert "ZeroDivisionError" in done.stderr and ("faults.py" in done.stderr) == bool(dev_mode)


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
class TestForks:
    def start(self, tmp_path, *flags):
        (file := tmp_path / "a.pdf").write_bytes(edited_pdf("/X Do", text_at(20, 50, "Fine"), edit=endless))
        command = [
            sys.executable,
            "-m",
            "pagerush",
            "convert",
            file,
            "--read=text",
            "--ocr=none",
            "--threads=2",
            *flags,
        ]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def test_a_hung_one_fails_its_page_alone(self, tmp_path):
        with self.start(tmp_path, "--render-timeout=2") as command:
            out, errors = command.communicate(timeout=PATIENCE)
        assert command.returncode == 3 and "Fine" in out and "page 1 kept the renderer" in errors

    def test_they_end_with_a_command_that_is_killed(self, tmp_path):
        with self.start(tmp_path, "--pages=1-2") as command:
            try:
                parent = psutil.Process(command.pid)
                until(lambda: len(parent.children()) == 2)
                workers = parent.children()
                assert [worker.cmdline() for worker in workers] == [parent.cmdline()] * 2
            finally:
                command.kill()

        def has_ended(worker):
            try:
                return worker.status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return True

        until(lambda: all(map(has_ended, workers)))
