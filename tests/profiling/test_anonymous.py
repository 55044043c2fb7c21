"""What a shared report leaves out, and what it keeps."""

import getpass
import platform
from pathlib import Path

import pytest

from pagerush.profiling.anonymous import anonymous


@pytest.fixture(autouse=True)
def owner(monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: "ada")
    monkeypatch.setattr(platform, "node", lambda: "analytical.example.org")
    monkeypatch.setattr(Path, "home", lambda: Path("/people/Ada King"))
    for name, value in {"SOME_API_KEY": "k3y+w.rd", "TOKENIZERS_PARALLELISM": "false"}.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(
    ("private", "shared"),
    [
        ('File "/people/Ada King/env/x.py"', 'File "~/env/x.py"'),
        (r"'\\people\\ada king\\x'", r"'~\\x'"),
        (r"C:\Users\ADAKIN~1\AppData and /home/other/m", r"~\AppData and ~/m"),
        ("/scratch/ada/m, /tmp/torchinductor_ada", "/scratch/[user]/m, /tmp/torchinductor_[user]"),
        ("analytical.example.org and analytical:80", "[host] and [host]:80"),
        ("the key k3y+w.rd is wrong", "the key [secret] is wrong"),
        ("via http://me:p@ss@proxy:3128/x", "via http://[secret]@proxy:3128/x"),
        ("GET https://cdn/x?Expires=1&Signature=abc failed", "GET https://cdn/x?[secret] failed"),
        (f"Bearer abc and hf_{'a1' * 17}", "Bearer [secret] and [secret]"),
    ],
)
def test_what_is_taken_out(private, shared):
    assert anonymous(private) == shared


def test_the_rest_stays():
    text = "the adapter is false in hf_hub_download; see /usr/lib/home/x.py. Why?"
    assert anonymous(text) == text


def test_a_container_whose_user_has_no_name_and_lives_in_the_root(monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: {}["uid"])
    monkeypatch.setattr(Path, "home", lambda: Path("/"))
    assert anonymous("/ holds /models/ada") == "/ holds /models/ada"
