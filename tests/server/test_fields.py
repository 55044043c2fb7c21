"""What a request's fields do, and which ones are refused."""

import pickle

import pytest

from pagerush.engine import Sampling
from support.harness import CHAT, body, content, error_of, image, joined, png

PROSE = "The garden collects rain from three roofs and stores it in two covered tanks beside the shed."


def test_sampling_fields_reach_the_engine_and_default_to_greedy(serve):
    client = serve("a")
    fields = {"temperature": 0.7, "top_p": 0.9, "top_k": 5, "seed": -3, "repetition_penalty": 1.1}
    client.chat(**fields)
    client.chat()
    client.chat(**dict.fromkeys(fields))
    client.chat(top_k=-1)
    assert [request.sampling for request in client.submitted] == [Sampling(**fields), *[Sampling()] * 3]


def test_a_seed_fixes_a_sampled_reply(client):
    def sampled(**fields):
        return client.text(max_tokens=24, temperature=1.5, **fields)

    greedy = client.text(max_tokens=24)
    assert sampled(seed=1) == joined(client.chunks(max_tokens=24, temperature=1.5, seed=1))
    assert len({greedy, sampled(seed=1), sampled(seed=2), sampled(), sampled()}) == 5
    assert sampled(top_k=1) == sampled(top_p=0) == greedy


def test_a_prediction_changes_the_steps_but_not_the_reply(serve):
    client = serve(PROSE)
    alone = client.chat(draft="text")
    right = client.chat(draft="text", prediction={"type": "content", "content": PROSE})
    in_parts = client.chat(draft="text", prediction={"type": "content", "content": [{"type": "text", "text": PROSE}]})
    wrong = client.chat(draft="text", prediction={"type": "content", "content": PROSE.replace("r", "n")})
    assert {content(reply) for reply in (alone, right, in_parts, wrong)} == {PROSE}
    assert in_parts["usage"]["steps"] == right["usage"]["steps"] < alone["usage"]["steps"] / 3


def test_drafts_do_not_change_what_a_seed_gives(serve, model):
    tokens, [other] = model.tokenizer.encode(PROSE), model.tokenizer.encode("#")
    client = serve(lambda so_far: [tokens[len(so_far)], other] if len(so_far) < len(tokens) else [])
    fields = {"temperature": 0.35, "seed": 7, "prediction": {"content": PROSE}}
    plain, drafted = client.chat(draft="none", **fields), client.chat(draft="text", **fields)
    assert "#" in content(plain)
    assert content(drafted) == content(plain)
    assert drafted["usage"]["steps"] < plain["usage"]["steps"]


def test_the_servers_draft_setting_is_only_a_default(serve):
    client = serve("a", draft="none")
    client.chat()
    client.chat(draft="text")
    assert [request.draft for request in client.submitted] == ["none", "text"]


@pytest.fixture
def cycling(serve, model):
    """The model would rather go round XYZ for ever, and its second choice is to end."""
    cycle = model.tokenizer.encode("XYZ")
    return serve(lambda so_far: [cycle[len(so_far) % 3], *model.eos_tokens])


@pytest.mark.parametrize("name", ["vllm_xargs", "custom_params"])
def test_the_ngram_guard_is_set_for_each_request(cycling, name):
    fields = {"max_tokens": 12, "draft": "text", "prediction": {"content": "XYZ" * 4}}
    assert cycling.text(**fields) == "XYZ" * 4
    assert cycling.text(**fields, **{name: {"ngram_size": 5, "window_size": 128}}) == "XYZXYZX"
    assert cycling.text(**fields, **{name: {"ngram_size": 5, "window_size": 6}}) == "XYZ" * 4


def test_a_request_overrides_the_servers_ngram_size(cycling, model):
    model.ngram_size = 3
    assert cycling.text(max_tokens=12) == cycling.text(max_tokens=12, vllm_xargs={"window_size": 64}) == "XYZXY"
    assert cycling.text(max_tokens=12, vllm_xargs={"ngram_size": 0}) == "XYZ" * 4


def test_a_repetition_penalty_changes_the_reply(client):
    assert client.text(max_tokens=60, repetition_penalty=0.1) != client.text(max_tokens=60)


