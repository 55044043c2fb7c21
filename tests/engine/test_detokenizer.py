import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pagerush.checkpoints import Tokenizer
from pagerush.engine.detokenizer import Detokenizer


def stream(chunks, stop=()):
    detokenizer = Detokenizer(stop)
    return [*map(detokenizer.add, chunks), detokenizer.add(b"", final=True)]


@pytest.fixture(scope="module")
def tokenizer(tiny_checkpoint):
    return Tokenizer(tiny_checkpoint)


@given(tokens=st.lists(st.integers(0, 900) | st.integers()))
def test_any_ids_stream_to_the_whole_text(tokenizer, tokens):
    assert "".join(stream(map(tokenizer.bytes_of, tokens))) == tokenizer.decode(tokens)


@given(text=st.text())
def test_text_survives_tokenizing_and_streaming(tokenizer, text):
    assert "".join(stream(map(tokenizer.bytes_of, tokenizer.encode(text)))) == text


def test_an_incomplete_character_is_held_back():
    assert stream([b"a\xe4", b"\xb8", b"\xadb"]) == ["a", "", "中b", ""]


def test_only_the_invalid_byte_is_replaced():
    assert stream([b"a\xd9", b"b", b"\xd9\x85", b"\xd9"]) == ["a", "\ufffdb", "م", "", "\ufffd"]


def test_a_stop_string_may_span_chunks():
    assert stream([b"one </d", b"oc", b"> two"], ["</doc>"]) == ["one ", "", "", ""]
    assert stream([b"one </d", b"iv> <"], ["</doc>"]) == ["one ", "</div> ", "<"]


@given(
    chunks=st.lists(st.lists(st.sampled_from(b"ab\xc3\xa9"), max_size=4).map(bytes)),
    stop=st.lists(st.text("abé\ufffd", max_size=4), max_size=3),
)
@example(chunks=[b"ab", b"ba"], stop=["abba", "bb"])
def test_the_text_ends_before_the_first_stop_string_to_be_complete(chunks, stop):
    text = b"".join(chunks).decode(errors="replace")
    for end in range(len(text) + 1):
        if lengths := [len(s) for s in stop if s and text[:end].endswith(s)]:
            text = text[: end - max(lengths)]
            break
    assert "".join(stream(chunks, stop)) == text
