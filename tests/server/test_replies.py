"""The shapes and the text of replies, whole and streamed."""

import math

import pytest

from support.harness import CHAT, body, content, error_of, events, image, joined, png
from support.tiny import ask

TAGGED = "<doctag><text>Çay\u2028茶 🍵</text><otsl><fcel>1<nl></otsl></doctag>"


@pytest.mark.parametrize("path", [CHAT, "/chat/completions"])
def test_a_whole_reply_keeps_its_markup_and_drops_the_end_token(serve, model, path):
    reply = serve(TAGGED).post(path, json=body(draft="none")).json()
    read, written = len(ask(model).prompt.tokens), len(model.tokenizer.encode(TAGGED)) + 1
    assert reply.pop("id").startswith("chatcmpl-")
    assert type(reply.pop("created")) is int
    assert reply == {
        "object": "chat.completion",
        "model": "granite-docling",
        "choices": [
            {"index": 0, "message": {"role": "assistant", "content": TAGGED}, "logprobs": None, "finish_reason": "stop"}
        ],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
            "steps": written,
        },
    }


@pytest.mark.parametrize("path", [CHAT, "/chat/completions"])
def test_a_stream_is_ascii_and_has_a_choice_in_every_chunk(serve, path):
    response = serve(TAGGED).post(path, json=body(stream=True))
    chunks = events(response)
    assert response.headers["content-type"].startswith("text/event-stream")
    assert response.content.isascii()
    assert joined(chunks) == TAGGED
    assert {(chunk["id"], chunk["object"]) for chunk in chunks} == {(chunks[0]["id"], "chat.completion.chunk")}
    assert chunks[0]["choices"][0]["delta"]["role"] == "assistant"
    assert [chunk["choices"][0]["finish_reason"] for chunk in chunks] == [None] * (len(chunks) - 1) + ["stop"]


def test_usage_ends_a_stream_that_asks_for_it(client):
    fields = {"max_tokens": 9, "draft": "none"}
    *chunks, last = client.chunks(stream_options={"include_usage": True}, **fields)
    assert all(chunk["choices"] for chunk in chunks)
    assert last["choices"] == []
    assert last["usage"] == client.chat(**fields)["usage"]


def test_text_is_streamed_while_the_model_still_writes(serve, hold):
    client = serve(hold)
    with client.stream("POST", CHAT, json=body(stream=True, draft="none")) as response:
        lines = response.iter_lines()
        assert any('"content":"S"' in line for line in lines)
        assert client.metrics()["pagerush_running"] == 1
        hold.release()
        assert "data: [DONE]" in list(lines)


def test_invalid_bytes_are_replaced_alike_in_both_forms(serve, model):
    token_of = {model.tokenizer.bytes_of(token): token for token in range(256)}
    client = serve([token_of[bytes([byte])] for byte in b"a\xd9b\xc3\xa7\xe8\x8c"])
    assert client.text() == joined(client.chunks()) == "a\ufffdbç\ufffd"


def test_special_tokens_are_skipped_only_on_request(serve):
    client = serve(TAGGED)
    assert client.text(skip_special_tokens=True) == "Çay\u2028茶 🍵1"
    assert client.text(skip_special_tokens=False) == TAGGED


@pytest.mark.parametrize(
    ("stop", "expected"),
    [("two", "one "), (["three", "e t"], "on"), (["</doctag>", "<|end_of_text|>"], "one two three"), ("", None)],
)
def test_a_reply_ends_before_a_stop_string(serve, stop, expected):
    client = serve(whole := "one two three</doctag>\n")
    reply = client.chat(stop=stop)
    assert content(reply) == joined(client.chunks(stop=stop)) == (expected or whole)
    assert reply["choices"][0]["finish_reason"] == "stop"


@pytest.mark.parametrize("name", ["max_tokens", "max_completion_tokens"])
def test_a_cut_reply_says_so(serve, name):
    client = serve("abcdefgh")
    [choice] = client.chat(**{name: 3})["choices"]
    assert (choice["message"]["content"], choice["finish_reason"]) == ("abc", "length")
    assert client.chunks(**{name: 3})[-1]["choices"][0]["finish_reason"] == "length"


@pytest.mark.parametrize("fields", [{}, {"max_tokens": 10**9}])
def test_the_context_is_the_only_other_limit(serve, model, fields):
    model.context = 60
    reply = serve("Pack my box with five dozen liquor jugs, and then judge my vow.").chat(**fields)
    assert (reply["usage"]["total_tokens"], reply["choices"][0]["finish_reason"]) == (60, "length")


def test_a_loop_is_reported_as_length(serve, model):
    letters = model.tokenizer.encode("abcdefgh")
    client = serve(lambda so_far: list(dict.fromkeys([*so_far[-1:], *letters])))
    reply = client.chat()
    assert reply["choices"][0]["finish_reason"] == "length"
    assert reply["usage"]["total_tokens"] < model.context
    client.wait_for(looped=1)


def test_logprobs_are_the_models_own(serve, model):
    a, b, c = model.tokenizer.encode("abc")
    client = serve(lambda so_far: [a, b, c] if len(so_far) < 2 else [])
    total = math.log(1 + math.exp(-1) + math.exp(-2))
    best, second = (
        {"token": token, "logprob": pytest.approx(-rank - total, abs=1e-5), "bytes": [ord(token)]}
        for rank, token in enumerate("ab")
    )
    expected = [best | {"top_logprobs": [best, second]}] * 2
    assert client.chat(logprobs=True, top_logprobs=2)["choices"][0]["logprobs"] == {"content": expected}
    streamed = [chunk["choices"][0]["logprobs"] for chunk in client.chunks(logprobs=True, top_logprobs=2)]
    assert [entry for logprobs in streamed if logprobs for entry in logprobs["content"]] == expected
    assert client.chat(logprobs=True)["choices"][0]["logprobs"] == {"content": [best | {"top_logprobs": []}] * 2}


def test_the_logprobs_of_a_split_character_carry_its_bytes(serve):
    entries = serve("茶").chat(logprobs=True)["choices"][0]["logprobs"]["content"]
    assert bytes(byte for entry in entries for byte in entry["bytes"]) == "茶".encode()


@pytest.mark.parametrize("prefix", ["/v1", ""])
def test_models_and_health(client, prefix):
    [card] = client.get(f"{prefix}/models").json()["data"]
    assert (card["id"], card["object"], card["max_model_len"]) == ("granite-docling", "model", 4096)
    assert client.get(f"{prefix}/models/ibm-granite/granite-docling-258M").json() == card
    assert client.get(f"{prefix}/health").json() == {"status": "ok"}


def test_wrong_routes_and_methods_get_openai_errors(client):
    assert error_of(client.post("/v1/embeddings"), 404)["code"] == "not_found"
    assert error_of(client.get(CHAT), 405)["code"] == "method_not_allowed"


def test_metrics_count_requests_and_tokens(serve):
    client = serve("abcdefgh")
    usages = [client.chat(image(png()))["usage"], client.chat(max_tokens=2)["usage"]]
    client.send_chat(max_tokens=0)
    metrics = client.idle()
    assert [metrics[outcome] for outcome in ("stop", "length", "invalid", "failed", "cancelled")] == [1, 1, 1, 0, 0]
    for name in ("prompt_tokens", "completion_tokens", "steps"):
        assert metrics[f"pagerush_{name}_total"] == sum(usage[name] for usage in usages)
    assert metrics["pagerush_time_to_first_token_seconds_count"] == 2
    assert metrics["pagerush_cache_limit_bytes"] == client.engine.cache_bytes
    assert metrics["process_resident_memory_bytes"] > 2**20
