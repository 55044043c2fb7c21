"""Stored pages and their keys. A key that changes loses every page that users have stored under it."""

import json
from dataclasses import replace

from pagerush.engine import Completion
from pagerush.options import Options
from pagerush.options.settings import Settings
from pagerush.pages import open_source
from pagerush.store import keys
from pagerush.store.pages import READER, PageFolder, dumped, loaded
from support.stored import PAGE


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


def test_fields_that_are_no_longer_known_are_ignored():
    content = json.loads(dumped(PAGE))
    content["page"] |= {"gone": 1}
    content["page"]["blocks"][0] |= {"gone": {"size": 9}}
    assert loaded(json.dumps(content).encode()) == PAGE


def test_an_older_readers_completions_outlast_its_page_and_a_failure(tmp_path, caplog):
    folder, completions = (
        PageFolder(tmp_path, "abcd"),
        {"page": Completion("stop", "a", [5], 9, 2, 0, None, 1, 2, 3, [])},
    )
    folder.put(PAGE, completions)
    content = json.loads(folder.path(7).read_bytes()) | {"reader": READER - 1, "page": {"blocks": "of another shape"}}
    folder.path(7).write_text(json.dumps(content))
    assert (folder.finished(7), folder.record(7).completions) == (None, completions)
    folder.put(replace(PAGE, status="failed"))
    assert (folder.finished(7), folder.record(7).completions, caplog.text) == (None, completions, "")
