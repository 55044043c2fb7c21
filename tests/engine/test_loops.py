"""Loop detection and recovery, on every back end."""

import itertools
import json
import random

import pytest

from pagerush.engine import Engine
from pagerush.engine.loops import LoopGuard
from pagerush.engine.request import Room
from support.tiny import ask, script


def box(*coordinates):
    return "".join(f"<loc_{n}>" for n in coordinates)


def derailing(model, start, loop, rest):
    """A reply that falls into `loop` after `start`, and whose second choice there is to go on with `rest`."""
    start, loop, rest = map(model.tokenizer.encode, (start, loop, rest))

    def reply(so_far):
        since = so_far[len(start) :]
        if len(so_far) < len(start):
            return [start[len(so_far)]]
        if not since:
            return [loop[0], rest[0]]
        return rest[len(since) : len(since) + 1] if since[0] == rest[0] else [loop[len(since) % len(loop)]]

    return script(model, reply)


def first_alarm(model, tokens):
    guard, syntax, context = LoopGuard(model.tokenizer), model.syntax, []
    for token in tokens:
        context.append(token)
        before, syntax = syntax, syntax.after(token)
        if guard.observe(context, before, syntax):
            return len(context)
    return None


@pytest.mark.parametrize("draft", ["none", "auto"])
def test_the_page_goes_on_after_a_dotted_rule(model, draft):
    derailing(model, "<text>Above", " .", "</text><text>Below</text>")
    reply = Engine(model).generate(ask(model, draft=draft))
    assert reply.text == f"<text>Above{' .' * 256}</text><text>Below</text>"
    assert (reply.finish, reply.loops_recovered) == ("stop", 1)


def test_forgotten_tokens_leave_room_in_the_context(model):
    request = ask(derailing(model, "a", "-", "x" * 20 + "y" * 20 + "z" * 20))
    model.context = len(request.prompt.tokens) + 270
    reply = Engine(model).generate(request)
    assert (reply.finish, len(reply.tokens)) == ("stop", 1 + 256 + 60 + 1)


def test_repeated_words_are_flagged_even_though_the_page_goes_on(model):
    derailing(model, "<text>so on ", "so on ", "End</text>")
    reply = Engine(model).generate(ask(model))
    assert reply.text.endswith("so on so on End</text>")
    assert (reply.finish, reply.loops_recovered) == ("looped", 1)


def test_a_model_that_only_loops_is_stopped_early(model):
    letters = model.tokenizer.encode("abcdefgh")
    reply = Engine(script(model, lambda so_far: list(dict.fromkeys([*so_far[-1:], *letters])))).generate(ask(model))
    assert reply.finish == "looped"
    assert len(reply.tokens) < 1500


LOOPS = {
    "phrase": lambda i: "again and ",
    "paragraph": lambda i: f"<text>{box(1, 2, 3, 4)}" + " ".join(f"word{chr(97 + n)}" for n in range(26)) + "</text>",
    "drifting boxes": lambda i: f"<picture>{box(10, i % 499, 20, i % 499 + 1)}</picture>\n",
    "counting": lambda i: f"{i // 90 + 10}.{i % 90 + 10} ",
    "endless row": lambda i: "<ecel>" if i else "<otsl>",
    "endless table": lambda i: "<fcel>0<fcel>0<nl>" if i else "<otsl>",
}


@pytest.mark.parametrize("kind", LOOPS)
def test_loops_are_noticed(cpu_model, kind):
    tokens = itertools.chain.from_iterable(cpu_model.tokenizer.encode(LOOPS[kind](i)) for i in range(3000))
    assert first_alarm(cpu_model, tokens) < 2200


@pytest.mark.parametrize("texts", [["CHF"], ["9", "4"], ["The bees fly over the orchard."]])
def test_blocks_that_come_again_in_one_box_are_noticed_at_the_fifth_round(cpu_model, texts):
    unit = cpu_model.tokenizer.encode("".join(f"<text>{box(87, 452, 99, 456)}{text}</text>\n" for text in texts))
    assert first_alarm(cpu_model, unit * 60) == 5 * len(unit)


REAL_PAGES = {
    "a region's equal lines": f"<text>{box(0, 0, 0, 0)}1 x Tea 2.50</text>\n" * 4,
    "identical rows": "<otsl>" + "<fcel>Night<fcel>0.00<fcel>0.00<fcel>-<nl>" * 80,
    "empty form": "<otsl>" + ("<ecel>" * 30 + "<nl>") * 60,
    "numbers": "<otsl>" + "".join(f"<fcel>{n * 7 % 500}" + "<nl>" * (n % 10 == 9) for n in range(900)),
    "leaders": "".join(f"<text>{box(9, n, 400, n + 5)}Part {n}{' .' * 150} {n}</text>\n" for n in range(45)),
    "check boxes": "".join(f"<text>{box(9, 8 * n, 30, 8 * n + 5)}Yes</text>\n" for n in range(60)),
}


@pytest.mark.parametrize("kind", REAL_PAGES)
def test_repetition_that_fits_on_a_page_is_left_alone(cpu_model, kind):
    assert first_alarm(cpu_model, cpu_model.tokenizer.encode(REAL_PAGES[kind])) is None


def test_only_the_reference_that_loops_raises_an_alarm(real_converter, shared):
    model = real_converter.load().model
    alarmed = {
        path.stem
        for path in (shared / "reference").glob("*.json")
        if first_alarm(model, json.loads(path.read_text())["ids"])
    }
    assert alarmed == {"two-column-paper"}


def end_within(model, room, text):
    """How much of a reply is written before the guard ends it."""
    guard, syntax, context = LoopGuard(model.tokenizer, room), model.syntax, []
    for token in (tokens := model.tokenizer.encode(text)):
        context.append(token)
        before, syntax = syntax, syntax.after(token)
        guard.observe(context, before, syntax)
        if guard.hopeless:
            break
    return len(context) / len(tokens)


def test_a_reply_ends_when_it_outruns_its_ink_and_an_honest_one_does_not(cpu_model):
    chance = random.Random(0)
    novel = "".join(chance.choices("蜜蜂果园飞过秋天冷雨abcdefg ", k=900))
    assert end_within(cpu_model, Room(500, 20), f"<text>{novel}") == 1
    assert end_within(cpu_model, Room(10, 1), f"<text>{novel}") < 0.9
    rows = "<otsl>" + "<fcel>Night<fcel>0.00<ecel><nl>" * 40
    assert end_within(cpu_model, Room(320, 80), rows) == 1
    assert end_within(cpu_model, Room(40, 10), rows) < 0.6
    assert end_within(cpu_model, Room(5000, 80), "<text>" + "so on " * 300) < 0.7
