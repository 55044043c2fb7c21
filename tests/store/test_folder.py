import errno
import json
import os
import re
from pathlib import Path
from urllib.parse import unquote_to_bytes

import pytest
from markdown_it import MarkdownIt

from pagerush.document import Usage
from pagerush.document.blocks import Block
from pagerush.errors import OutputError, UsageError
from pagerush.export.figures import is_figure_folder
from pagerush.export.options import OutputOptions
from pagerush.export.results import Document, PageResult
from pagerush.store.folder import OutputFolder
from support.systems import posix


def document(text="é", figures=0):
    blocks = [Block("text", None, text), *[Block("picture", (0, 0, 1, 1))] * figures]
    pngs = {index: b"png%d" % index for index in range(1, figures + 1)}
    return Document("a.pdf", "m", [PageResult(2, 1, 1, "ok", "raw", blocks, Usage(), figures=pngs)])


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and ".pagerush" not in path.parts)
    return sorted(path.relative_to(folder).as_posix() for path in found)


def output_folder(folder, inputs, formats):
    return OutputFolder(folder, inputs, formats, OutputOptions())


def write(folder, source, result, formats=("md",)):
    source = Path(source)
    return output_folder(folder, [(source, Path(source.name))], formats).write(source, result)[0]


def test_formats_and_figures_in_a_mirrored_tree(tmp_path):
    source = Path("in/x/a.b.pdf")
    output = output_folder(tmp_path / "out", [(source, Path("x/a.b.pdf"))], ["md", "json", "raw", "md"])
    md, js, raw = output.write(source, document(figures=1))[0]
    assert files(tmp_path / "out") == [
        "x/a.b.json",
        "x/a.b.md",
        "x/a.b.raw.txt",
        "x/a.b_figures/page2-figure1.png",
    ]
    assert md.read_bytes() == "é\n\n![figure](a.b_figures/page2-figure1.png)\n".encode()
    assert json.loads(js.read_bytes())["pages"][0]["blocks"][1]["figure"] == "a.b_figures/page2-figure1.png"
    assert raw.read_text() == "raw\n"
    (tmp_path / "ordinary").touch()
    assert md.stat().st_mode == (tmp_path / "ordinary").stat().st_mode


@pytest.mark.parametrize("stem", ["a b (1) [2]", "報告 100%#?", "a:b<c>&amp;", "caf\udce9", "長" * 83])
def test_links_lead_to_the_figures(tmp_path, stem):
    try:
        (tmp_path / stem).touch()
    except OSError:
        pytest.skip("the file system refuses this name")
    [md] = write(tmp_path, f"{stem}.pdf", document(figures=2))
    links = re.findall(r'src="([^"]+)"', MarkdownIt().render(md.read_text("utf-8")))
    assert [(tmp_path / os.fsdecode(unquote_to_bytes(link))).read_bytes() for link in links] == [
        b"png1",
        b"png2",
    ]


@pytest.mark.parametrize(
    "expected",
    [
        {"a.pdf": "a.pdf.md", "a.png": "a.png.md", "b.pdf": "b.md"},
        {"x/a.pdf": "a.pdf.md", "y/a.pdf": "a.pdf-2.md"},
        pytest.param({"A.pdf": "A.pdf.md", "a.pdf": "a.pdf-2.md"}, marks=posix),  # on Windows these are one path
        {"e\u0301.pdf": "e\u0301.pdf.md", "é.pdf": "é.pdf-2.md"},
        {"a.pdf": "a.pdf-2.md", "a.png": "a.png.md", "a.pdf.tif": "a.pdf.md"},
        {"n" * 250 + "1.pdf": "n" * 230 + ".md", "n" * 250 + "2.pdf": "n" * 230 + "-2.md"},
    ],
)
@pytest.mark.parametrize("order", [list, reversed])
def test_equal_stems(tmp_path, expected, order):
    inputs = [(Path(name), Path(Path(name).name)) for name in order(expected)]
    output = output_folder(tmp_path, inputs, ["md"])
    assert {path.as_posix(): output.write(path, document())[0][0].name for path, _ in inputs} == expected
    assert len(files(tmp_path)) == len(expected)