def test_baidus_request_is_answered_and_its_pickle_is_never_loaded(serve, tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    chunks = serve(PROSE).chunks(
        "document parsing.",
        image(png()),
        model="Unlimited-OCR",
        temperature=0,
        skip_special_tokens=False,
        images_config={"image_mode": "gundam"},
        custom_logit_processor=f'{{"callable": "{pickle.dumps(Marker()).hex()}"}}',
        custom_params={"ngram_size": 35, "window_size": 128},
    )
    assert "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks) == PROSE
    assert not (tmp_path / "unpickled").exists()


def test_glmocrs_probe_and_request_are_answered(serve):
    client = serve("fine")
    probe = {"messages": [{"role": "user", "content": "hello"}], "max_tokens": 10, "temperature": 0.1}
    assert content(client.post("/chat/completions", json=probe).json()) == "fine"
    fields = {"max_tokens": 8192, "temperature": 0, "top_p": 0.00001, "top_k": 1, "repetition_penalty": 1.1}
    assert client.text(image(png()), "Text Recognition:", model="glm-ocr", **fields) == "fine"


def test_unknown_fields_and_neutral_values_are_accepted(client):
    fields = {"n": 1, "presence_penalty": 0, "tools": [], "response_format": {"type": "text"}, "user": "me"}
    fields |= {"chat_template_kwargs": {"enable_thinking": False}, "model": "gpt-4o"}
    assert client.text(max_tokens=5, **fields) == client.text(max_tokens=5)


def test_every_turn_reaches_the_prompt(serve, model):
    client = serve("a")
    turns = [("developer", "Be brief."), ("user", "One"), ("assistant", None), ("user", "Two")]
    client.post(CHAT, json={"messages": [{"role": role, "content": text} for role, text in turns]})
    [request] = client.submitted
    prompt = model.tokenizer.decode(request.prompt.tokens)
    assert prompt.replace("<|start_of_role|>", "[").replace("<|end_of_role|>", "]").split("<|end_of_text|>") == [
        "[system]Be brief.",
        "[user]One",
        "[assistant]",
        "[user]Two",
        "[assistant]",
    ]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"messages": []}, "messages"),
        ({"messages": [{"role": "tool", "content": "a"}]}, "messages[0].role"),
        ({"messages": [{"role": "user", "content": [{"type": "text"}]}]}, "messages[0].content[0].text"),
        ({"messages": [{"role": "user", "content": [{"type": "input_audio"}]}]}, "messages[0].content[0]"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"temperature": -1}, "temperature"),
        ({"top_p": 1.5}, "top_p"),
        ({"seed": 2**64}, "seed"),
        ({"repetition_penalty": 0}, "repetition_penalty"),
        ({"stop": [1]}, "stop[0]"),
        ({"top_logprobs": 2}, "top_logprobs"),
        ({"vllm_xargs": {"ngram_size": -1}}, "vllm_xargs.ngram_size"),
        ({"draft": "oracle"}, "draft"),
        ({"n": 2}, "n"),
        ({"frequency_penalty": 0.5}, "frequency_penalty"),
        ({"tools": [{"type": "function"}], "tool_choice": "required"}, "tools"),
        ({"tools": [{"type": "function"}], "tool_choice": {"function": {"name": "f"}}}, "tools"),
        ({"functions": [{"name": "f"}], "function_call": {"name": "f"}}, "functions"),
        ({"response_format": {"type": "json_object"}}, "response_format"),
    ],
)
def test_a_bad_field_is_named(client, fields, param, stream):
    error = error_of(client.post(CHAT, json=body(stream=stream) | fields), 400)
    assert (error["type"], error["param"]) == ("invalid_request_error", param)


@pytest.mark.parametrize(
    "data",
    [b"", b"{", b"[]", b"\xff", b'{"temperature": NaN}', b'{"model": "\\ud800"}', b"[" * 5000 + b"]" * 5000],
    ids=["empty", "cut", "list", "not UTF-8", "NaN", "surrogate", "deep"],
)
def test_a_body_that_is_no_json_object_is_refused(client, data):
    assert error_of(client.post(CHAT, content=data), 400)["code"] == "invalid_json"
