"""An output folder replaces and deletes only what pagerush wrote."""

import json
import os
import shutil
from pathlib import Path

import pytest

from pagerush.document import Usage
from pagerush.document.blocks import Block, Cell
from pagerush.export.options import OutputOptions
from pagerush.export.results import Document, PageResult
from pagerush.store import folder
from pagerush.store.folder import OutputFolder
from support.archive import results
from support.systems import posix

SOURCE = Path("a.pdf")
FORMATS = ["md", "json", "raw", "html", "chunks", "csv", "xlsx"]
FIGURE = "a_figures/page1-figure1.png"
NAMES = ["a.md", "a.json", "a.raw.txt", "a.html", "a.chunks.jsonl", "a.table-1.csv", "a.xlsx", FIGURE]
HOUR = 3600 * 10**9


def write(out, word="old", count=1, formats=FORMATS):
    """A page with `count` figures and as many tables."""
    tables = [Block("table", cells=(Cell(f"{word} {n}", 0, 0), Cell("1", 1, 0))) for n in range(count)]
    blocks = [*[Block("picture", (0, 0, 1, 1))] * count, *(b for t in tables for b in (t, Block("text", text=word)))]
    figures = {n: f"{word} {n}".encode() for n in range(count)}
    document = Document("a.pdf", "m", [PageResult(1, 1, 1, "ok", word, blocks, Usage(), figures=figures)])
    return OutputFolder(out, [(SOURCE, SOURCE)], formats, OutputOptions()).write(SOURCE, document)[0]


def edit(path):
    """Keeps its size and its time."""
    status = path.stat()
    path.write_bytes(content := b"#" * status.st_size)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    return content


def as_format_1(out):
    """Receipts as earlier releases wrote them, two hours ago."""
    receipts = folder.Receipts(out)
    shutil.rmtree(out / ".pagerush/results")
    (out / ".pagerush/results").mkdir()
    then = out.stat().st_mtime_ns - 2 * HOUR
    for path in map(out.joinpath, results(out)):
        os.utime(path, ns=(then, then))
        if path.suffix != ".png":
            place = receipts._place(path)
            place.write_text(json.dumps({"format": 1, "made_from": "", "stamps": [[path.stat().st_size, then]]}))
            os.utime(place, ns=(then, then))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("origin", ["theirs", "edited"])
def test_their_file_is_kept_and_ours_stands_beside_it(tmp_path, caplog, name, origin):
    theirs = tmp_path / name
    if origin == "edited":
        write(tmp_path)
        content = edit(theirs)
    else:
        theirs.parent.mkdir(exist_ok=True)
        theirs.write_bytes(content := b"mine")
    listings = []
    for word in ("new", "newer", "newer", "newest"):
        caplog.clear()
        md, *_ = write(tmp_path, word)
        listings.append(sorted(results(tmp_path)))
        assert theirs.read_bytes() == content and (tmp_path / f"a.ocr{name[1:]}").is_file()
        assert f"kept {tmp_path / name.split('/')[0]}," in caplog.text
        link = md.read_text().split("](")[1].split(")")[0]
        assert (tmp_path / link).read_text() == f"{word} 0"
    assert listings[1] == listings[2] == listings[3]


def test_an_edited_result_keeps_its_figures_and_an_edited_copy_is_kept_too(tmp_path):
    write(tmp_path, count=2, formats=["md"])
    edit(tmp_path / "a.md")
    before = results(tmp_path)
    [second] = write(tmp_path, "new", formats=["md"])
    content = edit(second)
    assert write(tmp_path, "newer", formats=["md"]) == [tmp_path / "a.ocr-2.md"]
    assert before.items() <= results(tmp_path).items() and second.read_bytes() == content


def test_only_our_leftover_figures_and_tables_are_deleted(tmp_path):
    write(tmp_path, count=3, formats=["md", "csv"])
    kept = ["a.table-2.csv", "a_figures/page1-figure2.png"]
    for name in kept:
        edit(tmp_path / name)
    (tmp_path / "a_figures/page9-figure1.png").write_bytes(b"mine")
    write(tmp_path, "new", formats=["md", "csv"])
    assert set(results(tmp_path)) == {"a.md", "a.table-1.csv", FIGURE, *kept, "a_figures/page9-figure1.png"}


def test_a_file_that_is_saved_while_ours_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "write", lambda *_: (tmp_path / "a.md").write_text("mine"))
    assert write(tmp_path, formats=["md"]) == [tmp_path / "a.ocr.md"]
    assert (tmp_path / "a.md").read_text() == "mine"


@posix
@pytest.mark.parametrize("target", ["a.html", "nowhere"])
def test_a_link_is_kept(tmp_path, target):
    write(tmp_path, formats=["html"])
    (tmp_path / "a.md").symlink_to(target)
    assert write(tmp_path, formats=["md"]) == [tmp_path / "a.ocr.md"] and (tmp_path / "a.md").is_symlink()


def test_a_copied_folder_is_still_ours(tmp_path, caplog):
    write(tmp_path / "out")
    copy = shutil.copytree(tmp_path / "out", tmp_path / "copy", copy_function=shutil.copy)
    write(copy, "new")
    assert sorted(results(copy)) == sorted(NAMES) and not caplog.text


@pytest.mark.parametrize("receipt", ["", "[]", '{"made_from": "", "stamps": [1], "digests": 2}'])
def test_without_a_sound_receipt_the_same_bytes_are_ours(tmp_path, caplog, receipt):
    write(tmp_path, formats=["md", "csv"])
    for path in tmp_path.glob(".pagerush/results/*"):
        path.write_text(receipt)
    for word in ("old", "new"):
        write(tmp_path, word, formats=["md", "csv"])
    assert sorted(results(tmp_path)) == ["a.md", "a.table-1.csv", FIGURE] and not caplog.text


@pytest.mark.parametrize("copied", [False, True])
def test_an_earlier_releases_folder_is_ours_and_what_is_unproven_is_backed_up(tmp_path, copied):
    write(out := tmp_path / "out", count=2)
    as_format_1(out)
    if copied:
        out = shutil.copytree(out, tmp_path / "copy", copy_function=shutil.copy)
    before = results(out)
    write(out, "new")
    assert sorted(results(out)) == sorted(NAMES) and (out / FIGURE).read_text() == "new 0"
    assert results(out / ".pagerush/replaced") == {n: c for n, c in before.items() if copied or n.endswith(".png")}


@pytest.mark.parametrize("name", ["a.md", FIGURE])
def test_an_edit_in_an_earlier_releases_folder_is_kept(tmp_path, name):
    write(tmp_path)
    as_format_1(tmp_path)
    content = edit(tmp_path / name)
    os.utime(tmp_path / name)
    write(tmp_path, "new")
    assert (tmp_path / name).read_bytes() == content


def test_other_code_writes_the_same_pages_again(tmp_path, monkeypatch):
    [md] = write(tmp_path, formats=["md"])
    monkeypatch.setattr(folder, "write", lambda document, format, file, *_: file.write(b"mended"))
    write(tmp_path, formats=["md"])
    assert "old" in md.read_text()
    monkeypatch.setattr(folder, "_program", lambda: "a later release")
    assert write(tmp_path, formats=["md"]) == [md] and md.read_text() == "mended"
