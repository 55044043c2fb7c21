"""Bare addresses, as GitHub's own parser renders them."""

import html
import re
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pagerush.document import Usage
from pagerush.document.blocks import Block, Cell, Run
from pagerush.export.results import PageResult

cmarkgfm = pytest.importorskip("cmarkgfm")

ADDRESSES = [
    "https://example.org/_static/a_b_.html",
    "https://example.org/~ann/~bob",
    "https://example.org/pkg/__init__.py#_top_",
    "https://example.org/odata?$top=5&$skip=1",
    "https://example.org/web/*/a*b",
    "https://example.org/a?b=1&copy;=2",
    "https://example.org/_a_(b)",
    "https://example.org/_a_/b[0]|é",
    "HTTP://example.org/_a_/b",
    "ftp://example.org/_pub_/b",
    "www.example.org/_static/_a",
    "https://example.org/plain",
    "_ann_.lee_@example.org",
]
SENTENCES = ["{}", "See {}.", "(_a_ {}), b", "<{}>", "“{}”", "{}* and *b", "wow! {} a]: b", "a\n{}\nb", "見 {}。次"]


def markdown(block):
    return PageResult(1, 1000, 1400, "ok", "", [block], Usage()).markdown


def github(source):
    return cmarkgfm.github_flavored_markdown_to_html(source, cmarkgfm.Options.CMARK_OPT_UNSAFE)


def links(page):
    return [unquote(html.unescape(target)) for target in re.findall(r'href="([^"]*)"', page)]


def shown(page):
    return html.unescape(re.sub("<[^>]*>", "", page)).split()


def target(address):
    return "mailto:" * ("@" in address) + "http://" * address.startswith("www") + address


@pytest.mark.parametrize("address", ADDRESSES)
def test_an_address_keeps_its_words_and_its_target(address):
    for sentence in SENTENCES:
        text = sentence.format(address)
        for block in (
            Block("text", text=text),
            Block("section_header", text=text.replace("\n", " ")),
            Block("list_item", runs=(Run("text", text, bold=True),)),
            Block("table", cells=(Cell(text.replace("\n", " "), 0, 0),)),
        ):
            source = markdown(block)
            assert shown(github(source)) == shown(MarkdownIt().enable("table").render(source)) == text.split(), source
            is_linkable = not address.startswith("www") or not re.search("[<“]{", sentence)
            assert links(github(source)) == [target(address)] * is_linkable, source


@pytest.mark.parametrize("after", [Run("text", "$^{2}$", attached=True), Run("text", "b", bold=True, attached=True)])
def test_markup_that_touches_an_address_is_no_part_of_it(after):
    block = Block("text", runs=(Run("text", "https://example.org/a"), after))
    assert links(github(markdown(block))) == ["https://example.org/a"]


def test_an_address_that_needs_no_help_stays_bare():
    text = "See https://example.org/a_b?c=1&d=2, or (www.example.org)."
    assert markdown(Block("text", text=text)) == text


def test_the_words_of_a_link_to_elsewhere():
    words, link = "https://example.org/_a_/b", "https://example.com/"
    for more in ((), (Run("formula", "[x]", link=link),)):
        page = github(markdown(Block("text", runs=(Run("text", words, link=link), *more))))
        assert links(page) == [link] and shown(page)[0] == words


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["https://a.org/", " www.a.org/", "a@b.org", *"_*~`\\<>[]()!&;|#. \nx"]), max_size=12))
def test_any_text_around_addresses_shows_as_it_is(parts):
    text = "".join(parts)
    assert shown(github(markdown(Block("text", text=text)))) == text.split()
