"""The story of a page, with scripted completions and no engine."""

from PIL import Image

from pagerush.blocks import Block
from pagerush.conversion.queries import Reply
from pagerush.conversion.reading import read_page
from pagerush.engine import Completion
from pagerush.errors import UsageError
from pagerush.options import Options
from pagerush.pages import Page
from pagerush.regions import Region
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


def test_a_clean_retry_replaces_a_loop_and_both_are_paid_for():
    asked, result = tell(read_page(PAGE, None, Options(), None), [reply("bee bee", "looped")], [reply("bee")])
    # Stored completions are found by these keys, so they must not change.
    assert asked == [["page turn=0 box=None scale=1"], ["page turn=0 box=None scale=1.1"]]
    assert (result.status, result.raw, result.usage.completion_tokens) == ("ok", "bee", 10)


def test_a_retry_that_does_not_fit_leaves_the_first_reading():
    _, result = tell(read_page(PAGE, None, Options(), None), [reply("bee bee", "looped")], UsageError("too long"))
    assert (result.status, result.raw) == ("looped", "bee bee")


def test_regions_are_asked_for_together_and_the_worst_sets_the_status():
    regions = [Region("text", (0, 0, 50, 50)), Region("image", (60, 0, 99, 50)), Region("table", (0, 60, 99, 99))]
    story = read_page(PAGE, None, Options(), None, lambda: lambda image: regions)
    asked, result = tell(story, [reply("one"), reply("two", "length")])
    assert asked == [["text turn=0 box=(0, 0, 50, 50) scale=1", "table turn=0 box=(0, 60, 99, 99) scale=1"]]
    assert (result.status, [block.text for block in result.blocks]) == ("truncated", ["one", "", "two"])
