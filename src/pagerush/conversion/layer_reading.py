"""A page from its text layer, with the regions that the model read in their places."""

from dataclasses import replace
from typing import cast

from pagerush.blocks import PIXELS_ONLY, Block
from pagerush.conversion.model_reading import result_of
from pagerush.conversion.queries import Asking, Query, Reply
from pagerush.document import Comparison, Review, words
from pagerush.export.markdown import write_markdown
from pagerush.layout import Layout
from pagerush.models import Model
from pagerush.results import PageResult
from pagerush.verify.coverage import passed_over, with_found


def read_layer(whole: Query, layout: Layout, family: type[Model], ask: bool) -> Asking[PageResult]:
    """What needed the model and still has the layer's guess is marked for review."""
    page, replies = whole.page, list[Reply]()
    blocks = (yield from _filled(whole, layout.blocks, replies)) if ask else layout.blocks
    result = result_of(whole, replies, blocks)
    if result.status == "failed":  # so that the next run tries again
        return result
    sound = any(block.text and block.source != "model" and block.reason not in PIXELS_ONLY for block in blocks)
    result = replace(
        result,
        status="ok",
        blocks=[_scored_by_source(block) for block in result.blocks],
        comparison=Comparison(1.0) if sound else None,
        review=(Review(layout.reason, (0, 0, *page.image.size)),) if layout.reason else _guesses(blocks),
    )
    raw = family.write(result.blocks, *page.image.size)
    return replace(result, raw=write_markdown([result], headers=True) if raw is None else raw)


def read_passed_over(whole: Query, layout: Layout, result: PageResult) -> Asking[PageResult]:
    """Adds to the model's reading of a whole page the layout's blocks that it lacks, and the reason for it all."""
    blocks, replies = [replace(block, reason=layout.reason) for block in result.blocks], list[Reply]()
    # On a scan, the little that the layer has is a stamp, and may not lie the way up that the model found.
    missing = passed_over(layout.blocks, blocks) if result.status == "ok" and layout.reason != "scan" else []
    found = yield from _filled(whole, missing, replies)
    more = result_of(whole, replies, found)
    legible = [_scored_by_source(b) for b in more.blocks if b.source == "model" or b.reason not in PIXELS_ONLY]
    return replace(result, blocks=with_found(blocks, legible), review=_guesses(found), usage=result.usage + more.usage)


def _guesses(blocks: list[Block]) -> tuple[Review, ...]:
    return tuple(
        Review(block.reason, block.box) for block in blocks if block.reason and block.box and block.source != "model"
    )


def _filled(whole: Query, blocks: list[Block], replies: list[Reply]) -> Asking[list[Block]]:
    """The blocks, with the model's readings of those that need it. Its replies are added to `replies`."""
    if not any(block.reason for block in blocks):
        return blocks
    from pagerush.conversion.gaps import fill_gaps  # it loads all of the layout, which would slow a plain letter

    story = fill_gaps(whole.page, blocks)
    try:
        queries = next(story)
        while True:
            answers = yield [replace(query, turn=whole.turn) for query in queries]
            replies += answers
            queries = story.send(answers)
    except StopIteration as end:
        return cast(list[Block], end.value)


def _scored_by_source(block: Block) -> Block:
    """The file's own words are certain, also where the model arranged them. Garbled and OCR words have no scores."""
    if block.source == "model" and block.reason not in ("table", "inline_formula"):
        return block
    unsure = block.source == "ocr" or block.reason in PIXELS_ONLY
    return replace(block, scores=() if unsure else (1.0,) * len(words.find(block.text)))
