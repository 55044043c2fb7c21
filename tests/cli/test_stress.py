"""Files that change or mislead, formats that fail, and runs that meet."""

import os
import subprocess
import sys
from pathlib import Path

import pikepdf
import pytest

from pagerush.conversion.rendering import Rendering
from pagerush.export import xlsx
from support.archive import count_stored, results
from support.samples import encoded, noise, pdf, text_at, tiff
from support.scripted import MARKDOWN, ONE_PAGE, THREE_PAGES
from support.systems import need_posix

OUT = Path("out")


def names():
    return sorted(path.name for path in OUT.iterdir() if path.name != ".pagerush")


@pytest.mark.parametrize("kind", ["pdf", "tiff"])
@pytest.mark.parametrize("restored_at_once", [False, True])
def test_nothing_read_from_a_file_that_changed_is_stored(convert, monkeypatch, kind, restored_at_once):
    path, render = Path(f"book.{kind}"), Rendering.page
    path.write_bytes(data := THREE_PAGES if kind == "pdf" else tiff(*[noise((400, 200))] * 3))
    os.utime(path, (1, 1))
    convert(path.name, "-o", "whole")

    def cut_short(rendering, source, number, *rest):
        if number == 2:
            path.write_bytes(data[: len(data) // 2])
            if restored_at_once:
                path.write_bytes(data)
        return render(rendering, source, number, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Rendering, "page", cut_short)
        code, _, lines = convert(path.name, "-o", "out")
    assert code != 0 and any("the file changed as it was read" in line for line in lines)
    path.write_bytes(data)
    assert convert(path.name, "-o", "out").code == 0
    assert results(OUT) == results(Path("whole"))


@pytest.mark.parametrize("count", [1, 1_000_000])
def test_a_wrong_page_count_is_named_and_loses_nothing(convert, count):
    Path("b.pdf").write_bytes(THREE_PAGES.replace(b"/Count 3", b"/Count %d" % count))
    code, _, lines = convert("b.pdf", "-o", "out", "--format", "md", "--format", "pdf")
    assert (code, count_stored(OUT), (OUT / "b.md").read_text(encoding="utf-8").count("Bees")) == (0, 3, 3)
    assert sum(f"b.pdf: the PDF gives its page count as {count}, and 3 can be found" in line for line in lines) == 1
    with pikepdf.open(OUT / "b.pdf") as written:
        assert len(written.pages) == 3


@pytest.mark.parametrize(
    ("format", "broken", "error", "cause"),
    [
        ("pdf", (pikepdf.Pdf, "save"), pikepdf.PdfError, "too damaged to be rewritten"),
        ("xlsx", (xlsx, "write_xlsx"), KeyError, "--format xlsx"),
    ],
)
def test_a_format_that_fails_costs_no_other_format_or_file(convert, monkeypatch, format, broken, error, cause):
    def fail(*arguments, **options):
        raise error("no")

    for name in ("b.png", "c.png"):
        Path(name).write_bytes(encoded(noise((400, 200)), "PNG"))
    whole = convert("b.png").out
    monkeypatch.setattr(*broken, fail)
    code, _, lines = convert("b.png", "c.png", "-o", "out", "--format", format, "--format", "md")
    assert (code, names()) == (3, ["b.md", "c.md"])
    assert all(any(name in line and cause in line for line in lines) for name in ("b.png", "c.png"))
    assert (OUT / "b.md").read_text(encoding="utf-8") == whole and MARKDOWN in whole


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_gets_every_format(convert):
    Path(name := os.fsdecode(b"caf\xe9.pdf")).write_bytes(ONE_PAGE)
    formats = ["html", "json", "md", "pdf", "xlsx"]
    assert convert(name, "three.pdf", "-o", "out", *(f"--format={format}" for format in formats)).code == 0
    assert names() == [f"{stem}.{format}" for stem in (name[:-4], "three") for format in formats]


def test_runs_that_share_a_folder_write_each_result_once(tmp_path):
    (folder := tmp_path / "in").mkdir()
    for number in range(30):
        (folder / f"{number}.pdf").write_bytes(pdf(text_at(20, 50, f"This is letter {number}.")))

    def start(out):
        arguments = ["convert", folder, "-o", tmp_path / out, "--read=text", "--format=md", "--format=pdf", "-q"]
        return subprocess.Popen([sys.executable, "-m", "pagerush", *arguments], stderr=subprocess.PIPE)

    for outs in (["shared", "shared"], ["shared", "alone"]):
        assert [(run.communicate()[1], run.wait()) for run in list(map(start, outs))] == [(b"", 0)] * 2
    assert len(alone := results(tmp_path / "alone")) == 60 and results(tmp_path / "shared") == alone


def test_a_pipe_in_a_folder_is_named(convert):
    need_posix()
    Path("in").mkdir()
    Path("in/a.pdf").write_bytes(ONE_PAGE)
    os.mkfifo("in/pipe.pdf")
    code, _, lines = convert("in", "-o", "out")
    assert (code, names()) == (0, ["a.md"]) and any("in/pipe.pdf: skipped" in line for line in lines)


def test_a_damaged_fax_is_not_read_silently(tmp_path):
    need_posix()
    fax = bytearray(encoded(noise((400, 200), "1"), "TIFF", compression="group4"))
    fax[2000:2040] = b"\x01" * 40
    (tmp_path / "fax.tiff").write_bytes(fax)
    command = [sys.executable, "-m", "pagerush", "convert", "fax.tiff", "--read=text", "-q"]
    lines = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr.splitlines()
    assert any(line.startswith("Fax4Decode: ") for line in lines)  # libtiff's own words
