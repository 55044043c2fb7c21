"""`pagerush explain` shows each stage of a page, with the rule that decided."""

import sys
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from pagerush.cli import main
from pagerush.explain import study
from support.pdfs import WHITE, lines, pdf, rule, text
from support.scripted import ONE_PAGE, REPLY

PROSE = ["The ferry leaves the north pier on the hour and calls at both islands", "before it returns with the post."]
ROWS = [("Pier", "Boats", "Fare"), ("North", "12", "3.50"), ("South", "7", "4.20"), ("West", "3", "1.90")]


def sheet(number):
    table = sum(text(76 + 140 * c, 300 + 20 * r, cell) for r, row in enumerate(ROWS) for c, cell in enumerate(row))
    table += sum(rule(72, 286 + 20 * n, 492, 286 + 20 * n) for n in range(5))
    table += sum(rule(72 + 140 * n, 286, 72 + 140 * n, 366) for n in range(4))
    chart = sum(rule(72, 500 + 30 * n, 372, 500 + 30 * n) + rule(72 + 75 * n, 500, 72 + 75 * n, 620) for n in range(5))
    chart += text(80, 520, "calm", 8) + text(310, 610, "gale", 8) + text(160, 550, "swell", 8)
    margins = text(72, 30, "Harbour Bulletin", 8) + text(300, 764, str(number), 8)
    body = text(72, 120, f"<script>Route {'ABC'[number - 1]}", 18, "Helvetica-Bold") + lines(72, 150, PROSE)
    return margins + body + table + chart + text(72, 700, "Zebulon", colour=WHITE)


@pytest.fixture
def explain(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("a.pdf").write_bytes(pdf(*map(sheet, (1, 2, 3))))

    def explain(*arguments):
        monkeypatch.setattr(sys, "argv", ["pagerush", "explain", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return (ended.value.code, err) if ended.value.code else Path(out.strip())

    return explain


def stages(path):
    """Each stage's marks, as they show under the pointer."""
    found = {}
    for heading in BeautifulSoup(path.read_text("utf-8"), "html.parser").find_all("h3"):
        stage = heading.find_next_sibling(["div", "h3"])
        found[heading.text.split(" (")[0]] = [each.text for each in stage.find_all("title")] if stage else []
    return found


@pytest.mark.parametrize("turn", [0, 90])
def test_each_stage_names_its_rule(explain, turn):
    Path("a.pdf").write_bytes(pdf(*map(sheet, (1, 2, 3)), rotate=turn))
    path = explain("a.pdf", "--pages", "2", "--read", "text", "-o", "out")
    found = stages(path)
    assert path == Path("out/a.explain.html")
    assert f"line: {PROSE[0]}" in found["Lines"]
    assert len(found["Rules and drawings"]) >= 19
    assert {each.split(": ")[1] for each in found["Table proposals"]} == {"accepted", "rejected"}
    assert all(each.split(": ", 2)[2] for each in found["Table proposals"])
    assert any("type that stands out" in each and "Route B" in each for each in found["Blocks"])
    assert [each.split(":")[0] for each in found["Left out"]] == ["running_header", "page_number"]


def test_the_file_runs_nothing_and_has_no_hidden_text(explain):
    path = explain("a.pdf", "--read", "text")
    page = BeautifulSoup(path.read_text("utf-8"), "html.parser")
    assert not page.find("script") and "<script>Route A" in page.text
    assert "Zebulon" not in path.read_text("utf-8") and "hidden:" in stages(path)["Words"]


def test_it_shows_what_the_model_was_asked(explain, loader, tiny_checkpoint):
    Path("scan.pdf").write_bytes(ONE_PAGE)
    path = explain("scan.pdf", "--model", str(tiny_checkpoint), "--devices", "cpu", "--threads", "1")
    assert f"page: its reply: {REPLY}" in stages(path)["The model"]


def test_a_layout_that_fails_shows_its_traceback(explain, monkeypatch):
    monkeypatch.setattr(study, "lay_out_upright", lambda *_: 1 / 0)
    written = explain("a.pdf", "--read", "text").read_text("utf-8")
    assert "ZeroDivisionError" in written and str(Path(study.__file__).parents[2]) not in written


def test_it_replaces_only_its_own_unedited_file(explain):
    first = explain("a.pdf", "--read", "text")
    assert explain("a.pdf", "--read", "text", "--pages", "2") == first
    first.write_bytes(edited := first.read_bytes().replace(b"Route", b"Course"))
    assert (explain("a.pdf", "--read", "text").name, first.read_bytes()) == ("a.explain-2.html", edited)


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["gone.pdf"], 1, "no such file"),
        (["a.pdf", "--pages", "9"], 1, "last page is 3"),
        (["long.pdf", "--pages", "1-"], 2, "up to 20"),
    ],
)
def test_bad_input_is_named(explain, arguments, code, cause):
    Path("long.pdf").write_bytes(pdf(*[text(72, 72, "a")] * 21))
    ended, message = explain(*arguments)
    assert (ended, cause in message) == (code, True)
