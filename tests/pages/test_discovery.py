import os
from pathlib import Path

import pytest

from pagerush.pages import InputFile, find_inputs
from support.samples import encoded, noise, refusal
from support.systems import posix

PNG = encoded(noise(), "PNG")


@pytest.fixture
def tree(tmp_path):
    files = {"b.png": PNG, "a/z.png": PNG, "a/scan": PNG, "empty.PDF": b"", "notes.txt": b"notes"}
    files |= {".hidden.png": PNG, ".git/x.png": PNG, "out/figure.png": PNG}
    for name, data in files.items():
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return tmp_path / "in"


def relatives(*paths, **options):
    return [entry.relative.as_posix() for entry in find_inputs(paths, **options)]


EVERYTHING = ["a/scan", "a/z.png", "b.png", "empty.PDF", "out/figure.png"]


@posix
def test_folder(tree):
    os.mkfifo(tree / "pipe")
    assert find_inputs([str(tree)]) == [InputFile(tree / name, Path(name)) for name in EVERYTHING]


def test_named_files_are_kept_whatever_they_are(tree):
    names = ["notes.txt", "gone.pdf", ".hidden.png", "nul\0"]
    assert relatives(*(tree / name for name in names)) == names


def test_each_file_once(tree):
    assert relatives(tree / "b.png", tree / "a/../b.png", tree / "a", tree) == [
        "b.png",
        "scan",
        "z.png",
        "empty.PDF",
        "out/figure.png",
    ]


def test_exclude_only_strictly_inside(tree):
    assert relatives(tree, exclude=tree / "a/../out") == EVERYTHING[:-1]
    assert relatives(tree, exclude=tree) == relatives(tree, exclude=tree.parent) == EVERYTHING


@posix
def test_links(tree):
    (tree.parent / "neighbour.png").write_bytes(PNG)
    (tree.parent / "elsewhere").mkdir()
    (tree.parent / "elsewhere/x.png").write_bytes(PNG)
    links = {"a/loop": tree, "up": tree.parent, "self": "self", "v.pdf": "gone", "w": "../elsewhere"}
    for name, target in links.items():
        (tree / name).symlink_to(target)
    assert relatives(tree) == [*EVERYTHING, "v.pdf", "w/x.png"]


def test_folder_without_documents(tmp_path):
    (tmp_path / "notes.txt").write_text("notes")
    (entry,) = find_inputs([tmp_path])
    assert "folder with no document" in refusal(entry.path)


def test_unreadable_subfolder(tree, monkeypatch):
    def denying(function):
        def call(path):
            if Path(path) == tree / "a":
                raise PermissionError  # File modes do not bind root.
            return function(path)

        return call

    monkeypatch.setattr(os, "listdir", denying(os.listdir))
    monkeypatch.setattr(os, "scandir", denying(os.scandir))
    assert relatives(tree) == ["a", *EVERYTHING[2:]]
    assert "permission denied" in refusal(tree / "a")
