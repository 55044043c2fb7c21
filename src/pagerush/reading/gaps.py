"""Asks the model about the blocks that the text layer cannot give, and puts what passes the checks in their places."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pagerush.document.arranging import in_place_of, spliced
from pagerush.document.blocks import Block, as_body
from pagerush.document.geometry import Box, Rect, area, common, holds_centre, union, whole_pixels
from pagerush.document.layer import Word
from pagerush.document.maths import unwrapped
from pagerush.ink.lettering import find_lettering
from pagerush.ink.writing import writing_in
from pagerush.layout.maths.display import without_number
from pagerush.layout.maths.inline import is_doubtful, stretches, with_inline_maths
from pagerush.layout.text.lines import lines_of
from pagerush.layout.unread import dpi_of
from pagerush.ocr.words import recognised
from pagerush.pages import Page
from pagerush.reading.checks import regions
from pagerush.reading.checks.cells import filled
from pagerush.reading.crops import element_query, formula_query, passage_query
from pagerush.reading.queries import Asking, Query, Reply, room_in
from pagerush.regions.assembly import moved

_TAG = re.compile(r" \\tag\{[^{}]*\}$")
_MOST_LINES = 4  # that are read one by one; at three tiles each, more would cost as much as the page


class _Gap(NamedTuple):
    """Neighbouring blocks, what the model is asked about them, and what makes blocks of its replies or refuses them."""

    places: range
    queries: list[Query]
    read: Callable[[Sequence[Reply]], list[Block] | None]
    second_try: Sequence[Query] = ()


def fill_gaps(
    page: Page, blocks: Sequence[Block], turn: int = 0, log: list[Reply] | None = None
) -> Asking[list[Block]]:
    """The page's blocks with the model's readings. Where a reply is refused, the layer's guess stays as it is.

    It yields only if a block has a reason, and again only for a refused reply that has a second try. `turn` is that by
    which the page was set upright, and the replies are added to `log`.
    """
    gaps = [gap for gap in _gaps(page, blocks) if gap.queries]
    readings = {}
    while gaps:
        answers = yield [replace(query, turn=turn) for gap in gaps for query in gap.queries]
        if log is not None:
            log += answers
        replies = iter(answers)
        for gap in gaps:
            own = [next(replies) for _ in gap.queries]
            if found := gap.read([reply if reply.status == "ok" else replace(reply, blocks=[]) for reply in own]):
                readings[gap.places] = found
        refused = (gap for gap in gaps if gap.places not in readings and gap.second_try)
        gaps = [_Gap(gap.places, list(gap.second_try), gap.read) for gap in refused]
    result = list(blocks)
    for places in sorted(readings, key=lambda places: -places.start):
        result = in_place_of(result, places, readings[places])
    return result


def _gaps(page: Page, blocks: Sequence[Block]) -> Iterator[_Gap]:
    visible = [word for word in page.words if word.visibility == "visible"]
    inline = [s.word for s in stretches(page, visible)] if any(b.reason == "inline_formula" for b in blocks) else []
    start = 0
    while start < len(blocks):
        block, places = blocks[start], range(start, start + 1)
        if block.reason and block.box and area(common(block.box, Rect(0, 0, *page.image.size))):
            words = [word for word in visible if holds_centre(block.box, word.box)]
            if block.reason == "formula":
                query = formula_query(page, without_number(block, block.box, words))
                yield _Gap(places, [query], partial(_formula, block))
            elif block.reason == "inline_formula":
                maths = [word for word in inline if is_doubtful(word.text) and holds_centre(block.box, word.box)]
                queries = [formula_query(page, whole_pixels(word.box)) for word in maths]
                yield _Gap(places, queries, partial(_inline, block, maths))
            elif block.reason == "table":
                own = words + [word for word in recognised(page.words) if holds_centre(block.box, word.box)]
                yield _Gap(places, [element_query(page, block.box, "table")], partial(_table, page, block, own))
            else:
                places, box = _unreadable_run(blocks, start, block.box, visible)
                if block.reason == "garbled_text" and len(places) == 1 and block.label not in ("table", "code"):
                    yield _Gap(
                        places, [element_query(page, box, "text")], partial(_garbled, block, words), _lines(page, words)
                    )
                else:
                    query = passage_query(page, box)
                    if page.line_reader == "ppocr":  # the model loops on what no reader can make out
                        query = replace(
                            query, room=room_in(find_lettering(page.image.crop(box)), Rect(0, 0, box.width, box.height))
                        )
                    is_figure = any(b.parent == start and not b.text.lower().startswith("tab") for b in blocks)
                    yield _Gap(places, [query], partial(_passage, query, blocks[start : places.stop], is_figure))
        start = places.stop


def _lines(page: Page, words: Sequence[Word]) -> list[Query]:
    """The model can skip a line of a title or an address, and reads it when it sees nothing else."""
    lines = lines_of(words)
    return (
        [element_query(page, whole_pixels(line.box), "text") for line in lines] if 1 < len(lines) <= _MOST_LINES else []
    )


def _unreadable_run(blocks: Sequence[Block], start: int, box: Box, visible: Sequence[Word]) -> tuple[range, Box]:
    """The blocks from `start` that one request can read: those with the same reason, and no sound word among them."""
    end = start + 1
    while end < len(blocks) and blocks[end].reason == blocks[start].reason and (other := blocks[end].box):
        if "picture" in (blocks[start].label, blocks[end].label):
            break
        both = whole_pixels(union((box, other)))
        words = [word for word in visible if holds_centre(both, word.box)]
        others = (b.box for b in (*blocks[:start], *blocks[end + 1 :]) if b.box and b.reason != blocks[start].reason)
        if 2 * sum(word.garbled for word in words) < len(words) or any(holds_centre(both, b) for b in others):
            break
        box, end = both, end + 1
    return range(start, end), box


def _text(reply: Reply) -> str:
    return " ".join(block.text for block in reply.blocks).strip()


def _latex(reply: Reply) -> str:
    """The model writes the command `\\pmb`, for bold type, as if it were a sign and a letter."""
    return " ".join(unwrapped(_text(reply)).split()).replace("\\pm b {", "\\boldsymbol {")


def _formula(guess: Block, replies: Sequence[Reply]) -> list[Block] | None:
    if guess.label == "picture":
        read = _latex(replies[0])
        return [replace(guess, label="formula", text=read, source="model")] if regions.is_equation(read) else None
    tag = "".join(_TAG.findall(guess.text))
    latex = regions.checked_formula(_latex(replies[0]), guess.text.removesuffix(tag))
    return [replace(guess, text=latex + tag, runs=(), source="model")] if latex else None


def _inline(block: Block, maths: Sequence[Word], replies: Sequence[Reply]) -> list[Block]:
    """The prose stays the layer's. The block is the model's only if every formula in doubt has been read."""
    settled = True
    for word, reply in zip(maths, replies, strict=True):
        guess = word.text.strip()
        latex = regions.checked_formula(regions.without_stop(_latex(reply)), guess[1:-1])
        start = block.text.find(guess)
        if latex and "$" not in latex and start >= 0:
            block = block.edited(start, start + len(guess), f"${latex}$")
        else:
            settled = False
    return [replace(block, source="model") if settled else block]


def _table(page: Page, guess: Block, words: Sequence[Word], replies: Sequence[Reply]) -> list[Block] | None:
    tables = [block for block in replies[0].blocks if block.cells]
    table = filled(tables[0], guess, page, with_inline_maths(page, words)) if len(tables) == 1 else None
    return [table] if table else None


def _garbled(guess: Block, words: Sequence[Word], replies: Sequence[Reply]) -> list[Block] | None:
    sound = " ".join(word.text for word in words if not word.garbled)
    pieces = {word.text.strip() for word in words if word.garbled}
    known = set(sound.split())
    garbled = {word for word in guess.text.split() if word not in known and any(piece in word for piece in pieces)}
    text = regions.mended(guess.text, garbled, " ".join(map(_text, replies)))
    return [replace(guess, text=text, runs=(), source="model")] if text else None


def _passage(query: Query, guesses: Sequence[Block], is_figure: bool, replies: Sequence[Reply]) -> list[Block] | None:
    """The blocks of a region's reply. They replace a picture, but follow a figure, such as a screenshot."""
    assert query.box and query.shown
    region, read = query.shown, [replace(b, box=b.box and moved(b.box, query.box)) for b in replies[0].blocks]
    if guesses[0].label == "picture" and [block.label for block in read] == ["picture"]:
        return [replace(guesses[0], reason=None)]
    writing = writing_in(query.page.image, region, (), dpi_of(query.page))
    found = regions.checked_passage(writing, read)
    witness = " ".join(guess.text for guess in guesses if guess.source == "ocr")
    if not found or (witness and not regions.resembles(" ".join(block.text for block in found), witness)):
        return None
    for index, block in enumerate(found):
        inside = common(block.box or region, region)
        box = inside if area(inside) and len(found) > 1 else region
        found[index] = replace(as_body(block), box=box, source="model", reason=guesses[0].reason)
    stays = guesses[0].label == "picture" and (is_figure or not writing.is_alone)
    return spliced(found, 0, 0, [replace(guesses[0], reason=None, parent=None)] * stays)