def test_names_avoid_mirrored_folders_and_stay_inside(tmp_path):
    inputs = [(Path(name), Path(name)) for name in ("a.pdf", "a.md/b.pdf", "../c.pdf", "/d.pdf")]
    output = output_folder(tmp_path / "out", inputs, ["md"])
    for path, _ in inputs:
        output.write(path, document())
    assert files(tmp_path) == ["out/a.md/b.md", "out/a.pdf.md", "out/c.md", "out/d.md"]


@pytest.mark.parametrize("route", ["out/a.md", *(pytest.param(link, marks=posix) for link in ("alias/a.md", "a.pdf"))])
def test_an_input_is_never_written_over(tmp_path, route):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.md").write_bytes(b"%PDF")
    (tmp_path / "alias").symlink_to("out")
    (tmp_path / "a.pdf").symlink_to("out/a.md")
    [written] = write(tmp_path / "out", tmp_path / route, document())
    assert written.name == Path(route).name + ".md"
    assert (tmp_path / "out/a.md").read_bytes() == b"%PDF"


def test_a_figure_that_is_an_input_is_kept(tmp_path):
    write(tmp_path, "a.pdf", document(figures=2))
    figure = tmp_path / "a_figures/page2-figure2.png"
    output = output_folder(tmp_path, [(Path("a.pdf"), Path("a.pdf")), (figure, Path(figure.name))], ["md"])
    assert output.write(Path("a.pdf"), document(figures=1))[0] == [tmp_path / "a.pdf.md"]
    assert figure.read_bytes() == b"png2"


def test_a_second_run_replaces_the_first(tmp_path):
    write(tmp_path, "a.pdf", document("old", figures=2))
    write(tmp_path, "a.pdf", document(), ["raw"])
    assert len(files(tmp_path / "a_figures")) == 2
    assert is_figure_folder(tmp_path / "a_figures")

    (tmp_path / "a_figures/mine.png").touch()
    write(tmp_path, "a.pdf", document("new", figures=1))
    assert files(tmp_path) == ["a.md", "a.raw.txt", "a_figures/mine.png", "a_figures/page2-figure1.png"]
    assert (tmp_path / "a.md").read_text().startswith("new")
    assert not any(map(is_figure_folder, [tmp_path, tmp_path / "a_figures", tmp_path / "b_figures"]))


@posix
@pytest.mark.parametrize("folder", ["two\nlines", "two\nlines/below"])
def test_a_file_in_place_of_the_folder(tmp_path, folder):
    (tmp_path / "two\nlines").touch()
    with pytest.raises(OutputError, match=r"^.*two\\nlines.*a file is where a folder is needed\. Move.*\Z"):
        output_folder(tmp_path / folder, [], ["md"])


def test_a_folder_that_cannot_be_written(tmp_path):
    tmp_path.chmod(0o555)
    if os.access(tmp_path, os.W_OK):
        pytest.skip("this user can write anywhere")
    with pytest.raises(OutputError, match="permission denied"):
        output_folder(tmp_path, [], ["md"])


def test_a_folder_in_place_of_a_result(tmp_path):
    (tmp_path / "a.json").mkdir()
    with pytest.raises(OutputError, match=r"a\.json: .*a folder has that name"):
        write(tmp_path, "a.pdf", document(), ["md", "json"])
    assert files(tmp_path) == []


def test_a_full_disk_leaves_the_old_result(tmp_path, monkeypatch):
    write(tmp_path, "a.pdf", document("old"))
    room = [1, 2]

    def fsync(descriptor):
        if not room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        room.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OutputError, match=r"a\.json: .*the disk is full\. Free some space"):
        write(tmp_path, "a.pdf", document("new", figures=1), ["md", "json"])
    assert files(tmp_path) == ["a.md"]
    assert (tmp_path / "a.md").read_text() == "old\n"


def test_wrong_usage(tmp_path):
    with pytest.raises(UsageError, match="docx"):
        output_folder(tmp_path, [], ["docx"])
    with pytest.raises(UsageError, match="not an input"):
        output_folder(tmp_path, [], ["md"]).write(Path("a.pdf"), document())
