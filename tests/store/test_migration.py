"""Pages in format 1 come into today's format, whatever happens on the way."""

import errno
import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from pagerush.errors import OutputError
from pagerush.store import pages
from pagerush.store.migration import has_pages_to_migrate, migrate
from pagerush.store.pages import FORMAT, PageFolder
from support.stored import PAGE

STORED = Path(__file__).with_name("stored-format-1.json").read_bytes()
NUMBERS = range(1, 8)


@pytest.fixture
def old(tmp_path):
    (old := PageFolder(tmp_path, "old")).folder.mkdir(parents=True)
    for number in NUMBERS:
        old.path(number).write_bytes(STORED)
    return old


@pytest.fixture(params=["old", "new"], ids=["same key", "another key"])
def new(request, tmp_path):
    return PageFolder(tmp_path, request.param)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.folder.iterdir()}


def assert_migrated(folder):
    assert {name: json.loads(data)["format"] for name, data in contents(folder).items()} == {
        f"{number}.json": FORMAT for number in NUMBERS
    }
    for number in NUMBERS:
        page = folder.finished(number)
        assert replace(page, review=()) == replace(PAGE, number=number) and page.blocks[0].scores == (0.5, 1.0)
        assert {each.reason for each in page.review} == {"incomplete", "doubtful_text", "low_confidence"}


def test_pages_come_whole_and_no_better_reader_outdates_them(old, new, monkeypatch):
    migrate(old, new)
    monkeypatch.setattr(pages, "READER", pages.READER + 1)
    assert_migrated(new)


def test_migrated_pages_serve_another_way_of_reading(old, new, tmp_path):
    migrate(old, new)
    assert has_pages_to_migrate(tmp_path)
    migrate(old, third := PageFolder(tmp_path, "third"))
    assert contents(third) == contents(new)


def test_todays_pages_are_neither_replaced_nor_taken_for_another_key(old, tmp_path):
    new, mine = PageFolder(tmp_path, "new"), replace(PAGE, raw="read today")
    new.put(mine)
    old.put(replace(mine, number=1))
    migrate(old, new)
    assert (new.get(7), new.get(1)) == (mine, None)
    PageFolder(tmp_path / "other", "new").put(mine)
    assert not has_pages_to_migrate(tmp_path / "other")


def test_a_failed_or_damaged_page_is_left_to_be_read_again(old, new):
    old.path(1).write_bytes(STORED.replace(b'"truncated"', b'"failed"'))
    old.path(2).write_bytes(STORED[:100])
    migrate(old, new)
    assert [number for number in NUMBERS if not new.finished(number)] == [1, 2]


def test_the_next_run_finishes_what_a_crash_left(old, new, monkeypatch):
    rename, renamed = os.replace, []

    def crash_at_the_third(source, target):
        if len(renamed) == 2:
            raise KeyboardInterrupt
        renamed.append(rename(source, target))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", crash_at_the_third)
        migrate(old, new)
    assert all(map(old.finished, NUMBERS))
    migrate(old, new)
    assert_migrated(new)


def test_a_read_only_folder_is_named_and_left_as_it_was(old, new, monkeypatch):
    def refuse(*arguments, **keywords):  # permissions do not stop root
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(Path, "mkdir", refuse)
    with pytest.raises(OutputError, match="read-only"):
        migrate(old, new)
    assert contents(old) == {f"{number}.json": STORED for number in NUMBERS}


def test_a_second_migration_writes_nothing(old, new, monkeypatch):
    migrate(old, new)
    monkeypatch.delattr(os, "replace")
    migrate(old, new)
    assert_migrated(new)


def test_runs_may_migrate_at_once(old, new):
    def run(_):
        migrate(old, new)
        return all(map(new.finished, NUMBERS))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(run, range(4)))
    assert_migrated(new)
