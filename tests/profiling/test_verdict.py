"""The verdict on what the real granite-docling said about the bundled pages with int8 weights, and on faults put in."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from pagerush.models import parse_reply
from pagerush.profiling.figures import Missing
from pagerush.profiling.replies import Reply
from pagerush.profiling.verdict import judge
from pagerush.samples import SAMPLES

RAW = json.loads(Path(__file__).with_name("granite-replies.json").read_bytes())
PAGES = [SimpleNamespace(name=name, known_text=sample.text) for name, sample in SAMPLES.items()]
NOT_RUN = Missing("it was not run")


def replies(raws):
    return [Reply(n, "ok", 0, 1, 2, raws[n], blocks=parse_reply("granite-docling", raws[n], 500, 500)) for n in SAMPLES]


def reasons(timed, alone=NOT_RUN, bf16=NOT_RUN, problems=()):
    verdict = judge(PAGES, SimpleNamespace(replies=timed, alone=alone, bf16=bf16), problems)
    assert verdict.word == ("FAIL" if verdict.reasons else "PASS")
    return verdict.reasons


def test_the_real_replies_pass():
    assert reasons(replies(RAW), replies(RAW), replies(RAW)) == []


@pytest.mark.parametrize("name", SAMPLES)
def test_any_one_page_that_is_empty_fails(name):
    assert reasons(replies(RAW | {name: ""}))[0] == f"{name}: its error rate is 100.0%, and a page may have 50%"


def test_pages_that_swap_places_in_a_batch_fail():
    found = reasons(replies(RAW | {"prose": RAW["scan"], "scan": RAW["prose"]}))
    assert [reason.split(":")[0] for reason in found[:2]] == ["prose", "scan"]


def test_mistakes_spread_over_all_pages_fail():
    [reason] = reasons(replies({name: raw.replace(" the ", " xxxxxxxx ") for name, raw in RAW.items()}))
    assert reason.startswith("the error rate over all complete pages is 1")


@pytest.mark.parametrize(("other", "label"), [("alone", "sent alone"), ("bf16", "with bf16 weights")])
def test_another_pass_fails_the_run_and_repeats_no_reason(other, label):
    wrong = replies(RAW | {"chinese": ""})
    [reason] = reasons(replies(RAW), **{other: wrong})
    assert reason.startswith(f"{label}, chinese: ")
    assert reasons(wrong, **{other: wrong}) == reasons(wrong)


def test_an_incomplete_page_fails_and_is_named_once():
    first, *rest = replies(RAW | {"report": ""})
    assert reasons([replace(first, status="looped"), *rest], problems=["report: looped"]) == ["report: looped"]
