"""What one release stores, every later one must find and read. Never change the expected values here."""

import shutil
from dataclasses import replace
from pathlib import Path

from pagerush.blocks import Block, Cell, Run
from pagerush.conversion import Options
from pagerush.document import Comparison, Difference, Usage
from pagerush.engine import Completion
from pagerush.pages import open_source
from pagerush.results import PageResult
from pagerush.settings import Settings
from pagerush.store import keys
from pagerush.store.pages import PageFolder

PAGE = PageResult(
    number=7,
    width=1224,
    height=1584,
    status="truncated",
    raw="<doctag>Arılar",
    blocks=[
        Block("section_header", (1, 2, 3, 4), "Arılar uçar", level=2, scores=(0.5, 1.0)),
        Block("list_item", None, "a x", depth=1, number=3, runs=(Run("text", "a"), Run("formula", "x"))),
        Block("table", (5, 6, 7, 8), "b", cells=(Cell("b", 0, 1, 2, 3, "column"),)),
        Block("picture", picture_class="logo"),
        Block("code", None, "c", language="C", parent=3),
        Block("checkbox", checked=True),
    ],
    usage=Usage(877, 24, 9, 3.1),
    error="cut off",
    dpi=144.0,
    figures={3: b"\x89PNG"},
    loops_recovered=1,
    rotation=90,
    comparison=Comparison(0.75, (Difference("uçar", "ucar", 0, 7),), ("left out",)),
)


def test_format_1_is_read_whole(tmp_path):
    folder = tmp_path / ".pagerush/pages/ab/abcd"
    folder.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("stored-format-1.json"), folder / "7.json")
    page = PageFolder(tmp_path, "abcd").finished(7)
    assert replace(page, review=()) == PAGE and page.blocks[0].scores == (0.5, 1.0) and page.resumed
    assert {each.reason for each in page.review} == {"incomplete", "doubtful_text", "low_confidence"}


def test_a_page_comes_back_as_it_was_put(tmp_path):
    PageFolder(tmp_path, "abcd").put(PAGE)
    assert PageFolder(tmp_path, "abcd").get(7) == PAGE


def test_a_key_stays_the_same(monkeypatch, tiny_checkpoint, tmp_path):
    monkeypatch.setattr(keys, "_model_identity", lambda settings: "a commit")
    store = keys.Store(tmp_path, Settings(str(tiny_checkpoint)), Options(), "a detector")
    gif = b"GIF87a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
    with open_source(gif) as source:
        assert store.key(source) == "b0486b21188d161b49e98ab43e427e80"


def test_completions_and_any_file_name_come_back_whole(tmp_path):
    page = replace(PAGE, error="caf\udce9.pdf: cut off", figures={3: bytes(range(256))})
    done = Completion("stop", "ç", [5, 6], 9, 2, 0, None, 1.0, 2.0, 3.0, [(b"\xc3", 0.5), (b"\xa7", 0.25)])
    PageFolder(tmp_path, "abcd").put(page, {"page": done, "table": replace(done, finish="failed")})
    record = PageFolder(tmp_path, "abcd").record(7)
    assert (record.page, record.completions) == (page, {"page": done})
