"""Figures from made-up replies, whose right values can be worked out on paper."""

import pytest

from pagerush.document import Usage
from pagerush.document.blocks import Block, Cell, Run
from pagerush.models.granite_docling.doctags import parse
from pagerush.profiling.client import status_of
from pagerush.profiling.figures import Comparison, Missing, compare, error_rate, speed
from pagerush.profiling.replies import Reply
from pagerush.profiling.scoring import Score, body_text, score


def timed(sent, first, finished, tokens, steps, status="ok"):
    return Reply("page", status, sent, first, finished, usage=Usage(10, tokens, steps))


def said(name, text, left=1, status="ok"):
    raw = f"<text><loc_{left}><loc_1><loc_90><loc_9>{text}</text>"
    return Reply(name, status, 0, 1, 2, raw, blocks=parse(raw, 500, 500))


def test_speed():
    replies = [timed(0, 2, 6, 101, 50), timed(0, 4, 5, 21, 21), timed(5, 14, 20, 181, 30, "truncated")]
    assert speed(replies) == {
        "pages_per_minute": 9,
        "first_token_seconds": 4,
        "slowest_first_token_seconds": 9,
        "decode_tokens_per_second": 300 / 10,  # from 2 to 6 and from 14 to 20
        "stream_tokens_per_second": 300 / 11,
        "tokens_per_step": 3,
    }


def test_a_failed_page_adds_only_its_time():
    figures = speed([timed(0, 1, 3, 11, 11), timed(3, 3.1, 30, 0, 0, "failed")])
    assert (figures["pages_per_minute"], figures["first_token_seconds"]) == (2, 1)
    assert figures["decode_tokens_per_second"] == 5


def test_speeds_that_cannot_be_had_are_missing_and_not_zero():
    assert all(isinstance(value, Missing) for value in speed([timed(0, None, 1, 0, 0, "failed")]).values())
    figures = speed([timed(0, 1, 1.001, 1, 1)])
    assert figures["decode_tokens_per_second"] == Missing("no page went beyond its first token")


@pytest.mark.parametrize(
    ("finish", "tokens", "max_tokens", "status"),
    [
        ("stop", 50, 50, "ok"),
        ("length", 50, 50, "truncated"),
        ("length", 49, 50, "looped"),
        ("length", 90, None, "truncated"),
        ("length", 90, 500, "truncated"),
        ("length", 89, None, "looped"),
    ],
)
def test_status(finish, tokens, max_tokens, status):
    assert status_of(finish, Usage(10, tokens), max_tokens, context=100) == status


@pytest.mark.parametrize(
    ("text", "expected", "result"),
    [
        ("kitten", "sitting", Score(3, 7)),
        ("", "two words", Score(8, 8)),
        ("far too long", "far", Score(7, 3)),
        ("a  b\n\tc\u00a0d", "abcd", Score(0, 4)),
        ("Brakes . . . . . 31\nIndex……87", "Brakes 31 Index 87", Score(0, 15)),
        ("• one\n- two\n* three", "one two three", Score(0, 11)),
        ("“It’s” 1–2 — ﬁne", '"It\'s" 1-2 - fine', Score(0, 14)),
        ("s\u0327u", "şu", Score(0, 2)),
        ("Isik", "Işık", Score(2, 4)),
        ("5 and 085", "-5 and 0.85", Score(2, 9)),
        ("Case", "case", Score(1, 4)),
    ],
)
def test_score(text, expected, result):
    assert score(text, expected) == result


def test_body_text():
    blocks = [
        Block("page_header", text="Annual report"),
        Block("table", cells=(Cell("Wide", 0, 0, colspan=2), Cell("Tall", 1, 0, rowspan=2), Cell("7", 1, 1))),
        Block("picture", text="axis"),
        Block("table", cells=(Cell("June", 0, 0),), parent=2),
        Block("caption", text="Figure 1", parent=2),
        Block("text", text="so $x$", runs=(Run("text", "so"), Run("formula", "x"))),
        Block("list_item", text="Sow", number=1),
        Block("list_item", text="(b) Reap", number=2),
        Block("page_footer", text="12"),
    ]
    assert body_text(blocks).split("\n") == ["Wide Tall 7", "Figure 1", "so x", "1. Sow", "(b) Reap"]


def test_error_rate_is_pooled():
    assert error_rate([Score(1, 1), Score(0, 99)]) == 0.01
    assert error_rate([]) is error_rate([Score(3, 0)]) is None


def test_compare():
    replies = [said("same", "abcd"), said("moved", "abcd", left=2), said("misread", "abXd"), said("unknown", "a")]
    baseline = [said("same", "abcd"), said("moved", "abcd"), said("misread", "abcd"), said("", "", status="failed")]
    assert compare(replies, baseline) == Comparison(3, 1, 2, ["moved", "misread"], 1 / 12)


def test_failures_are_never_identical():
    failed = [said("a", "text", status="failed")]
    assert isinstance(compare(failed, failed), Missing)
    assert compare(failed, [said("a", "text")]).identical == 0
