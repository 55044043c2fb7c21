"""The story of a page, with scripted completions and no engine."""

from dataclasses import replace

from PIL import Image

from pagerush.document.blocks import Block
from pagerush.document.geometry import Rect
from pagerush.document.layer import Word
from pagerush.engine import Completion
from pagerush.errors import UsageError
from pagerush.layout import Layout
from pagerush.models import Model
from pagerush.options import Options
from pagerush.pages import Page
from pagerush.reading.page import read_page
from pagerush.reading.queries import Reply
from pagerush.regions import Region
from support.pictures import PASSAGE, written
from support.tiny import noise

PAGE = Page(1, noise(200, 100), "", None, text_turn=0)


def reply(text, finish="stop"):
    done = Completion(finish, text, [1] * len(text), 5, 1, 0, None, 0, 0, 0, [(text.encode(), 0.9)])
    return Reply(done, [Block("text", None, text)])


def tell(story, *answers):
    """The keys of each round's queries, and the result."""
    asked = []
    try:
        queries = next(story)
        for answer in answers:
            asked.append([query.key for query in queries])
            queries = story.throw(answer) if isinstance(answer, Exception) else story.send(answer)
    except StopIteration as end:
        return asked, end.value
    raise AssertionError(f"it still asks for {queries}")


def test_a_blank_page_asks_nothing():
    asked, result = tell(read_page(Page(1, Image.new("RGB", (99, 99), "white"), "", None), None, Options(), None))
    assert (asked, result.status) == ([], "blank")


def test_the_key_of_a_whole_page_never_changes():
    """Stored completions are found by it."""
    asked, _ = tell(read_page(PAGE, None, Options(), None), [reply("bee")])
    assert asked == [["page turn=0 box=None scale=1"]]


def test_a_region_that_does_not_fit_leaves_the_first_reading():
    page = replace(PAGE, image=written(PASSAGE))
    _, result = tell(read_page(page, None, Options(), None), [reply("The supply", "looped")], UsageError("too long"))
    assert (result.status, result.raw, result.review[0].reason) == ("looped", "The supply", "unread_text")


def test_regions_are_asked_for_together_and_the_worst_sets_the_status():
    regions = [Region("text", (0, 0, 50, 50)), Region("image", (60, 0, 99, 50)), Region("table", (0, 60, 99, 99))]
    story = read_page(PAGE, None, Options(), None, lambda: lambda image: regions)
    asked, result = tell(story, [reply("one"), reply("two", "length")])
    assert asked == [["text turn=0 box=(0, 0, 50, 50) scale=1", "table turn=0 box=(0, 60, 99, 99) scale=1"]]
    assert (result.status, [block.text for block in result.blocks]) == ("truncated", ["one", "", "two"])


def test_a_heading_that_the_model_took_for_a_picture_is_put_back_once():
    def laid_out(text, top):
        return Block("text", (10, top, 190, top + 15), text, source="text_layer")

    layout = Layout(
        [laid_out("Bees of the orchard", 5), laid_out("They fly.", 40), laid_out("So do wasps.", 80)], "formula"
    )
    read = [Block("picture", (0, 0, 200, 25)), Block("text", (8, 38, 192, 58), "They fly. So do wasps.")]
    _, result = tell(read_page(PAGE, layout, Options(read="hybrid"), None), [replace(reply("x"), blocks=read)])
    assert [(block.text, block.source) for block in result.blocks] == [
        ("", "model"),
        ("Bees of the orchard", "text_layer"),
        ("They fly. So do wasps.", "model"),
    ]


def test_a_garbled_title_of_which_the_model_skips_a_line_is_read_line_by_line():
    title = Block("title", (10, 5, 190, 45), "Addrnesgd Nqbgzqc", source="text_layer", reason="garbled_text")
    lines = (("Addrnesgd\n", 5), ("Nqbgzqc", 28))
    words = [
        Word(text, 12, y + 5, Rect(10, y, 190, y + 17), size=16, baseline=y + 13, garbled=True) for text, y in lines
    ]
    story = read_page(replace(PAGE, dpi=144, words=words), Layout([title]), Options(read="hybrid"), Model)
    asked, result = tell(story, [reply("Orchard")], [reply("Bees of the"), reply("Orchard")])
    assert ([len(keys) for keys in asked], result.markdown, result.review) == ([1, 2], "# Bees of the Orchard", ())


def test_garbled_text_that_the_model_passed_over_is_asked_for_and_never_written():
    layout = Layout(
        [Block("title", (10, 5, 190, 20), "Addr", source="text_layer", reason="garbled_text")], "garbled_text"
    )
    page = replace(PAGE, dpi=144, words=[Word("Addr", 12, 9, Rect(10, 5, 190, 20), garbled=True)])
    whole = [replace(reply("x"), blocks=[Block("text", (8, 38, 192, 58), "They fly.")])]
    _, found = tell(read_page(page, layout, Options(read="hybrid"), None), whole, [reply("Bees")])
    _, lost = tell(read_page(page, layout, Options(read="hybrid"), None), whole, [reply("", "length")])
    assert (found.markdown, found.review) == ("# Bees\n\nThey fly.", ())
    assert lost.markdown == "<!-- page 1 needs the model (garbled text) -->\n\nThey fly."
